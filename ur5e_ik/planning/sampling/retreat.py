"""Random steps that draw the tool back: along the last joint's axis, and toward the arm's shoulder.

A hand that has reached into a shelf or a machine gets out much as it got in, which few random motions of the joints do.
So these steps are drawn as twists of the tool, and one step of damped least squares gives the joints.

See Vande Weghe, Ferguson and Srinivasa, "Randomized Path Planning for Redundant Manipulators without Inverse
Kinematics" (Humanoids 2007), on growing a tree through the Jacobian.
"""

import cython
from cython.cimports.libc.math import copysign, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.linalg import cholesky, cholesky_solve, dot, row_gram, transposed_times
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner

STEP = cython.declare(cython.double, 0.22)  # m
# Weights in the step's direction, beside random numbers from -1 to 1.
BACKWARD = cython.declare(cython.double, 4.3)
INWARD = cython.declare(cython.double, 2.7)
MAX_TURN = cython.declare(cython.double, 1.1)  # rad about each axis
TURN_WEIGHT = cython.declare(cython.double, 0.16)  # m for each rad
DAMPING = cython.declare(cython.double, 1e-3)  # m^2
TINY_LENGTH = cython.declare(cython.double, 1e-9)  # m; keeps a division finite


class Retreat(Workspace):
    """Draws such steps, with the random numbers of a local planner, if `is_possible`."""

    def __init__(self, local_planner: LocalPlanner) -> None:
        self.local_planner = local_planner
        self.kinematics = local_planner.lane_check.collision_model.kinematics
        self.is_possible = local_planner.chart.coordinates_are_joints and self.kinematics.tip_body > 0
        self.frames = self.reserve(POSE_SIZE * self.kinematics.bodies)
        self.jacobian = self.reserve(6 * self.kinematics.nq)

    def draw(self, q: cython.p_double, out: cython.p_double) -> cython.void:
        """Fill the joints after a step from `q`. They are within the chart's bounds."""
        tip = cython.declare(cython.double[12])
        twist = cython.declare(cython.double[6])
        gram = cython.declare(cython.double[36])
        i: cython.int
        nq = self.kinematics.nq
        self.kinematics.write_tip_pose(q, self.frames, tip)
        self.kinematics.tip_jacobian(self.frames, tip, self.jacobian)
        self._draw_twist(tip, twist)
        for i in range(3 * nq, 6 * nq):
            self.jacobian[i] *= TURN_WEIGHT

        row_gram(self.jacobian, 6, nq, DAMPING, gram)
        cholesky(gram, 6)
        cholesky_solve(gram, twist, 6)
        transposed_times(self.jacobian, 6, nq, twist, out)
        chart = self.local_planner.chart
        for i in range(nq):
            out[i] = min(max(q[i] + out[i], chart.lower[i]), chart.upper[i])

    def _draw_twist(self, tip: cython.p_double, twist: cython.p_double) -> cython.void:
        """Fill the tool's step in m, and then its turn times TURN_WEIGHT. `frames` must be those of this `tip`."""
        axis = cython.declare(cython.double[3])
        to_wrist = cython.declare(cython.double[3])
        to_shoulder = cython.declare(cython.double[3])
        i: cython.int
        last = self.frames + POSE_SIZE * self.kinematics.tip_body
        wrist = self.frames + POSE_SIZE * self.kinematics.parent[self.kinematics.tip_body]
        shoulder = self.frames + POSE_SIZE
        for i in range(3):
            axis[i] = last[4 * i + 2]
            to_wrist[i] = wrist[4 * i + 3] - tip[4 * i + 3]
            to_shoulder[i] = shoulder[4 * i + 3] - tip[4 * i + 3]

        backward = copysign(BACKWARD, dot(axis, to_wrist, 3))
        inward = INWARD / (sqrt(dot(to_shoulder, to_shoulder, 3)) + TINY_LENGTH)
        for i in range(3):
            twist[i] = self._signed_random() + backward * axis[i] + inward * to_shoulder[i]
        scale = STEP / (sqrt(dot(twist, twist, 3)) + TINY_LENGTH)
        for i in range(3):
            twist[i] *= scale
            twist[3 + i] = TURN_WEIGHT * MAX_TURN * self._signed_random()

    def _signed_random(self) -> cython.double:
        return 2.0 * self.local_planner.random() - 1.0
