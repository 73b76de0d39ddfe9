"""The messages of each kind of robot controller. What they should say is decided in `ur5e_ik.control`."""

import math
import threading
import time
from array import array
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ur5e_ik.control.outputs.output import Output
from ur5e_ik.control.outputs.position_output import CYCLE, PositionOutput
from ur5e_ik.control.outputs.stream_output import StreamOutput
from ur5e_ik.control.outputs.stream_player import Mode, PlayerState, WindowMessage
from ur5e_ik.control.outputs.trajectory_monitor import TrajectoryState
from ur5e_ik.control.outputs.trajectory_output import TrajectoryOutput
from ur5e_ik.control.outputs.trajectory_window import MAX_POINTS, TrajectoryWindow
from ur5e_ik.msg import CommandWindow, StreamState
from ur5e_ik.ros.convert import seconds, seconds_on, to_time
from ur5e_ik.ros.node.driver_inputs import DriverInputs
from ur5e_ik.ros.node.slow_requests import share_the_gil
from ur5e_ik.ros.polling import PolledSubscription, advertise, lossy, optional_interface
from ur5e_ik.scene.workcell import Workcell

_MAX_CYCLES_AT_ONCE = 20
_FRESH_SECONDS = 0.005
_PHASE_GAIN = 0.05
_STATES_PER_TICK = 2
_NANOSECONDS = 10**9


class OutputTopics:
    """Connects an `Output` to its controller's topics."""

    output: Output

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs, command_type: type) -> None:
        self.publisher = advertise(node, command_type, cell.settings.commands())
        self._robot = robot
        self._names = cell.joint_names_on_the_wire()
        self._clock = node.get_clock()
        self._is_simulated = bool(node.get_parameter("use_sim_time").value)

    def read(self) -> None:
        """Pass on what the controller has reported."""

    def is_silent(self) -> bool:
        """Whether the controller offers a report, and has never sent one."""
        return False

    def start(self) -> None:
        """Start any thread."""

    def cycle(self) -> None:
        """What that thread does each time it wakes."""

    def close(self) -> None:
        """End any thread."""

    def _now(self) -> float:
        return seconds_on(self._clock) if self._is_simulated else time.monotonic()

    def _age(self, wall_seconds: float) -> float:
        """How long ago a message arrived, on the clock of `_now`."""
        return 0.0 if self._is_simulated else wall_seconds


class StreamTopics(OutputTopics):
    """Of our stream controller."""

    output: StreamOutput

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs) -> None:
        super().__init__(node, cell, robot, CommandWindow)
        self.output = StreamOutput(cell.settings, self._publish, self._now)
        self._states = PolledSubscription(node, StreamState, cell.settings.controller_topic("state"), lossy(1))
        self._message = CommandWindow(joint_names=self._names)

    def read(self) -> None:
        if taken := self._states.take():
            message, age = taken
            # A controller with other joints refuses our windows, and says so.
            positions = np.resize(message.positions, len(self._names))
            state = PlayerState(
                Mode(min(message.mode, Mode.PAUSED)),
                message.stream,
                message.cursor,
                message.has_rows_left,
                message.scaling,
                positions,
                message.refusal,
            )
            self.output.receive(state, seconds(message.stamp), self._age(age))

    def _publish(self, window: WindowMessage) -> None:
        message = self._message
        message.stream = window.stream
        message.sequence = window.sequence
        message.period = window.period
        message.stop_begins = window.stop_begins
        message.numbers = array("Q", window.numbers.tolist())
        message.scalings = _to_doubles(window.scalings)
        message.positions = _to_doubles(window.positions)
        self.publisher.publish(message)


