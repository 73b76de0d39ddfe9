"""Kinematics and safe motion for the UR5e and any other URDF robot. Importing this package needs no ROS."""

from typing import TYPE_CHECKING, Any

import ur5e_ik.numerics  # noqa: F401 (first, since it refuses sources that are not compiled)
from ur5e_ik.errors import (
    Code,
    ConfigError,
    Error,
    InputError,
    ModelError,
    MoveError,
    NoControllerError,
    WaitTimeoutError,
    need_ros,
)
from ur5e_ik.gym_registry import register_environments as _register_environments
from ur5e_ik.ik.branches import Branch
from ur5e_ik.ik.goals import AxisGoal, OrientationGoal, PositionGoal
from ur5e_ik.lazy_names import lazy_names as _lazy_names
from ur5e_ik.robot import Robot, Solution

if TYPE_CHECKING:
    from ur5e_ik.control.controller import Controller
    from ur5e_ik.control.observation import Observation
    from ur5e_ik.control.step_result import StepResult
    from ur5e_ik.ros.client.client import Client

__all__ = [
    "AxisGoal",
    "Branch",
    "Code",
    "ConfigError",
    "Controller",
    "Error",
    "InputError",
    "ModelError",
    "MoveError",
    "NoControllerError",
    "Observation",
    "OrientationGoal",
    "PositionGoal",
    "Robot",
    "Solution",
    "StepResult",
    "WaitTimeoutError",
    "connect",
]

# Loaded on first use, so that a program which wants only `Robot` does not pay for planning and control.
_MODULES_OF_LAZY_NAMES = {
    "Controller": "ur5e_ik.control.controller",
    "Observation": "ur5e_ik.control.observation",
    "StepResult": "ur5e_ik.control.step_result",
}
__getattr__, __dir__ = _lazy_names(globals(), _MODULES_OF_LAZY_NAMES)

_register_environments()


def connect(namespace: str = "", *, node: Any = None, timeout: float = 5.0) -> "Client":
    """A client of the controller in `namespace`, which counts from that of your own rclpy `node`, if you give one.

    `timeout` is how long the controller may take to answer, now and later. Raises NoControllerError.
    """
    need_ros()
    from ur5e_ik.ros.client.client import Client

    return Client(namespace, node, timeout).connected()
