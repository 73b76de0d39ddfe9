"""The obstacles of a workcell's parameters in the 3D scene."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import viser

from ur5e_ik.collision.solids import Solid, Surface, solids_of, surfaces_of
from ur5e_ik.scene.obstacles import Obstacle, Plane
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.viewer import colours
from ur5e_ik.viewer.colours import Colour
from ur5e_ik.viewer.drawing import DrawnShape, new_name, pose_options
from ur5e_ik.viewer.pendant.placed_obstacle import placed, title_of

GRID_CELL = 0.25  # m
GRID_COLOUR = (196, 202, 211)
_PLANE_SIDE = 2.5  # m
_PLANE_OPACITY = 0.35
_PLANE_LIFT = 0.001  # m to the safe side, so that a floor does not flicker with the ground
_SEE_THROUGH_OPACITY = 0.35


class _DrawnPlane:
    """A plane as a square of grid, which hides nothing."""

    def __init__(self, scene: viser.SceneApi, parent: viser.SceneNodeHandle, pose: np.ndarray) -> None:
        self._colour = colours.PLANE
        self.node = scene.add_grid(
            new_name(parent),
            _PLANE_SIDE,
            _PLANE_SIDE,
            cell_size=GRID_CELL,
            cell_color=GRID_COLOUR,
            section_color=GRID_COLOUR,
            plane_color=self._colour.rgb_bytes(),
            plane_opacity=_PLANE_OPACITY,
            shadow_opacity=0.0,
            **pose_options(pose),
        )

    def light(self, colour: Colour | None) -> None:
        if (colour or colours.PLANE) != self._colour:
            self._colour = colour or colours.PLANE
            self.node.plane_color = self._colour.rgb_bytes()


class ObstacleView:
    """Only an obstacle that has changed is drawn again."""

    def __init__(self, scene: viser.SceneApi, on_click: Callable[[str], None]) -> None:
        """`on_click` is given the title of a solid that is clicked, on one of viser's threads."""
        self._scene = scene
        self._on_click = on_click
        self._root = scene.add_frame(new_name(), show_axes=False)
        self._clickable: set[Any] = set()  # of the drawn shapes
        self._drawn: dict[tuple[Obstacle, Colour], list[DrawnShape | _DrawnPlane]] = {}

    def show(self, cell: Workcell, *, see_through: bool) -> None:
        wanted = set()
        for obstacle in cell.world:
            colour = colours.WORKPIECE if obstacle.name in cell.settings.workpieces else colours.OBSTACLE
            wanted.add((obstacle, colour._replace(alpha=_SEE_THROUGH_OPACITY) if see_through else colour))
        for key in self._drawn.keys() - wanted:
            for shape in self._drawn.pop(key):
                shape.node.remove()
                self._clickable.discard(shape)
        for obstacle, colour in wanted - self._drawn.keys():
            self._drawn[obstacle, colour] = self._draw(obstacle, colour, cell)

    def light(self, colour_of: Callable[[str], Colour | None], selected_title: str) -> None:
        """Give each the colour that goes with its name. Without one, the selected obstacle stands out."""
        for (obstacle, _), shapes in self._drawn.items():
            colour = colour_of(obstacle.name) or (colours.SELECTED if title_of(obstacle) == selected_title else None)
            for shape in shapes:
                shape.light(colour)

    def offer_clicks(self, is_offered: bool, selected_title: str) -> None:
        """A shape that takes clicks keeps them from any handle in it or behind it. So the selected one takes none."""
        clickable = {
            shape: title_of(obstacle)
            for (obstacle, _), shapes in self._drawn.items()
            for shape in shapes
            if is_offered and isinstance(shape, DrawnShape) and title_of(obstacle) != selected_title
        }
        for shape in self._clickable - clickable.keys():
            shape.node.remove_click_callback()
        for shape in clickable.keys() - self._clickable:
            shape.node.on_click(partial(self._click, clickable[shape]))
        self._clickable = set(clickable)

    def _draw(self, obstacle: Obstacle, colour: Colour, cell: Workcell) -> list[DrawnShape | _DrawnPlane]:
        if isinstance(obstacle, Plane):
            pose = placed(obstacle, cell).pose
            pose[:3, 3] += _PLANE_LIFT * pose[:3, 2]
            return [_DrawnPlane(self._scene, self._root, pose)]

        parts: list[Solid | Surface] = [*solids_of(obstacle.body), *surfaces_of(obstacle.body)]
        return [DrawnShape(self._scene, self._root, part, colour) for part in parts]

    async def _click(self, title: str, _: Any) -> None:
        self._on_click(title)
