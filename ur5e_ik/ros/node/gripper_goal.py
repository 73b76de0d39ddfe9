"""One goal of the gripper's action, and how its result is read."""

from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.task import Future

from ur5e_ik.control.gripper import Gripped
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.ros.results import checked_result

MOTION_SECONDS = 10.0  # that a goal may take
HALT_SECONDS = 1.0  # that stopping the fingers may take


class SentGoal:
    """A goal that is sent at once, and never waited for."""

    def __init__(self, client: ActionClient, goal: Any) -> None:
        self._answer = client.send_goal_async(goal)
        self._ending: Future | None = None

    def is_answered(self) -> bool:
        """Whether it has been accepted or rejected."""
        return self._answer.done()

    def is_rejected(self) -> bool:
        return self._answer.done() and not self._answer.result().accepted

    def response(self) -> Any:
        """Its `status` and `result`, or None until it has ended. Only this asks for them, so a stream seldom must."""
        if self._ending is None and self.is_answered() and not self.is_rejected():
            self._ending = self._answer.result().get_result_async()
        return None if self._ending is None else self._ending.result()

    def is_over(self) -> bool:
        """Whether it has ended, or was rejected."""
        return self.response() is not None or self.is_rejected()

    def check(self, is_overdue: bool) -> None:
        """Raises MoveError if it was rejected, or `is_overdue`."""
        if self.is_rejected():
            raise MoveError(Code.GRIPPER_FAULT, "the gripper rejected the goal; is its controller active?")
        if is_overdue:
            raise MoveError(Code.GRIPPER_FAULT, f"the gripper did not finish within {MOTION_SECONDS:g} s")

    def cancel(self) -> None:
        """As soon as it has been accepted, unless it is over."""
        if not self.is_over():
            self._answer.add_done_callback(_cancel_if_accepted)


def checked_gripped(response: Any) -> Gripped:
    """From the response of our own action. Raises MoveError if that failed."""
    try:
        result = checked_result(response, Code.GRIPPER_FAULT)
    except MoveError as error:
        raise MoveError(Code.GRIPPER_FAULT, f"the gripper failed: {error}") from None
    return Gripped(result.width, result.holding)


def checked_position(response: Any) -> float:
    """The joint's, from the response of either control_msgs action. Raises MoveError if the gripper gave up."""
    position = position_in(response.result)
    if position is None or not _has_reached_or_stalled(response):
        raise MoveError(Code.GRIPPER_FAULT, "the gripper gave up before it reached its goal or an object")
    return position


def position_in(result: Any) -> float | None:
    """The joint's, in the result of either control_msgs action."""
    if hasattr(result, "state"):
        return result.state.position[0] if result.state.position else None
    return result.position


def _has_reached_or_stalled(response: Any) -> bool:
    """Without `allow_stalling`, the controllers of control_msgs' actions abort a goal that stalls."""
    if response.status == GoalStatus.STATUS_ABORTED:
        return response.result.stalled
    return response.status == GoalStatus.STATUS_SUCCEEDED and (response.result.reached_goal or response.result.stalled)


def _cancel_if_accepted(answer: Future) -> None:
    handle = answer.result()
    if handle.accepted:
        handle.cancel_goal_async()
