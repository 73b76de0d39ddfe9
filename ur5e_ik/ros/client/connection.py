"""A client's own way into ROS: a node that spins on its own thread, so that a caller may block anywhere."""

import atexit
import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.task import Future

from ur5e_ik.errors import Error, InputError, NoControllerError
from ur5e_ik.numerics.poses import non_negative
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import find_wheels, readable

POLL = 0.002


class Connection:
    """With the caller's `node`, it takes that node's domain and namespace; without, the command line's."""

    def __init__(self, namespace: str, node: Node | None, timeout: float) -> None:
        if not (non_negative(timeout, "timeout") and isinstance(namespace, str)):
            raise InputError("the timeout must be above 0, and the namespace must be text")
        find_wheels()
        self.timeout, self._arguments, self._context = timeout, (namespace, node, timeout), Context()
        own = sys.argv[sys.argv.index("--ros-args") :] if node is None and "--ros-args" in sys.argv else []
        with readable(own) as arguments:
            self._context.init(
                arguments, domain_id=None if node is None else _domain_of(node), initialize_logging=False
            )
        namespace = os.path.join("/" if node is None else node.get_namespace(), namespace).rstrip("/")
        options: dict[str, Any] = {"start_parameter_services": False, "enable_rosout": False}
        try:
            name = f"ur5e_ik_client_{os.getpid()}_{id(self):x}"
            self.node = Node(name, namespace=namespace, context=self._context, **options)
        except InvalidNamespaceException:
            self._context.try_shutdown()
            raise InputError(f"'{namespace}' is not a ROS namespace: use letters, digits, _ and /") from None
        self._services: dict[str, Any] = {}
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._closing = Future()
        self._thread = threading.Thread(target=self._spin, name="ur5e_ik client", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # a thread that is still inside ROS when Python ends would abort the process

    def is_open(self) -> bool:
        return self._context.ok()

    def reopened(self) -> "Connection":
        return Connection(*self._arguments)

    def until(self, condition: Callable[[], Any]) -> Any:
        """Its first true value. Raises NoControllerError after the link's time-out."""
        deadline = time.monotonic() + self.timeout
        while self.is_open():
            if value := condition():
                return value
            if time.monotonic() > deadline:
                raise self.silence()
            time.sleep(POLL)
        raise Error("the client is closed, or ROS was shut down")

    def silence(self) -> NoControllerError:
        return NoControllerError(
            f"no controller answers in the namespace {self.node.get_namespace()} within {self.timeout:g} s; "
            "start one with `ur5e_ik controller` or `ros2 launch ur5e_ik ur5e_ik.launch.py`"
        )

    def service(self, service_type: Any, name: str) -> Any:
        """The link's one client of this service."""
        if name not in self._services:
            self._services[name] = self.until(lambda: self.node.create_client(service_type, name))
        return self._services[name]

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        service = self.service(service_type, name)
        self.until(service.service_is_ready)
        answer = service.call_async(request)
        self.until(answer.done)
        return answer.result()

    def spawn(self, work: Callable[[], Any]) -> Future:
        """Run a function or coroutine on the spinning thread."""
        return self._executor.create_task(work)

    def close(self) -> None:
        if not self._closing.done():
            self._closing.set_result(None)
            atexit.unregister(self.close)
            with contextlib.suppress(RuntimeError):
                self._executor.wake()
            self._thread.join()
            self.node.destroy_node()
            self._executor.shutdown()
            self._context.try_shutdown()

    def _spin(self) -> None:
        try:
            self._executor.spin_until_future_complete(self._closing)
        except (ExternalShutdownException, RuntimeError):
            if self.is_open():  # or else rclpy's own Ctrl-C handler has shut down every context
                raise


class Latest:
    """The newest message on a topic that `accepts` likes, fetched only when it is asked for."""

    def __init__(
        self, link: Connection, message_type: type, topic: str, qos: QoSProfile, accepts: Callable[[Any], bool] = bool
    ) -> None:
        self._link, self._inbox, self._accepts = link, PolledSubscription(link.node, message_type, topic, qos), accepts
        self._message, self._arrived, self._lock = None, -float("inf"), threading.Lock()

    def peek(self, max_age: float = float("inf")) -> Any:
        """None if there is none that young."""
        with self._lock:
            now = time.monotonic()
            for data, age in reversed(self._inbox.take_all_raw()):
                if self._accepts(message := self._inbox.decode(data)):
                    self._message = message
                    self._arrived = now - age
                    break
            return self._message if time.monotonic() - self._arrived <= max_age else None

    def get(self, since: float) -> Any:
        """Waits for one that arrived after this time of the monotonic clock."""
        return self._link.until(lambda: self.peek(time.monotonic() - since))


def _domain_of(node: Node) -> int | None:
    return node.context.get_domain_id() if node.context.ok() else None
