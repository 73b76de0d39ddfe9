"""Plans a list of moves from a state: paths, blends, time laws, and the check of the whole."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.model.unit_hints import joints_hint
from ur5e_ik.motion import corner_blends, transitions
from ur5e_ik.motion.moves import JOINT_ACCELERATION, MAX_STEPS, TOOL_ACCELERATION, Grip, Move, MoveJ, State
from ur5e_ik.motion.segments import Segment, SegmentStart, check_clear
from ur5e_ik.motion.steps import build_segment, check_move
from ur5e_ik.motion.time_parameterisation import check_duration, time_path
from ur5e_ik.motion.trajectory import SPACING, Trajectory, control_points, knot_positions
from ur5e_ik.numerics.poses import finite_vector
from ur5e_ik.planning.charts.chart import tilts
from ur5e_ik.planning.plan_around import segment_around_obstacles
from ur5e_ik.scene.workcell import Workcell

_GENTLEST_BRAKING = 0.75  # s


class NeedsRestError(MoveError):
    """The moves can be made, but not bent into from this moving state."""


def plan(
    cell: Workcell, start: State, moves: Sequence[Move], origin: np.ndarray | None = None, *, repeatable: bool = False
) -> Trajectory:
    """Raises MoveError for moves that cannot be made. The first one's frames and offsets count from `origin`.

    If `repeatable`, no clock is read: a search counts its `planning_time` in samples.
    """
    check_step_count(len(moves))
    for index, move in enumerate(moves):
        with with_step_context(moves, index):
            check_move(move)
            if isinstance(getattr(move, "target", None), State) and index < len(moves) - 1:
                raise InputError("only the last move can end in a State; use blend_radius to pass a way point")
    with with_step_context(moves):
        first = _control_points(cell, start, "the start")
        origin = knot_positions(first)[0] if origin is None else origin
        target = moves[-1].target if isinstance(moves[-1], MoveJ) else None
        last = _control_points(cell, target, "the end") if isinstance(target, State) else None
    if last is None or not np.diff(last, axis=0).any():
        return Trajectory(*_from_state(cell, first, moves, origin, repeatable))

    if _keeps_tilt(moves[-1]):
        raise MoveError(Code.INVALID_GOAL, "a move with max_tilt must end at rest")
    with with_step_context(moves, len(moves) - 1):
        end = knot_positions(last)[0]
        if hint := joints_hint(cell.multibody, end):
            raise MoveError(Code.JOINT_LIMIT, f"the goal is beyond the joint limits{hint}")
    for effort in (0.5, 0.99):
        run_up = transitions.brake(cell, last[::-1], effort)
        if not transitions.is_feasible(cell, run_up):
            continue
        to_run_up = [*moves[:-1], dataclasses.replace(moves[-1], target=run_up[-1])]  # type: ignore[call-arg]
        points, ends = _from_state(cell, first, to_run_up, origin, repeatable)
        for delay, total in transitions.superpose(cell, run_up, points[::-1]):
            if delay + len(points) >= len(run_up):  # or the run-up would begin before the start
                return Trajectory(total[::-1], ends)
    raise MoveError(Code.TOO_FAST, "the end velocity cannot be reached within the limits and keep-outs")


def check_step_count(count: int) -> None:
    if not 0 < count <= MAX_STEPS:
        raise MoveError(Code.INVALID_GOAL, f"there are {count} steps, and from 1 to {MAX_STEPS} are accepted")


def _control_points(cell: Workcell, state: State, name: str) -> np.ndarray:
    count = len(cell.robot.joint_names)
    position, velocity, acceleration = (
        np.zeros(count) if values is None and part != "position" else finite_vector(values, count, f"{name}'s {part}")
        for part, values in vars(state).items()
    )
    if (abs(velocity) > cell.limits.speed).any() or (abs(acceleration) > cell.limits.acceleration).any():
        raise InputError(f"{name}'s velocity or acceleration is beyond the limits")
    return control_points(position, velocity, acceleration)


def _from_state(
    cell: Workcell, first: np.ndarray, moves: Sequence[Move], origin: np.ndarray, repeatable: bool
) -> tuple[np.ndarray, list]:
    if not np.diff(first, axis=0).any():
        return _from_rest(cell, first[0], moves, origin, repeatable)
    if _keeps_tilt(moves[0]):
        _from_rest(cell, knot_positions(first)[0], moves, origin, repeatable)
        raise NeedsRestError(Code.TOO_FAST, "a move with max_tilt must start from rest")
    # Brake as gently as the move starts, so that one in the same direction keeps its speed. If the two together
    # are too much, share the limits between them. Last, brake hard.
    gentle = min(_braking_time(cell, first, moves[0]), _GENTLEST_BRAKING)
    refusal, best = None, None
    for effort, duration, move_effort in ((0.45, gentle, 1.0), (0.45, 0.0, 0.5), (0.99, 0.0, 1.0)):
        braking = transitions.brake(cell, first, effort, duration)
        if not transitions.is_feasible(cell, braking):
            continue
        try:
            points, ends = _from_rest(cell, braking[-1], moves, origin, repeatable, move_effort)
        except MoveError as error:
            if error.code == Code.NO_PATH:  # the search has had its time
                raise
            refusal = refusal or error
            continue
        for delay, total in transitions.superpose(cell, braking, points):
            option = total, [end + delay * SPACING for end in ends]
            if any(isinstance(m, Grip) and t < len(braking) * SPACING for m, t in zip(moves, option[1], strict=True)):
                continue  # the arm must be at rest for the gripper
            if delay <= 0.6 * len(braking):
                return option
            best = option if best is None or len(total) < len(best[0]) else best
            break
    if best is not None:
        return best
    if refusal is not None:
        raise refusal
    _from_rest(cell, knot_positions(first)[0], moves, origin, repeatable)
    raise NeedsRestError(Code.TOO_FAST, "the start is moving too fast to turn within the limits and keep-outs")


def _keeps_tilt(move: Move) -> float:
    """Its limit, or 0. Such a move is never mixed with another motion, which could tip it."""
    return move.max_tilt if isinstance(move, MoveJ) else 0.0


def _braking_time(cell: Workcell, first: np.ndarray, move: Move) -> float:
    if isinstance(move, MoveJ):
        return abs(first[2] - first[1]).max() / SPACING / (move.acceleration or JOINT_ACCELERATION)
    tools = cell.query.tool_positions(first)
    return float(np.linalg.norm(tools[2] - tools[1])) / SPACING / (move.acceleration or TOOL_ACCELERATION)


def _from_rest(
    cell: Workcell, start: np.ndarray, moves: Sequence[Move], origin: np.ndarray, repeatable: bool, effort: float = 1.0
) -> tuple[np.ndarray, list[float]]:
    """`effort` is the share of the acceleration limit that the first move may use."""
    segments: list[Segment] = []
    for index, move in enumerate(moves):
        with with_step_context(moves, index):
            begin, anchor = (segments[-1].end,) * 2 if segments else (start, origin)
            if isinstance(move, MoveJ) and (move.plan_around or move.max_tilt):
                segments.append(segment_around_obstacles(cell, move, begin, anchor, repeatable=repeatable))
            else:
                follows_move = any(not isinstance(segment.move, Grip) for segment in segments)
                segments.append(build_segment(cell, move, SegmentStart(begin, anchor, follows_move)))
    if effort < 1.0 and not moves[0].duration:
        segments[0].joint_acceleration = min(segments[0].joint_acceleration, effort * cell.limits.acceleration.min())

    parts, ends, elapsed = [np.array([start] * 3)], [0.0] * len(segments), 0.0
    for run in _runs(segments):
        with with_step_context(moves, run[0], run[-1]):
            points, times = _time_run(cell, [segments[index] for index in run])
            for index, time in zip(run, times, strict=True):
                ends[index] = elapsed + time
            elapsed += (len(points) - 3) * SPACING
            check_duration(elapsed)
        parts.append(points[3:])
    return np.concatenate(parts if len(parts) > 1 else [*parts, start[None]]), np.maximum.accumulate(ends).tolist()


def _runs(segments: list[Segment]) -> Iterator[list[int]]:
    """The indices of the legs between one stop and the next. A leg that goes nowhere only counts if it waits."""
    run: list[int] = []
    for index, segment in enumerate(segments):
        if segment.path is None and not segment.move.duration:
            if run and not segment.move.blend_radius:
                yield run
                run = []
            continue
        if run:
            before = segments[run[-1]]
            may_blend = before.move.blend_radius and not (_keeps_tilt(before.move) or _keeps_tilt(segment.move))
            if not (may_blend and before.path and segment.path and corner_blends.can_blend(before.path, segment.path)):
                yield run
                run = []
        run.append(index)
    if run:
        yield run


def _time_run(cell: Workcell, segments: list[Segment]) -> tuple[np.ndarray, np.ndarray]:
    paths = [segment.path for segment in segments if segment.path is not None]
    if not paths:
        wait = max(round(segments[0].move.duration / SPACING), 1)
        return np.array([segments[0].end] * (wait + 3)), np.array([wait * SPACING])
    if len(segments) == 1:
        points, times = _time_alone(cell, segments[0], segments[0].move.duration)
    else:
        for segment in segments:
            if segment.move.duration:
                segment.slowdown = max(segment.move.duration / _time_alone(cell, segment, 0.0)[1][-1], 1.0)
        path, transition_points = corner_blends.join(
            cell, paths, [segment.move.blend_radius for segment in segments[:-1]]
        )
        points, times = time_path(cell, path, segments, transition_points)
    check_clear(cell, knot_positions(points))
    if (most := _keeps_tilt(segments[0].move)) and (tilt := tilts(cell.robot, knot_positions(points)).max()) > most:
        raise MoveError(Code.NO_PATH, f"the way that was found tilts by {tilt:.3g} rad; raise max_tilt a little")
    return points, times


def _time_alone(cell: Workcell, segment: Segment, duration: float) -> tuple[np.ndarray, np.ndarray]:
    assert segment.path is not None
    points, times = time_path(cell, segment.path, [segment], np.array([segment.path.length]), duration)
    if segment.move.duration and times[-1] > segment.move.duration + 2.0 * SPACING:
        message = f"a duration of {segment.move.duration:g} s is too short; the limits need {times[-1]:.2f} s"
        raise MoveError(Code.TOO_FAST, message)
    return points, times


@contextmanager
def with_step_context(moves: Sequence[Move], first: int | None = None, last: int | None = None) -> Iterator[None]:
    """Turn a fault into a MoveError that names its steps, where there are several."""
    try:
        yield
    except (MoveError, InputError) as error:
        code, message = error.code if isinstance(error, MoveError) else Code.INVALID_GOAL, str(error)
        if first is not None and code != Code.INVALID_GOAL and _lacks_orientation(moves[first]):
            message += "; an omitted orientation points the tool up: set keep_orientation to keep the one it has"
        if first is not None and len(moves) > 1:
            message = f"step {first}: {message}" if last in (None, first) else f"steps {first} to {last}: {message}"
        raise MoveError(code, message) from None


def _lacks_orientation(move: Move) -> bool:
    pose = getattr(move, "pose", getattr(move, "target", None))
    if not isinstance(pose, np.ndarray) or pose.shape != (4, 4) or move.keep_orientation:
        return False
    return not getattr(move, "relative", False) and np.array_equal(pose[:3, :3], np.eye(3))
