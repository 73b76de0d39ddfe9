"""How a `Controller` feeds a recorder: from inside its own step, with no thread and no queue."""

from typing import Any

from ur5e_ik.control.observation import Observation
from ur5e_ik.control.tick_samples import measurement_of
from ur5e_ik.episodes.episode_buffer import EpisodeBuffer, Source
from ur5e_ik.episodes.recorder import Feed
from ur5e_ik.episodes.samples import Response
from ur5e_ik.errors import InputError


class EpisodesInProgress(list[EpisodeBuffer]):
    """Those that a controller tells of each tick. A copy of the controller is not recorded, so a copy is empty."""

    def __reduce__(self) -> tuple[Any, ...]:
        return EpisodesInProgress, ()

    def add_measurement(self, observation: Observation, time: float) -> None:
        measurement = measurement_of(observation)._replace(time=time)
        for episode in self:
            episode.add_measurement(measurement)

    def add_response(self, response: Response) -> None:
        for episode in self:
            episode.add_response(response)

    def end_at_reset(self) -> None:
        """The arm jumps to another posture. An episode that has no frame yet begins there."""
        for episode in list(self):  # a recorder may replace its own
            if not episode.is_empty():
                episode.end_at_reset()


class TickFeed(Feed):
    """Puts a recorder's episode among a controller's `episodes`."""

    def __init__(self, episodes: EpisodesInProgress, joint_names: list[str], period: float) -> None:
        self.joint_names = joint_names
        self.period = period
        self._episodes = episodes
        self._episode: EpisodeBuffer | None = None

    def topic_source(self, topic: str) -> Source:
        raise InputError(f"a Controller has no topics: give a function that returns an image, not '{topic:.100}'")

    def attach(self, episode: EpisodeBuffer) -> None:
        self._episode = episode
        self._episodes.append(episode)

    def detach(self) -> None:
        if self._episode is not None:
            self._episodes.remove(self._episode)
            self._episode = None
