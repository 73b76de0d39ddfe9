"""Trajectories that a client has timed, in simulated time. The bench holds every command to the limits."""

import numpy as np
import pytest
from joint_trajectories import curve_of, distance_from_path, time_optimal, waypoints
from support import H

from ur5e_ik import Code
from ur5e_ik.motion.follow_trajectory import FollowTrajectory
from ur5e_ik.motion.retiming import MAX_DEVIATION
from ur5e_ik.motion.waypoints import WaypointCurve
from ur5e_ik.planning import MoveJ

PAN, LIFT, _, _, WRIST_2, WRIST_3 = np.eye(6)
AT_REST = np.zeros((2, 6))
TWO_LEGS = time_optimal([H, H + PAN, H + PAN + WRIST_3], speed=1.0, acceleration=2.0)


def follow(arm, given):
    """The outcome, the seconds that its plan takes, and the commands."""
    first = len(arm.commands)
    goal = arm.controller.submit([FollowTrajectory(given)])
    outcome = arm.finish(goal)
    assert outcome.code == Code.SUCCESS, outcome
    assert arm.q == pytest.approx(given.positions[-1], abs=1e-9)
    return outcome, goal.trajectory.duration, np.array(arm.commands[first:])


@pytest.fixture
def arm(bench):
    made = bench()
    assert made.q == pytest.approx(H)
    return made


@pytest.mark.parametrize("rates", [0, 1, 2])
def test_the_curve_is_of_the_degree_that_the_rates_allow(rates):
    rng = np.random.default_rng(rates)
    given = waypoints([0.0, 0.3, 1.5, 1.6], *rng.normal(size=(1 + rates, 4, 6)))
    times = np.linspace(0.7, 1.6, 50)
    for each in (given, given.since(0.7)):
        assert WaypointCurve(each).at(times) == pytest.approx(curve_of(given)(times), abs=1e-9)


def test_a_smooth_trajectory_is_played_as_it_is(arm):
    given = waypoints([0.0, 2.0], [H, H + PAN], AT_REST, AT_REST)
    outcome, seconds, commands = follow(arm, given)
    assert outcome.message == "arrived"
    assert seconds == pytest.approx(2.0, abs=0.01)
    assert distance_from_path(given, commands) < 5e-5


@pytest.mark.parametrize(("scaling", "allowed_delay"), [(0.2, 0.05), (1.0, 0.2)])
def test_time_optimal_trajectories_keep_their_time(bench, scaling, allowed_delay):
    arm = bench(max_tcp_speed=5.0)
    rng = np.random.default_rng(1)
    for count in (1, 2, 4):
        given = time_optimal([arm.q, *(H + rng.uniform(-0.4, 0.4, (count, 6)))], np.pi * scaling, 5.0 * scaling)
        _, seconds, commands = follow(arm, given)
        assert 0.0 < seconds - given.times[-1] < allowed_delay
        assert distance_from_path(given, commands) < MAX_DEVIATION


def test_only_the_part_that_is_too_fast_is_slowed(arm):
    stops = [H, H + WRIST_3, H + WRIST_3 + 2.5 * PAN, H + 2.5 * PAN]
    given = waypoints([0.0, 3.0, 4.8, 7.8], stops, np.zeros((4, 6)))
    arm.set(max_tcp_speed=0.5)
    outcome, seconds, commands = follow(arm, given)
    assert seconds > 8.6
    assert "slowed by" in outcome.message
    assert "between 3." in outcome.message
    assert "max_tcp_speed" in outcome.message
    assert distance_from_path(given, commands) < MAX_DEVIATION
    # The wrist's two legs are within 0.1 rad of neither end for as long as they were asked to be.
    asked = curve_of(given)(np.arange(0.0, 7.8, 0.02))
    turning = [np.count_nonzero(abs(rows[:, 5] - 0.5) < 0.4) for rows in (asked, commands)]
    assert turning[1] == pytest.approx(turning[0], abs=3)


@pytest.mark.parametrize("times", [[0.0, 1.0, 2.0, 3.0], [0.0, 0.001, 0.002, 0.003]])
def test_lines_are_followed_into_their_corners_however_fast(arm, times):
    given = waypoints(times, [H, H + 0.5 * PAN, H + 0.5 * PAN + 0.5 * WRIST_2, H + 0.5 * PAN])
    _, seconds, commands = follow(arm, given)
    assert seconds < max(times[-1], 2.5) + 1.2  # three legs from rest to rest take about 2.1 s at the limits
    assert distance_from_path(given, commands) < MAX_DEVIATION
    for corner in given.positions:
        assert abs(commands - corner).max(axis=1).min() < MAX_DEVIATION + 1e-3  # which may fall between two ticks


@pytest.mark.parametrize("limits", [{"max_joint_jerk": 10.0}, {"max_joint_acceleration": 1.0}])
def test_lower_limits_hold(bench, limits):
    outcome, _, commands = follow(bench(**limits), TWO_LEGS)
    assert next(iter(limits)) in outcome.message
    assert distance_from_path(TWO_LEGS, commands) < MAX_DEVIATION


def test_the_arm_goes_to_the_first_point_in_the_time_until_that(arm):
    _, seconds, _ = follow(arm, waypoints([1.5], [H + 0.5 * PAN], AT_REST[:1]))
    assert seconds == pytest.approx(1.5, abs=0.05)
    follow(arm, waypoints([0.0], [arm.q + 0.01]))
    follow(arm, waypoints([0.0], [arm.q]))


def test_of_what_is_overdue_only_the_part_behind_the_arm_is_left_out(arm):
    overdue = TWO_LEGS._replace(times=TWO_LEGS.times - 1.0)
    _, seconds, _ = follow(arm, overdue)
    assert seconds == pytest.approx(TWO_LEGS.times[-1], abs=0.1)
    arm.move(MoveJ(H + 0.5 * PAN))
    _, _, commands = follow(arm, overdue)
    assert commands[:, 0].min() > 0.5 - MAX_DEVIATION


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (waypoints([0.0, 3.0, 6.0], [H, H + 1.5 * LIFT, H]), Code.KEEP_OUT),
        (waypoints([0.0, 6.0], [H, H], [8.0 * WRIST_3, np.zeros(6)]), Code.JOINT_LIMIT),  # between the two points
        (waypoints([0.0, 1000.0], [H, H + PAN]), Code.INVALID_GOAL),
    ],
)
def test_it_is_checked_whole_before_the_arm_stirs(arm, given, code):
    assert arm.move(FollowTrajectory(given)).code == code
    assert np.ptp(arm.commands, axis=0).max() == 0.0


def test_it_takes_over_from_a_moving_arm_at_rest_and_does_not_go_back(arm):
    older = arm.controller.submit([FollowTrajectory(TWO_LEGS)])
    arm.tick(30)
    first = len(arm.commands)
    rest = TWO_LEGS.since(0.6)
    follow(arm, rest._replace(times=rest.times - 0.6))
    assert older.outcome.code == Code.PREEMPTED
    assert distance_from_path(TWO_LEGS, arm.commands) < MAX_DEVIATION
    assert np.diff(np.array(arm.commands[first:])[:, 0]).min() > -1e-3


def test_a_pause_and_a_cancel_keep_to_the_path(arm):
    goal = arm.controller.submit([FollowTrajectory(TWO_LEGS)])
    arm.tick(40)
    arm.controller.pause()
    arm.settle()
    assert goal.is_paused
    arm.controller.resume()
    arm.tick(40)
    goal.cancel()
    assert arm.finish(goal).code == Code.CANCELED
    assert distance_from_path(TWO_LEGS, arm.commands) < MAX_DEVIATION
