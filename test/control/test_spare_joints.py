"""Spare joints keep to a rest posture."""

import copy

import arms
import numpy as np
import pytest
from oracle import Oracle
from scipy.optimize import minimize
from support import SEVEN, H, distance, off_segment, official, shifted

from ur5e_ik import Code, ConfigError, Controller
from ur5e_ik.planning import MoveC, MoveJ, MoveL, State

ARRIVED = (Code.SUCCESS, "arrived")
START = np.array(arms.SEVEN_JOINTS["initial_joints"], float)
ELBOW_OUT = START + np.array([0.6, 0, -0.9, 0, 0.3, 0, 0])


def nearest_to(rest, arm):
    """The joints nearest to `rest` that leave a seven-joint arm's tool where it is, by other kinematics and SLSQP."""
    oracle = Oracle(SEVEN)
    goal = oracle.fk(arm.joint_names, arm.joints).reshape(4, 4)

    def error(q):
        X = oracle.fk(arm.joint_names, q).reshape(4, 4)
        turn = X[:3, :3] @ goal[:3, :3].T
        return [*(X - goal)[:3, 3], turn[2, 1], turn[0, 2], turn[1, 0]]

    on_goal = {"type": "eq", "fun": error}
    return minimize(lambda q: np.sum((q - rest) ** 2), arm.joints, constraints=on_goal, tol=1e-12).x


@pytest.mark.parametrize("name", ["SEVEN_JOINTS", "EIGHT_JOINTS", "FR3", "UR_ON_A_LIFT"])
def test_a_closed_cycle_of_moves_comes_back_to_the_same_joints(bench, name):
    if name in ("FR3", "UR_ON_A_LIFT"):
        official("others/fr3.urdf")
    b = bench(**getattr(arms, name))
    start, home = b.q, b.tool
    for kind in (MoveL, MoveJ):
        for corner in arms.corners(home):
            since, before = len(b.commands), b.tool
            assert b.move(kind(corner, speed=1, acceleration=3)) == ARRIVED
            assert kind is MoveJ or off_segment(b.tools(since)[:, :3, 3], before[:3, 3], corner[:3, 3]).max() < 1e-5
        assert b.q == pytest.approx(start, abs=1e-4)
    far = shifted(home, (-0.1, 0.2, 0))
    assert b.move(MoveC(home[:3, 3] + (0, 0.1, 0), far), MoveC(home[:3, 3] + (-0.1, 0.1, 0), home)) == ARRIVED
    assert b.q == pytest.approx(start, abs=1e-4)


def test_streams_and_twists_do_not_drift(bench):
    b = bench(**arms.SEVEN_JOINTS)
    for pose in 3 * arms.circle(b.tool, ticks=120):
        b.controller.set_pose(pose)
        b.tick()
    b.settle()
    assert b.q == pytest.approx(START, abs=0.01)
    for velocity in np.repeat(3 * [(0, 0.2, 0), (-0.2, 0, 0), (0, -0.2, 0), (0.2, 0, 0)], 40, axis=0):
        b.controller.set_twist([*velocity, 0, 0, 0])
        b.tick()
    b.controller.set_twist(np.zeros(6))
    b.settle()
    assert b.q == pytest.approx(nearest_to(START, b.controller), abs=0.02)


@pytest.mark.parametrize(("how", "tolerance"), [("move_l", 1e-3), ("move_j", 1e-3), ("set_pose", 0.02)])
def test_the_arm_comes_as_near_to_rest_joints_as_its_pose_allows(how, tolerance):
    arm = Controller(**arms.SEVEN_JOINTS)
    arm.configure({"rest_joints": ELBOW_OUT})
    assert np.abs(nearest_to(ELBOW_OUT, arm) - arm.joints).max() > 0.5
    for corner in arms.corners(arm.tool_pose):
        getattr(arm, how)(corner)
        arm.sleep(2.0)
    assert arm.joints == pytest.approx(nearest_to(ELBOW_OUT, arm), abs=tolerance)


