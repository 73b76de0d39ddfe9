"""Point clouds: from a message's bytes to an obstacle in force, beside VAMP; and the arm under a cloud that changes."""

import contextlib
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import rclpy
from cloud_scenes import balls_of, on_a_box, on_the_arm
from peer import Peer
from rclpy.serialization import deserialize_message, serialize_message
from report import publish
from sensor_msgs.msg import PointCloud2
from support import H

import ur5e_ik
from ur5e_ik.ros.cloud_messages import points_of, to_cloud_message
from ur5e_ik.ros.process import find_wheels

try:
    import vamp
except ImportError:
    vamp = None

PAN = np.eye(6)[0]
VOXEL = 0.02  # m
VAMP_REACH = 1.2  # m about the shoulder, as its own examples have it for a UR5
ROUNDS = 11


def cell_cloud(count, rng, q=H):
    """A table, a wall, two cartons and the arm, with 2 mm of noise, in random order."""
    parts = [
        rng.uniform((-0.8, -0.8, 0), (0.8, 0.8, 0), (count // 2, 3)),
        rng.uniform((-0.8, -0.8, 0), (-0.8, 0.8, 0.8), (count // 5, 3)),
        on_a_box((0.5, 0.6, 0.1), (0.3, 0.2, 0.2), count // 10, rng),
        on_a_box((0.4, -0.5, 0.1), (0.2, 0.3, 0.2), count // 10, rng),
        on_the_arm(q, count // 10, rng),
    ]
    points = np.resize(np.vstack(parts), (count, 3))
    return rng.permutation(points + rng.normal(0, 0.002, points.shape))


def message_of(points):
    """With 16 bytes for each point, as a RealSense's."""
    message = to_cloud_message(points[None])
    padded = np.zeros((len(points), 4), np.float32)
    padded[:, :3] = points
    message.point_step = 16
    message.row_step = 16 * len(points)
    del message.data[:]
    message.data.frombytes(padded.tobytes())
    return message


def our_seconds(arm, wire):
    began = time.perf_counter()
    arm.set_cloud(points_of(deserialize_message(wire, PointCloud2)))
    return time.perf_counter() - began


def vamps_seconds(points):
    """By its own clocks, which leave out its conversions to and from Python. Also how many points it keeps."""
    origin = np.array([0.0, 0.0, 0.1625])
    bounds = (origin - VAMP_REACH).tolist(), (origin + VAMP_REACH).tolist()
    kept, filtering = vamp.filter_pointcloud(points, VOXEL, VAMP_REACH, origin.tolist(), *bounds, True)
    building = vamp.Environment().add_pointcloud(kept, *vamp.ur5.min_max_radii(), vamp.POINT_RADIUS)
    return 1e-9 * (filtering + building), len(kept)


def ms(seconds, *percentiles):
    return " / ".join(f"{1000 * value:.3g}" for value in np.percentile(seconds, percentiles or 50).reshape(-1))


def intake(count):
    points = cell_cloud(count, np.random.default_rng(0)).astype(np.float32)
    wire = serialize_message(message_of(points))
    arm = ur5e_ik.Controller(cloud_voxel_size=VOXEL)
    ours = []
    theirs = []
    for _ in range(ROUNDS):
        ours.append(our_seconds(arm, wire))
        if vamp is not None:
            theirs.append(vamps_seconds(points))
    tracemalloc.start()
    our_seconds(arm, wire)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    peer = [ms([seconds for seconds, _ in theirs]), f"{theirs[0][1]:,}"] if theirs else ["not installed", ""]
    return [f"{count:,}", ms(ours, 50, 100), f"{len(balls_of(arm)[0]):,}", f"{megabytes:.0f}", *peer]


def steps_of_a_move(clouds):
    """The CPU seconds of each step of a slow swing over the cartons, with a new cloud before every second one."""
    arm = ur5e_ik.Controller()
    move = arm.move_j(H - 1.5 * PAN, speed=0.15, wait=False)
    arm.step()
    seconds = []
    while not move.done():
        if clouds and len(seconds) % 2 == 0:
            arm.set_cloud(clouds[len(seconds) // 2 % len(clouds)])
        began = time.thread_time()
        arm.step()
        seconds.append(time.thread_time() - began)
    move.wait()
    return seconds


def live(points):
    """The seconds that the client's `set_cloud` takes, and those between the node's ticks without and with a camera.

    Also the fraction of the time for which that camera's cloud was stale.
    """
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Peer(Path(folder))) as peer:
        peer.start()
        with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
            calls = []
            for _ in range(ROUNDS + 1):
                began = time.perf_counter()
                arm.set_cloud(points)
                calls.append(time.perf_counter() - began)
        camera = peer.publisher(PointCloud2, "obstacle_cloud", 1)
        message = message_of(points)

        stale = []

        def tick_intervals(has_camera):
            peer.catch_up()
            first = len(peer.poses)
            began = time.monotonic()
            for frame in range(1, 301):
                if has_camera:
                    message.header.stamp = peer.node.get_clock().now().to_msg()
                    camera.publish(message)
                    stale.append(peer.status.reason == "timeout")
                peer.wait(max(began + frame / 30 - time.monotonic(), 0.002))
            peer.catch_up()
            return np.diff([each.header.stamp.sec + 1e-9 * each.header.stamp.nanosec for each in peer.poses[first:]])

        return calls[1:], tick_intervals(False), tick_intervals(True), np.mean(stale)


def publish_intake():
    header = ["Points", "Ours, ms: median / most", "Balls", "Peak memory, MB", "VAMP, ms", "Its points"]
    publish("cloud intake", header, [intake(count) for count in (30_000, 300_000, 3_000_000)])


def publish_stream():
    rng = np.random.default_rng(0)
    clouds = [cell_cloud(30_000, rng) for _ in range(5)]
    clouds = [
        cloud[(cloud[:, 2] < 0.22) & (np.hypot(*cloud[:, :2].T) > 0.3) | (cloud[:, 0] < -0.7)] for cloud in clouds
    ]
    find_wheels()
    rclpy.init()
    calls, quiet, with_camera, stale = live(cell_cloud(300_000, rng))
    rclpy.shutdown()
    rows = [
        ["A step of a 10 s move, with no cloud", ms(steps_of_a_move([]), 50, 99)],
        ["The same, with a new cloud 25 times a second", ms(steps_of_a_move(clouds), 50, 99)],
        ["`connect().set_cloud` of 300,000 points, there and back", ms(calls, 50, 99)],
        ["Between two ticks of the node at 50 Hz", ms(quiet, 50, 99)],
        [
            "The same, with 300,000 points on `obstacle_cloud` at 30 Hz",
            f"{ms(with_camera, 50, 99)}; stale {stale:.0%} of the time",
        ],
    ]
    publish("cloud stream", ["Time", "ms: median / p99"], rows)


if __name__ == "__main__":
    publish_intake()
    publish_stream()
