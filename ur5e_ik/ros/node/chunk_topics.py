"""The topics `setpoint_chunk` and `chunk_state`: every chunk that comes is told how it ended."""

import math
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import Header

from ur5e_ik.control.goal_handles import GoalHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Code, Error
from ur5e_ik.msg import Chunk, ChunkState
from ur5e_ik.ros.chunk_messages import read_chunk
from ur5e_ik.ros.convert import seconds_on, to_seconds
from ur5e_ik.ros.interfaces import CHUNK_QOS, CHUNK_STATE_QOS, CHUNK_STATE_TOPIC, CHUNK_TOPIC
from ur5e_ik.ros.node.frames import Frames
from ur5e_ik.ros.node.requests import code_of
from ur5e_ik.ros.polling import PolledSubscription, Taken, advertise
from ur5e_ik.status import CANCELED, REPLACED, Outcome


class ChunkTopics:
    """Keeps account of chunks. `Setpoints` passes them on, in their turn among the other setpoints.

    They are no action, since an action server slows with every result that it keeps, and a policy sends many a second.
    """

    def __init__(self, node: Node, controller: HostedController, frames: Frames) -> None:
        self.subscription = PolledSubscription(node, Chunk, CHUNK_TOPIC, CHUNK_QOS)
        self._publisher = advertise(node, ChunkState, CHUNK_STATE_TOPIC, CHUNK_STATE_QOS)
        self._clock = node.get_clock()
        self._controller = controller
        self._frames = frames
        self._unstarted: list[int] = []  # the ids of those that have come and not been passed on, oldest first
        self._started: list[tuple[int, GoalHandle]] = []

    def take_newest(self) -> Taken | None:
        """Read the queue, and act on its cancels. Returns the bytes of the newest chunk in it, if any."""
        newest = None
        for taken in self.subscription.take_all_raw():
            message = self.subscription.decode(taken.message)
            if message.cancel:
                self._cancel(message.id)
            else:
                self._unstarted.append(message.id)
                newest = taken
        return newest

    def read(self, data: bytes) -> Callable[[float], None]:
        """Check a chunk, on any thread. Returns what starts it, given the seconds since it came. Raises Error."""
        message = self.subscription.decode(data)
        frame = self._frames.pose(Header(frame_id=message.header.frame_id))
        path, widths = read_chunk(message, frame, self._controller.workcell)
        stamp = to_seconds(message.header.stamp)

        def start(age: float) -> None:
            if message.id in self._unstarted:  # or else it was canceled meanwhile
                delay = stamp - seconds_on(self._clock) if stamp else -age
                self._started.append((message.id, self._controller.follow(path, delay, widths)))
                self._end_older_than(message.id)

        return start

    def refuse(self, data: bytes, error: Error) -> None:
        """A chunk that `take_newest` gave is unfit."""
        chunk_id = self.subscription.decode(data).id
        if chunk_id in self._unstarted:
            self._end_older_than(chunk_id)
            self._end(chunk_id, Outcome(code_of(error), str(error)))

    def end_unstarted(self, outcome: Outcome) -> None:
        """Those that have not been passed on never will be."""
        while self._unstarted:
            self._end(self._unstarted.pop(0), outcome)

    def report(self, with_progress: bool) -> None:
        """Tell of those that have ended, and perhaps of the others."""
        started = self._started
        self._started = []
        for chunk_id, handle in started:
            outcome = handle.outcome
            if outcome is not None:
                self._end(chunk_id, outcome, handle.progress)
                continue
            self._started.append((chunk_id, handle))
            if with_progress:
                state = ChunkState(id=chunk_id, progress=handle.progress, time_remaining=handle.time_remaining)
                self._publisher.publish(state)

    def _cancel(self, chunk_id: int) -> None:
        if chunk_id in self._unstarted:
            self._unstarted.remove(chunk_id)
            self._end(chunk_id, CANCELED)
        for started_id, handle in self._started:
            if started_id == chunk_id:
                handle.cancel()

    def _end_older_than(self, chunk_id: int) -> None:
        """Take it off the list of unstarted ones, with all before it."""
        while (oldest := self._unstarted.pop(0)) != chunk_id:
            self._end(oldest, REPLACED)

    def _end(self, chunk_id: int, outcome: Outcome, progress: float = 0.0) -> None:
        state = ChunkState(id=chunk_id, done=True, progress=progress)
        state.error_code = int(outcome.code)
        state.message = outcome.message
        state.time_remaining = 0.0 if outcome.code == Code.SUCCESS else math.inf
        self._publisher.publish(state)
