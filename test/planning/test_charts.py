import itertools

import numpy as np
import pytest
from carries import BETWEEN, MOUNTS, tilt_of, two_arms, upright_problems
from oracle import Oracle, to_segments, xyz_rpy
from problems import GRIPPER, WALL, Capsules, length, resampled
from support import SEVEN, UR5E, H, assert_derivative, pose, shifted

from ur5e_ik import ConfigError, InputError, Robot
from ur5e_ik.planning import (
    Chart,
    Code,
    DifferentiableIK,
    MoveError,
    MoveJ,
    MoveL,
    Scene,
    TwoArms,
    Upright,
    choose_grasp,
    find_path,
    grow_region,
    optimise_path,
)

LEFT, RIGHT = H + np.array([0.5, 0, 0, 0, 0, 0]), H - np.array([1.1, 0, 0, 0, 0, 0])
WORLD = {"keep_out_boxes": WALL, "link_capsules": GRIPPER}


def test_the_upright_charts_coordinates_and_derivative(arm):
    chart = Upright(arm, H + 0.2, 0.3)
    for y in np.array([0.4, 0.2, 0.4, 0, 0, 0]) + np.random.default_rng(0).uniform(-1, 1, (5, 6)) * (
        0.1,
        0.1,
        0.1,
        3,
        0.2,
        0.2,
    ):
        assert chart.coordinates(chart.joints(y)) == pytest.approx(y, abs=1e-9)
        assert tilt_of(arm.fk_batch([H + 0.2, chart.joints(y)]))[1] == pytest.approx(np.hypot(*y[4:]))
        assert_derivative(chart, y)


@pytest.mark.parametrize("degrees", [[45, -45, 90, -90, 180, -135], [0, -90, 90, 0, 0, 90]])
def test_a_path_starts_at_the_charts_own_joints_at_a_wrist_singularity(arm, degrees):
    q = np.radians(degrees)
    turned = q + np.array([0.1, 0, 0, 0, 0, 0])
    chart = Upright(arm, q, 0.05)
    y = chart.coordinates(q)
    assert find_path(Scene(arm), chart, y, y, near=q).joints[0] == pytest.approx(q, abs=1e-6)
    assert np.cos(chart.joints(chart.coordinates(turned)) - turned) == pytest.approx(np.ones(6))
    with pytest.raises(InputError, match="near to a singularity"):
        chart.coordinates(q + np.array([0, 0, 0, 0, 0, 0.3]))


def test_a_follower_may_start_at_its_wrist_singularity(arm):
    follower = np.radians([0, -90, 90, 0, 0, 90])
    arms = TwoArms([arm, arm], [np.zeros(6), [0, 2, 0, 0, 0, 0]], [H, follower])
    assert arms.joints(arms.coordinates(np.r_[H, follower]))[6:] == pytest.approx(follower, abs=1e-6)


def test_the_ends_of_a_path_get_whole_turns_that_are_within_the_limits(arm):
    start, goal = (np.r_[pan, H[1:]] for pan in (6.0, 0.3))  # the nearest turn of the goal is beyond 2 pi
    chart = Upright(arm, start, 0.05)
    path = find_path(Scene(arm), chart, chart.coordinates(start), chart.coordinates(goal), near=start + 3)
    assert path.joints[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-6)


def test_an_end_that_tilts_too_far_is_told_so(arm):
    chart = Upright(arm, H, 0.05)
    tipped = H + np.array([0, 0, 0, 0.2, 0, 0])
    with pytest.raises(MoveError, match=r"the goal .* tilts the tool by 0.2 rad, and max_tilt is 0.05"):
        find_path(Scene(arm), chart, chart.coordinates(H), chart.coordinates(tipped))


