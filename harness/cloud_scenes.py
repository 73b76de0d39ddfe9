"""Point clouds to test with, and the arm's distance from points by means that share no code with the filter."""

import numpy as np
from problems import Capsules


def on_a_box(centre, size, count, rng):
    """Points on the faces of a box along the axes, evenly."""
    size = np.array(size, float)
    areas = size.prod() / size
    points = rng.uniform(-0.5, 0.5, (count, 3))
    points[np.arange(count), rng.choice(3, count, p=areas / areas.sum())] = rng.choice([-0.5, 0.5], count)
    return centre + points * size


def on_the_arm(q, count, rng, extra=None):
    """Points on the capsules of the shipped UR5e, of which some lie inside others."""
    capsules = Capsules([q], extra or {}).each
    parts = []
    for _, _, ends, radius in capsules:
        directions = rng.normal(size=(count // len(capsules), 3))
        along = rng.random((len(directions), 1))
        offsets = radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        parts.append((1 - along) * ends[0, 0] + along * ends[0, 1] + offsets)
    return np.vstack(parts)


def gaps_to_the_arm(points, rows, extra=None, with_base=True):
    """For each point, its least distance from the arm's capsules at any of the rows of joints."""
    least = np.full(len(points), np.inf)
    for _, depth, ends, radius in Capsules(rows, extra or {}).each:
        for start, end in ends if depth or with_base else ():
            along = end - start
            fraction = np.clip((points - start) @ along / max(along @ along, 1e-30), 0, 1)
            least = np.minimum(least, np.linalg.norm(points - start - fraction[:, None] * along, axis=1) - radius)
    return least


def balls_of(controller):
    """The centres and the radius of the cloud in force, or None."""
    from ur5e_ik.scene.point_cloud import CLOUD_KEY

    cloud = controller.workcell.world.get(*CLOUD_KEY)
    return None if cloud is None else (cloud.tree.elements[:, 0], cloud.values[0])
