"""Upright carries, two arms on one box, and the mug experiment of Cohn et al."""

import functools
import itertools
import time

import numpy as np
from carries import BETWEEN, holds_mug, mug_targets, tilt_of, two_arm_problems, two_arms, upright_problems
from problems import GRIPPER, SHELVES, WALL, free_joints, length
from report import publish
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation
from support import Bench

from ur5e_ik import Robot
from ur5e_ik.planning import MoveError, MoveJ, Scene, State, Upright, choose_grasp, find_path, optimise_path
from ur5e_ik.planning.charts.grasps import GraspSearch
from ur5e_ik.planning.charts.nlp import SOLVERS
from ur5e_ik.planning.charts.regularisation import CONSTANTS
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import workcell_of

ARM = Robot.ur5e()
MAX_TILT, ITERATIONS = 0.05, 100
GUESSES = 5
PATHS = 15
BOTH_SOLVERS = ("line_search", "trust_region")


def timed(work, *arguments, **options):
    began = time.process_time()
    try:
        return work(*arguments, **options), time.process_time() - began
    except MoveError:
        return None, np.inf


def summary(times):
    return [f"{np.isfinite(times).mean():.0%}", f"{1e3 * np.median(times):.0f}", f"{1e3 * np.max(times):.0f}"]


def upright():
    times, tilt = [], 0.0
    for boxes in (WALL, SHELVES):
        world = {"keep_out_boxes": boxes, "link_capsules": GRIPPER}
        scene = Scene(ARM, **world)
        for start, goal in itertools.islice(upright_problems(scene, np.random.default_rng(0)), 50):
            move = MoveJ(goal, max_tilt=MAX_TILT)
            times.append(timed(plan, workcell_of(scene), State(start), [move])[1])
            b = Bench(initial_joints=start, keep_out_planes={"floor": False}, **world)
            times[-1] += np.inf if b.move(move)[0] else 0.0
            tilt = max(tilt, tilt_of(b.tools()).max())
    return [[f"Upright, {len(times)} problems", *summary(times), "", f"tilt {tilt:.4f} of {MAX_TILT} rad"]]


def both_arms():
    arms, first = two_arms(ARM, keep_out_boxes=BETWEEN)
    problems, rows = list(itertools.islice(two_arm_problems(arms, first, np.random.default_rng(0)), 50)), []
    for optimise in (False, True):
        runs = [timed(arms.plan, goal[:6], start, optimise=optimise) for start, goal in problems]
        carries = [carry.positions for carry, _ in runs if carry is not None]
        grips = [np.linalg.solve(arms.leader.fk_batch(q[:, :6]), arms.follower.fk_batch(q[:, 6:])) for q in carries]
        drift = max(abs(grip - grip[0]).max() for grip in grips)
        mean = np.mean([length(q) for q in carries])
        name = f"Two arms, {len(runs)} problems" + ", optimised" * optimise
        rows.append([name, *summary([seconds for _, seconds in runs]), f"{mean:.2f}", f"grip {drift:.0e} m"])
    return rows


def path_solvers():
    arms, first = two_arms(ARM, keep_out_boxes=BETWEEN)
    carries = [
        (arms.scene, arms, find_path(arms.scene, arms, start[:6], goal[:6], near=start))
        for start, goal in itertools.islice(two_arm_problems(arms, first, np.random.default_rng(0)), PATHS)
    ]
    scene, uprights = Scene(ARM, keep_out_boxes=SHELVES, link_capsules=GRIPPER), []
    for start, goal in upright_problems(scene, np.random.default_rng(0)):
        chart = Upright(ARM, start, MAX_TILT)
        path, _ = timed(find_path, scene, chart, chart.coordinates(start), chart.coordinates(goal), near=start)
        uprights += [(scene, chart, path)] if path else []
        if len(uprights) == PATHS:
            break

    rows = []
    for (name, problems), solver in itertools.product({"Two arms": carries, "Upright": uprights}.items(), BOTH_SOLVERS):
        runs = [timed(optimise_path, *problem, solver=solver) for problem in problems]
        lengths = np.array([length(path.joints) for path, _ in runs])
        ratios = lengths / [length(path.joints) for _, _, path in problems]
        milliseconds = 1e3 * np.mean([seconds for _, seconds in runs])
        rows.append([name, solver, f"{(ratios < 1).sum()} of {PATHS}", f"{ratios.mean():.3f}", f"{milliseconds:.0f}"])
    publish("path solvers", ["Chart", "Solver", "Shortened", "Mean length, of the given", "Mean, ms"], rows)


def through_ik(**options):
    def solve(scene, grasps, X, guess):
        turn = Rotation.from_matrix(X[:3, :3].T @ ARM.fk(guess)[:3, :3]).as_euler("ZXZ")
        first, search = np.array([0.0, turn[0], turn[1] - np.pi / 2, turn[2]]), GraspSearch(scene, grasps, np.zeros(6))
        found = search.descend(ARM.branch_of(guess), first, **{"iterations": ITERATIONS, **options})
        return found and found.q

    return solve


