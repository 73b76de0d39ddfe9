"""How a client feeds a recorder: from the controller's `sample` topic, on a connection and a thread of its own."""

import contextlib
import logging
import math
import threading
import time

from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile

from ur5e_ik.episodes.episode_buffer import EpisodeBuffer, Source
from ur5e_ik.episodes.recorder import Feed
from ur5e_ik.errors import Error, NoControllerError
from ur5e_ik.msg import Sample
from ur5e_ik.ros.client.image_topic import ImageTopic
from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.samples import SAMPLE_TOPIC, from_sample

_POLL_PERIOD = 0.01  # s
_QUEUE_DEPTH = 5000  # ticks that may wait while the recorder is busy
_LAST_TICK_SECONDS = 0.5  # that the end of an episode waits for the tick after it
_NOTED_GAP = 0.25  # s between two ticks, above which the user is told that frames are interpolated


class SampleFeed(Feed):
    """The connection is its own, so that encoding holds up nothing of the client's, and it may outlive the client."""

    def __init__(self, remote: RemoteController) -> None:
        self.joint_names = remote.joint_names
        self.period = 1.0 / remote.parameter("rate")
        self._is_simulated = remote.node().is_simulated
        self._connection = remote.connection.reopened()
        self._lock = threading.RLock()  # between the user's thread and the connection's
        self._episode: EpisodeBuffer | None = None
        self._cameras: list[ImageTopic] = []
        self._arrived_at = -math.inf  # of the newest tick that has been read, in s on the monotonic clock
        self._tick_time: float | None = None  # likewise, on the controller's
        self._has_read_tick = threading.Condition(self._lock)
        node = self._connection.node
        self._samples = PolledSubscription(node, Sample, SAMPLE_TOPIC, QoSProfile(depth=_QUEUE_DEPTH))
        node.create_timer(_POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def topic_source(self, topic: str) -> Source:
        camera = ImageTopic(self._connection, topic)
        with self._lock:
            self._cameras.append(camera)

        def image_of_this_tick() -> object:
            with self._lock:
                return camera.image_at(self._arrived_at)

        return image_of_this_tick

    def attach(self, episode: EpisodeBuffer) -> None:
        """It returns once the episode has a tick, so that whatever the caller then asks of the arm is in it."""
        with self._lock:
            self._poll()
            self._episode = episode
            self._tick_time = None
            if not self._has_read_tick.wait_for(lambda: self._tick_time is not None, self._connection.timeout):
                self._episode = None
                raise NoControllerError(
                    f"the controller has sent no tick within {self._connection.timeout:g} s: it has ended, "
                    "is on a paused clock, does not know where the arm is, or is of a release that cannot be recorded"
                )

    def detach(self) -> None:
        """It waits for one more tick, since the result of a move can overtake that of its last command."""
        with self._lock:
            episode = self._episode
            if episode is None:
                return
            now = time.monotonic()
            try:
                with contextlib.suppress(RuntimeError):  # from a context that has been shut down
                    self._poll()
                self._has_read_tick.wait_for(lambda: episode.has_ended or self._arrived_at > now, _LAST_TICK_SECONDS)
            finally:
                self._episode = None

    def close(self) -> None:
        self._connection.close()

    def _poll(self) -> None:
        with self._lock:
            for camera in self._cameras:
                camera.read()
            now = time.monotonic()
            for data, age in self._samples.take_all_raw():
                self._arrived_at = now - age
                if self._episode is not None and not self._episode.has_ended:
                    self._pass_on(data, self._episode)
            self._has_read_tick.notify_all()
            self._check_for_silence(now)

    def _pass_on(self, data: bytes, episode: EpisodeBuffer) -> None:
        try:
            measurement, response = from_sample(self._samples.decode(data))
        except (ValueError, Error) as error:
            episode.end(f"a tick cannot be read: {error}")
            return
        if len(measurement.joints) != len(self.joint_names):
            episode.end("the controller now has another robot")
            return
        gap = 0.0 if self._tick_time is None else measurement.time - self._tick_time
        self._tick_time = measurement.time
        episode.add_measurement(measurement)
        episode.add_response(response)
        if gap > max(_NOTED_GAP, 2.0 * self.period) and not episode.has_ended:
            logging.getLogger("ur5e_ik").warning("no tick came for %.2f s; the frames between are interpolated", gap)

    def _check_for_silence(self, now: float) -> None:
        """A simulated clock may be paused, which is no gap in the episode."""
        if self._episode is None or self._tick_time is None or self._is_simulated:
            return
        if now - self._arrived_at > self._episode.max_gap:
            self._episode.end("the controller has fallen silent")
