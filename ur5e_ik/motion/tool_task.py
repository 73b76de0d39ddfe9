"""How much of a goal pose a move asks for."""

from enum import IntEnum

from ur5e_ik.motion.moves import Move


class ToolTask(IntEnum):
    """The part of a pose that counts. Its value is how many joints that takes; any more are spare."""

    POSITION = 3
    AXIS = 5  # the position, and the direction of the tool's z axis
    POSE = 6


def task_of(move: Move) -> ToolTask:
    """What the move's options leave of its pose."""
    if move.free_orientation:
        return ToolTask.POSITION
    return ToolTask.AXIS if move.free_spin else ToolTask.POSE
