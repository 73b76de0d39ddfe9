"""Works whichever gripper serves `gripper_action`: the simulator's, or Robotiq's through control_msgs."""

import importlib
import time
from collections.abc import Generator
from typing import Any, NamedTuple

from rclpy.action import ActionClient, get_action_names_and_types
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import Gripper
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Grip
from ur5e_ik.settings import Settings

_CONNECT_SECONDS, _MOTION_SECONDS = 2.0, 10.0
_TYPES = ("ur5e_ik/action/Gripper", "control_msgs/action/ParallelGripperCommand", "control_msgs/action/GripperCommand")


class Gripped(NamedTuple):
    width: float
    holding: bool


# Advanced once a tick until it returns, or raises MoveError. Closing it cancels the gripper's goal.
Gripping = Generator[None, None, Gripped]


class GripperDriver:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self._clients: dict[str, tuple[Any, ActionClient]] = {}

    def grip(self, grip: Grip) -> Gripping:
        name, deadline = (
            self._node.resolve_topic_name(self._settings.gripper_action),
            time.monotonic() + _CONNECT_SECONDS,
        )
        while (connected := self._connect(name)) is None or not connected[1].server_is_ready():
            if connected is None and not self._settings.has_robot():  # as imaginary as the arm
                return Gripped(grip.width, False)
            if time.monotonic() > deadline:
                raise MoveError(
                    Code.GRIPPER_FAULT, f"no gripper serves {name}; start its driver, or set gripper_action"
                )
            yield
        action, client = connected
        deadline = time.monotonic() + _MOTION_SECONDS
        accepted = client.send_goal_async(self._goal(action, grip))
        try:
            if not (handle := (yield from _awaited(accepted, deadline))).accepted:
                raise MoveError(Code.GRIPPER_FAULT, "the gripper rejected the goal; is its controller active?")
            result = (yield from _awaited(handle.get_result_async(), deadline)).result
        except (GeneratorExit, MoveError):
            accepted.add_done_callback(lambda done: done.result().accepted and done.result().cancel_goal_async())
            raise
        return self._gripped(action, result, grip)

    def _connect(self, name: str) -> tuple[Any, ActionClient] | None:
        offered = dict(get_action_names_and_types(self._node)).get(name, [])
        if (kind := next((kind for kind in _TYPES if kind in offered), None)) is None:
            return None
        if kind not in self._clients:
            package, _, action_name = kind.split("/")
            try:
                action = getattr(importlib.import_module(f"{package}.action"), action_name)
            except (ImportError, AttributeError):
                raise MoveError(Code.GRIPPER_FAULT, f"the gripper needs {kind}, which is not installed") from None
            self._clients[kind] = action, ActionClient(self._node, action, name)
        return self._clients[kind]

    def _goal(self, action: Any, grip: Grip) -> Any:
        if action is Gripper:
            return Gripper.Goal(width=grip.width, force=grip.force)
        settings, goal = self._settings, action.Goal()
        position = settings.gripper_closed_position * (1.0 - grip.width / settings.gripper_stroke)
        if hasattr(goal.command, "max_effort"):
            goal.command.position, goal.command.max_effort = position, grip.force
        else:
            goal.command.name, goal.command.position = [settings.gripper_joint], [position]
            goal.command.effort = [grip.force]
        return goal

    def _gripped(self, action: Any, result: Any, grip: Grip) -> Gripped:
        if action is Gripper:
            if result.error_code:
                raise MoveError(Code.GRIPPER_FAULT, f"the gripper failed: {result.message}")
            return Gripped(result.width, result.holding)
        positions = result.state.position if hasattr(result, "state") else [result.position]
        if not (positions and (result.reached_goal or result.stalled)):
            raise MoveError(Code.GRIPPER_FAULT, "the gripper gave up before it reached its goal or an object")
        stroke = self._settings.gripper_stroke
        width = min(max(stroke * (1.0 - positions[0] / self._settings.gripper_closed_position), 0.0), stroke)
        return Gripped(width, result.stalled and width > grip.width + 0.002)


def _awaited(future: Future, deadline: float) -> Generator[None, None, Any]:
    while not future.done():
        if time.monotonic() > deadline:
            raise MoveError(Code.GRIPPER_FAULT, f"the gripper did not finish within {_MOTION_SECONDS:g} s")
        yield
    return future.result()
