"""What only the controller's markers tell: clouds, MoveIt's objects, a running move's path, and the tool's trail."""

from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

import numpy as np
import viser
from visualization_msgs.msg import Marker

from ur5e_ik.collision.solids import Solid, Surface
from ur5e_ik.ros.convert import to_matrix, xyz
from ur5e_ik.ros.interfaces import MARKER_TYPES
from ur5e_ik.viewer import colours
from ur5e_ik.viewer.colours import Colour
from ur5e_ik.viewer.drawing import DrawnShape, draw_line
from ur5e_ik.viewer.scene_view import SceneView

PATH = "path"
TRAIL = "trail"
# By a marker's kind, which is the first part of its namespace. The rest of that names a hand or an object.
_LINE_COLOURS = {PATH: colours.PATH, TRAIL: colours.TRAIL}
_OBJECT_COLOURS = {
    "keep_out": colours.OBSTACLE,
    "keep_out_mesh": colours.OBSTACLE,
    "keep_out_cloud": colours.OBSTACLE,
    "tool": colours.WORKPIECE,
}
_SHAPE_OF_MARKER_TYPE = {marker_type: shape for shape, marker_type in MARKER_TYPES.items()}
_CORNERS_OF_MARKER_TYPE = {Marker.TRIANGLE_LIST: 3, Marker.POINTS: 1}


class _Drawn(NamedTuple):
    marker: Marker
    node: viser.SceneNodeHandle
    shape: DrawnShape | None  # None for a line


class MarkerView:
    """Its nodes hang on the robot's. Markers in a namespace that it does not know are left out."""

    def __init__(self, scene: viser.SceneApi, robot_view: SceneView) -> None:
        self._scene = scene
        self._robot_view = robot_view
        self._drawn: dict[tuple[str, int], _Drawn] = {}  # by namespace and id

    def show(self, markers: Iterable[Marker], drawn_elsewhere: Container[str], lines: Container[str]) -> None:
        """Draw these in place of the last: the `lines` of these kinds, and objects that are not drawn already."""
        wanted = {}
        for marker in markers:
            kind, _, name = marker.ns.partition("/")
            if kind in lines or (kind in _OBJECT_COLOURS and name and name not in drawn_elsewhere):
                wanted[marker.ns, marker.id] = marker
        for key in [key for key, drawn in self._drawn.items() if wanted.get(key) is not drawn.marker]:
            self._drawn.pop(key).node.remove()
        for key in wanted.keys() - self._drawn.keys():
            drawn = self._draw(wanted[key])
            if drawn is not None:
                self._drawn[key] = drawn

    def light(self, colour_of: Callable[[str], Colour | None]) -> None:
        """Give each object the colour that goes with its name. None is its own."""
        for marker, _, shape in self._drawn.values():
            if shape is not None:
                shape.light(colour_of(marker.ns.partition("/")[2]))

    def _draw(self, marker: Marker) -> _Drawn | None:
        """None if it is of a type that is not drawn."""
        view = self._robot_view
        frame = marker.header.frame_id
        parent = view.frame_of(frame) if frame in view.robot.link_names else view.root
        points = np.array([xyz(point) for point in marker.points])
        kind, _, _ = marker.ns.partition("/")
        if kind in _LINE_COLOURS:
            if len(points) < 2:
                return None
            return _Drawn(marker, draw_line(self._scene, parent, points, _LINE_COLOURS[kind]), None)
        shape: Solid | Surface
        if marker.type in _SHAPE_OF_MARKER_TYPE:
            shape = Solid(_SHAPE_OF_MARKER_TYPE[marker.type], xyz(marker.scale), to_matrix(marker.pose))
        elif marker.type in _CORNERS_OF_MARKER_TYPE and len(points):
            shape = Surface(points.reshape(-1, _CORNERS_OF_MARKER_TYPE[marker.type], 3), to_matrix(marker.pose))
        else:
            return None
        drawn = DrawnShape(self._scene, parent, shape, _OBJECT_COLOURS[kind])
        return _Drawn(marker, drawn.node, drawn)
