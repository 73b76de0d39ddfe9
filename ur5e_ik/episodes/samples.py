"""What a controller tells a recorder on each tick. Poses are 4x4, in `world`, and times are on its clock, in s."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np


class RequestKind(IntEnum):
    """Which verb drives the arm. The values are stored in datasets, and the Sample message has them too."""

    NONE = 0  # the arm rests or brakes
    POSE = 1  # set_pose
    POSITION = 2  # set_pose, with a position alone
    TWIST = 3  # set_twist
    JOINTS = 4  # set_joints
    JOINT_VELOCITIES = 5  # set_joint_velocities
    TIMED_POSES = 6  # follow_poses
    TIMED_JOINTS = 7  # follow_joints
    MOVE = 8  # a move or a sequence


class Measurement(NamedTuple):
    """Where the arm is. `gripper_width` is in m, and NaN if it is not known."""

    time: float
    joints: np.ndarray
    velocities: np.ndarray
    tool_pose: np.ndarray
    gripper_width: float


class Request(NamedTuple):
    """What is asked of the arm on one tick, before any filter or limit.

    joints, pose: where it is asked to be. That is the newest setpoint, the present point of a chunk or a move, or
        where velocities have led. What the verb leaves open is as commanded.
    target: the pose at which the request ends.
    twist, joint_velocities: zero, unless they are what is asked for.
    gripper_width: in m. NaN until one has been asked for.
    """

    kind: RequestKind
    joints: np.ndarray
    pose: np.ndarray
    target: np.ndarray
    twist: np.ndarray
    joint_velocities: np.ndarray
    gripper_width: float


class Response(NamedTuple):
    """A `request`, and the joints that the governor commanded for it, which hold at `time`."""

    time: float
    request: Request
    commanded_joints: np.ndarray
