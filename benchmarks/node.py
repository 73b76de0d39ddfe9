"""The live node's timing, CPU and memory, beside an empty rclpy timer that takes turns with it."""

import contextlib
import os
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="93")

import circle
import numpy as np
from carries import BETWEEN, MOUNTS, two_arms
from geometry_msgs.msg import PoseStamped
from peer import LATCHED, Peer, children, matrix, megabytes, stamped
from rclpy.qos import QoSProfile
from report import publish
from scipy.interpolate import CubicSpline
from sensor_msgs.msg import JointState
from support import angle, distance, pose, shifted
from ur5e_ik.action import MoveSequence
from ur5e_ik.msg import MoveStep, Status
from visualization_msgs.msg import Marker, MarkerArray

import ur5e_ik
from ur5e_ik.ros.convert import to_seconds
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import ros_running

SECONDS = float(os.environ.get("SECONDS_EACH", 10))  # that the node is measured under each load, and the timer too
BLOCKS = 4
SETTLING = 1.0  # s for the node to be under way again after it was suspended
TIMER_SETTLING = 0.1  # s
MISSED = 1.5  # periods; a longer one has missed a tick
MIN_TRAVEL = 0.5  # of the setpoint's; an arm that moves less is not being measured while it tracks
HOME = pose((0.4919, 0.1333, 0.4879))
EMPTY_TIMER = """
import os, pathlib, rclpy, signal, sys, time

def finish(*_):
    pathlib.Path("ticks.txt").write_text(" ".join(map(str, ticks)))
    os._exit(0)

rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
node, ticks = rclpy.create_node("empty"), []
node.create_timer(1 / float(sys.argv[1]), lambda: ticks.append(time.time()))
signal.signal(signal.SIGINT, finish)
print("ready", flush=True)
rclpy.spin(node)
"""


class Figures(NamedTuple):
    ticks: int
    missed: int
    error: float  # s; the 99th percentile of the period's
    cpu: float  # the share of one core


class Contestant:
    """A process that runs only in its own blocks, and is suspended between them."""

    def __init__(self, peer, process):
        self.peer = peer
        self.process = process
        self.blocks = []  # when each began and ended, on the wall clock
        self.cpu_seconds = 0.0
        process.send_signal(signal.SIGSTOP)

    def run_block(self, settling, seconds):
        self.process.send_signal(signal.SIGCONT)
        self.peer.wait(settling)
        began = time.time()
        before = cpu_seconds(self.process.pid)
        self.peer.wait(seconds)
        self.cpu_seconds += cpu_seconds(self.process.pid) - before
        self.blocks.append((began, time.time()))
        self.process.send_signal(signal.SIGSTOP)

    def masks(self, ticks):
        """For each block, which of these times are in it."""
        return [(began < ticks) & (ticks < ended) for began, ended in self.blocks]

    def seconds(self):
        return np.diff(self.blocks).sum()

    def figures(self, ticks, rate):
        periods = np.concatenate([np.diff(ticks[mask]) for mask in self.masks(ticks)])
        return Figures(
            ticks=round(self.seconds() * rate),
            missed=int(np.sum(periods > MISSED / rate)),
            error=np.percentile(abs(periods - 1 / rate), 99),
            cpu=self.cpu_seconds / self.seconds(),
        )


class Comparison(NamedTuple):
    node: Figures
    timer: Figures
    memory: float  # MB, of the node and its planning process


def cpu_seconds(pid):
    """Of all its threads."""
    return 1e-9 * sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def timing(ticks):
    """The missed ticks and the p99 period error in ms, at 50 Hz."""
    periods = np.diff(ticks)
    return int(np.sum(periods > MISSED * 0.02)), f"{1000 * np.percentile(abs(periods - 0.02), 99):.2f}"


def stamps(messages):
    return np.array([to_seconds(message.header.stamp) for message in messages])


def send_circle(peer, rate, clock=time.time):
    began = clock()
    setpoint = lambda: stamped(circle.on_circle(HOME, clock() - began)[:3, 3])  # noqa: E731
    peer.publish("setpoint_pose", setpoint())
    return began, peer.node.create_timer(1 / rate, lambda: peer.publish("setpoint_pose", setpoint()))


def tracking(peer, clock):
    send_circle(peer, 50, clock)


