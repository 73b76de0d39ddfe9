"""The types of program step, and the one codec between a step and its flat fields.

A new type is a class in moves.py, a `StepType` here, and an entry in `STEP_TYPES`. Programs, messages, the client and
the planner all go through that table.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ur5e_ik.errors import InputError, choices
from ur5e_ik.motion.joints_or_pose import is_joints
from ur5e_ik.motion.move_c import build_arc_segment
from ur5e_ik.motion.move_j import build_joint_segment
from ur5e_ik.motion.move_l import build_line_segment
from ur5e_ik.motion.moves import MAX_GRIP_FORCE, MAX_PLANNING_TIME, MAX_SEED, Grip, Move, MoveC, MoveJ, MoveL, State
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.step_fields import StepFields, to_pose
from ur5e_ik.motion.trajectory import MAX_DURATION
from ur5e_ik.numerics.poses import MAX_VALUE, finite_vector, non_negative
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types
from ur5e_ik.settings.value_types import ValueType

# Each of a step's plain numbers must be from 0 to this.
_MAX_VALUES = {
    "speed": MAX_VALUE,
    "acceleration": MAX_VALUE,
    "blend_radius": MAX_VALUE,
    "duration": MAX_DURATION,
    "planning_time": MAX_PLANNING_TIME,
    "max_tilt": math.pi,
    "seed": MAX_SEED,
    "width": math.inf,
    "force": MAX_GRIP_FORCE,
}
_NON_NEGATIVE = value_types.number(0, MAX_VALUE)
_FILE_FIELDS_OF_A_MOVE = {
    "position": value_types.numbers(3),
    "quaternion": value_types.numbers(4),
    "rotvec": value_types.numbers(3),
    "rpy": value_types.numbers(3),
    "frame": value_types.NAME,
    "free_orientation": value_types.SWITCH,
    "free_spin": value_types.SWITCH,
    "speed": _NON_NEGATIVE,
    "acceleration": _NON_NEGATIVE,
    "duration": _NON_NEGATIVE,
    "blend_radius": _NON_NEGATIVE,
}


class StepType(ABC):
    """One type of step: its name, what a program file may say of it, its codec, and how its segment is built."""

    name: ClassVar[str]
    step_class: ClassVar[type[Move]]
    file_fields: ClassVar[Mapping[str, ValueType]]

    @abstractmethod
    def encode(self, step: Any, joint_count: int) -> StepFields:
        """The checked fields of a user's step, whose poses may be in any form. Raises InputError."""

    @abstractmethod
    def decode(self, fields: StepFields) -> Move:
        """The step as the planner takes it: joints are a vector, and a pose is 4x4. Raises InputError."""

    @abstractmethod
    def build(self, cell: Workcell, step: Any, start: SegmentStart) -> Segment:
        """Its path through joint space. Raises MoveError or InputError if it has none."""

    def short_form(self, value: Any) -> str:
        """The field that a bare `value` stands for in a program file."""
        return "position"


class _MoveJType(StepType):
    name = "move_j"
    step_class = MoveJ
    file_fields: ClassVar = {
        "joints": value_types.JOINTS,
        **_FILE_FIELDS_OF_A_MOVE,
        "plan_around": value_types.SWITCH,
        "max_tilt": _NON_NEGATIVE,
        "planning_time": _NON_NEGATIVE,
        "seed": value_types.number(0, MAX_SEED),
    }

    def encode(self, step: MoveJ, joint_count: int) -> StepFields:
        if is_joints(step.target, joint_count):
            fields = _encode_timing(self.name, step)
            fields.joints = finite_vector(_joints_at_rest(step.target), joint_count, "the joints")
        else:
            fields = _encode_pose_move(self.name, step, step.target)
        fields.plan_around = bool(step.plan_around)
        fields.max_tilt = float(step.max_tilt)
        fields.planning_time = float(step.planning_time)
        fields.seed = int(step.seed)
        return fields

    def decode(self, fields: StepFields) -> MoveJ:
        if fields.relative:
            raise InputError("a MoveJ cannot be relative; MoveL and MoveC can")
        target = fields.pose if fields.joints is None else fields.joints
        if target is None:
            raise InputError("the goal is empty: give joints or a pose")
        return MoveJ(
            target,
            plan_around=fields.plan_around,
            max_tilt=fields.max_tilt,
            planning_time=fields.planning_time,
            seed=fields.seed,
            **_common_options(fields),
        )

    def build(self, cell: Workcell, step: MoveJ, start: SegmentStart) -> Segment:
        return build_joint_segment(cell, step, start)

    def short_form(self, value: Any) -> str:
        return "joints"


class _MoveLType(StepType):
    name = "move_l"
    step_class = MoveL
    file_fields: ClassVar = {**_FILE_FIELDS_OF_A_MOVE, "relative": value_types.SWITCH}

    def encode(self, step: MoveL, joint_count: int) -> StepFields:
        fields = _encode_pose_move(self.name, step, step.pose)
        fields.relative = bool(step.relative)
        return fields

    def decode(self, fields: StepFields) -> MoveL:
        return MoveL(_end_of_tool_move(fields), relative=fields.relative, **_common_options(fields))

    def build(self, cell: Workcell, step: MoveL, start: SegmentStart) -> Segment:
        return build_line_segment(cell, step, start)


