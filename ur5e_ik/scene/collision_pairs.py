"""Which of the arm's bodies are checked against which obstacles, and with what margins.

- The arm's capsules are checked against every obstacle but a plane, and against the `whole_body_planes`.
- Its joint centres and its tool point are checked against every plane.
- Its bodies are checked against each other as `ArmShapes.self_pairs` says, with no margin.
- What is fixed to the base is checked against no obstacle, and `allowed_contacts` are left out.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.settings import Settings

MAX_PAIRS = 200_000
_MORTON_BITS = 5  # for each coordinate


class CollisionPairs(NamedTuple):
    """N pairs of bodies that must stay apart, as `CollisionModel` takes them."""

    indices: np.ndarray  # N x 2, into the arm's bodies followed by the obstacles
    margins: np.ndarray  # N; m


def collision_pairs(arm: ArmShapes, obstacles: list[CollisionBody], settings: Settings) -> CollisionPairs:
    """Every pair to check: the arm's own, and then each of its bodies with the obstacles."""
    if len(arm.parts) * len(obstacles) + len(arm.self_pairs) > MAX_PAIRS:
        raise settings.error("self_collision", f"the links and obstacles make over {MAX_PAIRS} pairs to check")
    self_pairs = np.array(sorted(arm.self_pairs), int).reshape(-1, 2)
    with_obstacles = _obstacle_pairs(arm, obstacles, settings)
    indices = np.concatenate([self_pairs, with_obstacles.indices])
    margins = np.concatenate([np.zeros(len(self_pairs)), with_obstacles.margins])
    is_checked = ~_is_allowed_contact(indices, arm.parts + obstacles, settings)
    return CollisionPairs(indices[is_checked], margins[is_checked])


def _obstacle_pairs(arm: ArmShapes, obstacles: list[CollisionBody], settings: Settings) -> CollisionPairs:
    """The pairs with obstacles. The tables have a row for each of the arm's bodies, and a column for each obstacle."""
    order = _spatial_order(obstacles)
    columns = [obstacles[index] for index in order.tolist()]
    is_plane = np.array([obstacle.is_half_space for obstacle in columns], bool)
    is_named_whole_body = np.array([obstacle.name in settings.whole_body_planes for obstacle in columns], bool)
    guards_capsules = ~is_plane | is_named_whole_body

    first_point = len(arm.parts) - len(arm.points)
    is_point = np.arange(len(arm.parts))[:, None] >= first_point
    is_moving = np.array([part.body > 0 for part in arm.parts])[:, None]
    is_checked = np.where(is_point, is_plane, guards_capsules) & is_moving

    own_margins = np.array([settings.keep_out_margins.get(obstacle.name, np.nan) for obstacle in columns])
    default_margins = np.where(is_point, 0.0, settings.keep_out_margin)
    margins = np.where(np.isnan(own_margins), default_margins, own_margins)

    row, column = np.nonzero(is_checked)
    return CollisionPairs(np.column_stack([row, len(arm.parts) + order[column]]), margins[is_checked])


def _is_allowed_contact(pairs: np.ndarray, bodies: list[CollisionBody], settings: Settings) -> np.ndarray:
    """For each of N x 2 indices into `bodies`, whether `allowed_contacts` has that pair, either way round."""
    if not settings.allowed_contacts:
        return np.zeros(len(pairs), bool)
    indices_by_name = defaultdict(list)
    for index, body in enumerate(bodies):
        indices_by_name[body.name].append(index)
    allowed: list[tuple[int, int]] = []
    for name, others in settings.allowed_contacts.items():
        for other in others:
            allowed += itertools.product(indices_by_name[name], indices_by_name[other])

    def table_cells(rows: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index((rows.min(axis=1), rows.max(axis=1)), (len(bodies), len(bodies)))

    return np.isin(table_cells(pairs), table_cells(np.array(allowed, int).reshape(-1, 2)))


def _spatial_order(obstacles: list[CollisionBody]) -> np.ndarray:
    """Indices of the planes and then the others, each along a Z-order curve, as the broad phase likes them."""
    is_plane = np.array([obstacle.is_half_space for obstacle in obstacles], bool)
    positions = np.array([_position(obstacle) for obstacle in obstacles]).reshape(-1, 3)
    # By rank, so that one far obstacle does not squeeze the others into a single cell.
    ranks = positions.argsort(axis=0, kind="stable").argsort(axis=0)
    cells = (ranks << _MORTON_BITS) // max(len(obstacles), 1)
    interleaved_bits = [(cells[:, axis] >> bit) & 1 for bit in range(_MORTON_BITS) for axis in range(3)]
    return np.lexsort([*interleaved_bits, ~is_plane])


def _position(obstacle: CollisionBody) -> Sequence[float]:
    """What the broad phase groups an obstacle by: a plane's normal, or else its centre."""
    if isinstance(obstacle.enclosing, HalfSpace):
        return obstacle.enclosing.normal
    return obstacle.bounding_box.centre
