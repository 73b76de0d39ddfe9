"""`teleop()`: the clutch, the scale, and what makes it hold."""

import hands
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import Bench, H, angle, distance, shifted

from ur5e_ik import InputError

HAND = shifted(np.eye(4), (3.0, -2.0, 1.0), (0.3, 0.2, 0.1))  # the tracker's frame has nothing to do with the arm's


def sweep(b, hand, start, offset=(0, 0, 0), turn=(0, 0, 0), engaged=True):
    """Move the hand smoothly for a second, and rest for half a second. Returns its last pose."""
    for k in range(75):
        fraction = 0.5 - 0.5 * np.cos(np.pi * min(k / 50, 1))
        pose = shifted(start, fraction * np.array(offset), fraction * np.array(turn))
        hand.update(pose, engaged)
        b.tick()
    return pose


def test_the_tool_moves_by_the_scaled_motion_of_the_hand_along_its_axes(bench):
    b = bench()
    start = b.tool
    axes = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    sweep(b, b.controller.teleop(scale=0.5, rotation_scale=2.0, axes=axes), HAND, (0.2, 0, 0.1), (0.1, 0, 0))
    expected = shifted(start, (0, 0.1, 0.05), (0, 0.2, 0))
    assert distance(b.tool, expected) < 1e-4
    assert angle(b.tool, expected) < 1e-3


def test_only_motion_with_the_clutch_engaged_counts(bench):
    b = bench()
    start = b.tool
    hand = b.controller.teleop()
    for _ in range(2):
        pose = sweep(b, hand, HAND, (0, -0.1, 0))
        assert hand.is_engaged
        sweep(b, hand, pose, (0, 0.1, 0), engaged=False)
        assert not hand.is_engaged
    assert distance(b.tool, shifted(start, (0, -0.2, 0))) < 1e-4


def test_a_jump_of_the_tracker_holds_the_arm_and_says_so(bench, caplog):
    _, travel, message = hands.tracker_jump(bench())
    assert travel < 1e-3
    assert "jumped by 0.40 m" in message
    assert caplog.text.count("jumped") == 1


@pytest.mark.parametrize("lost", [None, np.full((4, 4), np.nan), [np.nan] * 7, np.zeros(7), np.zeros((4, 4))])
def test_a_lost_tracker_holds_the_arm_until_the_clutch_is_released(bench, lost):
    b = bench()
    start = b.tool
    hand = b.controller.teleop()
    hand.update(HAND)
    hand.update(lost)
    pose = sweep(b, hand, HAND, (0.1, 0, 0))
    assert hand.is_held
    assert "lost" in hand.message
    assert np.array_equal(b.q, H)
    hand.update(pose, engaged=False)
    sweep(b, hand, pose, (0, 0, 0.05))
    assert distance(b.tool, shifted(start, (0, 0, 0.05))) < 1e-4


def test_motion_that_a_wall_held_back_is_not_made_up_for(bench):
    b = bench(keep_out_planes={"wall": [0, 1, 0, -0.2]})
    hand = b.controller.teleop(max_lag=0.05)
    pose = sweep(b, hand, HAND, (0, 0.4, 0))
    sweep(b, hand, pose, (0, -0.1, 0))
    assert b.tool[1, 3] == pytest.approx(0.15, abs=1e-3)


def test_a_move_takes_the_arm_from_the_hand(bench):
    b = bench()
    hand = b.controller.teleop()
    hand.update(HAND)
    target = shifted(b.tool, (0, 0, 0.05))
    b.controller.move_l(target, wait=False)
    sweep(b, hand, HAND, (0.2, 0, 0))
    assert hand.is_held
    assert distance(b.tool, target) < 1e-4


def test_leaving_the_block_releases_the_clutch(bench):
    b = bench()
    with b.controller.teleop() as hand:
        hand.update(HAND)
        assert b.controller.target is not None
    assert b.controller.target is None


@pytest.mark.parametrize(
    ("options", "words"),
    [({"scale": -1}, "scale"), ({"axes": np.diag([1, 1, -1])}, "left-handed"), ({"max_lag": np.nan}, "max_lag")],
)
def test_bad_options_are_refused(bench, options, words):
    with pytest.raises(InputError, match=words):
        bench().controller.teleop(**options)


@pytest.mark.parametrize(
    "interrupt",
    [lambda arm: arm.stop(), lambda arm: arm.reset(H), lambda arm: arm.move_l([0, 0, -0.02], relative=True)],
)
def test_whatever_takes_the_arm_between_two_poses_holds_it(interrupt):
    b = Bench()
    hand = b.controller.teleop()
    pose = sweep(b, hand, HAND, (0.1, 0, 0))
    interrupt(b.controller)
    taken = b.controller.tool_pose
    sweep(b, hand, pose, (0, 0.1, 0))
    assert hand.is_held
    assert distance(b.tool, taken) < 1e-6


def test_a_clutch_that_bounces_does_not_bring_the_arm_back(bench):
    b = bench()
    hand = b.controller.teleop()
    for tick in range(100):
        hand.update([0, -0.3 * min(tick / 50, 1), 1], engaged=tick != 50)
        b.tick()
    assert np.diff(b.tools()[:, 1, 3]).max() < 1e-6


def test_a_transposed_pose_is_an_error_and_no_lost_tracker(bench):
    with pytest.raises(InputError, match="not a pose"):
        bench().controller.teleop().update(HAND.T)
