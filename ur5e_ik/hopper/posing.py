"""Poses the hopper's problem for the solver, and refines it where a solution shows that it was not exact."""

import math

import numpy as np

from ur5e_ik.hopper.first_guess import first_guess, wanted_course
from ur5e_ik.hopper.footholds import EXACTLY, ROUGHLY, choose_footholds, room_for_foot
from ur5e_ik.hopper.hop import ANGLES, CHANNELS, FOOT, FORCE, POSITION, Hop
from ur5e_ik.hopper.model import MAX_TILT, Model
from ur5e_ik.hopper.program import FOOT_RATES, POINTS_IN_SEGMENT, Problem, hop_through, knots_of
from ur5e_ik.hopper.terrain import HeightMap
from ur5e_ik.hopper.timeline import Timeline

# Places among a knot's variables.
BODY = np.r_[POSITION, ANGLES, CHANNELS : FOOT_RATES.start]
TILTS = slice(ANGLES.start, ANGLES.stop - 1)
_FOOT_XY = slice(FOOT.start, FOOT.stop - 1)
_FOOT_Z = FOOT.stop - 1
_FOOT_CLIMB = FOOT_RATES.stop - 1

_REACH_MARGIN = 0.02  # of the box, for what lies between the points at which it is kept
_SWING_CLEARANCE = 0.02  # m
_CHECKS_PER_POINT = 8
_CHECKS_IN_SEGMENT = _CHECKS_PER_POINT * POINTS_IN_SEGMENT


