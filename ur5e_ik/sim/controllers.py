"""The controllers of ros2_control that can drive the simulated robot, without ROS.

The two stock ones follow the rules of ros2_controllers 4.42 and the UR driver 3.8. Ours is the real one's own code.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ur5e_ik.control.outputs.stream_player import StreamPlayer, WindowMessage
from ur5e_ik.errors import InputError
from ur5e_ik.numerics.cubics import hermite, hermite_velocity

PERIOD = 0.002  # s; one cycle of ros2_control
_PATH_TOLERANCE = 0.2  # rad; beyond it the trajectory controller gives up, as the UR driver configures it


class Hardware(NamedTuple):
    """What a controller reads in one cycle."""

    time: float  # s
    period: float  # s since the last cycle, as measured
    positions: np.ndarray  # (joints,), rad
    velocities: np.ndarray  # (joints,), rad/s
    scaling: float  # the speed scaling, from 0 to 1


class RobotController(Protocol):
    """A controller of ros2_control: it takes messages, and gives the hardware joint positions in each cycle."""

    def activate(self, command: np.ndarray) -> None:
        """Begin by holding these joints."""

    def receive(self, message: Any, time: float) -> None:
        """Take a message that arrives at `time`, in s. Raises InputError for one that it refuses."""

    def update(self, hardware: Hardware) -> np.ndarray:
        """Run one cycle, and return its command."""


class ForwardPositionController:
    """A controller that commands the newest position that it got. It neither interpolates nor scales."""

    def activate(self, command: np.ndarray) -> None:
        self._command = command

    def receive(self, message: np.ndarray, time: float) -> None:
        if message.shape != self._command.shape:
            raise InputError(f"it needs {len(self._command)} positions")
        self._command = message

    def update(self, hardware: Hardware) -> np.ndarray:
        return self._command


class Trajectory(NamedTuple):
    """The content of a JointTrajectory message."""

    stamp: float  # s; when it starts. 0 means the cycle in which it is first seen
    times: np.ndarray  # (points,), s from the start
    positions: np.ndarray  # (points, joints), rad
    velocities: np.ndarray | None  # (points, joints), rad/s


class TrajectoryController:
    """The UR driver's scaled trajectory controller. It plays the newest trajectory, slowed by the speed scaling."""

    command: np.ndarray  # (joints,), rad
    velocities: np.ndarray  # (joints,), rad/s; the trajectory's at `clock`, unscaled

    def __init__(self) -> None:
        self.start = 0.0  # s; the time at which the trajectory began, or else that of the first cycle
        self.clock = 0.0  # s since then, as scaled
        self._arrived: Trajectory | None = None  # to be played from the next cycle on
        self._playing: Trajectory | None = None

    def activate(self, command: np.ndarray) -> None:
        self.command = command
        self.velocities = np.zeros_like(command)
        self._arrived = None
        self._playing = None

    def receive(self, message: Trajectory, time: float) -> None:
        ends_in_motion = message.velocities is not None and message.velocities[-1].any()
        if (np.diff(message.times) <= 0.0).any() or ends_in_motion:
            raise InputError("its times must increase, and its last velocity must be zero")
        if message.stamp != 0.0 and message.stamp + message.times[-1] < time:
            raise InputError("it ends in the past")
        self._arrived = message

    def update(self, hardware: Hardware) -> np.ndarray:
        if self.start == 0.0:
            self.start = hardware.time
        if self._arrived is not None:
            self._begin(self._arrived, hardware)
            self._arrived = None
        else:
            self.clock += hardware.period * hardware.scaling
        if self._playing is None:
            return self.command

        reference, self.velocities = _sample(self._playing, self.clock)
        is_under_way = self.clock < self._playing.times[-1]
        if is_under_way and np.abs(reference - hardware.positions).max() > _PATH_TOLERANCE:
            self.activate(hardware.positions)  # It gives up, and holds the measured joints.
        else:
            # A whole cycle ahead, whatever the scaling.
            self.command, _ = _sample(self._playing, self.clock + PERIOD)
        return self.command

    def _begin(self, trajectory: Trajectory, hardware: Hardware) -> None:
        """Start to play. The way to a first point that is still to come starts at the measured joints, which lag."""
        self.start = hardware.time if trajectory.stamp == 0.0 else trajectory.stamp
        self.clock = hardware.time - self.start
        if self.clock < trajectory.times[0]:
            trajectory = _with_first_point(trajectory, self.clock, hardware)
        self._playing = trajectory


class StreamController:
    """Our plug-in, without its topics and its joint limits."""

    def __init__(self, joints: np.ndarray) -> None:
        self.player = StreamPlayer(joints, max_speed=np.inf, max_acceleration=np.inf)

    def activate(self, command: np.ndarray) -> None:
        self.player.hold(command)

    def receive(self, message: WindowMessage, time: float) -> None:
        self.player.submit(message)

    def update(self, hardware: Hardware) -> np.ndarray:
        return self.player.update(hardware.positions, hardware.scaling, PERIOD)


def _with_first_point(trajectory: Trajectory, time: float, hardware: Hardware) -> Trajectory:
    """The trajectory, with the measured state put before its points, at `time`."""
    velocities = None
    if trajectory.velocities is not None:
        velocities = np.concatenate([[hardware.velocities], trajectory.velocities])
    return Trajectory(
        stamp=trajectory.stamp,
        times=np.concatenate([[time], trajectory.times]),
        positions=np.concatenate([[hardware.positions], trajectory.positions]),
        velocities=velocities,
    )


def _sample(trajectory: Trajectory, time: float) -> tuple[np.ndarray, np.ndarray]:
    """The position and velocity at `time`: on a cubic spline, or on straight lines if the points have no velocities."""
    _, times, positions, velocities = trajectory
    if velocities is not None:
        return hermite(times, positions, velocities, time), hermite_velocity(times, positions, velocities, time)
    k = int(np.searchsorted(times, time, side="right")) - 1
    if k == len(times) - 1:
        return positions[k], np.zeros_like(positions[k])
    velocity = (positions[k + 1] - positions[k]) / (times[k + 1] - times[k])
    return positions[k] + velocity * (time - times[k]), velocity
