"""The cell: one arm in its world, with its limits and keep-outs."""

import copy
import re
from functools import cached_property

import numpy as np

from ur5e_ik.errors import Code, ModelError, MoveError, choices
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.ik.nearest import nearest_numerical
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.model.mounting import TCP, WORLD, with_fixed_link
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.soft_limits import with_soft_limits
from ur5e_ik.model.ur_calibration import calibrated
from ur5e_ik.model.urdf import SINGLE_AXIS, Description
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.robot import UR5E_URDF, Robot, multibody_of
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.keep_outs import KeepOuts
from ur5e_ik.scene.world import World
from ur5e_ik.settings import HOME, KEEP_OUT_RULES, LIMITS, Settings


class Workcell:
    """A robot in its world, with its limits and keep-outs. Poses are in the robot's base, the controller's `world`.

    It never changes. What is as it was in the workcell `before` is shared with that, and so is the same object.
    """

    def __init__(
        self, robot: Robot, settings: Settings, world: World | None = None, before: "Workcell | None" = None
    ) -> None:
        """Without a `world`, the obstacles are those of the settings."""
        self.robot = robot
        self.settings = settings
        self.world = World().with_parameters(settings) if world is None else world
        self.multibody = multibody_of(robot)
        _check_drivable(self.multibody)

        if before is not None and not settings.differs(before.settings, LIMITS):
            self.limits: Limits = before.limits
        else:
            self.limits = Limits.from_settings(settings, self.multibody)

        if before is not None and self.world is before.world and not settings.differs(before.settings, KEEP_OUT_RULES):
            self.keep_outs: KeepOuts = before.keep_outs
        else:
            earlier = None if before is None else before.keep_outs
            self.keep_outs = KeepOuts(kinematics_of(robot), self.multibody, settings, self.world, earlier)
        self.query = self.keep_outs.query

    @classmethod
    def from_settings(cls, settings: Settings) -> "Workcell":
        description = load_description(settings)
        settings = _with_prefixed_links(settings, description)
        for parent, child, xyz_rpy in _added_joints(description, settings):
            description = with_fixed_link(description, parent, child, xyz_rpy)
        multibody = Multibody(description, WORLD, TCP)
        if multibody.attachment(settings.base_link).body != 0:
            raise settings.error("base_link", "joints move it, and it must be fixed: name a link above them")
        if settings.soft_joint_limits:
            multibody = with_soft_limits(multibody)
        cell = cls(Robot(multibody), settings)
        cell.keep_outs.check_names(Settings())
        return cell

    def updated(self, settings: Settings) -> "Workcell":
        """With other values of the parameters that may change while running."""
        cell = Workcell(self.robot, settings, self.world.with_parameters(settings, self.settings), self)
        cell.keep_outs.check_names(self.settings)
        return cell

    def with_world(self, world: World) -> "Workcell":
        """With other obstacles."""
        return Workcell(self.robot, self.settings, world, self)

    def with_own_scratch(self) -> "Workcell":
        """The same workcell, for another thread to use."""
        twin = copy.copy(self)
        twin.keep_outs = self.keep_outs.with_own_scratch()
        twin.query = twin.keep_outs.query
        return twin

    @cached_property
    def is_ur(self) -> bool:
        try:
            self.robot.branch_of(self.robot.neutral)
        except ModelError:
            return False
        return True

    def urdf(self) -> str:
        """The robot's own description, without the frames that we add."""
        return load_description(self.settings).xml()

    def added_frames(self) -> list[tuple[str, str, np.ndarray]]:
        """Parent, child and pose of the frames that are not the URDF's own."""
        joints = self.multibody.description.joints.values()
        return [(joint.parent, joint.child, joint.origin) for joint in joints if joint.name.startswith("ur5e_ik/")]

    def joint_names_on_the_wire(self) -> list[str]:
        prefix = self.settings.joint_prefix
        return [prefix + name.removeprefix(prefix) for name in self.robot.joint_names]

    def tcp_on_the_wire(self) -> str:
        """The tool point's name on TF, which has the prefix unless the URDF itself has named it."""
        if not self.settings.joint_prefix or not any(child == TCP for _, child, _ in self.added_frames()):
            return TCP
        prefixed = self.settings.joint_prefix + TCP
        # A link of the URDF keeps its name, and need not be where tcp_offset puts the tool point.
        return f"{self.settings.joint_prefix}ur5e_ik_{TCP}" if prefixed in self.multibody.links else prefixed

    def link_called(self, frame: str) -> str | None:
        """The model's link that a frame's name means, if any: the tool point has other names besides `tcp`."""
        if frame in self.multibody.links:
            return frame
        return TCP if TCP in self.multibody.links and frame in self._tcp_aliases else None

    @cached_property
    def _tcp_aliases(self) -> set[str]:
        return {self.settings.joint_prefix + TCP, self.tcp_on_the_wire()}

    def initial_joints(self) -> np.ndarray:
        count = len(self.robot.joint_names)
        if not self.settings.initial_joints:
            return np.array(HOME if self.is_ur and self.robot.is_safe(HOME) else self.robot.neutral)
        if len(self.settings.initial_joints) != count:
            raise self.settings.error("initial_joints", f"it must have a number for each of the {count} joints")
        return np.array(self.settings.initial_joints)

    def frame_pose(self, frame: str, q: np.ndarray) -> np.ndarray:
        """Of a link, with the arm at `q`. An empty name is the base."""
        if not frame:
            return from_xyz_rpy(0.0, 0.0, 0.0)
        if (link := self.link_called(frame)) is None:
            raise MoveError(
                Code.UNKNOWN_FRAME, f"the frame '{frame:.80}' is unknown; {choices(frame, self.multibody.links)}"
            )
        return self.robot.fk(q, link)

    def nearest_solution(self, pose: np.ndarray, seed: np.ndarray, *, safe: bool = True) -> np.ndarray | None:
        """Within the joint limits, and if `safe` clear of the keep-outs too."""
        if self.is_ur:
            return self.robot.ik_nearest(pose, seed, keep_out=self.query if safe else ())
        return nearest_numerical(self.robot, pose, seed, unbounded_joints(self.multibody), self.query if safe else None)


