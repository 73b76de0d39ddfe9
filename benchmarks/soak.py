"""The live node for an hour: under a flood of setpoints, storms of goals and clouds, recorded, with the pendant open.

The node is suspended meanwhile, and at first clients and the planner's process are killed. It needs Chromium.
"""

import contextlib
import os
import re
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="94")

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from browser import ROUGH, chromium, new_page
from geometry_msgs.msg import PoseStamped
from peer import Peer, children, megabytes
from promises import check_history
from rclpy.qos import DurabilityPolicy, QoSProfile
from report import publish
from std_srvs.srv import Trigger
from support import H, pose

import ur5e_ik
from ur5e_ik.episodes import Dataset
from ur5e_ik.planning import MoveJ, MoveL
from ur5e_ik.ros.client.client import remote_of
from ur5e_ik.ros.convert import to_stamped
from ur5e_ik.ros.process import ros_running
from ur5e_ik.settings import Settings

MINUTES = float(os.environ.get("MINUTES", 60))
WARM_UP = 1 / 6  # of the time, in which caches and queues fill; processes are killed only in that part
EPISODE_SECONDS = 30
CLOUD_POINTS = 30_000
CLOUD_PERIOD = 0.5  # s
ENDINGS = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_CANCELED: "canceled",
    GoalStatus.STATUS_ABORTED: "aborted",
}


def flood(arm, rng):
    """2,000 setpoints a second."""
    message = to_stamped(pose((0.45, 0, 0.45)))
    publisher = remote_of(arm).connection.node.create_publisher(PoseStamped, "setpoint_pose", 1)
    due = time.monotonic()
    while True:
        message.pose.position.y = 0.3 * np.sin(due)
        publisher.publish(message)
        due = max(due + 0.0005, time.monotonic() - 0.05)
        time.sleep(max(due - time.monotonic(), 0))


def clouds(arm, rng):
    """A wall beside the arm, which comes and goes by 0.2 m."""
    while True:
        centre = (0.4, 0.7 + 0.1 * np.sin(time.monotonic() / 10), 0.4)
        with contextlib.suppress(ur5e_ik.InputError):  # a suspension has made it too old
            arm.set_cloud(rng.normal(centre, (0.2, 0.005, 0.2), (CLOUD_POINTS, 3)), stamp=arm.now())
        time.sleep(CLOUD_PERIOD)


def episodes(arm, rng):
    with arm.record("episodes", task="soak", start=False) as recorder:
        while True:
            recorder.start()
            time.sleep(EPISODE_SECONDS)
            print("saved", recorder.save(), flush=True)


def storm(arm, rng):
    """Bursts of goals, some hopeless and some canceled. Every one must come to a result."""
    while True:
        motions = []
        for _ in range(rng.choice([1, 1, 5, 20])):
            place, joints = rng.normal((0.45, 0.1, 0.45), rng.choice([0.05, 0.4]), 3), H + rng.normal(0, 0.3, 6)
            fast = {"speed": 2.0, "acceleration": 4.0}
            motions.append(
                [
                    lambda place=place, fast=fast: arm.move_l(place, wait=False, **fast),
                    lambda joints=joints, fast=fast: arm.move_j(joints, wait=False, plan_around=True, **fast),
                    lambda place=place, q=joints: arm.move_sequence(
                        [MoveJ(q, blend_radius=0.05), MoveL(pose(place))], wait=False
                    ),
                ][rng.integers(3)]()
            )
            time.sleep(rng.choice([0, 0, 0.03]))
            if rng.random() < 0.3:
                rng.choice(motions).cancel()
        for motion in motions:
            with contextlib.suppress(ur5e_ik.MoveError):
                motion.wait(60)
        time.sleep(rng.uniform(0, 4))


def watch_goals(peer):
    states = {}

    def note(message):
        for goal in message.status_list:
            states.setdefault(bytes(goal.goal_info.goal_id.uuid), set()).add(goal.status)

    for action in ("move_j", "move_l", "move_sequence"):
        qos = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        peer.node.create_subscription(GoalStatusArray, f"{action}/_action/status", note, qos)
    return states


class Memory:
    """Samples of the resident memory of some processes, in MB."""

    def __init__(self):
        self._samples = defaultdict(list)

    def sample(self, pids):
        for name, pid in pids.items():
            self._samples[name].append(megabytes(pid))

    def rows(self):
        """The medians of the first and the last fifth of the samples, and the most."""
        for name, samples in self._samples.items():
            sizes = np.array(samples)
            fifths = [np.median(part) for part in np.array_split(sizes, 5)]
            print(name, np.round(fifths, 1))
            yield [f"Memory of {name}, MB: early, late, most", f"{fifths[0]:.1f}, {fifths[-1]:.1f}, {sizes.max():.1f}"]


