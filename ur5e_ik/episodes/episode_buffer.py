"""The episode in progress: its ticks, and the user's images and values for each frame."""

import logging
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.episodes import layout
from ur5e_ik.episodes.layout import DatasetError, Feature
from ur5e_ik.episodes.samples import Measurement, RequestKind, Response
from ur5e_ik.episodes.statistics import Statistics
from ur5e_ik.episodes.tick_log import TICK_TOLERANCE, TickLog
from ur5e_ik.episodes.video import VideoWriter, checked_image, video_feature
from ur5e_ik.errors import InputError

MAX_SECONDS = 3600.0  # of an episode
_MAX_GAP = 2.0  # s between two ticks; an episode ends at a longer one, rather than be filled with guesses
_MAX_FLOAT32 = float(np.finfo(np.float32).max)

# Gives a camera's present image, or a column's present values.
Source = Callable[[], Any]


class EpisodeBuffer:
    """Takes ticks from inside the control loop, and so never raises there: trouble ends the episode, with a warning.

    The constructor asks each source once, to learn the `features` of what they give. Raises InputError.
    """

    def __init__(self, period: float, fps: int, cameras: Mapping[str, Source], columns: Mapping[str, Source]) -> None:
        self.ticks = TickLog(period)
        self.frame_count = 0
        self.has_ended = False
        # What begins the next episode at a reset. It is weak, so that a recorder which is dropped is noticed.
        self.on_reset: weakref.WeakMethod[Callable[[], None]] | None = None
        self._tick_count = 0
        self._has_request = False
        self._fps = fps
        self._tolerance = TICK_TOLERANCE * period  # s
        self.max_gap = max(_MAX_GAP, 2.0 * period)  # s
        self._cameras = cameras
        self._columns = columns
        self._first_images = self._images()
        self._first_values = self._values()
        self._rows: dict[str, list[np.ndarray]] = {name: [] for name in columns}
        self._videos: dict[str, VideoWriter] = {}
        self._start_time: float | None = None
        self._last_time = 0.0

    def features(self) -> dict[str, Feature]:
        """Of the cameras and the user's columns."""
        videos = {
            layout.IMAGE_PREFIX + name: video_feature(image, self._fps) for name, image in self._first_images.items()
        }
        vectors = {name: layout.unnamed_feature("float32", len(values)) for name, values in self._first_values.items()}
        return videos | vectors

    def open_videos(self, path_of: Callable[[str], Path]) -> None:
        """Call it before the first tick. `path_of` gives the file for a feature's name."""
        features = self.features()
        for name in self._cameras:
            key = layout.IMAGE_PREFIX + name
            self._videos[name] = VideoWriter(path_of(key), features[key], name)

    def add_measurement(self, measurement: Measurement) -> None:
        """It also takes the images and values of any frame that is due."""
        if self._start_time is None:
            self._start_time = measurement.time
        elif not 0.0 <= measurement.time - self._last_time <= self.max_gap:
            self.end(f"the controller's time jumped by {measurement.time - self._last_time:.3g} s")
        self._last_time = measurement.time
        elapsed = measurement.time - self._start_time + self._tolerance
        if elapsed >= MAX_SECONDS:
            self.end(f"an episode is at most {MAX_SECONDS:g} s long")
        if self.has_ended:
            return
        self.ticks.add_measurement(measurement)
        while not self.has_ended and self.frame_count <= elapsed * self._fps:
            self._add_frame()

    def add_response(self, response: Response) -> None:
        if not self.has_ended:
            self.ticks.add_response(response)
            self._tick_count += 1
            self._has_request |= response.request.kind != RequestKind.NONE

    def end(self, cause: str | None = None) -> None:
        """Take no more. What there is can still be saved. A `cause` is logged as a warning."""
        if cause is not None and not self.has_ended:
            seconds = self.frame_count / self._fps
            logging.getLogger("ur5e_ik").warning("the episode ends after %.2f s: %s", seconds, cause)
        self.has_ended = True

    def end_at_reset(self) -> None:
        """The arm is about to jump to another posture. Raises DatasetError if `on_reset` cannot save the episode."""
        go_on = None if self.on_reset is None else self.on_reset()
        if go_on is None:
            self.end("the controller was reset; nothing more is recorded until you save() it and start() the next")
        else:
            go_on()

    def is_unused(self) -> bool:
        """Whether it has no more than the idle tick that the reset of a Gymnasium environment takes."""
        return self._tick_count <= 1 and not self._has_request

    def is_empty(self) -> bool:
        return self.frame_count == 0 or not self.ticks.has_ticks()

    def user_columns(self) -> dict[str, np.ndarray]:
        # Ctrl-C may have left a part of one more frame.
        return {name: np.array(rows[: self.frame_count]) for name, rows in self._rows.items()}

    def finish_videos(self) -> dict[str, Statistics]:
        """Complete their files, and return their statistics by feature. Raises DatasetError if one was lost."""
        for name, video in self._videos.items():
            video.finish()
            if video.failure is not None:
                raise DatasetError(f"the episode is lost, since the video of '{name}' failed: {video.failure}")
        return {layout.IMAGE_PREFIX + name: video.statistics() for name, video in self._videos.items()}

    def abandon_videos(self) -> None:
        for video in self._videos.values():
            video.abandon()

    def _add_frame(self) -> None:
        for name, video in self._videos.items():
            if video.failure is not None:
                self.end(f"the video of '{name}' failed: {video.failure}")
                return
        try:
            images = self._images()
            values = self._values()
            _check_same_shapes(images, self._first_images)
            _check_same_shapes(values, self._first_values)
        except Exception as error:  # from the user's own function, whatever it does
            self.end(f"{type(error).__name__}: {error}")
            return
        for name, image in images.items():
            self._videos[name].add(image)
        for name, row in values.items():
            self._rows[name].append(row)
        self.frame_count += 1

    def _images(self) -> dict[str, np.ndarray]:
        return {name: checked_image(source(), name) for name, source in self._cameras.items()}

    def _values(self) -> dict[str, np.ndarray]:
        return {name: _checked_values(source(), name) for name, source in self._columns.items()}


def _checked_values(given: Any, column: str) -> np.ndarray:
    """A number or an array of them, as a new flat vector."""
    try:
        values = np.array(given, dtype=float).ravel()
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.size == 0 or not np.abs(values).max() <= _MAX_FLOAT32:
        raise InputError(f"the column '{column}' needs finite numbers, and its function gave {given!r:.60}")
    return values


def _check_same_shapes(arrays: Mapping[str, np.ndarray], first: Mapping[str, np.ndarray]) -> None:
    for name, values in arrays.items():
        if values.shape != first[name].shape:
            raise InputError(f"'{name}' changed its shape from {first[name].shape} to {values.shape}")
