"""The governor, the tracker and the planner among meshes, clouds and cylinders."""

import copy

import numpy as np
import pytest
from dense_points import least_gaps
from promises import MIN_CUT
from storms.fixed_geometry import PLACES, fixed_geometry_storm
from support import H, distance, pose, shifted
from surfaces import bin_triangles, sheet

from ur5e_ik import Code, Controller, MoveError
from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.planning import Scene
from ur5e_ik.scene.obstacles import Box, Cloud, Mesh
from ur5e_ik.scene.scene import workcell_of
from ur5e_ik.status import Activity, Reason

AT_ORIGIN = (0.0,) * 6
PROBE = {"held_objects.probe": [0, 0, 0, 0, 0, 0.25, 0.02]}
GAP = 0.025  # m: the probe's radius and the margin


def with_obstacles(b, *obstacles):
    b.controller.change_world(obstacles)
    return b


def test_the_promises_hold_in_a_storm():
    storm = fixed_geometry_storm(1)
    storm.run(20)
    assert all(storm.effects[name] for name in PLACES)
    at_ticks, between = least_gaps(storm)
    assert 0.0 <= at_ticks < 0.015
    assert between >= -MIN_CUT


@pytest.mark.parametrize("count", [1, 40])
def test_a_probe_slides_into_the_corner_of_a_bin_and_rests_there(bench, count):
    b = with_obstacles(bench(**PROBE), Mesh("bin", AT_ORIGIN, ObbTree(bin_triangles((0.5, 0.1, 0.1), 0.3, 0.1, count))))
    for target in ((0.5, 0.1, 0.38), (0.7, 0.3, 0.33)):
        b.controller.set_pose(pose(target))
        b.settle(300)
    tip = b.tool @ [0, 0, 0.25, 1]
    assert tip[2] == pytest.approx(0.1 + GAP, abs=1e-3)
    assert (tip[:2] < np.array([0.65, 0.25]) - GAP + 1e-6).all()
    assert (tip[:2] > np.array([0.65, 0.25]) - GAP - 0.01).all()
    assert b.status()[:2] == (Activity.BLOCKED, Reason.KEEP_OUT)
    assert "the keep-out mesh 'bin'" in b.status().message


def test_a_probe_slides_over_a_cloud_and_comes_to_rest(bench):
    points = sheet([0.2, -0.3, 0.1], [0.6, 0, 0], [0, 0.6, 0], 50).mean(axis=1, keepdims=True)
    points = np.random.default_rng(0).normal(points, 0.001)
    b = with_obstacles(bench(**PROBE), Cloud("table", (0.005,), ObbTree(points)))
    for target in ((0.5, 0.1, 0.36), (0.5, -0.15, 0.36)):
        b.controller.set_pose(pose(target))
        b.settle(300)
    assert distance(b.tool, pose((0.5, -0.15, 0.38))) < 0.02
    assert b.status().state == Activity.BLOCKED


def test_an_open_sheet_stops_a_move_from_either_side_and_a_plan_goes_around(bench):
    screen = Mesh("screen", AT_ORIGIN, ObbTree(sheet([0.35, -0.15, 0.0], [0.5, 0, 0], [0, 0, 0.6])))
    b = with_obstacles(bench(), screen)
    for goal in (shifted(b.tool, (0, -0.55, 0)), b.tool):
        with pytest.raises(MoveError, match="the keep-out mesh 'screen'") as refusal:
            b.controller.move_l(goal, dry_run=True)
        assert refusal.value.code == Code.KEEP_OUT
        b.finish(b.controller.move_j(pose=goal, plan_around=True, wait=False))
        assert distance(b.tool, goal) < 1e-6


def test_a_shape_that_pierces_a_new_mesh_may_come_out_but_not_go_through(bench):
    b = bench(**PROBE)
    with_obstacles(b, Mesh("lid", AT_ORIGIN, ObbTree(sheet([0.35, 0.0, 0.27], [0.3, 0, 0], [0, 0.3, 0]))))
    start = b.tool
    b.controller.set_pose(shifted(start, (0, 0, -0.1)))
    b.tick(100)
    assert min(b.tools() @ [0, 0, 0.25, 1] @ [0, 0, 1, 0]) > start[2, 3] - 0.25 - 1e-9
    b.controller.set_pose(shifted(start, (0, 0, 0.15)))
    b.settle()
    assert b.status()[:2] == (Activity.IDLE, Reason.NONE)


def test_a_start_inside_one_obstacle_excuses_no_other():
    arm = HostedController(**PROBE)
    tip = arm.tool_pose @ [0, 0, 0.25, 1]
    arm.change_world([Box("near", (*tip[:2], tip[2] - 0.05, 0.05, 0.05, 0.1))])
    arm.change_world([Box("far", (tip[0], tip[1] - 0.2, tip[2] - 0.07, 0.05, 0.05, 0.1))])
    rows = [arm.robot.ik(shifted(arm.tool_pose, (0, -0.4 * k / 40, 0)), H).q for k in range(41)]
    keep_outs = arm.workcell.keep_outs
    assert keep_outs.parties(keep_outs.first_hit(np.array(rows)).constraint)[1] == "the keep-out box 'far'"


def test_moved_obstacles_are_found_as_by_a_new_workcell_and_by_a_copy():
    rng = np.random.default_rng(0)
    spheres = {f"s{k}": [*rng.uniform(-0.8, 0.8, 3), 0.03] for k in range(60)}
    arm = Controller(keep_out_spheres=spheres, keep_out_margins={"s3": 0.2}, allowed_contacts={"s5": ["forearm_link"]})
    for name in rng.choice(list(spheres), 40):
        spheres[name] = [*rng.uniform(-0.8, 0.8, 3), 0.05]
        arm.configure({f"keep_out_spheres.{name}": spheres[name]})
    new = Controller(keep_out_spheres=spheres, keep_out_margins={"s3": 0.2}, allowed_contacts={"s5": ["forearm_link"]})
    twin = copy.copy(arm)
    for q in rng.uniform(-3, 3, (100, 6)):
        expected = new.workcell.query.violations(q)
        assert arm.workcell.query.violations(q) == twin.workcell.query.violations(q) == expected


def test_parameters_that_were_prepared_meanwhile_lose_no_obstacle():
    arm = HostedController()
    settings = arm.workcell.settings.updated({"keep_out_spheres.ball": [0.5, -0.5, 0.5, 0.1]}, "the test")
    prepared = arm.prepare(settings)
    arm.change_world([Box("crate", (-0.5, 0.5, 0.2, 0.1, 0.1, 0.1))])
    arm.reconfigure(settings, prepared)
    assert {obstacle.name for obstacle in arm.workcell.world} == {"floor", "ball", "crate"}


def test_a_way_out_of_the_margin_of_a_mesh_is_not_refused_for_rounding(arm):
    x, y, z = arm.fk(H)[:3, 3]
    away = np.linspace(H, H - np.array([0, 0.03, 0, 0, 0, 0]), 5)
    bare = workcell_of(Scene(arm, keep_out_margin=0.02))
    tree = ObbTree(bin_triangles((0, 0, 0), 0.4, 0.05, 4))
    for gap in np.linspace(0.012, 0.02, 30):
        cell = bare.with_world(bare.world.changed([Mesh("bin", (x, y, z - gap, 0, 0, 0), tree)]))
        assert cell.query.violations(H)
        assert cell.keep_outs.first_violation(away) is None
