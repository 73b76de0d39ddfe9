"""What the arm is doing and what holds it back. The names are those of the Status message."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.errors import Code
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell

_SATURATED = 0.9
_SINGULAR = 0.05  # the Jacobian's least singular value


class Activity(Enum):
    IDLE = auto()
    TRACKING = auto()
    BLOCKED = auto()
    PLANNING = auto()
    MOVING = auto()
    PAUSED = auto()
    STOPPING = auto()


class Reason(Enum):
    NONE = auto()
    JOINT_SPEED = auto()
    JOINT_ACCELERATION = auto()
    TCP_SPEED = auto()
    JOINT_LIMIT = auto()
    KEEP_OUT = auto()
    SINGULARITY = auto()
    OUT_OF_REACH = auto()
    SPEED_OVERRIDE = auto()
    BAD_INPUT = auto()
    TIMEOUT = auto()
    ROBOT = auto()
    LATE_TICKS = auto()
    STANDBY = auto()


class Status(NamedTuple):
    state: Activity
    reason: Reason
    message: str
    position_error: float = 0.0
    orientation_error: float = 0.0


class Condition(NamedTuple):
    """Something that holds, beside what the arm is doing."""

    reason: Reason
    message: str


def composed(status: Status, before: list[Condition], after: list[Condition]) -> Status:
    """With every condition in the message, so that none hides another. The reason is that of the first that has one."""
    conditions = [*before, Condition(status.reason, status.message), *after]
    reason = next((condition.reason for condition in conditions if condition.reason != Reason.NONE), Reason.NONE)
    return status._replace(reason=reason, message="; ".join(message for _, message in conditions if message))


def reason_for(code: Code) -> Reason:
    return Reason.JOINT_LIMIT if code == Code.JOINT_LIMIT else Reason.KEEP_OUT


def held_by(cell: Workcell, constraint: Constraint) -> tuple[Reason, str]:
    part, limit = cell.keep_outs.parties(constraint)
    return reason_for(cell.keep_outs.code(constraint)), f"{part} is held back by {limit}"


def slowed_by(cell: Workcell, governor: Governor, position_only: bool = False) -> tuple[Reason, str]:
    """The limit that the last command was up against, if any."""
    limits, names = cell.limits, cell.robot.joint_names
    speeds, accelerations = abs(governor.velocity) / limits.speed, abs(governor.acceleration) / limits.acceleration
    fastest, hardest = int(speeds.argmax()), int(accelerations.argmax())
    least = np.linalg.svd(cell.robot.jacobian(governor.q)[: 3 if position_only else 6], compute_uv=False)[-1]
    if least < _SINGULAR and (speeds[fastest] > 0.15 or accelerations[hardest] > _SATURATED):
        return Reason.SINGULARITY, f"near a singularity {names[fastest]} has far to turn, so all joints slow together"
    if governor.tool_step > _SATURATED * limits.tcp_speed * limits.period:
        return Reason.TCP_SPEED, f"the tool is at its speed limit of {limits.tcp_speed:g} m/s"
    if speeds[fastest] > _SATURATED:
        return Reason.JOINT_SPEED, f"{names[fastest]} is at its speed limit of {limits.speed[fastest]:.3g}"
    if accelerations[hardest] > _SATURATED:
        limit = limits.acceleration[hardest]
        return Reason.JOINT_ACCELERATION, f"{names[hardest]} is at its acceleration limit of {limit:.3g}"
    return Reason.NONE, ""
