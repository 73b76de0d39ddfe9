"""The compiled entry points of `Robot`. At these speeds a Python wrapper would cost as much as the work."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, isfinite
from cython.cimports.ur5e_ik.ik.goal_errors import GoalErrors, GoalType
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, Options
from cython.cimports.ur5e_ik.ik.ur_closed_form import UrClosedForm, without_repeats
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import (
    Workspace,
    as_doubles,
    as_pose,
    as_poses,
    as_rows,
    as_vector,
    data,
    finish_pose,
    new_matrix,
    vector_from,
)
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, copy
from cython.cimports.ur5e_ik.numerics.se3 import compose

from ur5e_ik.errors import InputError, ModelError

# In rad or m. Beyond it, neighbouring floats are too far apart to solve for, or to count whole turns in.
MAX_JOINT = cython.declare(cython.double, 1e8)


class Solution:
    """What a numerical solve found.

    q: the joints; when not `converged`, the least-squares compromise.
    residual: the largest component of any goal's error, unweighted, in m or rad.
    iterations: over all restarts. damping: that of the last iteration.
    """

    q: np.ndarray
    converged: bool
    residual: float
    iterations: int
    damping: float

    def __repr__(self) -> str:
        return (
            f"Solution(q={self.q!r}, converged={self.converged}, residual={self.residual:.3g}, "
            f"iterations={self.iterations}, damping={self.damping:.3g})"
        )

    def __reduce__(self) -> tuple:
        return Solution, (), (self.q, self.converged, self.residual, self.iterations, self.damping)

    def __setstate__(self, state: tuple) -> None:
        self.q, self.converged, self.residual, self.iterations, self.damping = state


def _check_magnitude(joints: cython.p_double, count: cython.Py_ssize_t, name: str) -> cython.int:
    """Lets NaN and infinity through: they cannot pass for a result, and solvers report on those themselves."""
    for i in range(count):
        if MAX_JOINT < fabs(joints[i]) < INFINITY:
            raise InputError(f"{name} must be within {MAX_JOINT:g} rad or m, and has {joints[i]:g}")
    return 0


def _as_joints(values: object, size: cython.int, name: str) -> Any:
    joints = as_vector(values, size, name)
    _check_magnitude(data(joints), size, name)
    return joints


def _solution(solver: LevenbergMarquardt, converged: cython.bint) -> Solution:
    solution: Solution = Solution.__new__(Solution)
    solution.q, solution.converged = vector_from(solver.q, solver.kinematics.nq), converged
    solution.residual, solution.iterations, solution.damping = solver.residual, solver.iterations, solver.damping
    return solution


class RobotBase(Workspace):
    """Short calls hold the GIL and share scratch memory; long ones release it and bring their own."""

    def __init__(self, multibody: Any) -> None:
        self.kinematics = Kinematics(multibody)
        self._has_tip = multibody.tip_link is not None
        self._frames, self._neutral = self.reserve(12 * self.kinematics.bodies), self.keep(multibody.neutral)
        self._tip_solver = self.new_tip_solver()
        self._closed_form = None

    def fk(self, q: Any, link: Any = None) -> Any:
        """The 4x4 pose of the tip, or of another link, in the base."""
        joints, pose = _as_joints(q, self.kinematics.nq, "q"), new_matrix(4, 4)
        if link is None:
            self._need_tip()
            self.kinematics.place_tip(data(joints), self._frames, data(pose))
        else:
            body, offset = self._attachment(link)
            index: cython.int = body
            self.kinematics.forward_kinematics(data(joints), self._frames)
            compose(self._frames + 12 * index, data(offset), data(pose))
        finish_pose(data(pose))
        return pose

    def fk_batch(self, q: Any) -> Any:
        """The tip's poses, m x 4 x 4, for m rows of joints."""
        self._need_tip()
        kinematics = self.kinematics
        rows = as_rows(q, kinematics.nq, "q")
        count: cython.Py_ssize_t = len(rows)
        _check_magnitude(data(rows), count * kinematics.nq, "q")
        poses, frames = np.empty((count, 4, 4)), np.empty(12 * kinematics.bodies)
        joints, out, scratch = data(rows), data(poses), data(frames)
        with cython.nogil:
            for i in range(count):
                kinematics.place_tip(joints + kinematics.nq * i, scratch, out + 16 * i)
                finish_pose(out + 16 * i)
        return poses

    def jacobian(self, q: Any, link: Any = None) -> Any:
        """6 x n, linear rows then angular, at the origin of the tip or of another link, in the base's axes."""
        point = cython.declare(cython.double[3])
        n = self.kinematics.nv
        body: cython.int = self.kinematics.tip_body if link is None else self._attachment(link)[0]
        out = new_matrix(6, n)
        pose = RobotBase.fk(self, q, link)
        point[0], point[1], point[2] = data(pose)[3], data(pose)[7], data(pose)[11]
        self.kinematics.jacobian(self._frames, body, point, data(out), data(out) + 3 * n)
        return out

    def ik(
        self,
        pose: Any,
        seed: Any = None,
        tolerance: cython.double = 1e-6,
        *,
        position_weight: cython.double = 1.0,
        orientation_weight: cython.double = 1.0,
        iterations: cython.int = 100,
        restarts: cython.int = 100,
        damping: cython.double = 0.0,
        min_damping: cython.double = 1e-12,
        max_damping: cython.double = 1e6,
        step_scale: cython.double = 1.0,
        limits: cython.bint = True,
        locked: Any = None,
        rest: Any = None,
        keep_out: Any = None,
    ) -> Solution:
        """Joints that put the tip at `pose`, by damped least squares from `seed`.

        A weight of zero leaves the position or the orientation free. The other options are those of `solve`.
        """
        self._need_tip()
        target = as_pose(pose, "pose")
        start = None if seed is None else _as_joints(seed, self.kinematics.nq, "seed")
        if not (0.0 <= position_weight < INFINITY and 0.0 <= orientation_weight < INFINITY):
            raise InputError(f"weights must be finite and at least 0, not {position_weight} and {orientation_weight}")
        # These three options run Python code, in which another thread could take the shared solver.
        plain = locked is None and rest is None and keep_out is None
        solver = self._tip_solver if plain else self.new_tip_solver()
        options = Options(tolerance, damping, min_damping, max_damping, step_scale, iterations, restarts, limits)
        self._configure(solver, options, locked, rest, keep_out)
        solver.goals.aim_tip(data(target), position_weight, orientation_weight)
        return _solution(solver, solver.solve(self._neutral if start is None else data(start)))

    def solve(
        self,
        goals: Any,
        seed: Any = None,
        tolerance: cython.double = 1e-6,
        *,
        iterations: cython.int = 100,
        restarts: cython.int = 100,
        damping: cython.double = 0.0,
        min_damping: cython.double = 1e-12,
        max_damping: cython.double = 1e6,
        step_scale: cython.double = 1.0,
        limits: cython.bint = True,
        locked: Any = None,
        rest: Any = None,
        keep_out: Any = None,
    ) -> Solution:
        """Joints that meet all `goals` at once, by Levenberg-Marquardt from `seed` (default: `neutral`).

        tolerance: on the largest error component, m or rad.
        iterations: the most for one attempt. restarts: further attempts, from a fixed sequence of seeds.
        damping: at the start of an attempt, where 0 sets it from the error; it stays within min_ and max_damping.
        step_scale: the part of each step that is taken. limits: whether the joint limits hold.
        locked: names of joints that keep the seed's value. rest: a posture that spare joints move toward.
        keep_out: planes [a, b, c, d], as a list or by name; only a solution on their safe side counts.
        """
        solver: LevenbergMarquardt = LevenbergMarquardt(GoalErrors(self.kinematics, self._goal_rows(goals)))
        start = None if seed is None else _as_joints(seed, self.kinematics.nq, "seed")
        options = Options(tolerance, damping, min_damping, max_damping, step_scale, iterations, restarts, limits)
        self._configure(solver, options, locked, rest, keep_out)
        joints = self._neutral if start is None else data(start)
        with cython.nogil:
            converged = solver.solve(joints)
        return _solution(solver, converged)

    def residual(self, goals: Any, q: Any) -> float:
        """What `Solution.residual` would be at `q`."""
        solver: LevenbergMarquardt = LevenbergMarquardt(GoalErrors(self.kinematics, self._goal_rows(goals)))
        joints = _as_joints(q, self.kinematics.nq, "q")
        copy(data(joints), solver.q, self.kinematics.nq)
        solver.evaluate()
        return solver.residual

    def ik_batch(self, poses: Any, seeds: Any = None, tolerance: cython.double = 1e-6) -> tuple:
        """`ik` for m poses, from one seed or from m: the m x n joints, and which of them converged."""
        self._need_tip()
        targets = as_poses(poses, "poses")
        count: cython.Py_ssize_t = len(targets)
        size = self.kinematics.nq
        rows, converged = self._seed_rows(seeds, count), np.zeros(count)
        solver = self.new_tip_solver()
        self._configure(solver, Options(tolerance, 0.0, 1e-12, 1e6, 1.0, 100, 100, True), None, None, None)
        target, joints, solved = data(targets), data(rows), data(converged)
        with cython.nogil:
            for i in range(count):
                solver.goals.aim_tip(target + 16 * i, 1.0, 1.0)
                solved[i] = solver.solve(joints + size * i)
                copy(solver.q, joints + size * i, size)
        return rows, converged.astype(bool)

    def ik_all(self, pose: Any, seed: Any = None, *, labels: cython.bint = False) -> Any:
        """Every closed-form solution of a UR arm: k x 6, within half a turn of zero, whatever the limits.

        At a singularity, `seed` gives the free angle. With `labels`, also returns each row's `Branch`.
        """
        branches = cython.declare(cython.double[48])
        slot: cython.int
        count: cython.int = 0
        found = without_repeats(branches, self._branches(pose, seed, branches))
        for slot in range(8):
            if found & (1 << slot):
                copy(branches + 6 * slot, branches + 6 * count, 6)
                count += 1
        out = new_matrix(count, 6)
        copy(branches, data(out), 6 * count)
        if labels:
            return out, [self.BRANCHES[slot] for slot in range(8) if found & (1 << slot)]
        return out

    def ik_all_batch(self, poses: Any, seeds: Any = None) -> Any:
        """`ik_all` for m poses: m x 8 x 6, in the order of `Robot.BRANCHES`, NaN where a branch has no solution."""
        slot: cython.int
        j: cython.int
        closed_form, solver = self._ur(), self.new_tip_solver()
        targets = as_poses(poses, "poses")
        count: cython.Py_ssize_t = len(targets)
        rows, branches = self._seed_rows(seeds, count), np.empty((count, 8, 6))
        target, joints, out = data(targets), data(rows), data(branches)
        with cython.nogil:
            for i in range(count):
                found = closed_form.solve(target + 16 * i, joints + 6 * i, solver, 255, out + 48 * i)
                for slot in range(8):
                    for j in range(0 if found & (1 << slot) else 6):
                        out[48 * i + 6 * slot + j] = NAN
        return branches

    def _wound_branches(self, pose: Any, seed: Any) -> dict:
        """By slot, the solutions that fit the joint limits, each at its winding nearest to `seed`."""
        branches = cython.declare(cython.double[48])
        slot: cython.int
        i: cython.int
        found = self._branches(pose, seed, branches)
        start, wound = _as_joints(seed, 6, "seed"), {}
        for slot in range(8):
            q = branches + 6 * slot
            fits: cython.bint = found & (1 << slot)
            for i in range(6 if fits else 0):
                lower, upper = self.kinematics.lower[i], self.kinematics.upper[i]
                angle = self.kinematics.nearest_wrap(i, q[i], min(max(data(start)[i], lower), upper), False)
                if not lower - 1e-9 <= angle <= upper + 1e-9:  # rounding must not cost a whole turn
                    angle = self.kinematics.nearest_wrap(i, angle, angle, True)
                fits = fits and lower - 1e-9 <= angle <= upper + 1e-9
                q[i] = min(max(angle, lower), upper)
            if fits:
                wound[slot] = vector_from(q, 6)
        return wound

    def _checked_joints(self, values: Any, name: str) -> Any:
        return _as_joints(values, self.kinematics.nq, name)

    def _slot_of(self, q: Any) -> int:
        closed_form = self._ur()
        joints = _as_joints(q, 6, "q")
        return closed_form.branch_of(data(joints))

    def _seed_rows(self, seeds: Any, count: cython.Py_ssize_t) -> Any:
        size = self.kinematics.nq
        rows = vector_from(self._neutral, size) if seeds is None else as_doubles(seeds, "seeds")
        if rows.shape not in ((size,), (count, size)):
            raise InputError(f"seeds must have the shape ({size},) or ({count}, {size}), not {rows.shape}")
        _check_magnitude(data(rows), rows.size, "seeds")
        return np.broadcast_to(rows, (count, size)).copy()

    def _need_tip(self) -> cython.int:
        if not self._has_tip:
            raise ModelError("this robot is a whole tree, with no tip: name a link, or load it with tip=...")
        return 0

    def new_tip_solver(self) -> LevenbergMarquardt:
        offset = vector_from(self.kinematics.tip_offset, 16).reshape(4, 4)
        aims = (GoalType.POSITION, GoalType.ORIENTATION)
        return LevenbergMarquardt(
            GoalErrors(self.kinematics, [(aim, self.kinematics.tip_body, offset, offset, 1.0) for aim in aims])
        )

    def _ur(self) -> UrClosedForm:
        if self._closed_form is None:
            self._closed_form = UrClosedForm(self._ur_geometry())
        return self._closed_form

    def _branches(self, pose: object, seed: object, out: cython.p_double) -> cython.int:
        closed_form = self._ur()
        target = as_pose(pose, "pose")
        start = None if seed is None else _as_joints(seed, 6, "seed")
        return closed_form.solve(
            data(target), self._neutral if start is None else data(start), self._tip_solver, 255, out
        )

    def _configure(
        self, solver: LevenbergMarquardt, options: Options, locked: object, rest: object, keep_out: object
    ) -> cython.int:
        if not (0.0 <= options.tolerance < INFINITY and options.iterations >= 0 and 0 <= options.restarts < 1 << 30):
            raise InputError("tolerance, iterations and restarts must be finite and at least 0")
        if not (options.damping >= 0.0 and 0.0 < options.min_damping <= options.max_damping):
            raise InputError("damping must be at least 0, and min_damping above 0 and at most max_damping")
        if not (options.step_scale > 0.0 and isfinite(options.step_scale)):
            raise InputError(f"step_scale must be finite and above 0, not {options.step_scale}")
        solver.options = options
        if locked is not None:
            for freedom in self._freedoms_of(locked):
                solver.locked[freedom] = 1
        if rest is not None:
            posture = _as_joints(rest, self.kinematics.nq, "rest")
            if not all_finite(data(posture), self.kinematics.nq):
                raise InputError(f"rest must be finite, not {posture}")
            copy(data(posture), solver.rest, self.kinematics.nq)
            solver.has_rest = True
        if keep_out is not None:
            solver.guard = self._query(keep_out)
        return 0


def kinematics_of(robot: RobotBase) -> Kinematics:
    """The robot's compiled forward kinematics. It is no attribute, since those of a `Robot` are public."""
    return robot.kinematics
