"""The interface between the `Pacer` and each kind of ros2_control controller.

Words that this folder uses:

- A *command* is the joint positions that one tick produces. Commands are numbered.
- A *break* is a time in which no commands flow: before the first, in a pause, or after a fault. Numbers restart at 0.
- The *cursor* is the number, with a fraction, of the command that the robot's controller has reached.
- The *speed scaling* is the fraction of full speed at which the robot runs: the pendant's slider, or 0 in a pause.
- *Nominal time* is time as it would pass at a speed scaling of 1.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.outputs.window import Window

RETRY_DELAY = 0.25  # periods until the next tick, while the cursor is not known


class Slider(NamedTuple):
    """The speed scaling, as the driver publishes it."""

    scaling: float = 1.0  # from 0 to 1
    age: float = 0.0  # s since it changed
    is_known: bool = True  # False while the driver has sent none


@dataclass(frozen=True)
class Progress:
    """How far the robot's controller has played our commands, at one tick."""

    scaling: float  # the speed scaling that it applies
    cursor: float | None = None  # None while it is not known
    stop_begins: int = 0  # the command number after which it would play the stop
    is_interrupted: bool = False  # it takes no more of these commands, or it is still playing those before a break
    held: np.ndarray | None = None  # (joints,); the positions that it commands, if known
    is_active: bool | None = None  # None if it does not report
    problem: str | None = None  # why it cannot take commands


class Output(ABC):
    """An adapter for one kind of robot controller.

    It turns windows of commands into that controller's messages, and follows what the controller has played. On each
    tick the pacer calls `progress`, and then at most one of `begin`, `send` and `interrupt`.
    """

    # The most by which the controller speeds up commands that were made for a lower speed scaling, as a factor.
    max_rate = 1.0

    @abstractmethod
    def preview_seconds(self, scaling: float) -> float:
        """How much of a planned move's future a window should hold at this speed scaling."""

    @abstractmethod
    def progress(self, slider: Slider) -> Progress:
        """Find how far the controller has got. This may send again what it has missed."""

    @abstractmethod
    def begin(self, window: Window) -> None:
        """End a break. The window has one row: command 0, at rest."""

    @abstractmethod
    def send(self, window: Window) -> None:
        """Pass on the window of a new command."""

    @abstractmethod
    def interrupt(self, is_paused: bool) -> None:
        """Spend one tick in a break: no command follows until `begin`.

        `is_paused` says that the speed scaling is 0 while the robot's program still runs.
        """

    def hold(self, measured: np.ndarray) -> None:  # noqa: B027
        """The robot is paused, and stands still at `measured`. Leave nothing that would move it on play."""

    def is_finished(self) -> bool:
        """Whether our process may end without leaving the robot anything unwanted to play."""
        return True
