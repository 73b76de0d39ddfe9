"""Holds a history of commands to the governor's promises, while limits and keep-outs change and a robot drops out.

It works from the settings and the URDF, and shares no code with the governor.
"""

import itertools

import numpy as np
from problems import Capsules
from support import UR5E, Oracle

RAMP_SECONDS = 4.0  # in which lowered limits must have taken hold
REJOIN = 0.005  # rad from where a robot stands to where its move goes on
WORLD = ("keep_out_planes", "keep_out_boxes", "keep_out_spheres", "keep_out_capsules", "whole_body_planes")
WORLD += ("keep_out_margin", "held_objects")


def check_history(ticks):
    """A tick is its settings, its command or None, and the last joints that a robot truly had, or None."""
    for is_silent, run in itertools.groupby(enumerate(ticks), lambda tick: tick[1][1] is None):
        if not is_silent:
            numbers, entries = zip(*run, strict=True)
            _check_run(numbers[0], *zip(*entries, strict=True))


def _require(holds, first, what):
    failed = np.flatnonzero(~np.reshape(holds, (len(holds), -1)).all(axis=1))
    assert not len(failed), f"tick {first + failed[0]}: {what}"


def _check_run(first, settings, commands, measured):
    commands, rate = np.array(commands), settings[0].rate
    oracle = Oracle(settings[0].urdf or UR5E)
    joints = [joint for joint in oracle.chain("tool0") if joint.get("type") != "fixed"]
    lower, upper, fastest = (
        np.array([float(j.find("limit").get(key)) for j in joints]) for key in ("lower", "upper", "velocity")
    )
    _require(np.isfinite(commands), first, "not finite")
    _require(_never_worse(np.minimum(commands - lower, upper - commands)), first, "beyond a joint limit")

    def limit(of):
        """The highest that was in force within the ramp, and the lowest."""
        spans = [len(list(run)) for _, run in itertools.groupby(settings, id)]
        high, low, begin = np.zeros(commands.shape), np.full(commands.shape, np.inf), 0
        for length in spans:
            value, span = of(settings[begin]), slice(begin, begin + length + int(RAMP_SECONDS * rate))
            high[span], low[span], begin = np.maximum(high[span], value), np.minimum(low[span], value), begin + length
        return high, low

    steps = np.diff(commands, axis=0, prepend=commands[:1])
    changes = np.diff(steps, axis=0, prepend=0.0)
    speed = limit(lambda s: np.minimum(np.minimum(fastest, s.max_joint_speed or np.inf) / rate, s.max_joint_step))[0]
    hardest, gentlest = limit(lambda s: np.divide(s.max_joint_acceleration, rate**2))
    frames = oracle.frames({j.get("name"): column for j, column in zip(joints, commands.T, strict=True)}, "tool0")
    points = np.array([frames[link][:, :3, 3] for link in ("tool0", *(j.find("child").get("link") for j in joints))])
    travel = np.linalg.norm(np.diff(points[0], axis=0, prepend=points[0, :1]), axis=1)
    _require(abs(steps) <= speed + 1e-12, first, "too fast")
    # The first command of a run may already be a step from rest, and nothing shows how long a one.
    if measured[0] is not None:
        _require(abs(commands[:1] - measured[0]) <= hardest[0] + REJOIN, first, "resumed with a jump")
    hardest[:2] *= 2
    _require(abs(changes) <= hardest + 1e-12, first, "too hard")
    _require(travel <= limit(lambda s: s.max_tcp_speed / rate)[0][:, 0] + 1e-12, first, "the tool is too fast")

    # A keep-out may lose only to the limits above: after the world has changed, and while the arm brakes hard.
    is_braking = (abs(changes) / gentlest).max(axis=1) > 0.6
    is_last = np.r_[(abs(steps[1:]) == 0).all(axis=1), True]
    begin = 0
    for _, run in itertools.groupby(settings, lambda s: [getattr(s, name) for name in WORLD]):
        end = begin + len(list(run))
        rows = slice(max(begin - 1, 0), end)
        gaps = _gaps(settings[begin], commands[rows], points[:, rows])
        has_rested = np.cumsum((steps[rows] == 0).all(axis=1)) > 0
        excused = (is_braking | is_last)[rows] & ~has_rested & (begin > 0)
        for part in np.split(np.arange(len(gaps)), np.flatnonzero(excused)):
            if len(part):
                _require(_never_worse(gaps[part]), first + rows.start + part[0], "into a keep-out")
        begin = end


def _never_worse(gaps):
    return gaps >= np.minimum(np.maximum.accumulate(gaps, axis=0), 0) - 1e-6


def _gaps(settings, rows, points):
    """A column for each distance. Depth in a box counts only until a capsule's axis is in."""
    margin, held = settings.keep_out_margin, [v for values in settings.held_objects.values() for v in values]
    placed = Capsules(rows, {**settings.link_capsules, **({"tool0": held} if held else {})}, settings.urdf or UR5E)
    moving = [(ends, radius) for _, depth, ends, radius in placed.each if depth]
    gaps = [*placed.to_each_other()]
    if boxes := settings.keep_out_boxes:
        deepest = -np.repeat([radius for _, radius in moving], len(boxes))[:, None]
        gaps += [*np.maximum(placed.to_boxes(boxes, margin + 0.002), deepest) - margin]
    if rods := [*settings.keep_out_capsules.values(), *((*s[:3], *s) for s in settings.keep_out_spheres.values())]:
        gaps += [*placed.to_capsules(rods, margin + 0.002) - margin]
    for name, plane in settings.keep_out_planes.items():
        *normal, offset = np.divide(plane, -np.linalg.norm(plane[:3]))
        gaps += [*points @ normal + offset]
        if name in settings.whole_body_planes:
            gaps += [(ends @ normal).min(axis=1) + offset - radius - margin for ends, radius in moving]
    return np.transpose(gaps)
