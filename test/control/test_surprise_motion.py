"""Inputs that could move the arm in a way that nobody asked for, or past a guard."""

import contextlib
import math

import numpy as np
import pytest
from arm_gaps import World
from rig import Rig
from scipy.optimize import brentq
from support import UR5E, Bench, H, distance, expect_a_driver, off_segment, shifted, step_with

from ur5e_ik.control.joint_merger import JointMerger
from ur5e_ik.errors import Code
from ur5e_ik.motion.moves import MoveJ, MoveL
from ur5e_ik.planning.planner_process import PlannerProcess
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.status import Activity

PAN = np.array([1.0, 0, 0, 0, 0, 0])
WRIST = np.array([0, 0, 0, 0, 0, 1.0])
NEEDLE = [0, 0, 0, 0, 0, 0.25, 0.001]
WIRE = [0.3, -0.15, 0.3, 0.7, -0.15, 0.3, 0.001]


def joint_speeds(b, since=0):
    return abs(np.diff(b.commands[since:], axis=0)).max(axis=1) * b.settings.rate


@pytest.fixture(scope="module")
def endless_wrist():
    text = UR5E.read_text()
    return {"robot_description": text.replace('"wrist_3_joint" type="revolute"', '"wrist_3_joint" type="continuous"')}


@pytest.mark.parametrize("rate", [10, 50])
@pytest.mark.parametrize("needle", [{"link_capsules.tool0": NEEDLE}, {"held_objects.pen": NEEDLE}])
def test_a_thin_shape_does_not_pass_through_the_arms_own(bench, needle, rate):
    b = bench(rate=rate, **{"link_capsules.base_link": WIRE}, **needle)
    b.controller.follow_joints([0.5], [H - 1.5 * PAN])
    b.tick(3 * rate)
    assert b.tool[1, 3] == pytest.approx(-0.148, abs=0.002)
    assert "held back by base_link" in b.status().message


def test_prongs_that_spin_about_their_common_axis_do_not_pass_through_a_sheet(bench):
    prongs = [[0.15, 0, 0.05, 0.15, 0, 0.45, 0.001], [-0.15, 0, 0.05, -0.15, 0, 0.45, 0.001]]
    sheet = {"sheet": [0.642, 0.133, 0.2, 0.1, 0.0, 0.1]}
    b = bench(link_capsules={"tool0": prongs}, keep_out_boxes=sheet, keep_out_margin=0)
    b.controller.follow_joints([0.5], [H + 3 * WRIST])
    b.tick(150)
    assert b.q[5] == pytest.approx(math.pi / 2, abs=0.02)


def straight_stop(b):
    """The hardest in which all joints slow together."""
    step = b.commands[-1] - b.commands[-2]
    ticks = abs(step).max() / (5.0 / 50**2)
    return b.q + np.outer(np.cumsum(1 - np.arange(1, math.ceil(ticks)) / ticks), step)


def least_gap(settings, rows, obstacle):
    return min(gap.values.min() for gap in World(settings).solid_gaps(np.array(rows)) if gap.label.endswith(obstacle))


def ball_ahead(b, direction, gap):
    """A ball that lies `gap` beyond where the straight stop ends."""
    end = straight_stop(b)[-1:]

    def ball(ahead):
        return {"keep_out_spheres.ball": [*b.robot.fk(end[0])[:3, 3] + (0, 0, 0.03) + ahead * direction, 0.05]}

    def room(ahead):
        return least_gap(b.settings.updated({**ball(ahead), "self_collision": False}, "the test"), end, "ball")

    return ball(brentq(room, 0.0, 0.4, xtol=1e-4) + gap)


def fast_line(bench, ticks):
    b = bench(initial_joints=[0.9, -1.2, 1.3, -1.67, -math.pi / 2, 0])
    start = b.tool
    end = shifted(start, (0.1, -1.1, 0))
    goal = b.controller.submit([MoveL(end, speed=1.0, acceleration=10)])
    b.tick(ticks)
    assert b.speeds()[-1] > 0.75
    return b, goal, start[:3, 3], end[:3, 3]


