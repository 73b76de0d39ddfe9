"""Programs: lists of moves and gripper steps, in YAML."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.formats.files import PathLike, read_yaml
from ur5e_ik.motion.moves import MAX_SEED, MAX_STEPS, Grip, Move, MoveC, MoveJ, MoveL
from ur5e_ik.motion.segments import check_move
from ur5e_ik.numerics.poses import from_position_turn
from ur5e_ik.scene.plausibility import warnings_about_move
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

VERSION = 1
_AMOUNT = value_types.number(0, 1e6)
_POSE = {
    "position": value_types.numbers(3),
    "quaternion": value_types.numbers(4),
    "rotvec": value_types.numbers(3),
    "rpy": value_types.numbers(3),
}
_MOVE = {
    **_POSE,
    "frame": value_types.NAME,
    **dict.fromkeys(("speed", "acceleration", "duration", "blend_radius"), _AMOUNT),
}
_SEARCH = {
    "plan_around": value_types.SWITCH,
    "max_tilt": _AMOUNT,
    "planning_time": _AMOUNT,
    "seed": value_types.number(0, MAX_SEED),
}
FIELDS = {
    "move_j": {"joints": value_types.JOINTS, **_MOVE, **_SEARCH},
    "move_l": {**_MOVE, "relative": value_types.SWITCH},
    "move_c": {"via": value_types.numbers(3), **_MOVE, "relative": value_types.SWITCH},
    "gripper": {"command": value_types.choice("open", "close"), "width": _AMOUNT, "force": _AMOUNT},
}
_HEAD = {
    "version": value_types.number(1, 1e6),
    "degrees": value_types.SWITCH,
    "steps": value_types.ValueType("a list", lambda v: value_types.require(isinstance(v, list), v)),
}
_ANGLES = ("joints", "rotvec", "rpy", "max_tilt")


class Program(NamedTuple):
    """A program's moves, and a sentence for each value in it that is valid but suspect."""

    moves: list[Move]
    warnings: list[str]


def load_program(path: PathLike) -> list[Move]:
    return read_program(path).moves


def read_program(path: PathLike, cell: Workcell | None = None) -> Program:
    """With the `cell` that it is for, its values are judged against that arm."""
    content = read_yaml(path, ConfigError)
    head = _blaming(str(path), _read_head, {"steps": content} if isinstance(content, list) else content)
    program = Program([], [])
    for index, step in enumerate(head["steps"]):
        move, warnings = _blaming(f"{path}: step {index}", _read_step, step, head.get("degrees", False), cell)
        program.moves.append(move)
        program.warnings.extend(f"step {index}: {warning}" for warning in warnings)
    return program


def make_move(kind: str, fields: Mapping[str, Any], degrees: bool = False) -> Move:
    """From the fields of a step. `degrees` covers all angles, and a MoveJ's speed and acceleration."""
    given = dict(fields)
    if kind == "gripper":
        if ("command" in given) == ("width" in given):
            raise InputError("give open, close or a width")
        return Grip(given.get("width", math.inf if given.get("command") == "open" else 0.0), given.get("force", 0.0))
    for name in given.keys() & {*_ANGLES, *(("speed", "acceleration") if kind == "move_j" else ())} if degrees else ():
        given[name] = np.radians(given[name]).tolist()
    turn = {name: given.pop(name) for name in ("quaternion", "rotvec", "rpy") if name in given}
    if ("joints" in given) == ("position" in given) or ("joints" in given and (turn or given.get("frame"))):
        raise InputError("give joints alone, or a position" if kind == "move_j" else "give a position")
    if "seed" in given:
        given["seed"] = int(given["seed"])
    if "joints" in given:
        return MoveJ(np.array(given.pop("joints")), **given)
    pose = from_position_turn(given.pop("position"), **turn)
    if kind == "move_c" and "via" not in given:
        raise InputError("give via, a point on the arc")
    places = [given.pop("via"), pose] if kind == "move_c" else [pose]
    return {"move_j": MoveJ, "move_l": MoveL, "move_c": MoveC}[kind](*places, keep_orientation=not turn, **given)


def _blaming(place: str, read: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return read(*arguments)
    except InputError as error:
        raise ConfigError(f"{place}: {error}") from None


def _read_head(content: Any) -> dict:
    if isinstance(content, dict) and _read({"version": content.get("version", 1)}, _HEAD)["version"] > VERSION:
        raise InputError(f"it is of a newer version than {VERSION}; upgrade ur5e_ik")
    head = _read(content, _HEAD)
    if not 0 < len(head.get("steps", ())) <= MAX_STEPS:
        raise InputError(f"it must have from 1 to {MAX_STEPS} steps")
    return head


def _read_step(step: Any, degrees: bool, cell: Workcell | None) -> tuple[Move, list[str]]:
    if not isinstance(step, dict) or len(step) != 1:
        raise InputError(f"it must be one of {', '.join(FIELDS)}, with its fields indented under it")
    ((kind, fields),) = step.items()
    if kind not in FIELDS:
        raise InputError(f"'{kind!s:.40}' is unknown; {choices(str(kind), FIELDS)}")
    if not isinstance(fields, dict):  # the short form
        short = {"move_j": "joints", "gripper": "command" if str(fields).isalpha() else "width"}
        fields = {short.get(kind, "position"): fields}
    values = _read(fields, FIELDS[kind])
    doubts = {name: FIELDS[kind][name].doubt(value) for name, value in fields.items()}
    warnings = [f"{name} is {value_types.shown(values[name])}: {doubt}" for name, doubt in doubts.items() if doubt]
    warnings += warnings_about_move(kind, values, degrees, "degrees: true", cell)
    try:
        move = make_move(kind, values, degrees)
        check_move(move)
    except InputError as error:
        raise InputError("; ".join([str(error), *warnings])) from None
    return move, warnings


def _read(values: Any, allowed: Mapping[str, value_types.ValueType]) -> dict:
    if not isinstance(values, dict):
        raise InputError(f"it must hold 'name: value' lines, of {', '.join(allowed)}")
    for name in values.keys() - allowed.keys():
        raise InputError(f"'{name!s:.40}' is unknown; {choices(str(name), allowed)}")
    return {name: allowed[name].checked(name, value) for name, value in values.items()}
