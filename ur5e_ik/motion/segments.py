"""From one move to its checked path through joint space."""

import math
from dataclasses import dataclass

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.angle_wrap import shortest_ways, unbounded_joints
from ur5e_ik.model.unit_hints import joints_hint, position_hint
from ur5e_ik.motion import moves
from ur5e_ik.motion.arcs import arc_through
from ur5e_ik.motion.cartesian_trace import pose_on_curve, trace
from ur5e_ik.motion.moves import Grip, Move, MoveC, MoveJ, MoveL, State
from ur5e_ik.motion.path import SHORTEST, Path
from ur5e_ik.motion.trajectory import MAX_DURATION
from ur5e_ik.numerics.poses import MAX_VALUE, checked_pose, finite_vector, format_vector, non_negative, pose_distance
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.scene.workcell import Workcell

# The most by which printing a pose to six decimals moves it. An arm this near to a pose is there.
_PRINTED_DISTANCE = 1e-6  # m
_PRINTED_ANGLE = 2e-6  # rad
_MOST = dict.fromkeys(("speed", "acceleration", "blend_radius"), MAX_VALUE) | {
    "duration": MAX_DURATION,
    "planning_time": moves.MAX_PLANNING,
    "max_tilt": math.pi,
    "seed": moves.MAX_SEED,
    "width": math.inf,
    "force": 1000.0,
}


@dataclass(eq=False)
class Segment:
    """A move's path, None if it goes nowhere, and how fast it may be taken: by the joints or by the tool."""

    move: Move
    end: np.ndarray
    path: Path | None
    joint_speed: float = math.inf
    joint_acceleration: float = math.inf
    tool_speed: float = math.inf
    tool_acceleration: float = math.inf
    slowdown: float = 1.0


def build_segment(
    cell: Workcell, move: Move, start: np.ndarray, origin: np.ndarray, *, follows_move: bool = False
) -> Segment:
    """`origin` is where the arm was when the move was asked for: frames and offsets count from there.

    `follows_move` says that `start` is the end of an earlier move of the same sequence.
    """
    if isinstance(move, Grip):
        if move.width < math.inf:
            non_negative(move.width, "width", cell.settings.gripper_stroke)
        return Segment(move, start, None)
    if isinstance(move, MoveJ):
        end = joint_goal(cell, move, start, origin)
        path = Path.line(start, end) if np.abs(end - start).max() > SHORTEST else None
        if path is not None and (found := cell.keep_outs.first_violation(path.joints)):
            error = violation_error(cell, path.joints, *found)
            advice = "; set plan_around to search for a way around" if error.code == Code.KEEP_OUT else ""
            raise MoveError(error.code, error.message + advice)
        return joint_segment(move, end, path)
    assert isinstance(move, MoveL | MoveC)
    joints = _trace(cell, move, start, origin, follows_move)
    if np.abs(joints - start).max() <= SHORTEST:
        return Segment(move, start, None)
    check_clear(cell, joints)
    timed = math.inf if move.duration else 0.0
    speed, acceleration = move.speed or timed or moves.TOOL_SPEED, move.acceleration or timed or moves.TOOL_ACCELERATION
    return Segment(move, joints[-1], Path(joints), tool_speed=speed, tool_acceleration=acceleration)


def joint_segment(move: MoveJ, end: np.ndarray, path: Path | None) -> Segment:
    timed = math.inf if move.duration else 0.0
    return Segment(
        move,
        end,
        path,
        move.speed or timed or moves.JOINT_SPEED,
        move.acceleration or timed or moves.JOINT_ACCELERATION,
    )


def check_clear(cell: Workcell, joints: np.ndarray) -> None:
    """Refuse a motion that breaks a joint limit or a keep-out, or goes deeper into one that it starts in."""
    if found := cell.keep_outs.first_violation(joints):
        raise violation_error(cell, joints, *found)


def violation_error(cell: Workcell, joints: np.ndarray, row: int, index: int) -> MoveError:
    part, limit = cell.keep_outs.parties(index)
    action = "would hit" if cell.keep_outs.is_solid(index) else "would pass"
    if index in cell.query.violations(joints[0]):
        solid = cell.keep_outs.is_solid(index)
        action = (
            "is already too close to, and would get closer to"
            if solid
            else "is already past, and would go further past"
        )
    where = format_vector(cell.robot.fk(joints[row])[:3, 3])
    return MoveError(cell.keep_outs.code(index), f"{part} {action} {limit} when the tool is at {where}")


