"""The shapes of the links, the tool and what it holds, and which of them could hit each other."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ur5e_ik.collision.collision_model import CollisionModel
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.link_capsules import link_capsules, link_frames, links_that_never_touch
from ur5e_ik.collision.planes import guarded_points
from ur5e_ik.collision.shapes import CollisionBody, capsule_body
from ur5e_ik.errors import choices
from ur5e_ik.model.kinematics import Kinematics
from ur5e_ik.model.mounting import TCP
from ur5e_ik.model.multibody import Attachment, Multibody
from ur5e_ik.settings import ARM_SHAPES, Settings

MAX_SELF_PAIRS = 200_000
_STICK_RADIUS = 0.005
_SAMPLES, _ALWAYS = 100, 0.95


class ArmShapes:
    """`parts` are `solids`, then `fallback_capsules` for a moving link or tool with no shape, then `points`."""

    def __init__(self, kinematics: Kinematics, multibody: Multibody, settings: Settings) -> None:
        self._multibody, self._settings = multibody, settings
        frames = link_frames(multibody)
        for link in settings.link_capsules:
            if link not in frames:
                raise settings.error(f"link_capsules.{link}", f"there is no such link; {choices(link, frames)}")
        from_urdf = link_capsules(multibody.description, frames.keys() - settings.link_capsules.keys())
        capsules = {**from_urdf, **settings.link_capsules}
        links = [
            capsule_body(n, "the tool" if n == TCP else n, frames[n], capsules[n]) for n in frames if n in capsules
        ]
        held = [
            capsule_body(name, f"the held object '{name}'", multibody.tip, values)
            for name, values in settings.held_objects.items()
        ]
        self.solids, self.fallback_capsules = links + held, self._sticks(links)
        self.points = _without_twin(guarded_points(multibody))
        self.parts = self.solids + self.fallback_capsules + self.points
        self.link_names = list(frames)
        self.self_pairs = self._self_pairs(kinematics, len(links)) if settings.self_collision else []

    def suits(self, settings: Settings) -> bool:
        return not settings.differs(self._settings, ARM_SHAPES)

    def _sticks(self, links: list[CollisionBody]) -> list[CollisionBody]:
        """From each bare link's joint to the next, and from the last shape to a tool point outside it."""
        multibody = self._multibody
        shaped_bodies = {part.body for part in links}
        next_joints = defaultdict(list)  # by body: where they are on it
        for body in multibody.bodies:
            next_joints[body.parent].append(body.origin[:3, 3])
        fallback_capsules = []
        for joint, centre in multibody.centres.items():
            if centre.body not in shaped_bodies:
                ends = next_joints[centre.body] + [multibody.tip.offset[:3, 3]] * (multibody.tip.body == centre.body)
                link, frame = multibody.description.joints[joint].child, Attachment(centre.body, np.eye(4))
                rows = [(0, 0, 0, *end, _STICK_RADIUS) for end in ends[:8] or [np.zeros(3)]]
                fallback_capsules.append(capsule_body(link, link, frame, rows))
        on_tip = [part for part in links if part.body == multibody.tip.body]
        if len(on_tip) == 1 and on_tip[0].name != multibody.tip_link and multibody.tip_link is not None:
            start = np.linalg.solve(multibody.tip.offset, (0.0, 0.0, 0.0, 1.0))[:3]
            if np.linalg.norm(start) > _STICK_RADIUS:
                fallback_capsules.append(
                    capsule_body(multibody.tip_link, "the tool", multibody.tip, (*start, 0, 0, 0, _STICK_RADIUS))
                )
        return fallback_capsules

    def _self_pairs(self, kinematics: Kinematics, link_count: int) -> list[tuple[int, int]]:
        """Without links that share a joint, and whatever else touches in nearly every posture."""
        multibody = self._multibody
        candidates = list(itertools.islice(self._pairs_that_move_apart(link_count), MAX_SELF_PAIRS + 1))
        if len(candidates) > MAX_SELF_PAIRS:
            raise self._settings.error(
                "self_collision",
                f"the shapes of {multibody.description.label} make over {MAX_SELF_PAIRS} pairs to check against "
                "each other; set it to false, or give fewer links a shape",
            )
        apart = {
            pair
            for pair in links_that_never_touch(multibody.description)
            if self._settings.link_capsules.keys().isdisjoint(pair)
        }
        pairs = [
            (i, j) if self.solids[i].body > self.solids[j].body else (j, i)  # the outer part first
            for i, j in sorted(candidates)
            if frozenset((self.solids[i].name, self.solids[j].name)) not in apart
        ]
        if not pairs:
            return []
        query = DistanceQuery(CollisionModel(kinematics, self.solids, [], pairs, np.zeros(len(pairs))))
        low, high = np.maximum(multibody.lower, np.subtract(multibody.neutral, np.pi)), np.add(multibody.neutral, np.pi)
        postures = np.random.default_rng(0).uniform(low, np.minimum(multibody.upper, high), (_SAMPLES, len(low)))
        touching = np.mean([query.pair_distances(q) < 0.0 for q in postures], axis=0)
        return [pair for pair, share in zip(pairs, touching, strict=True) if share < _ALWAYS]

    def _pairs_that_move_apart(self, link_count: int) -> Iterator[tuple[int, int]]:
        """Indices into `solids`, the lower first. Links are taken a body at a time, so thousands on one cost little."""
        links_on = defaultdict(list)
        for index, part in enumerate(self.solids[:link_count]):
            links_on[part.body].append(index)
        for inner, outer in itertools.combinations(sorted(links_on), 2):
            if self._multibody.bodies[outer].parent != inner:
                yield from ((min(pair), max(pair)) for pair in itertools.product(links_on[inner], links_on[outer]))
        for held, index in itertools.product(range(link_count, len(self.solids)), range(link_count)):
            if self.solids[index].body != self.solids[held].body:
                yield index, held


def _without_twin(points: list[CollisionBody]) -> list[CollisionBody]:
    """A bare tool point is the last joint's centre too, and is better called the tool."""
    last = points[-1]
    return [point for point in points if point is last or (point.body, point.sphere) != (last.body, last.sphere)]