@pytest.mark.parametrize("ticks", [25, 35, 45])
@pytest.mark.parametrize("gap", [0.012, 0.002])
def test_a_move_leaves_its_path_if_only_that_stop_stays_clear(bench, ticks, gap):
    b, goal, start, end = fast_line(bench, ticks)
    b.set(**ball_ahead(b, (end - start) / np.linalg.norm(end - start), gap))
    assert b.finish(goal)[0] == Code.KEEP_OUT
    assert least_gap(b.present_settings, b.commands, "ball") >= 0.0


def test_a_move_that_can_stop_clear_on_its_path_stays_on_it(bench):
    b, goal, start, end = fast_line(bench, 35)
    b.set(**ball_ahead(b, (end - start) / np.linalg.norm(end - start), 0.15))
    assert b.finish(goal)[0] == Code.KEEP_OUT
    assert off_segment(b.tools()[:, :3, 3], start, end).max() < 1e-4


@pytest.mark.parametrize("first_time", [0.0, 0.01, -1.0])
@pytest.mark.parametrize("is_resent", [False, True])
def test_a_trajectory_that_begins_far_away_is_neared_at_its_own_speed(bench, first_time, is_resent):
    b = bench()
    times = first_time + np.arange(5) * 0.5
    for message in range(130):
        if message == 0 or is_resent:
            b.controller.follow_joints(times, H + np.outer(1.5 + 0.15 * (times - first_time), PAN))
        b.tick(5)
        if message == 20:
            assert "nears it at its speed of 0.15 rad/s" in b.status().message
    assert joint_speeds(b)[:490].max() <= 0.15 + 1e-9
    b.settle()
    assert b.q == pytest.approx(H + 1.8 * PAN)


def test_a_trajectory_that_was_held_up_does_not_race_to_catch_up(bench):
    b = bench(keep_out_planes={"wall": [0, 1, 0, -0.2]})
    b.controller.follow_joints([0.0, 5.0], [H, H + PAN])
    b.tick(200)
    b.set(keep_out_planes={"wall": False})
    b.settle()
    assert joint_speeds(b, 200).max() <= 0.2 + 1e-9
    assert b.q == pytest.approx(H + PAN)


def test_a_lone_posture_that_is_due_at_once_is_still_reached_at_full_speed(bench):
    b = bench()
    b.controller.follow_joints([0.0], [H + PAN])
    b.tick(60)
    assert b.q == pytest.approx(H + PAN)


@pytest.mark.parametrize("first_time", [0.0, 0.02])
def test_a_path_that_begins_far_away_is_neared_at_its_own_speed(bench, first_time):
    b = bench()
    poses = [shifted(b.tool, (0.05 * time, -0.4, 0)) for time in np.arange(10) * 0.1]
    b.controller.follow_poses(first_time + np.arange(10) * 0.1, poses)
    b.settle()
    assert b.speeds().max() < 0.055
    assert distance(b.tool, poses[-1]) < 1e-4


@pytest.mark.parametrize(
    ("times", "velocities"), [([1.0], None), ([1.0], np.zeros((1, 6))), ([0.0, 1.0], None)], ids=["one", "rest", "two"]
)
def test_a_point_that_is_sent_again_and_again_is_reached_smoothly(bench, times, velocities):
    b = bench()
    for _ in range(60):
        b.controller.follow_joints(times, [b.q, H + 0.5 * PAN][-len(times) :], velocities)
        b.tick(5)
    assert b.q == pytest.approx(H + 0.5 * PAN, abs=0.01)
    speeds = joint_speeds(b)[:75]
    assert (np.diff(speeds[speeds.argmax() :]) < 0.01).all()


