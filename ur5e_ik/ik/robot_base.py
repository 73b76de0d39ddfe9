"""`RobotBase`, the compiled methods of `Robot`. At these speeds a Python wrapper would cost as much as the work."""

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.ur5e_ik.ik.branch_rows import ALL_BRANCHES, BRANCH_COUNT, distinct_rows, rows_within_limits
from cython.cimports.ur5e_ik.ik.goal_errors import GoalErrors, GoalType
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, Options, check_options, default_options
from cython.cimports.ur5e_ik.ik.ur_closed_form import JOINT_COUNT, UrClosedForm
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import (
    FULL_POSE_SIZE,
    MAX_JOINT,
    POSE_SIZE,
    Workspace,
    as_doubles,
    as_joints,
    as_pose,
    as_poses,
    as_rows,
    check_magnitude,
    data,
    finish_pose,
    new_matrix,
    vector_from,
)
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, copy
from cython.cimports.ur5e_ik.numerics.se3 import compose
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, ModelError
from ur5e_ik.ik.goals import FrameGoal, Goal

if TYPE_CHECKING:
    from ur5e_ik.collision.distance_query import DistanceQuery
    from ur5e_ik.collision.planes import Planes
    from ur5e_ik.model.multibody import Multibody

# Cython would enforce an annotation of `str` exactly, and so refuse a subclass such as numpy's strings.
LinkName = str

SEVEN_JOINTS = cython.declare(cython.int, 7)  # so many have a self-motion of one dimension


