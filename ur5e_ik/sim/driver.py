"""A UR arm behind its driver, without ROS: the controllers, the step guard, lag, the pendant and the safety modes."""

from collections import deque
from typing import Any, NamedTuple, Protocol

import numpy as np

from ur5e_ik.errors import Error, InputError, choices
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

STEP_GUARD = 0.04  # rad; the robot ignores a command that jumps by more
# The arm follows its commands with a dead time and then a first-order lag. Together they make 34 ms.
DELAY_CYCLES = 7
SERVO_SECONDS = 0.02
RAMP_UP = 0.01  # by which the speed scaling rises in each cycle, after a pause

# The controllers' names, and two more that can be chosen.
POSITION = "forward_position_controller"
TRAJECTORY = "scaled_joint_trajectory_controller"
STREAM = "stream_controller"
ANY = "any"  # whichever was last sent a command
NONE = "none"


class Body(Protocol):
    """The arm and gripper that the servos move."""

    q: np.ndarray  # (joints,), rad
    width: float  # m between the fingers

    def advance(self, target: np.ndarray, width: float, force: float) -> None:
        """Run one cycle toward these joints and this width, with at most `force` N on each finger."""

    def place(self, q: np.ndarray) -> None:
        """Put the arm at these joints at once."""

    def contact_wrench(self) -> np.ndarray:
        """What the world exerts on all that the flange carries, about the flange and along its axes."""


class KinematicBody:
    """A `Body` without dynamics or contacts: the joints have a first-order lag, and the fingers none."""

    def __init__(self, q: np.ndarray) -> None:
        self.q = q
        self.width = STROKE

    def advance(self, target: np.ndarray, width: float, force: float) -> None:
        self.q = self.q + (target - self.q) * PERIOD / (SERVO_SECONDS + PERIOD)
        self.width = width

    def place(self, q: np.ndarray) -> None:
        self.q = q

    def contact_wrench(self) -> np.ndarray:
        return np.zeros(6)


class _Envelope(NamedTuple):
    controller: str  # the name of the one that it is for
    message: Any


