"""What is drawn to explain the scene: frames, taught points, the previewed path and the force."""

import contextlib
from collections.abc import Callable

import numpy as np
import viser

from ur5e_ik.errors import Error
from ur5e_ik.numerics.poses import from_xyz_rpy, with_z_along
from ur5e_ik.viewer import colours
from ur5e_ik.viewer.drawing import draw_line, new_name, pose_options, set_node_pose
from ur5e_ik.viewer.pendant.pendant import Pendant

_FRAME_AXES = 0.15  # m
_POINT_AXES = 0.05  # m
_AXIS_THINNESS = 25.0  # its length over its radius
_MAX_DRAWN_POINTS = 200

_MIN_DRAWN_FORCE = 5.0  # N, which is above a sensor's noise and bias
_ARROW_PER_NEWTON = 0.01  # m
_MAX_ARROW = 0.5  # m


class _Layer:
    """Nodes that are drawn anew whenever what they are of has changed."""

    def __init__(self, scene: viser.SceneApi, draw: Callable[[viser.FrameHandle], None]) -> None:
        self._scene = scene
        self._draw = draw
        self._root: viser.FrameHandle | None = None
        self._sources: tuple[object, ...] = ()

    def show(self, *sources: object) -> None:
        """`sources` are compared by identity."""
        if self._root is not None:
            if all(new is old for new, old in zip(sources, self._sources, strict=True)):
                return
            self._root.remove()
        self._sources = sources
        self._root = self._scene.add_frame(new_name(), show_axes=False)
        self._draw(self._root)


class Annotations:
    """Those of one arm."""

    def __init__(self, scene: viser.SceneApi, pendant: Pendant) -> None:
        self._scene = scene
        self._pendant = pendant
        self._frames = _Layer(scene, self._draw_frames)
        self._points = _Layer(scene, self._draw_points)
        self._path = _Layer(scene, self._draw_path)
        self._force = scene.add_arrows(
            new_name(),
            np.array([[[0.0, 0.0, 0.0], [0.0, 0.0, 1.0]]]),  # of unit length, and scaled
            colours.FORCE.rgb_bytes(),
            shaft_radius=0.03,
            head_radius=0.08,
            head_length=0.2,
            visible=False,
        )

    def update(self) -> None:
        pendant = self._pendant
        frames = pendant.session.cell.settings.frames
        self._frames.show(frames, pendant.setup.frame_points)
        self._points.show(frames, pendant.editor.program, pendant.session.cell.robot)
        self._path.show(pendant.preview.path)
        self._show_force()

    def _draw_frames(self, root: viser.FrameHandle) -> None:
        for name, xyz_rpy in self._pendant.session.cell.settings.frames.items():
            self._draw_axes(root, name, from_xyz_rpy(*xyz_rpy), _FRAME_AXES)
        for number, position in enumerate(self._pendant.setup.frame_points, 1):
            self._draw_axes(root, str(number), from_xyz_rpy(*position), _POINT_AXES)

    def _draw_points(self, root: viser.FrameHandle) -> None:
        editor = self._pendant.editor
        for name, point in list(editor.program.points.items())[:_MAX_DRAWN_POINTS]:
            with contextlib.suppress(Error):  # its frame is not in this cell, which a check of the program reports
                self._draw_axes(root, name, editor.pose_of(point), _POINT_AXES)

    def _draw_path(self, root: viser.FrameHandle) -> None:
        if self._pendant.preview.path is not None:
            draw_line(self._scene, root, self._pendant.preview.path, colours.PATH)

    def _draw_axes(self, root: viser.FrameHandle, name: str, pose: np.ndarray, length: float) -> None:
        radius = length / _AXIS_THINNESS
        axes = self._scene.add_frame(new_name(root), axes_length=length, axes_radius=radius, **pose_options(pose))
        self._scene.add_label(new_name(axes), name)

    def _show_force(self) -> None:
        seen = self._pendant.session.seen
        force = np.zeros(3) if seen.wrench is None or not self._pendant.is_live else seen.wrench[:3]
        newtons = float(np.linalg.norm(force))
        self._force.visible = newtons > _MIN_DRAWN_FORCE
        if self._force.visible:
            pose = with_z_along(force / newtons)
            pose[:3, 3] = seen.tool_pose[:3, 3]
            set_node_pose(self._force, pose)
            self._force.scale = min(newtons * _ARROW_PER_NEWTON, _MAX_ARROW)
