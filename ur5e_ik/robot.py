"""`Robot`, the library's front door."""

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
from ur5e_ik.ik.goals import Goal, goal_rows
from ur5e_ik.ik.nearest import nearest_of
from ur5e_ik.ik.robot_base import RobotBase, Solution, kinematics_of
from ur5e_ik.ik.ur_geometry import BRANCHES, Branch, UrGeometry, branch_index, recognise
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.ur_calibration import calibrated
from ur5e_ik.model.urdf import Description

__all__ = ["Robot", "Solution"]

UR5E_URDF = SHIPPED / "urdf" / "ur5e.urdf"


class Robot(RobotBase):
    """The kinematics of a URDF chain or tree, in SI units, with poses as 4x4 arrays in the base.

    `fk`, `jacobian`, `ik`, `solve`, `residual`, `ik_all` and the batch forms are inherited, compiled.
    A robot never changes, and threads can share it.
    """

    BRANCHES = BRANCHES

    def __init__(self, layout: Multibody) -> None:
        multibody = layout  # the argument has its released name
        super().__init__(multibody)
        self._multibody = multibody
        self._geometry: UrGeometry | None = None
        self.joint_names = list(multibody.names)
        self.link_names = list(multibody.links)
        self.lower, self.upper, self.neutral = (
            _frozen(v) for v in (multibody.lower, multibody.upper, multibody.neutral)
        )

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
        """Load a URDF or xacro file, or a string of either.

        `base=None` is the URDF's root, and `tip=None` takes the whole tree in place of one chain.
        `kinematics_file` is the calibration of a UR arm.
        """
        description = Description.load(source, xacro_args)
        for warning in description.warnings:
            warnings.warn(warning, stacklevel=2)
        if kinematics_file is not None:
            description = calibrated(description, kinematics_file, tip)
        return cls(Multibody(description, base, tip))

    @classmethod
    def ur5e(cls, *, kinematics_file: PathLike | None = None) -> "Robot":
        """The shipped UR5e, from `base_link` to `tool0`."""
        return cls.from_urdf(UR5E_URDF, kinematics_file=kinematics_file)

    def ik_nearest(
        self, pose: ArrayLike, seed: ArrayLike, *, branch: Branch | None = None, keep_out: Planes = ()
    ) -> np.ndarray | None:
        """The closed-form solution nearest to `seed` over all branches, or on one, and all windings.

        It is within the joint limits and on the safe side of `keep_out`. None if there is no such solution.
        A seed that is at the pose, to within rounding, stays where it is, however singular its posture.
        """
        wanted = None if branch is None else branch_index(branch)
        query = self._query(keep_out)
        start = self._checked_joints(seed, "seed")
        solutions = [q for slot, q in self._wound_branches(pose, start).items() if wanted in (None, slot)]

        def accepts(q: np.ndarray) -> bool:
            is_on_branch = wanted is None or any(q is each for each in solutions) or self._slot_of(q) == wanted
            return is_on_branch and not query.violations(q)

        return nearest_of(self, pose, start, solutions, accepts, is_complete=self._ur_geometry().is_exact)

    def branch_of(self, q: ArrayLike) -> Branch:
        """The closed-form branch that these joints are on."""
        return BRANCHES[self._slot_of(q)]

    def joint_centres(self, q: ArrayLike) -> np.ndarray:
        """The origins of the moving joints, then the tool point: k x 3."""
        joints = self._multibody.description.joints
        links = [joints[name].child for name in self._multibody.centres]
        links += [] if self._multibody.tip_link is None else [self._multibody.tip_link]
        return np.array([self.fk(q, link)[:3, 3] for link in links])

    def plane_distances(self, q: ArrayLike, planes: Planes) -> np.ndarray:
        """The signed distance of each joint centre (rows) to each plane (columns). Positive is safe."""
        return self._query(planes).pair_distances(self._checked_joints(q, "q")).reshape(len(self._points), -1)

    def is_safe(self, q: ArrayLike, keep_out: Planes = ()) -> bool:
        """Whether the joints are within their limits, and every joint centre is on the safe side of every plane."""
        return not self._query(keep_out).violations(self._checked_joints(q, "q"))

    def __repr__(self) -> str:
        tip = self._multibody.tip_link or "every leaf"
        return f"<Robot: {len(self.joint_names)} joints from {self._multibody.base_link} to {tip}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._multibody,)

    # The compiled base class calls the rest, for arguments that are too rare to be worth compiling.

    def _attachment(self, link: str) -> tuple[int, np.ndarray]:
        attachment = self._multibody.attachment(link)
        return attachment.body, np.ascontiguousarray(attachment.offset)

    def _goal_rows(self, goals: Iterable[Goal]) -> list[tuple]:
        return goal_rows(self._multibody, goals)

    @cached_property
    def _points(self) -> list[CollisionBody]:
        return guarded_points(self._multibody)

    def _query(self, keep_out: Planes | DistanceQuery) -> DistanceQuery:
        return (
            keep_out
            if isinstance(keep_out, DistanceQuery)
            else plane_query(kinematics_of(self), self._points, keep_out)
        )

    def _freedoms_of(self, joints: Iterable[str]) -> list[int]:
        known, freedoms = self._multibody.freedoms_of, []
        for name in [joints] if isinstance(joints, str) else joints:
            if name not in known:
                raise ModelError(f"cannot lock '{name}', which is no joint of this robot; {choices(str(name), known)}")
            freedoms += list(known[name])
        return freedoms

    def _ur_geometry(self) -> UrGeometry:
        if self._geometry is None:
            self._geometry = recognise(self, self._multibody)
        return self._geometry


# The package's other modules get at a robot through these, since its attributes are public and must stay.


def multibody_of(robot: Robot) -> Multibody:
    """The robot's bodies, joints and links."""
    return robot._multibody


def ur_geometry_of(robot: Robot) -> UrGeometry:
    """The robot's Denavit-Hartenberg lengths. Raises ModelError if it is not built like a UR arm."""
    return robot._ur_geometry()


def wrapped_branches(robot: Robot, pose: ArrayLike, seed: ArrayLike) -> dict[int, np.ndarray]:
    """The closed-form solutions by branch index, each wrapped by whole turns to be nearest to `seed`."""
    return robot._wound_branches(pose, seed)


def _frozen(values: list[float]) -> np.ndarray:
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
