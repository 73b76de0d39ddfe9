"""A move with plan_around is planned again when something comes into its way. `bench` checks every command."""

import copy

import numpy as np
import pytest
from cloud_scenes import gaps_to_the_arm, on_a_box
from rig import START
from support import H, angle, distance, shifted

from ur5e_ik.control.sources.detour import MAX_REPLANS
from ur5e_ik.motion.tilt import tilts
from ur5e_ik.planning import Code, Grip, MoveJ, MoveL
from ur5e_ik.planning.jobs import Job, finish
from ur5e_ik.planning.plan_runner import InlinePlanRunner, answer_to

PAN = np.eye(6)[0]
LEFT = H + 1.4 * PAN
RIGHT = H - 1.4 * PAN
ONCE = "arrived; it was planned again once, since something came into its way"


class LatePlanner(InlinePlanRunner):
    """Answers after `delay` calls of `tick`."""

    delay = 0

    def __init__(self):
        self._pending = []

    def submit(self, cell, request):
        job = Job()
        self._pending.append([self.delay, job, cell, request])
        return job

    def tick(self):
        for entry in self._pending:
            entry[0] -= 1
            if entry[0] < 0 and not entry[1].ready():
                finish(entry[1], answer_to(*entry[2:], repeatable=True))


def drop_ball(b, q, radius=0.06):
    b.set(keep_out_spheres={"ball": [*b.robot.fk(q)[:3, 3], radius]})


def joint_speeds(b, since):
    return np.linalg.norm(np.diff(b.commands[since:], axis=0), axis=1) * 50


def max_jerk(b):
    return abs(np.diff(b.commands, 3, axis=0)).max() * 50**3


def test_it_goes_around_without_stopping_and_a_plain_move_still_fails(bench):
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT, plan_around=True)])
    b.tick(40)
    drop_ball(b, H - 0.3 * PAN)
    b.tick(2)
    assert "it was planned again" in b.status().message
    twin = copy.copy(b.controller)
    assert b.finish(goal) == (Code.SUCCESS, ONCE)
    assert b.q == pytest.approx(RIGHT, abs=1e-9)
    assert joint_speeds(b, 40)[:-20].min() > 0.2
    assert max_jerk(b) <= 100
    assert np.array_equal([twin.step().joints for _ in range(50)], b.commands[43:93])

    b.set(keep_out_spheres={"ball": False})
    goal = b.controller.submit([MoveJ(LEFT)])
    b.tick(20)
    drop_ball(b, H)
    code, message = b.finish(goal)
    assert (code, message.startswith("the keep-outs changed, and now")) == (Code.KEEP_OUT, True)


@pytest.mark.parametrize("ahead", [0.3, 0.4, 0.5, 0.7])
def test_it_stops_for_what_lands_just_ahead_and_then_goes_around(bench, ahead):
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT, plan_around=True)])
    b.tick(50)
    drop_ball(b, b.q - ahead * PAN)
    assert b.finish(goal) == (Code.SUCCESS, ONCE)
    assert b.q == pytest.approx(RIGHT, abs=1e-9)


@pytest.mark.parametrize(("delay", "stops"), [(5, False), (18, False), (100, True)])
def test_a_late_plan_makes_it_wait_on_its_path(bench, delay, stops):
    planner = LatePlanner()
    b = bench(plan_runner=planner, initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT, plan_around=True)])
    planner.tick()
    b.tick(20)
    planner.delay = delay
    drop_ball(b, H - 0.6 * PAN)
    states = set()
    while not goal.done():
        b.tick()
        planner.tick()
        status = b.status()
        if "planning a way around" in status.message:
            assert (status.reason, "the keep-out sphere 'ball'" in status.message) == ("keep_out", True)
            assert b.q[1:] == pytest.approx(H[1:])
            states.add(status.state)
    assert goal.outcome == (Code.SUCCESS, ONCE)
    assert states == ({"moving", "planning"} if stops else {"moving"})
    assert max_jerk(b) <= 100


@pytest.mark.parametrize("ending", ["cancel", "stop", "newer goal"])
def test_it_can_be_ended_while_it_waits_for_a_plan(bench, ending):
    planner = LatePlanner()
    b = bench(plan_runner=planner, initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT, plan_around=True)])
    planner.tick()
    b.tick(50)
    drop_ball(b, b.q - 0.3 * PAN)
    planner.delay = 1000
    b.tick(2)
    if ending == "newer goal":
        planner.delay = 3
        newer = b.controller.submit([MoveJ(LEFT)])
        while not newer.done():
            b.tick()
            planner.tick()
        assert newer.outcome == (Code.SUCCESS, "arrived")
    else:
        (goal.cancel if ending == "cancel" else b.controller.stop)()
    assert b.finish(goal).code == {"cancel": Code.CANCELED, "stop": Code.STOPPED, "newer goal": Code.PREEMPTED}[ending]


