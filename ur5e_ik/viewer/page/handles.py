"""The handles in the scene: that of the tool, and those that move and resize an obstacle."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import viser

from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.scene.obstacles import Plane, Sphere
from ur5e_ik.viewer import colours
from ur5e_ik.viewer.drawing import new_name, node_pose, set_node_pose
from ur5e_ik.viewer.pendant.pendant import Pendant

_HANDLE_SIZE = 0.22  # m
_CORNER_SIZE = 0.1  # m
_LINE_WIDTH = 4.0  # pixels; thick enough for a finger
_MIN_REDRAWN_CHANGE = 1e-4  # of any number in a pose


class _Handle:
    """viser's transform control. It shows the pose that it is given, except while the user has hold of it."""

    def __init__(
        self, node: viser.TransformControlsHandle, pendant: Pendant, act: Callable[[str, np.ndarray], None]
    ) -> None:
        """`act` is called in the pendant's update, with a drag's phase (start, update or end) and the 4x4 pose."""
        self.node = node
        self._pendant = pendant
        self._act = act
        self._is_held = False
        self._events_received = 0
        self._events_handled = 0
        node.on_update(self._on_event)

    def is_in_use(self) -> bool:
        return self._is_held or self._events_handled != self._events_received

    def show(self, pose: np.ndarray | None) -> None:
        """None hides it."""
        if self.is_in_use():
            return
        if pose is not None and np.abs(pose - node_pose(self.node)).max() > _MIN_REDRAWN_CHANGE:
            set_node_pose(self.node, pose)
        self.node.visible = pose is not None

    async def _on_event(self, event: Any) -> None:
        """A coroutine, since viser runs those in the order of their events. It ends the drag of a page that leaves."""
        self._is_held = event.phase != "end"
        self._events_received += 1
        action = partial(self._handle, self._events_received, event.phase, node_pose(self.node))
        self._pendant.submit(action, quietly=event.phase != "start")

    def _handle(self, number: int, phase: str, pose: np.ndarray) -> None:
        self._events_handled = number
        self._act(phase, pose)


class Handles:
    """The tool's handle gives way to an obstacle's, so that only one thing can be dragged at a time."""

    def __init__(self, scene: viser.SceneApi, pendant: Pendant) -> None:
        self._pendant = pendant
        add = partial(scene.add_transform_controls, visible=False, depth_test=False, line_width=_LINE_WIDTH)
        self._tool = _Handle(add(new_name(), _HANDLE_SIZE), pendant, self._drag_tool)
        self._obstacle = _Handle(add(new_name(), _HANDLE_SIZE), pendant, self._drag_obstacle)
        corner = add(new_name(self._obstacle.node), _CORNER_SIZE, disable_rotations=True, disable_sliders=True)
        self._corner = _Handle(corner, pendant, self._drag_corner)
        # It goes along during a drag, whereas the obstacle itself changes when that ends.
        self._outline = scene.add_box(
            new_name(self._obstacle.node), colours.SELECTED.rgb_bytes(), wireframe=True, cast_shadow=False
        )

    def update(self, *, edits_obstacles: bool) -> None:
        pendant = self._pendant
        obstacle = pendant.obstacles.selected if edits_obstacles and pendant.is_live else None
        self._tool.show(pendant.target.handle_pose() if pendant.is_live and obstacle is None else None)
        self._obstacle.show(None if obstacle is None else obstacle.pose)
        if obstacle is None or self._corner.is_in_use():
            return
        self._obstacle.node.disable_rotations = obstacle.kind is Sphere
        self._corner.show(None if obstacle.kind is Plane else from_xyz_rpy(*obstacle.size / 2))
        self._show_outline(obstacle.size)

    def _drag_tool(self, phase: str, pose: np.ndarray) -> None:
        target = self._pendant.target
        if phase == "start":
            target.grab()
        elif phase == "update":
            target.drag(pose)
        else:
            target.release()

    def _drag_obstacle(self, phase: str, pose: np.ndarray) -> None:
        obstacle = self._pendant.obstacles.selected
        if phase == "end" and obstacle is not None and np.abs(pose - obstacle.pose).max() > _MIN_REDRAWN_CHANGE:
            self._pendant.obstacles.move(pose)

    def _drag_corner(self, phase: str, pose: np.ndarray) -> None:
        obstacle = self._pendant.obstacles.selected
        size = 2.0 * pose[:3, 3]
        if obstacle is None or np.abs(size - obstacle.size).max() <= 2.0 * _MIN_REDRAWN_CHANGE:
            return
        if phase == "end":
            self._pendant.obstacles.resize(size)
        else:
            self._show_outline(np.abs(size))

    def _show_outline(self, size: np.ndarray) -> None:
        x, y, z = size.tolist()
        self._outline.dimensions = (x, y, z)
