"""The library's values can be pickled and copied, and its functions refuse joints too large to compute with."""

import copy
import pickle

import numpy as np
import pytest
from support import H, pose

import ur5e_ik
from ur5e_ik import InputError, PositionGoal, planning
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import workcell_of

WALL = {"wall": [0.6, 0, 0.3, 0.7, 0.02, 0.6]}


@pytest.fixture(params=[copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def duplicate(request):
    return request.param


def test_solutions_goals_moves_and_errors_survive(arm, duplicate):
    for value in (
        arm.ik(pose((0.4, 0.1, 0.3)), H),
        arm.branch_of(H),
        PositionGoal("tool0", (0.4, 0.1, 0.3)),
        ur5e_ik.AxisGoal("tool0", (0, 0, 1)),
        ur5e_ik.OrientationGoal("tool0", (0, 0, 0, 1)),
        planning.MoveJ(planning.State(H, H), speed=0.5),
        planning.MoveC((0, 0, 1), np.eye(4), relative=True),
        planning.Grip(0.02),
        ur5e_ik.MoveError(ur5e_ik.Code.KEEP_OUT, "a wall"),
        ur5e_ik.NoControllerError("nobody"),
        InputError("a number"),
    ):
        assert repr(duplicate(value)) == repr(value)


def test_charts_and_solvers_survive(arm, duplicate):
    upright = planning.Upright(arm, H, 0.1)
    pair = planning.TwoArms([arm, arm], [[0] * 6, [1.3, 0, 0, 0, 0, np.pi]], [H, H])
    for chart, y in ((upright, upright.coordinates(H + 0.05)), (pair, H + 0.05)):
        chart.joints(y + 0.01)
        assert np.array_equal(duplicate(chart).derivative(y), chart.derivative(y))
    assert np.array_equal(duplicate(pair).plan(H + 0.02).positions, pair.plan(H + 0.02).positions)
    ik = planning.DifferentiableIK(arm, arm.branch_of(H), "constant", 0.1)
    solution = ik(pose((2, 0, 0.3)))
    assert np.array_equal(duplicate(duplicate(ik)(pose((2, 0, 0.3)))).derivative, solution.derivative)


def test_scenes_grasps_and_trajectories_survive(arm, duplicate):
    scene = planning.Scene(arm, keep_out_boxes=WALL)
    assert duplicate(scene).clearance(H) == scene.clearance(H)
    assert workcell_of(duplicate(scene)).query is not workcell_of(scene).query
    grasps = planning.Grasps.cylinder(pose((0.4, 0.4, 0.2)), depth=0.1, tilt=0.3)
    assert np.array_equal(duplicate(grasps).pose(np.full(4, 0.1)), grasps.pose(np.full(4, 0.1)))
    trajectory = plan(workcell_of(planning.Scene(arm)), planning.State(H), [planning.MoveJ(H + 0.1)])
    assert np.array_equal(duplicate(trajectory).position(0.2), trajectory.position(0.2))


@pytest.mark.parametrize(
    "call",
    [
        lambda arm, q: arm.ik(arm.fk(H), q),
        lambda arm, q: arm.ik(arm.fk(H), rest=q),
        lambda arm, q: arm.solve([PositionGoal("tool0", (0.4, 0.1, 0.3))], q),
        lambda arm, q: arm.residual([], q),
        lambda arm, q: arm.ik_batch([arm.fk(H)] * 2, [H, q]),
        lambda arm, q: arm.ik_all(arm.fk(H), q),
        lambda arm, q: arm.ik_all_batch([arm.fk(H)], q),
        lambda arm, q: arm.ik_nearest(arm.fk(H), q),
        lambda arm, q: arm.fk(q),
        lambda arm, q: arm.fk_batch([H, q]),
        lambda arm, q: arm.jacobian(q),
        lambda arm, q: arm.branch_of(q),
        lambda arm, q: arm.joint_centres(q),
        lambda arm, q: arm.plane_distances(q, [[0, 0, -1, 0]]),
        lambda arm, q: arm.is_safe(q),
        lambda arm, q: planning.Scene(arm).clearance(q),
        lambda arm, q: planning.Upright(arm, H, 0.1).coordinates(q),
    ],
)
def test_huge_joints_are_refused(arm, call):
    with pytest.raises(InputError, match="within 1e"):
        call(arm, [*H[:5], -1e16])


def test_a_large_seed_costs_no_precision(arm):
    target = arm.fk(H)
    for q in (arm.ik(target, [9e7] * 6, 1e-12).q, arm.ik_nearest(target, [9e7] * 6)):
        assert arm.fk(q) == pytest.approx(target, abs=1e-11)
