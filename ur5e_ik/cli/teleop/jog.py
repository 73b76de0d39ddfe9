"""What every input device shares: the speed, the frame, the chosen joint, and turning its input into setpoints."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.control.observation import Observation
from ur5e_ik.control.stream_verbs import StreamVerbs
from ur5e_ik.model.mounting import TCP, WORLD

_SPEED_FACTORS = (0.02, 0.1, 0.25, 0.5, 1.0, 1.5, 2.5)
_FINGER_SPEED = 1.2  # strokes a second, at a speed factor of 1 or more


class JogInput(NamedTuple):
    """What the operator asks for at this moment. Each number is from -1 to 1, of the present speed."""

    twist: tuple[float, ...] = (0.0,) * 6  # along x, y, z, and then about them
    joint: float = 0.0  # of the chosen joint
    gripper: float = 0.0  # positive opens


class Jog:
    """Jogs an arm. It sends nothing while nothing is pressed, so others may have the arm meanwhile.

    `joint` is the index of the chosen joint.
    """

    def __init__(self, arm: StreamVerbs, speed: float, turn_speed: float, frame: str) -> None:
        """`speed` is the tool's, in m/s, and `turn_speed` that of its turns and of the joints, in rad/s."""
        self.joint = 0
        self._arm = arm
        self._speeds = np.repeat([speed, turn_speed], 3)
        self._speed_index = _SPEED_FACTORS.index(1.0)
        self._frames = list(dict.fromkeys([frame or WORLD, TCP, WORLD]))  # the first is in use
        self._is_moving = False
        self._gripper_direction = 0.0
        self._width = 0.0  # m, as last sent

    def change_speed(self, steps: int) -> None:
        self._speed_index = min(max(self._speed_index + steps, 0), len(_SPEED_FACTORS) - 1)

    def next_frame(self) -> None:
        self._frames.append(self._frames.pop(0))

    def choose_joint(self, index: int) -> bool:
        """Returns whether the arm has such a joint."""
        is_valid = 0 <= index < len(self._arm.joint_names)
        if is_valid:
            self.joint = index
        return is_valid

    def next_joint(self, steps: int) -> None:
        self.joint = (self.joint + steps) % len(self._arm.joint_names)

    def stop(self) -> None:
        """Stop everything, whoever started it."""
        self._arm.stop()

    def send(self, asked: JogInput, seen: Observation, period: float) -> None:
        """Act on an input for the next `period` s."""
        speeds = _SPEED_FACTORS[self._speed_index] * self._speeds
        if asked.joint:
            self._is_moving = True
            name = self._arm.joint_names[self.joint]
            self._arm.set_joint_velocities({name: asked.joint * speeds[-1]})
        elif any(asked.twist):
            self._is_moving = True
            parts = np.reshape(asked.twist, (2, 3))
            # A stick in its corner is no faster than at its edge.
            parts = parts / np.maximum(np.linalg.norm(parts, axis=1, keepdims=True), 1.0)
            self._arm.set_twist(speeds * parts.ravel(), frame=self._frames[0])
        else:
            self.brake()
        self._move_fingers(asked.gripper, seen, period)

    def brake(self) -> None:
        """Have the arm brake and stay, if this was moving it."""
        if self._is_moving:
            self._is_moving = False
            self._arm.clear_setpoint()

    def describe(self) -> str:
        speed, turn_speed = _SPEED_FACTORS[self._speed_index] * self._speeds[[0, -1]]
        joint = f"joint {self.joint + 1}, {self._arm.joint_names[self.joint]}"
        return f"frame {self._frames[0]} | {speed:.3g} m/s, {turn_speed:.3g} rad/s | {joint}"

    def _move_fingers(self, direction: float, seen: Observation, period: float) -> None:
        stroke = self._arm.gripper_stroke
        if direction and direction != self._gripper_direction:
            # Fingers that hold something open from where they are, and must not ease off when told to close.
            known = [width for width in (seen.gripper_width, seen.commanded_gripper_width) if width is not None]
            self._width = max(known, default=stroke) if direction > 0.0 else min(known, default=stroke)
        self._gripper_direction = direction
        if direction:
            travel = direction * min(_SPEED_FACTORS[self._speed_index], 1.0) * _FINGER_SPEED * stroke * period
            self._width = min(max(self._width + travel, 0.0), stroke)
            self._arm.set_gripper(self._width)
