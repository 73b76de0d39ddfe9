"""`Scene`: a robot among obstacles, for the library's users."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.numerics.checks import finite_rows, finite_vector
from ur5e_ik.robot import Robot
from ur5e_ik.scene.bare_workcells import bare_workcell
from ur5e_ik.scene.name_checks import check_names
from ur5e_ik.scene.plausibility.meshes import furniture_warnings, mesh_size_cause
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import KEEP_OUTS, LIMITS, Settings

_MAX_JOINT_STEP = 1.0  # rad in a tick: so large that the speed limits alone count
_DEFAULTS = Settings(keep_out_planes={}, max_joint_step=_MAX_JOINT_STEP, arm_margin=0.0)


class Scene:
    """A robot with its limits and the obstacles around it, for planning and for checks of clearance.

    The keywords are the controller's parameters for limits and keep-outs, in the robot's base, with no floor, and
    `rest_joints` and `roadmap`, for a `Planner`. The URDF's fixed links are obstacles too. A mesh that seems to be in
    millimetres gives a UserWarning.

    A second scene of the same `Robot` is many times quicker to make, if it differs only in its solid obstacles.

    A scene has scratch memory, so each thread needs its own: `copy.copy` makes one cheaply.
    """

    def __init__(self, robot: Robot, **parameters: Any) -> None:
        if not isinstance(robot, Robot):
            raise InputError(f"robot must be a Robot, not {robot!r:.60}")
        valid = (*LIMITS, *KEEP_OUTS, "rest_joints", "roadmap")
        for name in parameters:
            if name not in valid:
                raise ConfigError(f"'{name}' is not a parameter of a scene; {choices(name, valid)}")
        settings = _DEFAULTS.updated(parameters, "the scene")
        self.robot = robot
        self._cell = Workcell(robot, settings, before=bare_workcell(robot, settings))
        check_names(self._cell.keep_outs, settings, _DEFAULTS)
        self._cell.keep_outs.lane_check()  # builds the tables
        for name in settings.keep_out_meshes:
            cause = mesh_size_cause(self._cell, name)
            if cause:
                warnings.warn(f"keep_out_meshes.{name}: {cause}", stacklevel=2)
        for warning in furniture_warnings(self._cell):
            warnings.warn(warning, stacklevel=2)

    def clearance(self, q: ArrayLike) -> float:
        """The least distance to anything that must be kept clear of, beyond its margin, in m. Negative is too close."""
        return float(self._cell.query.pair_distances(self._joints(q)).min(initial=np.inf))

    def violation(self, q: ArrayLike) -> str | None:
        """In words, the joint limits and keep-outs that `q` violates; or None."""
        violation = self._cell.keep_outs.violation(self._joints(q))
        if violation is None:
            return None
        _, message = violation
        return message

    def is_free(self, q: ArrayLike) -> Any:
        """For each row of `q` (N x n), whether `violation` would find nothing: N booleans. Or one, for one row."""
        rows = finite_rows(q, len(self.robot.joint_names), "joints")
        are_free = self._cell.keep_outs.are_free(np.atleast_2d(rows))
        return are_free if rows.ndim == 2 else bool(are_free[0])

    def __copy__(self) -> "Scene":
        """A copy has scratch memory of its own, so another thread can use it."""
        scene = object.__new__(type(self))
        vars(scene).update(vars(self))
        scene._cell = self._cell.with_own_scratch()
        return scene

    def _joints(self, q: ArrayLike) -> np.ndarray:
        return finite_vector(q, len(self.robot.joint_names), "q")


def workcell_of(scene: Scene) -> Workcell:
    """What a scene is made of. It is no attribute, since those of a `Scene` are public."""
    if not isinstance(scene, Scene):
        raise InputError(f"scene must be a Scene, not {scene!r:.60}")
    return scene._cell


def scene_of(cell: Workcell) -> Scene:
    """A controller's workcell as a scene."""
    scene = object.__new__(Scene)
    scene.robot = cell.robot
    scene._cell = cell
    return scene
