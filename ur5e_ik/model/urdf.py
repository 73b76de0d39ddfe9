"""`Description`: the links and joints of a URDF, read from its XML and checked to form a tree."""

import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ur5e_ik.errors import ModelError, choices
from ur5e_ik.formats.files import PathLike, to_number
from ur5e_ik.formats.xml_source import XmlSource, load_xml
from ur5e_ik.model.chain_guess import guess_chain
from ur5e_ik.model.urdf_spelling import Finding, spelling_findings
from ur5e_ik.model.urdf_units import unit_findings
from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.numerics.poses import from_xyz_rpy

MAX_LINKS = 10_000
MAX_WARNINGS = 20
_MAX_WARNINGS_IN_AN_ERROR = 3
_MIN_AXIS_LENGTH = 1e-9  # a shorter <axis> counts as zero
# The controller adds these to the model that it publishes and others read. Their links do not count toward MAX_LINKS.
_ADDED_JOINTS = ("ur5e_ik/world", "ur5e_ik/tcp")

SINGLE_AXIS = ("revolute", "continuous", "prismatic")
JOINT_TYPES = (*SINGLE_AXIS, "fixed", "planar", "floating", "spherical")


@dataclass(frozen=True)
class Mimic:
    """How a joint follows another: its value is `multiplier` times that of `joint`, plus `offset`."""

    joint: str
    multiplier: float
    offset: float  # rad or m


@dataclass(frozen=True, eq=False)
class Joint:
    """A <joint> of a URDF."""

    name: str
    type: str  # one of JOINT_TYPES
    parent: str  # a link's name
    child: str  # a link's name
    origin: np.ndarray  # 4x4: the child's pose in the parent when the joint is at zero
    axis: np.ndarray = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))  # a unit vector in the child
    lower: float = -math.inf  # rad or m
    upper: float = math.inf  # rad or m
    speed: float = math.inf  # rad/s or m/s
    mimic: Mimic | None = None


class _Limits(NamedTuple):
    """What a <limit> gives a `Joint`."""

    lower: float
    upper: float
    speed: float


class Description:
    """A URDF's tree of links and joints. Raises ModelError if the <robot> element is not a valid one.

    Attributes:
        element: The <robot> element. It must not be changed: edit a copy, and pass that to `rewritten`.
        label: What to call the URDF in messages.
        warnings: The likely mistakes of the file that it was loaded from, each with its place in that file.
        folder: Where the paths of its meshes start: that of its file, or None for the working directory.
        memo: What other modules have worked out from it, each under a key of its own. It is pickled with it.
        root: The name of the link that has no parent.
        links: The names of all links, depth first from the root, so that each comes after its parent.
        joints: The joints by name, in the same order.
        joint_above: For each link but the root, the joint whose child it is.
    """

    def __init__(self, robot: Element, label: str, warnings: Iterable[str] = (), folder: str | None = None) -> None:
        self.element = robot
        self.label = label
        self.warnings = list(warnings)
        self.folder = folder
        self.memo: dict[str, Any] = {}
        try:
            self.root, self.joints = _read_tree(robot)
        except ModelError as error:
            raise ModelError(f"{label}: {error}") from None
        self.links = [self.root, *(joint.child for joint in self.joints.values())]
        self.joint_above = {joint.child: joint for joint in self.joints.values()}

    @classmethod
    def load(cls, source: PathLike, xacro_args: Mapping[str, object] | None = None) -> "Description":
        """Read a URDF or xacro file, or a string of either, within the limits on size, and collect its warnings."""
        xml = load_xml(source, xacro_args)
        _check_link_count(xml)
        findings = spelling_findings(xml.root) if xml.root.tag == "robot" else ()
        folder = os.path.dirname(os.path.abspath(xml.label)) if os.path.isfile(xml.label) else None
        try:
            description = cls(xml.root, xml.label, folder=folder)
        except ModelError as error:
            # A misspelt <joint> or <limit> shows up as one that is missing, which alone would not lead to the typo.
            causes = [_warning(finding, xml) for finding in itertools.islice(findings, _MAX_WARNINGS_IN_AN_ERROR)]
            raise ModelError("\n  ".join([str(error), *causes])) from None
        findings = itertools.chain(findings, unit_findings(xml.root, description._moving_links()))
        description.warnings = [_warning(finding, xml) for finding in itertools.islice(findings, MAX_WARNINGS)]
        if next(findings, None):
            description.warnings.append(f"{xml.label}: has more warnings than these {MAX_WARNINGS}")
        return description

    def rewritten(self, robot: Element) -> "Description":
        """The description of an edited copy of `element`, with the same label, warnings and folder."""
        return Description(robot, self.label, self.warnings, self.folder)

    def xml(self) -> str:
        """The URDF as text, with any xacro expanded."""
        return tostring(self.element, encoding="unicode")

    def has_link(self, link: str) -> bool:
        return link == self.root or link in self.joint_above

    def require_link(self, link: str, role: str) -> None:
        """Raise ModelError unless there is such a link. `role` is what the message calls it: "base" or "tip"."""
        if self.has_link(link):
            return
        base, tip = guess_chain(self)
        guess = f"the arm seems to go from '{base}' to '{tip}'; " if base != tip else ""
        raise ModelError(f"{self.label}: the {role} '{link}' is not a link; {guess}{choices(str(link), self.links)}")

    def joints_down_to(self, link: str) -> list[Joint]:
        """The joints on the path from the root to a link, in that order."""
        path = []
        while link != self.root:
            joint = self.joint_above[link]
            path.append(joint)
            link = joint.parent
        return path[::-1]

    def _moving_links(self) -> set[str]:
        """The links that are not fixed to the root."""
        moving: set[str] = set()
        for joint in self.joints.values():
            if joint.type != "fixed" or joint.parent in moving:
                moving.add(joint.child)
        return moving