def planning(peer, _clock):
    """A sequence of 20 blended lines replaces the running one five times a second."""
    rng = np.random.default_rng(0)
    lines = lambda: [stamped(HOME[:3, 3] + rng.uniform(-0.15, 0.15, 3)) for _ in range(20)]  # noqa: E731
    goals = [
        MoveSequence.Goal(steps=[MoveStep(type="move_l", pose=p, blend_radius=0.03) for p in lines()]) for _ in range(9)
    ]
    peer.send(goals[0])
    peer.node.create_timer(0.203, lambda: peer._clients["move_sequence"].send_goal_async(goals[rng.integers(9)]))


def subscribe_as_rviz(peer):
    """Everything that RViz would read is being read. Returns the subscription to the tool's poses.

    The topics of every tick are left to queue, or this process would be busier in the node's blocks than the timer's.
    """
    for message_type, topic in ((Marker, "marker"), (Marker, "setpoint"), (MarkerArray, "markers"), (Status, "status")):
        peer.node.create_subscription(message_type, topic, lambda _: None, LATCHED, raw=True)
    PolledSubscription(peer.node, JointState, "joint_states")
    return PolledSubscription(peer.node, PoseStamped, "tcp_pose", QoSProfile(depth=5000))


def compare(folder, load, output="joint_states", rate=50, seconds=SECONDS):
    """The node and an empty timer take turns. The sender, and any simulator, run throughout."""
    (folder / "ticks.txt").unlink(missing_ok=True)
    with contextlib.closing(Peer(folder)) as peer:
        timer_process = peer.spawn(sys.executable, "-c", EMPTY_TIMER, str(rate))
        if output != "joint_states":
            peer.run("sim")
        node_process = peer.run("controller", output=output, rate=rate)
        subscription = subscribe_as_rviz(peer)
        peer.until(subscription.take_raw)
        peer.until(timer_process.log.read_text)  # or it could be suspended before it has joined DDS
        timer = Contestant(peer, timer_process)
        skipped = 0.0  # s in which the node was suspended; the circle goes on from where it was left
        load(peer, lambda: time.time() - skipped)
        peer.wait(SETTLING)
        node = Contestant(peer, node_process)
        poses = []
        for _ in range(BLOCKS):
            timer.run_block(TIMER_SETTLING, seconds / BLOCKS)
            skipped += TIMER_SETTLING + seconds / BLOCKS
            node.run_block(SETTLING, seconds / BLOCKS)
            suspended_at = time.time()
            poses += [subscription.decode(taken.message) for taken in subscription.take_all_raw()]
            skipped += time.time() - suspended_at
        memory = megabytes(node_process.pid) + megabytes(children(node_process)[0])

    ticks = stamps(poses)
    tools = np.array([matrix(message.pose) for message in poses])
    travel = sum(distance(tools[mask][1:], tools[mask][:-1]).sum() for mask in node.masks(ticks))
    assert load is not tracking or travel > MIN_TRAVEL * circle.SPEED * node.seconds(), f"the arm went {travel:.2f} m"
    timer_ticks = np.array((folder / "ticks.txt").read_text().split(), dtype=float)
    return Comparison(node.figures(ticks, rate), timer.figures(timer_ticks, rate), memory)


def cells(node, timer):
    """Each of the node's figures, with the timer's in brackets, and the ratio."""
    return (
        f"{node.missed / node.ticks:.2%} ({timer.missed / timer.ticks:.2%})",
        f"{1000 * node.error:.2f} ({1000 * timer.error:.2f})",
        f"{node.error / timer.error:.1f}",
        f"{node.cpu:.1%} ({timer.cpu:.1%})",
        f"{node.cpu / timer.cpu:.1f}",
    )


def compare_loads(folder):
    on_sim = "Tracking on `ur5e_ik sim`, by `{}`".format
    runs = [
        ("Tracking a 50 Hz stream", 50, compare(folder, tracking)),
        ("Planning without pause", 50, compare(folder, planning)),
    ]
    for output in ("stream_controller", "position_controller"):
        runs.append((on_sim(output), 50, compare(folder, tracking, output)))
    for output in ("stream_controller", "trajectory_controller", "position_controller"):
        runs.append((on_sim(output), 500, compare(folder, tracking, output, 500, SECONDS / 2)))
    header = ("Load", "`rate`", "Missed ticks", "p99 period error, ms", "Ratio", "CPU", "Ratio", "Resident MB")
    publish(
        "node", header, [(name, rate, *cells(run.node, run.timer), f"{run.memory:.0f}") for name, rate, run in runs]
    )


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
    compare_loads(folder)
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
