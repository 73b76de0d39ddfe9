"""The segments of MoveL and MoveC: the tool along a line or an arc."""

import math

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.model.unit_hints import position_hint
from ur5e_ik.motion import moves
from ur5e_ik.motion.arcs import arc_through
from ur5e_ik.motion.cartesian_trace import pose_on_curve, trace
from ur5e_ik.motion.goal_poses import anchor_of, frame_of, goal_pose
from ur5e_ik.motion.moves import MoveC, MoveL
from ur5e_ik.motion.path import SHORTEST, Path
from ur5e_ik.motion.segments import Segment, SegmentStart, check_clear
from ur5e_ik.numerics.poses import finite_vector, format_vector
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.scene.workcell import Workcell


def build_tool_segment(cell: Workcell, move: MoveL | MoveC, start: SegmentStart) -> Segment:
    """The joints that keep the tool on the move's line or arc. Raises MoveError if there are none, or not clear."""
    joints = _trace(cell, move, start.joints, start.origin, start.follows_move)
    if np.abs(joints - start.joints).max() <= SHORTEST:
        return Segment(move, start.joints, None)
    check_clear(cell, joints)
    timed = math.inf if move.duration else 0.0
    speed, acceleration = move.speed or timed or moves.TOOL_SPEED, move.acceleration or timed or moves.TOOL_ACCELERATION
    return Segment(move, joints[-1], Path(joints), tool_speed=speed, tool_acceleration=acceleration)


def _trace(
    cell: Workcell, move: MoveL | MoveC, start: np.ndarray, origin: np.ndarray, follows_move: bool
) -> np.ndarray:
    X_start = cell.robot.fk(start)
    X_goal = goal_pose(cell, move, move.pose, origin)
    anchor = anchor_of(cell, move, origin)
    via = None
    if isinstance(move, MoveC):
        via = anchor + frame_of(cell, move, origin)[:3, :3] @ finite_vector(move.via, 3, "via")
    try:
        return _follow_curve(cell, start, _curve(X_start, via, X_goal, follows_move or move.relative))
    except (MoveError, InputError) as error:
        points = [X_goal[:3, 3]] if via is None else [X_goal[:3, 3], via]
        for point in points:
            # Whatever stands in the way first, the cause is the unit.
            if hint := position_hint(cell.multibody, point, anchor):
                code = error.code if isinstance(error, MoveError) else Code.INVALID_GOAL
                raise MoveError(code, f"{error}{hint}") from None
        raise


def _curve(X_start: np.ndarray, via: np.ndarray | None, X_goal: np.ndarray, is_start_exact: bool) -> np.ndarray:
    """The line, or the arc through `via`, as `pose_on_curve` takes it."""
    curve = np.r_[twist_between(X_start, X_goal), np.zeros(7)]
    arc = None if via is None else arc_through(via - X_start[:3, 3], curve[:3], is_start_exact=is_start_exact)
    if arc is not None:
        curve[:3] = 0.0
        curve[6:] = arc
    return curve


def _follow_curve(cell: Workcell, start: np.ndarray, curve: np.ndarray) -> np.ndarray:
    joints, share = trace(cell.robot, start, curve)
    if share < 1.0:
        check_clear(cell, joints)
        raise _dead_end(cell, cell.robot.fk(start), curve, share, joints[-1], "arc" if curve[12] else "line")
    return joints


def _dead_end(
    cell: Workcell, X_start: np.ndarray, curve: np.ndarray, share: float, q: np.ndarray, shape: str
) -> MoveError:
    where = f"{format_vector(cell.robot.fk(q)[:3, 3])}, {share:.0%} of the way"
    beyond = pose_on_curve(X_start, curve, min(share + 0.01, 1.0))
    end = cell.nearest_solution(pose_on_curve(X_start, curve, 1.0), q, safe=False)
    if end is not None and cell.robot.ik(beyond, q, limits=False).converged:
        return MoveError(Code.SINGULARITY, f"the {shape} meets a singularity at {where}; MoveJ can pass it")
    advice = "" if end is None else "; its end is within reach, so use MoveJ"
    return MoveError(Code.UNREACHABLE, f"the {shape} leaves the arm's reach at {where}{advice}")