def numbers(element: Element | None, attribute: str, default: tuple[float, ...]) -> tuple[float, ...]:
    """The numbers in an attribute, which must be as many as `default` has, or else ModelError is raised.

    An element that is missing, or an attribute that is missing or blank, gives `default`.
    """
    if element is None:
        return default
    text = element.get(attribute, "")
    if not text.strip():
        return default
    try:
        values = tuple(to_number(word) for word in text.split())
        if len(values) != len(default):
            raise ValueError(f"it must hold {len(default)} numbers")
        # A huge limit stands for no limit.
        if element.tag != "limit" and max(map(abs, values)) > MAX_VALUE:
            raise ValueError(f"numbers must be within {MAX_VALUE:g}")
    except ValueError as error:
        raise ModelError(f'<{element.tag} {attribute}="{text[:80]}">: {error}') from None
    return values


def number(element: Element | None, attribute: str, default: float) -> float:
    """`numbers` for an attribute that holds one."""
    return numbers(element, attribute, (default,))[0]


def origin_of(element: Element) -> np.ndarray:
    """The 4x4 pose that an element's <origin> gives, or the identity if it has none."""
    origin = element.find("origin")
    xyz = numbers(origin, "xyz", (0.0, 0.0, 0.0))
    rpy = numbers(origin, "rpy", (0.0, 0.0, 0.0))
    return from_xyz_rpy(*xyz, *rpy)


def add_origin(element: Element, xyz_rpy: Sequence[float]) -> None:
    """Give an element an <origin> of x, y, z in m and roll, pitch, yaw in rad, with every digit."""
    xyz = " ".join(map(repr, xyz_rpy[:3]))
    rpy = " ".join(map(repr, xyz_rpy[3:]))
    SubElement(element, "origin", xyz=xyz, rpy=rpy)


def _check_link_count(xml: XmlSource) -> None:
    joint_names = {joint.get("name") for joint in xml.root.findall("joint")}
    count = len(xml.root.findall("link")) - len(joint_names.intersection(_ADDED_JOINTS))
    if count > MAX_LINKS:
        raise ModelError(f"{xml.label}: has {count} links; from 1 to {MAX_LINKS} are accepted")


def _warning(finding: Finding, xml: XmlSource) -> str:
    """A finding as a message that starts with its file, its line, and its link or joint."""
    places = [xml.label]
    if finding.element in xml.lines:
        places.append(f"line {xml.lines[finding.element]}")
    name = finding.owner.get("name")
    if name:
        places.append(f"{finding.owner.tag.lower():.40} {name!r:.80}")
    return ": ".join([*places, finding.problem])


def _read_tree(robot: Element) -> tuple[str, dict[str, Joint]]:
    """The root link of a <robot>, and its joints by name, depth first."""
    if robot.tag != "robot":
        raise ModelError(f"the root element is <{robot.tag}>, and a URDF's is <robot>")
    links = _children_by_name(robot, "link")
    if not links:
        raise ModelError("has no <link>")
    joints = {}
    for name, element in _children_by_name(robot, "joint").items():
        try:
            joints[name] = _read_joint(name, element, links)
        except ModelError as error:
            raise ModelError(f"joint '{name}': {error}") from None
    root, sorted_joints = _sort_into_tree(list(links), joints)
    _check_mimics(joints)
    return root, sorted_joints


def _children_by_name(robot: Element, tag: str) -> dict[str, Element]:
    """All the <link> or all the <joint> elements, each of which must have a name of its own."""
    found: dict[str, Element] = {}
    for element in robot.findall(tag):
        name = element.get("name", "").strip()
        if not name:
            raise ModelError(f"<{tag}> number {len(found) + 1} has no name")
        if name in found:
            raise ModelError(f"two {tag}s are named '{name}'")
        found[name] = element
    return found


