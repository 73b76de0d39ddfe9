"""The gripper of a user's own simulation or robot, whose width comes with each `step`."""

from ur5e_ik.control.gripper import Gripped, Gripper, Gripping
from ur5e_ik.control.gripper_widths import START_SECONDS, WIDTH_TOLERANCE, MeasuredFingers, failure_to
from ur5e_ik.motion.moves import Grip

_MIN_SECONDS = 0.3  # before still fingers count as having arrived, or as holding something


class ReportedGripper(Gripper):
    """The user moves the fingers to each step's commanded width. A grip ends when they are seen to stand still."""

    def __init__(self, stroke: float, period: float) -> None:
        self.fingers = MeasuredFingers(stroke)
        self.period = period

    def start(self, grip: Grip) -> Gripping:
        return _ReportedGripping(self, grip.width, must_open=self.fingers.have_yet_to_open(grip.width))

    def stream(self, grip: Grip) -> Gripping:
        return _ReportedGripping(self, grip.width, must_open=False)

    def tick(self) -> None:
        self.fingers.tick(self.period)

    def measured_width(self) -> float | None:
        return self.fingers.width


class _ReportedGripping(Gripping):
    def __init__(self, gripper: ReportedGripper, width: float, must_open: bool) -> None:
        """With `must_open`, it fails unless the fingers are seen to open."""
        self._gripper = gripper
        self._width = width
        self._must_open = must_open
        self._closing_seconds = 0.0  # for which the fingers have been sent further in than they are
        self._seconds = 0.0
        self._is_halted = False

    def advance(self) -> bool:
        self._seconds += self._gripper.period
        self._closing_seconds = self._closing_seconds + self._gripper.period if self._is_closing() else 0.0
        width = self._gripper.fingers.width
        assert width is not None
        if self._must_open and self._gripper.fingers.have_yet_to_open(self._width):
            if self._seconds >= START_SECONDS and not self._is_halted:
                raise failure_to("open", width)
            return self._is_halted
        is_still = self._gripper.fingers.is_still()
        is_holding = is_still and self._closing_seconds >= _MIN_SECONDS
        if is_holding or (is_still and self._seconds >= _MIN_SECONDS and not self._is_closing()):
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
