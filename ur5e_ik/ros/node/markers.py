"""What RViz draws: the tool, the goal, the keep-outs, the planned path and the tool's trail."""

from collections import deque
from functools import partial

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.collision.shapes import CollisionBody, solids_of
from ur5e_ik.control.controller import Controller
from ur5e_ik.model.mounting import TCP, WORLD
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.ros.convert import fill_pose, to_point
from ur5e_ik.ros.interfaces import LATCHED, MARKER_TYPES
from ur5e_ik.ros.node.slow_requests import SideThread
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.keep_outs import KeepOuts
from ur5e_ik.scene.workcell import Workcell

_TRAIL_POINTS = 150
_TRAIL_SPACING = 0.01
_PATH_POINTS = 100
_MAX_REPEATED = 60
_RED, _BLUE = (0.9, 0.2, 0.2, 0.3), (0.2, 0.4, 0.9, 0.4)


def _marker(name: str, kind: int, size: tuple[float, ...], colour: tuple[float, ...], number: int = 0) -> Marker:
    marker = Marker(ns=name, id=number, type=kind)
    marker.header.frame_id = WORLD
    marker.scale = Vector3(**dict(zip("xyz", map(float, size), strict=False)))
    marker.color = ColorRGBA(**dict(zip("rgba", colour, strict=True)))
    return marker


class Markers:
    """`markers` is latched, so each of its messages holds everything.

    Repeating many shapes is costly, so beside those the lines come from a publisher of their own.
    """

    def __init__(self, node: Node, controller: Controller) -> None:
        self._controller = controller
        self._tool_publisher = advertise(node, Marker, "marker", LATCHED)
        self._goal_publisher = advertise(node, Marker, "setpoint", LATCHED)
        self._scene_publisher = advertise(node, MarkerArray, "markers", LATCHED)
        self._line_publisher = advertise(node, MarkerArray, "markers", LATCHED)
        self._tool = _marker("tool", Marker.SPHERE, (0.03,) * 3, (0.1, 0.8, 0.2, 1.0))
        self._goal = _marker("goal", Marker.SPHERE, (0.045,) * 3, (1.0, 0.55, 0.0, 0.7))
        self._path = _marker("path", Marker.LINE_STRIP, (0.003,), (1.0, 0.55, 0.0, 1.0))
        self._trail = _marker("trail", Marker.LINE_STRIP, (0.003,), (0.1, 0.8, 0.2, 0.8))
        self._keep_outs: KeepOuts | None = None
        self._shapes: dict[CollisionBody, list[Marker]] = {}
        self._erased: list[Marker] = []
        self._trail_points: deque[Point] = deque(maxlen=_TRAIL_POINTS)
        self._trail_end = np.full(3, np.inf)
        self._trajectory: Trajectory | None = None
        self._drawn: Trajectory | None = None
        self._thread = SideThread("markers")
        self._scene_changed = True
        self.publish_scene()

    def close(self) -> None:
        self._thread.close()

    def draw_path(self, trajectory: Trajectory) -> None:
        if trajectory is not self._trajectory:
            self._trajectory = trajectory
            self._scene_changed = True

    def extend_trail(self, tool: np.ndarray) -> None:
        if np.abs(tool[:3, 3] - self._trail_end).max() > _TRAIL_SPACING:
            self._trail_end, self._scene_changed = tool[:3, 3], True
            self._trail_points.append(to_point(self._trail_end))

    def publish_tool_and_goal(self, stamp: Time, tool: np.ndarray) -> None:
        self._tool.header.stamp = self._goal.header.stamp = stamp
        fill_pose(self._tool.pose, tool)
        self._tool_publisher.publish(self._tool)
        if (target := self._controller.target()) is not None:
            fill_pose(self._goal.pose, target)
            self._goal_publisher.publish(self._goal)

    def publish_scene(self) -> None:
        """If it has changed. A thousand obstacles take long to draw, so that is done beside the tick."""
        if (goal := self._controller.executor.running) and goal.trajectory:
            self.draw_path(goal.trajectory)
        cell = self._controller.cell
        if not self._thread.is_busy() and (self._scene_changed or self._keep_outs is not cell.keep_outs):
            self._scene_changed = False
            self._thread.submit(partial(self._publish_scene, cell, self._trajectory, list(self._trail_points)))

    def _publish_scene(self, cell: Workcell, trajectory: Trajectory | None, trail: list[Point]) -> None:
        is_new = self._keep_outs is not cell.keep_outs
        if is_new:
            self._draw_keep_outs(cell)
        if trajectory is not None and trajectory is not self._drawn:
            joints = trajectory.control_points[
                np.linspace(0, len(trajectory.control_points) - 1, _PATH_POINTS).astype(int)
            ]
            self._path.points = [to_point(pose[:3, 3]) for pose in cell.robot.fk_batch(joints)]
            self._drawn = trajectory
        self._trail.points = trail
        lines = [line for line in (self._path, self._trail) if len(line.points) > 1]
        shapes = [marker for markers in self._shapes.values() for marker in markers]
        if is_new or len(shapes) <= _MAX_REPEATED:
            self._scene_publisher.publish(MarkerArray(markers=[*self._erased, *shapes, *lines]))
        else:
            self._line_publisher.publish(MarkerArray(markers=lines))

    def _draw_keep_outs(self, cell: Workcell) -> None:
        """The obstacles, and the shapes at the tool, which the robot's own model does not show."""
        before = self._shapes
        self._keep_outs = cell.keep_outs
        carried = [part for part in cell.keep_outs.arm.solids if part.name in (TCP, *cell.settings.held_objects)]
        self._shapes = {
            part: before.get(part) or self._draw(cell, part) for part in (*cell.keep_outs.obstacles, *carried)
        }
        old, new = ({(m.ns, m.id) for markers in drawn.values() for m in markers} for drawn in (before, self._shapes))
        # Erasures are repeated for a while, since a slow subscriber may skip a message.
        gone = [*((marker.ns, marker.id) for marker in self._erased[-100:]), *(old - new)]
        self._erased = [Marker(ns=key[0], id=key[1], action=Marker.DELETE) for key in gone if key not in new]

    def _draw(self, cell: Workcell, part: CollisionBody) -> list[Marker]:
        markers = []
        name, colour = (f"tool/{part.name}", _BLUE) if part.body else (f"keep_out/{part.name}", _RED)
        base = cell.robot.fk(cell.robot.neutral, cell.settings.base_link)[:3, 3]
        # RViz knows frames by their names on TF, and the viewer by the model's. With a prefix, only the tip has both.
        carrier = TCP if cell.tcp_on_the_wire() == TCP else cell.settings.tip_link
        for number, (shape, size, pose) in enumerate(solids_of(part, base)):
            # A plane may share its name with another obstacle.
            marker = _marker(
                name,
                MARKER_TYPES[shape],
                tuple(np.maximum(size, 0.002)),
                colour,
                number + (not part.is_half_space),
            )
            fill_pose(marker.pose, inverse(cell.multibody.attachment(carrier).offset) @ pose if part.body else pose)
            if part.body:
                marker.header.frame_id = carrier
                marker.frame_locked = True
            markers.append(marker)
        return markers
