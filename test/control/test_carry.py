import numpy as np
import pytest
import shelf_carry
import two_arm_cell
from rig import Rig
from two_arm_cell import EVENTS, carry_over_a_hurdle, grip_errors, interrupted_carry

from ur5e_ik import Code, Controller, InputError, MoveError
from ur5e_ik.motion.segments import SegmentStart
from ur5e_ik.planning import MoveCarry
from ur5e_ik.planning.way_back import WayBack

MAX_SLIP = 5e-4  # m
MAX_TURN = 1e-3  # rad


@pytest.fixture(scope="module")
def cell():
    return carry_over_a_hurdle(speed=3.0, acceleration=5.0)


@pytest.mark.parametrize("event", EVENTS)
def test_the_grip_holds_through(bench, cell, event):
    parameters, carry = cell
    b = bench(**parameters)
    outcome, slip, turn = interrupted_carry(b, carry, event, 0.7 if event is two_arm_cell.lower_the_limits else 0.4)
    assert (slip < MAX_SLIP, turn < MAX_TURN) == (True, True)
    if event is two_arm_cell.cancel:
        assert outcome.code == Code.CANCELED
    else:
        assert (outcome.code, b.q) == (Code.SUCCESS, pytest.approx(carry.positions[-1], abs=1e-9))


def test_two_arms_of_seven_joints_keep_it_too(bench):
    arms = shelf_carry.two_iiwas()
    carry = arms.plan(shelf_carry.POSTURES["high"], speed=2.0, acceleration=5.0)
    b = bench(**arms.controller_parameters())
    outcome, slip, turn = interrupted_carry(b, carry, two_arm_cell.pause_and_resume, 0.4)
    assert (outcome.code, slip < MAX_SLIP, turn < MAX_TURN) == (Code.SUCCESS, True, True)
    assert b.q == pytest.approx(shelf_carry.POSTURES["high"], abs=1e-6)


def test_the_grip_holds_at_the_hardware_through_a_stall_and_the_slider(cell):
    parameters, carry = cell
    rig = Rig("stream", start=carry.positions[0], **parameters)
    rig.tick(10)
    goal = rig.controller.move_carry(carry, wait=False)
    rig.run(0.8)
    rig.stall(0.4)
    rig.run(1.0)
    rig.driver.slider = 0.5
    assert rig.finish(goal).code == Code.SUCCESS
    assert grip_errors(rig.settings, rig.robot.joint_names, rig.hardware)[0] < MAX_SLIP


def test_it_keeps_its_time_and_is_checked_whole(cell):
    parameters, carry = cell
    robot = Controller(**parameters)
    assert robot.move_carry(carry, dry_run=True).duration == pytest.approx(carry.times[-1], abs=0.1)
    hasty = MoveCarry(carry.positions, duration=0.3 * carry.times[-1])
    assert "it was slowed" in robot.move_sequence([hasty], dry_run=True).message

    torn = carry.positions.copy()
    torn[:, 6] += np.linspace(0, 0.01, len(torn))
    for unfit, words in (
        (carry._replace(positions=torn), "do not keep their grip"),
        (carry._replace(positions=carry.positions[::-1]), "does not begin where the arms are"),
        (carry._replace(positions=carry.positions[:, :6]), "12"),
        (carry._replace(times=carry.times**2), "evenly spaced"),
        (carry.positions, "times and positions"),
    ):
        with pytest.raises((InputError, MoveError), match=words):
            robot.move_carry(unfit)
    with pytest.raises(MoveError, match="several arms"):
        Controller().move_carry(carry._replace(positions=carry.positions[:, :6]))

    robot.configure({"keep_out_spheres.ball": [*robot.robot.fk(carry.positions[-1], "tcp/follower")[:3, 3], 0.01]})
    with pytest.raises(MoveError, match="would hit the keep-out sphere 'ball'"):
        robot.move_carry(carry)
    assert robot.joints.tolist() == parameters["initial_joints"]


def test_a_carry_does_not_go_back_to_its_path_in_a_way_that_loosens_the_grip(cell):
    parameters, carry = cell
    robot = Controller(**parameters)
    robot.move_carry(carry, wait=False)
    robot.sleep(0.5)
    robot.pause()
    robot.sleep(1.0)
    poses = robot.hand_poses
    for hand, pose in poses.items():
        robot.set_pose(pose + np.outer([0, 0, 0.25, 0], [0, 0, 0, 1]), hand=hand)
    robot.sleep(2.0)
    with pytest.raises(MoveError, match="loosen the grip"):
        robot.resume()


def test_a_newer_goal_lets_a_carry_come_to_rest_on_its_path_unless_it_is_refused(bench, cell):
    parameters, carry = cell
    b = bench(**parameters)
    goal = b.controller.move_carry(carry, wait=False)
    b.tick(round(0.4 * len(carry.times)))
    from_here = MoveCarry(np.array([b.q]), duration=1.0)
    assert (b.move(from_here).code, goal.outcome) == (Code.INVALID_GOAL, None)

    newer = b.controller.move_l([0, 0, -0.02], frame="tcp", hand="follower", wait=False)
    assert b.finish(goal).code == Code.PREEMPTED
    assert abs(b.q - b.commands[-2]).max() < 1e-4
    assert grip_errors(b.settings, b.robot.joint_names, b.commands)[0] < MAX_SLIP
    assert b.finish(newer).code == Code.SUCCESS


def test_arms_that_hold_their_load_do_not_search_for_a_way_back(cell):
    parameters, carry = cell
    robot = Controller(**parameters)
    start = SegmentStart(joints=carry.positions[0], origin=carry.positions[0], rest=carry.positions[0])
    with pytest.raises(MoveError, match="hurdle"):
        WayBack(carry.positions[-1], keeps_grip=True).build(robot.workcell, start)
