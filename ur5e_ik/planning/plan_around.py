"""The path of a MoveJ that may leave its line."""

import itertools
import math

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.ik.angle_wrap import long_ways, shortest_ways, unbounded_joints
from ur5e_ik.ik.goals import AxisGoal, goal_rows
from ur5e_ik.motion.goal_poses import goal_pose
from ur5e_ik.motion.move_j import joint_goal, joint_segment
from ur5e_ik.motion.moves import MoveJ, State
from ur5e_ik.motion.path import MIN_TRAVEL, Path
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.planning.charts.chart import Upright, tilts
from ur5e_ik.planning.charts.compiled_charts import ConeChart
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.planning.sampling.path_finder import PathFinder, check_ends, find_curve
from ur5e_ik.robot import wrapped_branches
from ur5e_ik.scene.workcell import Workcell

_TILT_USED = 0.95
_OUTSIDE, _STEPS_OUT = 0.005, 10
_MAX_GOALS = 24
_NUMERICAL_GOALS = 32


def segment_around_obstacles(cell: Workcell, move: MoveJ, begin: SegmentStart, *, repeatable: bool) -> Segment:
    start = begin.joints
    origin = begin.origin
    nearest = joint_goal(cell, move, start, origin)
    if np.abs(nearest - start).max() <= MIN_TRAVEL:
        return joint_segment(move, nearest, None)
    line, robot = Path.line(start, nearest), cell.robot
    tilt = tilts(robot, line.joints) if move.max_tilt else np.zeros(1)
    if tilt[-1] > move.max_tilt:
        raise InputError(f"the goal tilts the tool by {tilt[-1]:.3g} rad, and max_tilt is {move.max_tilt:g}")
    # The rest of the limit is for the spline between the points that are checked.
    limit = max(_TILT_USED * move.max_tilt, 0.5 * (tilt[-1] + move.max_tilt))
    if tilt.max() <= limit and not cell.keep_outs.first_violation(line.joints):
        return joint_segment(move, nearest, line)
    lead = np.r_[start, start] if cell.query.violations(start) else None
    outside = start if lead is None else _way_out(cell, start)
    check_ends(cell.keep_outs, outside, nearest)

    goals, problems = _goals(cell, move, start, origin, nearest), []
    compiled_chart = CompiledChart(robot.lower, robot.upper)
    if move.max_tilt:
        # One branch's chart is quick however small the tilt. Joint space reaches the other branches, and any arm.
        if lead is None and cell.is_ur and robot.branch_of(goals[0]) == robot.branch_of(start):
            chart = Upright(robot, start, limit)
            ends = [
                np.r_[chart.coordinates(q), q] for q in (start, *goals) if robot.branch_of(q) == robot.branch_of(start)
            ]
            problems.append((PathFinder(cell.keep_outs, chart._mapping(6), move.seed), ends[0], ends[1:]))
        upright = goal_rows(
            cell.multibody, [AxisGoal(str(cell.multibody.tip_link), (0, 0, 1), robot.fk(start)[2, :3])]
        )[0]
        compiled_chart = ConeChart(robot.lower, robot.upper, robot, upright, limit)
    # The long ways round are a search of their own, so that no joint spins where the short way can be found.
    for group in (goals, long_ways(nearest, start, unbounded_joints(cell.multibody))):
        if group:
            finder = PathFinder(cell.keep_outs, compiled_chart, move.seed, lead)
            problems.append((finder, np.r_[outside, outside], [np.r_[q, q] for q in group]))
    joints = find_curve(problems, move.planning_time, repeatable=repeatable).joints
    return joint_segment(move, joints[-1], Path(joints))


def _way_out(cell: Workcell, start: np.ndarray) -> np.ndarray:
    """Joints near these that are clear, and that a line reaches without getting worse; or these, if there are none."""
    q = start
    for _ in range(_STEPS_OUT):
        (distances,), (gradients,) = cell.query.part_distances(q[None], _OUTSIDE)
        step = gradients.T @ np.linalg.solve(
            gradients @ gradients.T + 1e-4 * np.eye(len(distances)), _OUTSIDE - distances
        )
        q = np.clip(q + step, cell.robot.lower + 1e-3, cell.robot.upper - 1e-3)
        if not (cell.query.violations(q) or cell.keep_outs.first_violation(np.linspace(start, q, 20))):
            return q
    return start


def _goals(cell: Workcell, move: MoveJ, start: np.ndarray, origin: np.ndarray, nearest: np.ndarray) -> list[np.ndarray]:
    """For a pose, every clear solution, nearest first. The first joints may also go the long way round."""
    robot = cell.robot
    is_unbounded = unbounded_joints(cell.multibody)
    if isinstance(move.target, State) or np.ndim(move.target) != 2:
        return shortest_ways(nearest, start, is_unbounded)
    pose = goal_pose(cell, move, move.target, origin)
    if cell.is_ur:
        solutions = list(wrapped_branches(robot, pose, start).values())
        if not any(np.allclose(q, nearest) for q in solutions):  # near a singularity, the branches can lack it
            solutions.append(nearest)
    else:
        seeds = start + np.random.default_rng(0).normal(0.0, 1.5, (_NUMERICAL_GOALS, len(start)))
        found = (robot.ik(pose, seed, 1e-9, restarts=0) for seed in seeds)
        solutions = [nearest, *(shortest_ways(each.q, start, is_unbounded)[0] for each in found if each.converged)]
    wound = []
    for q in solutions:
        turns = [
            (0.0, math.copysign(math.tau, start[i] - q[i]) * cell.multibody.periodic[i]) for i in range(len(q))[:2]
        ]
        wound += [q + np.pad(turn, (0, len(q) - len(turn))) for turn in sorted(set(itertools.product(*turns)))]
    clear = [q for q in wound if not cell.query.violations(q)]
    return sorted(clear, key=lambda q: np.linalg.norm(q - start))[:_MAX_GOALS] or [nearest]
