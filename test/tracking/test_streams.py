import circle
import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from support import H, angle, distance, shifted

from ur5e_ik import InputError
from ur5e_ik.status import Activity, Reason


def twist_for(b, twist, seconds):
    for _ in range(round(seconds * 50)):
        b.controller.set_twist(twist)
        b.tick()


@pytest.mark.parametrize(("jitter", "sampled_on_time"), [(0, False), (0.2, False), (0.2, True)])
@pytest.mark.parametrize(
    ("rate", "bounds"),
    [(10, (0.15, 0.004, 0.15, 0.06)), (50, (0.04, 0.001, 0.15, 0.03)), (500, (0.04, 0.001, 0.15, 0.03))],
)
def test_a_circle_is_followed_closely_and_smoothly(bench, rate, bounds, jitter, sampled_on_time):
    b = bench()
    centre = b.tool
    times, poses, last = circle.stream(b, rate, jitter, sampled_on_time)
    assert (np.array(circle.figures(centre, times, poses, last)) <= bounds).all()
    assert distance(b.tool, last) < 1e-4


def test_without_feed_forward_the_last_pose_is_not_passed(bench):
    b = bench(feed_forward=False)
    lag, _, _, passed = circle.figures(b.tool, *circle.stream(b, 50))
    assert lag > 0.04
    assert passed < 1e-4


def test_a_stream_slides_along_a_plane_that_cuts_it(bench):
    b = bench(keep_out_planes={"wall": [1, 0, 0, -0.55]})
    times, poses, _ = circle.stream(b, 50)
    on_wall = poses[(times > circle.LAP + 2) & (poses[:, 0, 3] > 0.549)]
    assert np.ptp(on_wall[:, 1, 3]) > 0.12


def test_a_twist_travels_its_integral_without_drift(bench):
    b = bench()
    start = b.tool
    twist_for(b, (0, -0.05, 0, 0, 0, 0.2), 2)
    b.controller.set_twist(np.zeros(6))
    b.settle()
    expected = shifted(start, (0, -0.1, 0), (0, 0, 0.4))
    assert distance(b.tool, expected) < 1e-4
    assert angle(b.tool, expected) < 1e-3
    assert b.tools()[:, 1, 3].min() > expected[1, 3] - 1e-4
    assert b.status().reason == Reason.NONE


def test_silence_brakes_a_twist(bench):
    b = bench()
    twist_for(b, (0, -0.2, 0, 0, 0, 0), 0.5)
    b.tick(6)
    assert b.speeds()[-1] == pytest.approx(0.2, rel=0.01)
    b.tick(8)
    assert b.speeds()[-1] == 0
    assert b.status().reason == Reason.TIMEOUT


def test_near_the_wrist_singularity_all_joints_slow_and_the_status_says_why(bench):
    b = bench(initial_joints=[0, -np.pi / 2, np.pi / 2, -np.pi, 0.02, 0])
    start = b.tool
    twist_for(b, (0, 0, 0, 0.5, 0, 0), 0.3)
    assert b.status().reason == Reason.SINGULARITY
    assert angle(b.tool, start) < 0.05
    twist_for(b, (0, 0, 0, 0.5, 0, 0), 2.5)
    assert angle(b.tool, start) > 0.5
    assert distance(b.tools(), start).max() < 0.003


def test_pushing_against_a_plane_stores_nothing_up(bench):
    b = bench(keep_out_planes={"wall": [1, 0, 0, -0.5]})
    twist_for(b, (0.1, -0.05, 0, 0, 0, 0), 3)
    assert b.tool[1, 3] < 0.1333 - 0.1
    twist_for(b, (-0.1, 0, 0, 0, 0, 0), 0.6)
    assert b.tool[0, 3] < 0.48


def test_chunks_replace_each_other_smoothly(bench):
    b = bench()
    start, rng = b.tool, np.random.default_rng(0)
    for chunk in range(10):
        bias, delays = rng.uniform(-0.003, 0.003), np.arange(1, 17) * 0.05
        poses = [shifted(start, (bias, -0.1 * (0.3 * chunk + delay), 0)) for delay in delays]
        b.controller.follow_poses(delays - 0.02, poses)
        b.tick(15)
    assert b.tool[1, 3] == pytest.approx(start[1, 3] - 0.3, abs=1e-3)
    assert b.speeds(25) == pytest.approx(0.1, rel=0.12)
    b.settle()
    assert distance(b.tool, poses[-1]) < 1e-4


def test_a_joint_trajectory_starts_at_its_stamp_and_is_followed_exactly(bench):
    b = bench()
    times, positions = [0.0, 1.0, 2.0], H + np.outer([0, 0.3, 0.5], [1, 0.5, -0.5, 0, 1, 1])
    velocities = np.outer([0, 0.4, 0], [1, 0.5, -0.5, 0, 1, 1])
    b.controller.follow_joints(times, positions, velocities, start=b.controller.now() + 0.5)
    b.tick(140)
    expected = CubicHermiteSpline(times, positions, velocities)(np.clip(np.arange(140) * 0.02 - 0.5, 0, 2))
    assert np.array(b.commands[1:]) == pytest.approx(expected, abs=1e-9)


def test_a_joint_trajectory_is_governed_like_all_else(bench):
    b = bench()
    b.controller.follow_joints([0.1], [H + np.array([0.5, 0, 0, 0, 0, 0])])
    b.settle()
    assert b.q[0] == pytest.approx(0.5)
    b.controller.follow_joints([0.1], [[0.5, 1.0, 1.5, -1.5, -1.5, 0]])
    b.tick(300)
    assert b.status()[:2] == (Activity.BLOCKED, Reason.KEEP_OUT)


@pytest.mark.parametrize(
    ("times", "positions", "message"),
    [
        ([1, 1], [H, H], "must increase"),
        ([1], [H[:5]], "6 finite"),
        ([1], [H * np.nan], "finite"),
        ([1e9], [H], "3600"),
    ],
)
def test_a_bad_trajectory_is_refused_and_the_old_one_carries_on(bench, times, positions, message):
    b = bench()
    b.controller.follow_joints([0.5], [H + 0.1])
    with pytest.raises(InputError, match=message):
        b.controller.follow_joints(times, positions)
    b.settle()
    assert b.q == pytest.approx(H + 0.1)
