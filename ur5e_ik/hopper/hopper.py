"""`Hopper`: plans the motion of a one-legged hopping robot."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.hopper.footholds import is_too_steep
from ur5e_ik.hopper.formulation import BODY, TILTS, Formulation
from ur5e_ik.hopper.hop import ANGLES, FOOT, FORCE, POSITION, BodyState, Hop, HopperState
from ur5e_ik.hopper.inspection import spin_error
from ur5e_ik.hopper.model import MAX_TILT, Model
from ur5e_ik.hopper.program import KNOT_SIZE, hop_through, solve
from ur5e_ik.hopper.terrain import FLAT, HeightMap
from ur5e_ik.hopper.timeline import Timeline
from ur5e_ik.numerics.checks import finite_rows, finite_vector, format_vector, non_negative

MAX_ITERATIONS = 10_000

_FOOT_TOLERANCE = 0.01  # m; a first foot that is this near to the ground is put on it
_MAX_ROUNDS = 8  # of solving, and of refining the problem where the result shows that it was not exact
_MAX_SPIN_ERROR = 0.01  # rad/s in a segment; the forces then reproduce a hop of 2 s within about 1 cm
_MAX_HALVINGS = 2  # of the segments, for a body that turns too quickly for its splines
_ROUNDING = 1e-5  # m


class Hopper:
    """One rigid body on one massless leg. It needs the `hopper` extra. Any thread may use it; solves take turns.

    Args:
        terrain: By default the ground is flat, at the height 0.
        mass: In kg.
        inertia: About the body's x, y and z axes, in kg m^2.
        leg_length: The middle of the foot's box is this far under the body, in m.
        reach: Half the sides of that box, along the body's axes, in m.
        friction: The coefficient between the foot and the ground.
        max_force: The most with which the leg pushes along the ground's normal, in N.
    """

    def __init__(
        self,
        terrain: HeightMap | None = None,
        *,
        mass: float = 20.0,
        inertia: ArrayLike = (2.0, 2.0, 1.5),
        leg_length: float = 0.5,
        reach: ArrayLike = (0.25, 0.25, 0.18),
        friction: float = 0.7,
        max_force: float = 1000.0,
    ) -> None:
        if not isinstance(terrain, HeightMap | None):
            raise InputError(f"terrain must be a HeightMap, not {terrain!r:.60}")
        self.terrain = FLAT if terrain is None else terrain
        self._model = Model.checked(mass, inertia, leg_length, reach, friction, max_force)
        self.mass, self.inertia, self.leg_length, self.reach, self.friction, self.max_force = self._model

    def plan(
        self,
        start: BodyState | HopperState | ArrayLike,
        goal: BodyState | ArrayLike,
        duration: float,
        *,
        foot: ArrayLike | None = None,
        via: ArrayLike = (),
        phases: ArrayLike | None = None,
        guess: Hop | None = None,
        guess_from: float = 0.0,
        max_iterations: int = 100,
    ) -> Hop:
        """A motion from `start` to `goal`. Raises MoveError, which says why, if the goal is not met.

        Args:
            start: The body's state, or its position when level and at rest. A sample of an earlier hop's stance gives
                the foot and its force too, so that the new hop goes on from it without a jump.
            goal: Likewise, without the foot.
            duration: In s.
            foot: Where it stands at first. By default that is on the ground under the body.
            via: Rows of positions through which the body passes in turn, each during a stance.
            phases: The seconds of a stance, then of a flight, and so on to a last stance. By default it hops about
                twice a second.
            guess: An earlier hop that begins alike from its time `guess_from`, for a warm start.
            max_iterations: Of each run of the solver. On rough ground it runs a few times.
        """
        timeline = Timeline.of(duration, phases)
        if not isinstance(max_iterations, Real) or max_iterations not in range(1, MAX_ITERATIONS + 1):
            raise InputError(
                f"max_iterations must be a whole number from 1 to {MAX_ITERATIONS}, not {max_iterations!r:.60}"
            )
        first = self._first_knot(start, foot)
        last = _knot_of(goal, "the goal")
        way_points = np.atleast_2d(finite_rows(via, 3, "via"))
        if len(way_points) > max(len(timeline.stance_knots()) - 2, 0):
            raise InputError(
                f"{len(way_points)} way points need a stance each, besides the first and last: give more time"
            )
        for name, point in [("the goal", last[POSITION]), *((f"via[{k}]", row) for k, row in enumerate(way_points))]:
            self._check_height(name, point)

        if not isinstance(guess, Hop | None):
            raise InputError(f"guess must be a Hop, not {guess!r:.60}")
        begin = non_negative(guess_from, "guess_from")

        iterations = 0
        for _ in range(_MAX_HALVINGS + 1):
            formulation = Formulation(self._model, self.terrain, timeline, first, way_points, last)
            if guess is not None:
                formulation.warm_start(guess, begin)
            hop = self._solve(formulation, timeline, int(max_iterations), iterations)
            if spin_error(self._model, hop) <= _MAX_SPIN_ERROR:
                return hop
            iterations = hop.iterations
            timeline = timeline.halved()
        raise _not_met("the body's dynamics", iterations)

    def _solve(self, formulation: Formulation, timeline: Timeline, max_iterations: int, iterations: int) -> Hop:
        """Solve and refine until the hop keeps its constraints throughout. `iterations` have been spent already."""
        for _ in range(_MAX_ROUNDS):
            solution = solve(self._model, timeline.counts, formulation.problem, max_iterations)
            iterations += solution.iterations
            if solution.failure is not None:
                raise _not_met(solution.failure, iterations)
            hop = hop_through(solution.knots, timeline.times, timeline.contacts)
            failure = formulation.refine(solution.knots, hop)
            if failure is None:
                return hop._replace(iterations=iterations)
        raise _not_met(failure, iterations)

    def _first_knot(self, start: BodyState | HopperState | ArrayLike, foot: ArrayLike | None) -> np.ndarray:
        """With a force of NaN, unless the start has one."""
        knot = _knot_of(start, "the start")
        knot[FORCE] = math.nan
        if isinstance(start, HopperState):
            if not start.contact or foot is not None:
                raise InputError("a sample that is the start must be of a stance, and has its own foot")
            foot = start.foot
            knot[FORCE] = finite_vector(start.force, 3, "the start's force")
        given = knot[POSITION] if foot is None else finite_vector(foot, 3, "the foot")
        knot[FOOT] = (*given[:2], self.terrain.height_at(given))
        if foot is not None and abs(knot[FOOT][2] - given[2]) > _FOOT_TOLERANCE:
            raise InputError(
                f"the foot must begin on the ground, which is at z = {knot[FOOT][2]:g} there, not {given[2]:g}"
            )
        if is_too_steep(self.terrain, knot[FOOT], self.friction):
            raise InputError(
                f"at the start the foot, at {format_vector(knot[FOOT])}, is on ground that is too steep to stand on "
                f"with a friction of {self.friction:g}"
            )
        offset = self._model.foot_offsets(knot[POSITION], knot[ANGLES], knot[FOOT])
        if (abs(offset) > np.add(self.reach, _ROUNDING)).any():
            raise InputError(
                f"at the start the foot, at {format_vector(knot[FOOT])}, is out of the leg's reach: that is "
                f"{format_vector(self.reach)} m from the point {self.leg_length:g} m under the body"
            )
        return knot

    def _check_height(self, name: str, position: np.ndarray) -> None:
        """On flat ground, a body that is too high or too low is told at once."""
        if self.terrain is not FLAT:
            return
        longest = math.hypot(self.leg_length + self.reach[2], *self.reach[:2])
        if not 0.0 < position[2] <= longest:
            message = f"{name} is {position[2]:g} m above the ground, and the leg is {self.leg_length:g} m long"
            raise MoveError(Code.UNREACHABLE, f"the goal was not met: {message}")


def _knot_of(given: BodyState | HopperState | ArrayLike, name: str) -> np.ndarray:
    """A knot's variables, with only the body's."""
    state = given if isinstance(given, BodyState | HopperState) else BodyState(given)
    fields = ("position", "angles", "velocity", "angular_velocity")
    knot = np.zeros(KNOT_SIZE)
    knot[BODY] = np.concatenate([finite_vector(getattr(state, field), 3, f"{name}'s {field}") for field in fields])
    if abs(knot[TILTS]).max() > MAX_TILT:
        raise InputError(
            f"{name}'s angles are {format_vector(knot[ANGLES])}; roll and pitch must be within {MAX_TILT:g} rad"
        )
    return knot


def _not_met(constraint: str | None, iterations: int) -> MoveError:
    return MoveError(
        Code.NO_PATH,
        f"the goal was not met: after {iterations} iterations, no motion was found that keeps to {constraint}; "
        "give it more time, or a nearer goal",
    )
