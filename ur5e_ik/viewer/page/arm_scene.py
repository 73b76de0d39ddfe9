"""All that one controller has in the 3D scene."""

from collections.abc import Callable

import viser
from visualization_msgs.msg import Marker

from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity
from ur5e_ik.viewer import colours
from ur5e_ik.viewer.colours import Colour
from ur5e_ik.viewer.page.annotations import Annotations
from ur5e_ik.viewer.page.handles import Handles
from ur5e_ik.viewer.page.marker_view import PATH, TRAIL, MarkerView
from ur5e_ik.viewer.page.obstacle_view import ObstacleView
from ur5e_ik.viewer.pendant.pendant import Pendant
from ur5e_ik.viewer.scene_view import SceneView
from ur5e_ik.viewer.visuals import added_visuals

_ON_A_PATH = (Activity.MOVING, Activity.PAUSED)


class ArmScene:
    """Make it once the pendant `has_arm`. The user sets `shows_trail` and `sees_through_obstacles`."""

    def __init__(self, scene: viser.SceneApi, pendant: Pendant, on_obstacle_click: Callable[[str], None]) -> None:
        self.shows_trail = False
        self.sees_through_obstacles = False
        self._scene = scene
        self._pendant = pendant
        self._obstacles = ObstacleView(scene, on_obstacle_click)
        self._annotations = Annotations(scene, pendant)
        self._handles = Handles(scene, pendant)
        self._drawn_cell: Workcell | None = None
        self._is_drawn_see_through = False
        self._drawn_names: set[str] = set()  # of what the workcell has, and so needs no marker
        self._draw_robot(pendant.session.cell)

    def update(self, *, edits_obstacles: bool) -> None:
        pendant = self._pendant
        self._show_cell(pendant.session.cell)
        self._arm.show_joints(pendant.session.seen.joints)
        ghost_joints = pendant.ghost_joints()
        if ghost_joints is not None:
            self._ghost.show_joints(ghost_joints)
            self._ghost.hide_links_at(pendant.session.seen.joints)
        self._ghost.root.visible = ghost_joints is not None
        lines = [TRAIL] if self.shows_trail else []
        if pendant.headline.state in _ON_A_PATH:
            lines.append(PATH)
        self._markers.show(self._controllers_markers(), self._drawn_names, lines)
        self._annotations.update()
        self._handles.update(edits_obstacles=edits_obstacles)
        selected = pendant.obstacles.selected if edits_obstacles else None
        selected_title = "" if selected is None else selected.title
        self._obstacles.offer_clicks(edits_obstacles, selected_title)
        self._light(selected_title)

    def _controllers_markers(self) -> list[Marker]:
        try:
            return self._pendant.session.arm.markers if self._pendant.is_live else []
        except TimeoutError:  # it has just gone, which the next update reports
            return []

    def _show_cell(self, cell: Workcell) -> None:
        drawn = self._drawn_cell
        if cell is drawn and self._is_drawn_see_through == self.sees_through_obstacles:
            return
        if cell.robot is not self._arm.robot:
            self._arm.remove()
            self._ghost.remove()
            self._draw_robot(cell)
        if drawn is None or cell.robot is not drawn.robot or cell.keep_outs.arm is not drawn.keep_outs.arm:
            visuals = list(added_visuals(cell))
            self._arm.show_additions(visuals)
            self._ghost.show_additions(visuals)
        self._obstacles.show(cell, see_through=self.sees_through_obstacles)
        self._drawn_cell = cell
        self._is_drawn_see_through = self.sees_through_obstacles
        self._drawn_names = {*cell.robot.link_names, *(each.name for each in (*cell.world, *cell.keep_outs.arm.held))}

    def _draw_robot(self, cell: Workcell) -> None:
        self._arm = SceneView(self._scene, cell.robot)
        self._ghost = SceneView(self._scene, cell.robot, is_ghost=True)
        self._markers = MarkerView(self._scene, self._arm)

    def _light(self, selected_title: str) -> None:
        holding, foreseen = self._pendant.blame()

        def of_arm(name: str) -> Colour | None:
            return colours.HOLDING_BACK if name in holding else None

        def of_ghost(name: str) -> Colour | None:
            return colours.IN_THE_WAY if name in foreseen else None

        def of_obstacle(name: str) -> Colour | None:
            return of_arm(name) or of_ghost(name)

        self._arm.light(of_arm)
        self._ghost.light(of_ghost)
        self._markers.light(of_obstacle)
        self._obstacles.light(of_obstacle, selected_title)
