"""The one checker: holds a history of commands to the governor's promises, at each tick and between two.

Limits and keep-outs may change on the way, and a robot may drop out. It shares no code with the governor.
"""

import functools
import itertools
import operator
from typing import NamedTuple

import numpy as np
from arm_gaps import World
from oracle_arm import arm_of

from ur5e_ik.settings import KEEP_OUTS, TOOLS, Settings

RAMP_SECONDS = 4.0  # in which lowered limits must have taken hold
REJOIN = 0.005  # rad from where a robot stands to where its move goes on
ROUNDING = 1e-9  # m or rad, at limits and planes
SOLID_ROUNDING = 1e-6  # m; distances between solids are found by a search
HARD_BRAKING = 0.6  # of the acceleration limit
EASING_SECONDS = 0.5  # by which a stop within the jerk limit may outlast a hard one
SAME_DEPTH = 0.001  # m, within which two stops count as equally deep
SAMPLE_SPACING = 0.01  # m
# Between two ticks, a shape may cut into a margin by the lesser of these.
MIN_CUT = 0.002  # m, or the greatest change of a step in rad, if that is more
CUT_FRACTION = 0.4  # of the shape's radius and margin


class Tick(NamedTuple):
    settings: Settings
    command: np.ndarray | None  # None if none was sent
    measured: np.ndarray | None  # the last joints that a robot truly had, if there is one
    objects: tuple = ()  # as `World` takes them


def check_promises(settings, commands):
    """For commands that begin at rest, under settings that do not change."""
    check_history([(settings, q, None) for q in commands])


def check_history(ticks):
    """Each tick has the fields of a `Tick`."""
    for is_silent, run in itertools.groupby(enumerate(ticks), lambda tick: tick[1][1] is None):
        if not is_silent:
            numbers, entries = zip(*run, strict=True)
            settings, commands, measured, objects = zip(*itertools.starmap(Tick, entries), strict=True)
            commands = np.array(commands)
            is_braking = _check_limits(numbers[0], settings, commands, measured[0])
            _check_keep_outs(numbers[0], settings, objects, commands, is_braking)


def _require(holds, first, what):
    failed = np.flatnonzero(~np.reshape(holds, (len(holds), -1)).all(axis=1))
    assert not len(failed), f"tick {first + failed[0]}: {what}"


def _check_limits(first, settings, commands, measured):
    """Returns, for each tick, whether the arm brakes hard in it or takes its last step."""
    arm = arm_of(settings[0])
    rate = settings[0].rate
    _require(np.isfinite(commands), first, "not finite")
    room = np.minimum(commands - arm.lower, arm.upper - commands)
    _require(room >= _best_so_far(room) - ROUNDING, first, "beyond a joint limit")

    def limit(of):
        """The highest that was in force within the ramp, and the lowest."""
        high = np.zeros(commands.shape)
        low = np.full(commands.shape, np.inf)
        for begin, end in _spans(settings, id):
            span = slice(begin, end + int(RAMP_SECONDS * rate))
            high[span] = np.maximum(high[span], of(settings[begin]))
            low[span] = np.minimum(low[span], of(settings[begin]))
        return high, low

    steps = np.diff(commands, axis=0, prepend=commands[:1])
    changes = np.diff(steps, axis=0, prepend=0.0)
    speed = limit(lambda s: np.minimum(np.minimum(arm.speed, s.max_joint_speed or np.inf) / rate, s.max_joint_step))[0]
    hardest, gentlest = limit(lambda s: np.divide(s.max_joint_acceleration, rate**2))
    _require(abs(steps) <= speed + 1e-12, first, "too fast")
    if measured is not None:
        # The first command after a break may already be a step from rest, and nothing shows how long a one.
        _require(abs(commands[:1] - measured) <= hardest[0] + REJOIN, first, "resumed with a jump")
        hardest[:2] *= 2
    _require(abs(changes) <= hardest + 1e-12, first, "too hard")
    travel = np.zeros(len(commands))
    for begin, end in _spans(settings, lambda s: (s.tool, s.tools)):  # each with its own tool point
        with_tool = arm_of(settings[begin])
        tools = with_tool.tool_points(with_tool.frames(commands[max(begin - 1, 0) : end]))
        travel[max(begin, 1) : end] = np.linalg.norm(np.diff(tools, axis=1), axis=2).max(axis=0)
    _require(travel <= limit(lambda s: s.max_tcp_speed / rate)[0][:, 0] + 1e-12, first, "the tool is too fast")

    is_last = np.r_[(steps[1:] == 0).all(axis=1), True]
    return ((abs(changes) / gentlest).max(axis=1) > HARD_BRAKING) | is_last


