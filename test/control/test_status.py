"""The status says everything that holds."""

import numpy as np
import pytest
from rig import Rig
from support import SEVEN, H, pose, shifted

from ur5e_ik.motion.moves import MoveJ
from ur5e_ik.status import Activity, Reason

PAN = np.array([1.0, 0, 0, 0, 0, 0])
ARMS = [{}, {"urdf": SEVEN, "initial_joints": [0, 0.3, 0, -1.5, 0, 1.8, 0]}]


@pytest.mark.parametrize("arm", ARMS, ids=["UR5e", "seven joints"])
@pytest.mark.parametrize("kind", ["pose", "position", "path"])
@pytest.mark.parametrize("x", [0.4, 1.5])
def test_a_moving_stream_is_called_out_of_reach_if_it_is(bench, arm, kind, x):
    b = bench(**arm)
    reasons = set()
    for tick in range(150):
        target = pose((x, 0.2 * np.sin(tick / 25), 0.4))
        if kind == "pose":
            b.controller.set_pose(target)
        elif kind == "position":
            b.controller.set_pose(target[:3, 3])
        else:
            b.controller.follow_poses([0.0], [target])
        b.tick()
        reasons |= {b.status().reason} if tick > 100 else set()
    assert reasons == {Reason.OUT_OF_REACH} if x > 1 else Reason.OUT_OF_REACH not in reasons


def test_a_keep_out_does_not_hide_that_a_stream_is_out_of_reach(bench):
    b = bench(keep_out_planes={"wall": [1, 0, 0, -0.6]})
    for tick in range(100):
        b.controller.set_pose(pose((1.5, 0.002 * tick, 0.4)))
        b.tick()
    assert b.status().reason == Reason.KEEP_OUT
    assert "is out of reach" in b.status().message


def test_an_arm_that_is_jogged_into_a_box_says_so_before_and_after_play():
    rig = Rig("stream", keep_out_boxes={"crate": [0.2, 0.55, 0.5, 0.3, 0.3, 0.3]})
    rig.tick(10)
    rig.driver.set_program(False)
    rig.tick(5)
    rig.driver.jog(H + PAN)
    rig.tick(10)
    assert rig.status().reason == Reason.ROBOT
    assert "program is stopped" in rig.status().message
    assert "too close to the keep-out box 'crate'" in rig.status().message
    rig.driver.set_program(True)
    rig.tick(50)
    assert rig.status().reason == Reason.KEEP_OUT
    assert "too close to the keep-out box 'crate'" in rig.status().message
    assert "ready again" in rig.status().message


def test_a_dropped_message_shows_while_the_robot_is_paused():
    rig = Rig("stream")
    rig.driver.paused = True
    rig.tick(20)
    rig.controller.report_bad_input("dropped a message")
    assert rig.status()[:3] == (Activity.PAUSED, Reason.ROBOT, "the robot is paused; dropped a message")


@pytest.mark.parametrize(
    "change",
    [
        {"max_joint_speed": 0.1},
        {"max_tcp_speed": 0.1, "speed_override": 50},
        {"max_joint_speed": 0.5, "speed_override": 20},
        {"max_joint_acceleration": 0.2},
    ],
)
def test_the_time_remaining_follows_lowered_limits(bench, change):
    b = bench()
    goal = b.controller.submit([MoveJ(H + 2.5 * PAN)])
    b.tick(15)
    b.set(**change)
    b.tick(25)
    assert "lowered limits allow" in b.status().message
    promised = goal.time_remaining
    began = len(b.commands)
    b.finish(goal)
    assert (len(b.commands) - began) / 50 == pytest.approx(promised, rel=0.1)


def test_a_setpoint_during_a_paused_move_is_said_to_be_ignored(bench):
    b = bench()
    goal = b.controller.submit([MoveJ(shifted(b.tool, (0, -0.2, 0)))])
    b.tick(10)
    b.set(speed_override=0)
    b.tick(20)
    assert "ignored" not in b.status().message
    b.controller.set_pose(b.tool)
    b.tick(200)
    assert b.status()[:2] == (Activity.PAUSED, Reason.SPEED_OVERRIDE)
    assert "setpoints have come, and are ignored until the move ends" in b.status().message
    goal.cancel()
    b.tick(3)
    assert b.status()[:3] == (Activity.IDLE, Reason.NONE, "waiting for a setpoint or a goal")


def test_a_setpoint_in_another_unit_is_called_so(bench):
    b = bench()
    b.controller.set_pose(pose((400, 100, 300)))
    b.tick(5)
    assert "looks like millimetres" in b.status().message
    b.controller.follow_joints([1.0], [np.degrees(H)])
    b.tick(5)
    assert "look like degrees" in b.status().message


SETPOINTS = {
    "twist": lambda b: b.controller.set_twist([0, 0, 0.05, 0, 0, 0]),
    "joint velocities": lambda b: b.controller.set_joint_velocities(0.1 * PAN),
    "pose": lambda b: b.controller.set_pose(shifted(b.tool, (0, 0, 0.05))),
    "joints": lambda b: b.controller.set_joints(H + 0.1 * PAN),
    "timed poses": lambda b: b.controller.follow_poses([1.0], [shifted(b.tool, (0, 0, 0.05))]),
    "timed joints": lambda b: b.controller.follow_joints([1.0], [H + 0.1 * PAN]),
}


@pytest.mark.parametrize("was_at_a_setpoint", [False, True])
@pytest.mark.parametrize("kind", SETPOINTS)
def test_an_override_of_zero_is_said_to_hold_any_setpoint(bench, kind, was_at_a_setpoint):
    b = bench()
    if was_at_a_setpoint:
        b.controller.set_pose(b.tool)
    b.tick(3)
    b.set(speed_override=0)
    b.tick(3)
    assert b.status().state == Activity.IDLE
    for _ in range(5):
        SETPOINTS[kind](b)
        b.tick(1)
        assert b.status()[:3] == (Activity.PAUSED, Reason.SPEED_OVERRIDE, "the speed override is 0")
    b.set(speed_override=100)
    for _ in range(5):
        SETPOINTS[kind](b)
        b.tick(1)
    assert b.status().state == Activity.TRACKING
