"""Markers of what the robot's own model does not show: the obstacles, and the shapes at the tool."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.collision.solids import solids_of
from ur5e_ik.model.mounting import TCP, WORLD
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.ros.convert import fill_pose
from ur5e_ik.ros.interfaces import MARKER_TYPES
from ur5e_ik.scene.keep_outs import KeepOuts
from ur5e_ik.scene.obstacles import Cloud, Mesh
from ur5e_ik.scene.workcell import Workcell

_MIN_SIZE = 0.002  # m; anything thinner could not be seen
_MAX_REPEATED_ERASURES = 100


class Colour(NamedTuple):
    """Each from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float


KEEP_OUT_COLOUR = Colour(0.9, 0.2, 0.2, 0.3)
_PLANE_COLOUR = KEEP_OUT_COLOUR._replace(alpha=0.08)  # faint, since a floor fills half the view
TOOL_COLOUR = Colour(0.1, 0.7, 0.2, 1.0)
GOAL_COLOUR = Colour(1.0, 0.55, 0.0, 1.0)
CARRIED_COLOUR = Colour(0.2, 0.4, 0.9, 0.4)


def new_marker(name: str, marker_type: int, size: Iterable[float], colour: Colour, number: int = 0) -> Marker:
    """A marker at the origin of `world`. `size` is x, y and z, in m."""
    x, y, z = map(float, size)
    marker = Marker(ns=name, id=number, type=marker_type)
    marker.header.frame_id = WORLD
    marker.scale = Vector3(x=x, y=y, z=z)
    marker.color = ColorRGBA(r=colour.red, g=colour.green, b=colour.blue, a=colour.alpha)
    return marker


def erasure(name: str, number: int = 0) -> Marker:
    """What deletes the marker of this namespace and id."""
    return Marker(ns=name, id=number, action=Marker.DELETE)


class Erasures:
    """Finds what to delete when one set of markers takes the place of the last.

    The newest erasures are repeated with each change, since a slow subscriber may skip a message.
    """

    def __init__(self) -> None:
        self._keys: list[tuple[str, int]] = []  # the namespace and id of recent erasures, and then of what is shown

    def before(self, markers: Iterable[Marker]) -> list[Marker]:
        """The erasures to send with these markers."""
        keys = [(marker.ns, marker.id) for marker in markers]
        present = set(keys)
        gone = [key for key in self._keys if key not in present]
        self._keys = [*gone[-_MAX_REPEATED_ERASURES:], *keys]
        return [erasure(*key) for key in gone]


class ShapeMarkers:
    """The markers of one workcell's shapes, but for meshes and clouds. `erasures` delete those that have gone."""

    def __init__(self) -> None:
        self.erasures: list[Marker] = []
        self._erasures = Erasures()
        self._keep_outs: KeepOuts | None = None
        self._markers_by_body: dict[tuple[CollisionBody, int], list[Marker]] = {}  # and by their first number

    def are_of(self, cell: Workcell) -> bool:
        """Whether they are up to date."""
        return self._keep_outs is cell.keep_outs

    def markers(self) -> list[Marker]:
        return [marker for markers in self._markers_by_body.values() for marker in markers]

    def redraw(self, cell: Workcell) -> bool:
        """Show this workcell's shapes, and say whether any has changed. The others keep their markers."""
        drawn = self._markers_by_body
        is_first = self._keep_outs is None
        self._keep_outs = cell.keep_outs
        arm = cell.keep_outs.arm
        tools = {TCP, *cell.multibody.hands.values()}
        carried = [body for body in arm.solids if body.name in tools or body in arm.held]
        fixed = [
            shape.body for shape in (*cell.world, *cell.keep_outs.furniture) if not isinstance(shape, Mesh | Cloud)
        ]

        self._markers_by_body = {}
        counts: Counter[str] = Counter()  # of markers, since the shapes of a link or an object share its name
        for body in (*fixed, *carried):
            # A plane may share its name with another obstacle.
            first_number = 0 if body.is_half_space else counts[body.name] + 1
            markers = drawn.get((body, first_number)) or _markers_of(cell, body, first_number)
            self._markers_by_body[body, first_number] = markers
            counts[body.name] += 0 if body.is_half_space else len(markers)
        if drawn.keys() == self._markers_by_body.keys():
            return is_first
        self.erasures = self._erasures.before(self.markers())
        return True


def _markers_of(cell: Workcell, body: CollisionBody, first_number: int) -> list[Marker]:
    is_carried = bool(body.body)
    name = f"tool/{body.name}" if is_carried else f"keep_out/{body.name}"
    colour = CARRIED_COLOUR if is_carried else KEEP_OUT_COLOUR
    if body.is_half_space:
        colour = _PLANE_COLOUR
    base_position = cell.robot.fk(cell.robot.neutral, cell.settings.base_link)[:3, 3]

    markers = []
    for number, (shape, size, pose) in enumerate(solids_of(body, base_position), first_number):
        marker = new_marker(name, MARKER_TYPES[shape], np.maximum(size, _MIN_SIZE), colour, number)
        if is_carried:
            carrier = _carrier_of(cell, body)
            fill_pose(marker.pose, inverse(cell.multibody.attachment(carrier).offset) @ pose)
            marker.header.frame_id = carrier
            marker.frame_locked = True
        else:
            fill_pose(marker.pose, pose)
        markers.append(marker)
    return markers


def _carrier_of(cell: Workcell, body: CollisionBody) -> str:
    """A link that a body moves with."""
    if body.body != cell.multibody.tip.body:
        return next(link for link, frame in cell.multibody.links.items() if frame.body == body.body)
    # RViz knows frames by their names on TF, and the viewer by the model's. With a prefix, only the tip has both.
    return TCP if cell.tcp_on_the_wire() == TCP else cell.settings.tip_link
