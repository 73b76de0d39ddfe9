"""Warnings about values that are valid but probably not what was meant, above all those in the wrong unit."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import choices
from ur5e_ik.formats import decimal_commas, units
from ur5e_ik.formats.units import Unit
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.scene.reach import Reach
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import NOTHING_TO_REMOVE, OBSTACLES, Settings, value_types

MAX_WARNINGS = 20

# Each of these is the most that is believable, in SI units.
_FULL_TURN = 6.3  # rad, with room for rounding up
_ENDLESS_JOINT_ANGLE = 2.0 * _FULL_TURN  # rad
_TILT = 1.6  # rad
_JOINT_SPEED = 9.9  # rad/s, unless the URDF allows more
_JOINT_ACCELERATION = 50.0  # rad/s^2
_TOOL_SPEED = 9.9  # m/s
_TOOL_ACCELERATION = 50.0  # m/s^2
_CELL_WIDTH = 30.0  # m, which is also the longest rail
_CELL_HEIGHT = 10.0  # m
_OBSTACLE_SIZE = 200.0  # m; people make floors and walls far larger than they need be
_TOOL_LENGTH = 2.0  # m, unless the arm is longer
_MARGIN = 0.5  # m, unless half of the arm is longer
_BLEND_RADIUS = 1.0  # m, unless the arm is longer
_GRIP_WIDTH = 0.99  # m
_CEILINGS = {
    "max_tcp_speed": (_TOOL_SPEED, units.METRES_PER_SECOND),
    "twist_timeout": (5.0, units.SECONDS),
    "feedback_timeout": (5.0, units.SECONDS),
    "classic_deadband": (0.5, units.METRES),
    "max_following_error": (0.5, units.RADIANS),
    "goal_tolerance": (0.09, units.RADIANS),
    "gripper_closed_position": (_FULL_TURN, units.RADIANS),
}

_FAR_IN_ARM_LENGTHS = 8.0
_MAX_CENTIMETRES = 200.0
_QUARTER_TURN_TOLERANCE = 0.005  # rad; 1.57 and 3.14 are within it
_FRACTIONAL_ANGLES = 4  # so many joints within a few degrees of zero, and none whole, are no real posture
_DEFAULTS = Settings()


class Doubt(NamedTuple):
    """A parameter's dotted name, its value, and why that is suspect."""

    name: str
    value: Any
    cause: str

    def __str__(self) -> str:
        value = "false" if self.value is False else value_types.shown(self.value)
        return f"{self.name} is {value}: {self.cause}"


def warnings_about(cell: Workcell) -> list[str]:
    """A sentence for each suspect thing in a cell's configuration. They may hold any text of the user's."""
    settings = cell.settings
    names = dict.fromkeys([*settings.remarks, *settings.flat()])
    doubts = doubts_about(settings, names, cell)
    return [*settings.file_warnings, *cell.multibody.description.warnings, *summarised(doubts)]


def doubts_about(settings: Settings, names: Iterable[str], cell: Workcell | None) -> list[Doubt]:
    """About these parameters only, at a cost that the others do not add to.

    Without the `cell` that has these settings, only how they were written is judged.
    """
    judge = None if cell is None else _Judge(cell)
    doubts: list[Doubt] = []
    for name in names:
        value = settings.value_of(name)
        cause = settings.remarks.get(name)
        if cause == NOTHING_TO_REMOVE and len(doubts) < MAX_WARNINGS:  # the search for a likely name is slow
            cause = f"{cause}; {_likely_member(settings, name)}"
        elif cause is None and judge is not None and value is not False and value != _DEFAULTS.value_of(name):
            cause = judge.cause(name, value)
        if cause:
            doubts.append(Doubt(name, value, cause))
    return doubts


def summarised(warnings: Sequence[object]) -> list[str]:
    """The first `MAX_WARNINGS` as text, and a count of the rest."""
    rest = len(warnings) - MAX_WARNINGS
    return [*map(str, warnings[:MAX_WARNINGS]), *([f"and {rest} more warnings"] if rest > 0 else [])]


