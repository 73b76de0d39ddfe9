"""The way from some joints to a goal, in short strides of damped least squares.

Undamped, each stride shortens the error without turning it, so the tool travels a straight line. Damping is
added only where a stride does not do what the Jacobian said, and whatever a stride would run into becomes an
inequality, so that the way slides along it. Every stride goes downhill: the way ends, and never oscillates.
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.ur5e_ik.collision.collision_model import VIEWS, CollisionModel
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery
from cython.cimports.ur5e_ik.numerics.active_set_qp import ActiveSetQp
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot, largest, transposed_times
from cython.cimports.ur5e_ik.numerics.se3 import distance, pose_error

MAX_STRIDE = cython.declare(cython.double, 0.08)  # rad
MIN_STRIDE = cython.declare(cython.double, 0.02)  # in tight bends
STANDOFF = cython.declare(cython.double, 3e-5)  # m or rad, so that rounding never touches a limit
MIN_DAMPING = cython.declare(cython.double, 1e-8)


class DlsRollout(Workspace):
    """Set `goal`, `rows` (3 leaves the orientation free) and the elbow's bound; then `start` and `advance`.

    A stride takes `here` by `stride` + `curve`: its parts that are linear and quadratic in the distance gone.
    """

    def __init__(self, collision_model: CollisionModel) -> None:
        n = collision_model.kinematics.nq
        self.collision_model, self.size, self.rows, self.elbow_row = collision_model, n, 6, -1
        self.here, self.there = DistanceQuery(collision_model), DistanceQuery(collision_model)
        self.qp = ActiveSetQp(n, 4 * n + 24)
        self.goal, self.error, self.next_error = self.reserve(12), self.reserve(6), self.reserve(6)
        self.jacobian, self.next_jacobian, self.row = self.reserve(6 * n), self.reserve(6 * n), self.reserve(n)
        self.stride, self.curve = self.reserve(n), self.reserve(n)
        self.forces = self.reserve(self.qp.capacity)
        self.touched = self.keep_integers(np.zeros(self.qp.capacity))

    def __reduce__(self) -> tuple:
        # Nothing is carried from one `start` to the next.
        return DlsRollout, (self.collision_model,)

    def start(self, q: cython.p_double) -> cython.void:
        self.cost = self._place(self.here, q, self.error)
        self.damping, self.active_constraint, self.length = 0.0, -1, MAX_STRIDE

    def work(self) -> cython.longlong:
        """All that it has computed so far, as `Placement.work` counts it."""
        return self.here.placed_shapes.work + self.there.placed_shapes.work

    def advance(self) -> cython.bint:
        """Take one stride, or return False at the end of the way."""
        self.here.jacobian(self.jacobian)
        self.damping = max(2e-5 * self.cost, MIN_DAMPING, 0.1 * self.damping)
        self.length = min(2.0 * self.length, MAX_STRIDE)
        while self.damping < 1e3:
            agreement = self._try_stride()
            if agreement == 0.0:
                break
            stride = largest(self.stride, self.size)
            if stride > 1.5 * MIN_STRIDE and largest(self.curve, self.size) > 0.08 * stride:
                self.length = max(0.5 * stride, MIN_STRIDE)
                continue
            if agreement > 0.4:
                self.travel = distance(self.here.tip, self.there.tip)
                self.here, self.there = self.there, self.here
                copy(self.next_error, self.error, 6)
                self.cost = 0.5 * dot(self.error, self.error, self.rows)
                return True
            self.damping *= 6.0
        return False

    def feed_forward(self, upcoming: cython.p_double, damping: cython.double, out: cython.p_double) -> cython.void:
        """The step from `here` that keeps up with the goal's move to `upcoming`."""
        error = cython.declare(cython.double[6])
        pose_error(self.here.tip, upcoming, error)
        self.here.jacobian(self.jacobian)
        self.damping = damping
        self.qp.reset(self.jacobian, self.rows, self.damping)
        touched: cython.int = -1
        while touched != self.qp.count:  # both steps must know the same obstacles
            self._head_for(error, out)
            touched = self.qp.count
            self._head_for(self.error, self.stride)
        for i in range(self.size):
            out[i] -= self.stride[i]

    def _place(self, query: DistanceQuery, q: cython.p_double, error: cython.p_double) -> cython.double:
        if self.elbow_row >= 0:  # the elbow's bound takes the place of its limit on that side
            joint, kinematics = self.elbow_row // 2, self.collision_model.kinematics
            lower, upper = kinematics.lower[joint], kinematics.upper[joint]
            query.bounds[2 * joint] = lower if self.elbow_row % 2 else max(lower, self.elbow_bound - STANDOFF)
            query.bounds[2 * joint + 1] = min(upper, self.elbow_bound + STANDOFF) if self.elbow_row % 2 else upper
        query.move_to(q)
        pose_error(query.tip, self.goal, error)
        return 0.5 * dot(error, error, self.rows)

    def _head_for(self, error: cython.p_double, out: cython.p_double) -> cython.void:
        """The step that closes `error`, clear of all that its first stride, left in `there`, would touch."""
        while True:
            for attempt in range(2):  # back out to the standoff; where that cannot be, at least go no deeper
                for k in range(self.qp.count):
                    missing = STANDOFF - self.here.distance(self.touched[k])
                    self.qp.bounds[k] = min(missing, 0.0) if attempt else missing
                transposed_times(self.jacobian, self.rows, self.size, error, out)
                if self.qp.solve(out):
                    break
                clear(out, self.size)
            scale = self.length / max(largest(out, self.size), self.length)
            for i in range(self.size):
                self.row[i] = self.here.q[i] + scale * out[i]
            self._place(self.there, self.row, self.next_error)
            if not self._touch_nearest():
                return

    def _is_touched(self, index: cython.int) -> cython.bint:
        touched: cython.bint = False
        for k in range(self.qp.count):
            touched = touched or self.touched[k] == index
        return touched

    def _touch_nearest(self) -> cython.bint:
        nearest: cython.int = -1
        least = 0.9 * STANDOFF
        for k in range(self.there.near_count):
            contact = self.there.near[k]
            for index in range(contact, contact + (VIEWS if contact >= self.collision_model.limit_count else 1)):
                distance = self.there.near_distances[k] if index == contact else self.there.distance(index) + 1e-9
                if distance < least and not self._is_touched(index):
                    self.here.gradient(index, self.row)
                    if largest(self.row, self.size) > 1e-9:  # no joint moves a point on the first axis
                        nearest, least = index, distance
        if nearest < 0:
            return False
        self.here.gradient(nearest, self.row)
        row = self.qp.add(self.row, 0.0)
        if row >= 0:
            self.touched[row] = nearest
        return row >= 0

    def _try_stride(self) -> cython.double:
        """Actual over predicted descent, or 0 if there is none to be had.

        Descent is of the Lagrangian, which neither rewards dipping into a plane nor punishes backing out.
        """
        moved = cython.declare(cython.double[6])
        n = self.size
        self.qp.reset(self.jacobian, self.rows, self.damping)
        self._head_for(self.error, self.stride)
        copy(self.qp.forces, self.forces, self.qp.count)
        for i in range(n):
            self.stride[i] = self.there.q[i] - self.here.q[i]
        for i in range(self.rows):
            moved[i] = dot(self.jacobian + n * i, self.stride, n)
        predicted = dot(self.error, moved, self.rows) - 0.5 * dot(moved, moved, self.rows)
        self.active_constraint, strongest = -1, 0.0
        for k in range(self.qp.count):
            index = self.touched[k]
            self.here.gradient(index, self.row)
            gained = dot(self.row, self.stride, n)
            predicted += self.forces[k] * gained
            self.qp.bounds[k] = min(STANDOFF, self.here.distance(index) + gained) - self.there.distance(index)
            if self.forces[k] > strongest and index != self.elbow_row:
                self.active_constraint, strongest = index, self.forces[k]
        if not predicted > 2e-11 * sqrt(2.0 * self.cost) + 1e-15:
            return 0.0

        self._straighten(moved)
        actual = self._descent()
        return actual / predicted if actual > 0.0 and not self._would_turn_back() else -1.0

    def _would_turn_back(self) -> cython.bint:
        """With the goal beyond an edge of the workspace, strides hop to and fro across it unless they are damped."""
        n, touched = self.size, self.qp.count
        self.there.jacobian(self.next_jacobian)
        self.qp.reset(self.next_jacobian, self.rows, self.damping)
        for k in range(touched):
            self.there.gradient(self.touched[k], self.row)
            self.qp.add(self.row, min(STANDOFF - self.there.distance(self.touched[k]), 0.0))
        transposed_times(self.next_jacobian, self.rows, n, self.next_error, self.row)
        self.qp.solve(self.row)
        length = sqrt(dot(self.stride, self.stride, n))
        return dot(self.row, self.stride, n) < -0.3 * length * max(length, sqrt(dot(self.row, self.row, n)))

    def _descent(self) -> cython.double:
        descent = self.cost - 0.5 * dot(self.next_error, self.next_error, self.rows)
        for k in range(self.qp.count):
            descent += self.forces[k] * (self.there.distance(self.touched[k]) - self.here.distance(self.touched[k]))
        return descent

    def _straighten(self, moved: cython.p_double) -> cython.void:
        """Add the `curve` that makes the stride move the tool by `moved`, as predicted."""
        n = self.size
        for i in range(self.rows):
            moved[i] += self.next_error[i] - self.error[i]
        transposed_times(self.jacobian, self.rows, n, moved, self.curve)
        if not self.qp.solve(self.curve):
            clear(self.curve, n)
        most = 0.5 * largest(self.stride, n)
        scale = most / max(largest(self.curve, n), most)
        for i in range(n):
            self.curve[i] *= scale
            self.row[i] = self.there.q[i] + self.curve[i]
        self._place(self.there, self.row, self.next_error)
