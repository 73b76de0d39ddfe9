"""A camera's topic, as the images that a recorder takes: RGB, or depths."""

import io
import logging
import time
from collections import deque
from typing import Any

import numpy as np
from rclpy.exceptions import InvalidTopicNameException, NameValidationException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from ur5e_ik.errors import InputError, NoControllerError, WaitTimeoutError, choices, import_extra
from ur5e_ik.ros.client.connection import Connection
from ur5e_ik.ros.polling import PolledSubscription, lossy

_MESSAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_DEPTH = 8  # images that are kept, for ticks that are read late
_STALE_SECONDS = 0.5  # after which a camera counts as silent

# These tables are by ROS's name of an encoding. Where red, green and blue are in a pixel:
_COLOUR_CHANNELS = {"rgb8": [0, 1, 2], "bgr8": [2, 1, 0], "rgba8": [0, 1, 2], "bgra8": [2, 1, 0], "mono8": [0, 0, 0]}
# Those that FFmpeg converts, with its names for them:
_FFMPEG_FORMATS = {
    "yuv422": "uyvy422",
    "uyvy": "uyvy422",
    "yuv422_yuy2": "yuyv422",
    "yuyv": "yuyv422",
    **{f"bayer_{order}8": f"bayer_{order}8" for order in ("rggb", "bggr", "gbrg", "grbg")},
}
# The type of a pixel's values, and how many it has:
_PIXELS = {
    **{name: ("u1", 1 if name.startswith("bayer") else 2) for name in _FFMPEG_FORMATS},
    "rgb8": ("u1", 3),
    "bgr8": ("u1", 3),
    "rgba8": ("u1", 4),
    "bgra8": ("u1", 4),
    "mono8": ("u1", 1),
    "mono16": ("u2", 1),
    "16UC1": ("u2", 1),  # depth in mm
    "32FC1": ("f4", 1),  # depth in m
}
_PNG_SIGNATURE = b"\x89PNG"


class ImageTopic:
    """The newest images of an Image or CompressedImage topic. The constructor waits for one, and raises Error."""

    def __init__(self, connection: Connection, topic: str) -> None:
        self._connection = connection
        try:
            self._name = connection.node.resolve_topic_name(topic)
        except (InvalidTopicNameException, NameValidationException, RuntimeError, ValueError):
            raise InputError(f"'{topic:.100}' is not the name of a ROS topic") from None
        self._arrivals: deque[tuple[float, bytes]] = deque(maxlen=_DEPTH)  # by when they came, on the monotonic clock
        self._decoded: tuple[bytes, np.ndarray] | None = None
        self._is_silent = False
        try:
            self._subscription = self._subscribe(connection.until(self._publishers))
            connection.until(self._has_image)
        except NoControllerError:
            raise WaitTimeoutError(f"no image came on {self._name} within {connection.timeout:g} s") from None

    def read(self) -> None:
        """Take what has arrived."""
        now = time.monotonic()
        self._arrivals.extend((now - age, data) for data, age in self._subscription.take_all_raw())

    def image_at(self, moment: float) -> np.ndarray:
        """The newest that had come by this monotonic time, as a policy would have had it. Raises InputError."""
        earlier = [arrival for arrival in self._arrivals if arrival[0] <= moment]
        arrived_at, data = earlier[-1] if earlier else self._arrivals[0]
        self._note_age(moment - arrived_at)
        if self._decoded is None or self._decoded[0] is not data:
            try:
                self._decoded = (data, to_pixels(self._subscription.decode(data)))
            except InputError as error:
                raise InputError(f"{self._name}: {error}") from None
        return self._decoded[1]

    def _publishers(self) -> list[Any]:
        return self._connection.node.get_publishers_info_by_topic(self._name)

    def _subscribe(self, publishers: list[Any]) -> PolledSubscription:
        """Reliably if the publishers allow, since a large image that is sent best-effort is often lost."""
        type_name = publishers[0].topic_type
        if type_name not in _MESSAGE_TYPES:
            raise InputError(f"{self._name} has the type {type_name}, not {' or '.join(_MESSAGE_TYPES)}")
        is_reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers)
        qos = QoSProfile(depth=_DEPTH) if is_reliable else lossy(_DEPTH)
        return PolledSubscription(self._connection.node, _MESSAGE_TYPES[type_name], self._name, qos)

    def _has_image(self) -> bool:
        self.read()
        return bool(self._arrivals)

    def _note_age(self, age: float) -> None:
        is_silent = age > _STALE_SECONDS
        if is_silent and not self._is_silent:
            logging.getLogger("ur5e_ik").warning("no image on %s for %.1f s; frames repeat the last", self._name, age)
        self._is_silent = is_silent


