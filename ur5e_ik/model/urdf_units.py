"""Finds the numbers of a URDF that are plainly in degrees or millimetres, where URDF has radians and metres."""

import math
from collections.abc import Container, Iterator
from xml.etree.ElementTree import Element

from ur5e_ik.formats.files import to_number
from ur5e_ik.model.urdf_spelling import SHAPES, Finding

_MAX_ANGLE = 7.0  # rad: a full turn, however it is rounded
_LIMITS_IN_DEGREES = (15.0, 1080.0)  # from over two turns in rad
_SPEEDS_IN_DEGREES = (50.0, 1080.0)  # from faster than any arm's joint in rad/s
_TRAVELS_IN_MILLIMETRES = (50.0, 9000.0)
_STAND_INS_FOR_NO_LIMIT = (100.0, 999.0, 1000.0)
_ROUNDING_OF_PI = 1e-3  # relative
_MAX_MOVING_PART = 10.0  # m
_MAX_CELL = 50.0  # m

_RANGES = {"limit": ("lower", "upper"), "safety_controller": ("soft_lower_limit", "soft_upper_limit")}
_IN_DEGREES = "looks like degrees; a URDF is in radians"
_IN_MILLIMETRES = "looks like millimetres; a URDF is in metres"

_Problems = Iterator[tuple[Element, str]]


def unit_findings(robot: Element, moving_links: Container[str]) -> Iterator[Finding]:
    """For a URDF that has loaded. What never moves may be as large as a building."""
    for owner in robot:
        if owner.tag == "joint":
            child = owner.findall("child")[0].get("link", "").strip()
            problems = _joint_problems(owner, child in moving_links)
        elif owner.tag == "link":
            problems = _link_problems(owner, owner.get("name", "").strip() in moving_links)
        else:
            continue
        yield from (Finding(owner, element, problem) for element, problem in problems)


def _joint_problems(joint: Element, moves: bool) -> _Problems:
    yield from _origin_problems(joint, moves)
    kind = joint.get("type", "").strip()
    turns = kind in ("revolute", "continuous")
    for element in joint:
        if element.tag in _RANGES:
            ends = _values(element, *_RANGES[element.tag])
            if kind == "revolute" and _is_range_in_degrees(ends):
                yield element, f"{_quoted(element, *_RANGES[element.tag])} {_IN_DEGREES}"
            if kind == "prismatic" and _is_range_within(ends, _TRAVELS_IN_MILLIMETRES):
                yield element, f"{_quoted(element, *_RANGES[element.tag])} {_IN_MILLIMETRES}"
        if element.tag == "limit" and turns and _is_speed_in_degrees(_largest(element, "velocity")):
            yield element, f"{_quoted(element, 'velocity')} {_IN_DEGREES}"
        if element.tag == "mimic" and turns and _largest(element, "offset") > _MAX_ANGLE:
            yield element, f"{_quoted(element, 'offset')} {_IN_DEGREES}"


def _link_problems(link: Element, moves: bool) -> _Problems:
    for collision in link.findall("collision"):
        yield from _origin_problems(collision, moves)
        for shape in (shape for shape in collision.iterfind("geometry/*") if shape.tag in SHAPES):
            sizes = _values(shape, "size", "radius", "length")
            # A floor or a wall may be very wide, but is not very thick as well.
            if sizes and (max(sizes) if moves else min(sizes)) >= _MAX_MOVING_PART:
                yield shape, f"{_quoted(shape, 'size', 'radius', 'length')} {_IN_MILLIMETRES}"


def _origin_problems(parent: Element, moves: bool) -> _Problems:
    origin = parent.find("origin")
    if origin is None:
        return
    if _largest(origin, "xyz") >= (_MAX_MOVING_PART if moves else _MAX_CELL):
        yield origin, f"{_quoted(origin, 'xyz')} {_IN_MILLIMETRES}"
    if _largest(origin, "rpy") > _MAX_ANGLE:
        yield origin, f"{_quoted(origin, 'rpy')} {_IN_DEGREES}"


def _is_range_in_degrees(ends: list[float]) -> bool:
    if not _is_range_within(ends, _LIMITS_IN_DEGREES):
        return False
    # A joint of many turns has a limit such as 18.85, which is a multiple of pi and no whole number.
    widest = max(map(abs, ends))
    return widest.is_integer() or abs(math.remainder(widest, math.pi)) > _ROUNDING_OF_PI * widest


def _is_range_within(ends: list[float], suspect: tuple[float, float]) -> bool:
    widest = max(map(abs, ends), default=0.0)
    is_stand_in = widest in _STAND_INS_FOR_NO_LIMIT and ends == [-widest, widest]
    return suspect[0] <= widest <= suspect[1] and not is_stand_in


def _is_speed_in_degrees(speed: float) -> bool:
    return _SPEEDS_IN_DEGREES[0] < speed <= _SPEEDS_IN_DEGREES[1] and speed not in _STAND_INS_FOR_NO_LIMIT


def _values(element: Element, *attributes: str) -> list[float]:
    """None at all if one is not a number: whatever uses it says so."""
    try:
        return [to_number(word) for attribute in attributes for word in element.get(attribute, "").split()]
    except ValueError:
        return []


def _largest(element: Element, attribute: str) -> float:
    return max(map(abs, _values(element, attribute)), default=0.0)


def _quoted(element: Element, *attributes: str) -> str:
    given = {name: " ".join(element.attrib[name].split()) for name in attributes if name in element.attrib}
    return f"<{element.tag} " + " ".join(f'{name}="{value:.80}"' for name, value in given.items()) + ">"
