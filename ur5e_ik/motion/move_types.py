"""The `StepType` of each move."""

from typing import Any, ClassVar

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.motion.joints_or_pose import is_joints
from ur5e_ik.motion.move_c import build_arc_segment
from ur5e_ik.motion.move_carry import build_carry_segment
from ur5e_ik.motion.move_j import build_joint_segment
from ur5e_ik.motion.move_l import build_line_segment
from ur5e_ik.motion.move_path import build_path_segment
from ur5e_ik.motion.moves import (
    MAX_CARRY_ROWS,
    MAX_PATH_POSES,
    MAX_SEED,
    Move,
    MoveC,
    MoveCarry,
    MoveJ,
    MoveL,
    MovePath,
    State,
)
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.step_fields import StepFields, to_pose, to_poses
from ur5e_ik.motion.step_type import StepType
from ur5e_ik.numerics.checks import MAX_VALUE, finite_rows, finite_vector, shape_of
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

_MIN_PATH_POSES = 2
_NON_NEGATIVE = value_types.number(0, MAX_VALUE)
_FILE_FIELDS_OF_A_MOVE = {
    "position": value_types.numbers(3),
    "quaternion": value_types.numbers(4),
    "rotvec": value_types.numbers(3),
    "rpy": value_types.numbers(3),
    "frame": value_types.NAME,
    "hand": value_types.NAME,
    "free_orientation": value_types.SWITCH,
    "free_spin": value_types.SWITCH,
    "speed": _NON_NEGATIVE,
    "acceleration": _NON_NEGATIVE,
    "duration": _NON_NEGATIVE,
    "blend_radius": _NON_NEGATIVE,
}
_FILE_FIELDS_OF_A_TOOL_MOVE = {
    **_FILE_FIELDS_OF_A_MOVE,
    "relative": value_types.SWITCH,
    "linear_speed_only": value_types.SWITCH,
}


class MoveJType(StepType):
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
            duration=fields.duration,
            **_common_options(fields),
        )

    def build(self, cell: Workcell, step: MoveJ, start: SegmentStart) -> Segment:
        return build_joint_segment(cell, step, start)

    def short_form(self, value: Any) -> str:
        return "joints"


class MoveLType(StepType):
    name = "move_l"
    step_class = MoveL
    file_fields: ClassVar = {**_FILE_FIELDS_OF_A_TOOL_MOVE, "until_force": _NON_NEGATIVE}

    def check(self, step: MoveL) -> None:
        if step.until_force and step.blend_radius:
            raise InputError("a move with until_force ends at rest, so it can have no blend_radius")

    def encode(self, step: MoveL, joint_count: int) -> StepFields:
        fields = _encode_pose_move(self.name, step, step.pose)
        fields.until_force = float(step.until_force)
        fields.relative = bool(step.relative)
        fields.linear_speed_only = bool(step.linear_speed_only)
        return fields

    def decode(self, fields: StepFields) -> MoveL:
        return MoveL(_end_of_tool_move(fields), until_force=fields.until_force, **_tool_move_options(fields))

    def build(self, cell: Workcell, step: MoveL, start: SegmentStart) -> Segment:
        return build_line_segment(cell, step, start)


class MoveCType(StepType):
    name = "move_c"
    step_class = MoveC
    file_fields: ClassVar = {
        "via": value_types.numbers(3),
        **_FILE_FIELDS_OF_A_TOOL_MOVE,
        "turn_with_arc": value_types.SWITCH,
    }

    def encode(self, step: MoveC, joint_count: int) -> StepFields:
        fields = _encode_pose_move(self.name, step, step.pose)
        fields.relative = bool(step.relative)
        fields.linear_speed_only = bool(step.linear_speed_only)
        fields.via = finite_vector(step.via, 3, "via")
        fields.turn_with_arc = bool(step.turn_with_arc)
        return fields

    def decode(self, fields: StepFields) -> MoveC:
        pose = _end_of_tool_move(fields)
        if fields.via is None:
            raise InputError("give via, a point on the arc")
        return MoveC(fields.via, pose, turn_with_arc=fields.turn_with_arc, **_tool_move_options(fields))

    def build(self, cell: Workcell, step: MoveC, start: SegmentStart) -> Segment:
        return build_arc_segment(cell, step, start)


