import itertools

import numpy as np
import pytest
from problems import GRIPPER, SHELVES, WALL, Capsules, blocked_pairs, resampled
from support import SEVEN, H, angle, distance, pose

from ur5e_ik import Robot
from ur5e_ik.planning import Code, MoveError, MoveJ, Planner, Scene, State
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import workcell_of

LEFT, RIGHT = H + np.array([0.5, 0, 0, 0, 0, 0]), H - np.array([1.1, 0, 0, 0, 0, 0])
UNDER_THE_TABLE = np.array([0.5, 4.7, 0, 0, 0, 0])  # the upper arm would have to pass through the base


@pytest.mark.parametrize("boxes", [WALL, SHELVES])
def test_detours_are_clear_and_play_to_their_goals(bench, arm, boxes):
    scene = Scene(arm, keep_out_boxes=boxes, link_capsules=GRIPPER)
    for start, goal in itertools.islice(blocked_pairs(scene, np.random.default_rng(0)), 4):
        b = bench(keep_out_boxes=boxes, link_capsules=GRIPPER, initial_joints=start, keep_out_planes={"floor": False})
        assert "set plan_around" in b.move(MoveJ(goal))[1]
        assert b.move(MoveJ(goal, plan_around=True)) == (Code.SUCCESS, "arrived")
        assert b.q == pytest.approx(goal, abs=1e-9)
        placed = Capsules(resampled(b.commands))
        assert placed.to_boxes(boxes).min() > 0.0048
        assert placed.to_each_other().min() > -2e-4
        assert abs(np.diff(b.commands, 3, axis=0)).max() * 50**3 <= 100


def test_a_detour_does_not_stop_on_the_way_and_is_reproducible(bench):
    runs = []
    for seed in (1, 1, 2):
        b = bench(keep_out_boxes=WALL, initial_joints=LEFT)
        assert b.move(MoveJ(RIGHT, plan_around=True, seed=seed))[0] == Code.SUCCESS
        runs.append(np.array(b.commands))
        assert np.linalg.norm(np.diff(runs[-1], axis=0), axis=1)[20:-20].min() * 50 > 0.2
        assert len(runs[-1]) < 200
    assert runs[0].tobytes() == runs[1].tobytes() != runs[2].tobytes()


def test_a_clear_line_is_left_alone(bench):
    plain, free = bench(), bench()
    plain.move(MoveJ(LEFT))
    free.move(MoveJ(LEFT, plan_around=True))
    assert np.array_equal(plain.commands, free.commands)


def test_a_pose_is_reached_on_another_branch_when_the_nearest_is_shut_off(bench, arm):
    target = arm.fk(RIGHT)
    beside_the_elbow = arm.fk(RIGHT, "forearm_link") @ (0, 0, 0.2, 1)
    b = bench(
        keep_out_spheres={"ball": [*beside_the_elbow[:3], 0.02]}, keep_out_boxes=WALL, initial_joints=[1.2, *H[1:]]
    )
    assert b.move(MoveJ(target, plan_around=True)) == (Code.SUCCESS, "arrived")
    assert max(distance(b.tool, target), angle(b.tool, target)) < 1e-8
    assert arm.branch_of(b.q) != arm.branch_of(RIGHT)


def test_a_detour_can_start_from_where_tracking_was_stopped(bench):
    b = bench(keep_out_boxes=WALL, initial_joints=LEFT, link_capsules=GRIPPER)
    for height in (0.3, 0.1, 0.45):
        b.controller.set_pose(pose((0.5, -0.3, height)))
        b.settle()
        assert "held back" in b.status().message
        assert b.move(MoveJ(RIGHT, plan_around=True))[0] == Code.SUCCESS
        assert b.move(MoveJ(LEFT, plan_around=True))[0] == Code.SUCCESS


@pytest.mark.parametrize("max_tilt", [0.0, 0.1])
def test_a_detour_backs_out_of_a_margin_first(bench, arm, max_tilt):
    scene = Scene(arm, keep_out_boxes=WALL)
    b = bench(keep_out_boxes=WALL, initial_joints=next(q for q in np.linspace(LEFT, H) if scene.clearance(q) < -0.003))
    assert "too close to the keep-out box 'wall'" in b.status().message
    assert b.move(MoveJ(RIGHT, plan_around=True, max_tilt=max_tilt)) == (Code.SUCCESS, "arrived")
    gaps = Capsules(b.commands, {}).to_boxes(WALL) - 0.005
    assert (gaps >= np.minimum(np.maximum.accumulate(gaps, axis=1), 0) - 1e-6).all()


def test_a_detour_from_beyond_a_joint_limit_is_refused_for_that(bench):
    b = bench(keep_out_boxes=WALL, initial_joints=[*LEFT[:5], 2 * np.pi + 0.01])
    code, message = b.move(MoveJ(RIGHT, plan_around=True))
    assert code == Code.JOINT_LIMIT
    assert "at the start, wrist_3_joint is 0.01 past its upper limit" in message


def test_a_detour_takes_over_from_a_moving_arm(bench):
    b = bench(keep_out_boxes=WALL, initial_joints=LEFT)
    b.controller.submit([MoveJ(LEFT + np.array([1, 0, 0, 0, 0, 0]))])
    b.tick(25)
    assert b.move(MoveJ(RIGHT, plan_around=True))[0] == Code.SUCCESS
    assert Capsules(b.commands, {}).to_boxes(WALL).min() > 0.005 - 1e-7


def test_any_arm_can_plan_around():
    robot = Robot.from_urdf(SEVEN)
    start, goal = np.array([[turn, 0.6, 0, -1.5, 0, 2, 0] for turn in (0.8, -0.8)])
    scene = Scene(robot, keep_out_boxes=WALL)
    trajectory = plan(workcell_of(scene), State(start), [MoveJ(robot.fk(goal), plan_around=True)])
    rows = [trajectory.position(t) for t in np.linspace(0, trajectory.duration, 2000)]
    assert min(map(scene.clearance, rows)) > 0
    assert distance(robot.fk(rows[-1]), robot.fk(goal)) < 1e-7


def test_refusals(bench):
    b = bench(keep_out_boxes=WALL, initial_joints=LEFT, keep_out_planes={"floor": False})
    code, message = b.move(MoveJ(H - np.array([0.27, 0, 0, 0, 0, 0]), plan_around=True))
    assert code == Code.KEEP_OUT
    assert message.startswith("at the goal")
    code, message = b.move(MoveJ(UNDER_THE_TABLE, plan_around=True, planning_time=0.2))
    assert (code, "within 0.2 s" in message) == (Code.NO_PATH, True)
    assert b.move(MoveJ(RIGHT, plan_around=True, planning_time=-1))[0] == Code.INVALID_GOAL
    assert np.array_equal(b.q, LEFT)


def test_a_search_can_be_canceled(arm):
    with Planner(arm, keep_out_boxes=WALL) as planner:
        planner.submit(LEFT, MoveJ(LEFT)).wait(30)
        hopeless = planner.submit(LEFT, MoveJ(UNDER_THE_TABLE, plan_around=True, planning_time=50))
        with pytest.raises(TimeoutError):
            hopeless.wait(0.2)
        assert hopeless.cancel()
        with pytest.raises(MoveError, match="canceled"):
            hopeless.wait(0)
        assert planner.submit(LEFT, MoveJ(RIGHT, plan_around=True)).wait(30).duration > 0
