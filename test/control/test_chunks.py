"""The handles of timed poses and joints, and the gripper's widths that go with them."""

import copy

import numpy as np
import pytest
from support import H, distance, shifted

from ur5e_ik import Code, Controller, InputError, MoveError, WaitTimeoutError
from ur5e_ik.control.move_result import ChunkResult

PAN = np.eye(6)[0]
TIMES = [0.4, 0.8, 1.2]


def poses(arm, **options):
    return arm.follow_poses(TIMES, [shifted(arm.tool_pose, (0, 0.05 * t, 0)) for t in TIMES], **options)


def joints(arm, **options):
    return arm.follow_joints(TIMES, arm.joints + np.outer(TIMES, 0.1 * PAN), **options)


either = pytest.mark.parametrize("follow", [poses, joints])


@either
def test_a_chunk_ends_at_rest_on_its_last_point(follow):
    arm = Controller()
    chunk = follow(arm)
    target = arm.target
    with pytest.raises(WaitTimeoutError):
        chunk.wait(0.6)
    assert (chunk.done(), chunk.result) == (False, None)
    assert (chunk.progress, chunk.time_remaining) == pytest.approx((0.5, 0.6), abs=0.03)
    assert chunk.wait() == chunk.result == ChunkResult(Code.SUCCESS, "arrived")
    assert distance(arm.tool_pose, target) < 1e-4
    assert (chunk.progress, chunk.time_remaining, arm.status.state) == (1, 0, "idle")
    assert 1.2 <= arm.now() < 1.7


@either
@pytest.mark.parametrize("scale", [1.0, 0.5])
def test_the_widths_keep_to_the_paths_clock(follow, scale):
    arm = Controller()
    chunk = follow(arm, gripper=[0.06, 0.06, 0.02])
    arm = copy.copy(arm) if scale < 1 else arm
    widths = [arm.step(speed_scale=scale).gripper_width for _ in range(round(90 / scale))]
    times = scale * arm.period * (1 + np.arange(len(widths))) - arm.period
    assert widths == pytest.approx(np.interp(times, [-arm.period, *TIMES], [0.085, 0.06, 0.06, 0.02]), abs=0.0011)
    assert (widths[-1], chunk.done()) == (0.02, scale == 1)


def test_chunks_that_are_replaced_before_their_first_point_still_move_the_gripper():
    arm = Controller()
    for _ in range(20):
        poses(arm, gripper=0.0)
        arm.sleep(0.1)
    assert arm.observe().gripper_width < 0.001


@either
@pytest.mark.parametrize(
    ("act", "code"),
    [
        (lambda arm, chunk: chunk.cancel(), Code.CANCELED),
        (lambda arm, chunk: arm.clear_setpoint(), Code.CANCELED),
        (lambda arm, chunk: arm.stop(), Code.STOPPED),
        (lambda arm, chunk: arm.set_twist([0] * 6), Code.PREEMPTED),
        (lambda arm, chunk: poses(arm), Code.PREEMPTED),
        (lambda arm, chunk: joints(arm), Code.PREEMPTED),
        (lambda arm, chunk: arm.move_j(H, wait=False), Code.PREEMPTED),
    ],
)
def test_a_chunk_says_why_it_was_dropped_and_its_widths_go_with_it(follow, act, code):
    arm = Controller()
    chunk = follow(arm, gripper=[0.08, 0.04, 0.0])
    arm.sleep(0.6)
    act(arm, chunk)
    with pytest.raises(MoveError) as error:
        chunk.wait(0.1)
    arm.sleep(1)
    assert error.value.code == chunk.result.error_code == code
    assert arm.observe().gripper_width == pytest.approx(0.06, abs=0.005)


def test_cancelling_a_replaced_chunk_leaves_the_newer_one():
    arm = Controller()
    first = poses(arm)
    second = poses(arm)
    first.cancel()
    assert (first.result.error_code, second.wait().error_code) == (Code.PREEMPTED, Code.SUCCESS)


def test_a_chunk_and_its_widths_carry_on_until_a_later_one_starts():
    arm = Controller()
    first = joints(arm, gripper=0.05)
    arm.sleep(0.1)
    second = joints(arm, start=0.7, gripper=0.01)
    arm.sleep(0.5)
    assert (first.done(), second.progress < 0.3, arm.observe().gripper_width) == (False, True, 0.05)
    second.wait()
    assert (first.result.error_code, arm.observe().gripper_width) == (Code.PREEMPTED, 0.01)


@either
def test_a_newer_command_takes_the_gripper_and_leaves_the_arm(follow):
    arm = Controller()
    chunk = follow(arm, gripper=0.0)
    arm.sleep(0.1)
    arm.set_gripper(0.05)
    chunk.wait()
    assert arm.observe().gripper_width == 0.05


@either
def test_a_chunk_during_a_move_a_fault_or_a_reset_says_so(follow):
    arm = Controller()
    arm.move_j(H + 0.4, wait=False)
    assert follow(arm, gripper=0.0).result == ChunkResult(
        Code.PREEMPTED,
        "refused, since setpoints are ignored until the move ends",
    )
    assert arm.step().gripper_width == 0.085
    arm.reset()
    chunk = follow(arm)
    arm.reset()
    assert chunk.result.error_code == Code.STOPPED
    chunk = follow(arm)
    assert any(arm.step(joints=H) and chunk.done() for _ in range(100))
    assert chunk.result.error_code == follow(arm).result.error_code == Code.ROBOT_FAULT


@either
def test_a_blocked_chunk_names_the_obstacle(follow):
    arm = Controller(keep_out_planes={"wall": [0, 1, 0, -0.26]})
    if follow is poses:
        chunk = arm.follow_poses([1.0], [shifted(arm.tool_pose, (0, 0.3, 0))])
    else:
        chunk = arm.follow_joints([1.0], [H + 0.6 * PAN])
    with pytest.raises(MoveError, match="wall") as error:
        chunk.wait(5)
    assert error.value.code == Code.KEEP_OUT


def test_a_chunk_out_of_reach_says_so():
    arm = Controller()
    with pytest.raises(MoveError, match="out of reach") as error:
        arm.follow_poses([1.0], [shifted(arm.tool_pose, (1, 0, 0))]).wait(20)
    assert error.value.code == Code.UNREACHABLE


def test_a_chunk_waits_for_measured_joints_and_fingers():
    arm = Controller()
    chunk = joints(arm, gripper=[0.085, 0.085, 0.0])
    commands, width = [H] * 5, 0.085
    while not chunk.done() and arm.now() < 5:
        result = arm.step(joints=commands[-5], gripper_width=width)
        commands.append(result.joints)
        width = max(width - 0.001, result.gripper_width, 0.03)
    assert (chunk.result.error_code, width) == (Code.SUCCESS, 0.03)
    assert arm.joints == pytest.approx(H + 0.12 * PAN, abs=1e-3)


@either
@pytest.mark.parametrize(
    ("widths", "words"),
    [([0.01, 0.02], "3 numbers"), ([0.01, np.nan, 0], "point 1"), ([0, 0, 40], "millimetres"), ("open", "width")],
)
def test_bad_widths_move_nothing(follow, widths, words):
    arm = Controller()
    with pytest.raises(InputError, match=words):
        follow(arm, gripper=widths)
    assert arm.target is None
