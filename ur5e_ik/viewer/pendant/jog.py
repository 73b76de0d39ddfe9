"""Jogging: a joint, or the tool along or about an axis of a frame, for as long as a button is held, or by a step."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.verbs import Handle
from ur5e_ik.errors import Error
from ur5e_ik.viewer.pendant.session import Session, Tone
from ur5e_ik.viewer.pendant.target import Target
from ur5e_ik.viewer.pendant.units import MILLIMETRE, joint_unit

HOLD_RATE = 20.0  # Hz, at which the page repeats that a button is held
_HOLD_TIMEOUT = 0.25  # s of silence after which the button counts as released
_NEW_PRESS_GAP = 1.0  # s of silence that tell a new press from a held one, if the release was not heard of

_MAX_LINEAR_SPEED = 0.25  # m/s
_MAX_ANGULAR_SPEED = math.radians(45.0)  # rad/s
_DEFAULT_SPEED = 20  # percent of those


class Direction(NamedTuple):
    """The `axis` is a joint's index, or else 0 to 5 for x, y, z and the turns about them. `sign` is 1 or -1."""

    is_joint: bool
    axis: int
    sign: int


class Step(NamedTuple):
    """How far one press goes, in m or in rad."""

    distance: float
    angle: float


CONTINUOUS = "While held"
STEPS = {
    "10 mm or 5°": Step(0.01, math.radians(5.0)),
    "1 mm or 1°": Step(0.001, math.radians(1.0)),
    "0.1 mm or 0.1°": Step(0.0001, math.radians(0.1)),
}


class _Press(NamedTuple):
    direction: Direction
    heard_at: float  # s on the clock


class Jog:
    """The arm moves only while the page keeps saying that the button is held, so it stops if the page goes away.

    Any thread may call `hold`, `release` and `halt`.

    Attributes:
        speed: In percent.
        step: A key of `STEPS`, or `CONTINUOUS`.
    """

    def __init__(self, session: Session, target: Target, clock: Callable[[], float] = time.monotonic) -> None:
        self.speed: float = _DEFAULT_SPEED
        self.step = CONTINUOUS
        self._session = session
        self._target = target
        self._clock = clock
        self._press: _Press | None = None
        self._is_halted = False  # whether the present press is ignored
        self._stepping: Handle | None = None
        self._sent: Direction | None = None  # what the arm is doing

    def hold(self, direction: Direction) -> None:
        """The page says that this button is down."""
        now = self._clock()
        last = self._press
        if last is None or now - last.heard_at > _NEW_PRESS_GAP:
            self._is_halted = False
        self._press = _Press(direction, now)

    def release(self) -> None:
        self._press = None

    def halt(self) -> None:
        """End the jog, even if the button stays down."""
        self._is_halted = True

    def update(self) -> None:
        press = self._press
        is_held = press is not None and self._clock() - press.heard_at < _HOLD_TIMEOUT
        if press is None or not is_held or self._is_halted or self.step != CONTINUOUS:
            # After a halt the arm is braking already, and a setpoint would take it from that stop.
            if self._sent is not None and not self._is_halted:
                self._send(self._sent, 0.0)
            self._sent = None
            return
        if self._sent is None:
            self._session.notice = None
        try:
            self._require_can_jog()
        except Error:
            self.halt()
            raise
        self._target.interrupt()
        self._sent = press.direction
        self._send(press.direction, self._speed_along(press.direction))

    def click(self, direction: Direction) -> None:
        """Make a step, if a press is one."""
        if self.step == CONTINUOUS:
            return
        session = self._session
        session.notice = None
        self._require_can_jog()
        if session.is_watching(self._stepping):
            session.tell("The last step has not ended yet.", Tone.NEUTRAL)
            return
        session.require_standing_still()  # a step would take over from a program
        self._target.interrupt()
        step = STEPS[self.step]
        change = self._along(direction, step.distance if self._is_linear(direction) else step.angle)
        if direction.is_joint:
            joints = session.seen.commanded_joints + change
            self._stepping = session.arm.move_j(joints=joints, speed=self._speed_along(direction), wait=False)
        else:
            self._stepping = session.arm.move_l(
                change[:3],
                rotvec=change[3:],
                relative=True,
                frame=session.frame,
                speed=_MAX_LINEAR_SPEED * self.speed / 100.0,
                hand=session.hand,
                wait=False,
            )
        session.watch(self._stepping, lambda _: None)

    def _require_can_jog(self) -> None:
        self._session.require_moving_allowed()
        if self._session.cell.settings.speed_override == 0.0:  # or the arm would set off as Speed is raised
            raise Error("The speed override is 0. Raise Speed, under Stop.")

    def _send(self, direction: Direction, speed: float) -> None:
        velocity = self._along(direction, speed)
        if direction.is_joint:
            self._session.arm.set_joint_velocities(velocity)
        else:
            self._session.arm.set_twist(velocity, frame=self._session.frame, hand=self._session.hand)

    def _along(self, direction: Direction, amount: float) -> np.ndarray:
        """A value for each joint, or for each of the six axes, of which all but one are 0."""
        values = np.zeros(len(self._session.seen.joints) if direction.is_joint else 6)
        values[direction.axis] = direction.sign * amount
        return values

    def _speed_along(self, direction: Direction) -> float:
        return (_MAX_LINEAR_SPEED if self._is_linear(direction) else _MAX_ANGULAR_SPEED) * self.speed / 100.0

    def _is_linear(self, direction: Direction) -> bool:
        if direction.is_joint:
            return joint_unit(self._session.cell, direction.axis) is MILLIMETRE
        return direction.axis < 3
