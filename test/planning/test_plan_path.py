"""`plan_path` and `Scene.is_free`."""

import copy
import itertools
import os
import pickle
import threading

import numpy as np
import pytest
from lane_cases import CRANE, CRANE_SHAPES, boundary
from problems import GRIPPER, SHELVES, TABLE, WALL, Capsules, blocked_pairs, length, resampled
from support import H

from ur5e_ik import InputError, Robot
from ur5e_ik.planning import Code, MoveError, Scene, plan_path
from ur5e_ik.planning.sampling.budget import TimeBudget

LEFT = H + np.array([0.5, 0, 0, 0, 0, 0])
RIGHT = H - np.array([1.1, 0, 0, 0, 0, 0])
MARGIN = 0.005
POINTER = """<robot name="pointer"><link name="base_link"/><link name="tool0"/><joint name="turn" type="continuous">
    <parent link="base_link"/><child link="tool0"/><axis xyz="0 0 1"/></joint></robot>"""


@pytest.fixture(scope="module")
def walls(arm):
    return Scene(arm, keep_out_boxes=WALL, link_capsules=GRIPPER)


def least_clearance(rows, boxes):
    placed = Capsules(resampled(rows, 4e-3))
    return min(placed.to_boxes(boxes).min() - MARGIN, placed.to_each_other().min())


@pytest.mark.usefixtures("each_instruction_set")
def test_paths_among_shelves_are_clear_by_an_independent_check(arm):
    scene = Scene(arm, keep_out_boxes=SHELVES, link_capsules=GRIPPER)
    for start, goal in itertools.islice(blocked_pairs(scene, np.random.default_rng(0)), 2):
        first = plan_path(scene, start, goal, shorten=False)
        short = plan_path(scene, start, goal)
        assert length(short) < length(first)
        for rows in (first, short):
            assert rows[0].tolist() == start.tolist()
            assert rows[-1].tolist() == goal.tolist()
            assert (rows >= arm.lower).all()
            assert (rows <= arm.upper).all()
        assert least_clearance(short, SHELVES) > 0
        assert scene.is_free(resampled(first)).all()


def test_a_clear_line_is_the_path(walls):
    assert plan_path(walls, LEFT, LEFT + 0.1).tolist() == [LEFT.tolist(), (LEFT + 0.1).tolist()]
    assert plan_path(walls, LEFT, LEFT).tolist() == [LEFT.tolist()] * 2


def test_the_seed_alone_decides_the_path(walls):
    first = plan_path(walls, LEFT, RIGHT, seed=3)
    assert not np.array_equal(plan_path(walls, LEFT, RIGHT, seed=4), first)
    for scene in (walls, copy.copy(walls), pickle.loads(pickle.dumps(walls))):
        assert plan_path(scene, LEFT, RIGHT, seed=np.int64(3), shorten=np.True_).tobytes() == first.tobytes()


@pytest.mark.parametrize("steps", [10, 16, 45])
def test_an_end_may_touch_a_margin(walls, steps):
    touching, _ = boundary(walls.is_free, LEFT, 0.7 * LEFT + 0.3 * RIGHT, steps)
    assert walls.clearance(touching) < 1e-3
    for ends in ((touching, RIGHT), (RIGHT, touching)):
        rows = plan_path(walls, *ends)
        near_the_ends = [np.linspace(rows[a], rows[a] + 0.01 * (rows[b] - rows[a]), 50) for a, b in ((0, 1), (-1, -2))]
        assert min(map(walls.clearance, np.vstack([resampled(rows, 0.02), *near_the_ends]))) > -1e-6


def test_a_hand_finds_its_way_out_of_a_deep_hole(arm):
    x, y, z = arm.fk(H)[:3, 3]
    sides = {
        f"side {k}": [x + dx, y + dy, z - 0.1, 0.01 if dx else 0.14, 0.01 if dy else 0.14, 0.2]
        for k, (dx, dy) in enumerate([(0.065, 0), (-0.065, 0), (0, 0.065), (0, -0.065)])
    }
    scene = Scene(arm, keep_out_boxes=TABLE | sides, link_capsules=GRIPPER)
    assert least_clearance(plan_path(scene, LEFT + 0.5, H), TABLE | sides) > 0


