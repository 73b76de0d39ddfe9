"""Closed-form IK for arms with the geometry of Universal Robots': three parallel axes, and a wrist with offsets.

B is the base and T the tip. S is the shoulder frame, fixed where the first two axes meet, with z along the first.
W is the wrist frame, where the last two axes meet, with z along the last. The target is X_SW = X_SB X_BT X_TW.
t1 to t6 are the Denavit-Hartenberg angles, and a2, a3, d4 and d5 the lengths (see `ur_geometry`).

The upper arm and the forearm move in a vertical plane, which the pan t1 turns. The wrist's centre (x, y, z) lies d4
beside that plane, and r along it. The sign of r chooses the shoulder:

    r = -/+ sqrt(x^2 + y^2 - d4^2)
    t1 = atan2(r y + d4 x, r x - d4 y)

Let (a_r, a_z) be the part of W's z axis that is in the plane, and a_n the part along the second axis. They give the
bend t5, whose sign chooses the wrist, and the pitch t234 = t2 + t3 + t4. W's x and y axes give the spin t6:

    cos t5 = a_n
    (cos t234, sin t234) = -(a_r, a_z) / sin t5
    t6 = atan2(n . x_W, n . y_W),  where n = (-sin t234, cos t234) in the plane

What remains is a planar arm of two links, which ends at e = (r, z) + d5 n. The sign of t3 chooses the elbow:

    cos t3 = (|e|^2 - a2^2 - a3^2) / (2 a2 a3)
    t2 = atan2(-e_z, -e_r) - atan2(-a3 sin t3, -a2 - a3 cos t3)
    t4 = t234 - t2 - t3

That makes eight branches. `branch_rows` says how they are numbered.

Nearly every pose needs no more than that, and `ur_closed_form.cpp` solves such regular poses in vector lanes. This
file deals with the others. At a singularity an angle is free. Rounding can put a reachable pose just out of reach,
and a singularity magnifies that. And a calibrated arm is not quite the ideal one, so its solutions are refined
numerically.

Reference: K. P. Hawkins, "Analytic inverse kinematics for the Universal Robots UR-5/UR-10 arms", Georgia Institute of
Technology, 2013.
"""

from typing import TYPE_CHECKING

import cython
from cython.cimports.libc.math import INFINITY, M_PI, acos, atan2, copysign, cos, fabs, sin, sqrt
from cython.cimports.ur5e_ik.ik.branch_rows import (
    ALL_BRANCHES,
    BRANCH_COUNT,
    OTHER_ELBOW,
    OTHER_SHOULDER,
    OTHER_WRIST,
    blank_missing_rows,
    has_branch,
    wrap,
)
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, local_options
from cython.cimports.ur5e_ik.ik.ur_closed_form import (
    BOTH_ELBOWS,
    BRANCHES_PER_SHOULDER,
    ELBOW,
    IRREGULAR_POSE,
    JOINT_COUNT,
    LIFT,
    PAN,
    WHOLE_SHOULDER,
    WRIST_1,
    WRIST_2,
    WRIST_3,
    Angle,
    IdealArm,
    PlanarWrist,
    ShoulderResult,
    closed_form_kernels,
)
from cython.cimports.ur5e_ik.numerics.buffers import FULL_POSE_SIZE, POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.lanes.instruction_sets import instruction_set
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, copy
from cython.cimports.ur5e_ik.numerics.se3 import compose

import ur5e_ik.numerics.poses

if TYPE_CHECKING:
    from ur5e_ik.ik.ur_geometry import UrGeometry

