"""The arm at one configuration: where its tool is, and the distance and gradient of every constraint."""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.constraint import (
    ConstraintId,
    ConstraintListPointer,
    ConstraintType,
    ConstraintValue,
    ConstraintValuePointer,
    constraint_from_python,
    constraint_to_python,
    limit_constraint,
)
from cython.cimports.ur5e_ik.collision.placed_shapes import PlacedShapes
from cython.cimports.ur5e_ik.collision.violation_bounds import ViolationBounds, is_violated
from cython.cimports.ur5e_ik.numerics.buffers import (
    FULL_POSE_SIZE,
    POSE_SIZE,
    Workspace,
    as_rows,
    as_vector,
    data,
    new_matrix,
    new_vector,
)
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot
from numpy.typing import ArrayLike

from ur5e_ik.collision.constraint import Constraint, Violation

NEAR = cython.declare(cython.double, 1e-4)  # m or rad; a constraint with less distance is listed in `near`
FAR = cython.declare(cython.double, 1e300)  # m; no lower bound reaches it, so the distance is exact
POSES_AT_ONCE = cython.declare(cython.Py_ssize_t, 128)  # so that they stay in the cache


class DistanceQuery(Workspace):
    """Scratch memory in which to measure a collision model, at one configuration at a time.

    Distances are signed, and positive is safe: in m for a contact, and in the joint's own unit for a limit.
    `move_to` lists those that are violated, or nearly so, in `near`. The others are computed when they are asked for.
    The methods that Python can call take their own configurations: `q` is nq joints, and a `path` is N rows of them.
    """

    def __init__(self, collision_model: CollisionModel) -> None:
        n = collision_model.kinematics.nq
        self.collision_model = collision_model
        self.placed_shapes = PlacedShapes(collision_model)
        self.nq = n
        self.q = self.reserve(n)
        self.tip = self.reserve(POSE_SIZE)
        self.tool_jacobian = self.reserve(6 * n)
        self.lower = self.reserve(n)
        self.upper = self.reserve(n)
        copy(collision_model.kinematics.lower, self.lower, n)
        copy(collision_model.kinematics.upper, self.upper, n)
        memory = self.reserve_unset(collision_model.max_constraints * cython.sizeof(ConstraintValue))
        self.near.values = cython.cast(ConstraintValuePointer, memory)

    def __reduce__(self) -> tuple:
        # Without the configuration: whoever keeps a query at one moves the copy there.
        return DistanceQuery, (self.collision_model,)

    def use(self, collision_model: CollisionModel) -> cython.void:
        """Change to a model that `can_replace` the present one. Then put the arm somewhere again."""
        self.collision_model = collision_model
        self.placed_shapes.model = collision_model

    def set_configuration(self, q: cython.p_double) -> cython.void:
        """Put the arm at `q`, without listing what is near."""
        copy(q, self.q, self.nq)
        self.collision_model.kinematics.write_tip_pose(self.q, self.placed_shapes.frames, self.tip)
        self.placed_shapes.update()

    def move_to(self, q: cython.p_double) -> cython.void:
        """Put the arm at `q`, and fill `near`."""
        self.set_configuration(q)
        self.near.count = 0
        self._list_near_limits()
        self.list_contacts(NEAR, cython.address(self.near))

    def distance(self, constraint: ConstraintId) -> cython.double:
        """The signed distance of one constraint, in m or rad."""
        if constraint.type == ConstraintType.LOWER_LIMIT:
            return self.q[constraint.joint] - self.lower[constraint.joint]
        if constraint.type == ConstraintType.UPPER_LIMIT:
            return self.upper[constraint.joint] - self.q[constraint.joint]
        return self.placed_shapes.contact_distance(cython.address(constraint.contact))

    def gradient(self, constraint: ConstraintId, out: cython.p_double) -> cython.void:
        """Fill `out` (nq) with the gradient of a constraint's distance. The arm must have no spherical joint."""
        if constraint.type == ConstraintType.CONTACT:
            self.placed_shapes.contact_gradient(cython.address(constraint.contact), out)
        else:
            clear(out, self.nq)
            out[constraint.joint] = 1.0 if constraint.type == ConstraintType.LOWER_LIMIT else -1.0

    def jacobian(self, out: cython.p_double) -> cython.void:
        """Fill `out` (6 x nq) with the tool's Jacobian."""
        self.collision_model.kinematics.tip_jacobian(self.placed_shapes.frames, self.tip, out)

    def is_collision_free(self) -> cython.bint:
        """After `move_to`: whether no contact is violated, whatever the joint limits say."""
        for k in range(self.near.count):
            value = self.near.values + k
            if value.constraint.type == ConstraintType.CONTACT and is_violated(value.distance):
                return False
        return True

    def _list_near_limits(self) -> cython.void:
        for joint in range(self.nq):
            above_lower = self.q[joint] - self.lower[joint]
            if not above_lower >= NEAR:
                self._append_near(limit_constraint(ConstraintType.LOWER_LIMIT, joint), above_lower)
            below_upper = self.upper[joint] - self.q[joint]
            if not below_upper >= NEAR:
                self._append_near(limit_constraint(ConstraintType.UPPER_LIMIT, joint), below_upper)

    def list_contacts(self, within: cython.double, found: ConstraintListPointer) -> cython.void:
        """Append to `found`, in order, every contact that is nearer than `within`."""
        index = self.placed_shapes.next_candidate(0, within)
        while index < self.collision_model.pair_count:
            self.placed_shapes.list_contacts(index, within, found)
            index = self.placed_shapes.next_candidate(index + 1, within)

    def _append_near(self, constraint: ConstraintId, distance: cython.double) -> cython.void:
        self.near.values[self.near.count].constraint = constraint
        self.near.values[self.near.count].distance = distance
        self.near.count += 1

    def violations(self, q: ArrayLike) -> dict[Constraint, float]:
        """The constraints that `q` violates, with their negative distances."""
        joints = as_vector(q, self.nq, "q")
        self.move_to(data(joints))
        count = self.near.count
        if count == 0:
            return {}

        # Read from a copy: making Python objects can hand the GIL to another thread, which may move this query.
        size = count * cython.sizeof(ConstraintValue)
        snapshot = new_vector(size // cython.sizeof(cython.double) + 1)
        values = cython.cast(ConstraintValuePointer, data(snapshot))
        memcpy(values, self.near.values, size)
        violated = {}
        for k in range(count):
            if is_violated(values[k].distance):
                violated[constraint_to_python(values[k].constraint)] = values[k].distance
        return violated

    def first_violation(self, path: ArrayLike) -> Violation | None:
        """The first row that breaks the rule of `ViolationBounds`, if any. What lies between rows is not checked."""
        rows = as_rows(path, self.nq, "path")
        bounds = ViolationBounds(self.collision_model.max_constraints)
        for row in range(len(rows)):
            self.move_to(data(rows) + self.nq * row)
            if row == 0:
                bounds.start(self.near)
            if not bounds.passes(self.near):
                return Violation(row, constraint_to_python(bounds.deepest.constraint))
        return None

    def pair_distances(self, q: ArrayLike) -> np.ndarray:
        """The distance of each of the model's pairs."""
        joints = as_vector(q, self.nq, "q")
        distances = new_vector(self.collision_model.pair_count)
        self.set_configuration(data(joints))
        for pair in range(self.collision_model.pair_count):
            data(distances)[pair] = self.placed_shapes.pair_distance(pair, FAR)
        return distances

    def gradient_at(self, q: ArrayLike, constraint: Constraint) -> np.ndarray:
        """The gradient (nq) of one constraint's distance with respect to the joints."""
        identifier = constraint_from_python(constraint)
        joints = as_vector(q, self.nq, "q")
        gradient = new_vector(self.nq)
        self.set_configuration(data(joints))
        self.gradient(identifier, data(gradient))
        return gradient

    def part_distances(self, path: ArrayLike, far: cython.double) -> tuple[np.ndarray, np.ndarray]:
        """The least distance of each of the arm's B bodies at each row (N x B), and its gradient (N x B x nq).

        A body with nothing nearer than `far` has that distance, and no gradient.
        """
        n = self.nq
        body_count = self.collision_model.arm_body_count
        rows = as_rows(path, n, "path")
        distances = np.full((len(rows), body_count), far)
        gradients = np.zeros((len(rows), body_count, n))
        nearest = cython.address(self.placed_shapes.nearest)
        for row in range(len(rows)):
            self.set_configuration(data(rows) + n * row)
            row_distances = data(distances) + body_count * row
            row_gradients = data(gradients) + body_count * n * row
            for pair in range(self.collision_model.pair_count):
                body = self.collision_model.pairs[pair].body.index
                if self.placed_shapes.pair_distance(pair, row_distances[body]) < row_distances[body]:
                    row_distances[body] = self.placed_shapes.contact_gradient(nearest, row_gradients + n * body)
        return distances, gradients

    def tool_positions(self, path: ArrayLike) -> np.ndarray:
        """The tool's position at each row (N x 3), in m."""
        axis: cython.int
        rows = as_rows(path, self.nq, "path")
        count: cython.Py_ssize_t = len(rows)
        positions = new_matrix(count, 3)
        poses = new_matrix(min(count, POSES_AT_ONCE), FULL_POSE_SIZE)
        first: cython.Py_ssize_t = 0
        while first < count:
            batch: cython.Py_ssize_t = min(count - first, POSES_AT_ONCE)
            self.collision_model.kinematics.write_tip_poses(data(rows) + self.nq * first, batch, data(poses))
            for row in range(batch):
                for axis in range(3):
                    data(positions)[3 * (first + row) + axis] = data(poses)[FULL_POSE_SIZE * row + 4 * axis + 3]
            first += batch
        return positions

    def tool_twists(self, path: ArrayLike, directions: ArrayLike) -> np.ndarray:
        """The tool's Jacobian at each row of `path`, times the same row of `directions` (N x 6)."""
        axis: cython.int
        n = self.nq
        rows = as_rows(path, n, "path")
        direction_rows = as_rows(directions, n, "directions")
        count: cython.Py_ssize_t = min(len(rows), len(direction_rows))
        twists = new_matrix(count, 6)
        joints = data(rows)
        velocities = data(direction_rows)
        out = data(twists)
        for row in range(count):
            self.collision_model.kinematics.write_tip_pose(joints + n * row, self.placed_shapes.frames, self.tip)
            self.jacobian(self.tool_jacobian)
            for axis in range(6):
                out[6 * row + axis] = dot(self.tool_jacobian + n * axis, velocities + n * row, n)
        return twists
