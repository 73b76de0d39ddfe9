"""The governor among obstacles, and changes to them and to the limits under a moving arm."""

import numpy as np
import pytest
from problems import GRIPPER, Capsules, resampled
from support import Bench, H, angle, distance, off_segment, pose, shifted

from ur5e_ik import ConfigError
from ur5e_ik.errors import Code
from ur5e_ik.motion.moves import MoveJ, MoveL
from ur5e_ik.planning import Scene
from ur5e_ik.scene.scene import workcell_of
from ur5e_ik.status import Activity, Reason

BLOCK = {"block": [0.5, -0.1, 0.1, 0.5, 0.9, 0.2]}
SHEET = {"sheet": [0.5, -0.1, 0.4, 0.3, 0.0, 0.3]}
NEEDLE = {"tool0": [0, 0, 0, 0, 0, 0.25, 0.001]}


def pursue(b, target):
    since = len(b.commands)
    b.controller.set_pose(target)
    b.settle()
    return len(b.commands) - since


def test_the_tool_brakes_for_a_box_slides_along_it_and_backs_out(bench):
    b = bench(keep_out_boxes=BLOCK, link_capsules=GRIPPER)
    height = 0.2 + 0.005 + 0.15
    pursue(b, pose((0.5, 0.1, 0.1)))
    assert distance(b.tool, pose((0.5, 0.1, height))) < 1e-4
    assert b.status()[:2] == (Activity.BLOCKED, Reason.KEEP_OUT)
    assert "tool0 is held back by the keep-out box 'block'" in b.status().message
    assert pursue(b, pose((0.4, -0.4, 0.1))) < 100
    assert distance(b.tool, pose((0.4, -0.4, height))) < 1e-4
    pursue(b, b.robot.fk(H))
    assert b.q == pytest.approx(H, abs=1e-4)
    assert Capsules(b.commands).to_boxes(BLOCK).min() > 0.005 - 1e-7


def test_a_capsule_lying_flat_slides_too(bench):
    b = bench(keep_out_boxes=BLOCK, link_capsules={"tool0": [-0.1, 0, 0.1, 0.1, 0, 0.1, 0.02]})
    pursue(b, pose((0.5, 0.1, 0.2)))
    assert pursue(b, pose((0.45, -0.3, 0.2))) < 100
    assert distance(b.tool, pose((0.45, -0.3, 0.325))) < 2e-4
    assert angle(b.tool, pose((0, 0, 0))) < 1e-3


def test_the_tool_slides_round_a_ball(bench):
    b = bench(keep_out_spheres={"ball": [0.52, -0.1, 0.3, 0.06]}, link_capsules=GRIPPER)
    assert pursue(b, pose((0.49, -0.35, 0.4879))) < 150
    assert b.status().state == Activity.IDLE
    assert Capsules(b.commands).to_capsules([[0.52, -0.1, 0.3] * 2 + [0.06]]).min() > 0.005 - 1e-7
    assert 0.02 < off_segment(b.tools()[:, :3, 3], *b.tools()[[0, -1], :3, 3]).max() < 0.05


def test_random_setpoints_hit_neither_obstacles_nor_the_arm_and_always_settle(bench):
    rng, boxes = np.random.default_rng(0), {**BLOCK, **SHEET, "shelf": [0.2, 0.5, 0.7, 0.6, 0.3, 0.016, 0, 0, 0.4]}
    b, said = bench(keep_out_boxes=boxes, link_capsules=GRIPPER), ""
    for _ in range(40):
        b.tick(15)
        pursue(b, shifted(b.robot.fk(H), rng.normal(0, 0.3, 3), rng.normal(0, 1.0, 3)))
        said += b.status().message
    placed = Capsules(b.commands)
    assert placed.to_boxes(boxes).min() > 0.005 - 1e-7
    assert placed.to_each_other().min() > -1e-7
    assert "held back by the keep-out box" in said
    assert "held back by forearm_link" in said or "held back by upper_arm_link" in said


@pytest.mark.parametrize("rate", [10, 50])
def test_a_needle_does_not_leap_through_a_sheet_between_ticks(bench, rate):
    sheet = {"sheet": [0.5, -0.2, 0.2, 0.6, 0.0, 0.2]}
    b = bench(keep_out_boxes=sheet, link_capsules=NEEDLE, keep_out_margin=0, rate=rate)
    b.controller.follow_joints(np.array([0.5]), [H - np.array([1.5, 0, 0, 0, 0, 0])])
    b.tick(3 * rate)
    assert b.tool[1, 3] == pytest.approx(-0.2, abs=0.01)
    assert Capsules(resampled(b.commands), NEEDLE).to_boxes(sheet).min() > -5e-4


