"""The geometry of a Universal Robots arm, recognised from its joint axes whatever frames its URDF uses.

The frames and symbols are those of `ur_closed_form`: B is the base, S the shoulder, W the wrist and T the tip.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ur5e_ik.errors import ModelError
from ur5e_ik.ik.branches import Branch
from ur5e_ik.ik.joint_axes import JointAxes, axes_at, is_revolute_chain
from ur5e_ik.ik.robot_base import RobotBase
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.poses import cross_matrix, from_xyz_rpy, inverse, pose_distance

# How far an arm may be from the ideal one, in m and rad. Calibration moves a real arm by a few thousandths.
_MAX_MISFIT = 0.04
_MAX_EXACT_MISFIT = 1e-8  # m and rad: what a URDF's rounding explains
_MISFIT_SAMPLES = 24  # random configurations
_MIN_LINK_LENGTH = 1e-3  # m
# From each joint's axis to the next one's, in rad.
_ANGLES_BETWEEN_AXES = (math.pi / 2, 0.0, 0.0, math.pi / 2, math.pi / 2)

# These keep the gradients of `reach_probes` finite at the singularities.
_MIN_SQUARED_RADIUS = 1e-12  # m^2
_MIN_BEND_SINE = 1e-9


@dataclass(frozen=True, eq=False)
class UrGeometry:
    """The ideal UR arm that fits a robot: its Denavit-Hartenberg parameters, and how it sits in the robot's frames."""

    a2: float  # the upper arm's length, in m; negative, as in UR's tables
    a3: float  # the forearm's length, in m; negative too
    d4: float  # the wrist centre's offset from the plane of the arm, in m
    d5: float  # its offset from the forearm's end, within that plane, in m
    X_SB: np.ndarray  # 4x4: the base's pose in the shoulder frame, where the first two axes meet
    X_TW: np.ndarray  # 4x4: the pose in the tip of the wrist frame, where the last two axes meet
    sign: np.ndarray  # 6: the Denavit-Hartenberg angles are sign * q + zero
    zero: np.ndarray  # 6, in rad
    misfit: float  # how far this ideal arm's wrist gets from the robot's, in m or rad

    @property
    def is_exact(self) -> bool:
        """Whether the misfit is no more than a URDF's rounding, so that the closed form needs no refining."""
        return self.misfit < _MAX_EXACT_MISFIT


def recognise_ur(arm: RobotBase, multibody: Multibody) -> UrGeometry:
    """Fit an ideal UR arm to a robot. Raises ModelError, with the reason, if the robot is not built like one."""
    if not is_revolute_chain(multibody, 6):
        raise _not_a_ur("it is not a chain of six revolute joints")
    X_BT = arm.fk(np.zeros(6))
    axes = axes_at(arm, np.zeros(6))
    _check_angles_between(axes, multibody.names)

    X_BS = _shoulder_frame(axes)
    ideal = _fit_parameters(axes, inverse(X_BS))
    X_BW = X_BS @ _wrist_pose(ideal, ideal.zero)
    X_TW = inverse(inverse(X_BW) @ X_BT)

    misfit = 0.0
    for q in np.random.default_rng(0).uniform(-math.pi, math.pi, (_MISFIT_SAMPLES, 6)):
        real_wrist = arm.fk(q) @ X_TW
        ideal_wrist = X_BS @ _wrist_pose(ideal, ideal.sign * q + ideal.zero)
        misfit = max(misfit, *pose_distance(real_wrist, ideal_wrist))
    if misfit > _MAX_MISFIT:
        raise _not_a_ur("its axes do not meet as a UR arm's do")
    return replace(ideal, X_TW=X_TW, misfit=misfit)


def _check_angles_between(axes: JointAxes, names: list[str]) -> None:
    for joint, expected in enumerate(_ANGLES_BETWEEN_AXES):
        cosine = abs(axes.directions[joint] @ axes.directions[joint + 1])
        if abs(math.acos(min(cosine, 1.0)) - expected) > _MAX_MISFIT:
            relation = "parallel" if expected == 0.0 else "at right angles"
            raise _not_a_ur(f"the axes of {names[joint]} and {names[joint + 1]} are not {relation}")


def _shoulder_frame(axes: JointAxes) -> np.ndarray:
    """X_BS: the frame where the first two axes meet, with z along the first and -y along the second."""
    z = axes.directions[0]
    x = np.cross(z, axes.directions[1])
    x /= np.linalg.norm(x)
    X_BS = np.eye(4)
    X_BS[:3] = np.column_stack([x, np.cross(z, x), z, axes.nearest_point(on=0, to=1)])
    return X_BS


