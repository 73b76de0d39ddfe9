"""Reads the robot's force sensor, and gives the controller its wrench in the flange's frame.

W is `world`, F the flange, and S the frame that the sensor's messages are in. On a UR that is the pendant's TCP, which
is in no URDF. The driver reports its pose in a frame B, from which the pose X_FS follows.
"""

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.node import Node

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Error, InputError
from ur5e_ik.numerics.poses import from_xyz_rpy, inverse
from ur5e_ik.numerics.wrenches import moved_wrench, weight
from ur5e_ik.ros.convert import to_matrix
from ur5e_ik.ros.polling import PolledSubscription, lossy
from ur5e_ik.ros.tick_messages import read_wrench
from ur5e_ik.scene.tools import payload_of
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

_MAX_TCP_DISTANCE = 1.5  # m from the flange; a pose that is further off is of another robot, or of a wrong model
_PENDANT_BASE = "base"  # the frame of the UR driver's poses, after the joints' prefix
_NO_SENSOR = "there is no force sensor, since wrench_topic is empty"


class WrenchInput:
    """Only the newest message of each tick is read: a mean would lengthen the loop's delay."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._wrenches: PolledSubscription | None = None
        self._why_none = _NO_SENSOR
        if not settings.wrench_topic:
            return
        self._wrenches = PolledSubscription(node, WrenchStamped, settings.wrench_topic, lossy(1))
        self._silence = f"no wrench has come on {node.resolve_topic_name(settings.wrench_topic)} within wrench_timeout"
        self._why_none = self._silence
        self._pendant_tcp = _PendantTcp(node, settings.force_sensor_pose_topic)

    def report_to(self, controller: HostedController) -> None:
        """Call it before each tick."""
        reading = None
        taken = None if self._wrenches is None else self._wrenches.take_raw()
        if self._wrenches is not None and taken is not None and controller.health.knows_joints:
            frame, wrench_S = read_wrench(self._wrenches.reader(taken.message))
            try:
                reading = self._at_flange(controller, frame.lstrip("/"), wrench_S)
                self._why_none = self._silence
            except InputError as error:
                self._why_none = f"the wrench's frame '{frame:.80}' is unknown, since {error}; set force_sensor_pose"
        controller.report_wrench(reading, self._why_none)

    def _at_flange(self, controller: HostedController, frame: str, wrench_S: np.ndarray) -> np.ndarray:
        """Raises InputError if the frame is unknown."""
        if not np.isfinite(wrench_S).all():
            return wrench_S  # as from mock hardware; it is absurd in any frame, so force_sensor_pose would not help
        cell = controller.workcell
        settings = cell.settings
        q = controller.joints
        X_WF = cell.frame_pose(settings.tip_link, q)
        if settings.force_sensor_pose:
            X_FS = from_xyz_rpy(*settings.force_sensor_pose)
        elif (link := _link_called(cell, frame)) is not None:
            X_FS = inverse(X_WF) @ cell.frame_pose(link, q)
        else:
            X_FS = self._pendant_tcp.in_flange(cell, q, controller.health.is_robot_still)
        payload = payload_of(settings) if settings.force_sensor_feels_payload else None
        with np.errstate(all="ignore"):  # the controller judges what is absurd
            wrench_F = moved_wrench(X_FS, wrench_S)
        return wrench_F if payload is None else wrench_F - weight(*payload, X_WF[:3, :3])


class _PendantTcp:
    """Follows the TCP that is active on the teach pendant."""

    def __init__(self, node: Node, topic: str) -> None:
        self._poses = PolledSubscription(node, PoseStamped, topic, lossy(1))
        self._topic = node.resolve_topic_name(topic)
        self._X_FS: np.ndarray | None = None
        self._why_unknown = f"nothing has come on {self._topic}"

    def in_flange(self, cell: Workcell, q: np.ndarray, is_robot_still: bool) -> np.ndarray:
        """X_FS. Raises InputError if it is not known.

        It is worked out anew only at rest: a pose and the joints are not measured at quite the same time.
        """
        taken = self._poses.take_raw() if is_robot_still or self._X_FS is None else None
        if taken is not None:
            try:
                self._X_FS = _in_flange(cell, q, self._poses.decode(taken.message))
            except Error as error:
                self._X_FS = None
                self._why_unknown = f"the pose on {self._topic} is of no use ({error})"
        if self._X_FS is None:
            raise InputError(self._why_unknown)
        return self._X_FS


def _in_flange(cell: Workcell, q: np.ndarray, message: PoseStamped) -> np.ndarray:
    frame = message.header.frame_id.lstrip("/")
    X_BS = to_matrix(message.pose)
    if frame.removeprefix(cell.settings.joint_prefix) == _PENDANT_BASE and not X_BS[:3, 3].any():
        raise InputError("its position is all zeros, as if it had never been measured")
    X_WS = cell.frame_pose(_link_called(cell, frame) or frame, q) @ X_BS
    X_FS = inverse(cell.frame_pose(cell.settings.tip_link, q)) @ X_WS
    distance = np.linalg.norm(X_FS[:3, 3])
    if distance > _MAX_TCP_DISTANCE:
        raise InputError(f"it is {distance:.3g} m from the flange")
    return X_FS


def _link_called(cell: Workcell, frame: str) -> str | None:
    """The driver's frames have the joints' prefix, which the model's links may lack."""
    return cell.link_called(frame) or cell.link_called(frame.removeprefix(cell.settings.joint_prefix))
