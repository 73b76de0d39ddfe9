"""The action `follow_joint_trajectory`, by which MoveIt and other clients of a trajectory controller move the arm."""

import threading
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.action import GoalResponse
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectoryPoint

from ur5e_ik.control.goal_handles import MoveHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.tolerance_watch import Tolerances, ToleranceWatch, Violation, worst_excess
from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.motion.follow_trajectory import FollowTrajectory
from ur5e_ik.motion.moves import Move
from ur5e_ik.ros.convert import seconds_on, stamp_on, to_time
from ur5e_ik.ros.node.action_goals import ActionGoal
from ur5e_ik.ros.node.bad_input import BadInput
from ur5e_ik.ros.polling import optional_interface
from ur5e_ik.ros.trajectory_goals import read_tolerances, read_waypoints
from ur5e_ik.status import Outcome

TRAJECTORY_ACTION = "follow_joint_trajectory"
_LOG_SECONDS = 0.5  # between two warnings


def trajectory_action_type() -> Any:
    """None where control_msgs is not installed."""
    return optional_interface("control_msgs.action", "FollowJointTrajectory")


class TrajectoryAction:
    """Rejects the goals that the stock controller rejects. A rejection has no text, so the log and status say why.

    Its methods run on the thread of long requests, one after the other for each goal.
    """

    def __init__(self, node: Node, controller: HostedController, lock: threading.RLock) -> None:
        self._node = node
        self._controller = controller
        self._lock = lock
        self._bad_input = BadInput(node, controller, _LOG_SECONDS)
        self._admitted: TrajectoryGoal | None = None

    def admit(self, request: Any) -> GoalResponse:
        try:
            self._admitted = TrajectoryGoal(self._node, self._controller, self._lock, request)
        except InputError as error:
            with self._lock:
                self._bad_input.report(f"rejected a {TRAJECTORY_ACTION} goal: {error}")
            return GoalResponse.REJECT
        finally:
            _discard(request.trajectory.points)
        return GoalResponse.ACCEPT

    def admitted(self, _: Any) -> ActionGoal:
        """The goal that `admit` has just accepted."""
        assert self._admitted is not None
        return self._admitted


class TrajectoryGoal(ActionGoal):
    """One trajectory, with its tolerances."""

    def __init__(self, node: Node, controller: HostedController, lock: threading.RLock, request: Any) -> None:
        """Raises InputError if it is malformed."""
        super().__init__(TRAJECTORY_ACTION)
        self._action = trajectory_action_type()
        self._clock = node.get_clock()
        self._controller = controller
        self._lock = lock
        self._watch: ToleranceWatch | None = None
        self._starts_too_far = False
        names = controller.joint_names
        self._waypoints = read_waypoints(request, names, seconds_on(self._clock))
        try:
            self._tolerances = read_tolerances(request, names)
        except InputError as error:
            self._tolerances = Tolerances.defaults(len(names))
            self.warnings["tolerances"] = f"the default tolerances hold, since {error}"

    def read_moves(self) -> list[Move]:
        with self._lock:
            joints = self._controller.joints
            knows_joints = self._controller.health.knows_joints
        move = FollowTrajectory.near(self._controller.workcell, self._waypoints, joints)
        if knows_joints and move.waypoints.times[0] <= 0.0:
            errors = move.entry(joints).positions[:1] - joints
            excess = worst_excess(errors, self._tolerances.path[:1], self._controller.joint_names)
            if excess is not None:
                self._starts_too_far = True
                raise MoveError(Code.INVALID_GOAL, f"it does not begin where the arm is: {excess}")
        return [move]

    def watch(self) -> None:
        if self.move is not None:
            self._watch_of(self.move).tick(seconds_on(self._clock))

    def give_up(self, outcome: Outcome) -> None:
        if self.move is not None:
            self._watch_of(self.move).give_up(outcome)

    def outcome(self) -> Outcome | None:
        return None if self._watch is None else self._watch.outcome()

    def feedback(self, move: MoveHandle) -> Any:
        assert move.trajectory is not None
        watch = self._watch_of(move)
        played = to_time(move.progress * move.trajectory.duration, Duration)

        def point(state: np.ndarray) -> JointTrajectoryPoint:
            positions, velocities = state.tolist()
            return JointTrajectoryPoint(positions=positions, velocities=velocities, time_from_start=played)

        feedback = self._action.Feedback(
            joint_names=self._controller.joint_names,
            desired=point(watch.desired),
            actual=point(watch.actual),
            error=point(watch.desired - watch.actual),
        )
        feedback.header.stamp = stamp_on(self._clock)
        return feedback

    def result(self, outcome: Outcome) -> Any:
        result = self._action.Result
        violation = None if self._watch is None else self._watch.violation
        if outcome.code in (Code.SUCCESS, Code.CANCELED):  # there is no code for a cancel; the final state tells
            code = result.SUCCESSFUL
        elif violation is Violation.PATH or (self._starts_too_far and outcome.code == Code.INVALID_GOAL):
            code = result.PATH_TOLERANCE_VIOLATED
        elif violation is Violation.GOAL:
            code = result.GOAL_TOLERANCE_VIOLATED
        else:
            code = result.INVALID_GOAL
        return result(error_code=code, error_string=outcome.message)

    def _watch_of(self, move: MoveHandle) -> ToleranceWatch:
        if self._watch is None:
            self._watch = ToleranceWatch(self._controller, move, self._tolerances)
        return self._watch


def _discard(points: list[Any]) -> None:
    """Free them one by one. Freeing thousands in one go would keep the GIL from the tick."""
    while points:
        points.pop()
