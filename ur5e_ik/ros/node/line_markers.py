"""Markers of the planned path of each hand, and of the trail that it leaves."""

from collections import deque

import numpy as np
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker

from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.ros.convert import to_point
from ur5e_ik.ros.node.shape_markers import GOAL_COLOUR, TOOL_COLOUR, erasure, new_marker
from ur5e_ik.scene.workcell import Workcell

_TRAIL_POINTS = 150
_TRAIL_SPACING = 0.01  # m
_PATH_POINTS = 100
_LINE_SIZE = (0.004, 0.0, 0.0)  # m; a line has only a width
_TRAIL_COLOUR = TOOL_COLOUR._replace(alpha=0.8)
_SAME_JOINTS = 0.002  # rad or m


class Trail:
    """Where one tool point has lately been. `points` are in `world`, the oldest first."""

    def __init__(self) -> None:
        self.points: deque[Point] = deque(maxlen=_TRAIL_POINTS)
        self._end = np.full(3, np.inf)

    def extend(self, tool: np.ndarray) -> bool:
        """The tool is at this 4x4 pose. Returns whether that has added a point."""
        position = tool[:3, 3]
        if max(map(abs, (position - self._end).tolist())) <= _TRAIL_SPACING:
            return False
        self._end = position
        self.points.append(to_point(position))
        return True


class LineMarkers:
    """Makes `path` and `trail` for the main hand, and `path/<hand>` and `trail/<hand>` for any other."""

    def __init__(self) -> None:
        self._trajectory: Trajectory | None = None
        self._paths: list[Marker] = []  # or their erasures

    def markers(self, cell: Workcell, trajectory: Trajectory | None, trails: dict[str, list[Point]]) -> list[Marker]:
        """`trails` are by the hand's name, which is empty for the main one."""
        if trajectory is not self._trajectory:
            self._trajectory = trajectory
            self._paths = [erasure(path.ns) for path in self._paths] if trajectory is None else _paths(cell, trajectory)
        markers = list(self._paths)
        for hand, points in trails.items():
            if len(points) > 1:
                trail = new_marker(_namespace("trail", hand), Marker.LINE_STRIP, _LINE_SIZE, _TRAIL_COLOUR)
                trail.points = points
                markers.append(trail)
        return markers


def is_at_an_end(trajectory: Trajectory, q: np.ndarray) -> bool:
    """Whether an arm at the joints `q` is where a trajectory begins or ends."""
    ends = trajectory.control_points[[0, -1]]
    return bool(np.abs(ends - q).max(axis=1).min() <= _SAME_JOINTS)


def _paths(cell: Workcell, trajectory: Trajectory) -> list[Marker]:
    rows = np.linspace(0, len(trajectory.control_points) - 1, _PATH_POINTS).astype(int)
    robots = {"": cell.robot} | {hand.name: hand.robot for hand in cell.other_hands()}
    paths = []
    for hand, robot in robots.items():
        path = new_marker(_namespace("path", hand), Marker.LINE_STRIP, _LINE_SIZE, GOAL_COLOUR)
        path.points = [to_point(pose[:3, 3]) for pose in robot.fk_batch(trajectory.control_points[rows])]
        paths.append(path)
    return paths


def _namespace(kind: str, hand: str) -> str:
    return f"{kind}/{hand}" if hand else kind
