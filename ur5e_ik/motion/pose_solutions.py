"""The joints at which a MoveJ to a pose ends, for any number of joints and whatever part of the pose counts."""

import numpy as np

from ur5e_ik.ik.angle_wrap import shortest_ways, unbounded_joints
from ur5e_ik.motion.guides import yielding_guide
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.path import Path
from ur5e_ik.motion.tool_curve import ToolCurve
from ur5e_ik.motion.tool_ik import ToolIk, with_axis_of, with_margins
from ur5e_ik.motion.tool_task import ToolTask, task_of
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.scene.workcell import Workcell

_RANDOM_SEED_COUNT = 16
_RANDOM_SEED_SPREAD = 1.0  # rad or m; the standard deviation around the start
_RESTARTS = 100
# Among orientations that yield, 1 rad of the joints' travel counts as so many rad of the tool's error.
_TRAVEL_COST = 0.1
_SPIN_ROUNDS = 3  # in which the free spin of a goal is taken from the last solution


def solution_for(
    cell: Workcell, move: Move, pose: np.ndarray, start: np.ndarray, rest: np.ndarray, *, safe: bool = True
) -> np.ndarray | None:
    """The joints near `start` for the move's goal `pose`, or None. If `safe`, they are clear of the keep-outs."""
    task = task_of(move)
    nearest = nearest_for(cell, task, pose, start, safe=safe)
    if nearest is None:
        may_yield = cell.orientation_yields and task is not ToolTask.POSITION
        return _yielding_solution(cell, move, pose, start, safe) if may_yield else None
    if len(start) > task and safe:
        return _toward_rest(cell, task, pose, start, nearest, rest)
    return nearest


def nearest_for(
    cell: Workcell, task: ToolTask, pose: np.ndarray, start: np.ndarray, *, safe: bool
) -> np.ndarray | None:
    """The joints nearest to `start` that meet the task exactly, or None."""
    if task is ToolTask.POSE:
        return cell.nearest_solution(pose, start, safe=safe)
    ik = ToolIk(cell.robot, task, cell.query if safe else None)
    solutions = _solutions(cell, ik, pose, start)
    return min(solutions, key=lambda q: float(np.linalg.norm(q - start)), default=None)


def orientation_error(move: Move, reached: np.ndarray, goal: np.ndarray) -> float:
    """The angle in rad by which a pose misses as much of the goal's orientation as the move asks for."""
    task = task_of(move)
    if task is ToolTask.POSITION:
        return 0.0
    _, angle = pose_distance(reached, with_axis_of(reached, goal) if task is ToolTask.AXIS else goal)
    return angle


def _solutions(cell: Workcell, ik: ToolIk, pose: np.ndarray, start: np.ndarray) -> list[np.ndarray]:
    """Solutions from `start` and from random seeds, each as near to `start` as its self-motion allows."""
    first = ik.solve(pose, start, rest=start, restarts=_RESTARTS)
    if first is None:
        return []
    offsets = np.random.default_rng(0).normal(0.0, _RANDOM_SEED_SPREAD, (_RANDOM_SEED_COUNT, len(start)))
    found = [first, *(ik.solve(pose, seed, rest=start) for seed in start + offsets)]
    is_unbounded = unbounded_joints(cell.multibody)
    return [shortest_ways(q, start, is_unbounded)[0] for q in found if q is not None]


def _toward_rest(
    cell: Workcell, task: ToolTask, pose: np.ndarray, start: np.ndarray, nearest: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    """The solution `nearest` after a self-motion toward `rest`, which is no longer than the move and blocks no way."""
    ik = ToolIk(with_margins(cell.robot, nearest), task, cell.query)
    rested = ik.toward_rest(pose, nearest, rest, float(np.linalg.norm(nearest - start)))
    if _is_blocked(cell, start, rested) and not _is_blocked(cell, start, nearest):
        return nearest
    return rested


def _is_blocked(cell: Workcell, start: np.ndarray, end: np.ndarray) -> bool:
    return not np.allclose(start, end) and bool(cell.keep_outs.first_violation(Path.line(start, end).joints))


def _yielding_solution(
    cell: Workcell, move: Move, pose: np.ndarray, start: np.ndarray, safe: bool
) -> np.ndarray | None:
    """Joints that reach the position, with the orientation as near as it can be without a long way round."""
    robot = cell.robot
    if move.keep_orientation:  # end as a MoveL would, so that going back undoes it
        X_start = robot.fk(start)
        guide = yielding_guide(cell, move, start, ToolCurve(X_start, twist_between(X_start, pose)))
        if guide is not None and not (safe and cell.query.violations(guide[-1])):
            return guide[-1]

    for limited in (with_margins(robot, start, keeps_elbow_bent=True), robot):
        ik = ToolIk(limited, ToolTask.POSITION, cell.query if safe else None)
        solutions = _solutions(cell, ik, pose, start)
        if solutions:
            break

    def turned(q: np.ndarray) -> np.ndarray:
        if task_of(move) is ToolTask.POSE:
            return ik.toward_orientation(pose, q)
        for _ in range(_SPIN_ROUNDS):
            q = ik.toward_orientation(with_axis_of(robot.fk(q), pose), q)
        return q

    def cost(q: np.ndarray) -> float:
        return orientation_error(move, robot.fk(q), pose) + _TRAVEL_COST * float(np.linalg.norm(q - start))

    return min(map(turned, solutions), key=cost, default=None)
