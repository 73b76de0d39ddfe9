"""`Observation`: what `observe()` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ur5e_ik.status import Status

if TYPE_CHECKING:  # a client has no controller to load
    from ur5e_ik.control.controller_status import ControllerSnapshot


@dataclass(frozen=True, eq=False, slots=True)
class Observation:
    """The arm and its gripper at one tick. It never changes, and its arrays are read-only.

    time: of that tick, in s, as `now()` counts.
    joints, velocities: in rad and rad/s, or in m and m/s: as measured, or without a robot as commanded.
    tool_pose: the 4x4 pose of the tool in `world`, at those joints.
    gripper_width: between the fingers, in m, as measured. None if a robot has no gripper that tells.
    commanded_joints: the governor's last command.
    commanded_gripper_width: where the fingers were last sent, in m. Until then it is `gripper_width`.
    status: what the arm was doing, and why. Offline it is worked out when it is first read.
    stop_count: how often a stop, a fault, a goal or a reset has taken the arm from the setpoints. It only grows.
    wrench: what the world exerts on the tool point, along the axes of `world`, in N and N m. None if that is not known.
    """

    time: float
    joints: np.ndarray
    velocities: np.ndarray
    tool_pose: np.ndarray
    gripper_width: float | None
    commanded_joints: np.ndarray
    commanded_gripper_width: float | None
    _status: "Status | ControllerSnapshot" = field(repr=False)
    stop_count: int = 0
    wrench: np.ndarray | None = None

    def __post_init__(self) -> None:
        for array in (self.joints, self.velocities, self.tool_pose, self.commanded_joints, self.wrench):
            if array is not None:
                array.setflags(write=False)

    @property
    def status(self) -> Status:
        if not isinstance(self._status, Status):
            status = self._status.status()
            object.__setattr__(self, "_status", status)
            return status
        return self._status

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy holds the status itself, and not the whole workcell that it is made from."""
        measured = (self.time, self.joints, self.velocities, self.tool_pose, self.gripper_width)
        commanded = (self.commanded_joints, self.commanded_gripper_width)
        return Observation, (*measured, *commanded, self.status, self.stop_count, self.wrench)
