"""The controller's parameters, and the configuration files that set them.

- `parameters` declares each parameter once, in groups by subject. A new parameter goes there.
- `declaration` says what a declaration holds, and `value_types` what a value may be.
- `settings` has `Settings`, which is a value for every parameter.
- `loading` reads `Settings` from files and ROS parameters, and `parameter_files` picks a node's sections of a file.
"""

from ur5e_ik.settings.loading import MARK_OF_A_DUMP, is_ros_own, load_config, load_parameters, namespaces_of
from ur5e_ik.settings.parameters import (
    ARM_SHAPES,
    GROUPS,
    HELD,
    HOME,
    KEEP_OUT_RULES,
    KEEP_OUTS,
    LIMITS,
    OBSTACLES,
    PARAMETERS,
    ROBOT_OUTPUTS,
    TOOLS,
)
from ur5e_ik.settings.settings import GIVEN_TWICE, NOTHING_TO_REMOVE, Settings

__all__ = [
    "ARM_SHAPES",
    "GIVEN_TWICE",
    "GROUPS",
    "HELD",
    "HOME",
    "KEEP_OUTS",
    "KEEP_OUT_RULES",
    "LIMITS",
    "MARK_OF_A_DUMP",
    "NOTHING_TO_REMOVE",
    "OBSTACLES",
    "PARAMETERS",
    "ROBOT_OUTPUTS",
    "TOOLS",
    "Settings",
    "is_ros_own",
    "load_config",
    "load_parameters",
    "namespaces_of",
]
