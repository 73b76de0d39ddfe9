"""The topics of the simulated robot's controllers, and the services of its controller manager."""

from typing import Any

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


class ControllerTopics:
    """Each controller subscribes whether or not it is active, and reports only while it is."""

    def __init__(self, node: Node, driver: Driver, names: list[str]) -> None:
        self._driver = driver
        self._names = names
        self._cycles = 0
        self._readers = {
            POSITION: (
                PolledSubscription(node, Float64MultiArray, f"{POSITION}/commands", _DEEP_QUEUE),
                self._to_positions,
            ),
            TRAJECTORY: (
                PolledSubscription(node, JointTrajectory, f"{TRAJECTORY}/joint_trajectory", _DEEP_QUEUE),
                self._to_trajectory,
            ),
            STREAM: (
                PolledSubscription(node, CommandWindow, f"{STREAM}/commands", lossy(_DEEP_QUEUE.depth)),
                self._to_window,
            ),
        }
        self._stream_states = advertise(node, StreamState, f"{STREAM}/state", lossy(1))
        self._trajectory_states = None
        if state_type := optional_interface("control_msgs.msg", "JointTrajectoryControllerState"):
            self._trajectory_states = advertise(node, state_type, f"{TRAJECTORY}/controller_state")
            # The real one leaves that field at 1 too.
            self._trajectory_state = state_type(joint_names=names, speed_scaling_factor=1.0)

        self._listed_type = optional_interface("controller_manager_msgs.msg", "ControllerState")
        if self._listed_type is not None:
            list_type = optional_interface("controller_manager_msgs.srv", "ListControllers")
            switch_type = optional_interface("controller_manager_msgs.srv", "SwitchController")
            node.create_service(list_type, "controller_manager/list_controllers", self._list)
            node.create_service(switch_type, "controller_manager/switch_controller", self._switch)

    def read(self, now: float, max_age: float) -> None:
        """Put what has been sent on its way, from when it was sent, but from no more than `max_age` seconds ago."""
        for name, (inbox, convert) in self._readers.items():
            while taken := inbox.take_raw(since_sent=True):
                data, age = taken
                try:
                    self._driver.send(name, convert(data), now - min(age, max_age))
                except Error as error:
                    self._driver.refusal = f"{name} refused a message: {error}"

    def publish(self, stamp: Time) -> None:
        """Call it after each cycle."""
        driver = self._driver
        self._cycles += 1
        if self._cycles % _CYCLES_PER_STREAM_STATE == 0 and driver.is_active(STREAM):
            self._publish_stream_state(stamp)
        publisher = self._trajectory_states
        if publisher is not None and driver.is_active(TRAJECTORY) and publisher.get_subscription_count():
            state = self._trajectory_state
            state.header.stamp = stamp
            controller = driver.trajectory_controller
            state.output.positions = controller.command.tolist()
            state.reference.velocities = controller.velocities.tolist()
            state.reference.time_from_start = to_time(controller.clock, Duration)
            state.feedback.time_from_start = to_time(driver.time - controller.start, Duration)
            publisher.publish(state)

    def _publish_stream_state(self, stamp: Time) -> None:
        if self._stream_states.get_subscription_count():
            fields = self._driver.stream_controller.player.state()._asdict()
            fields.update(mode=int(fields["mode"]), positions=fields["positions"].tolist())
            self._stream_states.publish(StreamState(stamp=stamp, **fields))

    def _to_positions(self, data: bytes) -> np.ndarray:
        return np.array(deserialize_message(data, Float64MultiArray).data)

    def _to_trajectory(self, data: bytes) -> Trajectory:
        stamp, points = read_joint_trajectory(data, self._names)
        if points is None:
            raise InputError("it has no points")
        return Trajectory(stamp, *points)

    def _to_window(self, data: bytes) -> WindowMessage:
        message = deserialize_message(data, CommandWindow)
        if message.joint_names != self._names:
            raise InputError(f"its joint_names must be {', '.join(self._names)}")
        rows = (np.array(values) for values in (message.numbers, message.scalings, message.positions))
        return WindowMessage(message.stream, message.sequence, message.period, message.stop_begins, *rows)

    def _list(self, _: Any, response: Any) -> Any:
        for name in self._driver.controllers:
            is_active = self._driver.is_active(name)
            claimed = [f"{joint}/position" for joint in self._names] if is_active else []
            state = "active" if is_active else "inactive"
            response.controller.append(self._listed_type(name=name, state=state, claimed_interfaces=claimed))
        return response

    def _switch(self, request: Any, response: Any) -> Any:
        driver = self._driver
        wanted = request.activate_controllers
        is_free = driver.chosen in (ANY, NONE, *wanted, *request.deactivate_controllers)
        if len(wanted) == 1 and wanted[0] in driver.controllers and is_free:
            driver.choose(wanted[0])
            response.ok = True
        elif not wanted and is_free:
            driver.choose(NONE)
            response.ok = True
        return response
