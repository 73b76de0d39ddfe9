"""Workpieces: the objects that a program picks up and puts down.

One that stands is a member of a `keep_out_*` family, in `world`. One that is held is a member of `held_boxes` or
`held_objects`, in `tcp`. Either way `workpieces` has its mass. Each function gives the parameters that make a change,
by their dotted names, or raises InputError. X_WT is the tool's 4x4 pose in `world`.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ur5e_ik.collision.link_parts import MIN_RADIUS
from ur5e_ik.collision.shapes import CAPSULE_ROW_SIZE
from ur5e_ik.errors import InputError, choices
from ur5e_ik.numerics.poses import from_xyz_rpy, inverse
from ur5e_ik.scene.obstacles import box_values
from ur5e_ik.scene.tools import moved_capsules
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import HELD, OBSTACLES, Settings

_LIFTABLE = ("keep_out_boxes", "keep_out_spheres", "keep_out_capsules")


def new_in_tool(cell: Workcell, name: str, box: Sequence[float], mass: float) -> dict[str, Any]:
    """The tool holds a new box, given by its size alone or as in `held_boxes`. A name that is taken gets a number."""
    taken = {*cell.keep_outs.arm.link_names, *_names_in(cell.settings, (*HELD, *OBSTACLES))}
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    free_name = next(each for each in itertools.chain([name], numbered) if each not in taken)
    numbers = [float(number) for number in box]
    if len(numbers) == 3:
        numbers = [0.0, 0.0, 0.5 * numbers[2], *numbers]
    return {f"held_boxes.{free_name}": numbers, f"workpieces.{free_name}": mass}


def picked_up(settings: Settings, name: str, X_WT: np.ndarray, mass: float) -> dict[str, Any]:
    """An obstacle moves with the tool from now on. With a `mass` of 0, it keeps any that it has."""
    X_TW = inverse(X_WT)
    changes: dict[str, Any] = {f"workpieces.{name}": mass or settings.workpieces.get(name, 0.0)}
    if name in settings.keep_out_boxes:
        changes[f"keep_out_boxes.{name}"] = False
        changes[f"held_boxes.{name}"] = _moved_box(X_TW, settings.keep_out_boxes[name])
    elif name in settings.keep_out_spheres:
        *centre, radius = settings.keep_out_spheres[name]
        changes[f"keep_out_spheres.{name}"] = False
        changes[f"held_objects.{name}"] = moved_capsules(X_TW, (*centre, *centre, max(radius, MIN_RADIUS)))
    elif name in settings.keep_out_capsules:
        *ends, radius = settings.keep_out_capsules[name]
        changes[f"keep_out_capsules.{name}"] = False
        changes[f"held_objects.{name}"] = moved_capsules(X_TW, (*ends, max(radius, MIN_RADIUS)))
    elif name in _names_in(settings, HELD):
        raise InputError(f"'{name:.80}' is attached already")
    else:
        standing = _names_in(settings, _LIFTABLE)
        advice = f"; {choices(name, standing)}" if standing else ""
        raise InputError(f"there is no keep-out box, sphere or capsule '{name:.80}', so give a new one's box{advice}")
    return changes


def put_down(settings: Settings, name: str, X_WT: np.ndarray) -> dict[str, Any]:
    """What is held under this name, or a numbered copy of it, stands where it is. An empty name is every workpiece."""
    held = _names_in(settings, HELD)
    names = _with_copies(name, held) if name else [each for each in held if each in settings.workpieces]
    if not names:
        advice = f"; {choices(name, held)}" if held else ""
        raise InputError(f"'{name:.80}' is not attached{advice}" if name else "nothing is attached")
    changes: dict[str, Any] = {}
    for each in names:
        changes[f"workpieces.{each}"] = settings.workpieces.get(each, 0.0)
        if each in settings.held_boxes:
            changes[f"held_boxes.{each}"] = False
            changes[f"keep_out_boxes.{each}"] = _moved_box(X_WT, settings.held_boxes[each])
        else:
            changes[f"held_objects.{each}"] = False
            changes |= _standing_capsule(each, moved_capsules(X_WT, settings.held_objects[each]))
    return changes


def taken_away(settings: Settings, name: str) -> dict[str, Any]:
    """The workpiece of this name and its numbered copies are gone, held or standing. There need not be any."""
    if name not in settings.workpieces and name in _names_in(settings, (*HELD, *OBSTACLES)):
        raise InputError(f"'{name:.80}' is no workpiece, so a program cannot remove it; list it in workpieces")
    changes = {}
    for each in _with_copies(name, settings.workpieces):
        for family in ("workpieces", *HELD, *_LIFTABLE):
            if each in getattr(settings, family):
                changes[f"{family}.{each}"] = False
    return changes


def _names_in(settings: Settings, families: Iterable[str]) -> list[str]:
    return [name for family in families for name in getattr(settings, family)]


def _with_copies(name: str, names: Iterable[str]) -> list[str]:
    """Those that are this name, with or without a number."""
    pattern = re.compile(rf"{re.escape(name)}(_\d+)?")
    return [each for each in names if pattern.fullmatch(each)]


def _moved_box(X_AB: np.ndarray, box: Sequence[float]) -> tuple[float, ...]:
    """The centre, size, roll, pitch and yaw of a box in the frame A, from those in B."""
    return box_values(X_AB @ from_xyz_rpy(*box[:3], *box[6:]), box[3:6])


def _standing_capsule(name: str, capsule: tuple[float, ...]) -> dict[str, Any]:
    if len(capsule) > CAPSULE_ROW_SIZE:
        raise InputError(f"'{name:.80}' has several capsules, and only a box or one capsule can be put down")
    if capsule[:3] == capsule[3:6]:
        return {f"keep_out_spheres.{name}": capsule[3:]}
    return {f"keep_out_capsules.{name}": capsule}
