"""Keeps two controllers from commanding one arm. The first has it; a later one stands by until that has gone.

On one computer, locks decide at once. Announcements on a topic say who the other is, and decide between computers.
The ROS graph could do neither: it lists a new node late, and a killed one for many seconds.
"""

import contextlib
import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from typing import NamedTuple

from rclpy.node import Node
from rclpy.parameter_service import ParameterService
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from ur5e_ik.msg import Status
from ur5e_ik.ros.interfaces import LATCHED, STANDBY
from ur5e_ik.ros.node.name_locks import NameLocks
from ur5e_ik.ros.polling import PolledSubscription, advertise
from ur5e_ik.scene.workcell import Workcell

TOPIC = "/ur5e_ik_claims"
_ANNOUNCE_SECONDS = 0.5
_SILENCE_SECONDS = 2.0  # after which a controller counts as gone
_DISCOVERY_SECONDS = 0.5  # for which other computers are listened to, before a robot is touched
_ESTABLISHED_SECONDS = 5.0
_QUEUE = QoSProfile(depth=50, durability=LATCHED.durability)


class Announcement(NamedTuple):
    """What each controller publishes on TOPIC, as a JSON object."""

    id: str
    label: str  # for people: the node, its process and its computer
    names: list[str]  # what it commands, or would
    held_since: float  # s on its wall clock; 0 while it stands by
    is_established: bool  # whether it has held the names for a while

    @classmethod
    def parse(cls, text: str) -> "Announcement | None":
        """None for a text that is not one."""
        try:
            given = json.loads(text)
            names = [str(name) for name in given["names"]]
            since = float(given["held_since"])
            return cls(str(given["id"]), str(given["label"]), names, since, bool(given["is_established"]))
        except (ValueError, TypeError, KeyError):
            return None

    def precedence(self) -> tuple[bool, float, str]:
        """Of two holders, the lesser keeps the names. Clocks may differ, so they only decide a close race."""
        return not self.is_established, self.held_since, self.id


class Claim:
    """One controller's claim on its actions, its joints and its robot's commands.

    It sets `interrupted` if the controller has to give way.
    """

    def __init__(self, node: Node, cell: Workcell, interrupted: threading.Event) -> None:
        self._node = node
        self._interrupted = interrupted
        self._names = _names_of(node, cell)
        self._locks = NameLocks(f"{node.context.get_domain_id()} {name}" for name in self._names)
        self._listens_first = cell.settings.has_robot() and _reaches_other_computers()
        self._id = uuid.uuid4().hex
        self._label = f"{node.get_fully_qualified_name()} (process {os.getpid()} on {socket.gethostname()})"
        self._held_since = 0.0
        self._rivals: dict[str, tuple[Announcement, float]] = {}  # with when each was heard, on the monotonic clock
        self._logged = ""

        self._publisher = advertise(node, String, TOPIC, LATCHED)
        self._inbox = PolledSubscription(node, String, TOPIC, _QUEUE)
        self._announcement_due = 0.0  # on the monotonic clock

    def acquire(self) -> bool:
        """Stand by for as long as another controller has the names. Returns False if interrupted meanwhile."""
        if self._listens_first or not self._locks.acquire():
            with _without_parameter_services(self._node):
                if self._listens_first:
                    self._listen(_DISCOVERY_SECONDS)
                if not self._take():
                    self._stand_by()
        if self._interrupted.is_set():
            return False
        self._held_since = time.time()
        self._announce()
        return True

    def keep_up(self) -> None:
        """Hear the other controllers, and announce this one, if that is due."""
        if time.monotonic() < self._announcement_due:
            return
        for data, _ in self._inbox.take_all_raw():
            self._hear(self._inbox.decode(data))
        self._announce()

    def with_notice(self, message: str) -> str:
        """A status message, with a word on any second controller."""
        notice = self._notice()
        return f"{message}; {notice}" if notice else message

    def _take(self) -> bool:
        return not self._holders() and self._locks.acquire()

    def _stand_by(self) -> None:
        publisher = advertise(self._node, Status, "status", LATCHED)
        self._announce()
        while not (self._interrupted.is_set() or self._take()):
            holder = next((rival.label for rival in self._holders()), "on this computer")
            message = f"another controller, {holder}, has the same names; this second controller commands nothing"
            self._log(f"{message} until that one ends. Give each arm a namespace of its own")
            status = Status(state=Status.BLOCKED, reason=STANDBY, message=message)
            status.header.stamp = self._node.get_clock().now().to_msg()
            publisher.publish(status)
            self._listen(_ANNOUNCE_SECONDS)
        self._node.destroy_publisher(publisher)
        if not self._interrupted.is_set():
            self._node.get_logger().warning("the other controller has gone, so this one takes over")

    def _listen(self, seconds: float) -> None:
        self.keep_up()
        self._interrupted.wait(seconds)
        self.keep_up()

    def _own(self) -> Announcement:
        is_established = 0.0 < self._held_since < time.time() - _ESTABLISHED_SECONDS
        return Announcement(self._id, self._label, self._names, self._held_since, is_established)

    def _announce(self) -> None:
        self._announcement_due = time.monotonic() + _ANNOUNCE_SECONDS
        self._publisher.publish(String(data=json.dumps(self._own()._asdict())))
        if self._held_since:
            self._log(self._notice())

    def _hear(self, message: String) -> None:
        other = Announcement.parse(message.data)
        if other is None or other.id == self._id or set(self._names).isdisjoint(other.names):
            return
        self._rivals[other.id] = (other, time.monotonic())
        if self._held_since and other.held_since and other.precedence() < self._own().precedence():
            self._log(f"another controller, {other.label}, had the same names first; this second controller ends")
            self._interrupted.set()

    def _present_rivals(self) -> list[Announcement]:
        oldest = time.monotonic() - _SILENCE_SECONDS
        self._rivals = {key: (rival, heard) for key, (rival, heard) in self._rivals.items() if heard > oldest}
        return [rival for rival, _ in self._rivals.values()]

    def _holders(self) -> list[Announcement]:
        return [rival for rival in self._present_rivals() if rival.held_since]

    def _notice(self) -> str:
        return "; ".join(
            f"a second controller, {rival.label}, has the same names" + ("" if rival.held_since else ", and stands by")
            for rival in self._present_rivals()
        )

    def _log(self, warning: str) -> None:
        """Each warning once for as long as it holds."""
        if warning and warning != self._logged and not self._interrupted.is_set():
            self._node.get_logger().warning(warning)
        self._logged = warning


def _names_of(node: Node, cell: Workcell) -> list[str]:
    """What no two controllers may share. Arms with different joints may share a topic of joint states."""
    settings = cell.settings
    joint_states = node.resolve_topic_name(settings.joint_states_topic)
    names = [f"{joint} on {joint_states}" for joint in cell.joint_names_on_the_wire()]
    # An action is remapped whole, or by its parts.
    names.append(node.resolve_service_name(node.resolve_service_name("move_j") + "/_action/send_goal"))
    if settings.has_robot():
        names.append(node.resolve_topic_name(settings.commands()))
    return names


def _reaches_other_computers() -> bool:
    is_local = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in ("LOCALHOST", "OFF")
    return not is_local or bool(os.environ.get("ROS_STATIC_PEERS"))


@contextlib.contextmanager
def _without_parameter_services(node: Node) -> Iterator[None]:
    """Under the same node name, they would answer in the other controller's place."""
    for service in list(node.services):
        if service.srv_type.__module__.startswith("rcl_interfaces."):
            node.destroy_service(service)
    yield
    ParameterService(node)
