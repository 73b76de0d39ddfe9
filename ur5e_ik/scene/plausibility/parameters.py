"""Warnings about the parameters of a configuration."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import choices
from ur5e_ik.formats import units
from ur5e_ik.formats.units import Unit
from ur5e_ik.scene.plausibility.meshes import furniture_warnings, mesh_cause
from ur5e_ik.scene.plausibility.obstacles import obstacle_cause
from ur5e_ik.scene.plausibility.unit_checks import (
    FULL_TURN,
    MAX_CELL_WIDTH,
    MAX_JOINT_ACCELERATION,
    MAX_JOINT_SPEED,
    MAX_TOOL_SPEED,
    Ceiling,
    is_prismatic,
    joints_cause,
    looks_like_degrees,
    magnitude_cause,
    mass_cause,
)
from ur5e_ik.scene.reach import Reach
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import HELD, NOTHING_TO_REMOVE, OBSTACLES, Settings, value_types

MAX_WARNINGS = 20

# The largest values that are plausible.
_MAX_CELL_HEIGHT = 10.0  # m
_MAX_TOOL_LENGTH = 2.0  # m, unless the arm is longer
_MAX_MARGIN = 0.5  # m, unless half of the arm is longer
# Likewise, of the parameters for which that does not depend on the arm.
_CEILINGS = {
    "max_tcp_speed": Ceiling(MAX_TOOL_SPEED, units.METRES_PER_SECOND),
    "twist_timeout": Ceiling(5.0, units.SECONDS),
    "feedback_timeout": Ceiling(5.0, units.SECONDS),
    "classic_deadband": Ceiling(0.5, units.METRES),
    "max_following_error": Ceiling(0.5, units.RADIANS),
    "goal_tolerance": Ceiling(0.09, units.RADIANS),
    "gripper_closed_position": Ceiling(FULL_TURN, units.RADIANS),
}

_DEFAULTS = Settings()


class Doubt(NamedTuple):
    """A parameter's dotted name, its value, and why that is suspect. As text it is the warning."""

    name: str
    value: Any
    cause: str

    def __str__(self) -> str:
        value = "false" if self.value is False else value_types.shown(self.value)
        return f"{self.name} is {value}: {self.cause}"


def warnings_about(cell: Workcell) -> list[str]:
    """A sentence for each suspect thing in a cell's configuration. They may hold any text of the user's."""
    settings = cell.settings
    # Each name once. A member that was removed is among the remarks only.
    names = dict.fromkeys([*settings.remarks, *settings.flat()])
    doubts = [*furniture_warnings(cell), *doubts_about(settings, names, cell)]
    return [*settings.file_warnings, *cell.multibody.description.warnings, *summarised(doubts)]


def doubts_about(settings: Settings, names: Iterable[str], cell: Workcell | None) -> list[Doubt]:
    """What is suspect in the parameters with these dotted names, at a cost that the others do not add to.

    Without the `cell` that has these settings, only how they were written is checked.
    """
    checker = None if cell is None else _ParameterChecker(cell)
    doubts: list[Doubt] = []
    given = dict.fromkeys(names)
    for name in given:
        value = settings.value_of(name)
        cause = settings.remarks.get(name)
        if cause == NOTHING_TO_REMOVE and len(doubts) < MAX_WARNINGS:  # the search for a likely name is slow
            cause = f"{cause}; {_suggest_member(settings, name)}"
        elif cause is None and checker is not None and _is_set(name, value):
            # A mesh and its pose are checked as one.
            is_repeat = name.startswith("mesh_poses.") and name.replace("mesh_poses", "keep_out_meshes", 1) in given
            cause = None if is_repeat else checker.cause(name, value)
        if cause:
            doubts.append(Doubt(name, value, cause))
    return doubts


def summarised(warnings: Sequence[object]) -> list[str]:
    """The first `MAX_WARNINGS` as text, and a count of the rest."""
    lines = [str(warning) for warning in warnings[:MAX_WARNINGS]]
    if len(warnings) > MAX_WARNINGS:
        lines.append(f"and {len(warnings) - MAX_WARNINGS} more warnings")
    return lines


def _is_set(name: str, value: Any) -> bool:
    """Whether a parameter is neither removed nor at its default."""
    return value is not False and value != _DEFAULTS.value_of(name)


def _suggest_member(settings: Settings, name: str) -> str:
    """What may have been meant by the dotted name of a member that is not there."""
    family, _, member = name.partition(".")
    for other_family in (*OBSTACLES, *HELD):
        if other_family != family and member in getattr(settings, other_family):
            return f"did you mean '{other_family}.{member}'?"
    members = getattr(settings, family)
    if not members:
        return f"{family} is empty"
    return choices(member, members)