@pytest.mark.parametrize(("every", "due"), [(5, 0.1), (5, 0.3), (5, 1.0), (1, 0.1)])
def test_a_one_point_stream_follows_as_well_as_straight_lines_would(bench, every, due):
    b = bench()
    wanted = 0.4 * (1 - np.cos(np.arange(300) * 0.02))
    lines = [0.0]
    for point in wanted[::every]:
        b.controller.follow_joints([due], [H + point * PAN])
        b.tick(every)
        lines += list(
            lines[-1] + (point - lines[-1]) * np.arange(1, every + 1) * 0.02 / (0.02 + due)
        )  # due counts from the next command
    followed = np.array(b.commands)[:, 0]
    assert np.std(followed[1:] - wanted) < 1.05 * np.std(lines[1:] - wanted)
    assert np.std(np.diff(followed, 2)) < 1.1 * np.std(np.diff(lines, 2))


@pytest.mark.parametrize(
    ("angles", "velocities", "travel"),
    [
        ([3.1417, 3.3417], None, 0.2),
        ([3.1417 + 2 * math.tau, 3.3417 + 2 * math.tau], None, 0.2),
        ([-3.1415, 2.9417], None, -0.2),
        ([-3.1415, -1.0, 1.0, 3.0, 5.0], None, 8.1415),
        ([-3.1415, 0.8585], [2.0, 2.0], 4.0),
    ],
)
def test_a_trajectory_turns_an_endless_joint_only_as_far_as_it_goes(bench, endless_wrist, angles, velocities, travel):
    b = bench(initial_joints=H - 3.1415 * WRIST, **endless_wrist)
    rates = None if velocities is None else np.outer(velocities, WRIST)
    b.controller.follow_joints(2.0 * np.arange(len(angles)), H + np.outer(angles, WRIST), rates)
    b.tick(2)
    b.settle()
    assert b.q[5] + 3.1415 == pytest.approx(travel, abs=1e-3)
    assert np.ptp(b.commands, axis=0)[5] < abs(travel) + 0.5


@pytest.mark.parametrize("side", [-1, 1])
def test_half_a_turn_of_an_endless_joint_goes_the_way_that_is_free(bench, endless_wrist, side):
    arm = {"link_capsules.tool0": [0, 0, 0.1, 0, 0.2, 0.1, 0.01], **endless_wrist}
    b = bench(**arm)
    finger = b.robot.fk(H + side * math.pi / 2 * WRIST) @ (0, 0.2, 0.1, 1)
    b = bench(**arm, keep_out_spheres={"ball": [*finger[:3], 0.02]})
    b.controller.follow_joints([2.0], [H + math.pi * WRIST])
    b.tick(110)
    assert b.q[5] == pytest.approx(-side * math.pi)


def test_a_joint_with_limits_takes_its_angles_as_they_are(bench):
    b = bench(initial_joints=H - 3.1415 * WRIST)
    b.controller.follow_joints([4.0], [H + 3.1417 * WRIST])
    b.settle()
    assert b.q[5] == pytest.approx(3.1417)


def wrapped(q):
    return np.where(WRIST, (q + math.pi) % math.tau - math.pi, q)


def test_a_robot_may_report_an_endless_joint_within_one_turn(endless_wrist):
    controller = Bench(output="position_controller", **endless_wrist).controller
    expect_a_driver(controller)
    q = H + 3.0 * WRIST
    goal = None
    for tick in range(100):
        goal = controller.submit([MoveJ(H + 3.5 * WRIST)]) if tick == 10 else goal
        command = step_with(controller, RobotState(wrapped(q)))
        q = q if command is None else command
    assert goal.outcome[0] == Code.SUCCESS
    assert q[5] == pytest.approx(3.5)


def test_a_wrapped_joint_has_no_leap_in_its_measured_velocity():
    merger = JointMerger(["a", "b"], 5, unbounded={"a"})
    for time, angle in enumerate([3.0, 3.1, math.nan, 3.3 - math.tau, 3.4 - math.tau, 3.5 - math.tau]):
        merger.add(["a", "b"], [angle, angle], time, {"a", "b"})
    assert merger.positions() == pytest.approx([3.5, 3.5 - math.tau])
    assert merger.velocities()[0] == pytest.approx(0.1)


