"""The `gripper` action, and the gripper steps of sequences. The newest request has the gripper."""

from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import Gripper
from ur5e_ik.control.controller import Controller
from ur5e_ik.control.move_goal import MoveGoal, Outcome
from ur5e_ik.errors import Code, Error, MoveError
from ur5e_ik.motion.moves import Grip, width_of_command
from ur5e_ik.ros.interfaces import SERVER_OPTIONS
from ur5e_ik.ros.node.gripper_driver import Gripped, GripperDriver, Gripping
from ur5e_ik.ros.node.move_actions import conclude
from ur5e_ik.ros.node.requests import code_of

_UNKNOWN = Gripped(float("nan"), False)


class GripperAction:
    """Gives the gripper to one owner at a time: a goal of the action, or the sequence that runs."""

    def __init__(self, node: Node, controller: Controller) -> None:
        self._controller = controller
        self._driver = GripperDriver(node, controller.settings)
        # A grip that has no owner is being halted.
        self._gripping: Gripping | None = None
        self._owner: ServerGoalHandle | MoveGoal | None = None
        self._ended = Future()
        self._server = ActionServer(
            node, Gripper, "gripper", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT, **SERVER_OPTIONS
        )

    def is_idle(self) -> bool:
        return self._gripping is None

    def stop(self, outcome: Outcome) -> None:
        """End the grip that is under way, and stop its fingers where they are."""
        if self._gripping is not None and self._owner is not None:
            self._gripping.halt()
            self._answer(outcome)

    def tick(self) -> None:
        running = self._controller.executor.running
        if isinstance(self._owner, MoveGoal) and self._owner is not running:
            self.stop((Code.CANCELED, "its sequence ended"))
        elif isinstance(self._owner, ServerGoalHandle) and self._owner.is_cancel_requested:
            self.stop((Code.CANCELED, "canceled"))
        if running is not None and running.grip is not None and self._owner is not running:
            self._start(running.grip.for_stroke(self._controller.settings.gripper_stroke), running)
        try:
            if self._gripping is None or not self._gripping.advance():
                return
        except MoveError as error:
            self.stop((error.code, error.message))
            return
        if (gripped := self._gripping.gripped) is not None:
            contents = "holding an object" if gripped.holding else "empty"
            self._answer((Code.SUCCESS, f"{contents} at {1000 * gripped.width:.1f} mm"), gripped)
        self._gripping.close()
        self._gripping = None

    def _answer(self, outcome: Outcome, gripped: Gripped = _UNKNOWN) -> None:
        """Tell the owner, if there is one, how its grip ended."""
        owner = self._owner
        self._owner = None
        if isinstance(owner, MoveGoal):
            self._controller.executor.end_grip(owner, outcome)
        elif owner is not None:
            self._ended.set_result((outcome, gripped))

    def _start(self, grip: Grip, owner: ServerGoalHandle | MoveGoal) -> Future:
        self._answer((Code.PREEMPTED, "a newer goal took over the gripper"))
        if self._gripping is not None:
            self._gripping.close()
        self._gripping = Gripping(self._driver, grip)
        self._owner = owner
        self._ended = Future()
        return self._ended

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        try:
            request = handle.request
            grip = Grip(width_of_command(request.command) if request.command else request.width, request.force)
            outcome, gripped = await self._start(grip.for_stroke(self._controller.settings.gripper_stroke), handle)
        except Error as error:
            outcome, gripped = (code_of(error), str(error)), _UNKNOWN
        result = conclude(handle, Gripper, outcome)
        result.width, result.holding = gripped
        return result
