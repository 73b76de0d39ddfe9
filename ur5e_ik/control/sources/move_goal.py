"""A goal of one or more moves, from when it is asked for until it has ended."""

import copy
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ur5e_ik.control.devices import DONE, Request
from ur5e_ik.control.sources.limiting_factors import yielded_by
from ur5e_ik.control.sources.setpoint_status import REACHED_ANGLE
from ur5e_ik.errors import Code
from ur5e_ik.motion.actions import CellChange, Wait
from ur5e_ik.motion.moves import Grip, Move, MovePath, ends_stage, is_guarded
from ur5e_ik.motion.trajectory import SPACING, Trajectory
from ur5e_ik.numerics.checks import format_vector
from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.step_context import step_label
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome

if TYPE_CHECKING:
    from ur5e_ik.control.contact.contact_point import Probe

POINTS_OF_A_STATE = 3  # control points that fix a position, a velocity and an acceleration; two stages share as many

Outputs = dict[tuple[int, bool], float]  # values, by their pins and whether those are analog


class GoalPhase(Enum):
    """Where a goal is in its life."""

    WAITING = auto()  # for its turn, or until it is known where the arm will be
    PLANNING = auto()
    RUNNING = auto()
    ACTING = auto()  # at rest at an `Action`, until that is done
    PAUSED = auto()  # it has left the arm to others, until it is resumed
    BRAKING = auto()  # on its path, to end with `pending_outcome` once at rest
    ENDED = auto()


# The phases that may follow each. A plan that no longer fits the arm or the world sends its goal back to wait.
TRANSITIONS = {
    GoalPhase.WAITING: {GoalPhase.PLANNING, GoalPhase.ENDED},
    GoalPhase.PLANNING: {GoalPhase.WAITING, GoalPhase.RUNNING, GoalPhase.ENDED},
    GoalPhase.RUNNING: {GoalPhase.ACTING, GoalPhase.PAUSED, GoalPhase.BRAKING, GoalPhase.ENDED},
    GoalPhase.ACTING: {GoalPhase.RUNNING, GoalPhase.PAUSED, GoalPhase.BRAKING, GoalPhase.ENDED},
    GoalPhase.PAUSED: {GoalPhase.RUNNING, GoalPhase.ENDED},
    GoalPhase.BRAKING: {GoalPhase.ENDED},
    GoalPhase.ENDED: set(),
}


