import numpy as np
import pytest
from oracle import to_box
from problems import BOUNDS, GRIPPER, Capsules
from support import SEVEN, UR5E, H

from ur5e_ik import ConfigError, Robot
from ur5e_ik.planning import Scene
from ur5e_ik.scene.scene import workcell_of

ONE_JOINT = """<robot name="r"><link name="base_link"/><link name="tool0">{}</link>
<joint name="j" type="continuous"><parent link="base_link"/><child link="tool0"/></joint></robot>"""


def test_distances_to_boxes_match_mujoco():
    mujoco = pytest.importorskip("mujoco", reason="the sim extra is not installed")
    robot, rng, overlapping = Robot.from_urdf(ONE_JOINT.format("")), np.random.default_rng(0), 0
    for _ in range(300):
        ends, box = (
            rng.uniform(-0.3, 0.3, 6),
            [*rng.uniform(-0.2, 0.2, 3), *rng.uniform(0.01, 0.4, 3), 0, 0, rng.normal()],
        )
        model = mujoco.MjModel.from_xml_string(
            '<mujoco><compiler angle="radian"/><worldbody><geom type="capsule" size="0.08" fromto="{} {} {} {} {} {}"/>'
            '<geom type="box" pos="{} {} {}" size="{} {} {}" euler="{} {} {}"/></worldbody></mujoco>'.format(
                *ends, *box[:3], *np.divide(box[3:6], 2), *box[6:]
            )
        )
        mujoco.mj_forward(model, data := mujoco.MjData(model))
        found = Scene(robot, link_capsules={"tool0": [*ends, 0.08]}, keep_out_boxes={"b": box}).clearance([0]) + 0.005
        if found > -0.08:  # MuJoCo's depth is approximate once the capsule's axis is inside
            overlapping += found < 0
            assert found == pytest.approx(mujoco.mj_geomDistance(model, data, 0, 1, 10.0, None), abs=1e-6)
    assert overlapping > 30


def test_clearance_matches_the_independent_checker_and_gradients_match_differences(arm):
    rng = np.random.default_rng(0)
    boxes = {"a": [0.4, 0, 0.3, 0.3, 0.2, 0.4, 0.1, 0.2, 0.3], "b": [-0.3, 0.4, 0.6, 0.01, 0.5, 0.5]}
    rods = [[0, -0.5, 0, 0.2, -0.4, 0.9, 0.03], [0, 0, 0.9, 0, 0, 0.9, 0.1]]
    others = {"keep_out_capsules": {"rod": rods[0]}, "keep_out_spheres": {"ball": rods[1][3:]}}
    scene = Scene(arm, keep_out_boxes=boxes, link_capsules=GRIPPER, keep_out_margins={"b": 0.005}, **others)
    rows = rng.uniform(*BOUNDS, (400, 6))
    placed = Capsules(rows)
    world = np.r_[placed.to_boxes(boxes, np.inf), placed.to_capsules(rods, np.inf)].min(axis=0) - 0.005
    expected = np.minimum(world, placed.to_each_other(np.inf).min(axis=0))
    found = np.array([scene.clearance(q) for q in rows])
    assert 0.2 < np.mean(found > 0) < 0.8
    assert found.clip(-0.04) == pytest.approx(expected.clip(-0.04), abs=1e-6)
    assert [scene.violation(q) is None for q in rows] == (expected > 0).tolist()

    measure, nudge = workcell_of(scene).query.part_distances, 1e-7 * rng.normal(size=6)
    change = measure(rows + nudge, 9.0)[0] - measure(rows - nudge, 9.0)[0]
    assert 2 * measure(rows, 9.0)[1] @ nudge == pytest.approx(change, abs=1e-10)


def test_depth_in_a_box_is_the_shortest_way_out():
    robot, rng = Robot.from_urdf(ONE_JOINT.format("")), np.random.default_rng(1)
    ways = rng.normal(size=(40_000, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    for _ in range(30):
        ends, box = rng.uniform(-0.2, 0.2, (2, 3)), [0, 0, 0, *rng.uniform(0.1, 0.4, 3)]
        scene = Scene(robot, link_capsules={"tool0": [*ends.flat, 0.01]}, keep_out_boxes={"b": box}, keep_out_margin=0)
        apart = ((ways @ ends.T).min(axis=1) - abs(ways) @ box[3:] / 2).max()
        assert scene.clearance([0]) + 0.01 == pytest.approx(apart + 0.002, abs=0.00201)
        assert (scene.clearance([0]) < -0.01) == (to_box(ends[None], box)[0] < 0)


def test_exemptions_margins_and_names(arm):
    under_base, at_tool = {"b": [0, 0, 0, 0.3, 0.3, 0.02]}, {"b": [*arm.fk(H)[:3, 3], 0.01, 0.01, 0.01]}
    assert Scene(arm, keep_out_boxes=under_base).violation(H) is None
    assert "shoulder_link is" in Scene(arm, keep_out_boxes=under_base, keep_out_margins={"b": 0.09}).violation(H)
    assert "too close to the keep-out box 'b'" in Scene(arm, keep_out_boxes=at_tool).violation(H)
    assert Scene(arm, keep_out_boxes=at_tool, allowed_contacts={"b": "wrist_3_link"}).violation(H) is None
    folded = [0, -1.57, 2.9, 0, 0, 0]
    assert "too close to upper_arm_link" in Scene(arm).violation(folded)
    assert Scene(arm, self_collision=False).violation(folded) is None


def test_a_plane_guards_joint_centres_unless_it_is_marked(arm):
    plane = {"keep_out_planes": {"top": [0, 0, 1, -0.6]}}
    assert Scene(arm, **plane).violation(H) is None
    assert "past the keep-out plane 'top'" in Scene(arm, **plane, whole_body_planes=["top"]).violation(H)


def test_links_and_tools_without_shapes_are_still_guarded(bench):
    seven = Robot.from_urdf(SEVEN)
    assert "link2" in Scene(seven, keep_out_spheres={"s": [0, 0, 0.5, 0.01]}).violation(seven.neutral)
    b = bench(tcp_offset=[0, 0, 0.2, 0, 0, 0], keep_out_spheres={"s": [0.4919, 0.1333, 0.35, 0.01]})
    assert "the tool is" in b.status().message


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"keep_out_boxes": {"b": [0, 0, 0, 1, -1, 1]}}, "keep_out_boxes.b.*centre x, y, z, size"),
        ({"keep_out_spheres": {"s": [0, 0, 0, np.nan]}}, "not finite"),
        ({"link_capsules": {"tool": [0] * 6 + [0.1]}}, "did you mean 'tool0'"),
        ({"held_objects": {"can": [0] * 7}}, "radius from 0.001"),
        ({"keep_out_planes": {"floor": [0, 0, -1, 0]}, "whole_body_planes": ["flor"]}, "did you mean 'floor'"),
        ({"allowed_contacts": {"forearm_link": ["nothing"]}}, "'nothing' is unknown"),
        ({"keep_out_boxes": {"x": [1] * 6}, "keep_out_spheres": {"x": [1] * 4}}, "has that name"),
        ({"keep_out_box": {}}, "did you mean 'keep_out_boxes'"),
    ],
)
def test_bad_shapes_are_refused_by_name(parameters, message):
    with pytest.raises(ConfigError, match=message):
        Scene(Robot.from_urdf(UR5E), **parameters)
