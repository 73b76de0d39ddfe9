"""The roadmap that a controller's parameter `roadmap` names."""

import functools
import os

import numpy as np

from ur5e_ik.errors import Error, InputError
from ur5e_ik.planning.convex.conic import solver_library
from ur5e_ik.planning.convex.fingerprint import check_joint_names
from ur5e_ik.planning.convex.free_space import FreeSpace
from ur5e_ik.planning.convex.roadmap_file import SavedRoadmap, read_roadmap
from ur5e_ik.planning.convex.routes import find_route
from ur5e_ik.planning.sampling.budget import WorkBudget
from ur5e_ik.planning.sampling.path_finder import joint_space_state
from ur5e_ik.scene.workcell import Workcell

_REPAIR_SECONDS = 0.1  # as `WorkBudget` counts them; after that, a search from scratch does better


def joints_by_roadmap(cell: Workcell, start: np.ndarray, goals: list[np.ndarray]) -> np.ndarray | None:
    """Rows along a clear curve from free joints to any of the goals, or None where the roadmap does not reach."""
    try:
        graph = read_roadmap_of(cell).graph
    except Error:  # the file has been changed since the start, and a search does without it
        return None
    goal_states = [joint_space_state(goal) for goal in goals]
    route = find_route(graph, FreeSpace(cell, None), joint_space_state(start), goal_states, WorkBudget(_REPAIR_SECONDS))
    return None if route is None else route.joints


def read_roadmap_of(cell: Workcell) -> SavedRoadmap:
    """The file is read again only when it has changed. Raises an Error if it is of no use to this workcell."""
    solver_library()
    path = cell.settings.roadmap
    saved = _read_once(path, os.path.getmtime(path) if os.path.isfile(path) else None)
    if saved.seed_joints is not None:
        raise InputError(f"{path}: is for a chart, and a controller plans in joint space")
    check_joint_names(path, saved.joint_names, cell)
    return saved


@functools.lru_cache(maxsize=4)
def _read_once(path: str, modified_at: float | None) -> SavedRoadmap:
    """`modified_at` is only a part of the cache's key."""
    return read_roadmap(path)
