"""The steps that the pendant can add to a program, and any step in words."""

import math
from dataclasses import dataclass
from typing import Any

from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import meaning_of
from ur5e_ik.viewer.pendant.units import MILLIMETRES_PER_METRE

MOVE_J = "MoveJ to the point"
MOVE_L = "MoveL to the point"
MOVE_C = "MoveC to the point"
OPEN = "Open the gripper"
CLOSE = "Close the gripper"
WAIT = "Wait"
SET_OUTPUT = "Set an output"
WAIT_INPUT = "Wait for an input"
SET_TOOL = "Change the tool"

# The attributes of `StepForm` that each kind of step takes.
FIELDS = {
    MOVE_J: ("point", "joint_speed", "blend"),
    MOVE_L: ("point", "tool_speed", "blend"),
    MOVE_C: ("point", "via", "tool_speed", "blend"),
    OPEN: (),
    CLOSE: (),
    WAIT: ("seconds",),
    SET_OUTPUT: ("pin", "is_high"),
    WAIT_INPUT: ("pin", "is_high"),
    SET_TOOL: ("tool",),
}

_TITLES = {"move_j": "MoveJ", "move_l": "MoveL", "move_c": "MoveC", "move_path": "Follow a path"}
_BARE_FIELDS = {"move_j": "point", "move_l": "point", "wait": "seconds"}  # how a value without a name is worded
_MAX_DESCRIPTION = 90  # characters


@dataclass
class StepForm:
    """What the user has filled in for the next step."""

    kind: str = MOVE_J
    via: str = ""
    joint_speed: float = 60.0  # degrees a second
    tool_speed: float = 100.0  # mm/s
    blend: float = 0.0  # mm
    seconds: float = 1.0
    pin: int = 0
    is_high: bool = True
    tool: str = ""

    def written(self, point: str, hand: str, degrees: bool) -> tuple[str, Any]:
        """The step's type and fields, as a program's file has them. `degrees` is that file's."""
        if self.kind in (OPEN, CLOSE):
            return "gripper", "open" if self.kind == OPEN else "close"
        if self.kind == WAIT:
            return "wait", float(self.seconds)
        if self.kind in (SET_OUTPUT, WAIT_INPUT):
            return "set_output" if self.kind == SET_OUTPUT else "wait_input", {"pin": self.pin, "value": self.is_high}
        if self.kind == SET_TOOL:
            return "set_tool", self.tool
        if not point:
            raise InputError("A move needs a point to go to. Teach one first.")
        fields: dict[str, Any] = {"point": point, "speed": self.tool_speed / MILLIMETRES_PER_METRE}
        if self.blend:
            fields["blend_radius"] = self.blend / MILLIMETRES_PER_METRE
        if hand:
            fields["hand"] = hand
        if self.kind == MOVE_J:
            speed = float(self.joint_speed) if degrees else math.radians(self.joint_speed)
            return "move_j", fields | {"speed": speed, "plan_around": True}
        if self.kind == MOVE_L:
            return "move_l", fields
        if self.via in ("", point):
            raise InputError("An arc needs another point to pass through. Choose it under Via.")
        return "move_c", fields | {"via": self.via}


def step_in_words(step: Any, degrees: bool) -> str:
    """An entry of a program's `steps`, as a short line. `degrees` is that program's."""
    kind = next((key for key in step if key != "name"), None) if isinstance(step, dict) else None
    if kind is None:
        return str(step)[:_MAX_DESCRIPTION]
    title = _TITLES.get(kind, kind.replace("_", " ").capitalize())
    fields = step[kind]
    if isinstance(fields, dict):
        parts = [_field_in_words(kind, name, value, degrees) for name, value in fields.items()]
    else:
        parts = [_field_in_words(kind, _BARE_FIELDS.get(kind, ""), fields)]
    return f"{title} {', '.join(filter(None, parts))}".strip()[:_MAX_DESCRIPTION]


def _field_in_words(kind: str, name: str, value: Any, degrees: bool = False) -> str:
    number = meaning_of(value)
    if name == "plan_around" or value is None:
        return ""
    if name == "steps" and isinstance(value, list):
        return f"{len(value)} steps"
    if isinstance(number, float):
        if name == "speed" and kind == "move_j":
            return f"{number if degrees else math.degrees(number):.0f}°/s"
        if name == "speed":
            return f"{number * MILLIMETRES_PER_METRE:g} mm/s"
        if name == "blend_radius":
            return f"blend {number * MILLIMETRES_PER_METRE:g} mm"
        if name == "seconds":
            return f"{number:g} s"
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value)
    return f"{'to' if name == 'point' else name} {text}".strip()
