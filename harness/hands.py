"""Streams as real hands and networks give them, and their figures, for the tests and the benchmarks alike."""

from typing import NamedTuple

import circle
import numpy as np
from support import distance, shifted

NOISE = (0.001, 0.003)  # m and rad rms, on each axis
CLEAN = (0.0, 0.0)
AT_LIMIT = 0.95  # of the acceleration limit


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

    def speeds(self):
        return np.linalg.norm(self.velocities(), axis=1)

    def jerk(self):
        """The highest, over the default limit."""
        return self.peak_ratios(3, 100.0).max()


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


def still_hand(b, rate=30, seconds=10, seed=0):
    """The run, the fraction of its ticks at the acceleration limit, and its rms speed in m/s, from the very start."""
    start = b.tool
    rng = np.random.default_rng(seed)
    run = send(b, lambda _: noisy(start, rng), rate, seconds)
    return run, np.mean(run.peak_ratios(2, 5.0) > AT_LIMIT), np.sqrt(np.mean(run.speeds() ** 2))


def round_circle(b, rate, noise=CLEAN, seed=0, **options):
    """The run, and after the first lap the most lag in s, distance off the circle in m, and speed ripple."""
    centre = b.tool
    rng = np.random.default_rng(seed)
    run = send(b, lambda t: noisy(circle.on_circle(centre, t), rng, noise), rate, circle.SECONDS, seed=seed, **options)
    return run, *circle.figures(centre, run.times, run.poses, run.poses[-1])[:3]


def dropout(b, rate, noise=CLEAN, seed=0, speed=0.15):
    """For 200 ms of silence on a line: the run, how far it came back in m, its top speed over `speed`, its last lag."""
    line = on_line(b.tool, speed)
    rng = np.random.default_rng(seed)
    run = send(b, lambda t: noisy(line(t), rng, noise), rate, 4.0, lost=(1.2, 1.4))
    lag = distance(run.poses[-1], line(run.times[-1])) / speed
    return run, reversal(run), run.speeds()[run.times[1:] > 1.2].max() / speed, lag


def let_go(b, rate, noise=NOISE, seed=0, has_clutch=False):
    """A hand at 0.3 m/s lets go of `teleop()`'s clutch, or just stops sending. The run, and how far it came back."""
    line = on_line(b.tool, 0.3)
    rng = np.random.default_rng(seed)
    hand = b.controller.teleop()

    def update(pose):
        hand.update(pose, engaged=b.controller.now() < 1.2)

    options = {"verb": update} if has_clutch else {"until": 1.2}
    run = send(b, lambda t: noisy(line(t), rng, noise), rate, 3.0, **options)
    return run, reversal(run)


def tracker_jump(b, seed=0):
    """A still hand's tracker jumps by 0.4 m, in `teleop()`. The run, the tool's travel in m, and the message."""
    start = b.tool
    rng = np.random.default_rng(seed)
    hand = b.controller.teleop()
    run = send(b, lambda t: noisy(shifted(start, (0, -0.4 * (t > 1.5), 0)), rng), 30, 3.0, verb=hand.update)
    after = run.poses[run.times > 1.5]
    return run, distance(after, after[0]).max(), hand.message
