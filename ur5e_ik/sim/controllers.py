"""The controllers of ros2_control that can drive the simulated robot, without ROS.

The two stock ones follow the rules of ros2_controllers 4.42 and the UR driver 3.8. Ours is the real one's own code.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ur5e_ik.control.outputs.stream_player import StreamPlayer, WindowMessage
from ur5e_ik.errors import InputError
from ur5e_ik.numerics.cubics import hermite, hermite_velocity

PERIOD = 0.002  # s
_PATH_TOLERANCE = 0.2  # rad; beyond it the trajectory controller gives up, as the UR driver configures it


class Hardware(NamedTuple):
    """What a controller reads in one cycle."""

    time: float  # s
    period: float  # s since the last cycle, as measured
    positions: np.ndarray
    velocities: np.ndarray
    scaling: float  # from 0 to 1


class RobotController(Protocol):
    """Messages reach it even while it is inactive, and have no effect then."""

    def activate(self, command: np.ndarray) -> None:
        """Begin by holding these joints."""

    def receive(self, message: Any, time: float) -> None:
        """Raises InputError for one that it refuses."""

    def update(self, hardware: Hardware) -> np.ndarray:
        """The command of this cycle."""


class ForwardPositionController:
    """Commands the newest position that it got. It neither interpolates nor scales."""

    def activate(self, command: np.ndarray) -> None:
        self._command = command

    def receive(self, message: np.ndarray, time: float) -> None:
        if message.shape != self._command.shape:
            raise InputError(f"it needs {len(self._command)} positions")
        self._command = message

    def update(self, hardware: Hardware) -> np.ndarray:
        return self._command


class Trajectory(NamedTuple):
    """A JointTrajectory. A `stamp` of 0 means the cycle in which it is first seen."""

    stamp: float
    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray | None


class TrajectoryController:
    """Plays the newest trajectory on a clock that the speed scaling only slows. `velocities` are its reference's."""

    def __init__(self) -> None:
        self.start = 0.0  # s; the time at which the trajectory began
        self.clock = 0.0  # s since then, as scaled

    def activate(self, command: np.ndarray) -> None:
        self.command = command
        self.velocities = np.zeros_like(command)
        self._arrived: Trajectory | None = None
        self._playing: Trajectory | None = None

    def receive(self, message: Trajectory, time: float) -> None:
        if (np.diff(message.times) <= 0.0).any() or (message.velocities is not None and message.velocities[-1].any()):
            raise InputError("its times must increase, and its last velocity must be zero")
        if message.stamp and message.stamp + message.times[-1] < time:
            raise InputError("it ends in the past")
        self._arrived = message

    def update(self, hardware: Hardware) -> np.ndarray:
        self.start = self.start or hardware.time
        if self._arrived is not None:
            self._begin(self._arrived, hardware)
            self._arrived = None
        else:
            self.clock += hardware.period * hardware.scaling
        if self._playing is None:
            return self.command
        reference, self.velocities = _sample(self._playing, self.clock)
        if self.clock < self._playing.times[-1] and np.abs(reference - hardware.positions).max() > _PATH_TOLERANCE:
            self.activate(hardware.positions)
        else:
            # A whole cycle ahead, whatever the scaling.
            self.command = _sample(self._playing, self.clock + PERIOD)[0]
        return self.command

    def _begin(self, trajectory: Trajectory, hardware: Hardware) -> None:
        """The way to a first point that is still to come starts at the measured joints, which lag."""
        stamp, times, positions, velocities = trajectory
        self.start = stamp or hardware.time
        self.clock = hardware.time - self.start
        if self.clock < times[0]:
            times = np.concatenate([[self.clock], times])
            positions = np.concatenate([[hardware.positions], positions])
            velocities = None if velocities is None else np.concatenate([[hardware.velocities], velocities])
        self._playing = Trajectory(stamp, times, positions, velocities)


class StreamController:
    """Our plug-in, less its topics."""

    def __init__(self, joints: np.ndarray) -> None:
        self.player = StreamPlayer(joints, np.inf, np.inf)

    def activate(self, command: np.ndarray) -> None:
        self.player.hold(command)

    def receive(self, message: WindowMessage, time: float) -> None:
        self.player.submit(message)

    def update(self, hardware: Hardware) -> np.ndarray:
        return self.player.update(hardware.positions, hardware.scaling, PERIOD)


def _sample(trajectory: Trajectory, time: float) -> tuple[np.ndarray, np.ndarray]:
    """Position and velocity. Points without velocities are joined by lines."""
    _, times, positions, velocities = trajectory
    if velocities is not None:
        return hermite(times, positions, velocities, time), hermite_velocity(times, positions, velocities, time)
    k = int(np.searchsorted(times, time, side="right")) - 1
    if k == len(times) - 1:
        return positions[k], np.zeros_like(positions[k])
    velocity = (positions[k + 1] - positions[k]) / (times[k + 1] - times[k])
    return positions[k] + velocity * (time - times[k]), velocity
