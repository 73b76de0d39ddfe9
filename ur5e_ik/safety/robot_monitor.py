"""Judges what a robot reports: whether it can be commanded, whether it follows, and whether it stands still."""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.ik.angle_wrap import turns_toward, unbounded_joints
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.safety import safety_modes
from ur5e_ik.safety.limits import Limits
from ur5e_ik.safety.recent_joints import RecentJoints, largest_difference
from ur5e_ik.settings import Settings

_MAX_LAG = 0.25  # s by which a robot may trail its commands; a UR lags by about 0.035
_STILL_SECONDS = 0.06
_STILL_RANGE = 5e-4  # rad within which each joint of a still robot stays for that long
_PLAUSIBLE_JUMP = 0.05  # rad, beyond what twice the speed limit explains
_MAX_JOINT_VALUE = 1e6
_MAX_JUMP_PAST_LIMITS = math.tau  # rad; a URDF's limits may be narrower than the robot's own
_CONFIRMATIONS = 2  # states in a row, so that one bad state stops nothing
# Nobody clears a protective stop on the pendant and presses play within this time.
_MAX_UNEXPLAINED_PAUSE = 2.0  # s
_PRESS_PLAY = "press play on the teach pendant"


class RobotState(NamedTuple):
    """What is known of the robot at one tick."""

    joints: np.ndarray | None = None  # as measured since the last tick; None if there is no new and whole state
    missing_joints: tuple[str, ...] = ()  # those that have no recent state, while others have
    program_running: bool | None = True  # None until the driver has said
    safety_mode: int | None = safety_modes.NORMAL  # None until the driver has said, or if that cannot be read
    has_scaling: bool = True  # whether the driver has sent a speed scaling
    controller_problem: str | None = None  # why the robot's controller cannot take commands
    interrupted: bool = False  # the robot has left our commands, as when it takes the stop because we were late
    held: np.ndarray | None = None  # the joints that the robot's controller commands, if known
    velocities: np.ndarray | None = None  # of `joints`, if their source can tell better than the ticks can


