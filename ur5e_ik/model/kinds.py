"""What a value in a configuration may be."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ur5e_ik.errors import InputError
from ur5e_ik.model.files import to_number
from ur5e_ik.model.link_capsules import THINNEST
from ur5e_ik.model.shapes import MOST_CAPSULES


@dataclass(frozen=True)
class Kind:
    """What a parameter may be, in words and as a reader that raises ValueError for anything else."""

    allowed: str
    read: Callable[[Any], Any]

    def checked(self, name: str, value: Any) -> Any:
        try:
            return self.read(value)
        except ValueError as error:
            detail = f" ({error})" if str(error) else ""
            raise InputError(f"{name} is {shown(value)}; it must be {self.allowed}{detail}") from None


def shown(value: Any) -> str:
    return "empty" if value is None else f"{list(value) if isinstance(value, tuple) else value!r:.120}"


def require(condition: bool, value: Any) -> Any:
    if not condition:
        raise ValueError
    return value


def number(low: float, high: float) -> Kind:
    return Kind(f"a number from {low:g} to {high:g}", lambda v: require(low <= to_number(v) <= high, to_number(v)))


def _unspelled(value: Any) -> Any:
    """`ros2 param set` sends a list that mixes integers and floats as text."""
    if isinstance(value, str) and value.strip().startswith("[") and value.strip().endswith("]"):
        return [word.strip(" '\"") for word in value.strip()[1:-1].split(",") if word.strip()]
    return value


def _list(element: Kind, allowed: str, *sizes: int) -> Kind:
    def read(values: Any) -> tuple:
        values = _unspelled(values)
        require(isinstance(values, list | tuple) and (not sizes or len(values) in sizes), values)
        return tuple(element.read(value) for value in values)

    return Kind(allowed, read)


def numbers(count: int) -> Kind:
    return _list(_COORDINATE, f"{count} numbers", count)


def per_joint(low: float, high: float) -> Kind:
    one = number(low, high)
    many = _list(one, f"{one.allowed}, or a list with one for each joint")
    return Kind(many.allowed, lambda v: many.read(v) if isinstance(_unspelled(v), list | tuple) else one.read(v))


def choice(*names: str) -> Kind:
    return Kind(f"one of {', '.join(names)}", lambda value: require(value in names, value))


def _read_switch(value: Any) -> bool:
    return require(str(value).lower() in ("true", "false"), str(value).lower() == "true")


def _read_plane(value: Any) -> tuple:
    plane = _list(_COORDINATE, "", 4).read(value)
    return require(math.hypot(*plane[:3]) > 1e-9, plane)


def _sized(allowed: str, sizes: slice, least: float, *counts: int) -> Kind:
    """Coordinates, of which those at `sizes` are lengths."""
    coordinates = _list(_COORDINATE, "", *counts)
    return Kind(
        f"{allowed}, or false", lambda v: require(min(coordinates.read(v)[sizes]) >= least, coordinates.read(v))
    )


def _read_capsules(value: Any) -> tuple:
    rows = _unspelled(value)
    if isinstance(rows, list | tuple) and all(isinstance(row, list | tuple) and len(row) == 7 for row in rows):
        rows = [entry for row in rows for entry in row]
    return _sized("", slice(6, None, 7), THINNEST, *range(7, 7 * MOST_CAPSULES + 1, 7)).read(rows)


_COORDINATE = number(-1e6, 1e6)
TEXT = Kind("text", lambda value: require(isinstance(value, str), value))
TOPIC = Kind(
    "a ROS name",
    lambda v: require(bool(re.fullmatch(r"(~?/)?(?!.*__)\b[A-Z_]\w*(/[A-Z_]\w*)*", TEXT.read(v), re.I | re.A)), v),
)
PATH = Kind("a path", TEXT.read)
SWITCH = Kind("true or false", _read_switch)
POSE = _list(_COORDINATE, "six numbers: x, y, z, roll, pitch, yaw", 6)
JOINTS = _list(_COORDINATE, "a list with a number for each joint")
PLANE = Kind("[a, b, c, d] with a, b and c not all zero, or false", _read_plane)
BOX = _sized("centre x, y, z, size x, y, z, and optionally roll, pitch, yaw", slice(3, 6), 0.0, 6, 9)
SPHERE = _sized("centre x, y, z and radius", slice(3, 4), 0.0, 4)
CAPSULE = _sized("x, y, z of each end, and radius", slice(6, 7), 0.0, 7)
CAPSULES = Kind(
    f"x, y, z of each end and a radius from {THINNEST:g}, for up to {MOST_CAPSULES} capsules, or false", _read_capsules
)
NAMES = Kind("a list of names", lambda v: _list(TEXT, "").read([v] if isinstance(_unspelled(v), str) else v))
