"""Process paths, chains of short blended moves, `linear_speed_only` and `turn_with_arc`."""

import re

import arms
import numpy as np
import pytest
from process_paths import cruise_speeds, divided, ellipse, off_ellipse, off_polyline, rectangle
from rig import Rig
from support import ROOT, H, angle, distance, pose, shifted

from ur5e_ik import Code
from ur5e_ik.cli.main import main
from ur5e_ik.motion.moves import MovePath
from ur5e_ik.planning import MoveC, MoveL, State
from ur5e_ik.planning.pipeline import plan

ARRIVED = (Code.SUCCESS, "arrived")
TICK = 0.02
TOLERANCE = 2e-4


def positions(b):
    return b.tools()[:, :3, 3]


def planned(b, *moves, period=0.01):
    """The trajectory, and the tool's poses along it."""
    trajectory = plan(b.controller.workcell, State(b.q), moves)
    times = np.arange(0, trajectory.duration + period, period)
    return trajectory, b.robot.fk_batch([trajectory.position(t) for t in times])


def chain(points, radius):
    return [MoveL(pose(point), speed=0.2, blend_radius=radius) for point in points[1:]]


@pytest.mark.parametrize("count", [200, 10_000])
def test_a_rounded_ellipse_is_followed_at_its_speed(bench, count):
    b = bench()
    start = b.tool
    assert b.move(MovePath(ellipse(start[:3, 3], count), speed=0.2)) == ARRIVED
    assert cruise_speeds(positions(b), TICK) == pytest.approx(0.2, rel=0.02)
    assert off_ellipse(positions(b), start[:3, 3]).max() < TOLERANCE
    assert b.tool == pytest.approx(start, abs=1e-8)


def test_the_robot_gets_the_ellipse_at_its_speed():
    rig = Rig("stream")
    rig.tick(10)
    start = rig.robot.fk(rig.q)[:3, 3]
    assert rig.move(MovePath(ellipse(start), speed=0.2)) == ARRIVED
    reached = rig.robot.fk_batch(rig.hardware)[:, :3, 3]
    assert cruise_speeds(reached, 0.002) == pytest.approx(0.2, rel=0.02)
    assert off_ellipse(reached, start).max() < TOLERANCE


@pytest.mark.parametrize("per_side", [1, 100])
@pytest.mark.parametrize("tolerance", [TOLERANCE, 0.005])
def test_a_rectangle_never_swings_wide_and_its_corners_are_reported(bench, per_side, tolerance):
    b = bench()
    points = rectangle(b.tool[:3, 3], per_side)
    code, message = b.move(MovePath(points, speed=0.2, tolerance=tolerance))
    speeds = cruise_speeds(positions(b), TICK)
    assert code == Code.SUCCESS
    assert off_polyline(positions(b), points).max() < tolerance
    assert off_polyline(points, positions(b)).max() < tolerance
    assert np.percentile(speeds, 75) == pytest.approx(0.2, rel=0.02)
    if tolerance == TOLERANCE:
        assert message.endswith(f"sharp corner, at poses {per_side}, {2 * per_side}, {3 * per_side}")
    else:
        slowest, index = re.search(r"3 places, at worst with (\d+) mm/s near pose (\d+) \(a corner", message).groups()
        assert float(slowest) == pytest.approx(1000 * speeds.min(), rel=0.05)
        assert min(abs(int(index) - per_side * np.arange(1, 4))) <= 0.03 * per_side


@pytest.mark.parametrize("seed", range(8))
def test_rough_paths_stay_within_their_tolerance(bench, seed):
    """Uneven spacing, repeats, corners of every angle and reversals."""
    b = bench()
    rng = np.random.default_rng(seed)
    steps = rng.normal((0, -1, 0), 1, (20, 3)) * rng.choice([0, 1e-5, 3e-4, 0.003, 0.02], (20, 1))
    steps[10] = -steps[9]
    points = b.tool[:3, 3] + np.cumsum([np.zeros(3), *steps], axis=0)
    tolerance = [5e-5, TOLERANCE, 0.002][seed % 3]
    _, poses = planned(b, MovePath(points, tolerance=tolerance), period=0.004)
    assert off_polyline(poses[:, :3, 3], points).max() < tolerance
    assert off_polyline(points, poses[:, :3, 3]).max() < tolerance


def test_the_tool_goes_to_the_first_pose_in_its_frame_and_stops(bench):
    b = bench()
    start = b.tool[:3, 3]
    frame = shifted(np.eye(4), start + np.array([0, -0.1, 0]), (0, 0, -np.pi / 2))
    assert b.move(MovePath([(0, 0, 0), (0, 0, 0), (0.1, 0, 0)], frame=frame)) == ARRIVED
    assert off_polyline(positions(b), start + np.array([(0, 0, 0), (0, -0.2, 0)])).max() < 1e-5
    assert cruise_speeds(positions(b), TICK).min() < 0.01
    assert b.move(MovePath([b.tool, b.tool])) == ARRIVED


