"""`Command`: what the governor issued on one tick, as a value that later ticks do not change."""

import cython
import numpy as np
from cython.cimports.ur5e_ik.collision.constraint import constraint_to_python
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, data, finish_pose, new_matrix, new_vector, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy
from cython.cimports.ur5e_ik.safety.governor import Governor

from ur5e_ik.collision.constraint import Constraint


class Command:
    """The joints to go to, and how the arm moves in going there. Each array is a new one.

    `tool_step` is how far the tool moved in this tick, in m, and `is_at_rest` whether the arm stands and will stand.
    """

    tip: cython.double[12]
    tool_step: cython.double
    is_at_rest: cython.bint

    def __init__(self, governor: Governor) -> None:
        """The command that the governor holds now."""
        n = governor.nq
        self.nq = n
        self.period = governor.period
        self.memory = new_vector(3 * n)
        self.q = data(self.memory)
        self.dq = self.q + n
        self.ddq = self.dq + n
        copy(governor.current.q, self.q, n)
        copy(governor.dq, self.dq, n)
        copy(governor.ddq, self.ddq, n)
        copy(governor.current.tip, self.tip, POSE_SIZE)
        self.tool_step = governor.tool_step
        self.is_at_rest = governor.is_at_rest()
        self.active = governor.active

    @property
    def joints(self) -> np.ndarray:
        """In rad."""
        return vector_from(self.q, self.nq)

    @property
    def velocities(self) -> np.ndarray:
        """Over the last tick, in rad/s."""
        velocities = new_vector(self.nq)
        for i in range(self.nq):
            data(velocities)[i] = self.dq[i] / self.period
        return velocities

    @property
    def accelerations(self) -> np.ndarray:
        """Over the last two ticks, in rad/s^2."""
        return vector_from(self.ddq, self.nq) / (self.period * self.period)

    @property
    def tool_pose(self) -> np.ndarray:
        """4x4, in `world`."""
        pose = new_matrix(4, 4)
        copy(self.tip, data(pose), POSE_SIZE)
        finish_pose(data(pose))
        return pose

    @property
    def active_constraint(self) -> Constraint | None:
        """The joint limit or clearance that altered this command, if any."""
        return constraint_to_python(self.active)
