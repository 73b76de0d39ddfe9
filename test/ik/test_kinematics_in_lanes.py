"""The kernels of forward and inverse kinematics, on each instruction set that this processor has."""

import numpy as np
import pytest
from calibrations import calibration
from oracle import Oracle
from scipy.spatial.transform import Rotation
from support import ROOT, SEVEN, UR5E, shifted

from ur5e_ik import Robot
from ur5e_ik.ik.ur_geometry import reach_probes
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.robot import ur_geometry_of

TREE = ROOT / "harness" / "data" / "tree.urdf"
# The second wheel turns 1,000 times as fast, so that it gets beyond the angles that lanes can reduce.
WHEELS = """<robot name="wheels"><link name="base"/><link name="slow"/><link name="fast"/>
<joint name="slow" type="continuous"><parent link="base"/><child link="slow"/><axis xyz="0 0 1"/></joint>
<joint name="fast" type="continuous"><parent link="base"/><child link="fast"/><axis xyz="0 0 1"/>
<mimic joint="slow" multiplier="1000"/></joint></robot>"""


pytestmark = pytest.mark.usefixtures("each_instruction_set")


def random_joints(count, size=6):
    return np.random.default_rng(0).uniform(-np.pi, np.pi, (count, size))


def turns_between(a, b):
    return abs(np.angle(np.exp(1j * (a - b))))


@pytest.mark.parametrize(("urdf", "tip"), [(UR5E, "tool0"), (SEVEN, "tool0"), (TREE, "finger"), (TREE, "camera")])
def test_fk_matches_the_oracle_for_every_kind_of_joint(urdf, tip):
    robot = Robot.from_urdf(urdf, base=None, tip=tip)
    rows = random_joints(101, len(robot.joint_names))  # the quaternions are of any length
    expected = Oracle(urdf).fk(robot.joint_names, rows, tip)
    assert abs(robot.fk_batch(rows) - expected).max() < 2e-14
    assert abs([robot.fk(q) for q in rows] - expected).max() < 2e-14


def test_fk_follows_each_branch_of_a_tree():
    tree = Robot.from_urdf(TREE, base=None, tip=None)
    rows = random_joints(5, len(tree.joint_names))
    for link in ("finger", "camera"):
        assert abs([tree.fk(q, link) for q in rows] - Oracle(TREE).fk(tree.joint_names, rows, link)).max() < 2e-14


def test_a_chain_without_joints_has_one_pose():
    robot = Robot.from_urdf(UR5E, base="wrist_3_link")
    assert robot.fk_batch(np.empty((3, 0))) == pytest.approx(np.array([robot.fk([])] * 3), abs=1e-15)


@pytest.mark.parametrize(("wheel", "ratio"), [("slow", 1), ("fast", 1000)])
def test_sines_and_cosines_have_full_precision_at_any_angle(wheel, ratio):
    rng = np.random.default_rng(1)
    any_size = rng.choice([-1, 1], 5000) * 10 ** rng.uniform(-12, 8, 5000)
    eighths = np.pi / 4 * np.r_[-16:17, rng.integers(-(10**8), 10**8, 1000)]
    angles = np.r_[rng.uniform(-7, 7, 5000), any_size, eighths, 1e8, -1e8]
    robot = Robot.from_urdf(WHEELS, "base", None)
    expected = np.column_stack([np.cos(ratio * angles), np.sin(ratio * angles)])
    assert abs([robot.fk([angle], wheel)[:2, 0] for angle in angles[::7]] - expected[::7]).max() < 4e-16
    chain = Robot.from_urdf(WHEELS, "base", wheel)
    assert abs(chain.fk_batch(angles[:, None])[:, :2, 0] - expected).max() < 4e-16


def test_a_row_does_not_depend_on_the_size_of_its_batch_or_its_place_there(arm):
    rows = random_joints(150)
    rows[::5, 4] = 0  # singular, so that they leave the lanes
    poses = arm.fk_batch(rows)
    branches = arm.ik_all_batch(poses, rows)
    for count in (*range(18), 63, 64, 65, 129):
        part = slice(3, 3 + count)
        assert np.array_equal(arm.fk_batch(rows[part]), poses[part])
        assert np.array_equal(arm.ik_all_batch(poses[part], rows[part]), branches[part], equal_nan=True)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_number_that_is_not_finite_spoils_only_its_own_row(arm, bad):
    rows = random_joints(19)
    poses = arm.fk_batch(rows)
    branches = arm.ik_all_batch(poses)
    spoilt_rows = rows.copy()
    spoilt_rows[5, 2] = bad
    reached = arm.fk_batch(spoilt_rows)
    assert np.isnan(reached[5, :3]).all()
    assert np.isnan(arm.fk(spoilt_rows[5])[:3]).all()
    assert (np.delete(reached, 5, axis=0) == np.delete(poses, 5, axis=0)).all()

    poses[2, 0, 3] = poses[9, 2, 3] = bad
    poses[12, 1, 0] = np.nan
    branches[[2, 5, 9, 12]] = np.nan
    assert np.array_equal(arm.ik_all_batch(poses, spoilt_rows), branches, equal_nan=True)


