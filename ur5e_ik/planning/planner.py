"""`Planner`, the front door for planning."""

import copy

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.motion.cell import Cell
from ur5e_ik.motion.moves import Move, State
from ur5e_ik.planning.jobs import Dispatcher, Job
from ur5e_ik.robot import Robot
from ur5e_ik.safety.planes import Planes, unit_planes
from ur5e_ik.settings import Settings


class Planner:
    """Plans jerk-limited moves for a robot, in a process of its own, which lasts until `close`. Any thread may use it.

    The limits mean what the controller's parameters of the same names do, and None is their default.
    `keep_out` holds planes in the robot's base; there are none by default.
    """

    def __init__(
        self,
        robot: Robot,
        *,
        max_joint_speed: ArrayLike | None = None,
        max_joint_acceleration: ArrayLike | None = None,
        max_joint_jerk: ArrayLike | None = None,
        max_tcp_speed: float | None = None,
        keep_out: Planes = (),
    ) -> None:
        limits = {
            "max_joint_speed": max_joint_speed,
            "max_joint_acceleration": max_joint_acceleration,
            "max_joint_jerk": max_joint_jerk,
            "max_tcp_speed": max_tcp_speed,
            "max_joint_step": 1.0,
        }
        given = {name: np.asarray(value).tolist() for name, value in limits.items() if value is not None}
        self._cell = Cell(robot, Settings(keep_out_planes=unit_planes(keep_out)).updated(given, "Planner"))
        self._dispatcher = Dispatcher()

    def submit(self, start: State | ArrayLike, *moves: Move) -> Job:
        """Plan these moves as one, from joints at rest or from a moving State. Returns at once."""
        state = start if isinstance(start, State) else State(start)
        return self._dispatcher.submit(self._cell, *copy.deepcopy((state, moves)))

    def close(self) -> None:
        """Cancel all jobs and end the process."""
        self._dispatcher.close()

    def __enter__(self) -> "Planner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
