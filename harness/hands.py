"""Streams as real hands and networks give them, and their figures, for the tests and the benchmarks alike."""

from typing import NamedTuple

import numpy as np
from support import shifted

NOISE = (0.001, 0.003)  # m and rad rms, on each axis


class Run(NamedTuple):
    times: np.ndarray  # s, of each command
    joints: np.ndarray
    poses: np.ndarray

    def velocities(self):
        """Of the tool point, for each command after the first."""
        return np.diff(self.poses[:, :3, 3], axis=0) / self.times[1]

    def peak_ratios(self, order, limit):
        """For each tick, the largest joint's derivative of this order, over its limit."""
        return np.abs(np.diff(self.joints, order, axis=0)).max(axis=1) / self.times[1] ** order / limit


def noisy(pose, rng, noise=NOISE):
    return shifted(pose, rng.normal(0, noise[0], 3), rng.normal(0, noise[1], 3))


def send(b, setpoint, rate, seconds, *, until=np.inf, jitter=0.0, timing="steady", lost=(0, 0), seed=0, verb=None):
    """Call `verb`, by default `set_pose`, with `setpoint(t)` at this rate, and step a bench for so many seconds.

    `jitter` is in periods, to either side, and nothing is sent within `lost` or after `until`. By `timing`:
    steady: each is measured on time and delivered with jitter. The controller learns of it only at its next tick.
    stamped: each is measured with jitter, which its stamp shows, and delivered with as much again.
    unstamped: each is measured and delivered with the same jitter, and comes with its age, as in the node.
    """
    rng = np.random.default_rng(seed)
    due = np.arange(0.007, min(until, seconds), 1 / rate)
    due = due[(due < lost[0]) | (due >= lost[1])]
    shifts = rng.uniform(-jitter, jitter, (2, len(due))) / rate
    measured = due if timing == "steady" else due + shifts[0]
    arrivals = due + shifts[0] + (shifts[1] if timing == "stamped" else 0)
    times = np.arange(round(seconds * b.settings.rate)) / b.settings.rate
    first = len(b.commands) - 1
    sent = 0
    for now in times[1:]:
        while sent < len(due) and arrivals[sent] <= now:
            options = {
                "steady": {},
                "stamped": {"stamp": 1e3 + measured[sent]},
                "unstamped": {"age": now - arrivals[sent]},
            }
            (verb or b.controller.set_pose)(setpoint(measured[sent]), **options[timing])
            sent += 1
        b.tick()
    return Run(times, np.array(b.commands[first:]), b.tools(first))


def on_line(start, speed):
    """Along -y, with a smooth start of 0.4 s."""

    def setpoint(t):
        travel = speed * (t - 0.2 if t > 0.4 else t * t / 0.8)
        return shifted(start, (0, -travel, 0))

    return setpoint


def reversal(run):
    """The furthest that the tool came back along `on_line`, in m."""
    travel = -run.poses[:, 1, 3]
    return (np.maximum.accumulate(travel) - travel)[run.times > 0.6].max()
