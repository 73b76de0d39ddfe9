"""The seam for whatever is told of each of a `Controller`'s steps, as a recorder is."""

from abc import ABC, abstractmethod
from typing import Any


class StepListener(ABC):
    """It is called from inside the step, so only `before_reset` may raise."""

    @abstractmethod
    def before_command(self) -> None:
        """The step has taken in its measurements."""

    @abstractmethod
    def after_command(self) -> None:
        """The step has made its command, and its time has passed."""

    @abstractmethod
    def before_reset(self) -> None:
        """The arm is about to jump to another posture."""


class StepListeners(list[StepListener]):
    """Those of one controller. They do not listen to a copy of it, so a copy of this list is empty."""

    def __reduce__(self) -> tuple[Any, ...]:
        return StepListeners, ()
