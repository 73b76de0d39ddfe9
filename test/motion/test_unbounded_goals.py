"""Goals for joints without limits, whose angles are one posture if they differ by whole turns."""

import numpy as np
import pytest
from support import SEVEN, UR5E, H

from ur5e_ik import Robot
from ur5e_ik.motion.move_j import safe_goal
from ur5e_ik.planning import Code, MoveError, MoveJ, Scene, State, TwoArms, Upright, find_path
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import workcell_of

PAN, WRIST = np.eye(6)[[0, 5]]
TURN = 2 * np.pi
# On the side that a positive pan turns to. It stands so near to the base that the shoulder cannot pass it.
SCREEN = {"screen": [0, 1.17, 0, 0.02, 2, 4]}
BEFORE = H - 0.8 * PAN


def unbounded(urdf, *joints):
    text = urdf.read_text()
    for joint in joints:
        text = text.replace(f'"{joint}" type="revolute"', f'"{joint}" type="continuous"')
    return Robot.from_urdf(text)


@pytest.fixture(scope="module")
def endless():
    return unbounded(UR5E, "shoulder_pan_joint", "wrist_3_joint")


def travel(robot, *moves, start=H, **world):
    """The joints along the plan, less the start."""
    trajectory = plan(workcell_of(Scene(robot, **world)), State(start), moves)
    return np.array([trajectory.position(t) for t in np.linspace(0, trajectory.duration, 100)]) - start


@pytest.mark.parametrize("plan_around", [False, True])
@pytest.mark.parametrize(
    ("asked", "turned"), [(0.2 + TURN, 0.2), (0.2 - 3 * TURN, 0.2), (TURN, 0), (4, 4 - TURN), (3.1416, 3.1416)]
)
def test_a_movej_goes_the_short_way_round(endless, asked, turned, plan_around):
    for sign in (1, -1):
        rows = travel(endless, MoveJ(H + sign * asked * WRIST, plan_around=plan_around))
        assert rows[-1] == pytest.approx(sign * turned * WRIST, abs=1e-9)
        assert abs(rows).max() <= abs(turned) + 1e-9


def test_a_joint_with_limits_is_taken_literally(arm):
    assert travel(arm, MoveJ(H + 4 * WRIST))[-1] == pytest.approx(4 * WRIST)


def test_a_sequence_counts_on_from_each_step_and_may_end_moving(endless):
    steps = [MoveJ(H + (angle % TURN) * WRIST, blend_radius=0.01) for angle in (2.5, 5, 7.5)]
    rows = travel(endless, *steps, MoveJ(State(H + (9 - 3 * TURN) * WRIST, velocity=0.5 * WRIST)))
    assert rows[-1] == pytest.approx(9 * WRIST, abs=1e-6)
    assert np.diff(rows[:, 5]).min() >= 0


@pytest.mark.parametrize("plan_around", [False, True])
def test_of_two_half_turns_the_free_one_is_taken(endless, plan_around):
    for goal in (BEFORE + np.pi * PAN, BEFORE - np.pi * PAN, BEFORE + 3 * np.pi * PAN):
        rows = travel(endless, MoveJ(goal, plan_around=plan_around), start=BEFORE, keep_out_boxes=SCREEN)
        assert rows[-1] == pytest.approx(-np.pi * PAN)
        assert abs(rows[:, 1:]).max() < 1e-9


def test_only_a_search_goes_the_long_way_round(endless):
    with pytest.raises(MoveError, match="set plan_around") as refusal:
        travel(endless, MoveJ(BEFORE + (2.8 - TURN) * PAN), start=BEFORE, keep_out_boxes=SCREEN)
    assert refusal.value.code == Code.KEEP_OUT
    rows = travel(endless, MoveJ(BEFORE + 2.8 * PAN, plan_around=True), start=BEFORE, keep_out_boxes=SCREEN)
    assert rows[-1] == pytest.approx((2.8 - TURN) * PAN)


def test_solutions_are_wound_to_the_seed():
    robot = unbounded(SEVEN, "joint1", "joint3", "joint5", "joint7")
    cell = workcell_of(Scene(robot, self_collision=False))
    q = np.array([0.8, 0.6, 0, -1.5, 0, 2, 0])
    turns = TURN * np.array([2, 0, -1, 0, 1, 0, -3])
    target = robot.fk(q + 0.3)
    assert safe_goal(cell, MoveJ(target), q + turns) - turns == pytest.approx(
        safe_goal(cell, MoveJ(target), q), abs=1e-3
    )
    assert robot.ik(target, q, rest=q + turns).q == pytest.approx(robot.ik(target, q, rest=q).q, abs=1e-4)


def test_a_chart_path_takes_the_free_half_turn(endless):
    chart = Upright(endless, BEFORE, 0.1)
    ends = chart.coordinates(BEFORE), chart.coordinates(BEFORE + (np.pi - 1e-3) * PAN)
    path = find_path(Scene(endless, keep_out_boxes=SCREEN), chart, *ends, near=BEFORE)
    assert path.joints[-1, 0] - BEFORE[0] == pytest.approx(-np.pi - 1e-3)


def test_two_arms_go_the_short_way_round(endless):
    facing = np.array([0, -np.pi / 2, np.pi / 2, 0, np.pi / 2, 0])
    pair = TwoArms([endless, endless], [[0] * 6, [1.3, 0.2666, 0, 0, 0, np.pi]], [facing, facing])
    carry = pair.plan(facing + (0.2 + TURN) * WRIST)
    assert carry.positions[-1, :6] == pytest.approx(facing + 0.2 * WRIST)
    assert np.ptp(carry.positions, axis=0).max() < 0.21
