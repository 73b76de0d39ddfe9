"""Appends episodes to a LeRobot dataset. Each has files of its own, so no saved frame is ever written again."""

import contextlib
import json
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.episodes import layout, statistics, tables
from ur5e_ik.episodes.layout import DatasetError, Feature
from ur5e_ik.episodes.staging import HIDDEN_FOLDER, Staging

_NUMBERED_FILE = re.compile(r"chunk-(\d+)/file-(\d+)\.\w+$")
# What LeRobot's own tools fill a file up to, in MB.
_FILE_SIZES = {"data_files_size_in_mb": 100, "video_files_size_in_mb": 200}


class DatasetWriter:
    """Holds `folder`, which is new, empty or a dataset of ours, until it is closed. Raises DatasetError.

    An episode is `begin`, then videos written to `video_path`, then `append` or `drop`.
    """

    def __init__(self, folder: Path) -> None:
        tables.load()
        self.folder = folder
        self._chunk_index = 0  # of the files of the episode in progress
        self._file_index = 0
        with self._writing():
            self._staging = Staging(folder)
        try:
            with self._writing():
                self._check_holds_nothing_else()
                if self._staging.is_open():
                    logging.getLogger("ur5e_ik").warning("%s: a recorder was killed, and lost its last episode", folder)
                self._staging.begin()  # which completes a killed recorder's work, and shows that we may write
                self._staging.drop()
            self.info()
        except BaseException:
            self._staging.close()
            raise

    def info(self) -> dict[str, Any] | None:
        """The dataset's info.json, or None until it has an episode."""
        if not (self.folder / layout.INFO_PATH).exists():
            return None
        info = layout.read_info(self.folder)
        if layout.own_version(info) is None:
            raise DatasetError(f"{self.folder}: is a dataset that ur5e_ik did not record; choose another folder")
        return info

    def check_fits(self, features: Mapping[str, Feature], fps: int) -> None:
        """Raise DatasetError unless the episodes so far have the same columns, cameras and rate."""
        info = self.info()
        if info is None:
            return
        difference = _first_difference(info["features"], {**features, **layout.INDEX_FEATURES})
        if info["fps"] != fps:
            difference = f"it has {info['fps']} frames a second, not {fps}"
        if difference:
            raise DatasetError(f"{self.folder}: cannot be added to: {difference}")

    def stored_mean(self, column: str, size: int) -> np.ndarray | None:
        """The mean over the episodes so far of a column of `size` values."""
        stored = self._stored_statistics().get(column)
        if stored is None:
            return None
        with self._reading_statistics_of(column):
            return np.array(stored["mean"], dtype=float).reshape(size)

    def begin(self) -> None:
        with self._writing():
            self._staging.begin()
            self._chunk_index, self._file_index = self._first_free_file()

    def has_episode(self) -> bool:
        """Whether one has been begun, and is neither safe on the disk nor dropped."""
        return self._staging.is_open()

    def video_path(self, key: str) -> Path:
        with self._writing():
            return self._staged(layout.VIDEO_PATH, video_key=key)

    def append(
        self,
        features: Mapping[str, Feature],
        fps: int,
        task: str,
        columns: Mapping[str, np.ndarray],
        video_statistics: Mapping[str, statistics.Statistics],
    ) -> int:
        """Save the episode, and return its index. If that fails while it still `has_episode`, it can be tried again."""
        old_info = self.info()
        info = old_info or _empty_info(features, fps)
        tasks = tables.read_tasks(self.folder / layout.TASKS_PATH) if old_info else []
        if task not in tasks:
            tasks.append(task)
        frames = _with_indices(columns, info, tasks.index(task))
        episode_statistics = {name: statistics.of_column(values) for name, values in frames.items()}
        episode_statistics |= video_statistics
        row = self._episode_row(info, task, len(frames["index"]), episode_statistics)
        totals = {
            "total_episodes": row["episode_index"] + 1,
            "total_frames": row["dataset_to_index"],
            "total_tasks": len(tasks),
            "splits": {"train": f"0:{row['episode_index'] + 1}"},
        }
        with self._writing():
            tables.write_frames(self._staged(layout.DATA_PATH), frames)
            tables.write_row(self._staged(layout.EPISODES_PATH), row)
            tables.write_tasks(self._staged(layout.TASKS_PATH), tasks)
            _write_json(self._staged(layout.STATS_PATH), self._statistics_with(episode_statistics))
            _write_json(self._staged(layout.INFO_PATH), info | totals)
            self._staging.commit()
        with self._writing("; the episode is kept, and is added when recording next starts here"):
            self._staging.complete()
        return row["episode_index"]

    def drop(self) -> None:
        self._staging.drop()

    def close(self) -> None:
        with contextlib.suppress(OSError, DatasetError):  # it is left for the next recorder
            self._staging.complete()
        self._staging.close()

    @contextlib.contextmanager
    def _writing(self, note: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DatasetError(f"{self.folder}: cannot be written: {layout.cause_of(error)}{note}") from None

    @contextlib.contextmanager
    def _reading_statistics_of(self, column: str) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
            raise DatasetError(f"{self.folder / layout.STATS_PATH}: the entry of '{column}' is damaged") from None

    def _check_holds_nothing_else(self) -> None:
        """Before anything is written to it. A recorder that was killed in its first save leaves no info.json."""
        names = [path.name for path in self.folder.iterdir()]
        visible = [name for name in names if not name.startswith(".")]
        if self.info() is None and visible and HIDDEN_FOLDER not in names:
            raise DatasetError(
                f"{self.folder}: holds '{min(visible)}', and is no dataset; choose a new or empty folder"
            )

    def _staged(self, template: str, **fields: str) -> Path:
        return self._staging.path(template.format(chunk_index=self._chunk_index, file_index=self._file_index, **fields))

    def _first_free_file(self) -> tuple[int, int]:
        """The chunk and file after every one that there is. LeRobot's tools may have repacked the episodes."""
        last = (0, -1)
        for parent in [self.folder / "data", self.folder / "meta/episodes", *self.folder.glob("videos/*")]:
            last_chunk = max(parent.glob("chunk-*"), default=parent)
            for path in last_chunk.glob("file-*"):
                match = _NUMBERED_FILE.search(path.as_posix())
                if match:
                    last = max(last, (int(match[1]), int(match[2])))
        chunk_index, file_index = last
        return (chunk_index + 1, 0) if file_index + 1 >= layout.FILES_PER_CHUNK else (chunk_index, file_index + 1)

    def _episode_row(
        self, info: Mapping[str, Any], task: str, length: int, by_column: Mapping[str, statistics.Statistics]
    ) -> dict[str, Any]:
        """The entry in meta/episodes: where the episode's frames are, and their statistics."""
        row = {
            "episode_index": info["total_episodes"],
            "tasks": [task],
            "length": length,
            "dataset_from_index": info["total_frames"],
            "dataset_to_index": info["total_frames"] + length,
        }
        videos = [f"videos/{key}" for key, feature in info["features"].items() if feature["dtype"] == "video"]
        for part in ["data", *videos, "meta/episodes"]:
            row[f"{part}/chunk_index"] = self._chunk_index
            row[f"{part}/file_index"] = self._file_index
        for video in videos:
            row[f"{video}/from_timestamp"] = 0.0
            row[f"{video}/to_timestamp"] = length / info["fps"]
        for column, values in by_column.items():
            row |= {f"stats/{column}/{name}": value.tolist() for name, value in values.items()}
        return row

    def _stored_statistics(self) -> dict[str, Any]:
        path = self.folder / layout.STATS_PATH
        return layout.read_json(path) if path.exists() else {}

    def _statistics_with(self, by_column: Mapping[str, statistics.Statistics]) -> dict[str, Any]:
        """What stats.json holds with this episode's."""
        content = self._stored_statistics()
        for column, values in by_column.items():
            with self._reading_statistics_of(column):
                both = statistics.merged(content[column], values) if column in content else values
            content[column] = {name: value.tolist() for name, value in both.items()}
        return content


def _empty_info(features: Mapping[str, Feature], fps: int) -> dict[str, Any]:
    has_video = any(feature["dtype"] == "video" for feature in features.values())
    return {
        "codebase_version": layout.LEROBOT_VERSION,
        "robot_type": layout.ROBOT_TYPE,
        "fps": fps,
        "total_episodes": 0,
        "total_frames": 0,
        "total_tasks": 0,
        "chunks_size": layout.FILES_PER_CHUNK,
        **_FILE_SIZES,
        "data_path": layout.DATA_PATH,
        "video_path": layout.VIDEO_PATH if has_video else None,
        "features": {**features, **layout.INDEX_FEATURES},
    }


def _with_indices(columns: Mapping[str, np.ndarray], info: Mapping[str, Any], task_index: int) -> dict[str, np.ndarray]:
    """The columns of the next episode as they are stored, with those that LeRobot adds to every frame."""
    frame_indices = np.arange(len(columns[layout.STATE]))
    every_column = {
        **columns,
        "timestamp": frame_indices / info["fps"],
        "frame_index": frame_indices,
        "episode_index": np.full_like(frame_indices, info["total_episodes"]),
        "index": info["total_frames"] + frame_indices,
        "task_index": np.full_like(frame_indices, task_index),
    }
    stored = {name: feature for name, feature in info["features"].items() if feature["dtype"] != "video"}
    return {name: layout.as_stored(every_column[name], feature) for name, feature in stored.items()}


def _first_difference(stored: Mapping[str, Feature], new: Mapping[str, Feature]) -> str | None:
    for name in {**stored, **new}:
        if name not in new:
            return f"it has '{name}', and this recording does not"
        if name not in stored:
            return f"it has no '{name}', and this recording does"
        for key in ("names", "shape", "dtype"):
            if stored[name].get(key) != new[name][key]:
                return f"its '{name}' has the {key} {stored[name].get(key)}, not {new[name][key]}"
    return None


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2), encoding="utf-8")