def test_a_path_blends_with_its_neighbours(bench):
    b = bench()
    points = b.tool[:3, 3] + np.array([(0, -0.1, 0), (0, -0.2, 0), (-0.1, -0.2, 0)])
    steps = [MoveL(pose(points[0]), blend_radius=0.02), MovePath(points[:2], blend_radius=0.02), MoveL(pose(points[2]))]
    trajectory, poses = planned(b, *steps)
    assert cruise_speeds(poses[:, :3, 3], 0.01).min() > 0.1
    assert len(trajectory.step_ends) == 3
    assert 0 < trajectory.step_ends[0] < trajectory.step_ends[1] < trajectory.duration


def test_orientations_are_interpolated_and_do_not_slow_the_tool_point(bench):
    b = bench()
    start = b.tool
    turn = np.array([0.3, 0, 2.5])
    shares = [0, 0.1, 0.7, 1]
    assert b.move(MovePath([shifted(start, (0, -0.3 * u, 0), u * turn) for u in shares], speed=0.15)) == ARRIVED
    assert cruise_speeds(positions(b), TICK) == pytest.approx(0.15, rel=0.02)
    for tool in b.tools()[::5]:
        assert angle(tool, shifted(start, turn=turn * distance(tool, start) / 0.3)) < 0.01


def test_a_whole_turn_in_place(bench):
    b = bench()
    start = b.tool
    code, message = b.move(MovePath([shifted(start, turn=(0, 0, turn)) for turn in np.linspace(0, 6, 5)]))
    assert code == Code.SUCCESS
    assert "the tool turns fast" in message
    assert "wrist_3_joint" in message
    assert distance(b.tools(), start).max() < 1e-5
    assert b.q[5] == pytest.approx(-6)


@pytest.mark.parametrize("option", [None, "keep_orientation", "free_orientation", "free_spin"])
@pytest.mark.parametrize("arm", [{}, arms.FIVE_JOINTS, arms.SEVEN_JOINTS], ids=["six", "five", "seven"])
def test_any_arm_with_any_freedom(bench, arm, option):
    b = bench(**arm)
    start = b.tool
    points = start[:3, 3] + 0.4 * ellipse(np.zeros(3), 60, None)
    turns = np.linspace(0, 1, len(points))[:, None] * (0.2, 0, 0)
    poses = [shifted(start, point - start[:3, 3], turn) for point, turn in zip(points, turns, strict=True)]
    trajectory, reached = planned(b, MovePath(poses, speed=0.05, **({option: True} if option else {})))
    assert off_polyline(reached[:, :3, 3], points).max() < TOLERANCE
    assert cruise_speeds(reached[:, :3, 3], 0.01) == pytest.approx(0.05, rel=0.02)
    if arm is arms.FIVE_JOINTS:
        assert option is not None or "too few joints" in trajectory.remarks[0]
    elif option == "free_spin":
        assert reached[-1, :3, 2] == pytest.approx(poses[-1][:3, 2], abs=1e-6)
    elif option != "free_orientation":
        assert angle(reached[-1], start if option else poses[-1]) < 1e-6


@pytest.mark.parametrize(
    ("values", "speed", "cause"),
    [
        ({"max_tcp_speed": 0.1}, 0.2, "max_tcp_speed"),
        ({"max_joint_speed": [3, 3, 0.3, 3, 3, 3]}, 0.2, "the speed limit of elbow_joint"),
        ({}, 0.6, "a corner or a tight bend, at the acceleration limit"),
    ],
)
def test_the_result_says_how_slow_it_gets_and_why(bench, values, speed, cause):
    b = bench(**values)
    trajectory, poses = planned(b, MovePath(ellipse(b.tool[:3, 3]), speed=speed, acceleration=5))
    (remark,) = trajectory.remarks
    assert cause in remark
    slowest = float(re.search(r"with (\d+) mm/s", remark)[1])
    assert slowest == pytest.approx(1000 * cruise_speeds(poses[:, :3, 3], 0.01).min(), rel=0.05)


def test_a_singularity_is_named_when_it_slows_the_path(bench):
    b = bench(initial_joints=[*H[:3], -1.0, -0.05, 0.0])  # the wrist is all but straight
    trajectory, _ = planned(b, MovePath([b.tool, shifted(b.tool, (0, 0.1, 0))]))
    assert "singularity" in trajectory.remarks[0]


def test_refusals_name_the_pose_and_come_before_any_motion(bench):
    b = bench(keep_out_spheres={"ball": [0.49, -0.25, 0.49, 0.02]})
    start = b.tool[:3, 3]
    along_y = divided(start + np.array([(0, 0, 0), (0, -0.5, 0)]), 50)
    outward = np.r_[divided(start + np.array([(0, 0, 0), (0.1, 0, 0)]), 6), [(1.5, 0.13, 0.49)]]
    jitter = start + np.random.default_rng(0).normal(0, 0.005, (3000, 3))
    for points, code, words in [
        (along_y, Code.KEEP_OUT, r"near pose [23]\d, .* would hit .*ball"),
        (outward, Code.UNREACHABLE, "leaves the arm's reach before pose 7"),
        (outward[::-1], Code.UNREACHABLE, "on the way to pose 0"),
        (1000 * along_y, Code.UNREACHABLE, "looks like millimetres"),
        (jitter, Code.INVALID_GOAL, "too rough for a tolerance of 0.2 mm"),
    ]:
        outcome = b.move(MovePath(points))
        assert outcome[0] == code
        assert re.search(words, outcome[1]), outcome
    assert b.q == pytest.approx(H)


