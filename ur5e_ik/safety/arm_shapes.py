"""The shapes of the links, the tool and what it holds, and which of them could hit each other."""

import itertools

import numpy as np

from ur5e_ik.errors import choices
from ur5e_ik.kernels.clearance import Clearance
from ur5e_ik.kernels.probe import Probe
from ur5e_ik.kernels.tree import Tree
from ur5e_ik.model.layout import Attachment, Layout
from ur5e_ik.model.link_capsules import link_capsules, link_frames, links_that_never_touch
from ur5e_ik.model.placement import TCP
from ur5e_ik.model.shapes import Part, capsule_part
from ur5e_ik.safety.planes import guarded_points
from ur5e_ik.settings import ARM_SHAPES, Settings

_STICK_RADIUS = 0.005
_SAMPLES, _ALWAYS = 100, 0.95


class ArmShapes:
    """`parts` are `solids`, then `sticks` where a moving link or the tool has no shape, then `points` for planes."""

    def __init__(self, tree: Tree, layout: Layout, settings: Settings) -> None:
        self._layout, self._settings = layout, settings
        frames = link_frames(layout)
        for link in settings.link_capsules:
            if link not in frames:
                raise settings.error(f"link_capsules.{link}", f"there is no such link; {choices(link, frames)}")
        capsules = {**link_capsules(layout.description), **settings.link_capsules}
        links = [
            capsule_part(n, "the tool" if n == TCP else n, frames[n], capsules[n]) for n in frames if n in capsules
        ]
        held = [
            capsule_part(name, f"the held object '{name}'", layout.tip, values)
            for name, values in settings.held_objects.items()
        ]
        self.solids, self.sticks = links + held, self._sticks(links)
        self.points = _without_twin(guarded_points(layout))
        self.parts = self.solids + self.sticks + self.points
        self.link_names = list(frames)
        self.self_pairs = self._self_pairs(tree, len(links)) if settings.self_collision else []

    def suits(self, settings: Settings) -> bool:
        return not settings.differs(self._settings, ARM_SHAPES)

    def _sticks(self, links: list[Part]) -> list[Part]:
        """From each bare link's joint to the next, and from the last shape to a tool point outside it."""
        layout, sticks = self._layout, []
        for joint, centre in layout.centres.items():
            if all(part.body != centre.body for part in links):
                ends = [body.origin[:3, 3] for body in layout.bodies if body.parent == centre.body]
                ends += [layout.tip.offset[:3, 3]] * (layout.tip.body == centre.body)
                link, frame = layout.description.joints[joint].child, Attachment(centre.body, np.eye(4))
                rows = [(0, 0, 0, *end, _STICK_RADIUS) for end in ends[:8] or [np.zeros(3)]]
                sticks.append(capsule_part(link, link, frame, rows))
        on_tip = [part for part in links if part.body == layout.tip.body]
        if len(on_tip) == 1 and on_tip[0].name != layout.tip_link and layout.tip_link is not None:
            start = np.linalg.solve(layout.tip.offset, (0.0, 0.0, 0.0, 1.0))[:3]
            if np.linalg.norm(start) > _STICK_RADIUS:
                sticks.append(capsule_part(layout.tip_link, "the tool", layout.tip, (*start, 0, 0, 0, _STICK_RADIUS)))
        return sticks

    def _self_pairs(self, tree: Tree, link_count: int) -> list[tuple[int, int]]:
        """Without links that share a joint, and whatever else touches in nearly every posture."""
        layout, pairs = self._layout, []
        apart = [
            pair for pair in links_that_never_touch(layout.description) if not pair & {*self._settings.link_capsules}
        ]
        for (i, one), (j, other) in itertools.combinations(enumerate(self.solids), 2):
            inner, outer = sorted((one.body, other.body))
            are_jointed = layout.bodies[outer].parent == inner and j < link_count
            if not (inner == outer or are_jointed or {one.name, other.name} in apart):
                pairs.append((j, i) if other.body == outer else (i, j))
        if not pairs:
            return []
        probe = Probe(Clearance(tree, self.solids, [], pairs, np.zeros(len(pairs))))
        low, high = np.maximum(layout.lower, np.subtract(layout.neutral, np.pi)), np.add(layout.neutral, np.pi)
        postures = np.random.default_rng(0).uniform(low, np.minimum(layout.upper, high), (_SAMPLES, len(low)))
        touching = np.mean([probe.pair_distances(q) < 0.0 for q in postures], axis=0)
        return [pair for pair, share in zip(pairs, touching, strict=True) if share < _ALWAYS]


def _without_twin(points: list[Part]) -> list[Part]:
    """A bare tool point is the last joint's centre too, and is better called the tool."""
    last = points[-1]
    return [point for point in points if point is last or (point.body, point.sphere) != (last.body, last.sphere)]
