"""The live node's timing, CPU and memory, beside an empty rclpy timer in the same run."""

import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="93")

import circle
import numpy as np
from carries import BETWEEN, MOUNTS, two_arms
from geometry_msgs.msg import PoseStamped
from peer import LATCHED, Peer, children, matrix, megabytes, stamped
from report import publish
from scipy.interpolate import CubicSpline
from support import angle, distance, pose, shifted
from ur5e_ik.action import MoveSequence
from ur5e_ik.msg import MoveStep
from visualization_msgs.msg import Marker, MarkerArray

import ur5e_ik
from ur5e_ik.ros.convert import to_seconds
from ur5e_ik.ros.process import ros_running

SECONDS = float(os.environ.get("SECONDS_EACH", 30))
HOME = pose((0.4919, 0.1333, 0.4879))
EMPTY_TIMER = """
import rclpy, sys, time
rclpy.init()
node, ticks = rclpy.create_node("empty"), []
node.create_timer(0.02, lambda: ticks.append(time.time()))
try:
    rclpy.spin(node)
except KeyboardInterrupt:
    open("ticks.txt", "w").write(" ".join(map(str, ticks[100:])))
"""


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_share(peer, pid):
    before = cpu_seconds(pid)
    peer.wait(SECONDS)
    return (cpu_seconds(pid) - before) / SECONDS


def timing(ticks):
    periods = np.diff(ticks)
    return int(np.sum(periods > 0.03)), f"{1000 * np.percentile(abs(periods - 0.02), 99):.2f}"


def stamps(messages):
    return np.array([to_seconds(message.header.stamp) for message in messages])


def empty_timer(folder):
    with contextlib.closing(Peer(folder)) as peer:
        process = peer.spawn(sys.executable, "-c", EMPTY_TIMER)
        peer.wait(2)
        cpu, memory = cpu_share(peer, process.pid), megabytes(process.pid)
    return np.array((folder / "ticks.txt").read_text().split(), dtype=float), cpu, memory


def measure(peer):
    """Everything that RViz would read is being read."""
    for message_type, topic in ((Marker, "marker"), (Marker, "setpoint"), (MarkerArray, "markers")):
        peer.node.create_subscription(message_type, topic, lambda _: None, LATCHED, raw=True)
    peer.wait(2)
    first, pid = len(peer.poses), peer.process.pid
    cpu = cpu_share(peer, pid)
    return stamps(peer.poses[first:]), cpu, megabytes(pid) + megabytes(children(peer.process)[0])


def send_circle(peer, rate):
    began = time.time()
    setpoint = lambda: stamped(circle.on_circle(HOME, time.time() - began)[:3, 3])  # noqa: E731
    peer.publish("setpoint_pose", setpoint())
    return began, peer.node.create_timer(1 / rate, lambda: peer.publish("setpoint_pose", setpoint()))


def tracking(peer):
    send_circle(peer.start(), 50)
    return measure(peer)


def planning(peer):
    """A sequence of 20 blended lines replaces the running one five times a second."""
    rng = np.random.default_rng(0)
    lines = lambda: [stamped(HOME[:3, 3] + rng.uniform(-0.15, 0.15, 3)) for _ in range(20)]  # noqa: E731
    goals = [
        MoveSequence.Goal(steps=[MoveStep(type="move_l", pose=p, blend_radius=0.03) for p in lines()]) for _ in range(9)
    ]
    peer.start().send(goals[0])
    peer.node.create_timer(0.203, lambda: peer._clients["move_sequence"].send_goal_async(goals[rng.integers(9)]))
    return measure(peer)


def with_robot(peer, output):
    peer.run("sim")
    peer.process = peer.run("controller", output=output)
    peer.poses = peer.listen(PoseStamped, "tcp_pose")
    peer.until(lambda: peer.poses)
    send_circle(peer, 50)
    return measure(peer)


def live_circle(peer, rate):
    began, timer = send_circle(peer.start(), rate)
    peer.wait(circle.SECONDS - 0.5 / rate - (time.time() - began))
    timer.cancel()
    last = circle.on_circle(HOME, np.floor(circle.SECONDS * rate - 0.5) / rate)
    peer.wait(1)
    lag, off, ripple, passed = circle.figures(
        HOME, stamps(peer.poses) - began, np.array([matrix(m.pose) for m in peer.poses]), last
    )
    return f"{rate} Hz", f"{1000 * lag:.0f}", f"{1000 * off:.2f}", f"{ripple:.1%}", f"{1000 * passed:.0f}"


def two_arm_playback(folder):
    """The controllers tick at different moments, so their commands are compared along cubics through them."""
    arms, first = two_arms(ur5e_ik.Robot.ur5e(), keep_out_boxes=BETWEEN)
    times, positions, velocities = arms.plan(shifted(arms.leader.fk(first[:6]), (-0.7, 0, 0)))
    halves = slice(0, 6), slice(6, 12)
    with contextlib.ExitStack() as stack:
        peers = [stack.enter_context(contextlib.closing(Peer(folder))) for _ in halves]
        for peer, mount, half in zip(peers, MOUNTS, halves, strict=True):
            peer.start(mount=list(mount), initial_joints=first[half].tolist())
        clients = [stack.enter_context(ur5e_ik.connect(peer.namespace)) for peer in peers]
        start = clients[0].now() + 1.0
        for client, half in zip(clients, halves, strict=True):
            client.follow_joints(times, positions[:, half], velocities[:, half], start=start)
        peers[0].wait(times[-1] + 2.0)
        peers[1].wait(1.0)
        played = [CubicSpline(stamps(peer.states) - start, peer.commands())(times) for peer in peers]
    grips = np.linalg.solve(arms.leader.fk_batch(played[0]), arms.follower.fk_batch(played[1]))
    return f"{1000 * distance(grips, grips[0]).max():.2f}", f"{1000 * angle(grips, grips[0]).max():.2f}"


def start_up(peer):
    began = time.monotonic()
    peer.start()
    return time.monotonic() - began


def with_peer(folder, function, *arguments):
    with contextlib.closing(Peer(folder)) as peer:
        return function(peer, *arguments)


def main(folder):
    runs = {"An empty rclpy timer": empty_timer(folder)}
    runs["Tracking a 50 Hz stream"] = with_peer(folder, tracking)
    runs["Planning without pause"] = with_peer(folder, planning)
    for output in ("stream_controller", "position_controller"):
        runs[f"Tracking on `ur5e_ik sim`, by `{output}`"] = with_peer(folder, with_robot, output)
    base = runs["An empty rclpy timer"][1]
    rows = [
        (name, *timing(ticks), f"{cpu:.1%}", f"{cpu / base:.1f}", f"{memory:.0f}")
        for name, (ticks, cpu, memory) in runs.items()
    ]
    publish("node", ("Load", "Missed ticks", "p99 period error, ms", "CPU", "Times the timer's", "Resident MB"), rows)
    times = [with_peer(folder, start_up) for _ in range(5)]
    publish(
        "start",
        ("Start to first joint state received", "s"),
        [("Median of 5", f"{np.median(times):.2f}"), ("Slowest", f"{max(times):.2f}")],
    )
    header = ("Sender, over DDS", "Behind, ms", "Off the circle, mm", "Speed ripple", "Past the end, mm")
    publish("live streams", header, [with_peer(folder, live_circle, rate) for rate in (50, 10)])
    publish("playback", ("Most shift between the hands, mm", "Most turn, mrad"), [two_arm_playback(folder)])


if __name__ == "__main__":
    with ros_running([]), tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
