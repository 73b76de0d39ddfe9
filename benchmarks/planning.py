"""Distances against coal, `plan_around` from a goal to a trajectory, and `plan_path` against VAMP.

VAMP has no wheel. To compare with it, build vamp-planner 0.6.4 into the peers' environment, and set VAMP_SOURCE to its
unpacked source package, which has the problems.
"""

import itertools
import os
import time
from pathlib import Path
from typing import NamedTuple

import coal
import motion_bench_maker
import numpy as np
from problems import GRIPPER, SHELVES, WALL, Capsules, blocked_pairs, length, resampled
from report import publish
from scipy.spatial.transform import Rotation

from ur5e_ik import Robot
from ur5e_ik.motion.trajectory import knot_positions
from ur5e_ik.numerics.lanes import instruction_sets
from ur5e_ik.planning import MoveError, MoveJ, Scene, State, plan_path
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import workcell_of

PROBLEMS_EACH = 100
MARGIN = 0.005  # m, the default
ROUNDS = 3  # over all problems
VAMP_MAX_NODES = 100_000


def timed(function, *arguments, **keywords):
    """The milliseconds that a call takes, and its answer."""
    began = time.perf_counter()
    answer = function(*arguments, **keywords)
    return 1e3 * (time.perf_counter() - began), answer


def plan_around():
    rows = []
    for name, boxes in (("Walls", WALL), ("Shelves", SHELVES)):
        scene = Scene(Robot.ur5e(), keep_out_boxes=boxes, link_capsules=GRIPPER)
        times, trajectories = [], []
        for start, goal in itertools.islice(blocked_pairs(scene, np.random.default_rng(0)), PROBLEMS_EACH):
            try:
                taken, trajectory = timed(plan, workcell_of(scene), State(start), [MoveJ(goal, plan_around=True)])
            except MoveError:
                continue
            times.append(taken)
            trajectories.append(knot_positions(trajectory.control_points))
        placed = (Capsules(joints) for joints in trajectories)
        clearance = min(min(each.to_boxes(boxes).min() - MARGIN, each.to_each_other().min()) for each in placed)
        figures = [
            *np.percentile(times, [50, 95]),
            np.mean([length(joints) for joints in trajectories]),
            1e3 * clearance,
        ]
        rows.append([name, f"{len(times)} of {PROBLEMS_EACH}", *(f"{figure:.2f}" for figure in figures)])
    publish(
        "plan around", ["Scene", "Solved", "Median, ms", "p95, ms", "Mean length, rad", "Least clearance, mm"], rows
    )


class Vamp:
    """Its RRT-Connect and its simplifier, with the settings of its own benchmark."""

    def __init__(self):
        import vamp

        self._vamp = vamp
        self._arm, self._search, self._settings, self._simplifier = vamp.configure_robot_and_planner_with_kwargs(
            "ur5", "rrtc"
        )
        self._settings.max_samples = VAMP_MAX_NODES
        self._sampler = self._arm.halton()

    def shapes(self, problem):
        """The arguments of its cuboids and of its capsules."""
        boxes = [(box[:3], box[6:], [side / 2 for side in box[3:6]]) for box in problem.boxes.values()]
        capsules = []
        for capsule in problem.capsules.values():
            start, end = np.reshape(capsule[:6], (2, 3))
            x, y, z = end - start
            turn = [0.0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)]
            capsules.append((((start + end) / 2).tolist(), turn, capsule[6], np.linalg.norm(end - start)))
        return boxes, capsules

    def environment(self, boxes, capsules):
        environment = self._vamp.Environment()
        for box in boxes:
            environment.add_cuboid(self._vamp.Cuboid(*box))
        for capsule in capsules:
            environment.add_capsule(self._vamp.Cylinder(*capsule))
        return environment

    def are_free(self, environment, rows):
        return [self._arm.validate(q, environment) for q in np.array(rows, np.float32)]

    def plan(self, environment, problem):
        """The ms to a first path, the ms to a simplified one, and that one: by its clocks, and by ours around it."""
        self._sampler.reset()
        ends = problem.start.astype(np.float32), problem.goal.astype(np.float32)
        searching, first = timed(self._search, *ends, environment, self._settings, self._sampler)
        simplifying, short = timed(self._arm.simplify, first.path, environment, self._simplifier, self._sampler)
        assert first.solved
        path = np.array(short.path.numpy(), float)
        inside = (1e-6 * first.nanoseconds, 1e-6 * (first.nanoseconds + short.nanoseconds), path)
        return inside, (searching, searching + simplifying, path)


