"""The commands that reach the hardware every 2 ms, whatever our own timing. In simulated time."""

import itertools

import circle
import numpy as np
import pytest
from hardware_log import CYCLE, after_servo, largest_step, largest_step_back, ripple
from rig import FAST, START, WRIST, Rig
from support import pose, shifted

from ur5e_ik.planning import Code, MoveJ, MoveL

SMOOTH_STEP = FAST.speed * CYCLE
ROUNDING = 1e-6
reporting = pytest.mark.parametrize("rig", ["stream", "trajectory"], indirect=True)


def assert_smooth(rig):
    """As far as each output promises. Without reports, a change of the slider is known only within 5 ms."""
    if rig.kind == "unreported":
        assert largest_step(rig.hardware) < FAST.speed * (0.005 + 2 * CYCLE)
    elif rig.kind == "position":
        assert largest_step(rig.hardware) <= 0.01
    else:
        assert largest_step(rig.hardware) < 1.01 * SMOOTH_STEP
        assert largest_step_back(rig.hardware, WRIST) < ROUNDING


@pytest.mark.parametrize("slider", [1.0, 0.6, 0.1, 0.05])
def test_a_steady_move_has_no_ripple_at_any_slider(rig, slider):
    rig.driver.slider = slider
    rig.under_way(seconds=0.7 / slider)
    begin = len(rig.hardware)
    rig.run(min(1.1 / slider, 5))
    assert ripple(after_servo(rig.since(0))[begin:]) < 0.01
    assert rig.kind == "unreported" or ripple(rig.since(begin)) < 1e-3
    assert np.diff(rig.since(begin)[:, 5]).mean() == pytest.approx(slider * SMOOTH_STEP, rel=0.01)


def test_a_move_keeps_its_acceleration_limit_from_cycle_to_cycle_and_ends_where_the_robot_is(rig):
    assert rig.finish(rig.under_way())[0] == Code.SUCCESS
    assert rig.q == pytest.approx(FAST.target, abs=1e-3)
    assert_smooth(rig)
    assert abs(np.diff(rig.hardware, 2, axis=0)).max() < 2 * 5 * CYCLE**2


@pytest.mark.parametrize(("before", "after"), [(1, 0.1), (1, 0.02), (0.3, 1), (0.05, 1)])
@pytest.mark.parametrize("phase", [0.0, 0.007, 0.015])
def test_a_jump_of_the_slider_makes_no_step(rig, before, after, phase):
    goal = rig.under_way()
    for slider in (before, after, 1.0):
        rig.stall(phase)
        rig.driver.slider = slider
        rig.run(0.5)
    assert rig.finish(goal)[0] == Code.SUCCESS
    assert_smooth(rig)


def test_after_the_slider_drops_a_stop_is_as_short_as_the_new_speed_allows(rig):
    goal = rig.under_way()
    rig.driver.slider = 0.1
    rig.run(0.4)
    rig.controller.stop()
    stopping_at = rig.q[5]
    assert rig.finish(goal, most=20)[0] == Code.STOPPED
    rig.run(0.3)
    assert rig.q[5] - stopping_at < 0.05


@pytest.mark.parametrize("seconds", [0.016, 0.03, 0.06, 0.1, 0.3, 0.7, 2.0])
@pytest.mark.parametrize("when", ["between ticks", "just before sending"])
def test_a_stall_makes_no_step_and_the_move_goes_on(rig, seconds, when):
    goal = rig.under_way()
    if when == "between ticks":
        rig.stall(seconds)
    else:
        rig.stall_before_sending = seconds
    assert rig.finish(goal)[0] == Code.SUCCESS
    if when == "just before sending" and rig.name.endswith("trajectory_controller") and seconds > 0.2:
        return  # the trajectory comes after the last one has begun to brake, which the manual lists as a limit
    assert_smooth(rig)


@reporting
def test_a_move_rides_through_short_stalls_and_gaps_without_slowing(rig):
    rig.under_way()
    begin = len(rig.hardware)
    for seconds in (0.03, 0.1, 0.07):
        rig.stall(seconds)
        rig.run(0.1)
        rig.driver.delivery.block(rig.driver.time + seconds)
        rig.run(seconds + 0.03)
    assert ripple(rig.since(begin)) < 1e-3


@reporting
@pytest.mark.parametrize("change", ["stop", "new goal", "obstacle", "override"])
def test_what_changes_during_a_stall_takes_effect_from_where_the_robot_has_got_to(rig, change):
    goal = rig.under_way()
    rig.stall(0.1)
    {
        "stop": rig.controller.stop,
        "new goal": lambda: rig.controller.submit([MoveJ(FAST.target - WRIST, speed=3, acceleration=5)]),
        "obstacle": lambda: rig.set(**{"keep_out_spheres.ball": [*rig.tool[:3, 3], 0.01]}),
        "override": lambda: rig.set(speed_override=30),
    }[change]()
    rig.finish(goal)
    rig.run(0.5)
    assert_smooth(rig)
    assert abs(np.diff(rig.hardware, 2, axis=0)).max() < 4 * 5 * CYCLE**2


