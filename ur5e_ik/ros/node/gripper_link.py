"""The way to the action that `gripper_action` names, of whichever type it turns out to be."""

import math
from typing import Any

from rclpy.action import ActionClient
from rclpy.node import Node

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.model.finger_linkage import linkage_of
from ur5e_ik.ros.polling import action_client, optional_interface
from ur5e_ik.settings import Settings

OWN_ACTION_TYPE = "ur5e_ik/action/Gripper"
ACTION_TYPES = (OWN_ACTION_TYPE, "control_msgs/action/ParallelGripperCommand", "control_msgs/action/GripperCommand")

CONNECT_SECONDS = 2.0  # for the action to be found, or to answer a goal
_LOOKUP_SECONDS = 0.5  # for which what the ROS graph said will do, since asking it is slow


def action_type(name: str) -> Any:
    """The class of one of `ACTION_TYPES`, or None if it is not installed."""
    package, _, action = name.split("/")
    return optional_interface(f"{package}.action", action)


def joint_names(settings: Settings) -> list[str]:
    """What the gripper's joint may be called, in order of preference: the bare name may be another arm's gripper."""
    return [settings.joint_prefix + settings.gripper_joint, settings.gripper_joint]


def width_topic(settings: Settings) -> str:
    """Where a gripper that serves our own action, and so has no joint, tells its width."""
    return f"{settings.gripper_action}/width"


class GripperLink:
    """Finds the gripper's action, and makes goals for it. `now` is its clock in s, which counts ticks."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.node = node
        self.settings = settings
        self.name = node.resolve_topic_name(settings.gripper_action)
        self.linkage = linkage_of(settings.gripper_stroke, settings.gripper_closed_position)
        self.now = 0.0
        self._clients: dict[str, tuple[Any, ActionClient]] = {}
        self._kind: str | None = None
        self._looked_up_at = -math.inf

    def tick(self) -> None:
        self.now += 1.0 / self.settings.rate

    def kind(self) -> str | None:
        """Which of `ACTION_TYPES` was served a moment ago, if any."""
        return self._look_up() if self.now - self._looked_up_at > _LOOKUP_SECONDS else self._kind

    def is_imaginary(self) -> bool:
        """Whether there is neither a robot nor a gripper."""
        return not self.settings.has_robot() and self.kind() is None

    def connect(self) -> tuple[Any, ActionClient] | None:
        """The action's type and a client of it, or None if no such action is known. Raises MoveError."""
        kind = self._look_up()
        if kind is None:
            return None
        if kind not in self._clients:
            action = action_type(kind)
            if action is None:
                raise MoveError(Code.GRIPPER_FAULT, f"the gripper needs {kind}, which is not installed")
            self._clients[kind] = action, action_client(self.node, action, self.name)
        return self._clients[kind]

    def absence(self) -> MoveError:
        """The error to raise when no gripper has answered in time."""
        return MoveError(Code.GRIPPER_FAULT, f"no gripper serves {self.name}; start its driver, or set gripper_action")

    def joint_goal(self, action: Any, position: float, force: float) -> Any:
        """A goal of either control_msgs action, for a position of the gripper's joint and a force in N."""
        goal = action.Goal()
        if hasattr(goal.command, "max_effort"):
            goal.command.position = position
            goal.command.max_effort = force
        else:
            goal.command.name = [self.settings.gripper_joint]
            goal.command.position = [position]
            goal.command.effort = [force]
        return goal

    def _look_up(self) -> str | None:
        # By its feedback topic, since rclpy's `get_action_names_and_types` leaks memory at each call.
        feedback_types = dict(self.node.get_topic_names_and_types()).get(f"{self.name}/_action/feedback", [])
        self._kind = next((kind for kind in ACTION_TYPES if f"{kind}_FeedbackMessage" in feedback_types), None)
        self._looked_up_at = self.now
        return self._kind