def test_a_move_does_not_slip_through_a_wire_between_samples(bench):
    rng = np.random.default_rng(0)
    for y in rng.uniform(-0.2, 0.0, 10):
        wire = {"wire": [0.3, y, 0.3, 0.7, y, 0.3, 0.0]}
        b = bench(keep_out_capsules=wire, link_capsules=NEEDLE, keep_out_margin=0)
        for move in (MoveL(pose((0.49, -0.3, 0.4879))), MoveJ(H - np.array([1, 0, 0, 0, 0, 0]))):
            code, message = b.move(move)
            assert code == Code.KEEP_OUT
            assert "tool0 would hit the keep-out capsule 'wire'" in message
            assert ("plan_around" in message) == isinstance(move, MoveJ)


def test_an_obstacle_on_a_running_moves_path_aborts_it_on_its_line(bench):
    b = bench()
    start, end = b.tool, pose((0.49, -0.4, 0.4879))
    goal = b.controller.submit([MoveL(end)])
    b.tick(25)
    b.set(keep_out_spheres={"aside": [0, 0.6, 0.2, 0.1]})
    b.tick(5)
    assert b.status().state == "moving"
    b.set(keep_out_spheres={"ball": [0.49, -0.35, 0.5, 0.05]})
    code, message = b.finish(goal)
    assert code == Code.KEEP_OUT
    assert "would hit the keep-out sphere 'ball'" in message
    assert b.tool[1, 3] > -0.1
    assert off_segment(b.tools()[:, :3, 3], start[:3, 3], end[:3, 3]).max() < 1e-4
    b.set(keep_out_spheres={"ball": False})
    assert b.move(MoveL(end))[0] == Code.SUCCESS


def test_an_obstacle_that_comes_while_a_move_is_planned_refuses_it(bench):
    b = bench()
    goal = b.controller.submit([MoveL(pose((0.49, -0.4, 0.4879)))])
    b.set(keep_out_boxes=SHEET)
    assert b.finish(goal)[0] == Code.KEEP_OUT
    assert np.array_equal(b.q, H)


def test_an_obstacle_too_near_to_stop_for_gets_the_hardest_braking_and_a_way_back(bench):
    b = bench()
    b.controller.set_pose(pose((0.49, -0.6, 0.4879)))
    b.tick(22)
    ticks = np.abs(b.controller._governor.velocity).max() / 5.0 * 50
    b.set(keep_out_boxes={"wall": [0.5, b.tool[1, 3] - 0.56, 0.5, 0.15, 1.0, 0.2]})
    b.tick(int(ticks) + 1)
    assert "too close to the keep-out box 'wall', so the arm may only move back" in b.status().message
    pursue(b, b.robot.fk(H))
    assert b.status()[:2] == (Activity.IDLE, Reason.NONE)


@pytest.mark.parametrize(
    ("velocities", "rod"),
    [
        ([0, 1, 1, -1, -1, 0], [0.31, -0.22, 0.54, 0.31, 0.38, 0.54, 0.01]),
        ([1, 1, 0, 0, -1, 0], [-0.01, 0.12, 0.54, 0.59, 0.12, 0.54, 0.01]),
        ([0, 0, -1, 0, 1, -1], [0.25, -0.2, 0.6, 0.25, 0.4, 0.6, 0.01]),
    ],
)
def test_a_rod_that_appears_within_the_moving_forearm_has_the_arm_brake_hard(bench, velocities, rod):
    """At these rods the gentle stop is the shallowest, but by under a millimetre."""
    b = bench()
    for _ in range(15):
        b.controller.set_joint_velocities(velocities)
        b.tick()
    b.set(keep_out_capsules={"rod": rod})
    b.tick(3)
    accelerations = np.diff(b.commands[-5:], 2, axis=0) * b.settings.rate**2
    assert abs(accelerations).max(axis=1) == pytest.approx(5.0, abs=0.01)


def test_a_new_stop_goes_no_further_against_too_high_a_force_than_the_old_one(bench):
    b = bench()
    for _ in range(15):
        b.controller.set_twist([0, 0, -0.3, 0, 0, 0])
        b.tick()
    governor = b.controller._governor
    stop = governor.stop_rows()
    step = governor.velocity / b.settings.rate
    later_stop = np.vstack([b.q, stop]) + step
    governor.forbid_pressing([0, 0, 1])
    assert not governor.replace_stop(later_stop)
    assert governor.replace_stop(stop)
    governor.forbid_pressing([0, 0, 0])
    assert governor.replace_stop(later_stop)


