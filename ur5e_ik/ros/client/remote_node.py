"""The controller's node as a client sees it: under whichever name it was given, and on whichever clock."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.expand_topic_name import expand_topic_name
from rclpy.parameter import parameter_value_to_python
from rosgraph_msgs.msg import Clock

from ur5e_ik.errors import Error
from ur5e_ik.ros.client.connection import Connection, Latest
from ur5e_ik.ros.client.repeated_request import RepeatedRequest
from ur5e_ik.ros.convert import to_seconds
from ur5e_ik.ros.polling import lossy

_CLOCK_TYPE = "rosgraph_msgs/msg/Clock"
_STATUS_TYPE = "ur5e_ik/msg/Status"
_UNKNOWN = "_UNKNOWN_"  # ends the name and namespace that ROS gives a node that it has not fully discovered
_MAX_STAMP_AGE = 0.05  # s; a message that came longer than this before the question does not tell the time


class _NodeName(NamedTuple):
    """A node's place in the ROS graph."""

    namespace: str
    name: str

    def resolve(self, name: str) -> str:
        """The full name of what this node calls `name`."""
        return expand_topic_name(name, self.name, self.namespace)


class RemoteNode:
    """The node that publishes `status` in a connection's namespace: its names, its parameters and its clock.

    `is_simulated` says whether it runs on simulated time. The constructor raises NoControllerError if there is no such
    node. After a restart of the controller, make a new one.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sim_time_requests: dict[_NodeName, RepeatedRequest] = {}  # one to each node that may be the controller
        self._node: _NodeName = connection.until(self._first_to_answer)
        response = self._sim_time_requests[self._node].answer()
        self.is_simulated = any(value.bool_value for value in response.values)
        self._clock: Latest | None = None

    def service(self, name: str) -> str:
        """The full name of one of the node's own services."""
        return self.resolve(f"~/{name}")

    def resolve(self, name: str) -> str:
        """The full name of what the node calls `name`."""
        return self._node.resolve(name)

    def parameter(self, name: str) -> Any:
        """Ask the node for a parameter's value."""
        request = GetParameters.Request(names=[name])
        response = self._connection.ask(GetParameters, self.service("get_parameters"), request)
        if not response.values:
            raise Error(f"the controller has no parameter {name}")
        return parameter_value_to_python(response.values[0])

    def parameters_under(self, prefixes: Sequence[str]) -> dict[str, Any]:
        """The values, by their dotted names, of these parameters and of the members of these families."""
        listing = ListParameters.Request(prefixes=list(prefixes), depth=ListParameters.Request.DEPTH_RECURSIVE)
        names = self._connection.ask(ListParameters, self.service("list_parameters"), listing).result.names
        request = GetParameters.Request(names=names)
        response = self._connection.ask(GetParameters, self.service("get_parameters"), request)
        return dict(zip(names, map(parameter_value_to_python, response.values), strict=True))

    def full_name(self) -> str:
        return self.resolve("~")

    def now(self, *stamped: Latest) -> float:
        """The time on its clock, in s. `stamped` are topics of the controller, which tell it while /clock is silent."""
        if not self.is_simulated:
            return time.time()
        if self._clock is None:
            self._clock = Latest(self._connection, Clock, self._clock_topic(), lossy(1))
        clock = self._clock
        since = time.monotonic() - _MAX_STAMP_AGE
        return max(self._connection.until(lambda: _times_told(clock, stamped, since)))

    def _first_to_answer(self) -> _NodeName | None:
        """A publisher of `status` that has answered a request, if any has yet: ROS lists a killed one for a while.

        It is meant to be polled.
        """
        for node in self._status_publishers():
            if node not in self._sim_time_requests:
                service = self._connection.service(GetParameters, node.resolve("~/get_parameters"))
                self._sim_time_requests[node] = RepeatedRequest(service, GetParameters.Request(names=["use_sim_time"]))
            if self._sim_time_requests[node].answer() is not None:
                return node
        return None

    def _status_publishers(self) -> list[_NodeName]:
        """The fully discovered nodes that publish our type of status in the namespace."""
        own_node = self._connection.node
        publishers = own_node.get_publishers_info_by_topic(own_node.resolve_topic_name("status"))
        return [
            _NodeName(publisher.node_namespace, publisher.node_name)
            for publisher in publishers
            if publisher.topic_type == _STATUS_TYPE and not publisher.node_name.endswith(_UNKNOWN)
        ]

    def _clock_topic(self) -> str:
        """The topic from which the node reads simulated time, which may be remapped."""
        own_node = self._connection.node
        for topic, types in own_node.get_subscriber_names_and_types_by_node(self._node.name, self._node.namespace):
            if _CLOCK_TYPE in types:
                return topic
        return "/clock"


def _times_told(clock: Latest, stamped: Sequence[Latest], since: float) -> list[float]:
    """The simulated times, in s, in those topics' messages that have arrived after `since`, on the monotonic clock."""
    max_age = time.monotonic() - since
    times = []
    for topic in stamped:
        message = topic.peek(max_age)
        if message is not None:
            times.append(to_seconds(message.header.stamp))
    clock_message = clock.peek(max_age)
    if clock_message is not None:
        times.append(to_seconds(clock_message.clock))
    return times
