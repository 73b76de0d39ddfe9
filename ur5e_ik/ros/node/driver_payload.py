"""Tells the robot's driver what the arm carries."""

from geometry_msgs.msg import Vector3
from rclpy.node import Node

from ur5e_ik.control.devices import DONE, Request
from ur5e_ik.errors import Code
from ur5e_ik.ros.io_interfaces import set_payload_type
from ur5e_ik.ros.node.driver_calls import DriverCalls
from ur5e_ik.scene.tools import Payload, payload_of
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome

_RETRY_SECONDS = 1.0


class DriverPayload:
    """Sends the payload whenever it changes, and again after each fault, since the robot may have been restarted.

    The driver passes it to the robot's program, so that must be playing. `failure` is why the last attempt failed.
    """

    def __init__(self, node: Node, settings: Settings) -> None:
        self.failure: Outcome | None = None
        self._node = node
        self._calls: DriverCalls | None = None  # made when a tool first has a payload
        self._settings = settings
        self._wanted = payload_of(settings)
        self._request: Request | None = None  # the last for that payload
        self._ticks_to_retry = 0

    def outcome(self) -> Outcome | None:
        """How the telling of the present payload has ended, if it has."""
        if self._wanted is None:
            return DONE
        return None if self._request is None else self._request.outcome

    def tick(self, settings: Settings, is_robot_ready: bool) -> None:
        if settings is not self._settings:
            self._settings = settings
            wanted = payload_of(settings)
            if wanted != self._wanted:
                self._wanted = wanted
                self._request = None
                self.failure = None
        if self._calls is not None:
            self._calls.tick()
        if self._wanted is None or not is_robot_ready:
            self._request = None
        elif self._request is None:
            self._send(self._wanted)
        elif self._request.outcome is not None:
            self.failure = None if self._request.outcome.code == Code.SUCCESS else self._request.outcome
            self._ticks_to_retry -= 1
            if self.failure is not None and self._ticks_to_retry < 0:
                self._request = None

    def _send(self, payload: Payload) -> None:
        settings = self._settings
        service = set_payload_type()
        if self._calls is None:
            self._calls = DriverCalls(self._node, service, f"{settings.io_controller}/set_payload", 1.0 / settings.rate)
        x, y, z = payload.centre
        message = service.Request(mass=payload.mass, center_of_gravity=Vector3(x=x, y=y, z=z))
        self._request = self._calls.call(message, f"take the payload of {payload.mass:g} kg")
        self._ticks_to_retry = round(_RETRY_SECONDS * settings.rate)
