"""The move executor's status."""

from typing import NamedTuple

from ur5e_ik.control.sources.limiting_factors import slowed_by
from ur5e_ik.control.sources.move_goal import GoalPhase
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
    phase: GoalPhase
    pending_outcome: Outcome | None
    max_playback_rate: float
    obstruction: str | None  # in words, while a way around it is being planned
    has_detoured: bool

    def status(self, command: Command) -> Status:
        target = self.cell.robot.fk(self.trajectory.position(self.trajectory.duration))
        distance, angle = pose_distance(command.tool_pose, target)
        if self.pending_outcome is not None:
            message = f"braking on the path: {self.pending_outcome.message}"
            return Status(Activity.STOPPING, Reason.NONE, message, distance, angle)
        if self.obstruction is not None:
            state = Activity.PLANNING if command.is_at_rest else Activity.MOVING
            return Status(state, Reason.KEEP_OUT, f"{self.obstruction}; planning a way around it", distance, angle)
        if self.phase is GoalPhase.GRIPPING:
            return Status(Activity.MOVING, Reason.NONE, "waiting for the gripper", distance, angle)

        sentences = ["running a move, and ignoring setpoints until it ends"]
        if self.has_detoured:
            sentences.append("it was planned again, since something came into its way")
        if self.max_playback_rate < 1.0:
            sentences.append(f"lowered limits allow {self.max_playback_rate:.0%} of its planned speed")
        limit = slowed_by(self.cell, command)
        if limit.message:
            sentences.append(limit.message)
        return Status(Activity.MOVING, limit.reason, "; ".join(sentences), distance, angle)
