"""The joints that keep the tool on a curve, by predictor-corrector continuation.

Each step extrapolates the last two knots, and corrects that prediction by IK. It is accepted if the joints moved little
and the correction was small, and the next step is lengthened or shortened so that it just would be. Steps shrink to
nothing at a singularity or the edge of the reach, and the trace ends there.

Where the curve leaves joints free, a guide (guides.py) chooses among the solutions: the IK starts from it instead.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.ur5e_ik.ik.goal_errors import GoalType
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, local_options
from cython.cimports.ur5e_ik.ik.robot_base import RobotBase
from cython.cimports.ur5e_ik.motion.cubic_spline import evaluate_b_spline
from cython.cimports.ur5e_ik.motion.tool_curve import ToolCurve
from cython.cimports.ur5e_ik.numerics.buffers import as_rows, as_vector, data, new_matrix, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import copy

from ur5e_ik.motion.tool_task import ToolTask

MAX_JOINT_STEP = cython.declare(cython.double, 0.015)  # rad between knots
# How far a knot may lie from the line through the two before it. A jump to another branch never passes this.
MAX_CORRECTION = cython.declare(cython.double, 2e-4)  # rad

IK_TOLERANCE = cython.declare(cython.double, 1e-11)  # m and rad
IK_ITERATIONS = cython.declare(cython.int, 30)
# Accepted where a singularity leaves the curve just outside what the arm can do.
MAX_RESIDUAL = cython.declare(cython.double, 1e-5)  # m and rad
NUDGE = cython.declare(cython.double, 0.005)  # rad

# Steps, as fractions of the curve.
FIRST_STEP = cython.declare(cython.double, 1.0 / 256.0)
MIN_STEP = cython.declare(cython.double, 1e-10)
MAX_STEP = cython.declare(cython.double, 1.0 / 24.0)
# From one step to the next, the length changes by a factor within these bounds, which aims at this `_step_ratio`.
MIN_STEP_FACTOR = cython.declare(cython.double, 0.25)
MAX_STEP_FACTOR = cython.declare(cython.double, 1.5)
TARGET_RATIO = cython.declare(cython.double, 0.8)
FAILED_RATIO = cython.declare(cython.double, 4.0)  # stands for a step whose IK fails
TINY_RATIO = cython.declare(cython.double, 1e-9)  # keeps a division finite


def trace(arm: RobotBase, q: np.ndarray, curve: ToolCurve, task: ToolTask, guide: np.ndarray | None = None) -> tuple:
    """Rows of joints along a curve, whatever the limits, and the fraction of it that each is at.

    The first row is `q`, at which the tool must be at the curve's start. The `task` says how much of the curve's
    poses counts. A `guide` has at least two rows, of which the first is `q`.
    """
    target = cython.declare(cython.double[12])
    solver = arm.new_tip_solver()
    solver.options = local_options(IK_TOLERANCE, IK_ITERATIONS)
    if task is ToolTask.AXIS:
        solver.goals.goal_type[1] = GoalType.AXIS
    orientation_weight: cython.double = 0.0 if task is ToolTask.POSITION else 1.0
    nq = solver.kinematics.nq
    guide_array = new_matrix(1, nq) if guide is None else as_rows(_control_points_of(guide), nq, "guide")
    guide_points = data(guide_array)
    guide_spans: cython.int = 0 if guide is None else len(guide) - 1
    start = as_vector(q, nq, "q")
    knot_array = new_matrix(curve.max_knots, nq)
    fraction_array = new_vector(curve.max_knots)
    predicted_array = new_vector(nq)
    knots = data(knot_array)
    fractions = data(fraction_array)
    predicted = data(predicted_array)

    copy(data(start), knots, nq)
    fractions[0] = 0.0
    count: cython.int = 1
    fraction = 0.0
    step = FIRST_STEP
    last_step = 1.0
    with cython.nogil:
        while fraction < 1.0 and step > MIN_STEP and count < curve.max_knots:
            step = min(step, curve.longest_step(fraction))
            # Never leave a sliver for the last step, which would ripple the spline through the knots.
            remaining = 1.0 - fraction
            step = remaining if step >= remaining else min(step, 0.5 * remaining)
            curve.pose_at(fraction + step, target)
            solver.goals.set_tip_target(target, 1.0, orientation_weight)

            last = knots + nq * (count - 1)
            is_first: cython.bint = count == 1
            if not is_first:
                _predict(last, nq, step, last_step, predicted)
            if guide_spans > 0:
                evaluate_b_spline(guide_points, guide_spans + 3, nq, (fraction + step) * guide_spans, 0, solver.q)
                is_solved = _solve(solver, solver.q)
            elif is_first:
                is_solved = _solve_with_nudges(solver, last)
            else:
                is_solved = _solve(solver, predicted)
            ratio = _step_ratio(solver.q, last, predicted, nq, is_first) if is_solved else FAILED_RATIO

            if ratio <= 1.0:
                copy(solver.q, last + nq, nq)
                fraction = 1.0 if step == remaining else fraction + step
                fractions[count] = fraction
                count += 1
                last_step = step
            factor = min(max(TARGET_RATIO / (ratio + TINY_RATIO), MIN_STEP_FACTOR), MAX_STEP_FACTOR)
            step = min(step * factor, MAX_STEP)
    return knot_array[:count].copy(), fraction_array[:count].copy()


def _control_points_of(guide: np.ndarray) -> np.ndarray:
    """Of the B-spline that rounds a guide's corners. The rows that are mirrored at its ends make it meet those."""
    return np.pad(guide, ((1, 1), (0, 0)), mode="reflect", reflect_type="odd")


def _predict(
    last: cython.p_double, nq: cython.int, step: cython.double, last_step: cython.double, out: cython.p_double
) -> cython.void:
    """Extend the line through the row `last` and the row before it."""
    before = last - nq
    for i in range(nq):
        out[i] = last[i] + (last[i] - before[i]) * step / last_step


def _solve(solver: LevenbergMarquardt, seed: cython.p_double) -> cython.bint:
    """IK from the seed, into `solver.q`. Returns whether that is near enough to the target."""
    copy(seed, solver.q, solver.kinematics.nq)
    return solver.descend(True) or solver.residual <= MAX_RESIDUAL


def _solve_with_nudges(solver: LevenbergMarquardt, seed: cython.p_double) -> cython.bint:
    """As `_solve`, but also from each joint moved a little either way, since a singular seed has no gradient."""
    nq = solver.kinematics.nq
    copy(seed, solver.q, nq)
    if solver.descend(True):
        return True
    for attempt in range(2 * nq):
        copy(seed, solver.q, nq)
        solver.q[attempt % nq] += NUDGE if attempt < nq else -NUDGE
        if solver.descend(True):
            return True
    return _solve(solver, seed)


def _step_ratio(
    q: cython.p_double, last: cython.p_double, predicted: cython.p_double, nq: cython.int, is_first: cython.bint
) -> cython.double:
    """The length of the step from `last` to `q`, over the longest that is accepted. The first has no prediction."""
    ratio = 0.0
    for i in range(nq):
        if not is_first:
            # The correction grows with the square of the step.
            ratio = max(ratio, sqrt(fabs(q[i] - predicted[i]) / MAX_CORRECTION))
        ratio = max(ratio, fabs(q[i] - last[i]) / MAX_JOINT_STEP)
    return ratio
