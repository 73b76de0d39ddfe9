"""The types of value that a configuration or a program may hold: numbers within bounds, lists, names and shapes."""

import math
import os
import re
from array import array
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any, TypeVar

from ur5e_ik.collision.link_parts import MIN_RADIUS
from ur5e_ik.collision.shapes import MAX_CAPSULES
from ur5e_ik.errors import InputError
from ur5e_ik.formats import decimal_commas
from ur5e_ik.formats.files import WrittenList, meaning_of, to_number
from ur5e_ik.formats.units import Unit

T = TypeVar("T")

MAX_MASS = 1000.0  # kg

_MAX_COORDINATE = 1e6  # m or rad
# m; checking a tick takes longer the longer the arm's shapes are. One that was given in mm still loads, with a warning.
_MAX_CAPSULE_COORDINATE = 1e4
_MIN_PLANE_NORMAL = 1e-9  # the length of (a, b, c)
_MIN_MESH_SCALE = 1e-9
_MAX_MESH_SCALE = 1e3
_MAX_CORE = 8191  # the highest number that Linux gives one

# Where the lengths are among a shape's numbers.
_BOX_SIZES = slice(3, 6)
_NUMBERS_PER_CAPSULE = 7  # x, y, z of each end, and the radius
CAPSULE_RADII = slice(_NUMBERS_PER_CAPSULE - 1, None, _NUMBERS_PER_CAPSULE)  # of any number of capsules, end to end

