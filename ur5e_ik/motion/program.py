"""Programs: lists of moves and gripper steps, in YAML."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.formats.files import PathLike, read_yaml
from ur5e_ik.motion.moves import MAX_STEPS, Move, width_of_command
from ur5e_ik.motion.step_fields import StepFields
from ur5e_ik.motion.steps import STEP_TYPES, check_move, decode
from ur5e_ik.numerics.poses import MAX_VALUE, from_position_orientation
from ur5e_ik.scene.plausibility import warnings_about_move
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

VERSION = 1  # of the file format
_TOP_LEVEL_FIELDS = {
    "version": value_types.number(1, MAX_VALUE),
    "degrees": value_types.SWITCH,
    "steps": value_types.ValueType("a list", lambda value: value_types.require(isinstance(value, list), value)),
}
_ORIENTATIONS = ("quaternion", "rotvec", "rpy")
_POSE_OPTIONS = ("frame", "free_orientation", "free_spin")
_ANGLES = ("joints", "rotvec", "rpy", "max_tilt")


class Program(NamedTuple):
    """A program's moves, and a sentence for each value in it that is valid but suspect."""

    moves: list[Move]
    warnings: list[str]


def load_program(path: PathLike) -> list[Move]:
    """The steps of a program file. Raises ConfigError."""
    return read_program(path).moves


def read_program(path: PathLike, cell: Workcell | None = None) -> Program:
    """The steps of a program file, with warnings: about that arm too, if there is a `cell`. Raises ConfigError."""
    content = read_yaml(path, ConfigError)
    if isinstance(content, list):  # the steps alone
        content = {"steps": content}
    with _with_place(str(path)):
        top_level = _read_top_level(content)
    program = Program([], [])
    for index, step in enumerate(top_level["steps"]):
        with _with_place(f"{path}: step {index}"):
            move, warnings = _read_step(step, top_level.get("degrees", False), cell)
        program.moves.append(move)
        program.warnings.extend(f"step {index}: {warning}" for warning in warnings)
    return program


def make_move(kind: str, fields: Mapping[str, Any], degrees: bool = False) -> Move:
    """A step of the type `kind`, from its fields as a file or a command line has them.

    `degrees` covers all angles, and a MoveJ's speed and acceleration.
    """
    given = _in_radians(kind, fields) if degrees else dict(fields)
    if "command" in STEP_TYPES[kind].file_fields:
        _read_opening(given)
    if "position" in STEP_TYPES[kind].file_fields:
        _read_target(given, may_be_joints="joints" in STEP_TYPES[kind].file_fields)
    if "seed" in given:
        given["seed"] = int(given["seed"])
    return decode(StepFields(kind, **given))


def _in_radians(kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    angular = (*_ANGLES, "speed", "acceleration") if kind == "move_j" else _ANGLES
    return {name: np.radians(value).tolist() if name in angular else value for name, value in fields.items()}


def _read_opening(given: dict[str, Any]) -> None:
    """Replace a gripper's command by its width."""
    if ("command" in given) == ("width" in given):
        raise InputError("give open, close or a width")
    if "command" in given:
        given["width"] = width_of_command(given.pop("command"))


def _read_target(given: dict[str, Any], *, may_be_joints: bool) -> None:
    """Replace a position and its orientation by a pose."""
    orientation = {name: given.pop(name) for name in _ORIENTATIONS if name in given}
    has_joints = "joints" in given
    has_position = "position" in given
    has_pose_fields = has_position or orientation or any(given.get(name) for name in _POSE_OPTIONS)
    if (has_joints and has_pose_fields) or not (has_joints or has_position):
        raise InputError("give joints alone, or a position" if may_be_joints else "give a position")
    if has_joints:
        given["joints"] = np.array(given["joints"])
    else:
        given["pose"] = from_position_orientation(given.pop("position"), **orientation)
        given["keep_orientation"] = not orientation


@contextmanager
def _with_place(place: str) -> Iterator[None]:
    """Turn an InputError into a ConfigError that says where in which file it is."""
    try:
        yield
    except InputError as error:
        raise ConfigError(f"{place}: {error}") from None


def _read_top_level(content: Any) -> dict[str, Any]:
    """The file's checked fields. The version comes first, since a newer file may have fields that are unknown here."""
    if isinstance(content, dict):
        version = _TOP_LEVEL_FIELDS["version"].checked("version", content.get("version", 1))
        if version > VERSION:
            raise InputError(f"it is of a newer version than {VERSION}; upgrade ur5e_ik")
    top_level = _read_fields(content, _TOP_LEVEL_FIELDS)
    if not 0 < len(top_level.get("steps", ())) <= MAX_STEPS:
        raise InputError(f"it must have from 1 to {MAX_STEPS} steps")
    return top_level


def _read_step(step: Any, degrees: bool, cell: Workcell | None) -> tuple[Move, list[str]]:
    """One entry of `steps` as a move, with the warnings about it."""
    if not isinstance(step, dict) or len(step) != 1:
        raise InputError(f"it must be one of {', '.join(STEP_TYPES)}, with its fields indented under it")
    kind, fields = next(iter(step.items()))
    if kind not in STEP_TYPES:
        raise InputError(f"'{kind!s:.40}' is unknown; {choices(str(kind), STEP_TYPES)}")
    if not isinstance(fields, dict):  # the short form
        fields = {STEP_TYPES[kind].short_form(fields): fields}
    file_fields = STEP_TYPES[kind].file_fields
    values = _read_fields(fields, file_fields)
    doubts = {name: file_fields[name].doubt(value) for name, value in fields.items()}
    warnings = [f"{name} is {value_types.shown(values[name])}: {doubt}" for name, doubt in doubts.items() if doubt]
    warnings += warnings_about_move(kind, values, degrees, "degrees: true", cell)
    try:
        move = make_move(kind, values, degrees)
        check_move(move)
    except InputError as error:
        raise InputError("; ".join([str(error), *warnings])) from None
    return move, warnings


def _read_fields(values: Any, allowed: Mapping[str, value_types.ValueType]) -> dict[str, Any]:
    """A YAML mapping, with each value checked against its type in `allowed`."""
    if not isinstance(values, dict):
        raise InputError(f"it must hold 'name: value' lines, of {', '.join(allowed)}")
    for name in values:
        if name not in allowed:
            raise InputError(f"'{name!s:.40}' is unknown; {choices(str(name), allowed)}")
    return {name: allowed[name].checked(name, value) for name, value in values.items()}
