"""What the live environments need of ROS, beyond the verbs of `connect()`: parameters, and sensors' topics."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.exceptions import InvalidTopicNameException
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image

from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.errors import Error, InputError, NoControllerError, WaitTimeoutError
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.ros.client.client import Client, remote_of
from ur5e_ik.ros.client.connection import Latest
from ur5e_ik.ros.client.image_topic import to_pixels
from ur5e_ik.ros.convert import to_matrix
from ur5e_ik.ros.polling import lossy

_STALE_SECONDS = 0.5  # a sensor's message that is older is not acted on


class RosAccess:
    """Through a client's own connection. Names count from the controller's namespace."""

    def __init__(self, arm: ArmVerbs) -> None:
        if not isinstance(arm, Client):
            raise InputError("only the arm of ur5e_ik.connect() has topics; give functions in their place")
        self._remote = remote_of(arm)
        self._connection = self._remote.connection

    def controller_parameters(self, names: Sequence[str]) -> dict[str, Any]:
        """The controller's values of these parameters and of the members of these families, by their dotted names."""
        return self._remote.node().parameters_under(names)

    def set_parameter(self, node: str, name: str, value: Any) -> None:
        """Of another node. Raises WaitTimeoutError if that does not answer, and Error if it refuses."""
        request = SetParametersAtomically.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        try:
            answer = self._connection.call(SetParametersAtomically, f"{node}/set_parameters_atomically", request)
        except NoControllerError:
            raise WaitTimeoutError(f"no node {self._resolved(node)} answers") from None
        if not answer.result.successful:
            raise Error(f"{self._resolved(node)} refused {name}: {answer.result.reason}")

    def pose_reader(self, topic: str) -> Callable[[], np.ndarray]:
        """A function that returns the 4x4 pose of the newest PoseStamped, which must be in `world`."""
        newest = self._reader(PoseStamped, topic)

        def read() -> np.ndarray:
            message = newest()
            frame = message.header.frame_id.lstrip("/")
            if frame not in ("", WORLD):
                raise InputError(f"the poses on {self._resolved(topic)} must be in {WORLD}, not in '{frame:.80}'")
            return to_matrix(message.pose)

        return read

    def image_reader(self, topic: str) -> Callable[[], np.ndarray]:
        """A function that returns the RGB bytes of the newest Image."""
        newest = self._reader(Image, topic)
        return lambda: to_pixels(newest())

    def _reader(self, message_type: type, topic: str) -> Callable[[], Any]:
        try:
            latest = Latest(self._connection, message_type, topic, lossy(1))
        except InvalidTopicNameException:
            raise InputError(f"'{topic:.80}' is not the name of a ROS topic") from None

        def newest() -> Any:
            try:
                return latest.get(time.monotonic() - _STALE_SECONDS)
            except NoControllerError:
                raise WaitTimeoutError(
                    f"no {message_type.__name__} has come on {self._resolved(topic)} for {self._connection.timeout:g} s"
                ) from None

        return newest

    def _resolved(self, name: str) -> str:
        return self._connection.node.resolve_topic_name(name)