def test_a_real_move_does_not_wait_for_a_dry_run(bench):
    with contextlib.closing(PlannerProcess()) as planner:
        b = bench(plan_runner=planner, keep_out_boxes={"table": [0, 0, -0.03, 9, 9, 0.05]})
        under_the_table = MoveJ([0.5, 4.7, 0, 0, 0, 0], plan_around=True, planning_time=50)
        dry = b.controller.submit([under_the_table], dry_run=True)
        real = b.controller.submit([MoveJ(H + 0.1 * WRIST)])
        real._goal.job.wait(30)
        assert b.finish(real)[0] == Code.SUCCESS
        assert not dry._goal.job._done.wait(1.0)
        dry.cancel()


def test_a_dry_run_ends_while_the_robot_is_paused():
    rig = Rig("stream")
    rig.tick(10)
    rig.driver.slider = 0.0
    rig.tick(10)
    assert rig.status().state == Activity.PAUSED
    assert rig.finish(rig.controller.submit([MoveJ(H)], dry_run=True), 5)[0] == Code.SUCCESS


def test_a_long_move_takes_over_from_a_moving_arm_without_a_seam(bench):
    b = bench()
    b.controller.submit([MoveJ(H + PAN)])
    b.tick(30)
    goal = b.controller.submit([MoveJ(H + 2 * PAN, speed=0.05)])
    assert b.finish(goal)[0] == Code.SUCCESS
    assert goal._goal.start_knot is not None
    assert len(b.commands) == pytest.approx(30 + 50 * goal.trajectory.duration, abs=6)
    assert abs(np.diff(b.commands, 3, axis=0)).max() * 50**3 <= 100


@pytest.mark.parametrize(("ahead", "due"), [(-0.03, 2.0), (0.001, 0.2)])
def test_an_arm_that_brakes_past_a_near_point_comes_back_briskly(bench, ahead, due):
    arm = bench()
    arm.controller.follow_joints(np.array([3.0]), [H + 3 * np.eye(6)[0]])
    arm.tick(75)
    point = arm.q + ahead * np.eye(6)[0]
    arm.controller.follow_joints(np.array([due]), [point])
    arm.tick(round(50 * (due + 1.0)))
    assert np.abs(arm.q - point).max() < 1e-3


def test_points_that_all_but_coincide_hold_a_posture(bench):
    arm = bench()
    arm.controller.follow_joints(np.array([0.5, 1.5]), [H + np.eye(6)[0], H + 1.0001 * np.eye(6)[0]])
    arm.tick(100)
    assert arm.q[0] == pytest.approx(1.0, abs=1e-3)


@pytest.mark.parametrize(("every", "delay"), [(1, 0.005), (1, 0.2), (5, 0.11), (1, 1.0)])
def test_a_stream_that_is_stamped_ahead_is_followed(bench, every, delay):
    arm = bench()
    times = np.array([0.1, 0.2])
    for tick in range(150):
        if tick % every == 0:
            arm.controller.follow_joints(
                times, H + np.outer(0.2 * (tick / 50 + times), np.eye(6)[0]), start=arm.controller.now() + delay
            )
        arm.tick()
    assert arm.q[0] == pytest.approx(0.2 * (3.0 - delay), abs=0.06)


def test_a_trajectory_that_waits_for_its_stamp_is_replaced_by_a_later_one(bench):
    arm = bench()
    arm.controller.follow_joints(np.array([1.0]), [H + 0.5], start=arm.controller.now() + 0.5)
    arm.tick()
    arm.controller.follow_joints(np.array([1.0]), [H - 0.5], start=arm.controller.now() + 2.0)
    arm.tick(90)
    assert np.array_equal(arm.q, H)


@pytest.mark.parametrize("jog_at", range(10))
def test_a_stopped_robot_is_not_held_at_joints_that_it_has_just_been_reported_to_have_left(jog_at):
    """Play comes 12 ms after the jog, and so at each phase of the tick in turn."""
    rig = Rig("trajectory")
    rig.under_way()
    rig.driver.set_program(False)
    rig.run(0.1)
    rig.run_cycles(jog_at)
    rig.driver.jog(H + 0.5)
    rig.run_cycles(6)
    rig.driver.set_program(True)
    rig.run(0.4)
    assert rig.driver.guard_trips == 0
    assert rig.q == pytest.approx(H + 0.5)
