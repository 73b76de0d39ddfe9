"""The messages of each kind of robot controller. What they should say is decided in `ur5e_ik.control`."""

import math
import threading
import time

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from ur5e_ik.control.outputs.output import Output
from ur5e_ik.control.outputs.position_output import CYCLE, PositionOutput
from ur5e_ik.control.outputs.stream_output import StreamOutput
from ur5e_ik.control.outputs.stream_player import WindowMessage
from ur5e_ik.control.outputs.trajectory_monitor import TrajectoryState
from ur5e_ik.control.outputs.trajectory_output import TrajectoryOutput
from ur5e_ik.control.outputs.trajectory_window import TrajectoryWindow
from ur5e_ik.msg import CommandWindow, StreamState
from ur5e_ik.ros.convert import seconds_on, to_doubles, to_time
from ur5e_ik.ros.node.driver_inputs import DriverInputs
from ur5e_ik.ros.node.slow_requests import share_the_gil
from ur5e_ik.ros.polling import PolledSubscription, advertise, lossy, optional_interface
from ur5e_ik.ros.tick_messages import TrajectoryWriter, WindowWriter, read_stream_state, read_trajectory_state
from ur5e_ik.scene.workcell import Workcell

_STATES_PER_TICK = 2  # of the trajectory controller; its monitor needs the last two

# The timing of the position output's thread.
_MAX_BACKLOG = 0.5 * CYCLE  # s of lateness that is made up for
_MAX_SIMULATED_BACKLOG = 20 * CYCLE  # s; a simulated clock may come in coarse steps
_MAX_EARLINESS = 0.1 * CYCLE  # s before its time at which a cycle may run
_PHASE_GAIN = 0.05  # the fraction of the phase error that each cycle corrects
_MAX_PHASE_AGE = 0.005  # s; an older joint state says too little of the robot's phase


class OutputTopics:
    """The ROS side of an `Output`: the publisher of its commands, and a subscription to any reports."""

    output: Output

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs, command_type: type) -> None:
        self.publisher = advertise(node, command_type, cell.settings.resolved_command_topic())
        self._robot = robot
        self._names = cell.joint_names_on_the_wire()
        self._clock = node.get_clock()
        self._is_simulated = bool(node.get_parameter("use_sim_time").value)

    def read(self) -> None:
        """Give the output what the controller has reported. Call it once a tick."""

    def is_silent(self) -> bool:
        """Whether the controller offers a report, and has never sent one."""
        return False

    def start(self) -> threading.Thread | None:
        """Start the thread that sends between ticks, if this output has one, and return it."""
        return None

    def cycle(self) -> None:
        """Do that thread's work once. In lock-step, this is called in place of starting it."""

    def close(self) -> None:
        """End that thread."""

    def _now(self) -> float:
        """The output's clock, in s: the simulated one, or else one that never jumps."""
        return seconds_on(self._clock) if self._is_simulated else time.monotonic()

    def _age(self, wall_seconds: float) -> float:
        """How long ago a message arrived, on the clock of `_now`."""
        return 0.0 if self._is_simulated else wall_seconds


class StreamTopics(OutputTopics):
    """The topics of our stream controller."""

    output: StreamOutput

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs) -> None:
        super().__init__(node, cell, robot, CommandWindow)
        self.output = StreamOutput(cell.settings, self._publish, self._now)
        self._states = PolledSubscription(node, StreamState, cell.settings.controller_topic("state"), lossy(1))
        self._writer = WindowWriter(self._names)

    def read(self) -> None:
        taken = self._states.take_raw()
        if taken is None:
            return
        stamp, state = read_stream_state(self._states.reader(taken.message))
        if len(state.positions) != len(self._names):  # A controller with other joints refuses our windows, and says so.
            state = state._replace(positions=np.resize(state.positions, len(self._names)))
        self.output.receive(state, stamp, self._age(taken.age))

    def _publish(self, window: WindowMessage) -> None:
        self.publisher.publish(self._writer.write(window))


