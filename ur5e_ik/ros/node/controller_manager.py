"""Asks ros2_control which controllers are active, so that the status can say how to activate ours."""

import math
import time
from typing import Any

from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.errors import Error, WaitTimeoutError
from ur5e_ik.ros.node.activation import Steps, activate_stream_controller, rivals_of
from ur5e_ik.ros.polling import optional_interface
from ur5e_ik.safety.robot_monitor import activation_advice
from ur5e_ik.scene.workcell import Workcell

_POLL_SECONDS = 0.5  # between requests for the list of controllers
_ANSWER_SECONDS = 3.0  # after which such a request is given up
# On play, the driver reactivates the controllers that it stopped. Switching before it has would make that fail.
_REACTIVATION_SECONDS = 2.0
# Of an activation that got no answer. DDS drops the answer to a client that the server has not yet discovered.
_MAX_REPEATS = 2


class ControllerManager:
    """A client of ros2_control's controller manager, which never waits for an answer.

    While our controller is not known to be active, it polls the list of controllers. If that is the stream controller,
    it also activates it. Without controller_manager_msgs it does neither, and can only give general advice.
    """

    def __init__(self, node: Node, cell: Workcell) -> None:
        self._node = node
        self._cell = cell
        self._settings = cell.settings
        self._name = cell.settings.robot_controller()
        self._list_type = optional_interface("controller_manager_msgs.srv", "ListControllers")
        self._list_client: Client | None = None
        if self._list_type is not None:
            service = f"{self._settings.controller_manager}/list_controllers"
            self._list_client = node.create_client(self._list_type, service)
        self._controllers: dict[str, Any] | None = None  # each one's ControllerState; None while that is not known
        self._answer: Future | None = None  # to the request that is under way
        self._asked_at = -math.inf  # s on the monotonic clock

        self._should_activate = self._settings.output == "stream_controller" and self._settings.activate_controller
        self._activation: Steps | None = None  # while one is under way
        self._has_been_active = False  # since the driver started
        self._failure: str | None = None  # why the activation failed
        self._repeats = 0  # of the activation, since the driver started
        self._switchable_since = math.inf  # s on the monotonic clock; since when `may_switch` has held

    def problem(self, is_active: bool | None, has_listener: bool) -> str | None:
        """Why the robot's controller cannot take commands. `is_active` is what its own reports show, if it has any."""
        if is_active and has_listener:
            return None
        if self._failure:
            return self._failure
        if self._activation is not None or self._is_activation_due():
            return f"activating {self._name}, as soon as the robot's program plays and the arm is still"
        if not has_listener:
            return f"no controller listens on {self._settings.resolved_command_topic()}; {self._advice()}"
        listed = self._listed_state()
        if listed is not None and listed != "active":
            return f"{self._name} is {listed}; {self._advice()}"
        if is_active is False:
            return f"{self._name} reports nothing, so it is not active; {self._advice()}"
        return None

    def tick(self, is_active: bool | None, may_switch: bool) -> None:
        """Go on with the polling or the activation. `may_switch` says that the program plays and the arm is still."""
        if self._list_client is None:
            return
        if self._activation is not None:
            self._advance_activation(self._activation)
        elif is_active:
            self._has_been_active = True
            self._failure = None
            self._forget_list()
        else:
            self._poll(self._list_client)
            if may_switch:
                self._switchable_since = min(self._switchable_since, time.monotonic())
                if self._is_activation_due():
                    self._begin_activation()
            else:
                self._switchable_since = math.inf

    def _poll(self, client: Client) -> None:
        """Ask for the list of controllers, take the answer, or give up on it, whichever is due."""
        waited = time.monotonic() - self._asked_at
        if self._answer is None:
            if waited > _POLL_SECONDS:
                self._request_list(client)
        elif self._answer.done():
            self._controllers = {state.name: state for state in self._answer.result().controller}
            self._answer = None
        elif waited > _ANSWER_SECONDS:
            client.remove_pending_request(self._answer)
            self._answer = None

    def _request_list(self, client: Client) -> None:
        self._asked_at = time.monotonic()
        if client.service_is_ready():
            self._answer = client.call_async(self._list_type.Request())
        else:
            # A driver that comes back is a new one, and gets a new try.
            self._controllers = None
            self._failure = None
            self._has_been_active = False
            self._repeats = 0

    def _forget_list(self) -> None:
        self._controllers = None
        self._answer = None

    def _listed_state(self) -> str | None:
        """The lifecycle state of our controller, such as "inactive". None if it is not loaded, or there is no list."""
        if self._controllers is None or self._name not in self._controllers:
            return None
        return self._controllers[self._name].state

    def _is_activation_due(self) -> bool:
        """It is due once for each start of the driver. Whoever switches away from our controller later means it."""
        if not self._should_activate or self._controllers is None or self._failure:
            return False
        listed = self._listed_state()
        return listed is None or (listed != "active" and not self._has_been_active)

    def _begin_activation(self) -> None:
        """Begin once the driver has reactivated its own controller, or has had time to."""
        assert self._controllers is not None
        has_waited = time.monotonic() - self._switchable_since > _REACTIVATION_SECONDS
        if has_waited or rivals_of(self._cell, self._controllers):
            self._activation = activate_stream_controller(self._node, self._cell, self._controllers)

    def _advance_activation(self, activation: Steps) -> None:
        try:
            next(activation)
            return
        except StopIteration:
            self._has_been_active = True
        except Error as error:
            if isinstance(error, WaitTimeoutError) and self._repeats < _MAX_REPEATS:
                self._repeats += 1
                self._node.get_logger().warning(f"{error}; trying again")
            else:
                self._failure = str(error)
                self._node.get_logger().error(self._failure)
        self._activation = None
        self._forget_list()

    def _advice(self) -> str:
        """What the user can do to get the controller active."""
        controllers = self._controllers
        listed = self._listed_state()
        is_loaded = listed is not None
        if self._settings.output == "stream_controller" and not is_loaded:
            if not self._should_activate:
                return "load it, or set activate_controller"
            if self._list_client is None:
                return "loading it needs controller_manager_msgs, which is not installed"
            if controllers is None:
                return f"waiting for {self._settings.controller_manager} to answer"
        if controllers is None:
            return activation_advice(self._settings)
        advice = activation_advice(self._settings, rivals_of(self._cell, controllers))
        if is_loaded and listed != "unconfigured":
            return advice
        return f"load it with: ros2 run controller_manager spawner --inactive {self._name}; then {advice}"
