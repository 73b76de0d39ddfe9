"""The seam for whatever drives the arm. A new source subclasses `CommandSource`, and `parts.py` lists it."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from ur5e_ik.episodes.samples import RequestKind
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome, Status


class Tick(NamedTuple):
    """What a source is told on each step."""

    speed_scale: float  # from 0 to 1: the speed override, times the robot's slider
    has_robot_caught_up: bool  # whether the measured joints are at the last command; true if none are measured
    has_robot_settled: bool = True  # whether they are ten times nearer than that asks for


class Preview(NamedTuple):
    """What a robot may play if it hears no more. Both are rows of joints, a period apart, that the governor passed."""

    commands: np.ndarray  # those that are expected next
    stop: np.ndarray  # the way to rest from the last of them


class Asked(NamedTuple):
    """What a source was asked for on its last step, as episodes record it. None is what the request leaves open."""

    kind: RequestKind
    joints: np.ndarray | None = None
    pose: np.ndarray | None = None  # 4x4
    twist: np.ndarray | None = None
    joint_velocities: np.ndarray | None = None


class SourceSnapshot(Protocol):
    """A source's state at one tick. It is cheap to take, and the costly status is only made if someone asks."""

    def status(self, command: Command) -> Status:
        """What the source was doing, when `command` was the last one."""


class CommandSource(ABC):
    """Something that wants to move the arm. It can do so only by asking the governor.

    On each tick, the arbiter has the first source that `is_busy` take one `step`.
    """

    def __init__(self, cell: Workcell, governor: Governor) -> None:
        self._cell = cell
        self._governor = governor

    @abstractmethod
    def is_busy(self) -> bool:
        """Whether it wants the arm."""

    @abstractmethod
    def step(self, tick: Tick) -> Command:
        """Have the governor issue one command, and return it. With nothing to do, it brakes."""

    @abstractmethod
    def snapshot(self) -> SourceSnapshot | None:
        """What its status is made from. None leaves the status to the next source."""

    @abstractmethod
    def target(self) -> np.ndarray | None:
        """The 4x4 pose at which the tool is meant to end, if there is one."""

    @abstractmethod
    def stop(self, outcome: Outcome) -> None:
        """Drop all that was asked of it, and come to rest. Its goals end with `outcome`."""

    # The rest have defaults that suit a simple source.

    def use(self, cell: Workcell) -> None:
        """The limits or the obstacles may have changed."""
        self._cell = cell

    def asked(self) -> Asked:
        """For episodes. By default it moves by a plan of its own, so that its commands are what was asked."""
        return Asked(RequestKind.MOVE if self.is_busy() else RequestKind.NONE)

    def poll(self, may_move: bool) -> None:  # noqa: B027
        """Take in what has finished in the background. It is called on each tick, whichever source drives."""

    def has_taken_over(self) -> bool:
        """Whether it is under way, so that what was asked of the sources after it is void."""
        return self.is_busy()

    def is_within_limits(self) -> bool:
        """Whether it has slowed to the limits of the workcell in use, so that the governor may enforce them."""
        return True

    def may_leave_path(self) -> bool:
        """Whether the arm may take an evasive stop, if something appears in its own."""
        return True

    def preview(self, seconds: float) -> Preview | None:
        """Up to `seconds` of the commands that it expects to issue next. With None, a robot that hears none stops."""
        return None

    def catch_up(self, speed_scale: float) -> None:
        """Issue the next previewed command, which the robot has already played."""
        self._governor.brake()

    def skip(self) -> None:  # noqa: B027
        """A tick passes without a command, since the robot has not yet played the last."""

    def retime(self, factor: float) -> None:
        """The robot's controller has multiplied the arm's speed by `factor`, because its slider moved."""
        self._governor.retime(min(factor, 1.0))

    def freeze(self) -> None:  # noqa: B027
        """The arm has stopped dead, through no command of ours, and the governor is at rest."""

    def resume(self) -> None:  # noqa: B027
        """Commands begin again after a break. The governor is at rest where the robot is."""