def _read_joint(name: str, element: Element, links: Mapping[str, Element]) -> Joint:
    joint_type = element.get("type", "").strip()
    if joint_type not in JOINT_TYPES:
        raise ModelError(f"the type '{joint_type}' is unknown; {choices(joint_type, JOINT_TYPES)}")
    parent = _read_link_name(element, "parent", links)
    child = _read_link_name(element, "child", links)
    if joint_type in ("fixed", "floating", "spherical"):
        return Joint(name, joint_type, parent, child, origin_of(element))
    axis = _read_axis(element.find("axis"))
    limits = _read_limits(joint_type, element.find("limit"))
    mimic = _read_mimic(element.find("mimic"))
    return Joint(
        name=name,
        type=joint_type,
        parent=parent,
        child=child,
        origin=origin_of(element),
        axis=axis,
        lower=limits.lower,
        upper=limits.upper,
        speed=limits.speed,
        mimic=mimic,
    )


def _read_link_name(joint: Element, role: str, links: Mapping[str, Element]) -> str:
    """The link that a joint has as its `role`: "parent" or "child"."""
    element = joint.find(role)
    if element is None:
        raise ModelError(f'has no <{role} link="...">')
    link = element.get("link", "").strip()
    if link not in links:
        raise ModelError(f"the {role} '{link}' is not a link; {choices(link, links)}")
    return link


def _read_axis(axis: Element | None) -> np.ndarray:
    """A unit vector. URDF's default is x."""
    direction = np.array(numbers(axis, "xyz", (1.0, 0.0, 0.0)))
    length = math.hypot(*direction)
    if length < _MIN_AXIS_LENGTH:
        raise ModelError("<axis> is zero; it must give a direction")
    return direction / length


def _read_limits(joint_type: str, limit: Element | None) -> _Limits:
    """A joint's limits, which are infinite where it has none."""
    speed = number(limit, "velocity", 0.0)
    if speed <= 0.0:  # exporters write 0 for "not known"
        speed = math.inf
    if joint_type in ("continuous", "planar"):
        return _Limits(-math.inf, math.inf, speed)
    if limit is None:
        raise ModelError(f"a {joint_type} joint needs a <limit>; a joint that turns freely has the type 'continuous'")
    lower = number(limit, "lower", 0.0)
    upper = number(limit, "upper", 0.0)
    if lower > upper:
        raise ModelError(f"<limit> has lower {lower:g} above upper {upper:g}")
    if lower <= -MAX_VALUE:
        lower = -math.inf
    if upper >= MAX_VALUE:
        upper = math.inf
    return _Limits(lower, upper, speed)


def _read_mimic(mimic: Element | None) -> Mimic | None:
    if mimic is None:
        return None
    return Mimic(
        joint=mimic.get("joint", "").strip(),
        multiplier=number(mimic, "multiplier", 1.0),
        offset=number(mimic, "offset", 0.0),
    )


def _sort_into_tree(links: list[str], joints: Mapping[str, Joint]) -> tuple[str, dict[str, Joint]]:
    """The root link, and the joints depth first from it. Raises ModelError unless they form one tree."""
    joint_above: dict[str, Joint] = {}
    joints_below: dict[str, list[Joint]] = {link: [] for link in links}
    for joint in joints.values():
        if joint.child in joint_above:
            raise ModelError(
                f"joints '{joint_above[joint.child].name}' and '{joint.name}' both have the child '{joint.child}', "
                "which closes a loop; a URDF must be a tree"
            )
        joint_above[joint.child] = joint
        joints_below[joint.parent].append(joint)
    roots = [link for link in links if link not in joint_above]
    if len(roots) > 1:
        raise ModelError(f"links '{roots[0]}' and '{roots[1]}' both lack a parent joint; only the root may")

    # Siblings go on the stack in reverse, so that they come off it in the file's order.
    ordered: dict[str, Joint] = {}
    stack = joints_below[roots[0]][::-1] if roots else []
    while stack:
        joint = stack.pop()
        ordered[joint.name] = joint
        stack += joints_below[joint.child][::-1]

    if len(ordered) < len(joints):
        # A joint that was not reached is in a loop or below one, so going up far enough ends in the loop.
        joint = next(joint for joint in joints.values() if joint.name not in ordered)
        for _ in range(len(joints)):
            joint = joint_above[joint.parent]
        raise ModelError(f"joint '{joint.name}' is part of a loop; a URDF must be a tree")
    return roots[0], ordered


def _check_mimics(joints: Mapping[str, Joint]) -> None:
    """Raise ModelError unless each chain of mimic joints has only single-axis joints, and ends."""
    single_axis = dict.fromkeys(name for name, joint in joints.items() if joint.type in SINGLE_AXIS)  # an ordered set
    checked: set[str] = set()
    for joint in joints.values():
        chain: set[str] = set()
        while joint.mimic and joint.name not in checked:
            leader = joint.mimic.joint
            if joint.name in chain:
                raise ModelError(f"joint '{joint.name}' mimics itself, directly or through others")
            if joint.name not in single_axis:
                raise ModelError(f"joint '{joint.name}': a {joint.type} joint cannot mimic")
            if leader not in single_axis:
                raise ModelError(f"joint '{joint.name}' cannot mimic '{leader}'; {choices(leader, single_axis)}")
            chain.add(joint.name)
            joint = joints[leader]
        checked |= chain
