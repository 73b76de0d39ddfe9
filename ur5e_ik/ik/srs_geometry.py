"""The geometry of a spherical-revolute-spherical (SRS) arm such as the iiwa, recognised from its joint axes.

The frames and symbols are those of `srs_closed_form`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ur5e_ik.ik.joint_axes import axes_at, is_revolute_chain
from ur5e_ik.ik.robot_base import RobotBase
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.poses import cross_matrix, from_xyz_rpy, inverse, pose_distance

# How far an arm may be from the ideal one, in m and rad. It allows a URDF that has 1.57 for a right angle.
_MAX_MISFIT = 0.008
_MAX_EXACT_MISFIT = 1e-10  # m and rad
_MISFIT_SAMPLES = 24  # random configurations
_MIN_LINK_LENGTH = 1e-3  # m
_PERPENDICULAR_AXES = ((0, 1), (1, 2), (4, 5), (5, 6))


@dataclass(frozen=True, eq=False)
class SrsGeometry:
    """The ideal SRS arm that fits a robot, and how it sits in the robot's frames."""

    upper_arm: float  # a: from the shoulder's centre to the elbow's axis, in m
    forearm: float  # b: from that axis to the wrist's centre, in m
    sideways: float  # d: from the shoulder's centre to the wrist's, along that axis, in m
    X_SB: np.ndarray  # 4x4: the base's pose in the shoulder frame
    R_EU: np.ndarray  # 4x4, a rotation: the upper arm's axes in the elbow's
    R_EF: np.ndarray  # 4x4, a rotation: the forearm's axes in the elbow's, when the elbow is straight
    X_TW: np.ndarray  # 4x4: the wrist frame's pose in the tip
    zero: np.ndarray  # 7, in rad: the angles t are q + zero
    misfit: float  # how far this ideal arm's wrist gets from the robot's, in m or rad

    @property
    def is_exact(self) -> bool:
        """Whether the misfit is so small that the closed form needs no refining."""
        return self.misfit < _MAX_EXACT_MISFIT


def recognise_srs(arm: RobotBase, multibody: Multibody) -> SrsGeometry | None:
    """Fit an ideal SRS arm to a robot. None if the robot is not built like one."""
    if not is_revolute_chain(multibody, 7):
        return None
    axes = axes_at(arm, np.zeros(7))
    directions = axes.directions
    if any(abs(directions[one] @ directions[other]) > _MAX_MISFIT for one, other in _PERPENDICULAR_AXES):
        return None

    shoulder = axes.nearest_point(on=0, to=1)
    wrist = axes.nearest_point(on=4, to=5)
    elbow_axis = directions[3]
    elbow = axes.points[3] + elbow_axis * ((shoulder - axes.points[3]) @ elbow_axis)
    upper_arm = math.dist(shoulder, elbow)
    forearm = math.hypot(*np.cross(elbow_axis, wrist - elbow))
    if min(upper_arm, forearm) < _MIN_LINK_LENGTH:
        return None

    R_BS = _axes_from(y=directions[1], z=directions[0])
    R_BE = _axes_from(y=elbow_axis, z=(elbow - shoulder) / upper_arm)
    R_BF = _axes_from(y=directions[5], z=directions[4])
    zero = np.zeros(7)
    zero[1] = _angle_about_y(R_BS, directions[2])
    zero[3] = _angle_about_y(R_BE, wrist - elbow)
    zero[5] = _angle_about_y(R_BF, directions[6])
    X_BW = from_xyz_rpy(*wrist) @ R_BF @ _about_y(zero[5])
    ideal = SrsGeometry(
        upper_arm=upper_arm,
        forearm=forearm,
        sideways=float((wrist - shoulder) @ elbow_axis),
        X_SB=inverse(from_xyz_rpy(*shoulder) @ R_BS),
        R_EU=R_BE.T @ R_BS @ _about_y(zero[1]),
        R_EF=(R_BE @ _about_y(zero[3])).T @ R_BF,
        X_TW=inverse(arm.fk(np.zeros(7))) @ X_BW,
        zero=zero,
        misfit=0.0,
    )

    misfit = 0.0
    for q in np.random.default_rng(0).uniform(-math.pi, math.pi, (_MISFIT_SAMPLES, 7)):
        real_wrist = ideal.X_SB @ arm.fk(q) @ ideal.X_TW
        misfit = max(misfit, *pose_distance(real_wrist, _wrist_pose(ideal, q + zero)))
    return replace(ideal, misfit=misfit) if misfit <= _MAX_MISFIT else None


def srs_reach_probes(geometry: SrsGeometry, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two margins that are at least zero where the arm reaches a pose of the tip, and their gradients.

    They say how far inside its domain the closed form's one arc cosine is: 1 - cos t4 and 1 + cos t4. Neither depends
    on the branch or the arm angle. The gradients are 2 x 7: by a twist of the tip along the base's axes, then by psi.
    """
    a = geometry.upper_arm
    b = geometry.forearm
    p_TW_B = pose[:3, :3] @ geometry.X_TW[:3, 3]
    p_SW_B = pose[:3, 3] + p_TW_B + geometry.X_SB[:3, 3] @ geometry.X_SB[:3, :3]
    cosine = (p_SW_B @ p_SW_B - a * a - b * b - geometry.sideways**2) / (2.0 * a * b)
    d_cosine = np.concatenate([p_SW_B, cross_matrix(p_TW_B) @ p_SW_B, [0.0]]) / (a * b)
    return np.array([1.0 - cosine, 1.0 + cosine]), np.array([-d_cosine, d_cosine])


def _wrist_pose(geometry: SrsGeometry, angles: np.ndarray) -> np.ndarray:
    """X_SW: the ideal arm's forward kinematics, for the seven angles t."""
    t1, t2, t3, t4, t5, t6, t7 = angles.tolist()
    R_SE = _about_z(t1) @ _about_y(t2) @ _about_z(t3) @ geometry.R_EU.T
    upper_arm = from_xyz_rpy(0.0, geometry.sideways, geometry.upper_arm)
    forearm = from_xyz_rpy(0.0, 0.0, geometry.forearm)
    return R_SE @ upper_arm @ _about_y(t4) @ forearm @ geometry.R_EF @ _about_z(t5) @ _about_y(t6) @ _about_z(t7)


def _axes_from(y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The 4x4 rotation that has this unit vector for z, and its y as near to the other as can be."""
    x = np.cross(y, z)
    x /= np.linalg.norm(x)
    rotation = np.eye(4)
    rotation[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    return rotation


def _angle_about_y(frame: np.ndarray, vector: np.ndarray) -> float:
    """From a frame's z axis to a vector, in rad."""
    x, _, z = vector @ frame[:3, :3]
    return math.atan2(x, z)


def _about_y(angle: float) -> np.ndarray:
    return from_xyz_rpy(0.0, 0.0, 0.0, pitch=angle)


def _about_z(angle: float) -> np.ndarray:
    return from_xyz_rpy(0.0, 0.0, 0.0, yaw=angle)
