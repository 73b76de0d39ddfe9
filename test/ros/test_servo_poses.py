"""Servo's pose targets are neared at its speeds."""

import numpy as np
import pytest
from support import angle, distance, shifted

from ur5e_ik.ros.node.servo_poses import SpeedLimitedGoal


def follow(b, target_at, seconds):
    goal = SpeedLimitedGoal(b.tool, (0.2, 0.4))
    for tick in range(round(50 * seconds)):
        if tick % 2 == 0:
            goal.add(target_at(tick / 50), 0.04 if tick else 0.0)
        setpoint = goal.advance(b.tool, 0.02)
        if setpoint is not None:
            b.controller.set_pose(setpoint)
        b.tick()


@pytest.mark.parametrize(("offset", "turn"), [((0, -0.3, 0), (0, 0, 0.1)), ((0, 0.01, 0), (0, 0, 0.6))])
def test_a_far_target_is_neared_at_the_speed_and_not_passed(bench, offset, turn):
    b = bench()
    target = shifted(b.tool, offset, turn)
    follow(b, lambda _: target, 2.6)
    tools = b.tools()
    fastest = max(b.speeds().max() / 0.2, 50 * angle(tools[1:], tools[:-1]).max() / 0.4)
    assert 0.95 < fastest < 1.1
    assert (distance(b.tool, target), angle(b.tool, target)) < (2e-4, 1e-3)
    assert np.diff(distance(tools, target)).max() < 1e-4


def test_a_slower_stream_is_caught_up_with_and_then_passed_on(bench):
    b = bench()
    home = b.tool
    follow(b, lambda t: shifted(home, (0, -0.05 - 0.1 * t, 0)), 2)
    assert distance(b.tool, shifted(home, (0, -0.25, 0))) < 0.01


def test_an_arm_that_was_held_back_does_not_race(bench):
    b = bench(keep_out_planes={"wall": [0, -1, 0, 0.05]})
    home = b.tool

    def target_at(t):
        if t == 2.4:
            b.set(keep_out_planes={"wall": False})
        return shifted(home, (0, -min(0.15 * t, 0.36), 0))

    follow(b, target_at, 5)
    assert distance(b.tool, shifted(home, (0, -0.36, 0))) < 1e-3
    assert b.speeds().max() < 0.45
