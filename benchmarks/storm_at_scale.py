"""The storm of the tests, for millions of ticks."""

import itertools
import os
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor

from cell_storm import CellStorm
from force_storm import ForceStorm
from report import publish
from storm import ARMS, Storm

TICKS = int(os.environ.get("TICKS", 5_000_000))
KINDS = (Storm, CellStorm, ForceStorm)


def endure(arm):
    ticks, failures = 0, 0
    for seed in itertools.count(100):
        if ticks >= TICKS:
            return [arm, f"{ticks:,}", f"{seed - 100:,}", failures]
        storm = KINDS[seed // 3 % len(KINDS)](arm, seed)  # every third seed has a robot
        try:
            storm.run()
        except Exception:
            failures += 1
            print(f"{arm}, seed {seed}, after {ticks} ticks: {traceback.format_exc(-1)}", file=sys.stderr, flush=True)
        ticks += len(storm.history)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(endure, ARMS))
    publish("storm", ["Arm", "Ticks", "Storms", "Failures"], rows)
    sys.exit(any(row[-1] for row in rows))