def test_a_tree_with_sliding_and_mimic_joints_is_planned_for():
    robot = Robot.from_urdf(CRANE.format(x=0), "base", None)
    scene = Scene(robot, link_capsules=CRANE_SHAPES, keep_out_capsules={"post": [0.85, 0, -1, 0.85, 0, 2, 0.02]})
    start = dict.fromkeys(robot.joint_names, 0.0) | {"slew": 1.0, "reach": 0.5}
    ends = [list(start.values()), list((start | {"slew": -1.0}).values())]
    rows = plan_path(scene, *ends)
    assert len(rows) > 2
    assert min(map(scene.clearance, resampled(rows, 0.003))) > 0


def test_a_joint_without_limits_goes_the_short_way_round_unless_that_is_blocked():
    robot = Robot.from_urdf(POINTER)
    shape = {"link_capsules": {"tool0": [0, 0, 0, 0.5, 0, 0, 0.01]}}
    assert plan_path(Scene(robot, **shape), [0], [4])[-1] == pytest.approx([4 - 2 * np.pi])
    blocked = Scene(robot, keep_out_spheres={"post": [0, -0.3, 0, 0.02]}, **shape)
    assert plan_path(blocked, [0], [4]).tolist() == [[0], [4]]


@pytest.mark.parametrize(
    ("start", "goal", "code", "words"),
    [
        (LEFT, H, Code.KEEP_OUT, "at the goal, .*'wall'"),
        (H, LEFT, Code.KEEP_OUT, "at the start, .*'wall'.*back out"),
        (LEFT, LEFT + np.array([0, 0, 0, 0, 0, 7]), Code.JOINT_LIMIT, "wrist_3_joint"),
        (LEFT, [0.5, 4.7, 0, 0, 0, 0], Code.NO_PATH, "within 0.02 s"),
    ],
)
def test_a_refusal_names_its_cause(walls, start, goal, code, words):
    with pytest.raises(MoveError, match=words) as refusal:
        plan_path(walls, start, goal, planning_time=0.02)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"start": [0, 0, 0]}, "start must be 6 numbers"),
        ({"goal": [0, 0, np.nan, 0, 0, 0]}, "goal must be finite"),
        ({"goal": "home"}, "goal must be numbers"),
        ({"seed": -1}, "seed is -1"),
        ({"planning_time": "long"}, "planning_time is 'long'"),
        ({"scene": None}, "must be a Scene"),
    ],
)
def test_bad_arguments_are_named(walls, arguments, words):
    with pytest.raises(InputError, match=words):
        plan_path(**{"scene": walls, "start": LEFT, "goal": RIGHT} | arguments)


def test_a_scene_needs_a_robot():
    with pytest.raises(InputError, match="robot must be a Robot, not 'ur5e'"):
        Scene("ur5e")


def test_no_path_is_returned_if_another_thread_used_the_same_scene(walls, monkeypatch):
    """That thread changes the clearances which the search requires."""

    def plan_while_a_thread_uses(scene):
        def is_spent(_):
            thread = threading.Thread(target=scene.is_free, args=[H])
            thread.start()
            thread.join()
            return False

        monkeypatch.setattr(TimeBudget, "is_spent", is_spent)
        return plan_path(walls, LEFT, RIGHT)

    alone = plan_path(walls, LEFT, RIGHT)
    with pytest.raises(InputError, match=r"another thread.*copy\.copy"):
        plan_while_a_thread_uses(walls)
    assert plan_while_a_thread_uses(copy.copy(walls)).tolist() == alone.tolist()


