from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import Oracle
from scipy.optimize import least_squares, minimize
from scipy.spatial.transform import Rotation
from support import ROOT, SEVEN, UR5E, H, angle, distance, pose, shifted

from ur5e_ik import AxisGoal, InputError, ModelError, OrientationGoal, PositionGoal, Robot

TREE = ROOT / "harness" / "data" / "tree.urdf"
FLOOR = [[0, 0, -1, 0]]


@pytest.fixture(scope="module")
def tree():
    return Robot.from_urdf(TREE, base=None, tip=None)


def random_posture(robot, rng):
    q = rng.uniform(np.maximum(robot.lower, -1), np.minimum(robot.upper, 1))
    for first in (index for index, name in enumerate(robot.joint_names) if name.endswith("/qx")):
        q[first : first + 4] /= np.linalg.norm(q[first : first + 4])
    return q


@pytest.mark.parametrize("urdf", [UR5E, SEVEN])
def test_cold_solves_all_converge_within_limits(urdf):
    robot, oracle = Robot.from_urdf(urdf), Oracle(urdf)
    rows = np.random.default_rng(1).uniform(robot.lower, robot.upper, (500, len(robot.lower)))
    targets = oracle.fk(robot.joint_names, rows)
    solved, converged = robot.ik_batch(targets)
    reached = oracle.fk(robot.joint_names, solved)
    assert converged.all()
    assert max(distance(reached, targets).max(), angle(reached, targets).max()) < 2e-6
    assert ((robot.lower <= solved) & (solved <= robot.upper)).all()
    assert (robot.ik(targets[7]).q == solved[7]).all()


def test_a_warm_solve_stays_beside_its_seed(arm):
    q = H + np.array([2 * np.pi - 0.1, 0.1, 0.2, 0.3, 0.4, -4.0])
    solution = arm.ik(arm.fk(q), q + 0.02)
    assert solution.q == pytest.approx(q, abs=1e-5)
    assert solution.converged
    assert 0 < solution.iterations <= 4
    assert solution.residual <= 1e-6


def test_the_same_input_gives_the_same_bits_on_any_thread(arm):
    targets = arm.fk_batch(np.random.default_rng(2).uniform(-3, 3, (200, 6)))

    def solve_all(_):
        return [arm.ik(X, keep_out=FLOOR).q.tobytes() + arm.ik(X).q.tobytes() for X in targets]

    with ThreadPoolExecutor(4) as pool:
        assert all(answers == solve_all(0) for answers in pool.map(solve_all, range(4)))


def test_nothing_to_do_returns_the_seed(arm):
    for solution in (arm.solve([], H), arm.ik(arm.fk(H), H), arm.ik(arm.fk(H), H, rest=np.zeros(6))):
        assert (solution.q == H).all()
        assert solution.converged
        assert solution.iterations == 0


def test_an_unreachable_goal_gives_the_least_squares_compromise(arm):
    target, oracle = pose((1.5, 0.2, 0.5)), Oracle(UR5E)

    def error(q):
        X = oracle.fk(arm.joint_names, q)[0]
        return np.r_[target[:3, 3] - X[:3, 3], 0.3 * Rotation.from_matrix(target[:3, :3] @ X[:3, :3].T).as_rotvec()]

    solution = arm.ik(target, H, orientation_weight=0.3)
    assert not solution.converged
    assert solution.residual == pytest.approx(abs(error(solution.q)[0]))
    assert 0.5 * error(solution.q) @ error(solution.q) <= least_squares(error, H).cost + 1e-8


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_non_finite_input_never_converges(arm, bad):
    assert not arm.ik(shifted(arm.fk(H), (bad, 0, 0)), H).converged
    assert not arm.ik(shifted(arm.fk(H), (bad, 0, 0)), H, position_weight=0).converged
    assert not arm.ik(arm.fk(H), [*H[:5], bad]).converged
    for goal in (PositionGoal, AxisGoal):
        assert not arm.solve([goal("tool0", (0, bad, 1))], H).converged
    assert not arm.solve([OrientationGoal("tool0", (0, bad, 0, 1))], H).converged
    assert len(arm.ik_all(shifted(arm.fk(H), (bad, 0, 0)))) == 0


def test_planes_leave_only_safe_solutions(arm):
    rows = [q for q in np.random.default_rng(3).uniform(-3, 3, (400, 6)) if arm.is_safe(q, FLOOR)]
    assert not all(arm.is_safe(arm.ik(arm.fk(q)).q, FLOOR) for q in rows)
    for q in rows:
        solution = arm.ik(arm.fk(q), keep_out=FLOOR)
        assert solution.converged
        assert arm.joint_centres(solution.q)[:, 2].min() >= 0
    below = arm.ik(pose((0.5, 0, -0.1)), H, keep_out=FLOOR)
    assert not below.converged
    assert arm.is_safe(below.q, FLOOR)


def test_a_zero_weight_frees_the_orientation(arm):
    target = pose((0.3, 0.3, 0.3), (0, 0, 0, 1))
    reached = arm.fk(arm.ik(target, H, orientation_weight=0).q)
    assert distance(reached, target) < 2e-6
    assert angle(reached, target) > 2


def test_a_tree_has_every_kind_of_joint(tree):
    rng = np.random.default_rng(4)
    assert len(tree.joint_names) == 3 + 7 + 4 + 3
    assert tree.jacobian(tree.neutral, "finger").shape == (6, 3 + 6 + 3 + 3)
    assert tree.upper[tree.joint_names.index("elbow")] == pytest.approx(1.6)  # where its mimic meets a limit
    for link in ("finger", "camera"):
        q = random_posture(tree, rng)
        assert tree.fk(q, link) == pytest.approx(Oracle(TREE).fk(tree.joint_names, q, link)[0], abs=1e-12)
    with pytest.raises(ModelError, match="no tip"):
        tree.fk(tree.neutral)


