"""`LaneCheck`: the checks of `ContinuousCheck`, in vector lanes. What those leave in doubt, it passes on to that."""

import cython
import numpy as np
from cython.cimports.ur5e_ik.collision.continuous_check import (
    END_FRACTION,
    MIN_SLACK,
    SLACK_FRACTION,
    ContinuousCheck,
)
from cython.cimports.ur5e_ik.collision.lanes.lane_model import LaneModel
from cython.cimports.ur5e_ik.collision.lanes.tables import (
    LaneAllowance,
    LaneAllowancePointer,
    Verdict,
    collision_kernels,
)
from cython.cimports.ur5e_ik.collision.violation_bounds import is_violated
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, new_vector
from cython.cimports.ur5e_ik.numerics.lanes.instruction_sets import instruction_set
from numpy.typing import ArrayLike

# The kernel's `Verdict`, for Python.
BLOCKED = cython.cast(cython.int, Verdict.BLOCKED)
CLEAR = cython.cast(cython.int, Verdict.CLEAR)
DOUBTFUL = cython.cast(cython.int, Verdict.DOUBTFUL)


class LaneCheck(Workspace):
    """Checks configurations and motions against a model, with a padding that starts at 0.

    A motion that it calls clear is proven so at every instant, to within the slack of `ContinuousCheck`. The methods
    for compiled code ignore the joint limits.
    """

    def __init__(self, lane_model: LaneModel) -> None:
        self.lane_model = lane_model
        self.exact: ContinuousCheck | None = None
        self.blocked_at = 0.0
        self.collision_model = lane_model.collision_model
        self.size = self.collision_model.kinematics.nq
        self.kernels = collision_kernels(instruction_set())
        self.problem.arm = lane_model.arm_tables.arm
        self.problem.obstacles = lane_model.obstacles
        self.problem.slack_fraction = SLACK_FRACTION
        self.problem.min_slack = MIN_SLACK
        self.problem.scratch = self.reserve_unset(self.kernels.scratch_size(cython.address(self.problem.arm)))
        self.kernels.prepare(cython.address(self.problem))

    def require(self, padding: cython.double, ends: ArrayLike | None = None) -> bool:
        """Require a clearance of `padding` of every pair, in m. It must not be negative.

        A pair requires less if it would otherwise fail, or nearly fail, at one of the rows of joints `ends`. Returns
        whether they all have room, and are within the limits.
        """
        self._require_of_all(padding / END_FRACTION)
        has_room: cython.bint = ends is None or self._are_all_free(as_rows(ends, self.size, "the ends"))
        self._require_of_all(padding)
        if has_room:
            return True

        exact = self._exact_check()
        exact.require(padding, ends)
        count = exact.query.placed_shapes.allowance_count
        self.allowance_memory = np.empty(count * cython.sizeof(LaneAllowance), np.uint8)
        allowances = cython.cast(LaneAllowancePointer, data(self.allowance_memory))
        for index in range(count):
            allowance = exact.query.placed_shapes.allowances + index
            allowances[index] = LaneAllowance(allowance.pair, allowance.obstacle, allowance.amount)
        self.problem.required = exact.required
        self.problem.allowances = allowances
        self.problem.allowance_count = count
        return False

    def verdicts(self, joints: ArrayLike) -> np.ndarray:
        """What the lanes alone make of each of N x nq joints, whatever the limits: BLOCKED, CLEAR or DOUBTFUL."""
        rows = as_rows(joints, self.size, "the joints")
        count: cython.size_t = len(rows)
        verdicts = np.empty(count, np.uint8)
        values = data(rows)
        out = cython.cast(cython.p_uchar, data(verdicts))
        self.kernels.check_rows(cython.address(self.problem), values, count, out)
        return verdicts

    def free_rows(self, joints: ArrayLike) -> np.ndarray:
        """For each of N x nq joints, whether `DistanceQuery.violations` would find none. Sets the padding to 0."""
        row: cython.Py_ssize_t
        rows = as_rows(joints, self.size, "the joints")
        self._require_of_all(0.0)
        verdicts = self.verdicts(rows)
        out = cython.cast(cython.p_uchar, data(verdicts))
        for row in range(len(rows)):
            q = data(rows) + self.size * row
            if not self.is_within_limits(q):
                out[row] = False
            elif out[row] == Verdict.DOUBTFUL:
                out[row] = not self._exact_check().query.violations(rows[row])
        return verdicts.view(bool)

    def verdict(self, path: ArrayLike) -> int:
        """What the lanes alone make of a motion through N x nq joints. One that passes a joint limit is DOUBTFUL."""
        row: cython.int
        rows = as_rows(path, self.size, "path")
        count: cython.int = len(rows)
        for row in range(count):
            if not self.is_within_limits(data(rows) + self.size * row):
                return DOUBTFUL
        if count < 2:
            return DOUBTFUL
        blocked_at = cython.declare(cython.double)
        verdict = self.kernels.check_motion(cython.address(self.problem), data(rows), count, cython.address(blocked_at))
        return cython.cast(cython.int, verdict)

    def is_within_limits(self, q: cython.p_double) -> cython.bint:
        kinematics = self.collision_model.kinematics
        for i in range(self.size):
            if is_violated(q[i] - kinematics.lower[i]) or is_violated(kinematics.upper[i] - q[i]):
                return False
        return True

    def is_free(self, q: cython.p_double) -> cython.bint:
        """Whether every pair has its required clearance at `q`."""
        verdict = cython.declare(cython.uchar)
        self.kernels.check_rows(cython.address(self.problem), q, 1, cython.address(verdict))
        if verdict == Verdict.DOUBTFUL:
            return self._exact_check().is_free(q)
        return verdict == Verdict.CLEAR

    def is_clear(self, rows: cython.p_double, count: cython.int) -> cython.bint:
        """Whether the motion through `count` rows of joints, two or more, is clear. If not, see `blocked_at`."""
        verdict = self.kernels.check_motion(cython.address(self.problem), rows, count, cython.address(self.blocked_at))
        if verdict != Verdict.DOUBTFUL:
            return verdict == Verdict.CLEAR
        exact = self._exact_check()
        is_clear = exact.is_clear(rows, count)
        self.blocked_at = exact.cleared
        return is_clear

    def _require_of_all(self, padding: cython.double) -> cython.void:
        self.problem.padding = padding
        self.problem.required = cython.NULL
        self.problem.allowance_count = 0
        self.is_exact_current = False
        self.revision += 1

    def _are_all_free(self, rows: np.ndarray) -> cython.bint:
        """Whether the lanes alone find so."""
        row: cython.Py_ssize_t
        count: cython.Py_ssize_t = len(rows)
        memory = new_vector(count)
        verdicts = cython.cast(cython.p_uchar, data(memory))
        self.kernels.check_rows(cython.address(self.problem), data(rows), count, verdicts)
        for row in range(count):
            if verdicts[row] != Verdict.CLEAR or not self.is_within_limits(data(rows) + self.size * row):
                return False
        return True

    def _exact_check(self) -> ContinuousCheck:
        if self.exact is None:
            self.exact = ContinuousCheck(self.collision_model)
        if not self.is_exact_current:
            self.exact.require(self.problem.padding)
            self.is_exact_current = True
        return self.exact
