"""Parquet files, to and from numpy arrays."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.episodes.layout import DatasetError, cause_of
from ur5e_ik.errors import import_extra

# LeRobot reads the tasks with pandas, and expects their texts to be the index.
_TASKS_FOR_PANDAS = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": pandas_type, "numpy_type": numpy_type, "metadata": None}
        for name, pandas_type, numpy_type in [("task_index", "int64", "int64"), ("task", "unicode", "object")]
    ],
}
_UNNAMED_INDEX = "__index_level_0__"  # where older LeRobots left the tasks' texts


def load() -> None:
    """Load pyarrow now, so that its absence shows before anything is recorded."""
    import_extra("pyarrow.parquet", "episodes")


def write_frames(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    """A table of columns that have a number or a vector for each frame."""
    arrow = import_extra("pyarrow", "episodes")
    arrays = {}
    for name, values in columns.items():
        flat = arrow.array(values.ravel())
        arrays[name] = flat if values.ndim == 1 else arrow.FixedSizeListArray.from_arrays(flat, values.shape[1])
    _write(path, arrow.table(arrays))


def write_row(path: Path, row: Mapping[str, Any]) -> None:
    """A table of one row, of numbers, texts and nested lists."""
    _write(path, import_extra("pyarrow", "episodes").Table.from_pylist([row]))


def write_tasks(path: Path, tasks: Sequence[str]) -> None:
    table = import_extra("pyarrow", "episodes").table({"task_index": range(len(tasks)), "task": tasks})
    _write(path, table.replace_schema_metadata({"pandas": json.dumps(_TASKS_FOR_PANDAS)}))


def read_tasks(path: Path) -> list[str]:
    """The tasks' texts, in the order of their indices. Raises DatasetError."""
    columns = _read(path).to_pydict()
    texts = columns.get("task", columns.get(_UNNAMED_INDEX))
    if texts is None or not all(isinstance(text, str) for text in texts):
        raise DatasetError(f"{path}: has no column of tasks")
    return texts


def read_rows(path: Path, names: Sequence[str]) -> list[dict[str, Any]]:
    """These columns of every row. Raises DatasetError."""
    return _read(path, columns=list(names)).to_pylist()


def read_frames(path: Path, episode_index: int, names: Sequence[str]) -> dict[str, np.ndarray]:
    """These columns of one episode, as arrays with a row for each frame. Raises DatasetError."""
    table = _read(path, columns=list(names), filters=[("episode_index", "=", episode_index)])
    if table.num_rows == 0:
        raise DatasetError(f"{path}: has no frame of episode {episode_index}")
    try:
        return {name: _to_array(table[name].combine_chunks()) for name in names}
    except ValueError:
        raise DatasetError(f"{path}: a column has rows of different lengths") from None


def _to_array(column: Any) -> np.ndarray:
    column = getattr(column, "storage", column)  # of an extension type
    shape = [len(column)]
    while hasattr(column.type, "value_type"):  # a list
        values = column.flatten()
        shape.append(len(values) // max(len(column), 1))
        column = values
    return np.array(column.to_numpy(zero_copy_only=False)).reshape(shape)


def _write(path: Path, table: Any) -> None:
    """Through Python's own file, whose errors name their cause plainly."""
    content = import_extra("pyarrow", "episodes").BufferOutputStream()
    import_extra("pyarrow.parquet", "episodes").write_table(table, content)
    path.write_bytes(content.getvalue())


def _read(path: Path, **options: Any) -> Any:
    arrow = import_extra("pyarrow", "episodes")
    try:
        with path.open("rb") as file:
            return import_extra("pyarrow.parquet", "episodes").read_table(
                file, use_threads=False, pre_buffer=False, **options
            )
    except (OSError, arrow.ArrowException) as error:
        raise DatasetError(f"{path}: cannot be read: {cause_of(error).splitlines()[0]:.200}") from None
