"""Streams with noise, jitter and dropouts, under the default settings."""

import pickle

import circle
import hands
import numpy as np
import pytest
from support import distance, shifted

from ur5e_ik.status import Activity, Reason
from ur5e_ik.tracking.streams.noise import NoiseEstimator


@pytest.mark.parametrize("rate", [10, 30, 90])
def test_a_still_hand_leaves_the_arm_all_but_still(bench, rate):
    run, at_limit, speed = hands.still_hand(bench(), rate)
    assert at_limit < 0.01
    assert speed < 0.008
    assert distance(run.poses[-1], run.poses[0]) < 0.002
    assert run.jerk() <= 1.0


@pytest.mark.parametrize("rate", [30, 90])
def test_a_moving_hand_is_followed_with_little_lag(bench, rate):
    run, lag, off, ripple = hands.round_circle(bench(), rate, hands.NOISE)
    assert lag <= 0.08
    assert off < 0.004
    assert ripple < 0.3
    assert run.jerk() <= 1.0


def test_a_clean_stream_is_not_filtered(bench):
    _, lag, off, _ = hands.round_circle(bench(), 50, timing="unstamped")
    assert lag < 0.0255
    assert off < 7e-5


@pytest.mark.parametrize("timing", ["steady", "unstamped", "stamped"])
@pytest.mark.parametrize("rate", [10, 50])
def test_jitter_makes_no_ripple(bench, rate, timing):
    run, _, _, ripple = hands.round_circle(bench(), rate, jitter=0.2, timing=timing)
    assert ripple < 0.03
    assert run.jerk() <= 1.0


@pytest.mark.parametrize(
    "stamp",
    [lambda t: 5.0, lambda t: 1000.0 * t + 1.0, lambda t: 100.0 - t, lambda t: t + 3600.0 * (t > 3), np.ceil],
    ids=["frozen", "milliseconds", "backwards", "stepped", "whole seconds"],
)
def test_stamps_that_are_not_sound_do_no_harm(bench, stamp):
    b = bench()

    def set_pose(pose):
        b.controller.set_pose(pose, stamp=stamp(b.controller.now()))

    _, lag, off, ripple = hands.round_circle(b, 50, verb=set_pose)
    assert lag < 0.04
    assert off < 2e-4
    assert ripple < 0.03


@pytest.mark.parametrize(
    ("rate", "noise"), [(10, hands.CLEAN), (30, hands.CLEAN), (50, hands.CLEAN), (30, hands.NOISE)]
)
def test_a_dropout_neither_reverses_nor_surges(bench, rate, noise):
    run, back, peak, lag = hands.dropout(bench(), rate, noise)
    assert back < 1e-5
    assert peak <= 1.2
    assert lag < 1.25 / rate + 0.04
    assert run.jerk() <= 1.0


@pytest.mark.parametrize(("noise", "has_clutch"), [(hands.NOISE, False), (hands.NOISE, True), (hands.CLEAN, True)])
def test_an_arm_that_is_let_go_brakes_and_stays(bench, noise, has_clutch):
    b = bench()
    run, back = hands.let_go(b, 50, noise, has_clutch=has_clutch)
    assert back < 1e-5
    assert run.jerk() <= 1.0
    assert b.status().state == Activity.IDLE
    if not has_clutch:
        assert b.status().reason == Reason.TIMEOUT
        assert "broke off" in b.status().message


@pytest.mark.parametrize("noise", [hands.CLEAN, hands.NOISE])
def test_what_a_network_held_up_and_then_delivers_at_once_is_only_a_dropout(bench, noise):
    b = bench()
    line = hands.on_line(b.tool, 0.15)
    rng = np.random.default_rng(0)
    held = []

    def deliver(pose):
        held.append(pose)
        while held and not 1.2 < b.controller.now() < 1.4:
            b.controller.set_pose(held.pop(0))

    run = hands.send(b, lambda t: hands.noisy(line(t), rng, noise), 50, 3.0, verb=deliver)
    assert hands.reversal(run) < 3e-4
    assert run.speeds()[run.times[1:] > 1.2].max() <= 1.2 * 0.15


def test_a_frame_that_is_lost_as_a_hand_sets_off_does_not_leave_the_arm_behind(bench):
    b = bench()
    start = b.tool
    rng = np.random.default_rng(0)

    def reach(t):
        return shifted(start, (0, -0.1 * (1 - np.cos(np.pi * np.clip((t - 2) / 0.6, 0, 1))), 0))

    hands.send(b, lambda t: hands.noisy(reach(t), rng), 30, 2.9, lost=(2.03, 2.06))
    assert distance(b.tool, reach(3)) < 0.005


def test_a_pose_that_a_hand_goes_on_sending_is_reached(bench):
    b = bench()
    line = hands.on_line(b.tool, 0.3)
    rng = np.random.default_rng(0)
    last = line(1.0)
    hands.send(b, lambda t: hands.noisy(line(t), rng) if t < 1.0 else last, 50, 3.0)
    assert distance(b.tool, last) < 1e-4


def test_a_sharp_corner_is_not_taken_for_noise(bench):
    b = bench()
    start = b.tool
    run = hands.send(b, lambda t: shifted(start, (-0.05 * max(t - 1, 0), -0.05 * min(t, 1), 0)), 50, 2.0)
    late = run.poses[run.times > 1.4]
    assert np.abs(late[:, 1, 3] - (start[1, 3] - 0.05)).max() < 1e-5


def test_a_copy_in_a_noisy_stream_gives_the_same_bits(bench):
    arm = bench().controller
    centre = arm.tool_pose
    rng = np.random.default_rng(0)
    poses = [hands.noisy(circle.on_circle(centre, 0.02 * k), rng) for k in range(80)]
    for pose in poses[:40]:
        arm.set_pose(pose)
        arm.step()
    twin = pickle.loads(pickle.dumps(arm))
    for pose in poses[40:]:
        arm.set_pose(pose)
        twin.set_pose(pose)
        assert np.array_equal(arm.step().joints, twin.step().joints)


@pytest.mark.parametrize("noise", [0.0, 1e-4, 2e-3])
def test_the_noise_is_estimated_on_top_of_a_motion(noise):
    rng = np.random.default_rng(0)
    estimator = NoiseEstimator(1, 1, 3)
    estimates = []
    for t in np.arange(1500) / 30:
        estimator.add([1 / 30], 0.1 * np.sin([t, 2 * t, 3 * t]) + rng.normal(0, noise, 3))
        estimates.append(estimator.variances[0, 0] ** 0.5)
    assert np.median(estimates) == pytest.approx(noise, rel=0.1, abs=1e-9)