class RobotMonitor:
    """Watches a robot's reports, beside the commands that it was sent. `control/robot_link.py` acts on what it finds.

    `joints` are the last plausible ones, and `problem` says why the robot cannot be commanded, if it cannot.
    `following_error` is how far, in rad, the furthest joint is outside the range of its recent commands.
    """

    def __init__(
        self,
        settings: Settings,
        limits: Limits,
        multibody: Multibody,
        hold_tolerance: float,
        has_driver: bool,
    ) -> None:
        """`hold_tolerance` is the angle, in rad, by which a robot at rest may stand off its command.

        Without a driver, the messages speak of no topic or controller.
        """
        self._has_driver = has_driver
        self._hold_tolerance = hold_tolerance
        self.limits = limits
        self.joints: np.ndarray | None = None
        self.following_error = 0.0
        self.safety_mode: int | None = None
        self._settings = settings
        names = multibody.names
        self._names = names
        self._is_unbounded = unbounded_joints(multibody)
        self._has_unbounded = bool(self._is_unbounded.any())
        self._lowest_believable = np.subtract(multibody.lower, _MAX_JUMP_PAST_LIMITS)  # after a jump
        self._highest_believable = np.add(multibody.upper, _MAX_JUMP_PAST_LIMITS)
        self._impossible_jump: str | None = None  # in words, if one has come since the last plausible state
        self._reported_velocities: np.ndarray | None = None
        self._seconds_between_states = limits.period  # of the last two plausible ones
        self._unconfirmed_jump: np.ndarray | None = None
        self._silence = 0.0  # s since the last plausible state
        self._paused_seconds = 0.0
        self._has_played = False
        self._states_off_course = 0
        self._furthest_joint = names[0]
        self._commands = RecentJoints(round(_MAX_LAG / limits.period) + 1, len(names))
        self._still_ticks = max(round(_STILL_SECONDS / limits.period), 2) + 1
        self._recent = RecentJoints(self._still_ticks, len(names))
        self._states_since_break = 0
        self._rest_joints: np.ndarray | None = None  # where the arm came to rest under the present command
        self._states_displaced = 0
        self.problem = self._find_problem(RobotState())

    def begin_at(self, measured: np.ndarray, commanded: np.ndarray, velocity: np.ndarray) -> bool:
        """Trust these first joints at once. Returns whether they are where a robot that follows would be."""
        self.joints = measured + turns_toward(measured, commanded, self._is_unbounded)
        self.problem = None
        tolerance: float | np.ndarray = self._hold_tolerance
        if velocity.any():
            tolerance = self._settings.max_following_error + _MAX_LAG * abs(velocity)
        is_following = bool((abs(self.joints - commanded) <= tolerance).all())
        self._commands.append(self.joints)
        return is_following

    def observe(self, report: RobotState, is_paused: bool, interval: float) -> None:
        """Call it on each tick. `interval` is the seconds since the last."""
        # Counted in ticks: after a stall of ours, the states that came meanwhile may not have been received yet.
        self._silence += self.limits.period
        self._paused_seconds = self._paused_seconds + interval if is_paused else 0.0
        self._has_played = self._has_played or (report.has_scaling and not is_paused)
        self.safety_mode = report.safety_mode
        joints = report.joints
        if self._has_unbounded and joints is not None and self.joints is not None and _is_in_range(joints):
            # Some drivers report a joint without limits within one turn.
            joints = joints + turns_toward(joints, self.joints, self._is_unbounded)
        if joints is not None and self._is_plausible(joints, interval):
            self.joints = joints
            self._impossible_jump = None
            self._reported_velocities = report.velocities
            self._seconds_between_states = self._silence
            self._silence = 0.0
            self._recent.append(joints)
            self._states_since_break += 1
            self._compare(joints)
        self.problem = self._find_problem(report)
        if self.problem:
            self.restart_settling()

    def velocities(self) -> np.ndarray:
        """Of the joints, per second: as reported, or else from the last two states."""
        reported = self._reported_velocities
        if reported is not None and np.isfinite(reported).all():
            return reported.copy()
        if len(self._recent) < 2:
            return np.zeros(len(self._names))
        return (self._recent.back(0) - self._recent.back(1)) / self._seconds_between_states

    def commanded(self, q: np.ndarray) -> None:
        """These joints have been sent."""
        if self._commands and largest_difference(q, self._commands.back(0)) > 0.0:
            self._rest_joints = None
        self._commands.append(q)

    def restart_settling(self) -> None:
        """Forget the past: the robot may be about to move by itself."""
        self._commands.clear()
        self._states_since_break = 0
        self._states_off_course = 0
        self._rest_joints = None
        self._states_displaced = 0

    def is_still(self) -> bool:
        """Whether no joint has moved for a moment."""
        return self._recent.is_full() and self._recent.spread() < _STILL_RANGE

    def is_in_doubt(self) -> bool:
        """Whether the last state was a jump away from `joints`, which the next may confirm."""
        return self._unconfirmed_jump is not None

    def has_settled(self) -> bool:
        """Whether it has been still, with nothing amiss for that long."""
        return self._states_since_break >= self._still_ticks and self.is_still()

    def restart(self, held: np.ndarray | None) -> np.ndarray:
        """Where commands should begin, for a robot that has settled. From then on, `was_moved` counts from here.

        That is the command that it holds, if it is there. Starting from the measured joints each time would let an
        arm that stands a little below its commands sink.
        """
        assert self.joints is not None
        if held is not None and _is_in_range(held):
            self.joints = self.joints + turns_toward(self.joints, held, self._is_unbounded)
        self._rest_joints = self.joints
        return held if held is not None and np.abs(held - self.joints).max() <= self._hold_tolerance else self.joints

    def is_at(self, q: np.ndarray, share: float = 1.0) -> bool:
        """Whether it is within this share of `goal_tolerance` of these joints."""
        return self.joints is not None and largest_difference(self.joints, q) <= share * self._settings.goal_tolerance

    def was_moved(self) -> bool:
        """Whether the arm has left the place where it rested, although our command has not changed."""
        return self._states_displaced >= _CONFIRMATIONS

    def following_problem(self) -> str | None:
        """In words, that it is beyond `max_following_error`, if it is."""
        if self._states_off_course < _CONFIRMATIONS:
            return None
        if not self._has_driver:
            return _off_course(self._furthest_joint, self.following_error)
        return not_following(self._settings, self._furthest_joint, self.following_error)

    def suspected_stop(self) -> str | None:
        """Without the safety mode, a protective stop looks like any other pause, and only its length tells."""
        if self.safety_mode is not None or self._paused_seconds <= _MAX_UNEXPLAINED_PAUSE:
            return None
        return (
            f"the robot was paused for over {_MAX_UNEXPLAINED_PAUSE:g} s, which may be a protective stop: "
            f"no safety mode has been read on {self._settings.safety_mode_topic}, which needs ur_dashboard_msgs; "
            f"{_PRESS_PLAY}"
        )

    def _find_problem(self, report: RobotState) -> str | None:
        settings = self._settings
        what = ", ".join(report.missing_joints) or "the arm's joints"
        if self.joints is None:
            return f"waiting for {what} on {settings.joint_states_topic}"
        if self._silence > settings.feedback_timeout and self._impossible_jump is not None:
            return self._impossible_jump
        if self._silence > settings.feedback_timeout and not self._has_driver:
            return "step() has been given no plausible joints within feedback_timeout; reset() to go on without them"
        if self._silence > settings.feedback_timeout or report.missing_joints:
            return f"no state of {what} has come on {settings.joint_states_topic} within feedback_timeout"
        if report.safety_mode in safety_modes.STOPS:
            return f"the robot reported {safety_modes.STOPS[report.safety_mode]}; clear that, and {_PRESS_PLAY}"
        if report.program_running is False:
            return f"the robot's program is stopped; {_PRESS_PLAY}"
        # The driver says nothing of its program before the first play. Nor does mock hardware, but that is not paused.
        if report.program_running is None and self._paused_seconds > 0.0 and not self._has_played:
            return f"the robot's program has not started; {_PRESS_PLAY}"
        return report.controller_problem

    def _is_plausible(self, joints: np.ndarray, interval: float) -> bool:
        """A jump counts only once the next state confirms it, and never if it leads far past a joint's limits."""
        if self.joints is not None and largest_difference(joints, self.joints) <= _PLAUSIBLE_JUMP:
            self._unconfirmed_jump = None
            return True
        if not _is_in_range(joints):
            return False
        # However long the reports were missing, a large change still needs confirming.
        seconds = max(min(self._silence, 2.0 * self.limits.period), interval)
        reach = _PLAUSIBLE_JUMP + 2.0 * self.limits.speed * seconds
        if self.joints is not None:
            has_jumped = np.abs(joints - self.joints) > reach
            is_far_past_limits = (joints < self._lowest_believable) | (joints > self._highest_believable)
            is_impossible = has_jumped & is_far_past_limits
            if is_impossible.any():
                joint = int(is_impossible.argmax())
                self._impossible_jump = _jumped_past_limits(self._names[joint], joints[joint], self._has_driver)
                return False
        known = [q for q in (self.joints, self._unconfirmed_jump) if q is not None]
        is_plausible = any((np.abs(joints - q) <= reach).all() for q in known)
        self._unconfirmed_jump = None if is_plausible else joints
        return is_plausible

    def _compare(self, joints: np.ndarray) -> None:
        """Measure the following error against the range of the recent commands, since any robot lags."""
        if not self._commands:
            return
        furthest, distance = self._commands.furthest_outside(joints)
        self.following_error = max(distance, 0.0)
        self._furthest_joint = self._names[furthest]
        self._states_off_course = (
            self._states_off_course + 1 if self.following_error > self._settings.max_following_error else 0
        )

        has_rested = self._commands.is_full() and self._commands.spread() == 0.0
        if self._rest_joints is None and has_rested and self.is_still():
            self._rest_joints = joints
        rest = self._rest_joints
        is_displaced = rest is not None and largest_difference(joints, rest) > self._hold_tolerance
        self._states_displaced = self._states_displaced + 1 if is_displaced else 0


