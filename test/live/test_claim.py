"""Two controllers on the same names."""

import json
import threading
import time

import numpy as np
import pytest
from support import H

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from peer import LATCHED
from std_msgs.msg import String

import ur5e_ik
from ur5e_ik.ros.interfaces import STANDBY
from ur5e_ik.ros.node.claim import TOPIC, Announcement, Claim
from ur5e_ik.ros.node.name_locks import NameLocks
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings


def test_locks_are_taken_all_or_none(tmp_path):
    first, second, third = (NameLocks(f"{tmp_path}/{name}" for name in names) for names in ("ab", "bc", "c"))
    assert [locks.acquire() for locks in (first, second, third)] == [True, False, True]
    first.release()
    third.release()
    assert second.acquire()
    second.release()


@pytest.mark.parametrize("text", ["", "[]", '{"names": 1}', '{"names": [], "held_since": "x"}'])
def test_a_stray_message_is_no_announcement(text):
    assert Announcement.parse(text) is None


def test_a_huge_number_or_deeply_nested_json_is_no_announcement():
    assert Announcement.parse(json.dumps(Announcement("id", "label", [], 10**400, False)._asdict())) is None
    assert Announcement.parse("[" * 100_000) is None


def test_other_joints_on_a_shared_topic_are_no_clash(peer, ros):
    nodes = [ros.create_node("ur5e_ik", namespace=f"{peer.namespace}/{side}") for side in ("left", "right")]
    claims = []
    for node, prefix in zip(nodes, ("left_", "right_"), strict=True):
        settings = Settings(joint_prefix=prefix, joint_states_topic=f"{peer.namespace}/joint_states")
        never_waiting = threading.Event()
        timer = threading.Timer(5, never_waiting.set)
        timer.start()
        claims.append(Claim(node, Workcell.from_settings(settings), never_waiting))
        assert claims[-1].acquire()
        timer.cancel()
    time.sleep(0.6)
    for claim in claims:
        claim.keep_up()
    assert [claim.with_notice("idle") for claim in claims] == ["idle"] * 2
    for node in nodes:
        node.destroy_node()


def test_between_computers_the_established_controller_stays_whatever_the_clocks_say(peer):
    interrupted = threading.Event()
    claim = Claim(peer.node, Workcell.from_settings(Settings()), interrupted)
    assert claim.acquire()
    publisher = peer.node.create_publisher(String, TOPIC, LATCHED)
    far = Announcement("far", "far away", [f"elbow_joint on {peer.namespace}/joint_states"], 1e12, False)
    publisher.publish(String(data=json.dumps(far._asdict())))
    peer.until(lambda: claim.keep_up() or "far away" in claim.with_notice(""))
    assert not interrupted.is_set()
    publisher.publish(String(data=json.dumps(far._replace(is_established=True)._asdict())))
    peer.until(lambda: claim.keep_up() or interrupted.is_set())


def test_of_two_started_together_one_commands_until_it_is_killed(peer):
    starts = [H + 0.1, H - 0.1]
    processes = [peer.run("controller", initial_joints=start.tolist()) for start in starts]
    peer.watch()
    peer.until(lambda: all("second controller" in process.log.read_text() for process in processes))
    peer.until(lambda: any(status.reason == STANDBY for status in peer.statuses))
    peer.until(lambda: any("stands by" in status.message for status in peer.statuses))
    assert np.ptp(peer.commands(), axis=0).max() == 0
    winner = 0 if np.allclose(peer.q, starts[0]) else 1
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        arm.configure({"max_tcp_speed": 0.5})
        assert arm.move_j(starts[winner] + 0.01).message == "arrived"
        assert arm.status.reason != STANDBY
        processes[winner].kill()
        peer.until(lambda: np.allclose(peer.q, starts[1 - winner]))
        assert peer.set("max_tcp_speed", 0.4).successful
