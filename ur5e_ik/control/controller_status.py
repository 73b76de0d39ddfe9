"""The controller's status: what the driving source says, composed with every other condition that holds."""

from typing import TYPE_CHECKING, NamedTuple

from ur5e_ik.control.robot_link import SENDING_STATES, LinkSnapshot, LinkState
from ur5e_ik.control.sources.command_source import SourceSnapshot
from ur5e_ik.errors import listed
from ur5e_ik.safety import safety_modes
from ur5e_ik.safety.command import Command
from ur5e_ik.scene.unguarded import unguarded_links
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Condition, Reason, Status, composed, reason_for

if TYPE_CHECKING:
    from ur5e_ik.control.contact.contact_status import ContactSnapshot

_PAUSABLE = (Activity.MOVING, Activity.TRACKING, Activity.BLOCKED)


class Notices(NamedTuple):
    """What the status tells of the controller's inputs and timing. The defaults are for nothing amiss."""

    bad_input: str | None = None  # what was dropped a moment ago
    is_ignoring_setpoints: bool = False
    lateness: str | None = None  # in words, if ticks are late
    is_self_collision_deferred: bool = False
    hold: Condition | None = None  # why the arm may not move, if an input has fallen silent
    resumable: str | None = None  # in words, if a goal waits to be resumed
    is_goal_paused: bool = False


class ControllerSnapshot(NamedTuple):
    """The controller's state at one tick. It is cheap to take, and later ticks do not change its status."""

    cell: Workcell
    command: Command
    source: SourceSnapshot
    speed_scale: float
    link: LinkSnapshot
    notices: Notices
    contact: "ContactSnapshot | None"

    def status(self) -> Status:
        """What the arm is doing, with every condition that holds."""
        activity = self._activity()
        before = [self._link_condition(), self.notices.hold, self._bad_input_condition(), self._violation_condition()]
        after = [
            self._resumable_condition(),
            self._ignored_setpoints_condition(activity),
            self._lateness_condition(),
            self._unguarded_condition(),
        ]
        if self.contact is not None:
            activity = self.contact.applied_to(activity, self.cell, self.command)
            before += self.contact.conditions(self.cell, self.command)
        if not (any(before) or any(after)):
            return activity
        return composed(activity, [each for each in before if each], [each for each in after if each])

    def _activity(self) -> Status:
        is_sending = self.link.state in SENDING_STATES
        if self.link.fault is not None:
            return Status(Activity.STOPPING if is_sending else Activity.BLOCKED, Reason.NONE, "")
        reference = None if self.contact is None else self.contact.reference
        status = self.source.status(reference or self.command)
        if not is_sending:
            return status._replace(state=Activity.PAUSED, reason=Reason.NONE, message="")
        if self.notices.is_goal_paused and status.state == Activity.IDLE:
            status = status._replace(state=Activity.PAUSED, message="")
        if self.link.past_fault is not None:
            return status._replace(reason=Reason.ROBOT, message=f"ready again, after: {self.link.past_fault}")
        if self.notices.hold is not None:
            return status._replace(state=Activity.PAUSED, message="") if status.state in _PAUSABLE else status
        if self.speed_scale == 0.0 and status.state in _PAUSABLE:
            cause = "the speed override" if self.cell.settings.speed_override == 0.0 else "the speed scale"
            return status._replace(state=Activity.PAUSED, reason=Reason.SPEED_OVERRIDE, message=f"{cause} is 0")
        if self.speed_scale < 1.0 and status.state not in (Activity.IDLE, Activity.PAUSED):
            reason = Reason.SPEED_OVERRIDE if status.reason == Reason.NONE else status.reason
            return status._replace(reason=reason, message=f"{status.message}, at {self.speed_scale:.0%} speed")
        return status

    def _link_condition(self) -> Condition | None:
        if self.link.state is LinkState.STREAMING:
            return None
        if self.link.fault is not None:
            return Condition(Reason.ROBOT, self.link.fault)
        is_only_late = self.notices.lateness is not None and not self.link.is_paused
        reason = Reason.LATE_TICKS if is_only_late else Reason.ROBOT
        if self.link.safety_mode in safety_modes.PAUSES:
            return Condition(reason, f"the robot is paused by {safety_modes.PAUSES[self.link.safety_mode]}")
        if self.link.is_paused:
            return Condition(reason, "the robot is paused")
        return Condition(reason, "waiting for the robot to settle after a break")

    def _bad_input_condition(self) -> Condition | None:
        return None if self.notices.bad_input is None else Condition(Reason.BAD_INPUT, self.notices.bad_input)

    def _violation_condition(self) -> Condition | None:
        """Of an arm that is beyond a joint limit or inside a keep-out already."""
        q = self.command.joints if self.link.state in SENDING_STATES else self.link.measured_joints
        violation = None if q is None else self.cell.keep_outs.violation(q)
        if violation is None:
            return None
        code, words = violation
        return Condition(reason_for(code), f"{words}, so the arm may only move back toward safety")

    def _resumable_condition(self) -> Condition | None:
        return None if self.notices.resumable is None else Condition(Reason.NONE, self.notices.resumable)

    def _ignored_setpoints_condition(self, activity: Status) -> Condition | None:
        if not self.notices.is_ignoring_setpoints or activity.state == Activity.MOVING:  # a running move says so itself
            return None
        if self.contact is not None and (self.contact.blocking_problem or self.contact.made_rigid_by):
            return Condition(Reason.NONE, "setpoints have come, and are ignored")
        until = "the move ends, or is canceled or stopped" if self.link.fault is None else "the robot is ready"
        return Condition(Reason.NONE, f"setpoints have come, and are ignored until {until}")

    def _unguarded_condition(self) -> Condition | None:
        links = list(unguarded_links(self.cell))
        sentences = [f"not fully guarded: {listed(links)}"] if links else []
        if self.notices.is_self_collision_deferred:
            sentences.append("the arm started inside itself, so self-collision is not checked until it is out")
        return Condition(Reason.NONE, "; ".join(sentences)) if sentences else None

    def _lateness_condition(self) -> Condition | None:
        return None if self.notices.lateness is None else Condition(Reason.LATE_TICKS, self.notices.lateness)
