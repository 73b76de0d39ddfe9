"""The links and joints of a URDF, checked to form a tree."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, tostring

import numpy as np

from ur5e_ik.errors import ModelError, choices
from ur5e_ik.formats.files import PathLike, to_number
from ur5e_ik.formats.xml_source import XmlSource, load_xml
from ur5e_ik.model.chain_guess import guess_chain
from ur5e_ik.model.urdf_spelling import Finding, spelling_findings
from ur5e_ik.model.urdf_units import unit_findings
from ur5e_ik.numerics.poses import MAX_VALUE, from_xyz_rpy

MAX_LINKS = 10_000
MAX_WARNINGS = 20
_MAX_WARNINGS_IN_AN_ERROR = 3
# These hold the frames that the controller adds, in the model that it publishes and others read.
_ADDED_JOINTS = ("ur5e_ik/world", "ur5e_ik/tcp")
SINGLE_AXIS = ("revolute", "continuous", "prismatic")
JOINT_TYPES = (*SINGLE_AXIS, "fixed", "planar", "floating", "spherical")


@dataclass(frozen=True)
class Mimic:
    joint: str
    multiplier: float
    offset: float


@dataclass(frozen=True, eq=False)
class Joint:
    name: str
    type: str
    parent: str
    child: str
    origin: np.ndarray
    axis: np.ndarray = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))
    lower: float = -math.inf
    upper: float = math.inf
    speed: float = math.inf
    mimic: Mimic | None = None


class Description:
    """`links` and `joints` are ordered depth first from `root`, so each comes after its parent.

    `warnings` are the likely mistakes of the file that it was loaded from, each with its place in that file.
    """

    def __init__(self, robot: Element, label: str, warnings: Iterable[str] = ()) -> None:
        self.element = robot
        self.label = label
        self.warnings = list(warnings)
        try:
            if robot.tag != "robot":
                raise ModelError(f"the root element is <{robot.tag}>, and a URDF's is <robot>")
            links = _by_name(robot, "link")
            if not links:
                raise ModelError("has no <link>")
            joints = {name: _read_joint(name, element, links) for name, element in _by_name(robot, "joint").items()}
            self.root, self.joints = _sort_into_tree(list(links), joints)
            _check_mimics(joints)
        except ModelError as error:
            raise ModelError(f"{label}: {error}") from None
        self.links = [self.root, *(joint.child for joint in self.joints.values())]
        self.joint_above = {joint.child: joint for joint in self.joints.values()}

    @classmethod
    def load(cls, source: PathLike, xacro_args: Mapping[str, object] | None = None) -> "Description":
        """From a URDF or xacro file, or a string of either. The limits on size apply here."""
        xml = load_xml(source, xacro_args)
        _check_link_count(xml)
        findings = spelling_findings(xml.root) if xml.root.tag == "robot" else ()
        try:
            description = cls(xml.root, xml.label)
        except ModelError as error:
            # A misspelt <joint> or <limit> is missed elsewhere, and that alone would not lead to it.
            causes = [_in_words(finding, xml) for finding in itertools.islice(findings, _MAX_WARNINGS_IN_AN_ERROR)]
            raise ModelError("\n  ".join([str(error), *causes])) from None
        findings = itertools.chain(findings, unit_findings(xml.root, description._moving_links()))
        description.warnings = [_in_words(finding, xml) for finding in itertools.islice(findings, MAX_WARNINGS)]
        if next(findings, None):
            description.warnings.append(f"{xml.label}: has more warnings than these {MAX_WARNINGS}")
        return description

    def rewritten(self, robot: Element) -> "Description":
        """The description of an edited copy of `element`, with the same label and warnings."""
        return Description(robot, self.label, self.warnings)

    def xml(self) -> str:
        return tostring(self.element, encoding="unicode")

    def require_link(self, link: str, role: str) -> None:
        if link != self.root and link not in self.joint_above:
            base, tip = guess_chain(self)
            guess = f"the arm seems to go from '{base}' to '{tip}'; " if base != tip else ""
            raise ModelError(
                f"{self.label}: the {role} '{link}' is not a link; {guess}{choices(str(link), self.links)}"
            )

    def joints_down_to(self, link: str) -> list[Joint]:
        path = []
        while link != self.root:
            path.append(self.joint_above[link])
            link = path[-1].parent
        return path[::-1]

    def _moving_links(self) -> set[str]:
        moving: set[str] = set()
        for joint in self.joints.values():
            if joint.type != "fixed" or joint.parent in moving:
                moving.add(joint.child)
        return moving


def numbers(element: Element | None, attribute: str, default: tuple[float, ...]) -> tuple[float, ...]:
    text = None if element is None else element.get(attribute)
    if element is None or text is None or not text.strip():
        return default
    try:
        values = tuple(to_number(word) for word in text.split())
        if len(values) != len(default):
            raise ValueError(f"it must hold {len(default)} numbers")
        if element.tag != "limit" and max(map(abs, values)) > MAX_VALUE:
            raise ValueError(f"numbers must be within {MAX_VALUE:g}")
    except ValueError as error:
        raise ModelError(f'<{element.tag} {attribute}="{text[:80]}">: {error}') from None
    return values


def origin_of(element: Element) -> np.ndarray:
    origin, zeros = element.find("origin"), (0.0, 0.0, 0.0)
    return from_xyz_rpy(*numbers(origin, "xyz", zeros), *numbers(origin, "rpy", zeros))


def _check_link_count(xml: XmlSource) -> None:
    added = {joint.get("name") for joint in xml.root.findall("joint")}.intersection(_ADDED_JOINTS)
    count = len(xml.root.findall("link")) - len(added)
    if count > MAX_LINKS:
        raise ModelError(f"{xml.label}: has {count} links; from 1 to {MAX_LINKS} are accepted")


def _in_words(finding: Finding, xml: XmlSource) -> str:
    places = [xml.label]
    if finding.element in xml.lines:
        places.append(f"line {xml.lines[finding.element]}")
    if name := finding.owner.get("name"):
        places.append(f"{finding.owner.tag.lower():.40} {name!r:.80}")
    return ": ".join([*places, finding.problem])


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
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
    try:
        kind = element.get("type", "").strip()
        if kind not in JOINT_TYPES:
            raise ModelError(f"the type '{kind}' is unknown; {choices(kind, JOINT_TYPES)}")
        parent, child = _linked(element, "parent", links), _linked(element, "child", links)
        if kind in ("fixed", "floating", "spherical"):
            return Joint(name, kind, parent, child, origin_of(element))
        axis = np.array(numbers(element.find("axis"), "xyz", (1.0, 0.0, 0.0)))
        length = math.hypot(*axis)
        if length < 1e-9:
            raise ModelError("<axis> is zero; it must give a direction")
        limits, mimic = _read_limits(kind, element.find("limit")), _read_mimic(element.find("mimic"))
        return Joint(name, kind, parent, child, origin_of(element), axis / length, *limits, mimic)
    except ModelError as error:
        raise ModelError(f"joint '{name}': {error}") from None


def _linked(joint: Element, role: str, links: Mapping[str, Element]) -> str:
    element = joint.find(role)
    if element is None:
        raise ModelError(f'has no <{role} link="...">')
    link = element.get("link", "").strip()
    if link not in links:
        raise ModelError(f"the {role} '{link}' is not a link; {choices(link, links)}")
    return link


def _read_limits(kind: str, limit: Element | None) -> tuple[float, float, float]:
    (speed,) = numbers(limit, "velocity", (0.0,))
    speed = speed if speed > 0.0 else math.inf  # exporters write 0 for "not known"
    if kind in ("continuous", "planar"):
        return -math.inf, math.inf, speed
    if limit is None:
        raise ModelError(f"a {kind} joint needs a <limit>; a joint that turns freely has the type 'continuous'")
    (lower,), (upper,) = numbers(limit, "lower", (0.0,)), numbers(limit, "upper", (0.0,))
    if lower > upper:
        raise ModelError(f"<limit> has lower {lower:g} above upper {upper:g}")
    return lower if lower > -MAX_VALUE else -math.inf, upper if upper < MAX_VALUE else math.inf, speed


def _read_mimic(mimic: Element | None) -> Mimic | None:
    if mimic is None:
        return None
    (multiplier,), (offset,) = numbers(mimic, "multiplier", (1.0,)), numbers(mimic, "offset", (0.0,))
    return Mimic(mimic.get("joint", "").strip(), multiplier, offset)


def _sort_into_tree(links: list[str], joints: Mapping[str, Joint]) -> tuple[str, dict[str, Joint]]:
    above: dict[str, Joint] = {}
    below: dict[str, list[Joint]] = {link: [] for link in links}
    for joint in joints.values():
        if joint.child in above:
            raise ModelError(
                f"joints '{above[joint.child].name}' and '{joint.name}' both have the child '{joint.child}', "
                "which closes a loop; a URDF must be a tree"
            )
        above[joint.child] = joint
        below[joint.parent].append(joint)
    roots = [link for link in links if link not in above]
    if len(roots) > 1:
        raise ModelError(f"links '{roots[0]}' and '{roots[1]}' both lack a parent joint; only the root may")
    ordered: dict[str, Joint] = {}
    waiting = below[roots[0]][::-1] if roots else []
    while waiting:
        joint = waiting.pop()
        ordered[joint.name] = joint
        waiting += below[joint.child][::-1]
    if len(ordered) < len(joints):
        joint = next(joint for joint in joints.values() if joint.name not in ordered)
        for _ in joints:  # climb from below the loop into it
            joint = above[joint.parent]
        raise ModelError(f"joint '{joint.name}' is part of a loop; a URDF must be a tree")
    return roots[0], ordered


def _check_mimics(joints: Mapping[str, Joint]) -> None:
    leaders = dict.fromkeys(name for name, joint in joints.items() if joint.type in SINGLE_AXIS)
    sound: set[str] = set()
    for joint in joints.values():
        followed: set[str] = set()
        while joint.mimic and joint.name not in sound:
            if joint.name in followed:
                raise ModelError(f"joint '{joint.name}' mimics itself, directly or through others")
            if joint.name not in leaders:
                raise ModelError(f"joint '{joint.name}': a {joint.type} joint cannot mimic")
            if joint.mimic.joint not in leaders:
                leader = joint.mimic.joint
                raise ModelError(f"joint '{joint.name}' cannot mimic '{leader}'; {choices(leader, leaders)}")
            followed.add(joint.name)
            joint = joints[joint.mimic.joint]
        sound |= followed
