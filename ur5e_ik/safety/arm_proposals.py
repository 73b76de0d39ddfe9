"""How the arms of one robot each propose a command, and the robot's one governor issues those together.

Each arm has a governor of its own, which moves nothing. It knows that arm's joints, and takes the other arms to stand
still. What it issues, with its stop, is a proposal. The proposals side by side are one candidate for the real
governor, which verifies it as any other. An arm that has none keeps its own columns of the real backup.

So each arm brakes by its own limits, and one that is held back, or near a singularity, does not slow the others.
"""

import cython
import numpy as np
from cython.cimports.ur5e_ik.collision.constraint import no_constraint
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import as_vector, data
from cython.cimports.ur5e_ik.numerics.linalg import copy, euclidean_distance
from cython.cimports.ur5e_ik.safety.governor import Governor


def hold_other_joints(part: Kinematics, whole: Kinematics, q: np.ndarray) -> None:
    """Put the joints that `Multibody.with_tip` has held at their values in `q`, which are the `whole` robot's joints.

    It changes the kinematics of the `part`, which therefore must be no one else's.
    """
    joints = as_vector(q, whole.nq, "q")
    for body in range(1, part.bodies):
        if part.multiplier[body] == 0.0:
            part.offset[body] = whole.multiplier[body] * data(joints)[whole.coordinate[body]] + whole.offset[body]


def mirror(arm: Governor, joints: list[int], whole: Governor, q: np.ndarray) -> None:
    """Give an arm's governor the state that these of the `whole` robot's `joints` have, with their part of its stop.

    It takes the other joints to stand at their values in `q`.
    """
    i: cython.int
    joint: cython.int
    row: cython.int
    hold_other_joints(arm.collision_model.kinematics, whole.collision_model.kinematics, q)
    count: cython.int = min(whole.backup_length - whole.backup_next, arm.capacity)
    arm.backup_next = 0
    arm.backup_length = 0
    for i, joint in enumerate(joints):
        arm.trial_q[i] = whole.current.q[joint]
        arm.dq[i] = whole.dq[joint]
        arm.ddq[i] = whole.ddq[joint]
        last = arm.trial_q[i]
        for row in range(count):
            value = _row_or_last(whole, row)[joint]
            arm.backup[arm.nq * row + i] = value
            if value != last:  # so the stop ends with this arm's last motion
                arm.backup_length = max(arm.backup_length, row + 1)
            last = value
    arm.current.move_to(arm.trial_q)


def submit_together(whole: Governor, proposals: list[tuple[Governor, list[int]]]) -> bool:
    """Have the `whole` robot's governor issue what arms' governors have, if that is verified. Returns whether it is.

    Each proposal is a governor that has issued one command since `mirror`, and the indices of its joints.
    """
    arm: Governor
    i: cython.int
    joint: cython.int
    row: cython.int
    n = whole.nq
    length: cython.int = max(whole.backup_length - whole.backup_next, 1)
    for arm, _ in proposals:
        length = max(length, 1 + arm.backup_length - arm.backup_next)
    if length > whole.capacity:
        return False

    for row in range(length):
        copy(_row_or_last(whole, row), whole.candidate + n * row, n)
    for arm, joints in proposals:
        for i, joint in enumerate(joints):
            for row in range(length):
                whole.candidate[n * row + joint] = _row_or_last(arm, row - 1)[i]
    while length > 1:
        last = whole.candidate + n * (length - 1)
        if euclidean_distance(last - n, last, n) != 0.0:
            break
        length -= 1  # the old stop was longer than any of the new ones
    whole.active = no_constraint()
    return whole.submit(length)


def _row_or_last(governor: Governor, row: cython.int) -> cython.p_double:
    """A row of what is left of a governor's stop, which stays at its end. Row -1 is the command before the stop."""
    row = min(row, governor.backup_length - governor.backup_next - 1)
    if row < 0:
        return governor.current.q
    return governor.backup + governor.nq * (governor.backup_next + row)
