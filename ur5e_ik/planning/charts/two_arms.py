"""Two arms that hold one object.

The hands must keep the pose X_LF of the follower's tip in the leader's. With the leader's joints as the coordinates y,
that holds by construction on the chart

    q(y) = (y, ik_follower(fk_leader(y) X_LF))

See Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK Solvers".
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, ModelError, MoveError
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.model.mounting import WORLD, side_by_side
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.unit_hints import joints_hint, position_hint
from ur5e_ik.motion.move_j import joint_segment
from ur5e_ik.motion.moves import PLANNING_TIME, MoveJ
from ur5e_ik.motion.path import MIN_TRAVEL, Path
from ur5e_ik.motion.steps import check_move
from ur5e_ik.motion.time_parameterisation import time_path
from ur5e_ik.motion.trajectory import SPACING, Trajectory
from ur5e_ik.numerics.poses import finite_vector, inverse
from ur5e_ik.planning.charts.chart import PoseChart
from ur5e_ik.planning.charts.compiled_charts import TwoArmChart
from ur5e_ik.planning.charts.differentiable_ik import DifferentiableIK, PortableBranchSolver
from ur5e_ik.planning.charts.path_optimisation import optimise_path
from ur5e_ik.planning.charts.paths import find_path
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.planning.sampling.path_finder import Curve
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.scene.scene import Scene, workcell_of

_RATE = 50.0  # Hz, of a carry's rows
_START_TOLERANCE = 1e-4  # rad that the follower may be off the chart at the start
_IK_TOLERANCE = 1e-10  # m and rad
_STRETCH_MARGIN = 1.01  # a follower whose tool is too fast is slowed by this much more than it needs


class Carry(NamedTuple):
    """A motion of both arms, at 50 Hz. Each row has the leader's joints, and then the follower's."""

    times: np.ndarray  # s
    positions: np.ndarray  # rad
    velocities: np.ndarray  # rad/s


class TwoArms(PoseChart):
    """The chart of two arms whose hands keep their pose to each other. Its coordinates are the leader's joints.

    Args:
        robots: The leader, and the follower, which must be a UR arm and stays on its branch.
        mounts: Where each one's URDF has its root in the world: x, y, z in m, and roll, pitch, yaw in rad.
        joints: The leader's and then the follower's, at which the hands are as they must stay.
        parameters: Those of `Scene`. Links are called `leader/<link>` and `follower/<link>`, and `held_objects` are in
            the leader's tip.

    Attributes:
        leader: That arm, as a robot whose base is the world.
        follower: Likewise.
        scene: Of both arms as one robot.
    """

    def __init__(
        self, robots: Sequence[Robot], mounts: Sequence[ArrayLike], joints: ArrayLike, **parameters: Any
    ) -> None:
        if not isinstance(robots, Sequence) or len(robots) != 2 or len(mounts) != 2:
            raise InputError("give two robots and two mounts: the leader's, then the follower's")
        leader = multibody_of(robots[0])
        follower = multibody_of(robots[1])
        if leader.tip_link is None or follower.tip_link is None:
            raise ModelError("both robots need a tip")
        both = side_by_side(
            {
                "leader": (leader.description, finite_vector(mounts[0], 6, "a mount").tolist(), leader.dofs_of),
                "follower": (follower.description, finite_vector(mounts[1], 6, "a mount").tolist(), follower.dofs_of),
            }
        )
        self.leader = Robot(Multibody(both, WORLD, f"leader/{leader.tip_link}"))
        self.follower = Robot(Multibody(both, WORLD, f"follower/{follower.tip_link}"))
        self.scene = _scene_of_both(Multibody(both, WORLD, None), self.leader, self.follower, parameters)

        self.lower = self.leader.lower
        self.upper = self.leader.upper
        self.periodic = np.flatnonzero(unbounded_joints(multibody_of(self.leader))).tolist()

        self._leader_joint_count = len(self.leader.joint_names)
        self._first_joints = finite_vector(np.ravel(joints), len(self.scene.robot.joint_names), "the joints")
        q_leader, q_follower = np.split(self._first_joints, [self._leader_joint_count])
        self._X_LF = inverse(self.leader.fk(q_leader)) @ self.follower.fk(q_follower)
        branch = self.follower.branch_of(q_follower)
        self._exact_solver = PortableBranchSolver(self.follower, branch, clips=False)
        super().__init__(DifferentiableIK(self.follower, branch))

    def pose(self, y: np.ndarray) -> np.ndarray:
        """The 4x4 pose of the follower's tip in the world, when the leader's joints are `y`."""
        return self.leader.fk(y) @ self._X_LF

    def joints(self, y: np.ndarray) -> np.ndarray:
        """Both arms' joints, when the leader's are `y`."""
        return np.r_[y, super().joints(y)]

    def derivative(self, y: np.ndarray) -> np.ndarray:
        """Of both arms' joints (rows) by the leader's (columns)."""
        return np.vstack([np.eye(len(y)), super().derivative(y)])

    def plan(
        self,
        goal: ArrayLike,
        start: ArrayLike | None = None,
        *,
        speed: float = 0.0,
        acceleration: float = 0.0,
        optimise: bool = False,
        planning_time: float = PLANNING_TIME,
        seed: int = 0,
    ) -> Carry:
        """A clear motion of both arms, from rest to rest: its `times`, `positions` and `velocities` at 50 Hz.

        Raises MoveError if none is found.

        Args:
            goal: The leader's joints, or the 4x4 pose of its tip in the world.
            start: Both arms' joints. By default, those that the chart was made with.
            speed: The most for any joint, in rad/s. 0 is a MoveJ's default.
            acceleration: The most for any joint, in rad/s^2. 0 is a MoveJ's default.
            optimise: Shorten the path by `optimise_path`.
            planning_time: How long the search may take, in s.
            seed: The same one finds the same path.
        """
        move = MoveJ(goal, speed=speed, acceleration=acceleration, planning_time=planning_time)
        check_move(move)
        joints = self._checked_start(start)
        y_start = joints[: self._leader_joint_count]
        y_goal = self._leader_goal(goal, y_start)
        path = find_path(self.scene, self, y_start, y_goal, near=joints, planning_time=planning_time, seed=seed)
        if optimise:
            path = optimise_path(self.scene, self, path)
        return self._time(path, move)

    def _to_compiled_chart(self, joint_count: int) -> CompiledChart:
        return TwoArmChart(self.lower, self.upper, self.periodic, self.leader, self._X_LF, self._exact_solver)

    def _checked_start(self, start: ArrayLike | None) -> np.ndarray:
        """Both arms' joints, which must be on the chart."""
        joints = self._first_joints
        if start is not None:
            joints = finite_vector(np.ravel(start), len(joints), "the start")
        on_chart = _wrapped_toward(self.joints(joints[: self._leader_joint_count]), joints)
        if np.abs(on_chart - joints).max() > _START_TOLERANCE:
            raise InputError(
                "at the start the hands are not as they were to each other, or the follower changed branch"
            )
        return joints

    def _leader_goal(self, goal: ArrayLike, y_start: np.ndarray) -> np.ndarray:
        """The leader's joints at a goal that is those, or is a pose to reach from its posture at the start."""
        multibody = multibody_of(self.leader)
        if np.ndim(goal) != 2:
            joints = finite_vector(goal, self._leader_joint_count, "the goal")
            hint = joints_hint(multibody, joints)
            if hint:
                raise MoveError(Code.UNREACHABLE, f"the goal is outside the joint limits{hint}")
            return joints

        solution = self.leader.ik(goal, y_start, _IK_TOLERANCE, restarts=0)
        if not solution.converged:
            advice = position_hint(multibody, np.asarray(goal, dtype=float)[:3, 3]) or "; give its joints"
            raise MoveError(Code.UNREACHABLE, f"the leader cannot reach the goal from its posture{advice}")
        return solution.q

    def _time(self, curve: Curve, move: MoveJ) -> Carry:
        """The motion along a curve at the move's speed, as rows at _RATE."""
        if np.ptp(curve.joints, axis=0).max() <= MIN_TRAVEL:
            return Carry(np.zeros(1), curve.joints[:1], np.zeros_like(curve.joints[:1]))
        path = Path(curve.joints)
        segment = joint_segment(move, curve.joints[-1], path)
        trajectory = Trajectory(time_path(workcell_of(self.scene), path, [segment], np.array([path.length])).points)

        ticks = math.ceil(trajectory.duration * self._stretch_for_follower(trajectory) * _RATE)
        states = [trajectory.sample(t) for t in np.linspace(0.0, trajectory.duration, ticks + 1)]
        positions = np.array([state.position for state in states])
        velocities = np.array([state.velocity for state in states]) * trajectory.duration * _RATE / ticks
        self._project_onto_chart(positions)
        return Carry(np.arange(ticks + 1) / _RATE, positions, velocities)

    def _stretch_for_follower(self, trajectory: Trajectory) -> float:
        """The factor on time that keeps the follower's tool within its speed. The time law knows only the leader's."""
        tool_positions = self.follower.fk_batch(trajectory.control_points[:, self._leader_joint_count :])[:, :3, 3]
        peak_speed = np.linalg.norm(np.diff(tool_positions, axis=0), axis=1).max() / SPACING
        return max(_STRETCH_MARGIN * peak_speed / workcell_of(self.scene).limits.tcp_speed, 1.0)

    def _project_onto_chart(self, rows: np.ndarray) -> None:
        """Solve the follower's joints in each row anew, in place, since the spline only comes near to the chart."""
        count = self._leader_joint_count
        for row in rows:
            exact = self._exact_solver(self.pose(row[:count]))
            if exact is not None:
                row[count:] = _wrapped_toward(exact, row[count:])


def _wrapped_toward(q: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Joints with the whole turns that bring them nearest to `near`."""
    return q + math.tau * np.round((near - q) / math.tau)


def _scene_of_both(multibody: Multibody, leader: Robot, follower: Robot, parameters: dict[str, Any]) -> Scene:
    """Both arms as one robot, so that they collide as its links do. The follower's hand may touch what is held."""
    multibody.tip = multibody.links[str(multibody_of(leader).tip_link)]
    follower_hand = multibody.links[str(multibody_of(follower).tip_link)].body
    allowed = {**parameters.get("allowed_contacts", {})}
    for link, frame in multibody.links.items():
        if frame.body == follower_hand:
            allowed[link] = [*np.ravel(allowed.get(link, [])).tolist(), *parameters.get("held_objects", ())]
    return Scene(Robot(multibody), **{**parameters, "allowed_contacts": allowed})
