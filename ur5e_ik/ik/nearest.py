"""The IK solution that is nearest to a seed, near singularities too.

There, a solver's own solutions can all be far from a seed that is at the pose or just beside it: rounding and
calibration move them a long way, and a numerical solve that is slow to converge is given up. So when the joints would
move far more than the tool, a nearer solution is looked for by descending from the seed.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.ik.angle_wrap import shortest_ways, wrapped_within
from ur5e_ik.ik.robot_base import RobotBase
from ur5e_ik.ik.self_motion import SelfMotion
from ur5e_ik.numerics.poses import FLOAT32_ROUNDING, checked_pose, pose_distance

# Distances between poses, in m and rad.
_EXACT_TOLERANCE = 1e-10  # of a solution that counts as exact
_MAX_TOOL_TRAVEL = 0.1  # from a seed that is farther from the pose, no nearer solution is looked for

# Ratios of the joints' travel to the tool's, in rad for each m or rad.
_SUSPECT_RATIO = 3.0  # above this, a nearer solution may have been missed
_SINGULAR_RATIO = 1000.0  # above this, the joints may be following the rounding of the pose

_MIN_SAVING = 1e-3  # rad; for less, a given solution is kept, since it may be more exact
_MAX_REFINEMENT = 0.02  # rad; how far the joints may move just to remove the pose's rounding
_MAX_ITERATIONS = 300  # of one descent
_PERTURBATIONS = (0.01, -0.01, 0.05, -0.05)  # rad

# For an arm that has no closed form.
_NUMERICAL_TOLERANCE = 1e-9  # m and rad
_RANDOM_SEED_COUNT = 16
_RANDOM_SEED_SPREAD = 1.0  # rad or m; the standard deviation around the given seed

# For a seven-joint arm.
_PSI_STEPS = np.radians(np.arange(0.0, 360.0, 2.0))  # from the seed's arm angle, when any will do
_PSI_TOLERANCE = 1e-9  # rad or m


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

    `is_complete` says that they are all the exact solutions that there are for `pose`.
    """
    seed_values = seed.tolist()

    def distance_from_seed(q: np.ndarray) -> float:
        return math.dist(q.tolist(), seed_values)

    nearest = next(filter(accepts, sorted(solutions, key=distance_from_seed)), None)
    joint_travel = math.inf if nearest is None else distance_from_seed(nearest)
    tool_travel = math.hypot(*pose_distance(arm.fk(seed), pose))
    if tool_travel <= FLOAT32_ROUNDING:  # the seed is at the pose
        if joint_travel > _SINGULAR_RATIO * tool_travel and accepts(seed):
            return seed.copy()
        return nearest
    is_suspect = tool_travel <= _MAX_TOOL_TRAVEL and joint_travel > max(_SUSPECT_RATIO * tool_travel, _MIN_SAVING)
    if not is_suspect:
        return nearest

    starts = [seed] if is_complete else [seed, *_perturbed(arm, seed)]
    for start in starts:
        q = _descend(arm, pose, start)
        if q is not None and distance_from_seed(q) < joint_travel - _MIN_SAVING and accepts(q):
            nearest = q
            joint_travel = distance_from_seed(q)
    return nearest


def nearest_numerical(
    arm: RobotBase, pose: np.ndarray, seed: np.ndarray, is_unbounded: np.ndarray, keep_out: DistanceQuery | None
) -> np.ndarray | None:
    """The nearest to `seed` of several numerical solutions within the limits and clear of `keep_out`, or None.

    It serves any arm. `is_unbounded` says which joints turn without limits; those go the short way round.
    """
    solutions = []
    first = arm.ik(pose, seed, _NUMERICAL_TOLERANCE, keep_out=keep_out)
    if first.converged:
        solutions.append(first.q)
        offsets = np.random.default_rng(0).normal(0.0, _RANDOM_SEED_SPREAD, (_RANDOM_SEED_COUNT, len(seed)))
        for start in seed + offsets:
            other = arm.ik(pose, start, _NUMERICAL_TOLERANCE, restarts=0, rest=seed, keep_out=keep_out)
            if other.converged:
                solutions.append(other.q)
    if is_unbounded.any():
        solutions = [shortest_ways(q, seed, is_unbounded)[0] for q in solutions]

    def accepts(q: np.ndarray) -> bool:
        return arm.is_safe(q, () if keep_out is None else keep_out)

    return nearest_of(arm, pose, seed, solutions, accepts)


