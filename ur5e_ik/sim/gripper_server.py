"""The simulated gripper's action."""

from typing import Any

from rclpy.action import ActionServer
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import Gripper
from ur5e_ik.errors import Code
from ur5e_ik.ros.actions import SERVER_OPTIONS, conclude
from ur5e_ik.settings import Settings
from ur5e_ik.sim.fingers import DEFAULT_FORCE, Fingers


class GripperServer:
    """Serves `gripper_action` with the simulated fingers."""

    def __init__(self, node: Node, settings: Settings, fingers: Fingers) -> None:
        self._fingers = fingers
        self._width = fingers.target
        self._gripped = Future()
        self._server = ActionServer(node, Gripper, settings.gripper_action, self._grip, **SERVER_OPTIONS)

    def step(self, width: float) -> None:
        """Call after each cycle of the robot, with the measured width in m."""
        self._width = width
        if self._fingers.have_stopped() and not self._gripped.done():
            self._gripped.set_result((Code.SUCCESS, "stopped"))

    async def _grip(self, handle: ServerGoalHandle) -> Any:
        if not self._gripped.done():
            self._gripped.set_result((Code.PREEMPTED, "a newer goal took over"))
        self._gripped = Future()
        self._fingers.grip(handle.request.width, handle.request.force or DEFAULT_FORCE)
        result = conclude(handle, Gripper, await self._gripped)
        result.width = max(self._width, 0.0)
        result.holding = result.width > self._fingers.wanted_width + 0.002
        return result
