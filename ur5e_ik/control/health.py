"""`Health`: what a host reads of a controller for its diagnostics, and to know when it may end."""

from typing import NamedTuple

from ur5e_ik.control.arbiter import Arbiter


class Health(NamedTuple):
    """Without a robot, the arm counts as known, and as still whenever its commands are."""

    is_at_rest: bool  # the commands have come to rest, and so has the gripper
    is_shutting_down: bool
    late_ticks: int  # since the start
    knows_joints: bool  # False until a robot has reported them
    takes_commands: bool  # False while the robot has a fault or is paused
    is_robot_still: bool
    following_error: float | None  # rad from the recent commands; None without a robot

    @classmethod
    def of(cls, arbiter: Arbiter, is_at_rest: bool) -> "Health":
        monitor = arbiter.link.monitor
        return cls(
            is_at_rest=is_at_rest,
            is_shutting_down=arbiter.is_shutting_down,
            late_ticks=arbiter.late_ticks.count,
            knows_joints=monitor is None or monitor.joints is not None,
            takes_commands=arbiter.link.is_sending,
            is_robot_still=is_at_rest if monitor is None else monitor.is_still(),
            following_error=None if monitor is None else monitor.following_error,
        )
