"""A camera's images as an MP4 file: H.264 for colour, and lossless 12-bit H.265 for depth."""

import logging
import math
import queue
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.episodes import statistics
from ur5e_ik.episodes.layout import DatasetError, Feature, cause_of
from ur5e_ik.errors import InputError, import_extra

MIN_SIDE = 16  # pixels; the encoders' smallest block
MAX_SIDE = 8192  # pixels
_MAX_QUEUED_BYTES = 256 * 2**20  # of images that wait for the encoder; beyond that, the caller waits too
_PIXELS_SAMPLED = 64  # along an image's longer side, for its statistics
_KEYFRAME_INTERVAL = 2  # frames; training reads frames at random, and each read decodes from the last keyframe

_MM_PER_M = 1000.0
_MAX_DEPTH_CODE = 4095  # 12 bits. Ours are millimetres
_DEPTH_FORMAT = "gray12le"
_DEPTH_INFO: dict[str, Any] = {
    "video.depth_min": 0.0,
    "video.depth_max": _MAX_DEPTH_CODE / _MM_PER_M,
    "video.shift": 0.0,
    "video.use_log": False,
    "depth_unit": "mm",
}


class _Encoding(NamedTuple):
    """How one kind of image is stored."""

    codec: str  # as LeRobot names it
    encoder: str
    options: dict[str, str]
    array_format: str
    levels: np.ndarray  # what LeRobot reads each value of a pixel as


_COLOUR = _Encoding("h264", "libx264", {"preset": "veryfast", "crf": "23"}, "rgb24", np.linspace(0.0, 1.0, 256))
_DEPTH = _Encoding(
    "hevc",
    "libx265",
    {"preset": "ultrafast", "x265-params": "lossless=1:open-gop=0:bframes=0:log-level=none"},
    _DEPTH_FORMAT,
    np.arange(_MAX_DEPTH_CODE + 1.0),
)


def as_pixels(image: Any, camera: str) -> np.ndarray:
    """What a camera's function gave, as a new array of any shape. Raises InputError."""
    try:
        return np.array(image, order="C")
    except (TypeError, ValueError, RuntimeError) as error:
        is_pair = isinstance(image, tuple) and len(image) == 2
        cause = "of OpenCV's (ok, frame), which is BGR, return frame[:, :, ::-1]" if is_pair else f"{error!s:.200}"
        raise InputError(f"the camera '{camera}' gave a {type(image).__name__} that is no image: {cause}") from None


def checked_image(image: Any, camera: str) -> np.ndarray:
    """A copy of an image: height x width x 3 bytes of RGB, or height x width depths, as uint16 mm or as float m."""
    pixels = as_pixels(image, camera)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[:, :, 0]
    is_colour = pixels.ndim == 3 and pixels.shape[2] == 3 and pixels.dtype == np.uint8
    is_depth = pixels.ndim == 2 and (pixels.dtype == np.uint16 or pixels.dtype.kind == "f")
    if not (is_colour or is_depth):
        raise InputError(
            f"the camera '{camera}' gave {pixels.dtype} of shape {pixels.shape}; an image is height x width x 3 "
            "of uint8, or for depth height x width of uint16 in mm or of floats in m"
        )
    height, width = pixels.shape[:2]
    if not MIN_SIDE <= min(height, width) <= max(height, width) <= MAX_SIDE:
        raise InputError(
            f"the camera '{camera}' gave {height} x {width} pixels, and from {MIN_SIDE} to {MAX_SIDE} a side are taken"
        )
    return pixels


def video_feature(image: np.ndarray, fps: int) -> Feature:
    """The entry in info.json for a camera whose checked images are like this one."""
    height, width = image.shape[:2]
    is_depth = image.ndim == 2
    channels = 1 if is_depth else 3
    colour_format = "yuv444p" if height % 2 or width % 2 else "yuv420p"  # which halves both sides for the colours
    info = {
        "video.height": height,
        "video.width": width,
        "video.codec": (_DEPTH if is_depth else _COLOUR).codec,
        "video.pix_fmt": _DEPTH_FORMAT if is_depth else colour_format,
        "video.fps": fps,
        "video.channels": channels,
        "video.g": _KEYFRAME_INTERVAL,
        "has_audio": False,
        "is_depth_map": is_depth,
        **(_DEPTH_INFO if is_depth else {}),
    }
    return {
        "dtype": "video",
        "shape": [height, width, channels],
        "names": ["height", "width", "channels"],
        "info": info,
    }


