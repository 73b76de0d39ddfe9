"""What RViz draws: the tool, the goal, the keep-outs, the planned path and the tool's trail."""

from functools import partial

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.node.line_markers import LineMarkers, Trail, is_at_an_end
from ur5e_ik.ros.node.repeated_markers import RepeatedMarkers
from ur5e_ik.ros.node.shape_markers import GOAL_COLOUR, TOOL_COLOUR, ShapeMarkers, new_marker
from ur5e_ik.ros.node.slow_requests import SideThread
from ur5e_ik.ros.node.surface_markers import SurfaceMarkers
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.tick_messages import PoseWriter
from ur5e_ik.scene.obstacles import Cloud, Mesh
from ur5e_ik.scene.workcell import Workcell

_MAX_REPEATED_SHAPES = 60
# Both balls are wider than a UR's wrist, which would hide them, and so must be seen through.
_TOOL_SIZE = (0.09, 0.09, 0.09)  # m
_GOAL_SIZE = (0.11, 0.11, 0.11)  # m
_BALL_OPACITY = 0.5


class Markers:
    """The publishers of `marker`, `setpoint` and `markers`.

    `markers` is latched, so each of its messages holds everything. Repeating many shapes is costly, so when there are
    many, the path and the trail come from a second publisher on that topic. Meshes and clouds each have their own too.
    """

    def __init__(self, node: Node, controller: HostedController) -> None:
        self._controller = controller
        self._tool_publisher = advertise(node, Marker, "marker", LATCHED)
        self._goal_publisher = advertise(node, Marker, "setpoint", LATCHED)
        self._tool = PoseWriter(
            new_marker("tool", Marker.SPHERE, _TOOL_SIZE, TOOL_COLOUR._replace(alpha=_BALL_OPACITY))
        )
        self._goal = PoseWriter(
            new_marker("goal", Marker.SPHERE, _GOAL_SIZE, GOAL_COLOUR._replace(alpha=_BALL_OPACITY))
        )
        self._trails = {hand: Trail() for hand in ("", *controller.hand_names[1:])}  # the main hand's name is empty
        self._trajectory: Trajectory | None = None
        self._have_lines_changed = True

        # Only the side thread changes these.
        self._thread = SideThread("markers")
        self._scene_publisher = RepeatedMarkers(node, "markers")
        self._line_publisher = RepeatedMarkers(node, "markers")
        mesh_publisher = RepeatedMarkers(node, "markers")
        cloud_publisher = RepeatedMarkers(node, "markers")
        self._publishers = (self._scene_publisher, self._line_publisher, mesh_publisher, cloud_publisher)
        self._shapes = ShapeMarkers()
        self._lines = LineMarkers()
        self._meshes = SurfaceMarkers(mesh_publisher, "keep_out_mesh")
        self._clouds = SurfaceMarkers(cloud_publisher, "keep_out_cloud")
        self.publish_scene()

    def close(self) -> None:
        self._thread.close()

    def draw_path(self, trajectory: Trajectory | None) -> None:
        """Show the path of this trajectory while it runs, or the arm is at one of its ends. None erases it."""
        if trajectory is not self._trajectory:
            self._trajectory = trajectory
            self._have_lines_changed = True

    def extend_trail(self, tool: np.ndarray, hand: str = "") -> None:
        """The tool is at this 4x4 pose. The main hand's must come without its name, and is ignored with it."""
        if hand in self._trails and self._trails[hand].extend(tool):
            self._have_lines_changed = True

    def publish_tool_and_goal(self, stamp: Time, tool: np.ndarray) -> None:
        """A ball at the `tool`'s 4x4 pose, and one at the controller's target, if it has one."""
        self._tool_publisher.publish(self._tool.write(stamp, tool))
        target = self._controller.target
        if target is not None:
            self._goal_publisher.publish(self._goal.write(stamp, target))

    def publish_scene(self) -> None:
        """Publish what is due on `markers`. A thousand obstacles take long, so it is done beside the tick."""
        running = self._controller.trajectory
        if running is not None:
            self.draw_path(running)
        elif self._trajectory is not None and not is_at_an_end(self._trajectory, self._controller.commanded_joints):
            self.draw_path(None)
        cell = self._controller.workcell
        if not self._thread.is_busy() and self._is_anything_due(cell):
            trails = {hand: list(trail.points) for hand, trail in self._trails.items()}
            self._thread.submit(partial(self._publish_scene, cell, self._trajectory, trails, self._have_lines_changed))
            self._have_lines_changed = False

    def _is_anything_due(self, cell: Workcell) -> bool:
        if self._have_lines_changed or not self._shapes.are_of(cell) or self._meshes.is_due() or self._clouds.is_due():
            return True
        return any(publisher.is_repeat_due() for publisher in self._publishers)

    def _publish_scene(
        self, cell: Workcell, trajectory: Trajectory | None, trails: dict[str, list[Point]], has_new_lines: bool
    ) -> None:
        has_new_shapes = False
        if not self._shapes.are_of(cell):
            has_new_shapes = self._shapes.redraw(cell)
            solids = (*cell.world.solids, *cell.keep_outs.furniture)
            self._meshes.show([solid.body for solid in solids if isinstance(solid, Mesh)])
            self._clouds.show([solid.body for solid in solids if isinstance(solid, Cloud)])
        if has_new_shapes or has_new_lines:
            self._publish_shapes_and_lines(self._lines.markers(cell, trajectory, trails), has_new_shapes)
        for surfaces in (self._meshes, self._clouds):
            if surfaces.is_due():
                surfaces.publish()
        for publisher in self._publishers:
            publisher.repeat_if_due()

    def _publish_shapes_and_lines(self, lines: list[Marker], has_new_shapes: bool) -> None:
        shapes = self._shapes.markers()
        if len(shapes) <= _MAX_REPEATED_SHAPES:
            self._line_publisher.withdraw()
            self._scene_publisher.publish(MarkerArray(markers=[*self._shapes.erasures, *shapes, *lines]))
            return
        if has_new_shapes:
            self._scene_publisher.publish(MarkerArray(markers=[*self._shapes.erasures, *shapes]))
        if lines:
            self._line_publisher.publish(MarkerArray(markers=lines))
