"""What RViz draws: the tool, the goal, the keep-outs, the planned path and the tool's trail."""

from collections import deque
from functools import partial

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.control.controller import Controller
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.ros.convert import to_point
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.node.shape_markers import Colour, ShapeMarkers, new_marker
from ur5e_ik.ros.node.slow_requests import SideThread
from ur5e_ik.ros.node.surface_markers import SurfaceMarkers
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.tick_messages import PoseWriter
from ur5e_ik.scene.obstacles import Cloud, Mesh
from ur5e_ik.scene.workcell import Workcell

_TRAIL_POINTS = 150
_TRAIL_SPACING = 0.01  # m
_PATH_POINTS = 100
_MAX_REPEATED_SHAPES = 60

_TOOL_SIZE = (0.03, 0.03, 0.03)  # m
_GOAL_SIZE = (0.045, 0.045, 0.045)  # m
_LINE_SIZE = (0.003, 0.0, 0.0)  # m; a line has only a width
_GREEN = Colour(0.1, 0.8, 0.2, 1.0)
_ORANGE = Colour(1.0, 0.55, 0.0, 1.0)


class Markers:
    """The publishers of `marker`, `setpoint` and `markers`.

    `markers` is latched, so each of its messages holds everything. Repeating many shapes is costly, so when there are
    many, the path and the trail come from a second publisher on that topic. Meshes and clouds each have their own too.
    """

    def __init__(self, node: Node, controller: Controller) -> None:
        self._controller = controller
        self._tool_publisher = advertise(node, Marker, "marker", LATCHED)
        self._goal_publisher = advertise(node, Marker, "setpoint", LATCHED)
        self._scene_publisher = advertise(node, MarkerArray, "markers", LATCHED)
        self._line_publisher = advertise(node, MarkerArray, "markers", LATCHED)
        self._tool = PoseWriter(new_marker("tool", Marker.SPHERE, _TOOL_SIZE, _GREEN))
        self._goal = PoseWriter(new_marker("goal", Marker.SPHERE, _GOAL_SIZE, _ORANGE._replace(alpha=0.7)))
        self._trail_points: deque[Point] = deque(maxlen=_TRAIL_POINTS)
        self._trail_end = np.full(3, np.inf)
        self._trajectory: Trajectory | None = None
        self._have_lines_changed = True

        # Only the side thread changes these.
        self._thread = SideThread("markers")
        self._shapes = ShapeMarkers()
        self._meshes = SurfaceMarkers(advertise(node, MarkerArray, "markers", LATCHED), "keep_out_mesh")
        self._clouds = SurfaceMarkers(advertise(node, MarkerArray, "markers", LATCHED), "keep_out_cloud")
        self._path = new_marker("path", Marker.LINE_STRIP, _LINE_SIZE, _ORANGE)
        self._trail = new_marker("trail", Marker.LINE_STRIP, _LINE_SIZE, _GREEN._replace(alpha=0.8))
        self._drawn_trajectory: Trajectory | None = None
        self.publish_scene()

    def close(self) -> None:
        self._thread.close()

    def draw_path(self, trajectory: Trajectory) -> None:
        """Show the tool's path along this trajectory, from the next `publish_scene` on."""
        if trajectory is not self._trajectory:
            self._trajectory = trajectory
            self._have_lines_changed = True

    def extend_trail(self, tool: np.ndarray) -> None:
        """The tool is at this 4x4 pose."""
        position = tool[:3, 3]
        if max(map(abs, (position - self._trail_end).tolist())) > _TRAIL_SPACING:
            self._trail_end = position
            self._trail_points.append(to_point(position))
            self._have_lines_changed = True

    def publish_tool_and_goal(self, stamp: Time, tool: np.ndarray) -> None:
        """A ball at the `tool`'s 4x4 pose, and one at the controller's target, if it has one."""
        self._tool_publisher.publish(self._tool.write(stamp, tool))
        target = self._controller.target
        if target is not None:
            self._goal_publisher.publish(self._goal.write(stamp, target))

    def publish_scene(self) -> None:
        """Publish `markers`, if anything has changed. A thousand obstacles take long, so it is done beside the tick."""
        running = self._controller.trajectory
        if running is not None:
            self.draw_path(running)
        cell = self._controller.workcell
        if self._thread.is_busy():
            return
        if self._have_lines_changed or not self._shapes.are_of(cell) or self._meshes.is_due() or self._clouds.is_due():
            trail = list(self._trail_points)
            self._thread.submit(partial(self._publish_scene, cell, self._trajectory, trail, self._have_lines_changed))
            self._have_lines_changed = False

    def _publish_scene(
        self, cell: Workcell, trajectory: Trajectory | None, trail: list[Point], has_new_lines: bool
    ) -> None:
        has_new_shapes = False
        if not self._shapes.are_of(cell):
            has_new_shapes = self._shapes.redraw(cell)
            solids = (*cell.world.solids, *cell.keep_outs.furniture)
            self._meshes.show([solid.body for solid in solids if isinstance(solid, Mesh)])
            self._clouds.show([solid.body for solid in solids if isinstance(solid, Cloud)])
        if has_new_shapes or has_new_lines:
            self._publish_shapes_and_lines(cell, trajectory, trail, has_new_shapes)
        for surfaces in (self._meshes, self._clouds):
            if surfaces.is_due():
                surfaces.publish()

    def _publish_shapes_and_lines(
        self, cell: Workcell, trajectory: Trajectory | None, trail: list[Point], has_new_shapes: bool
    ) -> None:
        if trajectory is not None and trajectory is not self._drawn_trajectory:
            self._path.points = _tool_path(cell, trajectory)
            self._drawn_trajectory = trajectory
        self._trail.points = trail

        lines = [line for line in (self._path, self._trail) if len(line.points) > 1]
        shapes = self._shapes.markers()
        if has_new_shapes or len(shapes) <= _MAX_REPEATED_SHAPES:
            self._scene_publisher.publish(MarkerArray(markers=[*self._shapes.erasures, *shapes, *lines]))
        else:
            self._line_publisher.publish(MarkerArray(markers=lines))


def _tool_path(cell: Workcell, trajectory: Trajectory) -> list[Point]:
    rows = np.linspace(0, len(trajectory.control_points) - 1, _PATH_POINTS).astype(int)
    poses = cell.robot.fk_batch(trajectory.control_points[rows])
    return [to_point(pose[:3, 3]) for pose in poses]
