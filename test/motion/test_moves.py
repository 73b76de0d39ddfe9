import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp
from support import SEVEN, H, angle, distance, off_segment, pose, shifted

from ur5e_ik.planning import Attach, Code, Grip, MoveC, MoveCarry, MoveJ, MoveL, MovePath, Wait
from ur5e_ik.status import Activity

HOME = pose((0.4919, 0.1333, 0.4879))
ARRIVED = (Code.SUCCESS, "arrived")


def jerk(b, since=0):
    rows = np.array(b.commands[since:])
    return abs(np.diff(np.r_[rows[:1], rows[:1], rows] if since == 0 else rows, 3, axis=0)).max() * 50**3


def assert_on_line(poses, start, end):
    line = end[:3, 3] - start[:3, 3]
    shares = np.clip((poses[:, :3, 3] - start[:3, 3]) @ line / (line @ line), 0, 1)
    expected = Slerp([0, 1], Rotation.from_matrix([start[:3, :3], end[:3, :3]]))(shares).as_matrix()
    assert off_segment(poses[:, :3, 3], start[:3, 3], end[:3, 3]).max() < 1e-4
    assert angle(poses, expected).max() < 1e-3


def test_movej_takes_joints_literally_at_urscripts_defaults(bench):
    b = bench()
    goal = H + np.array([0, 0, 0, 0.5, 0, 5.0])
    assert b.move(MoveJ(goal)) == ARRIVED
    rows = np.array(b.commands)
    assert (b.q == goal).all()
    assert (rows[:, 3] - H[3]) * 10 == pytest.approx(rows[:, 5], abs=1e-9)
    assert np.diff(rows[:, 5]).max() * 50 == pytest.approx(1.05, rel=2e-3)
    assert np.diff(rows[:, 5], 2).max() * 2500 == pytest.approx(1.4, rel=2e-3)
    assert len(rows) / 50 == pytest.approx(5 / 1.05 + 1.05 / 1.4, abs=0.1)


def test_movej_to_a_pose_makes_no_needless_turn(bench):
    start = H + np.array([3.0, 0, 0, 0, 0, -4.0])
    b = bench(initial_joints=start)
    assert b.move(MoveJ(b.robot.fk(start + 0.3))) == ARRIVED
    assert b.q == pytest.approx(start + 0.3)


def test_moves_work_on_a_redundant_arm(bench):
    b = bench(urdf=SEVEN, initial_joints=[0, 0.3, 0, -1.5, 0, 1.8, 0])
    start, there = b.tool, shifted(b.tool, (-0.1, 0.2, -0.1), (0, 0, 0.5))
    assert b.move(MoveL(there)) == ARRIVED
    assert_on_line(b.tools(), start, there)
    assert b.move(MoveJ(start)) == ARRIVED
    assert b.tool == pytest.approx(start, abs=1e-8)


def test_random_lines_are_straight_and_jerk_limited_or_refused_unmoved(bench):
    rng, made = np.random.default_rng(0), 0
    for _ in range(40):
        b = bench(initial_joints=H + rng.uniform(-0.7, 0.7, 6))
        start, end = b.tool, shifted(b.tool, rng.normal(0, 0.2, 3), rng.normal(0, 0.4, 3))
        speed = rng.choice([0.25, 1.0])
        code, _ = b.move(MoveL(end, speed=speed, acceleration=rng.choice([0, 10.0])))
        if code != Code.SUCCESS:
            assert code in (Code.UNREACHABLE, Code.KEEP_OUT, Code.SINGULARITY)
            assert np.ptp(b.commands, axis=0).max() == 0
            continue
        made += 1
        assert_on_line(b.tools(), start, end)
        assert b.tool == pytest.approx(end, abs=1e-8)
        assert b.speeds().max() <= 1.01 * speed
        assert jerk(b) <= 100
    assert made > 20


def test_a_line_past_the_base_slows_down_and_stays_on_it(bench, arm):
    start, end = pose((0.4919, 0.135, 0.4879)), pose((-0.4919, 0.135, 0.4879))
    b = bench(initial_joints=arm.ik_nearest(start, H))
    assert b.move(MoveL(end)) == ARRIVED
    assert_on_line(b.tools(), start, end)
    assert b.speeds()[50:-50].min() < 0.15 < 0.249 < b.speeds().max()


