"""Named tools and frames, checked against poses that are worked out here."""

import copy

import numpy as np
import pytest
from oracle import xyz_rpy
from scipy.spatial.transform import Rotation
from support import H, angle, distance, pose, shifted

from ur5e_ik import Code, ConfigError, Controller, InputError, MoveError
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.planning import Attach, MoveL, SetTool
from ur5e_ik.scene.tools import payload_of

POINT = [0.02, 0.0, 0.2, 0.0, 0.3, 0.0]
TOOLS = {
    "torch": {"point": POINT, "shape": [0, 0, 0.02, 0, 0, 0.19, 0.01], "payload": [1.0, 0, 0, 0.1]},
    "pin": {"point": [0, 0, 0.05]},
}
BELOW = [0.4919, 0.1333, 0.2, 0.3, 0.3, 0.1]  # a box whose top is 0.238 m below the flange


def test_a_new_tool_moves_the_tool_point_and_never_the_arm(bench):
    b = bench(tools=TOOLS)
    b.controller.set_pose(shifted(b.tool, (0.03, 0, 0)))
    b.settle()
    q = b.q
    stop_count = b.controller.observe().stop_count
    b.set(tool="torch")
    b.tick(30)
    assert np.array_equal(b.q, q)
    assert b.controller.tool_pose == pytest.approx(b.tool @ xyz_rpy(POINT), abs=1e-12)
    assert b.controller.observe().stop_count == stop_count + 1

    target = shifted(b.controller.tool_pose, (0, 0.05, 0), (0, 0, 0.2))
    b.controller.set_pose(target)
    b.settle()
    assert distance(b.tool @ xyz_rpy(POINT), target) < 1e-4
    b.set(tool="")
    assert b.controller.tool_pose == pytest.approx(b.tool, abs=1e-12)


def test_a_tool_from_the_start_is_as_one_that_was_set_later_and_survives_a_copy_and_a_reset():
    first = Controller(tools=TOOLS, tool="torch")
    later = Controller(tools=TOOLS)
    later.set_tool("torch")
    later = copy.deepcopy(later)
    later.reset()
    for arm in (first, later):
        arm.move_j(pose=pose((0.4, 0.2, 0.3)))
    assert np.array_equal(first.joints, later.joints)


def test_the_tool_does_not_change_under_a_moving_arm():
    arm = Controller(tools=TOOLS)
    motion = arm.move_j(H + 0.3, wait=False)
    arm.sleep(0.2)
    with pytest.raises(ConfigError, match="while a goal runs"):
        arm.set_tool("pin")
    arm.configure({"tools.torch.point": [0, 0, 0.3]})  # which is not in use
    motion.wait()
    arm.set_joints(H)
    arm.sleep(0.1)
    with pytest.raises(ConfigError, match="while the arm moves"):
        arm.set_tool("pin")


def test_a_goal_that_waits_is_planned_for_the_tool_that_it_will_have():
    arm = HostedController(tools=TOOLS)
    motion = arm.submit([MoveL(pose((0.4, 0.2, 0.3)))])
    arm.set_tool("pin")
    motion.wait()
    assert distance(arm.tool_pose, pose((0.4, 0.2, 0.3))) < 1e-9


def test_the_shape_is_the_tools_and_one_without_keeps_the_plain_shape_where_it_is():
    arm = Controller(tools=TOOLS, keep_out_boxes={"table": BELOW}, link_capsules={"tcp": [0, 0, 0, 0, 0, 0.1, 0.02]})

    def can_go_down(depth):
        try:
            return arm.move_l([0, 0, -depth], relative=True, dry_run=True).error_code == Code.SUCCESS
        except MoveError as error:
            assert "the tool would hit the keep-out box 'table'" in error.message
            return False

    gap = 0.4879 - 0.25 - 0.005
    for tool, length in (("", 0.12), ("torch", 0.2), ("pin", 0.12)):
        arm.set_tool(tool)
        assert (can_go_down(gap - length - 0.001), can_go_down(gap - length + 0.001)) == (True, False), tool


def test_a_sequence_is_checked_and_run_with_each_of_its_tools(bench):
    b = bench(tools=TOOLS, keep_out_boxes={"table": BELOW})
    down = MoveL([0, 0, -0.1], rpy=(0, 0, 0), relative=True, name="down")
    code, message = b.move(SetTool("torch"), down)
    assert (code, message.startswith("step 1 (down): the tool would hit")) == (Code.KEEP_OUT, True)
    assert b.present_settings.tool == ""
    assert b.move(SetTool("pin"), MoveL(pose((0.45, 0.1, 0.3))), SetTool("")).code == Code.SUCCESS
    assert b.controller.tool_pose[:3, 3] == pytest.approx([0.45, 0.1, 0.35])


def test_lowered_limits_hold_for_the_later_tool_of_a_running_sequence(bench):
    b = bench(tools={"lance": {"point": [0.6, 0, 0]}})
    goal = b.controller.submit([SetTool("lance"), MoveL([0, 0, 0], rpy=(0, 0, 0.5), relative=True)])
    b.tick(2)
    b.set(max_tcp_speed=0.1)
    assert b.finish(goal).code == Code.SUCCESS


