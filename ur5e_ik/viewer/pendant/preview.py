"""A motion that is planned on the pendant's copy of the cell, for the ghost to play."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ur5e_ik.errors import MoveError
from ur5e_ik.motion.moves import Move, State
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.plan_runner import PlanRequest, PlanRunner
from ur5e_ik.viewer.pendant.session import Session, Tone

_PATH_SPACING = 0.02  # s between the points of the drawn path
_MAX_PATH_POINTS = 2000
_MAX_PLAYING_TIME = 15.0  # s; a longer motion is played faster
_START_TOLERANCE = 0.005  # rad


class Preview:
    """It lasts until the arm or the cell changes. `path` is the tool point's, N x 3 in m in `world`, or None."""

    def __init__(self, session: Session, runner: PlanRunner, clock: Callable[[], float] = time.monotonic) -> None:
        self.path: np.ndarray | None = None
        self._session = session
        self._runner = runner
        self._clock = clock
        self._job: Job | None = None
        self._trajectory: Trajectory | None = None
        self._began = 0.0  # s on the clock, when the ghost set off
        self._is_quiet = False
        self._keep_outs: object = None  # that it was planned among
        self._start = np.empty(0)  # the joints that it was planned from

    def plan(self, moves: Sequence[Move], *, quietly: bool = False) -> None:
        """Begin to plan these from where the arm stands. Unless `quietly`, the user is told what comes of it."""
        self.clear()
        self._keep_outs = self._session.cell.keep_outs
        self._start = self._session.seen.commanded_joints
        self._is_quiet = quietly
        self._job = self._runner.submit(self._session.cell, PlanRequest(State(self._start), moves))
        if not quietly:
            self._session.tell("Planning…", Tone.NEUTRAL)

    def clear(self) -> None:
        if self._job is not None:
            self._job.cancel()
            if not self._is_quiet:
                self._session.notice = None
        self._job = None
        self._trajectory = None
        self.path = None

    def update(self) -> None:
        if self._job is None and self._trajectory is None:
            return
        has_moved = np.abs(self._session.seen.commanded_joints - self._start).max() > _START_TOLERANCE
        if has_moved or self._session.cell.keep_outs is not self._keep_outs:
            self.clear()
        elif self._job is not None and self._job.ready():
            job = self._job
            self._job = None
            self._take(job)

    def ghost_joints(self) -> np.ndarray | None:
        """Where the ghost is on its way. None unless it is playing."""
        if self._trajectory is None:
            return None
        duration = self._trajectory.duration
        played = (self._clock() - self._began) * max(1.0, duration / _MAX_PLAYING_TIME)
        return self._trajectory.position(played) if played <= duration else None

    def _take(self, job: Job) -> None:
        try:
            trajectory = job.wait()
        except MoveError as error:
            if not self._is_quiet:
                self._session.refuse(error)
            return
        count = min(2 + int(trajectory.duration / _PATH_SPACING), _MAX_PATH_POINTS)
        times = np.linspace(0.0, trajectory.duration, count)
        self.path = np.array([self._session.tool_pose(trajectory.position(t))[:3, 3] for t in times])
        self._trajectory = trajectory
        self._began = self._clock()
        if not self._is_quiet:
            self._session.tell(f"The way is clear, and takes {trajectory.duration:.1f} s. Nothing has moved yet.")
