"""The simulated robot's inputs, outputs and payload, under the UR driver's names."""

from collections.abc import Iterable
from typing import Any

from rclpy.node import Node
from rclpy.serialization import serialize_message

from ur5e_ik.motion.actions import ANALOG_PINS, DIGITAL_PINS
from ur5e_ik.ros.io_interfaces import io_states_type, pin_type, set_io_type, set_payload_type
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.tools import Payload
from ur5e_ik.settings import Settings
from ur5e_ik.sim.driver import Driver
from ur5e_ik.srv import SetIO

_CYCLES_PER_STATE = 5  # of the robot, between two messages of `io_states`


class IoServer:
    """Serves `set_io` and `set_payload`, and publishes `io_states`. The payload is logged, and changes no motion."""

    def __init__(self, node: Node, settings: Settings, driver: Driver) -> None:
        self.outputs = [False] * DIGITAL_PINS
        self.analog_outputs = [0.0] * ANALOG_PINS
        self.payload: Payload | None = None
        self._node = node
        self._driver = driver
        self._high_inputs: set[int] = set()
        self._message: bytes | None = None  # serialised, since it seldom changes
        self._cycles = 0
        self._publisher = advertise(node, io_states_type(), f"{settings.io_controller}/io_states")
        node.create_service(set_io_type(), f"{settings.io_controller}/set_io", self._set_io)
        node.create_service(set_payload_type(), f"{settings.io_controller}/set_payload", self._set_payload)

    def set_high_inputs(self, pins: Iterable[int]) -> None:
        self._high_inputs = set(pins)
        self._message = None

    def step(self) -> None:
        """Call after each cycle of the robot."""
        self._cycles += 1
        if self._cycles % _CYCLES_PER_STATE != 0:
            return
        if self._message is None:
            pin = pin_type()
            states = io_states_type()(
                digital_in_states=[
                    pin(pin=number, state=number in self._high_inputs) for number in range(DIGITAL_PINS)
                ],
                digital_out_states=[pin(pin=number, state=state) for number, state in enumerate(self.outputs)],
            )
            self._message = serialize_message(states)
        self._publisher.publish(self._message)

    def _set_io(self, request: Any, response: Any) -> Any:
        if request.fun == SetIO.Request.FUN_SET_DIGITAL_OUT and 0 <= request.pin < DIGITAL_PINS:
            self.outputs[request.pin] = request.state != 0.0
            self._message = None
            response.success = True
        elif request.fun == SetIO.Request.FUN_SET_ANALOG_OUT and 0 <= request.pin < ANALOG_PINS:
            self.analog_outputs[request.pin] = request.state
            response.success = True
        return response

    def _set_payload(self, request: Any, response: Any) -> Any:
        """As on a robot, it takes a program that is playing."""
        response.success = self._driver.program_running
        if response.success:
            centre = request.center_of_gravity
            self.payload = Payload(request.mass, (centre.x, centre.y, centre.z))
            self._node.get_logger().info(f"the payload is {request.mass:.4g} kg")
        return response