def soak(peer, page):
    rng = np.random.default_rng(0)
    goals = watch_goals(peer)
    upsets = Counter()
    controller = peer.start(depth=10_000).process
    pendant = peer.run("view")
    page.goto(peer.until(lambda: re.search(r"http://\S+", pendant.log.read_text()), 60)[0] + ROUGH)
    recorders = {"`record`": peer.run("record", "soak.csv", "--timeout", "30")}

    def helper(role):
        return peer.spawn(sys.executable, __file__, role, peer.namespace, str(rng.integers(10**6)))

    helpers = [helper(role) for role in ("storm", "storm", "storm", "flood", "clouds")]
    recorders["the episodes' recorder"] = helper("episodes")
    watched = {"the node": controller, "the pendant": pendant, **recorders}
    memory = Memory()
    commands = []
    shown = set()  # the tool's poses on the page
    began = time.monotonic()
    while (minutes := (time.monotonic() - began) / 60) < MINUTES:
        peer.wait(rng.uniform(2, 10))
        for process in (*watched.values(), *helpers):
            assert process.poll() is None, process.log.read_text()[-3000:]
        shown.add(page.get_by_label("Tool pose").inner_text())
        is_warm = minutes > WARM_UP * MINUTES
        if is_warm:
            others = {"the planner": max(children(controller), key=megabytes), "a client with goals": helpers[0].pid}
            memory.sample({name: process.pid for name, process in watched.items()} | others)
        kind = rng.choice([None, "suspend"] if is_warm else ["client", "worker", "suspend"])
        upsets[kind] += 1
        if kind == "client":
            peer.until(lambda: peer.status.state == "moving", 60)
            victim = rng.integers(3)
            helpers[victim].kill()
            helpers[victim] = helper("storm")
        elif kind == "worker":
            for pid in children(controller):
                os.kill(pid, signal.SIGKILL)
        elif kind == "suspend":
            controller.send_signal(signal.SIGSTOP)
            peer.wait(rng.uniform(0.05, 2))
            controller.send_signal(signal.SIGCONT)
        commands += [state.position for state in peer.states[:-1]]
        del peer.states[:-1], peer.poses[:-1], peer.statuses[:-1]
    for process in recorders.values():
        process.send_signal(signal.SIGINT)
        assert peer.finish(process)[0] == 0
    for process in helpers:
        process.kill()
    peer.wait(2)
    peer.until(lambda: not any(peer.states[-1].velocity), 60)
    peer.wait(1)
    workers = children(controller)
    peer.call(Trigger, "stop", Trigger.Request())
    peer.wait(2)
    controller.terminate()
    assert controller.wait(10) == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)

    settings = Settings()
    check_history([(settings, q, None) for q in [*commands, *peer.commands()]])
    endings = [[ENDINGS[state] for state in states if state in ENDINGS] for states in goals.values()]
    publish(
        "soak",
        ["Measure", f"In {MINUTES:g} minutes"],
        [
            ["Clients killed, workers killed, suspensions", "{client}, {worker}, {suspend}".format_map(upsets)],
            [
                f"Goals {', '.join(ENDINGS.values())}",
                ", ".join(str(endings.count([name])) for name in ENDINGS.values()),
            ],
            ["Goals that did not end in exactly one state", sum(len(ending) != 1 for ending in endings)],
            ["Commands, all within the promises", f"{len(commands) + len(peer.states):,}"],
            ["Episodes saved", len(Dataset(peer.folder / "episodes"))],
            ["Different poses that the pendant was seen to show", len(shown)],
            *memory.rows(),
        ],
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        with contextlib.suppress(KeyboardInterrupt), ur5e_ik.connect(sys.argv[2], timeout=30) as arm:
            roles = {"flood": flood, "storm": storm, "clouds": clouds, "episodes": episodes}
            roles[sys.argv[1]](arm, np.random.default_rng(int(sys.argv[3])))
    else:
        with (
            ros_running([]),
            tempfile.TemporaryDirectory() as folder,
            contextlib.closing(Peer(Path(folder))) as peer,
            chromium() as browser,
        ):
            soak(peer, new_page(browser))
