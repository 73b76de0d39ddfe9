"""A client's copy of the controller's workcell, which follows the controller's parameters."""

import dataclasses
import math
import os
import time
from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import qos_profile_parameter_events

from ur5e_ik.errors import ConfigError, ModelError
from ur5e_ik.formats.meshes import find_mesh
from ur5e_ik.model.mounting import TCP, WORLD, added_hands
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.soft_limits import with_soft_limits
from ur5e_ik.model.urdf import Description
from ur5e_ik.robot import Robot
from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.client.remote_node import RemoteNode
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.scene.robot_description import with_tool_point
from ur5e_ik.scene.tools import tool_point
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import World
from ur5e_ik.settings import Settings
from ur5e_ik.settings.parameters import PARAMETERS

_SOURCE = "the controller"
_DISCOVERY_SECONDS = 2.0  # until a new subscription is sure to get the controller's parameter events


class RemoteWorkcell:
    """It reads all the parameters when it meets a controller. After that, ROS's parameter events tell what changed."""

    def __init__(self, remote: RemoteController) -> None:
        self._remote = remote
        node = remote.connection.node
        self._events = PolledSubscription(node, ParameterEvent, "/parameter_events", qos_profile_parameter_events)
        self._node: RemoteNode | None = None  # that `_cell` is of
        self._cell: Workcell | None = None
        self._changes: dict[str, Any] = {}  # since `_cell` was made, by their dotted names
        self._second_reading_at = math.inf  # on the monotonic clock

    def get(self) -> Workcell:
        """The workcell as it is now. It is the same object for as long as nothing changes."""
        node = self._remote.node()
        self._read_events(node)
        if self._cell is None or node is not self._node:
            self._remote.handshake()
            self._cell = self._new_cell(self._read_all(node))
            self._node = node
            self._second_reading_at = time.monotonic() + _DISCOVERY_SECONDS
        elif time.monotonic() > self._second_reading_at:
            self._cell = self._changed_cell(self._cell, self._read_all(node))
            self._second_reading_at = math.inf
        elif self._changes:
            self._cell = self._changed_cell(self._cell, self._cell.settings.updated(self._changes, _SOURCE))
        self._changes = {}
        return self._cell

    def note(self, values: Mapping[str, Any]) -> None:
        """The controller has accepted these parameters. Their event may come after its answer."""
        if self._node is not None:
            self._read_events(self._node)
        self._changes.update(values)

    def _read_events(self, node: RemoteNode) -> None:
        for event, _ in iter(self._events.take, None):
            if event.node == node.full_name():
                parameters = [*event.new_parameters, *event.changed_parameters, *event.deleted_parameters]
                self._changes.update(_ours({each.name: parameter_value_to_python(each.value) for each in parameters}))

    def _read_all(self, node: RemoteNode) -> Settings:
        return Settings().updated(_ours(node.parameters_under(list(PARAMETERS))), _SOURCE)

    def _changed_cell(self, cell: Workcell, settings: Settings) -> Workcell:
        if settings == cell.settings:
            return cell
        try:
            return cell.updated(settings)
        except ConfigError:  # as for a mesh that only the controller's computer has
            return self._new_cell(settings)

    def _new_cell(self, settings: Settings) -> Workcell:
        """Of the model that the controller publishes, since its URDF may be on another computer."""
        description = Description.load(self._remote.model().data)
        if os.path.isfile(settings.urdf):
            description.folder = os.path.dirname(os.path.abspath(settings.urdf))  # where its meshes are looked for
        if not os.path.isfile(settings.srdf):
            settings = dataclasses.replace(settings, srdf="")
        if any(tool_point(settings)):  # the model of a new tool may still be on its way
            multibody = with_tool_point(description, settings)
        else:
            multibody = Multibody(description, WORLD, TCP, added_hands(description))
            multibody = with_soft_limits(multibody) if settings.soft_joint_limits else multibody
        meshes = {name: file for name, file in settings.keep_out_meshes.items() if _is_here(file)}
        world = World().with_parameters(dataclasses.replace(settings, keep_out_meshes=meshes))
        return Workcell(Robot(multibody), settings, world)


def _ours(values: Mapping[str, Any]) -> dict[str, Any]:
    """Without the parameters that every ROS node has. A member of a family that has no value was removed."""
    known = {name: value for name, value in values.items() if name.partition(".")[0] in PARAMETERS}
    return {
        name: False if value is None else value for name, value in known.items() if value is not None or "." in name
    }


def _is_here(mesh: str) -> bool:
    try:
        return find_mesh(mesh).is_file()
    except ModelError:
        return False
