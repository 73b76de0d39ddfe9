"""The level circle that streams are measured on, by the tests and the benchmarks alike."""

import numpy as np
from support import shifted

RADIUS, SPEED, SECONDS = 0.1, 0.25, 6.0
LAP = 2 * np.pi * RADIUS / SPEED


def on_circle(centre, t):
    turn = t * SPEED / RADIUS
    return shifted(centre, (RADIUS * np.cos(turn), RADIUS * np.sin(turn), 0))


def stream(b, rate, jitter=0.0, sampled_on_time=False):
    """Send the circle to a bench, then stop dead. Returns the time and pose of each command, and the last pose."""
    centre, due = b.tool, np.arange(0.007, SECONDS, 1 / rate)
    sent = due + np.random.default_rng(0).uniform(-jitter, jitter, len(due)) / rate
    times = np.arange(400) / b.settings.rate
    newest = np.searchsorted(sent, times, side="right") - 1
    for tick in range(1, len(times)):
        if (k := newest[tick]) > newest[tick - 1]:
            last = on_circle(centre, due[k] if sampled_on_time else sent[k])
            b.controller.set_pose(last, age=times[tick] - sent[k])
        b.tick()
    return times, b.tools(), last


def figures(centre, times, poses, last):
    """After the first lap: the most lag, distance off the circle, speed ripple, and how far the end was passed."""
    points, steady = poses[:, :3, 3] - centre[:3, 3], (times > LAP) & (times < SECONDS - 0.2)
    behind = np.angle(np.exp(1j * (times * SPEED / RADIUS - np.arctan2(points[:, 1], points[:, 0]))))
    off = np.hypot(np.hypot(points[:, 0], points[:, 1]) - RADIUS, points[:, 2])
    speeds = np.linalg.norm(np.diff(points[steady], axis=0), axis=1) / np.median(np.diff(times))
    end = last[:3, 3] - centre[:3, 3]
    passed = (points[times > SECONDS - 0.1] - end) @ np.array([-end[1], end[0], 0]) / RADIUS
    return behind[steady].max() * RADIUS / SPEED, off[steady].max(), np.ptp(speeds) / SPEED, passed.max()
