"""Holds the robot to the tolerances of a joint trajectory, as ros2_control's trajectory controller does."""

from collections import deque
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.goal_handles import MoveHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.outcomes import ARRIVED, MAX_SETTLING_SECONDS
from ur5e_ik.errors import Code
from ur5e_ik.status import Outcome

# The settings of the UR driver's trajectory controller.
_PATH_POSITION = 0.2  # rad
_GOAL_POSITION = 0.1  # rad
_GOAL_VELOCITY = 0.2  # rad/s

# We see the robot through messages, and one that is late looks like an error. So an error must last this long.
_CONFIRMATION_SECONDS = 0.05
_PATIENCE = 0.5  # s after the end, from which its own tolerance is enough, and `goal_tolerance` need not be met
_END_ROUNDING = 1e-9  # of the progress
_QUANTITIES = ("position", "velocity")


class Tolerances(NamedTuple):
    """The errors allowed on the `path` and at the `goal`: a row of positions and one of velocities. inf is no limit."""

    path: np.ndarray
    goal: np.ndarray
    goal_time: float = np.inf  # s after the end, by which the goal's must be met

    @classmethod
    def defaults(cls, joint_count: int) -> "Tolerances":
        ones = np.ones(joint_count)
        return cls(np.outer([_PATH_POSITION, np.inf], ones), np.outer([_GOAL_POSITION, _GOAL_VELOCITY], ones))


class Violation(Enum):
    """Which tolerance was not met."""

    PATH = auto()
    GOAL = auto()


class _Command(NamedTuple):
    due: float  # s; when the robot's controller plays it
    joints: np.ndarray


class ToleranceWatch:
    """Cancels a move whose robot strays, and says how it has ended. Call `tick` after each of the controller's.

    `desired` and `actual` have a row of positions and one of velocities. What is desired is the command that the
    robot's controller is playing, so a trajectory that is slowed or paused is no error.
    """

    def __init__(self, controller: HostedController, move: MoveHandle, tolerances: Tolerances) -> None:
        self.violation: Violation | None = None
        self._controller = controller
        self._move = move
        self._tolerances = tolerances
        self._commands: deque[_Command] = deque()
        self._verdict: Outcome | None = None  # in place of the move's own outcome
        self._now: float | None = None
        self._seconds_off_path = 0.0
        self._seconds_since_end = 0.0
        self._is_at_end = False
        self._has_strayed = False  # by `max_following_error`
        self.actual = self._measured()
        self.desired = self.actual

    def outcome(self) -> Outcome | None:
        """Once the arm is at rest, and its goal tolerance is met or never will be."""
        return self._verdict if self._move.done() else None

    def give_up(self, outcome: Outcome) -> None:
        """Wait no longer for a robot whose move has succeeded."""
        if self._verdict is None and self._move.done():
            self._verdict = self._failure_of_move() or outcome

    def tick(self, now: float) -> None:
        """`now` is in s."""
        interval = 0.0 if self._now is None else max(now - self._now, 0.0)
        self._now = now
        self.actual = self._measured()
        self.desired = self._playing(now)
        if self._verdict is None:
            self._verdict = self._failure_of_move() or self._judge(interval)
            if self._verdict is not None:
                self._move.cancel()

    def _measured(self) -> np.ndarray:
        observation = self._controller.observe()
        return np.array([observation.joints, observation.velocities])

    def _playing(self, now: float) -> np.ndarray:
        """Note the newest command, and return the state in which the robot's controller is."""
        controller = self._controller
        if controller.health.following_error is None:  # no robot
            return self.actual
        lead = self._lead()
        commands = self._commands
        if commands and commands[-1].due >= now + lead:  # the clock has not gone on
            commands.clear()
        commands.append(_Command(now + lead, controller.commanded_joints))
        while len(commands) > 2 and commands[1].due <= now:
            commands.popleft()
        before = commands[0]
        if len(commands) == 1 or now < before.due:
            return np.array([before.joints, np.zeros_like(before.joints)])
        velocities = (commands[1].joints - before.joints) / (commands[1].due - before.due)
        return np.array([before.joints + (now - before.due) * velocities, velocities])

    def _failure_of_move(self) -> Outcome | None:
        """The move's outcome, if it has ended badly."""
        outcome = self._move.outcome
        if outcome is None or outcome.code == Code.SUCCESS:
            return None
        if outcome.code == Code.ROBOT_FAULT and self._is_at_end:
            self.violation = Violation.GOAL
        elif outcome.code == Code.ROBOT_FAULT and self._has_strayed:
            self.violation = Violation.PATH
        return outcome

    def _judge(self, interval: float) -> Outcome | None:
        move = self._move
        health = self._controller.health
        max_error = self._controller.workcell.settings.max_following_error
        self._has_strayed = self._has_strayed or (move.is_running and (health.following_error or 0.0) > max_error)
        if not move.done() and not (move.is_running and health.takes_commands):
            self._seconds_off_path = 0.0
            return None
        if self._is_at_end:
            self._seconds_since_end += interval
        self._is_at_end = move.progress >= 1.0 - _END_ROUNDING
        return self._judge_goal() if self._is_at_end else self._judge_path(interval)

    def _judge_path(self, interval: float) -> Outcome | None:
        excess = self._excess(self.desired, self._tolerances.path)
        self._seconds_off_path = 0.0 if excess is None else self._seconds_off_path + interval
        if self._seconds_off_path < _CONFIRMATION_SECONDS:
            return None
        self.violation = Violation.PATH
        return Outcome(Code.ROBOT_FAULT, f"the path tolerance was violated: {excess}")

    def _judge_goal(self) -> Outcome | None:
        trajectory = self._move.trajectory
        assert trajectory is not None
        end = trajectory.position(trajectory.duration)
        excess = self._excess(np.array([end, np.zeros_like(end)]), self._tolerances.goal)
        # The end is played a little after it is commanded.
        waited = self._seconds_since_end - self._lead()
        allowed = min(self._tolerances.goal_time, MAX_SETTLING_SECONDS)
        if excess is None and (self._move.done() or waited > min(allowed, _PATIENCE)):
            return self._move.outcome or Outcome(Code.SUCCESS, "; ".join([ARRIVED.message, *trajectory.remarks]))
        if waited <= allowed:
            return None
        self.violation = Violation.GOAL
        return Outcome(Code.ROBOT_FAULT, f"the goal tolerance was not met {allowed:g} s after the end: {excess}")

    def _lead(self) -> float:
        """The seconds by which commands are made ahead of the robot's controller."""
        return self._controller.period + self._controller.workcell.settings.jitter_buffer

    def _excess(self, desired: np.ndarray, allowed: np.ndarray) -> str | None:
        return worst_excess(desired - self.actual, allowed, self._controller.joint_names)


def worst_excess(errors: np.ndarray, allowed: np.ndarray, joint_names: list[str]) -> str | None:
    """In words, the error that is furthest beyond its tolerance, if any is. The rows are as in `Tolerances`."""
    ratios = abs(errors) / allowed
    row, joint = np.unravel_index(ratios.argmax(), ratios.shape)
    if ratios[row, joint] <= 1.0:
        return None
    error = f"the {_QUANTITIES[row]} of {joint_names[joint]} is off by {abs(errors[row, joint]):.3g}"
    return f"{error}, and {allowed[row, joint]:g} is allowed"
