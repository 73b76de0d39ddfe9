"""The seam between the link and a kind of robot controller."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.outputs.window import Window

RETRY_DELAY = 0.25  # periods until the next tick, while the cursor is not known


class Slider(NamedTuple):
    """The speed scaling that the driver publishes, from 0 to 1, and the seconds since it changed."""

    scaling: float = 1.0
    age: float = 0.0
    is_known: bool = True  # False while the driver has sent none


@dataclass(frozen=True)
class Progress:
    """How far the robot's controller has played our commands, now."""

    scaling: float  # the speed scaling that it applies
    cursor: float | None = None  # the command number that it has reached; None while that is not known
    stop_begins: int = 0  # the number after which it would play the stop
    is_interrupted: bool = False  # it takes no more of these commands, or it is still playing those before a break
    held: np.ndarray | None = None  # the joints that it commands
    is_active: bool | None = None  # None if it does not report
    problem: str | None = None  # why it cannot take commands


class Output(ABC):
    """Turns windows of commands into one controller's messages, and follows what that controller has played."""

    # How much faster than real time it may play commands that were made for a lower speed scaling.
    max_rate = 1.0

    @abstractmethod
    def preview_seconds(self, scaling: float) -> float:
        """How much of a planned move's future a window should hold."""

    @abstractmethod
    def progress(self, slider: Slider) -> Progress:
        """Called once a tick, before anything is sent."""

    @abstractmethod
    def begin(self, window: Window) -> None:
        """After a break, start anew. The window has one row: command 0, at rest."""

    @abstractmethod
    def send(self, window: Window) -> None:
        """Called for each new command."""

    @abstractmethod
    def interrupt(self, is_paused: bool) -> None:
        """Called on each tick of a break: no command follows until `begin`. A stopped program is no pause."""

    def hold(self, measured: np.ndarray) -> None:  # noqa: B027
        """The robot is paused, and stands still at `measured`. Leave nothing that would move it on play."""

    def is_finished(self) -> bool:
        """Whether our process may end without leaving the robot anything unwanted to play."""
        return True
