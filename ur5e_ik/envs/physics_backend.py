"""The arm, its gripper and the can in MuJoCo, with the delays that they have behind the node and `ur5e_ik sim`."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.observation import Observation
from ur5e_ik.envs.backend import Backend, CanScene
from ur5e_ik.sim import can_cell, physics  # before the camera, since it says what to install if MuJoCo is missing
from ur5e_ik.sim.camera import Camera, overview_of
from ur5e_ik.sim.can_cell import CanState
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.driver import DELAY_CYCLES
from ur5e_ik.sim.fingers import Fingers

# What the node and its messages add to the robot's own delays, as measured with `stream_controller`.
_OUTPUT_CYCLES = 5
_GRIPPER_CYCLES = 16
_CYCLES_BETWEEN_GRIPS = 50  # the node passes a width on to the gripper no more often
_ROUNDING = 1e-9  # s


class _GripperGoal(NamedTuple):
    sent_in_cycle: float
    width: float  # m
    force: float  # N


class PhysicsBackend(Backend, CanScene):
    """A controller that watches a simulated robot, which it commands through a dead time.

    As with `LiveArm`, the environment's steps begin half-way between two ticks. `period` is the seconds of a step.
    """

    arm: HostedController

    def __init__(
        self, controller: HostedController, period: float, cameras: tuple[str, ...], image_size: tuple[int, int]
    ) -> None:
        self.arm = controller
        self._period = period
        self._body = physics.PhysicalBody(controller.workcell, can_cell.CAN_PLACE)
        self._cameras = {name: Camera(self._body, can_cell.CAMERAS[name], image_size) for name in cameras}
        self._overview: Camera | None = None

    def reset(self, joints: np.ndarray) -> Observation:
        self.arm.reset(joints)
        self._body.reset(joints)
        self._fingers = Fingers()
        self._grips: deque[_GripperGoal] = deque()  # on their way to the fingers
        self._last_grip = _GripperGoal(-math.inf, self._fingers.wanted_width, self._fingers.force)
        self._command = joints
        self._targets = deque([joints] * (_OUTPUT_CYCLES + DELAY_CYCLES))  # of the servos, in the cycles to come
        self._steps = 0
        self._ticks = 0
        self._cycles = 0
        return self.arm.observe()

    def timing(self, seconds: float) -> dict[str, float]:
        """The controller's clock stands at its next tick, and the setpoint comes before that."""
        return {"stamp": seconds, "age": (self._cycle_of_tick(self._ticks) - self._cycles) * PERIOD}

    def advance(self) -> Observation:
        self._steps += 1
        end = round(self._steps * self._period / PERIOD)
        while self._cycles < end:
            if self._cycles >= self._cycle_of_tick(self._ticks):
                self._tick()
            if self._grips and self._cycles >= self._grips[0].sent_in_cycle + _GRIPPER_CYCLES:
                grip = self._grips.popleft()
                self._fingers.grip(grip.width, grip.force)
            target = self._targets.popleft() if self._targets else self._command
            self._fingers.advance(self._body.width, PERIOD)
            self._body.advance(target, self._fingers.target, self._fingers.force)
            self._cycles += 1
        return self.arm.observe()

    def release_can(self) -> None:
        """`reset` makes the scene anew."""

    def place_can(self, centre: np.ndarray) -> None:
        self._body.place_can(centre)

    def can(self) -> CanState:
        return self._body.can()

    def image(self, camera: str) -> np.ndarray:
        return self._cameras[camera].image()

    def overview(self) -> np.ndarray:
        """A picture of the whole cell, like `image`."""
        if self._overview is None:
            self._overview = overview_of(self._body)
        return self._overview.image()

    def _cycle_of_tick(self, tick: int) -> int:
        return math.floor((tick + 0.5) * self.arm.period / PERIOD + _ROUNDING)

    def _tick(self) -> None:
        """Step the controller, and queue the straight way to its command, a target for each cycle."""
        result = self.arm.step(self._body.q, gripper_width=max(self._body.width, 0.0))
        cycles = self._cycle_of_tick(self._ticks + 1) - self._cycle_of_tick(self._ticks)
        fractions = np.arange(1, cycles + 1)[:, None] / cycles
        self._targets.extend(self._command + fractions * (result.joints - self._command))
        self._command = result.joints
        self._ticks += 1

        assert result.gripper_width is not None and result.gripper_force is not None
        grip = _GripperGoal(self._cycles, result.gripper_width, result.gripper_force)
        last = self._last_grip
        is_new = (grip.width, grip.force) != (last.width, last.force)
        if is_new and self._cycles - last.sent_in_cycle >= _CYCLES_BETWEEN_GRIPS:
            self._grips.append(grip)
            self._last_grip = grip