@pytest.mark.parametrize("locked", [None, ["wheels"], ["wheels", "free"]])
def test_many_goals_on_a_tree(tree, locked):
    rng, oracle = np.random.default_rng(5), Oracle(TREE)
    held = [index for index, name in enumerate(tree.joint_names) if name.split("/")[0] in (locked or [])]
    for _ in range(20):
        truth, seed = random_posture(tree, rng), random_posture(tree, rng)
        seed[held] = truth[held]
        finger, camera = (oracle.fk(tree.joint_names, truth, link)[0] for link in ("finger", "camera"))
        goals = [
            PositionGoal("finger", (finger @ [0, 0.05, 0, 1])[:3], point=(0, 0.05, 0), weight=2),
            OrientationGoal("finger", finger),
            AxisGoal("camera", 3 * camera[:3, 0], axis=(1, 0, 0), weight=0.5),
        ]
        solution = tree.solve(goals, seed, 1e-9, locked=locked)
        assert solution.converged
        assert oracle.fk(tree.joint_names, solution.q, "finger")[0] == pytest.approx(finger, abs=1e-8)
        assert oracle.fk(tree.joint_names, solution.q, "camera")[0][:3, 0] == pytest.approx(camera[:3, 0], abs=1e-8)
        assert (solution.q[held] == seed[held]).all()
        assert np.linalg.norm(solution.q[10:14]) == pytest.approx(1)
        assert tree.residual(goals, solution.q) == solution.residual


def test_an_axis_goal_leaves_the_spin_alone_and_can_turn_right_round(arm):
    seed = H + np.array([0, 0, 0, 0, 0, 0.7])
    assert arm.solve([AxisGoal("tool0", (0.3, 0, -1))], seed).q[5] == pytest.approx(0.7, abs=1e-6)
    assert arm.fk(arm.solve([AxisGoal("tool0", (0, 0, 1))], seed, restarts=0).q)[2, 2] == pytest.approx(1)


def test_weights_share_out_a_conflict(arm):
    goals = [PositionGoal("tool0", (0.4, 0, 0.4)), PositionGoal("tool0", (0.5, 0, 0.4), weight=3)]
    solution = arm.solve(goals, H)
    assert arm.fk(solution.q)[:3, 3] == pytest.approx([0.49, 0, 0.4], abs=1e-6)
    assert solution.residual == pytest.approx(0.09, abs=1e-6)


def test_a_rest_posture_is_approached_as_far_as_the_goal_allows():
    robot = Robot.from_urdf(SEVEN)
    seed, rest = np.array([0, 0.3, 0, -1.5, 0, 1.8, 0]), np.array([1, 0, -1, -1.5, 0.5, 1.5, 0])
    target = shifted(robot.fk(seed), (0.02, 0.02, 0))
    plain, resting = robot.ik(target, seed), robot.ik(target, seed, rest=rest)
    on_target = {"type": "eq", "fun": lambda q: (robot.fk(q) - target)[[0, 1, 2, 0, 0, 1], [3, 3, 3, 1, 2, 2]]}
    best = minimize(lambda q: np.sum((q - rest) ** 2), plain.q, constraints=on_target, tol=1e-12)
    assert np.linalg.norm(plain.q - seed) < 0.15
    assert resting.converged
    assert resting.q == pytest.approx(best.x, abs=1e-3)


def test_options_do_what_they_say(arm):
    target = arm.fk(H + 0.3)
    assert arm.ik(target, H, iterations=2, restarts=0).iterations == 2
    assert arm.ik(target, H, iterations=1, restarts=0, damping=7.0).damping == 7.0
    assert arm.ik(target, H, min_damping=0.01).damping == 0.01
    assert arm.ik(target, H, iterations=1, restarts=0, damping=7.0, max_damping=0.5).damping == 0.5
    full, half = (arm.ik(target, H, iterations=1, restarts=0, step_scale=scale).q - H for scale in (1, 0.5))
    assert half == pytest.approx(full / 2)
    assert arm.ik(target, H, 1e-12).residual <= 1e-12 < arm.ik(target, H, 1e-2).residual
    beyond = H + np.array([0, 0, 1.8, 0, 0, 0])
    assert arm.ik(arm.fk(beyond), beyond - 0.01, limits=False).q[2] > np.pi
    assert arm.ik(arm.fk(beyond), beyond - 0.01).q[2] <= np.pi


@pytest.mark.parametrize(
    "options",
    [{"tolerance": np.nan}, {"iterations": -1}, {"min_damping": 0}, {"step_scale": 0}, {"position_weight": -1}],
)
def test_bad_options_are_refused(arm, options):
    with pytest.raises(InputError):
        arm.ik(arm.fk(H), H, **options)


def test_mistakes_are_named(arm):
    with pytest.raises(ModelError, match="did you mean 'tool0'"):
        arm.solve([PositionGoal("tool", (0, 0, 0))])
    with pytest.raises(ModelError, match="did you mean 'elbow_joint'"):
        arm.ik(arm.fk(H), locked=["elbow_jiont"])
    for not_a_pose in (arm.fk(H).T, np.zeros((4, 4)), np.diag([1, 1, -1, 1])):
        with pytest.raises(InputError, match="not a pose"):
            arm.ik(not_a_pose)
