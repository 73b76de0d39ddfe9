"""Closed-form IK for the geometry of Universal Robots' arms, in Denavit-Hartenberg angles.

The eight branches have fixed slots: 4 for the shoulder, plus 2 for the elbow, plus 1 for the wrist, where that
label is -1. A set of slots is a bit mask.
"""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, M_PI, acos, atan2, copysign, cos, fabs, rint, sin, sqrt
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, local_options
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, copy
from cython.cimports.ur5e_ik.numerics.se3 import compose

# In m and rad: how far rounding, down to that of float32, may move a pose. One this far out of reach is still solved.
ROUNDING = cython.declare(cython.double, 2e-7)
# The same for a pose that a URDF's ten digits gave, and the first of the tolerances tried at the edge of reach.
URDF_ROUNDING = cython.declare(cython.double, 2e-8)
MIN_TOLERANCE = cython.declare(cython.double, ROUNDING / 256.0)
# A calibrated arm's branches start this far from where two of them meet, so that polishing can find both.
MAX_ELBOW_COSINE = cython.declare(cython.double, 0.995)
MIN_AHEAD = cython.declare(cython.double, 0.015)  # m
# A calibrated arm is also solved from its seed, if that is this near to the pose, in m and rad.
NEAR_SEED = cython.declare(cython.double, 0.05)
# In a set of one shoulder's four slots: both elbows of the first wrist, and all.
BOTH_ELBOWS = cython.declare(cython.int, 5)
WHOLE_SIDE = cython.declare(cython.int, 15)


