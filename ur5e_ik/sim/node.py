"""The simulated robot as a node, with the topics of the UR driver. Its parameters are the pendant and the faults."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, String, UInt32

from ur5e_ik.errors import ConfigError, Error, InputError, choices
from ur5e_ik.numerics.poses import finite_vector
from ur5e_ik.ros.convert import seconds_on, to_time
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.node.parameters import log_warnings
from ur5e_ik.ros.polling import advertise, optional_interface
from ur5e_ik.ros.process import ros_running
from ur5e_ik.safety import safety_modes
from ur5e_ik.scene.plausibility import warnings_about
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config, value_types
from ur5e_ik.sim.controller_topics import ControllerTopics
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.delivery import DEFAULT_JITTER
from ur5e_ik.sim.driver import ANY, Body, Driver, KinematicBody
from ur5e_ik.sim.gripper_server import GripperServer

FAULTS = ("none", "silent", "blocked", "absurd")
_PARAMETERS = {
    "speed_slider": (100.0, "Percent"),
    "paused": (False, "The pendant's pause"),
    "program_running": (True, "The pendant's play and stop. Start with false for a robot that has never played"),
    "safety_mode": (safety_modes.NORMAL, "1 is normal, 3 a protective stop, 5 a safeguard stop, 7 an emergency stop"),
    "jog": ([], "Joints to put the arm at, while the program is stopped"),
    "active_controller": (ANY, "A controller's name, none, or any: whichever was last sent a command"),
    "delivery_jitter": (DEFAULT_JITTER, "The most by which a command is delayed, at random, s"),
    "delivery_gap": (0.0, "Setting it holds all commands back for this long, once, s"),
    "fault": ("none", "silent: no joint states. blocked: the arm does not move. absurd: wrong states, one at a time"),
}
_DELAY = value_types.number(0, 10)
_LAST_SAFETY_MODE = 13
_CYCLES_PER_SPIN = 10
_CYCLES_PER_SCALING = 5
_ABSURD_EVERY = 23
_MAX_CATCH_UP = 0.15  # s


class SimulatedRobot:
    """A `Driver` with its topics. `run` steps it in real time."""

    def __init__(self, node: Node, cell: Workcell, body: Body) -> None:
        settings = cell.settings
        self.driver = Driver(body)
        self._node = node
        self._names = cell.joint_names_on_the_wire()
        self._alphabetical = np.argsort(self._names)
        self._state = JointState(name=sorted(self._names))
        self._states = advertise(node, JointState, settings.joint_states_topic)
        self._scaling = advertise(node, Float64, settings.speed_scaling_topic)
        self._program = advertise(node, Bool, settings.program_topic, LATCHED)
        self._trips = advertise(node, UInt32, "~/guard_trips", LATCHED)
        self._mode_type = optional_interface("ur_dashboard_msgs.msg", "SafetyMode")
        self._modes = self._mode_type and advertise(node, self._mode_type, settings.safety_mode_topic, LATCHED)
        advertise(node, String, "robot_description", LATCHED).publish(String(data=cell.urdf()))
        self._controllers = ControllerTopics(node, self.driver, self._names)
        self._gripper = GripperServer(node, settings, self.driver.fingers)
        self._fault = "none"
        self._cycles = 0
        self._trips_told = -1
        self._has_played = False

        node.add_on_set_parameters_callback(self._on_set)
        for name, (default, meaning) in _PARAMETERS.items():
            try:
                node.declare_parameter(name, default, ParameterDescriptor(description=meaning, dynamic_typing=True))
            except Exception as error:
                raise ConfigError(f"the simulator's parameter {name}: {error}") from None

    def run(self, is_over: Callable[[], bool]) -> None:
        """After a delay of this process it catches up, but not by more than a moment.

        Each cycle keeps its proper time, and gets the commands that had arrived by then. Otherwise, our own delays
        would look like steps in the commands.
        """
        with SingleThreadedExecutor() as executor:
            executor.add_node(self._node)
            due = time.time()
            while not is_over():
                self._controllers.read(time.time(), _MAX_CATCH_UP)
                self._cycle(due)
                if self._cycles % _CYCLES_PER_SPIN == 0:
                    executor.spin_once(0.0)
                    executor.spin_once(0.0)
                now = time.time()
                due = min(max(due + PERIOD, now - _MAX_CATCH_UP), now + 2.0 * PERIOD)
                time.sleep(max(due - now, 0.0))

    def step(self) -> None:
        """One cycle, at the time on the node's clock, which somebody else has advanced by a period."""
        now = seconds_on(self._node.get_clock())
        self._controllers.read(now - PERIOD, max_age=0.0)
        self._cycle(now)

    def _cycle(self, now: float) -> None:
        driver = self.driver
        self._cycles += 1
        driver.step(now)
        stamp = to_time(now)
        self._controllers.publish(stamp)
        if self._fault != "silent":
            self._publish_joints(stamp)
        if self._cycles % _CYCLES_PER_SCALING == 0:
            self._scaling.publish(Float64(data=100.0 * driver.scaling))
        if driver.guard_trips != self._trips_told:
            self._trips_told = driver.guard_trips
            self._trips.publish(UInt32(data=driver.guard_trips))
        if driver.refusal is not None:
            self._node.get_logger().error(driver.refusal, throttle_duration_sec=1.0)
            driver.refusal = None
        self._gripper.step(driver.body.width)

    def _publish_joints(self, stamp: Time) -> None:
        error = 1.0 if self._fault == "absurd" and self._cycles % _ABSURD_EVERY == 0 else 0.0
        self._state.header.stamp = stamp
        self._state.position = (self.driver.body.q[self._alphabetical] + error).tolist()
        self._state.velocity = self.driver.velocity[self._alphabetical].tolist()
        self._states.publish(self._state)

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
            driver.slider = value_types.number(0, 100).checked(name, value) / 100.0
        elif name == "paused":
            driver.set_paused(value_types.SWITCH.checked(name, value))
        elif name == "program_running":
            self._set_program(value_types.SWITCH.checked(name, value))
        elif name == "safety_mode":
            driver.set_safety_mode(round(value_types.number(1, _LAST_SAFETY_MODE).checked(name, value)))
            if self._modes is not None:
                self._modes.publish(self._mode_type(mode=driver.safety_mode))
        elif name == "jog" and value and (joints := value_types.JOINTS.checked(name, value)):
            driver.jog(finite_vector(joints, len(self._names), "jog"))
        elif name == "active_controller":
            driver.choose(value)
        elif name == "delivery_jitter":
            driver.delivery.jitter = _DELAY.checked(name, value)
        elif name == "delivery_gap":
            driver.delivery.block(driver.time + _DELAY.checked(name, value))
        elif name == "fault":
            if value not in FAULTS:
                raise InputError(f"the fault '{value}' is unknown; {choices(str(value), FAULTS)}")
            self._fault = value
            driver.blocked = value == "blocked"

    def _set_program(self, running: bool) -> None:
        """Like the real driver, it says nothing before the first play."""
        self.driver.set_program(running)
        self._has_played = self._has_played or running
        if self._has_played:
            self._program.publish(Bool(data=running))


def run(config: str | None, physics: bool, ros_arguments: list[str], model: Mapping[str, Any] | None = None) -> None:
    """`config` gives the model, its place and its first joints, as it does to the controller in this namespace.

    `model` are parameters that override it. With physics, `lab` has its table, belt and can.
    """
    with ros_running(ros_arguments) as interrupted:
        node = Node("ur5e_sim")
        settings = load_config(config, namespace=node.get_namespace()) if config else Settings()
        cell = Workcell.from_settings(settings.updated(model or {}, "the command line"))
        log_warnings(node, warnings_about(cell))
        robot = SimulatedRobot(node, cell, _body(cell, physics))
        node.get_logger().info(f"simulating {'with MuJoCo' if physics else 'kinematically'} at {1 / PERIOD:g} Hz")
        robot.run(interrupted.is_set)


def _body(cell: Workcell, physics: bool) -> Body:
    if not physics:
        return KinematicBody(cell.initial_joints())
    from ur5e_ik.sim.can_cell import CAN_PLACE
    from ur5e_ik.sim.physics import PhysicalBody

    return PhysicalBody(cell, CAN_PLACE if cell.settings.mount == load_config("lab").mount else None)
