"""Pairs the arm's parts with the obstacles and with each other, and gives words to the distances between them."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ur5e_ik.collision.collision_model import SLOTS, CollisionModel
from ur5e_ik.collision.continuous_check import ContinuousCheck
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.primitive_distance import PrimitiveType
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.collision.step_check import StepCheck
from ur5e_ik.errors import Code, choices
from ur5e_ik.model.kinematics import Kinematics
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.scene.world import World
from ur5e_ik.settings import OBSTACLES, Settings

MAX_PAIRS = 200_000
# Between two samples a motion may cut this far into a margin, since the chords of a curve along it do.
_TOLERANCE = 1e-4
_MORTON_BITS = 5  # for each coordinate


class KeepOuts:
    """`before` are those of the settings that these replace. What has not changed is taken from them."""

    def __init__(
        self,
        kinematics: Kinematics,
        multibody: Multibody,
        settings: Settings,
        world: World,
        before: "KeepOuts | None" = None,
    ) -> None:
        self._multibody, self._settings = multibody, settings
        self.arm: ArmShapes = (
            before.arm if before and before.arm.suits(settings) else ArmShapes(kinematics, multibody, settings)
        )
        self.obstacles = [obstacle.body for obstacle in world]
        self._parts = self.arm.parts + self.obstacles
        self._pairs, margins = self._pair_up()
        self.collision_model = CollisionModel(kinematics, self.arm.parts, self.obstacles, self._pairs, margins)
        self.query = DistanceQuery(self.collision_model)
        self._step_check: StepCheck | None = None
        self._continuous_check: ContinuousCheck | None = None

    def __getstate__(self) -> dict[str, Any]:
        # The checks carry nothing from one call to the next, and are made again when they are needed.
        return {**vars(self), "_step_check": None, "_continuous_check": None}

    def with_own_scratch(self) -> "KeepOuts":
        """The same keep-outs, for another thread to use."""
        twin = copy.copy(self)
        twin.query = DistanceQuery(self.collision_model)
        return twin

    def code(self, index: int) -> Code:
        return Code.JOINT_LIMIT if index < self.collision_model.limit_count else Code.KEEP_OUT

    def parties(self, index: int) -> tuple[str, str]:
        """The part of the arm, and what it must keep clear of."""
        if index < self.collision_model.limit_count:
            joint, is_upper = divmod(index, 2)
            side, limit = (
                ("upper", self._multibody.upper[joint]) if is_upper else ("lower", self._multibody.lower[joint])
            )
            return self._multibody.names[joint], f"its {side} limit of {limit:.4g}"
        part, party = self._pair_of(index)
        return part.label, party.label

    def is_solid(self, index: int) -> bool:
        """Whether the distance is to something that is hit, and not passed."""
        return index >= self.collision_model.limit_count and self._pair_of(index)[1].kind != PrimitiveType.PLANE

    def touches_itself(self, q: np.ndarray) -> bool:
        contacts = [index for index in self.query.violations(q) if index >= self.collision_model.limit_count]
        return any(self._pair_of(index)[1] in self.arm.solids for index in contacts)

    def violation(self, q: np.ndarray, verb: str = "is") -> tuple[Code, str] | None:
        """What `q` breaks, deepest first, or None."""
        distances = self.query.violations(q)
        if not distances:
            return None
        ordered = sorted(distances, key=lambda index: (self.code(index), distances[index]))
        sentences: dict[tuple[str, str], str] = {}
        for index in ordered[:32]:
            part, limit = self.parties(index)
            depth = -distances[index]
            amount = f"{depth:.3g}" if self.code(index) == Code.JOINT_LIMIT else f"{depth * 1000:.3g} mm"
            relation = "too close to" if self.is_solid(index) else "past"
            sentences.setdefault((part, limit), f"{part} {verb} {amount} {relation} {limit}")
        return self.code(ordered[0]), ", and ".join(list(sentences.values())[:4])

    def first_violation(self, joints: np.ndarray) -> tuple[int, int] | None:
        """The row and the distance at which a motion first breaks the rule, at a row or between two."""
        at_row = self.query.first_violation(joints)
        return self.first_hit(joints[: at_row[0] if at_row else None]) or at_row

    def first_hit(self, joints: np.ndarray) -> tuple[int, int] | None:
        """As `first_violation`, but quick on long motions: without the joint limits, and to within the tolerance."""
        if self._continuous_check is None:
            self._continuous_check = ContinuousCheck(self.collision_model)
        self._continuous_check.require(-_TOLERANCE, joints[:1])
        found = self._continuous_check.first_violation(joints)
        return found and (int(found[0]) + 1, found[1])

    def tick_violations(self, joints: np.ndarray, limits: Limits) -> tuple[np.ndarray, np.ndarray]:
        """For commands that are a tick apart: how far each breaks the governor's rule, or 0, and which distance."""
        if self._step_check is None:
            self._step_check = StepCheck(self.collision_model, limits)
        self._step_check.set_limits(limits)
        return self._step_check.violation_depths(joints)

    def _pair_of(self, index: int) -> tuple[CollisionBody, CollisionBody]:
        part, party = self._pairs[(index - self.collision_model.limit_count) // SLOTS]
        return self._parts[part], self._parts[party]

    def _pair_up(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs to check, as rows of two indices into the parts, and their margins in m."""
        arm, settings, count = self.arm, self._settings, len(self.arm.parts)
        if count * len(self.obstacles) + len(arm.self_pairs) > MAX_PAIRS:
            raise settings.error("self_collision", f"the links and obstacles make over {MAX_PAIRS} pairs to check")
        order = _spatial_order(self.obstacles)
        obstacles = [self.obstacles[index] for index in order.tolist()]
        is_point = np.arange(count)[:, None] >= count - len(arm.points)
        is_plane = np.array([part.kind == PrimitiveType.PLANE for part in obstacles], bool)
        is_whole = ~is_plane | np.array([part.name in settings.whole_body_planes for part in obstacles], bool)
        is_checked = np.where(is_point, is_plane, is_whole) & [[part.body > 0] for part in arm.parts]
        own = np.array([settings.keep_out_margins.get(part.name, np.nan) for part in obstacles])
        by_obstacle = np.where(np.isnan(own), np.where(is_point, 0.0, settings.keep_out_margin), own)

        rows, columns = np.nonzero(is_checked)
        self_pairs = np.array(sorted(arm.self_pairs), int).reshape(-1, 2)
        pairs = np.concatenate([self_pairs, np.column_stack([rows, count + order[columns]])])
        margins = np.concatenate([np.zeros(len(self_pairs)), by_obstacle[is_checked]])
        is_kept = ~self._may_touch(pairs)
        return pairs[is_kept], margins[is_kept]

    def _may_touch(self, pairs: np.ndarray) -> np.ndarray:
        """For each pair, whether `allowed_contacts` has it."""
        contacts = self._settings.allowed_contacts
        indices: dict[str, list[int]] = {}
        for index, part in enumerate(self._parts if contacts else ()):
            indices.setdefault(part.name, []).append(index)
        allowed = [
            sorted(pair)
            for name, others in contacts.items()
            for other in others
            for pair in itertools.product(indices.get(name, ()), indices.get(other, ()))
        ]
        if not allowed:
            return np.zeros(len(pairs), bool)
        table = (len(self._parts), len(self._parts))
        cells = np.ravel_multi_index((pairs.min(axis=1), pairs.max(axis=1)), table)
        return np.isin(cells, np.ravel_multi_index(tuple(np.transpose(allowed)), table))

    def check_names(self, old: Settings) -> None:
        """A name must exist when it is set. It may outlive its obstacle, so that removing one is never refused."""
        settings, known = self._settings, dict.fromkeys(self.arm.link_names)
        for family in ("held_objects", *OBSTACLES):
            for name in getattr(settings, family):
                if name in known and family != "keep_out_planes":
                    raise settings.error(f"{family}.{name}", "a link, a held object or another obstacle has that name")
                known[name] = None
        for parameter, name, valid in self._references(old, known):
            if name not in valid:
                raise settings.error(parameter, f"'{name}' is unknown; {choices(name, sorted(valid))}")

    def _references(self, old: Settings, known: dict) -> Iterator[tuple[str, str, dict]]:
        settings = self._settings
        for name in set(settings.whole_body_planes) - set(old.whole_body_planes):
            yield "whole_body_planes", name, settings.keep_out_planes
        for name in settings.keep_out_margins.keys() - old.keep_out_margins.keys():
            yield f"keep_out_margins.{name}", name, dict.fromkeys(part.name for part in self.obstacles)
        for name, others in settings.allowed_contacts.items():
            if others != old.allowed_contacts.get(name):
                yield from ((f"allowed_contacts.{name}", each, known) for each in (name, *others))


def _spatial_order(obstacles: list[CollisionBody]) -> np.ndarray:
    """Planes and then solids, each along a Z-order curve, so that the broad phase finds neighbours side by side."""
    is_plane = np.array([part.kind == PrimitiveType.PLANE for part in obstacles], bool)
    places = [part.cores[0, :3] if part.kind == PrimitiveType.PLANE else part.extent[:3] for part in obstacles]
    # By rank, so that one far obstacle does not squeeze the others into a single cell.
    ranks = np.array(places).reshape(-1, 3).argsort(axis=0, kind="stable").argsort(axis=0)
    cells = (ranks << _MORTON_BITS) // max(len(obstacles), 1)
    interleaved = [(cells[:, axis] >> bit) & 1 for bit in range(_MORTON_BITS) for axis in range(3)]
    return np.lexsort([*interleaved, ~is_plane])
