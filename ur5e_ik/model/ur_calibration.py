"""Universal Robots' calibration file, which has the measured origins of an arm's six joints."""

import copy
from typing import Any

import numpy as np

from ur5e_ik.errors import ModelError
from ur5e_ik.formats.files import PathLike, read_yaml, to_number
from ur5e_ik.model.urdf import Description, Joint, add_origin
from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.numerics.poses import from_xyz_rpy, pose_distance

# The file has `kinematics.<segment>.<field>` for each of these.
SEGMENTS = ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")
FIELDS = ("x", "y", "z", "roll", "pitch", "yaw")

# How far a calibration may move a link from where the URDF has it.
MAX_SHIFT = 0.02  # m
MAX_TURN = 0.1  # rad
_TEST_ANGLES = (0.0, 1.0, -2.0)  # rad; that is checked with all six joints at each of these


def calibrated(description: Description, path: PathLike, tip: str | None) -> Description:
    """The description with the file's origins for the UR arm that leads to `tip`, or for its only one.

    Raises ModelError if the file is not valid, if there is no such arm, or if the file is far from that arm.
    """
    origins = _read_origins(path)
    joints = _ur_joints(description, tip)
    _check_near_nominal(path, joints, origins)
    robot = copy.deepcopy(description.element)
    elements = {element.get("name", "").strip(): element for element in robot.findall("joint")}
    for joint, xyz_rpy in zip(joints, origins, strict=True):
        element = elements[joint.name]
        for nominal in element.findall("origin"):
            element.remove(nominal)
        add_origin(element, xyz_rpy)
    return description.rewritten(robot)


def _read_origins(path: PathLike) -> list[list[float]]:
    """For each of SEGMENTS, the values of FIELDS in m and rad."""
    content = read_yaml(path, ModelError)
    return [[_number_at(content, ("kinematics", segment, field), path) for field in FIELDS] for segment in SEGMENTS]


def _number_at(content: Any, keys: tuple[str, ...], path: PathLike) -> float:
    """The number under these nested keys of the file's content. `path` is for messages."""
    value = content
    for depth, key in enumerate(keys):
        if not isinstance(value, dict) or key not in value:
            raise ModelError(f"{path}: has no {'.'.join(keys[: depth + 1])}, as a UR calibration file must")
        value = value[key]
    try:
        number = to_number(value)
        if abs(number) > MAX_VALUE:
            raise ValueError(f"the number must be within {MAX_VALUE:g}")
    except ValueError as error:
        raise ModelError(f"{path}: {'.'.join(keys)}: {error}") from None
    return number


def _ur_joints(description: Description, tip: str | None) -> list[Joint]:
    """The joint of each of SEGMENTS, known by the name of its child link."""
    if tip is None:
        candidates = list(description.joints.values())
    else:
        description.require_link(tip, "tip")
        candidates = description.joints_down_to(tip)
    link_names = [f"{segment}_link" for segment in SEGMENTS]
    joints = [joint for name in link_names for joint in candidates if joint.child.endswith(name)]
    if len(joints) != len(SEGMENTS):
        raise ModelError(
            f"{description.label}: a calibration file needs exactly one UR arm on the way to the tip, "
            f"with links named {', '.join(link_names)} after any prefix"
        )
    return joints


def _check_near_nominal(path: PathLike, joints: list[Joint], origins: list[list[float]]) -> None:
    """Raise ModelError if the origins put a link far from where the URDF does.

    The links' poses are compared and not the numbers, since different roll, pitch and yaw can be one rotation.
    """
    for angle in _TEST_ANGLES:
        joint_motion = from_xyz_rpy(0, 0, 0, yaw=angle)
        nominal = np.eye(4)
        measured = np.eye(4)
        for segment, joint, xyz_rpy in zip(SEGMENTS, joints, origins, strict=True):
            nominal = nominal @ joint.origin @ joint_motion
            measured = measured @ from_xyz_rpy(*xyz_rpy) @ joint_motion
            shift, turn = pose_distance(nominal, measured)
            if shift > MAX_SHIFT or turn > MAX_TURN:
                raise ModelError(
                    f"{path}: puts {segment} {shift * 1000:.0f} mm and {turn:.2f} rad from nominal, and over "
                    f"{MAX_SHIFT * 1000:.0f} mm or {MAX_TURN} rad is refused; "
                    "it is damaged or for another arm: extract it from the robot again"
                )
