"""A repeatable plan depends on its inputs alone."""

import itertools
import threading
import time

import numpy as np
import pytest
from problems import GRIPPER, SHELVES, WALL, blocked_pairs
from support import H

from ur5e_ik.planning import Code, MoveError, MoveJ, MoveL, Scene, State
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.planning.sampling.budget import NOMINAL_SAMPLE_RATE, WorkBudget
from ur5e_ik.scene.scene import workcell_of

LEFT = H + np.array([0.5, 0, 0, 0, 0, 0])
RIGHT = H - np.array([1.1, 0, 0, 0, 0, 0])
UNDER_THE_TABLE = np.array([0.5, 4.7, 0, 0, 0, 0])  # the upper arm would have to pass through the base
CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")


def plan_without_clocks(cell, start, *moves):
    """The bytes of the trajectory, or the code and the message of the refusal."""

    def forbidden(*_):
        raise AssertionError("a clock was read or a thread was started")

    with pytest.MonkeyPatch.context() as patch:
        for clock in CLOCKS:
            patch.setattr(time, clock, forbidden)
            patch.setattr(time, f"{clock}_ns", forbidden)
        patch.setattr(threading.Thread, "start", forbidden)
        try:
            return plan(cell, start, moves, repeatable=True).control_points.tobytes()
        except MoveError as error:
            return error.code, error.message


def test_a_hopeless_search_ends_after_the_same_work(arm, monkeypatch):
    charges = []
    spend = WorkBudget.spend

    def record(budget, samples):
        charges[-1].append(samples)
        spend(budget, samples)

    monkeypatch.setattr(WorkBudget, "spend", record)
    cell = workcell_of(Scene(arm, keep_out_boxes=WALL))
    for _ in range(2):
        charges.append([])
        outcome = plan_without_clocks(cell, State(LEFT), MoveJ(UNDER_THE_TABLE, plan_around=True, planning_time=0.3))
        assert outcome == (Code.NO_PATH, "no way was found within 0.3 s; if there is one, raise planning_time")
    assert charges[0] == charges[1]
    assert sum(charges[0]) == pytest.approx(0.3 * NOMINAL_SAMPLE_RATE, rel=0.1)


def test_a_hard_search_gives_the_same_bits_or_the_same_refusal(arm):
    scene = Scene(arm, keep_out_boxes=SHELVES, link_capsules=GRIPPER)
    cell = workcell_of(scene)
    start, goal = next(itertools.islice(blocked_pairs(scene, np.random.default_rng(0)), 20, None))
    move = MoveJ(goal, plan_around=True, planning_time=30)
    timed = plan(cell, State(start), [move]).control_points.tobytes()
    for _ in range(2):
        assert plan_without_clocks(cell, State(start), move) == timed
        hurried = MoveJ(goal, plan_around=True, planning_time=0.0005)
        assert plan_without_clocks(cell, State(start), hurried)[0] == Code.NO_PATH


@pytest.mark.parametrize("velocity", [None, [0.3, 0, 0, 0, 0, 0]])
def test_no_kind_of_move_reads_a_clock(arm, velocity):
    cell = workcell_of(Scene(arm, keep_out_boxes=WALL))
    moves = [
        MoveJ(RIGHT, plan_around=True, blend_radius=0.02),
        MoveL(arm.fk(RIGHT + 0.05)),
        MoveJ(LEFT, max_tilt=0.3),
        MoveJ(arm.fk(RIGHT), plan_around=True),
        MoveJ(State(RIGHT, velocity), plan_around=True),
    ]
    first = plan_without_clocks(cell, State(LEFT, velocity), *moves)
    assert isinstance(first, bytes), first
    assert plan_without_clocks(cell, State(LEFT, velocity), *moves) == first
