"""The motor of the simulated gripper, without ROS."""

from collections import deque
from typing import NamedTuple

STROKE = 0.085  # m
FINGER_SPEED = 0.15  # m/s
DEFAULT_FORCE = 40.0  # N
COMMAND_DELAY = 0.08  # s; stands for the serial line to a real gripper
# The fingers have stopped once they have moved less than this distance in this many cycles.
_STILL_DISTANCE = 1e-4  # m
_STILL_CYCLES = 50


class _Command(NamedTuple):
    arrival: float  # s
    width: float  # m


class Fingers:
    """The gripper's motor controller: after a delay, it ramps the servo's target to the commanded width."""

    def __init__(self) -> None:
        self.wanted_width = STROKE  # m; of the last command, which may still be on its way
        self.target = STROKE  # m; the width that the servo aims at in this cycle
        self.force = DEFAULT_FORCE  # N
        self.time = 0.0  # s, simulated
        self._in_transit: deque[_Command] = deque()
        self._ramp_end = STROKE  # m; the width of the last command that has arrived
        self._widths_after_ramp: deque[float] = deque(maxlen=_STILL_CYCLES)  # m, as measured

    def grip(self, width: float, force: float) -> None:
        """Command a width in m, and a force in N. A force of 0 means the default."""
        self.wanted_width = min(max(width, 0.0), STROKE)
        self.force = DEFAULT_FORCE if force == 0.0 else force
        self._in_transit.append(_Command(self.time + COMMAND_DELAY, self.wanted_width))
        self._widths_after_ramp.clear()

    def advance(self, measured_width: float, period: float) -> None:
        """Run one cycle of `period` seconds."""
        self.time += period
        while self._in_transit and self._in_transit[0].arrival <= self.time:
            self._ramp_end = self._in_transit.popleft().width
        if not self._in_transit and self.target == self.wanted_width:
            self._widths_after_ramp.append(measured_width)
        max_travel = FINGER_SPEED * period
        self.target = min(max(self._ramp_end, self.target - max_travel), self.target + max_travel)

    def have_stopped(self) -> bool:
        """Whether the last command is over: the fingers rest at its width, or on an object."""
        widths = self._widths_after_ramp
        return len(widths) == _STILL_CYCLES and abs(widths[-1] - widths[0]) < _STILL_DISTANCE
