"""The simulated robot as a node, with the topics of the UR driver. Its parameters are the pendant and the faults."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, String, UInt32

from ur5e_ik.errors import InputError, choices
from ur5e_ik.motion.actions import DIGITAL_PINS
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.ros.convert import seconds_on, to_time
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.node.parameters import log_warnings
from ur5e_ik.ros.polling import advertise, optional_interface
from ur5e_ik.ros.process import ros_running
from ur5e_ik.ros.socket_buffers import large_receive_buffers
from ur5e_ik.safety import safety_modes
from ur5e_ik.scene.plausibility import warnings_about
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config, value_types
from ur5e_ik.sim.can_cell import CAN_PLACE
from ur5e_ik.sim.controller_topics import ControllerTopics, ManagerServices
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.delivery import DEFAULT_JITTER
from ur5e_ik.sim.driver import ANY, Body, Driver, KinematicBody
from ur5e_ik.sim.gripper_server import GripperServer
from ur5e_ik.sim.io_server import IoServer
from ur5e_ik.sim.parameters import Declaration, declare_parameters
from ur5e_ik.sim.sensor_topics import SensorTopics

FAULTS = ("none", "silent", "blocked", "absurd")
_PARAMETERS = {
    "speed_slider": Declaration(100.0, "The pendant's speed slider, in percent."),
    "paused": Declaration(False, "Whether the program is paused on the pendant."),
    "program_running": Declaration(
        True, "Whether the program is playing or stopped. Start with false for a robot that has never played."
    ),
    "safety_mode": Declaration(
        safety_modes.NORMAL,
        "The robot's safety mode: 1 is normal, 3 a protective stop, 5 a safeguard stop, and 7 an emergency stop.",
    ),
    "jog": Declaration([], "Setting it puts the arm at these joints, while the program is stopped."),
    "digital_inputs": Declaration([], "The digital inputs with these numbers are high, and the others low."),
    "active_controller": Declaration(
        ANY, "The active controller: a controller's name, none, or any for whichever was last sent a command."
    ),
    "delivery_jitter": Declaration(DEFAULT_JITTER, "Each command is delayed at random by up to this long, in s."),
    "delivery_gap": Declaration(0.0, "Setting it holds all commands back once for this long, in s."),
    "fault": Declaration(
        "none",
        "The fault to simulate. With silent there are no joint states, with blocked the arm does not move, and with "
        "absurd some single joint states are wrong.",
    ),
}
_PERCENT = value_types.number(0, 100)
_DELAY = value_types.number(0, 10)  # s
_PINS = value_types.one_or_more(value_types.integer(0, DIGITAL_PINS - 1))
_SAFETY_MODE = value_types.number(1, 13)  # the range of ur_dashboard_msgs/SafetyMode

_CYCLES_PER_SPIN = 10  # between turns of the executor, which serves parameters, services and the gripper
_CALLBACKS_PER_SPIN = 2
_CYCLES_PER_SCALING = 5  # between messages of the speed scaling
_CYCLES_PER_ABSURD_STATE = 23
_ABSURD_ERROR = 1.0  # rad
_LOG_SECONDS = 1.0  # between two refusals in the log
_MAX_CATCH_UP = 0.15  # s; the cycles of a longer delay are dropped
_MAX_SLEEP = 2.0 * PERIOD  # s, in case the wall clock is set back


class SimulatedRobot:
    """A `Driver` with its topics, services and parameters. `run` runs it in real time, `step` in simulated time."""

    def __init__(
        self, node: Node, cell: Workcell, body: Body, after_cycle: Callable[[Time], None] | None = None
    ) -> None:
        """`after_cycle` is called with the stamp of each cycle, for what else is published."""
        settings = cell.settings
        self.driver = Driver(body)
        self._node = node
        self._after_cycle = after_cycle
        self._names = cell.joint_names_on_the_wire()
        self._fault = "none"
        self._cycles = 0
        self._published_guard_trips: int | None = None
        self._has_played = False

        # The real driver lists its joints in alphabetical order.
        self._alphabetical_order = np.argsort(self._names)
        self._joint_state = JointState(name=sorted(self._names))
        self._joint_publisher = advertise(node, JointState, settings.joint_states_topic)
        self._scaling_publisher = advertise(node, Float64, settings.speed_scaling_topic)
        self._program_publisher = advertise(node, Bool, settings.program_topic, LATCHED)
        self._guard_trip_publisher = advertise(node, UInt32, "~/guard_trips", LATCHED)
        self._safety_mode_type = optional_interface("ur_dashboard_msgs.msg", "SafetyMode")
        self._safety_mode_publisher = None
        if self._safety_mode_type is not None:
            self._safety_mode_publisher = advertise(node, self._safety_mode_type, settings.safety_mode_topic, LATCHED)
        advertise(node, String, "robot_description", LATCHED).publish(String(data=cell.urdf()))

        self._controllers = ControllerTopics(node, self.driver, self._names)
        self._manager = ManagerServices(node, self.driver, self._names)
        self._gripper = GripperServer(node, settings, self.driver.fingers)
        self.io = IoServer(node, settings, self.driver)
        self._sensor_topics = SensorTopics(node, cell, body)
        declare_parameters(node, _PARAMETERS, self._apply_parameter)

    def run(self, is_over: Callable[[], bool]) -> None:
        """Run in real time until `is_over`.

        After a delay of this process it catches up: each cycle keeps its proper time, and gets the commands that had
        arrived by then. Otherwise, our own delays would look like steps in the commands.
        """
        with SingleThreadedExecutor() as executor:
            executor.add_node(self._node)
            due = time.time()
            while not is_over():
                self._controllers.read(time.time(), _MAX_CATCH_UP)
                self._cycle(due)
                if self._cycles % _CYCLES_PER_SPIN == 0:
                    for _ in range(_CALLBACKS_PER_SPIN):
                        executor.spin_once(0.0)
                now = time.time()
                due = min(max(due + PERIOD, now - _MAX_CATCH_UP), now + _MAX_SLEEP)
                time.sleep(max(due - now, 0.0))

    def step(self) -> None:
        """Run one cycle, at the time on the node's clock, which the caller has advanced by a period."""
        now = seconds_on(self._node.get_clock())
        self._controllers.read(now - PERIOD, max_age=0.0)
        self._cycle(now)

    def _cycle(self, now: float) -> None:
        """Step the driver, and publish what is due."""
        driver = self.driver
        self._cycles += 1
        driver.step(now)
        stamp = to_time(now)
        self._controllers.publish(stamp)
        if self._fault != "silent":
            self._publish_joints(stamp)
        if self._cycles % _CYCLES_PER_SCALING == 0:
            self._scaling_publisher.publish(Float64(data=100.0 * driver.scaling))
        if driver.guard_trips != self._published_guard_trips:
            self._published_guard_trips = driver.guard_trips
            self._guard_trip_publisher.publish(UInt32(data=driver.guard_trips))
        if driver.refusal is not None:
            self._node.get_logger().error(driver.refusal, throttle_duration_sec=_LOG_SECONDS)
            driver.refusal = None
        self._gripper.step(driver.body.width)
        self.io.step()
        self._sensor_topics.step(stamp, self.io.payload)
        if self._after_cycle is not None:
            self._after_cycle(stamp)

    def _publish_joints(self, stamp: Time) -> None:
        is_absurd = self._fault == "absurd" and self._cycles % _CYCLES_PER_ABSURD_STATE == 0
        error = _ABSURD_ERROR if is_absurd else 0.0
        message = self._joint_state
        message.header.stamp = stamp
        message.position = (self.driver.body.q[self._alphabetical_order] + error).tolist()
        message.velocity = self.driver.velocity[self._alphabetical_order].tolist()
        self._joint_publisher.publish(message)

    def _apply_parameter(self, name: str, value: Any) -> None:
        """Raises Error for a value that is malformed, or that the robot refuses in its present state."""
        driver = self.driver
        if name == "speed_slider":
            driver.slider = _PERCENT.checked(name, value) / 100.0
        elif name == "paused":
            driver.set_paused(value_types.SWITCH.checked(name, value))
        elif name == "program_running":
            self._set_program(value_types.SWITCH.checked(name, value))
        elif name == "safety_mode":
            self._set_safety_mode(round(_SAFETY_MODE.checked(name, value)))
        elif name == "jog":
            self._jog(value)
        elif name == "digital_inputs":
            self.io.set_high_inputs(_PINS.checked(name, [] if value is None else value))
        elif name == "active_controller":
            driver.choose(value)
        elif name == "delivery_jitter":
            driver.delivery.jitter = _DELAY.checked(name, value)
        elif name == "delivery_gap":
            driver.delivery.block(driver.time + _DELAY.checked(name, value))
        elif name == "fault":
            self._set_fault(value)

    def _set_program(self, running: bool) -> None:
        """Play or stop. Like the real driver, this publishes nothing before the first play."""
        self.driver.set_program(running)
        if running:
            self._has_played = True
        if self._has_played:
            self._program_publisher.publish(Bool(data=running))

    def _set_safety_mode(self, mode: int) -> None:
        self.driver.set_safety_mode(mode)
        if self._safety_mode_publisher is not None:
            self._safety_mode_publisher.publish(self._safety_mode_type(mode=mode))

    def _jog(self, value: Any) -> None:
        """An empty value, which is the default, moves nothing."""
        if not value:
            return
        joints = value_types.JOINTS.checked("jog", value)
        if joints:
            self.driver.jog(finite_vector(joints, len(self._names), "jog"))

    def _set_fault(self, fault: Any) -> None:
        if fault not in FAULTS:
            raise InputError(f"the fault '{fault}' is unknown; {choices(str(fault), FAULTS)}")
        self._fault = fault
        self.driver.blocked = fault == "blocked"


