"""The rule that every motion keeps: stay safe, or, while in violation, never get worse than the best so far.

For each constraint with the distance d, along the configurations q_0, q_1, ... of a motion:

    d(q_k) >= b_k,   b_k = min(0, max(d(q_0), ..., d(q_(k-1))))
"""

import cython
from cython.cimports.ur5e_ik.collision.constraint import (
    ConstraintList,
    ConstraintType,
    ConstraintValue,
    ConstraintValuePointer,
    is_same,
    no_constraint,
    precedes,
)
from cython.cimports.ur5e_ik.numerics.buffers import Workspace

ROUNDING = cython.declare(cython.double, 1e-12)  # m or rad; a distance may be this far below its bound


def is_violated(distance: cython.double) -> cython.bint:
    """Whether a signed distance is negative by more than rounding, or is NaN."""
    return not distance >= -ROUNDING


class ViolationBounds(Workspace):
    """The lower bounds b of one motion at a time. `capacity` is the collision model's `max_constraints`.

    Its methods take a `DistanceQuery`'s list `near`, since a constraint that is not in that is safe.
    """

    def __init__(self, capacity: cython.Py_ssize_t) -> None:
        memory = self.reserve_unset(capacity * cython.sizeof(ConstraintValue))
        self.bounds.values = cython.cast(ConstraintValuePointer, memory)

    def start(self, near: ConstraintList) -> cython.void:
        """Begin a motion at this configuration."""
        self.bounds.count = near.count
        for k in range(near.count):
            self.bounds.values[k].constraint = near.values[k].constraint
            self.bounds.values[k].distance = min(near.values[k].distance, 0.0)

    def passes(self, near: ConstraintList) -> cython.bint:
        """Whether the motion's next configuration keeps the bounds, which it then tightens. If not, see `deepest`."""
        bounds = self.bounds.values
        self.deepest.constraint = no_constraint()
        self.deepest.depth = ROUNDING

        # Both lists are sorted, so one pass merges them. Bounds of constraints that are now safe drop out.
        read: cython.int = 0
        written: cython.int = 0
        for k in range(near.count):
            constraint = near.values[k].constraint
            distance = near.values[k].distance
            while read < self.bounds.count and precedes(bounds[read].constraint, constraint):
                read += 1
            lower_bound = 0.0
            if read < self.bounds.count and is_same(bounds[read].constraint, constraint):
                lower_bound = bounds[read].distance
                bounds[written].constraint = constraint
                bounds[written].distance = max(lower_bound, min(distance, 0.0))
                read += 1
                written += 1
            if not lower_bound - distance <= self.deepest.depth:
                self.deepest.constraint = constraint
                self.deepest.depth = lower_bound - distance
                self.deepest.lower_bound = lower_bound
        self.bounds.count = written
        return self.deepest.constraint.type == ConstraintType.NO_CONSTRAINT
