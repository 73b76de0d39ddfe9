"""The postures in which an arm reaches a pose."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.robot import Robot, is_ur_arm
from ur5e_ik.scene.workcell import Workcell

_SEARCHES = 12  # from random seeds, for an arm without a closed form
_MAX_SOLUTIONS = 8
_SAME_POSTURE = 0.05  # rad


class Solution(NamedTuple):
    """All of the robot's `joints`, a `name` for them, and in words any `violation` of its keep-outs."""

    name: str
    joints: np.ndarray
    violation: str


def solutions_for(cell: Workcell, hand: str, pose: np.ndarray, q: np.ndarray) -> list[Solution]:
    """Those that put a hand at a 4x4 pose, from the joints `q`. The free ones come first, and then the nearer."""
    arm = cell.hand(hand) if cell.hands else None
    robot = cell.robot if arm is None else arm.chain or cell.of_one_arm(arm, q).robot
    own = q if arm is None else q[arm.joints]
    postures = _by_branch(robot, pose, own) if is_ur_arm(robot) else _by_search(robot, pose, own)
    solutions = [solution_at(cell, name, row if arm is None else arm.among(q, row)) for name, row in postures.items()]
    return sorted(solutions, key=lambda each: (bool(each.violation), np.linalg.norm(each.joints - q)))


def solution_at(cell: Workcell, name: str, joints: np.ndarray) -> Solution:
    violation = cell.keep_outs.violation(joints, "would be")
    return Solution(name, joints, "" if violation is None else violation[1])


def _by_branch(robot: Robot, pose: np.ndarray, q: np.ndarray) -> dict[str, np.ndarray]:
    """Each is named by how it differs from the arm's present branch."""
    present = robot.branch_of(q)
    postures = {}
    for branch in robot.BRANCHES:
        joints = robot.ik_nearest(pose, q, branch=branch)
        if joints is not None:
            flipped = [part for part in branch._fields if getattr(branch, part) != getattr(present, part)]
            postures[f"Flip {', '.join(flipped)}" if flipped else "As the arm is now"] = joints
    return postures


def _by_search(robot: Robot, pose: np.ndarray, q: np.ndarray) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    lower = np.maximum(robot.lower, q - np.pi)
    upper = np.maximum(np.minimum(robot.upper, q + np.pi), lower)
    found: list[np.ndarray] = []
    for seed in (q, *random.uniform(lower, upper, (_SEARCHES, len(q)))):
        answer = robot.ik(pose, seed)
        if answer.converged and all(np.abs(answer.q - other).max() > _SAME_POSTURE for other in found):
            found.append(answer.q)
    found.sort(key=lambda joints: float(np.linalg.norm(joints - q)))
    return {f"Posture {number}": joints for number, joints in enumerate(found[:_MAX_SOLUTIONS], 1)}
