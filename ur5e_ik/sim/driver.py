"""A UR arm behind its driver, without ROS: the controllers, the step guard, lag, the pendant and the safety modes."""

from collections import deque
from typing import Any, Protocol

import numpy as np

from ur5e_ik.errors import InputError, choices
from ur5e_ik.safety import safety_modes
from ur5e_ik.sim.controllers import (
    PERIOD,
    ForwardPositionController,
    Hardware,
    RobotController,
    StreamController,
    TrajectoryController,
)
from ur5e_ik.sim.delivery import Delivery
from ur5e_ik.sim.fingers import STROKE, Fingers

STEP_GUARD = 0.04  # rad
# Together they lag by 34 ms.
DELAY_STEPS = 7
SERVO_SECONDS = 0.02
RAMP_UP = 0.01  # of the speed scaling in each cycle, after a pause

POSITION = "forward_position_controller"
TRAJECTORY = "scaled_joint_trajectory_controller"
STREAM = "stream_controller"
ANY = "any"  # whichever was last sent a command
NONE = "none"


class Body(Protocol):
    """What the servos move."""

    q: np.ndarray
    width: float

    def advance(self, target: np.ndarray, width: float, force: float) -> None: ...

    def place(self, q: np.ndarray) -> None: ...


class KinematicBody:
    def __init__(self, q: np.ndarray) -> None:
        self.q, self.width = q, STROKE

    def advance(self, target: np.ndarray, width: float, force: float) -> None:
        self.q, self.width = self.q + (target - self.q) * PERIOD / (SERVO_SECONDS + PERIOD), width

    def place(self, q: np.ndarray) -> None:
        self.q = q


class Driver:
    """One `step` is one cycle of ros2_control. `command` is what its hardware interface was last given."""

    command: np.ndarray
    _target: np.ndarray  # the last command that the robot accepted
    _is_ignoring: bool
    _delayed: deque[np.ndarray]

    def __init__(self, body: Body) -> None:
        self.body = body
        self.velocity = np.zeros_like(body.q)
        self.fingers = Fingers()
        self.time = 0.0
        self.guard_trips = 0
        self.refusal: str | None = None  # why a controller last refused a message
        self.delivery: Delivery[tuple[str, Any]] = Delivery()

        self.slider = 1.0
        self.blocked = False
        self.paused = False
        self.program_running = True
        self.safety_mode = safety_modes.NORMAL
        self.scaling = 1.0
        self._ramp = 1.0

        self.trajectory_controller = TrajectoryController()
        self.stream_controller = StreamController(body.q)
        self.controllers: dict[str, RobotController] = {
            POSITION: ForwardPositionController(),
            TRAJECTORY: self.trajectory_controller,
            STREAM: self.stream_controller,
        }
        self.chosen = ANY
        self._driving = TRAJECTORY
        self._restart()

    def is_active(self, name: str) -> bool:
        """The driver deactivates every motion controller while the program is stopped."""
        return self.program_running and self.chosen in (name, ANY)

    def choose(self, name: str) -> None:
        """Switch to a controller, or to ANY or NONE."""
        valid = (ANY, NONE, *self.controllers)
        if name not in valid:
            raise InputError(f"the controller '{name}' is unknown; {choices(str(name), valid)}")
        if name != self.chosen:
            self.chosen = name
            self._driving = name if name in self.controllers else self._driving
            self._restart()

    def set_program(self, running: bool) -> None:
        if running != self.program_running:
            self.program_running = running
            self._restart()

    def set_paused(self, paused: bool) -> None:
        if not paused and self.safety_mode in safety_modes.STOPS:
            raise InputError(f"the robot cannot play during {safety_modes.STOPS[self.safety_mode]}")
        self.paused = paused

    def set_safety_mode(self, mode: int) -> None:
        """A stop halts the arm short of its commands, and only pauses the program."""
        self.safety_mode = mode
        if mode in safety_modes.STOPS:
            self.paused = True
            self._halt_servos()

    def jog(self, q: np.ndarray) -> None:
        """As by the teach pendant, which needs the program stopped."""
        if self.program_running:
            raise InputError("the arm can be jogged only while program_running is false")
        self.body.place(q)
        self._restart()

    def send(self, controller: str, message: Any, time: float) -> None:
        """A message that left its sender at `time`. It takes effect when it arrives."""
        self.delivery.send((controller, message), time)

    def step(self, time: float | None = None) -> None:
        """`time` is the cycle's, in s; by default one period after the last."""
        period = PERIOD if time is None or not self.time else time - self.time
        self.time = self.time + PERIOD if time is None else time
        is_playing = self.program_running and not self.paused and self.safety_mode not in safety_modes.PAUSES
        self._ramp = min(self._ramp + RAMP_UP, 1.0) if is_playing else 0.0
        self.scaling = min(self.slider, self._ramp)

        for name, message in self.delivery.arrivals(self.time):
            self._deliver(name, message)
        if self.is_active(self._driving):
            hardware = Hardware(self.time, period, self.body.q, self.velocity, self.scaling)
            self.command = self.controllers[self._driving].update(hardware)
            # With ANY, the others seem active too, and hold whatever is commanded.
            for name, controller in self.controllers.items():
                if name != self._driving and self.chosen == ANY:
                    controller.activate(self.command)
                    controller.update(hardware)
        if is_playing:
            self._offer(self.command)
        self._delayed.extend([self.body.q] * DELAY_STEPS if self.blocked else [self._target])

        self.fingers.advance(self.body.width, PERIOD)
        before = self.body.q
        self.body.advance(self._delayed[0], self.fingers.target, self.fingers.force)
        self.velocity = (self.body.q - before) / PERIOD

    def _deliver(self, name: str, message: Any) -> None:
        if not self.is_active(name):
            return
        self._driving = name
        try:
            self.controllers[name].receive(message, self.time)
        except InputError as error:
            self.refusal = f"{name} refused a message: {error}"

    def _offer(self, q: np.ndarray) -> None:
        """The robot ignores a target that is far from both the last one and the arm, and tells nobody."""
        is_ignored = not min(np.abs(q - self._target).max(), np.abs(q - self.body.q).max()) <= STEP_GUARD
        if is_ignored and not self._is_ignoring:
            self.guard_trips += 1
        if not is_ignored:
            self._target = q
        self._is_ignoring = is_ignored

    def _halt_servos(self) -> None:
        self._target = self.body.q
        self._is_ignoring = False
        self._delayed = deque([self._target] * DELAY_STEPS, maxlen=DELAY_STEPS)

    def _restart(self) -> None:
        self._halt_servos()
        self.command = self.body.q
        for controller in self.controllers.values():
            controller.activate(self.command)