@pytest.mark.parametrize(
    ("move", "code", "message"),
    [
        (MoveL(pose((-0.4919, -0.1333, 0.4879))), Code.UNREACHABLE, "(0.129, 0.035, 0.488)"),
        (MoveL(pose((1.2, 0.1333, 0.4879))), Code.UNREACHABLE, "(0.798, 0.133, 0.488)"),
        (MoveL(pose((0.5, 0.1, 0.05))), Code.KEEP_OUT, "the tool would pass the keep-out plane 'floor'"),
        (MoveJ([0, 0.3, -1.4, -0.47, -np.pi / 2, 0]), Code.KEEP_OUT, "elbow_joint would be 63.1 mm past"),
        (MoveJ([0, -1.5, 3.3, 0, 0, 0]), Code.JOINT_LIMIT, "elbow_joint"),
        (MoveJ(H + np.array([0, 2 * np.pi, 0, 0, 0, 0])), Code.KEEP_OUT, "would pass"),
        (MoveJ(pose((2, 0, 0.5))), Code.UNREACHABLE, "(2, 0, 0.5) is out of reach"),
        (MoveL(pose((0.95, 0, 0.2), (0, 0, 0, 1))), Code.UNREACHABLE, "keep_orientation"),
        (MoveJ(H[:5]), Code.INVALID_GOAL, "6 numbers"),
        (MoveJ(H * np.nan), Code.INVALID_GOAL, "finite"),
        (MoveJ(H + 0.1, speed=-1), Code.INVALID_GOAL, "speed is -1"),
        (MoveJ(H + 0.1, speed=1, duration=1), Code.INVALID_GOAL, "not both"),
        (MoveJ(H + 0.3, duration=0.1), Code.TOO_FAST, "the limits need"),
        (MoveJ(H + 0.1, acceleration=1e-300), Code.INVALID_GOAL, "the longest is 900 s"),
        (MoveL(shifted(HOME, (0.1, 0, 0)), speed=1e-9), Code.INVALID_GOAL, "the longest is 900 s"),
        (MoveL(HOME, frame="camera"), Code.UNKNOWN_FRAME, "'camera'"),
        (MoveC((0.7, 0.1333, 0.4879), shifted(HOME, (0.1, 0, 0))), Code.INVALID_GOAL, "not between"),
        (MoveC((0.6, 0.1333, 0.4879), HOME), Code.INVALID_GOAL, "two arcs"),
    ],
)
def test_a_move_that_cannot_be_made_says_what_and_where(bench, move, code, message):
    b = bench(keep_out_planes={"floor": [0, 0, -1, 0.1]})
    outcome = b.move(move)
    assert outcome[0] == code
    assert message in outcome[1]
    assert (b.q == H).all()


def test_a_move_out_of_violation_is_allowed_and_one_deeper_is_not(bench):
    b = bench(keep_out_planes={"wall": [1, 0, 0, -0.4719]})
    assert "already past" in b.move(MoveL(shifted(HOME, (0.01, 0, 0))))[1]
    assert b.move(MoveL(shifted(HOME, (-0.1, 0, 0)))) == ARRIVED
    b = bench(initial_joints=[0, -np.pi / 2, 3.2, 0, 1, 0], keep_out_planes={"floor": False})
    assert b.move(MoveJ([0, -np.pi / 2, 3.3, 0, 1, 0]))[0] == Code.JOINT_LIMIT
    assert b.move(MoveJ(H)) == ARRIVED


def test_a_fast_line_beside_a_plane_is_not_vetoed(bench):
    b = bench(keep_out_planes={"table": [0, 0, -1, 0.15]}, initial_joints=H)
    assert (
        b.move(MoveL(pose((0.45, 0.45, 0.1501))), MoveL(pose((0.45, -0.45, 0.1501)), speed=1, acceleration=5))
        == ARRIVED
    )
    assert b.speeds().max() > 0.9


def test_frames_offsets_and_kept_orientation(bench):
    b = bench()
    assert b.move(MoveL(pose((-0.4, -0.1, 0.4), (0, 0, 0, 1)), frame="base", keep_orientation=True)) == ARRIVED
    assert b.tool == pytest.approx(pose((0.4, 0.1, 0.4)), abs=1e-8)
    forward = pose((0, 0, 0.05), (0, 0, 0, 1))
    assert b.move(MoveL(forward, relative=True, frame="tcp"), MoveL(forward, frame="tool0")) == ARRIVED
    assert b.tool == pytest.approx(pose((0.4, 0.1, 0.3)), abs=1e-8)
    assert b.move(MoveL(shifted(np.eye(4), (0.1, 0, 0), (0.2, 0, 0)), relative=True, frame="base")) == ARRIVED
    assert b.tool == pytest.approx(shifted(pose((0.3, 0.1, 0.3)), turn=(-0.2, 0, 0)), abs=1e-8)


def test_a_pure_rotation_keeps_the_tool_point_still(bench):
    b = bench()
    assert b.move(MoveL(shifted(HOME, turn=(0, 0.5, 0)))) == ARRIVED
    assert distance(b.tools(), HOME).max() < 1e-5
    assert angle(b.tool, HOME) == pytest.approx(0.5)


def test_movec_goes_the_long_way_round_if_via_is_there(bench):
    b = bench()
    centre = HOME[:3, 3] + [0, -0.1, 0]
    assert b.move(MoveC(centre + np.array([0, -0.1, 0]), shifted(HOME, (0.1, -0.1, 0)))) == ARRIVED
    points = b.tools()[:, :3, 3] - centre
    assert np.linalg.norm(points, axis=1) == pytest.approx(0.1, abs=1e-4)
    assert b.speeds().sum() / 50 == pytest.approx(0.15 * np.pi, rel=1e-3)


