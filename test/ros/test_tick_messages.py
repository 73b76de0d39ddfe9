"""The bytes that the node writes and reads on every tick, held to rclpy's own serialisation."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import PoseStamped
from peer import matrix
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from support import pose
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from ur5e_ik.msg import CommandWindow, StreamState
from visualization_msgs.msg import Marker

from ur5e_ik.control.outputs.stream_player import Mode, WindowMessage
from ur5e_ik.control.outputs.trajectory_window import TrajectoryWindow
from ur5e_ik.errors import InputError
from ur5e_ik.ros import tick_messages
from ur5e_ik.ros.cdr import CdrReader

STAMP = Time(sec=1_700_000_000, nanosec=250_000_000)
# Names of every length up to 8, so that what follows them has every padding.
any_names = pytest.mark.parametrize("names", [["j" * length, "k", "lift"][: 1 + length % 3] for length in range(1, 13)])


def reader_of(message):
    return CdrReader(serialize_message(message))


@pytest.mark.parametrize("frame", ["", "world", "a/longer/frame"])
@pytest.mark.parametrize(("kind", "fields"), [(PoseStamped, {}), (Marker, {"ns": "tool", "type": 2, "text": "after"})])
def test_a_pose_is_written_into_its_message(kind, fields, frame):
    X = pose((0.1, -0.2, 0.3), (0.1, 0.2, 0.3, 0.9))
    writer = tick_messages.PoseWriter(kind(header=Header(frame_id=frame), **fields))
    message = deserialize_message(writer.write(STAMP, X), kind)
    assert matrix(message.pose) == pytest.approx(X, abs=1e-12)
    assert message == kind(header=Header(stamp=STAMP, frame_id=frame), pose=message.pose, **fields)


@any_names
def test_joint_states_are_written_and_read(names):
    positions, velocities = np.random.default_rng(0).normal(size=(2, len(names)))
    expected = JointState(header=Header(stamp=STAMP), name=names, position=positions, velocity=velocities)
    written = tick_messages.JointStateWriter(names).write(STAMP, positions, velocities)
    assert deserialize_message(written, JointState) == expected
    assert tick_messages.read_joint_positions(reader_of(expected)) == (1_700_000_000.25, names, positions.tolist())
    assert tick_messages.read_joint_positions(reader_of(JointState(name=names))) == (0.0, names, [])


@any_names
@pytest.mark.parametrize("rows", [1, 5])
def test_windows_and_trajectories_are_written(names, rows):
    positions, velocities = np.random.default_rng(0).normal(size=(2, rows, len(names)))
    numbers = 7 + 2 * np.arange(rows)
    window = WindowMessage(2**63, 3, 0.002, 9, numbers, np.full(rows, 0.5), positions)
    assert deserialize_message(tick_messages.WindowWriter(names).write(window), CommandWindow) == CommandWindow(
        stream=2**63,
        sequence=3,
        joint_names=names,
        period=0.002,
        stop_begins=9,
        numbers=numbers.tolist(),
        scalings=[0.5] * rows,
        positions=positions.ravel().tolist(),
    )

    trajectory = TrajectoryWindow(np.arange(rows) + 0.125, positions, velocities)
    points = [
        JointTrajectoryPoint(
            positions=positions[row], velocities=velocities[row], time_from_start=Duration(sec=row, nanosec=125_000_000)
        )
        for row in range(rows)
    ]
    written = tick_messages.TrajectoryWriter(names).write(STAMP, trajectory)
    expected = JointTrajectory(header=Header(stamp=STAMP), joint_names=names, points=points)
    assert deserialize_message(written, JointTrajectory) == expected


@pytest.mark.parametrize(("mode", "positions"), [(1, [0.1, -0.2]), (200, [])])
def test_a_stream_state_is_read(mode, positions):
    fields = {"stream": 2**63 + 5, "cursor": 12.5, "has_rows_left": True, "scaling": 0.3, "refusal": "too fast"}
    message = StreamState(stamp=STAMP, mode=mode, positions=positions, **fields)
    stamp, state = tick_messages.read_stream_state(reader_of(message))
    assert stamp == 1_700_000_000.25
    assert state.positions.tolist() == positions
    assert state.mode == (Mode.PLAYING if mode == 1 else Mode.PAUSED)
    assert {name: getattr(state, name) for name in fields} == fields
    with pytest.raises(InputError, match="cut short"):
        tick_messages.read_stream_state(CdrReader(serialize_message(message)[:40]))


@any_names
def test_a_trajectory_controllers_state_is_read(names):
    state_type = pytest.importorskip("control_msgs.msg").JointTrajectoryControllerState
    values = np.random.default_rng(0).normal(size=(4, 3, len(names)))
    points = [
        JointTrajectoryPoint(positions=q, velocities=dq, effort=effort, time_from_start=Duration(sec=1 + number))
        for number, (q, dq, effort) in enumerate(values)
    ]
    message = state_type(header=Header(stamp=STAMP, frame_id="base"), joint_names=names)
    message.reference, message.feedback, message.error, message.output = points
    read_names, state = tick_messages.read_trajectory_state(reader_of(message))
    assert (read_names, state.stamp, state.scaled_time, state.unscaled_time) == (names, 1_700_000_000.25, 1.0, 2.0)
    assert np.array_equal([state.positions, state.velocities], [values[3, 0], values[0, 1]])
