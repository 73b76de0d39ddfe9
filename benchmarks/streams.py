"""Streams as real hands and networks give them, through `Controller` with its default settings, in simulated time."""

import logging

import hands
import numpy as np
from report import publish
from support import Bench

SEEDS = range(20)
jerks = []


def worst(scenario, *arguments, **options):
    """The largest of each of a scenario's figures, over the seeds."""
    results = [scenario(Bench(), *arguments, seed=seed, **options) for seed in SEEDS]
    jerks.extend(result[0].jerk() for result in results)
    return [max(column) for column in list(zip(*results, strict=True))[1:]]


def rows():
    at_limit, speed = worst(hands.still_hand)
    median = np.median([hands.still_hand(Bench(), seed=seed)[2] for seed in SEEDS])
    yield (
        "A still hand at 30 Hz, for 10 s",
        f"{at_limit:.1%} of ticks at the acceleration limit; {1000 * speed:.1f} mm/s rms (median {1000 * median:.1f})",
    )
    for rate in (30, 90):
        lag, off, _ = worst(hands.round_circle, rate, hands.NOISE)
        yield f"A hand on the circle, at {rate} Hz", f"{1000 * lag:.0f} ms behind; {1000 * off:.1f} mm off"
    for rate in (10, 50):
        ripples = [
            worst(hands.round_circle, rate, jitter=0.2, timing=timing)[2]
            for timing in ("steady", "unstamped", "stamped")
        ]
        yield f"A clean circle at {rate} Hz, with 20 % jitter", "Ripple {:.1%}, {:.1%} and {:.1%}".format(*ripples)
    for title, rate, noise in (("clean at 50 Hz", 50, hands.CLEAN), ("a hand at 30 Hz", 30, hands.NOISE)):
        back, peak, _ = worst(hands.dropout, rate, noise)
        yield f"A dropout of 200 ms at 0.15 m/s, {title}", f"{1000 * back:.1f} mm back; {peak - 1:.0%} over the speed"
    for title, has_clutch in (("releases `teleop()`'s clutch", True), ("stops sending", False)):
        (back,) = worst(hands.let_go, 30, has_clutch=has_clutch)
        yield f"A hand at 0.3 m/s {title}", f"{1000 * back:.1f} mm back"
    travel, _ = worst(hands.tracker_jump)
    yield "The tracker jumps by 0.4 m, in `teleop()`", f"The tool moves {1000 * travel:.1f} mm"
    yield "All of these", f"Jerk at most {max(jerks):.3f} of `max_joint_jerk`"


if __name__ == "__main__":
    logging.disable()  # each jump of the tracker would warn
    publish("hands", ("Input", "Result"), list(rows()))