# How far rounding may move a pose, in m and rad: that of float32, and that of a URDF's ten digits.
FLOAT32_ROUNDING = cython.declare(cython.double, ur5e_ik.numerics.poses.FLOAT32_ROUNDING)
URDF_ROUNDING = cython.declare(cython.double, 2e-8)
# A solution's error may be this many times the rounding that it makes up for.
ROUNDING_MARGIN = cython.declare(cython.double, 4.0)
# How far out of reach a pose of the ideal arm may be at the first try, in m.
EXACT_REACH_TOLERANCE = cython.declare(cython.double, 1e-8)
# At the boundary of the workspace, tolerances are tried from this one in m, each so many times the last.
MIN_BOUNDARY_TOLERANCE = cython.declare(cython.double, FLOAT32_ROUNDING / 256.0)
BOUNDARY_TOLERANCE_GROWTH = cython.declare(cython.double, 4.0)

# The sine of the bend at which the wrist counts as singular. It grows with the arm's misfit, which blurs the bend.
MIN_SINGULAR_SINE = cython.declare(cython.double, 1e-8)
MAX_SINGULAR_SINE = cython.declare(cython.double, 2e-7)
SINGULAR_SINE_PER_MISFIT = cython.declare(cython.double, 500.0)
# The squared distance of the wrist's centre from the first axis, in m^2. Below this range the pan is free, and above
# it the pose is refused.
MIN_SQUARED_RADIUS = cython.declare(cython.double, 1e-18)
MAX_SQUARED_RADIUS = cython.declare(cython.double, 1e12)

# A calibrated arm's branches start this far from where two of them meet, so that refining can find both.
MAX_ELBOW_COSINE = cython.declare(cython.double, 0.995)
MIN_RADIAL = cython.declare(cython.double, 0.015)  # |r|, in m
REFINEMENT_TOLERANCE = cython.declare(cython.double, 1e-10)  # m and rad
MAX_REFINEMENT_ITERATIONS = cython.declare(cython.int, 200)
# A calibrated arm is also solved from its seed, if that is this near to the pose, in m and rad.
MAX_SEED_RESIDUAL = cython.declare(cython.double, 0.05)

# How many poses of a batch the kernel gets at a time.
POSES_PER_CALL = cython.declare(cython.int, 64)


