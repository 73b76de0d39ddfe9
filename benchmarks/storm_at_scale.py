"""The storms of the tests, for millions of ticks: each kind of event alone, and all together, on each arm.

Every arm and kind gets the same processor time, so the cheap ones have more ticks. `TICKS` is the total, `FIRST_SEED`
the seed to begin at, and `JOBS` the number of processes. A failure prints the call that repeats it.

It takes hours. If `COUNTS` names a file, they are saved there as it goes, and the next run goes on from them.
"""

import json
import logging
import os
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from report import publish
from storms import make_storm
from storms.mixes import INGREDIENTS, KINDS, ingredients_for

from ur5e_ik import Code

TICKS = int(os.environ.get("TICKS", 100_000_000))
FIRST_SEED = int(os.environ.get("FIRST_SEED", 100))
JOBS = int(os.environ.get("JOBS", os.cpu_count()))
COUNTS = os.environ.get("COUNTS")
EVENTS = 120  # in each storm
ARMS = ("five joints", "UR5e", "seven joints", "two UR5es")
TOGETHER_SHARE = 10  # the time for all kinds together, beside that for one alone
TWO_ARM_SHARE = 0.5
# Floors, so that an arm which stands still cannot pass. Many goals are meant to fail, or are replaced.
MIN_SUCCESS = 0.1  # of the goals
MIN_MOVING = 0.5  # of the ticks
PROGRESS_SECONDS = 120


class Case(NamedTuple):
    arm: str
    kind: str | None  # None for all together

    @property
    def ingredient(self):
        return "All together" if self.kind is None else KINDS[self.kind].__name__

    @property
    def share(self):
        return (TOGETHER_SHARE if self.kind is None else 1) * (TWO_ARM_SHARE if self.arm == "two UR5es" else 1)


def run(case, seed):
    """The storm's counts, with those of its `effects` under their kinds."""
    logging.disable()
    began = time.process_time()
    storm = make_storm(case.arm, seed, case.kind)
    counts = Counter(storms=1)
    try:
        storm.run(EVENTS)
    except Exception:
        counts["failures"] = 1
        call = f"make_storm({case.arm!r}, {seed}, {case.kind!r}).run({EVENTS})"
        print(f"{call}: {traceback.format_exc(-1)}", file=sys.stderr, flush=True)
    counts.update(storm.effects, ticks=len(storm.history), moving=storm.moving_ticks)
    counts.update(goals=storm.outcomes.total(), succeeded=storm.outcomes[Code.SUCCESS])
    counts["seconds"] = time.process_time() - began
    return counts


def endure(cases):
    """The sum of the counts of each case."""
    saved = json.loads(Path(COUNTS).read_text()) if COUNTS and Path(COUNTS).exists() else {}
    counts = {case: Counter(saved.get(str(case))) for case in cases}
    running = {}
    ticks = sum(each["ticks"] for each in counts.values())
    shown_at = time.monotonic()
    with ProcessPoolExecutor(JOBS) as pool:
        while ticks < TICKS or running:
            while ticks < TICKS and len(running) < JOBS:
                waiting = [case for case in cases if case not in running.values()]
                case = min(waiting, key=lambda case: counts[case]["seconds"] / case.share)
                running[pool.submit(run, case, FIRST_SEED + counts[case]["storms"])] = case
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                counts[running.pop(future)].update(future.result())
                ticks += future.result()["ticks"]
            if time.monotonic() - shown_at > PROGRESS_SECONDS:
                shown_at = time.monotonic()
                print(f"{ticks:,} ticks", flush=True)
                save(counts)
    save(counts)
    return counts


def save(counts):
    if COUNTS:
        Path(COUNTS).write_text(json.dumps({str(case): each for case, each in counts.items()}))


def total(counts, is_wanted):
    return sum((each for case, each in counts.items() if is_wanted(case)), Counter())


def row(name, counts):
    shares = (counts["moving"] / counts["ticks"], counts["succeeded"] / max(counts["goals"], 1))
    amounts = (f"{counts[key]:,}" for key in ("ticks", "storms", "goals"))
    return [name, *amounts, *(f"{share:.0%}".replace("%", " %") for share in shares), counts["failures"]]


def shortfalls(arm, counts):
    if counts["succeeded"] < MIN_SUCCESS * counts["goals"]:
        yield f"{arm}: too few goals succeeded"
    if counts["moving"] < MIN_MOVING * counts["ticks"]:
        yield f"{arm}: it moved too little"
    for kind, ingredient in KINDS.items():
        if ingredient in ingredients_for(arm) and not counts[kind]:
            yield f"{arm}: {kind} never took effect"


if __name__ == "__main__":
    cases = [
        Case(arm, kind)
        for arm in ARMS
        for kind in (None, *KINDS)
        if kind is None or KINDS[kind] in ingredients_for(arm)
    ]
    counts = endure(cases)
    by_arm = {arm: total(counts, lambda case, arm=arm: case.arm == arm) for arm in ARMS}
    names = [*(each.__name__ for each in INGREDIENTS), "All together"]
    by_ingredient = {name: total(counts, lambda case, name=name: case.ingredient == name) for name in names}
    whole = total(counts, lambda _: True)
    header = ["Storms of", "Ticks", "Storms", "Goals", "Ticks with motion", "Goals that succeeded", "Failures"]
    rows = [row(name, each) for name, each in (by_arm | by_ingredient | {"Total": whole}).items() if each]
    publish("storm", header, rows)
    problems = [problem for arm, each in by_arm.items() for problem in shortfalls(arm, each)]
    print(*problems, sep="\n", file=sys.stderr)
    sys.exit(bool(whole["failures"] or problems))
