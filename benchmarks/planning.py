"""Planning around obstacles against OMPL, distances against coal, and the cost of obstacles to a tick."""

import time

import coal
import numpy as np
from ompl import base, geometric, util
from problems import BOUNDS, GRIPPER, SHELVES, WALL, Capsules, blocked_pairs, length, resampled
from report import publish
from scipy.spatial.transform import Rotation

from ur5e_ik import Robot
from ur5e_ik.collision.continuous_check import ContinuousCheck
from ur5e_ik.planning import MoveError, Scene
from ur5e_ik.planning.sampling.budget import WorkBudget
from ur5e_ik.planning.sampling.local_planner import CompiledChart, LocalPlanner
from ur5e_ik.planning.sampling.path_finder import SEARCH_PADDING, PathFinder, Query, find_curve
from ur5e_ik.planning.sampling.rrt_connect import RrtConnect
from ur5e_ik.scene.scene import workcell_of

PROBLEMS_EACH, SECONDS = 100, 10.0


def ours(scene, start, goal):
    """The time to a first path, the time to the finished one, and that path."""
    keep_outs, ends = workcell_of(scene).keep_outs, (np.r_[start, start], [np.r_[goal, goal]])
    began = time.perf_counter()
    try:
        rows = find_curve([Query(PathFinder(keep_outs, CompiledChart(*BOUNDS), 0), *ends)], SECONDS).joints
    except MoveError:
        return np.inf, np.inf, None
    total, began = time.perf_counter() - began, time.perf_counter()
    continuous_check = ContinuousCheck(keep_outs.collision_model)
    continuous_check.require(SEARCH_PADDING, [start, goal])
    found = RrtConnect(LocalPlanner(CompiledChart(*BOUNDS), continuous_check, 0)).run(*ends, 10_000, WorkBudget(np.inf))
    return total if found is None else time.perf_counter() - began, total, rows


def rrt_connect(scene, start, goal):
    continuous_check = ContinuousCheck(workcell_of(scene).keep_outs.collision_model)
    continuous_check.require(SEARCH_PADDING, [start, goal])
    local_planner = LocalPlanner(CompiledChart(*BOUNDS), continuous_check, 0)

    class Motions(base.MotionValidator):
        def checkMotion(self, one, other):
            return continuous_check.admits(end := other[0:6]) and local_planner.is_motion_clear(one[0:6] * 2, end * 2)

    space, bounds = base.RealVectorStateSpace(6), base.RealVectorBounds(6)
    bounds.low, bounds.high = BOUNDS.tolist()
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    setup.setStateValidityChecker(lambda state: continuous_check.admits(state[0:6]))
    information.setMotionValidator(motions := Motions(information))
    states = space.allocState(), space.allocState()
    for state, q in zip(states, (start, goal), strict=True):
        state[0:6] = q.tolist()
    setup.setStartAndGoalStates(*states)
    setup.setPlanner(geometric.RRTConnect(information))
    setup.setup()
    began = time.perf_counter()
    setup.solve(SECONDS)
    first = time.perf_counter() - began
    if not setup.haveExactSolutionPath():
        return np.inf, np.inf, None
    setup.simplifySolution()
    total = time.perf_counter() - began
    del motions
    return first, total, np.array([state[0:6] for state in setup.getSolutionPath().getStates()])


def attempts(boxes):
    """For each problem and planner: the two times, the length and the least clearance. Then how many were dropped."""

    def judged(first, total, path):
        if path is None:
            return first, total, np.nan, np.nan
        placed = Capsules(resampled(path))
        return first, total, length(path), min(placed.to_boxes(boxes).min() - 0.005, placed.to_each_other().min())

    scene, runs, dropped = Scene(Robot.ur5e(), keep_out_boxes=boxes, link_capsules=GRIPPER), [], 0
    for start, goal in blocked_pairs(scene, np.random.default_rng(0)):
        run = ours(scene, start, goal), rrt_connect(scene, start, goal)
        if any(path is not None for _, _, path in run):
            runs.append(run)
        else:
            dropped += 1
        if len(runs) == PROBLEMS_EACH:
            break
    return np.array([[judged(*answer) for answer in run] for run in runs]), dropped


