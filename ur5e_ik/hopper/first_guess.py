"""The motion from which the solver starts: steady hopping along a smooth course."""

import itertools
import math

import numpy as np

from ur5e_ik.hopper.hop import ANGLES, CHANNELS, FOOT, FORCE, POSITION
from ur5e_ik.hopper.model import Model
from ur5e_ik.hopper.program import FOOT_RATES, KNOT_SIZE
from ur5e_ik.hopper.timeline import Timeline
from ur5e_ik.numerics.wrenches import GRAVITY

_SWING_HEIGHT = 0.2  # of the leg's length
_SPEEDING_UP = 0.6  # s in which the hopper comes up to its pace, and likewise to rest
_PACE_SAMPLES = 10  # for each stance, over which the pace is integrated


def wanted_course(
    start: np.ndarray, via: np.ndarray, goal: np.ndarray, timeline: Timeline
) -> tuple[np.ndarray, list[int]]:
    """Where the body would be over each foothold, at an even pace; and for each way point, the stance that passes it.

    `start` and `goal` are knots. There must be a stance for each way point, besides the first and the last.
    """
    points = np.vstack([start[POSITION], via, goal[POSITION]])
    distances = np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    times = timeline.stance_times()
    duration = timeline.phases.sum()

    # The pace begins and ends at those of the two ends, and is even in between.
    ramp = min(_SPEEDING_UP, duration / 2.0)
    first_speed, last_speed = (math.hypot(*knot[CHANNELS:][POSITION]) for knot in (start, goal))
    pace = max((distances[-1] - ramp * (first_speed + last_speed) / 2.0) / (duration - ramp), 0.0)
    fine_times = np.linspace(0.0, duration, _PACE_SAMPLES * len(times))
    speeds = np.interp(fine_times, [0.0, ramp, duration - ramp, duration], [first_speed, pace, pace, last_speed])
    travelled = np.r_[0.0, np.cumsum(speeds[1:] + speeds[:-1])]
    along = np.interp(times, fine_times, travelled) * distances[-1] / max(travelled[-1], np.finfo(float).tiny)

    stances: list[int] = []
    for index, distance in enumerate(distances[1:-1]):
        nearest = int(abs(along - distance).argmin())
        stances.append(min(max(nearest, stances[-1] + 1 if stances else 1), len(times) - 1 - len(via) + index))
    # Each leg of the course is stretched, so that its end comes at its stance.
    ends = [0, *stances, len(times) - 1]
    course = np.tile(points[0], (len(times), 1))
    for (first, last), (before, after) in zip(itertools.pairwise(ends), itertools.pairwise(points), strict=True):
        steps = along[first : last + 1] - along[first]
        fractions = steps / steps[-1] if steps[-1] > 0.0 else np.linspace(0.0, 1.0, len(steps))
        course[first : last + 1] = before + fractions[:, None] * (after - before)
    return course, stances


def first_guess(
    model: Model, timeline: Timeline, start: np.ndarray, goal: np.ndarray, footholds: np.ndarray
) -> np.ndarray:
    """A row of variables for each knot, from the knot `start` to the knot `goal` over these footholds."""
    times = timeline.times
    stances = timeline.stance_knots()
    knots = np.zeros((len(times), KNOT_SIZE))

    course = np.vstack([start[POSITION], footholds[1:-1] + np.array([0.0, 0.0, model.leg_length]), goal[POSITION]])
    course_times = np.r_[0.0, timeline.stance_times()[1:-1], times[-1]]
    knots[:, POSITION] = np.column_stack([np.interp(times, course_times, column) for column in course.T])
    knots[:, ANGLES] = start[ANGLES] + np.outer(times / times[-1], goal[ANGLES] - start[ANGLES])
    knots[:, CHANNELS : FOOT_RATES.start] = np.gradient(knots[:, : FOOT.start], times, axis=0)

    # Each stance carries the weight for its own time, and for half of each flight beside it.
    flights = np.r_[0.0, timeline.phases[1::2], 0.0]
    for index, stance in enumerate(stances):
        knots[stance, FOOT] = footholds[index]
        seconds = timeline.phases[2 * index]
        carried = seconds + (flights[index] + flights[index + 1]) / 2.0
        knots[stance[1:-1], FORCE.stop - 1] = model.weight * carried / seconds * (len(stance) - 1) / (len(stance) - 2)

    for index, (before, after) in enumerate(itertools.pairwise(stances)):
        flight = slice(before[-1], after[0] + 1)
        seconds = flights[index + 1]
        s = (times[flight] - times[before[-1]]) / seconds
        stride = footholds[index + 1] - footholds[index]
        lift = np.array([0.0, 0.0, _SWING_HEIGHT * model.leg_length + abs(stride[2]) / 2.0])
        knots[flight, FOOT] = (
            footholds[index] + np.outer(s * s * (3.0 - 2.0 * s), stride) + np.outer(np.sin(np.pi * s) ** 2, lift)
        )
        knots[flight, FOOT_RATES] = (
            np.outer(6.0 * s * (1.0 - s), stride) + np.outer(np.pi * np.sin(2.0 * np.pi * s), lift)
        ) / seconds
        knots[flight, POSITION.stop - 1] += GRAVITY * seconds**2 * s * (1.0 - s) / 2.0
        knots[flight, CHANNELS + POSITION.stop - 1] += GRAVITY * seconds * (0.5 - s)
    return knots
