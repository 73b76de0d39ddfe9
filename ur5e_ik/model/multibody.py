"""Flattens a description into the moving bodies that the kernels work on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ur5e_ik.errors import ModelError, choices
from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.urdf import Description, Joint, Mimic
from ur5e_ik.numerics.poses import inverse, with_z_along

_X, _Y, _Z = np.eye(3)


@dataclass(frozen=True, eq=False)
class Body:
    """Its joint's value is multiplier * q[coordinate] + offset."""

    motion: int
    parent: int
    origin: np.ndarray
    coordinate: int = 0
    freedom: int = 0
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Attachment:
    """A frame fixed to a body."""

    body: int
    offset: np.ndarray


class Multibody:
    """The chain from `base` to `tip`, or with no tip all that hangs from `base`, and every link that it moves."""

    def __init__(self, description: Description, base: str | None, tip: str | None) -> None:
        self.description, self.tip_link = description, tip
        self.base_link = description.root if base is None else base
        description.require_link(self.base_link, "base")
        self.names: list[str] = []
        self.lower: list[float] = []
        self.upper: list[float] = []
        self.speed: list[float] = []
        self.neutral: list[float] = []
        self.periodic: list[bool] = []
        self.coordinate_of: list[int] = []  # by freedom; -1 for a ball's
        self.freedoms_of: dict[str, range] = {}
        self.centres: dict[str, Attachment] = {}
        self.bodies = [Body(JointType.REVOLUTE, 0, np.eye(4))]
        self._first_coordinate: dict[str, int] = {}
        self._leaders: dict[str, Mimic] = {}

        anchor, X_anchor_base = self._anchor()
        self.links = {anchor: Attachment(0, inverse(X_anchor_base))}
        for joint in self._moving_joints(anchor):
            self._declare(description.joints[self._leader(joint).joint])
        for joint in description.joints.values():
            if joint.parent in self.links and (joint.type == "fixed" or self._leader(joint).joint in self.freedoms_of):
                self._attach(joint)
        self.tip = self.links[self.base_link if tip is None else tip]
        self.neutral = np.clip(self.neutral, self.lower, self.upper).tolist()

    def attachment(self, link: str) -> Attachment:
        if link not in self.links:
            known = link in self.description.joint_above or link == self.description.root
            problem = "hangs on joints outside this robot (tip=None loads them all)" if known else "is unknown"
            raise ModelError(f"the link '{link}' {problem}; {choices(str(link), self.links)}")
        return self.links[link]

    @cached_property
    def reach(self) -> tuple[np.ndarray, float]:
        """The first joint's origin in the base, and how far the tip gets from it, in m: the links between the two laid
        end to end, with the travel of every sliding joint."""
        length = math.hypot(*self.tip.offset[:3, 3])
        body = self.bodies[self.tip.body]
        while True:
            if body.motion == JointType.PRISMATIC:
                length += abs(body.multiplier) * (self.upper[body.coordinate] - self.lower[body.coordinate])
            if body.parent == 0:
                return body.origin[:3, 3], length
            length += math.hypot(*body.origin[:3, 3])
            body = self.bodies[body.parent]

    def _anchor(self) -> tuple[str, np.ndarray]:
        """The highest link that the base is fixed to, so that a side branch such as UR's `base` can be the base."""
        link, X_link_base = self.base_link, np.eye(4)
        while (joint := self.description.joint_above.get(link)) and joint.type == "fixed":
            link, X_link_base = joint.parent, joint.origin @ X_link_base
        return link, X_link_base

    def _moving_joints(self, anchor: str) -> list[Joint]:
        description, joints = self.description, []
        if self.tip_link is not None:
            description.require_link(self.tip_link, "tip")
        below = {anchor}
        for joint in description.joints_down_to(self.tip_link) if self.tip_link else description.joints.values():
            if joint.parent in below:
                below.add(joint.child)
                joints.append(joint)
        if self.tip_link is not None and self.tip_link not in below:
            raise ModelError(f"{description.label}: the tip '{self.tip_link}' is not below the base '{self.base_link}'")
        return [joint for joint in joints if joint.type != "fixed"]

    def _leader(self, joint: Joint) -> Mimic:
        """The independent joint that moves this one: itself, unless it mimics."""
        followers = []
        while joint.mimic and joint.name not in self._leaders:
            followers.append((joint.name, joint.mimic))
            joint = self.description.joints[joint.mimic.joint]
        leader = self._leaders.get(joint.name, Mimic(joint.name, 1.0, 0.0))
        for name, mimic in reversed(followers):
            leader = Mimic(
                leader.joint, mimic.multiplier * leader.multiplier, mimic.multiplier * leader.offset + mimic.offset
            )
            self._leaders[name] = leader
        return leader

    def _declare(self, joint: Joint) -> None:
        if joint.name in self.freedoms_of:
            return
        self._first_coordinate[joint.name], first_freedom = len(self.names), len(self.coordinate_of)
        for motion, _, suffix in _motions(joint):
            if motion == JointType.SPHERICAL:
                self.coordinate_of += [-1] * 3
                for part, neutral in zip("xyzw", (0.0, 0.0, 0.0, 1.0), strict=True):
                    self._add_coordinate(joint, f"/q{part}", neutral, False)
            else:
                self.coordinate_of.append(len(self.names))
                self._add_coordinate(joint, suffix, 0.0, motion == JointType.REVOLUTE)
        self.freedoms_of[joint.name] = range(first_freedom, len(self.coordinate_of))

    def _add_coordinate(self, joint: Joint, suffix: str, neutral: float, periodic: bool) -> None:
        self.names.append(joint.name + suffix)
        self.lower.append(joint.lower)
        self.upper.append(joint.upper)
        self.speed.append(joint.speed)
        self.neutral.append(neutral)
        self.periodic.append(periodic)

    def _attach(self, joint: Joint) -> None:
        above = self.links[joint.parent]
        body, offset = above.body, above.offset @ joint.origin
        if joint.type != "fixed":
            leader = self._leader(joint)
            coordinate, freedom = self._first_coordinate[leader.joint], self.freedoms_of[leader.joint].start
            if joint.mimic:
                self._restrict_leader(coordinate, joint, leader)
            for index, (motion, axis, _) in enumerate(_motions(joint)):
                aligned = with_z_along(axis)
                indices = (coordinate + index, freedom + index)
                self.bodies.append(Body(motion, body, offset @ aligned, *indices, leader.multiplier, leader.offset))
                body, offset = len(self.bodies) - 1, aligned.T
            self.centres[joint.name] = Attachment(body, offset)
        self.links[joint.child] = Attachment(body, offset)

    def _restrict_leader(self, coordinate: int, follower: Joint, leader: Mimic) -> None:
        self.periodic[coordinate] = False
        if leader.multiplier == 0.0:
            return
        ends = sorted((limit - leader.offset) / leader.multiplier for limit in (follower.lower, follower.upper))
        lower, upper = max(self.lower[coordinate], ends[0]), min(self.upper[coordinate], ends[1])
        # Grippers often give a mirrored finger its leader's limits, which would leave no range at all.
        if lower < upper:
            self.lower[coordinate], self.upper[coordinate] = lower, upper
        self.speed[coordinate] = min(self.speed[coordinate], follower.speed / math.fabs(leader.multiplier))


def _motions(joint: Joint) -> Iterator[tuple[int, np.ndarray, str]]:
    """The simple motions that make up a joint: each one's kind, axis and the suffix of its coordinate's name."""
    if joint.type == "planar":
        plane = with_z_along(joint.axis)
        yield from ((JointType.PRISMATIC, plane[:3, 0], "/x"), (JointType.PRISMATIC, plane[:3, 1], "/y"))
        yield JointType.REVOLUTE, joint.axis, "/angle"
    elif joint.type in ("floating", "spherical"):
        if joint.type == "floating":
            yield from (
                (JointType.PRISMATIC, _X, "/x"),
                (JointType.PRISMATIC, _Y, "/y"),
                (JointType.PRISMATIC, _Z, "/z"),
            )
        yield JointType.SPHERICAL, _Z, ""
    else:
        yield JointType.PRISMATIC if joint.type == "prismatic" else JointType.REVOLUTE, joint.axis, ""
