"""Judges what a robot reports: whether it can be commanded, whether it follows, and whether it stands still."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ur5e_ik.safety.limits import Limits
from ur5e_ik.settings import Settings

_LONGEST_LAG = 0.25  # s; a UR lags by about 0.035
_STILL_SECONDS = 0.06
_STILL = 5e-4  # rad
_PLAUSIBLE_JUMP = 0.05  # rad, beyond what twice the speed limit explains


@dataclass(frozen=True)
class Report:
    """What has come from the robot since the last tick. `late` says that it got no command for two ticks."""

    joints: np.ndarray | None = None
    program_running: bool = True
    has_listener: bool = True
    late: bool = False


class Feedback:
    """`joints` are the last believable ones, and `problem` says why the robot cannot be commanded, if it cannot."""

    def __init__(self, settings: Settings, limits: Limits, names: list[str]) -> None:
        self._settings, self._limits, self._names = settings, limits, names
        self.joints: np.ndarray | None = None
        self.problem: str | None = f"waiting for the arm's joints on {settings.joint_states_topic}"
        self.following_error = 0.0
        self._suspect: np.ndarray | None = None
        self._silence, self._strayed = 0.0, 0
        self._commands: deque[np.ndarray] = deque(maxlen=round(_LONGEST_LAG / limits.period) + 1)
        self._recent: deque[np.ndarray] = deque(maxlen=max(round(_STILL_SECONDS / limits.period), 2) + 1)

    def observe(self, report: Report) -> None:
        settings = self._settings
        self._silence += self._limits.period
        if report.joints is not None and self._is_believable(report.joints):
            self.joints, self._silence = report.joints, 0.0
            self._recent.append(report.joints)
            self._compare(report.joints)
        if self.joints is None:
            return
        if self._silence > settings.feedback_timeout:
            self.problem = f"the arm's joints have not come on {settings.joint_states_topic} within feedback_timeout"
        elif not report.program_running:
            self.problem = "the robot's program is stopped; press play on the teach pendant"
        elif not report.has_listener:
            self.problem = f"no controller listens on {settings.commands()}; {self._activation()}"
        else:
            self.problem = None
        if self.problem:
            self.wait_anew()

    def commanded(self, q: np.ndarray) -> None:
        self._commands.append(q)

    def wait_anew(self) -> None:
        """Forget the past: the robot may be about to move by itself."""
        self._commands.clear()
        self._recent.clear()
        self._strayed = 0

    def is_still(self) -> bool:
        return len(self._recent) == self._recent.maxlen and np.ptp(np.array(self._recent), axis=0).max() < _STILL

    def is_at(self, q: np.ndarray) -> bool:
        return self.joints is not None and np.abs(self.joints - q).max() <= self._settings.goal_tolerance

    def straying(self) -> str | None:
        """Twice in a row, so that one bad state stops nothing."""
        if self._strayed < 2:
            return None
        return (
            f"the robot does not follow: {self._furthest} is {self.following_error:.3f} rad from its commands. "
            f"Something holds it, or the controller is inactive; {self._activation()}"
        )

    def _is_believable(self, joints: np.ndarray) -> bool:
        """A jump counts only once the next state confirms it."""
        if not np.abs(joints).max() < 1e6:
            return False
        reach = _PLAUSIBLE_JUMP + 2.0 * self._limits.speed * min(self._silence, 2.0 * self._limits.period)
        known = [q for q in (self.joints, self._suspect) if q is not None]
        believable = any((np.abs(joints - q) <= reach).all() for q in known)
        self._suspect = None if believable else joints
        return believable

    def _compare(self, joints: np.ndarray) -> None:
        """With the range of the recent commands, since a robot that follows well still lags."""
        if self._commands:
            commands = np.array(self._commands)
            outside = np.maximum(commands.min(axis=0) - joints, joints - commands.max(axis=0))
            self.following_error, self._furthest = max(float(outside.max()), 0.0), self._names[int(outside.argmax())]
            self._strayed = self._strayed + 1 if self.following_error > self._settings.max_following_error else 0

    def _activation(self) -> str:
        name = ["", *self._settings.commands().split("/")][-2]
        by_position = self._settings.output == "position_controller"
        other = "scaled_joint_trajectory_controller" if by_position else "forward_position_controller"
        return f"activate it with: ros2 control switch_controllers --deactivate {other} --activate {name}"
