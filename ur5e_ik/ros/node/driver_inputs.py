"""What the robot's driver publishes."""

import itertools
import math
import threading
import time

from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64

from ur5e_ik.control.joint_merger import JointMerger
from ur5e_ik.control.outputs.output import Slider
from ur5e_ik.control.outputs.position_output import RobotMotion
from ur5e_ik.control.outputs.stream_player import MIN_SCALING
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.ros.convert import seconds
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription, lossy, optional_interface
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.workcell import Workcell

# Deep enough that the arm's 500 Hz do not push out a slow lift's message between two ticks.
_JOINT_QUEUE = 64
_SCALING_QUEUE = 5
_HALF_SCALING_PERIOD = 0.005  # s; the driver publishes it at 100 Hz
_CHANGES = QoSProfile(depth=10, durability=LATCHED.durability)


class DriverInputs:
    """Reads them when asked. A driver that sends no speed scaling counts as running at full speed."""

    def __init__(self, node: Node, cell: Workcell) -> None:
        settings = cell.settings
        self.last_stamp: tuple[float, float] | None = None  # of the arm's joints in this tick, and their age; s
        self.last_arrival: float | None = None  # of the arm's joints, in s on the monotonic clock
        self._names = cell.joint_names_on_the_wire()
        self._joint_states = PolledSubscription(node, JointState, settings.joint_states_topic, lossy(_JOINT_QUEUE))
        unbounded = set(itertools.compress(self._names, unbounded_joints(cell.multibody)))
        self._merger = JointMerger(self._names, settings.feedback_timeout * settings.rate, unbounded)
        self._lock = threading.Lock()
        self._scalings = PolledSubscription(node, Float64, settings.speed_scaling_topic, lossy(_SCALING_QUEUE))
        self._scaling = 1.0
        self._has_scaling = False
        self._programs = PolledSubscription(node, Bool, settings.program_topic, _CHANGES)
        self._program_running: bool | None = None
        mode_type = optional_interface("ur_dashboard_msgs.msg", "SafetyMode")
        self._safety_modes = (
            None if mode_type is None else PolledSubscription(node, mode_type, settings.safety_mode_topic, _CHANGES)
        )
        self._safety_mode: int | None = None

    def read(self) -> RobotState:
        """Call it once a tick."""
        # One change a tick, so that a stop is seen even if play followed at once.
        if taken := self._programs.take():
            self._program_running = taken[0].data
        if self._safety_modes is not None and (taken := self._safety_modes.take()):
            self._safety_mode = taken[0].mode
        # What a driver said does not outlast it: the next one may say nothing.
        if not self._programs.has_publisher():
            self._program_running = None
        if self._safety_modes is not None and not self._safety_modes.has_publisher():
            self._safety_mode = None
        with self._lock:
            self.last_stamp = None
            self._take_joint_states()
            joints, missing = self._merger.tick()
        return RobotState(joints, missing, self._program_running, self._safety_mode)

    def read_slider(self) -> Slider:
        age = 0.0
        for _ in range(_SCALING_QUEUE):
            if not (taken := self._scalings.take()):
                break
            self._has_scaling = True
            fraction = taken[0].data / 100.0
            scaling = min(fraction, 1.0) if fraction >= MIN_SCALING else 0.0
            if math.isfinite(fraction) and scaling != self._scaling:
                self._scaling = scaling
                age = taken[1] + _HALF_SCALING_PERIOD
        return Slider(self._scaling, age, self._has_scaling)

    def read_motion(self) -> RobotMotion:
        """The newest measurement. Any thread may ask."""
        with self._lock:
            self._take_joint_states()
            return RobotMotion(self._merger.positions(), self._merger.velocities())

    def _take_joint_states(self) -> None:
        """Newest first, and only as many are decoded as it takes to find every joint."""
        arrived = self._joint_states.take_all_raw()
        wanted = set(self._names)
        while arrived and wanted:
            data, age = arrived.pop()
            message = self._joint_states.decode(data)
            stamp = seconds(message.header.stamp)
            found = self._merger.add(message.name, message.position, stamp or time.time() - age, wanted)
            wanted -= found
            if stamp and self._names[-1] in found:
                self.last_stamp = stamp, age
                self.last_arrival = time.monotonic() - age
