"""`Robot`: the forward and inverse kinematics of a URDF, and the library's main class."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.planes import Planes, guarded_points, plane_query
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.errors import ModelError, choices
from ur5e_ik.formats.files import SHIPPED, PathLike
from ur5e_ik.ik.branches import BRANCHES, Branch, branch_index
from ur5e_ik.ik.goals import FrameGoal, Goal, frame_goals
from ur5e_ik.ik.nearest import nearest_of, nearest_on_self_motion
from ur5e_ik.ik.robot_base import RobotBase, Solution, checked_psi, kinematics_of
from ur5e_ik.ik.self_motion import JOINT_COUNT, SelfMotion, recognise_self_motion
from ur5e_ik.ik.ur_geometry import UrGeometry, recognise_ur
from ur5e_ik.model.multibody import Attachment, Multibody
from ur5e_ik.model.ur_calibration import calibrated
from ur5e_ik.model.urdf import Description

__all__ = ["Robot", "Solution"]

UR5E_URDF = SHIPPED / "urdf" / "ur5e.urdf"


class Robot(RobotBase):
    """The kinematics of a URDF chain or tree. Make one with `Robot.from_urdf` or `Robot.ur5e`.

    Units are SI. A pose is a 4x4 array in the robot's base. Joints are n numbers, in rad or m, in the order of
    `joint_names`. A robot never changes, and threads can share it.

    `fk`, `jacobian`, `ik`, `solve`, `residual`, `ik_all` and the batch forms are inherited from a compiled class.

    Attributes:
        joint_names: The n independent joints, from the base to the tip. A planar, spherical or floating joint has a
            name for each of its coordinates, such as `name/x`.
        link_names: The links that `fk`, `jacobian` and goals can name.
        lower: The n lower joint limits; minus infinity where there is none.
        upper: The n upper joint limits; infinity where there is none.
        neutral: The n joints within the limits that are nearest to no motion. It is the default seed.
        BRANCHES: The eight closed-form branches, in the order of `ik_all_batch`.
    """

    BRANCHES = BRANCHES

    def __init__(self, layout: Multibody) -> None:
        multibody = layout  # the argument has its released name
        super().__init__(multibody)
        self._multibody = multibody
        self._geometry: UrGeometry | None = None
        self.joint_names = list(multibody.names)
        self.link_names = list(multibody.links)
        self.lower = _read_only_array(multibody.lower)
        self.upper = _read_only_array(multibody.upper)
        self.neutral = _read_only_array(multibody.neutral)

    @classmethod
    def from_urdf(
        cls,
        source: PathLike,
        base: str | None = "base_link",
        tip: str | None = "tool0",
        *,
        xacro_args: Mapping[str, object] | None = None,
        kinematics_file: PathLike | None = None,
    ) -> "Robot":
        """Load a robot from a URDF. Each likely mistake in it, such as a misspelt tag, gives a UserWarning.

        Args:
            source: The path of a URDF or xacro file, or a string of either.
            base: The link that poses are given in. None is the URDF's root.
            tip: The link at the end of the chain. None takes the whole tree in place of one chain.
            xacro_args: The values of a xacro's arguments, by name.
            kinematics_file: The path of a UR arm's calibration file.

        Raises:
            ModelError: A file cannot be read or is not valid, or there is no chain from `base` to `tip`.
        """
        description = Description.load(source, xacro_args)
        for warning in description.warnings:
            warnings.warn(warning, stacklevel=2)
        if kinematics_file is not None:
            description = calibrated(description, kinematics_file, tip)
        return cls(Multibody(description, base, tip))

    @classmethod
    def ur5e(cls, *, kinematics_file: PathLike | None = None) -> "Robot":
        """The shipped UR5e, from `base_link` to `tool0`.

        Args:
            kinematics_file: The path of the arm's calibration file. Without it the arm is the nominal one.

        Raises:
            ModelError: The calibration file cannot be read, is not valid, or is for another arm.
        """
        return cls.from_urdf(UR5E_URDF, kinematics_file=kinematics_file)

    def ik_nearest(
        self,
        pose: ArrayLike,
        seed: ArrayLike,
        *,
        branch: Branch | None = None,
        psi: float | None = None,
        keep_out: Planes = (),
    ) -> np.ndarray | None:
        """The solution of a UR arm or a seven-joint arm that is nearest to a seed, over the branches and whole turns.

        A seed that is at the pose, to within rounding, stays where it is, however singular its posture.

        Args:
            pose: The tip's 4x4 pose in the base.
            seed: The n joints, in rad.
            branch: The one branch to use. The default is any.
            psi: For seven joints, where they must be in their `self_motion`. The default is anywhere.
            keep_out: Planes, as for `is_safe`.

        Returns:
            n joints in rad, within the limits and on the safe side of `keep_out`. None if there is no such solution.

        Raises:
            InputError: An argument has the wrong shape or value.
            ModelError: The robot is of neither kind, or has no branches or no self-motion to choose from.
        """
        wanted_index = None if branch is None else branch_index(branch)
        query = self._distance_query(keep_out)
        start = self._checked_joints(seed, "seed")
        if psi is not None or len(start) == JOINT_COUNT:
            wanted_psi = None if psi is None else checked_psi(psi)
            return nearest_on_self_motion(self, self._self_motion, pose, start, query, wanted_index, wanted_psi)

        by_index = self._wrapped_branches(pose, start)
        solutions = [q for index, q in by_index.items() if wanted_index is None or index == wanted_index]

        def is_on_branch(q: np.ndarray) -> bool:
            if wanted_index is None:
                return True
            # Where branches meet, the closed form's own solution may be labelled as another.
            return q is by_index.get(wanted_index) or self._branch_index_of(q) == wanted_index

        def accepts(q: np.ndarray) -> bool:
            return is_on_branch(q) and not query.violations(q)

        return nearest_of(self, pose, start, solutions, accepts, is_complete=self._ur_geometry().is_exact)

    def branch_of(self, q: ArrayLike) -> Branch:
        """The closed-form branch that the n joints, in rad, are on.

        Raises:
            InputError: `q` is not n numbers.
            ModelError: The robot is neither a UR arm, nor has seven joints with a spherical shoulder and wrist.
        """
        return BRANCHES[self._branch_index_of(q)]

    def self_motion(self, q: ArrayLike) -> float:
        """psi: which of the postures that put the tip at the same pose seven joints, in rad or m, are in.

        With a spherical shoulder and wrist it is the arm angle, in rad from -pi to pi: the elbow's right-handed turn
        about the line from the shoulder to the wrist, from the side that the first axis points to. For any other arm
        it is the value of `self_motion_joint`.

        Raises:
            InputError: `q` is not seven numbers.
            ModelError: The robot is not a chain of seven joints.
        """
        return self._self_motion.psi(self._checked_joints(q, "q"))

    @property
    def self_motion_joint(self) -> str | None:
        """The name of the joint whose value `self_motion` gives. None if that is the arm angle, or there is none."""
        try:
            joint = self._self_motion.joint
        except ModelError:
            return None
        return None if joint is None else self.joint_names[joint]

    def joint_centres(self, q: ArrayLike) -> np.ndarray:
        """The points that keep-out planes hold back: each moving joint's origin, and then each tool point's.

        Args:
            q: The n joints, in rad or m.

        Returns:
            k x 3 positions in the base, in m.

        Raises:
            InputError: `q` is not n numbers.
        """
        joints = self._multibody.description.joints
        links = [joints[name].child for name in self._multibody.joint_frames]
        if self._multibody.tip_link is not None:
            other_hands = [self._multibody.hands[hand] for hand in self._multibody.other_tips]
            links += [*other_hands, self._multibody.tip_link]
        return np.array([self.fk(q, link)[:3, 3] for link in links])

    def plane_distances(self, q: ArrayLike, planes: Planes) -> np.ndarray:
        """The signed distance from each of the `joint_centres` to each plane. Positive is safe.

        Args:
            q: The n joints, in rad or m.
            planes: As `keep_out` of `is_safe`.

        Returns:
            Distances in m, with a row for each centre and a column for each plane.

        Raises:
            InputError: `q` is not n numbers, or a plane is malformed.
        """
        query = self._distance_query(planes)
        distances = query.pair_distances(self._checked_joints(q, "q"))
        return distances.reshape(len(self._guarded_points), -1)

    def is_safe(self, q: ArrayLike, keep_out: Planes = ()) -> bool:
        """Whether the joints are within their limits, and every joint centre is on the safe side of every plane.

        Args:
            q: The n joints, in rad or m.
            keep_out: Planes [a, b, c, d] in the base, as a list or by name. The safe side has ax + by + cz + d <= 0.

        Raises:
            InputError: `q` is not n numbers, or a plane is malformed.
        """
        query = self._distance_query(keep_out)
        return not query.violations(self._checked_joints(q, "q"))

    def __repr__(self) -> str:
        tip = "every leaf" if self._multibody.tip_link is None else self._multibody.tip_link
        return f"<Robot: {len(self.joint_names)} joints from {self._multibody.base_link} to {tip}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._multibody,)

    @cached_property
    def _guarded_points(self) -> list[CollisionBody]:
        """The `joint_centres`, as collision bodies."""
        return guarded_points(self._multibody)

    # The compiled base class calls the rest, for arguments that are too rare to be worth compiling.

    @cached_property
    def _self_motion(self) -> SelfMotion:
        return recognise_self_motion(self, self._multibody)

    def _attachment(self, link: str) -> Attachment:
        return self._multibody.attachment(link)

    def _frame_goals(self, goals: Goal | Iterable[Goal]) -> list[FrameGoal]:
        return frame_goals(self._multibody, goals)

    def _distance_query(self, keep_out: Planes | DistanceQuery) -> DistanceQuery:
        """The query for a user's planes. The package's own callers pass one that is ready."""
        if isinstance(keep_out, DistanceQuery):
            return keep_out
        return plane_query(kinematics_of(self), self._guarded_points, keep_out)

    def _dofs_to_lock(self, joints: Iterable[str]) -> list[int]:
        """The degrees of freedom of one named joint, or of several."""
        if isinstance(joints, str):
            joints = [joints]
        known = self._multibody.dofs_of
        dofs: list[int] = []
        for name in joints:
            if name not in known:
                raise ModelError(f"cannot lock '{name}', which is no joint of this robot; {choices(str(name), known)}")
            dofs.extend(known[name])
        return dofs

    def _ur_geometry(self) -> UrGeometry:
        if self._geometry is None:
            self._geometry = recognise_ur(self, self._multibody)
        return self._geometry


# The package's other modules get at a robot through these, since its attributes are public and must stay.


def multibody_of(robot: Robot) -> Multibody:
    """The robot's bodies, joints and links."""
    return robot._multibody


def ur_geometry_of(robot: Robot) -> UrGeometry:
    """The robot's Denavit-Hartenberg parameters. Raises ModelError if it is not built like a UR arm."""
    return robot._ur_geometry()


def is_ur_arm(robot: Robot) -> bool:
    """Whether the robot is built like a UR arm."""
    try:
        robot._ur_geometry()
    except ModelError:
        return False
    return True


def has_branches(robot: Robot) -> bool:
    """Whether the robot has a closed form of either kind."""
    try:
        robot.branch_of(robot.neutral)
    except ModelError:
        return False
    return True


def self_motion_of(robot: Robot) -> SelfMotion:
    """How the robot's self-motion is measured and solved. Raises ModelError unless it is a chain of seven joints."""
    return robot._self_motion


def wrapped_branches(robot: Robot, pose: ArrayLike, seed: ArrayLike) -> dict[int, np.ndarray]:
    """The closed-form solutions that fit the joint limits, by branch index, wrapped to be nearest to `seed`."""
    return robot._wrapped_branches(pose, seed)


def _read_only_array(values: list[float]) -> np.ndarray:
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
