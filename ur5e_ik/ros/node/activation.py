"""Loads our stream controller into a running ros2_control, and switches to it. No file of the driver's changes."""

import time
from collections.abc import Generator
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

from ur5e_ik.errors import Error
from ur5e_ik.ros.polling import optional_interface
from ur5e_ik.scene.workcell import Workcell

PLUGIN = "ur5e_ik/StreamController"
_SCALING_INTERFACE = "speed_scaling/speed_scaling_factor"
_EXCLUSIVE_MODES = ("trajectory_passthrough", "force_mode", "freedrive_mode")  # a UR's, that exclude position commands
_ANSWER_SECONDS = 15.0
# The controller refuses windows beyond its limits. They leave room for ours to be raised while running.
_MIN_SPEED_LIMIT = 6.3  # rad/s
_MIN_ACCELERATION_LIMIT = 40.0  # rad/s^2
_LIMIT_MARGIN = 1.05

# Advanced once a tick until it ends, or raises Error.
Steps = Generator[None, None, Any]


def rivals_of(cell: Workcell, controllers: dict[str, Any]) -> list[str]:
    """The other active controllers that command any of the arm's joints. `controllers` are ControllerStates."""
    joints = set(cell.joint_names_on_the_wire())
    return [
        name
        for name, state in controllers.items()
        if name != cell.settings.robot_controller()
        and state.state == "active"
        and any(_commands_arm(interface, joints, cell.settings.joint_prefix) for interface in state.claimed_interfaces)
    ]


def activate_stream_controller(node: Node, cell: Workcell, controllers: dict[str, Any]) -> Steps:
    """From whichever state `controllers` shows it in."""
    settings = cell.settings
    name = settings.robot_controller()
    manager = settings.controller_manager
    if name not in controllers:
        yield from _set_parameters(node, f"{manager}/set_parameters", {f"{name}.type": PLUGIN})
        if not (yield from _ask_manager(node, f"{manager}/load_controller", "LoadController", name=name)).ok:
            raise Error(
                f"{manager} could not load {PLUGIN}: build ur5e_ik where ros2_control is installed, and start the "
                "driver from a shell that has that workspace sourced; or use output:=trajectory_controller"
            )
    if name not in controllers or controllers[name].state == "unconfigured":
        yield from _set_parameters(node, settings.controller_topic("set_parameters"), _parameters(cell, controllers))
        if not (yield from _ask_manager(node, f"{manager}/configure_controller", "ConfigureController", name=name)).ok:
            raise Error(f"{manager} could not configure {name}; its log says why")
    rivals = rivals_of(cell, controllers)
    strict = optional_interface("controller_manager_msgs.srv", "SwitchController").Request.STRICT
    switch = {"activate_controllers": [name], "deactivate_controllers": rivals, "strictness": strict}
    if not (yield from _ask_manager(node, f"{manager}/switch_controller", "SwitchController", **switch)).ok:
        raise Error(f"{manager} could not activate {name}; its log says why")
    node.get_logger().info(f"activated {name}" + (f" in place of {', '.join(rivals)}" if rivals else ""))


def _commands_arm(interface: str, joints: set[str], prefix: str) -> bool:
    owner = interface.rpartition("/")[0]
    return owner in joints or owner in (prefix + mode for mode in _EXCLUSIVE_MODES)


def _parameters(cell: Workcell, controllers: dict[str, Any]) -> dict[str, Any]:
    """Hardware has a speed scaling if any of its controllers reads one, as the UR driver's broadcaster does."""
    read = {interface for state in controllers.values() for interface in state.required_state_interfaces}
    scalings = sorted(interface for interface in read if interface.endswith(_SCALING_INTERFACE))
    scaling = cell.settings.joint_prefix + _SCALING_INTERFACE
    if len(scalings) < 2:
        scaling = scalings[0] if scalings else ""
    return {
        "joints": cell.joint_names_on_the_wire(),
        "speed_scaling_interface": scaling,
        "max_joint_speed": max(_LIMIT_MARGIN * float(cell.limits.speed.max()), _MIN_SPEED_LIMIT),
        "max_joint_acceleration": max(_LIMIT_MARGIN * float(cell.limits.acceleration.max()), _MIN_ACCELERATION_LIMIT),
    }


def _set_parameters(node: Node, service: str, values: dict[str, Any]) -> Steps:
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    answer = yield from _call(node, SetParameters, service, SetParameters.Request(parameters=parameters))
    if len(answer.results) != len(values):
        raise Error(f"{service} did not say whether it set {', '.join(values)}")
    for name, result in zip(values, answer.results, strict=True):
        if not result.successful:
            raise Error(f"{service} refused {name}: {result.reason}")


def _ask_manager(node: Node, service: str, type_name: str, **fields: Any) -> Steps:
    service_type = optional_interface("controller_manager_msgs.srv", type_name)
    return (yield from _call(node, service_type, service, service_type.Request(**fields)))


def _call(node: Node, service_type: Any, service: str, request: Any) -> Steps:
    client = node.create_client(service_type, service)
    deadline = time.monotonic() + _ANSWER_SECONDS
    answer = None
    try:
        while answer is None or not answer.done():
            if time.monotonic() > deadline:
                raise Error(f"{service} did not answer within {_ANSWER_SECONDS:g} s")
            if answer is None and client.service_is_ready():
                answer = client.call_async(request)
            yield
        return answer.result()
    finally:
        node.destroy_client(client)
