"""Two arms that hold one object.

The hands must keep the pose X_LF of the follower's tip in the leader's. With the leader's joints as the coordinates y,
that holds by construction on the chart

    q(y) = (y, ik_follower(fk_leader(y) X_LF))

A follower with seven joints adds its psi to y and to its IK. The joints of a torso that carries both arms count as the
leader's. They move both hands alike, so the follower is solved in the frame B of the last link that both hang on.

See Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK Solvers".
"""

import contextlib
import itertools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.ik.angle_wrap import turns_toward, unbounded_joints
from ur5e_ik.ik.self_motion import JOINT_COUNT
from ur5e_ik.model.unit_hints import joints_hint, position_hint
from ur5e_ik.model.urdf import Description
from ur5e_ik.motion.moves import PLANNING_TIME, MoveJ
from ur5e_ik.motion.steps import check_move
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.numerics.poses import cross_matrix, inverse
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.arm_solvers import solver_through
from ur5e_ik.planning.charts.carry_timing import Carry, time_carry
from ur5e_ik.planning.charts.chart import PoseChart, check_joint_count
from ur5e_ik.planning.charts.compiled_charts import TwoArmChart
from ur5e_ik.planning.charts.differentiable_ik import DifferentiableIK, Linearised
from ur5e_ik.planning.charts.path_optimisation import optimise_path
from ur5e_ik.planning.charts.paths import find_path
from ur5e_ik.planning.charts.stability import Stability
from ur5e_ik.planning.charts.two_arm_models import TwoArmModel, find_two_arms, mount_two_arms, scene_of_both
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.robot import Robot, multibody_of, self_motion_of
from ur5e_ik.scene.scene import workcell_of
from ur5e_ik.scene.scene_parameters import controller_parameters

if TYPE_CHECKING:
    from ur5e_ik.planning.convex.roadmap import Roadmap

_CHART_TOLERANCE = 1e-4  # rad that the follower may be off the chart
_IK_TOLERANCE = 1e-10  # m and rad

# A goal that leaves spare joints free is looked for among these.
_PSI_STEP = math.radians(3.0)  # or as many m, for a sliding joint
_OTHER_SEED_COUNT = 100  # for the leader's IK
_OTHER_SEED_SPREAD = 0.5  # rad or m; the standard deviation around the start


