"""How an action server ends a goal: the final state and the result that go with an outcome."""

from typing import Any

from rclpy.action.server import ServerGoalHandle

from ur5e_ik.errors import Code
from ur5e_ik.status import Outcome


def finish(handle: ServerGoalHandle, code: Code) -> None:
    """Put the goal in the final state that goes with this code."""
    if code == Code.SUCCESS:
        handle.succeed()
    elif code == Code.CANCELED and handle.is_cancel_requested:
        handle.canceled()
    else:
        handle.abort()


def conclude(handle: ServerGoalHandle, action: Any, outcome: Outcome) -> Any:
    """Put the goal in its final state, and make its result."""
    code, message = outcome
    finish(handle, code)
    return action.Result(error_code=int(code), message=message)
