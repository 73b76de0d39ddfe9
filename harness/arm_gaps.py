"""Every distance that the governor must keep, worked out from the settings and the URDF with none of its code.

Only the reading of files, and the capsules and boxes that a link is given, come from the package.
"""

import functools
import itertools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from convex_gaps import Solid, Solids, box, capsule
from oracle import xyz_rpy
from oracle_arm import arm_of

from ur5e_ik.collision.link_geometry import LinkGeometry

BOX_ROUNDING = 0.001  # m, by which a box on the arm is grown
TOUCHING_DEPTH = 0.0005  # m, by which each workpiece may enter what it touches
ROD_RADIUS = 0.005  # m, of a link that has no shape
EXACT_WITHIN = 0.002  # m; a greater gap is only a lower bound
ALWAYS_TOUCHING = 0.85  # of random postures, which exempts a pair of links
POSTURES = 100


class Gap(NamedTuple):
    """`values` has the distance beyond the margin for each row, in m. `thickness` is the radius and the margin."""

    label: str
    values: np.ndarray
    thickness: float
    is_to_itself: bool = False
    is_pierced: bool = False  # whether the solids meet without their radii, so that `values` no longer show the depth


class Attached(NamedTuple):
    """A `Solid` in the frame of a link, which it moves with."""

    link: str
    solid: Solid


