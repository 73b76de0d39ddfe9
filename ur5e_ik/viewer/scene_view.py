"""One arm in the viewer's scene: its links and the controller's markers. Scene nodes are numbered, never named."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import viser
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.collision.shapes import Solid, solids_of
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.model.mounting import TCP
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.ros.convert import to_matrix, xyz
from ur5e_ik.ros.interfaces import MARKER_TYPES
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.settings import Settings
from ur5e_ik.viewer.visuals import link_visuals

_SHAPES = {kind: shape for shape, kind in MARKER_TYPES.items()}
_GREY = (0.7, 0.72, 0.75, 1.0)
_numbers = itertools.count()


def placed(pose: np.ndarray) -> dict[str, tuple]:
    x, y, z, w = to_quaternion(pose)
    return {"wxyz": (w, x, y, z), "position": tuple(pose[:3, 3].tolist())}


class SceneView:
    def __init__(self, scene: viser.SceneApi, robot: Robot) -> None:
        self._scene, self.robot = scene, robot
        self._root = scene.add_frame(f"/{next(_numbers)}", show_axes=False)
        self._links: dict[str, Any] = {}
        self._markers: dict[tuple[str, int], tuple[Marker, Any]] = {}
        for link, solid, colour in self._looks():
            self._draw(self._frame(link), solid, colour)
        self._frame(TCP)
        self._frame(
            multibody_of(robot).description.joint_above[TCP].parent
        )  # carries the tool's markers, with a prefix
        self._shown = np.full(len(robot.joint_names), np.inf)
        self.show_joints(robot.neutral)

    def show_joints(self, q: np.ndarray) -> None:
        if np.abs(q - self._shown).max() > 1e-5:
            self._shown = q
            for link, frame in self._links.items():
                frame.wxyz, frame.position = placed(self.robot.fk(q, link)).values()

    def show_markers(self, message: MarkerArray) -> None:
        for marker in message.markers:
            key, parent = (marker.ns, marker.id), self._links.get(marker.header.frame_id, self._root)
            if key in self._markers and self._markers[key][0] != marker:
                self._markers.pop(key)[1].remove()
            if key in self._markers or marker.action != Marker.ADD:
                continue
            colour = (marker.color.r, marker.color.g, marker.color.b, marker.color.a)
            if marker.type in _SHAPES:
                solid = Solid(_SHAPES[marker.type], xyz(marker.scale), to_matrix(marker.pose))
                self._markers[key] = marker, self._draw(parent, solid, colour)
            elif marker.type == Marker.LINE_STRIP:
                points = np.array([xyz(point) for point in marker.points])
                segments, name = np.stack([points[:-1], points[1:]], axis=1), f"{parent.name}/{next(_numbers)}"
                self._markers[key] = (
                    marker,
                    self._scene.add_line_segments(name, segments, _bytes(colour), thickness=0.005),
                )

    def remove(self) -> None:
        self._root.remove()

    def _looks(self) -> Iterator[tuple[str, Solid, tuple]]:
        """The URDF's primitives, and for a link with only meshes, the shape that the governor guards."""
        multibody = multibody_of(self.robot)
        visuals = [visual for visual in link_visuals(multibody.description) if visual[0] in multibody.links]
        yield from visuals
        shapes, seen = (
            ArmShapes(kinematics_of(self.robot), multibody, Settings(self_collision=False)),
            {link for link, _, _ in visuals},
        )
        for part in shapes.solids + shapes.fallback_capsules:
            if part.name in multibody.links.keys() - seen:
                back = np.linalg.inv(multibody.links[part.name].offset)
                yield from ((part.name, solid._replace(pose=back @ solid.pose), _GREY) for solid in solids_of(part))

    def _frame(self, link: str) -> Any:
        if link not in self._links:
            self._links[link] = self._scene.add_frame(f"{self._root.name}/{next(_numbers)}", show_axes=False)
        return self._links[link]

    def _draw(self, parent: Any, solid: Solid, colour: tuple) -> Any:
        name, is_clear = f"{parent.name}/{next(_numbers)}", colour[3] < 1.0
        look = {"color": _bytes(colour), "opacity": colour[3] if is_clear else None, "cast_shadow": not is_clear}
        look |= placed(solid.pose)
        if solid.shape == "box":
            return self._scene.add_box(name, dimensions=solid.size, **look)
        if solid.shape == "sphere":
            return self._scene.add_icosphere(name, 0.5 * solid.size[0], **look)
        return self._scene.add_cylinder(name, 0.5 * solid.size[0], solid.size[2], **look)


def _bytes(colour: tuple) -> tuple:
    return tuple(round(255 * min(max(part, 0.0), 1.0)) for part in colour[:3])