def test_a_held_object_is_guarded_until_it_is_let_go(bench):
    b = bench(keep_out_boxes=BLOCK)
    b.set(held_objects={"can": [0, 0, 0.1, 0, 0, 0.2, 0.03]})
    lower = MoveL(pose((0.49, 0.13, 0.3)))
    assert "the held object 'can' would hit the keep-out box 'block'" in b.move(lower)[1]
    b.set(allowed_contacts={"can": ["block"]})
    assert b.move(lower, dry_run=True)[0] == Code.SUCCESS
    b.set(held_objects={"can": False})
    assert b.move(lower)[0] == Code.SUCCESS


def test_a_refused_change_changes_nothing(bench):
    b = bench()
    cell = b.controller.workcell
    for change in ({"max_joint_speed": [1, 2]}, {"keep_out_margins": {"nothing": 0.1}}):
        with pytest.raises(ConfigError):
            b.set(**change)
    assert b.controller.workcell is cell
    assert b.present_settings == b.settings


@pytest.mark.parametrize("is_move", [True, False])
@pytest.mark.parametrize("change", [{"max_tcp_speed": 0.1}, {"max_joint_speed": 0.2, "max_joint_acceleration": 1.0}])
def test_lowered_limits_ramp_in_and_the_arm_still_arrives(is_move, change):
    b, end = Bench(), pose((0.49, -0.5, 0.4879))
    goal = b.controller.submit([MoveL(end, speed=0.6)]) if is_move else b.controller.set_pose(end)
    b.tick(20)
    b.set(**change)
    b.settle()
    assert distance(b.tool, end) < 1e-4
    assert goal is None or goal.outcome[0] == Code.SUCCESS
    b.check()
    later = np.array(b.commands[50:])
    assert b.speeds(50).max() <= change.get("max_tcp_speed", 1) + 1e-9
    assert abs(np.diff(later, axis=0)).max() * 50 <= change.get("max_joint_speed", 4) + 1e-9
    assert abs(np.diff(later, 2, axis=0)).max() * 2500 <= change.get("max_joint_acceleration", 5) + 1e-9


def test_among_many_obstacles_the_broad_phase_misses_none(arm):
    rng = np.random.default_rng(0)
    places = rng.uniform(-0.9, 0.9, (4, 150, 3))
    scene = Scene(
        arm,
        keep_out_boxes={f"b{k}": [*p, *rng.uniform(0, 0.05, 3), *rng.normal(size=3)] for k, p in enumerate(places[0])},
        keep_out_spheres={f"s{k}": [*p, 0.01] for k, p in enumerate(places[1])},
        keep_out_capsules={f"c{k}": [*p, *p + rng.normal(0, 0.05, 3), 0.0] for k, p in enumerate(places[2])},
        keep_out_planes={f"p{k}": [*p / np.linalg.norm(p), -0.8] for k, p in enumerate(places[3])},
        keep_out_margins={"s7": 0.2, "p7": 0.2},
        whole_body_planes=[f"p{k}" for k in range(50)],
    )
    query = workcell_of(scene).query
    counts = []
    for q in rng.uniform(-3, 3, (300, 6)):
        pairs = {contact.pair for contact in query.violations(q)}
        assert pairs == set(np.flatnonzero(query.pair_distances(q) < 0).tolist())
        counts.append(len(pairs))
    assert np.median(counts) > 3


@pytest.mark.parametrize("rate", [10, 50])
def test_thin_shapes_among_wires_and_sheets_tunnel_through_nothing(bench, rate):
    rng = np.random.default_rng(rate)
    places = np.array([0.49, 0.13, 0.2]) + rng.normal(0, (0.2, 0.3, 0.03), (12, 3))
    wires = [[x - 0.3, y, z, x + 0.3, y, z, 0.001] for x, y, z in places]
    b = bench(
        rate=rate,
        keep_out_margin=0,
        link_capsules={"tool0": [NEEDLE["tool0"], [-0.1, 0, 0.2, 0.1, 0, 0.2, 0.001]], "base_link": wires[:4]},
        keep_out_capsules={f"w{k}": wire for k, wire in enumerate(wires[4:8])},
        keep_out_boxes={f"s{k}": [*p, 0.3, 0, 0.05] for k, p in enumerate(places[8:])},
    )
    held_back = 0
    for _ in range(12):
        b.controller.set_pose(
            shifted(b.robot.fk(H), rng.normal((0, 0, -0.05), (0.1, 0.3, 0.05)), rng.normal(0, 0.4, 3))
        )
        b.tick(rate)
        held_back += b.status().reason == Reason.KEEP_OUT
    assert held_back >= 2


def test_an_obstacle_far_ahead_on_a_long_move_is_found_within_a_few_ticks(bench):
    b = bench()
    goal = b.controller.submit([MoveL(pose((0.49, -0.4, 0.4879)), speed=0.02)])
    b.tick(5)
    b.set(keep_out_spheres={"ball": [0.49, -0.4, 0.5, 0.05]})
    assert b.finish(goal, 15)[0] == Code.KEEP_OUT
