"""The self-motion that goes with a step of the tool, and takes spare joints toward their rest posture.

The way to the rest posture, less all that would move the tool, is its projection onto the Jacobian's null space:

    n = (I - J' inverse(J J') J) (rest - q)

A step of length s takes the fraction g s / (1 + g s) of n with it, but never much more than s. Being paced by the
tool's motion, and not by time, it leaves an arm that stands at its setpoint standing.

A. Liegeois, "Automatic Supervisory Control of the Configuration and Behavior of Multibody Mechanisms", IEEE
Transactions on Systems, Man, and Cybernetics 7(12), 1977.
"""

import cython
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import cholesky, cholesky_solve, dot, max_abs, row_gram

GAIN = cython.declare(cython.double, 40.0)  # g, for each rad of the step
DAMPING = cython.declare(cython.double, 1e-8)  # keeps J J' invertible at a singularity


class RestPull(Workspace):
    """Set `rest` and `is_on`. Then `aim` at each configuration, and add `fraction_for` times `direction` to a step."""

    def __init__(self, kinematics: Kinematics) -> None:
        self.kinematics = kinematics
        self.nq = kinematics.nq
        self.is_on = False
        self.rest = self.reserve(self.nq)
        self.direction = self.reserve(self.nq)

    def aim(self, q: cython.p_double, jacobian: cython.p_double, rows: cython.int) -> cython.void:
        """Find n at the joints `q`, for a Jacobian of at most 6 `rows`."""
        gram = cython.declare(cython.double[36])
        twist = cython.declare(cython.double[6])
        n = self.nq
        kinematics = self.kinematics
        for i in range(n):
            rest = self.rest[i]
            if kinematics.periodic[i] and kinematics.upper[i] - kinematics.lower[i] == INFINITY:
                rest = kinematics.nearest_wrap(i, rest, q[i], False)
            self.direction[i] = rest - q[i]

        for row in range(rows):
            twist[row] = dot(jacobian + n * row, self.direction, n)
        row_gram(jacobian, rows, n, DAMPING, gram)
        cholesky(gram, rows)
        cholesky_solve(gram, twist, rows)
        for row in range(rows):
            for i in range(n):
                self.direction[i] -= jacobian[n * row + i] * twist[row]
        self.distance = sqrt(dot(self.direction, self.direction, n))

    def fraction_for(self, step: cython.p_double, max_step: cython.double) -> cython.double:
        """How much of n goes with a `step` (nq), which will be shortened until no joint moves more than `max_step`."""
        length = sqrt(dot(step, step, self.nq))
        shortened = length * max_step / max(max_abs(step, self.nq), max_step)
        return GAIN * length / (1.0 + GAIN * (shortened + self.distance))
