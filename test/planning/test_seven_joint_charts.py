import itertools
import pickle

import numpy as np
import pytest
from oracle import Oracle
from problems import length
from shelf_carry import ARM, MOUNTS, POSTURES, grip_error, two_iiwas
from support import SEVEN, TORSO_ROBOT, UR5E, H, assert_derivative, pose, shifted

from ur5e_ik import InputError, ModelError, MoveError, Robot
from ur5e_ik.model.mounting import side_by_side
from ur5e_ik.model.urdf import Description
from ur5e_ik.planning import DifferentiableIK, Grasps, Scene, TwoArms, Upright, choose_grasp
from ur5e_ik.planning.charts.arm_solvers import solver_through
from ur5e_ik.planning.charts.differentiable_ik import REACHABILITY
from ur5e_ik.planning.charts.regularisation import CONSTANTS

REGULAR = np.array([[0.3, 0.7, -0.4, -1.2, 0.5, 0.9, 0.2], [-1, -1.1, 2, 0.9, -2, 1.3, 1], [2, 1.5, 1, 1.4, 1, -1, 0]])
LEFT_ARM = np.array([0.5, 1.2, -0.6, 1.2, 0.6, 1.2, -1.5])
MIRROR = np.array([-1, 1, -1, 1, -1, 1, -1])


@pytest.fixture(scope="module")
def iiwas():
    return two_iiwas()


def by_differences(function, X, psi):
    def nudged(step):
        return function(shifted(X, step[:3], step[3:6]), psi + step[6])

    return np.transpose([(nudged(step) - nudged(-step)) / 2e-6 for step in 1e-6 * np.eye(7)])


@pytest.mark.parametrize("name", CONSTANTS)
def test_the_augmented_gradients_match_finite_differences(name):
    bias = 1.5e-3 if name in ("constant", "newton") else 1e-6  # those are always damped
    for q in REGULAR:
        ik = DifferentiableIK(ARM, ARM.branch_of(q), name)
        target = ARM.fk(q), ARM.self_motion(q)
        solution = ik(*target)
        assert solution.q == pytest.approx(q, abs=1e-9)
        expected = by_differences(lambda *at, ik=ik: ik(*at).q, *target)
        assert abs(solution.derivative - expected).max() < bias * abs(expected).max()
        for kind in REACHABILITY:
            values, gradient = solution.reachability(kind)
            expected = by_differences(lambda *at, ik=ik, kind=kind: ik(*at).reachability(kind).values, *target)
            assert (values >= 0).all()
            assert abs(gradient - expected).max() < bias * max(abs(expected).max(), 1)


@pytest.mark.parametrize("name", CONSTANTS)
def test_out_of_reach_every_kind_says_so_and_all_stays_finite(name):
    at_shoulder = pose((0, 0, 0.36 - 0.126))
    far = [pose((1.2, 0.3, 0.4)), pose((0, 0, 3)), at_shoulder]
    for X, branch in itertools.product([*far, ARM.fk(np.zeros(7))], ARM.BRANCHES[::3]):
        solution = DifferentiableIK(ARM, branch, name)(X, 0.4)
        constraints = [solution.reachability(kind) for kind in REACHABILITY]
        assert all(np.isfinite(part).all() for part in [solution.derivative, *itertools.chain(*constraints)])
        assert solution.residual[3:6] == pytest.approx(0, abs=1e-9)
        if any(X is each for each in far):
            assert all(values.min() < 0 for values, _ in constraints)


def test_out_of_reach_the_gradients_point_back():
    ik = DifferentiableIK(ARM, ARM.BRANCHES[0])
    X = pose((1.2, 0.3, 0.4))
    probing, direct = (
        by_differences(lambda *at, kind=kind: ik(*at).reachability(kind).values, X, 0.4)
        for kind in ("probing", "direct")
    )
    assert ik(X, 0.4).reachability("probing").gradient == pytest.approx(probing, abs=1e-6)
    assert ik(X, 0.4).reachability("direct").gradient[0] @ direct[0] > 0.9  # it is inexact out there


def test_a_held_joint_is_differentiated_through_any_function():
    robot = Robot.from_urdf(SEVEN)
    q = np.array([0.3, 0.5, 0.2, -1.5, 0.1, 2, 0.4])
    ik = DifferentiableIK(robot, solver_through(robot, q, clips=True))
    target = robot.fk(q), robot.self_motion(q)
    assert ik(*target).derivative == pytest.approx(by_differences(lambda *at: ik(*at).q, *target), abs=1e-4)


def test_what_is_only_for_one_kind_of_arm_refuses_the_other(arm):
    q = REGULAR[0]
    with pytest.raises(InputError, match="needs psi"):
        DifferentiableIK(ARM, ARM.branch_of(q))(ARM.fk(q))
    with pytest.raises(ModelError, match="seven"):
        DifferentiableIK(arm, arm.branch_of(H))(arm.fk(H), 0.0)
    for ask in (lambda: Upright(ARM, q, 0.1), lambda: choose_grasp(Scene(ARM), Grasps.cylinder(np.eye(4)), q)):
        with pytest.raises(ModelError, match="UR arm"):
            ask()


def test_eight_coordinates_give_fourteen_joints(iiwas):
    for q in POSTURES.values():
        y = iiwas.coordinates(q)
        assert y == pytest.approx([*q[:7], ARM.self_motion(q[7:])])
        assert pickle.loads(pickle.dumps(iiwas)).joints(y) == pytest.approx(q, abs=1e-9)
        assert iiwas.pose(y) == pytest.approx(iiwas.follower.fk(q[7:]))
        assert_derivative(iiwas, y)
    with pytest.raises(InputError, match="hands are not as they were"):
        iiwas.coordinates(POSTURES["low"] + 0.01)
    with pytest.raises(InputError, match="8 numbers"):
        iiwas.joints(POSTURES["low"][:7])


