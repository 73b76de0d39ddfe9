"""A sequence's devices in the node: the driver's pins and payload, and the node's own parameters."""

import time
from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter

from ur5e_ik.control.devices import DONE, Configure, Devices, Request
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Code
from ur5e_ik.ros.io_interfaces import io_states_type, set_io_request, set_io_type
from ur5e_ik.ros.node.driver_calls import DriverCalls
from ur5e_ik.ros.node.driver_payload import DriverPayload
from ur5e_ik.ros.node.slow_requests import SideThread
from ur5e_ik.ros.polling import PolledSubscription, lossy
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome

_MAX_INPUT_AGE = 0.5  # s
_LOG_SECONDS = 10.0  # between two warnings about the payload


class NodeDevices(Devices):
    """Without a robot, the outputs are as imaginary as the arm. Call `tick` before each of the controller's."""

    def __init__(self, node: Node, settings: Settings, parameter_thread: SideThread) -> None:
        """`parameter_thread` is the one that serves the node's parameters."""
        self._node = node
        self._parameter_thread = parameter_thread
        self._changes: list[tuple[Future, Request]] = []
        self._topic = f"{settings.io_controller}/io_states"
        self._states: PolledSubscription | None = None  # made when it is first needed, since it comes at 500 Hz
        self._inputs: dict[int, bool] = {}
        self._inputs_time = 0.0  # s on the monotonic clock, at which those arrived
        self._outputs: DriverCalls | None = None
        self._payload: DriverPayload | None = None
        if settings.has_robot():
            self._outputs = DriverCalls(node, set_io_type(), f"{settings.io_controller}/set_io", 1.0 / settings.rate)
            self._payload = DriverPayload(node, settings)

    def set_output(self, pin: int, value: float, analog: bool) -> Request:
        if self._outputs is None:
            return Request(DONE)
        return self._outputs.call(set_io_request(set_io_type(), pin, value, analog), f"set output {pin} to {value:g}")

    def read_input(self, pin: int) -> bool | None:
        if self._states is None:
            self._states = PolledSubscription(self._node, io_states_type(), self._topic, lossy(1))
        taken = self._states.take()
        if taken is not None:
            self._inputs = {entry.pin: entry.state for entry in taken.message.digital_in_states}
            self._inputs_time = time.monotonic() - taken.age
        return self._inputs.get(pin) if time.monotonic() - self._inputs_time < _MAX_INPUT_AGE else None

    def why_no_input(self) -> str:
        advice = "" if self._outputs is not None else "; without a robot there are no inputs, but ur5e_ik sim has some"
        return f"it has not come on {self._node.resolve_topic_name(self._topic)}{advice}"

    def change_parameters(self, values: Mapping[str, Any], configure: Configure) -> Request:
        """They are set as any client would set them, so that the node's parameters show the change."""
        parameters = [Parameter(name, value=_as_ros_value(value)) for name, value in values.items()]
        result = self._parameter_thread.submit(partial(self._node.set_parameters_atomically, parameters))
        request = Request()
        self._changes.append((result, request))
        return request

    def tick(self, controller: HostedController) -> None:
        if self._outputs is not None:
            self._outputs.tick()
        # Taken before the payload's tick, which must have seen the workcell that they made.
        finished = [change for change in self._changes if change[0].done()]
        if self._payload is not None:
            self._payload.tick(controller.workcell.settings, controller.health.takes_commands)
            if self._payload.failure is not None:
                controller.report_bad_input(self._payload.failure.message)
                self._node.get_logger().warning(self._payload.failure.message, throttle_duration_sec=_LOG_SECONDS)
        for result, request in finished:
            request.outcome = self._outcome_of(result.result(), request)
            if request.outcome is not None:
                self._changes.remove((result, request))

    def _outcome_of(self, result: Any, request: Request) -> Outcome | None:
        """A change is over once the robot knows the payload that results."""
        if not result.successful:
            return Outcome(Code.INVALID_GOAL, result.reason)
        request.is_repeatable = False
        return DONE if self._payload is None else self._payload.outcome()


def _as_ros_value(value: Any) -> Any:
    """None deletes a parameter."""
    if value is False:
        return None
    if isinstance(value, list | tuple):
        return [float(number) for number in value]
    return value if isinstance(value, str) else float(value)