@pytest.mark.usefixtures("each_instruction_set")
@pytest.mark.parametrize("turn", [(0, 0.6155, 0.7854), (0.7854, 0.6155, 0)])
def test_is_free_agrees_with_violation_between_a_cylinder_and_its_prism(turn):
    """A box is measured against the prism, whose edges stand 2.4 mm proud of this tank."""
    urdf = """<robot name="ram"><link name="base_link"/><link name="tool0"/>
        <link name="tank"><collision><geometry><cylinder radius="2" length="2"/></geometry></collision></link>
        <joint name="foot" type="fixed"><parent link="base_link"/><child link="tank"/></joint>
        <joint name="out" type="prismatic"><parent link="base_link"/><child link="tool0"/><axis xyz="1 0 0"/>
        <limit lower="2" upper="3" velocity="1" effort="1"/></joint></robot>"""
    shapes = {"held_boxes": {"die": [0, 0, 0, *[0.004] * 3, *turn]}, "link_capsules": {"tool0": [1, 0, 0] * 2 + [0.01]}}
    scene = Scene(Robot.from_urdf(urdf, "base_link", "tool0"), **shapes)
    rows = np.linspace([2.005], [2.015], 100)
    expected = [scene.violation(q) is None for q in rows]
    assert 10 < sum(expected) < 90
    assert scene.is_free(rows).tolist() == expected


def test_is_free_agrees_with_violation_on_any_number_of_rows(walls):
    rows = np.random.default_rng(0).uniform(-3.5, 3.5, (203, 6))
    expected = [walls.violation(q) is None for q in rows]
    assert 10 < sum(expected) < 190
    for count in (0, 1, 16, 17, 203):
        answers = walls.is_free(rows[:count])
        assert (answers.dtype, answers.tolist()) == (bool, expected[:count])
    assert walls.is_free(np.asfortranarray(rows)[::-1]).tolist() == expected[::-1]
    assert walls.is_free([]).tolist() == []
    assert walls.is_free(LEFT.tolist()) is True
    assert walls.is_free(H) is False


@pytest.mark.parametrize(
    ("joints", "words"),
    [([[0] * 5], r"rows of 6.*\(1, 5\)"), ([H, [np.inf] * 6], r"joints\[1\] must be finite"), ([H, [0]], "numbers")],
)
def test_is_free_names_bad_rows(walls, joints, words):
    with pytest.raises(InputError, match=words):
        walls.is_free(joints)


def test_scenes_of_one_robot_do_not_see_each_others_rules(arm):
    """They share the work on the arm's shapes."""
    allowed = {"wall": ["tool0", "wrist_3_link", "wrist_2_link", "wrist_1_link", "forearm_link"]}
    for _ in range(2):
        assert not Scene(arm, keep_out_boxes=WALL).is_free(H)
        assert Scene(arm).is_free(H)
        assert Scene(arm, keep_out_boxes=WALL, allowed_contacts=allowed).is_free(H)
        assert not Scene(arm, keep_out_planes={"ceiling": [0, 0, 1, -0.3]}).is_free(H)
        assert Scene(arm, keep_out_boxes=TABLE).is_free(H)
        assert not Scene(arm, keep_out_boxes=TABLE, held_objects={"pole": [0, 0, 0, 0, 0, 1, 0.01]}).is_free(H)


def test_a_new_scene_reads_an_srdf_that_has_changed(arm, tmp_path):
    path = tmp_path / "arm.srdf"
    folded = [0, -1.5, 3.0, 0, 0, 0]
    path.write_text('<robot name="ur5e"/>')
    assert not Scene(arm, srdf=path).is_free(folded)
    links = ["upper_arm_link", "shoulder_link", "base_link_inertia"]
    path.write_text("<robot>" + "".join(f'<disable_default_collisions link="{link}"/>' for link in links) + "</robot>")
    assert Scene(arm, srdf=os.fspath(path)).is_free(folded)


def test_a_new_scene_reads_what_an_srdf_includes(arm, tmp_path):
    path = tmp_path / "arm.srdf"
    included = tmp_path / "pairs.xml"
    folded = [0, -1.5, 3.0, 0, 0, 0]
    path.write_text('<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:include filename="pairs.xml"/></robot>')
    links = ["upper_arm_link", "shoulder_link", "base_link_inertia"]
    entries = "".join(f'<disable_default_collisions link="{link}"/>' for link in links)
    included.write_text(f"<robot>{entries}</robot>")
    assert Scene(arm, srdf=path).is_free(folded)
    included.write_text("<robot/>")
    assert not Scene(arm, srdf=path).is_free(folded)
