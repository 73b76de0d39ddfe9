"""At `rate: 500`, rough goals are followed about as closely as at 50 Hz, and nothing counts ticks for seconds."""

import pickle

import circle
import hands
import numpy as np
import pytest
from support import H, distance, shifted

RATE = 500
SECONDS = 1.6
SETTLED = 0.8  # s


def off_circle(run, centre):
    """The furthest that the tool is from the circle once it has caught up, in m."""
    points = run.poses[run.times > SETTLED, :3, 3] - centre[:3, 3]
    return np.hypot(np.hypot(points[:, 0], points[:, 1]) - circle.RADIUS, points[:, 2]).max()


@pytest.mark.parametrize(
    ("sender_rate", "noise", "options", "max_distance"),
    [
        (50, hands.CLEAN, {"jitter": 0.2}, 0.0015),
        (500, hands.CLEAN, {"lost": (1.0, 1.015)}, 0.0015),
        (90, hands.NOISE, {}, 0.005),
    ],
    ids=["jitter", "a short gap", "a hand"],
)
def test_a_stream_stays_on_its_circle(bench, sender_rate, noise, options, max_distance):
    b = bench(rate=RATE)
    centre = shifted(b.tool, (-circle.RADIUS, 0, 0))
    rng = np.random.default_rng(0)
    setpoint = lambda t: hands.noisy(circle.on_circle(centre, t), rng, noise)  # noqa: E731
    run = hands.send(b, setpoint, sender_rate, SECONDS, timing="unstamped", **options)
    assert off_circle(run, centre) < max_distance
    assert run.speeds()[run.times[1:] > SETTLED].min() > 0.8 * circle.SPEED
    assert run.jerk() < 1.001


@pytest.mark.parametrize("has_velocities", [False, True])
def test_noisy_chunks_of_joints_are_followed(bench, has_velocities):
    b = bench(rate=RATE)
    rng = np.random.default_rng(0)
    wanted = lambda t: H + 0.15 * (1 - np.cos(2 * np.asarray(t)[:, None]))  # noqa: E731
    times = np.arange(1, 16) / 30
    for chunk in range(8):
        due = 0.2 * chunk + times
        velocities = np.outer(0.3 * np.sin(2 * due), np.ones(6)) if has_velocities else None
        b.controller.follow_joints(times, wanted(due) + rng.normal(0, 1e-3, (len(times), 6)), velocities)
        b.tick(RATE // 5)
    assert abs(b.commands - wanted(np.arange(len(b.commands)) / RATE)).max() < 0.015


def test_a_smooth_joint_trajectory_is_followed_exactly(bench):
    b = bench(rate=RATE)
    times = np.arange(0, 51) / 50
    positions = H + np.outer(0.3 * np.sin(times) ** 4, np.ones(6))
    b.controller.follow_joints(times, positions, np.outer(1.2 * np.sin(times) ** 3 * np.cos(times), np.ones(6)))
    b.tick(RATE + 1)
    assert abs(b.commands[1::10] - positions)[:-5].max() < 1e-5


def test_a_twist_is_not_exceeded(bench):
    b = bench(rate=RATE)
    for _ in range(20):
        b.controller.set_twist([0, 0.2, 0, 0, 0, 0])
        b.tick(10)
    assert b.speeds().max() == pytest.approx(0.2, rel=0.01)


def test_a_copy_in_mid_stream_carries_on_exactly(bench):
    b = bench(rate=RATE)
    centre = shifted(b.tool, (-circle.RADIUS, 0, 0))
    hands.send(b, lambda t: circle.on_circle(centre, t), 50, 0.3)
    b.controller.step(joints=b.q)
    b.commands.append(b.controller.commanded_joints)
    copy = pickle.loads(pickle.dumps(b.controller))
    before = b.tool
    for _ in range(10):
        result = copy.step(joints=b.q)
        b.commands.append(b.controller.step(joints=b.q).joints)
        assert np.array_equal(result.joints, b.q)
    assert distance(b.tool, before) > 0.002
