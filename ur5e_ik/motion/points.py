"""A program's named points, and the grids that are made of them. Angles here are in rad."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.formats.files import PathLike, named_from, read_yaml
from ur5e_ik.formats.yaml_editing import edited_yaml, on_one_line
from ur5e_ik.motion.program_format import VERSION, read_top_level, set_newest_version
from ur5e_ik.motion.steps import STEP_TYPES
from ur5e_ik.motion.written_steps import (
    ORIENTATIONS,
    in_radians,
    make_move,
    read_fields,
    warnings_about_fields,
    with_place,
)
from ur5e_ik.scene.workcell import Workcell

# A point is some of a move's fields: joints, or a position with any orientation and frame.
Point = dict[str, Any]
POINT_FIELDS = {name: STEP_TYPES["move_j"].file_fields[name] for name in ("joints", "position", *ORIENTATIONS, "frame")}


def read_points(
    path: PathLike, top_level: Mapping[str, Any], cell: Workcell | None
) -> tuple[dict[str, Point], list[str]]:
    """The `points` of the file that has these fields, or of the file that it names in their place; and warnings."""
    if isinstance(top_level.get("points"), str):
        path = named_from(path, top_level["points"])
        top_level = _top_level_with_points(path)
    degrees = top_level.get("degrees", False)
    points = {}
    warnings = []
    for name, given in top_level.get("points", {}).items():
        fields = given if isinstance(given, dict) else {"position": given}
        line = f"line {given.line}, " if hasattr(given, "line") else ""
        with with_place(f"{path}: {line}point '{name:.80}'"):
            points[name] = read_point(fields, degrees)
            doubts = warnings_about_fields("move_j", fields, POINT_FIELDS, degrees, cell)
        warnings += [f"point '{name:.80}': {doubt}" for doubt in doubts]
    return points, warnings


def load_points(path: PathLike) -> dict[str, Point]:
    """The points of a program, or of a file that has only points. Raises ConfigError."""
    points, _ = read_points(path, _top_level_of(path), None)
    return points


def save_point(path: PathLike, name: str, point: Point) -> Path:
    """Add or replace a point in a program, or in a file of points, which is made if it is missing.

    Returns the file that has it: the one that the program names for its points, if it does. Raises ConfigError.
    """
    file = Path(os.path.expanduser(path))
    top_level = _top_level_of(file) if os.path.isfile(file) else {}
    if isinstance(top_level.get("points"), str):
        file = named_from(file, top_level["points"])
        top_level = _top_level_with_points(file) if os.path.isfile(file) else {}
    if top_level.get("degrees"):
        point = in_degrees(point)
    with edited_yaml(file, f"version: {VERSION}\n", check=load_points) as content:
        set_newest_version(content)
        if not content.get("points"):
            content["points"] = {}
        key = next((key for key in content["points"] if str(key) == name), name)
        content["points"][key] = on_one_line(point)
    return file


def read_point(fields: Any, degrees: bool) -> Point:
    """Raises InputError unless the fields are a place that a move could go to."""
    values = read_fields(fields, POINT_FIELDS)
    point = in_radians("move_j", values) if degrees else values
    make_move("move_j", point)
    return point


def in_degrees(point: Point) -> Point:
    """The point as a file with `degrees: true` has it."""
    angles = [field for field in ("joints", "rpy", "rotvec") if field in point]
    return point | {field: np.degrees(point[field]).tolist() for field in angles}


def point_named(name: str, points: Mapping[str, Point]) -> Point:
    """Raises InputError if there is none."""
    if name not in points:
        known = choices(name, points) if points else "list it under points, or store it by ur5e_ik teach"
        raise InputError(f"there is no point '{name:.80}'; {known}")
    return points[name]


def shifted(point: Point, offset: Sequence[float]) -> Point:
    """The point, moved by so many m along the axes of its frame."""
    if "position" not in point:
        raise InputError("a point of joints cannot be shifted; give it a position")
    return point | {"position": np.add(point["position"], offset).tolist()}


def grid_points(first: Point, counts: Sequence[int], spacing: Sequence[float]) -> Iterator[Point]:
    """Along x first, then y, and then z, of the first point's frame. `counts` and `spacing` have up to three axes."""
    if not 1 <= len(counts) == len(spacing) <= 3:
        raise InputError("counts and spacing must each have a number for x, for x and y, or for x, y and z")
    for indices in itertools.product(*(range(count) for count in reversed(counts))):
        offset = np.zeros(3)
        offset[: len(counts)] = np.multiply(indices[::-1], spacing)
        yield shifted(first, offset.tolist())


def _top_level_of(path: PathLike) -> dict[str, Any]:
    content = read_yaml(path, ConfigError)
    with with_place(str(path)):
        return read_top_level({} if content is None else content)


def _top_level_with_points(path: PathLike) -> dict[str, Any]:
    """That of the file which a program names for its points."""
    top_level = _top_level_of(path)
    if isinstance(top_level.get("points"), str):
        raise ConfigError(f"{path}: it must have the points itself, and not name yet another file")
    return top_level
