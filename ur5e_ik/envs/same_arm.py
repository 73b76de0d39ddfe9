"""Whether a running controller has the robot and the governor that an environment was made with."""

import logging
from typing import Any

import numpy as np

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.errors import ConfigError
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.settings import KEEP_OUTS, LIMITS
from ur5e_ik.settings.declaration import declarations_of
from ur5e_ik.settings.parameters import TrackingParameters

# A calibrated arm differs from its nominal model by less than these.
_MAX_TOOL_DISTANCE = 0.01  # m
_MAX_TOOL_ANGLE = 0.02  # rad
_SHAPING_MOTION = ("rate", "gripper_stroke", *LIMITS, *KEEP_OUTS, *declarations_of(TrackingParameters))
_MAX_DIFFERENCES_LISTED = 10
_ADVICE = "make the environment with the controller's configuration"


def check_same_arm(model: Controller, arm: ArmVerbs) -> None:
    """Raises ConfigError for another robot, mount or tool point. Warns of other limits and obstacles.

    The arm keeps its own: an environment never loosens a robot's governor.
    """
    if list(arm.joint_names) != list(model.joint_names):
        raise ConfigError(
            f"the arm has the joints {arm.joint_names}, and the environment {model.joint_names}; {_ADVICE}"
        )
    state = arm.observe()
    distance, angle = pose_distance(model.robot.fk(state.joints), state.tool_pose)
    if distance > _MAX_TOOL_DISTANCE or angle > _MAX_TOOL_ANGLE:
        raise ConfigError(
            f"at the same joints, the arm's tool is {distance:.3f} m and {angle:.3f} rad from the environment's, so "
            f"their urdf, mount or tcp_offset differ; {_ADVICE}"
        )
    differences = _differences(_parameters_of(model), _parameters_of(arm))
    if differences:
        listed = "; ".join(differences[:_MAX_DIFFERENCES_LISTED])
        if len(differences) > _MAX_DIFFERENCES_LISTED:
            listed += f"; and {len(differences) - _MAX_DIFFERENCES_LISTED} more"
        logging.getLogger("ur5e_ik").warning("the arm keeps its own governor, and may move otherwise: %s", listed)


def _parameters_of(arm: ArmVerbs) -> dict[str, Any]:
    """Those that shape its motion, by their dotted names."""
    if isinstance(arm, Controller):
        values = arm.workcell.settings.flat()
    else:
        from ur5e_ik.envs.ros_access import RosAccess

        values = RosAccess(arm).controller_parameters(_SHAPING_MOTION)
    return {name: value for name, value in values.items() if name.partition(".")[0] in _SHAPING_MOTION}


def _differences(simulated: dict[str, Any], live: dict[str, Any]) -> list[str]:
    differences = []
    for name in sorted({*simulated, *live}):
        ours = _plain(simulated.get(name))
        theirs = _plain(live.get(name))
        if ours != theirs:
            differences.append(f"{name} is {theirs!s:.80} there, and {ours!s:.80} in the environment")
    return differences


def _plain(value: Any) -> Any:
    """A parameter's value in one spelling. What is absent, removed or empty is False."""
    if value is None or np.size(value) == 0:
        return False
    return np.asarray(value).tolist()
