"""From action goals and service requests to what the controller understands."""

from typing import Any

from ur5e_ik.errors import Code, Error, MoveError
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.steps import MAX_NAME_LENGTH, decode
from ur5e_ik.msg import MoveStep
from ur5e_ik.planning.pipeline import check_step_count
from ur5e_ik.ros.node.frames import FrameAwaitedError, Frames
from ur5e_ik.ros.step_messages import read_message


def code_of(error: Error) -> Code:
    return error.code if isinstance(error, MoveError) else Code.INVALID_GOAL


def to_move(type_name: str, message: Any, frames: Frames) -> Move:
    """The step in a MoveStep, or in the goal of the action that `type_name` names."""
    return decode(read_message(type_name, message, frames.name_or_pose))


def to_moves(steps: list[MoveStep], frames: Frames) -> list[Move]:
    """The steps of a sequence. An error names its step."""
    check_step_count(len(steps))
    moves = []
    for index, step in enumerate(steps):
        try:
            moves.append(to_move(step.type, step, frames))
        except FrameAwaitedError:
            raise
        except Error as error:
            name = f" ({step.name:.{MAX_NAME_LENGTH}})" if step.name else ""
            raise MoveError(code_of(error), f"step {index}{name}: {error}") from None
    return moves
