"""A client's connection to ROS, and the newest message of a topic as read through it."""

import atexit
import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.client import Client as ServiceClient
from rclpy.context import Context
from rclpy.duration import Duration
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.task import Future

from ur5e_ik.errors import Error, InputError, NoControllerError
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.ros.client.repeated_request import RepeatedRequest
from ur5e_ik.ros.dds_profile import udp_only
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import checked_arguments, find_wheels
from ur5e_ik.ros.socket_buffers import large_receive_buffers

POLL_PERIOD = 0.002  # s, between two looks at something that is waited for
FLUSH_TIME = Duration(seconds=0.5)  # for the last messages to be delivered before a connection closes


class Connection:
    """A ROS context and node of the client's own, spun on their own thread, so that a caller may block anywhere.

    With the caller's `node`, it takes that node's domain, and `namespace` counts from that node's. Without, it takes
    the ROS arguments of the command line. `timeout` is how long the controller may take to answer, in s.
    """

    def __init__(self, namespace: str, node: Node | None, timeout: float) -> None:
        if non_negative(timeout, "timeout") == 0.0 or not isinstance(namespace, str):
            raise InputError("the timeout must be above 0, and the namespace must be text")
        find_wheels()
        self.timeout = timeout
        self._given_namespace = namespace
        self._callers_node = node
        with udp_only(), large_receive_buffers():
            self._context = _new_context(node)
            self.node = self._create_node()
        self._services: dict[str, ServiceClient] = {}

        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._is_closing = False
        self._thread = threading.Thread(target=self._spin, name="ur5e_ik client", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # a thread that is still inside ROS when Python ends would abort the process

    def is_open(self) -> bool:
        """Whether it is neither closed, nor shut down by rclpy's own Ctrl-C handler."""
        return self._context.ok()

    def reopened(self) -> "Connection":
        """A new connection to the same controller."""
        return Connection(self._given_namespace, self._callers_node, self.timeout)

    def until(self, condition: Callable[[], Any]) -> Any:
        """Poll `condition`, and return its first true value. Raises NoControllerError after `timeout`."""
        deadline = time.monotonic() + self.timeout
        while self.is_open():
            value = condition()
            if value:
                return value
            if time.monotonic() > deadline:
                raise self.silence()
            time.sleep(POLL_PERIOD)
        raise Error("the client is closed, or ROS was shut down")

    def silence(self) -> NoControllerError:
        """The error to raise when no controller has answered in time."""
        return NoControllerError(
            f"no controller answers in the namespace {self.node.get_namespace()} within {self.timeout:g} s; "
            "start one with `ur5e_ik controller` or `ros2 launch ur5e_ik ur5e_ik.launch.py`"
        )

    def service(self, service_type: Any, name: str) -> ServiceClient:
        """The connection's one client of this service, which is made when it is first asked for."""
        if name not in self._services:
            # Through `until`, which raises our own error if the connection is closed.
            self._services[name] = self.until(lambda: self.node.create_client(service_type, name))
        return self._services[name]

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        """Call a service and return its response. Finding it and its answer may each take `timeout`."""
        service = self.service(service_type, name)
        self.until(service.service_is_ready)
        response = service.call_async(request)
        self.until(response.done)
        return response.result()

    def ask(self, service_type: Any, name: str, request: Any) -> Any:
        """Like `call`, for a request that may safely be made twice. It is repeated if its answer is lost."""
        service = self.service(service_type, name)
        self.until(service.service_is_ready)
        return self.until(RepeatedRequest(service, request).answer)

    def spawn(self, work: Callable[[], Any]) -> Future:
        """Run a function or coroutine on the spinning thread."""
        return self._executor.create_task(work)

    def close(self) -> None:
        """Stop the thread and leave ROS. A second call does nothing."""
        if self._is_closing:
            return
        self._is_closing = True
        atexit.unregister(self.close)
        with contextlib.suppress(RuntimeError):  # from a context that is shut down already
            self.spawn(lambda: None)  # `spin_once` returns only after some work
        self._thread.join()
        # `destroy_node` passes over these, and they would keep the node alive until the garbage collector came.
        for waitable in list(self.node.waitables):
            if isinstance(waitable, ActionClient):
                waitable.destroy()
        self.node.destroy_node()
        self._executor.shutdown()
        self._context.try_shutdown()

    def _create_node(self) -> Node:
        """A node in the controller's namespace, with a name that no other client has."""
        parent_namespace = "/" if self._callers_node is None else self._callers_node.get_namespace()
        namespace = os.path.join(parent_namespace, self._given_namespace).rstrip("/")
        try:
            return Node(
                f"ur5e_ik_client_{os.getpid()}_{id(self):x}",
                namespace=namespace,
                context=self._context,
                start_parameter_services=False,
                enable_rosout=False,
            )
        except InvalidNamespaceException:
            self._context.try_shutdown()
            raise InputError(f"'{namespace}' is not a ROS namespace: use letters, digits, _ and /") from None

    def _spin(self) -> None:
        # Not `spin_until_future_complete`, which adds a callback to its future at each wake-up and so fills the memory.
        try:
            while self.is_open() and not self._is_closing:
                self._executor.spin_once()
        except (ExternalShutdownException, RuntimeError):
            if self.is_open():  # or else rclpy's own Ctrl-C handler has shut down every context
                raise


class Latest:
    """The newest message of a topic for which `accepts` is true. It is fetched only when asked for, by any thread."""

    def __init__(
        self,
        connection: Connection,
        message_type: type,
        topic: str,
        qos: QoSProfile,
        accepts: Callable[[Any], bool] = bool,
    ) -> None:
        self._connection = connection
        self._subscription = PolledSubscription(connection.node, message_type, topic, qos)
        self._accepts = accepts
        self._message = None
        self._arrival_time = -math.inf  # s, on the monotonic clock
        self._lock = threading.Lock()

    def peek(self, max_age: float = math.inf) -> Any:
        """The newest message, without waiting. None if none has arrived in the last `max_age` seconds."""
        with self._lock:
            self._fetch()
            age = time.monotonic() - self._arrival_time
            return self._message if age <= max_age else None

    def get(self, since: float) -> Any:
        """Wait for a message that arrived after `since`, a time of the monotonic clock, and return it."""
        return self._connection.until(lambda: self.peek(time.monotonic() - since))

    def _fetch(self) -> None:
        """Empty the subscription's queue, and keep the newest message that is accepted. No older one is decoded."""
        now = time.monotonic()
        for data, age in reversed(self._subscription.take_all_raw()):
            message = self._subscription.decode(data)
            if self._accepts(message):
                self._message = message
                self._arrival_time = now - age
                return


def _new_context(callers_node: Node | None) -> Context:
    """An initialised context: in the domain of the caller's node, or without one with the command line's arguments."""
    ros_arguments = []
    domain_id = None
    if callers_node is None:
        if "--ros-args" in sys.argv:
            ros_arguments = sys.argv[sys.argv.index("--ros-args") :]
    elif callers_node.context.ok():
        domain_id = callers_node.context.get_domain_id()
    context = Context()
    with checked_arguments(ros_arguments) as arguments:
        context.init(arguments, domain_id=domain_id, initialize_logging=False)
    return context