class UrClosedForm(Workspace):
    def __init__(self, geometry: Any, clips: cython.bint = False) -> None:
        """With `clips`, a pose out of reach gets what the formulas give with their arguments clipped."""
        self.a2, self.a3, self.d4, self.d5 = geometry.a2, geometry.a3, geometry.d4, geometry.d5
        self.from_base, self.to_wrist = self.keep(geometry.from_base), self.keep(geometry.to_wrist)
        self.sign, self.zero = self.keep(geometry.sign), self.keep(geometry.zero)
        self.exact = geometry.is_exact
        # How far outside the ideal arm's reach a pose may be and still be within the real one's.
        self.slack = 1e-8 if self.exact else 2.0 * geometry.misfit
        self.slack, self.clips = INFINITY if clips else self.slack, clips
        # Below this sine of the wrist's bend, its first and last axes count as parallel. A URDF's rounding blurs it.
        self.singular = min(1e-8 + 500.0 * geometry.misfit, 2e-7)

    def solve(
        self,
        pose: cython.p_double,
        seed: cython.p_double,
        solver: LevenbergMarquardt,
        wanted: cython.int,
        out: cython.p_double,
    ) -> cython.int:
        """Fill 8 x 6 joints, each within a half turn of zero, and return the `wanted` slots that hold a solution."""
        slot: cython.int
        if not (all_finite(pose, 12) and all_finite(seed, 6)):
            return 0
        found = self._solve_ideal(pose, seed, out) & wanted
        if not self.exact:
            solver.goals.aim_tip(pose, 1.0, 1.0)
            solver.options = local_options(1e-10, 200)
            for slot in range(8):
                if found & (1 << slot) and not self._polish(solver, out + 6 * slot):
                    found &= ~(1 << slot)
            found |= self._solve_from_seed(seed, solver, found, out) & wanted
        return found

    def _solve_ideal(self, pose: cython.p_double, seed: cython.p_double, out: cython.p_double) -> cython.int:
        wrist = cython.declare(cython.double[12])
        side: cython.int
        miss = cython.declare(cython.double)
        slot: cython.int
        i: cython.int
        compose(self.from_base, pose, wrist)
        compose(wrist, self.to_wrist, wrist)

        # The wrist's centre lies d4 beside the plane of the arm, which leaves two planes.
        x, y = wrist[3], wrist[7]
        radius_squared = x * x + y * y
        if sqrt(radius_squared) < fabs(self.d4) - max(self.slack, ROUNDING) or radius_squared > 1e12:
            return 0
        ahead = sqrt(max(radius_squared - self.d4 * self.d4, 0.0))
        found: cython.int = 0
        at_edge: cython.int = 0
        for side in range(2):
            slots = self._solve_side(wrist, side, self.d4, self.slack, seed, out + 24 * side, cython.address(miss))
            found |= slots << 4 * side
            # Rounding turns the pan by up to ROUNDING / ahead, which swings the forearm's end on both wrist offsets.
            lever = fabs(self.d4) + fabs(self.d5) + ahead
            if self.exact and slots != WHOLE_SIDE and miss * ahead <= 4.0 * ROUNDING * lever:
                at_edge |= 1 << side

        # The least error that serves. A precise pose that has solutions gets no less precise ones beside them.
        tolerance = MIN_TOLERANCE
        while at_edge and tolerance <= (URDF_ROUNDING if found and not _is_float32(pose) else ROUNDING):
            for side in range(2):
                if at_edge & (1 << side):
                    found |= self._solve_at_edge(wrist, side, tolerance, seed, found, out)
            tolerance *= 4.0

        for slot in range(8):
            if found & (1 << slot):
                for i in range(6):
                    out[6 * slot + i] = wrap(self.sign[i] * (out[6 * slot + i] - self.zero[i]))
        return found

    def _solve_at_edge(
        self,
        wrist: cython.p_double,
        side: cython.int,
        tolerance: cython.double,
        seed: cython.p_double,
        found: cython.int,
        out: cython.p_double,
    ) -> cython.int:
        """Add to the `found` slots those of one shoulder that an error of `tolerance` brings within reach.

        Near the shoulder singularity a tiny change of the wrist's offset from the arm's plane is a large one of the
        pan. So the error is spent on that offset, to either side, as well as on the elbow.
        """
        trial = cython.declare(cython.double[24])
        miss = cython.declare(cython.double)
        attempt: cython.int
        slot: cython.int
        for attempt in range(3):
            offset = self.d4 + (0.0 if attempt == 0 else tolerance if attempt == 1 else -tolerance)
            slots = self._solve_side(wrist, side, offset, tolerance, seed, trial, cython.address(miss)) << 4 * side
            for slot in range(8):
                if slots & ~found & (1 << slot):
                    copy(trial + 6 * (slot - 4 * side), out + 6 * slot, 6)
            found |= slots
        return found

    def _solve_side(
        self,
        wrist: cython.p_double,
        side: cython.int,
        offset: cython.double,
        slack: cython.double,
        seed: cython.p_double,
        out: cython.p_double,
        miss: cython.p_double,
    ) -> cython.int:
        """The four branches of one shoulder, with the wrist's centre `offset` beside the plane of the arm.

        `miss` gets the least distance in m by which a branch is out of reach, times the sine of the wrist's bend.
        `pitch` is the sum of the three parallel joints.
        """
        flip: cython.int
        ahead = sqrt(max(wrist[3] * wrist[3] + wrist[7] * wrist[7] - offset * offset, 0.0))
        if not self.exact:
            ahead = max(ahead, MIN_AHEAD)
        along = ahead if side else -ahead
        c1 = along * wrist[3] - offset * wrist[7]
        s1 = along * wrist[7] + offset * wrist[3]
        length = sqrt(c1 * c1 + s1 * s1)
        pan = atan2(s1, c1) if length > 1e-18 else self.sign[0] * seed[0] + self.zero[0] + side * M_PI
        c1 = c1 / length if length > 1e-18 else cos(pan)
        s1 = s1 / length if length > 1e-18 else sin(pan)

        x, y = c1 * wrist[3] + s1 * wrist[7], wrist[11]
        tool_x, tool_y, c5 = c1 * wrist[2] + s1 * wrist[6], wrist[10], s1 * wrist[2] - c1 * wrist[6]
        s5 = sqrt(tool_x * tool_x + tool_y * tool_y)
        bend = atan2(s5, c5)
        # The wrist's x and y axes, in the plane of the arm.
        ux, uy, vx, vy = c1 * wrist[0] + s1 * wrist[4], wrist[8], c1 * wrist[1] + s1 * wrist[5], wrist[9]
        if s5 > self.singular:
            c, s = -tool_x / s5, -tool_y / s5
        else:
            free_angle = self.sign[5] * seed[5] + self.zero[5]
            c6, s6 = cos(free_angle), sin(free_angle)
            c, s = s6 * uy + c6 * vy, -s6 * ux - c6 * vx
        pitch, spin = atan2(s, c), atan2(c * uy - s * ux, c * vy - s * vx)

        found: cython.int = 0
        miss[0] = INFINITY
        for flip in range(2):
            if flip and s5 > self.singular:
                c, s, pitch, spin = -c, -s, pitch + M_PI, spin + M_PI
            end_x = x - self.d5 * s
            end_y = y + self.d5 * c
            turn = 0.0
            beyond = self._beyond_reach(end_x, end_y)
            if beyond > slack:
                miss[0] = min(miss[0], s5 * beyond)
                # Near the singularity the pitch is nearly free: spend it on reaching, by at least beyond / d5.
                if s5 * (beyond - slack) > 4.0 * slack * fabs(self.d5):
                    continue
                turn = self._turn_into_reach(x, y, pitch)
                end_x = x - self.d5 * sin(pitch + turn)
                end_y = y + self.d5 * cos(pitch + turn)
                if s5 * fabs(turn) > 4.0 * slack or self._beyond_reach(end_x, end_y) > slack:
                    continue
            slot = out + 6 * flip
            self._solve_elbow(end_x, end_y, pitch + turn, slot)
            slot[0] = slot[12] = pan
            slot[4] = slot[16] = -bend if flip else bend
            slot[5] = slot[17] = spin - copysign(1.0, c5) * turn
            found |= BOTH_ELBOWS << flip
        return found

    def _beyond_reach(self, x: cython.double, y: cython.double) -> cython.double:
        """How far x, y is outside the ring that the forearm's end can reach, in m. a2 and a3 are negative."""
        reach = sqrt(x * x + y * y)
        return max(reach + self.a2 + self.a3, fabs(self.a2 - self.a3) - reach)

    def _turn_into_reach(self, x: cython.double, y: cython.double, pitch: cython.double) -> cython.double:
        """The least change of pitch that puts the forearm's end within reach, for the wrist's centre at x, y."""
        radius = sqrt(x * x + y * y)
        if radius * self.d5 == 0.0:
            return 0.0
        offset = wrap(pitch - atan2(self.d5 * x, -self.d5 * y))
        both, twice = radius * radius + self.d5 * self.d5, 2.0 * radius * fabs(self.d5)
        longest, shortest = self.a2 + self.a3, self.a2 - self.a3
        most = acos(min(max((both - longest * longest) / twice, -1.0), 1.0))
        least = acos(min(max((both - shortest * shortest) / twice, -1.0), 1.0))
        return copysign(min(max(fabs(offset), least), most), offset) - offset

    def _solve_elbow(
        self, x: cython.double, y: cython.double, pitch: cython.double, out: cython.p_double
    ) -> cython.void:
        """Put the forearm's end as near to x, y as it gets: one elbow in this slot, the other two slots on."""
        c3 = min(max((x * x + y * y - self.a2 * self.a2 - self.a3 * self.a3) / (2 * self.a2 * self.a3), -1.0), 1.0)
        if not self.exact:
            c3 = min(max(c3, -MAX_ELBOW_COSINE), MAX_ELBOW_COSINE)
        s3 = sqrt(1.0 - c3 * c3)
        elbow, toward, inner = acos(c3), atan2(-y, -x), atan2(-self.a3 * s3, -self.a2 - self.a3 * c3)
        out[1], out[2], out[3] = toward - inner, elbow, pitch - toward + inner - elbow
        out[13], out[14], out[15] = toward + inner, -elbow, pitch - toward - inner + elbow

    def _polish(self, solver: LevenbergMarquardt, q: cython.p_double) -> cython.bint:
        i: cython.int
        copy(q, solver.q, 6)
        solver.descend(True)
        if not (solver.residual <= ROUNDING or self.clips):
            return False
        for i in range(6):
            q[i] = wrap(solver.q[i])
        return True

    def _solve_from_seed(
        self, seed: cython.p_double, solver: LevenbergMarquardt, found: cython.int, out: cython.p_double
    ) -> cython.int:
        """Put the solution that lies beside `seed`, if there is one, in its slot, and return that slot as a set.

        Near a singularity the ideal arm's solutions are far from the real one's, and may not lead to this one.
        """
        q = cython.declare(cython.double[6])
        copy(seed, solver.q, 6)
        solver.evaluate()
        copy(seed, q, 6)
        if self.clips or solver.residual > NEAR_SEED or not self._polish(solver, q):
            return 0
        slot = self.branch_of(q)
        if not found & (1 << slot) or _largest_turn(q, seed) < _largest_turn(out + 6 * slot, seed):
            copy(q, out + 6 * slot, 6)
        return 1 << slot

    def branch_of(self, q: cython.p_double) -> cython.int:
        """The slot that these joints belong to."""
        angle = cython.declare(cython.double[6])
        i: cython.int
        for i in range(6):
            angle[i] = self.sign[i] * q[i] + self.zero[i]
        forearm = angle[1] + angle[2]
        along = self.a2 * cos(angle[1]) + self.a3 * cos(forearm) + self.d5 * sin(forearm + angle[3])
        return 4 * (along > 0.0) + 2 * (sin(angle[2]) < 0.0) + (sin(angle[4]) < 0.0)