def run(
    config: str | None,
    physics: bool,
    ros_arguments: list[str],
    model: Mapping[str, Any] | None = None,
    peg: bool = False,
) -> None:
    """Run the simulator's node until a stop signal.

    `config` gives the robot's model, its mount and its first joints, as it does to the controller in this namespace.
    `model` are parameters that override it. With `physics`, an arm mounted as in `lab` has the table, belt and can.
    With `peg` there is physics too, and in place of those a peg on the flange and a plate with a hole.
    """
    with ros_running(ros_arguments) as interrupted:
        with large_receive_buffers():
            node = Node("ur5e_sim")
        settings = load_config(config, namespace=node.get_namespace()) if config else Settings()
        cell = Workcell.from_settings(settings.updated(model or {}, "the command line"))
        log_warnings(node, warnings_about(cell))
        if physics or peg:
            robot = _physical_robot(node, cell, peg)
        else:
            robot = SimulatedRobot(node, cell, KinematicBody(cell.initial_joints()))
        method = "with MuJoCo" if physics or peg else "kinematically"
        node.get_logger().info(f"simulating {method} at {1 / PERIOD:g} Hz")
        robot.run(interrupted.is_set)


def _physical_robot(node: Node, cell: Workcell, peg: bool) -> SimulatedRobot:
    if cell.hands:
        raise cell.settings.error("hands", "the scenes in MuJoCo have one arm; leave out --physics and --peg")
    # Imported only now, since MuJoCo is optional. The first says so if it is missing.
    from ur5e_ik.sim.physics import PhysicalBody

    if peg:
        from ur5e_ik.sim.peg_cell import HOLE, PegBody

        peg_body = PegBody(cell)
        hole = Declaration(list(HOLE), "The centre of the hole's mouth is here, in m in the frame world.")
        declare_parameters(node, {"hole": hole}, lambda name, value: peg_body.place_hole(finite_vector(value, 3, name)))
        return SimulatedRobot(node, cell, peg_body)
    if cell.settings.mount != load_config("lab").mount:
        return SimulatedRobot(node, cell, PhysicalBody(cell))
    from ur5e_ik.sim.can_topics import CanTopics

    body = PhysicalBody(cell, CAN_PLACE)
    return SimulatedRobot(node, cell, body, CanTopics(node, body).step)
