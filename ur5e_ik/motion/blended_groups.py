"""Blended groups: the segments of a sequence between one stop of the arm and the next, which share one time law."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion import blend_chains, corner_blends
from ur5e_ik.motion.moves import max_tilt_of
from ur5e_ik.motion.segments import Segment, check_clear
from ur5e_ik.motion.speed_remarks import TimedPart, speed_remarks
from ur5e_ik.motion.time_parameterisation import TimedSteps, time_path
from ur5e_ik.motion.trajectory import SPACING, check_duration, duration_of, knot_positions
from ur5e_ik.scene.workcell import Workcell

_DURATION_TOLERANCE = 2.0 * SPACING  # s by which a move may take longer than it asked


def blended_groups(segments: list[Segment]) -> Iterator[list[int]]:
    """The indices of the segments of each group. A segment that goes nowhere is in none, unless it waits."""
    group: list[int] = []
    for index, segment in enumerate(segments):
        is_empty = segment.path is None and segment.points is None and not segment.move.duration
        if group:
            stops = not segment.move.blend_radius if is_empty else not _blends(segments[group[-1]], segment)
            if stops:
                yield group
                group = []
        if not is_empty:
            group.append(index)
    if group:
        yield group


def time_group(cell: Workcell, segments: list[Segment]) -> TimedSteps:
    """One group's motion from rest to rest. Raises MoveError if it is not clear, or a duration is too short.

    A process path among the segments gains its remarks about its speed.
    """
    first = segments[0]
    if first.points is not None:
        timed = TimedSteps(first.points, np.array([duration_of(first.points)]))
    elif first.path is None:
        return _wait(first)
    elif any(segment.earlier_parts or segment.pose_indices is not None for segment in segments):
        timed = _time_in_parts(cell, segments)
    else:
        timed = _time_without_stop(cell, segments)
    check_clear(cell, knot_positions(timed.points))
    return timed


def _blends(before: Segment, after: Segment) -> bool:
    """Whether the arm goes from one segment into the next without stopping."""
    if not before.move.blend_radius or max_tilt_of(before.move) or max_tilt_of(after.move):
        return False
    if before.path is None or after.path is None or before.move.hand != after.move.hand:
        return False
    first_path = after.earlier_parts[0].path if after.earlier_parts else after.path
    return first_path is not None and corner_blends.can_blend(before.path, first_path)


def _wait(segment: Segment) -> TimedSteps:
    """Standing still for the move's duration."""
    steps = max(round(segment.move.duration / SPACING), 1)
    return TimedSteps(np.array([segment.end] * (steps + 3)), np.array([steps * SPACING]))


def _time_in_parts(cell: Workcell, segments: list[Segment]) -> TimedSteps:
    """A group with a process path in it, which may stop on its way."""
    pieces: list[np.ndarray] = []
    end_times = np.zeros(len(segments))
    stretches: list[list[TimedPart]] = [[] for _ in segments]
    elapsed = 0.0
    for run in _runs_between_stops(segments):
        timed = _time_without_stop(cell, [part for _, part in run])
        rows = [0, *np.rint(timed.end_times[:-1] / SPACING).astype(int) + 1, len(timed.points)]
        for place, (index, part) in enumerate(run):
            end_times[index] = elapsed + timed.end_times[place]
            if part.pose_indices is not None:
                stretches[index].append(TimedPart(part, timed.points[rows[place] : rows[place + 1] + 1]))
        pieces.append(timed.points[3:] if pieces else timed.points)  # two runs share the rest between them
        elapsed += duration_of(timed.points)
        check_duration(elapsed)
    for segment, own_stretches in zip(segments, stretches, strict=True):
        segment.remarks += speed_remarks(cell, own_stretches)
    return TimedSteps(np.concatenate(pieces), end_times)


def _runs_between_stops(segments: list[Segment]) -> Iterator[list[tuple[int, Segment]]]:
    """The parts from each stop to the next, each with the index of its segment."""
    run: list[tuple[int, Segment]] = []
    for index, segment in enumerate(segments):
        for part in segment.earlier_parts:
            yield [*run, (index, dataclasses.replace(part, joint_acceleration=segment.joint_acceleration))]
            run = []
        run.append((index, segment))
    yield run


def _time_without_stop(cell: Workcell, segments: list[Segment]) -> TimedSteps:
    if len(segments) == 1:
        return _time_alone(cell, segments[0], segments[0].move.duration)
    return _time_blended(cell, segments)


def _time_alone(cell: Workcell, segment: Segment, duration: float) -> TimedSteps:
    """One segment from rest to rest, in `duration` s, or with 0 as fast as it may go."""
    assert segment.path is not None
    timed = time_path(cell, segment.path, [segment], np.array([segment.path.length]), duration)
    asked = segment.move.duration
    needed = timed.end_times[-1]
    if asked and needed > asked + _DURATION_TOLERANCE:
        raise MoveError(Code.TOO_FAST, f"a duration of {asked:g} s is too short; the limits need {needed:.2f} s")
    return timed


def _time_blended(cell: Workcell, segments: list[Segment]) -> TimedSteps:
    """Several segments as one path. A duration sets the pace that its segment would have alone."""
    for segment in segments:
        if segment.move.duration:
            shortest = _time_alone(cell, segment, 0.0).end_times[-1]
            segment.slowdown = max(segment.move.duration / shortest, 1.0)
    paths = [segment.path for segment in segments if segment.path is not None]
    radii = [segment.move.blend_radius for segment in segments[:-1]]
    path, transition_points = corner_blends.join(cell, paths, radii)
    if blend_chains.is_chain(segments):
        path, transition_points = blend_chains.smoothed(cell, segments, path, transition_points)
    return time_path(cell, path, segments, transition_points)
