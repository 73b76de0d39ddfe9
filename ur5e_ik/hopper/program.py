"""The hopper's nonlinear program, which has constraints and no cost. IPOPT solves it, through CasADi.

The variables are the splines' values and rates at their knots. With r the body's position, R its rotation, w its
angular velocity in its own frame, p the foot's position and f the force on that:

    m r'' = f - m g                             at the two Gauss points of each segment
    I w' + w x I w = R^T ((p - r) x f)          likewise
    R^T (p - r) is in a box under the body      at three points of each segment
    in a stance: p is one point of the ground, and f pushes, inside an octagon within the friction cone
    in a flight: f = 0, and the control points of p's Bezier curves are above given heights

f is straight between knots and r is cubic, so the first equation and the friction cone hold at every instant.

A. W. Winkler, C. D. Bellicoso, M. Hutter and J. Buchli, "Gait and Trajectory Optimization for Legged Systems Through
Phase-Based End-Effector Parameterization", IEEE Robotics and Automation Letters 3, 2018.
"""

import functools
import math
import threading
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import Error, missing_extra
from ur5e_ik.hopper.hop import ANGLES, CHANNELS, FOOT, FORCE, POSITION, Hop
from ur5e_ik.hopper.model import Model, body_rates, in_body
from ur5e_ik.hopper.terrain import Patch
from ur5e_ik.hopper.timeline import stance_knots
from ur5e_ik.numerics.wrenches import GRAVITY

try:
    import casadi
except ImportError:
    raise Error(missing_extra("casadi", "hopper")) from None

# A knot's variables are the values of the twelve channels, and then the rates of all but the force.
KNOT_SIZE = 21
FOOT_RATES = slice(CHANNELS + FOOT.start, CHANNELS + FOOT.stop)
POINTS_IN_SEGMENT = 3  # at which the box is kept, and likewise the control points of a swinging foot

_GAUSS_POINTS = (0.5 - math.sqrt(3.0) / 6.0, 0.5 + math.sqrt(3.0) / 6.0)
_CONE_FACES = 8
_TOLERANCE = 1e-7  # of the constraints, which are in m, and in multiples of the weight
_MAX_VIOLATION = 10.0 * _TOLERANCE  # of a solution that is accepted
# With no cost, a step is the least change that meets the linearised constraints. These are a change's typical sizes.
_TYPICAL_CHANGES = np.repeat([0.1, 0.2, 0.2, 2.0, 1.0, 2.0, 2.0], 3)
_UNMET = 1e20  # a tolerance that everything meets, since only the constraints count
_LEAST_BARRIER = 1e-10

# The linear solver is not safe for threads.
_SOLVER_LOCK = threading.Lock()


class Problem(NamedTuple):
    """One instance. Each of the first three has a row for each knot, with the force in N."""

    guess: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    times: np.ndarray  # of the knots
    patches: list[Patch]  # for each stance
    reach: np.ndarray  # segments x POINTS_IN_SEGMENT x 3: half the box's sides
    floors: np.ndarray  # segments x POINTS_IN_SEGMENT: the least heights of the foot's control points, in a flight


class Solution(NamedTuple):
    knots: np.ndarray
    iterations: int
    failure: str | None  # in words: the constraints that are furthest from being met, unless all are


def solve(model: Model, counts: tuple[int, ...], problem: Problem, max_iterations: int) -> Solution:
    """`counts` are the phases' numbers of segments. Any thread may call it."""
    with _SOLVER_LOCK:
        return _program_for(model, counts, max_iterations).solve(problem)


def hop_through(knots: np.ndarray, times: np.ndarray, contacts: np.ndarray) -> Hop:
    return Hop.through(times, knots[:, :CHANNELS], np.c_[knots[:, CHANNELS:], np.zeros((len(knots), 3))], contacts)


def knots_of(hop: Hop, times: np.ndarray) -> np.ndarray:
    return np.hstack(hop.at(times))[:, :KNOT_SIZE]


