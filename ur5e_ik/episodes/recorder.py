"""`Recorder`, which `record()` returns, and the seam through which an arm feeds it."""

import atexit
import logging
import os
import re
import sys
import weakref
from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from ur5e_ik.episodes import layout
from ur5e_ik.episodes.dataset_writer import DatasetWriter
from ur5e_ik.episodes.episode_buffer import EpisodeBuffer, Source
from ur5e_ik.episodes.layout import DatasetError
from ur5e_ik.errors import Error, InputError, choices, import_extra
from ur5e_ik.formats.files import PathLike

MAX_TASK_LENGTH = 10_000  # characters
_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)  # of a camera or a column; a camera's becomes a folder's
_RATE_ROUNDING = 1e-6  # Hz
_LOGGER = logging.getLogger("ur5e_ik")
_OPEN_RECORDERS: "weakref.WeakSet[Recorder]" = weakref.WeakSet()


class Feed(ABC):
    """Passes an arm's ticks to the episode in progress."""

    joint_names: list[str]
    period: float  # s between two ticks

    @abstractmethod
    def topic_source(self, topic: str) -> Source:
        """What gives the present image of a ROS topic. Raises Error if there is none."""

    @abstractmethod
    def attach(self, episode: EpisodeBuffer) -> None:
        """Pass every tick from now on to this episode."""

    @abstractmethod
    def detach(self) -> None:
        """Pass on the ticks until now, and no more. It does nothing without an episode."""

    def close(self) -> None:  # noqa: B027
        """Release what it holds."""


class Recorder:
    """Records episodes of an arm into a LeRobot dataset. `EpisodeVerbs.record` describes the arguments.

    An episode lasts from `start` to `save` or `discard`. The one in progress is also saved by `close`, at the end of
    a `with` block, and when the recorder is dropped or the script ends. An error that leaves the block discards it,
    with a warning. Ctrl-C is no error.
    """

    _is_closed = True  # until the constructor has succeeded

    def __init__(
        self,
        feed: Feed,
        folder: PathLike,
        task: str,
        fps: int | None,
        action_space: str | None,
        cameras: Mapping[str, str | Source] | None,
        columns: Mapping[str, Source] | None,
    ) -> None:
        """It owns the `feed` once it has been made."""
        self._feed = feed
        self._task = _checked_task(task)
        self._episode: EpisodeBuffer | None = None
        self._follows_reset = False  # whether a reset began the episode in progress
        self._process_id = os.getpid()
        _check_action_space(action_space)
        _check_fps(fps, feed.period)
        self._columns = _checked_columns(columns, feed.joint_names)
        self._cameras = _camera_sources(cameras, feed)
        self._writer = DatasetWriter(layout.checked_folder(folder))
        try:
            info = self._writer.info()
            self._fps = int(fps or (info["fps"] if info else _highest_fps(feed.period)))
            _check_fps(self._fps, feed.period)
        except BaseException:
            self._writer.close()
            raise
        self._action_space = action_space or (layout.action_space_of(info) if info else "joints")
        self._arm_features = layout.arm_features(feed.joint_names, self._action_space)
        self._is_closed = False
        _OPEN_RECORDERS.add(self)
        # The last to be registered runs first, and a live feed must still have its connection.
        atexit.unregister(_close_open_recorders)
        atexit.register(_close_open_recorders)

    @property
    def folder(self) -> Path:
        return self._writer.folder

    @property
    def fps(self) -> int:
        return self._fps

    @property
    def episode_count(self) -> int:
        """How many are saved in the folder."""
        info = self._writer.info()
        return 0 if info is None else info["total_episodes"]

    @property
    def is_recording(self) -> bool:
        """Whether an episode is in progress, and still takes frames."""
        return self._episode is not None and not self._episode.has_ended

    @property
    def frame_count(self) -> int:
        """Of the episode in progress; 0 without one."""
        return 0 if self._episode is None else self._episode.frame_count

    def start(self, task: str | None = None) -> None:
        """Begin an episode. A `task` holds for it and those after it. Raises DatasetError if it would not fit."""
        if self._is_closed:
            raise Error("the recorder is closed")
        if self._episode is not None:
            raise Error("an episode is in progress: save() or discard() it first, or give record() start=False")
        if task is not None:
            self._task = _checked_task(task)
        episode = EpisodeBuffer(self._feed.period, self._fps, self._cameras, self._columns)
        self._episode = episode
        self._follows_reset = False
        try:
            self._writer.begin()
            self._writer.check_fits(self._arm_features | episode.features(), self._fps)
            episode.open_videos(self._writer.video_path)
            self._feed.attach(episode)
        except BaseException:
            self.discard()
            raise

    def save(self) -> int:
        """End the episode, and return its index once it is on the disk. Raises DatasetError.

        If the disk has no room, the episode is kept for another `save`, unless a video of it was cut short.
        """
        episode = self._end_episode()
        if episode is None:
            raise Error("no episode is in progress: start() one first")
        try:
            if episode.is_empty():
                raise DatasetError("the episode has no frames, since no time has passed for the controller")
            video_statistics = episode.finish_videos()
        except DatasetError:
            self.discard()
            raise
        usual_pose = self._writer.stored_mean("measured.tool_pose", len(layout.POSE_NAMES))
        columns = episode.ticks.frames(episode.frame_count, self._fps, self._action_space, usual_pose)
        features = self._arm_features | episode.features()
        try:
            return self._writer.append(
                features, self._fps, self._task, columns | episode.user_columns(), video_statistics
            )
        finally:
            if not self._writer.has_episode():
                self._episode = None

    def discard(self) -> None:
        """Throw away the episode in progress, if there is one."""
        episode = self._end_episode()
        if episode is not None:
            episode.abandon_videos()
            self._writer.drop()
            self._episode = None

    def close(self) -> None:
        """Save the episode in progress, if it has frames, and release the folder."""
        if self._is_closed:
            return
        try:
            self._end_episode()
            if self._has_something_to_save():
                self.save()
        finally:
            self._is_closed = True
            self.discard()
            self._writer.close()
            self._feed.close()

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        if failure is not None and issubclass(failure, Exception):
            if self._has_something_to_save():
                _LOGGER.warning(
                    "an episode of %d frames is discarded, since %s left its block", self.frame_count, failure.__name__
                )
            self.discard()
        self.close()

    def __del__(self) -> None:
        """One that nobody can close any more would hold its folder, and fill the memory, until the process ends."""
        if not sys.is_finalizing():
            self._close_unasked("was dropped")

    def _close_unasked(self, cause: str) -> None:
        """Close, and log what became of the episode, since there is nobody to raise to."""
        if self._is_closed or self._process_id != os.getpid():  # a forked child has only a copy
            return
        try:
            has_episode = self._end_episode() is not None
            has_frames = self._has_something_to_save()
            self.close()
        except Exception as error:
            _LOGGER.warning("the recorder of %s %s, and its episode cannot be saved: %s", self.folder, cause, error)
            return
        if has_frames:
            _LOGGER.warning("the recorder of %s %s; its episode in progress is saved", self.folder, cause)
        elif has_episode and not self._follows_reset:
            _LOGGER.warning(
                "nothing is recorded: the recorder of %s %s, with no frame; use `with arm.record(...):`",
                self.folder,
                cause,
            )

    def _has_something_to_save(self) -> bool:
        episode = self._episode
        return episode is not None and not episode.is_empty() and not (self._follows_reset and episode.is_unused())

    def _go_on_after_reset(self) -> None:
        assert self._episode is not None
        if self._episode.is_unused():
            self.discard()
        else:
            self.save()
        start_series(self)
        self._follows_reset = True

    def _end_episode(self) -> EpisodeBuffer | None:
        if self._episode is not None:
            self._feed.detach()
            self._episode.end()
        return self._episode


