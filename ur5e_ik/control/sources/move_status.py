"""The move executor's status."""

from typing import NamedTuple

from ur5e_ik.control.sources.limiting_factors import greatest_errors, slowed_by
from ur5e_ik.motion.actions import SetOutput, Wait, WaitInput
from ur5e_ik.motion.moves import Grip, Move, is_guarded
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.safety.command import Command
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Outcome, Reason, Status


class PlanningSnapshot:
    """An executor that runs nothing, and has a goal in waiting."""

    def status(self, command: Command) -> Status:
        return Status(Activity.PLANNING, Reason.NONE, "checking a move")


class RunningSnapshot(NamedTuple):
    """An executor that runs a goal."""

    cell: Workcell
    trajectory: Trajectory
    action: Move | None  # that the arm stands still for
    is_pausing: bool
    is_way_back: bool
    pending_outcome: Outcome | None
    max_playback_rate: float
    obstruction: str | None  # in words, while a way around it is being planned
    has_detoured: bool

    def status(self, command: Command) -> Status:
        end = self.trajectory.position(self.trajectory.duration)
        if self.cell.hands:
            distance, angle = greatest_errors(self.cell, command.joints, end)
        else:
            distance, angle = pose_distance(command.tool_pose, self.cell.robot.fk(end))
        if self.pending_outcome is not None:
            message = f"braking on the path: {self.pending_outcome.message}"
            return Status(Activity.STOPPING, Reason.NONE, message, distance, angle)
        if self.obstruction is not None:
            state = Activity.PLANNING if command.is_at_rest else Activity.MOVING
            return Status(state, Reason.KEEP_OUT, f"{self.obstruction}; planning a way around it", distance, angle)
        if self.action is not None:
            return Status(Activity.MOVING, Reason.NONE, _waiting_for(self.action), distance, angle)
        if self.is_pausing:
            return Status(Activity.STOPPING, Reason.NONE, "braking on the path, to pause", distance, angle)

        sentences = ["running a move, and ignoring setpoints until it ends"]
        if self.is_way_back:
            sentences.append("it leads back to the path of the goal that is resumed")
        if self.has_detoured:
            sentences.append("it was planned again, since something came into its way")
        if self.max_playback_rate < 1.0:
            sentences.append(f"lowered limits allow {self.max_playback_rate:.0%} of its planned speed")
        limit = slowed_by(self.cell, command)
        if limit.message:
            sentences.append(limit.message)
        return Status(Activity.MOVING, limit.reason, "; ".join(sentences), distance, angle)


def _waiting_for(action: Move) -> str:
    if isinstance(action, Grip):
        return "waiting for the gripper"
    if is_guarded(action):
        return "ending a guarded move"
    if isinstance(action, Wait):
        return f"waiting for {action.seconds:g} s"
    if isinstance(action, WaitInput):
        return f"waiting for input {action.pin} to be {'high' if action.value else 'low'}"
    if isinstance(action, SetOutput):
        return f"waiting for the robot to set output {action.pin}"
    return "changing the tool, or what it holds"
