"""Paths and joint trajectories, read from their bytes, since one may have thousands of points."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from std_msgs.msg import Header

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.poses import MAX_VALUE, from_position_quaternion
from ur5e_ik.numerics.se3 import poses_in_frames
from ur5e_ik.ros.cdr import CdrReader
from ur5e_ik.ros.convert import to_time
from ur5e_ik.tracking.joint_stream import TimedJoints
from ur5e_ik.tracking.setpoint_follower import check_point_count

_MIN_SQUARED_QUATERNION = 1e-12
_MAX_SURPLUS_NAMES = 1000  # more are not even read


class StampedPoses(NamedTuple):
    """A path's own stamp and its N poses' stamps, in s, and the poses in `world`, N x 4 x 4."""

    stamp: float
    stamps: np.ndarray
    poses: np.ndarray


def read_path(data: bytes, pose_of_frame: Callable[[Header], np.ndarray]) -> StampedPoses | None:
    """A nav_msgs/Path; None if it is empty. A pose without a frame of its own is in the path's."""
    reader = CdrReader(data)
    stamp = reader.time()
    frame = reader.string()
    count = reader.length()
    if count == 0:
        return None
    check_point_count(count)
    stamps, rows, runs = reader.stamped_poses(count)

    frames = [pose_of_frame(Header(stamp=to_time(stamp), frame_id=frame))]
    numbers = {"": 0}
    for row, name in runs:
        if name not in numbers:
            numbers[name] = len(frames)
            frames.append(pose_of_frame(Header(stamp=to_time(stamps[row]), frame_id=name)))
    _check_poses(rows)
    lengths = np.diff([row for row, _ in runs], append=count)
    frame_numbers = np.repeat([float(numbers[name]) for _, name in runs], lengths)
    return StampedPoses(stamp, stamps, poses_in_frames(rows, frames, frame_numbers))


def read_joint_trajectory(data: bytes, names: list[str]) -> tuple[float, TimedJoints | None]:
    """A trajectory_msgs/JointTrajectory: its stamp in s, and any points, with joints in the order of `names`."""
    reader = CdrReader(data)
    stamp = reader.time()
    reader.string()
    name_count = reader.length()
    if name_count > _MAX_SURPLUS_NAMES + len(names):
        raise InputError(f"it names {name_count} joints, and must name exactly {', '.join(names)}")
    given = [reader.string() for _ in range(name_count)] or names
    count = reader.length()
    if count == 0:
        return stamp, None
    check_point_count(count)
    if sorted(given) != sorted(names):
        raise InputError(f"it names {', '.join(given):.300}, and must name exactly {', '.join(names)}")

    times, positions, velocities = reader.trajectory_points(count, len(names))
    if given == names:
        return stamp, TimedJoints(times, positions, velocities)
    order = [given.index(name) for name in names]
    return stamp, TimedJoints(times, positions[:, order], None if velocities is None else velocities[:, order])


def _check_poses(rows: np.ndarray) -> None:
    """Of x y z and a quaternion each. The first unfit one is refused in the words that a single pose would be."""
    is_finite = -MAX_VALUE <= rows.min() <= rows.max() <= MAX_VALUE
    squares = np.einsum("ij,ij->i", rows[:, 3:], rows[:, 3:])
    if is_finite and squares.min() >= _MIN_SQUARED_QUATERNION:
        return
    is_fit = (abs(rows) <= MAX_VALUE).all(axis=1) & (squares >= _MIN_SQUARED_QUATERNION)
    first = int(is_fit.argmin())
    try:
        from_position_quaternion(rows[first, :3], rows[first, 3:])
    except InputError as error:
        raise InputError(f"pose {first}: {error}") from None
