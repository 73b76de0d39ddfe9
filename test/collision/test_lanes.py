"""The checks in lanes against the exact ones, which share none of their geometry and are held to coal's."""

import functools

import numpy as np
import pytest
from lane_cases import ARMS, KINDS, boundary, clearance, random_joints, workcell

from ur5e_ik import ConfigError, Robot
from ur5e_ik.collision.continuous_check import ContinuousCheck
from ur5e_ik.collision.lanes.lane_check import BLOCKED, CLEAR, DOUBTFUL, LaneCheck
from ur5e_ik.numerics.lanes import instruction_sets
from ur5e_ik.planning import Scene
from ur5e_ik.scene.scene import workcell_of

pytestmark = pytest.mark.usefixtures("each_instruction_set")
every_case = pytest.mark.parametrize(("arm", "kind"), [(arm, kind) for arm in ARMS for kind in KINDS])
DOUBT = {"far": 1e-3}  # m within which the lanes may fail to decide; 0.1 mm for the others


@functools.cache
def postures(arm, kind, seed=0):
    """The workcell, joints, and their exact clearances. Half are random, and half are within a hair of contact."""
    cell = workcell(arm, kind, seed)
    rows = random_joints(cell, np.random.default_rng(seed), 150)
    is_free = np.array([not cell.query.violations(q) for q in rows])
    grazing = []
    for clear, blocked in list(zip(rows[is_free], rows[~is_free], strict=False))[:12]:
        for steps in (12, 16, 20, 24, 28, 32):
            grazing += boundary(lambda q: not cell.query.violations(q), clear, blocked, steps)
    rows = np.vstack([rows, grazing])
    return cell, rows, np.array([clearance(cell, q) for q in rows])


@functools.cache
def grazing_motions(arm, kind, seed=0, count=6):
    """Pairs of long lines between free joints: one just clear of everything, and one that just cuts into something."""
    cell = workcell(arm, kind, seed)
    rng = np.random.default_rng(seed)
    exact = ContinuousCheck(cell.keep_outs.collision_model)
    exact.require(0.0)
    rows = [q for q in random_joints(cell, rng, 400) if clearance(cell, q) > 0.003]
    lines = np.array([rows[:-1], rows[1:]]).swapaxes(0, 1)
    is_clear = np.array([exact.first_violation(line) is None for line in lines[:60]])
    pairs = zip(lines[:60][is_clear][:count], lines[:60][~is_clear], strict=False)
    return cell, [boundary(lambda line: exact.first_violation(line) is None, *pair, 14) for pair in pairs]


def check_postures(arm, kind, seed=0):
    cell, rows, clearances = postures(arm, kind, seed)
    lanes = LaneCheck(cell.keep_outs.lane_model())
    verdicts = lanes.verdicts(rows)
    assert clearances[verdicts == CLEAR].min() > 0
    assert clearances[verdicts == BLOCKED].max() < 0
    assert abs(clearances[verdicts == DOUBTFUL]).max() < DOUBT.get(arm, 1e-4)
    assert lanes.free_rows(rows).tolist() == [not cell.query.violations(q) for q in rows]


def check_motions(arm, kind, seed=0):
    cell, pairs = grazing_motions(arm, kind, seed)
    lanes = LaneCheck(cell.keep_outs.lane_model())
    assert pairs
    for clear, blocked in pairs:
        lanes.require(0.0)
        assert lanes.verdict(clear) != BLOCKED
        for padding in (0.0, 3e-4):
            lanes.require(padding)
            assert lanes.verdict(blocked) != CLEAR
            assert lanes.verdict(np.linspace(*blocked, 23)) != CLEAR


@every_case
def test_rounding_never_decides_a_posture(arm, kind):
    check_postures(arm, kind)


@every_case
def test_a_motion_that_grazes_between_samples_is_never_passed(arm, kind):
    check_motions(arm, kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_motion_with_room_is_proven_in_lanes_alone(kind):
    cell, rows, clearances = postures("carton", kind)
    exact = ContinuousCheck(cell.keep_outs.collision_model)
    exact.require(0.0021)  # so at least half of that everywhere
    lanes = LaneCheck(cell.keep_outs.lane_model())
    lanes.require(0.001)
    starts = rows[clearances > 0.003]
    ends = 0.8 * starts + 0.2 * starts[::-1]
    lines = [np.linspace(starts[k], ends[k], 2 + k % 40) for k in range(len(starts))]
    verdicts = [lanes.verdict(line) for line in lines if exact.first_violation(line) is None]
    assert len(verdicts) >= 3
    assert set(verdicts) == {CLEAR}


def test_a_plate_that_spins_about_its_centre_does_not_pass_through_a_speck():
    urdf = """<robot name="fan"><link name="base_link"/><link name="tool0"/><joint name="spin" type="continuous">
        <parent link="base_link"/><child link="tool0"/><axis xyz="0 0 1"/></joint></robot>"""
    plate = {"plate": [0, 0, 0, 1.0, 0.0, 1.0]}
    scene = Scene(
        Robot.from_urdf(urdf), held_boxes=plate, keep_out_spheres={"speck": [0, 0.1, 0, 0]}, keep_out_margin=0
    )
    lanes = workcell_of(scene).keep_outs.lane_check(1e-4)
    assert lanes.verdict([[0.0], [1.5]]) == CLEAR
    assert {lanes.verdict([[0.0], [end]]) for end in np.linspace(1.6, 3, 20)} == {BLOCKED}


def test_angles_that_single_precision_cannot_hold_go_to_the_exact_check():
    cell, rows, _ = postures("crane", "boxes")
    lanes = LaneCheck(cell.keep_outs.lane_model())
    for turns in (10, 1500, 100_000):
        wound = rows[:150] + np.where(np.isinf(cell.robot.upper), 2 * np.pi * turns, 0.0)
        assert lanes.free_rows(wound).tolist() == lanes.free_rows(rows[:150]).tolist()
    assert set(lanes.verdicts(wound)) == set(lanes.verdicts(np.full_like(rows, np.nan))) == {DOUBTFUL}


def test_an_unknown_instruction_set_is_refused_by_name():
    with pytest.raises(ConfigError, match=r"UR5E_IK_LANES.*'sse9'.*portable"):
        instruction_sets.choose("sse9")
