"""Joint trajectories as clients make them, and the curve that each stands for, worked out by SciPy."""

import numpy as np
from scipy.interpolate import BPoly
from scipy.spatial import cKDTree

from ur5e_ik.motion.waypoints import Waypoints

MOVEIT_PERIOD = 0.1  # s between the waypoints of its time-optimal output


def waypoints(times, positions, velocities=None, accelerations=None):
    positions = np.array(positions, float)
    not_given = np.full_like(positions, np.nan)
    rates = [not_given if rows is None else np.array(rows) for rows in (velocities, accelerations)]
    return Waypoints(np.array(times, float), positions, *rates)


def time_optimal(corners, speed, acceleration, blend=0.1):
    """As MoveIt times a path: lines, joined by arcs that cut each corner by up to `blend` rad, with some joint always
    at a limit. So the acceleration jumps."""
    q, tangents, curvatures = _blended(np.array(corners), blend)
    steps = np.linalg.norm(np.diff(q, axis=0), axis=1)
    tangents = np.where(abs(tangents) < 1e-9, 1e-9, tangents)
    centres = -curvatures / tangents  # of each joint's range of d2s/dt2, for each unit of (ds/dt)^2
    widths = acceleration / abs(tangents)
    with np.errstate(divide="ignore"):
        partings = (widths[:, :, None] + widths[:, None]) / abs(centres[:, :, None] - centres[:, None])
    squared = np.minimum(partings.min(axis=(1, 2)), (speed / abs(tangents).max(axis=1)) ** 2)
    squared[[0, -1]] = 0.0
    for k in range(len(steps) - 1, -1, -1):
        hardest = (centres[k + 1] * squared[k + 1] - widths[k + 1]).max()
        squared[k] = min(squared[k], squared[k + 1] - 2 * steps[k] * hardest)
    for k, step in enumerate(steps):
        squared[k + 1] = min(squared[k + 1], squared[k] + 2 * step * (centres[k] * squared[k] + widths[k]).min())

    rates = np.sqrt(squared)
    times = np.append(0.0, np.cumsum(2 * steps / (rates[:-1] + rates[1:])))
    sampled = np.append(np.arange(0.0, times[-1] - 1e-6, MOVEIT_PERIOD), times[-1])
    k = np.searchsorted(times[1:-1], sampled, side="right")
    t = (sampled - times[k])[:, None]
    push = (np.diff(squared) / (2 * steps))[k, None]
    s = rates[k, None] * t + 0.5 * push * t**2
    rate = rates[k, None] + push * t
    tangent = tangents[k] + curvatures[k] * s
    positions = q[k] + tangents[k] * s + 0.5 * curvatures[k] * s**2
    positions[-1] = q[-1]
    return waypoints(sampled, positions, tangent * rate, tangent * push + curvatures[k] * rate**2)


def _blended(corners, blend, spacing=0.002):
    """Points along the path, and its first two derivatives by length from each of them on."""
    pieces = []

    def add_line(start, end):
        length = np.linalg.norm(end - start)
        count = int(length / spacing)
        if count:
            direction = np.tile((end - start) / length, (count, 1))
            pieces.append((np.linspace(start, end, count, endpoint=False), direction, 0 * direction))

    start = corners[0]
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        lengths = np.linalg.norm([corner - before, after - corner], axis=1)
        into = (corner - before) / lengths[0]
        out = (after - corner) / lengths[1]
        turn = np.arccos(into @ out)
        cut = min(0.45 * lengths.min(), blend / np.tan(turn / 4))
        radius = cut / np.tan(turn / 2)
        inward = (out - into * np.cos(turn)) / np.sin(turn)
        add_line(start, corner - cut * into)
        angles = np.linspace(0, turn, int(turn * radius / spacing) + 20, endpoint=False)[:, None]
        outward = into * np.sin(angles) - inward * np.cos(angles)
        centre = corner - cut * into + radius * inward
        pieces.append((centre + radius * outward, into * np.cos(angles) + inward * np.sin(angles), -outward / radius))
        start = corner + cut * out
    add_line(start, corners[-1])
    q, tangents, curvatures = (np.vstack(rows) for rows in zip(*pieces, strict=True))
    return np.vstack([q, corners[-1]]), np.vstack([tangents, tangents[-1]]), np.vstack([curvatures, curvatures[-1]])


def curve_of(given):
    """The function of time that has the positions, and whichever rates are given."""
    rates = [rows for rows in (given.velocities, given.accelerations) if not np.isnan(rows).any()]
    return BPoly.from_derivatives(given.times, np.stack([given.positions, *rates], axis=1))


def distance_from_path(given, commands):
    """The furthest that a joint of any command is from the curve, in rad."""
    curve = curve_of(given)(np.linspace(given.times[0], given.times[-1], 40_000))
    return cKDTree(curve).query(commands, p=np.inf)[0].max()


def goal_of(given, names, order=slice(None), **fields):
    """As a goal of FollowJointTrajectory, with its joints in this order."""
    from builtin_interfaces.msg import Duration
    from control_msgs.action import FollowJointTrajectory
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    points = []
    for time, *rows in zip(*given, strict=True):
        sec, nanosec = divmod(round(time * 1e9), 10**9)
        positions, velocities, accelerations = ([] if np.isnan(row).all() else row[order].tolist() for row in rows)
        point = JointTrajectoryPoint(positions=positions, velocities=velocities, accelerations=accelerations)
        point.time_from_start = Duration(sec=sec, nanosec=nanosec)
        points.append(point)
    trajectory = JointTrajectory(joint_names=np.array(names)[order].tolist(), points=points)
    return FollowJointTrajectory.Goal(trajectory=trajectory, **fields)
