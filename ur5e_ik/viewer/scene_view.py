"""One arm in the viewer's 3D scene: its links and the controller's markers."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import viser
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.collision.shapes import Solid, solids_of
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.model.mounting import TCP
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.ros.convert import to_matrix, xyz
from ur5e_ik.ros.interfaces import MARKER_TYPES
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.scene.furniture import furniture_links
from ur5e_ik.settings import Settings
from ur5e_ik.viewer.visuals import Colour, Visual, link_visuals

_SHAPE_OF_MARKER_TYPE = {marker_type: shape for shape, marker_type in MARKER_TYPES.items()}
_COLLISION_SHAPE_COLOUR = Colour(0.7, 0.72, 0.75, 1.0)
_LINE_THICKNESS = 0.005  # m
_MIN_REDRAWN_MOTION = 1e-5  # rad or m, of the joint that has moved most

# A scene node's name is its path in viser's tree. Ours are numbered, since a link's or a marker's name may be any text.
_node_numbers = itertools.count()


def set_node_pose(node: viser.SceneNodeHandle, pose: np.ndarray) -> None:
    """Put a scene node at a 4x4 pose in its parent."""
    node.wxyz = _wxyz_of(pose)
    node.position = _position_of(pose)


def node_pose(node: viser.SceneNodeHandle) -> np.ndarray:
    """The 4x4 pose of a scene node in its parent."""
    w, x, y, z = node.wxyz
    return from_position_quaternion(node.position, (x, y, z, w))


class _DrawnMarker(NamedTuple):
    """A marker as it was last received, and the scene node that shows it."""

    marker: Marker
    node: viser.SceneNodeHandle


class SceneView:
    """The scene nodes of one robot: a frame for each link that has something to show, with its solids under it."""

    def __init__(self, scene: viser.SceneApi, robot: Robot) -> None:
        self.robot = robot
        self._scene = scene
        self._root = scene.add_frame(f"/{next(_node_numbers)}", show_axes=False)
        self._link_frames: dict[str, viser.FrameHandle] = {}
        self._markers: dict[tuple[str, int], _DrawnMarker] = {}  # by namespace and id
        self._shown_joints = robot.neutral

        for visual in _robot_visuals(robot):
            self._draw_solid(self._frame_of(visual.link), visual.solid, visual.colour)
        # The tool's markers are in `tcp`, or with a joint prefix in the link above it.
        self._frame_of(TCP)
        self._frame_of(multibody_of(robot).description.joint_above[TCP].parent)

    def show_joints(self, q: np.ndarray) -> None:
        """Move the links to these joints, unless the change is too small to see."""
        if np.abs(q - self._shown_joints).max() > _MIN_REDRAWN_MOTION:
            self._shown_joints = q
            for link, frame in self._link_frames.items():
                set_node_pose(frame, self.robot.fk(q, link))

    def show_markers(self, message: MarkerArray) -> None:
        """Add, replace or delete the markers in a message. One that is as it was is not drawn again."""
        for marker in message.markers:
            key = (marker.ns, marker.id)
            drawn = self._markers.get(key)
            if drawn is not None:
                if drawn.marker == marker:
                    continue
                drawn.node.remove()
                del self._markers[key]
            if marker.action == Marker.ADD:
                node = self._draw_marker(marker)
                if node is not None:
                    self._markers[key] = _DrawnMarker(marker, node)

    def remove(self) -> None:
        """Take the robot and its markers out of the scene."""
        self._root.remove()

    def _frame_of(self, link: str) -> viser.FrameHandle:
        """The scene node that moves with a link, which is made when it is first asked for."""
        if link not in self._link_frames:
            self._link_frames[link] = self._scene.add_frame(_new_child_name(self._root), show_axes=False)
            set_node_pose(self._link_frames[link], self.robot.fk(self._shown_joints, link))
        return self._link_frames[link]

    def _draw_marker(self, marker: Marker) -> viser.SceneNodeHandle | None:
        """Add a marker to the scene, and return its node. None if it is of a type that is not drawn."""
        frame = marker.header.frame_id
        parent = self._frame_of(frame) if frame in self.robot.link_names else self._root
        colour = Colour(marker.color.r, marker.color.g, marker.color.b, marker.color.a)
        if marker.type in _SHAPE_OF_MARKER_TYPE:
            solid = Solid(_SHAPE_OF_MARKER_TYPE[marker.type], xyz(marker.scale), to_matrix(marker.pose))
            return self._draw_solid(parent, solid, colour)
        if marker.type == Marker.LINE_STRIP:
            points = np.array([xyz(point) for point in marker.points])
            segments = np.stack([points[:-1], points[1:]], axis=1)  # (segments, 2 ends, 3)
            name = _new_child_name(parent)
            return self._scene.add_line_segments(name, segments, colour.rgb_bytes(), thickness=_LINE_THICKNESS)
        if marker.type in (Marker.TRIANGLE_LIST, Marker.POINTS) and marker.points:
            node = self._draw_surface(_new_child_name(parent), marker, colour)
            set_node_pose(node, to_matrix(marker.pose))
            return node
        return None

    def _draw_surface(self, name: str, marker: Marker, colour: Colour) -> viser.SceneNodeHandle:
        """Add a marker's points or triangles to the scene. A mesh may be open, so both of its sides are drawn."""
        points = np.array([xyz(point) for point in marker.points], np.float32)
        if marker.type == Marker.POINTS:
            return self._scene.add_point_cloud(name, points, colour.rgb_bytes(), point_size=marker.scale.x)
        faces = np.arange(len(points) // 3 * 3).reshape(-1, 3)
        return self._scene.add_mesh_simple(
            name, points, faces, color=colour.rgb_bytes(), opacity=colour.alpha, side="double", cast_shadow=False
        )

    def _draw_solid(self, parent: viser.FrameHandle, solid: Solid, colour: Colour) -> viser.SceneNodeHandle:
        """Add a solid, whose pose is in `parent`, to the scene, and return its node."""
        name = _new_child_name(parent)
        is_translucent = colour.alpha < 1.0
        options: dict[str, Any] = {
            "color": colour.rgb_bytes(),
            "opacity": colour.alpha if is_translucent else None,
            "cast_shadow": not is_translucent,
            "wxyz": _wxyz_of(solid.pose),
            "position": _position_of(solid.pose),
        }
        if solid.shape == "box":
            return self._scene.add_box(name, dimensions=solid.size, **options)
        diameter, _, height = solid.size
        if solid.shape == "sphere":
            return self._scene.add_icosphere(name, 0.5 * diameter, **options)
        return self._scene.add_cylinder(name, 0.5 * diameter, height, **options)


def _robot_visuals(robot: Robot) -> Iterator[Visual]:
    """The URDF's primitives, and for a link that has none, as when it has only meshes, its collision shape."""
    multibody = multibody_of(robot)
    visuals = [visual for visual in link_visuals(multibody.description) if visual.link in multibody.links]
    yield from visuals

    links_without_visuals = multibody.links.keys() - {visual.link for visual in visuals}
    furniture = furniture_links(multibody)  # which come as markers
    shapes = ArmShapes(kinematics_of(robot), multibody, Settings(self_collision=False), furniture)
    for shape in shapes.solids + shapes.fallback_capsules:
        if shape.name in links_without_visuals:
            # A collision shape is in the frame of the rigid body that the link is fixed to.
            body_in_link = np.linalg.inv(multibody.links[shape.name].offset)
            for solid in solids_of(shape):
                solid_in_link = solid._replace(pose=body_in_link @ solid.pose)
                yield Visual(shape.name, solid_in_link, _COLLISION_SHAPE_COLOUR)


def _new_child_name(parent: viser.FrameHandle) -> str:
    return f"{parent.name}/{next(_node_numbers)}"


def _wxyz_of(pose: np.ndarray) -> tuple[float, float, float, float]:
    """A pose's quaternion in viser's order."""
    x, y, z, w = to_quaternion(pose)
    return w, x, y, z


def _position_of(pose: np.ndarray) -> tuple[float, float, float]:
    x, y, z = pose[:3, 3].tolist()
    return x, y, z
