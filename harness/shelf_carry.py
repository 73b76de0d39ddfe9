"""Two iiwas carry a box between the boards of a shelf unit: 14 joints, on a chart of 7 + 1 coordinates.

    arms = two_iiwas()  # the chart, with its scene
    start, goal = (arms.coordinates(POSTURES[name]) for name in ("low", "high"))

The arms stand side by side and face the unit, and their flanges press on the box's ends.
"""

import itertools

import numpy as np
from oracle import Oracle, xyz_rpy
from support import IIWA

from ur5e_ik import Robot
from ur5e_ik.planning import TwoArms

MOUNTS = [(0, 0.38, 0, 0, 0, 0), (0, -0.38, 0, 0, 0, 0)]  # the leader's, and the follower's
BOX_LENGTH = 0.36  # m, from flange to flange
BOX = {"box": [0, 0, BOX_LENGTH / 2, 0.12, 0.12, BOX_LENGTH - 0.02]}  # in the leader's flange
SHELF_UNIT = {
    "table": [0.3, 0, -0.03, 2.4, 2.4, 0.05],
    **{f"board {number}": [0.71, 0, height, 0.34, 1.3, 0.016] for number, height in enumerate((0.36, 0.66, 0.96))},
    "left side": [0.71, 0.658, 0.484, 0.34, 0.016, 0.968],
    "right side": [0.71, -0.658, 0.484, 0.34, 0.016, 0.968],
    "back": [0.888, 0, 0.484, 0.016, 1.332, 0.968],
}
# The box's centre as x and z in m, and the leader's arm angle in rad. The follower's posture is the mirror image.
PLACES = {
    "front": (0.42, 0.5, -1.1),
    "low": (0.62, 0.18, -1.3),
    "middle": (0.62, 0.5, -1.1),
    "high": (0.62, 0.8, -0.9),
}
BRANCH = (1, -1, 1)  # the leader's
MIRROR = np.array([-1, 1, -1, 1, -1, 1, -1])
ARM = Robot.from_urdf(IIWA)


def posture(x, z, psi):
    """All 14 joints, with the box level and its centre at x and z."""
    flange = xyz_rpy([x, BOX_LENGTH / 2 - MOUNTS[0][1], z, -np.pi / 2, 0, np.pi])
    leader = ARM.ik_all_batch([flange], psi=psi)[0, ARM.BRANCHES.index(BRANCH)]
    return np.r_[leader, MIRROR * leader]


POSTURES = {name: posture(*place) for name, place in PLACES.items()}
CARRIES = list(itertools.permutations(("low", "middle", "high"), 2))


def two_iiwas(**options):
    """The chart. `options` are more of `TwoArms`' keywords, such as `reachability` and `regularisation`."""
    return TwoArms([ARM, ARM], MOUNTS, POSTURES["front"], held_boxes=BOX, keep_out_boxes=SHELF_UNIT, **options)


def grip_error(rows):
    """How far any element of the flanges' pose to each other gets from its value at "front", by independent FK."""
    halves = np.split(np.vstack([POSTURES["front"], rows]), 2, axis=1)
    hands = [xyz_rpy(mount) @ Oracle(IIWA).fk(ARM.joint_names, q) for mount, q in zip(MOUNTS, halves, strict=True)]
    grips = np.linalg.solve(*hands)
    return abs(grips - grips[0]).max()