class _Program:
    """The solver for one hopper and one sequence of phases. The phases' durations and the ground are its parameters."""

    def __init__(self, model: Model, counts: tuple[int, ...], max_iterations: int) -> None:
        self._model = model
        self._is_flight = np.repeat(np.arange(len(counts)) % 2 == 1, counts)
        segment_count = len(self._is_flight)
        stances = stance_knots(counts)
        self._standing_knots = [knot for knots in stances for knot in knots]
        self._scales = np.ones(KNOT_SIZE)
        self._scales[FORCE] = model.weight

        # All the knots of a stance share one foot, which is how it does not slip.
        places = np.arange((segment_count + 1) * KNOT_SIZE).reshape(-1, KNOT_SIZE)
        for knots in stances:
            places[knots, FOOT] = places[knots[0], FOOT]
        self._own_places, indices = np.unique(places, return_inverse=True)
        self._indices = indices.reshape(places.shape)
        variables = casadi.SX.sym("x", len(self._own_places))
        knot_columns = casadi.reshape(variables[self._indices.ravel().tolist()], KNOT_SIZE, -1)

        durations = casadi.SX.sym("durations", 1, segment_count)
        patches = casadi.SX.sym("patches", 6, len(stances))
        segments = _segment_function(model).map(segment_count)
        dynamics, offsets, heights = segments(knot_columns[:, :-1], knot_columns[:, 1:], durations)
        patch_of_knot = [index for index, knots in enumerate(stances) for _ in knots]
        standing = _stance_function(model).map(len(patch_of_knot))
        gaps, pushes, margins = standing(knot_columns[:, self._standing_knots], patches[:, patch_of_knot])
        # The first foot is given, and a force that is fixed needs no constraint.
        landings = [self._standing_knots.index(knots[0]) for knots in stances[1:]]
        switches = {knot for knots in stances for knot in (knots[0], knots[-1])} - {0, segment_count}
        loaded = [index for index, knot in enumerate(self._standing_knots) if knot not in switches]
        groups = {
            "the body's dynamics": dynamics,
            "the foot on the ground": gaps[:, landings],
            "the leg's reach": offsets,
            "the swinging foot above the ground": heights[:, np.flatnonzero(self._is_flight).tolist()],
            "the leg's greatest force": pushes[:, loaded],
            "the friction cone": margins[:, loaded],
        }
        self._sizes = {name: group.numel() for name, group in groups.items()}
        constraints = casadi.vertcat(*map(casadi.vec, groups.values()))
        parameters = casadi.vertcat(durations.T, casadi.vec(patches))
        self._solver = _ipopt(variables, parameters, constraints, self._own_places % KNOT_SIZE, max_iterations)

    def solve(self, problem: Problem) -> Solution:
        bounds = [
            (0.0, 0.0),
            (0.0, 0.0),
            (-problem.reach.ravel(), problem.reach.ravel()),
            (problem.floors[self._is_flight].ravel(), np.inf),
            (0.0, self._model.max_force / self._model.weight),
            (0.0, np.inf),
        ]
        lower, upper = (
            np.concatenate(
                [np.broadcast_to(bound, size) for bound, size in zip(side, self._sizes.values(), strict=True)]
            )
            for side in zip(*bounds, strict=True)
        )
        patches = [number for patch in problem.patches for number in (*patch.origin, *patch.c)]
        guess, least, most = ((rows / self._scales).ravel()[self._own_places] for rows in problem[:3])
        result = self._solver(
            x0=guess, lbx=least, ubx=most, lbg=lower, ubg=upper, p=np.r_[np.diff(problem.times), patches]
        )

        values = result["g"].full().ravel()
        violations = np.nan_to_num(np.maximum(lower - values, values - upper), nan=np.inf)
        names = np.repeat(list(self._sizes), list(self._sizes.values()))
        failure = None if violations.max() <= _MAX_VIOLATION else str(names[violations.argmax()])
        knots = result["x"].full().ravel()[self._indices] * self._scales
        return Solution(knots, self._solver.stats().get("iter_count", 0), failure)


_program_for = functools.lru_cache(maxsize=16)(_Program)


def _ipopt(variables: Any, parameters: Any, constraints: Any, channels: np.ndarray, max_iterations: int) -> Any:
    """A solver that stops at the first feasible point. `channels` has each variable's place in its knot."""
    multipliers = [casadi.SX.sym("of_cost"), casadi.SX.sym("of_constraints", constraints.numel())]
    metric = casadi.SX(casadi.diag(casadi.DM(_TYPICAL_CHANGES[channels] ** -2.0)))
    options = {
        "hess_lag": casadi.Function("metric", [variables, parameters, *multipliers], [metric]),
        "print_time": False,
        "show_eval_warnings": False,
        "calc_lam_p": False,
        "no_nlp_grad": True,
        "ipopt": {
            "print_level": 0,
            "sb": "yes",
            "max_iter": max_iterations,
            "constr_viol_tol": _TOLERANCE,
            "tol": _UNMET,
            "dual_inf_tol": _UNMET,
            "compl_inf_tol": _UNMET,
            "bound_relax_factor": 0.0,
            "constr_mult_init_max": 0.0,
            # The barrier falls in each iteration, or it would keep drawing the motion away from every bound.
            "barrier_tol_factor": _UNMET / _LEAST_BARRIER,
            "mu_allow_fast_monotone_decrease": "no",
            # The program is well scaled, and these save a quarter of the time.
            "fast_step_computation": "yes",
            "mumps_permuting_scaling": 0,
            "mumps_scaling": 0,
            "nlp_scaling_method": "none",
            # The first point keeps well inside its bounds.
            "bound_push": 0.1,
            "slack_bound_push": 0.1,
            "slack_bound_frac": 0.1,
        },
    }
    return casadi.nlpsol("hopper", "ipopt", {"x": variables, "p": parameters, "f": 0.0, "g": constraints}, options)


