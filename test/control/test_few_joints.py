"""With fewer than six joints the position is reached, and the orientation yields."""

import arms
import numpy as np
import pytest
from oracle import Oracle
from scipy.optimize import minimize
from support import FIVE, angle, distance, off_segment, official, pose, shifted

from ur5e_ik import Code, Controller, MoveError
from ur5e_ik.planning import MoveC, MoveJ, MoveL

SIDEWAYS = (0, 0.08, 0)


def send(b, how, goal):
    """Returns what the controller says at the end."""
    if how == "pose":
        b.controller.set_pose(goal)
    elif how == "twist":
        velocity = goal[:3, 3] - b.tool[:3, 3]
        for _ in range(50):
            b.controller.set_twist([*velocity, 0, 0, 0])
            b.tick()
        b.controller.set_twist(np.zeros(6))
    elif how == "chunk":
        b.controller.follow_poses([1.0], [goal])
    else:
        code, message = b.move(how(goal))
        assert code == Code.SUCCESS, message
        return message
    b.tick(60)
    b.settle()
    assert b.status().state == "idle", b.status()
    return b.status().message


@pytest.mark.parametrize("how", ["pose", "twist", "chunk", MoveL, MoveJ])
@pytest.mark.parametrize("name", ["FIVE_JOINTS", "FOUR_JOINTS", "THREE_JOINTS", "SO_101"])
def test_the_tool_arrives_along_its_line(bench, name, how):
    if name == "SO_101":
        official("others/so101.urdf")
    b = bench(**getattr(arms, name))
    start = b.tool
    goal = shifted(start, (-0.03, 0.08, 0.02))
    message = send(b, how, goal)
    assert distance(b.tool, goal) < 1e-4
    assert how is MoveJ or off_segment(b.tools()[:, :3, 3], start[:3, 3], goal[:3, 3]).max() < 1e-3
    if how != "twist":
        assert f"with {len(b.q)} joints the orientation yields, by {angle(b.tool, goal):.3f} rad" in message


@pytest.mark.parametrize("how", ["pose", MoveL, MoveJ])
def test_the_orientation_is_the_nearest_that_the_position_allows(bench, how):
    b = bench(**arms.FIVE_JOINTS)
    goal = shifted(b.tool, SIDEWAYS, (0.3, 0.2, -0.2))
    oracle = Oracle(FIVE)

    def tool(q):
        return oracle.fk(b.robot.joint_names, q).reshape(4, 4)

    at_position = {"type": "eq", "fun": lambda q: (tool(q) - goal)[:3, 3]}
    best = minimize(lambda q: angle(tool(q), goal) ** 2, b.q, constraints=at_position, tol=1e-12)
    send(b, how, goal)
    assert angle(b.tool, goal) == pytest.approx(np.sqrt(best.fun), abs=1e-3)


@pytest.mark.parametrize("how", ["pose", MoveL, MoveJ])
def test_an_orientation_that_the_arm_has_does_not_yield(bench, how):
    b = bench(**arms.FIVE_JOINTS)
    goal = b.robot.fk([0.6, 0.4, -0.3, 1.1, 0.8])
    assert send(b, how, goal).partition("; not fully guarded")[0] in ("arrived", "at the setpoint")
    assert angle(b.tool, goal) < 1e-3


@pytest.mark.parametrize("how", ["pose", "twist", MoveL, MoveJ])
def test_the_orientation_yields_to_the_end_of_the_reach_and_the_elbow_does_not_flip(bench, how):
    b = bench(**{**arms.FIVE_JOINTS, "initial_joints": [0, 0.7, -0.7, 1.2, 0]})
    start = b.tool
    goal = shifted(start, (0.08, 0, 0.03))
    assert not b.robot.ik(goal).converged
    send(b, how, goal)
    assert distance(b.tool, goal) < 1e-4
    send(b, how, start)
    assert distance(b.tool, start) < 1e-4
    assert np.array(b.commands)[:, 2].min() > -np.pi / 2


@pytest.mark.parametrize("verb", ["move_l", "move_j"])
def test_going_to_and_fro_by_positions_does_not_tip_the_tool(verb):
    arm = Controller(**arms.FIVE_JOINTS)
    start, home = arm.joints, arm.tool_pose[:3, 3]
    for position in 5 * [np.add(home, (-0.05, 0.2, 0)), home]:
        getattr(arm, verb)(position)
    assert arm.joints == pytest.approx(start, abs=0.01)


def test_a_twist_turns_the_tool_where_it_can_and_never_catches_up_where_it_cannot(bench):
    b = bench(**arms.FIVE_JOINTS)
    start = b.tool
    for turn in ((0, 0.4, 0), 0.5 * np.cross(shifted(start, turn=(0, 0.4, 0))[:3, 2], (0, 1, 0))):
        for _ in range(50):
            b.controller.set_twist([0, 0, 0, *turn])
            b.tick()
        b.controller.set_twist(np.zeros(6))
        b.settle(40)
        assert angle(b.tool, shifted(start, turn=(0, 0.4, 0))) < 0.03
    assert distance(b.tools(), start).max() < 2e-4


def test_an_arc_and_a_blend_keep_their_positions(bench):
    b = bench(**arms.FIVE_JOINTS)
    start = b.tool
    centre = start[:3, 3] + (-0.05, 0, 0)
    assert b.move(MoveC(np.add(centre, (0, 0.05, 0)), shifted(start, (-0.1, 0, 0))))[0] == Code.SUCCESS
    assert np.linalg.norm(b.tools()[:, :3, 3] - centre, axis=1) == pytest.approx(0.05, abs=1e-5)
    assert b.move(MoveL(shifted(start, SIDEWAYS), blend_radius=0.02), MoveL(start))[0] == Code.SUCCESS
    assert b.q == pytest.approx(b.commands[0], abs=1e-4)


def test_a_second_move_to_the_same_pose_moves_nothing(bench):
    b = bench(**arms.FIVE_JOINTS)
    goal = shifted(b.tool, SIDEWAYS)
    send(b, MoveL, goal)
    since = len(b.commands)
    for how in (MoveL, MoveJ, "pose"):
        send(b, how, goal)
    assert np.ptp(b.commands[since:], axis=0).max() < 1e-3


def test_a_position_out_of_reach_is_still_refused():
    arm = Controller(**arms.FIVE_JOINTS)
    for verb in (arm.move_l, arm.move_j, arm.solve_ik):
        with pytest.raises(MoveError, match="reach") as refusal:
            verb([0.6, 0.1, 0.2])
        assert refusal.value.code == Code.UNREACHABLE
    assert "the orientation yields" in arm.move_l(SIDEWAYS, relative=True, dry_run=True).message
    arm.set_pose(pose((0.6, 0.1, 0.2)))
    arm.sleep(6.0)
    assert (arm.status.state, arm.status.reason) == ("blocked", "out_of_reach")
