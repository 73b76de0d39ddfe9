import itertools

import numpy as np
import pytest
from carries import holds_mug, mug_targets
from support import SEVEN, H, pose, shifted

from ur5e_ik import InputError, Robot
from ur5e_ik.planning import Code, DifferentiableIK, Grasps, MoveError, Scene, choose_grasp
from ur5e_ik.planning.charts.grasps import GraspSearch
from ur5e_ik.planning.charts.regularisation import CONSTANTS, jacobian_slopes

KINDS = ("direct", "probing", "boundary")


def by_differences(function, X):
    nudged = [[function(shifted(X, *np.split(sign * 1e-6 * axis, 2))) for sign in (1, -1)] for axis in np.eye(6)]
    return np.transpose([(after - before) / 2e-6 for after, before in nudged])


def regular(arm, count):
    rows = np.random.default_rng(0).uniform(-3, 3, (20 * count, 6))
    return [q for q in rows if np.linalg.svd(arm.jacobian(q))[1][-1] > 0.1][:count]


@pytest.mark.parametrize("name", CONSTANTS)
def test_gradients_match_finite_differences(arm, name):
    for q in regular(arm, 12):
        ik, X = DifferentiableIK(arm, arm.branch_of(q), name), arm.fk(q)
        assert ik(X).q == pytest.approx(q, abs=1e-9)
        bias = 1.5e-3 if name in ("constant", "newton") else 1e-6  # a damping of 1e-5 over a singular value of 0.1
        expected = by_differences(lambda Y, ik=ik: ik(Y).q, X)
        assert abs(ik(X).derivative - expected).max() < bias * abs(expected).max()
        for kind in ("probing", "boundary"):
            expected = by_differences(lambda Y, ik=ik, kind=kind: ik(Y).reachability(kind).values, X)
            assert abs(ik(X).reachability(kind).gradient - expected).max() < bias * max(abs(expected).max(), 1)
        assert all((ik(X).reachability(kind).values >= 0).all() for kind in KINDS)


def test_probes_and_their_gradients_hold_out_of_reach_too(arm):
    rng, seen = np.random.default_rng(0), set()
    for branch in arm.BRANCHES * 10:
        X, ik = pose(rng.normal(0, 0.5, 3) * rng.choice([0.2, 1]), rng.normal(size=4)), DifferentiableIK(arm, branch)
        values, gradient = ik(X).reachability("probing")
        is_reached = np.isfinite(arm.ik_all_batch([X])[0, arm.BRANCHES.index(branch), 0])
        assert (values >= 0).all() == (ik(X).reachability("direct").values >= 0).all() == is_reached
        assert gradient == pytest.approx(
            by_differences(lambda Y, ik=ik: ik(Y).reachability("probing").values, X), abs=1e-5
        )
        seen |= set(np.flatnonzero(values < 0))
    assert {0, 1} <= seen


@pytest.mark.parametrize("name", CONSTANTS)
def test_all_stays_finite_at_singular_and_unreachable_poses(arm, name):
    poses = [arm.fk(np.zeros(6)), arm.fk([0, -np.pi / 2, 0, -np.pi / 2, 0, 0]), pose((0, 0, 0.5)), pose((3, 1, 2))]
    for X, branch in itertools.product(poses, arm.BRANCHES):
        solution = DifferentiableIK(arm, branch, name)(X)
        parts = [solution.q, solution.derivative, *(part for kind in KINDS for part in solution.reachability(kind))]
        assert all(np.isfinite(part).all() for part in parts)


def test_the_direct_constraint_points_back_into_reach(arm):
    ik, X = DifferentiableIK(arm, arm.branch_of(H)), pose((1.2, 0.3, 0.4))
    gradient = ik(X).reachability("direct").gradient[0]
    assert gradient[:3] @ by_differences(lambda Y: ik(Y).reachability("direct").values, X)[0, :3] > 0.9