def test_the_reachability_and_the_regularisation_are_the_users(iiwas):
    y = iiwas.coordinates(POSTURES["low"])
    arms = two_iiwas(reachability="boundary", regularisation="zero")
    assert (len(iiwas.domain(y).values), len(arms.domain(y).values)) == (2, 1)
    assert_derivative(arms, y)
    y[0] += 1.5
    assert arms.domain(y).values.min() < 0
    assert not arms.derivative(y)[7:].any()
    assert iiwas.derivative(y)[7:].any()
    with pytest.raises(InputError, match="did you mean 'boundary'"):
        two_iiwas(reachability="boundry")


def test_two_iiwas_carry_a_box_between_shelves(iiwas):
    start, goal = POSTURES["low"], POSTURES["middle"]
    found, optimised = (iiwas.plan(goal, start, optimise=optimise).positions for optimise in (False, True))
    assert not iiwas.scene.is_free(np.linspace(start, goal, 20)).all()
    assert length(optimised) < length(found)
    for rows in (found, optimised):
        assert rows[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-9)
        assert grip_error(rows) < 1e-9
        assert iiwas.scene.is_free(rows).all()


def test_a_goal_may_leave_psi_and_the_leaders_posture_free(iiwas):
    start, goal = POSTURES["high"], POSTURES["low"]
    assert not iiwas.scene.is_free(iiwas.joints(np.r_[goal[:7], 0.8]))
    start = iiwas.joints(np.r_[start[:7], 0.8])
    assert iiwas.plan(goal[:7], start).positions[-1, :7] == pytest.approx(goal[:7])
    assert iiwas.plan(iiwas.coordinates(goal), start).positions[-1] == pytest.approx(goal)
    rows = iiwas.plan(iiwas.leader.fk(goal[:7]), start).positions
    assert iiwas.leader.fk(rows[-1, :7]) == pytest.approx(iiwas.leader.fk(goal[:7]), abs=1e-8)
    with pytest.raises(InputError, match="7 or 8 or 14 numbers"):
        iiwas.plan(goal[:9])
    with pytest.raises(MoveError, match="cannot reach"):
        iiwas.plan(pose((3, 0, 0)))


def test_a_follower_without_a_closed_form(arm):
    robot = Robot.from_urdf(SEVEN)
    first = [H, [0, 0.3, 0, -1.5, 0, 1.8, 0]]
    arms = TwoArms([arm, robot], MOUNTS, first)
    assert_derivative(arms, arms.coordinates(first) + 0.02)
    rows = arms.plan(shifted(arms.leader.fk(H), (-0.1, 0.05, -0.1)), optimise=True).positions
    assert (
        np.ptp(np.linalg.solve(arms.leader.fk_batch(rows[:, :6]), arms.follower.fk_batch(rows[:, 6:])), 0).max() < 1e-9
    )
    with pytest.raises(InputError, match="direct or boundary"):
        TwoArms([arm, robot], MOUNTS, first, reachability="probing")
    with pytest.raises(ModelError, match="six or seven joints of its own, and has 3"):
        TwoArms([arm, Robot.from_urdf(UR5E, tip="forearm_link")], MOUNTS, np.zeros(9))


def test_two_arms_in_one_urdf_may_lead_in_either_order(arm):
    ur5e = Description.load(UR5E)
    text = side_by_side({name: (ur5e, mount, arm.joint_names) for name, mount in zip("ab", MOUNTS, strict=True)}).xml()
    one = TwoArms.from_urdf(text, ["b/tool0", "a/tool0"], [H, H + 0.1])
    two = TwoArms([arm, arm], MOUNTS[::-1], [H, H + 0.1])
    assert one.scene.robot.joint_names == [f"{side}/{name}" for side in "ba" for name in arm.joint_names]
    assert one.plan([H, H + 0.1], two.plan(H + 0.05).positions[-1]).positions[-1] == pytest.approx(np.r_[H, H + 0.1])
    assert one.plan(H + 0.05).positions == pytest.approx(two.plan(H + 0.05).positions, abs=1e-9)
    with pytest.raises(ModelError, match="'c/tool0' is not a link"):
        TwoArms.from_urdf(text, ["b/tool0", "c/tool0"], [H, H])
    with pytest.raises(ModelError, match="has 0 from"):
        TwoArms.from_urdf(text, ["b/tool0", "b/tool0"], [H, H])
    with pytest.raises(InputError, match="two links"):
        TwoArms.from_urdf(text, "b/tool0", [H, H])


def test_a_torsos_joints_join_the_coordinates():
    head = (
        '<link name="head"/><joint name="neck" type="continuous"><parent link="hip_link"/><child link="head"/></joint>'
    )
    text = Description.load(TORSO_ROBOT).xml().replace("</robot>", head + "</robot>")
    first = np.r_[0.1, -0.2, 0.3, LEFT_ARM * MIRROR, LEFT_ARM]
    arms = TwoArms.from_urdf(text, ["right_hand", "left_hand"], first)
    names = arms.scene.robot.joint_names
    assert names == ["ankle", "knee", "hip", *(f"{side}{k}" for side in ("right", "left") for k in range(1, 8))]
    y = arms.coordinates(first)
    assert len(y) == 11
    assert_derivative(arms, y + 0.02)
    rows = arms.plan(y + np.r_[0.3, -0.6, 0.5, np.full(8, 0.05)]).positions
    assert rows[-1, :3] == pytest.approx([0.4, -0.8, 0.8])
    hands = [Oracle(text).fk(names, rows, tip) for tip in ("right_hand", "left_hand")]
    assert np.ptp(np.linalg.solve(*hands), axis=0).max() < 1e-9
