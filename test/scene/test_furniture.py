"""Links that are fixed to the world are obstacles, with their exact shapes."""

import math
import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import UR5E, H, official, pose

from ur5e_ik import Controller, ModelError, MoveError, Robot
from ur5e_ik.motion.moves import MoveL
from ur5e_ik.numerics.poses import from_xyz_rpy, to_xyz_rpy
from ur5e_ik.planning import Planner, Scene
from ur5e_ik.scene.plausibility import warnings_about

TOOL_RADIUS = 0.02
# A ball that stands well proud of the wrist, so that it alone decides how near the arm gets.
TOOL = {"tcp_offset": [0, 0, 0.15, 0, 0, 0], "link_capsules": {"tcp": [0, 0, 0, 0, 0, 0, TOOL_RADIUS]}}
TOP = 0.1  # m; of each of these, under the tool
SHAPES = {
    "box": ('<box size="0.4 0.4 0.1"/>', 0.05),
    "cylinder": ('<cylinder radius="0.2" length="0.1"/>', 0.05),
    "sphere": ('<sphere radius="0.05"/>', 0.05),
    "capsule": ('<capsule radius="0.02" length="0.06"/>', 0.05),
    "mesh": ('<mesh filename="plate.obj" scale="0.001 0.001 0.001"/>', 0.05),
}
PLATE = "v -200 -200 50\nv 200 -200 50\nv 200 200 50\nv -200 200 50\nf 1 2 3\nf 1 3 4\n"


def cell_file(folder, **links):
    """The UR5e with more fixed links, each a list of a geometry and its position."""
    text = ""
    for link, shapes in links.items():
        collisions = "".join(
            f'<collision><origin xyz="{x} {y} {z}"/><geometry>{shape}</geometry></collision>'
            for shape, (x, y, z) in shapes
        )
        text += f'<link name="{link}">{collisions}</link><joint name="{link}_joint" type="fixed">'
        text += f'<parent link="base_link"/><child link="{link}"/></joint>'
    (folder / "plate.obj").write_text(PLATE)
    path = folder / "cell.urdf"
    path.write_text(UR5E.read_text().replace("</robot>", f"{text}</robot>"))
    return path


def bench_file(folder, shape="box"):
    geometry, half_height = SHAPES[shape]
    x, y, _ = Robot.ur5e().fk(H)[:3, 3]
    return cell_file(folder, bench=[(geometry, (x, y, TOP - half_height))])


def gap_when_pressed_down(arm):
    x, y, _ = arm.tool_pose[:3, 3]
    arm.set_pose(pose((x, y, 0.03)))
    arm.sleep(3.0)
    return arm.tool_pose[2, 3] - TOOL_RADIUS - TOP


@pytest.mark.parametrize("shape", ["box", "cylinder", "mesh"])
def test_the_tool_stops_at_its_margin_from_a_fixed_link(tmp_path, shape):
    if shape == "mesh":
        pytest.importorskip("trimesh")
    arm = Controller(urdf=bench_file(tmp_path, shape), **TOOL)
    assert gap_when_pressed_down(arm) == pytest.approx(0.005, abs=0.001)
    assert "the link 'bench'" in arm.status.message


@pytest.mark.parametrize("shape", SHAPES)
def test_a_scene_measures_each_shape_exactly(tmp_path, shape):
    if shape == "mesh":
        pytest.importorskip("trimesh")
    robot = Robot.from_urdf(bench_file(tmp_path, shape))
    probe = [0, 0, 0.35, 0, 0, 0.35, 0.01]
    scene = Scene(robot, held_objects={"probe": probe}, self_collision=False)
    assert scene.clearance(H) == pytest.approx(robot.fk(H)[2, 3] - 0.36 - TOP - 0.005, abs=1e-9)


