"""Universal Robots' calibration file: the measured origins of the six joints."""

import copy
from xml.etree.ElementTree import SubElement

import numpy as np

from ur5e_ik.errors import ModelError
from ur5e_ik.formats.files import PathLike, read_yaml, to_number
from ur5e_ik.model.urdf import Description, Joint
from ur5e_ik.numerics.poses import MAX_VALUE, from_xyz_rpy, pose_distance

SEGMENTS = ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")
FIELDS = ("x", "y", "z", "roll", "pitch", "yaw")
MAX_SHIFT = 0.02
MAX_TURN = 0.1


def calibrated(description: Description, path: PathLike, tip: str | None) -> Description:
    """The description with the file's origins for the UR arm that leads to `tip`."""
    origins = _read_origins(path)
    joints = _ur_joints(description, tip)
    _check_near_nominal(path, joints, origins)
    robot = copy.deepcopy(description.element)
    elements = {element.get("name", "").strip(): element for element in robot.findall("joint")}
    for joint, values in zip(joints, origins, strict=True):
        element = elements[joint.name]
        for old in element.findall("origin"):
            element.remove(old)
        SubElement(element, "origin", xyz=" ".join(map(repr, values[:3])), rpy=" ".join(map(repr, values[3:])))
    return description.rewritten(robot)


def _read_origins(path: PathLike) -> list[list[float]]:
    content = read_yaml(path, ModelError)

    def number(*keys: str) -> float:
        value = content
        for depth, key in enumerate(keys):
            if not isinstance(value, dict) or key not in value:
                raise ModelError(f"{path}: has no {'.'.join(keys[: depth + 1])}, as a UR calibration file must")
            value = value[key]
        try:
            if abs(to_number(value)) > MAX_VALUE:
                raise ValueError(f"the number must be within {MAX_VALUE:g}")
            return to_number(value)
        except ValueError as error:
            raise ModelError(f"{path}: {'.'.join(keys)}: {error}") from None

    return [[number("kinematics", segment, name) for name in FIELDS] for segment in SEGMENTS]


def _ur_joints(description: Description, tip: str | None) -> list[Joint]:
    if tip is not None:
        description.require_link(tip, "tip")
    candidates = list(description.joints.values()) if tip is None else description.joints_down_to(tip)
    joints = [joint for segment in SEGMENTS for joint in candidates if joint.child.endswith(f"{segment}_link")]
    if len(joints) != len(SEGMENTS):
        raise ModelError(
            f"{description.label}: a calibration file needs exactly one UR arm on the way to the tip, "
            f"with links named {', '.join(f'{segment}_link' for segment in SEGMENTS)} after any prefix"
        )
    return joints


def _check_near_nominal(path: PathLike, joints: list[Joint], origins: list[list[float]]) -> None:
    """Compare where the links end up, since one rotation has many spellings."""
    for angle in (0.0, 1.0, -2.0):
        turn, nominal, measured = from_xyz_rpy(0, 0, 0, yaw=angle), np.eye(4), np.eye(4)
        for segment, joint, values in zip(SEGMENTS, joints, origins, strict=True):
            nominal, measured = nominal @ joint.origin @ turn, measured @ from_xyz_rpy(*values) @ turn
            shift, tilt = pose_distance(nominal, measured)
            if shift > MAX_SHIFT or tilt > MAX_TURN:
                raise ModelError(
                    f"{path}: puts {segment} {shift * 1000:.0f} mm and {tilt:.2f} rad from nominal, and over "
                    f"{MAX_SHIFT * 1000:.0f} mm or {MAX_TURN} rad is refused; "
                    "it is damaged or for another arm: extract it from the robot again"
                )
