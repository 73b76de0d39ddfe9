"""From one move to its checked path through joint space."""

import math
from dataclasses import dataclass

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.kernels.paths import pose_on_curve, trace
from ur5e_ik.kernels.spatial import twist_between
from ur5e_ik.model.poses import LARGEST_VALUE, amount, checked_pose, finite_vector, format_vector
from ur5e_ik.motion import moves
from ur5e_ik.motion.cell import Cell
from ur5e_ik.motion.moves import Grip, Move, MoveC, MoveJ, MoveL, State
from ur5e_ik.motion.path import SHORTEST, Path
from ur5e_ik.motion.trajectory import LONGEST_DURATION

_SAME_POINT = 1e-6  # m
_MOST = dict.fromkeys(("speed", "acceleration", "blend_radius"), LARGEST_VALUE) | {
    "duration": LONGEST_DURATION,
    "planning_time": moves.LONGEST_PLANNING,
    "max_tilt": math.pi,
    "seed": moves.LARGEST_SEED,
    "width": math.inf,
    "force": 1000.0,
}


@dataclass(eq=False)
class Leg:
    """A move's path, None if it goes nowhere, and how fast it may be taken: by the joints or by the tool."""

    move: Move
    end: np.ndarray
    path: Path | None
    joint_speed: float = math.inf
    joint_acceleration: float = math.inf
    tool_speed: float = math.inf
    tool_acceleration: float = math.inf
    slowdown: float = 1.0


def make_leg(cell: Cell, move: Move, start: np.ndarray, origin: np.ndarray) -> Leg:
    """`origin` is where the arm was when the move was asked for: frames and offsets count from there."""
    if isinstance(move, Grip):
        if move.width < math.inf:
            amount(move.width, "width", cell.settings.gripper_stroke)
        return Leg(move, start, None)
    if isinstance(move, MoveJ):
        end = joint_goal(cell, move, start, origin)
        path = Path.line(start, end) if np.abs(end - start).max() > SHORTEST else None
        if path is not None and (found := cell.keep_outs.first_breach(path.joints)):
            error = breach_error(cell, path.joints, *found)
            advice = "; set plan_around to search for a way around" if error.code == Code.KEEP_OUT else ""
            raise MoveError(error.code, error.message + advice)
        return joint_leg(move, end, path)
    assert isinstance(move, MoveL | MoveC)
    joints = _trace(cell, move, start, origin)
    if np.abs(joints - start).max() <= SHORTEST:
        return Leg(move, start, None)
    check_clear(cell, joints)
    timed = math.inf if move.duration else 0.0
    speed, acceleration = move.speed or timed or moves.TOOL_SPEED, move.acceleration or timed or moves.TOOL_ACCELERATION
    return Leg(move, joints[-1], Path(joints), tool_speed=speed, tool_acceleration=acceleration)


def joint_leg(move: MoveJ, end: np.ndarray, path: Path | None) -> Leg:
    timed = math.inf if move.duration else 0.0
    return Leg(
        move,
        end,
        path,
        move.speed or timed or moves.JOINT_SPEED,
        move.acceleration or timed or moves.JOINT_ACCELERATION,
    )


def check_clear(cell: Cell, joints: np.ndarray) -> None:
    """Refuse a motion that breaks a joint limit or a keep-out, or goes deeper into one that it starts in."""
    if found := cell.keep_outs.first_breach(joints):
        raise breach_error(cell, joints, *found)


def breach_error(cell: Cell, joints: np.ndarray, row: int, index: int) -> MoveError:
    part, limit = cell.keep_outs.parties(index)
    action = "would hit" if cell.keep_outs.is_solid(index) else "would pass"
    if index in cell.probe.violations(joints[0]):
        solid = cell.keep_outs.is_solid(index)
        action = (
            "is already too close to, and would get closer to"
            if solid
            else "is already past, and would go further past"
        )
    where = format_vector(cell.robot.fk(joints[row])[:3, 3])
    return MoveError(cell.keep_outs.code(index), f"{part} {action} {limit} when the tool is at {where}")


def joint_goal(cell: Cell, move: MoveJ, start: np.ndarray, origin: np.ndarray) -> np.ndarray:
    target = move.target.position if isinstance(move.target, State) else move.target
    if np.ndim(target) != 2:
        end = finite_vector(target, len(start), "the joints")
    else:
        pose = goal_pose(cell, move, target, origin)
        found = cell.nearest_solution(pose, start)
        found = cell.nearest_solution(pose, start, safe=False) if found is None else found
        if found is None:
            raise MoveError(Code.UNREACHABLE, f"{format_vector(pose[:3, 3])} is out of reach with that orientation")
        end = found
    # An arm in violation may stop short of safety, if it gets no worse.
    if cell.probe.first_violation(np.array([start, end])) and (broken := cell.keep_outs.violation(end, "would be")):
        raise MoveError(broken[0], f"at the goal, {broken[1]}")
    return end


