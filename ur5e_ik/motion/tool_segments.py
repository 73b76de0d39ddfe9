"""What MoveL and MoveC share: making a curve of the tool into a segment, or saying why it cannot be followed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.model.unit_hints import position_hint
from ur5e_ik.motion.cartesian_trace import trace
from ur5e_ik.motion.guides import rest_guide, yielding_guide
from ur5e_ik.motion.moves import TOOL_ACCELERATION, TOOL_SPEED, Move
from ur5e_ik.motion.path import MIN_TRAVEL, Path
from ur5e_ik.motion.pose_solutions import nearest_for
from ur5e_ik.motion.segments import Segment, SegmentStart, check_clear, requested_limit
from ur5e_ik.motion.tool_curve import ToolCurve
from ur5e_ik.motion.tool_task import ToolTask, task_of
from ur5e_ik.numerics.poses import format_vector
from ur5e_ik.scene.workcell import Workcell

# The fraction of the curve beyond a dead end at which IK is tried, to tell a singularity from the edge of the reach.
_LOOK_BEYOND = 0.01
_MIN_GUIDED_TRAVEL = 1e-5  # rad; a guide that goes no further holds only its solver's rounding


def follow_curve(cell: Workcell, move: Move, start: SegmentStart, curve: ToolCurve) -> np.ndarray:
    """Rows of joints from `start` that keep the tool on the whole curve. Raises MoveError if they end early."""
    task = task_of(move)
    for joints in _preferred_ways(cell, move, start, curve):
        if joints is not None and not cell.keep_outs.first_violation(joints):
            return joints
    if cell.orientation_yields:
        task = ToolTask.POSITION
    joints, fraction = trace(cell.robot, start.joints, curve, task)
    if fraction < 1.0:
        check_clear(cell, joints)  # what the arm would meet first is the better reason
        raise _dead_end_error(cell, task, curve, fraction, joints[-1])
    return joints


def tool_segment(cell: Workcell, move: Move, start: np.ndarray, joints: np.ndarray) -> Segment:
    """The segment that takes these rows at the move's tool speed. Raises MoveError if they are not clear."""
    if np.abs(joints - start).max() <= MIN_TRAVEL:
        return Segment(move, start, None)
    check_clear(cell, joints)
    speed = requested_limit(move, move.speed, TOOL_SPEED)
    acceleration = requested_limit(move, move.acceleration, TOOL_ACCELERATION)
    return Segment(move, joints[-1], Path(joints), tool_speed=speed, tool_acceleration=acceleration)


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
                raise MoveError(code, f"{error}{hint}") from None
        raise


def _preferred_ways(cell: Workcell, move: Move, start: SegmentStart, curve: ToolCurve) -> Iterator[np.ndarray | None]:
    """Where the curve leaves a choice, rows of joints along it, best first. None stands for a way that ends early."""
    task = task_of(move)
    q = start.joints
    if cell.orientation_yields and task is not ToolTask.POSITION:
        joints, fraction = trace(cell.robot, q, curve, task)
        yield joints if fraction == 1.0 else None
        for keeps_elbow_bent in (True, False):
            guide = yielding_guide(cell, move, q, curve, keeps_elbow_bent=keeps_elbow_bent)
            yield _along_guide(cell, ToolTask.POSITION, curve, guide)
        # The orientation may be what leads into a keep-out.
        yield _along_guide(cell, ToolTask.POSITION, curve, rest_guide(cell, ToolTask.POSITION, q, curve, None))
    elif len(q) > task:
        for rest in (start.rest, None):
            yield _along_guide(cell, task, curve, rest_guide(cell, task, q, curve, rest))


def _along_guide(cell: Workcell, task: ToolTask, curve: ToolCurve, guide: np.ndarray | None) -> np.ndarray | None:
    if guide is None:
        return None
    if np.abs(guide - guide[0]).max() <= _MIN_GUIDED_TRAVEL:
        guide = guide[[0, -1]]
    joints, fraction = trace(cell.robot, guide[0], curve, task, guide)
    return joints if fraction == 1.0 else None


def _dead_end_error(cell: Workcell, task: ToolTask, curve: ToolCurve, fraction: float, q: np.ndarray) -> MoveError:
    """Why the arm cannot go on from the joints `q`, at this fraction of the curve."""
    shape = "arc" if curve.arc_angle else "line"
    where = f"{format_vector(cell.robot.fk(q)[:3, 3])}, {fraction:.0%} of the way"
    X_beyond = curve.pose(min(fraction + _LOOK_BEYOND, 1.0))
    is_end_reachable = nearest_for(cell, task, curve.pose(1.0), q, safe=False) is not None
    if is_end_reachable and _is_reachable(cell, task, X_beyond, q):
        return MoveError(Code.SINGULARITY, f"the {shape} meets a singularity at {where}; MoveJ can pass it")
    advice = "; its end is within reach, so use MoveJ" if is_end_reachable else ""
    return MoveError(Code.UNREACHABLE, f"the {shape} leaves the arm's reach at {where}{advice}")


def _is_reachable(cell: Workcell, task: ToolTask, pose: np.ndarray, q: np.ndarray) -> bool:
    if task is ToolTask.POSE:
        return cell.robot.ik(pose, q, limits=False).converged
    return nearest_for(cell, task, pose, q, safe=False) is not None
