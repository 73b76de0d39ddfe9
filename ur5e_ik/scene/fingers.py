"""`Fingers`: the collision bodies of links that the arm carries on joints of their own.

Such a link is fixed to the arm with a shape that contains it at every position that its joint may have. For the joint
that `gripper_joint` names, that is narrowed to an `Opening`. Each opening's bodies are made ahead, so that following
the gripper costs a tick little.
"""

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.link_shape import LinkShape
from ur5e_ik.collision.shapes import CollisionBody, capsule_body
from ur5e_ik.collision.swept_shape import swept_shape
from ur5e_ik.model.finger_linkage import linkage_of
from ur5e_ik.model.mimic_joints import leader_of
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.side_joints import SideLink, poses_of, range_of, side_links
from ur5e_ik.settings import Settings

_STEPS = 8  # into which the gripper's joint's travel is divided
_SAMPLES_PER_STEP = 8
# In steps. An opening is chosen with the first to spare, and kept until it has the second, so that noise changes none.
_SPARE = 0.1
_MAX_SPARE = 0.4


class Opening(NamedTuple):
    """Where the gripper's joint may be: between two marks, from 0 for open to `_STEPS` for closed."""

    first: int
    last: int

    @classmethod
    def about(cls, low: float, high: float, spare: float) -> "Opening":
        first = min(max(math.floor(low - spare), 0), _STEPS - 1)
        return cls(first, min(max(math.ceil(high + spare), first + 1), _STEPS))

    def contains(self, other: "Opening") -> bool:
        return self.first <= other.first and other.last <= self.last


class Fingers:
    """It never changes. `shapes` are those of a robot's links, each in its own frame.

    Attributes:
        anywhere: A body for each link that one joint outside the chain moves, which holds wherever that joint is.
        unplaced: The links that are taken at their joints' zero: the arm does not carry them, or several joints move
            them.
    """

    def __init__(self, multibody: Multibody, shapes: Mapping[str, LinkShape], settings: Settings) -> None:
        self._multibody = multibody
        self._linkage = linkage_of(settings.gripper_stroke, settings.gripper_closed_position)
        self.anywhere: dict[str, CollisionBody] = {}
        self.unplaced: list[str] = []
        self._by_opening: dict[Opening, dict[str, CollisionBody]] = {}

        description = multibody.description
        names = (settings.joint_prefix + settings.gripper_joint, settings.gripper_joint)
        joint = next((description.joints[name] for name in names if name in description.joints), None)
        drive = None if joint is None else leader_of(description, joint)
        travel = np.linspace(0.0, settings.gripper_closed_position, _STEPS * _SAMPLES_PER_STEP + 1)
        for name, link in side_links(multibody).items():
            if name not in shapes:
                continue
            limits = None if link.leader is None else range_of(description.joints[link.leader])
            if limits is None or multibody.links[link.anchor].body == 0:
                self.unplaced.append(name)
                continue
            poses = poses_of(description, link, np.linspace(*limits, len(travel)))
            self.anywhere[name] = self._body(name, link, shapes[name], poses)
            if drive is not None and drive.joint == link.leader and drive.multiplier:
                poses = poses_of(description, link, (travel - drive.offset) / drive.multiplier)
                for first, last in itertools.combinations(range(_STEPS + 1), 2):
                    within = poses[first * _SAMPLES_PER_STEP : last * _SAMPLES_PER_STEP + 1]
                    bodies = self._by_opening.setdefault(Opening(first, last), {})
                    bodies[name] = self._body(name, link, shapes[name], within)

    @property
    def are_followed(self) -> bool:
        """Whether the gripper's joint moves any of them."""
        return bool(self._by_opening)

    def bodies(self, opening: Opening | None) -> dict[str, CollisionBody]:
        """By their links' names. No opening is one that is not known."""
        return self.anywhere if opening is None else self.anywhere | self._by_opening[opening]

    def opening_for(self, narrowest: float, widest: float, present: Opening | None) -> Opening:
        """For fingers that are between two widths, in m. It is the `present` one, as long as that suits."""
        steps_per_unit = _STEPS / self._linkage.closed_position
        low = steps_per_unit * self._linkage.position(widest)
        high = steps_per_unit * self._linkage.position(narrowest)
        is_enough = present is not None and present.first <= low and min(high, _STEPS) <= present.last
        if present is not None and is_enough and Opening.about(low, high, _MAX_SPARE).contains(present):
            return present
        return Opening.about(low, high, _SPARE)

    def _body(self, name: str, link: SideLink, shape: LinkShape, poses: np.ndarray) -> CollisionBody:
        swept = swept_shape(shape, poses)
        return capsule_body(name, name, self._multibody.links[link.anchor], swept.capsules, swept.boxes)
