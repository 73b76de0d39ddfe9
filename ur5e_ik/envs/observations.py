"""What a policy sees: named vectors of float32, each within its bounds."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from ur5e_ik.scene.reach import Reach
from ur5e_ik.scene.workcell import Workcell

# Gymnasium wants finite bounds. These stand in where the robot has none.
_MAX_JOINT_VALUE = 1000.0  # rad
_MAX_JOINT_SPEED = 50.0  # rad/s
_MAX_REACH = 100.0  # m
_SPEED_HEADROOM = 2.0  # a measured joint may pass its speed limit for a moment


class Bounds(NamedTuple):
    """The least and the greatest values of a vector."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def filled(cls, size: int, low: float, high: float) -> "Bounds":
        return cls(np.full(size, low), np.full(size, high))


def position_bounds(cell: Workcell) -> Bounds:
    """A cube around all that the arm can reach, in `world`. It is whole metres wide, so a new tool rarely alters it."""
    reach = Reach.of(cell)
    half_width = math.ceil(min(reach.radius, _MAX_REACH))
    return Bounds(reach.centre - half_width, reach.centre + half_width)


def arm_bounds(cell: Workcell) -> dict[str, Bounds]:
    """Of what every task tells of the arm. They are the robot's own, and do not change with its configured limits."""
    robot = cell.robot
    max_speed = _SPEED_HEADROOM * np.minimum(cell.multibody.speed, _MAX_JOINT_SPEED)
    return {
        "joints": Bounds(np.maximum(robot.lower, -_MAX_JOINT_VALUE), np.minimum(robot.upper, _MAX_JOINT_VALUE)),
        "velocities": Bounds(-max_speed, max_speed),
        "tool_position": position_bounds(cell),
        "tool_rotation": Bounds.filled(9, -1.0, 1.0),
    }


class ObservationPacker:
    """Makes observations of vectors with these names and bounds. It clips and converts them in one array, for speed."""

    def __init__(self, bounds: Mapping[str, Bounds]) -> None:
        self._low = np.concatenate([each.low for each in bounds.values()], dtype=np.float32)
        self._high = np.concatenate([each.high for each in bounds.values()], dtype=np.float32)
        self._slices = {}
        start = 0
        for name, each in bounds.items():
            self._slices[name] = slice(start, start + len(each.low))
            start += len(each.low)

    def spaces(self) -> dict[str, spaces.Space]:
        return {name: spaces.Box(self._low[part], self._high[part]) for name, part in self._slices.items()}

    def pack(self, vectors: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        values = np.concatenate([vectors[name] for name in self._slices], dtype=np.float32)
        values = np.minimum(np.maximum(values, self._low), self._high)
        return {name: values[part] for name, part in self._slices.items()}
