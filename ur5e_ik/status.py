"""The answer to "why is it not moving?": what the arm is doing, what holds it back, and how a goal ended."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from ur5e_ik.errors import Code


class _Word(str, Enum):
    """An enum whose members are, and print as, the strings of the Status message."""

    def __str__(self) -> str:
        return str(self.value)


class Activity(_Word):
    """What the arm is doing."""

    IDLE = "idle"
    TRACKING = "tracking"
    BLOCKED = "blocked"  # at rest, short of its setpoint
    PLANNING = "planning"
    MOVING = "moving"
    PAUSED = "paused"
    STOPPING = "stopping"


class Reason(_Word):
    """What holds the arm back."""

    NONE = "none"
    JOINT_SPEED = "joint_speed"
    JOINT_ACCELERATION = "joint_acceleration"
    TCP_SPEED = "tcp_speed"
    JOINT_LIMIT = "joint_limit"
    KEEP_OUT = "keep_out"
    SINGULARITY = "singularity"
    OUT_OF_REACH = "out_of_reach"
    SPEED_OVERRIDE = "speed_override"
    BAD_INPUT = "bad_input"
    TIMEOUT = "timeout"
    ROBOT = "robot"
    LATE_TICKS = "late_ticks"
    STANDBY = "standby"
    FORCE_LIMIT = "force_limit"
    FORCE_SENSOR = "force_sensor"


class Status(NamedTuple):
    """The fields of the Status message, without ROS.

    `message` says the state and the reason in plain words. The errors, in m and rad, are from the tool to its setpoint
    or goal, and 0 without one. `wrench` is what the world exerts on the tool point, along the axes of `world`: three
    forces in N and three torques in N m, or nothing if that is not known.
    """

    state: Activity
    reason: Reason
    message: str
    position_error: float = 0.0
    orientation_error: float = 0.0
    wrench: tuple[float, ...] = ()


# The message has these constants too, so `status.state == status.MOVING` holds offline and live.
for _word in (*Activity, *Reason):
    setattr(Status, _word.name, _word)


class Condition(NamedTuple):
    """Something that holds, beside what the arm is doing."""

    reason: Reason
    message: str


class Outcome(NamedTuple):
    """How a goal ended."""

    code: Code
    message: str


CANCELED = Outcome(Code.CANCELED, "canceled")
REPLACED = Outcome(Code.PREEMPTED, "a newer setpoint took over")
STOPPED_ON_REQUEST = Outcome(Code.STOPPED, "stopped on request")
SHUTTING_DOWN = Outcome(Code.STOPPED, "the controller is shutting down")


def composed(status: Status, before: Sequence[Condition], after: Sequence[Condition]) -> Status:
    """The status with every condition in its message, so that none hides another.

    The reason is that of the first that has one.
    """
    conditions = [*before, Condition(status.reason, status.message), *after]
    reasons = [condition.reason for condition in conditions if condition.reason != Reason.NONE]
    messages = [condition.message for condition in conditions if condition.message]
    return status._replace(reason=reasons[0] if reasons else Reason.NONE, message="; ".join(messages))


def reason_for(code: Code) -> Reason:
    """The status's word for a broken constraint's code."""
    return Reason.JOINT_LIMIT if code == Code.JOINT_LIMIT else Reason.KEEP_OUT