def joint_goal(cell: Workcell, move: MoveJ, start: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The joints at which a MoveJ ends. Unbounded ones go the short way round, or of two such ways the free one."""
    target = move.target.position if isinstance(move.target, State) else move.target
    if np.ndim(target) != 2:
        end = finite_vector(target, len(start), "the joints")
    else:
        end = _nearest_joints(cell, move, target, start, origin)
    ways = shortest_ways(end, start, unbounded_joints(cell.multibody))
    # An arm in violation may stop short of safety, if it gets no worse.
    if cell.query.first_violation(np.array([start, end])) and (broken := cell.keep_outs.violation(end, "would be")):
        raise MoveError(broken[0], f"at the goal, {broken[1]}{joints_hint(cell.multibody, end)}")
    if len(ways) == 1:
        return ways[0]
    return next((way for way in ways if not cell.keep_outs.first_violation(Path.line(start, way).joints)), ways[0])


def _nearest_joints(cell: Workcell, move: MoveJ, target: object, start: np.ndarray, origin: np.ndarray) -> np.ndarray:
    pose = goal_pose(cell, move, target, origin)
    distance, angle = pose_distance(cell.robot.fk(start), pose)
    if distance <= _PRINTED_DISTANCE and angle <= _PRINTED_ANGLE and not cell.query.violations(start):
        return start
    found = cell.nearest_solution(pose, start)
    found = cell.nearest_solution(pose, start, safe=False) if found is None else found
    if found is None:
        hint = position_hint(cell.multibody, pose[:3, 3], _anchor(cell, move, origin))
        raise MoveError(Code.UNREACHABLE, f"{format_vector(pose[:3, 3])} is out of reach with that orientation{hint}")
    return found


def safe_goal(cell: Workcell, move: MoveJ, seed: np.ndarray) -> np.ndarray:
    joints = joint_goal(cell, move, seed, seed)
    if broken := cell.keep_outs.violation(joints, "would be"):
        raise MoveError(*broken)
    return joints


def check_move(move: Move) -> None:
    if not isinstance(move, MoveJ | MoveL | MoveC | Grip):
        raise InputError(f"a move must be a MoveJ, a MoveL or a MoveC, not {move!r:.60}")
    for name, value in vars(move).items():
        if name in _MOST:
            non_negative(value, name, _MOST[name])
    if move.speed and move.duration:
        raise InputError("give a speed or a duration, not both")


def _frame_pose(cell: Workcell, move: Move, origin: np.ndarray) -> np.ndarray:
    return cell.frame_pose(move.frame, origin) if isinstance(move.frame, str) else checked_pose(move.frame, "the frame")


def goal_pose(cell: Workcell, move: Move, given: object, origin: np.ndarray) -> np.ndarray:
    X_frame, X_tool, X_given = _frame_pose(cell, move, origin), cell.robot.fk(origin), checked_pose(given, "the pose")
    goal = X_frame @ X_given
    if getattr(move, "relative", False):
        goal[:3, 3] += X_tool[:3, 3] - X_frame[:3, 3]
        goal[:3, :3] = goal[:3, :3] @ X_frame[:3, :3].T @ X_tool[:3, :3]
    if move.keep_orientation:
        goal[:3, :3] = X_tool[:3, :3]
    return goal


def _anchor(cell: Workcell, move: Move, origin: np.ndarray) -> np.ndarray:
    """The point in the base from which the move's positions count."""
    return (cell.robot.fk(origin) if getattr(move, "relative", False) else _frame_pose(cell, move, origin))[:3, 3]


def _trace(
    cell: Workcell, move: MoveL | MoveC, start: np.ndarray, origin: np.ndarray, follows_move: bool
) -> np.ndarray:
    X_start = cell.robot.fk(start)
    X_goal = goal_pose(cell, move, move.pose, origin)
    anchor = _anchor(cell, move, origin)
    via = None
    if isinstance(move, MoveC):
        via = anchor + _frame_pose(cell, move, origin)[:3, :3] @ finite_vector(move.via, 3, "via")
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
