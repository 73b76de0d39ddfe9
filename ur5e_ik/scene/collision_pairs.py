"""Which of the arm's bodies are checked against which obstacles, and with what margins.

- The arm's shapes are checked against every obstacle but a plane, and against the `whole_body_planes`.
- Its joint centres and its tool point are checked against every plane.
- Its bodies are checked against each other as `ArmShapes.self_pairs` says, with no margin but `arm_margin`
  between two arms.
- What is fixed to the base is checked against no obstacle, and `allowed_contacts` are left out.
- Furniture is checked as any obstacle is, but for its `resting_contacts`.
- A held workpiece may touch the obstacles, and the tool a standing one, unless `keep_out_margins` names the obstacle.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from ur5e_ik.collision.obstacle_table import ObstacleTable
from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.errors import ConfigError
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.scene.obstacles import Obstacle
from ur5e_ik.scene.resting_contacts import RestingContact
from ur5e_ik.settings import Settings

MAX_PAIRS = 200_000
MAX_CONTACTS = 2_000_000  # the arm's primitives times the obstacles
_MORTON_BITS = 5  # for each coordinate


class CollisionPairs(NamedTuple):
    """N pairs of bodies that must stay apart, as `CollisionModel` takes them."""

    indices: np.ndarray  # N x 2, into the arm's bodies followed by the planes and the table
    margins: np.ndarray  # N; m


def collision_pairs(
    arm: ArmShapes, planes: list[CollisionBody], settings: Settings, resting: list[RestingContact]
) -> CollisionPairs:
    """Every pair to check: the arm's own, each of its bodies with the planes, and then with the table of the rest."""
    if len(arm.parts) * len(planes) + len(arm.self_pairs) > MAX_PAIRS:
        raise ConfigError(f"the links and planes make over {MAX_PAIRS} pairs to check; give fewer planes or shapes")
    self_pairs = np.array(sorted(arm.self_pairs), int).reshape(-1, 2)
    with_planes = _plane_pairs(arm, planes, settings)
    indices = np.concatenate([self_pairs, with_planes.indices])
    margins = np.concatenate([_self_margins(arm, self_pairs, settings), with_planes.margins])
    is_checked = ~_is_allowed_contact(indices, arm.parts + planes, settings)

    shapes = arm.parts[: len(arm.parts) - len(arm.points)]
    table = len(arm.parts) + len(planes)
    with_table = np.array([(index, table) for index, shape in enumerate(shapes) if shape.body > 0], int).reshape(-1, 2)
    return CollisionPairs(
        np.concatenate([indices[is_checked], with_table]),
        np.concatenate([margins[is_checked], np.full(len(with_table), _least_margin(settings, resting))]),
    )


def obstacle_table(
    arm: ArmShapes,
    in_world: list[Obstacle],
    furniture: list[CollisionBody],
    settings: Settings,
    resting: list[RestingContact],
) -> ObstacleTable:
    """The obstacles that are no planes, with their margins and the contacts that they are allowed, in that order."""
    solids = [obstacle.body for obstacle in in_world] + furniture
    if sum(len(part.primitives) for part in arm.parts) * len(solids) > MAX_CONTACTS:
        raise ConfigError(f"the links and obstacles make over {MAX_CONTACTS} pairs to check; give fewer of either")
    margins = [settings.keep_out_margins.get(solid.name, settings.keep_out_margin) for solid in solids]
    is_exempt = np.zeros((len(solids), len(arm.parts)), bool)
    if settings.allowed_contacts:
        rows = _indices_by_name(solids)
        columns = _indices_by_name(arm.parts)
        for name, others in settings.allowed_contacts.items():
            for other in others:
                is_exempt[np.ix_(rows[name], columns[other])] = True
                is_exempt[np.ix_(rows[other], columns[name])] = True

    # An entry has one margin, so a part that keeps none from a shape has an entry of its own for it.
    own_rows = []
    for shape, part, overlaps in resting:
        row = len(in_world) + shape
        if not overlaps and not is_exempt[row, part]:
            solids.append(furniture[shape])
            margins.append(0.0)
            own_rows.append(np.arange(len(arm.parts)) != part)
        is_exempt[row, part] = True
    if settings.workpieces:
        for row, may_touch in _touching_parts(arm, solids[: len(is_exempt)], settings):
            is_workpiece = row < len(in_world) and solids[row].name in settings.workpieces
            solids.append(in_world[row].touched_body if is_workpiece else solids[row])
            margins.append(0.0)
            own_rows.append(is_exempt[row] | ~may_touch)
            is_exempt[row] |= may_touch
    extra_margins = np.subtract(margins, _least_margin(settings, resting))
    return ObstacleTable(solids, extra_margins, np.vstack([is_exempt, *own_rows]))


