"""The messages of every tick, written and read as bytes. rclpy's Python objects would cost as much as the tick itself.

Whatever does not change from one message to the next is serialised once. `cdr.py` describes the format.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import WrenchStamped
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from ur5e_ik.control.outputs.stream_player import Mode, PlayerState, WindowMessage
from ur5e_ik.control.outputs.trajectory_monitor import TrajectoryState
from ur5e_ik.control.outputs.trajectory_window import TrajectoryWindow
from ur5e_ik.msg import CommandWindow
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.ros.cdr import HEADER_SIZE, CdrReader

# rclpy serialises in this computer's byte order.
_STAMP = struct.Struct("=iI")  # seconds and nanoseconds
_POSE = struct.Struct("=7d")  # x y z, and a quaternion
_WINDOW_IDS = struct.Struct("=QQ")  # stream and sequence
_WINDOW_TIMING = struct.Struct("=dQ")  # period and stop_begins
_LENGTH = struct.Struct("=I")  # of a sequence
_PADDED_LENGTH = struct.Struct("=I4x")  # of a sequence of 8-byte numbers that follows another such number
_DOUBLE_BYTES = 8

# A number that stands in for those that change, so that their place in the bytes can be found. No text has its bytes.
_BLANK = -1.2345678e-300
_BLANK_BYTES = struct.pack("=d", _BLANK)


class PoseWriter:
    """Serialises a message that begins with a header and has a `pose`, such as a PoseStamped or a Marker."""

    def __init__(self, message: Any) -> None:
        """`message` has all the other fields. Its pose is overwritten."""
        position = message.pose.position
        orientation = message.pose.orientation
        position.x = position.y = position.z = _BLANK
        orientation.x = orientation.y = orientation.z = orientation.w = _BLANK
        self._header, rest = _without_stamp(message)
        self._before, self._after = rest.split(_POSE.pack(*[_BLANK] * 7), maxsplit=1)

    def write(self, stamp: Time, pose: np.ndarray) -> bytes:
        """The message with this 4x4 pose."""
        numbers = _POSE.pack(pose.item(0, 3), pose.item(1, 3), pose.item(2, 3), *to_quaternion(pose))
        return b"".join((self._header, _STAMP.pack(stamp.sec, stamp.nanosec), self._before, numbers, self._after))


class WrenchWriter:
    """Serialises a WrenchStamped in this `frame`."""

    def __init__(self, frame: str) -> None:
        message = WrenchStamped()
        message.header.frame_id = frame
        message.wrench.force.x = _BLANK
        self._header, rest = _without_stamp(message)
        self._before = rest[: rest.index(_BLANK_BYTES)]

    def write(self, stamp: Time, wrench: np.ndarray) -> bytes:
        """The wrench is six float64."""
        return b"".join((self._header, _STAMP.pack(stamp.sec, stamp.nanosec), self._before, wrench.tobytes()))


class JointStateWriter:
    """Serialises the JointState of the joints with these `names`."""

    def __init__(self, names: list[str]) -> None:
        blanks = [_BLANK] * len(names)
        self._header, rest = _without_stamp(JointState(name=names, position=blanks, velocity=blanks))
        self._before, self._between, self._after = rest.split(_BLANK_BYTES * len(names), maxsplit=2)

    def write(self, stamp: Time, positions: np.ndarray, velocities: np.ndarray) -> bytes:
        """Both arrays have a float64 for each joint."""
        time = _STAMP.pack(stamp.sec, stamp.nanosec)
        return b"".join(
            (self._header, time, self._before, positions.tobytes(), self._between, velocities.tobytes(), self._after)
        )


class WindowWriter:
    """Serialises the CommandWindow of the joints with these `names`."""

    def __init__(self, names: list[str]) -> None:
        data = serialize_message(CommandWindow(joint_names=names, period=_BLANK))
        self._header = data[:HEADER_SIZE]
        self._names = data[HEADER_SIZE + _WINDOW_IDS.size : data.index(_BLANK_BYTES)]

    def write(self, window: WindowMessage) -> bytes:
        """The window must have a row or more, and arrays of int64 and float64."""
        parts = [
            self._header,
            _WINDOW_IDS.pack(window.stream, window.sequence),
            self._names,
            _WINDOW_TIMING.pack(window.period, window.stop_begins),
        ]
        for values in (window.numbers, window.scalings, window.positions):
            parts += (_PADDED_LENGTH.pack(values.size), values.tobytes())
        return b"".join(parts)


class TrajectoryWriter:
    """Serialises the JointTrajectory of the joints with these `names`, with positions and velocities."""

    def __init__(self, names: list[str]) -> None:
        self._joint_count = len(names)
        self._header, _ = _without_stamp(JointTrajectory())
        self._names = _string("") + _LENGTH.pack(len(names)) + b"".join(map(_string, names))  # after an empty frame
        padding = -(_STAMP.size + len(self._names) + 2 * _LENGTH.size) % _DOUBLE_BYTES
        self._first_length = _LENGTH.pack(len(names)) + bytes(padding)
        # From its first position on, each point has the same layout. It ends with the next point's first length.
        self._point = np.dtype(
            [
                ("positions", np.float64, (len(names),)),
                ("velocity_count", np.uint32),
                ("velocities", np.float64, (len(names),)),
                ("acceleration_count", np.uint32),
                ("effort_count", np.uint32),
                ("sec", np.int32),
                ("nanosec", np.uint32),
                ("next_position_count", np.uint32),
            ],
            align=True,
        )

    def write(self, stamp: Time, trajectory: TrajectoryWindow) -> bytes:
        points = np.zeros(len(trajectory.times), self._point)
        points["positions"] = trajectory.positions
        points["velocities"] = trajectory.velocities
        points["velocity_count"] = self._joint_count
        points["next_position_count"] = self._joint_count
        points["sec"], points["nanosec"] = np.divmod(np.rint(1e9 * trajectory.times).astype(np.int64), 10**9)
        head = (self._header, _STAMP.pack(stamp.sec, stamp.nanosec), self._names, _LENGTH.pack(len(points)))
        return b"".join((*head, self._first_length, points.tobytes()[: -_PADDED_LENGTH.size]))


class _Point(NamedTuple):
    """What the node uses of a trajectory_msgs/JointTrajectoryPoint."""

    positions: np.ndarray
    velocities: np.ndarray
    time: float  # s from the start


class JointPositions(NamedTuple):
    """What the node uses of a sensor_msgs/JointState."""

    stamp: float  # s
    names: list[str]
    positions: list[float]


def read_joint_positions(reader: CdrReader) -> JointPositions:
    """Read a sensor_msgs/JointState."""
    stamp = reader.time()
    reader.string()  # the frame
    names = reader.strings()
    return JointPositions(stamp, names, reader.doubles(reader.length()).tolist())


def read_wrench(reader: CdrReader) -> tuple[str, np.ndarray]:
    """Read a geometry_msgs/WrenchStamped. Returns its frame, and its force and torque as six numbers."""
    reader.time()
    return reader.string(), reader.doubles(6)


def read_stream_state(reader: CdrReader) -> tuple[float, PlayerState]:
    """Read a ur5e_ik/StreamState. Returns its stamp in s, and the rest."""
    stamp = reader.time()
    state = PlayerState(
        mode=Mode(min(reader.uint8(), Mode.PAUSED)),  # An unknown mode counts as the last, a pause.
        stream=reader.uint64(),
        cursor=reader.float64(),
        has_rows_left=reader.uint8() != 0,
        scaling=reader.float64(),
        positions=reader.doubles(reader.length()),
        refusal=reader.string(),
    )
    return stamp, state


def read_trajectory_state(reader: CdrReader) -> tuple[list[str], TrajectoryState]:
    """Read a control_msgs/JointTrajectoryControllerState. Returns its joints' names, and the rest in their order."""
    stamp = reader.time()
    reader.string()  # the frame
    names = reader.strings()
    reference, feedback, _error, output = (_read_point(reader) for _ in range(4))
    return names, TrajectoryState(stamp, output.positions, reference.velocities, reference.time, feedback.time)


def _read_point(reader: CdrReader) -> _Point:
    positions, velocities, _accelerations, _efforts = (reader.doubles(reader.length()) for _ in range(4))
    return _Point(positions, velocities, reader.time())


def _string(text: str) -> bytes:
    """Serialised, and padded for a length to follow."""
    characters = text.encode() + b"\0"
    return _LENGTH.pack(len(characters)) + characters + bytes(-len(characters) % _LENGTH.size)


def _without_stamp(message: Any) -> tuple[bytes, bytes]:
    """A serialised message that begins with a stamp: the bytes before that, and those after."""
    data = serialize_message(message)
    return data[:HEADER_SIZE], data[HEADER_SIZE + _STAMP.size :]