class _ParameterChecker:
    """Checks the values of parameters against the size and the joints of one arm."""

    def __init__(self, cell: Workcell) -> None:
        self._cell = cell
        self._reach = Reach.of(cell)
        self._max_tool_length = max(_MAX_TOOL_LENGTH, self._reach.arm_length)
        self._max_margin = max(_MAX_MARGIN, self._reach.arm_length / 2.0)

    def cause(self, name: str, value: Any) -> str | None:
        """Why the value of the parameter with this dotted name is suspect, or None."""
        settings = self._cell.settings
        parameter, _, member = name.partition(".")
        if parameter in _CEILINGS:
            return magnitude_cause(value, _CEILINGS[parameter])
        if parameter in ("keep_out_meshes", "mesh_poses"):
            return mesh_cause(self._cell, member, self._reach)
        if parameter in OBSTACLES:
            margin = settings.keep_out_margins.get(member, settings.keep_out_margin)
            return obstacle_cause(parameter, value, margin, self._reach)
        match parameter:
            case "mount" | "frames":
                return _pose_cause(value, (MAX_CELL_WIDTH, MAX_CELL_WIDTH, _MAX_CELL_HEIGHT))
            case "tcp_offset":
                return _pose_cause(value, self._max_tool_length)
            case "tools" if member.endswith(".point"):
                return _pose_cause(value, self._max_tool_length)
            case "tools" if member.endswith(".shape"):
                return self._capsules_cause(member, value)
            case "tools":
                return mass_cause(value[0]) or _pose_cause(value[1:], self._max_tool_length)
            case "workpieces":
                return mass_cause(value)
            case "initial_joints" | "rest_joints":
                return joints_cause(self._cell, value)
            case "max_joint_speed":
                urdf_speeds = np.nan_to_num(self._cell.multibody.speed, posinf=0.0)
                max_speeds = np.maximum(MAX_JOINT_SPEED, urdf_speeds)
                return self._joint_limit_cause(value, max_speeds, units.RADIANS_PER_SECOND, units.METRES_PER_SECOND)
            case "max_joint_acceleration":
                return self._joint_limit_cause(
                    value, MAX_JOINT_ACCELERATION, units.RADIANS_PER_SECOND_SQUARED, units.METRES_PER_SECOND_SQUARED
                )
            case "keep_out_margin" | "keep_out_margins":
                return magnitude_cause(value, Ceiling(self._max_margin, units.METRES))
            case "link_capsules" | "held_objects":
                return self._capsules_cause(member, value)
            case "held_boxes":
                return _held_box_cause(value, 2.0 * self._max_tool_length)
            case "speed_override" if 0.0 < value < 1.0:
                return "it looks like a fraction, but is read as percent"
            case "xacro_args" if not (settings.urdf or settings.robot_description):
                return "urdf names no xacro file to take them"
        return None

    def _joint_limit_cause(
        self, limits: ArrayLike, max_limits: ArrayLike, revolute_unit: Unit, prismatic_unit: Unit
    ) -> str | None:
        """Checks a limit on speed or acceleration. Both `limits` and `max_limits` are one number, or one a joint."""
        names = self._cell.multibody.names
        is_too_high = np.broadcast_to(np.greater(limits, max_limits), len(names))
        suspects = [names[index] for index in np.flatnonzero(is_too_high)]
        if not suspects:
            return None
        unit = prismatic_unit if all(is_prismatic(self._cell, joint) for joint in suspects) else revolute_unit
        return f"it {unit.mistake()}"

    def _capsules_cause(self, name: str, capsules: Sequence[float]) -> str | None:
        """Checks the capsules of a link or a held object. A link that does not move may be a whole rail or table."""
        link = self._cell.multibody.links.get(name)
        is_fixed = link is not None and link.body == 0
        max_coordinate = MAX_CELL_WIDTH if is_fixed else 2.0 * self._max_tool_length
        cause = magnitude_cause(capsules, Ceiling(max_coordinate, units.METRES))
        if cause is None:
            radii = capsules[value_types.CAPSULE_RADII]
            cause = magnitude_cause(radii, Ceiling(self._max_tool_length / 2.0, units.METRES))
        return cause


def _held_box_cause(box: Sequence[float], max_length: float) -> str | None:
    """Checks a centre, a size and any roll, pitch and yaw. `max_length` is in m."""
    causes = [_pose_cause((*box[:3], *box[6:]), max_length)]
    if max(box[3:6]) > max_length:
        causes.append(f"its size {units.METRES.mistake()}")
    return "; ".join(filter(None, causes)) or None


def _pose_cause(pose: Sequence[float], max_position: ArrayLike) -> str | None:
    """Checks x, y, z, roll, pitch and yaw. `max_position` is in m: one number, or one for each axis."""
    causes = []
    if np.any(np.greater(np.abs(pose[:3]), max_position)):
        causes.append(f"its position {units.METRES.mistake()}")
    if looks_like_degrees(pose[3:]):
        causes.append(f"its orientation {units.RADIANS.mistake()}")
    return "; ".join(causes) if causes else None