def nearest_on_self_motion(
    arm: RobotBase,
    self_motion: SelfMotion,
    pose: ArrayLike,
    seed: np.ndarray,
    keep_out: DistanceQuery,
    branch_index: int | None,
    psi: float | None,
) -> np.ndarray | None:
    """A seven-joint arm's safe solution that is nearest to `seed`, or None. A branch or a psi of None is any."""
    if not np.isfinite(seed).all():
        return None
    if self_motion.joint is None or branch_index is not None:
        angles = self_motion.psi(seed) + _PSI_STEPS if psi is None else np.array([psi])
        by_branch = arm.ik_all_batch([checked_pose(pose, "pose")] * len(angles), seed, psi=angles)
        rows = by_branch.reshape(-1, len(seed)) if branch_index is None else by_branch[:, branch_index]
    elif psi is not None:
        rows = arm.ik_all(pose, seed, psi=psi)
    else:
        is_unbounded = self_motion.is_angle & np.isinf(arm.lower) & np.isinf(arm.upper)
        return nearest_numerical(arm, checked_pose(pose, "pose"), seed, is_unbounded, keep_out)
    solutions = list(wrapped_within(rows, seed, arm.lower, arm.upper, self_motion.is_angle))

    def is_as_asked(q: np.ndarray) -> bool:
        # At a singularity, the solver's own solution may be labelled as another.
        if any(q is solution for solution in solutions):
            return True
        is_at_psi = psi is None or abs(self_motion.psi_error(q, psi)) <= _PSI_TOLERANCE
        return is_at_psi and (branch_index is None or self_motion.closed_form().branch_index_of(q) == branch_index)

    def accepts(q: np.ndarray) -> bool:
        return not keep_out.violations(q) and is_as_asked(q)

    return nearest_of(arm, pose, seed, solutions, accepts)


def _perturbed(arm: RobotBase, seed: np.ndarray) -> list[np.ndarray]:
    """Joints to either side of the nearest singularity, where the error's gradient at the seed itself may be zero."""
    _, _, right_singular_vectors = np.linalg.svd(arm.jacobian(seed), full_matrices=False)
    weakest_direction = right_singular_vectors[-1]
    return [seed + size * weakest_direction for size in _PERTURBATIONS]


def _descend(arm: RobotBase, pose: ArrayLike, start: np.ndarray) -> np.ndarray | None:
    """The solution within the limits that a descent from `start` leads to, or None.

    It is exact, unless only a long move of the joints would remove the pose's rounding.
    """
    # Without limits, or a step just past one would come back in a whole turn away.
    rough = arm.ik(pose, start, FLOAT32_ROUNDING, iterations=_MAX_ITERATIONS, restarts=0, limits=False)
    if not rough.converged:
        return None
    exact = arm.ik(pose, rough.q, _EXACT_TOLERANCE, iterations=_MAX_ITERATIONS, restarts=0, limits=False)
    q = exact.q if np.abs(exact.q - rough.q).max() <= _MAX_REFINEMENT else rough.q
    clipped = np.clip(q, arm.lower, arm.upper)
    if np.array_equal(clipped, q):
        return q
    # With spare joints, or to within rounding, there may be a solution on the limit.
    on_limit = arm.ik(pose, clipped, FLOAT32_ROUNDING, iterations=_MAX_ITERATIONS, restarts=0)
    return on_limit.q if on_limit.converged else None
