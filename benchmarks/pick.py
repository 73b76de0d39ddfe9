"""Twenty picks through the real node, with the can up to 5 cm from its place."""

import json
import subprocess
import sys

import numpy as np
from report import DOCS, publish


def pick(*options):
    command = [sys.executable, "-m", "ur5e_ik", "demo", "pick", *map(str, options)]
    return json.loads(subprocess.run(command, capture_output=True, text=True).stdout)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    radii, turns = np.r_[[0.05] * 4, 0.05 * np.sqrt(rng.random(14))], rng.uniform(0, 2 * np.pi, 18)
    offsets = [(-0.0111, 0), *np.column_stack([radii * np.cos(turns), radii * np.sin(turns)]).round(4)]
    outputs = ("stream_controller", "trajectory_controller", "position_controller")
    runs = [pick("--can", *offset, "--output", outputs[k % len(outputs)]) for k, offset in enumerate(offsets)]
    runs.append(pick("--record", DOCS / "images" / "pick.gif"))
    row = (
        f"{sum(run['outcome'] == 'success' for run in runs)} of {len(runs)}",
        f"{max(run['time'] for run in runs):.1f}",
        f"{1000 * max(run['descent_drift'] for run in runs):.2f}",
        sum(run["guard_trips"] for run in runs),
    )
    publish("pick", ("Succeeded", "Slowest, s", "Most drift in the descent, mm", "Step guard trips"), [row])
