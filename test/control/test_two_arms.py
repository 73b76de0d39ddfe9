import copy
import re

import hands
import numpy as np
import pytest
from promises import check_promises
from rig import Rig
from storms.arms import PAIRS_OF_ARMS
from storms.setpoints import Setpoints
from storms.storm import TICKS_BETWEEN_STATUSES, Storm
from storms.two_hands import TwoHands
from support import FIVE, H, angle, distance, shifted
from two_arm_cell import hand_poses, on_a_torso, two_arms

from ur5e_ik import Code, ConfigError, Controller, InputError, MoveError
from ur5e_ik.planning import MoveC, MoveJ, MoveL, MovePath

LEFT, RIGHT = np.s_[:6], np.s_[6:]
BOTH = np.tile(H, 2)


def poses(b, since=0):
    return hand_poses(b.settings, b.robot.joint_names, b.commands[since:])


def has_stood_still(b, joints, since=0):
    return not np.ptp(b.commands[since:], axis=0)[joints].any()


def test_the_main_hand_comes_first_and_each_has_its_tool_point():
    parameters = two_arms() | {"initial_joints": [], "hand_offsets": {"left": [0, 0, 0.1], "right": [0, 0, 0.2]}}
    robot = Controller(**parameters, tip_link="right/tool0")
    assert (robot.hand_names, robot.joint_names[0]) == (["right", "left"], "right/shoulder_pan_joint")
    assert robot.joints == pytest.approx(BOTH)
    flanges = hand_poses(robot.workcell.settings, robot.joint_names, [BOTH])
    assert robot.hand_poses["left"] == pytest.approx(shifted(flanges["left"][0], (0, 0, -0.1)))
    assert robot.hand_poses["right"] == pytest.approx(shifted(flanges["right"][0], (0, 0, -0.2)))
    assert robot.tool_pose == pytest.approx(robot.hand_poses["right"])
    assert (Controller().hand_names, Controller().hand_poses) == ([], {})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"hands": {"left": "left/tool0"}}, "name every hand"),
        ({"hands": {"left": "left/tool0", "right": "right/tol0"}}, "no such link.*right/tool0"),
        ({"hands": {"left": "left/tool0", "right": "left/tool0"}}, "the same link"),
        ({"hands": {"left": "left/tool0", "right": "left/flange"}}, "no joint moves this hand alone"),
        ({"hands": {"left": "left/tool0", "2nd": "right/tool0"}}, "part of its topics"),
        ({"tip_link": "left/flange"}, "one of the hands"),
        ({"hand_offsets.rihgt": [0, 0, 0.1]}, "no such hand"),
        ({"hand_offsets.left": [0, 0, 0.1], "tcp_offset": [0, 0, 0.2, 0, 0, 0]}, "only one of them"),
        ({"max_tool_force": 50}, "no force limit"),
    ],
)
def test_unfit_parameters_are_refused(change, words):
    with pytest.raises(ConfigError, match=words):
        Controller(**two_arms() | change)


def test_what_two_hands_cannot_do_is_refused(tmp_path):
    robot = Controller(**two_arms())
    for refused, words in (
        (lambda: robot.set_pose([0.4, 0, 0.4], hand="rihgt"), "no hand 'rihgt'.*right"),
        (lambda: robot.move_l([0.4, 0, 0.4], hand="rihgt"), "no hand 'rihgt'"),
        (lambda: robot.teleop(hand=1), "by its name"),
        (lambda: robot.move_j(joints=BOTH, hand="left"), "hand goes with a pose"),
        (lambda: robot.move_l([0.4, 0.3, 0.3], until_force=10), "no move with until_force"),
        (robot.set_compliance, "cannot be compliant"),
        (lambda: robot.record(tmp_path, action="pose"), "record joints"),
        (lambda: Controller().set_twist(np.zeros(6), hand="left"), "has one arm"),
    ):
        with pytest.raises((InputError, MoveError), match=words):
            refused()


def test_each_hand_follows_a_noisy_stream_as_one_arm_alone_does(bench):
    def stream(b, start, seed, **hand):
        rng = np.random.default_rng(seed)
        line = hands.on_line(start, 0.15)
        return lambda tick: tick % 3 and b.controller.set_pose(hands.noisy(line(tick / 50), rng), **hand)

    both = bench(**two_arms())
    alone = [bench(mount=[0, y, 0, 0, 0, 0]) for y in (0.3, -0.3)]
    streams = [stream(b, b.tool, seed) for seed, b in enumerate(alone)]
    streams += [stream(both, X, seed, hand=hand) for seed, (hand, X) in enumerate(both.controller.hand_poses.items())]
    for tick in range(80):
        for send in streams:
            send(tick)
        for b in (both, *alone):
            b.tick()
    assert distance(alone[1].tool, alone[1].tools()[0]) > 0.15
    # The tracker's bisections make a little more of the two models' rounding.
    assert np.array(both.commands) == pytest.approx(np.hstack([b.commands for b in alone]), abs=2e-4)


