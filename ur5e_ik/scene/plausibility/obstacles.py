"""Checks of an obstacle's place and size against the reach of the arm."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.formats import decimal_commas, units
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.scene.plausibility.unit_checks import (
    MAX_CELL_WIDTH,
    MAX_DISTANCE_IN_ARM_LENGTHS,
    is_whole,
    looks_like_degrees,
)
from ur5e_ik.scene.reach import Reach

_MAX_OBSTACLE_SIZE = 200.0  # m; people make floors and walls far larger than they need be
_MAX_CENTIMETRES = 200.0  # a larger number is taken for millimetres
_MAX_DIGIT = 9.0
_OUT_OF_REACH = "the arm can never reach it"


class _Measures(NamedTuple):
    """What the checks need to know of a box, a sphere or a capsule."""

    distance: float  # m, from the centre of the arm's reach; at most 0 if that is inside it
    sizes: Sequence[float]  # m, its full extents along its own axes
    lengths: Sequence[float]  # those of its numbers that are in m
    angles: Sequence[float] = ()  # those that are in rad


def obstacle_cause(family: str, values: Sequence[float], margin: float, reach: Reach) -> str | None:
    """Checks an obstacle's numbers. `family` is its parameter, such as keep_out_boxes, and `margin` is in m."""
    if family == "keep_out_planes":
        return _plane_cause(values, margin, reach)
    if family == "keep_out_boxes":
        measures = _measure_box(values, reach.centre)
    elif family == "keep_out_capsules":
        measures = _measure_capsule(values, reach.centre)
    elif family == "keep_out_spheres":
        centre = values[:3]
        measures = _measure_capsule([*centre, *values], reach.centre)  # a sphere is a capsule whose ends coincide
    else:
        return None
    return _solid_cause(measures, margin, reach)


def _plane_cause(plane: Sequence[float], margin: float, reach: Reach) -> str | None:
    """Checks that a plane passes through the arm's reach."""
    normal = plane[:3]
    offset = plane[3]
    normal_length = math.hypot(*normal)
    clearance = -(reach.centre @ normal + offset) / normal_length  # of the centre; positive on the safe side
    distance_from_origin = abs(offset) / normal_length
    if clearance > reach.radius + margin:
        return _with_likely_unit(_OUT_OF_REACH, distance_from_origin, reach)
    if clearance < -reach.radius:
        return _with_likely_unit("the whole arm is always on its forbidden side", distance_from_origin, reach)
    return None


def _solid_cause(solid: _Measures, margin: float, reach: Reach) -> str | None:
    """Checks a solid's place, size and orientation, and gives every cause that holds."""
    causes = []
    if solid.distance > reach.radius + margin:
        largest_length = max(abs(length) for length in solid.lengths)
        causes.append(_with_likely_unit(_OUT_OF_REACH, largest_length, reach))
    elif solid.distance <= 0.0 and min(solid.sizes) > 2.0 * reach.arm_length:
        causes.append(f"it is larger than the arm, which is inside it; it {units.METRES.mistake()}")
    elif max(solid.sizes) > _MAX_OBSTACLE_SIZE:
        causes.append(f"it {units.METRES.mistake()}")
    if looks_like_degrees(solid.angles):
        causes.append(f"its orientation {units.RADIANS.mistake()}")

    # `ros2 param set` sends only the numbers. Three decimal commas make nine whole ones out of a box's six.
    numbers = [*solid.lengths, *solid.angles]
    is_nine_digits = any(solid.angles) and all(is_whole(number) and abs(number) <= _MAX_DIGIT for number in numbers)
    if is_nine_digits and (causes or min(solid.sizes) == 0.0):
        causes.append(f"if its nine whole numbers are six with decimal commas, {decimal_commas.ADVICE}")
    return "; ".join(causes) if causes else None


def _with_likely_unit(problem: str, largest_length: float, reach: Reach) -> str:
    """The problem, with the likely unit if an obstacle's largest length, in m, is out of all proportion to the cell."""
    base_distance = min(math.hypot(*reach.centre), MAX_CELL_WIDTH)
    if largest_length <= MAX_DISTANCE_IN_ARM_LENGTHS * reach.arm_length + base_distance:
        return problem
    if largest_length <= _MAX_CENTIMETRES:
        return f"{problem}; it looks like centimetres or millimetres (mm), but is read as metres"
    return f"{problem}; it {units.METRES.mistake()}"


def _measure_box(box: Sequence[float], point: np.ndarray) -> _Measures:
    """The measures of a box, given as its centre, its sizes and any roll, pitch and yaw, from a point in `world`."""
    centre = box[:3]
    sizes = box[3:6]
    angles = box[6:]
    point_in_box = [coordinate - middle for coordinate, middle in zip(point.tolist(), centre, strict=True)]
    if any(angles):
        point_in_box = (point_in_box @ from_xyz_rpy(0.0, 0.0, 0.0, *angles)[:3, :3]).tolist()
    beyond_faces = [max(abs(offset) - size / 2.0, 0.0) for offset, size in zip(point_in_box, sizes, strict=True)]
    return _Measures(math.hypot(*beyond_faces), sizes, lengths=(*centre, *sizes), angles=angles)


def _measure_capsule(capsule: Sequence[float], point: np.ndarray) -> _Measures:
    """The measures of a capsule, given as its two ends and its radius, from a point in `world`."""
    start = np.array(capsule[:3])
    end = np.array(capsule[3:6])
    radius = capsule[6]
    axis = end - start
    length = math.hypot(*axis)
    offset = point - start
    fraction = 0.0  # of the way along the axis, at its nearest point
    if length > 0.0:
        fraction = min(max(offset @ axis / length / length, 0.0), 1.0)
    distance = math.hypot(*(offset - fraction * axis)) - radius
    return _Measures(distance, sizes=(2.0 * radius, 2.0 * radius + length), lengths=capsule)