class TrajectoryTopics(OutputTopics):
    """The topics of a joint trajectory controller. Its state is read where control_msgs is installed."""

    output: TrajectoryOutput

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs) -> None:
        super().__init__(node, cell, robot, JointTrajectory)
        self.output = TrajectoryOutput(cell.settings, self._encode, self.publisher.publish, self._now, time.sleep)
        self._writer = TrajectoryWriter(self._names)
        self._states: PolledSubscription | None = None
        state_type = optional_interface("control_msgs.msg", "JointTrajectoryControllerState")
        if state_type is not None:
            state_topic = cell.settings.controller_topic("controller_state")
            self._states = PolledSubscription(node, state_type, state_topic, lossy(_STATES_PER_TICK))
        self._has_reported = False
        self._has_usable_report = False

    def read(self) -> None:
        if self._states is not None:
            for data, age in self._states.take_all_raw():
                self._receive(*read_trajectory_state(self._states.reader(data)), age)
        stamp = self._robot.last_stamp
        if not self._has_usable_report and stamp is not None:
            # The joint states come from the same computer, and so show its clock.
            self.output.monitor.receive_stamp(stamp.time, self._age(stamp.age))

    def is_silent(self) -> bool:
        return self._states is not None and not self._has_reported and self._states.has_publisher()

    def _receive(self, names: list[str], state: TrajectoryState, age: float) -> None:
        """Give the monitor a report, unless it lacks a position or a velocity, or is not of exactly our joints."""
        self._has_reported = True
        has_our_joints = sorted(names) == sorted(self._names)
        is_complete = len(state.positions) == len(state.velocities) == len(self._names)
        if not (has_our_joints and is_complete):
            return
        if names != self._names:
            order = [names.index(name) for name in self._names]
            state = state._replace(positions=state.positions[order], velocities=state.velocities[order])
        self.output.monitor.receive(state, self._age(age))
        self._has_usable_report = True

    def _encode(self, trajectory: TrajectoryWindow, stamp: float) -> bytes:
        """A JointTrajectory, serialised so that little time passes between the last look at the clock and sending."""
        return self._writer.write(to_time(max(stamp, 0.0)), trajectory)


class PositionTopics(OutputTopics):
    """The topic of a forward position controller.

    A thread that sleeps between cycles sends the positions. That takes a third of the CPU of a 500 Hz timer.
    """

    output: PositionOutput

    def __init__(self, node: Node, cell: Workcell, robot: DriverInputs) -> None:
        super().__init__(node, cell, robot, Float64MultiArray)
        self.output = PositionOutput(cell.settings, self._names, robot.read_motion, self._now)
        self._message = Float64MultiArray()
        self._due = self._now()  # the time of the next cycle
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="ur5e_ik commands", daemon=True)

    def start(self) -> threading.Thread:
        share_the_gil()
        self._thread.start()
        return self._thread

    def cycle(self) -> None:
        """Run the cycles that are due. Those that were missed are dropped, unless the clock is simulated."""
        now = self._now()
        max_backlog = _MAX_SIMULATED_BACKLOG if self._is_simulated else _MAX_BACKLOG
        self._due = min(max(self._due, now - max_backlog), now + CYCLE)
        while self._due <= now + _MAX_EARLINESS:
            self._due += CYCLE
            q = self.output.cycle()
            if q is not None:
                self._message.data = to_doubles(q)
                self.publisher.publish(self._message)

    def close(self) -> None:
        self._is_closed = True
        if self._thread.is_alive():
            self._thread.join()

    def _keep_in_phase(self) -> None:
        """Lock our cycles to the joint states, which come just after each cycle of the robot.

        Positions that were sent just before its next cycle would make it by chance, or miss it.
        """
        arrival = self._robot.last_arrival
        if arrival is not None and not self._is_simulated and self._now() - arrival < _MAX_PHASE_AGE:
            phase_error = math.remainder(arrival - self._due, CYCLE)
            self._due += _PHASE_GAIN * phase_error

    def _run(self) -> None:
        while not self._is_closed:
            self.cycle()
            self._keep_in_phase()
            time.sleep(min(max(self._due - self._now(), 0.0), CYCLE))


# By the value of the parameter `output`.
OUTPUT_TOPICS = {
    "stream_controller": StreamTopics,
    "trajectory_controller": TrajectoryTopics,
    "position_controller": PositionTopics,
}
