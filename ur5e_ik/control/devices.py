"""The seam for what a sequence works besides the arm and the gripper: the robot's pins, and the live parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ur5e_ik.errors import Code, Error
from ur5e_ik.status import Outcome

DONE = Outcome(Code.SUCCESS, "done")

Configure = Callable[[Mapping[str, Any]], None]


@dataclass(eq=False)
class Request:
    """Something that a device has been asked to do. Its `outcome` is set once, by any thread, and always is in time."""

    outcome: Outcome | None = None
    is_repeatable: bool = True  # False once a part of it has been done that must not be done twice


class Devices(ABC):
    """None of its methods may take long, since the tick calls them."""

    @abstractmethod
    def set_output(self, pin: int, value: float, analog: bool) -> Request:
        """Requests take effect in the order in which they are made."""

    @abstractmethod
    def read_input(self, pin: int) -> bool | None:
        """A digital input, or None while it is not known."""

    @abstractmethod
    def change_parameters(self, values: Mapping[str, Any], configure: Configure) -> Request:
        """Set live parameters. `configure` is the controller's own way to, which takes as long as they need."""

    def why_no_input(self) -> str:
        """Why `read_input` gives None."""
        return "the robot does not report it"


class IdealDevices(Devices):
    """Pins that are only dictionaries, by their numbers. What is not in one is 0."""

    def __init__(self) -> None:
        self.inputs: dict[int, bool] = {}
        self.outputs: dict[int, bool] = {}
        self.analog_outputs: dict[int, float] = {}

    def set_output(self, pin: int, value: float, analog: bool) -> Request:
        if analog:
            self.analog_outputs[pin] = value
        else:
            self.outputs[pin] = bool(value)
        return Request(DONE)

    def read_input(self, pin: int) -> bool | None:
        return bool(self.inputs.get(pin, False))

    def change_parameters(self, values: Mapping[str, Any], configure: Configure) -> Request:
        try:
            configure(values)
        except Error as error:
            return Request(Outcome(Code.INVALID_GOAL, str(error)))
        return Request(DONE)
