"""Convex regions and roadmaps, beside Drake's IrisNp2 and GcsTrajectoryOptimization. It takes about five minutes."""

import itertools
import sys
import time

import drake_peer
import numpy as np
from polytopes import uniform_in
from problems import BOUNDS, GRIPPER, SHELVES, WALL, free_joints, length, link_capsules
from report import publish
from support import UR5E

from ur5e_ik import Robot
from ur5e_ik.model.urdf import Description
from ur5e_ik.planning import Roadmap, Scene, grow_region, plan_path

ARM = Robot.ur5e()
SHIPPED = {**link_capsules(Description.load(UR5E)), **GRIPPER}
SEEDS = 5


def timed(function, *arguments, **keywords):
    began = time.process_time()
    result = function(*arguments, **keywords)
    return result, time.process_time() - began


def largest_capsules():
    """Only the two largest of each link, since Drake's time grows with the pairs of shapes, and ours hardly does."""

    def volume(row):
        return row[6] ** 2 * (np.linalg.norm(row[3:6] - row[:3]) + 4 / 3 * row[6])

    return {
        link: [row.tolist() for row in sorted(np.reshape(rows, (-1, 7)), key=volume)[-2:]]
        for link, rows in SHIPPED.items()
    }


def region_rows():
    capsules = largest_capsules()
    scene = Scene(ARM, keep_out_boxes=WALL, link_capsules=capsules, keep_out_margin=0.0)
    checker = drake_peer.collision_checker(scene, capsules, WALL)
    rng = np.random.default_rng(0)
    postures = rng.uniform(*BOUNDS, (3000, 6))
    assert np.mean(scene.is_free(postures) == checker.CheckConfigsCollisionFree(postures)) > 0.999
    seeds = [free_joints(scene, rng, 0.01) for _ in range(SEEDS)]
    grow_region(scene, seeds[0])

    def ours(q, iterations):
        region = grow_region(scene, q, bounds=BOUNDS, iterations=iterations)
        return region.A, region.b

    for iterations in (1, 3):
        growers = {"ur5e_ik": ours}
        for strategy in ("greedy", "ray") if iterations == 1 else ("greedy",):
            growers[f"IrisNp2, {strategy}"] = lambda q, n, s=strategy: drake_peer.iris_np2(checker, q, BOUNDS, n, s)
        own = None
        for name, grow in growers.items():
            figures = []
            for q in seeds:
                (A, b), seconds = timed(grow, q, iterations)
                samples, volume = uniform_in(A, b, 10_000, rng)
                figures.append((seconds, volume, len(b), 1 - scene.is_free(samples).mean()))
            seconds, volumes, faces, colliding = np.transpose(figures)
            own = own or (seconds, volumes)
            shares = own[1] / volumes
            yield (
                iterations if grow is ours else "",
                name,
                f"{np.median(seconds):.3g}",
                f"{np.median(seconds / own[0]):.0f}",
                "" if grow is ours else f"{100 * np.median(shares):.0f} %, least {100 * shares.min():.0f} %",
                f"{np.median(faces):.0f}",
                f"{100 * colliding.max():.2f} %",
            )


def guarantee_rows():
    for name, boxes in (("Walls", WALL), ("Shelves", SHELVES)):
        scene = Scene(ARM, keep_out_boxes=boxes, link_capsules=GRIPPER)
        rng = np.random.default_rng(1)
        runs = [timed(grow_region, scene, free_joints(scene, rng), bounds=BOUNDS, seed=seed) for seed in range(50)]
        colliding = np.array([1 - scene.is_free(uniform_in(r.A, r.b, 20_000, rng)[0]).mean() for r, _ in runs])
        milliseconds = 1e3 * np.median([seconds for _, seconds in runs])
        fractions = f"{100 * np.median(colliding):.2f} %", f"{100 * colliding.max():.2f} %"
        yield name, f"{milliseconds:.0f}", *fractions, f"{np.count_nonzero(colliding >= 0.01)} of {len(runs)}"


def query_rows():
    for name, boxes in (("Walls", WALL), ("Shelves", SHELVES)):
        scene = Scene(ARM, keep_out_boxes=boxes, link_capsules=GRIPPER)
        rng = np.random.default_rng(0)
        points = [free_joints(scene, rng, 0.01) for _ in range(5)]
        roadmap, building = timed(Roadmap.build, scene, points, bounds=BOUNDS)
        pairs = [pair for pair in itertools.combinations(points, 2) if len(plan_path(scene, *pair)) > 2]
        routes, seconds = zip(*(timed(roadmap.plan, *pair) for pair in pairs), strict=True)
        costs = np.array([route.cost for route in routes])
        lengths = np.array([length(route.joints) for route in routes])
        title = f"{name}: {len(roadmap.regions)} regions, built in {building:.1f} s; {len(pairs)} queries"
        worst_gap = max(route.gap for route in routes)
        repaired = sum(route.is_repaired for route in routes)
        yield (
            title,
            f"ur5e_ik; gap at most {100 * worst_gap:.1f} %, {repaired} repaired",
            f"{1e3 * np.median(seconds):.0f}",
            "1",
            "",
            "",
        )
        for order in (1, 3):
            gcs = drake_peer.Gcs(roadmap.regions, order)
            theirs, their_seconds = np.transpose([timed(gcs.solve, *pair) for pair in pairs])
            ratios = their_seconds / seconds
            yield (
                "",
                f"GcsTrajectoryOptimization, order {order}",
                f"{1e3 * np.median(their_seconds):.0f}",
                f"{np.median(ratios):.1f}, least {ratios.min():.1f}",
                f"{100 * (costs / theirs - 1).max():+.2f} %",
                f"{100 * (lengths / theirs - 1).max():+.2f} %",
            )


TABLES = {
    "regions": (
        ("Iterations", "Method", "Median, s", "Times ours", "Our volume, of its", "Faces", "Most colliding"),
        region_rows,
    ),
    "guarantee": (("Scene", "Median, ms", "Median colliding", "Most colliding", "With 1 % or more"), guarantee_rows),
    "queries": (
        ("Scene", "Method", "Median, ms", "Times ours", "Our cost, at worst", "Our final length, at worst"),
        query_rows,
    ),
}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        header, rows = TABLES[table]
        publish(table, header, list(rows()))
