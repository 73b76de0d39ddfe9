"""Chunks of timed poses or joints, to and from their message."""

from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.control.gripper_widths import checked_widths
from ur5e_ik.errors import InputError
from ur5e_ik.msg import Chunk
from ur5e_ik.numerics.se3 import poses_in_frames, to_quaternion
from ur5e_ik.ros.convert import to_doubles
from ur5e_ik.ros.long_messages import check_pose_rows
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.tracking.joint_stream import JointPath
from ur5e_ik.tracking.timed_inputs import TimedJoints, check_point_count
from ur5e_ik.tracking.timed_pose_stream import TimedPoses

_NUMBERS_PER_POSE = 7


class ReadChunk(NamedTuple):
    """What `Controller.follow` takes."""

    path: TimedPoses | JointPath
    widths: np.ndarray | None


def pose_chunk(times: np.ndarray, poses: np.ndarray, widths: np.ndarray | None) -> Chunk:
    """A message without header or id, for N checked times, N x 4 x 4 poses and perhaps N widths."""
    rows = np.hstack([poses[:, :3, 3], [to_quaternion(pose) for pose in poses]])
    return Chunk(times=to_doubles(times), poses=to_doubles(rows), gripper_widths=to_doubles(widths))


def joint_chunk(points: TimedJoints, widths: np.ndarray | None) -> Chunk:
    """A message without header or id, for checked points and perhaps a width for each."""
    times, positions, velocities = map(to_doubles, points)
    return Chunk(times=times, positions=positions, velocities=velocities, gripper_widths=to_doubles(widths))


def read_chunk(message: Chunk, frame: np.ndarray, cell: Workcell) -> ReadChunk:
    """Check a message, whose poses are in the `frame` that has this 4x4 pose in `world`. Raises InputError."""
    count = len(message.times)
    check_point_count(count)
    if bool(message.poses) == bool(message.positions):
        raise InputError("it needs either poses or positions")
    path: TimedPoses | JointPath
    if message.poses:
        rows = _rows(message.poses, count, _NUMBERS_PER_POSE, "poses")
        check_pose_rows(rows)
        path = TimedPoses(np.array(message.times), poses_in_frames(rows, [frame], np.zeros(count)))
    else:
        joint_count = len(cell.robot.joint_names)
        positions = _rows(message.positions, count, joint_count, "positions")
        velocities = _rows(message.velocities, count, joint_count, "velocities") if message.velocities else None
        path = JointPath(cell, np.array(message.times), positions, velocities, message.slide)
    given_widths = np.array(message.gripper_widths) if message.gripper_widths else None
    return ReadChunk(path, checked_widths(given_widths, count, cell.settings.gripper_stroke))


def _rows(values: Any, count: int, width: int, field: str) -> np.ndarray:
    if len(values) != count * width:
        raise InputError(f"it has {len(values)} numbers in {field}, and needs {width} for each of its {count} times")
    return np.array(values).reshape(count, width)
