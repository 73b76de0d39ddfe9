"""The hopper: how quickly and how truly it plans, and whether a chase ever stalls. It takes three minutes."""

import time

import numpy as np
from hopper_checks import TERRAINS, check_constraints, integration_error, random_goal
from report import publish

from ur5e_ik import MoveError
from ur5e_ik.hopper import Chase, Hopper

GOALS = 100
FRAME = 1 / 60  # s


def timed_plan(hopper, *arguments, **keywords):
    began = time.process_time()
    hop = hopper.plan(*arguments, **keywords)
    return hop, time.process_time() - began


def row(name, hopper, runs, tried):
    hops, seconds = zip(*runs, strict=True)
    median = np.median(seconds)
    error = max(integration_error(hopper, hop) for hop in hops)
    times = f"{1e3 * median:.0f}", f"{1e3 * max(seconds):.0f}", f"{hops[0].duration / median:.0f}"
    return name, f"{len(hops)} of {tried}", *times, f"{1e3 * error:.1f}"


def plan_rows():
    flat = Hopper()
    straight = ([0, 0, 0.5], [1, 0, 0.5], 2.0)
    yield row("1 m on flat ground, first in a process", flat, [timed_plan(flat, *straight)], 1)
    yield row("The same, later", flat, [timed_plan(flat, *straight) for _ in range(20)], 20)
    for name, terrain in TERRAINS.items():
        hopper = Hopper(terrain)
        rng = np.random.default_rng(0)
        runs = []
        for _ in range(GOALS):
            try:
                runs.append(timed_plan(hopper, *random_goal(terrain, rng), 2.0))
            except MoveError:
                continue
            check_constraints(hopper, terrain, runs[-1][0])
        yield row(f"Seeded goals: {name}", hopper, runs, GOALS)
    square = {"via": [[3, 0, 0.5], [3, 3, 0.5], [0, 3, 0.5]]}
    runs = [timed_plan(flat, [0, 0, 0.5], [0, 0, 0.5], 20.0, **square) for _ in range(3)]
    yield row("20 s round a square, by way points", flat, runs, 3)


def chase_row(name):
    hopper = Hopper(TERRAINS[name])
    rng = np.random.default_rng(0)
    targets = rng.uniform(-2, 2, (21, 2))
    calls = []
    with Chase(hopper, [0, 0, 0.5]) as chase:
        shown_at = time.perf_counter()
        while chase.time < 30:
            time.sleep(FRAME)
            now = time.perf_counter()
            chase.step(now - shown_at, targets[int(chase.time / 1.5)])
            calls.append(time.perf_counter() - now)
            shown_at = now
    return name, f"{chase.stalled_time:.2f}", f"{1e3 * np.median(calls):.2f}", f"{1e3 * np.percentile(calls, 99):.2f}"


if __name__ == "__main__":
    publish(
        "hopper",
        ("Work", "Solved", "Median, ms", "Slowest, ms", "Times real time", "Worst error, mm"),
        list(plan_rows()),
    )
    publish(
        "chase",
        ("Terrain", "Stalled, s", "Median `step`, ms", "p99, ms"),
        [chase_row(name) for name in ("flat", "steps")],
    )
