import pickle

import numpy as np
import pytest
from oracle import Oracle
from scipy.spatial.transform import Rotation
from support import DOWN, SEVEN, UR5E, H, official, pose

from ur5e_ik import InputError, OrientationGoal, PositionGoal, Robot, unity
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.numerics.poses import checked_pose
from ur5e_ik.robot import multibody_of


def random_joints(count, size=6, seed=0):
    return np.random.default_rng(seed).uniform(-np.pi, np.pi, (count, size))


def test_home_pose_is_the_published_one(arm):
    assert arm.fk(H) == pytest.approx(pose((0.4919, 0.1333, 0.4879), DOWN), abs=1e-12)
    assert arm.joint_names[2] == "elbow_joint"
    assert arm.upper == pytest.approx(np.pi * np.array([2, 2, 1, 2, 2, 2]))


@pytest.mark.parametrize("urdf", [UR5E, SEVEN])
def test_fk_matches_the_oracle(urdf):
    robot = Robot.from_urdf(urdf)
    rows = random_joints(200, len(robot.joint_names))
    expected = Oracle(urdf).fk(robot.joint_names, rows)
    assert robot.fk_batch(rows) == pytest.approx(expected, abs=1e-12)
    assert robot.fk(list(rows[0])) == pytest.approx(expected[0], abs=1e-12)


def test_every_link_matches_universal_robots_own_description(arm):
    theirs, rows = Oracle(official("ur5e.urdf")), random_joints(100)
    for link in arm.link_names:
        ours = np.array([arm.fk(q, link) for q in rows])
        assert abs(ours - theirs.fk(arm.joint_names, rows, link)).max() < 1e-8


@pytest.mark.parametrize(("urdf", "link"), [(UR5E, None), (UR5E, "forearm_link"), (SEVEN, None)])
def test_jacobian_matches_finite_differences(urdf, link):
    robot, step = Robot.from_urdf(urdf), 1e-6
    for q in random_joints(20, len(robot.joint_names)):
        for column, nudge in zip(robot.jacobian(q, link).T, step * np.eye(len(q)), strict=True):
            before, after = robot.fk(q - nudge, link), robot.fk(q + nudge, link)
            turn = Rotation.from_matrix(after[:3, :3] @ before[:3, :3].T).as_rotvec()
            assert column == pytest.approx(np.r_[after[:3, 3] - before[:3, 3], turn] / (2 * step), abs=1e-8)


def test_the_pendant_frame_can_be_the_base():
    assert Robot.from_urdf(UR5E, base="base").fk(H)[:3, 3] == pytest.approx([-0.4919, -0.1333, 0.4879])


def test_joint_centres_and_their_distances(arm):
    q = [0, 0.3, -1.4, -0.47, -np.pi / 2, 0]
    centres = arm.joint_centres(q)
    assert centres.shape == (7, 3)
    assert centres[[2, -1], 2] == pytest.approx([0.037, 0.287], abs=1e-3)
    planes = {"floor": [0, 0, -2, 0.2], "wall": [1, 0, 0, -2]}
    assert arm.plane_distances(q, planes) == pytest.approx(np.column_stack([centres[:, 2] - 0.1, 2 - centres[:, 0]]))
    assert arm.is_safe(H, planes)
    assert not arm.is_safe(q, planes)
    assert not arm.is_safe([0, 0, 3.2, 0, 0, 0])
    assert not arm.is_safe([np.nan] * 6)


@pytest.mark.parametrize("q", [[0] * 5, np.zeros((2, 6)), "abcdef", None])
def test_wrong_joints_are_refused(arm, q):
    with pytest.raises(InputError, match="q must be"):
        arm.fk(q)


def test_any_array_layout_reads_the_same(arm):
    assert (arm.fk(np.repeat(H, 2)[::2]) == arm.fk(H)).all()
    assert (arm.fk(H.astype(">f8")) == arm.fk(H)).all()
    assert (arm.ik(np.asfortranarray(arm.fk(H)), H).q == H).all()


def test_a_robot_can_be_pickled(arm):
    assert (pickle.loads(pickle.dumps(arm)).fk(H) == arm.fk(H)).all()


def test_unity_conversions_keep_the_geometry():
    assert unity.position_to_unity([1, 2, 3]) == pytest.approx([-2, 3, 1])
    rng = np.random.default_rng(0)
    turn, point, twist = Rotation.from_rotvec(rng.normal(size=3)), rng.normal(size=3), rng.normal(size=6)
    there, twist_there = unity.position_to_unity(point), unity.twist_to_unity(twist)
    turned = Rotation.from_quat(unity.quaternion_to_unity(turn.as_quat())).apply(there)
    assert unity.position_from_unity(turned) == pytest.approx(turn.apply(point))
    velocity_there = twist_there[:3] + np.cross(twist_there[3:], there)
    assert unity.position_from_unity(velocity_there) == pytest.approx(twist[:3] + np.cross(twist[3:], point))
    assert unity.twist_from_unity([twist_there] * 2) == pytest.approx(np.array([twist] * 2))
    assert unity.quaternion_from_unity(unity.quaternion_to_unity(turn.as_quat())) == pytest.approx(turn.as_quat())


TWO_RAILS = """<robot name="r"><link name="base_link"/><link name="tool0"/><link name="other"/>
<joint name="a" type="prismatic"><parent link="base_link"/><child link="tool0"/><limit lower="{}" upper="{}"/></joint>
<joint name="b" type="prismatic"><parent link="base_link"/><child link="other"/><limit lower="0" upper="1"/></joint>
</robot>"""


@pytest.mark.parametrize("limits", [(0.8, 1.0), (-2.0, -1.5), (-1.0, 1.0)])
def test_the_tip_stays_within_the_reach_on_any_rail(limits):
    robot = Robot.from_urdf(TWO_RAILS.format(*limits))
    centre, radius = multibody_of(robot).reach
    assert max(np.linalg.norm(robot.fk([q])[:3, 3] - centre) for q in limits) <= radius <= 2.0


def test_plane_distances_are_those_of_the_joint_centres_with_two_hands():
    hands = {"left": "tool0", "right": "other"}
    robot = Robot(Multibody(Description.load(TWO_RAILS.format(0, 1)), "base_link", "tool0", hands))
    centres = robot.joint_centres([0.2, 0.7])
    assert centres[:, 0] == pytest.approx([0.2, 0.7, 0.7, 0.2])
    assert robot.plane_distances([0.2, 0.7], [[-1, 0, 0, 0]])[:, 0] == pytest.approx(centres[:, 0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda arm: checked_pose(2.0 * np.eye(4), "the goal"), "the goal is not a pose"),
        (lambda arm: non_negative(10**400, "speed"), "speed is out of range"),
        (lambda arm: unity.position_to_unity([[1, 2, 3], [4]]), "expected 3 numbers"),
        (lambda arm: arm.solve(PositionGoal("tool0", [0, 0, 1], weight="heavy")), "must be one number"),
        (lambda arm: arm.solve(PositionGoal("tool0", [0, 0, 1], weight=[1, 1, 0])), "must be one number"),
        (lambda arm: arm.solve(OrientationGoal("tool0", [[1, 0, 0], [0, 1]])), "the target for 'tool0'"),
    ],
)
def test_a_malformed_argument_is_named(arm, call, cause):
    with pytest.raises(InputError, match=cause):
        call(arm)
