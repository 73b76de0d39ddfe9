"""What the robot's driver publishes, read once a tick."""

import math

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64

from ur5e_ik.motion.cell import Cell
from ur5e_ik.ros.convert import joints_in
from ur5e_ik.ros.topics import LATCHED, Inbox
from ur5e_ik.safety.feedback import Report

# Other publishers may share the topic, and at depth 1 would hide the arm's message.
_JOINT_QUEUE = 5
_LEAST_SCALE = 1e-3


class RobotTopics:
    """A driver that sends no speed scaling or program state counts as running at full speed."""

    def __init__(self, node: Node, cell: Cell, commands: Publisher) -> None:
        settings, lossy = cell.settings, ReliabilityPolicy.BEST_EFFORT
        self._names, self._commands = cell.joint_names_on_the_wire(), commands
        self._joints = Inbox(
            node, JointState, settings.joint_states_topic, QoSProfile(depth=_JOINT_QUEUE, reliability=lossy)
        )
        self._scaling = Inbox(node, Float64, settings.speed_scaling_topic, QoSProfile(depth=1, reliability=lossy))
        self._program = Inbox(node, Bool, settings.program_topic, QoSProfile(depth=10, durability=LATCHED.durability))
        self.speed_scale, self._running = 1.0, True

    def read(self, late: bool) -> Report:
        if (taken := self._scaling.take()) and math.isfinite(percent := taken[0].data):
            self.speed_scale = min(percent / 100.0, 1.0) if percent / 100.0 >= _LEAST_SCALE else 0.0
        # One change a tick, so that a stop is seen even if play followed at once.
        if taken := self._program.take():
            self._running = taken[0].data
        return Report(self._newest_joints(), self._running, self._commands.get_subscription_count() > 0, late)

    def _newest_joints(self) -> np.ndarray | None:
        messages = [taken[0] for _ in range(_JOINT_QUEUE) if (taken := self._joints.take())]
        for message in reversed(messages):
            if positions := joints_in(message, self._names):
                return np.array(positions)
        return None
