"""The one formula that both the governor and the tracker need to keep a jerk limit."""

import cython
from cython.cimports.libc.math import floor, sqrt


def ramp_step(total: cython.double, decrement: cython.double) -> cython.double:
    """The largest x for which the positive terms of x, x - decrement, x - 2 decrement, ... add up to `total`.

    With a change of speed as `total` and the jerk limit as `decrement`, both for a tick, it is the hardest acceleration
    that can be ramped down to zero just as that change is complete.
    """
    if total <= decrement:
        return total
    later_terms = floor(0.5 * (sqrt(1.0 + 8.0 * total / decrement) - 1.0))
    return total / (later_terms + 1.0) + 0.5 * decrement * later_terms
