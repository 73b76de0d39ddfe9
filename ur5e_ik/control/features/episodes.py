"""What a `Controller` gives to the recording and the replay of episodes."""

from typing import TYPE_CHECKING

import numpy as np

from ur5e_ik.control.parts import ControllerParts
from ur5e_ik.control.tick_samples import measurement_of, whole_request
from ur5e_ik.episodes.samples import Measurement, Response

if TYPE_CHECKING:
    from ur5e_ik.episodes.recorder import Feed


class WithEpisodes(ControllerParts):
    """`EpisodeVerbs` has the verbs."""

    def _episode_feed(self) -> "Feed":
        from ur5e_ik.control.tick_feed import TickFeed

        return TickFeed(self.joint_names, self._period, self._listeners, self._measurement, self._response)

    def _max_joint_accelerations(self) -> np.ndarray:
        return self.workcell.limits.acceleration

    def _measurement(self) -> Measurement:
        """Where the arm is on this tick."""
        return measurement_of(self.observe())._replace(time=self._ticks * self._period)

    def _response(self) -> Response:
        """What was asked of the arm on the last tick, and the command that came of it."""
        asked = self._arbiter.active_source().asked()
        grip = self._gripper_arbiter.command
        width = None if grip is None else grip.width
        commanded = self._governor.q
        request = whole_request(asked, self._arbiter.target(), width, self.workcell.robot, commanded)
        return Response(self._ticks * self._period, request, commanded)
