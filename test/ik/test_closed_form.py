import numpy as np
import pytest
from calibrations import calibration
from oracle import Oracle
from scipy.optimize import brentq
from support import SEVEN, UR5E, H, official, pose

from ur5e_ik import Branch, ModelError, Robot
from ur5e_ik.robot import multibody_of

# d1, a2, a3, d4, d5, d6, as Universal Robots publishes them.
FAMILY = {
    "ur3": (0.1519, -0.24365, -0.21325, 0.11235, 0.08535, 0.0819),
    "ur10": (0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922),
    "ur16e": (0.1807, -0.4784, -0.36, 0.17415, 0.11985, 0.11655),
    "ur20": (0.2363, -0.862, -0.7287, 0.201, 0.1593, 0.1543),
    "ur30": (0.2363, -0.637, -0.5037, 0.201, 0.1593, 0.1543),
}
SEGMENTS = ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")


def random_joints(count, seed=0):
    return np.random.default_rng(seed).uniform(-np.pi, np.pi, (count, 6))


def assert_solves(robot, urdf, rows, link="tool0", tolerance=1e-7):
    """Every branch reaches the pose, and the joints that made it are among them."""
    oracle = Oracle(urdf)
    targets = oracle.fk(robot.joint_names, rows, link)
    found = [robot.ik_all(X, q) for X, q in zip(targets, rows, strict=True)]
    reached = oracle.fk(robot.joint_names, np.concatenate(found), link)
    assert abs(reached - np.repeat(targets, [len(f) for f in found], axis=0)).max() < tolerance
    for q, branches in zip(rows, found, strict=True):
        assert abs(np.angle(np.exp(1j * (branches - q)))).max(axis=1).min() < 1e-4


def test_every_branch_is_found_and_labelled(arm):
    assert_solves(arm, UR5E, random_joints(500))
    branches, labels = arm.ik_all(arm.fk(H), labels=True)
    assert labels == list(Robot.BRANCHES) == [arm.branch_of(q) for q in branches]
    assert arm.branch_of(H) == Branch(shoulder=1, elbow=1, wrist=-1)
    assert [(np.sign(q[2]), np.sign(q[4])) for q in branches] == [(label.elbow, label.wrist) for label in labels]


def test_numerical_solves_find_no_branch_that_it_lacks(arm):
    for X in arm.fk_batch(random_joints(30)):
        branches = arm.ik_all(X)
        for seed in random_joints(20, seed=1):
            assert abs(np.angle(np.exp(1j * (branches - arm.ik(X, seed, 1e-10).q)))).max(axis=1).min() < 1e-5


@pytest.mark.parametrize("fixed", [{4: 0}, {4: np.pi}, {2: 0}, {2: 0, 4: 0}])
def test_exact_at_the_wrist_and_elbow_singularities(arm, fixed):
    rows = random_joints(300)
    rows[:, list(fixed)] = list(fixed.values())
    assert_solves(arm, UR5E, rows)
    for X in arm.fk_batch(rows):  # with a seed that says nothing of the free angle
        assert abs(arm.fk_batch(arm.ik_all(X)) - X).max() < 1e-7


def test_exact_at_the_shoulder_singularity(arm):
    rows = random_joints(200)
    for q in rows:
        ahead = lambda lift, q=q: arm.fk([0, lift, *q[2:]], "wrist_2_link")[0, 3]  # noqa: E731
        q[1] = brentq(ahead, -np.pi, 0, xtol=1e-15)
    assert_solves(arm, UR5E, rows)


def test_out_of_reach_has_no_branches(arm):
    for position in ((2, 0, 0), (0, 0, 0.5), (1e200, 0, 0)):
        assert arm.ik_all(pose(position)).shape == (0, 6)
    assert arm.ik_nearest(pose((2, 0, 0)), H) is None


def test_nearest_keeps_the_winding_the_limits_and_the_planes(arm):
    q = H + np.array([4.0, 0, 0, 0, 0, -5.0])
    assert arm.ik_nearest(arm.fk(q), q + 0.1) == pytest.approx(q)
    wound_too_far = H + np.array([2 * np.pi + 0.1, 0, 0, 0, 0, 0])
    assert arm.ik_nearest(arm.fk(wound_too_far), wound_too_far, branch=arm.branch_of(H))[0] == pytest.approx(0.1)
    elbow_down = arm.ik_nearest(pose((0.6, 0, 0.1)), H, branch=Branch(1, -1, -1))
    assert elbow_down[2] < 0
    assert arm.is_safe(arm.ik_nearest(pose((0.6, 0, 0.1)), elbow_down, keep_out=[[0, 0, -1, 0]]), [[0, 0, -1, 0]])
    assert not arm.is_safe(elbow_down, [[0, 0, -1, 0]])


