"""A tick's measurement and response, to and from the Sample message."""

import numpy as np

from ur5e_ik.episodes.samples import Measurement, Request, RequestKind, Response
from ur5e_ik.msg import Sample
from ur5e_ik.ros.convert import fill_pose, to_matrix, to_seconds

SAMPLE_TOPIC = "sample"


def fill_sample(message: Sample, measurement: Measurement, response: Response) -> None:
    """Write all but the stamp."""
    request = response.request
    message.joints = measurement.joints.tolist()
    message.velocities = measurement.velocities.tolist()
    fill_pose(message.tool_pose, measurement.tool_pose)
    message.gripper_width = measurement.gripper_width
    message.asked_kind = int(request.kind)
    message.asked_joints = request.joints.tolist()
    fill_pose(message.asked_pose, request.pose)
    fill_pose(message.asked_target, request.target)
    message.asked_twist = request.twist.tolist()
    message.asked_joint_velocities = request.joint_velocities.tolist()
    message.asked_gripper_width = request.gripper_width
    message.commanded_joints = response.commanded_joints.tolist()


def from_sample(message: Sample) -> tuple[Measurement, Response]:
    """Raises ValueError for a message that makes no sense."""
    time = to_seconds(message.stamp)
    measurement = Measurement(
        time,
        np.array(message.joints),
        np.array(message.velocities),
        to_matrix(message.tool_pose),
        message.gripper_width,
    )
    request = Request(
        RequestKind(message.asked_kind),
        np.array(message.asked_joints),
        to_matrix(message.asked_pose),
        to_matrix(message.asked_target),
        np.array(message.asked_twist),
        np.array(message.asked_joint_velocities),
        message.asked_gripper_width,
    )
    return measurement, Response(time, request, np.array(message.commanded_joints))
