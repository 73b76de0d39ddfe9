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
from ur5e_ik.ros.convert import stamp_on
from ur5e_ik.ros.interfaces import LATCHED, STANDBY
from ur5e_ik.ros.node.name_locks import NameLocks
from ur5e_ik.ros.polling import PolledSubscription, advertise
from ur5e_ik.scene.workcell import Workcell

TOPIC = "/ur5e_ik_claims"
_ANNOUNCE_SECONDS = 0.5  # between announcements
_SILENCE_SECONDS = 2.0  # after which a controller counts as gone
_DISCOVERY_SECONDS = 0.5  # for which other computers are listened to, before a robot is touched
_ESTABLISHED_SECONDS = 5.0  # for which a controller must have held the names, to keep them whatever the clocks say
_QUEUE = QoSProfile(depth=50, durability=LATCHED.durability)


class Announcement(NamedTuple):
    """What each controller publishes on TOPIC, as a JSON object."""

    id: str  # unique to one run of one controller
    label: str  # for people: the node, its process and its computer
    names: list[str]  # what it commands, or would
    held_since: float  # s on its wall clock; 0 while it stands by
    is_established: bool  # whether it has held the names for a while

    @classmethod
    def parse(cls, text: str) -> "Announcement | None":
        """Read an announcement. Returns None for a text that is not one."""
        try:
            fields = json.loads(text)
            return cls(
                id=str(fields["id"]),
                label=str(fields["label"]),
                names=[str(name) for name in fields["names"]],
                held_since=float(fields["held_since"]),
                is_established=bool(fields["is_established"]),
            )
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            return None

    def precedence(self) -> tuple[bool, float, str]:
        """A sort key: of two holders, the first keeps the names. Clocks may differ, so they only decide a race."""
        return not self.is_established, self.held_since, self.id


class _Rival(NamedTuple):
    """Another controller that wants some of our names."""

    announcement: Announcement  # its last
    heard_at: float  # s on the monotonic clock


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
        self._held_since = 0.0  # s on the wall clock; 0 until the names are ours
        self._rivals: dict[str, _Rival] = {}  # by their ids
        self._last_warning = ""

        self._publisher = advertise(node, String, TOPIC, LATCHED)
        self._subscription = PolledSubscription(node, String, TOPIC, _QUEUE)
        self._announcement_due = 0.0  # on the monotonic clock

    def acquire(self) -> bool:
        """Stand by for as long as another controller has the names. Returns False if interrupted meanwhile."""
        if self._listens_first or not self._locks.acquire():
            with _without_parameter_services(self._node):
                if self._listens_first:
                    self._listen(_DISCOVERY_SECONDS)
                if not self._try_to_acquire():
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
        for taken in self._subscription.take_all_raw():
            self._hear(self._subscription.decode(taken.message))
        self._announce()

    def with_notice(self, message: str) -> str:
        """A status message, with a word on any second controller."""
        notice = self._notice()
        return f"{message}; {notice}" if notice else message

    def _try_to_acquire(self) -> bool:
        """Take the locks, unless another controller has announced that it holds the names."""
        return not self._holders() and self._locks.acquire()

    def _stand_by(self) -> None:
        """Publish a status that says why this controller waits, until it has the names or is interrupted."""
        publisher = advertise(self._node, Status, "status", LATCHED)
        self._announce()
        while not (self._interrupted.is_set() or self._try_to_acquire()):
            holders = self._holders()
            holder = holders[0].label if holders else "on this computer"
            message = f"another controller, {holder}, has the same names; this second controller commands nothing"
            self._warn_once(f"{message} until that one ends. Give each arm a namespace of its own")
            status = Status(state=Status.BLOCKED, reason=STANDBY, message=message)
            status.header.stamp = stamp_on(self._node.get_clock())
            publisher.publish(status)
            self._listen(_ANNOUNCE_SECONDS)
        self._node.destroy_publisher(publisher)
        if not self._interrupted.is_set():
            self._node.get_logger().warning("the other controller has gone, so this one takes over")

    def _listen(self, seconds: float) -> None:
        self.keep_up()
        self._interrupted.wait(seconds)
        self.keep_up()

    def _own_announcement(self) -> Announcement:
        is_established = 0.0 < self._held_since < time.time() - _ESTABLISHED_SECONDS
        return Announcement(self._id, self._label, self._names, self._held_since, is_established)

    def _announce(self) -> None:
        self._announcement_due = time.monotonic() + _ANNOUNCE_SECONDS
        self._publisher.publish(String(data=json.dumps(self._own_announcement()._asdict())))
        if self._held_since:
            self._warn_once(self._notice())

    def _hear(self, message: String) -> None:
        """Note a rival's announcement. If both hold the names and the rival has precedence, give way."""
        other = Announcement.parse(message.data)
        if other is None or other.id == self._id or set(self._names).isdisjoint(other.names):
            return
        self._rivals[other.id] = _Rival(other, time.monotonic())
        if self._held_since and other.held_since and other.precedence() < self._own_announcement().precedence():
            self._warn_once(f"another controller, {other.label}, had the same names first; this second controller ends")
            self._interrupted.set()

    def _present_rivals(self) -> list[Announcement]:
        """Forget the rivals that have fallen silent, and return the announcements of the others."""
        oldest = time.monotonic() - _SILENCE_SECONDS
        self._rivals = {key: rival for key, rival in self._rivals.items() if rival.heard_at > oldest}
        return [rival.announcement for rival in self._rivals.values()]

    def _holders(self) -> list[Announcement]:
        return [rival for rival in self._present_rivals() if rival.held_since]

    def _notice(self) -> str:
        """A few words on each rival, or empty if there is none."""
        notices = []
        for rival in self._present_rivals():
            standing_by = "" if rival.held_since else ", and stands by"
            notices.append(f"a second controller, {rival.label}, has the same names{standing_by}")
        return "; ".join(notices)

    def _warn_once(self, warning: str) -> None:
        """Log a warning, unless it is the same as the last. An empty one says that the last is over."""
        if warning and warning != self._last_warning and not self._interrupted.is_set():
            self._node.get_logger().warning(warning)
        self._last_warning = warning


def _names_of(node: Node, cell: Workcell) -> list[str]:
    """What no two controllers may share. Arms with different joints may share a topic of joint states."""
    settings = cell.settings
    joint_states = node.resolve_topic_name(settings.joint_states_topic)
    names = [f"{joint} on {joint_states}" for joint in cell.joint_names_on_the_wire()]
    # An action is remapped whole, or by its parts.
    action = node.resolve_service_name("move_j")
    names.append(node.resolve_service_name(f"{action}/_action/send_goal"))
    if settings.has_robot():
        names.append(node.resolve_topic_name(settings.resolved_command_topic()))
    return names


def _reaches_other_computers() -> bool:
    """Whether ROS's discovery goes beyond this computer."""
    is_local = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in ("LOCALHOST", "OFF")
    return not is_local or bool(os.environ.get("ROS_STATIC_PEERS"))


@contextlib.contextmanager
def _without_parameter_services(node: Node) -> Iterator[None]:
    """Withdraw the node's parameter services for the block. They would answer in place of a rival of the same name."""
    for service in list(node.services):
        if service.srv_type.__module__.startswith("rcl_interfaces."):
            node.destroy_service(service)
    yield
    ParameterService(node)