@pytest.mark.parametrize(("middle", "ticks"), [("grip", 5), ("grip", 36), ("grip", 90), ("blend", 5), ("blend", 42)])
def test_a_sequence_keeps_its_other_steps(bench, arm, ticks, middle):
    up = shifted(np.eye(4), (0, 0, 0.1))
    grips = [Grip(0.05)] if middle == "grip" else []
    moves = [
        MoveL(up, relative=True, blend_radius=0.0 if grips else 0.03),
        *grips,
        MoveJ(np.linalg.inv(arm.fk(LEFT)) @ arm.fk(H - PAN), frame="tcp", plan_around=True),
        Grip(0.07),
        MoveL(up, relative=True),
    ]
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit(moves)
    b.tick(ticks)
    b.set(keep_out_spheres={"ball": [0.51, 0.0, 0.59, 0.05]})
    steps = []
    while not goal.done():
        b.tick()
        steps.append(goal.step)
        if goal.step == 0 and grips:
            assert b.tool[:2, 3] == pytest.approx(arm.fk(LEFT)[:2, 3], abs=1e-4)
    assert goal.outcome == (Code.SUCCESS, ONCE)
    assert steps == sorted(steps)
    assert b.controller.observe().gripper_width == pytest.approx(0.07)
    end = shifted(arm.fk(H - PAN), (0, 0, 0.2))
    assert max(distance(b.tool, end), angle(b.tool, end)) < 1e-6
    assert max_jerk(b) <= 100


def test_it_fails_if_there_is_no_way_or_another_step_is_obstructed(bench):
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([Grip(0.08), MoveJ(RIGHT, plan_around=True), MoveJ(RIGHT - 0.1 * PAN)])
    b.tick(60)
    drop_ball(b, RIGHT)
    code, message = b.finish(goal)
    assert code == Code.KEEP_OUT
    assert "planning a way around it failed: step 1: at the goal" in message

    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(H + PAN, plan_around=True), MoveJ(RIGHT)])
    b.tick(10)
    drop_ball(b, H)
    code, message = b.finish(goal)
    assert (code, "planning" in message) == (Code.KEEP_OUT, False)


def test_it_gives_up_on_an_obstacle_that_keeps_getting_in_its_way(bench):
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT, plan_around=True)])
    for _ in range(3 * MAX_REPLANS):
        b.tick()
        if not goal.done():
            drop_ball(b, goal.trajectory.position(0.55 * goal.trajectory.duration), 0.03)
    code, message = b.finish(goal)
    assert (code, f"planned again {MAX_REPLANS} times" in message) == (Code.KEEP_OUT, True)


def test_the_tilt_still_counts_from_the_start(bench):
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT, plan_around=True, max_tilt=0.1)])
    b.tick(30)
    drop_ball(b, H)
    assert b.finish(goal) == (Code.SUCCESS, ONCE)
    assert tilts(b.robot, np.array(b.commands)).max() <= 0.1


def test_it_goes_around_a_noisy_cloud_that_changes_all_the_time(bench):
    rng = np.random.default_rng(0)
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT, plan_around=True)])
    b.tick(30)
    while not goal.done():
        post = on_a_box((0.55, 0.0, 0.3), (0.2, 0.06, 0.6), 2000, rng)
        b.controller.set_cloud(post + rng.normal(0, 0.003, post.shape), stamp=b.controller.now())
        b.tick(2)
    assert goal.outcome == (Code.SUCCESS, ONCE)
    assert gaps_to_the_arm(post, b.commands[::2]).min() > 0.02
    assert max_jerk(b) <= 100


def test_a_robot_follows_the_detour(rig):
    ahead = 0.35 if rig.kind in ("stream", "unreported") else 1.2  # from rest, or without stopping
    goal = rig.under_way(MoveJ(START - 2.5 * PAN, plan_around=True))
    drop_ball(rig, rig.q - ahead * PAN)
    assert rig.finish(goal) == (Code.SUCCESS, ONCE)
    assert rig.measured[-1] == pytest.approx(START - 2.5 * PAN, abs=1e-3)


def test_a_slowed_move_speeds_up_when_its_limit_is_raised_again(bench):
    b = bench(initial_joints=LEFT)
    goal = b.controller.submit([MoveJ(RIGHT)])
    b.tick(40)
    b.set(max_joint_speed=0.6)
    b.tick(40)
    b.set(max_joint_speed=3.0)
    assert b.finish(goal) == (Code.SUCCESS, "arrived")