def _is_in_range(joints: np.ndarray) -> bool:
    """False for an absurd value, and for NaN."""
    return bool(np.abs(joints).max() < _MAX_JOINT_VALUE)


def _jumped_past_limits(joint: str, position: float, has_driver: bool) -> str:
    remedy = "restart the node" if has_driver else "reset() to there"
    return f"{joint} has jumped to {position:.4g}, far past its limits, which is not believed; if it is true, {remedy}"


def not_following(settings: Settings, joint: str, error: float) -> str:
    """The message for a robot whose `joint` is `error` rad from where it should be."""
    advice = activation_advice(settings)
    return f"{_off_course(joint, error)}. Something holds it, or the controller is inactive; {advice}"


def _off_course(joint: str, error: float) -> str:
    return f"the robot does not follow: {joint} is {error:.3f} rad from its commands"


def activation_advice(settings: Settings, rivals: list[str] | None = None) -> str:
    """The command that activates the robot's controller. `rivals` are the active ones in its way; None guesses."""
    if rivals is None:
        is_usual = settings.output == "trajectory_controller"
        rivals = ["forward_position_controller" if is_usual else "scaled_joint_trajectory_controller"]
    words = ["ros2 control switch_controllers"]
    if rivals:
        words += ["--deactivate", *rivals]
    return f"activate it with: {' '.join(words)} --activate {settings.robot_controller()}"
