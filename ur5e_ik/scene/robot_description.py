"""From the parameters to the robot: its URDF, calibration and soft limits, and the frames `world` and `tcp`."""

import re

from ur5e_ik.errors import ConfigError, ModelError
from ur5e_ik.model.mounting import ADDED_JOINT_PREFIX, TCP, WORLD, added_hands, with_fixed_link, with_link_moved
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.soft_limits import with_soft_limits
from ur5e_ik.model.ur_calibration import calibrated
from ur5e_ik.model.urdf import Description
from ur5e_ik.robot import UR5E_URDF
from ur5e_ik.scene.hand_parameters import check_arms, with_hand_frames, with_main_hand
from ur5e_ik.scene.tools import tool_point
from ur5e_ik.settings import Settings


def read_urdf(settings: Settings) -> Description:
    """The robot as its URDF alone gives it, or its xacro file with `xacro_args`."""
    try:
        return Description.load(settings.robot_description or settings.urdf or UR5E_URDF, settings.xacro_arguments())
    except ModelError as error:
        if "xacro failed" not in str(error):
            raise
        raise ModelError(f"{error}; {_xacro_hint(str(error))}") from None


def load_description(settings: Settings) -> Description:
    """The robot as its URDF and calibration give it, without `world` and `tcp`."""
    if settings.robot_description and settings.urdf not in ("", "topic"):
        raise settings.error("urdf", "robot_description is set too, and only one of them may be")
    description = read_urdf(settings)
    settings = with_resolved_links(settings, description)
    description.require_link(settings.base_link, "base_link")
    description.require_link(settings.tip_link, "tip_link")
    if settings.kinematics_file:
        return calibrated(description, settings.kinematics_file, settings.tip_link)
    return description


def with_resolved_links(settings: Settings, description: Description) -> Settings:
    """With `base_link` and `tip_link` as `joint_prefix` and `hands` make them."""
    return with_main_hand(_with_prefixed_links(settings, description), description)


def _with_prefixed_links(settings: Settings, description: Description) -> Settings:
    """With `joint_prefix` before `base_link` and `tip_link`, where the description has links of those names."""
    changes = {}
    for parameter in ("base_link", "tip_link"):
        link = settings.joint_prefix + getattr(settings, parameter)
        if settings.joint_prefix and link in description.links:
            changes[parameter] = link
    return settings.updated(changes, "joint_prefix")


def mounted_multibody(description: Description, settings: Settings) -> Multibody:
    """The chain from `world` to `tcp`, and those to any other hands.

    Those links are added as the parameters place them, unless the URDF has them.
    """
    label = description.label
    has_world = WORLD in description.links
    has_tcp = TCP in description.links
    if has_world and any(settings.mount):
        raise settings.error("mount", f"{label} has a link '{WORLD}' and so places itself: remove mount")
    if has_tcp and (settings.tip_link != TCP or any(settings.tcp_offset)):
        raise settings.error("tip_link", f"{label} has its own '{TCP}': name that, with no tcp_offset")
    if not has_world:
        description = with_fixed_link(description, WORLD, description.root, settings.mount)
    if not has_tcp:
        description = with_fixed_link(description, settings.tip_link, TCP, tool_point(settings))
    elif any(tool_point(settings)):
        raise _own_tcp_error(description, settings)
    return _chain_of(with_hand_frames(description, settings), settings)


def with_tool_point(description: Description, settings: Settings) -> Multibody:
    """The chain of a description that `mounted_multibody` made, to the point of the tool that is now in use."""
    if ADDED_JOINT_PREFIX + TCP not in description.joints:
        raise _own_tcp_error(description, settings)
    return _chain_of(with_link_moved(description, TCP, tool_point(settings)), settings)


def _own_tcp_error(description: Description, settings: Settings) -> ConfigError:
    problem = f"{description.label} has its own '{TCP}', which a tool's point cannot move; rename that link"
    return settings.error("tool", problem)


def _chain_of(description: Description, settings: Settings) -> Multibody:
    multibody = Multibody(description, WORLD, TCP, added_hands(description))
    check_arms(multibody, settings)
    if multibody.attachment(settings.base_link).body != 0:
        raise settings.error("base_link", "joints move it, and it must be fixed: name a link above them")
    return with_soft_limits(multibody) if settings.soft_joint_limits else multibody


def _xacro_hint(message: str) -> str:
    """How to give xacro its arguments, by the name of the one that its error `message` misses, if it names any."""
    missing = re.search(r"Undefined substitution argument ([\w.-]+)", message)
    name = missing[1] if missing else "name"
    what = "it" if missing else "any arguments that it needs"
    return (
        f"give {what} by the parameter xacro_args: [{name}:=VALUE], "
        f"or on the command line by --xacro-args {name}:=VALUE"
    )
