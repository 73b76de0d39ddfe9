"""Where commands go: to `joint_states` as if they were the arm, or to a controller of ros2_control."""

import sys
import threading
import time
from abc import ABC, abstractmethod

import numpy as np
from builtin_interfaces.msg import Duration, Time
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ur5e_ik.controller import Controller
from ur5e_ik.motion.pieces import MOST_POINTS, Piece, next_piece
from ur5e_ik.motion.upsampling import INTERVAL, Upsampler
from ur5e_ik.ros.convert import seconds_on, to_time
from ur5e_ik.ros.topics import advertise

_FRESH_SECONDS = 0.006  # at full speed, half of the step that the robot ignores


class Output(ABC):
    def __init__(self, node: Node, controller: Controller, message_type: type, topic: str) -> None:
        self._controller, self._names = controller, controller.cell.joint_names_on_the_wire()
        self.publisher = advertise(node, message_type, topic)
        self.missed = False  # the last command came too late to be sent

    @abstractmethod
    def send(self, q: np.ndarray | None, stamp: Time, speed_scale: float) -> None:
        """Once a tick. None is silence."""

    def close(self) -> None:  # noqa: B027
        """Stop sending."""


def make_output(node: Node, controller: Controller) -> Output:
    kinds = {"joint_states": _JointStates, "position_controller": _Positions, "trajectory_controller": _Trajectories}
    return kinds[controller.settings.output](node, controller)  # type: ignore[abstract]


class _JointStates(Output):
    def __init__(self, node: Node, controller: Controller) -> None:
        super().__init__(node, controller, JointState, controller.settings.joint_states_topic)
        self._message = JointState(name=self._names)

    def send(self, q: np.ndarray | None, stamp: Time, speed_scale: float) -> None:
        if q is not None:
            self._message.header.stamp, self._message.position = stamp, q.tolist()
            self._message.velocity = self._controller.governor.velocity.tolist()
            self.publisher.publish(self._message)


class _Positions(Output):
    """From a sleeping thread, which takes a third of the CPU that a 500 Hz timer would."""

    def __init__(self, node: Node, controller: Controller) -> None:
        super().__init__(node, controller, Float64MultiArray, controller.settings.commands())
        self._upsampler, self._closed = Upsampler(controller.cell.limits.period), False
        sys.setswitchinterval(0.0005)  # or the thread would wait up to 5 ms for the GIL
        self._thread = threading.Thread(target=self._run, name="ur5e_ik commands", daemon=True)
        self._thread.start()

    def send(self, q: np.ndarray | None, stamp: Time, speed_scale: float) -> None:
        self._upsampler.add(q, time.monotonic())

    def close(self) -> None:
        self._closed = True
        self._thread.join()

    def _run(self) -> None:
        message, due = Float64MultiArray(), time.monotonic()
        while not self._closed:
            now = time.monotonic()
            if (q := self._upsampler.sample(now)) is not None:
                message.data = q.tolist()
                self.publisher.publish(message)
            due = max(due, now - INTERVAL) + INTERVAL
            time.sleep(max(due - time.monotonic(), 0.0))


class _Trajectories(Output):
    """Each command goes with the governor's stop from it, which the robot makes if no other message follows."""

    def __init__(self, node: Node, controller: Controller) -> None:
        super().__init__(node, controller, JointTrajectory, controller.settings.commands())
        self._clock = node.get_clock()
        self._last: np.ndarray | None = None
        self._running: Piece | None = None
        self._points = [JointTrajectoryPoint() for _ in range(MOST_POINTS)]

    def send(self, q: np.ndarray | None, stamp: Time, speed_scale: float) -> None:
        last, running = self._last, self._running
        self._last, self._running, self.missed = q, None, False
        if q is None:
            return
        stop = self._controller.governor.stop_rows()
        if last is not None and not len(stop) and np.array_equal(q, last):
            return
        rows = np.vstack([q if last is None else last, q, stop, stop[-1] if len(stop) else q])
        while True:
            now = seconds_on(self._clock)
            if running is not None and running.is_overrun(now):
                self.missed = True
                return
            self._running = next_piece(running, rows, self._controller.cell.limits.period, now)
            message = self._serialized(self._running, speed_scale)
            # The robot moves on while we are held up, and the first point would then lie behind it.
            if running is None or seconds_on(self._clock) - now < _FRESH_SECONDS:
                self.publisher.publish(message)
                return

    def _serialized(self, piece: Piece, speed_scale: float) -> bytes:
        """The controller will slow all by the slider, as we already have, so that is undone here."""
        rows = (piece.times * speed_scale).tolist(), piece.positions.tolist(), (piece.velocities / speed_scale).tolist()
        for point, delay, positions, velocities in zip(self._points, *rows, strict=False):
            point.time_from_start, point.positions, point.velocities = to_time(delay, Duration), positions, velocities
        return serialize_message(JointTrajectory(joint_names=self._names, points=self._points[: len(piece.times)]))
