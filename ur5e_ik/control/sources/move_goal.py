"""A goal of one or more moves, from when it is asked for until it has ended."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.sources.limiting_factors import yielded_by
from ur5e_ik.control.sources.setpoint_status import REACHED_ANGLE
from ur5e_ik.errors import Code
from ur5e_ik.motion.moves import Grip, Move
from ur5e_ik.motion.trajectory import SPACING, Trajectory
from ur5e_ik.planning.jobs import Job
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome

_POINTS_AT_REST = 3  # control points that a stage shares with the next


class GoalPhase(Enum):
    """Where a goal is in its life."""

    WAITING = auto()  # for its turn, or until it is known where the arm will be
    PLANNING = auto()
    RUNNING = auto()
    GRIPPING = auto()  # at rest at a `Grip` step, until the gripper has finished
    BRAKING = auto()  # on its path, to end with `pending_outcome` once at rest
    ENDED = auto()


# The phases that may follow each. A plan that no longer fits the arm or the world sends its goal back to wait.
TRANSITIONS = {
    GoalPhase.WAITING: {GoalPhase.PLANNING, GoalPhase.ENDED},
    GoalPhase.PLANNING: {GoalPhase.WAITING, GoalPhase.RUNNING, GoalPhase.ENDED},
    GoalPhase.RUNNING: {GoalPhase.GRIPPING, GoalPhase.BRAKING, GoalPhase.ENDED},
    GoalPhase.GRIPPING: {GoalPhase.RUNNING, GoalPhase.BRAKING, GoalPhase.ENDED},
    GoalPhase.BRAKING: {GoalPhase.ENDED},
    GoalPhase.ENDED: set(),
}


class Stage(NamedTuple):
    """The part of a trajectory up to the next `Grip` step, or to its end."""

    begin: float  # s into the trajectory
    points: np.ndarray  # its control points


class MoveGoal:
    """Moves that were asked for together. `outcome` is set once, when it ends."""

    def __init__(self, moves: Sequence[Move], dry_run: bool, origin: np.ndarray) -> None:
        """`origin` is the joints from which the first move's frames and offsets count."""
        self.moves = moves
        self.dry_run = dry_run
        self.origin = origin
        self.phase = GoalPhase.WAITING
        self.pending_outcome: Outcome | None = None
        self.outcome: Outcome | None = None

        self.job: Job | None = None
        self.planned_in: Workcell | None = None
        self.start_knot: int | None = None  # of the trajectory that the plan branches off; None from rest
        self.replans = 0
        self.needs_rest = False  # whether the arm must stop before it is planned again

        self.trajectory: Trajectory | None = None
        self.elapsed = 0.0  # s of the trajectory that have been played
        self.stage_end = -1  # the step that ends the stage being played: a Grip, or one past the last

        self.reroutes = 0  # how often it has changed to a new trajectory while it ran
        self._skipped = 0.0  # s that were played before the start of `trajectory`
        self._replans_of_step: Counter[int] = Counter()

    def plan(self, job: Job, cell: Workcell, start_knot: int | None = None) -> None:
        """The planner has been asked."""
        self._enter(GoalPhase.PLANNING)
        self.job = job
        self.planned_in = cell
        self.start_knot = start_knot

    def is_planned(self) -> bool:
        """Whether the planner has answered, and `collect` has not been called yet."""
        return self.job is not None and self.job.ready()

    def collect(self) -> Trajectory:
        """Take the planner's answer as `trajectory`. Raises MoveError if it was a refusal."""
        job = self.job
        assert job is not None
        self.job = None
        self.trajectory = job.wait()
        return self.trajectory

    def discard_plan(self) -> None:
        """Wait to be planned again."""
        self._enter(GoalPhase.WAITING)
        self._cancel_job()

    def first_stage(self) -> Stage:
        """The plan's first stage, which has not begun yet."""
        self.stage_end = -1
        return self.next_stage()

    def next_stage(self) -> Stage:
        """The stage after the present one, which it then replaces."""
        assert self.trajectory is not None
        step_ends = self.trajectory.step_ends
        first = round(step_ends[self.stage_end] / SPACING) if self.stage_end >= 0 else 0
        self.stage_end += 1
        while not self.is_in_last_stage() and not isinstance(self.moves[self.stage_end], Grip):
            self.stage_end += 1
        return self._stage_from(first)

    def reroute(self, trajectory: Trajectory, skipped: float) -> Stage:
        """Go on along a trajectory that starts `skipped` s into the present one. Returns the rest of the stage."""
        self.trajectory = trajectory
        self.elapsed = max(self.elapsed - skipped, 0.0)
        self.reroutes += 1
        self._skipped += skipped
        return self._stage_from(0)

    def count_replan(self, step: int) -> int:
        """Count one more plan of a step while the goal runs, and return how many there have been."""
        self._replans_of_step[step] += 1
        return self._replans_of_step[step]

    def progress(self) -> float:
        """From 0 to 1. A longer way around sets it back."""
        assert self.trajectory is not None
        return min((self._skipped + self.elapsed) / (self._skipped + self.trajectory.duration), 1.0)

    def is_in_last_stage(self) -> bool:
        return self.stage_end == len(self.moves)

    def run(self) -> None:
        """Its stage is being played."""
        self._enter(GoalPhase.RUNNING)

    def wait_for_gripper(self) -> None:
        """The arm has come to rest at a `Grip` step."""
        self._enter(GoalPhase.GRIPPING)

    def grip(self) -> Grip | None:
        """What the gripper must do before the arm goes on, if anything."""
        if self.phase is not GoalPhase.GRIPPING:
            return None
        grip = self.moves[self.stage_end]
        assert isinstance(grip, Grip)
        return grip

    def brake(self, outcome: Outcome) -> None:
        """End with this outcome once at rest. Of several causes, the first counts."""
        if self.phase is not GoalPhase.BRAKING:
            self._enter(GoalPhase.BRAKING)
            self.pending_outcome = outcome

    def end(self, outcome: Outcome) -> None:
        """End now: with `outcome`, unless it was braking for another cause."""
        self._enter(GoalPhase.ENDED)
        self._cancel_job()
        self.outcome = self.pending_outcome or outcome

    def success(self, message: str) -> Outcome:
        """The outcome of a planned goal that has gone well. It tells of detours, and of an orientation that yields."""
        assert self.trajectory is not None
        assert self.planned_in is not None
        if self.reroutes:
            times = "once" if self.reroutes == 1 else f"{self.reroutes} times"
            message += f"; it was planned again {times}, since something came into its way"
        angle = self.trajectory.yielded_angle
        if angle > REACHED_ANGLE:
            message += f"; {yielded_by(self.planned_in, angle)}"
        return Outcome(Code.SUCCESS, message)

    def step(self) -> int:
        """The index of the move that is under way."""
        if self.trajectory is None or self.stage_end < 0:
            return 0
        return min(self.trajectory.step_at(self.elapsed), self.stage_end)

    def _stage_from(self, first: int) -> Stage:
        """From this control point to the end of the present stage."""
        assert self.trajectory is not None
        step_ends = self.trajectory.step_ends
        points = self.trajectory.control_points
        if not self.is_in_last_stage():
            points = points[: round(step_ends[self.stage_end] / SPACING) + _POINTS_AT_REST]
        points = points[first:]
        if len(points) == _POINTS_AT_REST:  # no motion, but a spline needs four
            points = np.vstack([points, points[-1]])
        return Stage(first * SPACING, points)

    def _enter(self, phase: GoalPhase) -> None:
        assert phase in TRANSITIONS[self.phase], f"a goal cannot go from {self.phase.name} to {phase.name}"
        self.phase = phase

    def _cancel_job(self) -> None:
        if self.job is not None:
            self.job.cancel()
            self.job = None