class Stage(NamedTuple):
    """The part of a trajectory up to the next `Action`, or to its end."""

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
        self.stage_end = -1  # the last step of the stage being played: one that `ends_stage`, or one past the last
        self._stage_start = 0  # the control point at which that stage begins
        self.step_durations = [0.0] * len(moves)  # s that each has run for; of a dry run, that each would

        self.request: Request | None = None  # that the action at the stage's end has made
        self.acting_seconds = 0.0  # for which it has waited at that action
        self.outputs: Outputs = {}  # those that it has set with `reset_on_stop`

        self.probe: Probe | None = None  # of the guarded move at the stage's end, once that has begun
        self.is_cut_short = False  # whether that has met its force
        self.contacts: dict[int, np.ndarray] = {}  # the tool's pose at the first touch, by the step that met it
        self.was_compliant = False  # whether the tool has yielded while it ran

        self.is_pausing = False  # whether it is to be paused once the arm is at rest
        self.halted_at: np.ndarray | None = None  # the robot's joints, when a fault ended it
        self.leads_back_to: MoveGoal | None = None  # the paused goal that goes on once this one has arrived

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
        self.stage_end = -1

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
        while not self.is_in_last_stage() and not ends_stage(self.moves[self.stage_end]):
            self.stage_end += 1
        self._stage_start = first
        self.request = None
        self.acting_seconds = 0.0
        self.probe = None
        self.is_cut_short = False
        return self.stage()

    def reroute(self, trajectory: Trajectory, skipped: float) -> Stage:
        """Go on along a trajectory that starts `skipped` s into the present one. Returns the rest of the stage."""
        self.reroutes += 1
        self.replace_plan(trajectory, skipped)
        return self.stage()

    def replace_plan(self, trajectory: Trajectory, skipped: float) -> None:
        """As `reroute`, where nothing has come into the way."""
        self.trajectory = trajectory
        self.elapsed = max(self.elapsed - skipped, 0.0)
        self._skipped += skipped
        self._stage_start = 0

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

    def act(self) -> None:
        """The arm has come to rest at an `Action`."""
        self._enter(GoalPhase.ACTING)

    def is_acting(self) -> bool:
        return self.phase is GoalPhase.ACTING

    def action(self) -> Move | None:
        """What must be done before the arm goes on, if anything."""
        return self.moves[self.stage_end] if self.phase is GoalPhase.ACTING else None

    def grip(self) -> Grip | None:
        """What the gripper must do before the arm goes on, if anything."""
        action = self.action()
        return action if isinstance(action, Grip) else None

    def count_time(self, seconds: float) -> None:
        """So long has passed while it ran."""
        self.step_durations[self.step()] += seconds
        if self.phase is GoalPhase.ACTING:
            self.acting_seconds += seconds

    def pause(self) -> None:
        """The arm has come to rest for a pause."""
        self._enter(GoalPhase.PAUSED)
        self.is_pausing = False

    def is_sequence_or_path(self) -> bool:
        """False for a lone move, such as those by which an arm is jogged."""
        return len(self.moves) > 1 or isinstance(self.moves[0], MovePath)

    def continuation(self) -> "MoveGoal":
        """A paused goal with the rest of this one's plan, after this one has failed. What failed is tried again."""
        goal = copy.copy(self)
        goal.phase = GoalPhase.PAUSED
        goal.pending_outcome = None
        goal.outcome = None
        goal.is_pausing = False
        goal.halted_at = None
        goal.acting_seconds = 0.0
        goal.contacts = self.contacts.copy()
        goal.step_durations = self.step_durations.copy()
        goal._replans_of_step = Counter()
        request = self.request
        if request is not None and request.outcome is not None and request.outcome.code != Code.SUCCESS:
            goal.request = None if request.is_repeatable else Request(DONE)
        return goal

    def waits_ahead(self) -> float:
        """The seconds of its `Wait` steps that are still to come."""
        waits = [move.seconds for move in self.moves[max(self.stage_end, 0) :] if isinstance(move, Wait)]
        waited = self.acting_seconds if isinstance(self.action(), Wait) else 0.0
        return max(sum(waits) - waited, 0.0)

    def place(self) -> str:
        """How far it has come, in words."""
        if len(self.moves) > 1:
            return f"at {step_label(self.moves, self.step())}"
        return f"at {self.progress():.0%} of its move"

    def points_in_this_cell(self) -> np.ndarray:
        """The plan's control points up to the next step that changes the workcell. Those after it are for another."""
        assert self.trajectory is not None
        points = self.trajectory.control_points
        for index in range(max(self.stage_end, 0), len(self.moves)):
            if isinstance(self.moves[index], CellChange):
                return points[: round(self.trajectory.step_ends[index] / SPACING) + POINTS_OF_A_STATE]
        return points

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
        guarded = [index for index, move in enumerate(self.moves) if is_guarded(move)]
        if guarded and not self.dry_run:
            message = _contact_message(message, guarded, self.contacts, self.moves)
        if self.reroutes:
            times = "once" if self.reroutes == 1 else f"{self.reroutes} times"
            message += f"; it was planned again {times}, since something came into its way"
        angle = self.trajectory.yielded_angle
        if angle > REACHED_ANGLE:
            message += f"; {yielded_by(self.planned_in, angle)}"
        return Outcome(Code.SUCCESS, "; ".join([message, *self.trajectory.remarks]))

    def step(self) -> int:
        """The index of the move that is under way."""
        if self.trajectory is None or self.stage_end < 0:
            return 0
        return min(self.trajectory.step_at(self.elapsed), self.stage_end)

    def stage(self) -> Stage:
        """The present stage, whole."""
        assert self.trajectory is not None
        step_ends = self.trajectory.step_ends
        points = self.trajectory.control_points
        if not self.is_in_last_stage():
            points = points[: round(step_ends[self.stage_end] / SPACING) + POINTS_OF_A_STATE]
        points = points[self._stage_start :]
        if len(points) == POINTS_OF_A_STATE:  # no motion, but a spline needs four
            points = np.vstack([points, points[-1]])
        return Stage(self._stage_start * SPACING, points)

    def _enter(self, phase: GoalPhase) -> None:
        assert phase in TRANSITIONS[self.phase], f"a goal cannot go from {self.phase.name} to {phase.name}"
        self.phase = phase

    def _cancel_job(self) -> None:
        if self.job is not None:
            self.job.cancel()
            self.job = None


def _contact_message(arrived: str, guarded: list[int], contacts: dict[int, np.ndarray], moves: Sequence[Move]) -> str:
    """How a goal that has these `guarded` steps has ended."""
    if len(moves) > 1:
        return f"{arrived}; {len(contacts)} of its {len(guarded)} guarded moves made contact"
    return f"made contact at {format_vector(contacts[0][:3, 3])}" if contacts else f"{arrived}, with no contact"
