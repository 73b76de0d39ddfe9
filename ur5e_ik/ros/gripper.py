"""The `gripper` action, and the gripper steps of sequences. The newest request has the gripper."""

from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import Gripper
from ur5e_ik.controller import Controller
from ur5e_ik.errors import Code, Error, MoveError
from ur5e_ik.motion.moves import Grip
from ur5e_ik.planning.goal import Goal, Outcome
from ur5e_ik.ros.actions import SERVER_OPTIONS, conclude
from ur5e_ik.ros.gripper_driver import Gripped, GripperDriver, Gripping
from ur5e_ik.ros.requests import code_of, to_grip

_UNKNOWN = Gripped(float("nan"), False)


class GripperAction:
    def __init__(self, node: Node, controller: Controller) -> None:
        self._controller, self._driver = controller, GripperDriver(node, controller.settings)
        self._gripping: Gripping | None = None
        self._owner: ServerGoalHandle | Goal | None = None
        self._ended = Future()
        self._server = ActionServer(
            node, Gripper, "gripper", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT, **SERVER_OPTIONS
        )

    def is_idle(self) -> bool:
        return self._gripping is None

    def stop(self, outcome: Outcome, gripped: Gripped = _UNKNOWN) -> None:
        gripping, owner, self._gripping, self._owner = self._gripping, self._owner, None, None
        if gripping is not None:
            gripping.close()
            self._ended.set_result((outcome, gripped))
        if isinstance(owner, Goal):
            self._controller.mover.end_grip(owner, outcome)

    def tick(self) -> None:
        running = self._controller.mover.running
        if isinstance(self._owner, Goal) and self._owner is not running:
            self.stop((Code.CANCELED, "its sequence ended"))
        elif isinstance(self._owner, ServerGoalHandle) and self._owner.is_cancel_requested:
            self.stop((Code.CANCELED, "canceled"))
        if running is not None and running.grip is not None and self._owner is not running:
            self._start(running.grip, running)
        try:
            if self._gripping is not None:
                next(self._gripping)
        except StopIteration as finished:
            width, holding = gripped = finished.value
            self.stop(
                (Code.SUCCESS, f"{'holding an object' if holding else 'empty'} at {1000 * width:.1f} mm"), gripped
            )
        except MoveError as error:
            self.stop((error.code, error.message))

    def _start(self, grip: Grip, owner: ServerGoalHandle | Goal) -> Future:
        self.stop((Code.PREEMPTED, "a newer goal took over the gripper"))
        self._gripping, self._owner, self._ended = self._driver.grip(grip), owner, Future()
        return self._ended

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        try:
            outcome, gripped = await self._start(to_grip(handle.request, self._controller.settings), handle)
        except Error as error:
            outcome, gripped = (code_of(error), str(error)), _UNKNOWN
        result = conclude(handle, Gripper, outcome)
        result.width, result.holding = gripped
        return result
