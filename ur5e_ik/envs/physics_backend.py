"""The arm, its gripper and the can in MuJoCo, with the delays that they have behind the node and `ur5e_ik sim`."""

import math
from collections import deque

import numpy as np

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.observation import Observation
from ur5e_ik.envs.backend import Backend, CanScene
from ur5e_ik.sim import can_cell, physics  # before the camera, since it says what to install if MuJoCo is missing
from ur5e_ik.sim.camera import Camera, overview_of
from ur5e_ik.sim.can_cell import CanState
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.driver import DELAY_CYCLES
from ur5e_ik.sim.fingers import Fingers

_OUTPUT_CYCLES = 2  # of the robot, from a command's making to its hardware interface
_GRIPPER_GOAL_INTERVAL = 0.099  # s; the node passes a width on to the gripper no more often
_ROUNDING = 1e-9  # s


class PhysicsBackend(Backend, CanScene):
    """A controller that watches a simulated robot, which it commands through a dead time.

    As with `LiveArm`, the environment's steps begin half-way between two ticks. `period` is the seconds of a step.
    """

    arm: Controller

    def __init__(
        self, controller: Controller, period: float, cameras: tuple[str, ...], image_size: tuple[int, int]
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
        self._gripped_at = -math.inf  # s
        self._command = joints
        self._targets = deque([joints] * (_OUTPUT_CYCLES + DELAY_CYCLES))  # of the servos, in the cycles to come
        self._steps = 0
        self._ticks = 0
        self._cycles = 0
        return self.arm.observe()

    def advance(self) -> Observation:
        self._steps += 1
        end = round(self._steps * self._period / PERIOD)
        while self._cycles < end:
            if self._cycles >= self._cycle_of_tick(self._ticks):
                self._tick()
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

        fingers = self._fingers
        assert result.gripper_width is not None and result.gripper_force is not None
        is_new = (result.gripper_width, result.gripper_force) != (fingers.wanted_width, fingers.force)
        if is_new and fingers.time - self._gripped_at >= _GRIPPER_GOAL_INTERVAL:
            fingers.grip(result.gripper_width, result.gripper_force)
            self._gripped_at = fingers.time