class TwoArms(PoseChart):
    """The chart of two arms whose hands keep their pose to each other.

    Its coordinates are the leader's joints, and then the `self_motion` of a follower that has seven.

    Args:
        robots: The leader, and the follower, which has six or seven joints and stays on its branch.
        mounts: Where each one's URDF has its root in the world: x, y, z in m, and roll, pitch, yaw in rad.
        joints: The leader's and then the follower's, at which the hands are as they must stay.
        reachability: How `domain` says that the follower can reach. By default "probing", or without a closed form
            "direct".
        regularisation: That of the follower's `DifferentiableIK`.
        parameters: Those of `Scene`. Links are called `leader/<link>` and `follower/<link>`, and what is held is in
            the leader's tip.

    Attributes:
        leader: That arm, as a robot whose base is the world.
        follower: Likewise.
        scene: Of both arms as one robot.
    """

    def __init__(
        self,
        robots: Sequence[Robot],
        mounts: Sequence[ArrayLike],
        joints: ArrayLike,
        *,
        reachability: str | None = None,
        regularisation: str = "residual",
        **parameters: Any,
    ) -> None:
        self._set_up(mount_two_arms(robots, mounts), joints, reachability, regularisation, parameters)

    @classmethod
    def from_urdf(
        cls,
        source: PathLike,
        tips: Sequence[str],
        joints: ArrayLike,
        *,
        xacro_args: Mapping[str, object] | None = None,
        reachability: str | None = None,
        regularisation: str = "residual",
        **parameters: Any,
    ) -> "TwoArms":
        """The chart of two arms that are in one URDF, whose root is the world and whose links keep their names.

        Joints that move both arms, such as a torso's, count as the leader's first ones. Those that move neither tip
        are fixed at zero.

        Args:
            source: The path of a URDF or xacro file, or a string of either.
            tips: The leader's tip link, and the follower's.
            joints: From the root to the leader's tip, and then the follower's own.
            xacro_args: The values of a xacro's arguments, by name.

        The other arguments are those of `TwoArms`.
        """
        description = Description.load(source, xacro_args)
        for warning in description.warnings:
            warnings.warn(warning, stacklevel=2)
        arms = cls.__new__(cls)
        arms._set_up(find_two_arms(description, tips), joints, reachability, regularisation, parameters)
        return arms

    def _set_up(
        self,
        model: TwoArmModel,
        joints: ArrayLike,
        reachability: str | None,
        regularisation: str,
        parameters: dict[str, Any],
    ) -> None:
        self.leader = model.leader
        self.follower = model.follower
        self.scene = scene_of_both(model, parameters)
        self._leader_arm = model.leader_from_fork
        self._follower_arm = model.follower_from_fork
        self._leader_joint_count = len(self.leader.joint_names)
        self._shared_count = self._leader_joint_count - len(self._leader_arm.joint_names)
        self._has_psi = len(self._follower_arm.joint_names) == JOINT_COUNT
        self._is_angle = np.array(model.both.periodic)

        self._first_joints = self._checked_joints(joints, "the joints")
        q_leader, q_follower = np.split(self._first_joints, [self._leader_joint_count])
        self._X_LF = inverse(self._leader_arm.fk(q_leader[self._shared_count :])) @ self._follower_arm.fk(q_follower)

        self.lower = self.leader.lower
        self.upper = self.leader.upper
        self.periodic = np.flatnonzero(unbounded_joints(multibody_of(self.leader))).tolist()
        if self._has_psi:
            psi_lower, psi_upper = _psi_bounds(self._follower_arm, q_follower)
            self.lower = np.append(self.lower, psi_lower)
            self.upper = np.append(self.upper, psi_upper)

        self._exact_solver = solver_through(self._follower_arm, q_follower, clips=False)
        has_closed_form = self._exact_solver.branch is not None
        if reachability is None:
            reachability = "probing" if has_closed_form else "direct"
        elif reachability == "probing" and not has_closed_form:
            raise InputError("probing looks inside a closed form, and the follower has none; use direct or boundary")
        clipping_solver = solver_through(self._follower_arm, q_follower, clips=True)
        PoseChart.__init__(self, DifferentiableIK(self._follower_arm, clipping_solver, regularisation), reachability)

    def pose(self, y: np.ndarray) -> np.ndarray:
        """The 4x4 pose of the follower's tip in the world, at the coordinates `y`."""
        return self.leader.fk(self._checked_coordinates(y)[: self._leader_joint_count]) @ self._X_LF

    def joints(self, y: np.ndarray) -> np.ndarray:
        """Both arms' joints, at the coordinates `y`."""
        q_follower = super().joints(y)
        return np.concatenate([y[: self._leader_joint_count], q_follower])

    def derivative(self, y: np.ndarray) -> np.ndarray:
        """Of both arms' joints (rows) by the coordinates (columns)."""
        return np.vstack([np.eye(self._leader_joint_count, len(y)), super().derivative(y)])

    def coordinates(self, q: ArrayLike) -> np.ndarray:
        """The coordinates of both arms' joints. Raises InputError if those are not on the chart."""
        return self._coordinates_on_chart(self._checked_joints(q, "the joints"), "at these joints")

    def plan(
        self,
        goal: ArrayLike,
        start: ArrayLike | None = None,
        *,
        speed: float = 0.0,
        acceleration: float = 0.0,
        optimise: bool = False,
        stability: Stability | None = None,
        roadmap: "Roadmap | None" = None,
        planning_time: float = PLANNING_TIME,
        seed: int = 0,
    ) -> Carry:
        """A clear motion of both arms, from rest to rest: its `times`, `positions` and `velocities` at 50 Hz.

        Raises MoveError if none is found.

        Args:
            goal: The 4x4 pose of the leader's tip in the world, the leader's joints, the chart's coordinates, or both
                arms' joints. What it leaves free is chosen to be clear, and near to the start.
            start: Both arms' joints. By default, those that the chart was made with.
            speed: The most for any joint, in rad/s. 0 is a MoveJ's default.
            acceleration: The most for any joint, in rad/s^2. 0 is a MoveJ's default.
            optimise: Shorten the path by `optimise_path`.
            stability: Of `scene.robot`, to hold all the way.
            roadmap: One on this chart, which gives the path wherever it reaches. It knows nothing of `stability`.
            planning_time: How long the search may take, in s.
            seed: The same one finds the same path.
        """
        if _is_nested(goal) and len(cast(Sequence, goal)) == 2:  # a row for each arm
            goal = self._checked_joints(goal, "the goal")
        move = MoveJ(goal, speed=speed, acceleration=acceleration, planning_time=planning_time)
        check_move(move)
        if stability is not None:
            check_type(stability, Stability, "stability")
        if roadmap is not None and (stability is not None or getattr(roadmap, "chart", None) is not self):
            raise InputError("roadmap must be a Roadmap on this very chart, and does not go with stability")
        chart = self if stability is None else stability.restrict(self)
        joints = self._first_joints if start is None else self._checked_joints(start, "the start")
        y_start = self._coordinates_on_chart(joints, "at the start")
        y_goal = self._first_free(self._goal_candidates(goal, y_start), joints, stability)
        if stability is not None:
            _check_stable(stability, joints, "the start")
            _check_stable(stability, self.joints(y_goal), "the goal")
        path = None
        if roadmap is not None:
            with contextlib.suppress(MoveError):  # where it does not reach, the search says what is wrong
                path = roadmap.plan(y_start, y_goal, near=joints, planning_time=planning_time).curve
        if path is None:
            path = find_path(self.scene, chart, y_start, y_goal, near=joints, planning_time=planning_time, seed=seed)
        if optimise:
            path = optimise_path(self.scene, chart, path)
        carry = time_carry(workcell_of(self.scene), self.follower, path.joints, move)
        self._project_onto_chart(carry.positions)
        return carry

    def controller_parameters(self) -> dict[str, Any]:
        """Those of one controller for the hands `leader` and `follower`, in this scene and at the first joints."""
        tips = {"leader": multibody_of(self.leader).tip_link, "follower": multibody_of(self.follower).tip_link}
        return controller_parameters(self.scene, {name: str(tip) for name, tip in tips.items()}, self._first_joints)

    def _to_compiled_chart(self, joint_count: int) -> CompiledChart:
        check_joint_count(len(self._first_joints), joint_count)
        return TwoArmChart(
            self.lower, self.upper, self.periodic, self._shared_count, self._leader_arm, self._X_LF, self._exact_solver
        )

    def _linearise(self, y: np.ndarray) -> tuple[Linearised, np.ndarray]:
        """In the frame B. The follower's tip moves as a point of the leader's hand does."""
        own = slice(self._shared_count, self._leader_joint_count)
        q_leader = self._checked_coordinates(y)[own]
        X_BL = self._leader_arm.fk(q_leader)
        X_BF = X_BL @ self._X_LF
        twists = np.zeros((len(self._follower_arm.joint_names), len(y)))
        twists[:6, own] = self._leader_arm.jacobian(q_leader)
        twists[:3] -= cross_matrix(X_BF[:3, 3] - X_BL[:3, 3]) @ twists[3:6]
        if not self._has_psi:
            return self._ik(X_BF), twists
        twists[-1, -1] = 1.0
        return self._ik(X_BF, y[-1]), twists

    def _checked_joints(self, given: ArrayLike, name: str) -> np.ndarray:
        """Both arms' joints, from one row or from a row for each arm."""
        if _is_nested(given):
            given = [number for row in cast(Sequence, given) for number in np.ravel(row)]
        return finite_vector(given, len(self.scene.robot.joint_names), name)

    def _checked_coordinates(self, y: ArrayLike) -> np.ndarray:
        return finite_vector(y, len(self.lower), "the coordinates")

    def _coordinates_near(self, joints: np.ndarray) -> np.ndarray:
        """Those of both arms' joints, which need not be quite on the chart."""
        q_leader, q_follower = np.split(joints, [self._leader_joint_count])
        if not self._has_psi:
            return q_leader.copy()
        middle = 0.5 * (self.lower[-1] + self.upper[-1])
        self_motion = self_motion_of(self._follower_arm)
        is_wrapped = math.isclose(self.upper[-1] - self.lower[-1], math.tau)
        psi = middle + self_motion.psi_error(q_follower, middle) if is_wrapped else self_motion.psi(q_follower)
        return np.append(q_leader, psi)

    def _coordinates_on_chart(self, joints: np.ndarray, where: str) -> np.ndarray:
        y = self._coordinates_near(joints)
        if np.abs(self._wrapped_toward(self.joints(y), joints) - joints).max() > _CHART_TOLERANCE:
            raise InputError(f"{where} the hands are not as they were to each other, or the follower changed branch")
        return y

    def _exact_joints(self, y: np.ndarray, near: np.ndarray) -> np.ndarray | None:
        """Both arms' joints, wrapped toward `near`. None out of the follower's reach."""
        q_leader = y[: self._leader_joint_count]
        X_BF = self._leader_arm.fk(q_leader[self._shared_count :]) @ self._X_LF
        q_follower = self._exact_solver(X_BF, y[-1] if self._has_psi else 0.0)
        return None if q_follower is None else self._wrapped_toward(np.concatenate([q_leader, q_follower]), near)

    def _wrapped_toward(self, joints: np.ndarray, near: np.ndarray) -> np.ndarray:
        return joints + turns_toward(joints, near, self._is_angle)

    def _goal_candidates(self, goal: ArrayLike, y_start: np.ndarray) -> Iterator[np.ndarray]:
        """The coordinates that meet a goal of any kind, the nearest to the start first. There is at least one."""
        count = self._leader_joint_count
        if np.ndim(goal) == 2:
            postures = self._leader_postures(np.asarray(goal, dtype=float), y_start[:count])
        else:
            sizes = dict.fromkeys([count, len(y_start), len(self._first_joints)])
            if np.size(goal) not in sizes:
                raise InputError(f"the goal must be a pose, or {' or '.join(map(str, sizes))} numbers")
            numbers = finite_vector(goal, np.size(goal), "the goal")
            hint = joints_hint(multibody_of(self.leader), numbers[:count])
            if hint:
                raise MoveError(Code.UNREACHABLE, f"the goal is outside the joint limits{hint}")
            if len(numbers) > count:
                yield numbers if len(numbers) == len(y_start) else self._coordinates_on_chart(numbers, "at the goal")
                return
            postures = iter([numbers])

        if not self._has_psi:
            yield from postures
            return
        angles = [y_start[-1], *np.arange(self.lower[-1], self.upper[-1], _PSI_STEP)]
        angles.sort(key=lambda psi: abs(psi - y_start[-1]))
        for q_leader in postures:
            yield from (np.append(q_leader, psi) for psi in angles)

    def _leader_postures(self, pose: np.ndarray, q_start: np.ndarray) -> Iterator[np.ndarray]:
        """The leader's joints that reach a pose from its first posture; and then others, if it has spare joints."""
        first = self.leader.ik(pose, q_start, _IK_TOLERANCE, restarts=0)
        if first.converged:
            yield first.q
        others = []
        if len(q_start) >= JOINT_COUNT:
            offsets = np.random.default_rng(0).normal(0.0, _OTHER_SEED_SPREAD, (_OTHER_SEED_COUNT, len(q_start)))
            solutions = (self.leader.ik(pose, q_start + offset, _IK_TOLERANCE, restarts=0) for offset in offsets)
            others = [solution.q for solution in solutions if solution.converged]
        if not first.converged and not others:
            advice = position_hint(multibody_of(self.leader), pose[:3, 3]) or "; give its joints"
            raise MoveError(Code.UNREACHABLE, f"the leader cannot reach the goal from its posture{advice}")
        yield from sorted(others, key=lambda q: math.dist(q, q_start))

    def _first_free(
        self, candidates: Iterator[np.ndarray], near: np.ndarray, stability: Stability | None
    ) -> np.ndarray:
        """The first of these points that is within reach, clear and stable; or else the first, for its refusal."""
        first = next(candidates)
        for y in itertools.chain([first], candidates):
            joints = self._exact_joints(y, near)
            is_free = joints is not None and self.scene.is_free(joints)
            if is_free and (stability is None or stability.clearance(self.joints(y)) >= 0.0):
                return y
        return first

    def _project_onto_chart(self, rows: np.ndarray) -> None:
        """Solve the follower's joints in each row anew, in place, since the spline only comes near to the chart."""
        for row in rows:
            exact = self._exact_joints(self._coordinates_near(row), row)
            if exact is not None:
                row[:] = exact


def _is_nested(given: Any) -> bool:
    """Whether this has rows, which may differ in length."""
    if isinstance(given, np.ndarray):
        return given.ndim > 1
    return isinstance(given, tuple | list) and any(isinstance(row, tuple | list | np.ndarray) for row in given)


def _psi_bounds(follower: Robot, q: np.ndarray) -> tuple[float, float]:
    """The limits of the joint that is psi; or else half a turn to each side of `q`, so that the seam is far from it."""
    self_motion = self_motion_of(follower)
    joint = self_motion.joint
    if joint is not None and math.isfinite(follower.upper[joint] - follower.lower[joint]):
        return follower.lower[joint], follower.upper[joint]
    psi = self_motion.psi(q)
    return psi - math.pi, psi + math.pi


def _check_stable(stability: Stability, joints: np.ndarray, name: str) -> None:
    clearance = stability.clearance(joints)
    if clearance < 0.0:
        raise MoveError(
            Code.UNREACHABLE, f"at {name}, the centre of mass is {-clearance:.3f} m too far out for the robot's support"
        )
