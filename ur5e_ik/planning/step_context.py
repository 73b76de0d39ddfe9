"""Says which step of a sequence a message is about."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ur5e_ik.errors import Code, ConfigError, InputError, MoveError
from ur5e_ik.motion.actions import Attach
from ur5e_ik.motion.moves import Move, is_relative, pose_of


def step_label(moves: Sequence[Move], first: int, last: int | None = None) -> str:
    """Such as "step 3", "step 3 (place)", or "steps 3 to 5 (lift; place)"."""
    ends = [first] if last in (None, first) else [first, last]
    names = "; ".join(moves[index].name for index in ends if _has_name(moves[index]))
    numbers = f"step {first}" if len(ends) == 1 else f"steps {first} to {last}"
    return f"{numbers} ({names})" if names else numbers


def about_steps(message: str, moves: Sequence[Move], first: int, last: int | None = None) -> str:
    """The message after its steps' label. A lone move without a name needs none."""
    if len(moves) == 1 and not _has_name(moves[0]):
        return message
    return f"{step_label(moves, first, last)}: {message}"


@contextmanager
def with_step_context(moves: Sequence[Move], first: int | None = None, last: int | None = None) -> Iterator[None]:
    """Turn a refusal into a MoveError that names its steps, from `first` to `last`."""
    try:
        yield
    except (MoveError, InputError, ConfigError) as error:
        code = error.code if isinstance(error, MoveError) else Code.INVALID_GOAL
        message = str(error)
        if first is not None:
            if code != Code.INVALID_GOAL and _lacks_orientation(moves[first]):
                message += "; an omitted orientation points the tool up: set keep_orientation to keep the one it has"
            if code == Code.KEEP_OUT:
                message += _workpiece_hint(message, moves[first:])
            message = about_steps(message, moves, first, last)
        error.__traceback__ = None  # on Python 3.12, it would hold the workcell in a reference cycle
        raise MoveError(code, message) from None


def with_steps_renumbered(message: str, first: int) -> str:
    """A refusal of the moves that begin at the step `first` of a sequence, with the steps as that counts them."""
    label = re.match(r"steps? \d+( to \d+)?(?=:| \()", message)
    if label is None:
        return message
    return re.sub(r"\d+", lambda number: str(int(number[0]) + first), label[0]) + message[label.end() :]


def _has_name(move: object) -> bool:
    """It may be asked of a step that is being refused, and so of anything."""
    return isinstance(move, Move) and isinstance(move.name, str) and bool(move.name)


def _workpiece_hint(message: str, moves: Sequence[Move]) -> str:
    """Advice, if what is in the way is the next thing to be picked up."""
    attach = next((move for move in moves if isinstance(move, Attach)), None)
    if attach is None or len(attach.box) or f"'{attach.object}'" not in message:
        return ""
    return f"; the tool may touch it, though not enter it, if workpieces.{attach.object} is set to its mass"


def _lacks_orientation(move: Move) -> bool:
    """Whether the move's goal has the identity for its orientation, as a message's has when that is left out."""
    pose = pose_of(move)
    is_ignored = move.keep_orientation or move.free_orientation
    if not isinstance(pose, np.ndarray) or pose.shape != (4, 4) or is_ignored or is_relative(move):
        return False
    return np.array_equal(pose[:3, :3], np.eye(3))
