"""Calls to a service that is as slow as the UR driver's."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from std_srvs.srv import SetBool

from ur5e_ik import Code
from ur5e_ik.ros.node.driver_calls import DriverCalls


def test_calls_that_wait_for_slow_ones_are_still_made(peer):
    served = []

    def serve(request, _):
        served.append(request.data)
        return SetBool.Response(success=True)

    calls = DriverCalls(peer.node, SetBool, "slow", period=1.0)
    unserved = calls.call(SetBool.Request(), "do it")
    for _ in range(4):
        calls.tick()
    assert "nothing serves" in unserved.outcome.message

    peer.node.create_service(SetBool, "slow", serve)
    peer.node.create_service(SetBool, "sync", lambda _, response: response)
    peer.call(SetBool, "slow", SetBool.Request())
    served.clear()
    values = [True, False] * 4
    requests = [calls.call(SetBool.Request(data=value), "do it") for value in values]
    for count in range(1, len(values) + 1):
        peer.until(lambda count=count: len(served) == count, timeout=5)
        peer.call(SetBool, "sync", SetBool.Request())  # by when the answer has come too
        calls.tick()
    calls.tick()
    assert served == values
    assert {request.outcome.code for request in requests} == {Code.SUCCESS}
