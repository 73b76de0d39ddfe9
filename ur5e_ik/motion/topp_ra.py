"""TOPP-RA: the fastest speed along a path under limits on acceleration, by reachability analysis.

At grid point k, x_k is the squared speed (ds/dt)^2, and u_k is the acceleration d2s/dt2, which holds until the next.
Over a span of length h, the dynamics and the constraints are then both linear:

    x_(k+1) = x_k + 2 h u_k
    |a u + b x| <= limit        for each constraint, at both ends of the span

Each constraint is a band in the (x, u) plane, |u + slope x| <= half_width. A backward pass finds the greatest x_k from
which the end can still be reached at rest: the controllable set. A forward pass then takes the greatest u_k that stays
within those. With two variables, both need only intersect bands, and no linear program is solved.

See Pham and Pham, "A New Approach to Time-Optimal Path Parameterization Based on Reachability Analysis", IEEE
Transactions on Robotics 34(3), 2018.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, as_vector, vector_from

# A constraint whose coefficient of u is smaller than this bounds x alone.
MIN_COEFFICIENT = cython.declare(cython.double, 1e-9)
# The forward pass keeps at least this fraction of x over a span, so that the arm never stands still on the way.
MIN_KEPT_FRACTION = cython.declare(cython.double, 1e-3)


def topp_ra(grid: np.ndarray, a: np.ndarray, b: np.ndarray, limits: np.ndarray, max_x: np.ndarray) -> np.ndarray:
    """x at each point of the grid, for the fastest motion from rest to rest.

    `a`, `b` and `limits` have a row for each grid point, and a column for each constraint. A limit may be infinite.
    `max_x` bounds x at each grid point, and must be finite.
    """
    problem: _Reachability = _Reachability(grid, a, b, limits, max_x)
    with cython.nogil:
        problem.backward_pass()
        problem.forward_pass()
    return vector_from(problem.x, problem.count)


class _Reachability(Workspace):
    """The arrays of one problem, and the two passes over them."""

    def __init__(self, grid: np.ndarray, a: np.ndarray, b: np.ndarray, limits: np.ndarray, max_x: np.ndarray) -> None:
        self.count = len(grid)
        self.columns = a.shape[1]
        self.s = self.keep(as_vector(grid, self.count, "grid"))
        self.a = self.keep(as_rows(a, self.columns, "a"))
        self.b = self.keep(as_rows(b, self.columns, "b"))
        self.limits = self.keep(as_rows(limits, self.columns, "limits"))
        self.x = self.keep(as_vector(max_x, self.count, "max_x"))
        self.band_count = 0
        self.slopes = self.reserve(2 * self.columns)
        self.half_widths = self.reserve(2 * self.columns)

    def backward_pass(self) -> cython.void:
        """Lower each x_k to the greatest from which some allowed u leads to an x_(k+1) between 0 and its bound."""
        x = self.x
        x[self.count - 1] = 0.0
        for k in range(self.count - 2, -1, -1):
            length = self.s[k + 1] - self.s[k]
            self._find_bands(k)
            for i in range(self.band_count):
                # This band allows x_(k+1) to be gain * x_k, give or take `spread`.
                gain = 1.0 - 2.0 * length * self.slopes[i]
                spread = 2.0 * length * self.half_widths[i]
                if gain * x[k] > x[k + 1] + spread:  # the hardest braking would arrive too fast
                    x[k] = (x[k + 1] + spread) / gain
                if -gain * x[k] > spread:  # the hardest acceleration would stop short
                    x[k] = -spread / gain
                # Two bands have a u in common only up to the x at which they part.
                for j in range(i):
                    divergence = fabs(self.slopes[i] - self.slopes[j])
                    overlap = self.half_widths[i] + self.half_widths[j]
                    if divergence * x[k] > overlap:
                        x[k] = overlap / divergence

    def forward_pass(self) -> cython.void:
        """From rest, lower each x_(k+1) to what the greatest allowed u reaches from x_k."""
        x = self.x
        x[0] = 0.0
        for k in range(self.count - 1):
            length = self.s[k + 1] - self.s[k]
            self._find_bands(k)
            lower_bound = MIN_KEPT_FRACTION * x[k]
            for i in range(self.band_count):
                max_u = self.half_widths[i] - self.slopes[i] * x[k]
                x[k + 1] = min(x[k + 1], max(x[k] + 2.0 * length * max_u, lower_bound))

    def _find_bands(self, k: cython.int) -> cython.void:
        """The constraints at both ends of span k, as bands in x_k and u_k. Those that hardly involve u lower x_k."""
        length = self.s[k + 1] - self.s[k]
        far_end = self.columns * (k + 1)
        self.band_count = 0
        for i in range(self.columns * k, self.columns * (k + 2)):
            limit = self.limits[i]
            if limit == INFINITY:
                continue
            u_coefficient = self.a[i]
            x_coefficient = self.b[i]
            if i >= far_end:  # where x is x_k + 2 h u
                u_coefficient += 2.0 * length * x_coefficient
            if fabs(u_coefficient) > MIN_COEFFICIENT:
                self.half_widths[self.band_count] = limit / fabs(u_coefficient)
                self.slopes[self.band_count] = x_coefficient / u_coefficient
                self.band_count += 1
            elif fabs(x_coefficient) * self.x[k] > limit:
                self.x[k] = limit / fabs(x_coefficient)
