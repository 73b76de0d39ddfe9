"""Calls one of the driver's services from the tick, without waiting for it."""

from collections import deque
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.control.devices import DONE, Request
from ur5e_ik.errors import Code
from ur5e_ik.status import Outcome

_ANSWER_SECONDS = 3.0  # for the service to be found, and again for it to answer


class _Call(NamedTuple):
    message: Any
    what: str  # completes "the robot did not ..."
    request: Request
    made_at: float  # s


class DriverCalls:
    """The calls to a service whose response has `success`. They are made one at a time, in order.

    The UR driver takes from 50 ms to over half a second for each, so a call's time to be answered starts when it is
    sent. Time is counted in ticks, so it passes as the controller's own does, simulated or not.
    """

    def __init__(self, node: Node, service_type: Any, name: str, period: float) -> None:
        self._client = node.create_client(service_type, name)
        self._name = node.resolve_service_name(name)
        self._package = service_type.__module__.partition(".")[0]
        self._period = period
        self._now = 0.0  # s
        self._calls: deque[_Call] = deque()
        self._answer: Future | None = None  # to the first of those
        self._sent_at = 0.0  # s, of that one

    def call(self, message: Any, what: str) -> Request:
        request = Request()
        self._calls.append(_Call(message, what, request, self._now))
        self._advance()
        return request

    def tick(self) -> None:
        self._now += self._period
        self._advance()

    def _advance(self) -> None:
        while self._calls:
            outcome = self._outcome_of(self._calls[0])
            if outcome is None:
                return
            self._calls.popleft().request.outcome = outcome
            self._answer = None

    def _outcome_of(self, call: _Call) -> Outcome | None:
        if self._answer is None:
            if self._client.service_is_ready():
                self._answer = self._client.call_async(call.message)
                self._sent_at = self._now
            elif self._now > call.made_at + _ANSWER_SECONDS:
                return _failure(call, self._absence())
        elif self._answer.done():
            return DONE if self._answer.result().success else _failure(call, f"{self._name} says that it failed")
        elif self._now > self._sent_at + _ANSWER_SECONDS:
            self._client.remove_pending_request(self._answer)
            return _failure(call, f"{self._name} did not answer within {_ANSWER_SECONDS:g} s")
        return None

    def _absence(self) -> str:
        advice = "" if self._package == "ur_msgs" else "; the UR driver's needs ur_msgs, which is not installed"
        return f"nothing serves {self._name}{advice}"


def _failure(call: _Call, why: str) -> Outcome:
    return Outcome(Code.IO_FAULT, f"the robot did not {call.what}: {why}")