class Posing:
    """The `problem` of going from the knot `first` by way points to the knot `last`. A first force of NaN is free."""

    def __init__(
        self, model: Model, terrain: HeightMap, timeline: Timeline, first: np.ndarray, via: np.ndarray, last: np.ndarray
    ) -> None:
        self._model = model
        self._terrain = terrain
        self._stances = timeline.stance_knots()
        course, stances_of_way_points = wanted_course(first, via, last, timeline)
        wanted = course - (0.0, 0.0, model.leg_length)
        wanted[0] = first[FOOT]
        footholds = choose_footholds(terrain, wanted, model.friction, np.array(model.reach))
        guess = first_guess(model, timeline, first, last, footholds)

        fixed = np.full_like(guess, math.nan)
        fixed[:, FORCE] = 0.0
        for knots in self._stances:
            fixed[knots, FOOT_RATES] = 0.0
            fixed[knots[1:-1], FORCE] = math.nan
        for index, point in zip(stances_of_way_points, via, strict=True):
            knots = self._stances[index]
            fixed[knots[len(knots) // 2], POSITION] = point
        fixed[0] = first
        fixed[-1, BODY] = last[BODY]
        fixed[-1, FORCE] = math.nan
        most = np.full_like(guess, math.inf)
        most[:, TILTS] = MAX_TILT
        guess, lower, upper = (np.where(np.isnan(fixed), values, fixed) for values in (guess, -most, most))

        times = timeline.times
        reach = np.tile((1.0 - _REACH_MARGIN) * np.array(model.reach), (len(times) - 1, POINTS_IN_SEGMENT, 1))
        floors = self._floors(hop_through(guess, times, timeline.contacts))
        self.problem = Problem(guess, lower, upper, times, [], reach, floors)
        self._stand_near(footholds, ROUGHLY)

    def warm_start(self, earlier: Hop, begin: float) -> None:
        """Take an earlier hop from its time `begin` as the guess, but for its last stance, which was for its goal."""
        problem = self.problem
        times = problem.times + begin
        last_landing = earlier.times[np.flatnonzero(~earlier.contacts).max(initial=-1) + 1]
        is_reused = (times <= last_landing)[:, None] & (problem.lower < problem.upper)
        problem.guess[is_reused] = knots_of(earlier, times)[is_reused]

    def refine(self, knots: np.ndarray, hop: Hop) -> str | None:
        """Go on from a solution, and pose anew what its hop gets wrong. Returns that in words; or None, if nothing."""
        self.problem.guess[:] = knots
        feet = knots[[stance[0] for stance in self._stances], FOOT]
        if not all(map(self._is_exact_at, range(len(feet)), feet)):
            feet[:, 2] = self._terrain.height_at(feet)
            self._stand_near(
                choose_footholds(self._terrain, feet, self._model.friction, np.array(self._model.reach)), EXACTLY
            )
            return "the foot on the ground"

        times = _check_times(hop)
        values = hop.at(times.ravel())[0]
        offsets = self._model.foot_offsets(values[:, POSITION], values[:, ANGLES], values[:, FOOT])
        reaches = abs(offsets).reshape(*times.shape, 3)
        excess = reaches.max(axis=1, keepdims=True) - self._model.reach
        at_points = reaches[:, _CHECKS_PER_POINT - 1 :: _CHECKS_PER_POINT].max(axis=1, keepdims=True)
        tighter = at_points - excess - _REACH_MARGIN * self.problem.reach
        np.minimum(self.problem.reach, tighter.clip(0.0), out=self.problem.reach, where=excess > EXACTLY)

        depths = (self._terrain.height_at(values[:, FOOT]) - values[:, _FOOT_Z]).reshape(times.shape).max(axis=1)
        is_too_low = ~hop.contacts & (depths > 2.0 * EXACTLY)
        if is_too_low.any():
            self._raise_floors(knots, np.where(is_too_low, depths + _SWING_CLEARANCE, -math.inf))
            return "the swinging foot above the ground"
        return "the leg's reach" if excess.max() > EXACTLY else None

    def _stand_near(self, footholds: np.ndarray, tolerance: float) -> None:
        """Keep each foot but the first, which is given, to the patch about its foothold."""
        self.problem.patches[:] = [room_for_foot(self._terrain, foothold, tolerance) for foothold in footholds]
        for knots, patch in list(zip(self._stances, self.problem.patches, strict=True))[1:]:
            self.problem.lower[knots, _FOOT_XY] = patch.lower
            self.problem.upper[knots, _FOOT_XY] = patch.upper

    def _is_exact_at(self, stance: int, foot: np.ndarray) -> bool:
        """Whether a stance's patch has the ground's own height and slope under the foot."""
        return stance == 0 or self._terrain.agrees_with(self.problem.patches[stance], foot, EXACTLY)

    def _floors(self, guess: Hop) -> np.ndarray:
        """The least heights of a swinging foot's control points: above the ground that the guess passes near each."""
        ground = self._terrain.height_at(guess.at(_check_times(guess).ravel())[0][:, FOOT])
        before = ground.reshape(-1, _CHECKS_PER_POINT).max(axis=1)
        after = np.r_[before[1:], before[-1]]
        floors = np.maximum(before, after).reshape(-1, POINTS_IN_SEGMENT) + _SWING_CLEARANCE
        # The foot leaves and lands at rest, so these control points are the footholds themselves.
        floors[np.r_[False, guess.contacts[:-1]], 0] = -math.inf
        floors[np.r_[guess.contacts[1:], False], 1:] = -math.inf
        return floors

    def _raise_floors(self, knots: np.ndarray, rises: np.ndarray) -> None:
        """Have each segment's control points be at least so much higher than they are."""
        heights = knots[:, _FOOT_Z]
        climbs = knots[:, _FOOT_CLIMB]
        thirds = np.diff(self.problem.times) / 3.0
        control_points = np.c_[heights[:-1] + thirds * climbs[:-1], heights[1:] - thirds * climbs[1:], heights[1:]]
        floors = self.problem.floors
        np.maximum(floors, control_points + rises[:, None], out=floors, where=np.isfinite(floors))


def _check_times(hop: Hop) -> np.ndarray:
    """A row of close times for each segment, up to its end."""
    fractions = np.arange(1, _CHECKS_IN_SEGMENT + 1) / _CHECKS_IN_SEGMENT
    return hop.times[:-1, None] + np.outer(np.diff(hop.times), fractions)
