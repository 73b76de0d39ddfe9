"""The link to a robot: whether commands are being sent, and what happens when the robot cannot follow them.

A protective stop, an emergency stop, a stopped program, lost joint states and an arm that does not follow are faults.
A fault fails every move and drops the setpoint. The arm brakes, if it still can, and commands cease. Once the cause has
gone and the robot stands still, they begin again from where it is, at rest. Nothing that was dropped comes back.

A pause, by the speed slider or a safeguard stop, and a tick that came too late are only interruptions. Commands cease
at once, but the running move goes on afterwards, from the point of its path where the robot stopped.

`safety/robot_monitor.py` tells from the robot's reports which of these holds.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.governors import Governors
from ur5e_ik.control.outputs.stream_player import HOLD_TOLERANCE
from ur5e_ik.safety.robot_monitor import RobotMonitor, RobotState
from ur5e_ik.scene.workcell import Workcell


class LinkState(Enum):
    """Commands are sent only while STREAMING or BRAKING."""

    CONNECTING = auto()  # no command has been sent yet, and something is still missing
    AWAITING_PLAY = auto()  # nothing is missing, but the robot is paused
    STREAMING = auto()
    BRAKING = auto()  # for a fault, while the robot still takes commands
    INTERRUPTED = auto()
    FAULTED = auto()


class LinkEvent(Enum):
    PROBLEM = auto()  # the robot cannot be commanded, or does not follow
    PAUSED = auto()  # it has no problem, but its speed scaling is 0
    INTERRUPTION = auto()  # it has left our commands
    BRAKED = auto()  # our commands have come to rest
    SETTLED = auto()  # it has stood still for a moment, with nothing amiss


# An event that is not listed for a state leaves that state as it is.
TRANSITIONS = {
    (LinkState.CONNECTING, LinkEvent.PAUSED): LinkState.AWAITING_PLAY,
    (LinkState.CONNECTING, LinkEvent.SETTLED): LinkState.STREAMING,
    (LinkState.AWAITING_PLAY, LinkEvent.PROBLEM): LinkState.CONNECTING,
    (LinkState.AWAITING_PLAY, LinkEvent.SETTLED): LinkState.STREAMING,
    (LinkState.STREAMING, LinkEvent.PROBLEM): LinkState.BRAKING,
    (LinkState.STREAMING, LinkEvent.INTERRUPTION): LinkState.INTERRUPTED,
    (LinkState.BRAKING, LinkEvent.INTERRUPTION): LinkState.FAULTED,
    (LinkState.BRAKING, LinkEvent.BRAKED): LinkState.FAULTED,
    (LinkState.INTERRUPTED, LinkEvent.PROBLEM): LinkState.FAULTED,
    (LinkState.INTERRUPTED, LinkEvent.SETTLED): LinkState.STREAMING,
    (LinkState.FAULTED, LinkEvent.SETTLED): LinkState.STREAMING,
}
SENDING_STATES = (LinkState.STREAMING, LinkState.BRAKING)
_FAULT_STATES = (LinkState.CONNECTING, LinkState.BRAKING, LinkState.FAULTED)


class LinkUpdate(NamedTuple):
    """What the command sources must do about one tick's report."""

    new_fault: str | None = None  # drop every goal and setpoint, for this cause
    has_stopped_dead: bool = False  # the robot no longer follows our commands
    resume_from: np.ndarray | None = None  # begin again, at rest at these joints
    was_moved: bool = False  # by something else, during a break that began at rest


class LinkSnapshot(NamedTuple):
    """The link as the last report left it, for the status. The defaults are those of an arm without a robot."""

    state: LinkState = LinkState.STREAMING
    fault: str | None = None
    past_fault: str | None = None
    measured_joints: np.ndarray | None = None
    safety_mode: int | None = None
    is_paused: bool = False


