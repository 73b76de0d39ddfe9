"""Plans a list of moves from a state, into one trajectory.

1. Each move becomes a segment: a checked path through joint space (motion/steps.py, or plan_around.py for a search).
   A step that changes the tool, or what it holds, changes the workcell in which the later ones are checked.
2. The segments between one stop and the next are blended into one path, and timed (motion/blended_groups.py).
3. If the arm is moving at the start, its braking is added to that motion from rest; likewise, backward in time, for an
   end that is not at rest (motion/transitions.py).

Motions are rows of a spline's control points, and a state is three of them.
"""

import copy
import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.model.unit_hints import joints_hint
from ur5e_ik.motion import transitions
from ur5e_ik.motion.actions import CellChange, SetTool
from ur5e_ik.motion.blended_groups import blended_groups, time_group
from ur5e_ik.motion.goal_poses import goal_pose
from ur5e_ik.motion.hand_moves import HandMove
from ur5e_ik.motion.moves import (
    JOINT_ACCELERATION,
    MAX_PATH_POSES,
    MAX_STEPS,
    TOOL_ACCELERATION,
    Action,
    Move,
    MoveC,
    MoveCarry,
    MoveJ,
    MovePath,
    State,
    ends_stage,
    is_to_joints,
    max_tilt_of,
    pose_of,
)
from ur5e_ik.motion.peaks import Peaks
from ur5e_ik.motion.pose_solutions import orientation_error
from ur5e_ik.motion.segments import InnerMove, Segment, SegmentStart
from ur5e_ik.motion.steps import build_segment, check_move
from ur5e_ik.motion.tilt import tilts
from ur5e_ik.motion.time_parameterisation import TimedSteps
from ur5e_ik.motion.trajectory import SPACING, Trajectory, check_duration, control_points, duration_of, knot_positions
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.planning.plan_around import segment_around_obstacles
from ur5e_ik.planning.step_context import about_steps, with_step_context
from ur5e_ik.scene.workcell import Workcell

# Efforts are fractions of the limits on acceleration and jerk.
_SHARED_BRAKING_EFFORT = 0.45  # leaves room for a move beside it
_SHARED_MOVE_EFFORT = 0.5
_HARD_BRAKING_EFFORT = 0.99
_RUN_UP_EFFORTS = (0.5, 0.99)  # tried in turn, to reach a moving end
_MAX_GENTLE_BRAKING = 0.75  # s
# A move that starts within this fraction of the braking is taken without trying to brake in another way.
_PROMPT_START = 0.6


class NeedsRestError(MoveError):
    """The moves can be made from rest, but not from this moving state."""


class _Takeover(NamedTuple):
    """A way to share the limits between the braking of the old motion and the first new move."""

    braking_effort: float
    min_braking_time: float  # s
    move_effort: float


def plan(
    cell: Workcell,
    start: State,
    moves: Sequence[Move],
    origin: np.ndarray | None = None,
    *,
    rest: np.ndarray | None = None,
    repeatable: bool = False,
) -> Trajectory:
    """The trajectory that makes these moves from `start`. Raises MoveError if they cannot be made.

    The first move's frames and offsets count from the joints `origin`, by default those of `start`. Unless
    `rest_joints` is set, spare joints keep to `rest`, by default `origin`, and after a MoveJ to joints to those.
    If `repeatable`, no clock is read: a search counts its `planning_time` in samples, so that the outcome does not
    depend on the machine's speed.
    """
    _check_moves(moves)
    end = _end_state(moves[-1])
    with with_step_context(moves):
        first = _state_points(cell, start, "the start")
        last = None if end is None else _state_points(cell, end, "the end")
    if origin is None:
        origin = _position(first)

    pipeline = _Pipeline(cell, origin, origin if rest is None else rest, repeatable)
    if last is None or _is_at_rest(last):
        timed = pipeline.from_state(first, moves)
    else:
        timed = pipeline.between_states(first, moves, last)
    trajectory = Trajectory(timed.points, timed.end_times.tolist())
    trajectory.yielded_angle = pipeline.yielded_angle
    trajectory.step_contexts = np.array(pipeline.step_contexts)
    trajectory.remarks = pipeline.remarks
    if any(isinstance(move, SetTool) for move in moves):
        trajectory.peaks = _peaks_with_each_tool(trajectory, pipeline.cells)
    return trajectory


