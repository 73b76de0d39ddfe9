"""A goal that is refused for being in degrees or millimetres says so."""

import numpy as np
import pytest
from support import UR5E, H, pose

from ur5e_ik import Robot
from ur5e_ik.planning import Code, Grasps, MoveC, MoveError, MoveJ, MoveL, Scene, State, TwoArms, choose_grasp
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import workcell_of

IN_DEGREES = np.array([20.0, -90, 90, -90, -90, 0])
IN_MILLIMETRES = pose((400, 100, 300))


def refusal(robot, move, start=H):
    with pytest.raises(MoveError) as caught:
        plan(workcell_of(Scene(robot, keep_out_planes={"floor": [0, 0, -1, 0]})), State(start), [move])
    return caught.value


@pytest.mark.parametrize(
    "move", [MoveJ(IN_DEGREES), MoveJ(IN_DEGREES, plan_around=True), MoveJ(State(IN_DEGREES, velocity=[0.1] * 6))]
)
def test_degrees_are_named(arm, move):
    error = refusal(arm, move)
    assert error.code == Code.JOINT_LIMIT
    assert "look like degrees" in error.message


@pytest.mark.parametrize(
    "move",
    [
        MoveJ(IN_MILLIMETRES),
        MoveL(IN_MILLIMETRES),
        MoveL(pose((0, 0, -10), (0, 0, 0, 1)), relative=True),
        MoveL(pose((0, 0, 50), (0, 0, 0, 1)), frame="tool0"),
        MoveC((450, 50, 400), IN_MILLIMETRES),
        MoveC((450, 50, 400), pose((0.4, 0.1, 0.3))),
    ],
)
def test_millimetres_are_named(arm, move):
    assert "looks like millimetres" in refusal(arm, move).message


def test_a_slide_in_millimetres_is_named():
    robot = Robot.from_urdf(UR5E.read_text().replace('pan_joint" type="revolute"', 'pan_joint" type="prismatic"'))
    assert "looks like millimetres" in refusal(robot, MoveJ([300, *H[1:]])).message


@pytest.mark.parametrize(
    "move", [MoveJ([0, -1.5, 3.3, 0, 0, 0]), MoveJ([7, *H[1:]]), MoveJ(pose((2, 0, 0.5))), MoveL(pose((9e4, 0, 0)))]
)
def test_no_unit_is_named_where_none_explains_it(arm, move):
    assert " like " not in refusal(arm, move).message


def test_grasps_and_two_arms_name_the_unit_too(arm):
    far = Grasps(lambda _: IN_MILLIMETRES, [0], [1])
    with pytest.raises(MoveError, match="millimetres"):
        choose_grasp(Scene(arm), far, H)
    pair = TwoArms([arm, arm], [[0] * 6, [1.3, 0, 0, 0, 0, np.pi]], [H, H])
    for goal, unit in ((IN_DEGREES, "degrees"), (IN_MILLIMETRES, "millimetres")):
        with pytest.raises(MoveError, match=unit):
            pair.plan(goal)
