"""Paths and trajectories that are read from their bytes, against the messages that rclpy serialised."""

import struct

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from oracle import xyz_rpy
from peer import matrix, stamped
from rclpy.serialization import serialize_message
from std_srvs.srv import Trigger
from support import H
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from ur5e_ik.action import MoveSequence
from ur5e_ik.msg import MoveStep

from ur5e_ik import Code, InputError
from ur5e_ik.ros.long_messages import read_joint_trajectory, read_path

# Of every length modulo 8, since that decides the padding.
FRAMES = {"f" * length: xyz_rpy([length, 0, 0, 0, 0.1 * length, 0]) for length in range(9)} | {"küche": np.eye(4)}
NAMES = ["a", "bb", "ccccc"]


def pose_of_frame(header):
    return FRAMES[header.frame_id]


def random_path(rng):
    message = Path()
    message.header.frame_id = str(rng.choice(list(FRAMES)))
    message.header.stamp = Time(sec=int(rng.integers(2**31)), nanosec=int(rng.integers(10**9)))
    for _ in range(rng.integers(1, 12)):
        message.poses.append(stamped(rng.normal(size=3), rng.normal(size=4), str(rng.choice(list(FRAMES)))))
        message.poses[-1].header.stamp = Time(sec=int(rng.integers(-5, 5)), nanosec=int(rng.integers(10**9)))
    return message


def random_trajectory(rng):
    message = JointTrajectory(joint_names=rng.permutation(NAMES).tolist())
    message.header.frame_id = str(rng.choice(list(FRAMES)))
    has_velocities = rng.random() < 0.5
    for _ in range(rng.integers(1, 12)):
        sizes = 3, 3 * has_velocities, rng.integers(5), rng.integers(2)
        fields = dict(zip(("positions", "velocities", "accelerations", "effort"), sizes, strict=True))
        point = JointTrajectoryPoint(**{name: rng.normal(size=size).tolist() for name, size in fields.items()})
        point.time_from_start = Duration(sec=int(rng.integers(-5, 5)), nanosec=int(rng.integers(10**9)))
        message.points.append(point)
    return message


def to_seconds(time):
    return time.sec + time.nanosec / 1e9


def test_paths_are_read_as_they_were_written():
    rng = np.random.default_rng(0)
    for _ in range(100):
        message = random_path(rng)
        stamp, stamps, poses = read_path(serialize_message(message), pose_of_frame)
        assert stamp == pytest.approx(to_seconds(message.header.stamp), abs=1e-6)
        assert stamps == pytest.approx([to_seconds(each.header.stamp) for each in message.poses], abs=1e-12)
        frames = [FRAMES[each.header.frame_id or message.header.frame_id] for each in message.poses]
        assert poses == pytest.approx(np.array(frames) @ [matrix(each.pose) for each in message.poses], abs=1e-12)


def test_trajectories_are_read_as_they_were_written():
    rng = np.random.default_rng(0)
    for _ in range(100):
        message = random_trajectory(rng)
        _, (times, positions, velocities) = read_joint_trajectory(serialize_message(message), NAMES)
        order = [message.joint_names.index(name) for name in NAMES]
        assert times == pytest.approx([to_seconds(point.time_from_start) for point in message.points], abs=1e-12)
        assert np.array_equal(positions, np.array([point.positions for point in message.points])[:, order])
        if message.points[0].velocities:
            assert np.array_equal(velocities, np.array([point.velocities for point in message.points])[:, order])
        else:
            assert velocities is None


def test_empty_ones_are_none():
    assert read_path(serialize_message(Path()), pose_of_frame) is None
    assert read_joint_trajectory(serialize_message(JointTrajectory(joint_names=["x"])), NAMES)[1] is None


def test_bytes_that_are_cut_short_are_refused():
    rng = np.random.default_rng(0)
    path = random_path(rng)
    trajectory = random_trajectory(rng)
    # rclpy leaves spare bytes behind a message, so its end is found by its last field.
    cases = [
        (path, struct.pack("<d", path.poses[-1].pose.orientation.w), read_path, pose_of_frame),
        (trajectory, struct.pack("<I", trajectory.points[-1].time_from_start.nanosec), read_joint_trajectory, NAMES),
    ]
    for message, last_field, read, argument in cases:
        data = serialize_message(message)
        end = data.index(last_field) + len(last_field)
        assert read(data[:end], argument)
        for length in range(end):
            with pytest.raises(InputError):
                read(data[:length], argument)


@pytest.mark.parametrize(
    ("position", "quaternion", "words"),
    [((0, np.nan, 0), (0, 0, 0, 1), "pose 2: the position"), ((0, 0, 0), (0, 0, 0, 0), "pose 2: .* length zero")],
)
def test_an_unfit_pose_is_named(position, quaternion, words):
    message = Path(poses=[stamped((0, 0, 0)), stamped((0, 0, 0)), stamped(position, quaternion)])
    with pytest.raises(InputError, match=words):
        read_path(serialize_message(message), pose_of_frame)


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"positions": [0.0] * 4}, "3 positions"), ({"positions": [0.0] * 3, "velocities": [0.0] * 3}, "3 velocities")],
)
def test_a_point_of_another_length_is_refused(fields, words):
    points = [JointTrajectoryPoint(positions=[0.0] * 3), JointTrajectoryPoint(**fields)]
    with pytest.raises(InputError, match=words):
        read_joint_trajectory(serialize_message(JointTrajectory(points=points)), NAMES)


def test_a_stop_right_behind_a_long_sequence_ends_it_and_a_paused_move_says_that_setpoints_are_ignored(peer):
    peer.start()
    peer.call(Trigger, "stop", Trigger.Request())
    steps = [MoveStep(type="move_l", pose=stamped((0.49, 0.02 * (k % 2), 0.48))) for k in range(1000)]
    handle = peer.send(MoveSequence.Goal(steps=steps))
    peer.call(Trigger, "stop", Trigger.Request())
    assert peer.resolve(handle.ending).result.error_code == Code.STOPPED
    assert np.array_equal(peer.q, H)

    assert peer.set("speed_override", 0.0).successful
    peer.send(MoveSequence.Goal(steps=steps[:2]))
    peer.until(lambda: peer.status.state == "paused")
    peer.publish("setpoint_pose", stamped((0.4, 0, 0.4)))
    peer.until(lambda: "are ignored until the move ends" in peer.status.message)


def long_sideways_path(start):
    """Too long to be read inside the tick. It takes the tool 0.1 m along y in its first second."""
    message = Path()
    for k in range(1, 10_001):
        message.poses.append(stamped(start + np.array([0, min(0.001 * k, 0.1), 0])))
        message.poses[-1].header.stamp = Time(sec=k // 100, nanosec=k % 100 * 10_000_000)
    return serialize_message(message)


def test_a_long_path_is_followed_unless_a_newer_setpoint_overtakes_it(peer):
    peer.start()
    start = peer.tool[:3, 3]
    data = long_sideways_path(start)
    paths = peer.publisher(Path, "setpoint_trajectory")
    poses = peer.publisher(PoseStamped, "setpoint_pose")
    paths.publish(data)
    peer.until(lambda: peer.tool[1, 3] > start[1] + 0.099)

    paths.publish(data)
    assert paths.wait_for_all_acked()
    poses.publish(stamped(start - (0, 0.05, 0)))
    peer.until(lambda: peer.status.message == "at the setpoint" and peer.tool[1, 3] < start[1])
    assert np.allclose(peer.tool[:3, 3], start - (0, 0.05, 0), atol=2e-4)
