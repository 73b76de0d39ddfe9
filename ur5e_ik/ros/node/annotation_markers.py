"""The `annotations` topic: the status in words, the force, and the axes and names of tool points and frames."""

import textwrap
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.formats.printable import printable
from ur5e_ik.model.mounting import TCP
from ur5e_ik.numerics.poses import from_xyz_rpy, inverse
from ur5e_ik.ros.convert import fill_pose, to_point
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.node.repeated_markers import RepeatedMarkers
from ur5e_ik.ros.node.shape_markers import CARRIED_COLOUR, Colour, Erasures, erasure, new_marker
from ur5e_ik.ros.node.slow_requests import SideThread
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Reason, Status

_TOPIC = "annotations"
_LIFETIME = Duration(sec=2)  # of what changes, so that it does not outlast the controller

_STATUS_HEIGHT = 0.036  # m, of a line of text
_STATUS_RISE = 0.22  # m, from the highest joint up to the middle of the text
_MAX_COLUMNS = 48
_MAX_LINES = 6
_LABEL_HEIGHT = 0.03  # m
_SPACE_WIDTH = 0.45  # of a line's height. RViz's own does not shrink with the text
_TEXT_COLOUR = Colour(0.1, 0.12, 0.16, 1.0)
_WARNING_COLOUR = Colour(0.8, 0.0, 0.0, 1.0)
# These hold back nearly every motion, and are no cause for alarm.
_ORDINARY_REASONS = (
    Reason.NONE,
    Reason.JOINT_SPEED,
    Reason.JOINT_ACCELERATION,
    Reason.TCP_SPEED,
    Reason.SPEED_OVERRIDE,
)

_AXIS_LENGTH = 0.09  # m
_AXIS_SIZE = (0.006, 0.0, 0.0)  # m; a line has only a width
_AXIS_COLOURS = (ColorRGBA(r=0.9, a=1.0), ColorRGBA(g=0.7, a=1.0), ColorRGBA(b=0.9, a=1.0))
_FRAME_LABEL_OFFSET = (0.0, 0.0, 0.12)  # m, in `world`
_TOOL_LABEL_OFFSET = (-0.12, -0.12, -0.12)  # m, in the tool point's frame: outside the handle's rings
_STEM_SIZE = (0.01, 0.0, 0.0)  # m

_MIN_FORCE = 2.0  # N; less is a sensor's noise
_METRES_PER_NEWTON = 0.004
_MIN_ARROW_LENGTH = 0.12  # m, which reaches out of the handle's rings
_MAX_ARROW_LENGTH = 0.6  # m
_ARROW_SIZE = (0.014, 0.032, 0.04)  # m: the shaft's width, and the head's width and length
_FORCE_LABEL_GAP = 0.06  # m, from the arrow's tip to the middle of its label
_FORCE_COLOUR = Colour(0.65, 0.1, 0.75, 1.0)


class Annotations:
    """Publishes `annotations` from a side thread. While nothing subscribes, it does no work.

    One publisher sends what changes all the time, and another what changes only with the tool and the frames.
    """

    def __init__(self, node: Node, controller: HostedController) -> None:
        self._controller = controller
        self._thread = SideThread("annotations")
        self._live_publisher = advertise(node, MarkerArray, _TOPIC, LATCHED)

        # Only the side thread changes these.
        self._frame_publisher = RepeatedMarkers(node, _TOPIC)
        self._drawn_cell: Workcell | None = None
        self._erasures = Erasures()

    def close(self) -> None:
        self._thread.close()

    def publish(self, status: Status) -> None:
        if not self._frame_publisher.has_subscribers() or self._thread.is_busy():
            return
        controller = self._controller
        cell = controller.workcell
        self._thread.submit(partial(self._publish, cell, controller.joints, controller.target, status))

    def _publish(self, cell: Workcell, q: np.ndarray, target: np.ndarray | None, status: Status) -> None:
        self._live_publisher.publish(MarkerArray(markers=live_markers(cell, q, target, status)))
        if not _look_alike(cell, self._drawn_cell):
            self._drawn_cell = cell
            markers = [*tool_markers(cell), *frame_markers(cell)]
            self._frame_publisher.publish(MarkerArray(markers=[*self._erasures.before(markers), *markers]))
        self._frame_publisher.repeat_if_due()


def live_markers(cell: Workcell, q: np.ndarray, target: np.ndarray | None, status: Status) -> list[Marker]:
    """The status above an arm at the joints `q`, the force on its tool, and the axes of its 4x4 `target`."""
    tool_position = cell.robot.fk(q)[:3, 3]
    markers = [
        _status_text(status, cell.robot.joint_centres(q)),
        erasure("goal_axes") if target is None else _axes("goal_axes", target),
        *_force_markers(np.array(status.wrench[:3]), tool_position),
    ]
    for marker in markers:
        marker.lifetime = _LIFETIME
    return markers


