"""The gripper of a user's own simulation or robot, whose width comes with each `step`."""

from ur5e_ik.control.gripper import Gripped, Gripper, Gripping
from ur5e_ik.control.gripper_widths import WIDTH_TOLERANCE, MeasuredFingers
from ur5e_ik.motion.moves import Grip

_START_SECONDS = 0.3  # that fingers may take to stir


class ReportedGripper(Gripper):
    """The user moves the fingers to each step's commanded width. A grip ends when they are seen to stand still."""

    def __init__(self, stroke: float, period: float) -> None:
        self.fingers = MeasuredFingers(stroke)
        self.period = period

    def start(self, grip: Grip) -> Gripping:
        return _ReportedGripping(self, grip.width)

    def tick(self) -> None:
        self.fingers.tick(self.period)

    def measured_width(self) -> float | None:
        return self.fingers.width


class _ReportedGripping(Gripping):
    def __init__(self, gripper: ReportedGripper, width: float) -> None:
        self._gripper = gripper
        self._width = width
        self._closing_seconds = 0.0  # for which the fingers have been sent further in than they are
        self._seconds = 0.0
        self._is_halted = False

    def advance(self) -> bool:
        self._seconds += self._gripper.period
        self._closing_seconds = self._closing_seconds + self._gripper.period if self._is_closing() else 0.0
        width = self._gripper.fingers.width
        assert width is not None
        is_still = self._gripper.fingers.is_still()
        is_holding = is_still and self._closing_seconds >= _START_SECONDS
        if is_holding or (is_still and self._seconds >= _START_SECONDS and not self._is_closing()):
            self.gripped = Gripped(width, is_holding)
        return self.gripped is not None or self._is_halted

    def steer(self, grip: Grip) -> bool:
        self._width = grip.width
        self._seconds = 0.0
        return not self._is_halted

    def halt(self) -> None:
        self._is_halted = True

    def _is_closing(self) -> bool:
        width = self._gripper.fingers.width
        return width is not None and width > self._width + WIDTH_TOLERANCE
