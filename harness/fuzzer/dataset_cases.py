"""The cases of the files of a dataset of episodes."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from support import H

from fuzzer.case import Case, file_case, reader
from fuzzer.mutators import (
    damaged_bytes,
    damaged_json,
    damaged_table,
)
from ur5e_ik import Controller


def _record(folder: Path, has_camera: bool) -> None:
    arm = Controller()
    cameras = {"top": lambda: np.zeros((16, 16, 3), np.uint8)} if has_camera else {}
    with arm.record(folder, task="reach", cameras=cameras):
        arm.set_joints(H + 0.01)
        arm.sleep(0.08)


def _dataset_case(folder: Path, pattern: str, damage: Callable) -> Case:
    """One file of a dataset, of which everything is read."""
    from ur5e_ik.episodes import Dataset

    def read(_):
        dataset = Dataset(folder)
        assert all(isinstance(task, str) for task in dataset.tasks)
        assert math.isfinite(sum(dataset.lengths) / dataset.fps)
        for episode in dataset:
            assert len(episode.states) == len(episode)
            episode.names("action")
            for camera in episode.cameras:
                assert len(episode.images(camera)) == len(episode)

    _record(folder, has_camera=True)
    (path,) = folder.glob(pattern)
    return file_case(path, path.read_bytes(), read, damage)


@reader("a dataset's info.json", "pyarrow", "av", is_slow=True)
def _dataset_info(folder):
    return _dataset_case(folder, "meta/info.json", damaged_json)


@reader("a dataset's episodes", "pyarrow", "av", is_slow=True)
def _dataset_episodes(folder):
    return _dataset_case(folder, "meta/episodes/*/*", damaged_table)


@reader("a dataset's frames", "pyarrow", "av", is_slow=True)
def _dataset_frames(folder):
    return _dataset_case(folder, "data/*/*", damaged_table)


@reader("a dataset's video", "pyarrow", "av", is_slow=True)
def _dataset_video(folder):
    return _dataset_case(folder, "videos/*/*/*", damaged_bytes)


@reader("a dataset that is added to", "pyarrow", is_slow=True)
def _dataset_added_to(folder):
    clean = folder / "clean"
    _record(clean, has_camera=False)
    staged_info = ".ur5e_ik/saved/meta/info.json"  # as a recorder that was killed leaves it
    files = {name: (clean / name).read_bytes() for name in ("meta/info.json", "meta/stats.json", "meta/tasks.parquet")}
    files[staged_info] = files["meta/info.json"]

    def damage(files, rng):
        name = rng.choice(list(files))
        return files | {name: (damaged_json if name.endswith(".json") else damaged_table)(files[name], rng)}

    def read(files):
        shutil.rmtree(folder / "copy", ignore_errors=True)
        dataset = Path(shutil.copytree(clean, folder / "copy"))
        (dataset / staged_info).parent.mkdir(parents=True)
        for name, content in files.items():
            (dataset / name).write_bytes(content)
        _record(dataset, has_camera=False)

    return Case(files, damage, read)