def check_step_count(count: int) -> None:
    """Refuse a sequence that is empty or too long."""
    if not 0 < count <= MAX_STEPS:
        raise MoveError(Code.INVALID_GOAL, f"there are {count} steps, and from 1 to {MAX_STEPS} are accepted")


class _Pipeline:
    """The stages of one call of `plan`. Each of the three public methods is built on the next."""

    def __init__(self, cell: Workcell, origin: np.ndarray, rest: np.ndarray, repeatable: bool) -> None:
        self.yielded_angle = 0.0  # rad; the most by which any of the last segments ends off its orientation
        self.step_contexts: list[tuple[np.ndarray, np.ndarray]] = []  # of the last segments, as in `Trajectory`
        self.cells: list[Workcell] = []  # in which each of the last segments is made
        self.remarks: list[str] = []  # of the last segments, each with its step
        self._cell = cell
        self._origin = origin
        self._rest = rest
        self._repeatable = repeatable

    def between_states(self, first: np.ndarray, moves: Sequence[Move], last: np.ndarray) -> TimedSteps:
        """From any state to a moving one. The run-up to that is a braking motion from it, backward in time."""
        final_move = moves[-1]
        assert isinstance(final_move, MoveJ)
        if any(isinstance(move, CellChange) for move in moves):
            raise MoveError(Code.INVALID_GOAL, "a sequence that changes the tool, or what it holds, must end at rest")
        if final_move.max_tilt:
            raise MoveError(Code.INVALID_GOAL, "a move with max_tilt must end at rest")
        with with_step_context(moves, len(moves) - 1):
            hint = joints_hint(self._cell.multibody, _position(last))
            if hint:
                raise MoveError(Code.JOINT_LIMIT, f"the goal is beyond the joint limits{hint}")

        for effort in _RUN_UP_EFFORTS:
            run_up = transitions.brake(self._cell, last[::-1], effort)
            if not transitions.is_feasible(self._cell, run_up):
                continue
            approach = self.from_state(first, [*moves[:-1], dataclasses.replace(final_move, target=run_up[-1])])
            for delay, points in transitions.superpose(self._cell, run_up, approach.points[::-1]):
                if delay + len(approach.points) >= len(run_up):  # or the run-up would begin before the start
                    return TimedSteps(points[::-1], approach.end_times)
        raise MoveError(Code.TOO_FAST, "the end velocity cannot be reached within the limits and keep-outs")

    def from_state(self, first: np.ndarray, moves: Sequence[Move]) -> TimedSteps:
        """From any state to rest. Raises NeedsRestError if only the start's velocity stands in the way."""
        if _is_at_rest(first):
            return self.from_rest(first[0], moves)
        if max_tilt_of(moves[0]):
            reason = "a move with max_tilt must start from rest"
        elif isinstance(moves[0], MoveCarry) or (isinstance(moves[0], InnerMove) and moves[0].starts_from_rest):
            reason = "it must start from rest"
        else:
            timed = self._take_over(first, moves)
            if timed is not None:
                return timed
            reason = "the start is moving too fast to turn within the limits and keep-outs"
        self.from_rest(_position(first), moves)  # raises the better reason, if stopping first would not help
        raise NeedsRestError(Code.TOO_FAST, reason)

    def from_rest(self, start: np.ndarray, moves: Sequence[Move], effort: float = 1.0) -> TimedSteps:
        """From rest at these joints to rest. The first move may use the fraction `effort` of the acceleration limit."""
        segments = self._build_segments(start, moves)
        if effort < 1.0 and not moves[0].duration:
            allowed = effort * self._cell.limits.acceleration.min()
            segments[0].joint_acceleration = min(segments[0].joint_acceleration, allowed)

        pieces = [np.array([start] * 3)]
        end_times = np.zeros(len(segments))
        elapsed = 0.0
        for group in blended_groups(segments):
            with with_step_context(moves, group[0], group[-1]):
                cell = self.cells[group[0]]
                timed = time_group(cell, [segments[index] for index in group])
                _check_tilt(cell, moves[group[0]], timed.points)
                end_times[group] = elapsed + timed.end_times
                elapsed += duration_of(timed.points)
                check_duration(elapsed)
            pieces.append(timed.points[3:])  # its first three are the rest in which the piece before it ends
        self.remarks = [
            about_steps(remark, moves, index) for index, segment in enumerate(segments) for remark in segment.remarks
        ]
        if len(pieces) == 1:
            pieces.append(start[None])  # a spline has at least four control points
        # A step that is in no group ends when the one before it does.
        return TimedSteps(np.concatenate(pieces), np.maximum.accumulate(end_times))

    def _take_over(self, first: np.ndarray, moves: Sequence[Move]) -> TimedSteps | None:
        """The moves, started while the arm brakes from a moving state. None if no way of braking serves."""
        gentle_time = min(_braking_time(self._cell, first, moves[0]), _MAX_GENTLE_BRAKING)
        takeovers = (
            # As gently as the move starts, so that one in the same direction keeps its speed.
            _Takeover(_SHARED_BRAKING_EFFORT, gentle_time, move_effort=1.0),
            # If the two together are too much, each has about half of the limits.
            _Takeover(_SHARED_BRAKING_EFFORT, 0.0, move_effort=_SHARED_MOVE_EFFORT),
            _Takeover(_HARD_BRAKING_EFFORT, 0.0, move_effort=1.0),
        )
        refusals = []
        late_starts = []
        for takeover in takeovers:
            braking = transitions.brake(self._cell, first, takeover.braking_effort, takeover.min_braking_time)
            if not transitions.is_feasible(self._cell, braking):
                continue
            try:
                timed = self.from_rest(braking[-1], moves, takeover.move_effort)
            except MoveError as error:
                if error.code == Code.NO_PATH:  # the search has had its time
                    raise
                # The error's traceback holds this frame. That cycle would keep the workcell and its cloud in memory.
                refusals.append(copy.copy(error))
                continue
            for delay, points in transitions.superpose(self._cell, braking, timed.points):
                candidate = TimedSteps(points, timed.end_times + delay * SPACING)
                if _acts_before(moves, candidate.end_times, len(braking) * SPACING):
                    continue  # the arm must be at rest for an action
                if delay <= _PROMPT_START * len(braking):
                    return candidate
                late_starts.append(candidate)
                break
        if late_starts:
            return min(late_starts, key=lambda candidate: len(candidate.points))
        if refusals:
            raise refusals.pop(0)
        return None

    def _build_segments(self, joints: np.ndarray, moves: Sequence[Move]) -> list[Segment]:
        """Each move's segment, from where the one before it ends."""
        segments = []
        cell = self._cell
        start = SegmentStart(joints, self._origin, cell.rest_or(self._rest), repeatable=self._repeatable)
        self.yielded_angle = 0.0
        self.step_contexts = []
        self.cells = []
        for index, move in enumerate(moves):
            self.step_contexts.append((start.origin, start.rest))
            with with_step_context(moves, index):
                own = HandMove.of(cell, move, start)
                if own is None:
                    segment = self._build_segment(cell, move, start)
                    self.cells.append(cell)
                else:
                    segment = own.widened(self._build_segment(own.cell, own.move, own.start))
                    self.cells.append(cell.led_by(own.hand))
                if isinstance(move, CellChange):
                    cell = move.applied_to(cell, segment.end)
            segments.append(segment)
            follows_move = start.follows_move or not isinstance(move, Action)
            rest = cell.rest_or(segment.end) if is_to_joints(move) else start.rest
            start = SegmentStart(segment.end, segment.end, rest, follows_move, self._repeatable)
        return segments

    def _build_segment(self, cell: Workcell, move: Move, start: SegmentStart) -> Segment:
        if isinstance(move, MoveJ) and (move.plan_around or move.max_tilt):
            segment = segment_around_obstacles(cell, move, start)
        else:
            segment = build_segment(cell, move, start)
        self.yielded_angle = max(self.yielded_angle, _yielded_angle_of(cell, segment, start))
        return segment


