"""The can-pick cell of the course CSCI 4302: its dimensions, its cameras, and the rules that a pick is judged by."""

import math
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import vector


class Box(NamedTuple):
    """A piece of furniture, along the axes of `world`."""

    centre: tuple[float, float, float]  # m
    size: tuple[float, float, float]  # m


class View(NamedTuple):
    """Where a camera stands and looks: in m, in `world` or in the frame of the flange."""

    eye: tuple[float, float, float]
    look_at: tuple[float, float, float]
    vertical_angle: float  # rad, from the image's top to its bottom
    up: tuple[float, float, float] = (0.0, 0.0, 1.0)
    is_on_flange: bool = False


class CanState(NamedTuple):
    """Where the can is."""

    centre: np.ndarray  # (3,), m in `world`
    tilt: float  # rad from upright

    @classmethod
    def at(cls, pose: np.ndarray) -> "CanState":
        """Of a can with this 4x4 pose, whose z is its axis."""
        return cls(pose[:3, 3], math.acos(min(max(pose[2, 2], -1.0), 1.0)))


CAN_RADIUS = 0.03175  # m
CAN_HEIGHT = 0.1222  # m
CAN_MASS = 0.35  # kg
CAN_PLACE = (0.394, -0.794, 0.661)  # m; its centre, in `world`
BOXES = {
    "table": Box(centre=(0.0, -0.1, 0.305), size=(0.7, 0.6, 0.61)),
    "belt": Box(centre=(0.3, -0.82, 0.56), size=(1.6, 0.5, 0.08)),  # It runs along x.
}
GRASP_ORIENTATION = (0.5, 0.5, 0.5, 0.5)  # xyzw; the gripper lies along the world's x
GRASP_DEPTH = 0.15  # m from the flange to the can

OVERVIEW = View(eye=(1.55, -1.75, 1.35), look_at=(0.12, -0.55, 0.82), vertical_angle=0.505)
# What a policy may see: the can's part of the belt, and from above the gripper, down between the fingers.
CAMERAS = {
    "scene": View(eye=(0.85, -1.3, 1.05), look_at=(0.36, -0.79, 0.76), vertical_angle=0.75),
    "wrist": View(eye=(0.0, 0.12, 0.125), look_at=(0.0, -0.1, 0.15), vertical_angle=1.2, is_on_flange=True),
}
DEFAULT_IMAGE_SIZE = (96, 96)  # pixels: height and width
_MAX_IMAGE_SIDE = 1024  # pixels

# A pick succeeds once the can has been this high for this long.
MIN_LIFT = 0.10  # m
_HOLD_SECONDS = 1.0
# It fails beyond any of these.
_MAX_PUSH = 0.15  # m along the belt
_MAX_TILT = math.radians(45)  # of a can that is on the belt
_TIME_LIMIT = 40.0  # s
_MAX_LIFT_ON_BELT = 0.02  # m; a can that has risen less counts as on the belt


def checked_image_size(size: Any) -> tuple[int, int]:
    """A height and a width in pixels, as a user gave them. Raises InputError."""
    height, width = vector(size, 2, "image_size").tolist()
    if not all(1 <= side <= _MAX_IMAGE_SIDE and side.is_integer() for side in (height, width)):
        raise InputError(f"image_size must be a height and a width, whole and from 1 to {_MAX_IMAGE_SIDE}, not {size}")
    return int(height), int(width)


class Supervisor:
    """The judge of one pick. `start` is the can's centre at the beginning, in m in `world`."""

    def __init__(self, start: np.ndarray) -> None:
        self.outcome: str | None = None  # in the end: success, pushed, tipped or timeout
        self.time = 0.0  # s since the pick began, up to its outcome
        self._start = start
        self._displacement = np.zeros(3)  # of the can, m
        self._lifted_since: float | None = None
        self._min_clearance = math.inf  # m
        self._descent_start: np.ndarray | None = None  # the tool's position
        self._max_drift = 0.0  # m that the tool has moved sideways from there

    def watch_can(self, time: float, position: np.ndarray, tilt: float) -> None:
        """Apply the rules to the can's centre, in m, and its tilt from upright, in rad."""
        if self.outcome:
            return
        self.time = time
        self._displacement = position - self._start
        push, _, lift = self._displacement
        if lift < MIN_LIFT:
            self._lifted_since = None
        elif self._lifted_since is None:
            self._lifted_since = time

        if self._lifted_since is not None:
            if time - self._lifted_since >= _HOLD_SECONDS:
                self.outcome = "success"
        elif abs(push) >= _MAX_PUSH:
            self.outcome = "pushed"
        elif tilt > _MAX_TILT and lift < _MAX_LIFT_ON_BELT:
            self.outcome = "tipped"
        if not self.outcome and time >= _TIME_LIMIT:
            self.outcome = "timeout"

    def watch_arm(self, clearance: float, tool: np.ndarray, descending: bool) -> None:
        """Record the arm's clearance, and how far the tool's position drifts sideways in the descent. Both in m."""
        self._min_clearance = min(self._min_clearance, clearance)
        if not descending:
            return
        if self._descent_start is None:
            self._descent_start = tool
        dx, dy, _ = tool - self._descent_start
        self._max_drift = max(self._max_drift, math.hypot(dx, dy))

    def result(self) -> dict[str, Any]:
        """The fields that `ur5e_ik demo` prints, in s and m."""
        return {
            "outcome": self.outcome,
            "time": round(self.time, 3),
            "can_displacement": self._displacement.round(5).tolist(),
            "least_clearance": round(self._min_clearance, 5),
            "descent_drift": round(self._max_drift, 6),
        }
