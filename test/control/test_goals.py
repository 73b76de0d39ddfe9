"""Goals that meet other goals, cancels, overrides, setpoints and a failing planner."""

import contextlib
import gc

import numpy as np
import pytest
from support import Bench, H, distance, off_segment, pose, shifted

from ur5e_ik.control.sources.command_source import Tick
from ur5e_ik.planning import Code, MoveJ, MoveL
from ur5e_ik.planning.planner_process import PlannerProcess
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Reason

HOME = pose((0.4919, 0.1333, 0.4879))
FAR = shifted(HOME, (0, -0.5, 0))


def under_way(b, speed=0.25):
    goal = b.controller.submit([MoveL(FAR, speed=speed)])
    b.tick(25)
    return goal


def jerk(b, since):
    return abs(np.diff(b.commands[since:], 3, axis=0)).max() * 50**3


def on_line(b):
    return off_segment(b.tools()[:, :3, 3], HOME[:3, 3], FAR[:3, 3]).max() < 1e-4


@pytest.mark.parametrize("speed", [0.1, 1.0])
def test_cancel_and_stop_brake_on_the_line(bench, speed):
    for halt, code in (
        (lambda b, g: g.cancel(), Code.CANCELED),
        (lambda b, _: b.controller.stop(), Code.STOPPED),
    ):
        b = bench()
        goal = under_way(b, speed)
        halt(b, goal)
        assert b.status().state == Activity.STOPPING
        assert b.finish(goal, most=30)[0] == code
        assert b.speeds()[-1] == 0
        assert on_line(b)
        assert distance(b.tool, FAR) > 0.05


def test_the_override_slows_pauses_and_resumes_along_the_path(bench):
    b = bench()
    goal = under_way(b)
    b.set(speed_override=40)
    b.tick(20)
    assert b.speeds()[-1] == pytest.approx(0.1, rel=0.01)
    b.set(speed_override=0)
    b.tick(20)
    assert b.speeds()[-5:].max() == 0
    assert b.status()[:2] == (Activity.PAUSED, Reason.SPEED_OVERRIDE)
    b.set(speed_override=100)
    assert b.finish(goal)[0] == Code.SUCCESS
    assert on_line(b)
    assert jerk(b, 0) <= 100


def test_the_override_slows_tracking_too(bench):
    b = bench(speed_override=10)
    b.controller.set_pose(FAR)
    b.tick(50)
    assert b.speeds().max() == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize(("offset", "slowest"), [((0, -0.6, 0), 0.2), ((-0.2, -0.1, 0), 0.1), ((0, -0.3, -0.2), 0.15)])
def test_a_new_goal_bends_the_motion_and_does_not_stop_it(bench, offset, slowest):
    b = bench()
    old, target = under_way(b), shifted(HOME, offset)
    assert b.move(MoveL(target))[0] == Code.SUCCESS
    assert old.outcome[0] == Code.PREEMPTED
    assert b.tool == pytest.approx(target, abs=1e-8)
    assert b.speeds()[25:-15].min() > slowest
    assert jerk(b, 0) <= 100


@pytest.mark.parametrize("target", [(2.0, 0.0, 0.5), (490.0, 130.0, 500.0)], ids=["too far", "in mm"])
def test_a_refused_takeover_leaves_no_workcell_to_the_garbage_collector(bench, target):
    """A full collection may be minutes away, and each workcell may hold a cloud of its own."""
    b = bench()
    b.controller.submit([MoveL(FAR)])
    b.tick(20)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert b.move(MoveL(pose(target))).code == Code.UNREACHABLE
        gc.collect()
        assert not any(isinstance(each, Workcell) for each in gc.get_referents(*gc.garbage))
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


def test_a_goal_takes_over_from_tracking_and_the_setpoint_never_comes_back(bench):
    b = bench(max_tcp_speed=0.4)
    b.controller.set_pose(FAR)
    b.tick(20)
    goal = b.controller.submit([MoveL(shifted(HOME, (0.1, -0.4, 0)))])
    assert not b.controller.takes_setpoints
    assert b.finish(goal)[0] == Code.SUCCESS
    assert b.speeds()[20:-15].min() > 0.15
    b.tick(30)
    assert distance(b.tool, shifted(HOME, (0.1, -0.4, 0))) < 1e-8
    assert b.controller.takes_setpoints