def _yielded_angle_of(cell: Workcell, segment: Segment, start: SegmentStart) -> float:
    given = pose_of(segment.move)
    turns_with_arc = isinstance(segment.move, MoveC) and segment.move.turn_with_arc  # and not to its pose
    if given is None or turns_with_arc or not cell.orientation_yields:
        return 0.0
    goal = goal_pose(cell, segment.move, given, start.origin)
    return orientation_error(segment.move, cell.robot.fk(segment.end), goal)


def _check_tilt(cell: Workcell, move: Move, points: np.ndarray) -> None:
    """The search holds the tilt at the rows of its path, and this holds it on the spline that is played."""
    max_tilt = max_tilt_of(move)
    if not max_tilt:
        return
    tilt = tilts(cell.robot, knot_positions(points)).max()
    if tilt > max_tilt:
        raise MoveError(Code.NO_PATH, f"the way that was found tilts by {tilt:.3g} rad; raise max_tilt a little")


def _peaks_with_each_tool(trajectory: Trajectory, cells: Sequence[Workcell]) -> Peaks:
    """The trajectory's peaks, where the tool's speed is that of the tool in use at each step."""
    knots = [0, *(round(end / SPACING) for end in trajectory.step_ends)]
    spans = zip(cells, knots, knots[1:], strict=False)
    peaks = [Peaks.of(cell, trajectory.control_points[first : last + 3]) for cell, first, last in spans if last > first]
    return functools.reduce(Peaks.with_those_of, peaks)