def safe_goal(cell: Cell, move: MoveJ, seed: np.ndarray) -> np.ndarray:
    joints = joint_goal(cell, move, seed, seed)
    if broken := cell.keep_outs.violation(joints, "would be"):
        raise MoveError(*broken)
    return joints


def check_move(move: Move) -> None:
    if not isinstance(move, MoveJ | MoveL | MoveC | Grip):
        raise InputError(f"a move must be a MoveJ, a MoveL or a MoveC, not {move!r:.60}")
    for name, value in vars(move).items():
        if name in _MOST:
            amount(value, name, _MOST[name])
    if move.speed and move.duration:
        raise InputError("give a speed or a duration, not both")


def _frame_pose(cell: Cell, move: Move, origin: np.ndarray) -> np.ndarray:
    return cell.frame_pose(move.frame, origin) if isinstance(move.frame, str) else checked_pose(move.frame, "the frame")


def goal_pose(cell: Cell, move: Move, given: object, origin: np.ndarray) -> np.ndarray:
    X_frame, X_tool, X_given = _frame_pose(cell, move, origin), cell.robot.fk(origin), checked_pose(given, "the pose")
    goal = X_frame @ X_given
    if getattr(move, "relative", False):
        goal[:3, 3] += X_tool[:3, 3] - X_frame[:3, 3]
        goal[:3, :3] = goal[:3, :3] @ X_frame[:3, :3].T @ X_tool[:3, :3]
    if move.keep_orientation:
        goal[:3, :3] = X_tool[:3, :3]
    return goal


def _trace(cell: Cell, move: MoveL | MoveC, start: np.ndarray, origin: np.ndarray) -> np.ndarray:
    X_start, X_goal = cell.robot.fk(start), goal_pose(cell, move, move.pose, origin)
    curve = np.r_[twist_between(X_start, X_goal), np.zeros(7)]
    if isinstance(move, MoveC):
        X_frame = _frame_pose(cell, move, origin)
        anchor = cell.robot.fk(origin) if move.relative else X_frame
        via = anchor[:3, 3] + X_frame[:3, :3] @ finite_vector(move.via, 3, "via")
        if (arc := _arc(via - X_start[:3, 3], curve[:3])) is not None:
            curve[:3], curve[6:] = 0.0, arc
    joints, share = trace(cell.robot, start, curve)
    if share < 1.0:
        check_clear(cell, joints)
        raise _dead_end(cell, X_start, curve, share, joints[-1], "arc" if curve[12] else "line")
    return joints


def _arc(via: np.ndarray, end: np.ndarray) -> np.ndarray | None:
    """Of the circle through the origin and two points, as `pose_on_curve` takes it. None if that is a line."""
    chord = np.linalg.norm(end)
    if chord < _SAME_POINT:
        if np.linalg.norm(via) < _SAME_POINT:
            return None
        raise InputError("the arc ends where it starts, which leaves its plane open; make a circle of two arcs")
    normal = np.cross(via, end)
    if np.linalg.norm(normal) / chord < _SAME_POINT:
        if -_SAME_POINT <= via @ end / chord <= chord + _SAME_POINT:
            return None
        raise InputError("via is in line with the arc's ends but not between them, so no arc passes through it")
    outward = -np.cross(end @ end * via - via @ via * end, normal) / (-2.0 * normal @ normal)
    onward = np.cross(normal / np.linalg.norm(normal), outward)
    angle = math.atan2((outward + end) @ onward, (outward + end) @ outward) % (2.0 * math.pi)
    return np.r_[outward, onward, angle]


def _dead_end(cell: Cell, X_start: np.ndarray, curve: np.ndarray, share: float, q: np.ndarray, shape: str) -> MoveError:
    where = f"{format_vector(cell.robot.fk(q)[:3, 3])}, {share:.0%} of the way"
    beyond = pose_on_curve(X_start, curve, min(share + 0.01, 1.0))
    end = cell.nearest_solution(pose_on_curve(X_start, curve, 1.0), q, safe=False)
    if end is not None and cell.robot.ik(beyond, q, limits=False).converged:
        return MoveError(Code.SINGULARITY, f"the {shape} meets a singularity at {where}; MoveJ can pass it")
    advice = "" if end is None else "; its end is within reach, so use MoveJ"
    return MoveError(Code.UNREACHABLE, f"the {shape} leaves the arm's reach at {where}{advice}")
