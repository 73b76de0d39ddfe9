"""Seeded problems for constrained motion. Each is the two ends of a random valid path, so it can be solved."""

import numpy as np
from oracle import xyz_rpy
from problems import SHELVES, free_joints
from scipy.spatial.transform import Rotation
from support import pose

from ur5e_ik.planning import Grasps, Scene, TwoArms
from ur5e_ik.scene.scene import workcell_of

MOUNTS = [(0, 0.65, 0, 0, 0, 0), (0, -0.65, 0, 0, 0, 0)]
BETWEEN = {
    "table": [0, 0, -0.03, 3, 3, 0.05],
    "hurdle": [0, 0, 0.17, 0.04, 0.7, 0.34],
    "beam": [0, 0, 0.8, 0.1, 0.7, 0.1],
}
BOX = {"box": [0, 0, 0.08, 0.34, 0, 0.08, 0.06]}
OPEN_GRIPPER = {"tool0": [[0, 0, 0, 0, 0, 0.04, 0.04], [-0.06, 0, 0.07, 0.06, 0, 0.07, 0.02]]}
OPEN_GRIPPER["tool0"] += [[x, 0, 0.07, x, 0, 0.16, 0.008] for x in (-0.065, 0.065)]

LEG_STEPS = 100
LINE_STEPS = 60
MAX_JUMP = 0.05  # rad in a step; more is a singularity
ROOM = 0.004  # m that the random paths keep clear


def tilt_of(poses):
    up = poses[:, :3, :3] @ (poses[0, :3, :3].T @ (0, 0, 1))
    return np.arccos(up[:, 2].clip(-1, 1))


def _clearances(scene, rows, far):
    """`scene.clearance` of each row, but at most `far`, which spares the exact distance to all that is further."""
    return workcell_of(scene).query.part_distances(rows, far)[0].min(axis=1)


def _follow(place, points, q):
    """The joints at rows of coordinates, wound on from `q`, up to the first that is out of reach."""
    rows = place(points)
    rows = rows[: _count_leading(np.isfinite(rows).all(axis=1))]
    return np.unwrap(np.vstack([q, rows]), axis=0)[1:]


def _count_leading(truths):
    return int(np.logical_and.accumulate(truths).sum())


def _wander(scene, place, y, q, scale, rng, legs=60):
    """Straight legs in random directions, each until just before something stops it. Yields where each ends."""
    for _ in range(legs):
        points = y + np.outer(np.arange(1, LEG_STEPS + 1), scale * rng.normal(size=len(y)))
        rows = _follow(place, points, q)
        is_near = abs(np.diff(np.vstack([q, rows]), axis=0)).max(axis=1) <= MAX_JUMP
        rows = rows[: _count_leading(is_near & scene.is_free(rows))]
        if count := _count_leading(_clearances(scene, rows, ROOM) >= ROOM):
            y, q = points[count - 1], rows[count - 1]
        yield y, q


def _is_blocked(scene, place, start, goal):
    """Both the line in joint space and the line in the coordinates."""
    (y0, q), (y1, end) = start, goal
    if _clearances(scene, np.linspace(q, end, LINE_STEPS), ROOM).min() > 0:
        return False
    rows = _follow(place, np.linspace(y0, y1, LINE_STEPS), q)
    return len(rows) < LINE_STEPS or _clearances(scene, rows, ROOM).min() < 0


def _ends(scene, place, first, scale, rng):
    assert scene.violation(first[1]) is None
    ends = list(_wander(scene, place, *first, scale, rng))
    return next(((ends[9][1], end[1]) for end in ends[:20:-1] if _is_blocked(scene, place, ends[9], end)), None)


def upright_problems(scene, rng):
    """The tool is turned at random, and the path that made the problem does not tilt it at all."""
    robot = scene.robot
    while True:
        q = free_joints(scene, rng, 0.005)
        level, branch = robot.fk(q), robot.branch_of(q)

        def place(points, level=level, branch=branch):
            cosines = np.cos(points[:, 3:])
            sines = np.sin(points[:, 3:])
            X = np.tile(level, (len(points), 1, 1))
            X[:, 0] = cosines * level[0] - sines * level[1]
            X[:, 1] = sines * level[0] + cosines * level[1]
            X[:, :3, 3] = points[:, :3]
            return robot.ik_all_batch(X)[:, robot.BRANCHES.index(branch)]

        if ends := _ends(scene, place, (np.r_[level[:3, 3], 0], q), np.array([3, 3, 3, 6]) * 1e-3, rng):
            yield ends


def two_arms(arm, **parameters):
    """Both hands point down, 0.34 m apart, at the ends of a box."""
    hands = [pose((0.35, -0.48, 0.2)), pose((0.35, 0.48, 0.2))]
    seeds = [[pan, -1.3, 2, -2.3, -1.57, 0] for pan in (-1.2, 0.7)]
    joints = [arm.ik_nearest(hand, seed) for hand, seed in zip(hands, seeds, strict=True)]
    return TwoArms([arm, arm], MOUNTS, joints, held_objects=BOX, **parameters), np.ravel(joints)


def two_arm_problems(arms, first, rng):
    grip = np.linalg.inv(arms.leader.fk(first[:6])) @ arms.follower.fk(first[6:])
    slot = arms.follower.BRANCHES.index(arms.follower.branch_of(first[6:]))

    def place(points):
        return np.hstack([points, arms.follower.ik_all_batch(arms.leader.fk_batch(points) @ grip)[:, slot]])

    while True:
        ends = _ends(arms.scene, place, (first[:6], first), 0.005, rng)
        if ends and abs(ends[0] - ends[1]).max() < np.pi:  # the leader's joints then say all about the goal
            yield ends


def mug_targets(arm, rng):
    """A scene with a mug in the grasp of some clear joints, the ways to hold it, and its pose.

    The mug is an octagonal prism around a cylinder of radius 0.0405 m and length 0.09 m, with a box for a handle.
    """
    shelves = Scene(arm, keep_out_boxes=SHELVES, link_capsules=OPEN_GRIPPER, keep_out_margin=0.001)
    while True:
        X = arm.fk(q := free_joints(shelves, rng)) @ xyz_rpy([0, 0, 0.15, 0, 0, 0])
        pieces = [(xyz_rpy([0, 0, 0, 0, 0, k * np.pi / 4]), (0.081, 0.0336, 0.09)) for k in range(4)]
        pieces.append((xyz_rpy([0, 0.055, 0, 0, 0, 0]), (0.015, 0.03, 0.06)))
        mug = {
            f"mug {k}": [*(X @ place)[:3, 3], *size, *Rotation.from_matrix((X @ place)[:3, :3]).as_euler("xyz")]
            for k, (place, size) in enumerate(pieces)
        }
        scene = Scene(arm, keep_out_boxes={**SHELVES, **mug}, link_capsules=OPEN_GRIPPER, keep_out_margin=0.001)
        if scene.violation(q) is None:
            yield scene, Grasps.cylinder(X, depth=0.15, slide=0.02, tilt=np.pi, roll=np.pi), X


def holds_mug(scene, X, q):
    offset = np.linalg.solve(X, scene.robot.fk(q) @ (0, 0, 0.15, 1))
    return (
        abs(offset[:2]).max() < 1e-4
        and abs(offset[2]) < 0.0201
        and abs(q).max() <= np.pi
        and scene.clearance(q) > -1e-5
    )
