"""The controller's node as a client sees it: under whichever name it was given, and on whichever clock."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.expand_topic_name import expand_topic_name
from rclpy.parameter import parameter_value_to_python
from rclpy.task import Future
from rosgraph_msgs.msg import Clock

from ur5e_ik.errors import Error
from ur5e_ik.ros.client.connection import Connection, Latest
from ur5e_ik.ros.convert import seconds
from ur5e_ik.ros.polling import lossy

_CLOCK_TYPE = "rosgraph_msgs/msg/Clock"
_STATUS_TYPE = "ur5e_ik/msg/Status"
_UNKNOWN = "_UNKNOWN_"  # ends the name and namespace that ROS gives a node that it has not fully discovered
_FRESH_SECONDS = 0.05


class RemoteNode:
    """Raises NoControllerError if there is none. After a restart of the controller, make a new one."""

    def __init__(self, link: Connection) -> None:
        self._link = link
        self._questions: dict[tuple[str, str], Future] = {}
        self._namespace, self._name = link.until(self._first_to_answer)
        answer = self._questions[self._namespace, self._name].result()
        self.is_simulated = any(value.bool_value for value in answer.values)
        self._clock: Latest | None = None

    def service(self, name: str) -> str:
        """The full name of one of the node's own services."""
        return self.resolve(f"~/{name}")

    def resolve(self, name: str) -> str:
        """The full name of what the node calls `name`."""
        return expand_topic_name(name, self._name, self._namespace)

    def parameter(self, name: str) -> Any:
        answer = self._link.call(GetParameters, self.service("get_parameters"), GetParameters.Request(names=[name]))
        if not answer.values:
            raise Error(f"the controller has no parameter {name}")
        return parameter_value_to_python(answer.values[0])

    def now(self, *stamped: Latest) -> float:
        """The time on its clock, in s. `stamped` are topics of the controller, which tell it while /clock is silent."""
        if not self.is_simulated:
            return time.time()
        if self._clock is None:
            self._clock = Latest(self._link, Clock, self._clock_topic(), lossy(1))
        clock = self._clock
        since = time.monotonic() - _FRESH_SECONDS

        def times() -> list[float]:
            age = time.monotonic() - since
            stamps = [message.header.stamp for topic in stamped if (message := topic.peek(age))]
            if message := clock.peek(age):
                stamps.append(message.clock)
            return [seconds(stamp) for stamp in stamps]

        return max(self._link.until(times))

    def _first_to_answer(self) -> tuple[str, str] | None:
        """The namespace and name of a publisher of `status` that is alive: ROS lists a killed one for a while."""
        for publisher in self._link.node.get_publishers_info_by_topic(self._link.node.resolve_topic_name("status")):
            node = (publisher.node_namespace, publisher.node_name)
            if publisher.topic_type != _STATUS_TYPE or publisher.node_name.endswith(_UNKNOWN):
                continue
            if node not in self._questions:
                name = expand_topic_name("~/get_parameters", publisher.node_name, publisher.node_namespace)
                service = self._link.service(GetParameters, name)
                if service.service_is_ready():
                    self._questions[node] = service.call_async(GetParameters.Request(names=["use_sim_time"]))
            elif self._questions[node].done():
                return node
        return None

    def _clock_topic(self) -> str:
        """The one that it reads, which may be remapped."""
        subscribed = self._link.node.get_subscriber_names_and_types_by_node(self._name, self._namespace)
        return next((topic for topic, types in subscribed if _CLOCK_TYPE in types), "/clock")