class TrajectoryTopics(OutputTopics):
    """Of a joint trajectory controller. Its state is read where control_msgs is installed."""

    output: TrajectoryOutput

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs) -> None:
        super().__init__(node, cell, robot, JointTrajectory)
        self.output = TrajectoryOutput(cell.settings, self._encode, self.publisher.publish, self._now, time.sleep)
        self._points = [JointTrajectoryPoint() for _ in range(MAX_POINTS)]
        state_type = optional_interface("control_msgs.msg", "JointTrajectoryControllerState")
        state_topic = cell.settings.controller_topic("controller_state")
        self._states = (
            None if state_type is None else PolledSubscription(node, state_type, state_topic, lossy(_STATES_PER_TICK))
        )
        self._has_reported = False
        self._has_state = False

    def read(self) -> None:
        for _ in range(_STATES_PER_TICK):
            if self._states is not None and (taken := self._states.take()):
                self._has_reported = True
                self._receive(*taken)
        if not self._has_state and self._robot.last_stamp is not None:
            stamp, age = self._robot.last_stamp
            self.output.monitor.receive_stamp(stamp, self._age(age))

    def is_silent(self) -> bool:
        return self._states is not None and not self._has_reported and self._states.has_publisher()

    def _receive(self, message: Any, age: float) -> None:
        """One that is not of exactly our joints' positions is ignored."""
        positions = np.array(message.output.positions)
        velocities = np.array(message.reference.velocities)
        if sorted(message.joint_names) != sorted(self._names) or not len(positions) == len(velocities) == len(
            self._names
        ):
            return
        order = [message.joint_names.index(name) for name in self._names]
        state = TrajectoryState(
            seconds(message.header.stamp),
            positions[order],
            velocities[order],
            seconds(message.reference.time_from_start),
            seconds(message.feedback.time_from_start),
        )
        self.output.monitor.receive(state, self._age(age))
        self._has_state = True

    def _encode(self, piece: TrajectoryWindow, stamp: float) -> bytes:
        """Bytes, so that little time passes between the last look at the clock and the sending."""
        points = self._points[: len(piece.times)]
        nanoseconds = np.rint(piece.times * _NANOSECONDS).astype(int).tolist()
        for point, delay, positions, velocities in zip(
            points, nanoseconds, piece.positions, piece.velocities, strict=True
        ):
            point.time_from_start.sec, point.time_from_start.nanosec = divmod(delay, _NANOSECONDS)
            point.positions = _to_doubles(positions)
            point.velocities = _to_doubles(velocities)
        message = JointTrajectory(joint_names=self._names, points=points)
        message.header.stamp = to_time(max(stamp, 0.0))
        return serialize_message(message)


class PositionTopics(OutputTopics):
    """Of a forward position controller. A sleeping thread sends, which takes a third of the CPU of a 500 Hz timer."""

    output: PositionOutput

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs) -> None:
        super().__init__(node, cell, robot, Float64MultiArray)
        self.output = PositionOutput(cell.settings, self._names, robot.read_motion, self._now)
        self._message = Float64MultiArray()
        self._due = self._now()
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="ur5e_ik commands", daemon=True)

    def start(self) -> None:
        share_the_gil()
        self._thread.start()

    def cycle(self) -> None:
        """A late cycle is not made up for, unless the clock is simulated, and so may come in coarse steps."""
        now = self._now()
        most_behind = CYCLE * (_MAX_CYCLES_AT_ONCE if self._is_simulated else 0.5)
        self._due = min(max(self._due, now - most_behind), now + CYCLE)
        while self._due <= now + 0.1 * CYCLE:
            self._due += CYCLE
            if (q := self.output.cycle()) is not None:
                self._message.data = _to_doubles(q)
                self.publisher.publish(self._message)

    def close(self) -> None:
        self._is_closed = True
        if self._thread.is_alive():
            self._thread.join()

    def _keep_in_phase(self) -> None:
        """Send as the joint states come, just after a cycle of the robot. Near the next, some would miss it."""
        arrival = self._robot.last_arrival
        if arrival is not None and not self._is_simulated and self._now() - arrival < _FRESH_SECONDS:
            self._due += _PHASE_GAIN * math.remainder(arrival - self._due, CYCLE)

    def _run(self) -> None:
        while not self._is_closed:
            self.cycle()
            self._keep_in_phase()
            time.sleep(min(max(self._due - self._now(), 0.0), CYCLE))


OUTPUT_TOPICS = {
    "stream_controller": StreamTopics,
    "trajectory_controller": TrajectoryTopics,
    "position_controller": PositionTopics,
}


def _to_doubles(values: np.ndarray) -> array:
    """The one type that a message takes without looking at each element."""
    return array("d", values.tobytes())
