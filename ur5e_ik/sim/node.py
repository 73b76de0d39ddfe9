"""The simulated robot as a node, with the topics of the UR driver. Its parameters are the pendant and the faults."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Float64MultiArray, String, UInt32
from trajectory_msgs.msg import JointTrajectory

from ur5e_ik.errors import ConfigError, Error, InputError, choices
from ur5e_ik.model.poses import finite_vector
from ur5e_ik.motion.cell import Cell
from ur5e_ik.ros.convert import joint_trajectory_rows
from ur5e_ik.ros.process import ros_running
from ur5e_ik.ros.topics import LATCHED, Inbox, advertise
from ur5e_ik.settings import Settings, load_config
from ur5e_ik.sim.driver import PERIOD, Body, Driver, KinematicBody
from ur5e_ik.sim.gripper_server import GripperServer

FAULTS = ("none", "silent", "blocked", "absurd")
_PARAMETERS = {
    "speed_slider": (100.0, "Percent"),
    "paused": (False, "The pendant's pause"),
    "program_running": (True, "The pendant's play and stop"),
    "jog": ([], "Joints to put the arm at, while the program is stopped"),
    "fault": ("none", "silent: no joint states. blocked: the arm does not move. absurd: wrong states, one at a time"),
}
_STEPS_PER_SPIN = 10
_ABSURD_EVERY = 23
_LONGEST_CATCH_UP = 0.15  # s


class SimulatedRobot:
    def __init__(self, node: Node, cell: Cell, body: Body) -> None:
        settings = cell.settings
        self._node, self.driver, self._names = node, Driver(body), cell.joint_names_on_the_wire()
        self._alphabetical = np.argsort(self._names)
        self._state = JointState(name=sorted(self._names))
        self._states = advertise(node, JointState, settings.joint_states_topic)
        self._scaling = advertise(node, Float64, settings.speed_scaling_topic)
        self._program = advertise(node, Bool, settings.program_topic, LATCHED)
        self._trips = advertise(node, UInt32, "~/guard_trips", LATCHED)
        advertise(node, String, "robot_description", LATCHED).publish(String(data=cell.urdf()))
        # Deep queues: if this process is late, the guard must still see every command.
        topics = (Settings(output=output).commands() for output in ("position_controller", "trajectory_controller"))
        self._positions = Inbox(node, Float64MultiArray, next(topics), QoSProfile(depth=1000))
        self._trajectories = Inbox(node, JointTrajectory, next(topics), QoSProfile(depth=100))
        self._sent: deque[tuple[float, JointTrajectory]] = deque()
        self._gripper = GripperServer(node, settings, self.driver.fingers)
        self._fault, self._steps, self._trips_told = "none", 0, -1

        node.add_on_set_parameters_callback(self._on_set)
        for name, (default, meaning) in _PARAMETERS.items():
            try:
                node.declare_parameter(name, default, ParameterDescriptor(description=meaning, dynamic_typing=True))
            except Exception as error:
                raise ConfigError(f"the simulator's parameter {name}: {error}") from None

    def run(self, is_over: Callable[[], bool]) -> None:
        """In real time. After a delay it catches up, but not by more than a moment."""
        with SingleThreadedExecutor() as executor:
            executor.add_node(self._node)
            due = time.monotonic()
            while not is_over():
                self._step(due)
                if self._steps % _STEPS_PER_SPIN == 0:
                    executor.spin_once(0.0)
                    executor.spin_once(0.0)
                due = max(due + PERIOD, time.monotonic() - _LONGEST_CATCH_UP)
                time.sleep(max(due - time.monotonic(), 0.0))

    def _step(self, due: float) -> None:
        driver = self.driver
        self._steps += 1
        while taken := self._positions.take():
            driver.command_position(np.array(taken[0].data))
        self._start_trajectories(due)
        driver.step()

        if self._fault != "silent":
            absurd = self._fault == "absurd" and self._steps % _ABSURD_EVERY == 0
            self._state.header.stamp = self._node.get_clock().now().to_msg()
            self._state.position = (driver.body.q[self._alphabetical] + absurd).tolist()
            self._state.velocity = driver.velocity[self._alphabetical].tolist()
            self._states.publish(self._state)
        if self._steps % 5 == 0:
            self._scaling.publish(Float64(data=driver.speed_scaling()))
        if driver.guard_trips != self._trips_told:
            self._trips_told = driver.guard_trips
            self._trips.publish(UInt32(data=int(driver.guard_trips)))
        self._gripper.step(driver.body.width)

    def _start_trajectories(self, due: float) -> None:
        """Each from when it was sent, or a delay of this process would look like a step in the commands."""
        while taken := self._trajectories.take(since_sent=True):
            self._sent.append((time.monotonic() - min(taken[1], _LONGEST_CATCH_UP), taken[0]))
        while self._sent and self._sent[0][0] <= due:
            sent, message = self._sent.popleft()
            try:
                self.driver.command_trajectory(*joint_trajectory_rows(message, self._names), age=due - sent)
            except Error as error:
                self._node.get_logger().error(f"refused a trajectory: {error}", throttle_duration_sec=1.0)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                self._set(parameter.name, parameter.value)
        except Error as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _set(self, name: str, value: Any) -> None:
        driver = self.driver
        if name == "speed_slider":
            if not (isinstance(value, int | float) and 0 <= value <= 100):
                raise InputError("speed_slider must be from 0 to 100")
            driver.slider = value / 100.0
        elif name in ("paused", "program_running") and not isinstance(value, bool):
            raise InputError(f"{name} must be true or false")
        elif name == "paused":
            driver.paused = value
        elif name == "program_running":
            driver.set_program(value)
            self._program.publish(Bool(data=value))
        elif name == "jog" and value:
            driver.jog(finite_vector(value, len(self._names), "jog"))
        elif name == "fault":
            if value not in FAULTS:
                raise InputError(f"the fault '{value}' is unknown; {choices(str(value), FAULTS)}")
            self._fault, driver.blocked = value, value == "blocked"


def run(config: str | None, physics: bool, ros_arguments: list[str]) -> None:
    """`config` gives the model, its place and its first joints. With physics, `lab` has its table, belt and can."""
    cell = Cell.from_settings(load_config(config) if config else Settings())
    body: Body = KinematicBody(cell.initial_joints())
    if physics:
        from ur5e_ik.sim.can_cell import CAN_PLACE
        from ur5e_ik.sim.physics import PhysicalBody

        body = PhysicalBody(cell, CAN_PLACE if cell.settings.mount == load_config("lab").mount else None)
    with ros_running(ros_arguments) as interrupted:
        node = Node("ur5e_sim")
        robot = SimulatedRobot(node, cell, body)
        node.get_logger().info(f"simulating {'with MuJoCo' if physics else 'kinematically'} at {1 / PERIOD:g} Hz")
        robot.run(interrupted.is_set)
