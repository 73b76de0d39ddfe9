"""From action goals and service requests to what the controller understands."""

from typing import Any

import numpy as np

from ur5e_ik.errors import Code, Error, InputError, MoveError, choices
from ur5e_ik.motion.moves import Grip, Move, MoveC, MoveJ, MoveL
from ur5e_ik.msg import MoveStep
from ur5e_ik.planning.pipeline import check_step_count
from ur5e_ik.ros.convert import to_matrix, xyz
from ur5e_ik.ros.node.frames import FrameAwaitedError, Frames
from ur5e_ik.settings import Settings

_TYPES = (MoveStep.MOVE_J, MoveStep.MOVE_L, MoveStep.MOVE_C, MoveStep.GRIPPER)
_GRIP_FORCE, _MAX_FORCE = 40.0, 1000.0


def code_of(error: Error) -> Code:
    return error.code if isinstance(error, MoveError) else Code.INVALID_GOAL


def to_move(kind: str, goal: Any, frames: Frames) -> Move:
    """`goal` is a MoveStep, or the goal of the action that `kind` names."""
    if kind not in _TYPES:
        raise InputError(f"the type '{kind:.40}' is unknown; {choices(kind, _TYPES)}")
    options: dict[str, Any] = {
        name: getattr(goal, name, 0.0) for name in ("speed", "acceleration", "duration", "blend_radius")
    }
    relative = getattr(goal, "relative", False)
    if kind == MoveStep.MOVE_J and relative:
        raise InputError("a MoveJ cannot be relative; MoveL and MoveC can")
    if kind == MoveStep.MOVE_J:
        options |= {name: getattr(goal, name) for name in ("plan_around", "max_tilt", "planning_time", "seed")}
    elif getattr(goal, "plan_around", False) or getattr(goal, "max_tilt", 0.0):
        raise InputError("only a MoveJ can have plan_around or max_tilt")
    if kind == MoveStep.MOVE_J and goal.joints:
        return MoveJ(np.array(goal.joints), **options)
    pose = to_matrix(goal.pose.pose, position_only=goal.keep_orientation)
    in_frame: dict[str, Any] = {
        "frame": frames.name_or_pose(goal.pose.header),
        "keep_orientation": goal.keep_orientation,
    }
    if not (relative or goal.pose.header.frame_id or pose[:3, 3].any()) and np.array_equal(pose, np.eye(4)):
        raise InputError("the goal is empty: give " + ("joints or a pose" if kind == MoveStep.MOVE_J else "a pose"))
    if kind == MoveStep.MOVE_J:
        return MoveJ(pose, **in_frame, **options)
    if kind == MoveStep.MOVE_L:
        return MoveL(pose, relative=relative, **in_frame, **options)
    return MoveC(xyz(goal.via), pose, relative=relative, **in_frame, **options)


def to_grip(goal: Any, settings: Settings) -> Grip:
    """`goal` is a MoveStep, or the gripper action's."""
    widths = {"open": settings.gripper_stroke, "close": 0.0, "": goal.width}
    if goal.command not in widths:
        raise InputError(f"the command '{goal.command:.40}' is unknown; {choices(goal.command, ('open', 'close'))}")
    if not 0.0 <= widths[goal.command] <= settings.gripper_stroke:
        raise InputError(f"width is {goal.width:g}; it must be from 0 to {settings.gripper_stroke:g} m")
    if not 0.0 <= goal.force <= _MAX_FORCE:
        raise InputError(f"force is {goal.force:g}; it must be from 0 to {_MAX_FORCE:g} N")
    return Grip(widths[goal.command], goal.force or _GRIP_FORCE)


def to_moves(steps: list[MoveStep], frames: Frames, settings: Settings) -> list[Move]:
    check_step_count(len(steps))
    moves = []
    for index, step in enumerate(steps):
        try:
            moves.append(to_grip(step, settings) if step.type == MoveStep.GRIPPER else to_move(step.type, step, frames))
        except FrameAwaitedError:
            raise
        except Error as error:
            raise MoveError(code_of(error), f"step {index}: {error}") from None
    return moves
