"""What tracking needs to know of an arm's shape: its elbow, and how far it reaches."""

import itertools
import math

import numpy as np

from ur5e_ik.robot import Robot
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.tracking.tracker import Tracker

_MAX_ELBOW_CANDIDATES = 128  # all of them, up to 66 joints


def make_tracker(cell: Workcell, governor: Governor) -> Tracker:
    centre = np.eye(4)
    centre[:3, 3], reach = cell.multibody.reach
    return Tracker(governor, *_find_elbow(cell.robot), centre, 2.0 * reach)


def _find_elbow(robot: Robot) -> tuple[int, float]:
    """The joint between the two longest links, and its angle when they are in line; -1 if that is no singularity."""
    count = len(robot.joint_names)
    centres = robot.joint_centres(robot.neutral)
    if count < 6 or len(centres) != count + 1:
        return -1, 0.0
    axes = robot.jacobian(robot.neutral)[3:].T
    candidates = []
    for joint, span in itertools.product(range(1, count - 1), (1, 2)):
        axis, centre = axes[joint], centres[joint]
        inner = np.cross(axis, centre - centres[max(joint - span, 0)])
        outer = np.cross(axis, centres[joint + span] - centre)
        straight = robot.neutral[joint] + math.atan2(axis @ np.cross(outer, inner), outer @ inner)
        candidates.append((float(min(np.linalg.norm(inner), np.linalg.norm(outer))), joint, straight))
    for length, joint, straight in sorted(candidates, reverse=True)[:_MAX_ELBOW_CANDIDATES]:
        postures = np.random.default_rng(0).uniform(-2.0, 2.0, (6, count))
        postures[:, joint] = straight
        if length > 0.05 and all(np.linalg.svd(robot.jacobian(q), compute_uv=False)[5] < 0.005 for q in postures):
            return joint, straight
    return -1, 0.0
