"""What a value in a configuration may be."""

import math
import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ur5e_ik.collision.link_capsules import THINNEST
from ur5e_ik.collision.shapes import MAX_CAPSULES
from ur5e_ik.errors import InputError
from ur5e_ik.formats import decimal_commas
from ur5e_ik.formats.files import WrittenList, meaning_of, to_number
from ur5e_ik.formats.units import Unit

_ASSIGNMENT = r"[^\s:=]+:="


@dataclass(frozen=True)
class ValueType:
    """What a parameter may be, in words and as a reader that raises ValueError for anything else."""

    allowed: str
    read: Callable[[Any], Any]

    def checked(self, name: str, value: Any) -> Any:
        try:
            return self.read(value)
        except ValueError as error:
            causes = [str(error)] if str(error) else []
            if (piece := decimal_commas.example(_written(value))) and decimal_commas.ADVICE not in str(error):
                causes.append(decimal_commas.explanation(piece))
            detail = f" ({'; '.join(causes)})" if causes else ""
            raise InputError(f"{name} is {shown(value)}; it must be {self.allowed}{detail}") from None

    def doubt(self, value: Any) -> str | None:
        """Why a list that was accepted may not be what its writer meant: it fits with decimal commas too."""
        written = _written(value)
        piece = decimal_commas.telltale(written)
        if piece is None and (meant := decimal_commas.with_points(written)) and self._accepts(meant):
            piece = decimal_commas.example(written)
        return piece and decimal_commas.explanation(piece)

    def _accepts(self, value: Any) -> bool:
        try:
            self.read(value)
        except ValueError:
            return False
        return True


def _written(value: Any) -> str:
    """A list of numbers as it was typed; empty if it is anything else, or was never text."""
    if isinstance(value, WrittenList):
        value = value.written
    elif isinstance(value, list):
        return " ".join(row.written for row in value if isinstance(row, WrittenList))
    is_numbers = isinstance(value, str) and re.fullmatch(r"\s*\[[-+\d\s.,;eE]*\]\s*", value)
    return value if is_numbers else ""


def shown(value: Any) -> str:
    return "empty" if meaning_of(value) is None else f"{list(value) if isinstance(value, tuple) else value!r:.120}"


def require(condition: bool, value: Any) -> Any:
    if not condition:
        raise ValueError
    return value


def number(low: float, high: float, unit: Unit | None = None) -> ValueType:
    """With a `unit`, the refusal of a number that would fit in the usual wrong unit names that."""

    def read(value: Any) -> float:
        amount = to_number(value)
        if unit is not None and amount > high and low <= amount / unit.ratio <= high:
            raise ValueError(f"{amount:g} {unit.mistake()}")
        return require(low <= amount <= high, amount)

    return ValueType(f"a number from {low:g} to {high:g}", read)


def _unspelled(value: Any) -> Any:
    """`ros2 param set` sends a list that mixes integers and floats as text."""
    if isinstance(value, str) and value.strip().startswith("[") and value.strip().endswith("]"):
        return [word.strip(" '\"") for word in value.strip()[1:-1].split(",") if word.strip()]
    return value


def _list(element: ValueType, allowed: str, *sizes: int) -> ValueType:
    def read(values: Any) -> tuple:
        values = _unspelled(values)
        # ROS hands over a list of numbers as an `array`.
        require(isinstance(values, list | tuple | array) and (not sizes or len(values) in sizes), values)
        return tuple(element.read(value) for value in values)

    return ValueType(allowed, read)


def numbers(count: int) -> ValueType:
    return _list(_COORDINATE, f"{count} numbers", count)


def per_joint(low: float, high: float, unit: Unit | None = None) -> ValueType:
    one = number(low, high, unit)
    many = _list(one, f"{one.allowed}, or a list with one for each joint")
    return ValueType(many.allowed, lambda v: many.read(v) if isinstance(_unspelled(v), list | tuple) else one.read(v))


