"""The `gripper` action."""

from typing import Any, NamedTuple

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import Gripper
from ur5e_ik.control.controller import Controller
from ur5e_ik.control.goal_handles import GoalHandle
from ur5e_ik.errors import Code
from ur5e_ik.ros.interfaces import SERVER_OPTIONS
from ur5e_ik.ros.node.move_actions import awaitable, conclude


class _Active(NamedTuple):
    """A goal that has not been answered."""

    request: ServerGoalHandle
    grip: GoalHandle
    ended: Future


class GripperAction:
    """Passes each goal to the controller, and answers it when its grip has ended."""

    def __init__(self, node: Node, controller: Controller) -> None:
        self._node = node
        self._controller = controller
        self._active: list[_Active] = []
        self._server = ActionServer(
            node, Gripper, "gripper", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT, **SERVER_OPTIONS
        )

    def report(self) -> None:
        """Pass on cancels, and answer the goals that have ended."""
        for active in list(self._active):
            if active.request.is_cancel_requested:
                active.grip.cancel()
            if active.grip.done():
                self._active.remove(active)
                active.ended.set_result(None)

    async def _execute(self, request: ServerGoalHandle) -> Any:
        goal = request.request
        grip = self._controller.submit_grip(goal.command or goal.width, goal.force)
        active = _Active(request, grip, awaitable(self._node))
        self._active.append(active)
        self.report()  # this one may be unfit, and an earlier one has been preempted
        await active.ended

        assert grip.outcome is not None
        result = conclude(request, Gripper, grip.outcome)
        result.width = float("nan")
        if grip.outcome.code == Code.SUCCESS:
            gripped = grip.wait()
            result.width = gripped.width
            result.holding = gripped.holding
        return result
