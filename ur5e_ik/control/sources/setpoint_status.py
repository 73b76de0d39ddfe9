"""The setpoint follower's status: whether the tool is at its setpoint, and if it is not, why."""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.control.sources.limiting_factors import greatest_errors, held_by, slowed_by, yielded_by
from ur5e_ik.model.unit_hints import joints_hint, position_hint
from ur5e_ik.numerics.checks import format_vector
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.safety.command import Command
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Condition, Reason, Status
from ur5e_ik.tracking.reachability import Reachability

REACHED_DISTANCE = 1e-4  # m
REACHED_ANGLE = 1e-3  # rad
_RESTING_SPEED = 1e-3  # rad/s
# Further than this from a setpoint that it still follows, the status checks whether any posture reaches it.
_LAGGING_DISTANCE = 0.005  # m
_LAGGING_ANGLE = 0.02  # rad


class IdleSnapshot(NamedTuple):
    """A follower that has no goal to step toward."""

    has_timed_out: bool
    is_awaiting_stamp: bool

    def status(self, command: Command) -> Status:
        state = Activity.IDLE if command.is_at_rest else Activity.STOPPING
        if self.has_timed_out:
            return Status(state, Reason.TIMEOUT, "velocities stopped arriving within twist_timeout, so the arm braked")
        if self.is_awaiting_stamp:
            return Status(state, Reason.NONE, "waiting for the joint trajectory's stamp")
        return Status(state, Reason.NONE, "waiting for a setpoint or a goal" if command.is_at_rest else "braking")


class Goal(NamedTuple):
    """What the follower last stepped toward."""

    pose: np.ndarray  # 4x4
    position_only: bool
    final_joints: np.ndarray | None  # of a joint trajectory; None for any other setpoint
    approach_speed: float  # rad/s or m/s at which a far trajectory is approached; otherwise infinite
    joints: np.ndarray | None = None  # that `pose` is at, of a setpoint in joints


class FollowerSnapshot(NamedTuple):
    """A follower that has a goal."""

    cell: Workcell
    goal: Goal
    is_classic: bool
    has_tracker_settled: bool  # whether the tracker can get no nearer
    tracker_constraint: Constraint | None  # what stands in the tracker's look-ahead path, or None
    reachable: Reachability
    safely_reachable: Reachability

    def status(self, command: Command) -> Status:
        distance, angle = pose_distance(command.tool_pose, self.goal.pose)
        if self.goal.position_only:
            angle = 0.0
        if self.cell.hands and self.goal.joints is not None:
            distance, angle = greatest_errors(self.cell, command.joints, self.goal.joints)
        if self.cell.orientation_yields and self.goal.final_joints is None and angle > REACHED_ANGLE:
            state, condition = self._yielding_activity(command, distance, angle)
        else:
            state, condition = self._activity(command, distance, angle)
        return Status(state, condition.reason, condition.message, distance, angle)

    def _yielding_activity(self, command: Command, distance: float, angle: float) -> tuple[Activity, Condition]:
        """The position alone says whether the arm has arrived."""
        state, (reason, message) = self._activity(command, distance, 0.0)
        if state is Activity.IDLE:
            message = "at the setpoint's position"
        return state, Condition(reason, f"{message}; {yielded_by(self.cell, angle)}")

    def _activity(self, command: Command, distance: float, angle: float) -> tuple[Activity, Condition]:
        constraint = command.active_constraint
        if constraint is None and not self.is_classic:
            constraint = self.tracker_constraint
        is_in_joints = self.goal.final_joints is not None

        if np.abs(command.velocities).max() < _RESTING_SPEED:
            if distance <= REACHED_DISTANCE and angle <= REACHED_ANGLE:
                return Activity.IDLE, Condition(Reason.NONE, "at the setpoint")
            if self.is_classic and not is_in_joints and constraint is None and command.is_at_rest:
                return Activity.IDLE, Condition(Reason.NONE, "within classic_deadband of the setpoint")
            can_get_no_nearer = self.has_tracker_settled or self.is_classic
            if can_get_no_nearer and (constraint is not None or not is_in_joints):
                return Activity.BLOCKED, self._why_blocked(command, constraint, distance, angle)
        is_lagging = distance > _LAGGING_DISTANCE or angle > _LAGGING_ANGLE
        return Activity.TRACKING, self._why_slow(command, constraint, is_lagging)

    def _why_blocked(self, command: Command, constraint: Constraint | None, distance: float, angle: float) -> Condition:
        goal = self.goal
        is_reachable = self.safely_reachable.allows(goal.pose, goal.position_only, command.joints)
        if constraint is not None:
            reason, cause = held_by(self.cell, constraint)
        elif is_reachable:
            reason = Reason.SINGULARITY
            cause = "a singularity is in the way"
        else:
            reason = Reason.OUT_OF_REACH
            cause = "it is out of reach, for MoveJ too"

        message = f"stopped {distance * 1000:.1f} mm"
        if angle > REACHED_ANGLE:
            message += f" and {angle:.3f} rad"
        message += f" from the setpoint {format_vector(goal.pose[:3, 3])}: {cause}"
        if is_reachable:
            message += "; the arm cannot get there from here, but another posture can: use MoveJ"
        return Condition(reason, message + self._unit_hint())

    def _why_slow(self, command: Command, constraint: Constraint | None, is_lagging: bool) -> Condition:
        """Every cause that holds, under the first one's reason."""
        goal = self.goal
        is_in_joints = goal.final_joints is not None
        causes = []
        if constraint is not None:
            causes.append(held_by(self.cell, constraint))
        if is_lagging and not is_in_joints and not self.reachable.allows(goal.pose, goal.position_only, command.joints):
            position = format_vector(goal.pose[:3, 3])
            causes.append(Condition(Reason.OUT_OF_REACH, f"the setpoint {position} is out of reach"))
        if goal.approach_speed < math.inf:
            unit = "rad/s" if is_in_joints else "m/s"
            words = f"the arm is far from the trajectory, and nears it at its speed of {goal.approach_speed:.3g} {unit}"
            causes.append(Condition(Reason.NONE, words))
        if not causes:
            causes.append(slowed_by(self.cell, command, goal.position_only))

        message = "; ".join(["following the setpoint", *(cause.message for cause in causes if cause.message)])
        if is_lagging:
            message += self._unit_hint()
        return Condition(causes[0].reason, message)

    def _unit_hint(self) -> str:
        """The end of a message about a setpoint that looks like degrees or millimetres; otherwise empty."""
        if self.goal.final_joints is not None:
            return joints_hint(self.cell.multibody, self.goal.final_joints)
        return position_hint(self.cell.multibody, self.goal.pose[:3, 3])
