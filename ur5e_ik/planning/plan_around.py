"""The path of a MoveJ that may leave its line: to go around obstacles, or to keep the tool within a tilt.

The line is taken if it serves, and otherwise the way through any roadmap that reaches both ends. Failing those, the
move is posed as one or more queries, which are searched in turn.
"""

import dataclasses
import itertools
import math

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.angle_wrap import long_ways, shortest_ways, unbounded_joints
from ur5e_ik.motion.goal_poses import goal_pose
from ur5e_ik.motion.move_j import joint_goal, joint_segment
from ur5e_ik.motion.moves import PLANNING_TIME, MoveJ, is_to_joints
from ur5e_ik.motion.path import MIN_TRAVEL, Path
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.tilt import tilts
from ur5e_ik.motion.tool_task import ToolTask, task_of
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.planning.sampling.path_finder import (
    PathFinder,
    Query,
    check_ends,
    find_curve,
    joint_space_state,
    no_path_error,
)
from ur5e_ik.robot import wrapped_branches
from ur5e_ik.scene.obstacles import Cloud
from ur5e_ik.scene.workcell import Workcell

# The fraction of max_tilt that a path may use. The rest is for the spline between the points that are checked.
_TILT_FRACTION = 0.95

# Backing out of a margin.
_BACK_OUT_CLEARANCE = 0.005  # m
_BACK_OUT_ITERATIONS = 10
_BACK_OUT_DAMPING = 1e-4  # m^2/rad^2
_BACK_OUT_LIMIT_MARGIN = 1e-3  # rad inside the joint limits
_MAX_OVERSHOOT = 1e-4  # rad beyond a joint limit; from further out, a curve's first row would be outside too
_BACK_OUT_ROWS = 20  # at which its line is checked

# m, tried in turn. A camera's points jitter, so a path that grazed one cloud would be blocked by the next.
_CLOUD_ROOMS = (0.03, 0.015, 0.007)

# The solutions of a pose.
_MAX_GOALS = 24
_WRAPPED_JOINTS = 2  # this many joints, from the base on, may also go the long way round
_IK_SEEDS = 32  # for an arm without a closed form
_IK_SEED_SPREAD = 1.5  # rad
_IK_TOLERANCE = 1e-9  # m and rad


def segment_around_obstacles(cell: Workcell, move: MoveJ, start: SegmentStart) -> Segment:
    """The segment of a MoveJ with `plan_around` or `max_tilt`. Raises MoveError if no way is found."""
    nearest = joint_goal(cell, move, start)
    if np.abs(nearest - start.joints).max() <= MIN_TRAVEL:
        return joint_segment(move, nearest, None)

    roomy = _with_room_around_clouds(cell, start.joints, nearest)
    if roomy is None:
        return _segment_to(cell, move, start, nearest)
    seconds = move.planning_time or PLANNING_TIME
    half_as_long = dataclasses.replace(move, planning_time=0.5 * seconds)
    for world in (roomy, cell):
        try:
            return dataclasses.replace(_segment_to(world, half_as_long, start, nearest), move=move)
        except MoveError as error:
            if error.code != Code.NO_PATH:
                raise
    raise no_path_error(seconds)


def _with_room_around_clouds(cell: Workcell, start: np.ndarray, goal: np.ndarray) -> Workcell | None:
    """The workcell with its clouds grown by as much as the ends allow. None if it has none, or there is no room."""
    clouds = [solid for solid in cell.world.solids if isinstance(solid, Cloud)]
    for room in _CLOUD_ROOMS if clouds else ():
        grown = [dataclasses.replace(cloud, values=(cloud.values[0] + room,)) for cloud in clouds]
        roomy = cell.with_world(cell.world.changed(grown))
        if roomy.query.violations(goal):
            continue
        if not roomy.query.violations(start) or not roomy.query.violations(_back_out(roomy, start)):
            return roomy
    return None


def _segment_to(cell: Workcell, move: MoveJ, start: SegmentStart, nearest: np.ndarray) -> Segment:
    """Along the line to `nearest` if that serves, and otherwise by the roadmap or by a search."""
    tilt_limit = math.inf
    is_line_upright = True
    if move.max_tilt:
        line_tilts = tilts(cell.robot, Path.line(start.joints, nearest).joints)
        tilt_limit = _path_tilt_limit(move.max_tilt, line_tilts[-1])
        is_line_upright = line_tilts.max() <= tilt_limit
    if is_line_upright and not cell.keep_outs.is_surely_blocked(start.joints, nearest):
        line = Path.line(start.joints, nearest)
        if not cell.keep_outs.first_violation(line.joints):
            return joint_segment(move, nearest, line)

    if cell.settings.roadmap and not move.max_tilt and cell.keep_outs.are_free(np.array([start.joints, nearest])).all():
        from ur5e_ik.planning.convex.workcell_roadmap import joints_by_roadmap  # few controllers have one

        by_roadmap = joints_by_roadmap(cell, start.joints, _goals(cell, move, start, nearest))
        if by_roadmap is not None:
            return joint_segment(move, by_roadmap[-1], Path(by_roadmap))

    queries = _queries(cell, move, start, nearest, tilt_limit)
    joints = find_curve(queries, move.planning_time, repeatable=start.repeatable).joints
    return joint_segment(move, joints[-1], Path(joints))


