"""Two arms that hold one object."""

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
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.numerics.poses import finite_vector, inverse
from ur5e_ik.planning.charts.chart import PoseChart
from ur5e_ik.planning.charts.compiled_charts import TwoArmChart
from ur5e_ik.planning.charts.differentiable_ik import DifferentiableIK, PortableBranchSolver
from ur5e_ik.planning.charts.paths import find_path, optimise_path
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.planning.sampling.path_finder import Curve
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.scene.scene import Scene, workcell_of

_RATE = 50.0


class Carry(NamedTuple):
    """A row for each tick, of the leader's joints and then the follower's."""

    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray


class TwoArms(PoseChart):
    """The hands keep the pose to each other that they have at `joints`: the leader's, then the follower's.

    The coordinates are the leader's joints, and the follower, a UR arm, stays on its branch. `mounts` place each
    URDF's root in the world, as xyz and rpy. The keywords are those of `Scene`, in which links are called
    `leader/<link>` and `follower/<link>`, and `held_objects` are in the leader's tip.
    """

    def __init__(
        self, robots: Sequence[Robot], mounts: Sequence[ArrayLike], joints: ArrayLike, **parameters: Any
    ) -> None:
        if not (isinstance(robots, Sequence) and len(robots) == 2 == len(mounts)):
            raise InputError("give two robots and two mounts: the leader's, then the follower's")
        layouts = dict(zip(("leader", "follower"), (multibody_of(robot) for robot in robots), strict=True))
        if any(multibody.tip_link is None for multibody in layouts.values()):
            raise ModelError("both robots need a tip")
        placed = [finite_vector(mount, 6, "a mount").tolist() for mount in mounts]
        both = side_by_side({n: (a.description, m, a.names) for (n, a), m in zip(layouts.items(), placed, strict=True)})
        self.leader, self.follower = (Robot(Multibody(both, WORLD, f"{n}/{a.tip_link}")) for n, a in layouts.items())
        self.scene = _scene(Multibody(both, WORLD, None), self.leader, self.follower, parameters)

        self._count, self.lower, self.upper = len(self.leader.joint_names), self.leader.lower, self.leader.upper
        self._start = finite_vector(np.ravel(joints), len(self.scene.robot.joint_names), "the joints")
        self._grip = inverse(self.leader.fk(self._start[: self._count])) @ self.follower.fk(self._start[self._count :])
        branch = self.follower.branch_of(self._start[self._count :])
        self._solver = PortableBranchSolver(self.follower, branch, clips=False)
        self.periodic = np.flatnonzero(unbounded_joints(multibody_of(self.leader))).tolist()
        super().__init__(DifferentiableIK(self.follower, branch))

    def pose(self, y: np.ndarray) -> np.ndarray:
        """Of the follower's tip."""
        return self.leader.fk(y) @ self._grip

    def joints(self, y: np.ndarray) -> np.ndarray:
        return np.r_[y, super().joints(y)]

    def derivative(self, y: np.ndarray) -> np.ndarray:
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
        """To the leader's joints or the 4x4 pose of its tip, from both arms' joints: by default, the first ones."""
        move, count = MoveJ(goal, speed=speed, acceleration=acceleration, planning_time=planning_time), self._count
        check_move(move)
        joints = self._start if start is None else finite_vector(np.ravel(start), len(self._start), "the start")
        if np.abs(_wound(self.joints(joints[:count]), joints) - joints).max() > 1e-4:
            raise InputError(
                "at the start the hands are not as they were to each other, or the follower changed branch"
            )
        if np.ndim(goal) == 2:
            solution = self.leader.ik(goal, joints[:count], 1e-10, restarts=0)
            if not solution.converged:
                hint = position_hint(multibody_of(self.leader), np.asarray(goal, dtype=float)[:3, 3])
                advice = hint or "; give its joints"
                raise MoveError(Code.UNREACHABLE, f"the leader cannot reach the goal from its posture{advice}")
            goal = solution.q
        elif hint := joints_hint(multibody_of(self.leader), finite_vector(goal, count, "the goal")):
            raise MoveError(Code.UNREACHABLE, f"the goal is outside the joint limits{hint}")
        path = find_path(self.scene, self, joints[:count], goal, near=joints, planning_time=planning_time, seed=seed)
        return self._timed(optimise_path(self.scene, self, path) if optimise else path, move)

    def _timed(self, curve: Curve, move: MoveJ) -> Carry:
        if np.ptp(curve.joints, axis=0).max() <= MIN_TRAVEL:
            return Carry(np.zeros(1), curve.joints[:1], 0.0 * curve.joints[:1])
        cell, path, count = workcell_of(self.scene), Path(curve.joints), self._count
        points = time_path(cell, path, [joint_segment(move, curve.joints[-1], path)], np.array([path.length]))[0]
        trajectory, hand = Trajectory(points), self.follower.fk_batch(points[:, count:])[:, :3, 3]
        # The time law knows of one tool only.
        fastest = np.linalg.norm(np.diff(hand, axis=0), axis=1).max() * (len(points) - 3) / trajectory.duration
        ticks = math.ceil(trajectory.duration * max(1.01 * fastest / cell.limits.tcp_speed, 1.0) * _RATE)
        states = [trajectory.sample(t) for t in np.linspace(0.0, trajectory.duration, ticks + 1)]
        positions = np.array([state.position for state in states])
        for row in positions:  # the spline only nears the chart, so the follower is solved anew
            if (exact := self._solver(self.pose(row[:count]))) is not None:
                row[count:] = _wound(exact, row[count:])
        velocities = np.array([state.velocity for state in states]) * trajectory.duration * _RATE / ticks
        return Carry(np.arange(ticks + 1) / _RATE, positions, velocities)

    def _mapping(self, size: int) -> CompiledChart:
        return TwoArmChart(self.lower, self.upper, self.periodic, self.leader, self._grip, self._solver)


def _wound(q: np.ndarray, near: np.ndarray) -> np.ndarray:
    return q + math.tau * np.round((near - q) / math.tau)


def _scene(multibody: Multibody, leader: Robot, follower: Robot, parameters: dict[str, Any]) -> Scene:
    """Both arms as one robot, so that they collide as its links do. The follower's hand may touch what is held."""
    multibody.tip = multibody.links[str(multibody_of(leader).tip_link)]
    hand = multibody.links[str(multibody_of(follower).tip_link)].body
    allowed = {**parameters.get("allowed_contacts", {})}
    for link in (link for link, frame in multibody.links.items() if frame.body == hand):
        allowed[link] = [*np.ravel(allowed.get(link, [])).tolist(), *parameters.get("held_objects", ())]
    return Scene(Robot(multibody), **{**parameters, "allowed_contacts": allowed})
