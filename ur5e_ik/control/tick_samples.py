"""What a controller tells of each tick, for episodes: where the arm is, and what was asked of it."""

import math

import numpy as np

from ur5e_ik.control.observation import Observation
from ur5e_ik.control.sources.command_source import Asked
from ur5e_ik.episodes.samples import Measurement, Request, RequestKind
from ur5e_ik.robot import Robot


def measurement_of(observation: Observation) -> Measurement:
    width = _or_nan(observation.gripper_width)
    return Measurement(observation.time, observation.joints, observation.velocities, observation.tool_pose, width)


def whole_request(
    asked: Asked, target: np.ndarray | None, gripper_width: float | None, robot: Robot, commanded_joints: np.ndarray
) -> Request:
    """What a command source was `asked`, with what that leaves open filled in from the command."""
    joints = commanded_joints if asked.joints is None else asked.joints
    pose = robot.fk(joints) if asked.pose is None else asked.pose
    if asked.kind == RequestKind.POSITION:
        position = pose[:3, 3]
        pose = robot.fk(joints)
        pose[:3, 3] = position
        target = pose
    return Request(
        asked.kind,
        joints,
        pose,
        pose if target is None else target,
        np.zeros(6) if asked.twist is None else asked.twist,
        np.zeros(len(joints)) if asked.joint_velocities is None else asked.joint_velocities,
        _or_nan(gripper_width),
    )


def _or_nan(width: float | None) -> float:
    return math.nan if width is None else width
