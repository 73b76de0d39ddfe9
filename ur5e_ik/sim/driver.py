"""A UR arm behind its driver, without ROS: two controllers, the step guard, lag, the slider, pause and play."""

from collections import deque
from typing import Protocol

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.motion.joint_stream import hermite
from ur5e_ik.sim.fingers import STROKE, Fingers

PERIOD = 0.002
STEP_GUARD = 0.04
# Together they lag by 34 ms.
DELAY_STEPS, SERVO_SECONDS = 7, 0.02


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
    """Whichever controller was last given a command is the active one."""

    _target: np.ndarray
    _ignoring: bool
    _trajectory: tuple[np.ndarray, np.ndarray, np.ndarray] | None
    _delayed: deque[np.ndarray]

    def __init__(self, body: Body) -> None:
        self.body, self.time, self.guard_trips = body, 0.0, 0
        self.slider, self.paused, self.blocked, self.program_running = 1.0, False, False, True
        self.velocity = np.zeros_like(body.q)
        self.fingers = Fingers()
        self._restart()

    def set_program(self, running: bool) -> None:
        if running != self.program_running:
            self.program_running = running
            self._restart()

    def jog(self, q: np.ndarray) -> None:
        """As by the teach pendant, which needs the program stopped."""
        if self.program_running:
            raise InputError("the arm can be jogged only while program_running is false")
        self.body.place(q)
        self._restart()

    def command_position(self, q: np.ndarray) -> None:
        if self.program_running and q.shape == self._target.shape:
            self._trajectory = None
            self._offer(q)

    def command_trajectory(
        self, times: np.ndarray, positions: np.ndarray, velocities: np.ndarray | None, age: float = 0.0
    ) -> None:
        """Started `age` seconds ago. As on the real controller, its times must increase and it must end at rest."""
        if (np.diff(times) <= 0.0).any() or (velocities is not None and velocities[-1].any()):
            raise InputError("a trajectory's times must increase, and its last velocity must be zero")
        if self.program_running:
            slopes = np.zeros_like(positions) if velocities is None else velocities
            if times[0] > 0.0:
                times, positions = np.r_[0.0, times], np.vstack([self.body.q, positions])
                slopes = np.vstack([self.velocity, slopes])
            self._trajectory, self._trajectory_time = (times, positions, slopes), age * self.speed_scaling() / 100.0

    def speed_scaling(self) -> float:
        return 100.0 * self.slider * (self.program_running and not self.paused)

    def step(self) -> None:
        self.time += PERIOD
        if self._trajectory is not None:
            self._trajectory_time += PERIOD * self.speed_scaling() / 100.0
            self._offer(hermite(*self._trajectory, self._trajectory_time))
        if not (self.paused or self.blocked):
            self._delayed.append(self._target)
        self.fingers.advance(self.body.width, PERIOD)
        before = self.body.q
        self.body.advance(self._delayed[0], self.fingers.target, self.fingers.force)
        self.velocity = (self.body.q - before) / PERIOD

    def _offer(self, q: np.ndarray) -> None:
        """The robot ignores a target that is far from both the last one and the arm, and tells nobody."""
        ignored = not min(np.abs(q - self._target).max(), np.abs(q - self.body.q).max()) <= STEP_GUARD
        self.guard_trips += ignored and not self._ignoring
        self._target, self._ignoring = self._target if ignored else q, ignored

    def _restart(self) -> None:
        self._target, self._ignoring, self._trajectory = self.body.q, False, None
        self._delayed = deque([self._target] * DELAY_STEPS, maxlen=DELAY_STEPS)