class RobotLink:
    """The state of the link. Without a `monitor`, the arm is taken to follow every command, and it stays STREAMING.

    `fault` says why the robot cannot be given anything to do, and `past_fault` why it last could not, until it is
    given something again.
    """

    def __init__(self, governors: Governors) -> None:
        self.state = LinkState.STREAMING
        self.is_sending = True
        self.snapshot = LinkSnapshot()
        self.monitor: RobotMonitor | None = None
        self.fault: str | None = None
        self.past_fault: str | None = None
        self._governors = governors
        self._first_fault: str | None = None  # of those that have followed one another since commands were last sent
        self._was_at_rest = False  # when the present break began

    def watch(self, monitor: RobotMonitor) -> None:
        """From now on, judge a robot's reports. Unless the monitor already knows where it is, wait for them first."""
        self.monitor = monitor
        self.fault = monitor.problem
        self._enter(LinkState.STREAMING if self.fault is None else LinkState.CONNECTING)
        self._take_snapshot(monitor, is_paused=False)

    def measured_joints(self) -> np.ndarray | None:
        """None without a robot, and until it has reported."""
        return None if self.monitor is None else self.monitor.joints

    def commanded(self) -> None:
        """The governor has issued a command."""
        if self.monitor is not None and self.is_sending:
            self.monitor.commanded(self._governors.real.q)

    def update(self, report: RobotState, is_paused: bool, interval: float, has_work: bool) -> LinkUpdate:
        """Take one tick's report, `interval` s after the last. `has_work` says that there is a goal or a setpoint."""
        monitor = self.monitor
        assert monitor is not None
        monitor.observe(report, is_paused, interval)
        update = self._judge(monitor, report, is_paused, has_work)
        self._take_snapshot(monitor, is_paused)
        return update

    def _take_snapshot(self, monitor: RobotMonitor, is_paused: bool) -> None:
        self.snapshot = LinkSnapshot(
            self.state, self.fault, self.past_fault, monitor.joints, monitor.safety_mode, is_paused
        )

    def _judge(self, monitor: RobotMonitor, report: RobotState, is_paused: bool, has_work: bool) -> LinkUpdate:
        is_interrupted = report.interrupted or is_paused or report.program_running is False or monitor.was_moved()
        if has_work:
            self.past_fault = None

        problem = self._find_problem(monitor, is_interrupted, has_work)
        new_fault = problem if self.fault is None else None
        if problem is not None:
            self._on(LinkEvent.PROBLEM)
            self.fault = problem
        elif is_paused:
            self._on(LinkEvent.PAUSED)
        if new_fault is not None and self.state is not LinkState.CONNECTING:
            self._first_fault = new_fault

        has_braked = self.state is LinkState.BRAKING and self._governors.real.is_at_rest()
        if is_interrupted or has_braked:
            if self.is_sending:
                self._was_at_rest = self._governors.real.is_at_rest()
            self._on(LinkEvent.INTERRUPTION if is_interrupted else LinkEvent.BRAKED)
            monitor.restart_settling()
            return LinkUpdate(new_fault, has_stopped_dead=True)
        if not self.is_sending and monitor.has_settled():
            return self._resume(monitor.restart(report.held))
        return LinkUpdate(new_fault)

    def _find_problem(self, monitor: RobotMonitor, is_interrupted: bool, has_work: bool) -> str | None:
        if monitor.problem is not None or self.fault is not None:
            return monitor.problem
        if not is_interrupted:
            return monitor.following_problem()
        return monitor.suspected_stop() if has_work else None

    def _resume(self, q: np.ndarray) -> LinkUpdate:
        was_moved = self._was_at_rest and bool(np.abs(q - self._governors.real.q).max() > HOLD_TOLERANCE)
        if self._first_fault is not None:
            self.past_fault = self._first_fault
        elif was_moved and self.past_fault is None:
            self.past_fault = "something else moved the arm"
        self._first_fault = None
        self._on(LinkEvent.SETTLED)
        return LinkUpdate(resume_from=q, was_moved=was_moved)

    def _on(self, event: LinkEvent) -> None:
        self._enter(TRANSITIONS.get((self.state, event), self.state))

    def _enter(self, state: LinkState) -> None:
        self.state = state
        self.is_sending = state in SENDING_STATES
        if state not in _FAULT_STATES:
            self.fault = None


def monitor_for(cell: Workcell, *, has_driver: bool) -> RobotMonitor:
    """A monitor of this workcell's robot. Without a driver, its joints come from a user's own loop."""
    return RobotMonitor(cell.settings, cell.limits, cell.multibody, HOLD_TOLERANCE, has_driver)
