"""Finds an arm's elbow, and makes a tracker that knows it."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.robot import Robot
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.tracking.lever_arm import lever_arm
from ur5e_ik.tracking.tracker import Tracker

_MAX_GOAL_DISTANCE = 2.0  # times the arm's reach
_MIN_JOINTS = 3  # an elbow has a joint to either side
_MAX_CANDIDATES = 128  # all of them, up to 66 joints
_MIN_LINK_LENGTH = 0.05  # m
_REMEMBERED_ROBOTS = 64
# A straight elbow is a singularity if the Jacobian's least singular value is below this in each of some postures.
_SINGULAR = 0.005
_POSTURES = 6
_POSTURE_RANGE = 2.0  # rad, either way


class Elbow(NamedTuple):
    """A joint that may be the elbow. The best has the longest links, so the fields are in the order of comparison."""

    link_length: float  # m; the shorter of its two links, across its axis
    joint: int
    straight_angle: float  # rad; where those links are in line


_NO_ELBOW = Elbow(0.0, -1, 0.0)


def make_tracker(cell: Workcell, governor: Governor) -> Tracker:
    """A tracker for the workcell's robot, which issues its commands through `governor`."""
    elbow = find_elbow(cell.robot) or _NO_ELBOW
    position, reach = cell.multibody.reach
    centre = np.eye(4)
    centre[:3, 3] = position
    max_distance = _MAX_GOAL_DISTANCE * reach
    return Tracker(
        governor, elbow.joint, elbow.straight_angle, centre, max_distance, lever_arm(cell), cell.orientation_yields
    )


@functools.lru_cache(maxsize=_REMEMBERED_ROBOTS)  # a robot never changes, and each reset of a controller asks
def find_elbow(robot: Robot) -> Elbow | None:
    """The joint between the two longest links that make the arm singular when they are in line, if there is one."""
    for candidate in sorted(_candidates(robot), reverse=True)[:_MAX_CANDIDATES]:
        if candidate.link_length > _MIN_LINK_LENGTH and _is_singular_when_straight(robot, candidate):
            return candidate
    return None


def _candidates(robot: Robot) -> list[Elbow]:
    """Each inner joint, with links to its neighbours, and with links past them: a link may have a roll joint in it."""
    count = len(robot.joint_names)
    centres = robot.joint_centres(robot.neutral)
    if count < _MIN_JOINTS or len(centres) != count + 1:
        return []
    axes = robot.jacobian(robot.neutral)[3:].T
    candidates = []
    for joint, span in itertools.product(range(1, count - 1), (1, 2)):
        axis = axes[joint]
        inner = np.cross(axis, centres[joint] - centres[max(joint - span, 0)])
        outer = np.cross(axis, centres[joint + span] - centres[joint])
        link_length = float(min(np.linalg.norm(inner), np.linalg.norm(outer)))
        straight_angle = robot.neutral[joint] + math.atan2(axis @ np.cross(outer, inner), outer @ inner)
        candidates.append(Elbow(link_length, joint, straight_angle))
    return candidates


def _is_singular_when_straight(robot: Robot, elbow: Elbow) -> bool:
    postures = np.random.default_rng(0).uniform(-_POSTURE_RANGE, _POSTURE_RANGE, (_POSTURES, len(robot.joint_names)))
    postures[:, elbow.joint] = elbow.straight_angle
    rows = 3 if len(robot.joint_names) == _MIN_JOINTS else 6  # three joints all go to the position
    return all(np.linalg.svd(robot.jacobian(q)[:rows], compute_uv=False)[-1] < _SINGULAR for q in postures)
