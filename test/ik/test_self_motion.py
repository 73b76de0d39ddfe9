import pickle

import numpy as np
import pytest
from arms import RAIL
from oracle import Oracle
from support import IIWA, SEVEN, UR5E, H, pose, shifted

from ur5e_ik import Branch, InputError, ModelError, Robot
from ur5e_ik.planning import Scene
from ur5e_ik.scene.scene import workcell_of

TEXT = IIWA.read_text()
BENT = np.array([0.3, 0.7, -0.4, -1.2, 0.5, 0.9, 0.2])
VARIANTS = {
    "as published": TEXT,
    "mounted askew, with a tool": TEXT.replace('xyz="0 0 0.1575"', 'xyz="0.1 0.2 0.3" rpy="0.4 2 -1"').replace(
        '<origin xyz="0 0 0.045"/>', '<origin xyz="0.1 0.02 0.2" rpy="1 2 3"/>'
    ),
    "with an offset, skew elbow": TEXT.replace(
        '<origin xyz="0 0 0.2155"/><axis xyz="0 -1 0"/>', '<origin xyz="0.05 0.03 0.2"/><axis xyz="0.1 -1 0.2"/>'
    ),
    "bent at zero": TEXT.replace('<origin xyz="0 0 0.2025"/>', '<origin xyz="0 0 0.2025" rpy="0 0.7 0"/>').replace(
        '<origin xyz="0 0 0.2155"/>', '<origin xyz="0 0 0.2155" rpy="0 -1.1 0"/>'
    ),
    "with rounded angles": TEXT.replace('<origin xyz="0 0 0.2045"/>', '<origin xyz="0 0 0.2045" rpy="4e-6 0 0"/>'),
}


@pytest.fixture(scope="module")
def iiwa():
    return Robot.from_urdf(IIWA)


def turn(a, b):
    return abs((np.subtract(a, b) + np.pi) % (2 * np.pi) - np.pi)


@pytest.mark.parametrize("name", VARIANTS)
def test_every_branch_reaches_the_pose_at_its_arm_angle_and_one_is_the_posture(name):
    robot = Robot.from_urdf(VARIANTS[name])
    oracle = Oracle(VARIANTS[name].partition("-->")[2].strip())
    Q = np.random.default_rng(0).uniform(robot.lower, robot.upper, (400, 7))
    poses = oracle.fk(robot.joint_names, Q)
    angles = [robot.self_motion(q) for q in Q]
    found = robot.ik_all_batch(poses, psi=angles)
    assert robot.self_motion_joint is None
    assert abs(oracle.fk(robot.joint_names, found.reshape(-1, 7)) - poses.repeat(8, axis=0)).max() < 1e-11
    assert turn(found[range(len(Q)), [robot.BRANCHES.index(robot.branch_of(q)) for q in Q]], Q).max() < 1e-8
    for X, psi, rows in zip(poses[:40], angles, found, strict=False):
        single, labels = robot.ik_all(X, psi=psi, labels=True)
        assert np.array_equal(single, rows)
        assert labels == [robot.branch_of(q) for q in rows] == list(robot.BRANCHES)
        assert turn([robot.self_motion(q) for q in rows], psi).max() < 1e-10


def test_the_arm_angle_is_the_elbows_turn_from_the_top_and_the_labels_are_signs(iiwa):
    for q in np.random.default_rng(1).uniform(iiwa.lower, iiwa.upper, (50, 7)):
        shoulder, elbow, wrist = (Oracle(IIWA).fk(iiwa.joint_names, q, f"link{k}")[0, :3, 3] for k in (2, 4, 6))
        line = (wrist - shoulder) / np.linalg.norm(wrist - shoulder)
        up = np.array([0, 0, 1]) - line[2] * line
        expected = np.arctan2((elbow - shoulder) @ np.cross(line, up), (elbow - shoulder) @ up)
        assert turn(iiwa.self_motion(q), expected) < 1e-9
        assert iiwa.branch_of(q) == tuple(np.sign(q[1::2]))


@pytest.mark.parametrize("bend", [0, 1e-12, 1e-9, 1e-6])
@pytest.mark.parametrize("joints", [[1], [3], [5], [1, 3], [1, 3, 5]])
def test_singular_postures_are_solved_and_a_seed_at_the_pose_stays(iiwa, joints, bend):
    for q in np.random.default_rng(2).uniform(-2, 2, (5, 7)):
        q[joints] = bend
        X = iiwa.fk(q)
        rows = iiwa.ik_all(X, q, psi=iiwa.self_motion(q))
        assert abs(iiwa.fk_batch(rows) - X).max() < 1e-9
        assert iiwa.ik_nearest(X, q, psi=iiwa.self_motion(q), branch=iiwa.branch_of(q)) == pytest.approx(q, abs=1e-6)
        if bend == 0:
            assert len(rows) == 8 >> len({1, 5} & set(joints))  # a straight elbow's two are half a turn apart
            assert turn(rows, q).max(axis=1).min() < 1e-9


