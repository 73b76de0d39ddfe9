"""Warnings about the fields of a move, as a program or a command gives them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ur5e_ik.formats import units
from ur5e_ik.scene.plausibility.unit_checks import (
    FULL_TURN,
    MAX_CELL_WIDTH,
    MAX_DISTANCE_IN_ARM_LENGTHS,
    MAX_JOINT_ACCELERATION,
    MAX_JOINT_SPEED,
    MAX_TOOL_SPEED,
    Ceiling,
    is_prismatic,
    is_whole,
    joints_cause,
    looks_like_degrees,
    magnitude_cause,
    mass_cause,
)
from ur5e_ik.scene.reach import Reach
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

# The largest values that are plausible.
_MAX_TILT = 1.6  # rad
_MAX_TOOL_ACCELERATION = 50.0  # m/s^2
_MAX_BLEND_RADIUS = 1.0  # m, unless the arm is longer
_MAX_HELD_SIZE = 4.0  # m
_MAX_GRIP_WIDTH = 0.99  # m
_MAX_PATH_TOLERANCE = 0.02  # m

# Signs that angles which are read as degrees were written in radians.
_QUARTER_TURN_TOLERANCE = 0.005  # rad; 1.57 and 3.14 are within it
_MIN_QUARTER_TURN = 1.0  # rad; it leaves out zero, which is the same in both units
_MIN_FRACTIONAL_ANGLES = 4  # so many joints within a few degrees of zero, and none whole, are no real posture

_JOINT_FIELDS = ("joints", "seed")
_ORIENTATION_FIELDS = ("rpy", "rotvec")
# How the cause starts for an angle, a joint speed or a joint acceleration that seems to be in degrees.
_DEGREES_CAUSE = "it looks like degrees"


def warnings_about_move(
    kind: str, fields: Mapping[str, Any], degrees: bool, switch: str, cell: Workcell | None = None
) -> list[str]:
    """A sentence for each suspect field of a program's step or a command. `kind` is the step's type, such as move_j.

    `degrees` says whether angles are read as degrees, and `switch` is what the user writes to turn that on.
    Without a `cell`, a value must be absurd for any robot.
    """
    ceilings = _ceilings(kind, degrees, cell)
    warnings = []
    for name, value in fields.items():
        cause = None
        # A `seed` that is one number is that of a random search.
        if name in (*_JOINT_FIELDS, *_ORIENTATION_FIELDS) and np.ndim(value) == 1:
            if degrees:
                cause = _angles_in_degrees_cause(name, value, switch, cell)
            else:
                cause = _angles_in_radians_cause(name, value, cell)
        elif name == "mass":
            cause = mass_cause(value)
        elif name == "box":
            cause = magnitude_cause(value[:6], Ceiling(_MAX_HELD_SIZE, units.METRES))
        elif name in ceilings:
            cause = magnitude_cause(value, ceilings[name])
        if cause:
            advice = f"; give {switch}" if cause.startswith(_DEGREES_CAUSE) else ""
            warnings.append(f"{name} is {value_types.shown(value)}: {cause}{advice}")
    return warnings


def _ceilings(kind: str, degrees: bool, cell: Workcell | None) -> dict[str, Ceiling]:
    """The ceiling of each field that has one, in a move of this kind."""
    max_distance = MAX_CELL_WIDTH
    max_blend_radius = _MAX_BLEND_RADIUS
    if cell is not None:
        reach = Reach.of(cell)
        max_distance = math.hypot(*reach.centre) + reach.radius + MAX_DISTANCE_IN_ARM_LENGTHS * reach.arm_length
        max_blend_radius = max(_MAX_BLEND_RADIUS, reach.arm_length)
    ceilings = {
        "position": Ceiling(max_distance, units.METRES),
        "offset": Ceiling(max_distance, units.METRES),
        "tolerance": Ceiling(_MAX_PATH_TOLERANCE, units.METRES),
        "via": Ceiling(max_distance, units.METRES),
        "blend_radius": Ceiling(max_blend_radius, units.METRES),
        "width": Ceiling(_MAX_GRIP_WIDTH, units.METRES),
    }
    if kind != "move_j":
        ceilings["speed"] = Ceiling(MAX_TOOL_SPEED, units.METRES_PER_SECOND)
        ceilings["acceleration"] = Ceiling(_MAX_TOOL_ACCELERATION, units.METRES_PER_SECOND_SQUARED)
    elif not degrees:
        ceilings["speed"] = Ceiling(MAX_JOINT_SPEED, units.RADIANS_PER_SECOND)
        ceilings["acceleration"] = Ceiling(MAX_JOINT_ACCELERATION, units.RADIANS_PER_SECOND_SQUARED)
        ceilings["max_tilt"] = Ceiling(_MAX_TILT, units.RADIANS)
    return ceilings


def _angles_in_radians_cause(field: str, angles: Sequence[float], cell: Workcell | None) -> str | None:
    """Checks joints or an orientation that will be read as radians."""
    if field in _ORIENTATION_FIELDS:
        return f"it {units.RADIANS.mistake()}" if looks_like_degrees(angles) else None
    if cell is None:
        # Any of the joints may be a rail.
        return magnitude_cause(angles, Ceiling(MAX_CELL_WIDTH, units.RADIANS))
    return joints_cause(cell, angles)


def _angles_in_degrees_cause(field: str, angles: Sequence[float], switch: str, cell: Workcell | None) -> str | None:
    """Checks joints or an orientation that will be read as degrees."""
    if _looks_like_radians(angles):
        return f"it looks like radians, but {switch} has it read as degrees"
    if field in _JOINT_FIELDS and cell is not None:
        for joint, value in zip(cell.multibody.names, angles, strict=False):
            if value != 0.0 and is_prismatic(cell, joint):
                return f"{switch} scales the sliding joint {joint} too, to {math.radians(value):.3g} m; use radians"
    return None


def _looks_like_radians(angles: Sequence[float]) -> bool:
    """Whether angles are all small, and either one is a multiple of pi / 2 or many are not whole."""
    has_quarter_turns = any(
        abs(angle) > _MIN_QUARTER_TURN and abs(math.remainder(angle, math.pi / 2)) < _QUARTER_TURN_TOLERANCE
        for angle in angles
    )
    fractional_angles = [angle for angle in angles if not is_whole(angle)]
    are_small = all(abs(angle) <= FULL_TURN for angle in angles)
    return are_small and (has_quarter_turns or len(fractional_angles) >= _MIN_FRACTIONAL_ANGLES)
