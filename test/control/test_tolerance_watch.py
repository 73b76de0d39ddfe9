"""A trajectory's tolerances, on the simulated driver, whose servos lag."""

import numpy as np
import pytest
from joint_trajectories import time_optimal
from rig import START, WRIST, Rig

from ur5e_ik import Code
from ur5e_ik.control.tolerance_watch import Tolerances, ToleranceWatch, Violation
from ur5e_ik.motion.follow_trajectory import FollowTrajectory

FULL_SPEED = time_optimal([START, START + 3 * WRIST], speed=np.pi, acceleration=5.0)
DEFAULTS = Tolerances.defaults(6)


def watched(rig, tolerances, on_tick=lambda move: None):
    """The watch, once it has an outcome, and the largest error that it saw."""
    rig.tick(10)
    move = rig.controller.submit([FollowTrajectory(FULL_SPEED)])
    watch = ToleranceWatch(rig.controller, move, tolerances)
    largest = 0.0
    while watch.outcome() is None:
        assert rig.now < 10.0
        rig.tick()
        watch.tick(rig.now)
        largest = max(largest, abs(watch.desired - watch.actual)[0].max())
        on_tick(move)
    return watch, largest


def test_the_error_is_the_servos_lag_which_the_defaults_allow(rig):
    watch, largest = watched(rig, DEFAULTS)
    assert watch.outcome().code == Code.SUCCESS
    assert 0.08 < largest < 0.14  # about 34 ms at full speed
    assert rig.q == pytest.approx(FULL_SPEED.positions[-1], abs=1e-3)


@pytest.mark.parametrize("row", [0, 1])
def test_a_tight_path_tolerance_brakes_the_arm(row):
    rig = Rig("stream")
    path = DEFAULTS.path.copy()
    path[row, 5] = 0.02
    watch, _ = watched(rig, DEFAULTS._replace(path=path))
    assert watch.violation is Violation.PATH
    assert f"{('position', 'velocity')[row]} of wrist_3_joint" in watch.outcome().message
    assert rig.controller.health.is_at_rest
    assert rig.q[5] < START[5] + 1.0


@pytest.mark.parametrize(
    ("offset", "allowed", "goal_time", "violation", "seconds"),
    [
        (0.01, 0.1, np.inf, None, 0.5),  # beyond goal_tolerance, and within the trajectory's own
        (0.01, 0.005, 0.2, Violation.GOAL, 0.2),
        (0.01, 0.005, np.inf, Violation.GOAL, 2.0),
        (0.0005, 0.0001, 0.3, Violation.GOAL, 0.3),  # the move itself has succeeded
    ],
)
def test_a_robot_that_stops_short_is_judged_by_the_goal_tolerance(offset, allowed, goal_time, violation, seconds):
    rig = Rig("stream")
    times_at_end = []

    def stop_short(move):
        rig.error = -offset * move.progress * WRIST
        if move.progress > 1 - 1e-9:
            times_at_end.append(rig.now)

    goal = DEFAULTS.goal.copy()
    goal[0] = allowed
    watch, _ = watched(rig, Tolerances(DEFAULTS.path, goal, goal_time), stop_short)
    assert watch.violation is violation
    assert (watch.outcome().code == Code.SUCCESS) == (violation is None)
    assert np.ptp(times_at_end) == pytest.approx(seconds, abs=0.1)


def test_the_speed_slider_is_no_error():
    rig = Rig("stream")

    def move_slider(move):
        rig.driver.slider = 0.3 if 0.3 < move.progress < 0.6 else 1.0

    watch, _ = watched(rig, DEFAULTS._replace(goal_time=0.1), move_slider)
    assert watch.outcome().code == Code.SUCCESS
    assert rig.now > FULL_SPEED.times[-1] + 1.0


def test_a_robot_that_strays_violates_the_path_whatever_the_tolerance():
    rig = Rig("stream")

    def push(move):
        rig.error = 0.1 * move.progress * np.eye(6)[0]

    watch, _ = watched(rig, DEFAULTS._replace(path=np.full((2, 6), np.inf)), push)
    assert watch.outcome().code == Code.ROBOT_FAULT
    assert watch.violation is Violation.PATH