def test_the_parameters_call_a_fixed_link_by_its_name(tmp_path):
    arm = Controller(urdf=bench_file(tmp_path), keep_out_margins={"bench": 0.04}, **TOOL)
    assert gap_when_pressed_down(arm) == pytest.approx(0.04, abs=0.001)
    arm.configure({"keep_out_margins.bench": False, "allowed_contacts.bench": ["tcp"]})
    assert gap_when_pressed_down(arm) < -0.05

    arm.reset()
    x, y, _ = arm.tool_pose[:3, 3]
    arm.configure({"allowed_contacts.bench": False, "link_capsules.bench": [x, y, 0, x, y, 0.3, 0.05]})
    assert "the link 'bench'" in arm.workcell.keep_outs.violation(H)[1]
    arm.configure({"link_capsules.bench": False})
    assert gap_when_pressed_down(pickle.loads(pickle.dumps(arm))) == pytest.approx(0.005, abs=0.001)


@pytest.mark.parametrize("margin", [0.005, 0.15])
def test_what_the_arm_stands_on_does_not_block_it_and_is_still_guarded(tmp_path, margin):
    table = ('<box size="2 2 0.1"/>', (0, 0, -0.05))
    collar = ('<cylinder radius="0.06" length="0.1"/>', (0, 0, 0.05))  # in the shoulder's shape
    path = cell_file(tmp_path, table=[table], collar=[collar])
    rules = {"keep_out_margins": {"table": margin}, "allowed_contacts": {"collar": ["upper_arm_link"]}}
    scene = Scene(Robot.from_urdf(path), **rules)
    for pan in np.linspace(-3, 3, 7):
        assert scene.violation([pan, *H[1:]]) is None
    assert "upper_arm_link is" in scene.violation([0, 0.6, -2.0, *H[3:]])
    assert "the link 'table'" in scene.violation([0, 0.6, -2.0, *H[3:]])


def test_the_planner_process_knows_the_furniture(tmp_path):
    robot = Robot.from_urdf(bench_file(tmp_path))
    x, y, _ = robot.fk(H)[:3, 3]
    with Planner(robot) as planner, pytest.raises(MoveError, match="the link 'bench'"):
        planner.submit(H, MoveL(pose((x, y, 0.08)))).wait()


def test_doubtful_and_bad_furniture_is_named(tmp_path):
    pytest.importorskip("trimesh")
    box = ('<box size="0.1 0.1 0.1"/>', (1, 0, 0))
    lost = ('<mesh filename="lost.stl"/>', (1, 0, 0))
    path = cell_file(tmp_path, rack=[box, lost], floor_plate=[('<mesh filename="plate.obj"/>', (0, 0, 0))])
    warnings = "\n".join(warnings_about(Controller(urdf=path).workcell))
    assert "link 'rack' is guarded only in part: lost.stl" in warnings
    assert "link 'floor_plate': its mesh is about" in warnings

    path = cell_file(tmp_path, rack=[('<box size="1 -1 1"/>', (1, 0, 0))])
    with pytest.raises(ModelError, match="link 'rack': a collision <box> has a negative size"):
        Controller(urdf=path)
    Controller(urdf=path, link_capsules={"rack": [1, 0, 0, 1, 0, 1, 0.1]})


def test_the_wall_of_universal_robots_tutorial_cell_stops_the_tool():
    arm = Controller(urdf=official("others/ur20_cell.urdf"), base_link="ur20_base_link", tip_link="ur20_tool0")
    arm.reset([-math.pi / 2, -2.2, 1.9, *H[3:]])
    goal = arm.tool_pose
    goal[1, 3] = 1.62
    arm.set_pose(goal)
    arm.sleep(3.0)
    assert 1.3 < arm.tool_pose[1, 3] < 1.45  # its face
    assert "the link 'wall'" in arm.status.message


def test_a_pose_comes_back_from_its_six_numbers():
    turns = [*Rotation.random(20, random_state=0).as_euler("xyz"), (0.3, math.pi / 2, 1), (1, -math.pi / 2, 0)]
    for turn in turns:
        X = from_xyz_rpy(1, 2, 3, *turn)
        assert from_xyz_rpy(*to_xyz_rpy(X)) == pytest.approx(X, abs=1e-14)
