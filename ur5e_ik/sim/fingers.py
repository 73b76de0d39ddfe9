"""The motor of the simulated gripper, without ROS."""

from collections import deque

STROKE = 0.085  # m
FINGER_SPEED = 0.15  # m/s
DEFAULT_FORCE = 40.0  # N
COMMAND_DELAY = 0.08  # s; stands for the serial line to a real gripper
_STILL_CYCLES = 50
_STILL_DISTANCE = 1e-4  # m


class Fingers:
    """Ramps `target`, the width in m that the finger servo aims at, toward `wanted_width`, after a delay."""

    def __init__(self) -> None:
        self.wanted_width = STROKE
        self.target = STROKE
        self.force = DEFAULT_FORCE
        self.time = 0.0  # s, simulated
        self._heading_for = STROKE
        self._under_way: deque[tuple[float, float]] = deque()  # when each command arrives, and its width
        self._widths: deque[float] = deque(maxlen=_STILL_CYCLES)

    def grip(self, width: float, force: float) -> None:
        """A force of 0 is the default."""
        self.wanted_width = min(max(width, 0.0), STROKE)
        self.force = force or DEFAULT_FORCE
        self._under_way.append((self.time + COMMAND_DELAY, self.wanted_width))
        self._widths.clear()

    def advance(self, measured_width: float, period: float) -> None:
        """One cycle of `period` seconds."""
        self.time += period
        while self._under_way and self._under_way[0][0] <= self.time:
            _, self._heading_for = self._under_way.popleft()
        if not self._under_way and self.target == self.wanted_width:
            self._widths.append(measured_width)
        travel = FINGER_SPEED * period
        self.target = min(max(self._heading_for, self.target - travel), self.target + travel)

    def have_stopped(self) -> bool:
        return len(self._widths) == _STILL_CYCLES and abs(self._widths[-1] - self._widths[0]) < _STILL_DISTANCE
