"""`StepResult`: what `Controller.step` returns."""

from typing import Any

import numpy as np

from ur5e_ik.control.controller_status import ControllerSnapshot
from ur5e_ik.motion.moves import Grip
from ur5e_ik.status import Status


class StepResult:
    """One tick's command, which has passed the governor.

    joints: the positions to go to, in rad, or in m for a sliding joint.
    velocities: their change from the last command, per second.
    tool_pose: the 4x4 pose of the tool in `world`, at those joints.
    gripper_width, gripper_force: where the fingers are to go, in m, and the most that they press with, in N.
    status: what the arm was doing on this tick, and why. It is worked out when it is first read.
    compute_time: the seconds that the step took. Nothing else depends on the clock.
    """

    __slots__ = ("_grip", "_status", "compute_time", "joints", "tool_pose", "velocities")

    def __init__(
        self,
        joints: np.ndarray,
        velocities: np.ndarray,
        tool_pose: np.ndarray,
        status: Status | ControllerSnapshot,
        compute_time: float,
        grip: Grip | None = None,
    ) -> None:
        self.joints = joints
        self.velocities = velocities
        self.tool_pose = tool_pose
        self.compute_time = compute_time
        self._status = status
        self._grip = grip

    @property
    def gripper_width(self) -> float | None:
        return None if self._grip is None else self._grip.width

    @property
    def gripper_force(self) -> float | None:
        return None if self._grip is None else self._grip.force

    @property
    def status(self) -> Status:
        if isinstance(self._status, ControllerSnapshot):
            self._status = self._status.status()
        return self._status

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the status itself, and not the whole workcell that it is made from."""
        return StepResult, (self.joints, self.velocities, self.tool_pose, self.status, self.compute_time, self._grip)

    def __repr__(self) -> str:
        return f"<StepResult: {self.status.state}, at joints {np.round(self.joints, 4).tolist()}>"
