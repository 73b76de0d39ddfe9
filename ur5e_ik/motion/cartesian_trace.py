"""Joint paths: tracing a curve of the tool, and the spline through the result."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import fabs, sin, sqrt
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, local_options
from cython.cimports.ur5e_ik.ik.robot_base import RobotBase
from cython.cimports.ur5e_ik.numerics.buffers import as_pose, as_rows, as_vector, data, new_matrix, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import copy
from cython.cimports.ur5e_ik.numerics.se3 import displace

MAX_KNOTS = cython.declare(cython.int, 20_000)
MAX_STEP = cython.declare(cython.double, 0.015)  # rad
# How far a knot may lie from the line through the two before it. A jump to another branch never passes this.
MAX_SURPRISE = cython.declare(cython.double, 2e-4)
# Accepted where a singularity leaves the curve just outside what the arm can do.
MAX_RESIDUAL = cython.declare(cython.double, 1e-5)


def _pose_on_curve(
    start: cython.p_double, curve: cython.p_double, share: cython.double, out: cython.p_double
) -> cython.void:
    i: cython.int
    displace(start, curve, share, out)
    angle = share * curve[12]
    half = sin(0.5 * angle)
    for i in range(3):
        out[4 * i + 3] += sin(angle) * curve[9 + i] - 2.0 * half * half * curve[6 + i]


def pose_on_curve(start: Any, curve: Any, share: cython.double) -> Any:
    """`curve` is a twist, then for an arc: centre to start, that turned a right angle onward, and the angle."""
    first, numbers, out = as_pose(start, "start"), as_vector(curve, 13, "curve"), np.eye(4)
    _pose_on_curve(data(first), data(numbers), share, data(out))
    return out


def _reach(solver: LevenbergMarquardt, seed: cython.p_double, nudge: cython.bint) -> cython.bint:
    """With `nudge`, also try from beside the seed: a singular start has no slope to go down."""
    n = solver.kinematics.nq
    for attempt in range(2 * n + 1 if nudge else 1):
        copy(seed, solver.q, n)
        if attempt:
            solver.q[(attempt - 1) % n] += 0.005 if attempt <= n else -0.005
        if solver.descend(True):
            return True
    if nudge:
        copy(seed, solver.q, n)
        solver.descend(True)
    return solver.residual <= MAX_RESIDUAL


def trace(arm: RobotBase, q: Any, curve: Any) -> tuple:
    """Joints along a curve from the tool's pose at `q`, whatever the limits, and the share of it that they cover."""
    target = cython.declare(cython.double[12])
    solver = arm.new_tip_solver()
    solver.options = local_options(1e-11, 30)
    n = solver.kinematics.nq
    start_pose, numbers, first = arm.fk(q), as_vector(curve, 13, "curve"), as_vector(q, n, "q")
    knot_array, guess_array = new_matrix(MAX_KNOTS, n), new_vector(n)
    knots, guess, start, shape = data(knot_array), data(guess_array), data(start_pose), data(numbers)
    copy(data(first), knots, n)
    count: cython.int = 1
    share, step, last_step = 0.0, 1.0 / 256, 1.0
    with cython.nogil:
        while share < 1.0 and step > 1e-10 and count < MAX_KNOTS:
            left = 1.0 - share
            step = left if step >= left else min(step, 0.5 * left)
            last = knots + n * (count - 1)
            for i in range(n):
                guess[i] = last[i] + ((last[i] - last[i - n]) * step / last_step if count > 1 else 0.0)
            _pose_on_curve(start, shape, share + step, target)
            solver.goals.aim_tip(target, 1.0, 1.0)
            strain = 4.0
            if _reach(solver, guess, count == 1):
                strain = 0.0
                for i in range(n):
                    surprise = sqrt(fabs(solver.q[i] - guess[i]) / MAX_SURPRISE) if count > 1 else 0.0
                    strain = max(strain, surprise, fabs(solver.q[i] - last[i]) / MAX_STEP)
            if strain <= 1.0:
                copy(solver.q, last + n, n)
                count += 1
                share, last_step = 1.0 if step == left else share + step, step
            step = min(step * min(max(0.8 / (strain + 1e-9), 0.25), 1.5), 1.0 / 24)
    return knot_array[:count].copy(), share


def spline_curvatures(knots: Any, values: Any) -> Any:
    """Second derivatives of the cubic spline through rows of `values`, constant over its first and last piece."""
    count: cython.int = len(knots)
    n: cython.int = values.shape[1]
    knot_array, value_array = as_vector(knots, count, "knots"), as_rows(values, n, "values")
    result, factor_array = np.zeros((count, n)), np.zeros(count)
    s, y, out, factors = data(knot_array), data(value_array), data(result), data(factor_array)
    if count < 3:
        return result
    factors[0] = -1.0
    for k in range(1, count - 1):
        before, after = s[k] - s[k - 1], s[k + 1] - s[k]
        pivot = 2.0 * (before + after) - before * factors[k - 1] + (after if k == count - 2 else 0.0)
        factors[k] = after / pivot
        for i in range(n * k, n * (k + 1)):
            turn = (y[i + n] - y[i]) / after - (y[i] - y[i - n]) / before
            out[i] = (6.0 * turn - before * out[i - n]) / pivot
    copy(out + n * (count - 2), out + n * (count - 1), n)
    for k in range(count - 3, -1, -1):
        for i in range(n * k, n * (k + 1)):
            out[i] -= factors[k] * out[i + n]
    return result
