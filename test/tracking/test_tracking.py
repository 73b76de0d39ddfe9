import numpy as np
import pytest
from support import H, angle, distance, off_segment, pose, shifted

from ur5e_ik import InputError
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.status import Activity, Reason


def pursue(b, target):
    since = len(b.commands) - 1
    b.controller.set_pose(target)
    b.settle()
    return b.tools(since)[:, :3, 3]


def assert_reached(b, target):
    assert distance(b.tool, target) < 1e-4
    assert angle(b.tool, target) < 1e-3
    assert b.status().state == Activity.IDLE


def test_single_setpoints_are_reached_in_a_line_without_overshoot(bench):
    rng = np.random.default_rng(0)
    b = bench()
    for offset in [(0, -0.4, 0), *rng.uniform(-0.15, 0.15, (30, 3))]:
        start, target = b.tool, shifted(b.robot.fk(H), offset, rng.normal(0, 0.2, 3))
        b.tick(15)
        path, line = pursue(b, target), target[:3, 3] - start[:3, 3]
        assert_reached(b, target)
        assert off_segment(path, start[:3, 3], target[:3, 3]).max() < 3e-4
        assert ((path - target[:3, 3]) @ line).max() < 1e-5 * np.linalg.norm(line)


def test_a_step_in_a_repeated_setpoint_does_not_overshoot(bench):
    b = bench()
    start = b.tool
    for tick in range(60):
        b.controller.set_pose(shifted(start, (0.02 * (tick > 10), 0, 0)))
        b.tick()
    assert b.tools()[:, 0, 3].max() == pytest.approx(start[0, 3] + 0.02, abs=1e-5)


def test_a_position_alone_leaves_the_orientation_free(bench):
    b = bench()
    b.controller.set_pose((0.2, -0.5, 0.7))
    b.settle()
    assert b.tool[:3, 3] == pytest.approx([0.2, -0.5, 0.7], abs=1e-4)
    assert angle(b.tool, b.robot.fk(H)) > 0.1
    assert b.status().state == Activity.IDLE


@pytest.mark.parametrize("start", [[0, -1.57, 0, -1.57, 0, 0], [0, -np.pi / 2, 0, -np.pi / 2, 0, 0]])
def test_a_singular_start_is_no_trap(bench, start):
    b = bench(initial_joints=start)
    target = shifted(b.tool, (0, 0, -0.1))
    pursue(b, target)
    assert_reached(b, target)


def test_out_of_reach_settles_stretched_and_recovers_with_the_elbow_up(bench):
    b = bench()
    pursue(b, pose((1.5, 0.1333, 0.4879)))
    assert b.tool[0, 3] > 0.85
    assert b.status()[:2] == (Activity.BLOCKED, Reason.OUT_OF_REACH)
    b.tick(50)
    assert np.ptp(b.commands[-50:], axis=0).max() == 0
    pursue(b, b.robot.fk(H))
    assert b.q == pytest.approx(H, abs=1e-5)


def test_every_setpoint_ends_at_rest_and_blocked_ones_say_so(bench):
    rng, states = np.random.default_rng(1), set()
    b = bench()
    for _ in range(60):
        b.tick(15)
        target = shifted(b.tool, rng.normal(0, 0.3, 3), rng.normal(0, 0.5, 3))
        pursue(b, target)
        reached = distance(b.tool, target) <= 1e-4 and angle(b.tool, target) <= 1e-3
        assert b.status().state == (Activity.IDLE if reached else Activity.BLOCKED)
        states.add(b.status().state)
    assert len(states) == 2


def test_a_setpoint_that_needs_another_posture_suggests_movej(bench):
    b = bench(initial_joints=H + np.array([0, 0, 0, 0, 0, 6.0]))
    pursue(b, shifted(b.tool, turn=(0, 0, -1.5)))
    assert b.status().state == Activity.BLOCKED
    assert "use MoveJ" in b.status().message


@pytest.mark.parametrize("turn", [(0, 0, 0), (np.pi, 0, 0), (0, 0, np.pi)])
def test_rotation_errors_of_exactly_zero_and_pi(bench, turn):
    b = bench()
    target = shifted(b.tool, turn=turn)
    pursue(b, target)
    assert_reached(b, target)


def test_quaternions_are_normalised_or_refused(arm):
    assert from_position_quaternion((0.4919, 0.1333, 0.4879), (0.707, -0.707, 0, 0)) == pytest.approx(arm.fk(H))
    for quaternion in ((0, 0, 0, 0), (0, np.nan, 0, 1)):
        with pytest.raises(InputError, match="orientation"):
            from_position_quaternion((0, 0, 0), quaternion)


def test_a_setpoint_beyond_a_plane_slides_to_the_nearest_allowed_point(bench):
    b = bench(keep_out_planes={"table": [0, 0, -1, 0.15]})
    pursue(b, pose((0.5, 0.1, 0.0)))
    path = pursue(b, pose((0.4, -0.4, -0.2)))
    assert distance(b.tool, pose((0.4, -0.4, 0.15))) < 1e-4
    assert angle(b.tool, pose((0, 0, 0))) < 1e-3
    assert len(path) < 100
    assert b.status().reason == Reason.KEEP_OUT
    assert "the tool is held back by the keep-out plane 'table'" in b.status().message


def test_a_start_past_a_plane_may_only_come_back(bench):
    b = bench(keep_out_planes={"wall": [1, 0, 0, -0.4719]})
    assert "20 mm past the keep-out plane 'wall'" in b.status().message
    pursue(b, shifted(b.tool, (0.1, 0.1, 0)))
    assert b.tool[:2, 3] == pytest.approx([0.4719, 0.2333], abs=1e-4)
    b.tick(15)
    pursue(b, pose((0.3, 0, 0.4)))
    assert_reached(b, pose((0.3, 0, 0.4)))


def test_a_start_past_a_joint_limit_may_only_come_back(bench):
    b = bench(initial_joints=[0, -np.pi / 2, 3.2, 0, 1, 0])
    assert b.status().reason == Reason.JOINT_LIMIT
    pursue(b, b.robot.fk([0, -np.pi / 2, 3.3, 0, 1, 0]))
    assert b.q[2] <= 3.2


def test_limits_scale_all_joints_together_and_the_status_names_them(bench):
    for values, reason in [({"max_joint_speed": 0.2}, Reason.JOINT_SPEED), ({"max_tcp_speed": 0.1}, Reason.TCP_SPEED)]:
        b = bench(**values)
        start, target = b.tool, shifted(b.tool, (-0.1, -0.3, 0.1))
        b.controller.set_pose(target)
        b.tick(20)
        assert b.status()[:2] == (Activity.TRACKING, reason)
        b.settle()
        assert off_segment(b.tools()[:, :3, 3], start[:3, 3], target[:3, 3]).max() < 1e-4


def test_the_classic_loop_is_the_textbook_one(bench):
    b = bench("classic")
    target = shifted(b.tool, (0.03, 0, 0))
    b.controller.set_pose(target)
    b.tick(50)
    assert distance(b.tool, target) == pytest.approx(0.03 * 0.99**50, rel=0.02)
    b.settle()
    assert distance(b.tool, target) == pytest.approx(0.01, abs=2e-4)
    assert "deadband" in b.status().message
    b.controller.set_pose((0.5, 0, -1))
    b.tick(500)
    assert 0 <= b.tool[2, 3] < 0.01