def warnings_about_move(
    kind: str, fields: Mapping[str, Any], degrees: bool, switch: str, cell: Workcell | None = None
) -> list[str]:
    """About the fields of a program's step or a command, as they were given.

    `switch` is how the user turns `degrees` on. Without a `cell`, a value must be absurd for any robot.
    """
    reach = None if cell is None else Reach.of(cell)
    warnings = []
    for name, value in fields.items():
        if name in ("joints", "seed", "rpy", "rotvec") and np.ndim(value) == 1:
            cause = _angles_cause(name, value, degrees, switch, cell)
        elif ceiling := _move_ceiling(kind, name, degrees, reach):
            cause = _too_large(value, *ceiling)
        else:
            continue
        if cause:
            advice = f"; give {switch}" if cause.startswith("it looks like degrees") else ""
            warnings.append(f"{name} is {value_types.shown(value)}: {cause}{advice}")
    return warnings


def _move_ceiling(kind: str, name: str, degrees: bool, reach: Reach | None) -> tuple[float, Unit] | None:
    """The most that is believable in a move's field, and its unit."""
    farthest = _CELL_WIDTH
    if reach is not None:
        farthest = math.hypot(*reach.centre) + reach.radius + _FAR_IN_ARM_LENGTHS * reach.arm_length
    ceilings = {
        "position": (farthest, units.METRES),
        "via": (farthest, units.METRES),
        "blend_radius": (max(_BLEND_RADIUS, 0.0 if reach is None else reach.arm_length), units.METRES),
        "width": (_GRIP_WIDTH, units.METRES),
    }
    if kind != "move_j":
        ceilings["speed"] = (_TOOL_SPEED, units.METRES_PER_SECOND)
        ceilings["acceleration"] = (_TOOL_ACCELERATION, units.METRES_PER_SECOND_SQUARED)
    elif not degrees:
        ceilings["speed"] = (_JOINT_SPEED, units.RADIANS_PER_SECOND)
        ceilings["acceleration"] = (_JOINT_ACCELERATION, units.RADIANS_PER_SECOND_SQUARED)
        ceilings["max_tilt"] = (_TILT, units.RADIANS)
    return ceilings.get(name)


def _angles_cause(name: str, values: Sequence[float], degrees: bool, switch: str, cell: Workcell | None) -> str | None:
    """For joints or an orientation."""
    is_orientation = name in ("rpy", "rotvec")
    if degrees and _looks_like_radians(values):
        return f"it looks like radians, but {switch} has it read as degrees"
    if is_orientation:
        return None if degrees else _orientation_cause(values)
    if cell is None:
        return None if degrees else _too_large(values, _CELL_WIDTH, units.RADIANS)
    if not degrees:
        return _joints_cause(cell, values)
    for joint, value in zip(cell.multibody.names, values, strict=False):
        if value and _slides(cell, joint):
            return f"{switch} scales the sliding joint {joint} too, to {math.radians(value):.3g} m; use radians"
    return None


def _too_large(values: Any, ceiling: float, unit: Unit) -> str | None:
    return f"it {unit.mistake()}" if np.max(np.abs(values), initial=0.0) > ceiling else None


def _orientation_cause(angles: Sequence[float]) -> str | None:
    """Past half a turn, a whole number is far more often degrees than radians."""
    if any(abs(angle) > _FULL_TURN or (abs(angle) > math.pi and angle == round(angle)) for angle in angles):
        return f"it {units.RADIANS.mistake()}"
    return None


def _looks_like_radians(angles: Sequence[float]) -> bool:
    quarter = math.pi / 2
    has_quarter_turns = any(
        abs(angle) > 1.0 and abs(math.remainder(angle, quarter)) < _QUARTER_TURN_TOLERANCE for angle in angles
    )
    is_mostly_fractional = sum(angle != round(angle) for angle in angles) >= _FRACTIONAL_ANGLES
    return (has_quarter_turns or is_mostly_fractional) and all(abs(angle) <= _FULL_TURN for angle in angles)


