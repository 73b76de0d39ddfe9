"""Reads a LeRobot v3.0 dataset into numpy arrays, whoever recorded it."""

import contextlib
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.episodes import layout, tables
from ur5e_ik.episodes.layout import DatasetError, Feature
from ur5e_ik.episodes.video import read_video
from ur5e_ik.errors import InputError, choices
from ur5e_ik.formats.files import PathLike

_NO_ARRAYS = ("video", "image", "language")  # the types of the features that are not read as columns
_FILE_FIELDS = ("chunk_index", "file_index")
_MAX_SECONDS = 1e9  # into a video
_PATH_TEMPLATE = re.compile(r"([^{}\0]|\{\w+(:\d\d?d)?\})+")  # such as data/chunk-{chunk_index:03d}


class Episode:
    """One episode of a `Dataset`. `episode[name]` is a column, with a row for each frame, and `len` counts those.

    index: its place in the dataset.
    task: the text that it was recorded with.
    fps: frames a second.
    columns: every column, by its name.
    cameras: the names that `images` takes.
    """

    def __init__(self, folder: Path, info: dict[str, Any], row: dict[str, Any]) -> None:
        """`row` is its entry in meta/episodes."""
        self._folder = folder
        self._info = info
        self._row = row
        self.index: int = row["episode_index"]
        self.task: str = (row["tasks"] or [""])[0]
        self.fps: float = info["fps"]
        self.cameras = [key.removeprefix(layout.IMAGE_PREFIX) for key in _video_keys(info)]
        names = [name for name, feature in info["features"].items() if feature["dtype"] not in _NO_ARRAYS]
        if not names:
            raise DatasetError(f"{folder / layout.INFO_PATH}: has no column of numbers among its features")
        self.columns = tables.read_frames(self._file("data_path", "data"), self.index, names)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.columns:
            raise InputError(f"the episode has no column {name!r:.60}; {choices(str(name), self.columns)}")
        return self.columns[name]

    def __repr__(self) -> str:
        return f"<Episode {self.index} of {self._folder}: {self.task!r}, {len(self)} frames>"

    @property
    def states(self) -> np.ndarray:
        """The column `observation.state`: the joints, and then the gripper's width."""
        return self[layout.STATE]

    @property
    def actions(self) -> np.ndarray:
        """The column `action`: the joints or the pose that was asked for, and then the gripper's width."""
        return self[layout.ACTION]

    def names(self, column: str) -> list[str]:
        """What each value in a column's rows is called. Empty if they have no names."""
        self[column]  # raises for an unknown one
        names = self._info["features"][column].get("names")
        return [str(name) for name in names] if isinstance(names, list) else []

    def images(self, camera: str) -> np.ndarray:
        """A camera's frames x height x width x 3 bytes of RGB, or its frames x height x width depths in m."""
        return np.array(list(self.iter_images(camera)))

    def iter_images(self, camera: str) -> Iterator[np.ndarray]:
        """The same, one at a time, for a video that is too large to hold."""
        if camera not in self.cameras:
            raise InputError(f"the episode has no camera {camera!r:.60}; {choices(str(camera), self.cameras)}")
        key = _video_keys(self._info)[self.cameras.index(camera)]
        path = self._file("video_path", f"videos/{key}", video_key=key)
        start = self._row[f"videos/{key}/from_timestamp"]
        return read_video(path, self._info["features"][key], start, len(self), self.fps)

    def _file(self, template: str, part: str, **fields: str) -> Path:
        """The file that holds one part of the episode, by a path template in info.json."""
        place = {field: self._row[f"{part}/{field}"] for field in _FILE_FIELDS}
        with contextlib.suppress(LookupError, ValueError, TypeError):
            if _PATH_TEMPLATE.fullmatch(self._info[template]):
                return self._folder / self._info[template].format(**place, **fields)
        raise DatasetError(f"{self._folder / layout.INFO_PATH}: '{template}' is missing or damaged")


class Dataset(Sequence):
    """The episodes that were in `folder` when this was made, as a sequence. Raises DatasetError.

    fps: frames a second.
    features: the `dtype`, `shape` and `names` of each column and camera.
    tasks, lengths: each episode's text, and its number of frames.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = layout.checked_folder(folder)
        self._info = layout.read_info(self.folder)
        self._rows = self._read_rows()
        self.fps: float = self._info["fps"]
        self.features: dict[str, Feature] = self._info["features"]
        self.tasks: list[str] = [(row["tasks"] or [""])[0] for row in self._rows]
        self.lengths: list[int] = [row["length"] for row in self._rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        """An `Episode`, which is read now; or a list of them for a slice."""
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise _NoSuchEpisodeError(f"{self.folder}: has {len(self)} episodes, counted from 0, and none is {index}")
        return Episode(self.folder, self._info, self._rows[index])

    def __repr__(self) -> str:
        return f"<Dataset {self.folder}: {len(self)} episodes>"

    def _read_rows(self) -> list[dict[str, Any]]:
        """Each episode's entry in meta/episodes. One beyond the count in info.json is still being saved."""
        checks: dict[str, Callable[[Any], bool]] = {"episode_index": _is_count, "tasks": _is_tasks, "length": _is_count}
        videos = [f"videos/{key}" for key in _video_keys(self._info)]
        checks |= {f"{part}/{field}": _is_count for part in ("data", *videos) for field in _FILE_FIELDS}
        checks |= {f"{video}/from_timestamp": _is_time for video in videos}
        by_index: dict[int, dict[str, Any]] = {}
        for path in sorted(self.folder.glob("meta/episodes/*/*.parquet")):
            for row in tables.read_rows(path, list(checks)):
                for name, is_valid in checks.items():
                    if not is_valid(row[name]):
                        raise DatasetError(f"{path}: an episode's '{name:.200}' cannot be {row[name]!r:.60}")
                by_index[row["episode_index"]] = row
        try:
            return [by_index[index] for index in range(self._info["total_episodes"])]
        except KeyError as error:
            raise DatasetError(f"{self.folder}: meta/episodes has no entry for episode {error}") from None


class _NoSuchEpisodeError(InputError, IndexError):
    """An IndexError too, with which a loop over a sequence ends."""


def _video_keys(info: dict[str, Any]) -> list[str]:
    return [name for name, feature in info["features"].items() if feature["dtype"] == "video"]


def _is_count(value: Any) -> bool:
    return isinstance(value, int) and value >= 0


def _is_time(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= _MAX_SECONDS


def _is_tasks(value: Any) -> bool:
    return value is None or (isinstance(value, list) and all(isinstance(task, str) for task in value))
