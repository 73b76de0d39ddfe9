"""The verbs that read an arm and stream setpoints to it. `verbs.py` adds the moves."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.observation import Observation
from ur5e_ik.control.teleop import Teleop
from ur5e_ik.scene.hands import checked_hand

# A value for each joint in the order of `joint_names`, or for some joints by their names.
JointValues = ArrayLike | Mapping[str, float]


class Following(Protocol):
    """The handle of a chunk of timed poses or joints."""

    @property
    def result(self) -> Any:
        """None until it has ended, and then its `error_code` and `message`."""

    def done(self) -> bool:
        """Whether it has ended: arrived, blocked, refused, replaced, canceled or stopped."""

    def wait(self, timeout: float | None = None) -> Any:
        """Its result. Raises MoveError unless it arrived, and WaitTimeoutError, which leaves it running."""

    def cancel(self) -> None:
        """The arm brakes, and `wait` then raises. Does nothing to a chunk that has ended."""


class StreamVerbs(ABC):
    """What `Controller` and the client of `connect()` both have, besides the moves.

    The newest setpoint wins, of whichever kind. A `stamp` is when a setpoint was measured, in s on any clock. It takes
    the jitter out of a stream, and 0 is none.

    A robot with several arms has a setpoint for each `hand`. An empty name is the main hand.
    """

    @property
    @abstractmethod
    def joint_names(self) -> list[str]:
        """The names of the arm's joints, from the base to the tool."""

    @property
    @abstractmethod
    def status(self) -> Any:
        """What the arm is doing and why: `state`, `reason`, `message`, `position_error` and `orientation_error`."""

    @property
    @abstractmethod
    def joints(self) -> np.ndarray:
        """Where the arm is, in the order of `joint_names`."""

    @property
    @abstractmethod
    def tool_pose(self) -> np.ndarray:
        """The tool's 4x4 pose in `world`."""

    @property
    @abstractmethod
    def hand_names(self) -> list[str]:
        """Those of the parameter `hands`, the main one first. A robot of one arm has none."""

    @property
    @abstractmethod
    def hand_poses(self) -> dict[str, np.ndarray]:
        """The 4x4 pose in `world` of each hand's tool point, by its name."""

    @property
    @abstractmethod
    def gripper_stroke(self) -> float:
        """The width between the open fingers, in m."""

    @abstractmethod
    def observe(self) -> Observation:
        """The arm, its gripper and its status, all at the newest tick."""

    @abstractmethod
    def now(self) -> float:
        """The controller's time, in s."""

    @abstractmethod
    def sleep(self, seconds: float) -> None:
        """Let so much of the controller's time pass, while the arm carries on."""

    @abstractmethod
    def set_pose(
        self,
        pose: ArrayLike,
        *,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        frame: str = "",
        stamp: float = 0.0,
        hand: str = "",
    ) -> None:
        """Have the tool follow this setpoint. A position without `rpy` or `rotvec` leaves the orientation free."""

    @abstractmethod
    def set_twist(self, twist: ArrayLike, *, frame: str = "", hand: str = "") -> None:
        """Move the tool at this velocity: linear, then angular. Repeat it within `twist_timeout`, or the arm brakes."""

    @abstractmethod
    def set_joints(self, joints: JointValues, *, stamp: float = 0.0) -> None:
        """Have the arm follow this posture, as of a leader arm. Joints that are left out keep their last setpoint."""

    @abstractmethod
    def set_joint_velocities(self, velocities: JointValues) -> None:
        """Jog the joints, in rad/s; those left out stand. Repeat it within `twist_timeout`, or the arm brakes."""

    @abstractmethod
    def set_gripper(self, width: float) -> None:
        """Have the fingers head for this width, in m, whatever the arm does. They may stall on an object.

        It takes over from a `gripper` goal. It is ignored while a sequence that has `Grip` steps runs.
        """

    @abstractmethod
    def follow_poses(
        self, times: ArrayLike, poses: Sequence[ArrayLike], *, frame: str = "", gripper: ArrayLike | None = None
    ) -> Following:
        """Have the tool pass through whole poses, at seconds from now. It returns at once.

        `gripper` is a width in m for each time, or one for all, which the fingers pass through on the same clock.
        """

    @abstractmethod
    def follow_joints(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        start: float = 0.0,
        gripper: ArrayLike | None = None,
        slide: bool = False,
    ) -> Following:
        """Like `follow_poses`, through rows of joints, at seconds after `start`: a time as from `now`, or 0 for now.

        An obstacle stops the arm, unless it may `slide` along it.
        """

    @abstractmethod
    def clear_setpoint(self, *, hand: str = "") -> None:
        """Drop every setpoint, or one `hand`'s, so that the arm brakes and stays. Moves and the gripper carry on."""

    @abstractmethod
    def stop(self) -> None:
        """Brake, and drop every goal and setpoint, whoever sent it."""

    def teleop(
        self,
        *,
        scale: float = 1.0,
        rotation_scale: float = 1.0,
        axes: ArrayLike | None = None,
        max_input_speed: float = 2.5,
        max_lag: float = 0.15,
        hand: str = "",
    ) -> Teleop:
        """An input with a clutch, for the poses of a hand tracker. `Teleop` describes the arguments."""
        names = self.hand_names
        name = checked_hand(hand, names) or next(iter(names), "")
        return Teleop(self, scale, rotation_scale, axes, max_input_speed, max_lag, name)