class World:
    """The arm's shapes and the obstacles of one configuration.

    `objects` are those that no parameter describes: each a `Solid` in the world, or `Attached`. A part is the solids
    of one link or held object, and is known by its name and its body.
    """

    def __init__(self, settings, objects=()):
        self._settings = settings
        self.arm = arm_of(settings)
        self._solids = []
        self._links = self._add_parts(self._link_solids())
        attached = [each for each in objects if isinstance(each, Attached)]
        self._held = self._add_parts(self._held_solids(attached))
        self._rods = self._add_parts(self._rod_solids())
        self.moving_solids = [solid for solid in self._solids if solid.body > 0]
        self._first_obstacle = len(self._solids)
        self._obstacles = self._add_parts(
            [*self._keep_outs(0.0), *(each for each in objects if isinstance(each, Solid))]
        )
        workpieces = [solid for solid in self._keep_outs(TOUCHING_DEPTH) if solid.name in settings.workpieces]
        self._touched_workpieces = self._add_parts(workpieces)

    def plane_gaps(self, rows, below=math.inf):
        """Those that fall `below` so many m in some row."""
        frames = self.arm.frames(rows)
        owners = ["the tool", *list(self.arm.tools)[1:], *(joint.get("name") for joint in self.arm.joints)]
        points = self.arm.points(frames)
        for name, plane in self._settings.keep_out_planes.items():
            *normal, offset = np.divide(plane, -np.linalg.norm(plane[:3]))
            margin = self._settings.keep_out_margins.get(name, 0.0)
            gaps = list(zip(owners, points @ normal + offset - margin, strict=True))
            if name in self._settings.whole_body_planes:
                in_bodies = normal @ frames[:, :, :3]  # the plane's coefficients in each body's frame
                for solid in self.moving_solids:
                    own = in_bodies[solid.body]
                    height = (solid.corners[0] @ own[:, :3].T).min(axis=0) + own[:, 3] + offset
                    gaps.append((solid.name, height - solid.radius - self._margin(name, solid.name)))
            for owner, values in gaps:
                if values.min() < below and not self._may_touch(owner, name):
                    yield Gap(f"{owner} and {name}", values, 0.0)

    def solid_gaps(self, rows, below=math.inf):
        """Likewise, to all other obstacles, and between the arm's own shapes."""
        frames = self.arm.frames(rows)
        packed, pairs, margins = self._pairs
        radii = np.array([solid.radius for solid in self._solids])
        needed = radii[pairs].sum(axis=1) + margins
        near = np.flatnonzero(packed.least_distances(frames, pairs, needed + EXACT_WITHIN) - needed < below)
        distances = packed.distances(frames, pairs[near], needed[near] + EXACT_WITHIN)
        for index, values in zip(near, distances, strict=True):
            other, own = (self._solids[each] for each in pairs[index])
            is_to_itself = pairs[index, 0] < self._first_obstacle
            radius = max(own.radius, other.radius) if is_to_itself else own.radius
            label = f"{own.name} and {other.name}"
            yield Gap(label, values - needed[index], radius + margins[index], is_to_itself, values.min() == 0.0)

    def samples_needed(self, rows, spacing):
        """For each step between rows, so many that no shape moves further than `spacing` or half its radius.

        A box counts as a rod.
        """
        changes = np.diff(self.arm.frames(rows)[:, :, :3], axis=1)
        needed = np.ones(len(rows) - 1)
        for body, solids in itertools.groupby(sorted(self.moving_solids, key=_body_of), _body_of):
            scaled = []
            for solid in solids:
                radius = solid.radius if solid.corners.shape[1] == 2 else ROD_RADIUS
                scaled += [np.append(corner, 1.0) / min(0.5 * radius, spacing) for corner in solid.corners[0]]
            travel = (changes[body].reshape(-1, 4) @ np.transpose(scaled)).reshape(-1, 3, len(scaled))
            needed = np.maximum(needed, np.sqrt(np.einsum("rij,rij->rj", travel, travel).max(axis=1)))
        return np.ceil(needed).astype(int)

    @functools.cached_property
    def _pairs(self):
        """All the solids packed; N x 2 indices into them, sorted by their bodies; and the N margins."""
        between_parts = [*self._self_pairs(), *self._obstacle_pairs()]
        rows = [(*pair, margin) for one, other, margin in between_parts for pair in itertools.product(one, other)]
        table = np.reshape(rows, (-1, 3))
        pairs = table[:, :2].astype(int)
        bodies = np.array([solid.body for solid in self._solids], int)[pairs]
        order = np.lexsort(bodies.T)
        return Solids(self._solids), pairs[order], table[order, 2]

    def _self_pairs(self):
        """For each pair of parts that must stay apart: the indices of the solids of each, and their margin."""
        if not self._settings.self_collision:
            return []
        replaced = set(self._settings.link_capsules)
        apart = {pair for pair in LinkGeometry.of(self.arm.description).shipped_apart() if not pair & replaced}
        candidates = [
            (one, other)
            for one, other in itertools.combinations(self._links, 2)
            if not self._are_adjacent(one[1], other[1]) and frozenset((one[0], other[0])) not in apart
        ]
        candidates += [(link, held) for held in self._held for link in self._links if held[1] != link[1]]
        parts = self._links | self._held
        return [
            (parts[one], parts[other], self._margin_between(one, other))
            for one, other in candidates
            if not self._may_touch(one[0], other[0]) and not self._is_always_touching(parts[one], parts[other])
        ]

    def _obstacle_pairs(self):
        """Likewise, for each obstacle and each part that moves."""
        parts = [*self._links.items(), *self._held.items(), *self._rods.items()]
        for ((obstacle, _), fixed), ((name, body), own) in itertools.product(self._obstacles.items(), parts):
            if body == 0 or self._may_touch(name, obstacle):
                continue
            touched = self._touched_workpieces.get((obstacle, 0))
            if touched and self.arm.carries_tool(body) and obstacle not in self._settings.keep_out_margins:
                yield touched, own, 0.0
            else:
                yield fixed, own, self._margin(obstacle, name)

    def _is_always_touching(self, one, other):
        solids = [self._solids[index] for index in (*one, *other)]
        key = (self.arm, *((solid.body, solid.radius, solid.corners.tobytes()) for solid in solids))
        if key not in _always_touching:
            pairs = np.array(list(itertools.product(range(len(one)), range(len(one), len(solids)))))
            radii = np.array([solid.radius for solid in solids])[pairs].sum(axis=1)
            overlaps = Solids(solids).distances(_random_frames(self.arm), pairs, radii) < radii[:, None]
            _always_touching[key] = overlaps.any(axis=0).mean() >= ALWAYS_TOUCHING
        return _always_touching[key]

    def _margin_between(self, one, other):
        """Of two parts. Only different arms have one."""
        owners = {self.arm.owners[body] for _, body in (one, other)}
        is_workpiece = any(name in self._settings.workpieces for name, _ in (one, other))
        return self._settings.arm_margin if len(owners) == 2 and None not in owners and not is_workpiece else 0.0

    def _are_adjacent(self, body, other):
        return body == other or self.arm.parents[body] == other or self.arm.parents[other] == body

    def _add_parts(self, solids):
        """Returns the indices of each part's solids."""
        parts = defaultdict(list)
        for solid in solids:
            parts[solid.name, solid.body].append(len(self._solids))
            self._solids.append(solid)
        return dict(parts)

    def _link_solids(self):
        settings = self._settings
        given = dict(settings.link_capsules)
        if f"{settings.tool}.shape" in settings.tools:
            given["tcp"] = settings.tools[f"{settings.tool}.shape"]
        yield from (solid for solid in _solids_of_the_urdf(self.arm) if solid.name not in given)
        for link, values in given.items():
            yield from (capsule(link, row).placed(*self._frame_of_shape(link)) for row in np.reshape(values, (-1, 7)))

    def _held_solids(self, attached):
        settings = self._settings
        tool = self.arm.attachment("tcp")
        for name, values in settings.held_objects.items():
            depth = TOUCHING_DEPTH if name in settings.workpieces else 0.0
            yield from (capsule(name, [*row[:6], row[6] - depth]).placed(*tool) for row in np.reshape(values, (-1, 7)))
        for name, values in settings.held_boxes.items():
            depth = TOUCHING_DEPTH + BOX_ROUNDING if name in settings.workpieces else 0.0
            yield box(name, _smaller_box(values, depth), BOX_ROUNDING).placed(*tool)
        for link, solid in attached:
            yield solid.placed(*self.arm.attachment(link))

    def _rod_solids(self):
        """From each bare link's joint to the next, and from the last joint to a tool point that has no shape."""
        for body, link in enumerate(self.arm.links, start=1):
            names = {name for name, carrier in self._links if carrier == body}
            is_bare_flange = self.arm.carries_tool(body) and len(names) == 1 and names.isdisjoint(self.arm.tools)
            for end in self.arm.ends_of(body):
                ends = np.array([[np.zeros(3), end]])
                length = np.linalg.norm(end)
                if not names:
                    yield Solid(link, ends, ROD_RADIUS, body)
                elif is_bare_flange and length > ROD_RADIUS:
                    shortened = ends * (1.0 - ROD_RADIUS / length)  # so that the tool point can touch a workpiece
                    yield Solid("tcp", shortened if self._settings.workpieces else ends, ROD_RADIUS, body)

    def _keep_outs(self, depth):
        """The boxes, capsules and spheres of the parameters, less `depth` on each side."""
        settings = self._settings
        spheres = {name: (*values[:3], *values) for name, values in settings.keep_out_spheres.items()}
        for name, values in settings.keep_out_boxes.items():
            yield box(name, _smaller_box(values, depth))
        for name, values in {**settings.keep_out_capsules, **spheres}.items():
            yield capsule(name, [*values[:6], max(values[6] - depth, 0.0)])

    def _frame_of_shape(self, link):
        """A tool's own shape is in the flange's frame, and `link_capsules.tcp` in that of `tcp_offset`."""
        settings = self._settings
        if link != "tcp" or not settings.tool:
            return self.arm.attachment(link)
        body, flange = self.arm.attachment(self.arm.flange)
        return body, flange if f"{settings.tool}.shape" in settings.tools else flange @ xyz_rpy(settings.tcp_offset)

    def _margin(self, obstacle, part):
        settings = self._settings
        if obstacle in settings.keep_out_margins:
            return settings.keep_out_margins[obstacle]
        return 0.0 if part in settings.workpieces else settings.keep_out_margin

    def _may_touch(self, one, other):
        allowed = self._settings.allowed_contacts
        return other in allowed.get(one, ()) or one in allowed.get(other, ())


_always_touching = {}  # by the arm and the solids of two parts


def _body_of(solid):
    return solid.body


def _smaller_box(values, depth):
    return [*values[:3], *np.maximum(np.subtract(values[3:6], 2 * depth), 0.0), *values[6:]]


@functools.cache
def _solids_of_the_urdf(arm):
    solids = []
    for link in arm.description.links:
        shape = LinkGeometry.of(arm.description).shape_of(link)
        if shape is not None:
            own = [
                *(capsule(link, row) for row in shape.capsules),
                *(box(link, row, BOX_ROUNDING) for row in shape.boxes),
            ]
            solids += [solid.placed(*arm.attachment(link)) for solid in own]
    return solids


@functools.cache
def _random_frames(arm):
    middle = np.clip(0.0, arm.lower, arm.upper)
    low = np.maximum(arm.lower, middle - math.pi)
    high = np.minimum(arm.upper, middle + math.pi)
    return arm.frames(np.random.default_rng(1).uniform(low, high, (POSTURES, len(middle))))
