"""Closed-form IK for seven-joint arms with a spherical shoulder, a revolute elbow and a spherical wrist (SRS).

B is the base and T the tip. The angles t1 to t7 are the joints, counted from where the arm is straight. The frames are

    S   the shoulder: fixed where the first three axes meet, with z along the first
    U   the upper arm:  R_SU = Rz(t1) Ry(t2) Rz(t3)
    E   the elbow: fixed to U, with y along the fourth axis, and z from the shoulder toward that axis
    F   the forearm:  R_SF = R_SE Ry(t4) R_EF
    W   the wrist, where the last three axes meet:  R_FW = Rz(t5) Ry(t6) Rz(t7)

The target is X_SW = X_SB X_BT X_TW. Along E's axes, the wrist's centre lies at w = (b sin t4, d, a + b cos t4) from the
shoulder's, so its distance alone gives the elbow:

    cos t4 = (|w|^2 - a^2 - b^2 - d^2) / (2 a b)

The arm can then still swing about the line from the shoulder to the wrist. That is its self-motion, and the arm angle
psi measures it: the right-handed turn about that line, from the side that the first axis points to, to the elbow. So an
arm that stands on a table has its elbow highest at psi = 0, on every branch. With P a frame that has z along the line
and x toward the elbow, psi gives R_SP and t4 gives R_EP. They give R_SE, and so R_SU and R_FW, whose Euler angles are
the other six joints. The signs of t2, t4 and t6 make eight branches, indexed as in `branch_rows`.

A rotation is stored as a pose here, with no translation.

Reference: K. Kreutz-Delgado, M. Long and H. Seraji, "Kinematic analysis of 7-DOF manipulators", International Journal
of Robotics Research 11(5), 1992.
"""

from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, atan2, copysign, cos, fabs, hypot, isfinite, sin, sqrt
from cython.cimports.ur5e_ik.ik.branch_rows import (
    ALL_BRANCHES,
    BRANCH_COUNT,
    OTHER_ELBOW,
    OTHER_SHOULDER,
    OTHER_WRIST,
    blank_missing_rows,
    distinct_rows,
    has_branch,
    wrap,
)
from cython.cimports.ur5e_ik.ik.srs_closed_form import SRS_ELBOW, SRS_JOINT_COUNT, SRS_SHOULDER, SRS_WRIST, Vector
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import (
    FULL_POSE_SIZE,
    POSE_SIZE,
    Workspace,
    as_vector,
    data,
    new_vector,
)
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, clear, copy, max_abs
from cython.cimports.ur5e_ik.numerics.se3 import compose, displace, pose_error

if TYPE_CHECKING:
    from ur5e_ik.ik.srs_geometry import SrsGeometry

# The elbow is straight or folded if its cosine is this near to 1 or -1, which is the rounding of that cosine.
COSINE_ROUNDING = cython.declare(cython.double, 4e-15)
# At or below this sine of its bend, the outer axes of a spherical joint are in line, and the seed gives the first.
SINGULAR_SINE = cython.declare(cython.double, 1e-10)
# The wrist's centre is on the first axis if it is this near, in m. The arm angle is then counted from S's -x.
ON_AXIS_DISTANCE = cython.declare(cython.double, 1e-9)
# Gives a direction to a vector that would be zero, in m.
TINY_LENGTH = cython.declare(cython.double, 1e-50)
# A wrist that is farther than this, in m, is refused even by the clipped form, whose squares would overflow.
MAX_DISTANCE = cython.declare(cython.double, 1e12)

# For an arm that is not quite the ideal one.
REFINEMENT_TOLERANCE = cython.declare(cython.double, 1e-12)  # m and rad
MAX_REFINEMENT_ITERATIONS = cython.declare(cython.int, 50)