def test_collinear_arc_points_make_a_line(bench):
    b, end = bench(), shifted(HOME, (0.1, 0, 0))
    assert b.move(MoveC(shifted(HOME, (0.03, 0, 0))[:3, 3], end)) == ARRIVED
    assert_on_line(b.tools(), HOME, end)


@pytest.mark.parametrize(
    "move", [MoveJ(H + 0.3, duration=3), MoveL(pose((0.4, 0, 0.4)), duration=3), MoveJ(H, duration=3)]
)
def test_a_duration_stands_in_for_a_speed(bench, move):
    b = bench()
    goal = b.controller.submit([move])
    assert b.finish(goal) == ARRIVED
    assert goal.trajectory.duration == pytest.approx(3, abs=0.005)


def test_a_blended_square_keeps_its_speed_and_stays_within_the_radius(bench):
    b, corners = bench(), [shifted(HOME, (x, y, 0)) for x, y in ((0, -0.2), (-0.2, -0.2), (-0.2, 0), (0, 0))]
    goal, steps = b.controller.submit([MoveL(corner, blend_radius=0.03) for corner in corners]), []
    while goal.outcome is None:
        b.tick()
        steps.append(goal.step)
    assert goal.outcome == ARRIVED
    assert b.speeds()[15:-18].min() > 0.55 * 0.25
    assert jerk(b) <= 100
    poses = b.tools()
    sides = [off_segment(poses[:, :3, 3], corners[k - 1][:3, 3], corners[k][:3, 3]) for k in range(4)]
    assert (np.min([distance(poses, corner) for corner in corners], axis=0)[np.min(sides, axis=0) > 1e-5] < 0.03).all()
    assert all(distance(poses[1 + steps.index(k + 1)], corners[k]) < 0.03 for k in range(3))


def test_random_sequences_with_repeats_reversals_and_overlapping_blends(bench):
    rng = np.random.default_rng(1)
    for _ in range(25):
        b, targets, moves = bench(), [HOME, HOME], []
        for _ in range(6):
            fresh = shifted(HOME, rng.uniform(-0.12, 0.12, 3), rng.normal(0, 0.15, 3))
            targets.append([fresh, fresh, fresh, targets[-1], targets[-2]][rng.integers(5)])
            options = {"blend_radius": rng.choice([0, 1e-4, 0.02, 0.5]), "speed": rng.choice([0, 0.1, 1.0])}
            kind = rng.integers(3 if targets[-1] is fresh else 2)
            via = (targets[-1] + targets[-2])[:3, 3] / 2 + rng.uniform(-0.01, 0.01, 3)
            moves.append(
                MoveC(via, targets[-1], **options) if kind == 2 else (MoveJ, MoveL)[kind](targets[-1], **options)
            )
        assert b.move(*moves) == ARRIVED
        assert b.tool == pytest.approx(targets[-1], abs=1e-7)
        assert jerk(b) <= 100


def test_a_bad_step_is_named_and_nothing_moves(bench):
    b = bench()
    code, message = b.move(MoveJ(H + 0.1), MoveL(HOME), MoveL(pose((2, 0, 0.5))))
    assert code == Code.UNREACHABLE
    assert message.startswith("step 2: ")
    assert (b.q == H).all()


@pytest.mark.parametrize("shift", [0, -0.0111])
def test_the_can_pick_descends_beside_and_on_the_wrist_singularity(bench, shift):
    b = bench("lab")
    above = [pose((0.244 + shift, -0.794, 0.661 + height), (0.5, 0.5, 0.5, 0.5)) for height in (0.28, 0.16, 0)]
    assert b.move(MoveJ(above[0])) == ARRIVED
    since = len(b.commands)
    assert b.move(MoveL(above[1]), MoveL(above[2])) == ARRIVED
    assert_on_line(b.tools(since), above[0], above[2])
    assert b.q[4] == pytest.approx(0 if shift else 0.0172, abs=1e-4)


def test_a_dry_run_checks_without_moving(bench):
    b = bench()
    assert b.move(MoveJ(H + 0.5), dry_run=True)[0] == Code.SUCCESS
    assert b.move(MoveL(pose((2, 0, 0.5))), dry_run=True)[0] == Code.UNREACHABLE
    assert np.ptp(b.commands, axis=0).max() == 0
    assert b.status().state == Activity.IDLE


@pytest.mark.parametrize(
    "make",
    [
        lambda: Attach("box", hand="left"),
        lambda: Grip(0.0, hand="left"),
        lambda: Wait(1.0, speed=0.1),
        lambda: MoveCarry([H], duration=1.0, speed=0.1),
        lambda: MovePath(np.zeros((2, 3)), duration=1.0),
    ],
)
def test_a_step_refuses_the_keywords_that_it_would_ignore(make):
    with pytest.raises(TypeError, match="unexpected keyword"):
        make()