@pytest.mark.parametrize(("rig", "seconds"), [("stream", 0.2), ("trajectory", 0.64)], indirect=["rig"])
def test_if_our_process_dies_the_arm_soon_brakes_on_its_path(rig, seconds):
    rig.under_way()
    died_at = rig.hardware[-1][5]
    rig.stall(3.0)
    braking_distance = 3.14**2 / (2 * 5)
    assert braking_distance < rig.q[5] - died_at < braking_distance + 3.14 * seconds
    assert_smooth(rig)
    assert abs(np.diff(rig.hardware, 2, axis=0)).max() < 4 * 5 * CYCLE**2
    assert np.ptp(rig.hardware[-500:], axis=0).max() == 0


@pytest.mark.parametrize("rig", ["trajectory"], indirect=True)
def test_a_planned_move_goes_to_the_trajectory_controller_in_a_few_long_trajectories(rig):
    goal = rig.under_way()
    rig.finish(goal)
    rig.run(1.0)
    assert len(rig.sent) <= 1 + goal.trajectory.duration / 0.4


@reporting
def test_a_stop_whose_message_is_lost_is_sent_again(rig):
    goal = rig.under_way()
    rig.lose = 1
    rig.controller.stop()
    stopping_at = rig.hardware[-1][5]
    assert rig.finish(goal)[0] == Code.STOPPED
    rig.run(1.0)
    assert rig.q[5] - stopping_at < 1.3
    assert largest_step(rig.hardware) < 1.1 * SMOOTH_STEP


@pytest.mark.parametrize("seconds", [0.01, 0.05])
@pytest.mark.parametrize("rig", ["trajectory"], indirect=True)
def test_a_stop_gets_through_although_each_try_to_send_it_is_held_up(rig, seconds):
    goal = rig.under_way()
    rig.encoding_stalls = [seconds] * 3
    rig.controller.stop()
    stopping_at = rig.hardware[-1][5]
    rig.finish(goal)
    rig.run(2.0)
    assert rig.q[5] - stopping_at < 1.15 + 3.14 * 3 * seconds
    assert largest_step(rig.hardware) < 0.02


def test_the_trajectory_controllers_rate_is_read_from_its_reports():
    misled = Rig("trajectory", driver_rate=125)
    assert misled.finish(misled.under_way())[0] == Code.SUCCESS
    assert_smooth(misled)


@pytest.mark.parametrize("rig", ["position"], indirect=True)
def test_positions_are_not_held_back_for_long_on_a_robot_that_lags_more_than_a_ur(rig, monkeypatch):
    monkeypatch.setattr("ur5e_ik.sim.driver.SERVO_SECONDS", 0.1)
    goal = rig.under_way()
    assert rig.finish(goal)[0] == Code.SUCCESS
    assert rig.now < goal.trajectory.duration + 1.0


@pytest.mark.parametrize("seconds", [0.06, 0.15])
@pytest.mark.parametrize("rig", ["position"], indirect=True)
def test_positions_do_not_run_ahead_of_a_robot_that_is_not_getting_them(rig, seconds):
    goal = rig.under_way()
    rig.driver.delivery.block(rig.driver.time + seconds)
    assert rig.finish(goal)[0] == Code.SUCCESS
    assert largest_step(rig.hardware) < 0.03
    assert largest_step(rig.sent) <= 0.01


def follow_circle(rig, seconds, slider=1.0, late=lambda: 0.0, phase=0.007):
    """A 50 Hz stream. Returns the hardware's tool points after the first lap, and how far each is behind, in s."""
    rig.driver.slider = slider
    rig.run(0.4)
    centre, began, first = rig.tool, rig.now, len(rig.hardware)
    while rig.now < began + seconds:
        rig.stall_until_due(late())
        age = (rig.now - began - phase) % 0.02
        rig.controller.set_pose(circle.on_circle(centre, slider * (rig.now - began - age)), age=age)
        rig.tick()
    points = rig.robot.fk_batch(rig.since(first))[:, :3, 3] - centre[:3, 3]
    times = CYCLE * np.arange(first + 1, len(rig.hardware) + 1) - began
    turn_rate = slider * circle.SPEED / circle.RADIUS
    behind = np.angle(np.exp(1j * (times * turn_rate - np.arctan2(points[:, 1], points[:, 0])))) / turn_rate
    return points[times > 3], behind[times > 3]


@reporting
@pytest.mark.parametrize("slider", [1.0, 0.1])
def test_a_stream_reaches_the_hardware_smoothly_within_50_ms(rig, slider):
    points, behind = follow_circle(rig, 5, slider)
    assert behind.max() < 0.05
    assert ripple(points) < 0.01


