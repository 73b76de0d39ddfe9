"""The actions that the simulated gripper can serve: ours, which waits for the fingers, and Robotiq's."""

from abc import ABC, abstractmethod
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import Gripper
from ur5e_ik.control.gripper_widths import WIDTH_TOLERANCE
from ur5e_ik.errors import Code
from ur5e_ik.model.finger_linkage import Linkage
from ur5e_ik.ros.goal_endings import conclude, finish
from ur5e_ik.ros.interfaces import SERVER_OPTIONS
from ur5e_ik.sim.fingers import Fingers
from ur5e_ik.status import CANCELED, Outcome

# As Robotiq configures its controller.
_STALL_SECONDS = 0.05  # without a velocity, after which a goal ends as stalled
_GOAL_TOLERANCE_FRACTION = 0.025  # of the joint's range: 0.02 rad


class FingerAction(ABC):
    """An action server that moves the fingers. A new goal preempts the last, and a cancel stops them where they are."""

    def __init__(self, node: Node, action: Any, name: str, fingers: Fingers) -> None:
        self._action = action
        self._fingers = fingers
        self._width = fingers.target  # m, as last measured
        self._handle: ServerGoalHandle | None = None  # of the goal that runs
        self._ended = Future()  # gets that goal's Outcome
        self._server = ActionServer(
            node,
            action,
            name,
            self._execute,
            goal_callback=lambda goal: GoalResponse.ACCEPT if self._is_valid(goal) else GoalResponse.REJECT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            **SERVER_OPTIONS,
        )

    def step(self, width: float) -> None:
        """End the goal if it is over. Call it after each cycle of the robot, with the measured width in m."""
        self._width = width
        if self._handle is None:
            return
        if self._handle.is_cancel_requested:
            self._fingers.grip(width, self._fingers.force)
            self._end(CANCELED)
        elif self._is_over():
            self._end(Outcome(Code.SUCCESS, "stopped"))

    def _end(self, outcome: Outcome) -> None:
        if self._handle is not None:
            self._handle = None
            self._ended.set_result(outcome)

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        self._end(Outcome(Code.PREEMPTED, "a newer goal took over"))
        self._handle = handle
        self._ended = Future()
        self._begin(handle.request)
        return self._conclude(handle, await self._ended)

    def _is_valid(self, goal: Any) -> bool:
        """Whether to accept a goal."""
        return True

    @abstractmethod
    def _begin(self, goal: Any) -> None:
        """Give the fingers their command."""

    @abstractmethod
    def _is_over(self) -> bool:
        """Whether the goal that runs has succeeded."""

    @abstractmethod
    def _conclude(self, handle: ServerGoalHandle, outcome: Outcome) -> Any:
        """Put the goal in its final state, and make its result."""


class OwnAction(FingerAction):
    """ur5e_ik/action/Gripper, which ends when the fingers have stopped."""

    def __init__(self, node: Node, name: str, fingers: Fingers) -> None:
        super().__init__(node, Gripper, name, fingers)

    def _begin(self, goal: Any) -> None:
        self._fingers.grip(goal.width, goal.force)

    def _is_over(self) -> bool:
        return self._fingers.have_stopped()

    def _conclude(self, handle: ServerGoalHandle, outcome: Outcome) -> Any:
        code, _ = outcome
        result = conclude(handle, Gripper, outcome)
        result.width = max(self._width, 0.0)
        result.holding = code == Code.SUCCESS and result.width > self._fingers.wanted_width + WIDTH_TOLERANCE
        return result


class RobotiqAction(FingerAction):
    """GripperCommand or ParallelGripperCommand of control_msgs, as served with Robotiq's driver.

    That driver reports no velocity, so a goal that is not reached at once ends as stalled, and the fingers carry on.
    """

    def __init__(self, node: Node, action: Any, name: str, fingers: Fingers, linkage: Linkage) -> None:
        super().__init__(node, action, name, fingers)
        self._linkage = linkage
        self._is_parallel = hasattr(action.Result(), "state")  # whether it is ParallelGripperCommand
        self._wanted_position = 0.0  # of the gripper's joint
        self._stalls_at = 0.0  # s, on the fingers' clock

    def _is_valid(self, goal: Any) -> bool:
        return not self._is_parallel or len(goal.command.position) == 1

    def _begin(self, goal: Any) -> None:
        if self._is_parallel:
            self._wanted_position = goal.command.position[0]
            force = goal.command.effort[0] if goal.command.effort else 0.0
        else:
            self._wanted_position = goal.command.position
            force = goal.command.max_effort
        self._fingers.grip(self._linkage.width(self._wanted_position), force)
        self._stalls_at = self._fingers.time + _STALL_SECONDS

    def _is_over(self) -> bool:
        return self._has_reached() or self._fingers.time >= self._stalls_at

    def _conclude(self, handle: ServerGoalHandle, outcome: Outcome) -> Any:
        code, _ = outcome
        finish(handle, code)
        result = self._action.Result()
        if code == Code.SUCCESS:
            result.reached_goal = self._has_reached()
            result.stalled = not result.reached_goal
            if self._is_parallel:
                result.state.position = [self._linkage.position(self._width)]
            else:
                result.position = self._linkage.position(self._width)
        return result

    def _has_reached(self) -> bool:
        error = self._linkage.position(self._width) - self._wanted_position
        return abs(error) < _GOAL_TOLERANCE_FRACTION * self._linkage.closed_position
