"""Observations and statuses, to and from their messages."""

import math

import numpy as np

from ur5e_ik.control.observation import Observation
from ur5e_ik.msg import Observation as ObservationMessage
from ur5e_ik.msg import Status as StatusMessage
from ur5e_ik.ros.convert import fill_pose, to_matrix, to_seconds
from ur5e_ik.status import Activity, Reason, Status

# A newer controller may have words that this version lacks. Those stay plain strings.
_WORDS = {word.value: word for word in (*Activity, *Reason)}


def fill_status(message: StatusMessage, status: Status) -> None:
    """Write all but the header."""
    message.state = status.state.value
    message.reason = status.reason.value
    message.message = status.message
    message.position_error = status.position_error
    message.orientation_error = status.orientation_error
    message.wrench = list(status.wrench)


def fill_observation(message: ObservationMessage, observation: Observation) -> None:
    """Write all but the headers and the joints' names."""
    message.joints = observation.joints.tolist()
    message.velocities = observation.velocities.tolist()
    fill_pose(message.tool_pose, observation.tool_pose)
    message.gripper_width = _or_nan(observation.gripper_width)
    message.commanded_joints = observation.commanded_joints.tolist()
    message.commanded_gripper_width = _or_nan(observation.commanded_gripper_width)
    fill_status(message.status, observation.status)
    message.stop_count = observation.stop_count
    message.wrench = [] if observation.wrench is None else observation.wrench.tolist()


def to_observation(message: ObservationMessage) -> Observation:
    status = message.status
    words = [_WORDS.get(word, word) for word in (status.state, status.reason)]
    return Observation(
        to_seconds(message.header.stamp),
        np.array(message.joints),
        np.array(message.velocities),
        to_matrix(message.tool_pose),
        _or_none(message.gripper_width),
        np.array(message.commanded_joints),
        _or_none(message.commanded_gripper_width),
        Status._make([*words, status.message, status.position_error, status.orientation_error, tuple(status.wrench)]),
        message.stop_count,
        np.array(message.wrench) if message.wrench else None,
    )


def _or_nan(width: float | None) -> float:
    return math.nan if width is None else width


def _or_none(width: float) -> float | None:
    return None if math.isnan(width) else width