@pytest.mark.parametrize("phase", [0.0, 0.001, 0.002, 0.019])
@pytest.mark.parametrize("rig", ["stream"], indirect=True)
def test_setpoints_that_come_just_as_the_tick_does_add_no_lag(rig, phase):
    """A tick then finds none or two by turns, and sees only the newer."""
    rng = np.random.default_rng(0)
    _, behind = follow_circle(rig, 4, late=lambda: rng.uniform(0, 0.002), phase=phase)
    assert behind.max() < 0.05


@reporting
def test_a_stream_stays_smooth_through_late_ticks(rig):
    lateness = itertools.cycle([seconds for late in (0.005, 0.015, 0.04) for seconds in (0, 0, 0, 0, late)])
    points, behind = follow_circle(rig, 6, late=lambda: next(lateness))
    assert behind.max() < 0.06
    assert ripple(after_servo(points)[100:]) < 0.03


@pytest.mark.parametrize("rate", [10, 125, 500])
@pytest.mark.parametrize("kind", ["stream", "trajectory", "position"])
def test_other_tick_rates_work(kind, rate):
    rig = Rig(kind, rate=rate, max_joint_step=1.0)
    rig.run(0.5)
    assert rig.finish(rig.under_way())[0] == Code.SUCCESS
    assert largest_step(rig.hardware) < 1.05 * SMOOTH_STEP
    rig.controller.set_pose(target := shifted(rig.tool, (0.05, -0.1, 0.05)))
    rig.run(2.0)
    assert rig.tool == pytest.approx(target, abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["stream", "trajectory"])
def test_in_a_storm_the_hardware_gets_no_step_and_the_tool_stays_above_the_floor(kind, seed):
    rng, floor = np.random.default_rng(seed), 0.15
    rig = Rig(kind, **{"keep_out_planes.floor": [0, 0, -1, floor]})
    place = lambda: pose(rng.uniform((0.3, -0.3, -0.1), (0.6, 0.3, 0.6)))  # noqa: E731
    start = lambda move: rig.controller.takes_setpoints and rig.controller.submit([move])  # noqa: E731
    events = [
        lambda: start(MoveJ(START + rng.normal(0, 0.4, 6), speed=3, acceleration=5)),
        lambda: start(MoveL(place(), speed=1, acceleration=5)),
        lambda: rig.controller.takes_setpoints and rig.controller.set_pose(place()),
        lambda: rig.controller.takes_setpoints and rig.controller.set_pose(place()),
        rig.controller.stop,
        lambda: rig.stall(rng.choice([0.01, 0.03, 0.07, 0.12, 0.4])),
        lambda: setattr(rig.driver, "slider", rng.choice([0.0, 0.05, 0.3, 0.7, 1.0, 1.0, 1.0])),
        lambda: setattr(rig, "lose", 1),
    ]
    if kind == "stream":
        events.append(lambda: rig.driver.delivery.block(rig.driver.time + rng.choice([0.01, 0.05, 0.3])))
    for _ in range(150):
        rng.choice(events)()
        rig.tick(rng.choice([0, 1, 3, 10, 25]))
    rig.driver.slider = 1.0
    rig.controller.stop()
    rig.run(2.0)
    assert rig.move(MoveJ(START))[0] == Code.SUCCESS
    assert largest_step(rig.hardware) < (1.1 * SMOOTH_STEP if kind == "stream" else 0.02)
    assert rig.robot.fk_batch(rig.hardware)[:, 2, 3].min() > floor - 0.001
    assert np.abs(np.diff(rig.hardware, axis=0)).sum() > 5
    assert rig.driver.guard_trips == 0


def test_at_500_hz_a_stream_reaches_the_hardware_smoothly_through_late_ticks():
    rig = Rig("stream", rate=500)
    rig.run(0.4)
    centre, began, first = shifted(rig.tool, (-circle.RADIUS, 0, 0)), rig.now, len(rig.hardware)
    lateness = itertools.cycle([seconds for late in (0.003, 0.008, 0.02) for seconds in (*[0] * 40, late)])
    sent = 0
    while rig.now < began + 2.0:
        rig.stall_until_due(next(lateness))
        newest = int((rig.now - began) / 0.02)
        if newest > sent:
            sent = newest
            rig.controller.set_pose(circle.on_circle(centre, 0.02 * sent), age=rig.now - began - 0.02 * sent)
        rig.tick()
    points = rig.robot.fk_batch(rig.since(first))[:, :3, 3] - centre[:3, 3]
    assert abs(np.hypot(points[500:, 0], points[500:, 1]) - circle.RADIUS).max() < 0.0015
    assert ripple(after_servo(points)[500:]) < 0.03
    assert abs(np.diff(rig.hardware, 2, axis=0)).max() < 2 * 5 * CYCLE**2
    assert rig.driver.guard_trips == 0
