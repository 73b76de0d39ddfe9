"""The simulated force sensor's topics and parameters. F is the flange, and S the pendant's TCP."""

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.node import Node
from std_msgs.msg import Header

from ur5e_ik.model.mounting import WORLD
from ur5e_ik.numerics.poses import from_xyz_rpy, inverse
from ur5e_ik.numerics.wrenches import moved_wrench
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.tick_messages import PoseWriter, WrenchWriter
from ur5e_ik.scene.tools import Payload
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types
from ur5e_ik.sim import wrist_sensor
from ur5e_ik.sim.driver import Body
from ur5e_ik.sim.parameters import Declaration, declare_parameters
from ur5e_ik.sim.wrist_sensor import SpringTable, WristSensor

# The UR driver's frames, after the joints' prefix.
_SENSOR_FRAME = "tool0_controller"
_PENDANT_BASE = "base"

_PARAMETERS = {
    "pendant_tcp": Declaration(
        [0.0] * 6, "The pendant's TCP, in which the wrench is given: xyz and rpy on the flange."
    ),
    "sensor_bias": Declaration(list(wrist_sensor.BIAS), "The force sensor's bias, in N and N m on the flange's axes."),
    "sensor_noise": Declaration(wrist_sensor.NOISE, "Its noise on each axis, in N rms."),
    "sensor_delay": Declaration(wrist_sensor.DELAY, "Its delay, in s."),
    "sensor_fault": Declaration("none", "With silent no wrench is sent, and with absurd it is not a number."),
    "table": Declaration([], "A level surface that only the sensor feels: its height in m, and its stiffness in N/m."),
    "external_wrench": Declaration(
        [0.0] * 6, "A hand exerts this wrench on the tool point, along the axes of the frame world."
    ),
    "payload": Declaration([], "What the flange really carries: kg, and the centre in m. By default, what it is told."),
}
_NOISE = value_types.number(0, 100)
_DELAY = value_types.number(0, 1)
_STIFFNESS = value_types.number(0, 1e7)
_FAULT = value_types.choice("none", "silent", "absurd")
_CYCLES_PER_WRENCH = 2  # of the robot, so 250 Hz
_CYCLES_PER_POSE = 10


class SensorTopics:
    """Publishes the wrench, and the pose of its frame, as the UR driver's broadcasters do."""

    def __init__(self, node: Node, cell: Workcell, body: Body) -> None:
        settings = cell.settings
        self._cell = cell
        self._body = body
        self._sensor = WristSensor(cell, body)
        self._X_FS = np.eye(4)
        self._X_SF = np.eye(4)
        self._fault = "none"
        self._cycles = 0
        self._wrenches = advertise(node, WrenchStamped, settings.wrench_topic) if settings.wrench_topic else None
        self._wrench_writer = WrenchWriter(settings.joint_prefix + _SENSOR_FRAME)
        bases = (settings.joint_prefix + _PENDANT_BASE, _PENDANT_BASE)
        self._base = next((name for name in bases if cell.link_called(name)), WORLD)
        self._poses = advertise(node, PoseStamped, settings.force_sensor_pose_topic)
        self._pose_writer = PoseWriter(PoseStamped(header=Header(frame_id=self._base)))
        declare_parameters(node, _PARAMETERS, self._apply_parameter)

    def step(self, stamp: Time, told_payload: Payload | None) -> None:
        """Call it after each cycle of the robot."""
        self._cycles += 1
        reading_F = self._sensor.read(told_payload)
        if self._cycles % _CYCLES_PER_WRENCH == 0 and self._wrenches is not None and self._fault != "silent":
            reading_S = np.full(6, math.nan) if self._fault == "absurd" else moved_wrench(self._X_SF, reading_F)
            self._wrenches.publish(self._wrench_writer.write(stamp, reading_S))
        if self._cycles % _CYCLES_PER_POSE == 0:
            X_WB = self._cell.frame_pose(self._base, self._body.q)
            X_WF = self._cell.frame_pose(self._cell.settings.tip_link, self._body.q)
            self._poses.publish(self._pose_writer.write(stamp, inverse(X_WB) @ X_WF @ self._X_FS))

    def _apply_parameter(self, name: str, value: Any) -> None:
        sensor = self._sensor
        if name == "pendant_tcp":
            self._X_FS = from_xyz_rpy(*value_types.POSE.checked(name, value))
            self._X_SF = inverse(self._X_FS)
        elif name == "sensor_bias":
            sensor.bias = np.array(value_types.numbers(6).checked(name, value))
        elif name == "sensor_noise":
            sensor.noise = _NOISE.checked(name, value)
        elif name == "sensor_delay":
            sensor.delay = _DELAY.checked(name, value)
        elif name == "sensor_fault":
            self._fault = _FAULT.checked(name, value)
        elif name == "external_wrench":
            sensor.external_wrench = np.array(value_types.numbers(6).checked(name, value))
        elif name == "table":
            sensor.table = _table_of(value) if value else None
        elif name == "payload":
            sensor.payload = _payload_of(value) if value else None


def _table_of(value: Any) -> SpringTable:
    height, stiffness = value_types.numbers(2).checked("table", value)
    return SpringTable(height, _STIFFNESS.checked("the table's stiffness", stiffness))


def _payload_of(value: Any) -> Payload:
    mass, x, y, z = value_types.PAYLOAD.checked("payload", value)
    return Payload(mass, (x, y, z))
