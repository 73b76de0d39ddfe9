"""How a `Controller` feeds a recorder: from inside its own step, with no thread and no queue."""

from collections.abc import Callable

from ur5e_ik.control.step_listeners import StepListener, StepListeners
from ur5e_ik.episodes.episode_buffer import EpisodeBuffer, Source
from ur5e_ik.episodes.recorder import Feed
from ur5e_ik.episodes.samples import Measurement, Response
from ur5e_ik.errors import InputError


class TickFeed(Feed, StepListener):
    """It is among a controller's `listeners` while it has an episode. `measure` and `respond` give a step's samples."""

    def __init__(
        self,
        joint_names: list[str],
        period: float,
        listeners: StepListeners,
        measure: Callable[[], Measurement],
        respond: Callable[[], Response],
    ) -> None:
        self.joint_names = joint_names
        self.period = period
        self._listeners = listeners
        self._measure = measure
        self._respond = respond
        self._episode: EpisodeBuffer | None = None

    def topic_source(self, topic: str) -> Source:
        raise InputError(f"a Controller has no topics: give a function that returns an image, not '{topic:.100}'")

    def attach(self, episode: EpisodeBuffer) -> None:
        self._episode = episode
        self._listeners.append(self)

    def detach(self) -> None:
        if self._episode is not None:
            self._listeners.remove(self)
            self._episode = None

    def before_command(self) -> None:
        if self._episode is not None:
            self._episode.add_measurement(self._measure())

    def after_command(self) -> None:
        if self._episode is not None:
            self._episode.add_response(self._respond())

    def before_reset(self) -> None:
        """An episode that has no frame yet begins at the new posture."""
        if self._episode is not None and not self._episode.is_empty():
            self._episode.end_at_reset()
