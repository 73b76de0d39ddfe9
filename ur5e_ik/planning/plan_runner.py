"""The seam for where plans are made: inline, for simulated time, or in the process of `planner_process.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Move, State
from ur5e_ik.motion.peaks import Peaks
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.jobs import Job, finish
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.workcell import Workcell

_LONG_TRAJECTORY = 4.0  # s; finding the peaks of a longer one would hold up a tick, so the planner does it


class PlanRequest(NamedTuple):
    """The moves to plan, from `start`. The first one's frames and offsets count from the joints `origin`.

    Spare joints keep to the joints `rest`, unless `rest_joints` is set.
    """

    start: State
    moves: Sequence[Move]
    origin: np.ndarray | None = None
    rest: np.ndarray | None = None


class PlanRunner(ABC):
    """Has plans made, now or later."""

    @abstractmethod
    def submit(self, cell: Workcell, request: PlanRequest) -> Job:
        """A job that gives the plan, or the reason why there is none."""

    def submit_dry_run(self, cell: Workcell, request: PlanRequest) -> Job:
        """As `submit`, for a plan that no real move should have to wait for."""
        return self.submit(cell, request)


class InlinePlanRunner(PlanRunner):
    """Plans within `submit`. A search is bounded by counted work, so no result depends on the machine's speed."""

    def submit(self, cell: Workcell, request: PlanRequest) -> Job:
        job = Job()
        finish(job, answer_to(cell, request, repeatable=True))
        return job


def answer_to(cell: Workcell, request: PlanRequest, *, repeatable: bool) -> Trajectory | MoveError:
    """The plan, or why there is none. It never raises, since a fault of the planner must not stop the control loop."""
    try:
        trajectory = plan(cell, request.start, request.moves, request.origin, rest=request.rest, repeatable=repeatable)
        if trajectory.duration > _LONG_TRAJECTORY and trajectory.peaks is None:
            trajectory.peaks = Peaks.of(cell, trajectory.control_points)
    except MoveError as error:
        return error.with_traceback(None)
    except Exception as error:
        return MoveError(Code.PLANNER_FAILED, f"planning failed: {type(error).__name__}: {error}")
    return trajectory