@pytest.mark.parametrize("most", [0.002, 0.1])
def test_carries_keep_their_tilt_at_every_tick(bench, arm, most):
    for start, goal in itertools.islice(upright_problems(Scene(arm, **WORLD), np.random.default_rng(3)), 2):
        b = bench(initial_joints=start, keep_out_planes={"floor": False}, **WORLD)
        assert b.move(MoveJ(goal, max_tilt=most)) == (Code.SUCCESS, "arrived")
        assert b.q == pytest.approx(goal, abs=1e-9)
        assert tilt_of(b.tools()).max() <= most
        assert Capsules(b.commands).to_boxes(WALL).min() > 0.005 - 1e-7


def test_the_can_goes_round_a_wall_through_the_wrist_singularity(bench):
    lifted = [0.0172, -1.0, 1.3, -0.3, 0.0172, 0]
    b = bench("lab", initial_joints=lifted, keep_out_boxes={"wall": [0.75, -0.55, 0.9, 0.5, 0.02, 0.6]})
    assert b.move(MoveJ([1.5, -1.0, 1.3, -0.3, -0.4, 0], max_tilt=0.05)) == (Code.SUCCESS, "arrived")
    assert tilt_of(b.tools()).max() <= 0.05
    assert abs(np.array(b.commands)[:, 5]).max() < 1.6


def test_any_arm_can_carry_upright(bench):
    b = bench(urdf=SEVEN, initial_joints=[0.8, 0.6, 0, -1.5, 0, 2, 0], keep_out_boxes=WALL)
    assert b.move(MoveJ([-0.8, 0.6, 0, -1.5, 0, 2, 0], max_tilt=0.03))[0] == Code.SUCCESS
    assert tilt_of(b.tools()).max() <= 0.03


def test_a_carry_is_mixed_with_no_other_motion_and_a_tipped_goal_is_refused(bench):
    b = bench(initial_joints=LEFT, **WORLD)
    assert "tilts the tool by 0.3 rad" in b.move(MoveJ(shifted(b.tool, turn=(0.3, 0, 0)), max_tilt=0.1))[1]
    b.controller.submit([MoveL(shifted(b.tool, (0, 0, 0.3)))])
    b.tick(20)
    tipped = shifted(b.robot.fk(RIGHT), (0, -0.05, 0), (0.5, 0, 0))
    goal = b.controller.submit([MoveJ(RIGHT, max_tilt=0.01, blend_radius=0.1), MoveJ(tipped)])
    while goal.step == 0:
        assert goal.outcome is None
        b.tick()
    assert tilt_of(b.tools()[:-1]).max() <= 0.01
    assert b.finish(goal)[0] == Code.SUCCESS


class Level(Chart):
    """A user's own: the tool points down, by two joints that follow the others."""

    lower, upper = np.array([-3, -3, -3]), np.array([3, 0, 3])
    MATRIX = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, -1, -1], [0, 0, 0], [0, 0, 0]], float)

    def joints(self, y):
        return self.MATRIX @ y - np.array([0, 0, 0, np.pi / 2, np.pi / 2, 0])

    def derivative(self, y):
        return self.MATRIX


@pytest.mark.parametrize("solver", ["line_search", "trust_region"])
@pytest.mark.parametrize("is_shipped", [True, False])
def test_the_planner_and_the_optimiser_work_on_any_chart(arm, is_shipped, solver):
    scene, chart = Scene(arm, **WORLD), Upright(arm, LEFT, 0.05) if is_shipped else Level()
    start, goal = (chart.coordinates(q) if is_shipped else q[:3] for q in (LEFT, RIGHT))
    found = find_path(scene, chart, start, goal)
    best = optimise_path(scene, chart, found, solver=solver)
    assert length(best.joints) < length(found.joints)
    for path in (found, best):
        assert path.joints[[0, -1]] == pytest.approx(np.array([LEFT, RIGHT]), abs=1e-6)
        assert tilt_of(arm.fk_batch(path.joints)).max() <= (0.05 if is_shipped else 1e-7)
        assert Capsules(resampled(path.joints)).to_boxes(WALL).min() > 0.0048
    with pytest.raises(MoveError, match="goal is outside the chart's domain"):
        find_path(scene, chart, start, goal + 5)