_ASSIGNMENT_START = r"[^\s:=]+:="
_SPELT_LIST_OF_NUMBERS = re.compile(r"\s*\[[-+\d\s.,;eE]*\]\s*")
# An optional / or ~/, and then words between slashes. None starts with a digit or has two underscores in a row.
_ROS_NAME = re.compile(r"(~?/)?(?!.*__)\b[A-Z_]\w*(/[A-Z_]\w*)*", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class ValueType:
    """What a value may be.

    `allowed` says so in words that complete "it must be ...". `read` takes a value as YAML or ROS gave it, and returns
    it as a float, a bool, a str or a tuple. For anything else it raises ValueError, whose text, if any, is the cause.
    """

    allowed: str
    read: Callable[[Any], Any]

    def checked(self, name: str, value: Any) -> Any:
        """The value as it is read. Raises an InputError that has the name, the value, the rule and any likely cause."""
        try:
            return self.read(value)
        except ValueError as error:
            message = f"{name} is {shown(value)}; it must be {self.allowed}"
            causes = _likely_causes(value, str(error))
            if causes:
                message += f" ({'; '.join(causes)})"
            raise InputError(message) from None

    def doubt(self, value: Any) -> str | None:
        """Why a list that was accepted may not be what its writer meant, or None: it fits with decimal commas too."""
        spelling = _spelling_of(value)
        if not spelling:
            return None
        suspect = decimal_commas.telltale(spelling)
        if suspect is None:
            with_points = decimal_commas.with_points(spelling)
            if with_points and self._accepts(with_points):
                suspect = decimal_commas.example(spelling)
        if suspect is None:
            return None
        return decimal_commas.explanation(suspect)

    def _accepts(self, value: Any) -> bool:
        try:
            self.read(value)
        except ValueError:
            return False
        return True


def shown(value: Any) -> str:
    """A value as a message quotes it, cut short if it is long."""
    if meaning_of(value) is None:
        return "empty"
    if isinstance(value, tuple):
        value = list(value)
    return f"{value!r:.120}"


def require(condition: bool, value: T) -> T:
    """The value, if the condition holds. Otherwise raises the ValueError by which a reader refuses it."""
    if not condition:
        raise ValueError
    return value


def is_false(value: Any) -> bool:
    """Whether a value is the `false` that removes a member of a family."""
    value = meaning_of(value)
    if isinstance(value, str):
        return value.lower() == "false"
    return value is False


def _likely_causes(value: Any, readers_cause: str) -> list[str]:
    """Why a value was refused: what its reader said, if anything, and any decimal comma that it seems to have."""
    if value is None:
        return ['it has no value at all; empty text is written "", and an empty list []']
    causes = []
    if readers_cause:
        causes.append(readers_cause)
    suspect = decimal_commas.example(_spelling_of(value))
    if suspect and decimal_commas.ADVICE not in readers_cause:
        causes.append(decimal_commas.explanation(suspect))
    return causes


def _spelling_of(value: Any) -> str:
    """A list of numbers as it was typed; empty if the value is anything else, or was never text."""
    if isinstance(value, WrittenList):
        value = value.written
    elif isinstance(value, list):
        return " ".join([row.written for row in value if isinstance(row, WrittenList)])
    if isinstance(value, str) and _SPELT_LIST_OF_NUMBERS.fullmatch(value):
        return value
    return ""


# Numbers and lists


def number(low: float, high: float, unit: Unit | None = None) -> ValueType:
    """The type of a number from `low` to `high`.

    With a `unit`, the refusal of a number that would fit in the usual wrong unit names that.
    """

    def read(value: Any) -> float:
        if type(value) is float and low <= value <= high:  # nearly always so, and many times quicker
            return value
        given = to_number(value)
        if unit is not None and given > high and low <= given / unit.ratio <= high:
            raise ValueError(f"{given:g} {unit.mistake()}")
        return require(low <= given <= high, given)

    return ValueType(f"a number from {low:g} to {high:g}", read)


def integer(low: int, high: int) -> ValueType:
    """The type of an integer from `low` to `high`."""

    def read(value: Any) -> int:
        given = to_number(value)
        return int(require(low <= given <= high and given == int(given), given))

    return ValueType(f"an integer from {low} to {high}", read)


COORDINATE = number(-_MAX_COORDINATE, _MAX_COORDINATE)
_CORE = integer(0, _MAX_CORE)


def numbers(count: int) -> ValueType:
    """The type of a list of exactly `count` coordinates."""
    return ValueType(f"{count} numbers", lambda value: _read_list(value, COORDINATE, lengths=[count]))


def rows(count: int) -> ValueType:
    """The type of a list of lists, each of `count` coordinates."""
    return ValueType(f"a list of rows of {count} numbers", lambda value: _read_list(value, numbers(count)))


def per_joint(low: float, high: float, unit: Unit | None = None) -> ValueType:
    """The type of a limit: one number for all joints, or a list. Its length is checked later, against the robot."""
    limit = number(low, high, unit)

    def read(value: Any) -> float | tuple[float, ...]:
        if isinstance(_parse_list_string(value), list | tuple):
            return _read_list(value, limit)
        return limit.read(value)

    return ValueType(f"{limit.allowed}, or a list with one for each joint", read)


def _read_list(value: Any, item_type: ValueType, lengths: Container[int] | None = None) -> tuple:
    """The items of a list, which must have one of these `lengths`, if any are given."""
    items = _parse_list_string(value)
    if not isinstance(items, list | tuple | array):  # ROS hands over a list of numbers as an `array`
        raise ValueError
    if lengths is not None and len(items) not in lengths:
        raise ValueError
    return tuple(map(item_type.read, items))


def _parse_list_string(value: Any) -> Any:
    """The words of a text such as "[1, 2.5]", and any other value as it is.

    `ros2 param set` sends a list that mixes integers and floats as text.
    """
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return value
    return [word.strip(" '\"") for word in text[1:-1].split(",") if word.strip()]


def one_or_more(item_type: ValueType, plural: str = "numbers") -> ValueType:
    """The type of a list of numbers, which may be empty. One alone counts as a list of one, as in ros2_control."""

    def read(value: Any) -> tuple:
        if isinstance(_parse_list_string(value), list | tuple | array):
            return _read_list(value, item_type)
        return (item_type.read(value),)

    return ValueType(f"a list of {plural}, each {item_type.allowed}", read)


CORES = one_or_more(_CORE, "cores")
POSE = ValueType("six numbers: x, y, z, roll, pitch, yaw", numbers(6).read)
POSE_OR_EMPTY = ValueType(f"{POSE.allowed}; or none", lambda value: _read_list(value, COORDINATE, lengths=[0, 6]))
JOINTS = ValueType("a list with a number for each joint", lambda value: _read_list(value, COORDINATE))


# Words and names


def choice(*names: str) -> ValueType:
    """The type of a word that must be one of these."""
    return ValueType(f"one of {', '.join(names)}", lambda value: require(value in names, value))


def _read_switch(value: Any) -> bool:
    word = str(meaning_of(value)).lower()
    if word not in ("true", "false"):
        raise ValueError
    return word == "true"


def _read_text(value: Any) -> str:
    """Any text but an unquoted word that YAML takes for a switch or for nothing, such as `no` or `null`."""
    if not isinstance(value, str) or isinstance(meaning_of(value), bool | None):
        raise ValueError
    return str(value)


def _read_path(value: Any) -> str:
    path = _read_text(value)
    os.fsencode(path)  # raises a ValueError for text that no file's name can hold
    return require("\0" not in path, path)


def _read_name(value: Any) -> str:
    """Any text, even an unquoted `no` or `1.10`."""
    if isinstance(value, int | float):
        raise ValueError("put quotes around a name that looks like a number or a switch")
    if not isinstance(value, str):
        raise ValueError
    return str(value)


def _read_names(value: Any) -> tuple[str, ...]:
    """A list of names. A name alone counts as a list of one."""
    is_one_name = isinstance(_parse_list_string(value), str) and meaning_of(value) is not None
    if is_one_name:
        return (_read_name(value),)
    return _read_list(value, NAME)


def _read_topic(value: Any) -> str:
    name = _read_text(value)
    if not _ROS_NAME.fullmatch(name):
        raise ValueError
    return name


def _read_topic_or_empty(value: Any) -> str:
    return "" if value == "" else _read_topic(value)


def _read_assignments(value: Any) -> tuple[str, ...]:
    """A list of name:=value. One text may hold several, between spaces. A value may have spaces, as in xyz:=0 0 1."""
    assignments = []
    for item in _read_names(value):
        text = item.strip()
        if text:
            assignments += re.split(rf"(?<!\s)\s+(?={_ASSIGNMENT_START})", text)
    for assignment in assignments:
        if not re.match(_ASSIGNMENT_START, assignment):
            raise ValueError(f"{assignment!r:.60} is not name:=value")
    return tuple(assignments)


SWITCH = ValueType("true or false", _read_switch)
TEXT = ValueType("text", _read_text)
PATH = ValueType("a path", _read_path)
NAME = ValueType("a name", _read_name)
NAMES = ValueType("a list of names", _read_names)
TOPIC = ValueType("a ROS name", _read_topic)
TOPIC_OR_EMPTY = ValueType("a ROS name, or empty", _read_topic_or_empty)
ASSIGNMENTS = ValueType("a list of name:=value", _read_assignments)


# Shapes. Each is a member of a family, so it may also be the `false` that removes it, which never reaches its reader.


def _read_plane(value: Any) -> tuple[float, ...]:
    plane = _read_list(value, COORDINATE, lengths=[4])
    return require(math.hypot(*plane[:3]) > _MIN_PLANE_NORMAL, plane)


def _read_box(value: Any) -> tuple[float, ...]:
    box = _read_list(value, COORDINATE, lengths=[6, 9])
    return require(min(box[_BOX_SIZES]) >= 0.0, box)


def _read_sphere(value: Any) -> tuple[float, ...]:
    sphere = _read_list(value, COORDINATE, lengths=[4])
    return require(sphere[-1] >= 0.0, sphere)


def _read_capsule(value: Any) -> tuple[float, ...]:
    capsule = _read_list(value, COORDINATE, lengths=[_NUMBERS_PER_CAPSULE])
    return require(capsule[-1] >= 0.0, capsule)


def _read_capsules(value: Any) -> tuple[float, ...]:
    """The numbers of several capsules, end to end. They may be given so, or as a row for each capsule."""
    items = _parse_list_string(value)
    if isinstance(items, list | tuple) and all(_is_capsule_row(item) for item in items):
        items = [entry for row in items for entry in row]
    lengths = [count * _NUMBERS_PER_CAPSULE for count in range(1, MAX_CAPSULES + 1)]
    capsules = _read_list(items, COORDINATE, lengths)
    if max(map(abs, capsules)) > _MAX_CAPSULE_COORDINATE:
        raise ValueError(f"its numbers must be within {_MAX_CAPSULE_COORDINATE:g} m")
    return require(min(capsules[CAPSULE_RADII]) >= MIN_RADIUS, capsules)


def _is_capsule_row(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == _NUMBERS_PER_CAPSULE


def _read_mesh_file(value: Any) -> str:
    path = _read_path(os.fspath(value) if isinstance(value, os.PathLike) else value)
    return require(bool(path.strip()), path)


def _read_mesh_pose(value: Any) -> tuple[float, ...]:
    pose = _read_list(value, COORDINATE, lengths=[6, 7])
    return require(all(_MIN_MESH_SCALE <= scale <= _MAX_MESH_SCALE for scale in pose[6:]), pose)


def _read_frame(value: Any) -> tuple[float, ...]:
    pose = _read_list(value, COORDINATE, lengths=[3, 6])
    return pose if len(pose) > 3 else (*pose, 0.0, 0.0, 0.0)


def _read_payload(value: Any) -> tuple[float, ...]:
    payload = _read_list(value, COORDINATE, lengths=[4])
    return require(0.0 <= payload[0] <= MAX_MASS, payload)


FRAME = ValueType("x, y, z, and optionally roll, pitch, yaw, or false", _read_frame)
PAYLOAD = ValueType(f"a mass from 0 to {MAX_MASS:g} and its centre's x, y, z, or false", _read_payload)
MASS = number(0, MAX_MASS)
MESH_FILE = ValueType("a path or a package:// URI, or false", _read_mesh_file)
MESH_POSE = ValueType(
    f"x, y, z, roll, pitch, yaw, and optionally a scale above 0 and up to {_MAX_MESH_SCALE:g}, or false",
    _read_mesh_pose,
)
PLANE = ValueType("[a, b, c, d] with a, b and c not all zero, or false", _read_plane)
BOX = ValueType("centre x, y, z, size x, y, z, and optionally roll, pitch, yaw, or false", _read_box)
SPHERE = ValueType("centre x, y, z and radius, or false", _read_sphere)
CAPSULE = ValueType("x, y, z of each end, and radius, or false", _read_capsule)
CAPSULES = ValueType(
    f"x, y, z of each end and a radius from {MIN_RADIUS:g}, for up to {MAX_CAPSULES} capsules, or false",
    _read_capsules,
)