def test_a_hand_without_a_setpoint_stays_and_holds_the_other_back(bench):
    b = bench(**two_arms())
    b.controller.set_pose(b.controller.hand_poses["left"], hand="right")
    b.settle()
    assert has_stood_still(b, LEFT)
    state, reason, message, *_ = b.status()
    assert (state, reason) == ("blocked", "keep_out")
    assert "left: waiting for a setpoint or a goal; right: stopped" in message
    assert re.search(r"right/\w+ is held back by left/", message)


def test_hands_that_head_for_each_other_stop_at_the_margin_and_come_apart(bench):
    b = bench(**two_arms(), arm_margin=0.02)
    start = b.controller.hand_poses
    b.controller.set_pose(shifted(start["left"], (0, -0.3, 0)), hand="left")
    b.controller.set_pose(shifted(start["left"], (0.02, -0.3, -0.02)), hand="right")
    b.settle(most=200)
    assert b.status().message.count("is held back by") == 2
    for hand, pose in start.items():
        b.controller.set_pose(pose, hand=hand)
    b.settle()
    assert b.status().message == "left: at the setpoint; right: at the setpoint"
    assert abs(np.diff(b.commands, 3, axis=0)).max() * 50**3 <= 100.0
    with pytest.raises(AssertionError, match="into a keep-out"):
        check_promises(b.settings.updated({"arm_margin": 0.021}, "the test"), b.commands)


@pytest.mark.parametrize("verb", ["set_pose", "set_joint_velocities", "follow_joints", "move_j"])
def test_the_speed_limit_holds_for_the_other_hand(bench, verb):
    b = bench(**two_arms(), max_tcp_speed=0.2, hand_offsets={"right": [0.2, 0, 0]})
    robot = b.controller
    turned = BOTH - np.eye(12)[6]
    if verb == "move_j":
        robot.move_j(joints=turned, speed=3, wait=False)
    elif verb == "follow_joints":
        robot.follow_joints([0.5], [turned])
    for _ in range(30):
        if verb == "set_pose":
            robot.set_pose(b.robot.fk(turned, "tcp/right"), hand="right")
        elif verb == "set_joint_velocities":
            robot.set_joint_velocities(turned - BOTH)
        b.tick()
    assert has_stood_still(b, LEFT)
    with pytest.raises(AssertionError, match="the tool is too fast"):
        check_promises(b.settings.updated({"max_tcp_speed": 0.18}, "the test"), b.commands)


def test_twists_joints_and_clutches_are_each_hands_own(bench):
    b = bench(**two_arms())
    robot = b.controller
    start = robot.hand_poses
    with robot.teleop(hand="left") as left, robot.teleop(hand="right") as right:
        for tick in range(70):
            left.update([0, 0, 0.002 * min(tick, 40)])
            right.update([0.002 * tick, 0, 0], engaged=tick < 20)
            b.tick()
        assert distance(poses(b)["left"][-1], shifted(start["left"], (0, 0, 0.08))) < 1e-4
    assert distance(poses(b)["right"][-1], start["right"]) == pytest.approx(0.04, abs=0.005)

    start = robot.hand_poses
    robot.set_joints({"left/wrist_3_joint": 0.2})
    for _ in range(25):
        robot.set_twist([0, 0, 0.1, 0, 0, 0], frame="tcp", hand="right")
        b.tick()
    robot.set_twist(np.zeros(6), hand="right")
    b.tick(25)
    assert b.q[5] == pytest.approx(0.2)
    assert distance(poses(b)["right"][-1], shifted(start["right"], (0, 0, -0.05))) < 1e-3


def test_a_robot_carries_both_hands_through_a_late_tick_as_it_does_one():
    def played(rig, names):
        rig.tick(10)
        start = {hand: rig.controller.hand_poses.get(hand, rig.controller.tool_pose) for hand in names}
        for tick in range(35):
            if tick == 25:
                rig.stall_until_due(0.0313)
            for hand, pose in start.items():
                rig.controller.set_pose(hands.on_line(pose, 0.1)(rig.now), hand=hand)
            rig.tick()
        return rig.since(0)

    one = played(Rig("stream", start=H), [""])
    both = played(Rig("stream", start=BOTH, **two_arms()), ["left", "right"])
    assert np.ptp(one[:, 0]) > 0.1
    assert abs(both - np.tile(one, 2)).max() < 1e-9


def test_only_the_arm_that_an_obstacle_appears_before_stops_hard(bench):
    b = bench(**two_arms())
    for hand, pose in b.controller.hand_poses.items():
        b.controller.set_pose(shifted(pose, (0, 0, -0.3)), hand=hand)
    b.tick(15)
    governor = b.controller._governor
    before = governor.stop_rows()
    height = b.robot.fk(before[-1], "tcp/right")[2, 3] + 0.002
    b.set(**{"keep_out_boxes.slab": [0.5, -0.2, height - 0.055, 0.2, 0.2, 0.1]})
    b.tick()
    assert b.q[LEFT] == pytest.approx(before[0, LEFT], abs=1e-3)
    assert abs(np.diff(b.commands, 3, axis=0)[:, LEFT]).max() * 50**3 <= 100.0
    assert abs(np.diff(b.commands, 3, axis=0)[:, RIGHT]).max() * 50**3 > 100.0
    b.settle()
    assert b.controller.workcell.keep_outs.violation(b.q) is None
    assert b.status().message.startswith("left: at the setpoint; right: stopped")