class UrClosedForm(Workspace):
    """The closed-form solver for one arm. It never changes, so threads can share it.

    With `clips`, a pose out of reach gets what the formulas give with their arguments clipped to their domains.
    """

    def __init__(self, geometry: "UrGeometry", clips: cython.bint = False) -> None:
        self.a2 = geometry.a2
        self.a3 = geometry.a3
        self.d4 = geometry.d4
        self.d5 = geometry.d5
        self.X_SB = self.keep(geometry.X_SB)
        self.X_TW = self.keep(geometry.X_TW)
        self.sign = self.keep(geometry.sign)
        self.zero = self.keep(geometry.zero)
        self.is_exact = geometry.is_exact
        self.clips = clips
        if clips:
            self.reach_tolerance = INFINITY
        elif self.is_exact:
            self.reach_tolerance = EXACT_REACH_TOLERANCE
        else:  # the real arm may reach what the ideal one does not
            self.reach_tolerance = 2.0 * geometry.misfit
        self.singular_sine = min(MIN_SINGULAR_SINE + SINGULAR_SINE_PER_MISFIT * geometry.misfit, MAX_SINGULAR_SINE)
        self.ideal_arm = IdealArm(
            a2=self.a2,
            a3=self.a3,
            d4=self.d4,
            d5=self.d5,
            X_SB=self.X_SB,
            X_TW=self.X_TW,
            sign=self.sign,
            zero=self.zero,
            reach_tolerance=EXACT_REACH_TOLERANCE,
            min_squared_radial=MIN_SQUARED_RADIUS,
            min_bend_sine=MAX_SINGULAR_SINE,
            max_rounding=INFINITY if clips else ROUNDING_MARGIN * FLOAT32_ROUNDING,
        )

    def solve(
        self,
        pose: cython.p_double,
        seed: cython.p_double,
        solver: LevenbergMarquardt,
        wanted: cython.int,
        out: cython.p_double,
    ) -> cython.int:
        """Solve for the tip's pose in the base. Returns the set of the `wanted` branches that have a solution.

        `out` is 8 x 6, with a row for each branch index. Its joints are within half a turn of zero, whatever their
        limits. `seed` gives the free angle at a singularity. `solver` refines the solutions of a calibrated arm, and
        must come from `RobotBase.new_tip_solver`. An exact arm needs none.
        """
        found = cython.declare(cython.int)
        self._solve_regular(pose, 1, out, cython.address(found))
        if found == IRREGULAR_POSE or not all_finite(seed, JOINT_COUNT):
            return self._solve_irregular(pose, seed, solver, wanted, out)
        return found & wanted

    def solve_batch(
        self,
        poses: cython.p_double,
        seeds: cython.p_double,
        seed_stride: cython.int,
        count: cython.Py_ssize_t,
        solver: LevenbergMarquardt,
        out: cython.p_double,
    ) -> cython.void:
        """`solve` for count x 4 x 4 poses. `out` is count x 8 x 6, with NaN where a branch has no solution.

        Each pose's seed is `seed_stride` doubles after the last one's.
        """
        regular_branches = cython.declare(cython.int[64])  # POSES_PER_CALL
        for i in range(count):
            pose = poses + FULL_POSE_SIZE * i
            seed = seeds + seed_stride * i
            rows = out + BRANCH_COUNT * JOINT_COUNT * i
            if i % POSES_PER_CALL == 0:
                self._solve_regular(pose, min(count - i, POSES_PER_CALL), rows, regular_branches)
            if regular_branches[i % POSES_PER_CALL] != IRREGULAR_POSE and all_finite(seed, JOINT_COUNT):
                continue
            found = self._solve_irregular(pose, seed, solver, ALL_BRANCHES, rows)
            blank_missing_rows(rows, JOINT_COUNT, found)

    def branch_of(self, q: cython.p_double) -> cython.int:
        """The index of the branch that six joints are on."""
        lift = self._dh_angle(q, LIFT)
        elbow = self._dh_angle(q, ELBOW)
        pitch = lift + elbow + self._dh_angle(q, WRIST_1)
        r = self.a2 * cos(lift) + self.a3 * cos(lift + elbow) + self.d5 * sin(pitch)
        index: cython.int = 0
        if r > 0.0:
            index += OTHER_SHOULDER
        if sin(elbow) < 0.0:
            index += OTHER_ELBOW
        if sin(self._dh_angle(q, WRIST_2)) < 0.0:
            index += OTHER_WRIST
        return index

    def _solve_regular(
        self, poses: cython.p_double, count: cython.int, out: cython.p_double, found: cython.p_int
    ) -> cython.void:
        """Give poses to the kernel. `found` gets each one's set of branches, or IRREGULAR_POSE."""
        if self.is_exact:
            kernels = closed_form_kernels(instruction_set())
            kernels.solve_regular(cython.address(self.ideal_arm), poses, count, out, found)
        else:
            for i in range(count):
                found[i] = IRREGULAR_POSE

    def _solve_irregular(
        self,
        pose: cython.p_double,
        seed: cython.p_double,
        solver: LevenbergMarquardt,
        wanted: cython.int,
        out: cython.p_double,
    ) -> cython.int:
        """`solve` for any pose and any arm, without the kernel."""
        index: cython.int
        if not (all_finite(pose, POSE_SIZE) and all_finite(seed, JOINT_COUNT)):
            return 0
        found = self._solve_ideal(pose, seed, out) & wanted
        if self.is_exact:
            return found

        solver.goals.set_tip_target(pose, 1.0, 1.0)
        solver.options = local_options(REFINEMENT_TOLERANCE, MAX_REFINEMENT_ITERATIONS)
        for index in range(BRANCH_COUNT):
            if has_branch(found, index) and not self._refine(solver, out + JOINT_COUNT * index):
                found &= ~(1 << index)
        return found | (self._solve_from_seed(seed, solver, found, out) & wanted)

    # The ideal arm. `shoulder` is 0 for the label +1, and 1 for the label -1.

    def _solve_ideal(self, pose: cython.p_double, seed: cython.p_double, out: cython.p_double) -> cython.int:
        """`solve` for all branches, without refining."""
        X_SW = cython.declare(cython.double[12])
        is_at_boundary = cython.declare(cython.bint[2])  # for each shoulder
        shoulder: cython.int
        index: cython.int
        joint: cython.int
        compose(self.X_SB, pose, X_SW)
        compose(X_SW, self.X_TW, X_SW)

        # The wrist's centre cannot come nearer to the first axis than d4.
        squared_radius = X_SW[3] * X_SW[3] + X_SW[7] * X_SW[7]
        min_radius = fabs(self.d4) - max(self.reach_tolerance, FLOAT32_ROUNDING)
        if sqrt(squared_radius) < min_radius or squared_radius > MAX_SQUARED_RADIUS:
            return 0
        radial = sqrt(max(squared_radius - self.d4 * self.d4, 0.0))

        found: cython.int = 0
        for shoulder in range(2):
            first_index = OTHER_SHOULDER * shoulder
            rows = out + JOINT_COUNT * first_index
            result = self._solve_shoulder(X_SW, shoulder, self.d4, self.reach_tolerance, seed, rows)
            found |= result.found << first_index
            is_at_boundary[shoulder] = self.is_exact and self._may_be_rounding(result, radial)

        # Give each branch that rounding may have lost the least error that brings it back.
        tolerance = MIN_BOUNDARY_TOLERANCE
        while (is_at_boundary[0] or is_at_boundary[1]) and tolerance <= FLOAT32_ROUNDING:
            if tolerance > URDF_ROUNDING and found and not _is_float32(pose):
                break  # a precise pose that has solutions gets no less precise ones beside them
            for shoulder in range(2):
                if is_at_boundary[shoulder]:
                    found = self._solve_at_boundary(X_SW, shoulder, tolerance, seed, found, out)
            tolerance *= BOUNDARY_TOLERANCE_GROWTH

        # From Denavit-Hartenberg angles to the robot's joints.
        for index in range(BRANCH_COUNT):
            if has_branch(found, index):
                q = out + JOINT_COUNT * index
                for joint in range(JOINT_COUNT):
                    q[joint] = wrap(self.sign[joint] * (q[joint] - self.zero[joint]))
        return found

    def _may_be_rounding(self, result: ShoulderResult, radial: cython.double) -> cython.bint:
        """Whether a shoulder lacks a branch by so little that the pose's rounding may be why. `radial` is |r|.

        Rounding turns the pan by up to its own size over |r|, which swings the forearm's end on both wrist offsets.
        """
        if result.found == WHOLE_SHOULDER:
            return False
        moment_arm = fabs(self.d4) + fabs(self.d5) + radial
        return result.shortfall * radial <= ROUNDING_MARGIN * FLOAT32_ROUNDING * moment_arm

    def _solve_at_boundary(
        self,
        X_SW: cython.p_double,
        shoulder: cython.int,
        tolerance: cython.double,
        seed: cython.p_double,
        found: cython.int,
        out: cython.p_double,
    ) -> cython.int:
        """Add to `out` the branches of one shoulder that an error of `tolerance` m brings within reach.

        Returns `found` with those added. Near the shoulder singularity a tiny change of d4 is a large one of the pan.
        So the error is allowed in d4, to either side, as well as in the reach of the elbow.
        """
        trial = cython.declare(cython.double[24])  # 4 x 6
        d4_errors = cython.declare(cython.double[3])
        attempt: cython.int
        row: cython.int
        d4_errors[0] = 0.0
        d4_errors[1] = tolerance
        d4_errors[2] = -tolerance
        for attempt in range(3):
            result = self._solve_shoulder(X_SW, shoulder, self.d4 + d4_errors[attempt], tolerance, seed, trial)
            for row in range(BRANCHES_PER_SHOULDER):
                index = OTHER_SHOULDER * shoulder + row
                if has_branch(result.found, row) and not has_branch(found, index):
                    copy(trial + JOINT_COUNT * row, out + JOINT_COUNT * index, JOINT_COUNT)
                    found |= 1 << index
        return found

    def _solve_shoulder(
        self,
        X_SW: cython.p_double,
        shoulder: cython.int,
        d4: cython.double,
        tolerance: cython.double,
        seed: cython.p_double,
        out: cython.p_double,
    ) -> ShoulderResult:
        """Fill `out`, 4 x 6, with the Denavit-Hartenberg angles of one shoulder's branches.

        A branch counts as solved if it is out of reach by at most `tolerance` m.
        """
        flip: cython.int
        result = ShoulderResult(found=0, shortfall=INFINITY)
        pan = self._solve_pan(X_SW, shoulder, d4, seed)
        wrist = self._solve_wrist(X_SW, pan, seed)
        bend = wrist.bend
        pitch = wrist.pitch
        spin = wrist.spin
        for flip in range(2):
            if flip:  # the other wrist: the opposite bend, with half a turn before it and after it
                bend.value = -bend.value
                if bend.sine > self.singular_sine:
                    pitch = Angle(value=pitch.value + M_PI, cosine=-pitch.cosine, sine=-pitch.sine)
                    spin += M_PI

            end_r = wrist.r - self.d5 * pitch.sine
            end_z = wrist.z + self.d5 * pitch.cosine
            pitch_change = 0.0
            excess = self._distance_out_of_reach(end_r, end_z)
            if excess > tolerance:
                result.shortfall = min(result.shortfall, bend.sine * excess)
                # Near the wrist singularity, a change of pitch that the spin undoes tilts the tip by only the bend's
                # sine times as much. That may bring the forearm's end within reach, by a change of excess / d5 or more.
                max_tilt = ROUNDING_MARGIN * tolerance
                if bend.sine * (excess - tolerance) > max_tilt * fabs(self.d5):
                    continue
                pitch_change = self._pitch_change_into_reach(wrist.r, wrist.z, pitch.value)
                end_r = wrist.r - self.d5 * sin(pitch.value + pitch_change)
                end_z = wrist.z + self.d5 * cos(pitch.value + pitch_change)
                if bend.sine * fabs(pitch_change) > max_tilt or self._distance_out_of_reach(end_r, end_z) > tolerance:
                    continue

            first = out + JOINT_COUNT * OTHER_WRIST * flip
            second = first + JOINT_COUNT * OTHER_ELBOW
            first[PAN] = pan.value
            first[WRIST_2] = bend.value
            first[WRIST_3] = spin - copysign(1.0, bend.cosine) * pitch_change
            second[PAN] = first[PAN]
            second[WRIST_2] = first[WRIST_2]
            second[WRIST_3] = first[WRIST_3]
            self._solve_elbow(end_r, end_z, pitch.value + pitch_change, first, second)
            result.found |= BOTH_ELBOWS << flip
        return result

    def _solve_pan(
        self, X_SW: cython.p_double, shoulder: cython.int, d4: cython.double, seed: cython.p_double
    ) -> Angle:
        """t1, which puts the plane of the arm `d4` beside the wrist's centre."""
        x = X_SW[3]
        y = X_SW[7]
        radial = sqrt(max(x * x + y * y - d4 * d4, 0.0))
        if not self.is_exact:
            radial = max(radial, MIN_RADIAL)
        r = radial if shoulder else -radial
        scaled_cosine = r * x - d4 * y
        scaled_sine = r * y + d4 * x
        scale = sqrt(scaled_cosine * scaled_cosine + scaled_sine * scaled_sine)  # about x^2 + y^2
        if scale > MIN_SQUARED_RADIUS:
            return Angle(
                value=atan2(scaled_sine, scaled_cosine), cosine=scaled_cosine / scale, sine=scaled_sine / scale
            )
        # The centre is on the first axis, so any pan serves.
        pan = self._dh_angle(seed, PAN) + shoulder * M_PI
        return Angle(value=pan, cosine=cos(pan), sine=sin(pan))

    def _solve_wrist(self, X_SW: cython.p_double, pan: Angle, seed: cython.p_double) -> PlanarWrist:
        """The wrist's centre in the plane of the arm, and the pitch, the bend and the spin that give it its axes."""
        wrist = cython.declare(PlanarWrist)
        wrist.r = pan.cosine * X_SW[3] + pan.sine * X_SW[7]
        wrist.z = X_SW[11]

        # The parts of the wrist's three axes that are in the plane.
        x_axis_r = pan.cosine * X_SW[0] + pan.sine * X_SW[4]
        x_axis_z = X_SW[8]
        y_axis_r = pan.cosine * X_SW[1] + pan.sine * X_SW[5]
        y_axis_z = X_SW[9]
        z_axis_r = pan.cosine * X_SW[2] + pan.sine * X_SW[6]
        z_axis_z = X_SW[10]

        bend_cosine = pan.sine * X_SW[2] - pan.cosine * X_SW[6]
        bend_sine = sqrt(z_axis_r * z_axis_r + z_axis_z * z_axis_z)
        wrist.bend = Angle(value=atan2(bend_sine, bend_cosine), cosine=bend_cosine, sine=bend_sine)

        if bend_sine > self.singular_sine:
            pitch_cosine = -z_axis_r / bend_sine
            pitch_sine = -z_axis_z / bend_sine
        else:
            # The fourth and sixth axes are parallel, so any spin serves. Take the pitch that goes with the seed's.
            seed_spin = self._dh_angle(seed, WRIST_3)
            spin_cosine = cos(seed_spin)
            spin_sine = sin(seed_spin)
            pitch_cosine = spin_sine * x_axis_z + spin_cosine * y_axis_z
            pitch_sine = -spin_sine * x_axis_r - spin_cosine * y_axis_r
        wrist.pitch = Angle(value=atan2(pitch_sine, pitch_cosine), cosine=pitch_cosine, sine=pitch_sine)

        n_along_x_axis = pitch_cosine * x_axis_z - pitch_sine * x_axis_r
        n_along_y_axis = pitch_cosine * y_axis_z - pitch_sine * y_axis_r
        wrist.spin = atan2(n_along_x_axis, n_along_y_axis)
        return wrist

    def _solve_elbow(
        self, r: cython.double, z: cython.double, pitch: cython.double, first: cython.p_double, second: cython.p_double
    ) -> cython.void:
        """Write t2, t3 and t4 into the rows of the two elbows, with the forearm's end as near to (r, z) as it gets."""
        cosine = (r * r + z * z - self.a2 * self.a2 - self.a3 * self.a3) / (2 * self.a2 * self.a3)
        max_cosine = 1.0 if self.is_exact else MAX_ELBOW_COSINE
        cosine = _clamp(cosine, -max_cosine, max_cosine)
        sine = sqrt(1.0 - cosine * cosine)
        elbow = acos(cosine)
        direction = atan2(-z, -r)  # of the line from the shoulder to the forearm's end
        shoulder_angle = atan2(-self.a3 * sine, -self.a2 - self.a3 * cosine)  # between that line and the upper arm

        first[LIFT] = direction - shoulder_angle
        first[ELBOW] = elbow
        first[WRIST_1] = pitch - direction + shoulder_angle - elbow

        second[LIFT] = direction + shoulder_angle
        second[ELBOW] = -elbow
        second[WRIST_1] = pitch - direction - shoulder_angle + elbow

    def _distance_out_of_reach(self, r: cython.double, z: cython.double) -> cython.double:
        """How far (r, z) is outside the annulus that the forearm's end can reach, in m. Negative inside it."""
        radius = sqrt(r * r + z * z)
        beyond_outer_edge = radius + self.a2 + self.a3  # both lengths are negative
        within_inner_edge = fabs(self.a2 - self.a3) - radius
        return max(beyond_outer_edge, within_inner_edge)

    def _pitch_change_into_reach(self, r: cython.double, z: cython.double, pitch: cython.double) -> cython.double:
        """The least change of pitch, in rad, that puts the forearm's end within reach, for a wrist centre at (r, z).

        The shoulder, the wrist's centre and the forearm's end make a triangle. The law of cosines gives its angle at
        the wrist's centre for the arm folded and stretched, and the pitch must keep it between the two.
        """
        radius = sqrt(r * r + z * z)
        if radius * self.d5 == 0.0:
            return 0.0
        angle = wrap(pitch - atan2(self.d5 * r, -self.d5 * z))
        sum_of_squares = radius * radius + self.d5 * self.d5
        twice_product = 2.0 * radius * fabs(self.d5)
        folded = self.a2 - self.a3
        stretched = self.a2 + self.a3
        min_angle = acos(_clamp((sum_of_squares - folded * folded) / twice_product, -1.0, 1.0))
        max_angle = acos(_clamp((sum_of_squares - stretched * stretched) / twice_product, -1.0, 1.0))
        return copysign(_clamp(fabs(angle), min_angle, max_angle), angle) - angle

    def _dh_angle(self, q: cython.p_double, joint: cython.int) -> cython.double:
        """The Denavit-Hartenberg angle of one of the robot's joints."""
        return self.sign[joint] * q[joint] + self.zero[joint]

    # A calibrated arm. `solver` already has the pose as its target.

    def _refine(self, solver: LevenbergMarquardt, q: cython.p_double) -> cython.bint:
        """Replace `q` by the real arm's solution near it. False, with `q` unchanged, if there is none."""
        joint: cython.int
        copy(q, solver.q, JOINT_COUNT)
        solver.descend(True)
        if not (solver.residual <= FLOAT32_ROUNDING or self.clips):
            return False
        for joint in range(JOINT_COUNT):
            q[joint] = wrap(solver.q[joint])
        return True

    def _solve_from_seed(
        self, seed: cython.p_double, solver: LevenbergMarquardt, found: cython.int, out: cython.p_double
    ) -> cython.int:
        """Put the solution beside `seed`, if there is one, in its row of `out`. Returns its branch as a set.

        Near a singularity the ideal arm's solutions are far from the real one's, and may not lead to this one.
        A row that is already `found` is replaced only by a solution that is nearer to the seed.
        """
        q = cython.declare(cython.double[6])
        copy(seed, solver.q, JOINT_COUNT)
        solver.evaluate()
        if self.clips or solver.residual > MAX_SEED_RESIDUAL:
            return 0
        copy(seed, q, JOINT_COUNT)
        if not self._refine(solver, q):
            return 0
        index = self.branch_of(q)
        row = out + JOINT_COUNT * index
        if not has_branch(found, index) or _largest_turn(q, seed) < _largest_turn(row, seed):
            copy(q, row, JOINT_COUNT)
        return 1 << index


def _largest_turn(start: cython.p_double, end: cython.p_double) -> cython.double:
    """The largest angle in rad that any of six joints turns from `start` to `end`, each the short way round."""
    joint: cython.int
    largest = 0.0
    for joint in range(JOINT_COUNT):
        largest = max(largest, fabs(wrap(end[joint] - start[joint])))
    return largest


def _is_float32(pose: cython.p_double) -> cython.bint:
    """Whether the pose's position has no more digits than a float32 holds."""
    x: cython.float = pose[3]
    y: cython.float = pose[7]
    z: cython.float = pose[11]
    return x == pose[3] and y == pose[7] and z == pose[11]


def _clamp(value: cython.double, lower: cython.double, upper: cython.double) -> cython.double:
    return min(max(value, lower), upper)