def test_the_payload_is_the_tools_with_what_it_holds():
    arm = Controller(tools={"cup": {"point": [0, 0, 0.1], "payload": [1.0, 0.02, 0, 0.05]}})
    assert payload_of(arm.workcell.settings) is None
    arm.move_sequence([SetTool("cup"), Attach("carton", [0.1, 0.1, 0.2], mass=3.0)])
    mass, centre = payload_of(arm.workcell.settings)
    assert (mass, *centre) == pytest.approx((4.0, 0.005, 0, (0.05 + 3 * 0.2) / 4))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"tool": "torhc"}, "no tool 'torhc'; did you mean 'torch'"),
        ({"tools.torch": False}, "no tool 'torch'"),
        ({"tools.pin.offset": [0, 0, 0]}, "valid names: tools.pin.point, tools.pin.shape, tools.pin.payload"),
        ({"tools.pin": [0, 0, 0]}, "tools.pin.point"),
        ({"tools.pin.payload": [-1, 0, 0, 0]}, "a mass from 0"),
        ({"frames.base": [0, 0, 0]}, "a link of the robot has that name"),
        ({"frames.jig": [0, 0]}, "x, y, z, and optionally"),
        ({"workpieces.nothing": 1.0}, "nothing"),
    ],
)
def test_bad_values_are_refused_and_change_nothing(values, message):
    arm = Controller(tools=TOOLS, tool="torch")
    before = arm.workcell
    with pytest.raises(ConfigError, match=message):
        arm.configure(values)
    assert arm.workcell is before


def test_values_in_other_units_are_warned_of(caplog):
    Controller(tools={"a": {"point": [0, 0, 150], "payload": [850, 0, 0, 0]}}, frames={"jig": [0, 0, 0, 0, 0, 90]})
    assert all(word in caplog.text for word in ("millimetres", "grams", "degrees"))


@pytest.mark.parametrize("seed", range(5))
def test_three_points_give_their_frame(seed):
    rng = np.random.default_rng(seed)
    frame = pose(rng.normal(size=3), Rotation.random(random_state=rng).as_quat())
    origin, on_x, in_plane = (frame @ (x, y, 0, 1) for x, y in ((0, 0), (0.3, 0), (rng.normal(), 0.1)))
    arm = Controller()
    assert arm.define_frame("jig", origin[:3], pose(on_x[:3]), in_plane[:3]) == pytest.approx(frame)
    assert arm.workcell.frame_pose("jig", H) == pytest.approx(frame)


def test_points_that_fix_no_frame_are_refused():
    with pytest.raises(InputError, match="x_point is 1 mm from the origin"):
        Controller().define_frame("jig", [0, 0, 0], [0.001, 0, 0], [0, 1, 0])
    with pytest.raises(InputError, match="xy_point is 0 mm off the x axis"):
        Controller().define_frame("jig", [0, 0, 0], [1, 0, 0], [2, 0, 0])


def test_a_frame_works_wherever_a_link_does_until_it_is_removed():
    numbers = [0.4, 0.1, 0.2, 0, 0, 0.5]
    arm = Controller(frames={"jig": numbers})
    target = xyz_rpy(numbers) @ pose((0.05, 0, 0.1))
    assert distance(arm.robot.fk(arm.solve_ik(pose((0.05, 0, 0.1)), frame="jig")), target) < 1e-9
    arm.move_l(pose((0.05, 0, 0.1)), frame="jig")
    assert arm.tool_pose == pytest.approx(target)
    arm.set_pose(pose((0, 0, 0.1)), frame="jig")
    arm.sleep(1.0)
    assert arm.tool_pose[:3, 3] == pytest.approx([0.4, 0.1, 0.3], abs=1e-4)
    with pytest.raises(MoveError, match="did you mean 'jig'"):
        arm.move_l([0, 0, 0], frame="jigg")
    arm.configure({"frames.jig": False})
    with pytest.raises(MoveError, match="'jig' is unknown"):
        arm.move_l([0, 0, 0], frame="jig")


def test_orientations_as_people_have_them():
    rpy = (3.0, 0.2, -1.2)
    rotation = Rotation.from_euler("xyz", rpy)
    target = pose((0.45, 0.1, 0.4), rotation.as_quat())
    for turn in ({"rpy": rpy}, {"rotvec": rotation.as_rotvec()}):
        for move in (
            lambda arm, turn: arm.move_j([0.45, 0.1, 0.4], **turn),
            lambda arm, turn: arm.move_l([0.45, 0.1, 0.4], **turn),
            lambda arm, turn: arm.move_c([0.5, 0.1, 0.43], [0.45, 0.1, 0.4], **turn),
            lambda arm, turn: arm.move_j(arm.solve_ik([0.45, 0.1, 0.4], **turn)),
            lambda arm, turn: (arm.set_pose([0.45, 0.1, 0.4], **turn), arm.sleep(2)),
        ):
            arm = Controller()
            move(arm, turn)
            assert distance(arm.tool_pose, target) + angle(arm.tool_pose, target) < 1e-3
    with pytest.raises(InputError, match="one orientation"):
        arm.move_l([0.45, 0.1, 0.4], rpy=rpy, rotvec=rpy)
    with pytest.raises(InputError, match="goes with a position"):
        arm.move_l(target, rpy=rpy)
    with pytest.raises(InputError, match="not with joints"):
        arm.move_j(joints=H, rpy=rpy)
