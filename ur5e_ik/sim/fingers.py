"""The motor of the simulated gripper, without ROS."""

from collections import deque

STROKE = 0.085  # m
FINGER_SPEED = 0.15  # m/s
DEFAULT_FORCE = 40.0  # N
_STILL_CYCLES = 50
_STILL_DISTANCE = 1e-4  # m


class Fingers:
    """Ramps `target`, the width in m that the finger servo aims at, toward `wanted_width`."""

    def __init__(self) -> None:
        self.wanted_width = STROKE
        self.target = STROKE
        self.force = DEFAULT_FORCE
        self._widths: deque[float] = deque(maxlen=_STILL_CYCLES)

    def grip(self, width: float, force: float) -> None:
        self.wanted_width = min(max(width, 0.0), STROKE)
        self.force = force
        self._widths.clear()

    def advance(self, measured_width: float, period: float) -> None:
        """One cycle of `period` seconds."""
        if self.target == self.wanted_width:
            self._widths.append(measured_width)
        travel = FINGER_SPEED * period
        self.target = min(max(self.wanted_width, self.target - travel), self.target + travel)

    def have_stopped(self) -> bool:
        return len(self._widths) == _STILL_CYCLES and abs(self._widths[-1] - self._widths[0]) < _STILL_DISTANCE