def in_joints(cost_scale=0.005, grasp_scale=10.0, distance_scale=10.0):
    """Like the others, it keeps the cheapest feasible point that it comes by."""

    def solve(scene, _, X, guess):
        seen = []

        def offset(q):
            return X[:3, :3].T @ ((ARM.fk(q) @ (0, 0, 0.15, 1))[:3] - X[:3, 3])

        def slopes(q):
            J = ARM.jacobian(q)
            return X[:3, :3].T @ (J[:3] + np.cross(J[3:].T, 0.15 * ARM.fk(q)[:3, 2]).T)

        def margins(q):
            seen.append(q.copy())
            distances = workcell_of(scene).query.part_distances(q[None], 0.1)[0][0]
            return np.r_[distance_scale * (distances - 2e-5), grasp_scale * (0.02 + offset(q)[2] * np.array([1, -1]))]

        def margin_slopes(q):
            outward = workcell_of(scene).query.part_distances(q[None], 0.1)[1][0]
            return np.vstack([distance_scale * outward, grasp_scale * np.outer([1, -1], slopes(q)[2])])

        constraints = [
            {"type": "eq", "fun": lambda q: grasp_scale * offset(q)[:2], "jac": lambda q: grasp_scale * slopes(q)[:2]},
            {"type": "ineq", "fun": margins, "jac": margin_slopes},
        ]
        options = {"bounds": [(-np.pi, np.pi)] * 6, "tol": 1e-4, "options": {"maxiter": ITERATIONS}}
        minimize(
            lambda q: (cost_scale * q @ q, 2 * cost_scale * q), guess, jac=True, constraints=constraints, **options
        )
        return next((q for q in sorted(seen, key=lambda q: q @ q) if holds_mug(scene, X, q)), None)

    return solve


def mug_problems(seed=0, count=100):
    rng = np.random.default_rng(seed)
    targets = list(itertools.islice(mug_targets(ARM, rng), count))
    return [
        (*target, [(free_joints(target[0], rng) + np.pi) % (2 * np.pi) - np.pi for _ in range(GUESSES)])
        for target in targets
    ]


def experiment(problems, solve, guesses=GUESSES):
    solved, times, costs = np.zeros((len(problems), guesses), bool), [], []
    for row, (scene, grasps, X, starts) in enumerate(problems):
        for column, guess in enumerate(starts[:guesses]):
            q, seconds = timed(solve, scene, grasps, X, guess)
            solved[row, column] = q is not None and holds_mug(scene, X, q)
            times.append(seconds)
            costs += [q @ q] if solved[row, column] else []
    threes = [solved[:, list(three)].any(axis=1).mean() for three in itertools.combinations(range(guesses), 3)]
    return [
        f"{solved.mean():.1%}",
        f"{np.mean(threes):.1%}" if threes else "",
        f"{1e3 * np.median(times):.0f}",
        f"{np.median(costs):.1f}",
    ]


def mugs():
    problems, header = mug_problems(), ["One guess", "Three guesses", "Median, ms", "Median cost"]
    rows = [["Joints as variables", *experiment(problems, in_joints())]]
    by_kind = {kind: experiment(problems, through_ik(reachability=kind)) for kind in ("direct", "boundary", "probing")}
    rows += [[f"Through IK, {kind}", *figures] for kind, figures in by_kind.items()]
    runs = [(timed(choose_grasp, scene, grasps, np.zeros(6)), scene, X) for scene, grasps, X, _ in problems]
    held = np.mean([grasp is not None and holds_mug(scene, X, grasp.q) for (grasp, _), scene, X in runs])
    seconds, cost = np.median([(seconds, grasp.cost) for (grasp, seconds), _, _ in runs if grasp], axis=0)
    publish(
        "mug",
        ["Method", *header],
        [*rows, ["`choose_grasp`, no guess", f"{held:.1%}", "", f"{1e3 * seconds:.0f}", f"{cost:.1f}"]],
    )

    SOLVERS["trust_region, no restarts"] = functools.partial(SOLVERS["trust_region"], restarts=0)
    rows = [["line_search", *by_kind["probing"]]]
    for solver in ("trust_region", "trust_region, no restarts"):
        rows.append([solver, *experiment(problems, through_ik(solver=solver, reachability="probing"))])
    publish("solvers", ["Solver", *header], rows)

    columns = list(itertools.product(("direct", "boundary"), BOTH_SOLVERS))
    rows = []
    for name in CONSTANTS:
        solves = [through_ik(reachability=kind, solver=solver, regularisation=name) for kind, solver in columns]
        rows.append([name, *(" / ".join(experiment(problems, solve, 1)[::2]) for solve in solves)])
    publish("regularisations", ["Regularisation", *(f"{kind.title()}, {solver}" for kind, solver in columns)], rows)


if __name__ == "__main__":
    publish(
        "carries",
        ["Work", "Solved", "Median, ms", "Slowest, ms", "Mean length, rad", "Worst at any tick"],
        upright() + both_arms(),
    )
    path_solvers()
    mugs()