def test_a_chunk_of_joints_is_blocked_if_the_other_arm_is(bench):
    b = bench(**two_arms())
    chunk = b.controller.follow_joints([1.0], [BOTH + 1.2 * np.eye(12)[6]])
    b.tick(90)
    assert chunk.result.error_code == Code.KEEP_OUT


def test_one_hand_moves_while_the_other_stays(bench):
    b = bench(**two_arms(apart=0.8))
    start = b.controller.hand_poses["right"]
    assert b.move(MoveL(shifted(np.eye(4), (0, 0, 0.2)), frame="tcp", speed=0.2, hand="right")).code == Code.SUCCESS
    line = poses(b)["right"]
    assert distance(line[-1], shifted(start, (0, 0, -0.2))) < 1e-9
    assert (abs(line[:, :2, 3] - start[:2, 3]).max() < 1e-5, angle(line, start).max() < 1e-4) == (True, True)
    assert distance(line[1:], line[:-1]).max() * 50 == pytest.approx(0.2, rel=0.02)

    moves = [
        MoveC(start[:3, 3] + (0.1, 0, -0.1), start, hand="right", blend_radius=0.02),
        MovePath([start, shifted(start, (0.03, 0, 0)), shifted(start, (0.03, 0.03, 0))], hand="right"),
        MoveJ(shifted(np.eye(4), (0.6, 0, 0)), frame="tcp/left", hand="right", blend_radius=0.05),
    ]
    assert b.move(*moves).code == Code.SUCCESS
    assert has_stood_still(b, LEFT)
    assert poses(b)["right"][-1] == pytest.approx(poses(b)["left"][-1] @ shifted(np.eye(4), (0.6, 0, 0)), abs=1e-6)

    since = len(b.commands)
    code, message = b.move(MoveL(shifted(b.tool, (0, -0.55, 0))))
    assert (code, "left/" in message, "would hit right/" in message) == (Code.KEEP_OUT, True, True)
    assert b.move(MoveJ(b.controller.solve_ik([0.4, 0.5, 0.3]))).code == Code.SUCCESS
    assert has_stood_still(b, RIGHT, since)


def test_one_hand_plans_its_way_around_the_other_arm(bench):
    b = bench(**two_arms(apart=0.5))
    goal = b.robot.fk(BOTH + 2.2 * np.eye(12)[6], "tcp/right")
    assert b.move(MoveJ(goal, hand="right")).code == Code.KEEP_OUT
    assert b.move(MoveJ(goal, hand="right", plan_around=True, speed=3, acceleration=5)).code == Code.SUCCESS
    assert (distance(poses(b)["right"][-1], goal) < 1e-6, has_stood_still(b, LEFT)) == (True, True)


def test_a_torso_moves_only_by_its_joint(bench):
    b = bench(**on_a_torso())
    robot = b.controller
    robot.set_pose(robot.hand_poses["left"], hand="left")
    b.tick()
    robot.set_joints({"waist": 0.3})
    b.settle()
    goals = {hand: shifted(pose, (0.05, 0, 0.05)) for hand, pose in robot.hand_poses.items()}
    since = len(b.commands)
    robot.set_pose(goals["left"], hand="left")
    b.settle()
    assert b.move(MoveL(goals["right"], hand="right")).code == Code.SUCCESS
    assert (b.q[0] == pytest.approx(0.3), has_stood_still(b, 0, since)) == (True, True)
    assert all(distance(poses(b)[hand][-1], goal) < 1e-6 for hand, goal in goals.items())


def test_the_orientation_yields_on_two_small_arms():
    robot = Controller(**two_arms(FIVE, [0, 0.2, 0, 0.6, 0]))
    goal = shifted(robot.hand_poses["right"], (0, 0.05, 0))
    robot.set_pose(goal, hand="right")
    robot.sleep(1.5)
    assert "right: at the setpoint's position; with 5 joints" in robot.status.message
    assert "with 5 joints" in robot.move_l(shifted(goal, (0, 0.03, 0)), hand="right").message


def test_a_copy_in_mid_motion_goes_on_alike():
    robot = Controller(**two_arms())
    left, right = robot.hand_poses.values()
    robot.set_pose(left, hand="right")
    robot.set_pose(right, hand="left")
    robot.sleep(0.5)
    twin = copy.copy(robot)
    assert all(np.array_equal(robot.step().joints, twin.step().joints) for _ in range(30))


@pytest.mark.parametrize("arm", PAIRS_OF_ARMS)
def test_the_promises_and_the_grip_hold_in_a_storm(arm):
    storm = Storm(arm, 1, {TwoHands: TwoHands.kinds, Setpoints: Setpoints.kinds})
    assert storm.run() > 500
    assert storm.effects["move_carry"] > 0
    assert storm.effects["carrying ticks"] > 20
    assert storm.effects["meeting"] * TICKS_BETWEEN_STATUSES > 100
