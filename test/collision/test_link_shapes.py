"""The shapes of links: those that are shipped, those that are fitted, the cache, and the pairs that are checked."""

import json
import pickle

import numpy as np
import pytest
import trimesh
from oracle import xyz_rpy
from solids import points_on_mesh, points_on_shape, proudness, to_shape
from support import UR5E, H, official

from ur5e_ik import ConfigError, Controller, Robot
from ur5e_ik.collision import link_geometry
from ur5e_ik.collision.fitting import mesh_fit
from ur5e_ik.collision.fitting.cache import cached
from ur5e_ik.collision.fitting.sweeps import Sweep, can_touch
from ur5e_ik.collision.link_geometry import LinkGeometry
from ur5e_ik.formats.meshes import read_triangles
from ur5e_ik.model.urdf import Description, origin_of
from ur5e_ik.planning import Scene

PLACE = (0.1, -0.2, 0.3, 0.4, 0.5, 0.6)
ORIGIN = '<origin xyz="{} {} {}" rpy="{} {} {}"/>'.format(*PLACE)
ONE_JOINT = """<robot name="r"><link name="base_link"/><link name="tool0">{}</link>
<joint name="j" type="continuous"><parent link="base_link"/><child link="tool0"/></joint></robot>"""
# Two joints about z, 0.1 m apart. The tool's cube is nearest to the base's when both are at zero.
FOLDING = """<robot name="r">
<link name="base_link"><collision><origin xyz="{post} 0 0"/><geometry><mesh filename="cube.stl"/></geometry></collision>
</link><link name="middle"/>
<link name="tool0"><collision><origin xyz="0.1 0 0"/><geometry><mesh filename="cube.stl"/></geometry></collision></link>
<joint name="a" type="revolute"><parent link="base_link"/><child link="middle"/><axis xyz="0 0 1"/>
<limit lower="-0.1" upper="0.1"/></joint>
<joint name="b" type="revolute"><parent link="middle"/><child link="tool0"/><origin xyz="0.1 0 0"/><axis xyz="0 0 1"/>
<limit lower="-1" upper="1"/></joint></robot>"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "ur5e_ik" / "shapes"


def collision(geometry):
    return f"<collision>{ORIGIN}<geometry>{geometry}</geometry></collision>"


def shape_of(urdf, link="tool0"):
    return LinkGeometry.of(Description.load(urdf)).shape_of(link)


def placed(triangles, pose=None):
    X = xyz_rpy(PLACE) if pose is None else pose
    return triangles @ X[:3, :3].T + X[:3, 3]


def assert_fits(shape, triangles, tolerance=0.012):
    rng = np.random.default_rng(0)
    assert to_shape(points_on_mesh(triangles, rng, 8000), shape).max() <= 1e-9
    points = points_on_shape(shape, rng)
    assert proudness(points[rng.choice(len(points), 250)], triangles) <= tolerance


def test_the_shipped_ur5e_encloses_the_real_links_closely():
    description = Description.load(official("ur5e.urdf"))
    links = description.element.findall("link[collision]")
    assert len(links) == 7
    for link in links:
        name = link.find("collision/geometry/mesh").get("filename").rpartition("/")[2]
        triangles = placed(read_triangles(official(f"ur5e_collision/{name}")), origin_of(link.find("collision")))
        shape = shape_of(UR5E, link.get("name"))
        assert_fits(shape, triangles)
        assert LinkGeometry.of(description).shape_of(link.get("name")).capsules == pytest.approx(
            shape.capsules, abs=1e-8
        )


@pytest.mark.parametrize("name", ["ur3e.urdf", "ur10e.urdf"])
def test_other_ur_arms_are_guarded_without_their_meshes(name):
    arm = Controller(urdf=official(name))
    assert "guarded" not in arm.status.message
    assert "too close to" in Scene(arm.robot).violation([0, -1.57, 3.0, 0, 0, 0])
    assert Scene(arm.robot).violation(arm.joints) is None


def test_only_shapes_of_meshes_under_a_bsd_licence_are_shipped():
    shipped = json.loads(UR5E.with_name("shapes.json").read_text())
    free = {"ur3", "ur5", "ur10", "ur3e", "ur5e", "ur10e", "ur16e"}
    assert set(shipped["arms"]) == free
    assert {name.partition("/")[0] for name in shipped["meshes"] if name.startswith("ur")} == free


def test_every_shipped_shape_is_within_the_tolerance():
    shipped = json.loads(UR5E.with_name("shapes.json").read_text())
    assert max(mesh["proud"] for mesh in shipped["meshes"].values()) <= 0.012


@pytest.mark.parametrize(
    ("geometry", "mesh", "most"),
    [
        ('<box size="0.3 0.01 0.2"/>', trimesh.creation.box((0.3, 0.01, 0.2)), 1),
        ('<box size="0.004 0.004 0.1"/>', trimesh.creation.box((0.004, 0.004, 0.1)), 1),
        ('<cylinder radius="0.025" length="0.2"/>', trimesh.creation.cylinder(0.025, 0.2, 100), 1),
        ('<cylinder radius="0.04" length="0.03"/>', trimesh.creation.cylinder(0.04, 0.03, 100), 10),
        ('<sphere radius="0.1"/>', trimesh.creation.icosphere(2, 0.1), 1),
    ],
    ids=range(5),
)
def test_primitives_are_enclosed_closely(geometry, mesh, most):
    shape = shape_of(ONE_JOINT.format(collision(geometry)))
    assert_fits(shape, placed(mesh.triangles), 0.01201)
    assert len(shape.capsules) + len(shape.boxes) <= most


def test_a_cylinder_between_two_balls_is_one_capsule():
    ball = '<collision><origin xyz="0 0 {}"/><geometry><sphere radius="0.06"/></geometry></collision>'
    cylinder = '<collision><geometry><cylinder radius="0.06" length="0.2"/></geometry></collision>'
    shape = shape_of(ONE_JOINT.format(ball.format(0.1) + cylinder + ball.format(-0.1)))
    assert shape.capsules.tolist() == [[0, 0, -0.1, 0, 0, 0.1, 0.06]]


def test_a_concave_open_scaled_mesh_is_fitted_once(tmp_path, monkeypatch):
    bend = trimesh.util.concatenate(
        trimesh.creation.cylinder(15, segment=[(0, 0, 0), end], sections=12) for end in [(90, 0, 0), (0, 70, 0)]
    )
    trimesh.Trimesh(bend.vertices, bend.faces[1:]).export(tmp_path / "bend.obj")
    urdf = tmp_path / "arm.urdf"
    urdf.write_text(ONE_JOINT.format(collision('<mesh filename="bend.obj" scale="0.001 -0.001 0.001"/>')))
    shape = shape_of(urdf)
    assert_fits(shape, placed(bend.triangles * (0.001, -0.001, 0.001)))
    assert len(shape.capsules) <= 3

    monkeypatch.setattr(mesh_fit, "fit_mesh", None)
    arm = Controller(urdf=urdf)
    assert shape_of(urdf).capsules.tolist() == shape.capsules.tolist()

    # A running arm, and its planning process, no longer need the file.
    (tmp_path / "bend.obj").unlink()
    arm.configure({"held_objects.pen": [0, 0, 0, 0, 0, 0.1, 0.01]})
    ball = [*placed(np.array([0.09, 0, 0])), 0.001]
    assert "the tool" not in arm.status.message
    assert "tool0" in Scene(pickle.loads(pickle.dumps(arm.robot)), keep_out_spheres={"ball": ball}).violation([0])


def test_flat_meshes_become_boxes():
    plates = [trimesh.creation.box(bounds=[(0, 0, 0), corner]) for corner in [(0.25, 0.2, 0.01), (0.01, 0.2, 0.25)]]
    bracket = trimesh.util.concatenate(plates).triangles
    shape = mesh_fit.fit_mesh(bracket, attempts=0, max_capsules=4)
    assert (len(shape.capsules), len(shape.boxes)) == (0, 2)
    assert_fits(shape, bracket)


def test_past_the_limit_on_fits_a_mesh_is_still_enclosed_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(link_geometry, "MAX_FITS", 0)
    ball = trimesh.creation.icosphere(1, 0.05)
    ball.export(tmp_path / "ball.stl")
    urdf = ONE_JOINT.format(collision(f'<mesh filename="{tmp_path}/ball.stl"/>'))
    assert_fits(shape_of(urdf), placed(ball.triangles), 0.05)
    assert list(Controller(robot_description=urdf).workcell.keep_outs.arm.loose) == ["tool0"]


def test_a_damaged_or_unwritable_cache_only_costs_time(cache, monkeypatch):
    assert cached("key", lambda: [0.25]) == cached("key", lambda: [0.5]) == [0.25]
    (entry,) = cache.iterdir()
    good = entry.read_text()
    for bad in ("", "[]", good[:-5], good.replace("0.25", "0.05"), good.replace('"version": 1', '"version": 0')):
        entry.write_text(bad)
        assert cached("key", lambda: [0.25]) == [0.25]
        assert entry.read_text() == good
    monkeypatch.setenv("XDG_CACHE_HOME", str(entry))  # which is no folder
    assert cached("key", lambda: [0.5]) == [0.5]


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        ('filename="package://nowhere/a.stl"', "no such file"),
        ('filename="empty.stl"', "no triangles"),
        ('filename="large.stl"', "looks like millimetres"),
        ('filename="large.stl" scale="1"', "must hold 3 numbers"),
    ],
)
def test_a_mesh_that_cannot_be_used_loads_and_is_named(tmp_path, caplog, mesh, cause):
    (tmp_path / "empty.stl").touch()
    trimesh.creation.box((50, 50, 50)).export(tmp_path / "large.stl")
    (tmp_path / "arm.urdf").write_text(ONE_JOINT.format(collision(f"<mesh {mesh}/>")))
    arm = Controller(urdf=tmp_path / "arm.urdf")
    assert "not fully guarded: tool0" in arm.status.message
    assert "not fully guarded: tool0" in caplog.text
    assert cause in caplog.text
    arm.configure({"link_capsules.tool0": [0, 0, 0.1, 0, 0, 0.2, 0.05]})
    assert "guarded" not in arm.status.message


@pytest.mark.parametrize(("gap", "is_refused"), [(0.007, False), (-0.003, True)])
def test_meshes_that_cannot_touch_are_not_held_apart_by_their_shapes(tmp_path, gap, is_refused):
    trimesh.creation.box((0.03, 0.03, 0.03)).export(tmp_path / "cube.stl")
    (tmp_path / "arm.urdf").write_text(FOLDING.format(post=0.231 + gap))
    assert (Scene(Robot.from_urdf(tmp_path / "arm.urdf")).violation([0, 0]) is not None) == is_refused


def test_sweeps_mind_the_joints_limits():
    cube = trimesh.creation.box(bounds=[(0.05, -0.01, -0.01), (0.08, 0.01, 0.01)]).triangles
    ahead = Sweep(cube, xyz_rpy([0, 0.13, 0, 0, 0, 0]), -np.inf, np.inf)
    assert can_touch(Sweep(cube, np.eye(4), 0.0, 1.6), ahead)
    assert not can_touch(Sweep(cube, np.eye(4), -3.0, 0.3), ahead)


def test_an_srdf_disables_pairs(tmp_path, arm):
    folded = [0, -1.57, 2.9, 0, 0, 0]
    srdf = tmp_path / "arm.srdf"
    pair = '<{} link1="upper_arm_link" link2="{}"/>'
    wrists = [pair.format("disable_collisions", link) for link in ("wrist_1_link", "wrist_2_link", "wrist_3_link")]
    everything = '<disable_default_collisions link="upper_arm_link"/>'
    for content, is_allowed in [
        ("", False),
        ("".join(wrists) + pair.format("disable_collisions", "an_optional_link"), True),
        (everything, True),
        (everything + "".join(wrists).replace("disable", "enable"), False),
    ]:
        srdf.write_text(f"<robot>{content}</robot>")
        assert ("upper_arm_link" not in (Scene(arm, srdf=srdf).violation(folded) or "")) == is_allowed
    for content, problem in [
        (pair.format("disable_collisions", "another_robots"), "for another robot"),
        ('<disable_collisions link1="a"/>', "needs link1 and link2"),
        ('<link name="a"/>', "not an SRDF"),
    ]:
        srdf.write_text(f"<robot>{content}</robot>")
        with pytest.raises(ConfigError, match=f"srdf.*{problem}"):
            Controller(srdf=srdf)


@pytest.mark.parametrize("is_measured", [False, True])
def test_an_arm_that_starts_inside_its_meshes_moves_out_and_is_then_guarded(is_measured):
    mesh = '<collision><geometry><mesh filename="package://ur_description/meshes/gone.stl"/></geometry></collision>'
    urdf = UR5E.read_text().replace('<link name="upper_arm_link">', f'<link name="upper_arm_link">{mesh}')
    folded = np.array([0, -1.57, 3.0, 0, 0, 0])
    arm = Controller(robot_description=urdf, initial_joints=H if is_measured else folded)
    joints = arm.step(folded if is_measured else None).joints
    assert "self-collision is not checked until it is out" in arm.status.message
    for goal in (H, folded):
        for _ in range(150):
            arm.set_joints(goal)
            joints = arm.step(joints if is_measured else None).joints
        assert Scene(arm.robot).clearance(joints) >= 0.0
        assert "not checked" not in arm.status.message
    assert joints[2] > 2.0
