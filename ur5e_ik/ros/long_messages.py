"""Paths and joint trajectories, read from their bytes, since one may have thousands of points."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from std_msgs.msg import Header

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.numerics.se3 import poses_in_frames
from ur5e_ik.ros.cdr import CdrReader
from ur5e_ik.ros.convert import to_time
from ur5e_ik.tracking.timed_inputs import TimedJoints, check_point_count

_MIN_SQUARED_NORM = 1e-12  # of a quaternion; a shorter one gives no orientation
_MAX_SURPLUS_NAMES = 1000  # joint names beyond the arm's; a message with more is refused unread


class StampedPoses(NamedTuple):
    """The content of a nav_msgs/Path."""

    stamp: float  # s; the path's own
    stamps: np.ndarray  # (N,), s
    poses: np.ndarray  # (N, 4, 4), in `world`


def read_path(data: bytes, pose_of_frame: Callable[[Header], np.ndarray]) -> StampedPoses | None:
    """Read a serialised nav_msgs/Path, or return None if it is empty.

    A pose without a frame of its own is in the path's. `pose_of_frame` gives a frame's pose in `world`, and is asked
    once for each frame, with the stamp at which that is first named.
    """
    reader = CdrReader(data)
    stamp = reader.time()
    path_frame = reader.string()
    count = reader.length()
    if count == 0:
        return None
    check_point_count(count)
    stamps, rows, frame_changes = reader.stamped_poses(count)

    frame_poses = [pose_of_frame(Header(stamp=to_time(stamp), frame_id=path_frame))]
    index_of_frame = {"": 0}  # in `frame_poses`
    for row, frame in frame_changes:
        if frame not in index_of_frame:
            index_of_frame[frame] = len(frame_poses)
            frame_poses.append(pose_of_frame(Header(stamp=to_time(stamps[row]), frame_id=frame)))
    check_pose_rows(rows)

    # Each frame holds from one change to the next.
    run_lengths = np.diff([row for row, _ in frame_changes], append=count)
    frame_indices = np.repeat([float(index_of_frame[frame]) for _, frame in frame_changes], run_lengths)
    return StampedPoses(stamp, stamps, poses_in_frames(rows, frame_poses, frame_indices))


def read_joint_trajectory(data: bytes, names: list[str]) -> tuple[float, TimedJoints | None]:
    """Read a serialised trajectory_msgs/JointTrajectory.

    Returns its stamp in s, and its points, if it has any, with the joints in the order of `names`. A message that
    names no joints is taken to be in that order.
    """
    reader = CdrReader(data)
    stamp = reader.time()
    reader.string()  # the frame
    name_count = reader.length()
    if name_count > _MAX_SURPLUS_NAMES + len(names):
        raise InputError(f"it names {name_count} joints, and must name exactly {', '.join(names)}")
    given_names = [reader.string() for _ in range(name_count)]
    if not given_names:
        given_names = names
    count = reader.length()
    if count == 0:
        return stamp, None
    check_point_count(count)
    if sorted(given_names) != sorted(names):
        raise InputError(f"it names {', '.join(given_names):.300}, and must name exactly {', '.join(names)}")

    times, positions, velocities = reader.trajectory_points(count, len(names))
    if given_names != names:
        order = [given_names.index(name) for name in names]
        positions = positions[:, order]
        if velocities is not None:
            velocities = velocities[:, order]
    return stamp, TimedJoints(times, positions, velocities)


def check_pose_rows(rows: np.ndarray) -> None:
    """Raise InputError for the first bad row of x y z and a quaternion, in the words that a single pose would get."""
    is_finite = -MAX_VALUE <= rows.min() <= rows.max() <= MAX_VALUE
    quaternions = rows[:, 3:]
    squared_norms = np.einsum("ij,ij->i", quaternions, quaternions)
    if is_finite and squared_norms.min() >= _MIN_SQUARED_NORM:
        return
    is_valid = (abs(rows) <= MAX_VALUE).all(axis=1) & (squared_norms >= _MIN_SQUARED_NORM)
    first_invalid = int(is_valid.argmin())
    try:
        from_position_quaternion(rows[first_invalid, :3], quaternions[first_invalid])
    except InputError as error:
        raise InputError(f"pose {first_invalid}: {error}") from None
