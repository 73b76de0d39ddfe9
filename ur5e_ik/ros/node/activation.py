"""Loads our stream controller into a running ros2_control, and switches to it. No file of the driver's changes."""

import time
from collections.abc import Generator
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

from ur5e_ik.errors import Error, WaitTimeoutError
from ur5e_ik.ros.polling import optional_interface
from ur5e_ik.scene.workcell import Workcell

PLUGIN = "ur5e_ik/StreamController"
_SCALING_INTERFACE = "speed_scaling/speed_scaling_factor"
_EXCLUSIVE_MODES = ("trajectory_passthrough", "force_mode", "freedrive_mode")  # a UR's, that exclude position commands
_ANSWER_SECONDS = 15.0  # that a service may take
# The controller refuses windows beyond its limits. They leave room for ours to be raised while running.
_MIN_SPEED_LIMIT = 6.3  # rad/s
_MIN_ACCELERATION_LIMIT = 40.0  # rad/s^2
_LIMIT_MARGIN = 1.05  # its limits, as a multiple of ours

# A coroutine that yields where it would wait. It is advanced once a tick until it ends, or raises Error.
Steps = Generator[None, None, Any]


def rivals_of(cell: Workcell, controllers: dict[str, Any]) -> list[str]:
    """The names of the other active controllers that command the arm.

    `controllers` holds the manager's controller_manager_msgs/ControllerState for each name.
    """
    # What an interface's name may start with, if claiming it moves the arm.
    owners = set(cell.joint_names_on_the_wire())
    owners.update(cell.settings.joint_prefix + mode for mode in _EXCLUSIVE_MODES)
    rivals = []
    for name, controller in controllers.items():
        commands_arm = any(interface.rpartition("/")[0] in owners for interface in controller.claimed_interfaces)
        if commands_arm and controller.state == "active" and name != cell.settings.robot_controller():
            rivals.append(name)
    return rivals


def activate_stream_controller(node: Node, cell: Workcell, controllers: dict[str, Any]) -> Steps:
    """Load, configure and activate our controller, leaving out what `controllers` shows to be done."""
    name = cell.settings.robot_controller()
    manager = cell.settings.controller_manager
    is_loaded = name in controllers
    if not is_loaded:
        yield from _load(node, manager, name)
    if not is_loaded or controllers[name].state == "unconfigured":
        parameters = _controller_parameters(cell, controllers)
        yield from _set_parameters(node, cell.settings.controller_topic("set_parameters"), parameters)
        yield from _configure(node, manager, name)
    yield from _switch(node, manager, name, rivals_of(cell, controllers))


def _load(node: Node, manager: str, name: str) -> Steps:
    yield from _set_parameters(node, f"{manager}/set_parameters", {f"{name}.type": PLUGIN})
    service_type = _manager_service("LoadController")
    answer = yield from _call(node, service_type, f"{manager}/load_controller", service_type.Request(name=name))
    if not answer.ok:
        raise Error(
            f"{manager} could not load {PLUGIN}: build ur5e_ik where ros2_control is installed, and start the "
            "driver from a shell that has that workspace sourced; or use output:=trajectory_controller"
        )


def _configure(node: Node, manager: str, name: str) -> Steps:
    service_type = _manager_service("ConfigureController")
    answer = yield from _call(node, service_type, f"{manager}/configure_controller", service_type.Request(name=name))
    if not answer.ok:
        raise Error(f"{manager} could not configure {name}; its log says why")


def _switch(node: Node, manager: str, name: str, rivals: list[str]) -> Steps:
    """Activate the controller `name` and deactivate its rivals, all or nothing."""
    service_type = _manager_service("SwitchController")
    request = service_type.Request(
        activate_controllers=[name], deactivate_controllers=rivals, strictness=service_type.Request.STRICT
    )
    answer = yield from _call(node, service_type, f"{manager}/switch_controller", request)
    if not answer.ok:
        raise Error(f"{manager} could not activate {name}; its log says why")
    replaced = f" in place of {', '.join(rivals)}" if rivals else ""
    node.get_logger().info(f"activated {name}{replaced}")


def _controller_parameters(cell: Workcell, controllers: dict[str, Any]) -> dict[str, Any]:
    """The stream controller's own parameters, for this arm."""
    return {
        "joints": cell.joint_names_on_the_wire(),
        "speed_scaling_interface": _scaling_interface(controllers, cell.settings.joint_prefix),
        "max_joint_speed": max(_LIMIT_MARGIN * float(cell.limits.speed.max()), _MIN_SPEED_LIMIT),
        "max_joint_acceleration": max(_LIMIT_MARGIN * float(cell.limits.acceleration.max()), _MIN_ACCELERATION_LIMIT),
    }


def _scaling_interface(controllers: dict[str, Any], joint_prefix: str) -> str:
    """The name of the hardware's speed scaling interface, or empty if it has none.

    It has one if any of its controllers reads one, as the UR driver's broadcaster does. Of several, as with two arms,
    ours is the one with our prefix.
    """
    found: set[str] = set()
    for controller in controllers.values():
        found.update(name for name in controller.required_state_interfaces if name.endswith(_SCALING_INTERFACE))
    if not found:
        return ""
    if len(found) == 1:
        return found.pop()
    return joint_prefix + _SCALING_INTERFACE


def _set_parameters(node: Node, service: str, values: dict[str, Any]) -> Steps:
    """Set another node's parameters through its `service`. Raises Error unless it accepts them all."""
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    answer = yield from _call(node, SetParameters, service, SetParameters.Request(parameters=parameters))
    if len(answer.results) != len(values):
        raise Error(f"{service} did not say whether it set {', '.join(values)}")
    for name, result in zip(values, answer.results, strict=True):
        if not result.successful:
            raise Error(f"{service} refused {name}: {result.reason}")


def _manager_service(type_name: str) -> Any:
    return optional_interface("controller_manager_msgs.srv", type_name)


def _call(node: Node, service_type: Any, service: str, request: Any) -> Steps:
    """Wait for a service, call it, and return its response. Raises WaitTimeoutError if that takes too long."""
    client = node.create_client(service_type, service)
    deadline = time.monotonic() + _ANSWER_SECONDS
    answer = None
    try:
        while answer is None or not answer.done():
            if time.monotonic() > deadline:
                raise WaitTimeoutError(f"{service} did not answer within {_ANSWER_SECONDS:g} s")
            if answer is None and client.service_is_ready():
                answer = client.call_async(request)
            yield
        return answer.result()
    finally:
        node.destroy_client(client)