def _slides(cell: Workcell, joint: str) -> bool:
    return cell.multibody.description.joints[joint].type == "prismatic"


def _joints_cause(cell: Workcell, joints: Sequence[float]) -> str | None:
    multibody = cell.multibody
    for name, value, lower, upper in zip(multibody.names, joints, multibody.lower, multibody.upper, strict=False):
        widest = max(abs(lower), abs(upper))
        if _slides(cell, name):
            if abs(value) > 2.0 * widest and lower <= value / units.METRES.ratio <= upper:
                return f"its {name} {units.METRES.mistake()}"
        elif abs(value) > (_ENDLESS_JOINT_ANGLE if math.isinf(widest) else max(widest, _FULL_TURN)):
            return f"it {units.RADIANS.mistake()}"
    return None


def _likely_member(settings: Settings, name: str) -> str:
    family, _, member = name.partition(".")
    for other in (*OBSTACLES, "held_objects"):
        if other != family and member in getattr(settings, other):
            return f"did you mean '{other}.{member}'?"
    return choices(member, getattr(settings, family)) if getattr(settings, family) else f"{family} is empty"


class _Judge:
    """Judges parameters against the size and the joints of one arm."""

    def __init__(self, cell: Workcell) -> None:
        self._cell = cell
        self._reach = Reach.of(cell)

    def cause(self, name: str, value: Any) -> str | None:
        """Why a parameter's value is suspect, or None."""
        head, _, member = name.partition(".")
        arm_length = self._reach.arm_length
        tool_length = max(_TOOL_LENGTH, arm_length)
        if head in _CEILINGS:
            return _too_large(value, *_CEILINGS[head])
        if head in OBSTACLES:
            margin = self._cell.settings.keep_out_margins.get(member, self._cell.settings.keep_out_margin)
            return self._plane(value, margin) if head == "keep_out_planes" else self._solid(head, value, margin)
        match head:
            case "mount":
                return _pose_cause(value, (_CELL_WIDTH, _CELL_WIDTH, _CELL_HEIGHT))
            case "tcp_offset":
                return _pose_cause(value, (tool_length,) * 3)
            case "initial_joints":
                return _joints_cause(self._cell, value)
            case "max_joint_speed":
                ceilings = np.maximum(_JOINT_SPEED, np.nan_to_num(self._cell.multibody.speed, posinf=0.0))
                return self._joint_rate(value, ceilings, units.RADIANS_PER_SECOND, units.METRES_PER_SECOND)
            case "max_joint_acceleration":
                turning = units.RADIANS_PER_SECOND_SQUARED
                return self._joint_rate(value, _JOINT_ACCELERATION, turning, units.METRES_PER_SECOND_SQUARED)
            case "keep_out_margin" | "keep_out_margins":
                return _too_large(value, max(_MARGIN, arm_length / 2.0), units.METRES)
            case "link_capsules" | "held_objects":
                return self._capsules(member, value, tool_length)
            case "speed_override" if 0.0 < value < 1.0:
                return "it looks like a fraction, but is read as percent"
            case "xacro_args" if not (self._cell.settings.urdf or self._cell.settings.robot_description):
                return "urdf names no xacro file to take them"
        return None

    def _joint_rate(self, value: Any, ceilings: Any, turning: Unit, sliding: Unit) -> str | None:
        """For a speed or an acceleration: one number, or one for each joint."""
        names = self._cell.multibody.names
        too_high = np.flatnonzero(np.broadcast_to(np.asarray(value) > ceilings, len(names)))
        if not len(too_high):
            return None
        only_sliding = all(_slides(self._cell, names[index]) for index in too_high)
        return f"it {(sliding if only_sliding else turning).mistake()}"

    def _capsules(self, link: str, values: Sequence[float], longest: float) -> str | None:
        """A link that does not move may be a whole rail or table."""
        frame = self._cell.multibody.links.get(link)
        is_fixed = frame is not None and frame.body == 0
        too_long = _too_large(values, _CELL_WIDTH if is_fixed else 2.0 * longest, units.METRES)
        return too_long or _too_large(values[6::7], longest / 2.0, units.METRES)

    def _plane(self, plane: Sequence[float], margin: float) -> str | None:
        length = math.hypot(*plane[:3])
        collision_model = -(self._reach.centre @ plane[:3] + plane[3]) / length
        if collision_model > self._reach.radius + margin:
            return self._with_unit("the arm can never reach it", abs(plane[3]) / length)
        if collision_model < -self._reach.radius:
            return self._with_unit("the whole arm is always on its forbidden side", abs(plane[3]) / length)
        return None

    def _solid(self, family: str, values: Sequence[float], margin: float) -> str | None:
        distance, sizes = _distance_and_sizes(family, np.array(values), self._reach.centre)
        angles = values[6:] if family == "keep_out_boxes" else ()
        largest = max(map(abs, values[: len(values) - len(angles)]))
        causes = []
        if distance > self._reach.radius + margin:
            causes.append(self._with_unit("the arm can never reach it", largest))
        elif distance <= 0.0 and min(sizes) > 2.0 * self._reach.arm_length:
            causes.append(f"it is larger than the arm, which is inside it; it {units.METRES.mistake()}")
        elif max(sizes) > _OBSTACLE_SIZE:
            causes.append(f"it {units.METRES.mistake()}")
        if _orientation_cause(angles):
            causes.append(f"its orientation {units.RADIANS.mistake()}")
        # `ros2 param set` sends only the numbers. Three decimal commas make nine whole ones out of a box's six.
        is_nine_digits = any(angles) and all(value == round(value) and abs(value) < 10.0 for value in values)
        if is_nine_digits and (causes or min(sizes) == 0.0):
            causes.append(f"if its nine whole numbers are six with decimal commas, {decimal_commas.ADVICE}")
        return "; ".join(causes) or None

    def _with_unit(self, problem: str, largest: float) -> str:
        """Adds the likely unit, if the `largest` of an obstacle's lengths is out of all proportion to the cell."""
        if largest <= _FAR_IN_ARM_LENGTHS * self._reach.arm_length + min(math.hypot(*self._reach.centre), _CELL_WIDTH):
            return problem
        if largest <= _MAX_CENTIMETRES:
            return f"{problem}; it looks like centimetres or millimetres (mm), but is read as metres"
        return f"{problem}; it {units.METRES.mistake()}"


