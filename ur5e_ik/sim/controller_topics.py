"""The topics of the simulated robot's controllers, and the services of its controller manager."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Duration, Time
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from ur5e_ik.control.outputs.stream_player import WindowMessage
from ur5e_ik.errors import Error, InputError
from ur5e_ik.msg import CommandWindow, StreamState
from ur5e_ik.ros.convert import to_time
from ur5e_ik.ros.long_messages import read_joint_trajectory
from ur5e_ik.ros.polling import PolledSubscription, advertise, lossy, optional_interface
from ur5e_ik.sim.controllers import Trajectory
from ur5e_ik.sim.driver import ANY, NONE, POSITION, STREAM, TRAJECTORY, Driver

# If this process is late, each command must still reach the cycle that it was in time for.
_DEEP_QUEUE = QoSProfile(depth=1000)
_CYCLES_PER_STREAM_STATE = 5


class _CommandTopic(NamedTuple):
    """Where one controller's commands come from."""

    controller: str
    subscription: PolledSubscription
    decode: Callable[[bytes], Any]  # into what the controller's `receive` takes


class ControllerTopics:
    """The command and state topics of a `Driver`'s controllers. `names` are the joints, in the driver's order.

    Each controller subscribes whether or not it is active, and reports only while it is.
    """

    def __init__(self, node: Node, driver: Driver, names: list[str]) -> None:
        self._driver = driver
        self._names = names
        self._cycles = 0

        positions = PolledSubscription(node, Float64MultiArray, f"{POSITION}/commands", _DEEP_QUEUE)
        trajectories = PolledSubscription(node, JointTrajectory, f"{TRAJECTORY}/joint_trajectory", _DEEP_QUEUE)
        windows = PolledSubscription(node, CommandWindow, f"{STREAM}/commands", lossy(_DEEP_QUEUE.depth))
        self._command_topics = [
            _CommandTopic(POSITION, positions, self._decode_positions),
            _CommandTopic(TRAJECTORY, trajectories, self._decode_trajectory),
            _CommandTopic(STREAM, windows, self._decode_window),
        ]

        self._stream_states = advertise(node, StreamState, f"{STREAM}/state", lossy(1))
        self._trajectory_states = None  # without control_msgs
        state_type = optional_interface("control_msgs.msg", "JointTrajectoryControllerState")
        if state_type is not None:
            self._trajectory_states = advertise(node, state_type, f"{TRAJECTORY}/controller_state")
            # The real controller leaves that factor at 1 too.
            self._trajectory_state = state_type(joint_names=names, speed_scaling_factor=1.0)

    def read(self, now: float, max_age: float) -> None:
        """Hand the driver the commands that have come, each dated when it was sent, up to `max_age` seconds ago."""
        for topic in self._command_topics:
            while taken := topic.subscription.take_raw(since_sent=True):
                sent_at = now - min(taken.age, max_age)
                try:
                    self._driver.send(topic.controller, topic.decode(taken.message), sent_at)
                except Error as error:
                    self._driver.report_refusal(topic.controller, error)

    def publish(self, stamp: Time) -> None:
        """Publish the states that are due. Call it after each cycle."""
        self._cycles += 1
        if self._cycles % _CYCLES_PER_STREAM_STATE == 0 and self._driver.is_active(STREAM):
            self._publish_stream_state(stamp)
        if self._driver.is_active(TRAJECTORY):
            self._publish_trajectory_state(stamp)

    def _publish_stream_state(self, stamp: Time) -> None:
        if self._stream_states.get_subscription_count() == 0:
            return
        state = self._driver.stream_controller.player.state()
        message = StreamState(
            stamp=stamp,
            mode=int(state.mode),
            stream=state.stream,
            cursor=state.cursor,
            has_rows_left=state.has_rows_left,
            scaling=state.scaling,
            positions=state.positions.tolist(),
            refusal=state.refusal,
        )
        self._stream_states.publish(message)

    def _publish_trajectory_state(self, stamp: Time) -> None:
        if self._trajectory_states is None or self._trajectory_states.get_subscription_count() == 0:
            return
        controller = self._driver.trajectory_controller
        message = self._trajectory_state
        message.header.stamp = stamp
        message.output.positions = controller.command.tolist()
        message.reference.velocities = controller.velocities.tolist()
        message.reference.time_from_start = to_time(controller.clock, Duration)
        message.feedback.time_from_start = to_time(self._driver.time - controller.start, Duration)
        self._trajectory_states.publish(message)

    def _decode_positions(self, data: bytes) -> np.ndarray:
        return np.array(deserialize_message(data, Float64MultiArray).data)

    def _decode_trajectory(self, data: bytes) -> Trajectory:
        stamp, points = read_joint_trajectory(data, self._names)
        if points is None:
            raise InputError("it has no points")
        return Trajectory(stamp, points.times, points.positions, points.velocities)

    def _decode_window(self, data: bytes) -> WindowMessage:
        message = deserialize_message(data, CommandWindow)
        if message.joint_names != self._names:
            raise InputError(f"its joint_names must be {', '.join(self._names)}")
        return WindowMessage(
            stream=message.stream,
            sequence=message.sequence,
            period=message.period,
            stop_begins=message.stop_begins,
            numbers=np.array(message.numbers),
            scalings=np.array(message.scalings),
            positions=np.array(message.positions),
        )


class ManagerServices:
    """The services that list and switch a `Driver`'s controllers, where controller_manager_msgs is installed."""

    def __init__(self, node: Node, driver: Driver, names: list[str]) -> None:
        self._driver = driver
        self._names = names
        self._state_type = optional_interface("controller_manager_msgs.msg", "ControllerState")
        if self._state_type is not None:
            list_type = optional_interface("controller_manager_msgs.srv", "ListControllers")
            switch_type = optional_interface("controller_manager_msgs.srv", "SwitchController")
            node.create_service(list_type, "controller_manager/list_controllers", self._list)
            node.create_service(switch_type, "controller_manager/switch_controller", self._switch)

    def _list(self, _: Any, response: Any) -> Any:
        interfaces = [f"{joint}/position" for joint in self._names]
        for name in self._driver.controllers:
            if self._driver.is_active(name):
                state = self._state_type(name=name, state="active", claimed_interfaces=interfaces)
            else:
                state = self._state_type(name=name, state="inactive")
            response.controller.append(state)
        return response

    def _switch(self, request: Any, response: Any) -> Any:
        """Activate one controller, or none. It fails if another one would go on claiming the joints."""
        driver = self._driver
        wanted = request.activate_controllers
        are_joints_free = driver.chosen in (ANY, NONE, *wanted, *request.deactivate_controllers)
        if not are_joints_free:
            return response
        if not wanted:
            driver.choose(NONE)
            response.ok = True
        elif len(wanted) == 1 and wanted[0] in driver.controllers:
            driver.choose(wanted[0])
            response.ok = True
        return response
