"""The solution that is nearest to a seed, near singularities too.

There, a solver's own solutions can all be far from a seed that is at the pose or just beside it: rounding and
calibration move them a long way, and a numerical solve that is slow to converge is given up.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.ik.angle_wrap import shortest_ways
from ur5e_ik.ik.robot_base import RobotBase
from ur5e_ik.numerics.poses import pose_distance

# Distances between poses are in m and rad.
_ROUNDING = 2e-7  # of a pose in float32
_EXACT = 1e-10
_BESIDE = 0.1
# In rad for each m or rad of the tool. Joints that move by more than the first may have missed a nearer solution.
# Those that move by more than the second may be following the rounding of the pose.
_SUSPECT_GAIN = 3.0
_SINGULAR_GAIN = 1000.0
_MIN_SAVING = 1e-3  # rad; for less, a given solution is kept, since it may be more exact
_ITERATIONS = 300
_NUDGES = (0.01, -0.01, 0.05, -0.05)  # rad
_MAX_REFINEMENT = 0.02  # rad

_NUMERICAL_TOLERANCE = 1e-9
_NUMERICAL_TRIES = 16


def nearest_of(
    arm: RobotBase,
    pose: ArrayLike,
    seed: np.ndarray,
    solutions: Iterable[np.ndarray],
    accepts: Callable[[np.ndarray], bool],
    *,
    is_complete: bool = False,
) -> np.ndarray | None:
    """The acceptable one of `solutions` that is nearest to `seed`, or a nearer one that they lack. None if none is.

    `is_complete` says that they are all the exact solutions that there are.
    """
    seed_values = seed.tolist()

    def distance(q: np.ndarray) -> float:
        return math.dist(q.tolist(), seed_values)

    nearest = next(filter(accepts, sorted(solutions, key=distance)), None)
    joint_travel = math.inf if nearest is None else distance(nearest)
    tool_travel = math.hypot(*pose_distance(arm.fk(seed), pose))
    if tool_travel <= _ROUNDING:
        is_at_pose = joint_travel > _SINGULAR_GAIN * tool_travel and accepts(seed)
        return seed.copy() if is_at_pose else nearest
    if not (tool_travel <= _BESIDE and joint_travel > max(_SUSPECT_GAIN * tool_travel, _MIN_SAVING)):
        return nearest

    for start in [seed] if is_complete else [seed, *_nudged(arm, seed)]:
        q = _descend(arm, pose, start)
        if q is not None and distance(q) < joint_travel - _MIN_SAVING and accepts(q):
            nearest = q
            joint_travel = distance(q)
    return nearest


def nearest_numerical(
    arm: RobotBase, pose: np.ndarray, seed: np.ndarray, is_unbounded: np.ndarray, keep_out: DistanceQuery | None
) -> np.ndarray | None:
    """For any arm: the nearest to `seed` of several solutions within the limits and clear of `keep_out`, or None."""
    found = [arm.ik(pose, seed, _NUMERICAL_TOLERANCE, keep_out=keep_out)]
    if found[0].converged:
        nearby = seed + np.random.default_rng(0).normal(0.0, 1.0, (_NUMERICAL_TRIES, len(seed)))
        found += [arm.ik(pose, q, _NUMERICAL_TOLERANCE, restarts=0, rest=seed, keep_out=keep_out) for q in nearby]
    solutions = [solution.q for solution in found if solution.converged]
    if is_unbounded.any():
        solutions = [shortest_ways(q, seed, is_unbounded)[0] for q in solutions]

    def accepts(q: np.ndarray) -> bool:
        return arm.is_safe(q, () if keep_out is None else keep_out)

    return nearest_of(arm, pose, seed, solutions, accepts)


def _nudged(arm: RobotBase, seed: np.ndarray) -> list[np.ndarray]:
    """Joints to either side of the nearest singularity, where the seed itself may have no slope to go down."""
    weakest = np.linalg.svd(arm.jacobian(seed), full_matrices=False)[2][-1]
    return [seed + nudge * weakest for nudge in _NUDGES]


def _descend(arm: RobotBase, pose: ArrayLike, start: np.ndarray) -> np.ndarray | None:
    """The first solution downhill from `start`. It is exact, unless only a long way would remove the rounding."""
    # Without limits, or a step just past one would come back in a whole turn away.
    rough = arm.ik(pose, start, _ROUNDING, iterations=_ITERATIONS, restarts=0, limits=False)
    if not rough.converged:
        return None
    exact = arm.ik(pose, rough.q, _EXACT, iterations=_ITERATIONS, restarts=0, limits=False)
    q = exact.q if np.abs(exact.q - rough.q).max() <= _MAX_REFINEMENT else rough.q
    limited = np.clip(q, arm.lower, arm.upper)
    if np.array_equal(limited, q):
        return q
    # With spare joints, or to within rounding, there may be a solution on the limit.
    on_limit = arm.ik(pose, limited, _ROUNDING, iterations=_ITERATIONS, restarts=0)
    return on_limit.q if on_limit.converged else None