class MovePathType(StepType):
    name = "move_path"
    step_class = MovePath
    file_fields: ClassVar = {
        "file": value_types.PATH,
        "positions": value_types.rows(3),
        **{name: kind for name, kind in _FILE_FIELDS_OF_A_MOVE.items() if name not in ("position", "duration")},
        "tolerance": _NON_NEGATIVE,
    }

    def check(self, step: MovePath) -> None:
        shape = shape_of(step.poses)
        check_pose_count(shape[0] if shape else 0)

    def encode(self, step: MovePath, joint_count: int) -> StepFields:
        fields = _encode_timing(self.name, step)
        fields.poses, are_positions = to_poses(step.poses)
        fields.tolerance = float(step.tolerance)
        _encode_frame_and_task(fields, step, are_positions)
        return fields

    def decode(self, fields: StepFields) -> MovePath:
        if fields.relative:
            raise InputError("a path cannot be relative; give it in the frame 'tcp'")
        if fields.duration:
            raise InputError("a path has a speed, and no duration")
        if fields.poses is None:
            raise InputError("the goal is empty: give poses")
        return MovePath(fields.poses, tolerance=fields.tolerance, **_common_options(fields))

    def build(self, cell: Workcell, step: MovePath, start: SegmentStart) -> Segment:
        return build_path_segment(cell, step, start)

    def short_form(self, value: Any) -> str:
        return "file" if isinstance(value, str) else "positions"


class MoveCarryType(StepType):
    """In a message or a file, its rows are one after the other in `joints`."""

    name = "move_carry"
    step_class = MoveCarry
    file_fields: ClassVar = {"joints": value_types.JOINTS, "duration": _NON_NEGATIVE}
    required = ("joints", "duration")

    def encode(self, step: MoveCarry, joint_count: int) -> StepFields:
        rows = np.atleast_2d(finite_rows(step.positions, joint_count, "the carry's positions"))
        if not 0 < len(rows) <= MAX_CARRY_ROWS:
            raise InputError(f"the carry has {len(rows)} rows, and from 1 to {MAX_CARRY_ROWS} are accepted")
        return StepFields(self.name, joints=rows.flatten(), duration=float(step.duration))

    def decode(self, fields: StepFields) -> MoveCarry:
        if fields.speed or fields.acceleration or fields.blend_radius or fields.hand:
            raise InputError("a carry has a duration, and no speed, acceleration, blend_radius or hand")
        if fields.joints is None:
            raise InputError("the goal is empty: give rows of joints")
        return MoveCarry(fields.joints, duration=fields.duration, name=fields.name)

    def build(self, cell: Workcell, step: MoveCarry, start: SegmentStart) -> Segment:
        return build_carry_segment(cell, step, start)


def check_pose_count(count: int) -> None:
    """Refuse a path of too few or too many poses."""
    if not _MIN_PATH_POSES <= count <= MAX_PATH_POSES:
        raise InputError(f"the path has {count} poses, and from {_MIN_PATH_POSES} to {MAX_PATH_POSES} are accepted")


def _encode_timing(name: str, move: Move) -> StepFields:
    return StepFields(
        name,
        speed=float(move.speed),
        acceleration=float(move.acceleration),
        duration=float(move.duration),
        blend_radius=float(move.blend_radius),
        hand=move.hand,
    )


def _encode_pose_move(name: str, move: Move, pose: Any) -> StepFields:
    """A position alone keeps the tool's orientation."""
    fields = _encode_timing(name, move)
    fields.pose, is_position = to_pose(pose)
    _encode_frame_and_task(fields, move, is_position)
    return fields


def _encode_frame_and_task(fields: StepFields, move: Move, is_position: bool) -> None:
    fields.frame = move.frame
    fields.keep_orientation = bool(move.keep_orientation) or is_position
    fields.free_orientation = bool(move.free_orientation)
    fields.free_spin = bool(move.free_spin)


def _common_options(fields: StepFields) -> dict[str, Any]:
    return {
        "speed": fields.speed,
        "acceleration": fields.acceleration,
        "blend_radius": fields.blend_radius,
        "frame": fields.frame,
        "keep_orientation": fields.keep_orientation,
        "free_orientation": fields.free_orientation,
        "free_spin": fields.free_spin,
        "name": fields.name,
        "hand": fields.hand,
    }


def _tool_move_options(fields: StepFields) -> dict[str, Any]:
    return {
        "relative": fields.relative,
        "linear_speed_only": fields.linear_speed_only,
        "duration": fields.duration,
        **_common_options(fields),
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
