"""Kinematics and safe motion for the UR5e and any other URDF robot. Importing this package needs no ROS."""

from ur5e_ik.errors import ConfigError, Error, InputError, ModelError
from ur5e_ik.ik.goals import AxisGoal, OrientationGoal, PositionGoal
from ur5e_ik.ik.ur_geometry import Branch
from ur5e_ik.robot import Robot, Solution

__all__ = [
    "AxisGoal",
    "Branch",
    "ConfigError",
    "Error",
    "InputError",
    "ModelError",
    "OrientationGoal",
    "PositionGoal",
    "Robot",
    "Solution",
]