def test_a_refused_goal_leaves_the_running_move_alone(bench):
    disturbed, undisturbed = bench(), bench()
    goals = under_way(disturbed), under_way(undisturbed)
    assert disturbed.move(MoveL(pose((2, 0, 0.5))))[0] == Code.UNREACHABLE
    assert disturbed.move(MoveJ(H), dry_run=True)[0] == Code.SUCCESS
    assert disturbed.finish(goals[0]) == undisturbed.finish(goals[1])
    assert np.array_equal(disturbed.commands, undisturbed.commands)


@pytest.mark.parametrize(("dry_run", "most"), [(False, 5), (True, 16)])
def test_a_burst_of_goals_pushes_out_the_oldest(bench, dry_run, most):
    b = bench()
    goals = [b.controller.submit([MoveJ(H + 0.01 * k)], dry_run) for k in range(20)]
    assert {goal.outcome for goal in goals[:-most]} == {
        (Code.PREEMPTED, f"{most} newer goals came before it was planned")
    }
    assert all(goal.outcome is None for goal in goals[-most:])
    assert b.finish(goals[-1])[0] == Code.SUCCESS
    assert b.commands[-1] == pytest.approx(H if dry_run else H + 0.19)


def test_a_new_goal_replaces_a_paused_one_from_where_the_arm_stands(bench):
    b = bench()
    old = under_way(b)
    b.set(speed_override=0)
    b.tick(25)
    paused_at, new = b.tool, b.controller.submit([MoveL(HOME)])
    b.tick(5)
    b.set(speed_override=100)
    assert b.finish(new)[0] == Code.SUCCESS
    assert old.outcome[0] == Code.PREEMPTED
    assert b.tools()[:, 1, 3].min() == pytest.approx(paused_at[1, 3])


def test_a_late_plan_is_made_again(bench):
    b = bench()
    under_way(b)
    goal = b.controller.submit([MoveL(HOME)])
    for _ in range(10):  # ticks pass, and the plan is not collected
        b.commands.append(b.controller._executor.step(Tick(1.0, True)).joints)
    assert b.finish(goal)[0] == Code.SUCCESS
    assert goal._goal.replans == 1
    assert jerk(b, 0) <= 100


def test_a_worker_that_dies_fails_its_goal_and_is_replaced():
    with contextlib.closing(PlannerProcess()) as plan_runner:
        b = Bench(plan_runner=plan_runner)
        running = b.controller.submit([MoveL(FAR)])
        running._goal.job.wait(60)
        b.tick(25)
        doomed = b.controller.submit([MoveL(shifted(HOME, (0, 0.1 * (k % 2), 0))) for k in range(1000)])
        assert not doomed._goal.job._done.wait(0.05)
        plan_runner._process.kill()
        assert doomed._goal.job._done.wait(60)
        code, message = b.finish(doomed)
        assert code == Code.PLANNER_FAILED
        assert "died" in message
        assert b.finish(running)[0] == Code.SUCCESS
        home = b.controller.submit([MoveJ(H)])
        home._goal.job.wait(60)
        assert b.finish(home)[0] == Code.SUCCESS
        b.check()


@pytest.mark.parametrize("seed", range(12))
def test_promises_hold_over_random_setpoints_goals_and_planes(bench, arm, seed):
    rng = np.random.default_rng(seed)
    normals = rng.normal(size=(3, 3))
    reach = (arm.joint_centres(H) @ normals.T).max(axis=0) + rng.uniform(-0.02, 0.4, 3)
    planes = {f"p{k}": [*normals[k].tolist(), -float(reach[k])] for k in range(3)}
    b = bench(keep_out_planes=planes, max_joint_acceleration=rng.uniform(2, 10, 6), max_tcp_speed=rng.uniform(0.3, 2))
    goals = []
    for _ in range(40):
        target, choice = shifted(HOME, rng.normal(0, 0.25, 3), rng.normal(0, 0.5, 3)), rng.integers(7)
        if choice < 3:
            move = [MoveJ(H + rng.normal(0, 0.6, 6), speed=3, acceleration=9), MoveJ(target), MoveL(target, speed=1)]
            goals.append(b.controller.submit([move[choice]]))
        elif choice == 3:
            b.controller.stop()
        elif b.controller.takes_setpoints:
            b.controller.set_pose(target) if choice < 6 else b.controller.set_pose(target[:3, 3])
        b.tick(rng.integers(1, 60))
    outcomes = [b.finish(goal) for goal in goals]
    assert not [message for code, message in outcomes if code == Code.PLANNER_FAILED or "governor" in message]
    assert np.ptp(b.commands, axis=0).max() > 0.5
