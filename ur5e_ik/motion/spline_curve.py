"""The pose of the tool at any fraction of a fitted spline."""

import math
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.ur5e_ik.motion.tool_curve import ToolCurve
from cython.cimports.ur5e_ik.numerics.se3 import pose_from_quaternion

from ur5e_ik.motion.spline_fit import DEGREE, knots_of

# With so many knots in each span, the joints' spline follows the tool's around the tightest corner.
STEPS_PER_SPAN = cython.declare(cython.int, 5)


class SplineCurve(ToolCurve):
    """The tool's poses along a cubic `BSpline` of x, y, z and a quaternion, whose parameter is a length from 0."""

    def __init__(self, spline: Any) -> None:
        ToolCurve.__init__(self, np.eye(4), np.zeros(6))
        knots = knots_of(spline)
        self.length = knots[len(knots) - 1]
        self.span_count = len(knots) - 1
        self.max_knots += 2 * STEPS_PER_SPAN * self.span_count
        terms = []
        for order in range(DEGREE + 1):
            terms.append(spline(knots[: self.span_count], order) * self.length**order / math.factorial(order))
        self.knots = self.keep(knots / self.length)
        self.coefficients = self.keep(np.stack(terms, axis=1))
        self.turn_rate = 2.0 * self.length * np.linalg.norm(spline(knots, 1)[:, 3:], axis=1).max()

    def pose_at(self, fraction: cython.double, out: cython.p_double) -> cython.void:
        row = cython.declare(cython.double[7])
        i: cython.int
        span = self._span_at(fraction)
        t = fraction - self.knots[span]
        terms = self.coefficients + 4 * 7 * span
        for i in range(7):
            row[i] = terms[i] + t * (terms[7 + i] + t * (terms[14 + i] + t * terms[21 + i]))
        norm = sqrt(row[3] * row[3] + row[4] * row[4] + row[5] * row[5] + row[6] * row[6])
        for i in range(3, 7):
            row[i] /= norm
        pose_from_quaternion(cython.address(row[3]), out)
        for i in range(3):
            out[4 * i + 3] = row[i]

    def longest_step(self, fraction: cython.double) -> cython.double:
        span = self._span_at(fraction)
        return (self.knots[span + 1] - self.knots[span]) / STEPS_PER_SPAN

    def _span_at(self, fraction: cython.double) -> cython.int:
        """By bisection."""
        low: cython.int = 0
        high: cython.int = self.span_count
        while high - low > 1:
            middle: cython.int = (low + high) // 2
            if self.knots[middle] <= fraction:
                low = middle
            else:
                high = middle
        return low