def test_out_of_reach_there_is_no_solution_but_for_rounding(iiwa):
    assert iiwa.ik_all(pose((2, 0, 0)), psi=0).shape == (0, 7)
    assert np.isnan(iiwa.ik_all_batch([pose((2, 0, 0))], psi=0)).all()
    assert iiwa.ik_nearest(pose((2, 0, 0)), BENT) is None
    assert len(iiwa.ik_all(shifted(iiwa.fk(np.zeros(7)), (0, 0, 1e-7)), psi=0)) == 2
    assert len(iiwa.ik_all(shifted(iiwa.fk(np.zeros(7)), (0, 0, 1e-6)), psi=0)) == 0
    assert len(iiwa.ik_all(iiwa.fk(BENT), np.full(7, np.nan), psi=0)) == 0


def test_the_nearest_solution_keeps_to_what_is_asked(iiwa):
    X = shifted(iiwa.fk(BENT), (0.02, 0, 0.01))
    free = iiwa.ik_nearest(X, BENT)
    swung = iiwa.ik_nearest(X, BENT, psi=0.5)
    flipped = iiwa.ik_nearest(X, BENT, branch=Branch(1, -1, -1))
    assert iiwa.fk_batch([free, swung, flipped]) == pytest.approx(np.array([X] * 3), abs=1e-9)
    assert abs(free - BENT).max() < 0.15
    assert iiwa.self_motion(swung) == pytest.approx(0.5)
    assert iiwa.branch_of(flipped) == (1, -1, -1)
    assert iiwa.is_safe(flipped)
    assert iiwa.ik_nearest(X, BENT, psi=np.pi, keep_out=[[0, 0, -1, 0.35]]) is None

    ceiling = [[0, 0, 1, 0.03 - iiwa.fk(free, "link4")[2, 3]]]
    assert not iiwa.is_safe(free, ceiling)
    assert iiwa.is_safe(iiwa.ik_nearest(X, BENT, keep_out=ceiling), ceiling)


@pytest.mark.parametrize("has_rail", [False, True])
def test_any_other_arm_holds_one_joint_at_psi(has_rail):
    robot = Robot.from_urdf(UR5E.read_text().replace("</robot>", RAIL), "floor") if has_rail else Robot.from_urdf(SEVEN)
    joint = robot.joint_names.index(robot.self_motion_joint)
    assert robot.self_motion_joint == ("rail" if has_rail else "joint3")
    for q in np.random.default_rng(3).uniform(robot.lower.clip(-3), robot.upper.clip(max=3), (5, 7)):
        rows = robot.ik_all(robot.fk(q), psi=robot.self_motion(q))
        assert (rows[:, joint] == q[joint]).all()
        assert abs(robot.fk_batch(rows) - robot.fk(q)).max() < 1e-9
        assert (turn(rows, q).max(axis=1) < 1e-6).sum() == 1
        assert robot.ik_nearest(robot.fk(q), q + 0.01, psi=q[joint]) == pytest.approx(q, abs=1e-6)
        assert robot.ik_nearest(robot.fk(q), q + 0.01) == pytest.approx(q, abs=0.05)
    for ask in (
        lambda: robot.branch_of(q),
        lambda: robot.ik_all(np.eye(4), psi=0, labels=True),
        lambda: robot.ik_all_batch([np.eye(4)], psi=0),
        lambda: robot.ik_nearest(np.eye(4), q, branch=Branch(1, 1, 1)),
    ):
        with pytest.raises(ModelError, match="spherical shoulder and wrist"):
            ask()


def test_mistakes_are_named(iiwa, arm):
    X = iiwa.fk(BENT)
    for ask in (lambda: iiwa.ik_all(X), lambda: iiwa.ik_all_batch([X])):
        with pytest.raises(ModelError, match="choose one with psi"):
            ask()
    for ask in (lambda: arm.ik_all(X, psi=0), lambda: arm.self_motion(H), lambda: arm.ik_nearest(X, H, psi=0)):
        with pytest.raises(ModelError, match="this has 6 joints"):
            ask()
    for psi in (np.nan, np.inf, "up", [0, 1]):
        for solve, poses in ((iiwa.ik_all, X), (iiwa.ik_all_batch, [X])):
            with pytest.raises(InputError, match="psi must be"):
                solve(poses, psi=psi)
    with pytest.raises(InputError, match="7 numbers"):
        iiwa.self_motion(H)
    assert arm.self_motion_joint is None


def test_an_iiwa_is_no_ur_arm_and_can_be_pickled(iiwa):
    assert not workcell_of(Scene(iiwa)).is_ur
    assert pickle.loads(pickle.dumps(iiwa)).self_motion(BENT) == iiwa.self_motion(BENT)