def _check_keep_outs(first, settings, objects, commands, is_braking):
    """A keep-out may lose only to the limits: after the world has changed, and in a stop that could do no better."""
    is_still = (np.diff(commands, axis=0, prepend=commands[:1]) == 0).all(axis=1)
    changes = {begin for begin, _ in _spans(settings, operator.attrgetter(*KEEP_OUTS, *TOOLS))}
    changes |= {begin for begin, _ in _spans(objects, id)}
    world = None
    for begin, end in itertools.pairwise([*sorted(changes), len(commands)]):
        old_world = world
        world = World(settings[begin], objects[begin])
        ticks = np.arange(max(begin - 1, 0), end)
        is_stopping = (np.cumsum(is_still[ticks]) == 0) & (begin > 0)
        is_new = np.r_[True, ~is_still[ticks[1:]]]
        check = functools.partial(
            _check_world, first + ticks[is_new], settings[end - 1], world, commands[ticks[is_new]]
        )
        try:
            check((is_stopping & is_braking[ticks])[is_new])
        except AssertionError:
            if not is_stopping[0]:
                raise
            hard_stops = _hard_stops(settings[begin], *commands[begin - 2 : begin])
            is_gentle_stop = is_stopping & (ticks < begin + len(hard_stops[0]) + EASING_SECONDS * settings[begin].rate)
            if not _is_least_deep(commands[ticks[is_gentle_stop]], hard_stops, old_world, world):
                raise
            check((is_gentle_stop | is_stopping & is_braking[ticks])[is_new])


def _hard_stops(settings, before, q):
    """From `q` on: the stop in which all joints slow together, and that in which each brakes as hard as it may."""
    step = q - before
    max_change = np.divide(settings.max_joint_acceleration, settings.rate**2)
    count = max((abs(step) / max_change).max(), 1.0)
    ticks = np.arange(1, np.ceil(count) + 1)[:, None]
    steps = [np.sign(step) * np.maximum(abs(step) - ticks * loss, 0.0) for loss in (abs(step) / count, max_change)]
    return [np.vstack([q, q + np.cumsum(each, axis=0)]) for each in steps]


def _is_least_deep(stop, hard_stops, old_world, world):
    """Whether no hard stop is known to be better: each goes about as deep, or into what was there before.

    Where a shape is pierced, depths cannot be compared.
    """

    def gaps(world, rows):
        return [*world.plane_gaps(rows, below=0.0), *world.solid_gaps(rows, below=0.0)]

    def depth(gaps):
        return max(((_best_so_far(gap.values) - gap.values).max() for gap in gaps), default=0.0)

    for rows in hard_stops:
        is_pierced = any(gap.is_pierced for gap in gaps(world, rows))
        is_as_deep = depth(gaps(world, rows)) > max(depth(gaps(world, stop)) - SAME_DEPTH, 0.0)
        if not (is_pierced or is_as_deep or depth(gaps(old_world, rows)) > ROUNDING):
            return False
    return True


def _check_world(ticks, settings, world, rows, is_excused):
    for gap in world.plane_gaps(rows, below=0.0):
        _require_clear(gap.values >= _best_so_far(gap.values, is_excused) - ROUNDING, ticks, gap, "")

    counts = world.samples_needed(rows, SAMPLE_SPACING)
    at_rows = np.r_[0, np.cumsum(counts)]
    places = np.interp(np.arange(at_rows[-1] + 1), at_rows, np.arange(len(rows)))
    samples = np.column_stack([np.interp(places, np.arange(len(rows)), column) for column in rows.T])
    before = np.floor(places).astype(int)
    after = np.ceil(places).astype(int)
    deepest_cut = max(MIN_CUT, np.max(settings.max_joint_acceleration) / settings.rate**2)
    gaps = list(world.solid_gaps(samples, below=0.0))
    is_stuck = _is_stuck_in_itself(world.arm, rows[0], [gap.values[at_rows] for gap in gaps if gap.is_to_itself])
    for gap in gaps:
        excused = is_excused | (is_stuck & gap.is_to_itself)
        floors = _best_so_far(gap.values[at_rows], excused)
        _require_clear(gap.values[at_rows] >= floors - SOLID_ROUNDING, ticks, gap, "")
        cut = min(deepest_cut, CUT_FRACTION * gap.thickness)
        holds = (gap.values >= floors[before] - cut - SOLID_ROUNDING) | excused[after]
        _require_clear(holds, ticks[after], gap, ", between two ticks")


def _is_stuck_in_itself(arm, start, own_gaps):
    """For each row: the arm began both beyond a joint limit and inside itself, and has not yet been out of itself."""
    if not own_gaps or ((start >= arm.lower) & (start <= arm.upper)).all():
        return False
    return np.logical_and.accumulate(np.min(own_gaps, axis=0) < 0.0)


def _require_clear(holds, ticks, gap, when):
    assert holds.all(), f"tick {ticks[holds.argmin()]}: into a keep-out{when}: {gap.label}"


def _best_so_far(gaps, is_excused=()):
    """What each gap may not fall below: zero, or while in violation its best value since the last excused tick."""
    parts = np.split(gaps, np.flatnonzero(is_excused)) if np.min(gaps) < 0.0 else [gaps]
    return np.minimum(np.concatenate([np.maximum.accumulate(part, axis=0) for part in parts]), 0.0)


def _spans(values, key):
    """The begin and the end of each run of values with equal keys."""
    begins = []
    last_key = None
    at = 0
    for _, run in itertools.groupby(values, id):  # which saves taking the key of each
        if not begins or key(values[at]) != last_key:
            begins.append(at)
            last_key = key(values[at])
        at += len(list(run))
    return itertools.pairwise([*begins, at])
