"""The steps of a sequence that do not move the arm: waits, inputs and outputs, and changes to the workcell."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.motion.moves import Action
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.scene import workpieces
from ur5e_ik.scene.tools import check_tool_name
from ur5e_ik.scene.workcell import Workcell

INPUT_TIMEOUT = 10.0  # s, where a step leaves it at 0
# A UR has 8 standard pins, 8 configurable ones and 2 in the tool.
DIGITAL_PINS = 18
ANALOG_PINS = 2


@dataclass(frozen=True, eq=False)
class Wait(Action):
    """Stand still for so many `seconds`, whatever the speed override is."""

    seconds: float


@dataclass(frozen=True, eq=False)
class SetOutput(Action):
    """Set one of the robot's outputs, and wait until its driver has confirmed that.

    Attributes:
        pin: 0 to 7 are a UR's standard outputs, 8 to 15 its configurable ones, and 16 and 17 the tool's.
        value: True or False; or for an analog output, the fraction of its range from 0 to 1.
        analog: The pin is analog output 0 or 1.
        reset_on_stop: The output is 0 while the sequence is paused, and once it has ended. That suits a glue gun or a
            torch, but not a vacuum that holds something.
    """

    pin: int
    value: bool | float = True
    _: KW_ONLY
    analog: bool = False
    reset_on_stop: bool = False


@dataclass(frozen=True, eq=False)
class WaitInput(Action):
    """Wait until one of the robot's digital inputs has a value. The sequence fails with TIMEOUT if it never has.

    Attributes:
        pin: As for `SetOutput`.
        value: True for high, and False for low.
        timeout: In s. 0 is 10.
    """

    pin: int
    value: bool = True
    _: KW_ONLY
    timeout: float = 0.0


@dataclass(frozen=True, eq=False)
class CellChange(Action, ABC):
    """A step that sets live parameters. The planner checks the later steps in the workcell that results."""

    @abstractmethod
    def parameters(self, cell: Workcell, q: np.ndarray) -> dict[str, Any]:
        """The values to set, by their dotted names, with the arm at the joints `q`. Raises InputError."""

    def applied_to(self, cell: Workcell, q: np.ndarray) -> Workcell:
        """The workcell that results. Raises InputError or ConfigError."""
        return cell.updated(cell.settings.updated(self.parameters(cell, q), "refused"))


@dataclass(frozen=True, eq=False)
class SetTool(CellChange):
    """Use the `tool` of this name from now on. An empty name is the one that `tcp_offset` describes."""

    tool: str

    def parameters(self, cell: Workcell, q: np.ndarray) -> dict[str, Any]:
        check_tool_name(cell.settings, self.tool)
        return {"tool": self.tool}


@dataclass(frozen=True, eq=False)
class Attach(CellChange):
    """From now on an object moves with the tool, and is kept from hitting anything.

    Attributes:
        object: The name of a keep-out box, sphere or capsule. With a `box`, it is the name of a new object, which gets
            a number if it is taken: `carton`, `carton_2`, and so on.
        box: A new object's size along the tool's x, y and z, in m, with the tool point in the middle of its nearest
            face. Or its centre, its size and optionally roll, pitch and yaw, in the frame `tcp`.
        mass: In kg. It adds to the tool's payload.
    """

    object: str
    box: Sequence[float] = ()
    _: KW_ONLY
    mass: float = 0.0

    def parameters(self, cell: Workcell, q: np.ndarray) -> dict[str, Any]:
        if len(self.box):
            return workpieces.new_in_tool(cell, self.object, self.box, self.mass)
        return workpieces.picked_up(cell.settings, self.object, cell.robot.fk(q), self.mass)


@dataclass(frozen=True, eq=False)
class Detach(CellChange):
    """Put an `object` down where it is: it is an obstacle from now on. An empty name is all that was attached."""

    object: str = ""

    def parameters(self, cell: Workcell, q: np.ndarray) -> dict[str, Any]:
        return workpieces.put_down(cell.settings, self.object, cell.robot.fk(q))


@dataclass(frozen=True, eq=False)
class Remove(CellChange):
    """The workpiece `object` has left the cell, with its numbered copies, as when a full pallet is taken away."""

    object: str

    def parameters(self, cell: Workcell, q: np.ndarray) -> dict[str, Any]:
        return workpieces.taken_away(cell.settings, self.object)


def checked_pin(pin: Any, *, analog: bool = False) -> int:
    """Raises InputError unless the robot has such a pin."""
    count = ANALOG_PINS if analog else DIGITAL_PINS
    number = non_negative(pin, "pin", count - 1)
    if not number.is_integer():
        raise InputError(f"pin is {number:g}; it must be a whole number")
    return int(number)


def checked_level(value: Any, *, analog: bool = False) -> float:
    """A pin's value, from 0 to 1. Raises InputError."""
    level = non_negative(bool(value) if isinstance(value, np.bool_) else value, "value", 1.0)
    if not (analog or level.is_integer()):
        raise InputError(f"value is {level:g}; a digital pin is true or false, and an analog output needs analog")
    return level
