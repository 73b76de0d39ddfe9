"""The C interface: how long its calls hold up a game's frame, with and without a solve running."""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from c_library import build_library, build_program
from report import publish

LOADS = ("idle", "solving", "planning")


def measure():
    """Microseconds, by the load and then by the call."""
    with tempfile.TemporaryDirectory() as folder:
        program = build_program(Path(__file__).with_suffix(".c"), build_library(Path(folder)))
        output = subprocess.run([program], check=True, stdout=subprocess.PIPE, text=True).stdout
    times = defaultdict(lambda: defaultdict(list))
    for line in output.splitlines():
        load, call, microseconds = line.split("\t")
        times[load][call].append(float(microseconds))
    return times


def percentiles(values):
    return " / ".join(f"{value:.1f}" if value < 10 else f"{value:,.0f}" for value in np.percentile(values, [50, 99]))


def main():
    times = measure()
    publish(
        "c frames",
        ["Call: median / p99, µs", "Idle", "While hops are solved", "While moves are planned"],
        [[call, *(percentiles(times[load][call]) for load in LOADS)] for call in times["idle"]],
    )
    publish(
        "c starts",
        ["Work", "The first time, ms", "Later, median, ms"],
        [
            [call, *(f"{value / 1000:,.2f}" for value in (first[0], np.median(times["later"][call])))]
            for call, first in times["first"].items()
        ],
    )


if __name__ == "__main__":
    main()
