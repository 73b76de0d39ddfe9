"""Recognises the geometry of a Universal Robots arm from its joint axes, whatever frames its URDF uses."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import InputError, ModelError
from ur5e_ik.ik.robot_base import RobotBase
from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.poses import from_xyz_rpy, inverse, pose_distance

# In m and rad at the tip. Calibration moves a real arm by a few thousandths.
MAX_MISFIT = 0.04
_EXACT_MISFIT = 1e-8


class Branch(NamedTuple):
    """Which of a UR arm's eight solutions. Each label is +1 or -1.

    shoulder: +1 when the wrist is on the side of the first axis that the arm points to with all joints at zero.
    elbow, wrist: the signs of the sines of the third and fifth joints.
    """

    shoulder: int
    elbow: int
    wrist: int


BRANCHES = tuple(Branch(*labels) for labels in itertools.product((1, -1), repeat=3))


@dataclass(frozen=True, eq=False)
class UrGeometry:
    """Denavit-Hartenberg lengths, with angles of sign * q + zero.

    `from_base` leads to the shoulder, where the first two axes meet, and `to_wrist` from the tip to the wrist,
    where the last two do. `misfit` is how far this ideal arm is from the real one.
    """

    a2: float
    a3: float
    d4: float
    d5: float
    from_base: np.ndarray
    to_wrist: np.ndarray
    sign: np.ndarray
    zero: np.ndarray
    misfit: float

    @property
    def is_exact(self) -> bool:
        """Whether the misfit is no more than a URDF's rounding, so that the closed form needs no polishing."""
        return self.misfit < _EXACT_MISFIT


def branch_index(branch: Branch) -> int:
    if not isinstance(branch, tuple | list) or tuple(branch) not in BRANCHES:
        raise InputError(f"a branch is three labels of +1 or -1 (shoulder, elbow, wrist), not {branch!r:.60}")
    return BRANCHES.index(Branch(*branch))


