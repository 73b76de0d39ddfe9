"""Keeps whoever counted on a compliant tool from driving a rigid one unawares.

A soft teleoperator's setpoint lies inside what the tool presses on, and so may a script's next goal.
"""

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.status import Outcome

TAKES_NO_SETPOINTS = (
    "the tool is no longer compliant, so it takes no setpoints before set_compliance, clear_compliance or ur5e_ik rigid"
)


class LostCompliance:
    """`cause` is the stop or the fault that has made the tool rigid, for as long as setpoints are to be ignored."""

    def __init__(self) -> None:
        self.cause: Outcome | None = None
        self._fails_next_goal = False

    def note(self, cause: Outcome, *, had_goal: bool, had_setpoints: bool) -> None:
        """The compliance has just ended. A fault fails one goal: the one that there was, or else the next."""
        is_fault = cause.code != Code.STOPPED
        self.cause = cause if is_fault or had_setpoints else None
        self._fails_next_goal = is_fault and not had_goal

    def setpoint_refusal(self) -> Outcome | None:
        cause = self.cause
        return None if cause is None else Outcome(cause.code, f"{TAKES_NO_SETPOINTS}; the cause: {cause.message}")

    def check_goal(self) -> None:
        """Raises MoveError for the first goal after a fault that no goal has failed with."""
        if self.cause is not None and self._fails_next_goal:
            self._fails_next_goal = False
            advice = "the tool is no longer compliant, so set_compliance, or ask again for a rigid move"
            raise MoveError(self.cause.code, f"{advice}; the cause: {self.cause.message}")

    def forget(self) -> None:
        """The user has said anew whether the tool is to be compliant."""
        self.cause = None
