"""A control step among many obstacles, beside a mesh and beside a cloud, and the cost of moving one obstacle."""

import itertools
import logging
import time

import numpy as np
from report import publish
from support import shifted
from surfaces import sheet

from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.planning import Scene
from ur5e_ik.scene.obstacles import Box, Cloud, Mesh

TICKS = 3000
REPEATS = 3


def scattered(count):
    """Parameters of random boxes, spheres and capsules, none of which is within 20 mm of the arm at its start."""
    rng, obstacles, arm = np.random.default_rng(0), {}, HostedController()
    while len(obstacles) < count:
        centre, size = rng.uniform((-1, -1, 0), (1, 1, 1.2)).tolist(), rng.uniform(0.02, 0.08, 3).tolist()
        family, values = [
            ("keep_out_boxes", [*centre, *size, *rng.uniform(-3, 3, 3).tolist()]),
            ("keep_out_spheres", [*centre, size[0] / 2]),
            ("keep_out_capsules", [*centre, *np.add(centre, size).tolist(), 0.01]),
        ][len(obstacles) % 3]
        if Scene(arm.robot, self_collision=False, **{family: {"it": values}}).clearance(arm.joints) > 0.02:
            obstacles[f"{family}.number {len(obstacles)}"] = values
    return obstacles


def hood(triangles):
    """A wavy table and a wavy wall, which meet in a corner within the tool's reach."""
    count = round(np.sqrt(triangles / 4))

    def waves(u, v):
        return 0.03 * np.sin(9 * u) * np.cos(11 * v)

    table = sheet([0.25, -0.4, 0.33], [0.45, 0, 0], [0, 1.0, 0], count, waves)
    return np.concatenate([table, sheet([0.66, -0.4, 0.3], [0, 1.0, 0], [0, 0, 0.7], count, waves)])


def dragged(make_arm):
    """Each tick's time in microseconds, the least of some identical runs, and the fraction of ticks held back."""
    times = np.empty((REPEATS, TICKS))
    for run in times:
        arm, rng, held = make_arm(), np.random.default_rng(0), 0
        centre = arm.tool_pose
        for tick in range(TICKS):
            if tick % 60 == 0:
                arm.set_pose(shifted(centre, rng.uniform(-0.3, 0.3, 3), rng.normal(0, 0.3, 3)))
            result = arm.step()
            run[tick] = 1e6 * result.compute_time
            held += "keep-out" in result.status.message
    return times.min(axis=0), held / TICKS


def beside(obstacle):
    arm = HostedController()
    arm.change_world([obstacle])
    return arm


def steps():
    scenes = {}
    for count in (0, 50, 500, 1500):
        scenes[f"{count:,} primitives"] = lambda values=scattered(count): HostedController(**values)  # noqa: B008
    for count in (10_000, 100_000, 1_000_000):
        mesh = Mesh("hood", (0.0,) * 6, ObbTree(hood(count)))
        scenes[f"A mesh of {count:,} triangles"] = lambda mesh=mesh: beside(mesh)
    for count in (20_000, 200_000):
        points = np.random.default_rng(0).normal(hood(count).mean(axis=1, keepdims=True), 0.001)
        cloud = Cloud("hood", (0.009,), ObbTree(points))
        scenes[f"A cloud of {count:,} points"] = lambda cloud=cloud: beside(cloud)

    rows = []
    for title, make_arm in scenes.items():
        times, held = dragged(make_arm)
        figures = (np.median(times), np.percentile(times, 99), times.max())
        rows.append([title, *(f"{value:.0f}" for value in figures), f"{held:.0%}"])
    publish("obstacles", ["Obstacles", "Median step, µs", "p99", "Longest", "Ticks held back"], rows)


def moving_one():
    def by_parameter(arm, values):
        arm.configure({"keep_out_boxes.number 0": values})

    def directly(arm, values):
        arm.change_world([Box("number 0", tuple(values))])

    rows = []
    for count, move in itertools.product((100, 1000), (by_parameter, directly)):
        arm = HostedController(**scattered(count))
        times = {False: [], True: []}
        for k in range(600):
            if k % 50 == 0:
                arm.set_pose(shifted(arm.tool_pose, (0.0, 0.05 * (-1) ** (k // 50), 0.0)))
            is_moving = arm.step().velocities.any()
            began = time.perf_counter()
            move(arm, [-0.6, 0.001 * k, 0.5, 0.05, 0.05, 0.05])
            times[is_moving].append(1e6 * (time.perf_counter() - began))
        medians = (f"{np.median(times[is_moving]):.0f}" for is_moving in (False, True))
        rows.append([f"{count:,}", "`configure()`" if move is by_parameter else "`change_world()`", *medians])
    publish("moving one", ["Among", "By", "With the arm at rest, µs", "With it moving"], rows)


if __name__ == "__main__":
    logging.disable()  # of obstacles that are out of reach
    steps()
    moving_one()