def choice(*names: str) -> ValueType:
    return ValueType(f"one of {', '.join(names)}", lambda value: require(value in names, value))


def _read_switch(value: Any) -> bool:
    word = str(meaning_of(value)).lower()
    return require(word in ("true", "false"), word == "true")


def is_false(value: Any) -> bool:
    """Whether a value is the `false` that removes a member of a family."""
    value = meaning_of(value)
    return value is False or (isinstance(value, str) and value.lower() == "false")


def _read_name(value: Any) -> str:
    if isinstance(value, int | float):
        raise ValueError("put quotes around a name that looks like a number or a switch")
    return str(require(isinstance(value, str), value))


def _read_text(value: Any) -> str:
    is_text = isinstance(value, str) and not isinstance(meaning_of(value), bool | None)
    return str(require(is_text, value))


def _read_topic(value: Any) -> str:
    name = _read_text(value)
    return require(bool(re.fullmatch(r"(~?/)?(?!.*__)\b[A-Z_]\w*(/[A-Z_]\w*)*", name, re.I | re.A)), name)


def _read_names(value: Any) -> tuple:
    is_one = isinstance(_unspelled(value), str) and meaning_of(value) is not None
    return _list(NAME, "").read([value] if is_one else value)


def _read_assignments(value: Any) -> tuple:
    """One text may hold several, between spaces. A value may have spaces too, as in xyz:=0 0 1."""
    texts = (text.strip() for text in _read_names(value))
    assignments = tuple(piece for text in texts if text for piece in re.split(rf"\s+(?={_ASSIGNMENT})", text))
    for assignment in assignments:
        if not re.match(_ASSIGNMENT, assignment):
            raise ValueError(f"{assignment!r:.60} is not name:=value")
    return assignments


def _read_plane(value: Any) -> tuple:
    plane = _list(_COORDINATE, "", 4).read(value)
    return require(math.hypot(*plane[:3]) > 1e-9, plane)


def _sized(allowed: str, sizes: slice, least: float, *counts: int) -> ValueType:
    """Coordinates, of which those at `sizes` are lengths."""
    coordinates = _list(_COORDINATE, "", *counts)
    return ValueType(
        f"{allowed}, or false", lambda v: require(min(coordinates.read(v)[sizes]) >= least, coordinates.read(v))
    )


def _read_capsules(value: Any) -> tuple:
    rows = _unspelled(value)
    if isinstance(rows, list | tuple) and all(isinstance(row, list | tuple) and len(row) == 7 for row in rows):
        rows = [entry for row in rows for entry in row]
    return _sized("", slice(6, None, 7), THINNEST, *range(7, 7 * MAX_CAPSULES + 1, 7)).read(rows)


_COORDINATE = number(-1e6, 1e6)
TEXT = ValueType("text", _read_text)
NAME = ValueType("a name", _read_name)
TOPIC = ValueType("a ROS name", _read_topic)
PATH = ValueType("a path", TEXT.read)
SWITCH = ValueType("true or false", _read_switch)
POSE = _list(_COORDINATE, "six numbers: x, y, z, roll, pitch, yaw", 6)
JOINTS = _list(_COORDINATE, "a list with a number for each joint")
PLANE = ValueType("[a, b, c, d] with a, b and c not all zero, or false", _read_plane)
BOX = _sized("centre x, y, z, size x, y, z, and optionally roll, pitch, yaw", slice(3, 6), 0.0, 6, 9)
SPHERE = _sized("centre x, y, z and radius", slice(3, 4), 0.0, 4)
CAPSULE = _sized("x, y, z of each end, and radius", slice(6, 7), 0.0, 7)
CAPSULES = ValueType(
    f"x, y, z of each end and a radius from {THINNEST:g}, for up to {MAX_CAPSULES} capsules, or false", _read_capsules
)
NAMES = ValueType("a list of names", _read_names)
ASSIGNMENTS = ValueType("a list of name:=value", _read_assignments)
