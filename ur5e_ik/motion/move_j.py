"""The path of a MoveJ: the straight line in joint space, q(u) = q_start + u (q_goal - q_start) for u from 0 to 1.

A MoveJ that may leave this line is planned in planning/plan_around.py.
"""

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.ik.angle_wrap import shortest_ways, unbounded_joints
from ur5e_ik.model.unit_hints import joints_hint, position_hint
from ur5e_ik.motion.goal_poses import anchor_of, goal_pose
from ur5e_ik.motion.moves import JOINT_ACCELERATION, JOINT_SPEED, MoveJ, State
from ur5e_ik.motion.path import MIN_TRAVEL, Path
from ur5e_ik.motion.pose_solutions import solution_for
from ur5e_ik.motion.segments import Segment, SegmentStart, requested_limit, violation_error
from ur5e_ik.numerics.checks import finite_vector, format_vector
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.scene.workcell import Workcell

# The most by which printing a pose to six decimals moves it. An arm this near to a pose is there.
_PRINTED_DISTANCE = 1e-6  # m
_PRINTED_ANGLE = 2e-6  # rad


def build_joint_segment(cell: Workcell, move: MoveJ, start: SegmentStart) -> Segment:
    """The line to the move's goal. Raises MoveError if something is in its way."""
    end = joint_goal(cell, move, start)
    if np.abs(end - start.joints).max() <= MIN_TRAVEL:
        return joint_segment(move, end, None)
    line = Path.line(start.joints, end)
    violation = cell.keep_outs.first_violation(line.joints)
    if violation:
        error = violation_error(cell, line.joints, *violation)
        advice = "; set plan_around to search for a way around" if error.code == Code.KEEP_OUT else ""
        raise MoveError(error.code, error.message + advice)
    return joint_segment(move, end, line)


def joint_segment(move: MoveJ, end: np.ndarray, path: Path | None) -> Segment:
    """The segment that takes any path at the move's joint speed and acceleration."""
    speed = requested_limit(move, move.speed, JOINT_SPEED)
    acceleration = requested_limit(move, move.acceleration, JOINT_ACCELERATION)
    return Segment(move, end, path, joint_speed=speed, joint_acceleration=acceleration)


def joint_goal(cell: Workcell, move: MoveJ, start: SegmentStart) -> np.ndarray:
    """The joints at which a MoveJ ends. Unbounded ones go the short way round, or of two such ways the free one."""
    target = move.target.position if isinstance(move.target, State) else move.target
    if np.ndim(target) == 2:
        end = _nearest_solution(cell, move, target, start)
    else:
        end = finite_vector(target, len(start.joints), "the joints")
    _check_goal(cell, start.joints, end)

    ways = shortest_ways(end, start.joints, unbounded_joints(cell.multibody))
    if len(ways) > 1:
        for way in ways:
            if not cell.keep_outs.first_violation(Path.line(start.joints, way).joints):
                return way
    return ways[0]


def safe_goal(cell: Workcell, move: MoveJ, seed: np.ndarray, rest: np.ndarray | None = None) -> np.ndarray:
    """The joints at which a MoveJ from `seed` ends. Raises MoveError if they break any limit or keep-out.

    Spare joints keep to `rest_joints`, or else to `rest`, or else to the seed.
    """
    start = SegmentStart(seed, seed, cell.rest_or(seed if rest is None else rest))
    joints = joint_goal(cell, move, start)
    violation = cell.keep_outs.violation(joints, "would be")
    if violation:
        raise MoveError(*violation)
    return joints


def _nearest_solution(cell: Workcell, move: MoveJ, target: object, start: SegmentStart) -> np.ndarray:
    """The joints near the start that reach a pose: safe ones, or else any, so that the refusal can say why."""
    pose = goal_pose(cell, move, target, start.origin)
    distance, angle = pose_distance(cell.robot.fk(start.joints), pose)
    if distance <= _PRINTED_DISTANCE and angle <= _PRINTED_ANGLE and not cell.query.violations(start.joints):
        return start.joints
    solution = solution_for(cell, move, pose, start.joints, start.rest)
    if solution is None:
        solution = solution_for(cell, move, pose, start.joints, start.rest, safe=False)
    if solution is None:
        hint = position_hint(cell.multibody, pose[:3, 3], anchor_of(cell, move, start.origin))
        how = "" if move.free_orientation or cell.orientation_yields else " with that orientation"
        raise MoveError(Code.UNREACHABLE, f"{format_vector(pose[:3, 3])} is out of reach{how}{hint}")
    return solution


def _check_goal(cell: Workcell, start: np.ndarray, end: np.ndarray) -> None:
    """Refuse a goal in violation. An arm that starts in one may stop short of safety, if it gets no worse."""
    if not cell.query.first_violation(np.array([start, end])):
        return
    violation = cell.keep_outs.violation(end, "would be")
    if violation:
        code, description = violation
        raise MoveError(code, f"at the goal, {description}{joints_hint(cell.multibody, end)}")
