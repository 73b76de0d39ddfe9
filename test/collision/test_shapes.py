import numpy as np
import pytest
from oracle import to_box, to_segments, xyz_rpy
from problems import BOUNDS, GRIPPER, Capsules
from support import SEVEN, UR5E, H, official

from ur5e_ik import ConfigError, Robot
from ur5e_ik.collision.link_capsules import link_capsules
from ur5e_ik.model.urdf import Description, origin_of
from ur5e_ik.planning import Scene
from ur5e_ik.scene.scene import workcell_of

ONE_JOINT = """<robot name="r"><link name="base_link"/><link name="tool0">{}</link>
<joint name="j" type="continuous"><parent link="base_link"/><child link="tool0"/></joint></robot>"""


def outside(points, capsules):
    """How far the furthest point is outside all the capsules."""
    spots = np.stack([points, points], axis=1)
    return np.min([to_segments(spots, c[:6].reshape(2, 3)) - c[6] for c in np.array(capsules)], axis=0).max()


def test_the_shipped_capsules_enclose_the_real_links_closely():
    description = Description.load(official("ur5e.urdf"))
    capsules, rng = link_capsules(description), np.random.default_rng(0)
    assert len(capsules) == 7
    for link, own in capsules.items():
        collision = description.element.find(f"link[@name='{link}']/collision")
        raw = official(
            "ur5e_collision/" + collision.find("geometry/mesh").get("filename").rpartition("/")[2]
        ).read_bytes()
        corners = np.frombuffer(raw, [("", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")], offset=84)["corners"]
        points = np.einsum("wc,tcx->twx", np.r_[np.eye(3), rng.dirichlet([0.6] * 3, 25)], corners).reshape(-1, 3)
        X = origin_of(collision)
        points = points @ X[:3, :3].T + X[:3, 3]
        assert outside(points, own) < 0, link
        for axis in rng.normal(size=(50, 3)):
            axis /= np.linalg.norm(axis)
            furthest = max((c[:6].reshape(2, 3) @ axis).max() + c[6] for c in own)
            assert furthest - (points @ axis).max() < 0.05, link


def test_other_ur_arms_do_not_get_the_ur5es_capsules():
    assert link_capsules(Description.load(official("ur10e.urdf"))) == {}


@pytest.mark.parametrize("size", [(0.1, 0.2, 0.3), (0.3, 0.01, 0.2), (0.05, 0.05, 0.05)])
def test_urdf_primitives_are_enclosed(size):
    place = (0.1, -0.2, 0.3, 0.4, 0.5, 0.6)
    points = np.random.default_rng(0).uniform(-0.7, 0.7, (3000, 3)).clip(-0.5, 0.5)
    round_ones = points / np.maximum(np.linalg.norm(points[:, :2], axis=1, keepdims=True) * [2, 2, 0], 1)
    shapes = {
        '<box size="{} {} {}"/>': points * size,
        '<cylinder radius="{0}" length="{2}"/>': round_ones * (2 * size[0], 2 * size[0], size[2]),
        '<sphere radius="{}"/>': size[0] * points / np.linalg.norm(points, axis=1, keepdims=True),
    }
    for shape, inside in shapes.items():
        origin = '<origin xyz="{} {} {}" rpy="{} {} {}"/>'.format(*place)
        urdf = ONE_JOINT.format(f"<collision>{origin}<geometry>{shape.format(*size)}</geometry></collision>")
        X = xyz_rpy(place)
        assert -0.03 < outside(inside @ X[:3, :3].T + X[:3, 3], link_capsules(Description.load(urdf))["tool0"]) < 1e-9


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
    assert "shoulder_link is" in Scene(arm, keep_out_boxes=under_base, keep_out_margins={"b": 0.07}).violation(H)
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
