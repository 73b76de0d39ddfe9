"""Plans the rest of a running goal again, when something has come into the way of a step that has `plan_around`.

The new plan branches off the old one at a knot that lies ahead of the arm, and far enough before the obstacle to brake.
The arm goes on meanwhile. If there is no such knot, or no plan from it in time, the arm halts on its path, and the plan
is made from rest. The steps before the obstructed one are left as they are.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.control.sources.obstruction_scan import Obstruction
from ur5e_ik.control.sources.trajectory_player import SAME_JOINTS, TrajectoryPlayer
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Move, MoveJ, State, max_tilt_of
from ur5e_ik.motion.tilt import tilts
from ur5e_ik.motion.trajectory import SPACING, Trajectory, state_at_knot
from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.pipeline import NeedsRestError
from ur5e_ik.planning.plan_runner import PlanRequest, PlanRunner
from ur5e_ik.planning.step_context import with_steps_renumbered
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell

MAX_REPLANS = 20  # for one step; after so many, the goal fails
# The seconds of the old trajectory that a plan may take. The most is doubled each time that it was too little.
_MIN_LEAD = 0.04
_MAX_LEAD = 0.25
_SPARE_SECONDS = 0.1  # between the hardest stop from the branch and the obstacle
_MIN_RATE = 0.3  # of the playback; a slower arm brakes over the same distance as at full speed, so it halts first
_MIN_TILT = 1e-6  # rad, since 0 would be no limit


class Reroute(NamedTuple):
    """A trajectory for the goal to go on with. It has a step's end for each of the goal's moves."""

    trajectory: Trajectory
    skipped: float  # s of the old one that come before its start
    is_from_rest: bool


def may_go_around(move: Move) -> bool:
    """Whether the step is planned again if something comes into its way."""
    return isinstance(move, MoveJ) and move.plan_around


class Detour:
    """The search for a way around one `obstruction`, which is on the goal's `step`. Call `poll` on each tick.

    While `must_halt`, the arm must come to rest on its path.
    """

    def __init__(
        self, goal: MoveGoal, step: int, obstruction: Obstruction, governor: Governor, plan_runner: PlanRunner
    ) -> None:
        assert goal.trajectory is not None
        self.step = step
        self.obstruction = obstruction
        self.must_halt = False
        self._goal = goal
        self._old = goal.trajectory
        self._governor = governor
        self._plan_runner = plan_runner
        self._begins = 0.0 if step == 0 else self._old.step_ends[step - 1]  # s, when the step does
        self._job: Job | None = None
        self._knot: int | None = None  # that the job plans from; None from rest
        self._max_lead = _MAX_LEAD
        self._needs_rest = False

    def poll(self, cell: Workcell, player: TrajectoryPlayer | None) -> Reroute | None:
        """The new trajectory, once there is one. Raises MoveError if there will be none.

        `player` is the old trajectory's, or None if the governor has taken the arm off that.
        """
        if player is None:
            self.halt()
        elif self._job is not None and self._knot is not None:
            self._drop_if_overtaken(cell, self._knot, player.elapsed())
        if self._job is None:
            self._request(cell, player)
        # A goal that took over from a moving arm plays the end of the one before it first.
        has_begun = self._knot is None or (player is not None and player.has_begun())
        if self._job is None or not self._job.ready() or not has_begun:
            return None
        job = self._job
        self._job = None
        try:
            plan = job.wait()
        except MoveError as error:
            self._on_refusal(error)
            return None
        return self._reroute(plan, player)

    def halt(self) -> None:
        """Plan from rest."""
        if not self.must_halt:
            self.must_halt = True
            self.cancel()

    def cancel(self) -> None:
        """Give up any plan that is being made."""
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _drop_if_overtaken(self, cell: Workcell, knot: int, elapsed: float) -> None:
        """Give up a plan whose start the arm has passed, or an obstacle has come too near to."""
        if elapsed > knot * SPACING:
            self._max_lead *= 2.0
            self.cancel()
        elif knot * SPACING > max(self._last_time_to_branch(cell), self._begins) + SPACING:
            self.cancel()

    def _request(self, cell: Workcell, player: TrajectoryPlayer | None) -> None:
        """Ask for a plan from where the arm will be, if that is known yet."""
        if player is not None and not self.must_halt:
            elapsed = player.elapsed()
            room = self._last_time_to_branch(cell) - elapsed
            if elapsed + _MIN_LEAD <= self._begins and not self._needs_rest:
                self._submit(cell, math.ceil(round(self._begins / SPACING, 6)))
            elif elapsed < self._begins:
                return
            elif self._needs_rest or room < _MIN_LEAD or player.rate < _MIN_RATE or self._is_upright():
                self.halt()
            else:
                lead = min(max(0.5 * room, _MIN_LEAD), self._max_lead)
                self._submit(cell, math.ceil((elapsed + lead) / SPACING))
        if self.must_halt and self._governor.is_at_rest() and (player is None or player.rate == 0.0):
            self._submit(cell, None)

    def _last_time_to_branch(self, cell: Workcell) -> float:
        """On the old trajectory, in s: from there the arm can just brake before the obstacle."""
        limits = cell.limits
        velocity_there = np.asarray(self._old.sample(self.obstruction.time).velocity)
        speeds = np.maximum(abs(self._governor.velocity), abs(velocity_there))
        stopping_seconds = float(np.max(speeds / limits.acceleration + limits.acceleration / limits.jerk))
        return self.obstruction.time - 0.5 * stopping_seconds - _SPARE_SECONDS  # it goes at half speed, on average

    def _is_upright(self) -> bool:
        return max_tilt_of(self._goal.moves[self.step]) > 0.0

    def _submit(self, cell: Workcell, knot: int | None) -> None:
        if self._goal.count_replan(self.step) > MAX_REPLANS:
            code, message = self.obstruction.outcome
            raise MoveError(code, f"{message}; it has been planned again {MAX_REPLANS} times, which is the most")
        start = State(self._governor.q) if knot is None else state_at_knot(self._old.control_points, knot)
        origin, rest = self._old.step_contexts[self.step]
        move, *later = self._goal.moves[self.step :]
        if self._is_upright():
            # The new plan's tilt counts from its own start, so it may use only what is left.
            robot = cell.hand(move.hand).robot if cell.hands else cell.robot
            left = max_tilt_of(move) - tilts(robot, np.array([origin, start.position]))[-1]
            assert isinstance(move, MoveJ)
            move = dataclasses.replace(move, max_tilt=max(float(left), _MIN_TILT))
        self._job = self._plan_runner.submit(cell, PlanRequest(start, [move, *later], origin, rest))
        self._knot = knot

    def _on_refusal(self, error: MoveError) -> None:
        """Try again from rest if that may help, and otherwise raise."""
        is_under_way = self._goal.elapsed >= self._begins
        may_help = isinstance(error, NeedsRestError) or (is_under_way and error.code != Code.NO_PATH)
        if self._knot is not None and may_help:
            self._needs_rest = True
            return
        reason = with_steps_renumbered(error.message, self.step)
        raise MoveError(error.code, f"{self.obstruction.outcome.message}; planning a way around it failed: {reason}")

    def _reroute(self, plan: Trajectory, player: TrajectoryPlayer | None) -> Reroute | None:
        """The old trajectory from the arm to the branch, and then the plan. None if a robot is not at its start."""
        old = self._old
        if self._knot is None or player is None:
            if np.abs(plan.control_points[0] - self._governor.q).max() > SAME_JOINTS:
                return None
            skipped = self._goal.elapsed
            lead_in = old.control_points[:0]
        else:
            first_knot = int(player.elapsed() / SPACING)
            skipped = first_knot * SPACING
            lead_in = old.control_points[first_knot : self._knot]

        plan_begins = len(lead_in) * SPACING
        earlier_ends = [min(end - skipped, plan_begins) for end in old.step_ends[: self.step]]
        ends = earlier_ends + [plan_begins + end for end in plan.step_ends]
        trajectory = Trajectory(np.concatenate([lead_in, plan.control_points]), ends)
        trajectory.step_contexts = np.concatenate([old.step_contexts[: self.step], plan.step_contexts])
        trajectory.yielded_angle = max(old.yielded_angle, plan.yielded_angle)
        trajectory.remarks = old.remarks
        if not len(lead_in):
            trajectory.peaks = plan.peaks
        elif old.peaks is not None and plan.peaks is not None:
            trajectory.peaks = old.peaks.with_those_of(plan.peaks)
        return Reroute(trajectory, skipped, is_from_rest=self._knot is None)