class Driver:
    """A simulated UR robot with its ros2_control driver. One `step` is one cycle.

    A command's way is: delivery -> the active controller -> step guard -> dead time -> the body's servos.
    """

    command: np.ndarray  # what the hardware interface was last given
    _accepted: np.ndarray  # the last command that passed the step guard
    _is_ignoring: bool  # whether the step guard stopped the last command
    _delay_line: deque[np.ndarray]  # the accepted commands of the last cycles, oldest first

    def __init__(self, body: Body) -> None:
        self.body = body
        self.velocity = np.zeros_like(body.q)  # rad/s
        self.fingers = Fingers()
        self.time = 0.0  # s
        self.guard_trips = 0  # how often the step guard has begun to ignore commands
        self.refusal: str | None = None  # why a controller last refused a message
        self.delivery: Delivery[_Envelope] = Delivery()
        self.blocked = False  # something holds the arm

        # The teach pendant.
        self.slider = 1.0  # from 0 to 1
        self.paused = False
        self.program_running = True
        self.safety_mode = safety_modes.NORMAL
        self.scaling = 1.0  # the speed scaling that results
        self._ramp = 1.0  # the limit on that, which rises after a pause

        self.trajectory_controller = TrajectoryController()
        self.stream_controller = StreamController(body.q)
        self.controllers: dict[str, RobotController] = {
            POSITION: ForwardPositionController(),
            TRAJECTORY: self.trajectory_controller,
            STREAM: self.stream_controller,
        }
        self.chosen = ANY  # a controller's name, ANY or NONE
        self._driving = TRAJECTORY  # the controller whose commands go to the hardware, while it is active
        self._restart()

    def is_active(self, name: str) -> bool:
        """Whether a controller is active. The driver deactivates them all while the program is stopped."""
        return self.program_running and self.chosen in (name, ANY)

    def choose(self, name: str) -> None:
        """Switch to a controller, or to ANY or NONE."""
        valid = (ANY, NONE, *self.controllers)
        if name not in valid:
            raise InputError(f"the controller '{name}' is unknown; {choices(str(name), valid)}")
        if name != self.chosen:
            self.chosen = name
            if name in self.controllers:
                self._driving = name
            self._restart()

    def set_program(self, running: bool) -> None:
        """Press play or stop on the pendant."""
        if running != self.program_running:
            self.program_running = running
            self._restart()

    def set_paused(self, paused: bool) -> None:
        """Press pause or play on the pendant."""
        if not paused and self.safety_mode in safety_modes.STOPS:
            raise InputError(f"the robot cannot play during {safety_modes.STOPS[self.safety_mode]}")
        self.paused = paused

    def set_safety_mode(self, mode: int) -> None:
        """Enter one of `safety_modes`. A stop halts the arm short of its commands, and only pauses the program."""
        self.safety_mode = mode
        if mode in safety_modes.STOPS:
            self.paused = True
            self._halt_servos()

    def jog(self, q: np.ndarray) -> None:
        """Move the arm as the pendant does, which needs the program stopped."""
        if self.program_running:
            raise InputError("the arm can be jogged only while program_running is false")
        self.body.place(q)
        self._restart()

    def send(self, controller: str, message: Any, time: float) -> None:
        """Take a message for a controller, which left its sender at `time`. It takes effect when it arrives."""
        self.delivery.send(_Envelope(controller, message), time)

    def report_refusal(self, controller: str, error: Error) -> None:
        self.refusal = f"{controller} refused a message: {error}"

    def step(self, time: float | None = None) -> None:
        """Run the cycle at `time`, in s; by default, one period after the last."""
        period = self._advance_clock(time)
        is_playing = self.program_running and not self.paused and self.safety_mode not in safety_modes.PAUSES
        self._ramp = min(self._ramp + RAMP_UP, 1.0) if is_playing else 0.0
        self.scaling = min(self.slider, self._ramp)

        for envelope in self.delivery.arrivals(self.time):
            self._deliver(envelope)
        if self.is_active(self._driving):
            self._update_controllers(Hardware(self.time, period, self.body.q, self.velocity, self.scaling))
        if is_playing:
            self._apply_step_guard(self.command)
        self._advance_body()

    def _advance_clock(self, time: float | None) -> float:
        """Returns the seconds since the last cycle. For the first, that is the nominal period."""
        if time is None:
            self.time += PERIOD
            return PERIOD
        period = PERIOD if self.time == 0.0 else time - self.time
        self.time = time
        return period

    def _deliver(self, envelope: _Envelope) -> None:
        """Give a controller its message. One that is inactive drops it."""
        if not self.is_active(envelope.controller):
            return
        self._driving = envelope.controller
        try:
            self.controllers[envelope.controller].receive(envelope.message, self.time)
        except InputError as error:
            self.report_refusal(envelope.controller, error)

    def _update_controllers(self, hardware: Hardware) -> None:
        self.command = self.controllers[self._driving].update(hardware)
        if self.chosen != ANY:
            return
        # The others seem active too, and hold whatever is commanded.
        for name, controller in self.controllers.items():
            if name != self._driving:
                controller.activate(self.command)
                controller.update(hardware)

    def _apply_step_guard(self, command: np.ndarray) -> None:
        """The robot ignores a command that is far from both the last one and the arm, and tells nobody."""
        from_last = np.abs(command - self._accepted).max()
        from_arm = np.abs(command - self.body.q).max()
        if min(from_last, from_arm) <= STEP_GUARD:
            self._accepted = command
            self._is_ignoring = False
        elif not self._is_ignoring:
            self.guard_trips += 1
            self._is_ignoring = True

    def _advance_body(self) -> None:
        if self.blocked:
            self._delay_line.extend([self.body.q] * DELAY_CYCLES)
        else:
            self._delay_line.append(self._accepted)
        self.fingers.advance(self.body.width, PERIOD)
        before = self.body.q
        self.body.advance(self._delay_line[0], self.fingers.target, self.fingers.force)
        self.velocity = (self.body.q - before) / PERIOD

    def _halt_servos(self) -> None:
        """Drop the commands that the arm has yet to follow."""
        self._accepted = self.body.q
        self._is_ignoring = False
        self._delay_line = deque([self._accepted] * DELAY_CYCLES, maxlen=DELAY_CYCLES)

    def _restart(self) -> None:
        """Have the servos and every controller hold the arm where it is."""
        self._halt_servos()
        self.command = self.body.q
        for controller in self.controllers.values():
            controller.activate(self.command)
