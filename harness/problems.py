"""Seeded planning problems, and a check of clearance that shares no code with the package's."""

import functools
import itertools

import numpy as np
from capsule_groups import CapsuleGroup
from oracle import Oracle, to_box, to_segments, xyz_rpy
from support import UR5E

from ur5e_ik.collision.link_geometry import LinkGeometry
from ur5e_ik.model.urdf import Description

# One turn of each joint. The upper arm cannot point straight down, so its turn begins there.
BOUNDS = np.pi * np.array([[-1, -1.5, -1, -1, -1, -1], [1, 0.5, 1, 1, 1, 1]])
GRIPPER = {"tool0": [0, 0, 0.02, 0, 0, 0.11, 0.04]}
TABLE = {"table": [0, 0, -0.03, 2.4, 2.4, 0.05]}
WALL = {**TABLE, "wall": [0.6, 0, 0.3, 0.7, 0.02, 0.6], "back wall": [-0.6, 0, 0.3, 0.7, 0.02, 0.6]}


def link_capsules(description):
    """The capsules of each link that has any, as rows of two ends and a radius, in m, in the link's frame.

    A link's shape may have boxes too, which `LinkGeometry` gives.
    """
    shapes = {link: LinkGeometry.of(description).shape_of(link) for link in description.links}
    return {link: shape.capsules for link, shape in shapes.items() if shape is not None and len(shape.capsules)}


def _shelves():
    """The four units of Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds"."""
    pieces = [((0, 0, z), (0.3, 0.6, 0.016)) for z in (-0.3995, -0.13115, 0.13115, 0.3995)]
    pieces += [((0, y, 0), (0.3, 0.016, 0.783)) for y in (-0.295, 0.295)]
    boxes = dict(TABLE)
    for unit, (x, y, yaw) in enumerate([(0.3, 0.55, 235), (0.3, -0.55, 135), (-0.45, -0.55, 235), (-0.45, 0.55, 135)]):
        for piece, (centre, size) in enumerate(pieces):
            place = xyz_rpy([x, y, 0.4, 0, 0, np.radians(yaw)]) @ (*centre, 1)
            boxes[f"shelf {unit}.{piece}"] = [*place[:3].tolist(), *size, 0, 0, float(np.radians(yaw))]
    return boxes


SHELVES = _shelves()


def free_joints(scene, rng, clearance=0.0):
    while scene.clearance(q := rng.uniform(*BOUNDS)) <= clearance:
        pass
    return q


def blocked_pairs(scene, rng):
    """Clear starts and goals with something on the line between them."""
    while True:
        start, goal = free_joints(scene, rng), free_joints(scene, rng)
        if any(scene.clearance(q) < 0 for q in np.linspace(start, goal, 100)):
            yield start, goal


def length(rows):
    return np.linalg.norm(np.diff(rows, axis=0), axis=1).sum()


def resampled(rows, step=1e-3):
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(rows, axis=0), axis=1))]
    places = np.linspace(0, along[-1], int(along[-1] / step) + 2)
    return np.column_stack([np.interp(places, along, column) for column in np.transpose(rows)])


@functools.cache
def _shapes(urdf):
    return link_capsules(Description.load(urdf))


class Capsules:
    """The arm's capsules along rows of joints: (link, its joint's depth, ends, radius) for each."""

    def __init__(self, rows, extra=GRIPPER, urdf=UR5E, mount=(0,) * 6):
        oracle = Oracle(urdf)
        names = [joint.get("name") for joint in oracle.chain("tool0") if joint.get("type") != "fixed"]
        frames = oracle.frames(dict(zip(names, np.transpose(rows), strict=True)), "tool0")
        self.each = []
        self._groups = []
        for link, capsules in {**_shapes(urdf), **extra}.items():
            X = np.broadcast_to(xyz_rpy(mount) @ frames[link], (len(rows), 4, 4))
            depth = sum(joint.get("type") != "fixed" for joint in oracle.chain(link))
            group = CapsuleGroup(capsules, X)
            self._groups.append((link, depth, group))
            self.each += [(link, depth, ends, radius) for ends, radius in zip(group.ends, group.radii, strict=True)]

    def to_boxes(self, boxes, far=0.008):
        """A row for each moving capsule and box, or one for a whole link that stays `far` from that box."""
        rows = []
        for (_, depth, group), box in itertools.product(self._groups, boxes.values()):
            if depth:
                of_all = to_box(group.hull, box, group.hull_radius + far) - group.hull_radius
                each = (to_box(e, box, r + far) - r for e, r in zip(group.ends, group.radii, strict=True))
                rows += [of_all] if of_all.min() >= far else each
        return np.array(rows)

    def to_capsules(self, capsules, far=0.02):
        return np.array(
            [
                to_segments(ends, np.reshape(other[:6], (2, 3)), radius + other[6] + far) - radius - other[6]
                for _, depth, ends, radius in self.each
                if depth
                for other in capsules
            ]
        )

    def to_each_other(self, far=0.003):
        exempt = [("forearm_link", "wrist_2_link"), ("wrist_1_link", "wrist_3_link")]
        return np.array(
            [
                values
                for (link, depth, group), (other, deeper, others) in itertools.product(self._groups, repeat=2)
                if deeper > depth + 1 and (link, other) not in exempt
                for values, _ in group.gaps_to(others, far)
            ]
        )
