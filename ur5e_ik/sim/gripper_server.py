"""The simulated gripper as ROS sees it: an action, and a joint on `joint_states`."""

from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from ur5e_ik.action import Gripper
from ur5e_ik.errors import ConfigError, choices
from ur5e_ik.model.finger_linkage import linkage_of
from ur5e_ik.ros.convert import stamp_on
from ur5e_ik.ros.node.gripper_link import ACTION_TYPES, action_type, width_topic
from ur5e_ik.ros.polling import advertise
from ur5e_ik.settings import Settings
from ur5e_ik.sim.fingers import Fingers
from ur5e_ik.sim.gripper_actions import FingerAction, OwnAction, RobotiqAction

_CYCLES_PER_STATE = 5  # of the robot, between two joint states of the gripper
_POSITION_STEPS = 227  # in which Robotiq's driver reports the joint's range


class GripperServer:
    """The driver of the simulated gripper. It serves `gripper_action`, with the type that `gripper_type` names.

    With Robotiq's types, the gripper's joint comes in a message of its own, with no velocity. Our own action needs no
    joint, so then `joint_states` holds the arm alone, and the width comes on a topic beside the action.
    """

    def __init__(self, node: Node, settings: Settings, fingers: Fingers) -> None:
        self._clock = node.get_clock()
        self._linkage = linkage_of(settings.gripper_stroke, settings.gripper_closed_position)
        self._action: FingerAction
        self._states: Publisher | None = None
        self._widths: Publisher | None = None
        action = _declare_action_type(node)
        if action is Gripper:
            self._action = OwnAction(node, settings.gripper_action, fingers)
            self._widths = advertise(node, Float64, width_topic(settings))
        else:
            self._action = RobotiqAction(node, action, settings.gripper_action, fingers, self._linkage)
            self._states = advertise(node, JointState, settings.joint_states_topic)
        prefix = settings.joint_prefix
        self._state = JointState(name=[prefix + settings.gripper_joint.removeprefix(prefix)])
        self._cycles = 0

    def step(self, width: float) -> None:
        """Call after each cycle of the robot, with the measured width in m."""
        self._action.step(width)
        self._cycles += 1
        if self._cycles % _CYCLES_PER_STATE != 0:
            return
        if self._widths is not None:
            self._widths.publish(Float64(data=max(float(width), 0.0)))
        if self._states is not None:
            resolution = self._linkage.closed_position / _POSITION_STEPS
            self._state.header.stamp = stamp_on(self._clock)
            self._state.position = [resolution * round(self._linkage.position(width) / resolution)]
            self._states.publish(self._state)


def _declare_action_type(node: Node) -> Any:
    """Declare the parameter `gripper_type`, and return the action type that it names."""
    types = {name.rpartition("/")[2]: name for name in ACTION_TYPES}
    descriptor = ParameterDescriptor(
        description=f"The type of the gripper's action is one of {', '.join(types)}.",
        read_only=True,
        dynamic_typing=True,
    )
    chosen = str(node.declare_parameter("gripper_type", "Gripper", descriptor).value)
    if chosen not in types:
        raise ConfigError(f"the simulator's gripper_type '{chosen:.80}' is unknown; {choices(chosen, types)}")
    action = action_type(types[chosen])
    if action is None:
        raise ConfigError(f"the simulator's gripper_type needs {types[chosen]}, which is not installed")
    return action
