"""What every stream of setpoints gives the tracker on each tick, and what the streams have in common."""

import math

import numpy as np

from ur5e_ik.numerics.poses import TURN_RADIUS

# The goal as it was a tick ago, and as it is now, both by today's knowledge: two 4x4 poses, or two joint vectors.
# Their difference is fed forward, and whatever the last tick's guess got wrong is left to the tracker's feedback.
GoalPair = tuple[np.ndarray, np.ndarray]

# Messages that are further apart than this are separate setpoints, and not one stream.
MAX_STREAM_GAP = 0.25  # s
# A sender may plan from a state of the arm that is this old, so its trajectory may begin that far from the arm.
MAX_SENDER_LAG = 0.25  # s


def twist_length(twist: np.ndarray) -> float:
    """The size of a twist or a displacement as one distance, in which a turn counts by `TURN_RADIUS`."""
    x, y, z, wx, wy, wz = twist.tolist()
    return math.hypot(x, y, z, TURN_RADIUS * wx, TURN_RADIUS * wy, TURN_RADIUS * wz)
