"""`Planner`, the front door for planning."""

import copy
from typing import Any

from numpy.typing import ArrayLike

from ur5e_ik.motion.moves import Move, State
from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.plan_runner import PlanRequest
from ur5e_ik.planning.planner_process import PlannerProcess
from ur5e_ik.planning.roadmap_checks import checked_roadmap
from ur5e_ik.robot import Robot
from ur5e_ik.scene.scene import Scene, workcell_of


class Planner:
    """Plans jerk-limited moves for a robot, in a process of its own, which lasts until `close`. Any thread may use it.

    The keywords are those of `Scene`.
    """

    def __init__(self, robot: Robot, **parameters: Any) -> None:
        self._cell = workcell_of(Scene(robot, **parameters))
        checked_roadmap(self._cell)
        self._plan_runner = PlannerProcess()

    def submit(self, start: State | ArrayLike, *moves: Move) -> Job:
        """Plan these moves as one, from joints at rest or from a moving State. Returns at once."""
        state = start if isinstance(start, State) else State(start)
        request = copy.deepcopy(PlanRequest(state, moves))  # the caller may change its arrays before they are read
        return self._plan_runner.submit(self._cell, request)

    def close(self) -> None:
        """Cancel all jobs and end the process."""
        self._plan_runner.close()

    def __enter__(self) -> "Planner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