def _path_tilt_limit(max_tilt: float, goal_tilt: float) -> float:
    """The tilt in rad that the path is held to: less than `max_tilt`, but more than the goal's."""
    if goal_tilt > max_tilt:
        raise InputError(f"the goal tilts the tool by {goal_tilt:.3g} rad, and max_tilt is {max_tilt:g}")
    return max(_TILT_FRACTION * max_tilt, 0.5 * (goal_tilt + max_tilt))


def _queries(cell: Workcell, move: MoveJ, start: SegmentStart, nearest: np.ndarray, tilt_limit: float) -> list[Query]:
    """The ways to pose the search, most promising first. `nearest` is where the move's line ends."""
    robot = cell.robot
    overshoot = np.maximum(robot.lower - start.joints, start.joints - robot.upper).max()
    if overshoot <= _MAX_OVERSHOOT and cell.query.violations(start.joints):
        lead = joint_space_state(start.joints)
        search_start = _back_out(cell, start.joints)
    else:
        lead = None
        search_start = start.joints
    check_ends(cell.keep_outs, search_start, nearest)
    goals = _goals(cell, move, start, nearest)

    queries = []
    if move.max_tilt:
        from ur5e_ik.planning.charts.tilt_searches import cone_chart, upright_query  # few controllers need charts

        # One branch's chart is quick however small the tilt. Joint space reaches the other branches, and any arm.
        if lead is None and cell.is_ur and (upright := upright_query(cell, start.joints, goals, tilt_limit, move.seed)):
            queries.append(upright)
        chart = cone_chart(cell, start.joints, tilt_limit)
    else:
        chart = CompiledChart(robot.lower, robot.upper)
    # The long ways round are a search of their own, so that no joint spins where the short way can be found.
    for group in (goals, long_ways(nearest, start.joints, unbounded_joints(cell.multibody))):
        if group:
            finder = PathFinder(cell.keep_outs, chart, move.seed, lead)
            queries.append(Query(finder, joint_space_state(search_start), [joint_space_state(q) for q in group]))
    return queries


def _back_out(cell: Workcell, start: np.ndarray) -> np.ndarray:
    """Joints near these that are clear, and that a line reaches without getting worse; or these, if there are none.

    It takes damped least-squares steps that push each part of the arm out to a small clearance.
    """
    lower = cell.robot.lower + _BACK_OUT_LIMIT_MARGIN
    upper = cell.robot.upper - _BACK_OUT_LIMIT_MARGIN
    q = start
    for _ in range(_BACK_OUT_ITERATIONS):
        distances, gradients = cell.query.part_distances(q[None], _BACK_OUT_CLEARANCE)
        shortfalls = _BACK_OUT_CLEARANCE - distances[0]
        J = gradients[0]
        step = J.T @ np.linalg.solve(J @ J.T + _BACK_OUT_DAMPING * np.eye(len(J)), shortfalls)
        q = np.clip(q + step, lower, upper)
        if not cell.query.violations(q) and not cell.keep_outs.first_violation(np.linspace(start, q, _BACK_OUT_ROWS)):
            return q
    return start


def _goals(cell: Workcell, move: MoveJ, start: SegmentStart, nearest: np.ndarray) -> list[np.ndarray]:
    """The joints at which the move may end, nearest first. For a pose, those are all its clear solutions."""
    if is_to_joints(move):
        return shortest_ways(nearest, start.joints, unbounded_joints(cell.multibody))
    pose = goal_pose(cell, move, move.target, start.origin)
    if task_of(move) is not ToolTask.POSE or cell.orientation_yields:
        pose = cell.robot.fk(nearest)  # with the orientation that was chosen
    clear = []
    for solution in _solutions(cell, pose, start.joints, nearest):
        clear += [q for q in _wraps(cell, solution, start.joints) if not cell.query.violations(q)]
    if not clear:
        return [nearest]
    return sorted(clear, key=lambda q: np.linalg.norm(q - start.joints))[:_MAX_GOALS]


def _solutions(cell: Workcell, pose: np.ndarray, start: np.ndarray, nearest: np.ndarray) -> list[np.ndarray]:
    """Joints that reach a pose, `nearest` among them: on every branch of a UR arm, or else from random seeds."""
    robot = cell.robot
    if cell.is_ur:
        solutions = list(wrapped_branches(robot, pose, start).values())
        if not any(np.allclose(q, nearest) for q in solutions):  # near a singularity, the branches can lack it
            solutions.append(nearest)
        return solutions

    is_unbounded = unbounded_joints(cell.multibody)
    solutions = [nearest]
    for seed in start + np.random.default_rng(0).normal(0.0, _IK_SEED_SPREAD, (_IK_SEEDS, len(start))):
        found = robot.ik(pose, seed, _IK_TOLERANCE, restarts=0)
        if found.converged:
            solutions.append(shortest_ways(found.q, start, is_unbounded)[0])
    return solutions


def _wraps(cell: Workcell, q: np.ndarray, start: np.ndarray) -> list[np.ndarray]:
    """The posture `q`, with each of its first revolute joints either as it is, or reached the other way round."""
    turns = [[0.0] for _ in q]
    for joint in range(min(_WRAPPED_JOINTS, len(q))):
        if cell.multibody.periodic[joint]:
            turns[joint] = sorted([0.0, math.copysign(math.tau, start[joint] - q[joint])])
    return [q + np.array(turn) for turn in itertools.product(*turns)]
