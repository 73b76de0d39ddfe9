"""Finds the numbers of a URDF that are plainly in degrees or millimetres, where URDF has radians and metres."""

import math
from collections.abc import Container, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ur5e_ik.formats.files import to_number
from ur5e_ik.model.urdf_spelling import SHAPES, Finding, Problem


class _Range(NamedTuple):
    """The magnitudes that suggest a wrong unit: too large for the right one, and not too large for the wrong one."""

    low: float
    high: float


_LIMITS_IN_DEGREES = _Range(15.0, 1080.0)  # from over two turns in rad
_SPEEDS_IN_DEGREES = _Range(50.0, 1080.0)  # from faster than any arm's joint in rad/s
_TRAVELS_IN_MILLIMETRES = _Range(50.0, 9000.0)
_STAND_INS_FOR_NO_LIMIT = (100.0, 999.0, 1000.0)
_ROUNDING_OF_PI = 1e-3  # relative
_MAX_ANGLE = 7.0  # rad: a full turn, however it is rounded
_MAX_MOVING_PART = 10.0  # m
_MAX_WORKCELL = 50.0  # m

_RANGE_ATTRIBUTES = {"limit": ("lower", "upper"), "safety_controller": ("soft_lower_limit", "soft_upper_limit")}
_SIZE_ATTRIBUTES = ("size", "radius", "length")
_IN_DEGREES = "looks like degrees; a URDF is in radians"
_IN_MILLIMETRES = "looks like millimetres; a URDF is in metres"


def unit_findings(robot: Element, moving_links: Container[str]) -> Iterator[Finding]:
    """The likely mistakes of unit in a URDF that has loaded, in the order of the file.

    A link that is not among `moving_links` may be as large as a building.
    """
    for owner in robot:
        if owner.tag == "joint":
            child = owner.findall("child")[0].get("link", "").strip()
            problems = _joint_problems(owner, moves=child in moving_links)
        elif owner.tag == "link":
            problems = _link_problems(owner, moves=owner.get("name", "").strip() in moving_links)
        else:
            continue
        for problem in problems:
            yield Finding(owner, problem.element, problem.text)


def _joint_problems(joint: Element, moves: bool) -> Iterator[Problem]:
    """Those of a joint's origin, ranges, speed and mimic offset. `moves` says whether its child can move."""
    yield from _origin_problems(joint, moves)
    joint_type = joint.get("type", "").strip()
    rotates = joint_type in ("revolute", "continuous")
    for element in joint:
        if element.tag in _RANGE_ATTRIBUTES:
            attributes = _RANGE_ATTRIBUTES[element.tag]
            ends = _values(element, *attributes)
            if joint_type == "revolute" and _is_range_in_degrees(ends):
                yield _problem(element, attributes, _IN_DEGREES)
            if joint_type == "prismatic" and _is_range_suspect(ends, _TRAVELS_IN_MILLIMETRES):
                yield _problem(element, attributes, _IN_MILLIMETRES)
        if element.tag == "limit" and rotates and _is_speed_in_degrees(_magnitude(element, "velocity")):
            yield _problem(element, ("velocity",), _IN_DEGREES)
        if element.tag == "mimic" and rotates and _magnitude(element, "offset") > _MAX_ANGLE:
            yield _problem(element, ("offset",), _IN_DEGREES)


def _link_problems(link: Element, moves: bool) -> Iterator[Problem]:
    """Those of the origins and sizes of a link's collision shapes."""
    for collision in link.findall("collision"):
        yield from _origin_problems(collision, moves)
        for shape in collision.iterfind("geometry/*"):
            sizes = _values(shape, *_SIZE_ATTRIBUTES)
            if shape.tag not in SHAPES or not sizes:
                continue
            # A floor or a wall may be very wide, but is not very thick as well.
            size = max(sizes) if moves else min(sizes)
            if size >= _MAX_MOVING_PART:
                yield _problem(shape, _SIZE_ATTRIBUTES, _IN_MILLIMETRES)


def _origin_problems(parent: Element, moves: bool) -> Iterator[Problem]:
    origin = parent.find("origin")
    if origin is None:
        return
    max_offset = _MAX_MOVING_PART if moves else _MAX_WORKCELL
    if _magnitude(origin, "xyz") >= max_offset:
        yield _problem(origin, ("xyz",), _IN_MILLIMETRES)
    if _magnitude(origin, "rpy") > _MAX_ANGLE:
        yield _problem(origin, ("rpy",), _IN_DEGREES)


def _is_range_in_degrees(ends: list[float]) -> bool:
    if not _is_range_suspect(ends, _LIMITS_IN_DEGREES):
        return False
    # A joint of many turns has a limit such as 18.85, which is a multiple of pi and no whole number.
    widest = max(map(abs, ends))
    return widest.is_integer() or abs(math.remainder(widest, math.pi)) > _ROUNDING_OF_PI * widest


def _is_range_suspect(ends: list[float], suspect: _Range) -> bool:
    """Whether the larger of a joint's limits has a suspect magnitude, and is not just a way to say "no limit"."""
    widest = max(map(abs, ends), default=0.0)
    is_stand_in = widest in _STAND_INS_FOR_NO_LIMIT and ends == [-widest, widest]
    return suspect.low <= widest <= suspect.high and not is_stand_in


def _is_speed_in_degrees(speed: float) -> bool:
    return _SPEEDS_IN_DEGREES.low < speed <= _SPEEDS_IN_DEGREES.high and speed not in _STAND_INS_FOR_NO_LIMIT


def _values(element: Element, *attributes: str) -> list[float]:
    """The numbers in these attributes. Empty if any word is not a number, which whatever uses it will report."""
    try:
        return [to_number(word) for attribute in attributes for word in element.get(attribute, "").split()]
    except ValueError:
        return []


def _magnitude(element: Element, attribute: str) -> float:
    """The largest absolute value in an attribute, or zero if it has none."""
    return max(map(abs, _values(element, attribute)), default=0.0)


def _problem(element: Element, attributes: tuple[str, ...], verdict: str) -> Problem:
    """A problem that quotes the element with those of `attributes` that it has, and then gives the verdict."""
    quoted = []
    for name in attributes:
        if name in element.attrib:
            value = " ".join(element.attrib[name].split())
            quoted.append(f'{name}="{value:.80}"')
    return Problem(element, f"<{element.tag} {' '.join(quoted)}> {verdict}")
