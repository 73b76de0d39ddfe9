"""Chooses roughly where the foot is to stand.

An edge or a gap gives a solver no gradient to follow. So a search first finds a patch of smooth ground for each stance,
and the solver then places the foot within that. On curved ground, a first patch is wide and only nearly right, and a
second is exact.
"""

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.hopper.terrain import HeightMap, Patch, patch_at

# m by which the ground may differ from a patch
ROUGHLY = 0.04
EXACTLY = 1e-5  # heights of single precision are no better

_SEARCH_SPACING = 0.04  # m, between the places that are tried
_SEARCH_REACH = 8  # of those, to each side
_EDGE_ROOM = 0.05  # m around a foothold, within which the ground is no steeper than may be stood on
_MAX_SLOPE_SHARE = 0.75  # of the friction coefficient; the rest is for pushing off
_STRAY_WEIGHT = 0.3  # of a foothold's squared distance from its wanted place, beside that of a stride's error
_PATCH_MARGIN = 0.25  # of a patch's width, and at most _EDGE_ROOM

_STEPS = np.arange(-_SEARCH_REACH, _SEARCH_REACH + 1)
_OFFSETS = _SEARCH_SPACING * np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1).reshape(-1, 2)
_AROUND = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y], float)
_PROBES = _EDGE_ROOM * np.vstack([_AROUND, _AROUND / 4.0])


def choose_footholds(terrain: HeightMap, wanted: np.ndarray, friction: float, last_reach: np.ndarray) -> np.ndarray:
    """A point of the ground near each row of `wanted`, with strides as like theirs as can be, by dynamic programming.

    The first is kept, and the last stays within `last_reach` m along each axis. Raises MoveError if there is none.
    """
    if np.ptp(terrain.heights) == 0.0:
        return np.vstack([wanted[0], np.c_[wanted[1:, :2], terrain.height_at(wanted[1:])]])
    layers = [np.zeros((1, 3))]  # for each stance, the candidates' offsets from the wanted place
    costs = np.zeros(1)
    choices = []  # for each candidate, the best of the layer before
    for index, point in enumerate(wanted[1:], 1):
        offsets = _firm_ground_near(terrain, point, friction) - point
        if index == len(wanted) - 1:
            offsets = offsets[(abs(offsets) <= last_reach).all(axis=1)]
        if not len(offsets):
            where = "under the goal" if index == len(wanted) - 1 else f"near x = {point[0]:.2f}, y = {point[1]:.2f}"
            raise MoveError(Code.UNREACHABLE, f"the goal was not met: there is no ground to stand on {where}")
        # The squared distances between the two layers' offsets, multiplied out.
        totals = costs + (layers[-1] ** 2).sum(axis=1) - 2.0 * offsets @ layers[-1].T
        choices.append(totals.argmin(axis=1))
        costs = totals.min(axis=1) + (1.0 + _STRAY_WEIGHT) * (offsets**2).sum(axis=1)
        layers.append(offsets)

    footholds = wanted.copy()
    best = int(costs.argmin())
    for index in range(len(wanted) - 1, 0, -1):
        footholds[index] += layers[index][best]
        best = choices[index - 1][best]
    return footholds


def is_too_steep(terrain: HeightMap, points: np.ndarray, friction: float) -> np.ndarray:
    """Whether the ground may not be stood on, right under a point or under each row of them."""
    return np.linalg.norm(terrain.slope_at(points), axis=-1) > _MAX_SLOPE_SHARE * friction


def room_for_foot(terrain: HeightMap, foothold: np.ndarray, tolerance: float) -> Patch:
    """The patch about a foothold, without its rim."""
    patch = patch_at(terrain, foothold, tolerance)
    margin = np.minimum(_PATCH_MARGIN * (patch.upper - patch.lower), _EDGE_ROOM)
    return patch._replace(lower=patch.lower + margin, upper=patch.upper - margin)


def _firm_ground_near(terrain: HeightMap, point: np.ndarray, friction: float) -> np.ndarray:
    """Rows of the points of the ground around one that are neither steep nor beside an edge."""
    places = point[:2] + _OFFSETS
    heights = terrain.height_at(places)
    slopes = abs(terrain.height_at(places[:, None] + _PROBES) - heights[:, None]) / np.linalg.norm(_PROBES, axis=1)
    is_firm = (slopes.max(axis=1) <= _MAX_SLOPE_SHARE * friction) & ~is_too_steep(terrain, places, friction)
    return np.c_[places, heights][is_firm]
