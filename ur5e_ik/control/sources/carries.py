"""The rules for a goal in which two hands carry one thing: they must keep their grip, however it is interrupted."""

import numpy as np

from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.control.sources.trajectory_player import ON_THE_PATH, SAME_JOINTS, nearest_time
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.move_carry import MAX_SLIP, grip_slips
from ur5e_ik.motion.moves import Move, MoveCarry
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.way_back import WayBack
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell

_HOLDING = 0.005  # m of slip, within which the hands are taken to hold their load still
_WAY_BACK_SAMPLES = 20


def keeps_grip_within(goal: MoveGoal, seconds: float) -> bool:
    """Whether a running goal has the hands hold something together: now, or within so many of its seconds."""
    assert goal.trajectory is not None
    last = min(goal.trajectory.step_at(goal.elapsed + seconds), goal.stage_end)
    return any(map(_keeps_grip, goal.moves[goal.step() : last + 1]))


def way_back_to_carry(cell: Workcell, goal: MoveGoal, governor: Governor) -> WayBack:
    """The move to where an interrupted carry goes on from, which becomes the goal's `elapsed`. Raises MoveError.

    It is a line in joint space, which by itself keeps no grip.
    """
    assert goal.trajectory is not None
    goal.elapsed = _time_to_resume(cell, goal, governor)
    joints = goal.trajectory.position(goal.elapsed)
    return WayBack(joints, keeps_grip=_is_holding(cell, joints, governor.q))


def _keeps_grip(move: Move) -> bool:
    return isinstance(move, MoveCarry) or (isinstance(move, WayBack) and move.keeps_grip)


def _time_to_resume(cell: Workcell, goal: MoveGoal, governor: Governor) -> float:
    """The time in s on the goal's trajectory to go on from. Raises MoveError if the way there would loosen the grip.

    The governor's own stop takes the arms further along the path than the goal has counted.
    """
    assert goal.trajectory is not None
    q = governor.q
    counted = goal.trajectory.position(goal.elapsed)
    if np.abs(counted - q).max() <= SAME_JOINTS:
        return goal.elapsed
    stage = goal.stage()
    time = stage.begin + nearest_time(Trajectory(stage.points), q, max(goal.elapsed - stage.begin, 0.0))
    if np.abs(goal.trajectory.position(time) - q).max() <= ON_THE_PATH:
        return time

    slips = grip_slips(cell, np.linspace(counted, q, _WAY_BACK_SAMPLES))
    if _is_holding(cell, counted, q) and slips.max() > slips[-1] + MAX_SLIP:
        message = f"the way back to the carry's path would loosen the grip by {1000 * slips.max():.3g} mm"
        raise MoveError(Code.INVALID_GOAL, f"{message}; plan a new carry from here")
    return goal.elapsed


def _is_holding(cell: Workcell, on_path: np.ndarray, q: np.ndarray) -> bool:
    """Whether the hands still have the grip at the joints `q` that they have at some joints of the carry."""
    return bool(grip_slips(cell, np.array([on_path, q]))[-1] < _HOLDING)