def _self_margins(arm: ArmShapes, pairs: np.ndarray, settings: Settings) -> np.ndarray:
    """For each of N x 2 indices into the arm's bodies, in m. A workpiece may be touched by every arm."""
    if not arm.hand_of_body:
        return np.zeros(len(pairs))
    hands = np.array([arm.hand_of_body.get(part.body, "") for part in arm.parts])
    hands[_are_held_workpieces(arm, settings)] = ""
    one, other = hands[pairs].T
    return np.where((one != other) & (one != "") & (other != ""), settings.arm_margin, 0.0)


def _touching_parts(
    arm: ArmShapes, solids: list[CollisionBody], settings: Settings
) -> Iterator[tuple[int, np.ndarray]]:
    """The index of each solid that some of the arm's parts may touch, with a switch for each part."""
    is_held_workpiece = _are_held_workpieces(arm, settings)
    is_of_the_tool = np.array([part.body in arm.tool_bodies for part in arm.parts])
    for row, solid in enumerate(solids):
        may_touch = is_of_the_tool if solid.name in settings.workpieces else is_held_workpiece
        if may_touch.any() and solid.name not in settings.keep_out_margins:
            yield row, may_touch


def _are_held_workpieces(arm: ArmShapes, settings: Settings) -> np.ndarray:
    """A switch for each of the arm's parts."""
    return np.array([part.name in settings.workpieces and part in arm.held for part in arm.parts], bool)


def _least_margin(settings: Settings, resting: list[RestingContact]) -> float:
    """That of the pairs with the table, which holds by how much each obstacle's own is more."""
    if settings.workpieces or not all(contact.overlaps for contact in resting):
        return 0.0
    return min([settings.keep_out_margin, *settings.keep_out_margins.values()])


def _plane_pairs(arm: ArmShapes, planes: list[CollisionBody], settings: Settings) -> CollisionPairs:
    """The pairs with planes. The tables have a row for each of the arm's bodies, and a column for each plane."""
    order = _spatial_order(planes)
    columns = [planes[index] for index in order.tolist()]
    is_whole_body = np.array([plane.name in settings.whole_body_planes for plane in columns], bool)

    first_point = len(arm.parts) - len(arm.points)
    is_point = np.arange(len(arm.parts))[:, None] >= first_point
    is_moving = np.array([part.body > 0 for part in arm.parts])[:, None]
    is_checked = (is_point | is_whole_body) & is_moving

    own_margins = np.array([settings.keep_out_margins.get(plane.name, np.nan) for plane in columns])
    may_touch = is_point | _are_held_workpieces(arm, settings)[:, None]
    default_margins = np.where(may_touch, 0.0, settings.keep_out_margin)
    margins = np.where(np.isnan(own_margins), default_margins, own_margins)

    row, column = np.nonzero(is_checked)
    return CollisionPairs(np.column_stack([row, len(arm.parts) + order[column]]), margins[is_checked])


def _indices_by_name(bodies: list[CollisionBody]) -> defaultdict[str, list[int]]:
    indices = defaultdict(list)
    for index, body in enumerate(bodies):
        indices[body.name].append(index)
    return indices


def _is_allowed_contact(pairs: np.ndarray, bodies: list[CollisionBody], settings: Settings) -> np.ndarray:
    """For each of N x 2 indices into `bodies`, whether `allowed_contacts` has that pair, either way round."""
    if not settings.allowed_contacts:
        return np.zeros(len(pairs), bool)
    indices_by_name = _indices_by_name(bodies)
    allowed: list[tuple[int, int]] = []
    for name, others in settings.allowed_contacts.items():
        for other in others:
            allowed += itertools.product(indices_by_name[name], indices_by_name[other])

    def table_cells(rows: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index((rows.min(axis=1), rows.max(axis=1)), (len(bodies), len(bodies)))

    return np.isin(table_cells(pairs), table_cells(np.array(allowed, int).reshape(-1, 2)))


def _spatial_order(planes: list[CollisionBody]) -> np.ndarray:
    """Indices of the planes, with their normals along a Z-order curve, as the broad phase likes them."""
    normals = np.array([cast(HalfSpace, plane.enclosing).normal for plane in planes]).reshape(-1, 3)
    ranks = normals.argsort(axis=0, kind="stable").argsort(axis=0)
    cells = (ranks << _MORTON_BITS) // max(len(planes), 1)
    return np.lexsort([(cells[:, axis] >> bit) & 1 for bit in range(_MORTON_BITS) for axis in range(3)])
