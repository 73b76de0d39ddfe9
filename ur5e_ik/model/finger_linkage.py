"""How the width between a gripper's fingers depends on the position of the joint that drives them."""

import math
from dataclasses import dataclass

_2F85_STROKE = 0.085  # m
_2F85_CLOSED_ANGLE = 0.7929  # rad
_CLOSED_ANGLE_TOLERANCE = 0.02  # rad; many set-ups round it to 0.8

# From Robotiq's description of the open 2F-85: where a fingertip's pivot is, seen from its knuckle's.
_TIP_OUTWARD = 0.0371575  # m
_TIP_FORWARD = 0.04342168  # m
_CRANK_LENGTH = math.hypot(_TIP_OUTWARD, _TIP_FORWARD)  # m
_CRANK_OPEN_ANGLE = math.atan2(_TIP_FORWARD, _TIP_OUTWARD)  # rad from outward


@dataclass(frozen=True)
class Linkage:
    """The mechanism of a two-finger gripper. In this base class, the fingers move in proportion to the joint."""

    stroke: float  # the width with the joint at zero, in m
    closed_position: float  # where the joint is when the fingers meet, in rad or m

    def width(self, position: float) -> float:
        """The width between the fingers, in m, at a position of the joint. One beyond an end counts as that end."""
        position = min(max(position, 0.0), self.closed_position)
        return self.stroke * (1.0 - self._travel(position) / self._travel(self.closed_position))

    def position(self, width: float) -> float:
        """The position of the joint for a width in m. A width beyond an end counts as that end."""
        if width <= 0.0:
            return self.closed_position
        if width >= self.stroke:
            return 0.0
        closed_fraction = 1.0 - width / self.stroke
        return self._position_after(closed_fraction * self._travel(self.closed_position))

    def _travel(self, position: float) -> float:
        """How far a finger has closed, in any unit."""
        return position

    def _position_after(self, travel: float) -> float:
        """The inverse of `_travel`."""
        return travel


class Robotiq2F85(Linkage):
    """The linkage of Robotiq's 2F-85.

    Each pad rides on a parallelogram, so it closes as far as the end of a crank that the joint turns.

    Robotiq's description leaves 1 mm between the pads at the angle that its driver reports when they touch. That
    millimetre is spread over the stroke.
    """

    def _travel(self, position: float) -> float:
        return _TIP_OUTWARD - _CRANK_LENGTH * math.cos(_CRANK_OPEN_ANGLE + position)

    def _position_after(self, travel: float) -> float:
        return math.acos((_TIP_OUTWARD - travel) / _CRANK_LENGTH) - _CRANK_OPEN_ANGLE


def linkage_of(stroke: float, closed_position: float) -> Linkage:
    """The linkage of the gripper that has this stroke in m, and closes at this position of its joint.

    A 2F-85 is known by those two, since its joint goes by many names. Any other gripper is taken as linear.
    """
    if math.isclose(stroke, _2F85_STROKE) and abs(closed_position - _2F85_CLOSED_ANGLE) <= _CLOSED_ANGLE_TOLERANCE:
        return Robotiq2F85(stroke, closed_position)
    return Linkage(stroke, closed_position)