def _pose_cause(pose: Sequence[float], ceilings: Sequence[float]) -> str | None:
    """For x, y, z, roll, pitch and yaw, with the most that is believable along each axis."""
    causes = []
    if np.any(np.abs(pose[:3]) > ceilings):
        causes.append(f"its position {units.METRES.mistake()}")
    if _orientation_cause(pose[3:]):
        causes.append(f"its orientation {units.RADIANS.mistake()}")
    return "; ".join(causes) or None


def _distance_and_sizes(family: str, values: np.ndarray, point: np.ndarray) -> tuple[float, Sequence[float]]:
    """From a point to a box, a sphere or a capsule, at most 0 inside it; and its full sizes. All in m."""
    offset = point - values[:3]
    if family == "keep_out_boxes":
        local = from_xyz_rpy(0.0, 0.0, 0.0, *values[6:])[:3, :3].T @ offset
        return math.hypot(*np.maximum(np.abs(local) - values[3:6] / 2.0, 0.0)), values[3:6].tolist()
    radius = values[-1]
    axis = values[3:6] - values[:3] if family == "keep_out_capsules" else np.zeros(3)
    length = math.hypot(*axis)
    along = min(max(offset @ axis / length / length, 0.0), 1.0) if length > 0.0 else 0.0
    return math.hypot(*(offset - along * axis)) - radius, (2.0 * radius, 2.0 * radius + length)
