"""The segment of a MoveJ: a line through joint space."""

import math

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.ik.angle_wrap import shortest_ways, unbounded_joints
from ur5e_ik.model.unit_hints import joints_hint, position_hint
from ur5e_ik.motion import moves
from ur5e_ik.motion.goal_poses import anchor_of, goal_pose
from ur5e_ik.motion.moves import MoveJ, State
from ur5e_ik.motion.path import SHORTEST, Path
from ur5e_ik.motion.segments import Segment, SegmentStart, violation_error
from ur5e_ik.numerics.poses import finite_vector, format_vector, pose_distance
from ur5e_ik.scene.workcell import Workcell

# The most by which printing a pose to six decimals moves it. An arm this near to a pose is there.
_PRINTED_DISTANCE = 1e-6  # m
_PRINTED_ANGLE = 2e-6  # rad


def build_joint_segment(cell: Workcell, move: MoveJ, start: SegmentStart) -> Segment:
    """The line to the move's goal. Raises MoveError if something is in its way."""
    end = joint_goal(cell, move, start.joints, start.origin)
    path = Path.line(start.joints, end) if np.abs(end - start.joints).max() > SHORTEST else None
    if path is not None and (found := cell.keep_outs.first_violation(path.joints)):
        error = violation_error(cell, path.joints, *found)
        advice = "; set plan_around to search for a way around" if error.code == Code.KEEP_OUT else ""
        raise MoveError(error.code, error.message + advice)
    return joint_segment(move, end, path)


def joint_segment(move: MoveJ, end: np.ndarray, path: Path | None) -> Segment:
    timed = math.inf if move.duration else 0.0
    return Segment(
        move,
        end,
        path,
        move.speed or timed or moves.JOINT_SPEED,
        move.acceleration or timed or moves.JOINT_ACCELERATION,
    )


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
        hint = position_hint(cell.multibody, pose[:3, 3], anchor_of(cell, move, origin))
        raise MoveError(Code.UNREACHABLE, f"{format_vector(pose[:3, 3])} is out of reach with that orientation{hint}")
    return found


def safe_goal(cell: Workcell, move: MoveJ, seed: np.ndarray) -> np.ndarray:
    joints = joint_goal(cell, move, seed, seed)
    if broken := cell.keep_outs.violation(joints, "would be"):
        raise MoveError(*broken)
    return joints
