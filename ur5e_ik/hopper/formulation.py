"""Formulates the hopper's problem for the solver, and refines it where a solution shows that it was not exact."""

import math

import numpy as np

from ur5e_ik.hopper.first_guess import first_guess, wanted_course
from ur5e_ik.hopper.footholds import EXACTLY, ROUGHLY, choose_footholds, is_too_steep, room_for_foot
from ur5e_ik.hopper.hop import ANGLES, CHANNELS, FOOT, FORCE, POSITION, Hop
from ur5e_ik.hopper.inspection import even_times, force_excess, peaks, swing_depths
from ur5e_ik.hopper.model import MAX_TILT, Model
from ur5e_ik.hopper.program import FOOT_RATES, POINTS_IN_SEGMENT, Problem, hop_through, knots_of
from ur5e_ik.hopper.terrain import HeightMap, Patch, agrees_with
from ur5e_ik.hopper.timeline import Timeline

# Places among a knot's variables.
BODY = np.r_[POSITION, ANGLES, CHANNELS : FOOT_RATES.start]
TILTS = slice(ANGLES.start, ANGLES.stop - 1)
_FOOT_XY = slice(FOOT.start, FOOT.stop - 1)
_FOOT_Z = FOOT.stop - 1
_FOOT_CLIMB = FOOT_RATES.stop - 1

_REACH_MARGIN = 0.02  # of the box, for what lies between the points at which it is kept
_TILT_MARGIN = 0.05  # rad, likewise
_FORCE_TOLERANCE = 1e-5  # of the weight
_SWING_CLEARANCE = 0.02  # m
_CHECKS_PER_POINT = 8
_CHECKS_IN_SEGMENT = _CHECKS_PER_POINT * POINTS_IN_SEGMENT


class Formulation:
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
        """Go on from a solution, and restate what its hop gets wrong. Returns that in words; or None, if nothing."""
        self.problem.guess[:] = knots
        feet = knots[[stance[0] for stance in self._stances], FOOT]
        is_any_steep = is_too_steep(self._terrain, feet[1:], self._model.friction).any()
        if is_any_steep or not all(map(self._is_exact_at, range(len(feet)), feet)):
            feet[:, 2] = self._terrain.height_at(feet)
            self._stand_near(
                choose_footholds(self._terrain, feet, self._model.friction, np.array(self._model.reach)), EXACTLY
            )
            return "the foot on the ground"

        times = even_times(hop, _CHECKS_IN_SEGMENT)
        values = hop.at(times.ravel())[0].reshape(*times.shape, CHANNELS)
        was_broken = {
            "the swinging foot above the ground": self._lift_swings(knots, hop),
            "the leg's reach": self._tighten_reach(values),
            "the limit of roll and pitch": self._tighten_tilts(knots, values),
            "the friction cone": self._correct_slopes(knots, feet),
        }
        return next((name for name, is_broken in was_broken.items() if is_broken), None)

    # Each of these restates one constraint where the solution breaks it, and returns whether it did.

    def _lift_swings(self, knots: np.ndarray, hop: Hop) -> bool:
        depths = swing_depths(hop, self._terrain)
        is_too_low = depths > 2.0 * EXACTLY
        self._raise_floors(knots, np.where(is_too_low, depths + _SWING_CLEARANCE, -math.inf))
        return bool(is_too_low.any())

    def _tighten_reach(self, values: np.ndarray) -> bool:
        rows = values.reshape(-1, CHANNELS)
        offsets = self._model.foot_offsets(rows[:, POSITION], rows[:, ANGLES], rows[:, FOOT]).reshape(
            len(values), -1, 3
        )
        excess = (peaks(offsets) - self._model.reach)[:, None]
        at_points = abs(offsets[:, _CHECKS_PER_POINT::_CHECKS_PER_POINT]).max(axis=1, keepdims=True)
        tighter = at_points - excess - _REACH_MARGIN * self.problem.reach
        np.minimum(self.problem.reach, tighter.clip(0.0), out=self.problem.reach, where=excess > EXACTLY)
        return bool(excess.max() > EXACTLY)

    def _tighten_tilts(self, knots: np.ndarray, values: np.ndarray) -> bool:
        excess = peaks(values[..., TILTS]) - MAX_TILT
        beside_knots = np.maximum(np.vstack([excess[:1], excess]), np.vstack([excess, excess[-1:]]))
        lower = self.problem.lower[:, TILTS]
        upper = self.problem.upper[:, TILTS]
        is_tightened = (beside_knots > EXACTLY) & (lower < upper)
        most = (abs(knots[:, TILTS]) - beside_knots - _TILT_MARGIN).clip(0.0)[is_tightened]
        lower[is_tightened] = -most
        upper[is_tightened] = most
        return bool(excess.max() > EXACTLY)

    def _correct_slopes(self, knots: np.ndarray, feet: np.ndarray) -> bool:
        """On a fine map, a patch can have the right heights and the wrong slope. One of a single cell has not."""
        is_any_wrong = False
        for stance, slope in enumerate(self._terrain.slope_at(feet)):
            excess = force_excess(self._model, knots[self._stances[stance], FORCE], slope)
            if excess > _FORCE_TOLERANCE * self._model.weight:
                self._stand_on(stance, room_for_foot(self._terrain, feet[stance], 0.0))
                is_any_wrong = True
        return is_any_wrong

    def _stand_near(self, footholds: np.ndarray, tolerance: float) -> None:
        """Keep each foot to the patch about its foothold."""
        self.problem.patches[:] = [room_for_foot(self._terrain, foothold, tolerance) for foothold in footholds]
        for stance, patch in enumerate(self.problem.patches):
            self._stand_on(stance, patch)

    def _stand_on(self, stance: int, patch: Patch) -> None:
        self.problem.patches[stance] = patch
        if stance > 0:  # the first foot is given
            self.problem.lower[self._stances[stance], _FOOT_XY] = patch.lower
            self.problem.upper[self._stances[stance], _FOOT_XY] = patch.upper

    def _is_exact_at(self, stance: int, foot: np.ndarray) -> bool:
        """Whether a stance's patch has the ground's own height and slope under the foot."""
        return stance == 0 or agrees_with(self._terrain, self.problem.patches[stance], foot, EXACTLY)

    def _floors(self, guess: Hop) -> np.ndarray:
        """The least heights of a swinging foot's control points: above the ground that the guess passes near each."""
        ground = self._terrain.height_at(guess.at(even_times(guess, _CHECKS_IN_SEGMENT)[:, 1:].ravel())[0][:, FOOT])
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
