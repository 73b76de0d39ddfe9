"""The seam between a task and whatever moves its arm, and the simplest such backend."""

from abc import ABC, abstractmethod

import numpy as np

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.observation import Observation
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.sim.can_cell import CanState
from ur5e_ik.status import Activity, Reason, Status

_FAULT_STATES = (Activity.STOPPING, Activity.BLOCKED)


def has_fault(status: Status) -> bool:
    """Whether the robot has a fault, during which setpoints are ignored. A pause is none."""
    return status.reason == Reason.ROBOT and status.state in _FAULT_STATES


class Backend(ABC):
    """An `arm` that takes setpoints, and the passing of time for it.

    `is_stopped` says that something else has taken the arm since the reset, so that no action may be sent.
    """

    arm: ArmVerbs
    is_stopped = False

    def check_access(self) -> None:  # noqa: B027
        """Raise Error if the environment may not be reset or stepped by its present caller."""

    @abstractmethod
    def reset(self, joints: np.ndarray) -> Observation:
        """Have the arm at rest at these joints, with no setpoint."""

    def begin_step(self, last: Observation) -> Observation:
        """Called before an action is sent. Returns the state that the step begins in: the `last`, if no time passed."""
        return last

    def timing(self, seconds: float) -> dict[str, float]:
        """The keywords of `set_pose` for the step that ends so long after the reset. A stamp takes out jitter."""
        return {"stamp": seconds}

    @abstractmethod
    def advance(self) -> Observation:
        """Let one step of the environment pass."""


class CanScene(ABC):
    """The surroundings of a pick: the can, and the cameras."""

    @abstractmethod
    def release_can(self) -> None:
        """Have the gripper open and clear of the can, before the arm is reset."""

    @abstractmethod
    def place_can(self, centre: np.ndarray) -> None:
        """Stand the can at this point of `world`, if that is possible, after the arm was reset."""

    @abstractmethod
    def can(self) -> CanState:
        """Where the can is now."""

    @abstractmethod
    def image(self, camera: str) -> np.ndarray:
        """What a camera sees now: RGB bytes, height x width x 3."""


class KinematicBackend(Backend):
    """An arm that follows its commands perfectly.

    As with `LiveArm`, the environment's steps begin half-way between two ticks. `period` is the seconds of a step.
    """

    arm: Controller

    def __init__(self, controller: Controller, period: float) -> None:
        self.arm = controller
        self._period = period

    def reset(self, joints: np.ndarray) -> Observation:
        self.arm.reset(joints)
        self.arm.sleep(self.arm.period / 2)
        return self.arm.observe()

    def advance(self) -> Observation:
        self.arm.sleep(self._period)
        return self.arm.observe()