def _fit_parameters(axes_in_base: JointAxes, X_SB: np.ndarray) -> UrGeometry:
    """The Denavit-Hartenberg parameters that the axes at q = 0 give. `X_TW` and `misfit` are left to the caller."""
    # In the shoulder frame the plane of the arm is x, z.
    axes = axes_in_base.transformed(X_SB)
    elbow = axes.points[2]
    forearm_end = axes.nearest_point(on=4, to=3)
    wrist_centre = axes.nearest_point(on=4, to=5)
    upper_arm_x, _, upper_arm_z = elbow
    forearm_x, _, forearm_z = forearm_end - elbow
    a2 = -math.hypot(upper_arm_x, upper_arm_z)
    a3 = -math.hypot(forearm_x, forearm_z)
    if min(abs(a2), abs(a3)) < _MIN_LINK_LENGTH:
        raise _not_a_ur("its upper arm or forearm has no length")

    _, _, third_axis, fourth_axis, fifth_axis, sixth_axis = axes.directions
    lift = math.atan2(-upper_arm_z, -upper_arm_x)
    lift_and_elbow = math.atan2(-forearm_z, -forearm_x)
    pitch = math.atan2(fifth_axis[0], -fifth_axis[2])
    bend = math.atan2(-sixth_axis @ [math.cos(pitch), 0.0, math.sin(pitch)], -sixth_axis[1])
    return UrGeometry(
        a2=a2,
        a3=a3,
        d4=float(-wrist_centre[1]),
        d5=float((wrist_centre - forearm_end) @ fifth_axis),
        X_SB=X_SB,
        X_TW=np.eye(4),
        # The third and fourth axes may point against the second.
        sign=np.array([1.0, 1.0, -np.sign(third_axis[1]), -np.sign(fourth_axis[1]), 1.0, 1.0]),
        zero=np.array([0.0, lift, lift_and_elbow - lift, pitch - lift_and_elbow, bend, 0.0]),
        misfit=0.0,
    )


def _wrist_pose(geometry: UrGeometry, angles: np.ndarray) -> np.ndarray:
    """X_SW: the ideal arm's forward kinematics, for six Denavit-Hartenberg angles."""
    table = (  # a, d, alpha
        (0, 0, math.pi / 2),
        (geometry.a2, 0, 0),
        (geometry.a3, 0, 0),
        (0, geometry.d4, math.pi / 2),
        (0, geometry.d5, -math.pi / 2),
        (0, 0, 0),
    )
    pose = np.eye(4)
    for angle, (a, d, alpha) in zip(angles, table, strict=True):
        pose = pose @ from_xyz_rpy(a * math.cos(angle), a * math.sin(angle), d, roll=alpha, yaw=angle)
    return pose


def _not_a_ur(reason: str) -> ModelError:
    return ModelError(f"the closed form needs the geometry of a UR arm, and {reason}; arm.ik solves any robot")


def reach_probes(geometry: UrGeometry, branch: Branch, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Three margins that are all at least zero where a branch reaches a pose of the tip, and their gradients.

    They say how far inside their domains the closed form's square root and arc cosine are: r^2 in m^2, 1 - cos t3 and
    1 + cos t3. The gradients are 3 x 6, by a twist of the tip along the base's axes, and are called d_* here.
    """
    a2 = geometry.a2
    a3 = geometry.a3
    d4 = geometry.d4
    d5 = geometry.d5
    X_SW = geometry.X_SB @ pose @ geometry.X_TW
    R_SB = geometry.X_SB[:3, :3]
    centre = X_SW[:3, 3]
    sixth_axis = X_SW[:3, 2]
    p_TW_B = pose[:3, :3] @ geometry.X_TW[:3, 3]
    d_centre = np.hstack([R_SB, -R_SB @ cross_matrix(p_TW_B)])
    d_sixth_axis = np.hstack([np.zeros((3, 3)), -cross_matrix(sixth_axis) @ R_SB])

    # The pan, which turns the second axis and the plane of the arm.
    x, y, _ = centre.tolist()
    r_squared = x * x + y * y - d4**2
    d_r_squared = 2.0 * (x * d_centre[0] + y * d_centre[1])
    shoulder, _, wrist = branch
    r = -shoulder * math.sqrt(max(r_squared, 0.0))
    pan = math.atan2(r * y + d4 * x, r * x - d4 * y)
    d4_times_d_r = d4 * d_r_squared / (2.0 * r) if r_squared > _MIN_SQUARED_RADIUS else 0.0
    d_pan = (x * d_centre[1] - y * d_centre[0] - d4_times_d_r) / (x * x + y * y + _MIN_SQUARED_RADIUS)
    second_axis = np.array([math.sin(pan), -math.cos(pan), 0.0])
    radial_axis = np.array([math.cos(pan), math.sin(pan), 0.0])  # the second axis's derivative by the pan

    # The fifth axis is at right angles to the second and the sixth.
    normal = cross_matrix(second_axis) @ sixth_axis
    d_normal = np.outer(cross_matrix(radial_axis) @ sixth_axis, d_pan) + cross_matrix(second_axis) @ d_sixth_axis
    bend_sine = wrist * max(math.hypot(*normal), _MIN_BEND_SINE)
    fifth_axis = normal / bend_sine
    d_fifth_axis = (d_normal - np.outer(fifth_axis, fifth_axis @ d_normal)) / bend_sine

    # The forearm ends d5 back along it, at e in the plane of the arm.
    e_squared = centre @ centre - 2.0 * d5 * centre @ fifth_axis + d5**2 - d4**2
    elbow_cosine = (e_squared - a2**2 - a3**2) / (2.0 * a2 * a3)
    d_elbow_cosine = ((centre - d5 * fifth_axis) @ d_centre - d5 * centre @ d_fifth_axis) / (a2 * a3)

    margins = np.array([r_squared, 1.0 - elbow_cosine, 1.0 + elbow_cosine])
    gradients = np.array([d_r_squared, -d_elbow_cosine, d_elbow_cosine])
    return margins, gradients