def planning():
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    scenes, rows = {}, []
    for name, boxes in (("Walls", WALL), ("Shelves", SHELVES)):
        runs, dropped = attempts(boxes)
        scenes[f"{name} ({dropped} dropped)"] = runs
    scenes["Both"] = np.concatenate(list(scenes.values()))
    for name, runs in scenes.items():
        by_both = np.isfinite(runs).all(axis=(1, 2))
        for index, planner in enumerate(("ur5e_ik", "OMPL RRTConnect")):
            first, total, lengths, clearances = runs[:, index].T
            times = np.median(first), np.median(total), np.percentile(total, 99, method="lower")
            figures = [*(1e3 * value for value in times), lengths[by_both].mean(), 1e3 * np.nanmin(clearances)]
            rows.append([name, planner, f"{np.mean(total < 1):.0%}", *(f"{value:.2f}" for value in figures)])
    header = ["Scene", "Planner", "Within 1 s", "First path, ms", "Finished, ms", "p99, ms", "Mean length, rad"]
    publish("planning", [*header, "Least clearance, mm"], rows)


def distances(count=100_000):
    """Each case is a capsule on a free body against one obstacle, through the same kernels as the governor's."""
    urdf = """<robot name="free"><link name="base_link"/><link name="tool0"/><joint name="turn" type="continuous">
        <parent link="base_link"/><child link="tool0"/></joint></robot>"""
    robot, rng, errors = Robot.from_urdf(urdf), np.random.default_rng(0), {}
    request = coal.DistanceRequest()
    request.gjk_tolerance = request.epa_tolerance = 1e-10
    request.gjk_max_iterations, request.epa_max_iterations = 1000, 1000

    def capsule(least_length):
        turn, centre = Rotation.random(random_state=rng).as_matrix(), rng.uniform(-0.3, 0.3, 3)
        radius, half = rng.uniform(0.002, 0.1), rng.uniform(least_length, 0.3)
        values = [*(centre - half * turn[:, 2]), *(centre + half * turn[:, 2]), radius]
        return values, coal.Capsule(radius, 2 * half), coal.Transform3s(turn, centre)

    for case in range(count):
        kind, (mine, *first) = ("boxes", "spheres", "capsules", "planes")[case % 4], capsule(0.0)
        values, *second = capsule(0.0)
        centre, turn = second[1].getTranslation(), second[1].getRotation()
        if kind == "boxes":
            size = rng.uniform(0.001, 0.6, 3)
            values, second[0] = [*centre, *size, *Rotation.from_matrix(turn).as_euler("xyz")], coal.Box(*size)
        elif kind == "spheres":
            values, second[0] = [*centre, values[6]], coal.Sphere(values[6])
        elif kind == "planes":
            values, second[0] = [*-turn[:, 2], turn[:, 2] @ centre], coal.Halfspace(np.array([0.0, 0.0, 1.0]), 0.0)
        whole = {"whole_body_planes": ["it"]} if kind == "planes" else {}
        scene = Scene(
            robot, link_capsules={"tool0": mine}, keep_out_margin=0, **{f"keep_out_{kind}": {"it": values}}, **whole
        )
        expected = coal.distance(*first, *second, request, coal.DistanceResult())
        errors.setdefault(kind, []).append(
            (abs(workcell_of(scene).query.pair_distances([0.0])[0] - expected), expected < 0)
        )
    rows = [[kind, len(e), f"{np.mean(e, axis=0)[1]:.0%}", f"{np.max(e, axis=0)[0]:.1e}"] for kind, e in errors.items()]
    publish("distances", ["A capsule against", "Cases", "Overlapping", "Largest difference, m"], rows)


if __name__ == "__main__":
    distances()
    planning()
