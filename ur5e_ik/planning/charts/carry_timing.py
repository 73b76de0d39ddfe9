"""Times a path of two arms that hold one object."""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.move_j import joint_segment
from ur5e_ik.motion.moves import MoveJ
from ur5e_ik.motion.path import MIN_TRAVEL, Path, chord_lengths
from ur5e_ik.motion.time_parameterisation import time_path
from ur5e_ik.motion.trajectory import SPACING, Trajectory
from ur5e_ik.robot import Robot
from ur5e_ik.scene.workcell import Workcell

_RATE = 50.0  # Hz, of a carry's rows
_STRETCH_MARGIN = 1.01  # a follower whose tool is too fast is slowed by this much more than it needs


class Carry(NamedTuple):
    """A motion of both arms, at 50 Hz. Each row has the leader's joints, and then the follower's."""

    times: np.ndarray  # s
    positions: np.ndarray  # rad
    velocities: np.ndarray  # rad/s


def time_carry(cell: Workcell, follower: Robot, joints: np.ndarray, move: MoveJ) -> Carry:
    """The motion along rows of both arms' `joints`, at the move's speed. The workcell's tool is the leader's."""
    if np.ptp(joints, axis=0).max() <= MIN_TRAVEL:
        return Carry(np.zeros(1), joints[:1].copy(), np.zeros_like(joints[:1]))
    path = Path(joints)
    segment = joint_segment(move, joints[-1], path)
    trajectory = Trajectory(time_path(cell, path, [segment], np.array([path.length])).points)

    ticks = math.ceil(trajectory.duration * _stretch_for_follower(cell, follower, trajectory) * _RATE)
    states = [trajectory.sample(t) for t in np.linspace(0.0, trajectory.duration, ticks + 1)]
    positions = np.array([state.position for state in states])
    velocities = np.array([state.velocity for state in states]) * trajectory.duration * _RATE / ticks
    return Carry(np.arange(ticks + 1) / _RATE, positions, velocities)


def _stretch_for_follower(cell: Workcell, follower: Robot, trajectory: Trajectory) -> float:
    """The factor on time that keeps the follower's tool within its speed. The time law knows only the leader's."""
    columns = [cell.robot.joint_names.index(name) for name in follower.joint_names]
    tool_positions = follower.fk_batch(trajectory.control_points[:, columns])[:, :3, 3]
    peak_speed = chord_lengths(tool_positions).max() / SPACING
    return max(_STRETCH_MARGIN * peak_speed / cell.limits.tcp_speed, 1.0)