@pytest.mark.parametrize("optimise", [False, True])
def test_two_arms_carry_a_box_over_a_hurdle(arm, optimise):
    arms, first = two_arms(arm, keep_out_boxes=BETWEEN)
    assert_derivative(arms, first[:6] + 0.05)
    goal = shifted(arms.leader.fk(first[:6]), (-0.7, 0, 0))
    times, positions, velocities = arms.plan(goal, optimise=optimise)
    halves = np.split(positions, 2, axis=1)
    hands = [xyz_rpy(mount) @ Oracle(UR5E).fk(arm.joint_names, q) for mount, q in zip(MOUNTS, halves, strict=True)]
    assert positions[0] == pytest.approx(first)
    assert hands[0][-1] == pytest.approx(goal, abs=1e-8)
    assert np.ptp(np.linalg.solve(*hands), axis=0).max() < 1e-9
    assert abs(np.gradient(positions, times, axis=0) - velocities).max() < 0.03
    assert abs(np.diff(positions, 2, axis=0)).max() * 2500 < 5

    box = {"tool0": [0, 0, 0.08, 0.34, 0, 0.08, 0.06]}
    leader, follower = Capsules(halves[0], box, mount=MOUNTS[0]), Capsules(halves[1], {}, mount=MOUNTS[1])
    assert min(leader.to_boxes(BETWEEN).min(), follower.to_boxes(BETWEEN).min()) > 0.005
    for (link, _, ends, radius), (other, _, others, size) in itertools.product(leader.each, follower.each):
        assert (link, other) == ("tool0", "wrist_3_link") or to_segments(ends, others, 0.2).min() > radius + size


def test_two_arms_know_of_each_other_and_of_their_grip(arm):
    arms, first = two_arms(arm)
    touching = np.r_[first[:6], arm.ik_nearest(pose((0.35, 0.78, 0.25)), first[6:])]
    assert "follower/" in arms.scene.violation(touching)
    assert "leader/" in arms.scene.violation(touching)
    with pytest.raises(InputError, match="hands are not as they were"):
        arms.plan(first[:6], touching)
    with pytest.raises(MoveError, match="goal is outside"):
        arms.plan([1.57, *first[1:6]])
    assert len(arms.plan(first[:6]).times) == 1


def test_mistakes_raise_our_errors(arm):
    scene, chart = Scene(arm), Upright(arm, LEFT, 0.05)
    ends = chart.coordinates(LEFT), chart.coordinates(RIGHT)
    path, ball = find_path(scene, chart, *ends, planning_time=0), {"ball": [*arm.fk(LEFT)[:3, 3], 0.1]}
    for mistake in [
        lambda: optimise_path(Scene(arm, keep_out_spheres=ball), chart, path),
        lambda: optimise_path(scene, chart, path.joints),
        lambda: chart.coordinates(-LEFT),
        lambda: Upright(arm, LEFT, None),
        lambda: Upright(scene, LEFT, 0.05),
        lambda: DifferentiableIK(scene, arm.branch_of(LEFT)),
        lambda: TwoArms([arm, arm], None, [LEFT, LEFT]),
        lambda: find_path(arm, chart, *ends),
        lambda: find_path(scene, None, *ends),
        lambda: optimise_path(scene, None, path),
        lambda: choose_grasp(scene, np.eye(4), LEFT),
        lambda: find_path(scene, chart, *ends, seed=-1),
        lambda: find_path(scene, chart, *ends, planning_time=np.nan),
        lambda: Scene(arm, held_objects={"forearm_link": [0.1] * 7}),
    ]:
        with pytest.raises((InputError, MoveError, ConfigError)):
            mistake()


def test_a_chart_is_refused_in_the_scene_of_a_robot_with_fewer_joints(arm):
    chart = Upright(arm, LEFT, 0.05)
    shorter = Scene(Robot.from_urdf(UR5E, tip="wrist_1_link"))
    with pytest.raises(InputError, match="the chart has 6 joints, and the scene's robot 4"):
        grow_region(shorter, chart.coordinates(LEFT), chart, near=LEFT[:4])