def test_a_chain_of_short_lines_holds_its_speed(bench):
    b = bench()
    start = b.tool[:3, 3]
    assert b.move(*chain(ellipse(start), 0.002))[0] == Code.SUCCESS
    assert cruise_speeds(positions(b), TICK) == pytest.approx(0.2, rel=0.02)
    assert off_ellipse(positions(b), start).max() < TOLERANCE


@pytest.mark.parametrize("radius", [0.0002, 0.005])
def test_collinear_points_are_one_line(bench, radius):
    b = bench()
    ends = b.tool[:3, 3] + np.array([(0, 0, 0), (0, -0.4, 0)])
    trajectory, poses = planned(b, *chain(divided(ends, 200), radius))
    assert trajectory.duration == pytest.approx(planned(b, *chain(ends, 0))[0].duration, rel=0.01)
    assert off_polyline(poses[:, :3, 3], ends).max() < 1e-5


@pytest.mark.parametrize("radius", [0.0005, 0.002])
def test_a_chain_leaves_its_lines_only_within_the_radius(bench, radius):
    b = bench()
    steps = np.random.default_rng(1).normal((0, -0.008, 0), 0.001, (20, 3))
    points = b.tool[:3, 3] + np.cumsum([np.zeros(3), *steps], axis=0)
    reached = planned(b, *chain(points, radius), period=0.004)[1][:, :3, 3]
    is_outside = np.linalg.norm(reached[:, None] - points, axis=2).min(axis=1) > radius
    assert off_polyline(reached[is_outside], points).max() < 1e-5


def test_one_slow_move_in_a_chain_keeps_its_own_speed(bench):
    b = bench()
    points = divided(b.tool[:3, 3] + np.array([(0, 0, 0), (0, -0.2, 0)]), 20)
    steps = chain(points, 0.002)
    steps[10] = MoveL(pose(points[11]), speed=0.03, blend_radius=0.002)
    assert cruise_speeds(planned(b, *steps)[1][:, :3, 3], 0.01).min() == pytest.approx(0.03, rel=0.02)


def test_linear_speed_only_leaves_a_turn_to_the_joints(bench):
    b = bench()
    goal = shifted(b.tool, (0, -0.2, 0), (0, 0, 2.0))
    assert cruise_speeds(planned(b, MoveL(goal, speed=0.1))[1][:, :3, 3], 0.01).max() < 0.05
    assert b.move(MoveL(goal, speed=0.1, linear_speed_only=True)) == ARRIVED
    assert cruise_speeds(positions(b), TICK) == pytest.approx(0.1, rel=0.02)
    assert b.move(MoveL(shifted(goal, turn=(0, 0, -3.0)), speed=0.001, linear_speed_only=True)) == ARRIVED
    assert abs(np.diff(b.commands, axis=0)).max() / TICK == pytest.approx(np.pi, rel=0.02)


@pytest.mark.parametrize("side", [1, -1])
def test_turn_with_arc_keeps_the_tool_facing_the_centre(bench, side):
    b = bench()
    start = b.tool
    centre = start[:3, 3] - (0.05, 0, 0)
    via = centre - (0.05, 0, 0)
    end = centre - (0, side * 0.05, 0)  # three quarters of the way round
    assert b.move(MoveC(via, pose(end), turn_with_arc=True, linear_speed_only=True, speed=0.08)) == ARRIVED
    centres = np.linalg.inv(b.tools()) @ (*centre, 1)
    assert np.ptp(centres, axis=0).max() < 2e-5
    assert b.q[5] == pytest.approx(-side * 1.5 * np.pi, abs=0.2)
    assert np.median(cruise_speeds(positions(b), TICK)) == pytest.approx(0.08, rel=0.02)


def test_the_glue_bead_example_holds_its_speed(capsys):
    examples = ROOT / "examples"
    assert not main(["check", str(examples / "11_glue_bead.yaml"), "--config", str(examples / "11_glue_cell.yaml")])
    assert not capsys.readouterr().err


def test_a_path_may_have_as_many_stops_as_the_limit_and_no_more(bench, monkeypatch):
    monkeypatch.setattr("ur5e_ik.motion.move_path._MAX_STOPS", 2)
    b = bench()
    zigzag = b.tool[:3, 3] + 0.01 * np.array([(k, k % 2, 0) for k in range(5)])
    assert "over 2 sharp corners" in b.move(MovePath(zigzag))[1]
    assert b.move(MovePath(zigzag[:4]))[0] == Code.SUCCESS