class _MoveCType(StepType):
    name = "move_c"
    step_class = MoveC
    file_fields: ClassVar = {"via": value_types.numbers(3), **_FILE_FIELDS_OF_A_MOVE, "relative": value_types.SWITCH}

    def encode(self, step: MoveC, joint_count: int) -> StepFields:
        fields = _encode_pose_move(self.name, step, step.pose)
        fields.relative = bool(step.relative)
        fields.via = finite_vector(step.via, 3, "via")
        return fields

    def decode(self, fields: StepFields) -> MoveC:
        pose = _end_of_tool_move(fields)
        if fields.via is None:
            raise InputError("give via, a point on the arc")
        return MoveC(fields.via, pose, relative=fields.relative, **_common_options(fields))

    def build(self, cell: Workcell, step: MoveC, start: SegmentStart) -> Segment:
        return build_arc_segment(cell, step, start)


class _GripType(StepType):
    name = "gripper"
    step_class = Grip
    file_fields: ClassVar = {
        "command": value_types.choice("open", "close"),
        "width": _NON_NEGATIVE,
        "force": _NON_NEGATIVE,
    }

    def encode(self, step: Grip, joint_count: int) -> StepFields:
        return StepFields(self.name, width=float(step.width), force=float(step.force))

    def decode(self, fields: StepFields) -> Grip:
        return Grip(fields.width, fields.force)

    def build(self, cell: Workcell, step: Grip, start: SegmentStart) -> Segment:
        step.for_stroke(cell.settings.gripper_stroke)  # refuses a width that this gripper cannot open to
        return Segment(step, start.joints, None)

    def short_form(self, value: Any) -> str:
        return "command" if str(value).isalpha() else "width"


STEP_TYPES: dict[str, StepType] = {each.name: each for each in (_MoveJType(), _MoveLType(), _MoveCType(), _GripType())}


def type_named(name: str) -> StepType:
    """Raises InputError for a name that is not in `STEP_TYPES`."""
    if name not in STEP_TYPES:
        raise InputError(f"the type '{name:.40}' is unknown; {choices(name, STEP_TYPES)}")
    return STEP_TYPES[name]


def type_of(step: Move) -> StepType:
    """Raises InputError for anything that is not a step."""
    for step_type in STEP_TYPES.values():
        if isinstance(step, step_type.step_class):
            return step_type
    raise InputError(f"a move must be a MoveJ, a MoveL or a MoveC, not {step!r:.60}")


def check_move(step: Move) -> None:
    """Raises InputError unless it is a step whose plain numbers are in range."""
    type_of(step)
    for name, value in vars(step).items():
        if name in _MAX_VALUES:
            non_negative(value, name, _MAX_VALUES[name])
    if step.speed and step.duration:
        raise InputError("give a speed or a duration, not both")


def encode(step: Move, joint_count: int) -> StepFields:
    """The checked fields of a user's step, for an arm with so many joints."""
    check_move(step)
    return type_of(step).encode(step, joint_count)


def decode(fields: StepFields) -> Move:
    """The step that these fields describe."""
    return type_named(fields.type).decode(fields)


def build_segment(cell: Workcell, step: Move, start: SegmentStart) -> Segment:
    """The checked path of one step."""
    return type_of(step).build(cell, step, start)


def _encode_timing(name: str, move: Move) -> StepFields:
    return StepFields(
        name,
        speed=float(move.speed),
        acceleration=float(move.acceleration),
        duration=float(move.duration),
        blend_radius=float(move.blend_radius),
    )


def _encode_pose_move(name: str, move: Move, pose: Any) -> StepFields:
    """A position alone keeps the tool's orientation."""
    fields = _encode_timing(name, move)
    fields.pose, is_position = to_pose(pose)
    fields.frame = move.frame
    fields.keep_orientation = bool(move.keep_orientation) or is_position
    fields.free_orientation = bool(move.free_orientation)
    fields.free_spin = bool(move.free_spin)
    return fields


def _common_options(fields: StepFields) -> dict[str, Any]:
    return {
        "speed": fields.speed,
        "acceleration": fields.acceleration,
        "duration": fields.duration,
        "blend_radius": fields.blend_radius,
        "frame": fields.frame,
        "keep_orientation": fields.keep_orientation,
        "free_orientation": fields.free_orientation,
        "free_spin": fields.free_spin,
    }


def _end_of_tool_move(fields: StepFields) -> np.ndarray:
    if fields.plan_around or fields.max_tilt:
        raise InputError("only a MoveJ can have plan_around or max_tilt")
    if fields.pose is None:
        raise InputError("the goal is empty: give a pose")
    return fields.pose


def _joints_at_rest(target: Any) -> Any:
    if not isinstance(target, State):
        return target
    if any(rate is not None and np.any(rate) for rate in (target.velocity, target.acceleration)):
        raise InputError("the controller's moves end at rest, so a State may have only a position")
    return target.position
