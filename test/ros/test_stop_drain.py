"""A stop waits for the goals that are queued, however slowly they are read, and for no more than those."""

import time

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.action import ActionClient, GoalResponse
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from ur5e_ik.action import Gripper

from ur5e_ik.ros.interfaces import DEEP_QUEUES, QUEUE_DEPTH
from ur5e_ik.ros.node.stop_drain import StopDrain
from ur5e_ik.status import STOPPED_ON_REQUEST


class Served:
    """An action behind a drain, on an executor that runs only in `turn`. `outcomes` has the drain's for each goal."""

    def __init__(self, node, peer):
        self.outcomes = []
        self.drain = StopDrain(node)
        self.group = MutuallyExclusiveCallbackGroup()
        self.server = self.drain.serve(
            Gripper, "grip", lambda _: None, goal_callback=self._note, callback_group=self.group
        )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(node)
        self.client = ActionClient(peer.node, Gripper, "grip", **DEEP_QUEUES)
        peer.until(self.client.server_is_ready)
        self.send(1)
        self.turn_until(lambda: self.outcomes)
        self.outcomes.clear()

    def send(self, count):
        for _ in range(count):
            self.client.send_goal_async(Gripper.Goal())

    def turn(self):
        self.executor.spin_once(0.001)
        self.drain.check()

    def turn_until(self, condition, before_each=lambda: None):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            before_each()
            self.turn()

    def _note(self, _):
        self.outcomes.append(self.drain.outcome())
        return GoalResponse.REJECT


@pytest.fixture
def served(ros, peer):
    made = Served(ros.create_node("served", namespace=peer.namespace), peer)
    yield made
    made.client.destroy()
    made.server.destroy()
    (node,) = made.executor.get_nodes()
    made.executor.shutdown()
    node.destroy_node()


def test_it_ends_every_queued_goal_however_slowly_they_are_read_and_not_the_next(served):
    served.send(10)
    drained = served.drain.begin(STOPPED_ON_REQUEST)
    served.turn_until(drained.done, before_each=lambda: time.sleep(0.1))
    served.send(1)
    served.turn_until(lambda: len(served.outcomes) == 11)
    assert served.outcomes == [STOPPED_ON_REQUEST] * 10 + [None]


def test_it_waits_for_a_server_that_is_busy_with_other_work(served):
    assert served.group.beginning_execution(served.server)
    served.send(1)
    drained = served.drain.begin(STOPPED_ON_REQUEST)
    for _ in range(10):
        time.sleep(0.01)
        served.turn()
    assert not drained.done()
    served.group.ending_execution(served.server)
    served.turn_until(drained.done)
    assert served.outcomes == [STOPPED_ON_REQUEST]


def test_goals_that_keep_coming_hold_it_up_for_one_full_queue(served):
    served.send(10)
    drained = served.drain.begin(STOPPED_ON_REQUEST)
    served.turn_until(drained.done, before_each=lambda: served.send(1))
    assert QUEUE_DEPTH <= len(served.outcomes) <= QUEUE_DEPTH + 2
    assert set(served.outcomes) == {STOPPED_ON_REQUEST}


def test_stops_that_keep_coming_do_not_hold_up_the_first(served):
    first = served.drain.begin(STOPPED_ON_REQUEST)
    later = []
    served.turn_until(first.done, before_each=lambda: later.append(served.drain.begin(STOPPED_ON_REQUEST)))
    served.turn_until(later[-1].done)
    assert served.drain.outcome() is None
