"""The governor that issues the commands, and the one that the command sources drive."""

import copy

from ur5e_ik.safety.governor import Governor
from ur5e_ik.safety.step_filter import StepFilter


class Governors:
    """The two are the same object, unless the tool is yielding to a force.

    Then the sources go on driving `reference`, which moves no arm, and `contact/stage.py` drives `real` after it. Both
    have the same limits and keep-outs.
    """

    def __init__(self, governor: Governor) -> None:
        self.reference = governor
        self._issue_through(governor)

    @property
    def are_apart(self) -> bool:
        return self.real is not self.reference

    def each(self) -> tuple[Governor, ...]:
        return (self.reference, self.real) if self.are_apart else (self.reference,)

    def part(self) -> None:
        """Go on from the same state, with the same verified stop."""
        if not self.are_apart:
            self._issue_through(copy.copy(self.reference))

    def join(self) -> None:
        """They must be in the same state."""
        self._issue_through(self.reference)

    def _issue_through(self, governor: Governor) -> None:
        self.real = governor
        self.real_filter = StepFilter(governor)
