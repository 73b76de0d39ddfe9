"""`Command`: what the governor issued on one tick, as a value that later ticks do not change."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.safety.governor import Governor


class Command(NamedTuple):
    """The joints to go to, and how the arm moves in going there. Rates are differences of commands, per second."""

    joints: np.ndarray  # rad
    velocities: np.ndarray  # rad/s
    accelerations: np.ndarray  # rad/s^2
    tool_pose: np.ndarray  # 4x4, in `world`
    tool_step: float  # m that the tool moved in this tick
    is_at_rest: bool
    active_constraint: Constraint | None  # the joint limit or clearance that altered this command, or None


def last_command(governor: Governor) -> Command:
    """The command that the governor holds now."""
    return Command(
        governor.q,
        governor.velocity,
        governor.acceleration,
        governor.tool_pose,
        governor.tool_step,
        governor.is_at_rest(),
        governor.active_constraint,
    )
