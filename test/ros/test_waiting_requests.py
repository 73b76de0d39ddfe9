"""Requests that are answered ahead of the executor."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from std_srvs.srv import Trigger

from ur5e_ik.ros.node.waiting_requests import answer_waiting


def test_those_that_wait_get_the_answer_and_the_next_is_served(peer):
    service = peer.node.create_service(Trigger, "go", lambda *_: Trigger.Response(message="served"))
    refusal = Trigger.Response(message="refused")
    answer_waiting(service, refusal)  # with none waiting
    assert peer.call(Trigger, "go", Trigger.Request()).message == "served"

    # Within a process, DDS has delivered a request by the time that it is sent.
    waiting = [peer.client(Trigger, "go").call_async(Trigger.Request()) for _ in range(service.qos_profile.depth)]
    answer_waiting(service, refusal)
    assert {peer.resolve(each).message for each in waiting} == {"refused"}
    assert peer.call(Trigger, "go", Trigger.Request()).message == "served"