def _segment_function(model: Model) -> Any:
    """From a segment's two knots and its duration: the dynamics' errors, and the foot's offsets and control heights."""
    first = casadi.SX.sym("first", KNOT_SIZE)
    last = casadi.SX.sym("last", KNOT_SIZE)
    duration = casadi.SX.sym("duration")
    moving = slice(0, FORCE.start)
    control_points = [
        first[moving],
        first[moving] + duration / 3.0 * first[CHANNELS:],
        last[moving] - duration / 3.0 * last[CHANNELS:],
        last[moving],
    ]

    def bezier(fraction: float, derivative: int = 0) -> Any:
        points = control_points
        for _ in range(derivative):
            points = [(len(points) - 1) * (points[k + 1] - points[k]) / duration for k in range(len(points) - 1)]
        degree = len(points) - 1
        return sum(
            math.comb(degree, k) * fraction**k * (1 - fraction) ** (degree - k) * points[k] for k in range(degree + 1)
        )

    errors = []
    for fraction in _GAUSS_POINTS:
        values, rates, accelerations = (bezier(fraction, derivative) for derivative in range(3))
        force = (1.0 - fraction) * first[FORCE] + fraction * last[FORCE]
        errors.append(accelerations[POSITION] / GRAVITY + casadi.DM([0.0, 0.0, 1.0]) - force)
        torque = _in_body(casadi.cross(values[FOOT] - values[POSITION], force), values[ANGLES])
        errors.append(
            _euler_torque(model, values[ANGLES], rates[ANGLES], accelerations[ANGLES]) / model.weight - torque
        )

    offsets = []
    for point in range(1, POINTS_IN_SEGMENT + 1):
        values = bezier(point / POINTS_IN_SEGMENT)
        offsets.append(
            _in_body(values[FOOT] - values[POSITION], values[ANGLES]) + casadi.DM([0.0, 0.0, model.leg_length])
        )
    heights = [point[FOOT][2] for point in control_points[1:]]
    outputs = [casadi.vertcat(*parts) for parts in (errors, offsets, heights)]
    return casadi.Function("segment", [first, last, duration], outputs, {"cse": True})


def _stance_function(model: Model) -> Any:
    """From a knot and its patch: the foot's height above that, the force along its normal, and the cone's margins."""
    knot = casadi.SX.sym("knot", KNOT_SIZE)
    patch = casadi.SX.sym("patch", 6)
    u, v = casadi.vertsplit(knot[FOOT][:2] - patch[:2])
    c = patch[2:]
    slope_x = c[1] + c[3] * v
    slope_y = c[2] + c[3] * u
    normal = casadi.vertcat(-slope_x, -slope_y, 1.0) / casadi.sqrt(slope_x**2 + slope_y**2 + 1.0)
    along_x = casadi.vertcat(1.0, 0.0, slope_x) / casadi.sqrt(slope_x**2 + 1.0)
    push, *sideways = (casadi.dot(axis, knot[FORCE]) for axis in (normal, along_x, casadi.cross(normal, along_x)))
    most = model.friction * math.cos(math.pi / _CONE_FACES) * push
    angles = np.arange(_CONE_FACES) * math.tau / _CONE_FACES
    margins = [most - math.cos(angle) * sideways[0] - math.sin(angle) * sideways[1] for angle in angles]
    gap = knot[FOOT][2] - (c[0] + c[1] * u + c[2] * v + c[3] * u * v)
    return casadi.Function("stance", [knot, patch], [gap, push, casadi.vertcat(*margins)])


def _euler_torque(model: Model, angles: Any, rates: Any, accelerations: Any) -> Any:
    """I w' + w x I w, in the body's frame, from the Euler angles and their two derivatives."""
    state = casadi.SX.sym("state", 6)
    w = casadi.vertcat(*body_rates(casadi.vertsplit(state[:3]), casadi.vertsplit(state[3:]), casadi))
    inertia = casadi.DM(model.inertia)
    torque = inertia * casadi.jtimes(w, state, casadi.vertcat(state[3:], accelerations)) + casadi.cross(w, inertia * w)
    return casadi.substitute(torque, state, casadi.vertcat(angles, rates))


def _in_body(vector: Any, angles: Any) -> Any:
    return casadi.vertcat(*in_body(casadi.vertsplit(vector), casadi.vertsplit(angles), casadi))