def test_any_ik_function_serves():
    robot, q = Robot.from_urdf(SEVEN), np.array([0.3, 0.5, 0.2, -1.5, 0.1, 2, 0.4])
    ik = DifferentiableIK(robot, lambda X: robot.ik(X, q, 1e-13, restarts=0).q)
    assert ik(robot.fk(q)).derivative == pytest.approx(by_differences(lambda Y: ik(Y).q, robot.fk(q)), abs=1e-4)
    slopes = [(robot.jacobian(q + nudge) - robot.jacobian(q - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(7)]
    assert jacobian_slopes(robot.jacobian(q)) == pytest.approx(np.array(slopes), abs=1e-8)
    with pytest.raises(InputError, match="direct or boundary"):
        ik(robot.fk(q)).reachability("probing")
    with pytest.raises(InputError, match="did you mean 'residual'"):
        DifferentiableIK(robot, robot.ik, "residuals")


def test_mugs_among_shelves_are_grasped(arm):
    for scene, grasps, X in itertools.islice(mug_targets(arm, np.random.default_rng(2)), 10):
        assert holds_mug(scene, X, choose_grasp(scene, grasps, np.zeros(6)).q)


@pytest.mark.parametrize("cost", [None, lambda q: (q[0] - 1) ** 2])
def test_the_chosen_grasp_is_no_worse_than_any_on_a_fine_grid(arm, cost):
    scene = Scene(arm, keep_out_boxes={"wall": [0.3, 0, 0.2, 0.02, 0.3, 0.4]})
    grasps = Grasps.cylinder(pose((0.55, 0.1, 0.3), (0, 0, 0, 1)), depth=0.15, slide=0.03)
    grid = [
        grasps.pose(np.array([z, a, 0, 0])) for z in np.linspace(-0.03, 0.03, 7) for a in np.linspace(-3.14, 3.14, 200)
    ]
    clear = [q for X in grid for q in H + (arm.ik_all(X) - H + np.pi) % (2 * np.pi) - np.pi if not scene.violation(q)]
    grasp = choose_grasp(scene, grasps, H, cost=cost)
    assert grasp.cost <= min(cost(q) if cost else (q - H) @ (q - H) for q in clear) + 2e-3
    assert scene.violation(grasp.q) is None
    assert arm.fk(grasp.q) @ (0, 0, 0.15, 1) == pytest.approx([0.55, 0.1, 0.3 + grasp.parameters[0], 1], abs=1e-6)
    assert arm.fk(grasp.q)[:3, 1] == pytest.approx([0, 0, 1], abs=1e-6)


def test_the_optimiser_comes_back_from_out_of_reach_and_both_solvers_agree(arm):
    grasps = Grasps.cylinder(pose((0.95, 0, 0.3), (0, 0, 0, 1)), depth=0.15, slide=0.01, tilt=0.1, roll=0.1)
    first, search = np.array([0, -0.6, 0, 0]), GraspSearch(Scene(arm), grasps, H)
    assert not len(arm.ik_all(grasps.pose(first)))
    grasp = search.descend(arm.branch_of(H), first, iterations=100)
    assert arm.fk(grasp.q) == pytest.approx(grasp.pose, abs=1e-6)
    other = search.descend(arm.branch_of(H), first, solver="trust_region", iterations=100)
    assert arm.fk(other.q) == pytest.approx(other.pose, abs=1e-6)
    assert other.cost == pytest.approx(grasp.cost, rel=0.05)


def test_no_grasp_says_why(arm):
    with pytest.raises(MoveError, match="within reach") as far:
        choose_grasp(Scene(arm), Grasps.cylinder(pose((3, 0, 0))), H)
    with pytest.raises(MoveError, match="keep-out sphere 'all'") as buried:
        choose_grasp(Scene(arm, keep_out_spheres={"all": [0.5, 0, 0.3, 0.2]}), Grasps.cylinder(pose((0.5, 0, 0.3))), H)
    assert (far.value.code, buried.value.code) == (Code.UNREACHABLE, Code.KEEP_OUT)


def test_a_single_fixed_grasp(arm):
    assert choose_grasp(Scene(arm), Grasps(lambda _: arm.fk(H), [], []), H + 0.1).q == pytest.approx(H)