def test_a_standing_arm_stays_and_a_short_move_is_short(bench):
    b = bench(**arms.SEVEN_JOINTS)
    home = b.tool
    b.controller.set_pose(home)
    b.tick(10)
    b.set(rest_joints=ELBOW_OUT.tolist())
    b.tick(20)
    for _ in range(20):
        b.controller.set_pose(home)
        b.tick()
    b.controller.set_twist(np.zeros(6))
    b.tick(20)
    assert b.move(MoveL(home), MoveJ(home)) == ARRIVED
    assert np.abs(np.array(b.commands) - START).max() < 1e-12

    assert b.move(MoveL(shifted(home, (0.001, 0, 0))), MoveJ(home)) == ARRIVED
    b.controller.set_pose(shifted(home, (0.001, 0, 0)))
    b.settle()
    assert np.abs(np.array(b.commands) - START).max() < 0.02


@pytest.mark.parametrize("how", ["move_j", "set_joints", "reset", "robot", "sequence"])
def test_by_default_it_rests_where_it_was_put_by_its_joints(how):
    arm = Controller(**arms.SEVEN_JOINTS)
    moves = [MoveL(corner) for corner in arms.corners(arm.robot.fk(ELBOW_OUT))]
    if how == "move_j":
        arm.move_j(joints=ELBOW_OUT)
    elif how == "set_joints":
        arm.set_joints(ELBOW_OUT)
        arm.sleep(3.0)
    elif how == "reset":
        arm.reset(ELBOW_OUT)
    elif how == "robot":
        arm.step(joints=ELBOW_OUT)
    else:
        moves.insert(0, MoveJ(State(ELBOW_OUT)))
    arm = copy.copy(arm)
    for steps in (moves, moves[-4:]):
        handle = arm.move_sequence(steps, wait=False)
        while not handle.done():
            arm.step(joints=arm.observe().commanded_joints if how == "robot" else None)
        assert handle.wait().message == "arrived"
        assert arm.joints == pytest.approx(ELBOW_OUT, abs=1e-4)


def test_solve_ik_says_where_a_move_j_ends():
    arm = Controller(**arms.SEVEN_JOINTS)
    first, second, *_ = arms.corners(arm.tool_pose)
    arm.move_l(first)
    solution = arm.solve_ik(second)
    arm.move_j(second)
    assert arm.joints == pytest.approx(solution, abs=1e-9)


@pytest.mark.parametrize("how", ["move_l", "move_j", "set_pose"])
def test_an_obstacle_in_the_way_of_the_rest_posture_does_not_stop_the_tool(bench, how):
    free = Controller(**arms.SEVEN_JOINTS, rest_joints=ELBOW_OUT.tolist())
    goal = shifted(free.tool_pose, (-0.1, 0, -0.3))
    getattr(free, how)(goal)
    free.sleep(3.0)
    elbow_y = free.robot.fk(free.joints, "link4")[1, 3]
    wall = [0, np.sign(elbow_y), 0, -0.5 * abs(elbow_y)]
    assert abs(elbow_y) > 0.02

    b = bench(**arms.SEVEN_JOINTS, rest_joints=ELBOW_OUT, keep_out_planes={"wall": wall})
    if how == "set_pose":
        b.controller.set_pose(goal)
        b.settle()
    else:
        assert b.move(MoveL(goal) if how == "move_l" else MoveJ(goal)) == ARRIVED
    assert distance(b.tool, goal) < 1e-4


def test_six_joints_are_spare_for_a_position_only_if_rest_joints_says_so():
    def last_joint_after_a_position(**parameters):
        arm = Controller(**parameters)
        arm.set_pose([0.3, 0.4, 0.3])
        arm.sleep(3.0)
        assert arm.tool_pose[:3, 3] == pytest.approx([0.3, 0.4, 0.3], abs=1e-6)
        return arm.joints[5]

    assert last_joint_after_a_position() == pytest.approx(0.0, abs=1e-6)
    assert last_joint_after_a_position(rest_joints=[*H[:5], 0.2]) == pytest.approx(0.2, abs=0.02)


def test_rest_joints_must_fit_the_arm():
    arm = Controller(**arms.SEVEN_JOINTS, rest_joints=ELBOW_OUT.tolist())
    with pytest.raises(ConfigError, match=r"rest_joints is .*each of the 7 joints"):
        arm.configure({"rest_joints": H})
    arm.configure({"rest_joints": []})
    for corner in arms.corners(arm.tool_pose):
        arm.move_l(corner)
    assert arm.joints == pytest.approx(START, abs=1e-4)