def to_pixels(message: Any) -> np.ndarray:
    """An Image or CompressedImage as height x width x 3 bytes of RGB, or height x width depths. Raises InputError."""
    if isinstance(message, CompressedImage):
        return _decompressed(bytes(message.data), message.format)
    encoding = message.encoding
    if encoding not in _PIXELS:
        raise InputError(f"the encoding '{encoding:.60}' cannot be recorded; {choices(encoding, _PIXELS)}")
    pixels = _unpadded(message)
    if encoding in _COLOUR_CHANNELS:
        return pixels if encoding == "rgb8" else pixels[:, :, _COLOUR_CHANNELS[encoding]]
    if encoding in _FFMPEG_FORMATS:
        return _converted(pixels, _FFMPEG_FORMATS[encoding])
    if encoding == "mono16":
        return np.repeat((pixels >> 8).astype(np.uint8), 3, axis=2)
    return pixels[:, :, 0]


def _unpadded(message: Image) -> np.ndarray:
    """Height x width x channels, in this computer's byte order. Rows may be padded."""
    kind, channels = _PIXELS[message.encoding]
    value_type = np.dtype((">" if message.is_bigendian else "<") + kind)
    row_size = message.width * channels * value_type.itemsize
    if not (0 < row_size <= message.step and 0 < message.height * message.step <= len(message.data)):
        raise InputError(f"its {len(message.data)} bytes do not hold {message.height} x {message.width} pixels")
    rows = np.frombuffer(message.data, np.uint8, message.height * message.step).reshape(message.height, -1)
    values = np.ascontiguousarray(rows[:, :row_size]).view(value_type)
    return values.astype(kind, copy=False).reshape(message.height, message.width, channels)


def _converted(pixels: np.ndarray, pixel_format: str) -> np.ndarray:
    """To RGB, from a format that FFmpeg knows."""
    av = import_extra("av", "episodes")
    height, width, _ = pixels.shape
    if pixel_format.startswith("bayer") and height % 2:  # FFmpeg may abort the process at a row that is left over
        raise InputError(f"it has {height} rows, and a Bayer image must have an even number")
    try:
        frame = av.VideoFrame(width, height, pixel_format)
        plane = frame.planes[0]
        rows = np.zeros((height, plane.line_size), np.uint8)
        rows[:, : pixels[0].size] = pixels.reshape(height, -1)
        plane.update(rows)
        return frame.to_ndarray(format="rgb24")
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"its {pixel_format} pixels cannot be converted: {error}") from None


def _decompressed(data: bytes, described_format: str) -> np.ndarray:
    """From JPEG or PNG. A PNG of 16-bit grey is depth, which image_transport puts after a header of its own."""
    av = import_extra("av", "episodes")
    is_depth = described_format.startswith("16UC1")
    if described_format.startswith("32FC1"):
        raise InputError("compressed depths in 32FC1 cannot be recorded; use the raw topic")
    if is_depth:
        data = data[max(data.find(_PNG_SIGNATURE), 0) :]
    try:
        with av.open(io.BytesIO(data), format="png_pipe" if data.startswith(_PNG_SIGNATURE) else "jpeg_pipe") as file:
            return next(file.decode(video=0)).to_ndarray(format="gray16le" if is_depth else "rgb24")
    except (av.FFmpegError, StopIteration, IndexError):
        raise InputError(f"its data, in the format '{described_format:.60}', is neither JPEG nor PNG") from None