def _check_moves(moves: Sequence[Move]) -> None:
    """Refuse what is wrong with the moves wherever the arm is."""
    check_step_count(len(moves))
    for index, move in enumerate(moves):
        with with_step_context(moves, index):
            check_move(move)
            if _end_state(move) is not None and index < len(moves) - 1:
                raise InputError("only the last move can end in a State; use blend_radius to pass a way point")
    pose_count = sum(np.shape(move.poses)[0] for move in moves if isinstance(move, MovePath))
    if pose_count > MAX_PATH_POSES:
        message = f"its paths have {pose_count} poses together, and at most {MAX_PATH_POSES} are accepted"
        raise MoveError(Code.INVALID_GOAL, message)


def _end_state(move: Move) -> State | None:
    if isinstance(move, MoveJ) and isinstance(move.target, State):
        return move.target
    return None


def _state_points(cell: Workcell, state: State, name: str) -> np.ndarray:
    """The three control points of a state. Raises InputError, which calls it `name`, if the arm cannot be in it."""
    count = len(cell.robot.joint_names)

    def rate(values: ArrayLike | None, part: str) -> np.ndarray:
        return np.zeros(count) if values is None else finite_vector(values, count, f"{name}'s {part}")

    position = finite_vector(state.position, count, f"{name}'s position")
    velocity = rate(state.velocity, "velocity")
    acceleration = rate(state.acceleration, "acceleration")
    if (abs(velocity) > cell.limits.speed).any() or (abs(acceleration) > cell.limits.acceleration).any():
        raise InputError(f"{name}'s velocity or acceleration is beyond the limits")
    return control_points(position, velocity, acceleration)


def _position(state_points: np.ndarray) -> np.ndarray:
    return knot_positions(state_points)[0]


def _is_at_rest(state_points: np.ndarray) -> bool:
    return not np.diff(state_points, axis=0).any()


def _braking_time(cell: Workcell, first: np.ndarray, move: Move) -> float:
    """How long it takes, in s, to stop from a state at the move's own acceleration."""
    if isinstance(move, MoveJ):
        joint_speed = abs(first[2] - first[1]).max() / SPACING
        return joint_speed / (move.acceleration or JOINT_ACCELERATION)
    tool_positions = cell.query.tool_positions(first)
    tool_speed = float(np.linalg.norm(tool_positions[2] - tool_positions[1])) / SPACING
    return tool_speed / (move.acceleration or TOOL_ACCELERATION)


def _acts_before(moves: Sequence[Move], end_times: np.ndarray, time: float) -> bool:
    return any(ends_stage(move) and end_time < time for move, end_time in zip(moves, end_times, strict=True))
