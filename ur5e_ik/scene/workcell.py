"""The workcell: one robot in its world, with its limits and keep-outs."""

import copy
import dataclasses
from functools import cached_property

import numpy as np

from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.errors import Code, InputError, ModelError, MoveError, choices
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.ik.nearest import nearest_numerical
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.model.mounting import ADDED_JOINT_PREFIX, TCP
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import SINGLE_AXIS
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.robot import Robot, is_ur_arm, multibody_of
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.fingers import Opening
from ur5e_ik.scene.furniture import Furniture
from ur5e_ik.scene.hands import Hand, checked_hand, hands_of
from ur5e_ik.scene.keep_outs import KeepOuts
from ur5e_ik.scene.name_checks import check_names
from ur5e_ik.scene.robot_description import load_description, mounted_multibody, with_resolved_links, with_tool_point
from ur5e_ik.scene.tools import check_tool_name, tool_point
from ur5e_ik.scene.world import World
from ur5e_ik.settings import HOME, KEEP_OUT_RULES, LIMITS, TOOLS, Settings

_JOINTS_FOR_A_POSE = 6


class Workcell:
    """A robot in its world, with its limits and keep-outs. Poses are in the robot's base, the controller's `world`.

    It never changes. What is as it was in the workcell `before` is shared with that, and so is the same object.

    `hands` are those of a robot with several arms, the main one first.
    """

    def __init__(
        self,
        robot: Robot,
        settings: Settings,
        world: World | None = None,
        before: "Workcell | None" = None,
        *,
        furniture: Furniture | None = None,
    ) -> None:
        """Without a `world`, the obstacles are those of the settings. `furniture` saves reading the robot's again."""
        self.robot = robot
        self.settings = settings
        self.world = World().with_parameters(settings) if world is None else world
        self.earlier_world = None if before is None else before.world
        self.multibody = multibody_of(robot)
        _check_drivable(self.multibody)
        self.furniture: Furniture = furniture or (Furniture(self.multibody) if before is None else before.furniture)
        self.has_unbounded_joints: bool = (
            bool(unbounded_joints(self.multibody).any()) if before is None else before.has_unbounded_joints
        )
        is_same_robot = before is not None and before.robot is robot
        self.hands: dict[str, Hand] = before.hands if before and is_same_robot else hands_of(self.multibody)
        if self.hands and settings.max_tool_force:
            raise settings.error("max_tool_force", "a robot with several hands can have no force limit")
        count = len(robot.joint_names)
        self.orientation_yields = count < _JOINTS_FOR_A_POSE  # to the position, where the arm cannot have both
        if len(settings.rest_joints) not in (0, count):
            raise settings.error("rest_joints", f"it must have a number for each of the {count} joints")
        self.rest_joints = np.array(settings.rest_joints) if settings.rest_joints else None

        if before is not None and not settings.differs(before.settings, LIMITS):
            self.limits: Limits = before.limits
        else:
            self.limits = Limits.from_settings(settings, self.multibody)

        if not is_same_robot:  # its tool point has moved
            before = None
        if before is not None and self.world is before.world and not settings.differs(before.settings, KEEP_OUT_RULES):
            self.keep_outs: KeepOuts = before.keep_outs
        else:
            earlier = None if before is None else before.keep_outs
            self.keep_outs = KeepOuts(
                kinematics_of(robot), self.multibody, settings, self.world, self.furniture, earlier
            )

    @property
    def query(self) -> DistanceQuery:
        """The keep-outs' own."""
        return self.keep_outs.query

    @classmethod
    def from_settings(cls, settings: Settings) -> "Workcell":
        """The controller's workcell: the robot, the limits and the obstacles that the parameters give."""
        description = load_description(settings)
        settings = with_resolved_links(settings, description)
        _check_tool(settings)
        cell = cls(Robot(mounted_multibody(description, settings)), settings)
        cell._check_frames()
        check_names(cell.keep_outs, settings, Settings())
        return cell

    def updated(self, settings: Settings) -> "Workcell":
        """With other values of the parameters that may change while running."""
        robot = self.robot
        if settings.differs(self.settings, TOOLS):
            _check_tool(settings)
            if tool_point(settings) != tool_point(self.settings):
                robot = Robot(with_tool_point(self.multibody.description, settings))
        cell = Workcell(robot, settings, self.world.with_parameters(settings, self.settings), self)
        if settings.frames is not self.settings.frames:
            cell._check_frames()
        if cell.world.replaced_since(self.world) is None or settings.differs(self.settings, KEEP_OUT_RULES):
            check_names(cell.keep_outs, settings, self.settings)
        return cell

    def with_world(self, world: World) -> "Workcell":
        """With other obstacles."""
        return Workcell(self.robot, self.settings, world, self)

    def with_opening(self, opening: Opening | None) -> "Workcell":
        """With the fingers' shapes for this opening of the gripper. None is for any."""
        if opening == self.keep_outs.arm.opening:
            return self
        twin = copy.copy(self)
        twin.keep_outs = self.keep_outs.with_opening(opening)
        return twin

    def with_own_scratch(self) -> "Workcell":
        """The same workcell, for another thread to use."""
        twin = copy.copy(self)
        twin.keep_outs = self.keep_outs.with_own_scratch()
        return twin

    def hand(self, name: str) -> Hand:
        """The hand of this name, or for an empty one the main hand. Raises InputError. There must be `hands`."""
        return self.hands[checked_hand(name, self.hands) or next(iter(self.hands))]

    def of_one_arm(self, hand: Hand, q: np.ndarray, before: "Workcell | None" = None) -> "Workcell":
        """The workcell as one hand's arm has it: a robot of that hand's joints, among the others, which stand at `q`.

        The others stand as they do in `before` instead, if that is given and only solid obstacles have changed since.
        """
        held = self.multibody.with_tip(hand.link, hand.joints.tolist(), q)
        is_same_arm = before is not None and self.keep_outs.has_pairs_of(before.keep_outs)
        robot = before.robot if before and is_same_arm else hand.chain or Robot(held)
        cell = self._with_robot(robot)
        cell.has_unbounded_joints = bool(unbounded_joints(cell.multibody).any())
        cell.orientation_yields = len(hand.joints) < _JOINTS_FOR_A_POSE
        cell.limits = self.limits.of_joints(hand.joints)
        if self.rest_joints is not None:
            cell.rest_joints = self.rest_joints[hand.joints]
            cell.settings = dataclasses.replace(self.settings, rest_joints=tuple(cell.rest_joints.tolist()))
        cell.keep_outs = self.keep_outs.of_part(held, before.keep_outs if before and is_same_arm else None)
        return cell

    def led_by(self, hand: Hand) -> "Workcell":
        """The workcell with that hand's tool point as the robot's tip, for timing a move of that hand alone."""
        cell = self._with_robot(hand.robot)
        cell.keep_outs = self.keep_outs.of_part(cell.multibody)
        return cell

    def _with_robot(self, robot: Robot) -> "Workcell":
        """A copy, in which the caller replaces all else that depends on the robot."""
        cell = copy.copy(self)
        vars(cell).pop("is_ur", None)
        cell.robot = robot
        cell.multibody = multibody_of(robot)
        cell.hands = {}
        return cell

    def other_hands(self) -> list[Hand]:
        """All but the main one."""
        return list(self.hands.values())[1:]

    def hand_poses(self, q: np.ndarray) -> dict[str, np.ndarray]:
        """The 4x4 pose of each hand's tool point in the base, by its name."""
        return {name: hand.robot.fk(q) for name, hand in self.hands.items()}

    @cached_property
    def is_ur(self) -> bool:
        """Whether the robot has the geometry of a UR arm, and so inverse kinematics in closed form."""
        return is_ur_arm(self.robot)

    def urdf(self) -> str:
        """The robot's own description, without the frames that we add."""
        return load_description(self.settings).xml()

    def added_frames(self) -> list[tuple[str, str, np.ndarray]]:
        """Parent, child and pose of the frames that are not the URDF's own."""
        joints = self.multibody.description.joints.values()
        added = [joint for joint in joints if joint.name.startswith(ADDED_JOINT_PREFIX)]
        return [(joint.parent, joint.child, joint.origin) for joint in added]

    def joint_names_on_the_wire(self) -> list[str]:
        """The joints' names in ROS messages, each with `joint_prefix` once."""
        prefix = self.settings.joint_prefix
        return [prefix + name.removeprefix(prefix) for name in self.robot.joint_names]

    def tcp_on_the_wire(self) -> str:
        """The tool point's name on TF, which has the prefix unless the URDF itself has named it."""
        prefix = self.settings.joint_prefix
        if not prefix or all(child != TCP for _, child, _ in self.added_frames()):
            return TCP
        if prefix + TCP in self.multibody.links:
            # A link of the URDF keeps its name, and need not be where tcp_offset puts the tool point.
            return f"{prefix}ur5e_ik_{TCP}"
        return prefix + TCP

    def link_called(self, frame: str) -> str | None:
        """The model's link that a frame's name means, if any: the tool point has other names besides `tcp`."""
        if frame in self.multibody.links:
            return frame
        return TCP if TCP in self.multibody.links and frame in self._tcp_aliases else None

    @cached_property
    def _tcp_aliases(self) -> set[str]:
        return {self.settings.joint_prefix + TCP, self.tcp_on_the_wire()}

    def initial_joints(self) -> np.ndarray:
        """Where an arm starts if no robot says: by the parameter, or else at a UR's home, or else at neutral."""
        count = len(self.robot.joint_names)
        if not self.settings.initial_joints:
            q = _home_of(self.robot)
            for hand in self.hands.values():
                if hand.chain is not None:
                    q[hand.joints] = _home_of(hand.chain)
            return q
        if len(self.settings.initial_joints) != count:
            raise self.settings.error("initial_joints", f"it must have a number for each of the {count} joints")
        return np.array(self.settings.initial_joints)

    def rest_or(self, posture: np.ndarray) -> np.ndarray:
        """The joints that spare ones keep to: those of the parameter, or else these."""
        return posture if self.rest_joints is None else self.rest_joints

    def frame_names(self) -> list[str]:
        """The frames of the parameters, and the model's links."""
        return [*self.settings.frames, *self.multibody.links]

    def frame_pose(self, frame: str, q: np.ndarray) -> np.ndarray:
        """The 4x4 pose in the base of a link with the arm at `q`, or of one of `frames`. An empty name is the base."""
        if not frame:
            return from_xyz_rpy(0.0, 0.0, 0.0)
        if frame in self.settings.frames:
            return from_xyz_rpy(*self.settings.frames[frame])
        link = self.link_called(frame)
        if link is None:
            raise MoveError(
                Code.UNKNOWN_FRAME, f"the frame '{frame:.80}' is unknown; {choices(frame, self.frame_names())}"
            )
        return self.robot.fk(q, link)

    def _check_frames(self) -> None:
        for name in self.settings.frames:
            if self.link_called(name) is not None:
                raise self.settings.error(f"frames.{name}", "a link of the robot has that name")
            if name.startswith("/"):
                raise self.settings.error(f"frames.{name}", "a frame's name may not start with a slash")

    def nearest_solution(self, pose: np.ndarray, seed: np.ndarray, *, safe: bool = True) -> np.ndarray | None:
        """The joints nearest to `seed` that reach `pose`, within their limits, and if `safe` clear of the keep-outs."""
        if self.is_ur:
            return self.robot.ik_nearest(pose, seed, keep_out=self.query if safe else ())
        return nearest_numerical(self.robot, pose, seed, unbounded_joints(self.multibody), self.query if safe else None)


def _home_of(robot: Robot) -> np.ndarray:
    return np.array(HOME if is_ur_arm(robot) and robot.is_safe(HOME) else robot.neutral)


def _check_tool(settings: Settings) -> None:
    try:
        check_tool_name(settings, settings.tool)
    except InputError as error:
        raise settings.error("tool", str(error)) from None


def _check_drivable(multibody: Multibody) -> None:
    """Refuse a robot that has no joint, or one with more than one axis."""
    label = multibody.description.label
    if not multibody.names:
        raise ModelError(f"{label}: there must be a moving joint between the base and the tip")
    for name in multibody.dofs_of:
        kind = multibody.description.joints[name].type
        if kind not in SINGLE_AXIS:
            raise ModelError(f"{label}: joint '{name}' is {kind}; only {', '.join(SINGLE_AXIS)} joints can be driven")
