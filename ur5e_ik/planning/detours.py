"""The path of a MoveJ that may leave its line."""

import itertools
import math

import numpy as np

from ur5e_ik.errors import MoveError
from ur5e_ik.kernels.walk import Mapping
from ur5e_ik.motion.cell import Cell
from ur5e_ik.motion.legs import Leg, goal_pose, joint_goal, joint_leg
from ur5e_ik.motion.moves import PLANNING_TIME, MoveJ, State
from ur5e_ik.motion.path import SHORTEST, Path
from ur5e_ik.planning.search import Pathfinder

_MOST_GOALS = 24
_NUMERICAL_GOALS = 32


def detour_leg(cell: Cell, move: MoveJ, start: np.ndarray, origin: np.ndarray) -> Leg:
    nearest = joint_goal(cell, move, start, origin)
    if np.abs(nearest - start).max() <= SHORTEST:
        return joint_leg(move, nearest, None)
    line = Path.line(start, nearest)
    if not cell.keep_outs.first_breach(line.joints):
        return joint_leg(move, nearest, line)
    if broken := cell.keep_outs.violation(nearest, "would be"):
        raise MoveError(broken[0], f"at the goal, {broken[1]}")
    if broken := cell.keep_outs.violation(start):
        raise MoveError(broken[0], f"{broken[1]}; back out with a plain move or a setpoint before planning around")
    goals = [np.r_[q, q] for q in _goals(cell, move, start, origin, nearest)]
    finder = Pathfinder(cell.keep_outs, Mapping(cell.robot.lower, cell.robot.upper), move.seed)
    joints = finder.find(np.r_[start, start], goals, move.planning_time or PLANNING_TIME).joints
    return joint_leg(move, joints[-1], Path(joints))


def _goals(cell: Cell, move: MoveJ, start: np.ndarray, origin: np.ndarray, nearest: np.ndarray) -> list[np.ndarray]:
    """For a pose, every clear solution, nearest first. The first joints may also go the long way round."""
    robot = cell.robot
    if isinstance(move.target, State) or np.ndim(move.target) != 2:
        return [nearest]
    pose = goal_pose(cell, move, move.target, origin)
    if cell.is_ur:
        solutions = list(robot._wound_branches(pose, start).values())
    else:
        seeds = start + np.random.default_rng(0).normal(0.0, 1.5, (_NUMERICAL_GOALS, len(start)))
        found = (robot.ik(pose, seed, 1e-9, restarts=0) for seed in seeds)
        solutions = [nearest, *(solution.q for solution in found if solution.converged)]
    wound = []
    for q in solutions:
        turns = [(0.0, math.copysign(math.tau, start[i] - q[i]) * cell.layout.periodic[i]) for i in range(len(q))[:2]]
        wound += [q + np.pad(turn, (0, len(q) - len(turn))) for turn in sorted(set(itertools.product(*turns)))]
    clear = [q for q in wound if not cell.probe.violations(q)]
    return sorted(clear, key=lambda q: np.linalg.norm(q - start))[:_MOST_GOALS] or [nearest]
