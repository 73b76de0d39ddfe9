"""What the tool's moves share: making a curve of the tool into a segment, or saying why it cannot be followed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.model.unit_hints import position_hint
from ur5e_ik.motion.cartesian_trace import trace
from ur5e_ik.motion.guides import rest_guide, yielding_guide
from ur5e_ik.motion.moves import TOOL_ACCELERATION, TOOL_SPEED, Move, MoveC, MoveL, MovePath, is_guarded
from ur5e_ik.motion.path import MIN_TRAVEL, Path
from ur5e_ik.motion.pose_solutions import nearest_for
from ur5e_ik.motion.segments import Segment, SegmentStart, check_clear, requested_limit
from ur5e_ik.motion.tool_curve import ToolCurve
from ur5e_ik.motion.tool_task import ToolTask, task_of
from ur5e_ik.numerics.checks import format_vector
from ur5e_ik.scene.workcell import Workcell

# The fraction of the curve beyond a dead end at which IK is tried, to tell a singularity from the edge of the reach.
_LOOK_BEYOND = 0.01
_MIN_GUIDED_TRAVEL = 1e-5  # rad; a guide that goes no further holds only its solver's rounding


class Trace(NamedTuple):
    """Rows of joints that keep the tool on a curve, as far as it can be followed."""

    joints: np.ndarray
    fractions: np.ndarray  # of the curve, at each row

    @property
    def is_whole(self) -> bool:
        return bool(self.fractions[-1] == 1.0)


def follow_curve(cell: Workcell, move: Move, start: SegmentStart, curve: ToolCurve) -> np.ndarray:
    """Rows of joints from `start` that keep the tool on the whole curve. Raises MoveError if they end early."""
    traced = best_trace(cell, move, start, curve)
    if not traced.is_whole:
        check_clear(cell, traced.joints)  # what the arm would meet first is the better reason
        raise _dead_end_error(cell, move, curve, traced.fractions[-1], traced.joints[-1])
    return traced.joints


def best_trace(cell: Workcell, move: Move, start: SegmentStart, curve: ToolCurve) -> Trace:
    """The first of the preferred ways that is whole and clear, or else the plain one, which may be neither."""
    for traced in _preferred_ways(cell, move, start, curve):
        if traced is not None and traced.is_whole and not cell.keep_outs.first_violation(traced.joints):
            return traced
    return Trace(*trace(cell.robot, start.joints, curve, _least_task(cell, move)))


def is_singular_end(cell: Workcell, move: Move, X_beyond: np.ndarray, q: np.ndarray) -> bool:
    """Whether a trace ends at `q` for a singularity, and not at the edge of the reach: a pose beyond is in reach."""
    task = _least_task(cell, move)
    if task is ToolTask.POSE:
        return cell.robot.ik(X_beyond, q, limits=False).converged
    return nearest_for(cell, task, X_beyond, q, safe=False) is not None


def tool_segment(cell: Workcell, move: Move, start: np.ndarray, joints: np.ndarray) -> Segment:
    """The segment that takes these rows at the move's tool speed. Raises MoveError if they are not clear."""
    if np.abs(joints - start).max() <= MIN_TRAVEL:
        return Segment(move, start, None)
    check_clear(cell, joints)
    speed = requested_limit(move, move.speed, cell.settings.contact_speed if is_guarded(move) else TOOL_SPEED)
    acceleration = requested_limit(move, move.acceleration, TOOL_ACCELERATION)
    segment = Segment(move, joints[-1], Path(joints), tool_speed=speed, tool_acceleration=acceleration)
    if isinstance(move, MovePath) or (isinstance(move, MoveL | MoveC) and move.linear_speed_only):
        segment.turn_radius = 0.0
    return segment


@contextmanager
def with_unit_hint(cell: Workcell, points: Sequence[np.ndarray], anchor: np.ndarray) -> Iterator[None]:
    """Add a hint to any refusal if one of the move's points, counted from `anchor`, seems to be in the wrong unit."""
    try:
        yield
    except (MoveError, InputError) as error:
        for point in points:
            hint = position_hint(cell.multibody, point, anchor)
            if hint:
                code = error.code if isinstance(error, MoveError) else Code.INVALID_GOAL
                error.__traceback__ = None  # on Python 3.12, it would hold the workcell in a reference cycle
                raise MoveError(code, f"{error}{hint}") from None
        raise


def _preferred_ways(cell: Workcell, move: Move, start: SegmentStart, curve: ToolCurve) -> Iterator[Trace | None]:
    """Where the curve leaves a choice, ways along it, best first. None stands for one whose guide ends early."""
    task = task_of(move)
    q = start.joints
    if cell.orientation_yields and task is not ToolTask.POSITION:
        yield Trace(*trace(cell.robot, q, curve, task))
        for keeps_elbow_bent in (True, False):
            guide = yielding_guide(cell, move, q, curve, keeps_elbow_bent=keeps_elbow_bent)
            yield _along_guide(cell, ToolTask.POSITION, curve, guide)
        # The orientation may be what leads into a keep-out.
        yield _along_guide(cell, ToolTask.POSITION, curve, rest_guide(cell, ToolTask.POSITION, q, curve, None))
    elif len(q) > task:
        for rest in (start.rest, None):
            yield _along_guide(cell, task, curve, rest_guide(cell, task, q, curve, rest))


def _along_guide(cell: Workcell, task: ToolTask, curve: ToolCurve, guide: np.ndarray | None) -> Trace | None:
    if guide is None:
        return None
    if np.abs(guide - guide[0]).max() <= _MIN_GUIDED_TRAVEL:
        guide = guide[[0, -1]]
    return Trace(*trace(cell.robot, guide[0], curve, task, guide))


def _least_task(cell: Workcell, move: Move) -> ToolTask:
    """The part of the move's poses that the arm must meet."""
    return ToolTask.POSITION if cell.orientation_yields else task_of(move)


def _dead_end_error(cell: Workcell, move: Move, curve: ToolCurve, fraction: float, q: np.ndarray) -> MoveError:
    """Why the arm cannot go on from the joints `q`, at this fraction of the curve."""
    shape = "arc" if curve.arc_angle else "line"
    where = f"{format_vector(cell.robot.fk(q)[:3, 3])}, {fraction:.0%} of the way"
    X_beyond = curve.pose(min(fraction + _LOOK_BEYOND, 1.0))
    is_end_reachable = nearest_for(cell, _least_task(cell, move), curve.pose(1.0), q, safe=False) is not None
    if is_end_reachable and is_singular_end(cell, move, X_beyond, q):
        return MoveError(Code.SINGULARITY, f"the {shape} meets a singularity at {where}; MoveJ can pass it")
    advice = "; its end is within reach, so use MoveJ" if is_end_reachable else ""
    return MoveError(Code.UNREACHABLE, f"the {shape} leaves the arm's reach at {where}{advice}")
