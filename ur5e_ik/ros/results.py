"""Tells whether an action or service succeeded. An `error_code` of 0 is also what an unfilled result holds."""

from typing import Any

from action_msgs.msg import GoalStatus

from ur5e_ik.errors import Code, MoveError

_STATUS_WORDS = {GoalStatus.STATUS_ABORTED: "aborted", GoalStatus.STATUS_CANCELED: "canceled"}


def check_error_code(answer: Any, fallback: Code) -> None:
    """Raises MoveError unless `answer.error_code` is 0. `fallback` stands in for a code that this version lacks."""
    if answer.error_code == Code.SUCCESS:
        return
    try:
        code = Code(answer.error_code)
    except ValueError:
        detail = f": {answer.message}" if answer.message else ""
        raise MoveError(fallback, f"it failed with the unknown error_code {answer.error_code}{detail}") from None
    if not answer.message:
        raise MoveError(code, f"it failed with {code.name}")
    raise MoveError(code, answer.message)


def checked_result(response: Any, fallback: Code) -> Any:
    """The result in the response of one of our actions. Raises MoveError unless its code and status say success."""
    check_error_code(response.result, fallback)
    if response.status == GoalStatus.STATUS_SUCCEEDED:
        return response.result
    code = Code.CANCELED if response.status == GoalStatus.STATUS_CANCELED else fallback
    ending = _STATUS_WORDS.get(response.status, "lost")
    detail = response.result.message
    if not detail:
        detail = "the server gave no reason, but its log may"
    raise MoveError(code, f"the goal was {ending}: {detail}")
