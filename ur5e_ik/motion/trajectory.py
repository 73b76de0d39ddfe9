"""A planned motion: a uniform cubic B-spline of the joints over time.

With control points P_k that are h = SPACING seconds apart, and t = (k + u) h for u from 0 to 1,

    6 q(t) = (1 - u)^3 P_k + (3 u^3 - 6 u^2 + 4) P_(k+1) + (-3 u^3 + 3 u^2 + 3 u + 1) P_(k+2) + u^3 P_(k+3)

Its n-th derivative is a B-spline too, whose control points are the n-th differences of P over h^n, and a B-spline stays
in the convex hull of its control points. So checking those differences checks the velocity, acceleration and jerk at
every instant. Three equal control points are rest. See de Boor, "A Practical Guide to Splines" (1978).
"""

import bisect
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.motion.cubic_spline import b_spline_at
from ur5e_ik.motion.moves import State

if TYPE_CHECKING:
    from ur5e_ik.motion.peaks import Peaks

SPACING = 0.004  # s between control points
MAX_DURATION = 900.0  # s


class Trajectory:
    """A planned motion: the joints as a function of time, with continuous velocity and acceleration.

    It comes from `Job.wait`, and keeps the planner's limits at every instant, so it can be sampled at any rate. Times
    are in s from its start. It can be copied and pickled.

    Attributes:
        duration: How long it takes, in s.
        yielded_angle: The most by which a move ends off its orientation, in rad, on an arm of fewer than six joints.
        remarks: What its user should know, in words, such as where a path's speed cannot be held.
    """

    yielded_angle = 0.0
    remarks: Sequence[str] = ()
    peaks: "Peaks | None" = None  # known in advance for a long one, where finding them would hold up a tick
    # Moves x 2 x joints: the `origin` and the `rest` of each move's `SegmentStart`, to plan it again with.
    step_contexts = np.empty((0, 2, 0))

    def __init__(self, points: np.ndarray, step_ends: Sequence[float] = ()) -> None:
        self.control_points = np.ascontiguousarray(points)
        self.step_ends = list(step_ends)
        self.duration = duration_of(points)

    def sample(self, t: float) -> State:
        """The joints in rad, rad/s and rad/s^2 at `t` s. Outside the duration, they are those of the nearer end."""
        knot = _knot_at(t)
        return State(
            position=b_spline_at(self.control_points, knot, 0),
            velocity=b_spline_at(self.control_points, knot, 1) / SPACING,
            acceleration=b_spline_at(self.control_points, knot, 2) / SPACING**2,
        )

    def position(self, t: float) -> np.ndarray:
        """The joints in rad at `t` s, as `sample` gives them, without their rates."""
        return b_spline_at(self.control_points, _knot_at(t), 0)

    def step_at(self, t: float) -> int:
        """The index, from 0, of the move that runs at `t` s. A blend belongs to the next move from its middle on."""
        return bisect.bisect_right(self.step_ends[:-1], t)


def _knot_at(t: float) -> float:
    if math.isnan(t):
        raise InputError("t is NaN")
    return t / SPACING


def duration_of(points: np.ndarray) -> float:
    """How long the spline with these control points lasts, in s."""
    return (len(points) - 3) * SPACING


def check_duration(duration: float) -> None:
    """Refuse a motion of so many seconds that its control points would fill the memory."""
    if not duration <= MAX_DURATION:
        message = f"it would take {duration:.3g} s, and the longest is {MAX_DURATION:g} s; raise the speed"
        raise MoveError(Code.INVALID_GOAL, message)


def control_points(position: np.ndarray, velocity: np.ndarray, acceleration: np.ndarray) -> np.ndarray:
    """The three control points that give a spline this state at the knot of the middle one."""
    dq = velocity * SPACING
    ddq = acceleration * SPACING**2
    return position + np.array([ddq / 3.0 - dq, -ddq / 6.0, ddq / 3.0 + dq])


def state_at_knot(points: np.ndarray, knot: int) -> State:
    """The spline's state at a knot, from which `control_points` gives the three there again. It is exact at rest."""
    before, middle, after = points[knot : knot + 3]
    ddq = (after - middle) - (middle - before)
    return State(middle + ddq / 6.0, (after - before) / (2.0 * SPACING), ddq / SPACING**2)


def knot_positions(points: np.ndarray) -> np.ndarray:
    """The joints that the spline passes through every SPACING seconds: two rows fewer than its control points."""
    return points[1:-1] + np.diff(points, 2, axis=0) / 6.0


def from_rest_to_rest(samples: np.ndarray) -> np.ndarray:
    """Control points from rows of joints that are SPACING apart, with both ends tripled. That adds two spacings."""
    return np.concatenate([samples[:1], samples[:1], samples, samples[-1:], samples[-1:]])