class Run(NamedTuple):
    """One planner on one problem. Times are in ms."""

    building: float
    first: float
    short: float
    path: np.ndarray


def race(robot, rules, problem, vamp, seed):
    """VAMP's run, timed both ways, and then ours, each in a world that has just been built."""
    building, environment = timed(vamp.environment, *vamp.shapes(problem))
    theirs = [Run(building, *figures) for figures in vamp.plan(environment, problem)]
    building, scene = timed(Scene, robot, keep_out_boxes=problem.boxes, keep_out_capsules=problem.capsules, **rules)
    first, _ = timed(plan_path, scene, problem.start, problem.goal, seed=seed, shorten=False)
    return *theirs, Run(building, first, *timed(plan_path, scene, problem.start, problem.goal, seed=seed))


def figures_of(runs, is_cage):
    building, first, short, paths = zip(*runs, strict=True)
    of_first = [*np.percentile(first, [50, 95]), np.median(np.array(first)[is_cage])]
    return np.array([*of_first, np.median(short), np.median(building), np.mean([length(path) for path in paths])])


def against_vamp(source):
    vamp = Vamp()
    chosen = instruction_sets.chosen()
    robot, rules = motion_bench_maker.load_robot(source)
    rng = np.random.default_rng(0)
    problems = []
    for problem in motion_bench_maker.load_problems(source, robot.joint_names):
        scene = Scene(robot, keep_out_boxes=problem.boxes, keep_out_capsules=problem.capsules, **rules)
        environment = vamp.environment(*vamp.shapes(problem))
        rows = np.vstack([problem.start, problem.goal, rng.uniform(robot.lower, robot.upper, (100, 6))])
        disputed = rows[scene.is_free(rows) != vamp.are_free(environment, rows)]
        assert all(abs(scene.clearance(q)) < 1e-5 for q in disputed), "the two do not check the same thing"
        if scene.is_free(rows[:2]).all():
            problems.append((problem, environment))

    is_cage = np.tile([problem.family == "cage" for problem, _ in problems], ROUNDS)

    def colliding(runs):
        judged = zip(problems, runs, strict=False)  # the first round
        count = sum(not all(vamp.are_free(world, resampled(run.path, 2e-3))) for (_, world), run in judged)
        return f"{count} of {len(problems)}"

    rows = []
    for name in reversed(instruction_sets.supported()):
        instruction_sets.choose(name)
        races = [race(robot, rules, problem, vamp, seed) for seed, (problem, _) in enumerate(ROUNDS * problems)]
        theirs, their_calls, ours = zip(*races, strict=True)
        their_figures = figures_of(theirs, is_cage)
        if not rows:
            collisions = colliding(theirs)
            for title, runs in (("VAMP, by its own clocks", theirs), ("VAMP, the whole call", their_calls)):
                rows.append([title, *(f"{value:.3g}" for value in figures_of(runs, is_cage)), collisions])
        pairs = zip(figures_of(ours, is_cage), their_figures, strict=True)
        rows.append([f"ur5e_ik, {name}", *(f"{own:.3g} ({own / other:.2f})" for own, other in pairs), colliding(ours)])
    instruction_sets.choose(chosen)
    header = ["Planner", "First path, ms", "p95", "In `cage`", "Shortened, ms", "Scene, ms", "Mean length, rad"]
    publish("planning", [*header, "Collide between samples"], rows)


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
    plan_around()
    if "VAMP_SOURCE" in os.environ:
        against_vamp(Path(os.environ["VAMP_SOURCE"]))
    else:
        print("VAMP_SOURCE is not set, so the comparison with VAMP stays as it is")