def tool_markers(cell: Workcell) -> Iterator[Marker]:
    """For each tool point, in its own frame: its axes, a line from its flange, and its hand's or its tool's name."""
    main_name = ": ".join(filter(None, [*list(cell.hands)[:1], cell.settings.tool]))
    tools = [("tool_point", TCP, main_name)]
    tools += [(f"tool_point/{hand.name}", hand.link, hand.name) for hand in cell.other_hands()]
    poses_on_flanges = {link: pose for _, link, pose in cell.added_frames()}
    for namespace, link, name in tools:
        markers = [_axes(namespace, np.eye(4))]
        if name:
            markers.append(_text(namespace, name, np.array(_TOOL_LABEL_OFFSET), number=1))
        flange_position = inverse(poses_on_flanges.get(link, np.eye(4)))[:3, 3]
        if flange_position.any():
            stem = new_marker(namespace, Marker.LINE_LIST, _STEM_SIZE, CARRIED_COLOUR._replace(alpha=1.0), number=2)
            stem.points = [to_point(flange_position), to_point(np.zeros(3))]
            markers.append(stem)
        for marker in markers:
            marker.header.frame_id = cell.tcp_on_the_wire() if link == TCP else link
            marker.frame_locked = True
            yield marker


def frame_markers(cell: Workcell) -> Iterator[Marker]:
    """The axes and the name of each of the parameter `frames`."""
    for name, xyz_rpy in cell.settings.frames.items():
        pose = from_xyz_rpy(*xyz_rpy)
        yield _axes(f"frame/{name}", pose)
        yield _text(f"frame/{name}", name, pose[:3, 3] + _FRAME_LABEL_OFFSET, number=1)


def _look_alike(cell: Workcell, other: Workcell | None) -> bool:
    """Whether two workcells have the same tool and frames."""
    if other is None or cell.robot is not other.robot:
        return False
    return cell.settings.tool == other.settings.tool and cell.settings.frames == other.settings.frames


def _status_text(status: Status, arm_points: np.ndarray) -> Marker:
    """The status above the arm, whose points are N x 3 in `world`. It is red if something is amiss."""
    position = 0.5 * (arm_points.min(axis=0) + arm_points.max(axis=0))
    position[2] = arm_points[:, 2].max() + _STATUS_RISE
    is_amiss = status.state == Activity.BLOCKED or status.reason not in _ORDINARY_REASONS
    colour = _WARNING_COLOUR if is_amiss else _TEXT_COLOUR
    return _text("status", f"{status.state}: {status.message}", position, _STATUS_HEIGHT, colour)


def _force_markers(force: np.ndarray, tool_position: np.ndarray) -> Iterable[Marker]:
    """An arrow from the tool point along the force that acts on it, and its size. `force` is in N, or is empty."""
    newtons = float(np.linalg.norm(force))
    if not _MIN_FORCE <= newtons < np.inf:
        return erasure("force", 0), erasure("force", 1)
    direction = force / newtons
    end = tool_position + min(_MIN_ARROW_LENGTH + newtons * _METRES_PER_NEWTON, _MAX_ARROW_LENGTH) * direction
    arrow = new_marker("force", Marker.ARROW, _ARROW_SIZE, _FORCE_COLOUR)
    arrow.points = [to_point(tool_position), to_point(end)]
    label_position = end + _FORCE_LABEL_GAP * direction
    return arrow, _text("force", f"{newtons:.0f} N", label_position, colour=_FORCE_COLOUR, number=1)


def _axes(namespace: str, pose: np.ndarray) -> Marker:
    """The x, y and z of a 4x4 pose, in red, green and blue."""
    marker = new_marker(namespace, Marker.LINE_LIST, _AXIS_SIZE, _TEXT_COLOUR)
    fill_pose(marker.pose, pose)
    for axis, colour in zip(np.eye(3), _AXIS_COLOURS, strict=True):
        marker.points += [to_point(np.zeros(3)), to_point(_AXIS_LENGTH * axis)]
        marker.colors += [colour, colour]
    return marker


def _text(
    namespace: str,
    words: str,
    position: np.ndarray,
    height: float = _LABEL_HEIGHT,
    colour: Colour = _TEXT_COLOUR,
    number: int = 0,
) -> Marker:
    """Words that face the camera, in a few short lines of this `height` in m. RViz's font has only ASCII."""
    marker = new_marker(namespace, Marker.TEXT_VIEW_FACING, (_SPACE_WIDTH * height, 0.0, height), colour, number)
    marker.pose.position = to_point(position)
    in_ascii = printable(words).encode("ascii", "replace").decode()
    marker.text = textwrap.fill(in_ascii, _MAX_COLUMNS, max_lines=_MAX_LINES, placeholder=" ...")
    return marker