def wrap(angle: cython.double) -> cython.double:
    if fabs(angle) <= M_PI:
        return angle
    if fabs(angle) <= 3.0 * M_PI:
        return angle - copysign(2.0 * M_PI, angle)
    return angle - 2.0 * M_PI * rint(angle / (2.0 * M_PI))


def _is_float32(pose: cython.p_double) -> cython.bint:
    """Whether the pose's position has no more digits than a float32 holds."""
    x: cython.float = pose[3]
    y: cython.float = pose[7]
    z: cython.float = pose[11]
    return x == pose[3] and y == pose[7] and z == pose[11]


def _largest_turn(start: cython.p_double, end: cython.p_double) -> cython.double:
    """Of the six joints, each the short way round."""
    i: cython.int
    most = 0.0
    for i in range(6):
        most = max(most, fabs(wrap(end[i] - start[i])))
    return most


def without_repeats(branches: cython.p_double, found: cython.int) -> cython.int:
    """At a singularity branches meet: keep the first of each."""
    slot: cython.int
    i: cython.int
    for slot in range(1, 8):
        for other in range(slot if found & (1 << slot) else 0):
            i = 0
            while (
                found & (1 << other) and i < 6 and fabs(wrap(branches[6 * slot + i] - branches[6 * other + i])) < 1e-6
            ):
                i += 1
            if i == 6:
                found &= ~(1 << slot)
    return found
