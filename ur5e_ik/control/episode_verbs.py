"""The verbs that record and replay episodes. What does the work is loaded when they are first used."""

import contextlib
from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ur5e_ik.control.keywords import refuse_unknown
from ur5e_ik.control.stream_verbs import StreamVerbs
from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import PathLike

if TYPE_CHECKING:
    from ur5e_ik.episodes.dataset import Episode
    from ur5e_ik.episodes.episode_buffer import Source
    from ur5e_ik.episodes.recorder import Feed, Recorder


class EpisodeVerbs(StreamVerbs):
    """An episode is one recorded attempt at a task."""

    def record(
        self,
        folder: PathLike,
        *,
        task: str = "",
        fps: int | None = None,
        action: str | None = None,
        cameras: "Mapping[str, str | Source] | None" = None,
        columns: "Mapping[str, Source] | None" = None,
        start: bool = True,
        **unknown: NoReturn,
    ) -> "Recorder":
        """Record episodes, whatever drives the arm, into the LeRobot dataset in `folder`, which is made or added to.

        task: the text that describes each episode.
        fps: frames a second. By default the folder's, or else the controller's rate.
        action: "joints" or "pose", for the column `action`. By default the folder's, or else joints.
        cameras: by name, a function that returns the present image; or for `connect()`, an image topic.
        columns: by name, a function that returns numbers to store with each frame.
        start: whether the first episode begins at once. Each `reset` of a `Controller` then saves one, and begins one.
        """
        from ur5e_ik.episodes.recorder import Recorder, start_series

        refuse_unknown(unknown, self.record)
        if action == "pose" and self.hand_names:
            raise InputError("action='pose' holds one tool's pose, and this robot has several hands; record joints")
        with contextlib.ExitStack() as on_failure:
            feed = self._episode_feed()
            on_failure.callback(feed.close)
            recorder = Recorder(feed, folder, task, fps, action, cameras, columns)
            on_failure.callback(recorder.close)
            if start:
                start_series(recorder)
            on_failure.pop_all()
        return recorder

    def replay(self, episode: "Episode", *, speed_scale: float = 1.0, gripper: bool = True) -> Any:
        """Move to an episode's start, around any obstacles, and follow its commands. Raises MoveError if that fails.

        speed_scale: a factor on the recorded pace.
        gripper: whether the gripper does as it did, too.
        """
        from ur5e_ik.control.replay import replay

        return replay(self, episode, speed_scale, gripper, self._max_joint_accelerations())

    @abstractmethod
    def _episode_feed(self) -> "Feed":
        """A new one, for one recorder."""

    @abstractmethod
    def _max_joint_accelerations(self) -> np.ndarray:
        """The limits in use, in rad/s^2."""
