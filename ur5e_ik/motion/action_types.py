"""The `StepType` of each step that does not move the arm."""

import dataclasses
from typing import Any, ClassVar

from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import meaning_of
from ur5e_ik.motion.actions import (
    DIGITAL_PINS,
    Attach,
    Detach,
    Remove,
    SetOutput,
    SetTool,
    Wait,
    WaitInput,
    checked_level,
    checked_pin,
)
from ur5e_ik.motion.moves import Action, Grip
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.step_fields import StepFields
from ur5e_ik.motion.step_type import StepType
from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

_NON_NEGATIVE = value_types.number(0, MAX_VALUE)
_FRACTION = value_types.number(0, 1)
_PIN = value_types.integer(0, DIGITAL_PINS - 1)
_SIZE = value_types.numbers(3)
# What a step's value becomes in `StepFields`, by the field's name.
_CONVERSIONS: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(StepFields)}


def _read_level(value: Any) -> float:
    given = meaning_of(value)
    return float(given) if isinstance(given, bool) else _FRACTION.read(value)


def _read_size_or_box(value: Any) -> tuple[float, ...]:
    try:
        size = _SIZE.read(value)
    except ValueError:
        return value_types.BOX.read(value)
    return value_types.require(min(size) >= 0.0, size)


_LEVEL = value_types.ValueType("true or false, or for an analog output a number from 0 to 1", _read_level)
_SIZE_OR_BOX = value_types.ValueType(
    "size x, y, z; or centre x, y, z, size x, y, z, and optionally roll, pitch, yaw", _read_size_or_box
)


class _ActionType(StepType):
    """An action whose own attributes are its `file_fields`, and have the same names in `StepFields`.

    The first of them is what a bare value in a program file stands for.
    """

    def encode(self, step: Action, joint_count: int) -> StepFields:
        return StepFields(self.name, **{name: _CONVERSIONS[name](getattr(step, name)) for name in self._attributes()})

    def decode(self, fields: StepFields) -> Any:
        return self.step_class(name=fields.name, **{name: getattr(fields, name) for name in self._attributes()})

    def build(self, cell: Workcell, step: Action, start: SegmentStart) -> Segment:
        return Segment(step, start.joints, None)

    def short_form(self, value: Any) -> str:
        return next(iter(self.file_fields))

    def _attributes(self) -> tuple[str, ...]:
        return tuple(self.file_fields)


class GripType(_ActionType):
    name = "gripper"
    step_class = Grip
    file_fields: ClassVar = {
        "command": value_types.choice("open", "close"),
        "width": _NON_NEGATIVE,
        "force": _NON_NEGATIVE,
    }

    def build(self, cell: Workcell, step: Any, start: SegmentStart) -> Segment:
        step.for_stroke(cell.settings.gripper_stroke)  # refuses a width that this gripper cannot open to
        return super().build(cell, step, start)

    def short_form(self, value: Any) -> str:
        return "command" if str(value).isalpha() else "width"

    def _attributes(self) -> tuple[str, ...]:
        return "width", "force"


class WaitType(_ActionType):
    name = "wait"
    step_class = Wait
    required = ("seconds",)
    file_fields: ClassVar = {"seconds": _NON_NEGATIVE}


class SetOutputType(_ActionType):
    name = "set_output"
    step_class = SetOutput
    required = ("pin",)
    defaults: ClassVar = {"value": 1.0}
    file_fields: ClassVar = {
        "pin": _PIN,
        "value": _LEVEL,
        "analog": value_types.SWITCH,
        "reset_on_stop": value_types.SWITCH,
    }

    def check(self, step: SetOutput) -> None:
        checked_pin(step.pin, analog=step.analog)
        checked_level(step.value, analog=step.analog)


class WaitInputType(_ActionType):
    name = "wait_input"
    step_class = WaitInput
    required = ("pin",)
    defaults: ClassVar = {"value": 1.0}
    file_fields: ClassVar = {"pin": _PIN, "value": _LEVEL, "timeout": _NON_NEGATIVE}

    def check(self, step: WaitInput) -> None:
        checked_pin(step.pin)
        checked_level(step.value)


class SetToolType(_ActionType):
    name = "set_tool"
    step_class = SetTool
    required = ("tool",)
    file_fields: ClassVar = {"tool": value_types.NAME}

    def check(self, step: SetTool) -> None:
        value_types.NAME.checked("tool", step.tool)


class AttachType(_ActionType):
    name = "attach"
    step_class = Attach
    required = ("object",)
    file_fields: ClassVar = {"object": value_types.NAME, "box": _SIZE_OR_BOX, "mass": _NON_NEGATIVE}

    def check(self, step: Attach) -> None:
        _check_object(step.object)
        box = step.box.tolist() if hasattr(step.box, "tolist") else step.box
        if box not in ((), []):
            _SIZE_OR_BOX.checked("box", box)


class DetachType(_ActionType):
    name = "detach"
    step_class = Detach
    file_fields: ClassVar = {"object": value_types.NAME}

    def check(self, step: Detach) -> None:
        value_types.NAME.checked("object", step.object)


class RemoveType(_ActionType):
    name = "remove"
    step_class = Remove
    required = ("object",)
    file_fields: ClassVar = {"object": value_types.NAME}

    def check(self, step: Remove) -> None:
        _check_object(step.object)


def _check_object(name: Any) -> None:
    if not value_types.NAME.checked("object", name):
        raise InputError("give the object's name")
