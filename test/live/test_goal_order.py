"""Goals and stops take effect in the order in which they were sent, however long each takes to read."""

from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from support import H
from ur5e_ik.action import Gripper, MoveJ, MoveSequence
from ur5e_ik.msg import MoveStep

from ur5e_ik import Code
from ur5e_ik.ros.interfaces import DEEP_QUEUES

LONG_SEQUENCE = MoveSequence.Goal(steps=[MoveStep(type="move_j", joints=H + 0.5)] * 1000)
INODE_COLUMN = 9  # of /proc/net/udp


@pytest.fixture
def clients(peer):
    peer.start()
    made = (
        ActionClient(peer.node, MoveSequence, "move_sequence"),
        ActionClient(peer.node, MoveJ, "move_j", **DEEP_QUEUES),
    )
    peer.until(lambda: all(client.server_is_ready() for client in made))
    peer.call(Trigger, "stop", Trigger.Request())
    # DDS may deliver a client's first request late, after one that was sent later to another service.
    for client, empty_goal in zip(made, (MoveSequence.Goal(), MoveJ.Goal()), strict=True):
        assert code_of(peer, client.send_goal_async(empty_goal)) == Code.INVALID_GOAL
    yield made
    for client in made:
        client.destroy()


def code_of(peer, sent):
    return peer.resolve(peer.resolve(sent).get_result_async()).result.error_code


def test_a_stop_ends_the_goals_that_were_still_unread_and_not_the_next(peer, clients):
    sequences, joint_moves = clients
    for count, client, goal in ((1, sequences, LONG_SEQUENCE), (4, joint_moves, MoveJ.Goal(joints=H + 0.5))):
        sent = [client.send_goal_async(goal) for _ in range(count)]
        peer.call(Trigger, "stop", Trigger.Request())
        assert {code_of(peer, each) for each in sent} <= {Code.STOPPED, Code.PREEMPTED}
    assert peer.move(MoveJ.Goal(joints=H + 0.01)).error_code == Code.SUCCESS

    grips = ActionClient(peer.node, Gripper, "gripper")
    peer.until(grips.server_is_ready)
    assert code_of(peer, grips.send_goal_async(Gripper.Goal(width=0.02))) == Code.SUCCESS
    with peer.held_up():
        sent = [grips.send_goal_async(Gripper.Goal(width=0.01)) for _ in range(10)]
        stopped = peer.client(Trigger, "stop").call_async(Trigger.Request())
        peer.wait(0.1)
    peer.resolve(stopped)
    assert code_of(peer, sent[-1]) == Code.STOPPED
    assert code_of(peer, grips.send_goal_async(Gripper.Goal(width=0.02))) == Code.SUCCESS
    grips.destroy()


def test_no_older_goal_runs_when_the_node_is_held_up_after_a_stop(peer, clients):
    _, joint_moves = clients
    with peer.held_up():
        sent = [joint_moves.send_goal_async(MoveJ.Goal(joints=H + 0.5)) for _ in range(60)]
        stopped = peer.client(Trigger, "stop").call_async(Trigger.Request())
    peer.resolve(sent[10])  # by now it has read the stop, and is still reading goals unless this process lags
    with peer.held_up():
        peer.wait(1.0)
    assert peer.resolve(stopped).success
    assert code_of(peer, sent[-1]) == Code.STOPPED


def test_a_resume_that_was_still_unread_does_not_undo_a_stop(peer, clients):
    assert not peer.call(Trigger, "resume", Trigger.Request()).success
    peer.send(MoveJ.Goal(joints=H + 0.5, speed=0.05))
    peer.until(lambda: peer.status.state == "moving")
    peer.call(Trigger, "stop", Trigger.Request())
    peer.until(lambda: peer.status.state == "idle")
    with peer.held_up():
        resumed = [peer.client(Trigger, "resume").call_async(Trigger.Request()) for _ in range(8)]
        stopped = peer.client(Trigger, "stop").call_async(Trigger.Request())
    peer.until(lambda: all(request.done() for request in (*resumed, stopped)))
    peer.wait(0.5)
    peer.catch_up()
    peer.until(lambda: peer.status.state == "idle", timeout=3)
    assert peer.call(Trigger, "resume", Trigger.Request()).success


def datagrams_dropped_for(process):
    sockets = {path.readlink().name for path in Path(f"/proc/{process.pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return sum(int(row[-1]) for row in rows if f"socket:[{row[INODE_COLUMN]}]" in sockets)


def test_no_part_of_a_long_sequence_is_lost_while_the_node_is_held_up(peer, clients):
    """A lost part would be sent again later, and the move would then start after the stop."""
    sequences, _ = clients
    with peer.held_up():
        dropped_before = datagrams_dropped_for(peer.process)
        sent = sequences.send_goal_async(LONG_SEQUENCE)
        stopped = peer.client(Trigger, "stop").call_async(Trigger.Request())
        assert datagrams_dropped_for(peer.process) == dropped_before
    assert peer.resolve(stopped).success
    assert code_of(peer, sent) == Code.STOPPED


def test_a_long_sequence_does_not_take_over_from_a_move_that_came_after_it(peer, clients):
    sequences, joint_moves = clients
    # A busy computer may lose a part of the long message, which then really comes second. A fault shows each time.
    for _ in range(3):
        older = sequences.send_goal_async(LONG_SEQUENCE)
        peer.wait(0.03)
        newer = joint_moves.send_goal_async(MoveJ.Goal(joints=H - 0.1))
        codes = code_of(peer, newer), code_of(peer, older)
        if codes == (Code.SUCCESS, Code.PREEMPTED):
            break
    assert codes == (Code.SUCCESS, Code.PREEMPTED)
    peer.catch_up()
    assert np.allclose(peer.q, H - 0.1)