def reach_probes(ur: UrGeometry, branch: Branch, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far inside their domains the closed form's square root and arc cosine are, and the gradients by a twist."""
    X_wrist, turn = ur.from_base @ pose @ ur.to_wrist, ur.from_base[:3, :3]
    centre, axis = X_wrist[:3, 3], X_wrist[:3, 2]
    d_centre = np.hstack([turn, -turn @ _cross(pose[:3, :3] @ ur.to_wrist[:3, 3])])
    d_axis = np.hstack([np.zeros((3, 3)), -_cross(axis) @ turn])

    x, y, _ = centre.tolist()
    spare, d_spare = x * x + y * y - ur.d4**2, 2.0 * (x * d_centre[0] + y * d_centre[1])
    along = -branch[0] * math.sqrt(max(spare, 0.0))
    pan = math.atan2(along * y + ur.d4 * x, along * x - ur.d4 * y)
    d_pan = x * d_centre[1] - y * d_centre[0] - (ur.d4 * d_spare / (2.0 * along) if spare > 1e-12 else 0.0)
    second, ahead = np.array([math.sin(pan), -math.cos(pan), 0.0]), np.array([math.cos(pan), math.sin(pan), 0.0])

    # The fifth axis is at right angles to the second and the sixth, and the forearm ends d5 back along it.
    normal = _cross(second) @ axis
    length = branch[2] * max(math.hypot(*normal), 1e-9)
    d_normal = np.outer(_cross(ahead) @ axis, d_pan / (x * x + y * y + 1e-12)) + _cross(second) @ d_axis
    fifth = normal / length
    d_fifth = (d_normal - np.outer(fifth, fifth @ d_normal)) / length
    span = centre @ centre - 2.0 * ur.d5 * centre @ fifth + ur.d5**2 - ur.d4**2
    cosine = (span - ur.a2**2 - ur.a3**2) / (2.0 * ur.a2 * ur.a3)
    d_cosine = ((centre - ur.d5 * fifth) @ d_centre - ur.d5 * centre @ d_fifth) / (ur.a2 * ur.a3)
    return np.array([spare, 1.0 - cosine, 1.0 + cosine]), np.array([d_spare, -d_cosine, d_cosine])


def recognise(arm: RobotBase, multibody: Multibody) -> UrGeometry:
    chain, body = [], multibody.tip.body
    while body:
        chain.append(multibody.bodies[body])
        body = chain[-1].parent
    if len(multibody.names) != 6 or len(chain) != 6 or any(body.motion != JointType.REVOLUTE for body in chain):
        raise _not_ur("it is not a chain of six revolute joints")

    X_tip, jacobian = arm.fk(np.zeros(6)), arm.jacobian(np.zeros(6))
    axes = jacobian[3:].T
    points = X_tip[:3, 3] + np.cross(axes, jacobian[:3].T)
    for first, second, cosine in ((0, 1, 0), (1, 2, 1), (2, 3, 1), (3, 4, 0), (4, 5, 0)):
        if abs(math.acos(min(abs(axes[first] @ axes[second]), 1.0)) - math.acos(cosine)) > MAX_MISFIT:
            relation = "parallel" if cosine else "at right angles"
            raise _not_ur(f"the axes of {multibody.names[first]} and {multibody.names[second]} are not {relation}")

    z = axes[0]
    x = np.cross(z, axes[1]) / np.linalg.norm(np.cross(z, axes[1]))
    X_shoulder = np.eye(4)
    X_shoulder[:3] = np.column_stack([x, np.cross(z, x), z, _nearest(points, axes, 0, 1)])
    from_base = inverse(X_shoulder)
    axes, points = axes @ from_base[:3, :3].T, points @ from_base[:3, :3].T + from_base[:3, 3]

    # Now the second axis is -y, and the arm's plane is x, z.
    upper_arm, forearm_end, wrist = points[2], _nearest(points, axes, 4, 3), _nearest(points, axes, 4, 5)
    forearm = forearm_end - upper_arm
    a2, a3 = -math.hypot(*upper_arm[::2]), -math.hypot(*forearm[::2])
    if max(a2, a3) > -1e-3:
        raise _not_ur("its upper arm or forearm has no length")
    lift, lift_and_elbow = math.atan2(-upper_arm[2], -upper_arm[0]), math.atan2(-forearm[2], -forearm[0])
    pitch = math.atan2(axes[4, 0], -axes[4, 2])
    bend = math.atan2(-axes[5] @ [math.cos(pitch), 0.0, math.sin(pitch)], -axes[5, 1])
    zero = np.array([0.0, lift, lift_and_elbow - lift, pitch - lift_and_elbow, bend, 0.0])
    sign = np.array([1.0, 1.0, -np.sign(axes[2, 1]), -np.sign(axes[3, 1]), 1.0, 1.0])
    lengths = (a2, a3, float(-wrist[1]), float((wrist - forearm_end) @ axes[4]))

    X_wrist_tip = inverse(X_shoulder @ _wrist_pose(zero, *lengths)) @ X_tip
    to_wrist = inverse(X_wrist_tip)
    misfit = max(
        max(pose_distance(arm.fk(q) @ to_wrist, X_shoulder @ _wrist_pose(sign * q + zero, *lengths)))
        for q in np.random.default_rng(0).uniform(-math.pi, math.pi, (24, 6))
    )
    if misfit > MAX_MISFIT:
        raise _not_ur("its axes do not meet as a UR arm's do")
    return UrGeometry(*lengths, from_base, to_wrist, sign, zero, misfit)


def _nearest(points: np.ndarray, axes: np.ndarray, on: int, other: int) -> np.ndarray:
    """The point on one axis that is nearest to another."""
    along = np.linalg.lstsq(np.column_stack([axes[on], -axes[other]]), points[other] - points[on], rcond=None)[0]
    return points[on] + along[0] * axes[on]


def _wrist_pose(angles: np.ndarray, a2: float, a3: float, d4: float, d5: float) -> np.ndarray:
    right = math.pi / 2
    rows = ((0, 0, right), (a2, 0, 0), (a3, 0, 0), (0, d4, right), (0, d5, -right), (0, 0, 0))
    pose = np.eye(4)
    for angle, (a, d, twist) in zip(angles, rows, strict=True):
        pose = pose @ from_xyz_rpy(a * math.cos(angle), a * math.sin(angle), d, twist, 0.0, angle)
    return pose


def _cross(vector: np.ndarray) -> np.ndarray:
    x, y, z = vector.tolist()
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def _not_ur(reason: str) -> ModelError:
    return ModelError(f"the closed form needs the geometry of a UR arm, and {reason}; arm.ik solves any robot")