class VideoWriter:
    """Encodes checked images on a thread of its own. `failure` says why it gave up, if it did."""

    def __init__(self, path: Path, feature: Feature, camera: str) -> None:
        self._camera = camera
        self._has_clipped = False
        self.failure: str | None = None
        self._av = import_extra("av", "episodes")
        self._path = path
        self._info = feature["info"]
        self._encoding = _DEPTH if self._info["is_depth_map"] else _COLOUR
        height, width, channels = feature["shape"]
        self._histogram = np.zeros((channels, len(self._encoding.levels)), dtype=np.int64)
        self._stride = math.ceil(max(height, width) / _PIXELS_SAMPLED)
        self._frame_count = 0
        self._is_abandoned = False
        image_bytes = height * width * np.dtype(np.float32).itemsize  # of a depth image, and more than a colour one
        self._images: queue.Queue[np.ndarray | None] = queue.Queue(max(_MAX_QUEUED_BYTES // image_bytes, 1))
        self._thread = threading.Thread(target=self._run, name="ur5e_ik video", daemon=True)
        self._thread.start()

    def add(self, image: np.ndarray) -> None:
        """Append a frame. It waits only if the encoder is far behind."""
        self._images.put(image)

    def finish(self) -> None:
        """Wait until the file is complete, or has failed."""
        if self._thread.is_alive():
            self._images.put(None)
            self._thread.join()

    def abandon(self) -> None:
        """End without encoding what still waits."""
        self._is_abandoned = True
        self.finish()

    def statistics(self) -> statistics.Statistics:
        """Of the pixels, once finished."""
        return statistics.of_pixels(self._histogram, self._encoding.levels, self._frame_count)

    def _run(self) -> None:
        images = self._until_finished()
        try:
            self._encode(images)
        except Exception as error:  # whatever it is, the caller must not be left waiting at a full queue
            self.failure = cause_of(error)
        for _ in images:
            pass

    def _until_finished(self) -> Iterator[np.ndarray]:
        while (image := self._images.get()) is not None:
            if not self._is_abandoned:
                yield image

    def _encode(self, images: Iterator[np.ndarray]) -> None:
        options = self._encoding.options | {"g": str(_KEYFRAME_INTERVAL), "bf": "0"}
        with self._av.open(str(self._path), "w", format="mp4") as container:
            stream = container.add_stream(self._encoding.encoder, rate=self._info["video.fps"], options=options)
            stream.codec_context.height = self._info["video.height"]
            stream.codec_context.width = self._info["video.width"]
            stream.codec_context.pix_fmt = self._info["video.pix_fmt"]
            for image in images:
                pixels = self._depth_codes(image) if image.ndim == 2 else image
                self._count_pixels(pixels)
                frame = self._av.VideoFrame.from_ndarray(pixels, format=self._encoding.array_format)
                frame.pts = self._frame_count
                self._frame_count += 1
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))

    def _depth_codes(self, depths: np.ndarray) -> np.ndarray:
        """Whole millimetres. A depth that is not finite becomes 0, which cameras use for none."""
        if depths.dtype != np.uint16:
            depths = np.rint(_MM_PER_M * np.where(np.isfinite(depths), depths, 0.0))
        if not self._has_clipped and depths.max() > _MAX_DEPTH_CODE:
            self._has_clipped = True
            logging.getLogger("ur5e_ik").warning(
                "the camera '%s' gave a depth of %g m, and all beyond %g m is stored as that; floats count as m",
                self._camera,
                depths.max() / _MM_PER_M,
                _MAX_DEPTH_CODE / _MM_PER_M,
            )
        return np.clip(depths, 0, _MAX_DEPTH_CODE).astype(np.uint16)

    def _count_pixels(self, pixels: np.ndarray) -> None:
        channels, level_count = self._histogram.shape
        sampled = pixels[:: self._stride, :: self._stride].reshape(-1, channels)
        for channel in range(channels):
            self._histogram[channel] += np.bincount(sampled[:, channel], minlength=level_count)


def read_video(path: Path, feature: Feature, start: float, count: int, fps: float) -> Iterator[np.ndarray]:
    """`count` images from `start` s into the file: RGB bytes, or float32 depths in m. Raises DatasetError."""
    av = import_extra("av", "episodes")
    info = feature.get("info") or {}
    earliest = start - 0.5 / fps
    remaining = count
    try:
        with path.open("rb") as file, av.open(file, format="mp4") as container:
            container.seek(int(max(earliest, 0.0) * av.time_base))
            for frame in container.decode(video=0):
                if frame.time < earliest:
                    continue
                if info.get("is_depth_map"):
                    yield _depths(frame.to_ndarray(format=_DEPTH_FORMAT), info)
                else:
                    yield frame.to_ndarray(format=_COLOUR.array_format)
                remaining -= 1
                if remaining == 0:
                    return
    except UnicodeDecodeError:
        raise DatasetError(f"{path}: cannot be read: its metadata are damaged") from None
    except (OSError, IndexError, av.FFmpegError) as error:
        raise DatasetError(f"{path}: cannot be read: {cause_of(error)}") from None
    raise DatasetError(f"{path}: lacks {remaining} of the episode's {count} frames")


def _depths(codes: np.ndarray, info: dict[str, Any]) -> np.ndarray:
    """In m. LeRobot spaces the codes evenly between two depths, or evenly in their logarithm."""
    settings = _DEPTH_INFO | info
    nearest = settings["video.depth_min"]
    furthest = settings["video.depth_max"]
    shift = settings["video.shift"]
    share = codes.astype(np.float32) / _MAX_DEPTH_CODE
    if settings["video.use_log"]:
        return (nearest + shift) * ((furthest + shift) / (nearest + shift)) ** share - shift
    return nearest + share * (furthest - nearest)