def test_every_branch_reaches_its_pose_to_full_precision(arm):
    rows, oracle = random_joints(1000), Oracle(UR5E)
    rows[:200] = np.pi / 8 * np.random.default_rng(2).choice([-7, -6, -4, -3, -2, -1, 1, 2, 4, 5], (200, 6))
    poses = oracle.fk(arm.joint_names, rows)
    branches = arm.ik_all_batch(poses)
    is_found = np.isfinite(branches[:, :, 0])
    errors = abs(oracle.fk(arm.joint_names, branches[is_found]) - poses[np.nonzero(is_found)[0]]).max(axis=(1, 2))
    assert np.percentile(errors, 99) < 4e-15
    assert errors.max() < 1e-12
    assert abs(branches[is_found]).max() <= np.pi
    own = branches[np.arange(200, 1000), [Robot.BRANCHES.index(arm.branch_of(q)) for q in rows[200:]]]
    assert turns_between(own, rows[200:]).max() < 1e-9


def test_a_branch_is_missing_just_where_it_is_out_of_reach(arm):
    rng = np.random.default_rng(3)
    poses = np.tile(np.eye(4), (60, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(60, 4))).as_matrix()
    poses[:, :3, 3] = rng.normal(0, 0.4, (60, 3))
    geometry = ur_geometry_of(arm)
    expected = np.array([[reach_probes(geometry, b, X)[0].min() >= 0 for b in Robot.BRANCHES] for X in poses])
    assert {0, 4, 8} <= set(expected.sum(axis=1))
    assert (np.isfinite(arm.ik_all_batch(poses)) == expected[:, :, None]).all()


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_a_batch_gives_what_single_calls_give_at_and_beside_singularities(arm, tmp_path, is_calibrated):
    robot = Robot.ur5e(kinematics_file=calibration(tmp_path)) if is_calibrated else arm
    rows = random_joints(120)
    beside = np.r_[0, 0, 0, 10.0 ** np.linspace(-12, -2, 37)]
    rows[0::3, 2] = beside
    rows[1::3, 4] = beside
    poses = robot.fk_batch(rows)
    poses[::2] = poses[::2].astype(np.float32)
    poses[2] = shifted(poses[2], (1e200, 0, 0))
    for X, seed, slots in zip(poses, rows, robot.ik_all_batch(poses, rows), strict=True):
        branches, labels = robot.ik_all(X, seed, labels=True)
        assert (slots[[Robot.BRANCHES.index(label) for label in labels]] == branches).all()
        for q in slots[np.isfinite(slots[:, 0])]:  # `ik_all` leaves out those that repeat another
            assert turns_between(branches, q).max(axis=1).min() < 1e-6
            assert abs(robot.fk(q) - X).max() < 1e-6
        assert len(branches) > 0 or X[0, 3] > 1


@pytest.mark.parametrize("urdf", [UR5E, SEVEN])
def test_a_step_is_that_of_damped_least_squares(urdf):
    robot, damping = Robot.from_urdf(urdf), 0.01
    for q in random_joints(20, len(robot.joint_names)):
        target = robot.fk(q + 0.01)
        start = robot.fk(q)
        turn = Rotation.from_matrix(target[:3, :3] @ start[:3, :3].T).as_rotvec()
        J = robot.jacobian(q)
        expected = np.linalg.solve(J.T @ J + damping * np.eye(len(q)), J.T @ np.r_[target[:3, 3] - start[:3, 3], turn])
        solution = robot.ik(target, q, iterations=1, restarts=0, damping=damping, limits=False)
        assert solution.q - q == pytest.approx(expected, abs=1e-13)


def test_small_turns_are_measured_to_full_precision():
    axis = np.array([2, -3, 6]) / 7
    for size in np.r_[10.0 ** np.arange(-12, -1), np.linspace(0.09, 0.11, 21)]:  # a series serves up to 0.1 rad
        turned = np.eye(4)
        turned[:3, :3] = Rotation.from_rotvec(size * axis).as_matrix()
        assert twist_between(np.eye(4), turned)[3:] == pytest.approx(size * axis, rel=2e-15, abs=0)
