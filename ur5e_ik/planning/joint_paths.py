"""`plan_path`: a path through joint space, found in the caller's own thread."""

from typing import SupportsFloat, SupportsInt

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from cython.cimports.ur5e_ik.collision.lanes.lane_check import LaneCheck
from cython.cimports.ur5e_ik.numerics.buffers import as_vector, data, new_matrix
from cython.cimports.ur5e_ik.numerics.linalg import copy
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner, joint_space
from cython.cimports.ur5e_ik.planning.sampling.rrt_connect import RrtConnect
from cython.cimports.ur5e_ik.planning.sampling.shortcut import Shortcutter
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.ik.angle_wrap import long_ways, shortest_ways, unbounded_joints
from ur5e_ik.motion.moves import MAX_SEED, PLANNING_TIME
from ur5e_ik.numerics.checks import MAX_VALUE, finite_vector, non_negative
from ur5e_ik.planning.sampling.budget import TimeBudget, rounds
from ur5e_ik.planning.sampling.path_finder import JOINT_SPACE_SHORTCUTS, check_ends, no_path_error
from ur5e_ik.scene.scene import Scene, workcell_of

_PADDING = 1e-3  # m beyond the margins, which is required of each sample. Half of it is proven everywhere.


def plan_path(
    scene: Scene,
    start: ArrayLike,
    goal: ArrayLike,
    *,
    seed: SupportsInt = 0,
    planning_time: SupportsFloat = PLANNING_TIME,
    shorten: bool = True,
) -> np.ndarray:
    """Rows of joints (N x n) from `start` to `goal`. The straight line from each to the next is proven clear.

    Without `shorten` it is the first path that is found. A joint without limits goes the short way round if it can, so
    it may end whole turns from `goal`. The same `seed` finds the same path on one machine.

    Raises MoveError if either end is not free, or if no path is found within `planning_time` s, where 0 is the default.
    """
    cell = workcell_of(scene)
    lane_check: LaneCheck = cell.keep_outs.lane_check()
    count = lane_check.size
    ends = _read_ends(start, goal, count)
    seconds = non_negative(planning_time, "planning_time") or PLANNING_TIME
    checked_seed = int(non_negative(seed, "seed", MAX_SEED))
    has_room = lane_check.require(_PADDING, ends)
    revision = lane_check.revision
    if not has_room:
        check_ends(cell.keep_outs, ends[0], ends[1])

    local_planner = LocalPlanner(joint_space(lane_check.collision_model.kinematics), lane_check, checked_seed)
    start_state = _state_at(data(ends), count)
    if cell.has_unbounded_joints:
        groups = _goal_states(ends[0], ends[1], unbounded_joints(cell.multibody))
    else:
        groups = [_state_at(data(ends) + count, count)]
    if local_planner.check_motion(data(start_state), data(groups[0])):
        _check_undisturbed(lane_check, revision)
        return _joints_of(np.concatenate([start_state, groups[0][:1]]), count)

    budget = TimeBudget(seconds)
    search = RrtConnect(local_planner)
    for max_samples in rounds(budget):
        for goals in groups:
            found = search.run(start_state[0], goals, max_samples, budget)
            if found is not None:
                if shorten:
                    found = Shortcutter(local_planner, found, JOINT_SPACE_SHORTCUTS).path
                _check_undisturbed(lane_check, revision)
                return _joints_of(found, count)
    raise no_path_error(seconds)


def _read_ends(start: ArrayLike, goal: ArrayLike, count: cython.int) -> np.ndarray:
    """The two as rows. Raises InputError unless each is `count` finite numbers."""
    ends = new_matrix(2, count)
    first = as_vector(start, count, "start")
    last = as_vector(goal, count, "goal")
    copy(data(first), data(ends), count)
    copy(data(last), data(ends) + count, count)
    largest: cython.double = MAX_VALUE
    for i in range(2 * count):
        if not fabs(data(ends)[i]) <= largest:
            finite_vector(ends[i // count], count, "start" if i < count else "goal")  # raises
    return ends


def _check_undisturbed(lane_check: LaneCheck, revision: cython.ulonglong) -> cython.int:
    """Raises InputError if other clearances have been required since `revision`, which voids the path's proof."""
    if lane_check.revision != revision:
        raise InputError("another thread used the scene during the search; give each its own, with copy.copy(scene)")
    return 0


def _goal_states(start: np.ndarray, goal: np.ndarray, is_unbounded: np.ndarray) -> list[np.ndarray]:
    """Rows of states with the goal's posture: those the short way round from the start, and then the long way."""
    short = shortest_ways(goal, start, is_unbounded)
    return [np.tile(ways, 2) for ways in (short, long_ways(short[0], start, is_unbounded))]


def _state_at(q: cython.p_double, count: cython.int) -> np.ndarray:
    """One row, with the state at `count` joints."""
    state = new_matrix(1, 2 * count)
    copy(q, data(state), count)
    copy(q, data(state) + count, count)
    return state


def _joints_of(states: np.ndarray, count: cython.int) -> np.ndarray:
    row: cython.int
    joints = new_matrix(len(states), count)
    for row in range(len(states)):
        copy(data(states) + 2 * count * row, data(joints) + count * row, count)
    return joints
