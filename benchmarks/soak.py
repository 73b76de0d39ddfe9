"""The live node under a flood, storms of goals, killed clients and workers, and suspensions."""

import contextlib
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="94")

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from peer import Peer, children, megabytes
from promises import check_history
from rclpy.qos import DurabilityPolicy, QoSProfile
from report import publish
from support import H, pose

import ur5e_ik
from ur5e_ik.planning import MoveJ, MoveL
from ur5e_ik.ros.convert import to_stamped
from ur5e_ik.ros.process import ros_running
from ur5e_ik.settings import Settings

MINUTES = float(os.environ.get("MINUTES", 20))
ENDINGS = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_CANCELED: "canceled",
    GoalStatus.STATUS_ABORTED: "aborted",
}


def flood(arm, rng):
    message, due = to_stamped(pose((0.45, 0, 0.45))), time.monotonic()
    while True:
        message.pose.position.y, due = 0.3 * np.sin(due), max(due + 0.0005, time.monotonic() - 0.05)
        arm._publish(message, "")
        time.sleep(max(due - time.monotonic(), 0))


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


def soak(peer):
    rng, goals, done = np.random.default_rng(0), watch_goals(peer), dict.fromkeys(("client", "worker", "suspend"), 0)
    controller = peer.start(depth=10_000).process

    def helper(role):
        return peer.spawn(sys.executable, __file__, role, peer.namespace, str(rng.integers(10**6)))

    helpers, began, memory = [helper(role) for role in ("storm", "storm", "storm", "flood")], time.monotonic(), []
    while time.monotonic() - began < 60 * MINUTES:
        peer.wait(rng.uniform(2, 10))
        for process in (controller, *helpers):
            assert process.poll() is None, process.log.read_text()[-3000:]
        memory += [megabytes(controller.pid)] * (time.monotonic() - began > 60)
        done[kind := rng.choice([*done])] += 1
        if kind == "client":
            peer.until(lambda: peer.status.state == "moving", 60)
            helpers[victim := rng.integers(3)].kill()
            helpers[victim] = helper("storm")
        elif kind == "worker":
            for pid in children(controller):
                os.kill(pid, signal.SIGKILL)
        else:
            controller.send_signal(signal.SIGSTOP)
            peer.wait(rng.uniform(0.05, 2))
            controller.send_signal(signal.SIGCONT)
        del peer.poses[:-1], peer.statuses[:-1]
    for process in helpers:
        process.kill()
    peer.wait(2)
    peer.until(lambda: peer.status.state in ("idle", "blocked"), 60)
    peer.wait(1)
    workers = children(controller)
    controller.terminate()
    assert controller.wait(10) == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)

    settings = Settings()
    check_history([(settings, q, None) for q in peer.commands()])
    endings = [[ENDINGS[state] for state in states if state in ENDINGS] for states in goals.values()]
    publish(
        "soak",
        ["Measure", f"In {MINUTES:g} minutes"],
        [
            ["Clients killed, workers killed, suspensions", ", ".join(map(str, done.values()))],
            [
                f"Goals {', '.join(ENDINGS.values())}",
                ", ".join(str(endings.count([name])) for name in ENDINGS.values()),
            ],
            ["Goals that did not end in exactly one state", sum(len(ending) != 1 for ending in endings)],
            ["Commands, all within the promises", f"{len(peer.states):,}"],
            ["Most memory beyond that after a minute, MB", f"{max(memory) - memory[0]:.1f}"],
        ],
    )
    print("memory, MB:", np.round(memory[:: max(len(memory) // 20, 1)], 1))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        with contextlib.suppress(KeyboardInterrupt), ur5e_ik.connect(sys.argv[2], timeout=30) as arm:
            {"flood": flood, "storm": storm}[sys.argv[1]](arm, np.random.default_rng(int(sys.argv[3])))
    else:
        with ros_running([]), tempfile.TemporaryDirectory() as folder, contextlib.closing(Peer(Path(folder))) as peer:
            soak(peer)
