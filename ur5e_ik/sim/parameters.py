"""Declares the parameters of the simulator's node."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ur5e_ik.errors import ConfigError, Error


class Declaration(NamedTuple):
    default: Any
    description: str


def declare_parameters(node: Node, declarations: Mapping[str, Declaration], apply: Callable[[str, Any], None]) -> None:
    """`apply` gets each of these by its name, at start-up and whenever it is set. It refuses a value by an Error."""

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name in declarations:
                    apply(parameter.name, parameter.value)
        except Error as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
    for name, declaration in declarations.items():
        descriptor = ParameterDescriptor(description=declaration.description, dynamic_typing=True)
        try:
            node.declare_parameter(name, declaration.default, descriptor)
        except Exception as error:
            raise ConfigError(f"the simulator's parameter {name}: {error}") from None
