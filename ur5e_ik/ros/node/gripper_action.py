"""The `gripper` action."""

import math
from typing import Any, NamedTuple

from rclpy.action import CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import Gripper
from ur5e_ik.control.goal_handles import GoalHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Code
from ur5e_ik.ros.goal_endings import conclude
from ur5e_ik.ros.node.slow_requests import awaitable
from ur5e_ik.ros.node.stop_drain import StopDrain


class _Active(NamedTuple):
    """A goal that has not been answered."""

    handle: ServerGoalHandle
    grip: GoalHandle | None  # None if a stop has overtaken it
    ended: Future  # of its Outcome


class GripperAction:
    """Passes each goal to the controller, and answers it when its grip has ended."""

    def __init__(self, node: Node, controller: HostedController, drain: StopDrain) -> None:
        self._node = node
        self._controller = controller
        self._drain = drain
        self._active: dict[bytes, _Active] = {}  # by the goal's id
        self._server = drain.serve(
            Gripper,
            "gripper",
            self._execute,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def report(self) -> None:
        """Pass on cancels, and answer the goals that have ended."""
        for handle, grip, ended in self._active.values():
            if grip is None or ended.done():
                continue
            if handle.is_cancel_requested:
                grip.cancel()
            if grip.done():
                ended.set_result(grip.outcome)

    def _accept(self, handle: ServerGoalHandle) -> None:
        """The grip starts here. `_execute` runs later, and so could come after a stop that was sent after the goal."""
        goal = handle.request
        ended = awaitable(self._node)
        grip = None
        stopped = self._drain.outcome()
        if stopped is None:
            grip = self._controller.submit_grip(goal.command or goal.width, goal.force)
        else:
            ended.set_result(stopped)
        self._active[bytes(handle.goal_id.uuid)] = _Active(handle, grip, ended)
        handle.execute()
        self.report()  # this one may be unfit, and an earlier one has been preempted

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        _, grip, ended = self._active[bytes(handle.goal_id.uuid)]
        outcome = await ended
        del self._active[bytes(handle.goal_id.uuid)]
        result = conclude(handle, Gripper, outcome)
        result.width = math.nan
        if grip is not None and outcome.code == Code.SUCCESS:
            gripped = grip.wait()
            result.width = gripped.width
            result.holding = gripped.holding
        return result
