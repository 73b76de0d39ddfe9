"""Asks ros2_control which controllers are active, so that the status can say how to activate ours."""

import math
import time
from typing import Any

from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.errors import Error
from ur5e_ik.ros.node.activation import Steps, activate_stream_controller, rivals_of
from ur5e_ik.ros.polling import optional_interface
from ur5e_ik.safety.robot_monitor import activation_advice
from ur5e_ik.scene.workcell import Workcell

_POLL_SECONDS = 0.5
_ANSWER_SECONDS = 3.0
# On play, the driver reactivates the controllers that it stopped. Switching before it has would make that fail.
_DRIVER_SECONDS = 2.0


class ControllerManager:
    """A client that never waits. Without controller_manager_msgs, it can only guess at its advice."""

    def __init__(self, node: Node, cell: Workcell) -> None:
        self._node = node
        self._cell = cell
        self._settings = cell.settings
        self._name = cell.settings.robot_controller()
        self._list_type = optional_interface("controller_manager_msgs.srv", "ListControllers")
        self._lister = None
        if self._list_type is not None:
            self._lister = node.create_client(self._list_type, f"{self._settings.controller_manager}/list_controllers")
        self._controllers: dict[str, Any] | None = None  # each one's ControllerState; None while that is not known
        self._answer: Future | None = None
        self._asked_at = -math.inf

        self._activates = self._settings.output == "stream_controller" and self._settings.activate_controller
        self._activation: Steps | None = None
        self._has_been_active = False
        self._failure: str | None = None
        self._switchable_since = math.inf

    def problem(self, is_active: bool | None, has_listener: bool) -> str | None:
        """Why the robot's controller cannot take commands. `is_active` is what its own reports show, if it has any."""
        if is_active and has_listener:
            return None
        if self._failure:
            return self._failure
        if self._activation is not None or self._is_activation_due():
            return f"activating {self._name}, as soon as the robot's program plays and the arm is still"
        listed = self._controllers and self._controllers.get(self._name)
        if not has_listener:
            return f"no controller listens on {self._settings.commands()}; {self._advice()}"
        if listed and listed.state != "active":
            return f"{self._name} is {listed.state}; {self._advice()}"
        if is_active is False:
            return f"{self._name} reports nothing, so it is not active; {self._advice()}"
        return None

    def tick(self, is_active: bool | None, may_switch: bool) -> None:
        """`may_switch` says that the program plays and the arm is still."""
        if self._lister is None:
            return
        if self._activation is not None:
            self._advance_activation(self._activation)
        elif is_active:
            self._has_been_active = True
            self._failure = None
            self._controllers = None
            self._answer = None
        else:
            self._poll(self._lister)
            self._switchable_since = min(self._switchable_since, time.monotonic()) if may_switch else math.inf
            if may_switch and self._is_activation_due():
                self._begin_activation()

    def _poll(self, lister: Any) -> None:
        waited = time.monotonic() - self._asked_at
        if self._answer is not None and self._answer.done():
            self._controllers = {state.name: state for state in self._answer.result().controller}
            self._answer = None
        elif self._answer is not None and waited > _ANSWER_SECONDS:
            lister.remove_pending_request(self._answer)
            self._answer = None
        elif self._answer is None and waited > _POLL_SECONDS:
            self._asked_at = time.monotonic()
            if lister.service_is_ready():
                self._answer = lister.call_async(self._list_type.Request())
            else:
                # A driver that comes back is a new one, and gets a new try.
                self._controllers = None
                self._failure = None
                self._has_been_active = False

    def _is_activation_due(self) -> bool:
        """Once for each start of the driver. If somebody switches away from our controller later, they mean it."""
        if not self._activates or self._controllers is None or self._failure:
            return False
        listed = self._controllers.get(self._name)
        return listed is None or (listed.state != "active" and not self._has_been_active)

    def _begin_activation(self) -> None:
        assert self._controllers is not None
        has_waited = time.monotonic() - self._switchable_since > _DRIVER_SECONDS
        if has_waited or rivals_of(self._cell, self._controllers):
            self._activation = activate_stream_controller(self._node, self._cell, self._controllers)

    def _advance_activation(self, activation: Steps) -> None:
        try:
            next(activation)
            return
        except StopIteration:
            self._has_been_active = True
        except Error as error:
            self._failure = str(error)
            self._node.get_logger().error(self._failure)
        self._activation = None
        self._controllers = None
        self._answer = None

    def _advice(self) -> str:
        controllers = self._controllers
        is_loaded = controllers is not None and self._name in controllers
        if self._settings.output == "stream_controller" and not is_loaded:
            if not self._activates:
                return "load it, or set activate_controller"
            if self._lister is None:
                return "loading it needs controller_manager_msgs, which is not installed"
            if controllers is None:
                return f"waiting for {self._settings.controller_manager} to answer"
        if controllers is None:
            return activation_advice(self._settings)
        advice = activation_advice(self._settings, rivals_of(self._cell, controllers))
        if is_loaded and controllers[self._name].state != "unconfigured":
            return advice
        return f"load it with: ros2 run controller_manager spawner --inactive {self._name}; then {advice}"
