"""The arm of one session: its kinematics, its planned move and its controller."""

from typing import Any

import numpy as np

from ur5e_ik.control.controller import Controller
from ur5e_ik.errors import ConfigError, Error
from ur5e_ik.formats.files import parse_yaml
from ur5e_ik.motion.moves import Move, MoveJ, MoveL, State
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.plan_runner import PlanRequest
from ur5e_ik.planning.planner_process import PlannerProcess

_POSE_SIZE = 7  # x y z, and a quaternion xyzw


class ArmService:
    """The methods are requests, as server.py describes. ur5e_ik.h says what each does, and `load_arm` comes first.

    A request's numbers are the C function's arguments in their order, and a reply's are its results.
    """

    _arm: Controller

    def __init__(self) -> None:
        self._planner: PlannerProcess | None = None  # started by the first move
        self._job: Job | None = None

    def load_arm(self, _: np.ndarray, config: str, parameters: str) -> list:
        self._arm = Controller(config or None, **_parsed(parameters))
        return [len(self._arm.joint_names), self._arm.period]

    def arm_configure(self, _: np.ndarray, parameters: str) -> None:
        self._arm.configure(_parsed(parameters))

    def arm_fk(self, joints: np.ndarray, link: str) -> list:
        q = finite_vector(joints, len(joints), "joints")
        return [_numbers_of(self._arm.workcell.frame_pose(link, q) if link else self._arm.robot.fk(q))]

    def arm_ik(self, numbers: np.ndarray) -> list:
        return [self._arm.solve_ik(numbers[:_POSE_SIZE], seed=numbers[_POSE_SIZE:])]

    def start_move_j(self, numbers: np.ndarray) -> None:
        start, goal = numbers[:-2].reshape(2, -1)
        speed, acceleration = numbers[-2:].tolist()
        self._start_move(start, MoveJ(goal, speed=speed, acceleration=acceleration, plan_around=True))

    def start_move_l(self, numbers: np.ndarray) -> None:
        start, position, quaternion, rates = np.split(numbers, np.cumsum([len(self._arm.joint_names), 3, 4]))
        speed, acceleration = rates.tolist()
        goal = from_position_quaternion(position, quaternion)
        self._start_move(start, MoveL(goal, speed=speed, acceleration=acceleration))

    def move_ready(self, _: np.ndarray) -> list | None:
        trajectory = self._trajectory()
        return None if trajectory is None else [trajectory.duration]

    def sample_move(self, t: np.ndarray) -> list | None:
        trajectory = self._trajectory()
        if trajectory is None:
            return None
        state = trajectory.sample(t.item())
        return [state.position, state.velocity]

    def arm_reset(self, joints: np.ndarray) -> None:
        self._arm.reset(joints)

    def arm_joints(self, _: np.ndarray) -> list:
        return [self._arm.joints]

    def arm_set_pose(self, pose: np.ndarray) -> None:
        self._arm.set_pose(pose)

    def arm_set_twist(self, twist: np.ndarray) -> None:
        self._arm.set_twist(twist)

    def arm_set_joints(self, joints: np.ndarray) -> None:
        self._arm.set_joints(joints)

    def arm_stop(self, _: np.ndarray) -> None:
        self._arm.stop()

    def arm_step(self, measured: np.ndarray) -> list:
        result = self._arm.step(measured if len(measured) else None)
        return [result.joints, result.velocities, _numbers_of(result.tool_pose)]

    def arm_status(self, _: np.ndarray) -> list:
        status = self._arm.status
        return [str(status.state), str(status.reason), status.message, status.position_error, status.orientation_error]

    def close(self) -> None:
        """End the planning process."""
        if self._planner is not None:
            self._planner.close()

    def _start_move(self, start: np.ndarray, move: Move) -> None:
        if self._planner is None:
            self._planner = PlannerProcess()
        if self._job is not None:
            self._job.cancel()
        self._job = self._planner.submit(self._arm.workcell, PlanRequest(State(start), [move]))

    def _trajectory(self) -> Trajectory | None:
        """None while it is being planned. Raises MoveError if that failed."""
        if self._job is None:
            raise Error("no move has been started; call start_move_j or start_move_l first")
        return self._job.wait() if self._job.ready() else None


def _parsed(parameters: str) -> dict[str, Any]:
    values = parse_yaml(parameters, "parameters", ConfigError)
    if not isinstance(values, dict | None):
        raise ConfigError(f"parameters are names with values, such as 'max_tcp_speed: 0.5', not {parameters!r:.60}")
    for name in ("config", "self"):  # these would collide with `Controller`'s own arguments
        if name in (values or {}):
            raise ConfigError(f"'{name}' is not a parameter; a configuration is load_arm's argument config")
    return values or {}


def _numbers_of(pose: np.ndarray) -> list[float]:
    """A 4x4 pose as x y z and a quaternion."""
    return [*pose[:3, 3].tolist(), *to_quaternion(pose)]
