"""Putting shapes into viser's scene."""

import itertools
from typing import Any

import numpy as np
import viser

from ur5e_ik.collision.solids import Solid, Surface
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.viewer.colours import Colour

_LINE_THICKNESS = 0.005  # m
_POINT_SIZE = 0.01  # m
_MIN_SIZE = 0.002  # m; anything thinner could not be seen

# A scene node's name is its path in viser's tree. Ours are numbered, since a link's or a marker's name may be any text.
_node_numbers = itertools.count()


def new_name(parent: viser.SceneNodeHandle | None = None) -> str:
    """For a node under `parent`, or else at the top of the scene."""
    return f"{'' if parent is None else parent.name}/{next(_node_numbers)}"


def set_node_pose(node: viser.SceneNodeHandle, pose: np.ndarray) -> None:
    """Put a scene node at a 4x4 pose in its parent."""
    options = pose_options(pose)
    node.wxyz = options["wxyz"]
    node.position = options["position"]


def node_pose(node: viser.SceneNodeHandle) -> np.ndarray:
    """The 4x4 pose of a scene node in its parent."""
    w, x, y, z = node.wxyz
    return from_position_quaternion(node.position, (x, y, z, w))


def pose_options(pose: np.ndarray) -> dict[str, Any]:
    """A 4x4 pose, as the keywords with which viser places a new node."""
    x, y, z, w = to_quaternion(pose)
    return {"wxyz": (w, x, y, z), "position": tuple(pose[:3, 3].tolist())}


def draw_line(
    scene: viser.SceneApi, parent: viser.SceneNodeHandle, points: np.ndarray, colour: Colour
) -> viser.SceneNodeHandle:
    """A line through N x 3 points."""
    segments = np.stack([points[:-1], points[1:]], axis=1)  # (segments, 2 ends, 3)
    return scene.add_line_segments(new_name(parent), segments, colour.rgb_bytes(), thickness=_LINE_THICKNESS)


class DrawnShape:
    """A solid, a mesh or a cloud in the scene, which can be lit in another colour than its own."""

    def __init__(
        self, scene: viser.SceneApi, parent: viser.SceneNodeHandle, shape: Solid | Surface, colour: Colour
    ) -> None:
        self._own_colour = colour
        self._colour = colour
        self.node: Any = _add(scene, new_name(parent), shape, colour)

    def light(self, colour: Colour | None) -> None:
        """None is its own colour."""
        colour = colour or self._own_colour
        if colour == self._colour:
            return
        self._colour = colour
        if isinstance(self.node, viser.PointCloudHandle):
            self.node.colors = np.array(colour.rgb_bytes(), np.uint8)
        else:
            self.node.color = colour.rgb_bytes()


def _add(scene: viser.SceneApi, name: str, shape: Solid | Surface, colour: Colour) -> viser.SceneNodeHandle:
    options = pose_options(shape.pose)
    if isinstance(shape, Surface) and shape.elements.shape[1] == 1:
        return scene.add_point_cloud(name, shape.elements[:, 0], colour.rgb_bytes(), point_size=_POINT_SIZE, **options)
    is_translucent = colour.alpha < 1.0
    options |= {
        "color": colour.rgb_bytes(),
        "opacity": colour.alpha if is_translucent else None,
        "cast_shadow": not is_translucent,
    }
    if isinstance(shape, Surface):
        corners = shape.elements.reshape(-1, 3).astype(np.float32)
        faces = np.arange(len(corners)).reshape(-1, 3)
        return scene.add_mesh_simple(name, corners, faces, side="double", **options)  # it may be open
    x, y, z = np.maximum(shape.size, _MIN_SIZE).tolist()
    if shape.shape == "box":
        return scene.add_box(name, dimensions=(x, y, z), **options)
    if shape.shape == "sphere":
        return scene.add_icosphere(name, 0.5 * x, **options)
    return scene.add_cylinder(name, 0.5 * x, z, **options)
