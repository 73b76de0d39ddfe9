"""IK at and beside singularities, where rounding and calibration move the solutions a long way."""

import numpy as np
import pytest
from calibrations import calibration
from oracle import Oracle
from support import SEVEN, UR5E, official, shifted

from ur5e_ik import Robot
from ur5e_ik.motion.move_j import safe_goal
from ur5e_ik.planning import Code, MoveJ, Scene
from ur5e_ik.scene.scene import workcell_of

NEAR_THE_SHOULDER = np.array([-1.415, -2.335, 1.37, -1.191, -0.763, -1.833])
SINGULARITIES = ["stretched", "folded", "shoulder", "wrist", "stretched shoulder", "stretched shoulder wrist"]
# Universal Robots' own URDF gives a right angle to ten digits.
ROUNDED_UR5E = UR5E.read_text().replace("1.5707963267948966", "1.570796327")


def singular_joints(kinds, count):
    """The elbow is exactly at its singularity. The wrist and the shoulder are from 1e-9 to 0.1 rad beside theirs."""
    rng = np.random.default_rng(0)
    rows = rng.uniform(-np.pi, np.pi, (count, 6))
    beside = rng.choice([-1, 0, 1], (2, count)) * 10 ** rng.uniform(-9, -1, (2, count))
    if "stretched" in kinds:
        rows[:, 2] = 0
    if "folded" in kinds:
        rows[:, 2] = np.pi
    if "wrist" in kinds:
        rows[:, 4] = beside[0]
    if "shoulder" in kinds:
        wrist = -0.425 - 0.3922 * np.exp(1j * rows[:, 2]) - 0.0997j * np.exp(1j * (rows[:, 2] + rows[:, 3]))
        rows[:, 1] = np.angle(1j / wrist) + beside[1]
    return rows


def in_float32(poses):
    return poses.astype(np.float32).astype(float)


@pytest.mark.parametrize("kinds", SINGULARITIES)
@pytest.mark.parametrize(("rounded", "tolerance"), [(np.array, 1e-7), (in_float32, 1e-6)])
def test_a_pose_within_rounding_of_the_edge_of_reach_is_solved(arm, kinds, rounded, tolerance):
    rows = singular_joints(kinds, 1000)
    rows[0] = -2.0458, 1.6812, 0, -2.8283, 0.2251, -1.2422
    targets = rounded(Oracle(ROUNDED_UR5E).fk(arm.joint_names, rows))
    branches = arm.ik_all_batch(targets)
    is_found = np.isfinite(branches[:, :, 0])
    assert is_found.any(axis=1).all()
    assert abs(arm.fk_batch(branches[is_found]) - targets[np.nonzero(is_found)[0]]).max() < tolerance


def test_a_pose_beyond_rounding_is_not(arm):
    upright = arm.fk([0, -np.pi / 2, 0, -np.pi / 2, 1, 0])
    assert len(arm.ik_all(shifted(upright, (0, 0, 1e-7)))) > 0
    assert len(arm.ik_all(shifted(upright, (0, 0, 1e-6)))) == 0


@pytest.mark.parametrize("kinds", SINGULARITIES)
@pytest.mark.parametrize("is_calibrated", [False, True])
def test_the_nearest_solution_stays_at_or_beside_its_seed(tmp_path, kinds, is_calibrated):
    robot = Robot.ur5e(kinematics_file=calibration(tmp_path)) if is_calibrated else Robot.from_urdf(ROUNDED_UR5E)
    rng = np.random.default_rng(1)
    for q in singular_joints(kinds, 40):
        assert robot.ik_nearest(robot.fk(q), q) == pytest.approx(q, abs=1e-9)
        assert robot.ik_nearest(in_float32(robot.fk(q)), q) == pytest.approx(q, abs=2e-4)
        target = robot.fk(np.clip(q + rng.normal(0, 2e-4, 6), robot.lower, robot.upper))
        found = robot.ik_nearest(target, q)
        assert found == pytest.approx(q, abs=0.02)
        assert robot.fk(found) == pytest.approx(target, abs=1e-6)


def test_a_calibrated_arms_branches_include_the_seed(tmp_path):
    robot = Robot.ur5e(kinematics_file=calibration(tmp_path))
    for q in singular_joints("shoulder wrist", 50):
        assert abs(np.angle(np.exp(1j * (robot.ik_all(robot.fk(q), q) - q)))).max(axis=1).min() < 1e-6


def test_a_seed_at_the_pose_yields_to_the_branch_and_the_planes(arm):
    q = np.array([0, 0.3, -1.4, -0.47, -np.pi / 2, 0])
    elbow_up = arm.branch_of(q)._replace(elbow=1)
    assert arm.ik_nearest(arm.fk(q), q, branch=elbow_up)[2] > 0
    assert arm.joint_centres(arm.ik_nearest(arm.fk(q), q, keep_out=[[0, 0, -1, 0.1]]))[:, 2].min() >= 0.1


def test_a_step_as_small_as_rounding_is_still_taken_away_from_singularities(arm):
    q = np.array([0.3, -1.2, 1.4, -1.0, -1.3, 0.2])
    assert arm.ik_nearest(arm.fk(q + 1e-8), q) == pytest.approx(q + 1e-8, abs=1e-12)


def test_a_really_calibrated_arm_sent_to_its_own_pose_stays(bench):
    b = bench(kinematics_file=official("others/cal_ur5e_3.yaml"), initial_joints=NEAR_THE_SHOULDER)
    assert b.move(MoveJ(b.tool))[0] == Code.SUCCESS
    assert (np.array(b.commands) == NEAR_THE_SHOULDER).all()


def test_seven_joints_sent_to_their_own_printed_pose_stay():
    robot = Robot.from_urdf(SEVEN)
    cell = workcell_of(Scene(robot, self_collision=False))
    for q in np.random.default_rng(2).uniform(robot.lower, robot.upper, (20, 7)):
        q[[1, 4]] = 0
        assert (safe_goal(cell, MoveJ(robot.fk(q).round(6)), q) == q).all()
        assert safe_goal(cell, MoveJ(robot.fk(q + 1e-4)), q) == pytest.approx(q, abs=0.01)
