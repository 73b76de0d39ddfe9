"""The table of the types of program step, and the one codec between a step and its flat fields.

A new type is a class in moves.py or actions.py, a `StepType` in move_types.py or action_types.py, and an entry in
`STEP_TYPES`. Programs, messages, the client and the planner all go through that table.
"""

import math

from ur5e_ik.errors import InputError, choices
from ur5e_ik.motion import action_types, move_types
from ur5e_ik.motion.moves import MAX_GRIP_FORCE, MAX_PATH_TOLERANCE, MAX_PLANNING_TIME, MAX_SEED, MAX_UNTIL_FORCE, Move
from ur5e_ik.motion.segments import InnerMove, Segment, SegmentStart
from ur5e_ik.motion.step_fields import StepFields
from ur5e_ik.motion.step_type import StepType
from ur5e_ik.motion.trajectory import MAX_DURATION
from ur5e_ik.numerics.checks import MAX_VALUE, non_negative
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

MAX_NAME_LENGTH = 200  # characters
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
    "until_force": MAX_UNTIL_FORCE,
    "tolerance": MAX_PATH_TOLERANCE,
    "seconds": MAX_VALUE,
    "timeout": MAX_VALUE,
    "mass": value_types.MAX_MASS,
}

STEP_TYPES: dict[str, StepType] = {
    each.name: each
    for each in (
        move_types.MoveJType(),
        move_types.MoveLType(),
        move_types.MoveCType(),
        move_types.MovePathType(),
        move_types.MoveCarryType(),
        action_types.GripType(),
        action_types.WaitType(),
        action_types.SetOutputType(),
        action_types.WaitInputType(),
        action_types.SetToolType(),
        action_types.AttachType(),
        action_types.DetachType(),
        action_types.RemoveType(),
    )
}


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
    raise InputError(
        f"a move must be a MoveJ, a MoveL or a MoveC, or another step of ur5e_ik.planning, not {step!r:.60}"
    )


def check_move(step: Move) -> None:
    """Raises InputError unless it is a step whose plain numbers are in range."""
    if not isinstance(step, InnerMove):
        type_of(step).check(step)
    if not isinstance(step.name, str) or len(step.name) > MAX_NAME_LENGTH:
        raise InputError(f"name is {step.name!r:.60}; it must be text of up to {MAX_NAME_LENGTH} characters")
    if not isinstance(step.hand, str):
        raise InputError(f"a hand is given by its name, not as {step.hand!r:.60}")
    for name, value in vars(step).items():
        if name in _MAX_VALUES:
            non_negative(value, name, _MAX_VALUES[name])
    if step.speed and step.duration:
        raise InputError("give a speed or a duration, not both")


def encode(step: Move, joint_count: int) -> StepFields:
    """The checked fields of a user's step, for an arm with so many joints."""
    check_move(step)
    fields = type_of(step).encode(step, joint_count)
    fields.name = step.name
    return fields


def decode(fields: StepFields) -> Move:
    """The step that these fields describe."""
    step_type = type_named(fields.type)
    if fields.until_force and "until_force" not in step_type.file_fields:
        raise InputError("only a MoveL can have until_force")
    return step_type.decode(fields)


def build_segment(cell: Workcell, step: Move, start: SegmentStart) -> Segment:
    """The checked path of one step."""
    if isinstance(step, InnerMove):
        return step.build(cell, start)
    return type_of(step).build(cell, step, start)