def test_the_batch_form_keeps_each_branch_in_its_slot(arm):
    targets = arm.fk_batch(random_joints(100))
    for X, slots in zip(targets, arm.ik_all_batch(targets), strict=True):
        branches, labels = arm.ik_all(X, labels=True)
        assert (slots[[Robot.BRANCHES.index(label) for label in labels]] == branches).all()
        assert np.isnan(slots).all(axis=1).sum() == 8 - len(branches)


@pytest.mark.parametrize("model", FAMILY)
def test_any_ur_arm_with_a_prefix_a_mount_a_tool_and_a_reversed_axis(model):
    text = UR5E.read_text()
    for ours, theirs in zip(("0.1625", "-0.425", "-0.3922", "0.1333", "0.0997", "0.0996"), FAMILY[model], strict=True):
        text = text.replace(ours, str(theirs))
    text = text.replace('xyz="0 0 0" rpy="0 0 3.141592653589793"', 'xyz="1 2 3" rpy="0.3 -1 2"')
    text = text.replace('xyz="0 0 0" rpy="1.5707963267948966 0 1.5707963267948966"', 'xyz="0.1 0.02 0.2" rpy="1 2 3"')
    head, elbow, tail = text.partition('<joint name="elbow_joint"')
    text = head + elbow + tail.replace('<axis xyz="0 0 1"/>', '<axis xyz="0 0 -1"/>', 1)
    text = text.replace('name="', 'name="left_').replace('link="', 'link="left_')
    assert_solves(Robot.from_urdf(text, "left_base_link", "left_tool0"), text, random_joints(100), "left_tool0")


@pytest.mark.parametrize("name", ["ur3e.urdf", "ur5e.urdf", "ur10e.urdf"])
def test_universal_robots_own_descriptions(name):
    assert_solves(Robot.from_urdf(official(name)), official(name), random_joints(200))


def test_another_geometry_points_to_the_numerical_solver():
    skewed = UR5E.read_text().replace('xyz="0 -0.0997 0"', 'xyz="0.1 -0.0997 0"')
    for robot in (Robot.from_urdf(SEVEN), Robot.from_urdf(skewed), Robot.from_urdf(UR5E, tip="forearm_link")):
        with pytest.raises(ModelError, match=r"arm\.ik"):
            robot.ik_all(np.eye(4))


def test_a_calibrated_arm_is_polished(arm, tmp_path):
    robot = Robot.ur5e(kinematics_file=calibration(tmp_path))
    assert 2e-4 < abs(robot.fk(H) - arm.fk(H)).max() < 0.02
    rows = [q for q in random_joints(300) if np.linalg.svd(arm.jacobian(q), compute_uv=False)[-1] > 0.03]
    assert_solves(robot, multibody_of(robot).description.xml(), np.array(rows), tolerance=1e-9)
    for X in robot.fk_batch(random_joints(1000, seed=2)):
        assert abs(robot.fk_batch(robot.ik_all(X)) - X).max() < 1e-9


def test_the_nominal_calibration_changes_nothing(arm):
    robot = Robot.ur5e(kinematics_file=official("ur5e_default_kinematics.yaml"))
    assert robot.fk(H) == pytest.approx(arm.fk(H), abs=1e-8)


def test_calibration_is_judged_by_rotations_not_by_angles(tmp_path):
    same = calibration(tmp_path, forearm={"roll": np.pi, "pitch": -np.pi, "yaw": -np.pi})
    assert Robot.ur5e(kinematics_file=same).fk(H)[0, 3] == pytest.approx(0.4919, abs=0.01)
    flipped = calibration(tmp_path, forearm={"roll": np.pi, "pitch": np.pi, "yaw": 0}, wrist_1={"yaw": np.pi})
    with pytest.raises(ModelError, match=r"calibration\.yaml.*forearm.*20 mm"):
        Robot.ur5e(kinematics_file=flipped)
    with pytest.raises(ModelError, match=r"kinematics\.wrist_2\.x: '0,1' is not a number"):
        Robot.ur5e(kinematics_file=calibration(tmp_path, wrist_2={"x": "0,1"}))
