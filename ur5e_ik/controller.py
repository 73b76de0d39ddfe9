"""The state machine: one `step` a tick, with no clock and no I/O of its own."""

from collections.abc import Sequence

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.kernels.governor import Governor
from ur5e_ik.model.poses import gap
from ur5e_ik.motion.cell import Cell
from ur5e_ik.motion.follower import Follower
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.status import Activity, Reason, Status, reason_for, slowed_by
from ur5e_ik.planning.jobs import Dispatcher
from ur5e_ik.planning.mover import Goal, Mover
from ur5e_ik.settings import Settings

_COMPLAINT_SECONDS = 2.0
_SHUTTING_DOWN = "the controller is shutting down"


class Controller:
    """Goals come first: while one is planned or runs, `follower` is left alone and setpoints are to be dropped."""

    def __init__(self, cell: Cell, dispatcher: Dispatcher) -> None:
        self.cell, self.settings = cell, cell.settings
        self.governor = Governor(cell.keep_outs.clearance, cell.limits, cell.initial_joints())
        self.follower = Follower(cell, self.governor)
        self.mover = Mover(cell, self.governor, dispatcher)
        self._scale, self._shutting_down = 1.0, False
        self._complaint, self._complaint_ticks = "", 0

    def takes_setpoints(self) -> bool:
        return not (self.mover.is_busy() or self._shutting_down)

    def complain(self, message: str) -> None:
        """Show in the status, for a while, that an input was dropped."""
        self._complaint, self._complaint_ticks = message, round(_COMPLAINT_SECONDS * self.settings.rate)

    def start(self, moves: Sequence[Move], dry_run: bool = False) -> Goal:
        if self._shutting_down:
            raise MoveError(Code.STOPPED, _SHUTTING_DOWN)
        return self.mover.start(moves, dry_run)

    def cancel(self, goal: Goal) -> None:
        self.mover.cancel(goal, (Code.CANCELED, "canceled"))

    def stop(self, cause: str = "stopped on request") -> None:
        """Brake, and forget every goal and setpoint."""
        self.mover.stop((Code.STOPPED, cause))
        self.follower.clear()

    def shut_down(self) -> None:
        """Stop, and take nothing new."""
        self._shutting_down = True
        self.stop(_SHUTTING_DOWN)

    def reconfigure(self, settings: Settings) -> None:
        """Take the settings that may change while running."""
        self.settings = settings

    def step(self, speed_scale: float = 1.0) -> np.ndarray:
        """The next command. It is one period on from the last, however late it is asked for."""
        mover = self.mover
        self._scale = speed_scale * self.settings.speed_override / 100.0
        self._complaint_ticks -= 1
        mover.poll()
        if mover.running is not None:
            self.follower.clear()
        if mover.is_busy():
            mover.step(self._scale)
        else:
            self.follower.step(self.settings, self._scale)
        return self.governor.q

    def tool_pose(self) -> np.ndarray:
        return self.governor.tool_pose

    def time_remaining(self, goal: Goal) -> float:
        left = 0.0 if goal.trajectory is None else goal.trajectory.duration - goal.elapsed
        return left / self._scale if self._scale else float("inf")

    def target(self) -> np.ndarray | None:
        """The pose that the tool is meant to end at."""
        goal = self.mover.running
        if goal is None or goal.trajectory is None:
            return self.follower.target()
        return self.cell.robot.fk(goal.trajectory.sample(goal.trajectory.duration).position)

    def status(self) -> Status:
        status = self._goal_status() or self.follower.status()
        if self._scale == 0.0 and status.state in (Activity.MOVING, Activity.TRACKING, Activity.BLOCKED):
            message = "paused, because the speed override is 0"
            status = status._replace(state=Activity.PAUSED, reason=Reason.SPEED_OVERRIDE, message=message)
        elif self._scale < 1.0 and status.reason == Reason.NONE and status.state != Activity.IDLE:
            message = f"{status.message}, at {self._scale:.0%} speed"
            status = status._replace(reason=Reason.SPEED_OVERRIDE, message=message)
        if broken := self.cell.keep_outs.violation(self.governor.q):
            message = f"{broken[1]}, so the arm may only move back toward safety; {status.message}"
            status = status._replace(reason=reason_for(broken[0]), message=message)
        if self._complaint_ticks > 0:
            status = status._replace(reason=Reason.BAD_INPUT, message=f"{self._complaint}; {status.message}")
        return status

    def _goal_status(self) -> Status | None:
        goal, target = self.mover.running, self.target()
        if goal is None or target is None:
            return Status(Activity.PLANNING, Reason.NONE, "checking a move") if self.mover.waiting else None
        errors = gap(self.governor.tool_pose, target)
        if goal.ending is not None:
            return Status(Activity.STOPPING, Reason.NONE, f"braking on the path: {goal.ending[1]}", *errors)
        reason, detail = slowed_by(self.cell, self.governor)
        message = "running a move, and ignoring setpoints until it ends" + (detail and f"; {detail}")
        return Status(Activity.MOVING, reason, message, *errors)
