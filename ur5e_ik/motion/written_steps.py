"""One step, from its fields as a program file or a command line has them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.motion.moves import Move, width_of_command
from ur5e_ik.motion.path_files import read_path
from ur5e_ik.motion.step_fields import StepFields, to_poses
from ur5e_ik.motion.steps import STEP_TYPES, decode
from ur5e_ik.numerics.poses import from_position_orientation
from ur5e_ik.scene.plausibility import warnings_about_move
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

ORIENTATIONS = ("quaternion", "rotvec", "rpy")
_POSE_OPTIONS = ("frame", "free_orientation", "free_spin")
_ANGLES = ("joints", "rotvec", "rpy", "max_tilt")

FieldTypes = Mapping[str, value_types.ValueType]


def make_move(kind: str, fields: Mapping[str, Any], degrees: bool = False) -> Move:
    """A step of the type `kind`. `degrees` covers all angles, and a MoveJ's speed and acceleration."""
    step_type = STEP_TYPES[kind]
    given = {**step_type.defaults, **(in_radians(kind, fields) if degrees else fields)}
    require_fields(given, step_type.required)
    if "command" in step_type.file_fields:
        _read_opening(given)
    if "position" in step_type.file_fields:
        _read_target(given, may_be_joints="joints" in step_type.file_fields)
    if "positions" in step_type.file_fields:
        _read_poses(given)
    if "seed" in given:
        given["seed"] = int(given["seed"])
    return decode(StepFields(kind, **given))


def in_radians(kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a step of this kind, whose angles are in degrees."""
    angular = (*_ANGLES, "speed", "acceleration") if kind == "move_j" else _ANGLES
    converted = {name: np.radians(value).tolist() if name in angular else value for name, value in fields.items()}
    if "box" in fields:
        converted["box"] = (*fields["box"][:6], *np.radians(fields["box"][6:]).tolist())
    return converted


def read_fields(values: Any, allowed: FieldTypes) -> dict[str, Any]:
    """A YAML mapping, with each value checked against its type in `allowed`."""
    if not isinstance(values, dict):
        raise InputError(f"it must hold 'name: value' lines, of {', '.join(allowed)}")
    for name in values:
        if name not in allowed:
            raise InputError(f"'{name!s:.40}' is unknown; {choices(str(name), allowed)}")
    return {name: allowed[name].checked(name, value) for name, value in values.items()}


def require_fields(fields: Mapping[str, Any], names: Collection[str]) -> None:
    missing = [name for name in names if name not in fields]
    if missing:
        raise InputError(f"give {' and '.join(missing)}")


def warnings_about_fields(
    kind: str, written: Mapping[str, Any], types: FieldTypes, degrees: bool, cell: Workcell | None
) -> list[str]:
    """A sentence for each of a step's valid fields that is suspect: for that arm, if there is a `cell`."""
    values = read_fields(written, types)
    doubts = {name: types[name].doubt(value) for name, value in written.items()}
    warnings = [f"{name} is {value_types.shown(values[name])}: {doubt}" for name, doubt in doubts.items() if doubt]
    return warnings + warnings_about_move(kind, values, degrees, "degrees: true", cell)


@contextmanager
def with_place(place: str) -> Iterator[None]:
    """Turn an InputError into a ConfigError that says where in which file it is."""
    try:
        yield
    except InputError as error:
        raise ConfigError(f"{place}: {error}") from None


def _read_opening(given: dict[str, Any]) -> None:
    """Replace a gripper's command by its width."""
    if ("command" in given) == ("width" in given):
        raise InputError("give open, close or a width")
    if "command" in given:
        given["width"] = width_of_command(given.pop("command"))


def _read_target(given: dict[str, Any], *, may_be_joints: bool) -> None:
    """Replace a position and its orientation by a pose."""
    orientation = {name: given.pop(name) for name in ORIENTATIONS if name in given}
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


def _read_poses(given: dict[str, Any]) -> None:
    """Replace a path's file or positions, and any orientation for all of them, by poses."""
    orientation = {name: given.pop(name) for name in ORIENTATIONS if name in given}
    if ("file" in given) == ("positions" in given):
        raise InputError("give a file or positions")
    poses, are_positions = to_poses(read_path(given.pop("file")) if "file" in given else given.pop("positions"))
    if orientation and not are_positions:
        raise InputError(f"the file has orientations of its own, so leave out {' and '.join(orientation)}")
    if orientation:
        poses[:, :3, :3] = from_position_orientation((0.0, 0.0, 0.0), **orientation)[:3, :3]
    given["poses"] = poses
    given["keep_orientation"] = are_positions and not orientation