def load_description(settings: Settings) -> Description:
    """The robot as its URDF and calibration give it, without `world` and `tcp`."""
    if settings.robot_description and settings.urdf not in ("", "topic"):
        raise settings.error("urdf", "robot_description is set too, and only one of them may be")
    description = read_urdf(settings)
    settings = _with_prefixed_links(settings, description)
    description.require_link(settings.base_link, "base_link")
    description.require_link(settings.tip_link, "tip_link")
    if settings.kinematics_file:
        return calibrated(description, settings.kinematics_file, settings.tip_link)
    return description


def read_urdf(settings: Settings) -> Description:
    """The robot as its URDF alone gives it, or its xacro file with `xacro_args`."""
    arguments = dict(assignment.split(":=", 1) for assignment in settings.xacro_args)
    try:
        return Description.load(settings.robot_description or settings.urdf or UR5E_URDF, arguments)
    except ModelError as error:
        if "xacro failed" not in str(error):
            raise
        missing = re.search(r"Undefined substitution argument ([\w.-]+)", str(error))
        name = missing[1] if missing else "name"
        raise ModelError(
            f"{error}; give {'it' if missing else 'any arguments that it needs'} by the parameter "
            f"xacro_args: [{name}:=VALUE], or on the command line by --xacro-args {name}:=VALUE"
        ) from None


def _with_prefixed_links(settings: Settings, description: Description) -> Settings:
    prefixed = {name: settings.joint_prefix + getattr(settings, name) for name in ("base_link", "tip_link")}
    return settings.updated(
        {name: link for name, link in prefixed.items() if link in description.links and settings.joint_prefix},
        "joint_prefix",
    )


def _added_joints(description: Description, settings: Settings) -> list[tuple[str, str, tuple]]:
    added = []
    if WORLD not in description.links:
        added.append((WORLD, description.root, settings.mount))
    elif any(settings.mount):
        raise settings.error("mount", f"{description.label} has a link '{WORLD}' and so places itself: remove mount")
    if TCP not in description.links:
        added.append((settings.tip_link, TCP, settings.tcp_offset))
    elif settings.tip_link != TCP or any(settings.tcp_offset):
        raise settings.error("tip_link", f"{description.label} has its own '{TCP}': name that, with no tcp_offset")
    return added


def _check_drivable(multibody: Multibody) -> None:
    label = multibody.description.label
    if not multibody.names:
        raise ModelError(f"{label}: there must be a moving joint between the base and the tip")
    for name in multibody.freedoms_of:
        if (kind := multibody.description.joints[name].type) not in SINGLE_AXIS:
            raise ModelError(f"{label}: joint '{name}' is {kind}; only {', '.join(SINGLE_AXIS)} joints can be driven")
