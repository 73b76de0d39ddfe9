"""`Multibody`: a URDF's links and joints, reduced to the moving bodies that compiled code works on.

Links that are fixed to each other become one body. A planar or floating joint becomes a chain of bodies with one
elementary joint each. Each body's frame is turned so that its joint's axis is z.
"""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import ModelError, choices
from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.mimic_joints import leader_of
from ur5e_ik.model.urdf import Description, Joint, Mimic
from ur5e_ik.numerics.poses import inverse, with_z_along

_X_AXIS, _Y_AXIS, _Z_AXIS = np.eye(3)
# The coordinates of a spherical joint: each one's suffix, and its value for no rotation.
_NEUTRAL_QUATERNION = {"/qx": 0.0, "/qy": 0.0, "/qz": 0.0, "/qw": 1.0}


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid body, with the elementary joint that connects it to its parent.

    The joint's value is multiplier * q[coordinate] + offset, which is just q[coordinate] unless it mimics another.
    """

    joint_type: int  # a JointType
    parent: int  # an index in `Multibody.bodies`
    origin: np.ndarray  # 4x4: the body's pose in its parent when the joint's value is zero
    coordinate: int = 0  # the joint's first index in q
    dof: int = 0  # the joint's first index in a velocity
    multiplier: float = 1.0
    offset: float = 0.0  # rad or m


@dataclass(frozen=True, eq=False)
class Attachment:
    """A frame that is fixed to a body."""

    body: int  # an index in `Multibody.bodies`
    offset: np.ndarray  # 4x4: the frame's pose in the body


class _ElementaryJoint(NamedTuple):
    """One of the revolute, prismatic or spherical joints that a URDF joint is made of."""

    type: int  # a JointType
    axis: np.ndarray  # a unit vector in the URDF joint's frame
    suffix: str = ""  # what its coordinate's name has after the URDF joint's name


class Multibody:
    """The part of a description that one robot is made of, as a tree of bodies with numbered coordinates.

    That is the chain from the link `base` to the link `tip`, and every link that those joints move. `base=None` is the
    description's root, and `tip=None` takes all that hangs from the base. Raises ModelError if there is no such chain.

    A robot with several arms has `hands`: the link at the end of each, by the hand's name. The first is fixed to the
    tip, and the chains to the others follow its own in q.

    Attributes, with one entry for each coordinate of a configuration q:
        names: The joint's name, with a suffix such as `/x` where a joint has several coordinates.
        lower, upper: The position limits, in rad or m. They may be infinite.
        speed: The velocity limit, in rad/s or m/s. It may be infinite.
        neutral: The value within the limits that is nearest to no motion.
        periodic: Whether adding a whole turn leaves every link where it is.

    Other attributes:
        bodies: The base, and then each moving body after its parent.
        coordinate_of_dof: For each degree of freedom (dof), its index in q, or -1 for those of a spherical joint.
        dofs_of: The dofs of each independent joint, by its name.
        joint_frames: The frame of each moving joint, mimic joints included, by its name.
        links: The frame of each link, by its name.
        tip: The tip's frame, or the base's if there is no tip.
        other_tips: The frame of each hand but the first, by its name.
    """

    def __init__(
        self, description: Description, base: str | None, tip: str | None, hands: Mapping[str, str] | None = None
    ) -> None:
        self.description = description
        self.base_link = description.root if base is None else base
        self.tip_link = tip
        self.hands = dict(hands or {})
        description.require_link(self.base_link, "base")

        self.names: list[str] = []
        self.lower: list[float] = []
        self.upper: list[float] = []
        self.speed: list[float] = []
        self.neutral: list[float] = []
        self.periodic: list[bool] = []
        self.bodies = [Body(JointType.REVOLUTE, parent=0, origin=np.eye(4))]  # the base's joint is never used
        self.coordinate_of_dof: list[int] = []
        self.dofs_of: dict[str, range] = {}
        self.joint_frames: dict[str, Attachment] = {}
        self._first_coordinate: dict[str, int] = {}  # of each independent joint

        anchor, X_anchor_base = self._anchor()
        self.links = {anchor: Attachment(0, inverse(X_anchor_base))}
        for end in (tip, *self.hands.values()):
            for joint in self._moving_joints(anchor, end):
                self._add_coordinates(description.joints[leader_of(description, joint).joint])
        for joint in description.joints.values():
            if joint.parent in self.links and self._is_determined(joint):
                self._attach_child(joint)
        self.tip = self.links[self.base_link if tip is None else tip]
        self.other_tips = {name: self.links[link] for name, link in list(self.hands.items())[1:]}
        self.neutral = np.clip(self.neutral, self.lower, self.upper).tolist()

    def attachment(self, link: str) -> Attachment:
        """The frame of a link. Raises ModelError, with the valid names, if this robot does not have it."""
        if link in self.links:
            return self.links[link]
        if self.description.has_link(link):
            problem = "hangs on joints outside this robot (tip=None loads them all)"
        else:
            problem = "is unknown"
        raise ModelError(f"the link '{link}' {problem}; {choices(str(link), self.links)}")

    @cached_property
    def reach(self) -> tuple[np.ndarray, float]:
        """A sphere that the tip stays in: its centre, which is the first joint's origin in the base, and radius in m.

        The radius is that of the links laid end to end, with the travel of every prismatic joint. That is counted from
        zero if the joint's range lacks it.
        """
        radius = math.hypot(*self.tip.offset[:3, 3])
        body = self.bodies[self.tip.body]
        while True:
            if body.joint_type == JointType.PRISMATIC:
                low, high = self.range_of(body)
                radius += max(high, 0.0) - min(low, 0.0)
            if body.parent == 0:
                return body.origin[:3, 3], radius
            radius += math.hypot(*body.origin[:3, 3])
            body = self.bodies[body.parent]

    def range_of(self, body: Body) -> tuple[float, float]:
        """The least and the greatest value of a body's revolute or prismatic joint, in rad or m."""
        if not body.multiplier:
            return body.offset, body.offset
        limits = (self.lower[body.coordinate], self.upper[body.coordinate])
        low, high = sorted(body.multiplier * limit + body.offset for limit in limits)
        return low, high

    def with_tip(self, link: str, moving: Sequence[int], q: np.ndarray) -> "Multibody":
        """The same bodies with another tip, and with only the coordinates that are `moving`. The rest are held at `q`.

        A body that is held has a multiplier of 0, and its joint's value as its offset. No joint may be spherical.
        """
        index_of = {coordinate: index for index, coordinate in enumerate(moving)}

        def kept(values: list) -> list:
            return [values[coordinate] for coordinate in moving]

        def renumbered(body: Body) -> Body:
            if body.coordinate in index_of:
                return replace(body, coordinate=index_of[body.coordinate], dof=index_of[body.coordinate])
            value = body.multiplier * float(q[body.coordinate]) + body.offset
            return replace(body, coordinate=0, dof=0, multiplier=0.0, offset=value)

        part = copy.copy(self)
        vars(part).pop("reach", None)
        part.tip_link = link
        part.tip = self.links[link]
        part.hands = {}
        part.other_tips = {}
        part.names = kept(self.names)
        part.lower = kept(self.lower)
        part.upper = kept(self.upper)
        part.speed = kept(self.speed)
        part.neutral = kept(self.neutral)
        part.periodic = kept(self.periodic)
        part.bodies = [self.bodies[0], *map(renumbered, self.bodies[1:])]
        part.coordinate_of_dof = list(range(len(moving)))
        part.dofs_of = {name: range(index, index + 1) for index, name in enumerate(part.names)}
        part.joint_frames = {
            name: frame for name, frame in self.joint_frames.items() if self.bodies[frame.body].coordinate in index_of
        }
        return part

    def coordinates_above(self, frame: Attachment) -> set[int]:
        """Those that move a frame."""
        coordinates = set()
        body = frame.body
        while body > 0:
            coordinates.add(self.bodies[body].coordinate)
            body = self.bodies[body].parent
        return coordinates

    def own_coordinates(self, hand: str) -> list[int]:
        """Those that move this hand and no other: its arm's, without a torso's."""
        above = {name: self.coordinates_above(self.links[link]) for name, link in self.hands.items()}
        return sorted(above.pop(hand).difference(*above.values()))

    def _anchor(self) -> tuple[str, np.ndarray]:
        """The highest link that the base is fixed to, and the base's pose in it.

        Starting from there lets a side branch, such as UR's `base`, be the base.
        """
        link = self.base_link
        X_link_base = np.eye(4)
        joint = self.description.joint_above.get(link)
        while joint is not None and joint.type == "fixed":
            link = joint.parent
            X_link_base = joint.origin @ X_link_base
            joint = self.description.joint_above.get(link)
        return link, X_link_base

    def _moving_joints(self, anchor: str, tip: str | None) -> list[Joint]:
        """The joints that are not fixed from the anchor down to a tip, or to every leaf if there is no tip."""
        description = self.description
        if tip is None:
            candidates = list(description.joints.values())
        else:
            description.require_link(tip, "tip")
            candidates = description.joints_down_to(tip)

        joints = []
        links_below = {anchor}
        for joint in candidates:
            if joint.parent in links_below:
                links_below.add(joint.child)
                joints.append(joint)
        if tip is not None and tip not in links_below:
            raise ModelError(f"{description.label}: the tip '{tip}' is not below the base '{self.base_link}'")
        return [joint for joint in joints if joint.type != "fixed"]

    def _is_determined(self, joint: Joint) -> bool:
        """Whether this robot's coordinates say where the joint is."""
        return joint.type == "fixed" or leader_of(self.description, joint).joint in self.dofs_of

    def _add_coordinates(self, joint: Joint) -> None:
        """Give an independent joint its places in q and in a velocity, unless it has them already."""
        if joint.name in self.dofs_of:
            return
        self._first_coordinate[joint.name] = len(self.names)
        first_dof = len(self.coordinate_of_dof)
        for elementary in _elementary_joints(joint):
            if elementary.type == JointType.SPHERICAL:
                self.coordinate_of_dof += [-1, -1, -1]
                for suffix, neutral in _NEUTRAL_QUATERNION.items():
                    self._add_coordinate(joint, suffix, neutral, is_periodic=False)
            else:
                self.coordinate_of_dof.append(len(self.names))
                self._add_coordinate(joint, elementary.suffix, 0.0, is_periodic=elementary.type == JointType.REVOLUTE)
        self.dofs_of[joint.name] = range(first_dof, len(self.coordinate_of_dof))

    def _add_coordinate(self, joint: Joint, suffix: str, neutral: float, is_periodic: bool) -> None:
        self.names.append(joint.name + suffix)
        self.lower.append(joint.lower)
        self.upper.append(joint.upper)
        self.speed.append(joint.speed)
        self.neutral.append(neutral)
        self.periodic.append(is_periodic)

    def _attach_child(self, joint: Joint) -> None:
        """Give a joint's child link its frame: on the parent link's body if the joint is fixed, or on a new one."""
        parent = self.links[joint.parent]
        frame = Attachment(parent.body, parent.offset @ joint.origin)
        if joint.type != "fixed":
            frame = self._add_bodies(joint, frame)
            self.joint_frames[joint.name] = frame
        self.links[joint.child] = frame

    def _add_bodies(self, joint: Joint, frame: Attachment) -> Attachment:
        """Add a body for each elementary joint of a moving joint at `frame`. Returns that frame on the last of them."""
        leader = leader_of(self.description, joint)
        first_coordinate = self._first_coordinate[leader.joint]
        first_dof = self.dofs_of[leader.joint].start
        if joint.mimic:
            self._restrict_leader(first_coordinate, joint, leader)
        for index, elementary in enumerate(_elementary_joints(joint)):
            X_joint_body = with_z_along(elementary.axis)
            body = Body(
                joint_type=elementary.type,
                parent=frame.body,
                origin=frame.offset @ X_joint_body,
                coordinate=first_coordinate + index,
                dof=first_dof + index,
                multiplier=leader.multiplier,
                offset=leader.offset,
            )
            self.bodies.append(body)
            frame = Attachment(len(self.bodies) - 1, X_joint_body.T)  # a pure rotation's inverse is its transpose
        return frame

    def _restrict_leader(self, coordinate: int, follower: Joint, leader: Mimic) -> None:
        """Narrow the limits of a leader's coordinate, so that a joint that mimics it stays within its own."""
        self.periodic[coordinate] = False
        if leader.multiplier == 0.0:
            return
        ends = sorted((limit - leader.offset) / leader.multiplier for limit in (follower.lower, follower.upper))
        lower = max(self.lower[coordinate], ends[0])
        upper = min(self.upper[coordinate], ends[1])
        # Grippers often give a mirrored finger its leader's limits, which would leave no range at all.
        if lower < upper:
            self.lower[coordinate] = lower
            self.upper[coordinate] = upper
        self.speed[coordinate] = min(self.speed[coordinate], follower.speed / abs(leader.multiplier))


def _elementary_joints(joint: Joint) -> list[_ElementaryJoint]:
    """The chain that does what a moving URDF joint does, from the parent to the child."""
    if joint.type == "planar":
        plane = with_z_along(joint.axis)
        return [
            _ElementaryJoint(JointType.PRISMATIC, plane[:3, 0], "/x"),
            _ElementaryJoint(JointType.PRISMATIC, plane[:3, 1], "/y"),
            _ElementaryJoint(JointType.REVOLUTE, joint.axis, "/angle"),
        ]
    if joint.type == "floating":
        return [
            _ElementaryJoint(JointType.PRISMATIC, _X_AXIS, "/x"),
            _ElementaryJoint(JointType.PRISMATIC, _Y_AXIS, "/y"),
            _ElementaryJoint(JointType.PRISMATIC, _Z_AXIS, "/z"),
            _ElementaryJoint(JointType.SPHERICAL, _Z_AXIS),
        ]
    if joint.type == "spherical":
        return [_ElementaryJoint(JointType.SPHERICAL, _Z_AXIS)]
    if joint.type == "prismatic":
        return [_ElementaryJoint(JointType.PRISMATIC, joint.axis)]
    return [_ElementaryJoint(JointType.REVOLUTE, joint.axis)]