def start_series(recorder: Recorder) -> None:
    """Begin an episode that a `reset` of the controller saves, to begin the next, as `record()` does by default."""
    recorder.start()
    assert recorder._episode is not None
    recorder._episode.on_reset = weakref.WeakMethod(recorder._go_on_after_reset)


def _close_open_recorders() -> None:
    for recorder in list(_OPEN_RECORDERS):
        recorder._close_unasked("was still open when the script ended")


def _highest_fps(period: float) -> int:
    return max(int(1.0 / period + _RATE_ROUNDING), 1)


def _check_fps(fps: Any, period: float) -> None:
    highest = _highest_fps(period)
    if fps is not None and not (isinstance(fps, Real) and fps in range(1, highest + 1)):
        raise InputError(f"fps must be a whole number from 1 to the controller's rate of {highest}, not {fps!r:.60}")


def _check_action_space(action_space: Any) -> None:
    if action_space is not None and not (isinstance(action_space, str) and action_space in layout.ACTION_SPACES):
        raise InputError(
            f"{action_space!r:.60} is no kind of action; {choices(str(action_space), layout.ACTION_SPACES)}"
        )


def _checked_task(task: Any) -> str:
    if not isinstance(task, str) or len(task) > MAX_TASK_LENGTH:
        raise InputError(f"the task must be text of at most {MAX_TASK_LENGTH} characters")
    return task.encode(errors="replace").decode()  # a command line may hold bytes that are no UTF-8


def _checked_names(sources: Any, argument: str) -> dict[str, Any]:
    """A copy of the dictionary that was given for `cameras` or `columns`."""
    if sources is None:
        return {}
    if not isinstance(sources, Mapping):
        raise InputError(f"{argument} must be a dictionary by name, not {sources!r:.60}")
    for name in sources:
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise InputError(
                f"{name!r:.120} cannot name one of the {argument}: use up to 100 letters, digits, _ . and -"
            )
    return dict(sources)


def _checked_columns(columns: Any, joint_names: list[str]) -> dict[str, Source]:
    sources = _checked_names(columns, "columns")
    taken = {"task", *layout.INDEX_FEATURES, *layout.arm_features(joint_names, "joints")}
    for name, source in sources.items():
        if name in taken:
            raise InputError(f"the dataset has a column '{name}' of its own")
        if "image" in name:
            raise InputError(f"LeRobot would take the column '{name}' for a camera; leave 'image' out of its name")
        if not callable(source):
            raise InputError(f"the column '{name}' needs a function that returns its numbers")
    return sources


def _camera_sources(cameras: Any, feed: Feed) -> dict[str, Source]:
    sources = _checked_names(cameras, "cameras")
    if sources:
        import_extra("av", "episodes")
    for name, source in sources.items():
        if isinstance(source, str):
            sources[name] = feed.topic_source(source)
        elif not callable(source):
            raise InputError(f"the camera '{name}' needs an image topic, or a function that returns an image")
    return sources
