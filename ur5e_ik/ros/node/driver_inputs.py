"""Reads what the robot's driver publishes: joints, speed scaling, the program's state and the safety mode."""

import itertools
import math
import threading
import time
from typing import NamedTuple

from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64

from ur5e_ik.control.joint_merger import JointMerger
from ur5e_ik.control.outputs.output import Slider
from ur5e_ik.control.outputs.position_output import RobotMotion
from ur5e_ik.control.outputs.stream_player import MIN_SCALING
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription, lossy, optional_interface
from ur5e_ik.ros.tick_messages import read_joint_positions
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.workcell import Workcell

# Deep enough that the arm's 500 Hz do not push out a slow lift's message between two ticks.
_JOINT_QOS = lossy(64)
_SCALING_QOS = lossy(5)
# The driver publishes the speed scaling at 100 Hz, so a change is on average this much older than its message.
_HALF_SCALING_PERIOD = 0.005  # s
# For the states that are published only when they change.
_CHANGES_QOS = QoSProfile(depth=10, durability=LATCHED.durability)


class Stamp(NamedTuple):
    """A reading of the driver's clock."""

    time: float  # s; a message's stamp
    age: float  # s since that message arrived


class DriverInputs:
    """Polled subscriptions to the driver's topics, and the last that each has said."""

    def __init__(self, node: Node, cell: Workcell) -> None:
        settings = cell.settings
        self.last_stamp: Stamp | None = None  # of the arm's joints, if any have come in this tick
        self.last_arrival: float | None = None  # of the arm's joints, in s on the monotonic clock

        self._names = cell.joint_names_on_the_wire()
        self._joint_states = PolledSubscription(node, JointState, settings.joint_states_topic, _JOINT_QOS)
        unbounded = set(itertools.compress(self._names, unbounded_joints(cell.multibody)))
        self._merger = JointMerger(self._names, settings.feedback_timeout * settings.rate, unbounded)
        self._joint_lock = threading.Lock()  # The position output's thread reads the joints too.

        self._scalings = PolledSubscription(node, Float64, settings.speed_scaling_topic, _SCALING_QOS)
        self._scaling = 1.0
        self._has_scaling = False

        self._program_states = PolledSubscription(node, Bool, settings.program_topic, _CHANGES_QOS)
        self._program_running: bool | None = None

        self._safety_modes: PolledSubscription | None = None
        mode_type = optional_interface("ur_dashboard_msgs.msg", "SafetyMode")
        if mode_type is not None:
            self._safety_modes = PolledSubscription(node, mode_type, settings.safety_mode_topic, _CHANGES_QOS)
        self._safety_mode: int | None = None

    def read(self) -> RobotState:
        """The robot's state at this tick. Call it once a tick."""
        self._take_program_state()
        self._take_safety_mode()
        with self._joint_lock:
            self.last_stamp = None
            self._take_joint_states()
            merged = self._merger.tick()
            velocities = self._merger.velocities()
        return RobotState(
            joints=merged.positions,
            missing_joints=merged.missing,
            program_running=self._program_running,
            safety_mode=self._safety_mode,
            velocities=velocities,
        )

    def read_slider(self) -> Slider:
        """The newest speed scaling. A driver that sends none counts as running at full speed."""
        age = 0.0
        for _ in range(_SCALING_QOS.depth):
            taken = self._scalings.take_raw()
            if taken is None:
                break
            self._has_scaling = True
            fraction = self._scalings.reader(taken.message).float64() / 100.0  # It comes in percent.
            scaling = min(fraction, 1.0) if fraction >= MIN_SCALING else 0.0
            if math.isfinite(fraction) and scaling != self._scaling:
                self._scaling = scaling
                age = taken.age + _HALF_SCALING_PERIOD
        return Slider(self._scaling, age, self._has_scaling)

    def read_motion(self) -> RobotMotion:
        """The newest measurement of the joints. Any thread may ask."""
        with self._joint_lock:
            self._take_joint_states()
            return RobotMotion(self._merger.positions(), self._merger.velocities())

    def _take_program_state(self) -> None:
        """Take one change a tick, so that a stop is seen even if play followed at once."""
        taken = self._program_states.take_raw()
        if not self._program_states.has_publisher():
            self._program_running = None  # What a driver said does not outlast it: the next one may say nothing.
        elif taken is not None:
            self._program_running = self._program_states.decode(taken.message).data

    def _take_safety_mode(self) -> None:
        """By the same rules as the program's state."""
        if self._safety_modes is None:
            return
        taken = self._safety_modes.take_raw()
        if not self._safety_modes.has_publisher():
            self._safety_mode = None
        elif taken is not None:
            self._safety_mode = self._safety_modes.decode(taken.message).mode

    def _take_joint_states(self) -> None:
        """Give the merger each joint's newest position. Only as many messages are decoded as that takes."""
        wanted = set(self._names)
        for data, age in reversed(self._joint_states.take_all_raw()):
            stamp, names, positions = read_joint_positions(self._joint_states.reader(data))
            is_stamped = stamp != 0.0
            measured_at = stamp if is_stamped else time.time() - age
            found = self._merger.add(names, positions, measured_at, wanted)
            # The last joint is the arm's own. An earlier one may be a lift's, with another driver and clock.
            if is_stamped and self._names[-1] in found:
                self.last_stamp = Stamp(stamp, age)
                self.last_arrival = time.monotonic() - age
            wanted -= found
            if not wanted:
                break
