"""Where LeRobot's v3.0 format keeps things, and which columns we store in it. docs/episodes.md describes both."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.errors import Error, InputError

LEROBOT_VERSION = "v3.0"
# Of our own columns. It is kept in a feature's `info`, since LeRobot's tools drop files and keys that they do not know.
VERSION = 1
VERSION_KEY = "ur5e_ik.version"
ROBOT_TYPE = "ur5e_ik"

INFO_PATH = "meta/info.json"
STATS_PATH = "meta/stats.json"
TASKS_PATH = "meta/tasks.parquet"
EPISODES_PATH = "meta/episodes/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
FILES_PER_CHUNK = 1000
_MIN_FPS = 1e-3
_MAX_FPS = 1e6
_MAX_COUNT = 2**62  # of episodes or frames, so that their indices stay within int64

STATE = "observation.state"
ACTION = "action"
IMAGE_PREFIX = "observation.images."
ACTION_SPACES = ("joints", "pose")

# LeRobot gives a policy only the values whose names end like this.
POSITION_SUFFIX = ".pos"
GRIPPER_NAME = "gripper.pos"
_POSE_AXES = ["x", "y", "z", "qx", "qy", "qz", "qw"]
POSE_NAMES = [f"tcp_{axis}{POSITION_SUFFIX}" for axis in _POSE_AXES]
_TWIST_AXES = ["x", "y", "z", "rx", "ry", "rz"]

# A column's `dtype`, `shape` and `names`, as info.json has them.
Feature = dict[str, Any]


class DatasetError(Error):
    """A dataset cannot be read or written, or does not fit what is being added to it."""


def vector_feature(dtype: str, names: Sequence[str]) -> Feature:
    return {"dtype": dtype, "shape": [len(names)], "names": list(names)}


def unnamed_feature(dtype: str, size: int = 1) -> Feature:
    return {"dtype": dtype, "shape": [size], "names": None}


# Those that LeRobot adds to every frame.
INDEX_FEATURES = {
    "timestamp": unnamed_feature("float32"),
    "frame_index": unnamed_feature("int64"),
    "episode_index": unnamed_feature("int64"),
    "index": unnamed_feature("int64"),
    "task_index": unnamed_feature("int64"),
}


def state_names(joint_names: Sequence[str]) -> list[str]:
    """The names of the values in `observation.state`."""
    return [*(name + POSITION_SUFFIX for name in joint_names), GRIPPER_NAME]


def action_names(joint_names: Sequence[str], action_space: str) -> list[str]:
    """The names of the values in `action`."""
    return [*POSE_NAMES, GRIPPER_NAME] if action_space == "pose" else state_names(joint_names)


def arm_features(joint_names: Sequence[str], action_space: str) -> dict[str, Feature]:
    """The columns that tell of the arm.

    LeRobot feeds a policy whatever begins with `observation` or `action`, so the others are named otherwise.
    """
    return {
        STATE: vector_feature("float32", state_names(joint_names)),
        ACTION: vector_feature("float32", action_names(joint_names, action_space)) | {"info": {VERSION_KEY: VERSION}},
        "measured.velocities": vector_feature("float32", joint_names),
        "measured.tool_pose": vector_feature("float32", _POSE_AXES),
        "asked.kind": unnamed_feature("int64"),
        "asked.joints": vector_feature("float32", joint_names),
        "asked.pose": vector_feature("float32", _POSE_AXES),
        "asked.target": vector_feature("float32", _POSE_AXES),
        "asked.twist": vector_feature("float32", _TWIST_AXES),
        "asked.joint_velocities": vector_feature("float32", joint_names),
        "asked.gripper_width": unnamed_feature("float32"),
        "commanded.joints": vector_feature("float64", joint_names),
        "has_gripper": unnamed_feature("bool"),
        "clock": unnamed_feature("float64"),
    }


def as_stored(values: np.ndarray, feature: Feature) -> np.ndarray:
    """A column in its feature's type. LeRobot stores a vector of one value as a number."""
    typed = np.asarray(values, dtype=feature["dtype"])
    return typed.reshape(len(typed)) if feature["shape"] == [1] else typed


def own_version(info: Mapping[str, Any]) -> int | None:
    """The version of our columns in a dataset. None for one that something else has recorded."""
    return (info["features"].get(ACTION, {}).get("info") or {}).get(VERSION_KEY)


def action_space_of(info: Mapping[str, Any]) -> str:
    """That in which a dataset of ours has its actions."""
    return "pose" if info["features"][ACTION].get("names") == action_names([], "pose") else "joints"


def checked_folder(folder: Any) -> Path:
    """A user's path as an absolute one, which still holds if the working directory changes."""
    try:
        if os.fspath(folder):
            return Path(folder).expanduser().resolve()
    except (TypeError, ValueError, OSError, RuntimeError):
        pass
    raise InputError(f"{folder!r:.60} is not the path of a folder")


def read_json(path: Path) -> dict[str, Any]:
    """A file that holds a JSON object. Raises DatasetError."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise DatasetError(f"{path}: cannot be read: {cause_of(error)}") from None
    if not isinstance(content, dict):
        raise DatasetError(f"{path}: is no JSON object")
    return content


def read_info(folder: Path) -> dict[str, Any]:
    """A dataset's info.json, whose versions are ones that we know. Raises DatasetError."""
    path = folder / INFO_PATH
    if not path.is_file():
        raise DatasetError(f"{folder}: is no dataset, or has no episode yet: there is no {INFO_PATH}")
    info = read_json(path)
    if info.get("codebase_version") != LEROBOT_VERSION:
        raise DatasetError(f"{folder}: has LeRobot's format {info.get('codebase_version')}, not {LEROBOT_VERSION}")
    kinds = {"features": dict, "fps": int | float, "total_episodes": int, "total_frames": int, "data_path": str}
    for key, kind in kinds.items():
        if not isinstance(info.get(key), kind):
            raise DatasetError(f"{path}: '{key}' is missing or damaged")
    for key in ("total_episodes", "total_frames"):
        if not 0 <= info[key] <= _MAX_COUNT:
            raise DatasetError(f"{path}: '{key}' is missing or damaged")
    if not _MIN_FPS <= info["fps"] <= _MAX_FPS:
        raise DatasetError(f"{path}: 'fps' must be from {_MIN_FPS:g} to {_MAX_FPS:g}")
    for name, feature in info["features"].items():
        if not _is_feature(feature):
            raise DatasetError(f"{path}: the feature '{name}' is damaged")
    if own_version(info) not in (None, VERSION):
        raise DatasetError(f"{folder}: has version {own_version(info)} of ur5e_ik's columns; update ur5e_ik to use it")
    return info


def cause_of(error: BaseException) -> str:
    """Why a file failed, without the path and number that an OSError repeats."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _is_feature(feature: Any) -> bool:
    if not isinstance(feature, dict):
        return False
    has_type = isinstance(feature.get("dtype"), str) and isinstance(feature.get("shape"), list)
    return has_type and isinstance(feature.get("info") or {}, dict)