class SrsClosedForm(Workspace):
    """The closed-form solver for one arm. It never changes, so threads can share it.

    A pose that is up to `tolerance` m out of reach is solved with the elbow's cosine clipped to its domain: the tip has
    its orientation, and the wrist is as near as it gets. An infinite tolerance extends the solver to every pose.

    Its methods for Python take poses and seeds that have been checked, as contiguous arrays of doubles.
    """

    def __init__(self, kinematics: Kinematics, geometry: "SrsGeometry", tolerance: cython.double) -> None:
        self.kinematics = kinematics
        self.a = geometry.upper_arm
        self.b = geometry.forearm
        self.d = geometry.sideways
        self.X_SB = self.keep(geometry.X_SB)
        self.R_EU = self.keep(geometry.R_EU)
        self.R_EF = self.keep(geometry.R_EF)
        self.X_TW = self.keep(geometry.X_TW)
        self.zero = self.keep(geometry.zero)
        self.is_exact = geometry.is_exact
        self.tolerance = tolerance
        # The real arm may reach what the ideal one does not.
        slack: cython.double = tolerance + 2.0 * geometry.misfit
        self.min_distance = hypot(self.a - self.b, self.d) - slack
        self.max_distance = min(hypot(self.a + self.b, self.d) + slack, MAX_DISTANCE)

    def solve_all(self, pose: np.ndarray, psi: cython.double, seed: np.ndarray, labels: cython.bint) -> Any:
        """What `Robot.ik_all` returns."""
        solutions = cython.declare(cython.double[56])  # 8 x 7
        found = self.solve(data(pose), psi, data(seed), ALL_BRANCHES, solutions)
        return distinct_rows(solutions, SRS_JOINT_COUNT, found, labels)

    def solve_batch(self, poses: np.ndarray, psi: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """What `Robot.ik_all_batch` returns for m poses and m angles. The seeds are 7 joints, or m x 7."""
        count: cython.Py_ssize_t = len(poses)
        seed_stride: cython.int = SRS_JOINT_COUNT if seeds.ndim == 2 else 0
        solutions = np.empty((count, BRANCH_COUNT, SRS_JOINT_COUNT))
        poses_data = data(poses)
        psi_data = data(psi)
        seeds_data = data(seeds)
        solutions_data = data(solutions)
        with cython.nogil:
            for i in range(count):
                rows = solutions_data + BRANCH_COUNT * SRS_JOINT_COUNT * i
                seed = seeds_data + seed_stride * i
                found = self.solve(poses_data + FULL_POSE_SIZE * i, psi_data[i], seed, ALL_BRANCHES, rows)
                blank_missing_rows(rows, SRS_JOINT_COUNT, found)
        return solutions

    def branch_index_of(self, q: np.ndarray) -> int:
        """The index of the branch that seven joints are on."""
        joints = as_vector(q, SRS_JOINT_COUNT, "q")
        return (
            OTHER_SHOULDER * self._is_bent_back(data(joints), SRS_SHOULDER + 1)
            + OTHER_ELBOW * self._is_bent_back(data(joints), SRS_ELBOW)
            + OTHER_WRIST * self._is_bent_back(data(joints), SRS_WRIST + 1)
        )

    def psi(self, q: np.ndarray) -> float:
        """The arm angle of seven joints, in rad from -pi to pi."""
        R_SU = cython.declare(cython.double[12])
        R_SE = cython.declare(cython.double[12])
        reference = cython.declare(cython.double[12])
        joints = as_vector(q, SRS_JOINT_COUNT, "q")
        self._elbow_axes(data(joints), R_SU, R_SE)
        t4 = data(joints)[SRS_ELBOW] + self.zero[SRS_ELBOW]
        side = -1.0 if self._is_bent_back(data(joints), SRS_ELBOW) else 1.0
        w = self._wrist_in_elbow(cos(t4), side * fabs(sin(t4)))
        _reference_axes(_rotated(R_SE, w), reference)
        toward_elbow = _rotated(R_SE, Vector(x=-side * w.z, y=0.0, z=side * w.x))
        return atan2(_dot(toward_elbow, _column(reference, 1)), _dot(toward_elbow, _column(reference, 0)))

    def psi_gradient(self, q: np.ndarray) -> np.ndarray:
        """The arm angle's derivative by each of seven joints. The wrist's three have no part in it.

        It is the rate at which the elbow's axis rolls about the line to the wrist, less that of the first axis.
        """
        R_SU = cython.declare(cython.double[12])
        R_SE = cython.declare(cython.double[12])
        axes = cython.declare(Vector[3])
        joint: cython.int
        joints = as_vector(q, SRS_JOINT_COUNT, "q")
        self._elbow_axes(data(joints), R_SU, R_SE)
        t1 = data(joints)[SRS_SHOULDER] + self.zero[SRS_SHOULDER]
        t4 = data(joints)[SRS_ELBOW] + self.zero[SRS_ELBOW]
        wrist = _rotated(R_SE, self._wrist_in_elbow(cos(t4), sin(t4)))
        elbow_axis = _column(R_SE, 1)
        axes[0] = Vector(x=0.0, y=0.0, z=1.0)
        axes[1] = Vector(x=-sin(t1), y=cos(t1), z=0.0)
        axes[2] = _column(R_SU, 2)
        at_rest = Vector(x=0.0, y=0.0, z=0.0)

        gradient = new_vector(SRS_JOINT_COUNT)
        clear(data(gradient), SRS_JOINT_COUNT)
        for joint in range(SRS_ELBOW + 1):
            if joint == SRS_ELBOW:
                wrist_rate = _rotated(R_SE, Vector(x=self.b * cos(t4), y=0.0, z=-self.b * sin(t4)))
                axis_rate = at_rest
            else:
                wrist_rate = _cross(axes[joint], wrist)
                axis_rate = _cross(axes[joint], elbow_axis)
            reference_roll = _roll_rate(wrist, wrist_rate, axes[0], at_rest)
            data(gradient)[joint] = _roll_rate(wrist, wrist_rate, elbow_axis, axis_rate) - reference_roll
        return gradient

    def solve(
        self, pose: cython.p_double, psi: cython.double, seed: cython.p_double, wanted: cython.int, out: cython.p_double
    ) -> cython.int:
        """Solve for the tip's pose in the base. Returns the set of the `wanted` branches that have a solution.

        `out` is 8 x 7, with a row for each branch index. Its joints are within half a turn of zero, whatever their
        limits. `seed` gives the free angle at a singularity.
        """
        index: cython.int
        if not (all_finite(pose, POSE_SIZE) and isfinite(psi) and all_finite(seed, SRS_JOINT_COUNT)):
            return 0
        found = self._solve_ideal(pose, psi, seed, wanted, out)
        if not self.is_exact:
            for index in range(BRANCH_COUNT):
                if has_branch(found, index) and not self._refine(pose, psi, seed, index, out + SRS_JOINT_COUNT * index):
                    found &= ~(1 << index)
        return found

    def _solve_ideal(
        self, pose: cython.p_double, psi: cython.double, seed: cython.p_double, wanted: cython.int, out: cython.p_double
    ) -> cython.int:
        """`solve`, without refining."""
        X_SW = cython.declare(cython.double[12])
        R_SP = cython.declare(cython.double[12])
        R_SE = cython.declare(cython.double[12])
        R_SF = cython.declare(cython.double[12])
        rotation = cython.declare(cython.double[12])
        transposed = cython.declare(cython.double[12])
        shoulders = cython.declare(cython.double[6])  # 2 x 3
        wrists = cython.declare(cython.double[6])  # 2 x 3
        elbow: cython.int
        shoulder: cython.int
        wrist: cython.int
        compose(self.X_SB, pose, X_SW)
        compose(X_SW, self.X_TW, X_SW)
        centre = _column(X_SW, 3)
        squared_distance = _dot(centre, centre)
        if not self.min_distance <= sqrt(squared_distance) <= self.max_distance:
            return 0
        cosine = (squared_distance - self.a * self.a - self.b * self.b - self.d * self.d) / (2.0 * self.a * self.b)
        if fabs(cosine) > 1.0 - COSINE_ROUNDING:
            cosine = copysign(1.0, cosine)
        sine = sqrt((1.0 - cosine) * (1.0 + cosine))
        bend = atan2(sine, cosine)

        _reference_axes(centre, R_SP)
        _about_z(psi, rotation)
        compose(R_SP, rotation, R_SP)

        for elbow in range(2):
            with_first_shoulder: cython.int = (1 | 1 << OTHER_WRIST) << OTHER_ELBOW * elbow
            if not wanted & (with_first_shoulder | with_first_shoulder << OTHER_SHOULDER):
                continue
            side = -1.0 if elbow else 1.0
            w = self._wrist_in_elbow(cosine, side * sine)
            _axes_along(w, Vector(x=-side * w.z, y=0.0, z=side * w.x), rotation)  # R_EP
            _transpose(rotation, transposed)
            compose(R_SP, transposed, R_SE)

            compose(R_SE, self.R_EU, rotation)  # R_SU
            self._solve_spherical(rotation, SRS_SHOULDER, seed, shoulders)

            _about_y(cosine, side * sine, rotation)
            compose(R_SE, rotation, R_SF)
            compose(R_SF, self.R_EF, R_SF)
            _transpose(R_SF, transposed)
            compose(transposed, X_SW, rotation)  # R_FW
            self._solve_spherical(rotation, SRS_WRIST, seed, wrists)

            for shoulder in range(2):
                for wrist in range(2):
                    q = out + SRS_JOINT_COUNT * (OTHER_SHOULDER * shoulder + OTHER_ELBOW * elbow + OTHER_WRIST * wrist)
                    copy(shoulders + 3 * shoulder, q + SRS_SHOULDER, 3)
                    q[SRS_ELBOW] = wrap(side * bend - self.zero[SRS_ELBOW])
                    copy(wrists + 3 * wrist, q + SRS_WRIST, 3)
        return wanted

    def _refine(
        self, pose: cython.p_double, psi: cython.double, seed: cython.p_double, index: cython.int, q: cython.p_double
    ) -> cython.bint:
        """Replace the ideal arm's solution `q` on one branch by the real arm's. False if none is found.

        The ideal arm's target is moved, again and again, by the error that the real arm is left with. So the branch and
        the arm angle stay exactly as they were asked for.
        """
        solutions = cython.declare(cython.double[56])  # 8 x 7
        reached = cython.declare(cython.double[16])
        target = cython.declare(cython.double[12])
        moved = cython.declare(cython.double[12])
        error = cython.declare(cython.double[6])
        trial = solutions + SRS_JOINT_COUNT * index
        copy(q, trial, SRS_JOINT_COUNT)
        copy(pose, target, POSE_SIZE)
        least_error = INFINITY
        for _ in range(MAX_REFINEMENT_ITERATIONS):
            self.kinematics.write_tip_poses(trial, 1, reached)
            pose_error(reached, pose, error)
            if max_abs(error, 6) < least_error:
                least_error = max_abs(error, 6)
                copy(trial, q, SRS_JOINT_COUNT)
            if least_error <= REFINEMENT_TOLERANCE:
                return True
            displace(target, error, 1.0, moved)
            copy(moved, target, POSE_SIZE)
            if not self._solve_ideal(target, psi, seed, 1 << index, solutions):
                break
        return least_error <= self.tolerance

    def _solve_spherical(
        self, rotation: cython.p_double, first: cython.int, seed: cython.p_double, out: cython.p_double
    ) -> cython.void:
        """Fill `out`, 2 x 3, with both solutions of Rz Ry Rz = `rotation` for the three joints from `first` on."""
        joint: cython.int
        z_axis = _column(rotation, 2)
        bend_sine = sqrt(z_axis.x * z_axis.x + z_axis.y * z_axis.y)
        if bend_sine > SINGULAR_SINE:
            cosine = z_axis.x / bend_sine
            sine = z_axis.y / bend_sine
            flip = M_PI
        else:
            cosine = cos(seed[first] + self.zero[first])
            sine = sin(seed[first] + self.zero[first])
            bend_sine = 0.0
            flip = 0.0
        out[0] = atan2(sine, cosine)
        out[1] = atan2(bend_sine, z_axis.z)
        # This is taken from what the first angle leaves, so it makes up for that one's error near the singularity.
        out[2] = atan2(cosine * rotation[4] - sine * rotation[0], cosine * rotation[5] - sine * rotation[1])
        out[3] = out[0] + flip
        out[4] = -out[1]
        out[5] = out[2] + flip
        for joint in range(3):
            out[joint] = wrap(out[joint] - self.zero[first + joint])
            out[3 + joint] = wrap(out[3 + joint] - self.zero[first + joint])

    def _elbow_axes(self, q: cython.p_double, R_SU: cython.p_double, R_SE: cython.p_double) -> cython.void:
        """The ideal arm's forward kinematics, as far as the elbow."""
        rotation = cython.declare(cython.double[12])
        _about_z(q[0] + self.zero[0], R_SU)
        _about_y(cos(q[1] + self.zero[1]), sin(q[1] + self.zero[1]), rotation)
        compose(R_SU, rotation, R_SU)
        _about_z(q[2] + self.zero[2], rotation)
        compose(R_SU, rotation, R_SU)
        _transpose(self.R_EU, rotation)
        compose(R_SU, rotation, R_SE)

    def _wrist_in_elbow(self, cosine: cython.double, sine: cython.double) -> Vector:
        """w, for the cosine and the sine of t4. It is never along the elbow's axis, even if the arm is folded."""
        return Vector(x=self.b * sine + copysign(TINY_LENGTH, sine), y=self.d, z=self.a + self.b * cosine)

    def _is_bent_back(self, q: cython.p_double, joint: cython.int) -> cython.bint:
        """Whether the label that this joint gives a branch is -1."""
        return sin(q[joint] + self.zero[joint]) < -SINGULAR_SINE


def _reference_axes(wrist: Vector, out: cython.p_double) -> cython.void:
    """R_SP at an arm angle of zero, for the wrist's centre in S."""
    if wrist.x * wrist.x + wrist.y * wrist.y > ON_AXIS_DISTANCE * ON_AXIS_DISTANCE:
        _axes_along(wrist, Vector(x=0.0, y=0.0, z=1.0), out)
        return
    if fabs(wrist.z) < ON_AXIS_DISTANCE:
        wrist.z = ON_AXIS_DISTANCE
    _axes_along(wrist, Vector(x=-1.0, y=0.0, z=0.0), out)


def _roll_rate(line: Vector, line_rate: Vector, vector: Vector, vector_rate: Vector) -> cython.double:
    """How fast the plane of a line and a unit vector turns about that line. Zero where they span no plane."""
    normal = _cross(line, vector)
    squared_normal = _dot(normal, normal)
    if squared_normal <= ON_AXIS_DISTANCE * ON_AXIS_DISTANCE:
        return 0.0
    squared_length = _dot(line, line)
    across = _dot(normal, vector_rate) - _dot(vector, line) * _dot(normal, line_rate) / squared_length
    return across * sqrt(squared_length) / squared_normal


def _axes_along(z_axis: Vector, toward_x: Vector, out: cython.p_double) -> cython.void:
    """The rotation that has z along one vector, and x on the side of another."""
    z = _unit(z_axis)
    y = _unit(_cross(z, toward_x))
    clear(out, POSE_SIZE)
    _set_column(out, 0, _cross(y, z))
    _set_column(out, 1, y)
    _set_column(out, 2, z)


def _about_y(cosine: cython.double, sine: cython.double, out: cython.p_double) -> cython.void:
    clear(out, POSE_SIZE)
    _set_column(out, 0, Vector(x=cosine, y=0.0, z=-sine))
    _set_column(out, 1, Vector(x=0.0, y=1.0, z=0.0))
    _set_column(out, 2, Vector(x=sine, y=0.0, z=cosine))


def _about_z(angle: cython.double, out: cython.p_double) -> cython.void:
    cosine = cos(angle)
    sine = sin(angle)
    clear(out, POSE_SIZE)
    _set_column(out, 0, Vector(x=cosine, y=sine, z=0.0))
    _set_column(out, 1, Vector(x=-sine, y=cosine, z=0.0))
    _set_column(out, 2, Vector(x=0.0, y=0.0, z=1.0))


def _transpose(rotation: cython.p_double, out: cython.p_double) -> cython.void:
    """`out` must not be `rotation`."""
    row: cython.int
    column: cython.int
    for row in range(3):
        for column in range(3):
            out[4 * row + column] = rotation[4 * column + row]
        out[4 * row + 3] = 0.0


def _column(pose: cython.p_double, index: cython.int) -> Vector:
    return Vector(x=pose[index], y=pose[4 + index], z=pose[8 + index])


def _set_column(pose: cython.p_double, index: cython.int, vector: Vector) -> cython.void:
    pose[index] = vector.x
    pose[4 + index] = vector.y
    pose[8 + index] = vector.z


def _rotated(rotation: cython.p_double, vector: Vector) -> Vector:
    return Vector(
        x=rotation[0] * vector.x + rotation[1] * vector.y + rotation[2] * vector.z,
        y=rotation[4] * vector.x + rotation[5] * vector.y + rotation[6] * vector.z,
        z=rotation[8] * vector.x + rotation[9] * vector.y + rotation[10] * vector.z,
    )


def _cross(u: Vector, v: Vector) -> Vector:
    return Vector(x=u.y * v.z - u.z * v.y, y=u.z * v.x - u.x * v.z, z=u.x * v.y - u.y * v.x)


def _dot(u: Vector, v: Vector) -> cython.double:
    return u.x * v.x + u.y * v.y + u.z * v.z


def _unit(vector: Vector) -> Vector:
    scale = 1.0 / sqrt(_dot(vector, vector))
    return Vector(x=scale * vector.x, y=scale * vector.y, z=scale * vector.z)
