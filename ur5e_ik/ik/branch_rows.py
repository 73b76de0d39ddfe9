"""What either closed form gives for a pose: eight `rows` of joints, and the set `found` of those that are solutions.

A branch's index is its place in `BRANCHES`, and its row. A set of branches is a mask with bit k for the index k.
"""

from typing import Any

import cython
from cython.cimports.libc.math import NAN, fabs
from cython.cimports.libc.string import memcpy
from cython.cimports.ur5e_ik.ik.branch_rows import BRANCH_COUNT, has_branch, wrap
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import data, new_matrix, vector_from

from ur5e_ik.ik import angle_wrap
from ur5e_ik.ik.branches import BRANCHES

# Solutions are one posture if no joint differs by this much, in rad.
SAME_POSTURE_TOLERANCE = cython.declare(cython.double, 1e-6)
LIMIT_TOLERANCE = cython.declare(cython.double, angle_wrap.LIMIT_TOLERANCE)


def distinct_rows(rows: cython.p_double, joint_count: cython.int, found: cython.int, labels: cython.bint) -> Any:
    """What `Robot.ik_all` returns: the solutions, less any that repeats another at a singularity. Overwrites `rows`."""
    index: cython.int
    joint: cython.int
    count: cython.int = 0
    kept: cython.int = 0  # a set of branches
    for index in range(BRANCH_COUNT):
        q = rows + joint_count * index
        if has_branch(found, index) and not _is_repeat(q, rows, count, joint_count):
            if count < index:  # close the gap that the missing branches leave
                for joint in range(joint_count):
                    rows[joint_count * count + joint] = q[joint]
            count += 1
            kept |= 1 << index
    solutions = new_matrix(count, joint_count)
    memcpy(data(solutions), rows, count * joint_count * cython.sizeof(cython.double))
    if labels:
        return solutions, [BRANCHES[index] for index in range(BRANCH_COUNT) if has_branch(kept, index)]
    return solutions


def rows_within_limits(kinematics: Kinematics, rows: cython.p_double, found: cython.int, seed: cython.p_double) -> dict:
    """The solutions that fit the joint limits, by branch index, wrapped to be nearest to `seed`. Overwrites `rows`."""
    index: cython.int
    wrapped = {}
    for index in range(BRANCH_COUNT):
        q = rows + kinematics.nq * index
        if has_branch(found, index) and _wrap_within_limits(kinematics, q, seed):
            wrapped[index] = vector_from(q, kinematics.nq)
    return wrapped


def blank_missing_rows(rows: cython.p_double, joint_count: cython.int, found: cython.int) -> cython.void:
    """Fill each row that is no solution with NaN."""
    index: cython.int
    for index in range(BRANCH_COUNT):
        if not has_branch(found, index):
            for joint in range(joint_count):
                rows[joint_count * index + joint] = NAN


def _is_repeat(q: cython.p_double, rows: cython.p_double, count: cython.int, joint_count: cython.int) -> cython.bint:
    """Whether one of the first `count` rows is the same as `q`, but for rounding and whole turns."""
    for row in range(count):
        other = rows + joint_count * row
        joint: cython.int = 0
        while joint < joint_count and fabs(wrap(q[joint] - other[joint])) < SAME_POSTURE_TOLERANCE:
            joint += 1
        if joint == joint_count:
            return True
    return False


def _wrap_within_limits(kinematics: Kinematics, q: cython.p_double, seed: cython.p_double) -> cython.bint:
    """Add the whole turns to the joints that bring them nearest to `seed` within their limits. False if none do."""
    for joint in range(kinematics.nq):
        lower = kinematics.lower[joint]
        upper = kinematics.upper[joint]
        near = min(max(seed[joint], lower), upper)
        angle = kinematics.nearest_wrap(joint, q[joint], near, False)
        if not lower - LIMIT_TOLERANCE <= angle <= upper + LIMIT_TOLERANCE:
            angle = kinematics.nearest_wrap(joint, angle, angle, True)
        if not lower - LIMIT_TOLERANCE <= angle <= upper + LIMIT_TOLERANCE:
            return False
        q[joint] = min(max(angle, lower), upper)
    return True