class Solution:
    """The result of `Robot.ik` or `Robot.solve`.

    Attributes:
        q: The joints, in rad or m. When not `converged`, they are the least-squares compromise.
        converged: Whether `q` meets the goals to within the tolerance, and is clear of any keep-outs.
        residual: The largest component of any goal's error, unweighted, in m or rad.
        iterations: How many were made, over all restarts.
        damping: That of the last iteration.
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


class RobotBase(Workspace):
    """The compiled base class of `Robot`, which supplies the members that are used here and not defined.

    Threads can share it. Short calls hold the GIL and share scratch memory; long ones release it and bring their own.
    """

    def __init__(self, multibody: "Multibody") -> None:
        self.kinematics = Kinematics(multibody)
        self._has_tip = multibody.tip_link is not None
        self._neutral = self.keep(multibody.neutral)
        self._frames = self.reserve(POSE_SIZE * self.kinematics.bodies)
        tip = multibody.tip
        self._tip_goals = [
            FrameGoal(GoalType.POSITION, tip.body, tip.offset, target=np.eye(4), weight=1.0),
            FrameGoal(GoalType.ORIENTATION, tip.body, tip.offset, target=np.eye(4), weight=1.0),
        ]
        self._tip_solver = self.new_tip_solver()
        self._closed_form = None

    # Forward kinematics.

    def fk(self, q: ArrayLike, link: LinkName | None = None) -> np.ndarray:
        """Forward kinematics: the pose of the tip, or of another link, in the base.

        Args:
            q: The n joints, in rad or m.
            link: One of `link_names`. The default is the tip.

        Returns:
            A 4x4 pose, with its position in m.

        Raises:
            InputError: `q` is not n numbers.
            ModelError: The link is unknown, or none is named and the robot has no tip.
        """
        joints = as_joints(q, self.kinematics.nq, "q")
        pose = new_matrix(4, 4)
        if link is None:
            self._require_tip()
            self.kinematics.write_tip_pose(data(joints), self._frames, data(pose))
        else:
            attachment = self._attachment(link)
            body: cython.int = attachment.body
            offset = as_doubles(attachment.offset, "the link's offset")
            self.kinematics.forward_kinematics(data(joints), self._frames)
            compose(self._frames + POSE_SIZE * body, data(offset), data(pose))
        finish_pose(data(pose))
        return pose

    def fk_batch(self, q: ArrayLike) -> np.ndarray:
        """`fk` of the tip for many configurations. Other threads run meanwhile.

        Args:
            q: m x n joints, in rad or m.

        Returns:
            m x 4 x 4 poses in the base.

        Raises:
            InputError: `q` is not rows of n numbers.
            ModelError: The robot has no tip.
        """
        self._require_tip()
        kinematics = self.kinematics
        rows = as_rows(q, kinematics.nq, "q")
        count: cython.Py_ssize_t = len(rows)
        check_magnitude(data(rows), count * kinematics.nq, "q")
        poses = np.empty((count, 4, 4))
        rows_data = data(rows)
        poses_data = data(poses)
        with cython.nogil:
            kinematics.write_tip_poses(rows_data, count, poses_data)
        return poses

    def jacobian(self, q: ArrayLike, link: LinkName | None = None) -> np.ndarray:
        """The geometric Jacobian at the origin of the tip, or of another link, along the base's axes.

        Args:
            q: The n joints, in rad or m.
            link: One of `link_names`. The default is the tip.

        Returns:
            A 6 x n matrix that takes joint velocities to the linear velocity in m/s, then the angular one in rad/s.
            A spherical joint has three columns for its four coordinates: turns about the axes of its child.

        Raises:
            InputError: `q` is not n numbers.
            ModelError: The link is unknown, or none is named and the robot has no tip.
        """
        point = cython.declare(cython.double[3])
        nv = self.kinematics.nv
        body: cython.int = self.kinematics.tip_body if link is None else self._attachment(link).body
        jacobian = new_matrix(6, nv)
        pose = RobotBase.fk(self, q, link)  # which also fills `_frames`
        point[0] = data(pose)[3]
        point[1] = data(pose)[7]
        point[2] = data(pose)[11]
        self.kinematics.jacobian(self._frames, body, point, data(jacobian), data(jacobian) + 3 * nv)
        return jacobian

    # Numerical inverse kinematics.

    def ik(
        self,
        pose: ArrayLike,
        seed: ArrayLike | None = None,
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
        locked: Iterable[str] | None = None,
        rest: ArrayLike | None = None,
        keep_out: "Planes | DistanceQuery | None" = None,
    ) -> Solution:
        """Inverse kinematics: joints that put the tip at a pose, by Levenberg-Marquardt from a seed.

        Args:
            pose: The tip's 4x4 pose in the base.
            seed: The n joints to start from, in rad or m. The default is `neutral`.
            position_weight: What the error in m is multiplied by. Zero leaves the position free.
            orientation_weight: What the error in rad is multiplied by. Zero leaves the orientation free.

        The other arguments are those of `solve`.

        Returns:
            A `Solution`. A pose out of reach raises nothing: check `converged`.

        Raises:
            InputError: `pose` is not a pose, or another argument has the wrong shape or is out of range.
            ModelError: The robot has no tip, or a locked joint is unknown.
        """
        self._require_tip()
        target = as_pose(pose, "pose")
        start = None if seed is None else as_joints(seed, self.kinematics.nq, "seed")
        if not (0.0 <= position_weight < INFINITY and 0.0 <= orientation_weight < INFINITY):
            raise InputError(f"weights must be finite and at least 0, not {position_weight} and {orientation_weight}")
        # These three options run Python code, in which another thread could take the shared solver.
        can_share_solver = locked is None and rest is None and keep_out is None
        solver = self._tip_solver if can_share_solver else self.new_tip_solver()
        options = Options(
            tolerance=tolerance,
            damping=damping,
            min_damping=min_damping,
            max_damping=max_damping,
            step_scale=step_scale,
            iterations=iterations,
            restarts=restarts,
            limits=limits,
        )
        self._configure(solver, options, locked, rest, keep_out)
        solver.goals.set_tip_target(data(target), position_weight, orientation_weight)
        converged = solver.solve(self._neutral if start is None else data(start))
        return _solution(solver, converged)

    def solve(
        self,
        goals: Goal | Iterable[Goal],
        seed: ArrayLike | None = None,
        tolerance: cython.double = 1e-6,
        *,
        iterations: cython.int = 100,
        restarts: cython.int = 100,
        damping: cython.double = 0.0,
        min_damping: cython.double = 1e-12,
        max_damping: cython.double = 1e6,
        step_scale: cython.double = 1.0,
        limits: cython.bint = True,
        locked: Iterable[str] | None = None,
        rest: ArrayLike | None = None,
        keep_out: "Planes | DistanceQuery | None" = None,
    ) -> Solution:
        """Inverse kinematics for many goals at once, on any links, by Levenberg-Marquardt from a seed.

        The same input gives the same bits. Other threads run meanwhile.

        Args:
            goals: Any number of `PositionGoal`, `OrientationGoal` and `AxisGoal`.
            seed: The n joints to start from, in rad or m. The default is `neutral`.
            tolerance: The largest error component that counts as converged, in m or rad.
            iterations: The most for one attempt.
            restarts: How many further attempts may be made, from a fixed sequence of random seeds.
            damping: Its value at the start of an attempt. Zero sets it from the error.
            min_damping: The damping's floor.
            max_damping: The damping's ceiling.
            step_scale: The fraction of each step that is taken.
            limits: Whether the joint limits hold.
            locked: The names of joints that keep the seed's value.
            rest: The n joints of a posture that spare joints move toward. Without it they stay near the seed.
            keep_out: Planes [a, b, c, d] in the base, as a list or by name. A solution counts only if every joint
                centre has ax + by + cz + d <= 0.

        Returns:
            A `Solution`. Goals that cannot be met raise nothing: check `converged`.

        Raises:
            InputError: A goal is malformed, or another argument has the wrong shape or is out of range.
            ModelError: A goal's link or a locked joint is unknown.
        """
        solver: LevenbergMarquardt = LevenbergMarquardt(GoalErrors(self.kinematics, self._frame_goals(goals)))
        start = None if seed is None else as_joints(seed, self.kinematics.nq, "seed")
        options = Options(
            tolerance=tolerance,
            damping=damping,
            min_damping=min_damping,
            max_damping=max_damping,
            step_scale=step_scale,
            iterations=iterations,
            restarts=restarts,
            limits=limits,
        )
        self._configure(solver, options, locked, rest, keep_out)
        start_data = self._neutral if start is None else data(start)
        with cython.nogil:
            converged = solver.solve(start_data)
        return _solution(solver, converged)

    def residual(self, goals: Goal | Iterable[Goal], q: ArrayLike) -> float:
        """How far joints are from meeting some goals: what `Solution.residual` would be there.

        Args:
            goals: As for `solve`.
            q: The n joints, in rad or m.

        Returns:
            The largest component of any goal's error, unweighted, in m or rad.

        Raises:
            InputError: A goal is malformed, or `q` is not n numbers.
            ModelError: A goal's link is unknown.
        """
        solver: LevenbergMarquardt = LevenbergMarquardt(GoalErrors(self.kinematics, self._frame_goals(goals)))
        joints = as_joints(q, self.kinematics.nq, "q")
        copy(data(joints), solver.q, self.kinematics.nq)
        solver.evaluate()
        return solver.residual

    def ik_batch(
        self, poses: ArrayLike, seeds: ArrayLike | None = None, tolerance: cython.double = 1e-6
    ) -> tuple[np.ndarray, np.ndarray]:
        """`ik` with its default options for many poses. Other threads run meanwhile.

        Args:
            poses: m x 4 x 4 poses of the tip in the base.
            seeds: n joints for all poses, or m x n, in rad or m. The default is `neutral`.
            tolerance: The largest error component that counts as converged, in m or rad.

        Returns:
            The m x n joints, and m booleans that say which rows converged.

        Raises:
            InputError: One of `poses` is not a pose, or an argument has the wrong shape or is out of range.
            ModelError: The robot has no tip.
        """
        self._require_tip()
        targets = as_poses(poses, "poses")
        count: cython.Py_ssize_t = len(targets)
        nq = self.kinematics.nq
        # Each seed is replaced by its solution.
        rows = np.broadcast_to(self._checked_seeds(seeds, count), (count, nq)).copy()
        converged = np.zeros(count)
        solver = self.new_tip_solver()
        self._configure(solver, default_options(tolerance), None, None, None)
        targets_data = data(targets)
        rows_data = data(rows)
        converged_data = data(converged)
        with cython.nogil:
            for i in range(count):
                row = rows_data + nq * i
                solver.goals.set_tip_target(targets_data + FULL_POSE_SIZE * i, 1.0, 1.0)
                converged_data[i] = solver.solve(row)
                copy(solver.q, row, nq)
        return rows, converged.astype(bool)

    # Closed-form inverse kinematics.

    def ik_all(
        self, pose: ArrayLike, seed: ArrayLike | None = None, *, psi: Any = None, labels: cython.bint = False
    ) -> Any:
        """Every solution for a pose, whatever the joint limits: of a UR arm, or of a seven-joint arm at some `psi`.

        They are in closed form, unless seven joints lack a spherical shoulder and wrist. Those are searched for
        numerically, which may miss one, and they have no branches.

        Args:
            pose: The tip's 4x4 pose in the base.
            seed: The n joints in rad, which give the free angle at a singularity. The default is `neutral`.
            psi: For seven joints, where they are to be in their `self_motion`, in rad.
            labels: Whether to return each row's `Branch` too.

        Returns:
            k x n joints in rad, from -pi to pi. A closed form has at most 8, and a pose out of reach has 0. Branches
            that meet at a singularity give one row. With `labels`, a pair of those joints and a list of k branches.

        Raises:
            InputError: `pose` is not a pose, `seed` is not n numbers, or `psi` is not a finite number.
            ModelError: The robot is of neither kind, or `psi` does not go with its kind.
        """
        if psi is not None:
            self_motion = self._self_motion
            start = self.neutral if seed is None else as_joints(seed, self.kinematics.nq, "seed")
            return self_motion.solve_all(as_pose(pose, "pose"), checked_psi(psi), start, labels)
        if self.kinematics.nq == SEVEN_JOINTS:
            raise _psi_is_missing()

        solutions = cython.declare(cython.double[48])  # 8 x 6
        found = self._solve_closed_form(pose, seed, solutions)
        return distinct_rows(solutions, JOINT_COUNT, found, labels)

    def ik_all_batch(
        self, poses: ArrayLike, seeds: ArrayLike | None = None, *, psi: ArrayLike | None = None
    ) -> np.ndarray:
        """`ik_all` in closed form for many poses, with a row for every branch. Other threads run meanwhile.

        Args:
            poses: m x 4 x 4 poses of the tip in the base.
            seeds: n joints for all poses, or m x n, in rad. The default is `neutral`.
            psi: For seven joints: one arm angle for all poses, or m, in rad.

        Returns:
            m x 8 x n joints in rad, in the order of `Robot.BRANCHES`, with NaN where a branch has no solution.

        Raises:
            InputError: One of `poses` is not a pose, or an argument has the wrong shape.
            ModelError: The robot has no closed form, or `psi` does not go with its kind.
        """
        if psi is not None:
            self_motion = self._self_motion
            targets = as_poses(poses, "poses")
            return self_motion.solve_batch(targets, psi, self._checked_seeds(seeds, len(targets)))
        if self.kinematics.nq == SEVEN_JOINTS:
            raise _psi_is_missing()

        closed_form = self._require_closed_form()
        solver: LevenbergMarquardt = None if closed_form.is_exact else self.new_tip_solver()
        targets = as_poses(poses, "poses")
        count: cython.Py_ssize_t = len(targets)
        checked_seeds = self._checked_seeds(seeds, count)
        seed_stride: cython.int = JOINT_COUNT if checked_seeds.ndim == 2 else 0
        solutions = np.empty((count, BRANCH_COUNT, JOINT_COUNT))
        targets_data = data(targets)
        seeds_data = data(checked_seeds)
        solutions_data = data(solutions)
        with cython.nogil:
            closed_form.solve_batch(targets_data, seeds_data, seed_stride, count, solver, solutions_data)
        return solutions

    # For `Robot`.

    def _wrapped_branches(self, pose: ArrayLike, seed: ArrayLike) -> dict[int, np.ndarray]:
        """The closed-form solutions that fit the joint limits, by branch index, wrapped to be nearest to `seed`."""
        solutions = cython.declare(cython.double[48])  # 8 x 6
        found = self._solve_closed_form(pose, seed, solutions)
        start = as_joints(seed, JOINT_COUNT, "seed")
        return rows_within_limits(self.kinematics, solutions, found, data(start))

    def _branch_index_of(self, q: ArrayLike) -> int:
        if self.kinematics.nq == SEVEN_JOINTS:
            return self._self_motion.closed_form().branch_index_of(self._checked_joints(q, "q"))
        closed_form = self._require_closed_form()
        joints = as_joints(q, JOINT_COUNT, "q")
        return closed_form.branch_of(data(joints))

    def _checked_joints(self, values: ArrayLike, name: str) -> np.ndarray:
        return as_joints(values, self.kinematics.nq, name)

    # For compiled code.

    def new_tip_solver(self) -> LevenbergMarquardt:
        """A solver for the tip's position and orientation. Give it a target with `goals.set_tip_target`."""
        return LevenbergMarquardt(GoalErrors(self.kinematics, self._tip_goals))

    def _require_tip(self) -> cython.int:
        if not self._has_tip:
            raise ModelError("this robot is a whole tree, with no tip: name a link, or load it with tip=...")
        return 0

    def _require_closed_form(self) -> UrClosedForm:
        """The closed-form solver, made on first use. Raises ModelError unless this is a UR arm."""
        if self._closed_form is None:
            self._closed_form = UrClosedForm(self._ur_geometry())
        return self._closed_form

    def _solve_closed_form(self, pose: object, seed: object, out: cython.p_double) -> cython.int:
        """Check the arguments, fill `out` with 8 x 6 joints, and return the set of branches that have a solution."""
        closed_form = self._require_closed_form()
        target = as_pose(pose, "pose")
        start = None if seed is None else as_joints(seed, JOINT_COUNT, "seed")
        start_data = self._neutral if start is None else data(start)
        return closed_form.solve(data(target), start_data, self._tip_solver, ALL_BRANCHES, out)

    def _checked_seeds(self, seeds: ArrayLike | None, count: cython.Py_ssize_t) -> np.ndarray:
        """The seeds of a batch: count x nq, or nq that serve for all. None stands for `neutral`."""
        nq = self.kinematics.nq
        rows = vector_from(self._neutral, nq) if seeds is None else as_doubles(seeds, "seeds")
        if rows.shape not in ((nq,), (count, nq)):
            raise InputError(f"seeds must have the shape ({nq},) or ({count}, {nq}), not {rows.shape}")
        check_magnitude(data(rows), rows.size, "seeds")
        return rows

    def _configure(
        self, solver: LevenbergMarquardt, options: Options, locked: object, rest: object, keep_out: object
    ) -> cython.int:
        """Check the arguments of `solve` that have these names, and give them to a solver."""
        check_options(options)
        solver.options = options
        if locked is not None:
            for dof in self._dofs_to_lock(locked):
                solver.locked[dof] = True
        if rest is not None:
            posture = as_joints(rest, self.kinematics.nq, "rest")
            if not all_finite(data(posture), self.kinematics.nq):
                raise InputError(f"rest must be finite, not {posture}")
            copy(data(posture), solver.rest, self.kinematics.nq)
            solver.has_rest = True
        if keep_out is not None:
            solver.keep_out = self._distance_query(keep_out)
        return 0


def kinematics_of(robot: RobotBase) -> Kinematics:
    """The robot's compiled forward kinematics. It is no attribute, since those of a `Robot` are public."""
    return robot.kinematics


def checked_psi(psi: Any) -> float:
    """The argument `psi` as a float. Raises InputError unless it is one finite number."""
    if not isinstance(psi, float) and not isinstance(psi, Real):  # the first test is ten times faster
        raise InputError(f"psi must be a number, not {psi!r:.60}")
    number: cython.double = psi
    if not fabs(number) <= MAX_JOINT:
        raise InputError(f"psi must be finite and within {MAX_JOINT:g}, not {number:g}")
    return number


def _psi_is_missing() -> ModelError:
    return ModelError(
        "seven joints reach a pose in endless ways: choose one with psi=, such as arm.self_motion(q), or use arm.ik"
    )


def _solution(solver: LevenbergMarquardt, converged: cython.bint) -> Solution:
    """A copy of the answer that a solver holds."""
    solution: Solution = Solution.__new__(Solution)
    solution.q = vector_from(solver.q, solver.kinematics.nq)
    solution.converged = converged
    solution.residual = solver.residual
    solution.iterations = solver.iterations
    solution.damping = solver.damping
    return solution
