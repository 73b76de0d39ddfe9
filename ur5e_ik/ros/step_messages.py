"""Between a step's fields and its message: a MoveStep, or the goal of the action of that type.

A goal has only the fields of its own type, under the same names as a MoveStep.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from std_msgs.msg import Header

from ur5e_ik.errors import InputError
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.motion.move_types import check_pose_count
from ur5e_ik.motion.moves import width_of_command
from ur5e_ik.motion.step_fields import StepFields
from ur5e_ik.motion.steps import type_named
from ur5e_ik.ros.convert import to_matrix, to_point, to_stamped, xyz

# The numbers, switches and names, which need no conversion.
_PLAIN_FIELDS = [field.name for field in dataclasses.fields(StepFields) if field.type in (bool, int, float, str)]


def frame_name(frame: Any) -> str:
    """Raises InputError unless it is text: a message can only name its frame."""
    if not isinstance(frame, str):
        raise InputError(f"a frame is given by its name, not as {frame!r:.60}")
    return frame


def fill_message(message: Any, fields: StepFields) -> Any:
    """Write a step into a new message, and return that."""
    for name in _PLAIN_FIELDS:
        if hasattr(message, name):
            setattr(message, name, getattr(fields, name))
    if fields.joints is not None:
        message.joints = fields.joints.tolist()
    if fields.via is not None:
        message.via = to_point(fields.via)
    if fields.pose is not None:
        message.pose = to_stamped(fields.pose, frame_name(fields.frame) or WORLD)
    if fields.poses is not None:
        message.poses = [to_stamped(pose).pose for pose in fields.poses]
        _header_of(message).frame_id = frame_name(fields.frame) or WORLD
    if fields.box:
        message.box = list(fields.box)
    if fields.width == math.inf:
        message.command = "open"
        message.width = 0.0
    return message


def read_message(type_name: str, message: Any, find_frame: Callable[[Header], str | np.ndarray]) -> StepFields:
    """The step in a message. `find_frame` gives a link's name, or another frame's pose in `world`.

    What the type has no use for is passed over, since a message cannot leave a field out.
    """
    used = type_named(type_name).file_fields
    fields = StepFields(type_name)
    for name in _PLAIN_FIELDS:
        if hasattr(message, name):
            setattr(fields, name, getattr(message, name))
    if "hand" not in used:
        fields.hand = ""
    if "command" in used and message.command:
        fields.width = width_of_command(message.command)
    if "box" in used:
        fields.box = tuple(message.box)
    if "positions" in used:
        check_pose_count(len(message.poses))
        position_only = fields.keep_orientation or fields.free_orientation
        fields.poses = np.array([to_matrix(pose, position_only=position_only) for pose in message.poses])
        fields.frame = find_frame(_header_of(message))
    if "via" in used:
        fields.via = np.array(xyz(message.via))
    if "joints" in used and message.joints:
        fields.joints = np.array(message.joints)
        fields.keep_orientation = False
    elif "position" in used:
        is_ignored = fields.keep_orientation or fields.free_orientation or fields.turn_with_arc
        pose = to_matrix(message.pose.pose, position_only=is_ignored)
        fields.frame = find_frame(message.pose.header)
        is_unset = not (fields.relative or message.pose.header.frame_id) and np.array_equal(pose, np.eye(4))
        fields.pose = None if is_unset else pose
    return fields


def _header_of(message: Any) -> Header:
    """That which names the frame of a path: a goal has its own, and a MoveStep shares its pose's."""
    return message.header if hasattr(message, "header") else message.pose.header
