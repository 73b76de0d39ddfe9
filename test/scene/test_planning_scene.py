"""MoveIt's rules for objects, without ROS. Expected places are worked out by hand from each request."""

import numpy as np
import pytest
from support import H

from ur5e_ik import InputError
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.scene_objects import SceneObjects
from ur5e_ik.numerics.poses import from_xyz_rpy as at
from ur5e_ik.planning.cell_transfer import CellDifference
from ur5e_ik.scene.object_shapes import Box, Cone, Cylinder, Mesh, Plane, Prism, Sphere
from ur5e_ik.scene.planning_scene import AllowedCollisions, ObjectRequest, Operation, SceneObject, SceneRequest

ADD, REMOVE, APPEND, MOVE = Operation
ORIGIN = np.eye(4)
CUBE = Box(0.1, 0.1, 0.1)
PROBE_RADIUS = 0.01
SQUARE = Mesh(np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * 0.1, np.array([[0, 1, 2], [0, 2, 3]]))
# Open toward +y, with a notch 0.1 wide whose floor is at y = -0.08.
U = np.array([(-1, -1), (1, -1), (1, 1), (0.5, 1), (0.5, -0.8), (-0.5, -0.8), (-0.5, 1), (-1, 1)]) * 0.1


def request(operation, name, *shapes, pose=ORIGIN, poses=None, frame="", **content):
    poses = (ORIGIN,) * len(shapes) if poses is None else tuple(poses)
    return ObjectRequest(operation, name, SceneObject(pose, shapes, poses, **content), frame)


class Cell:
    def __init__(self, **parameters):
        self.arm = HostedController(**parameters)
        self.objects = SceneObjects(self.arm)

    def world(self, *arguments, **options):
        return self.objects.apply(SceneRequest(world=(request(*arguments, **options),)))

    def attached(self, *arguments, link="tool0", **options):
        return self.objects.apply(SceneRequest(attached=(request(*arguments, link=link, **options),)))

    def centres(self):
        return np.array([solid.body.bounding_box.centre for solid in self.arm.workcell.world.solids]).round(9).tolist()

    def violation(self):
        found = self.arm.workcell.keep_outs.violation(self.arm.joints)
        return found and found[1]

    def clearance(self):
        return self.arm.workcell.query.pair_distances(self.arm.joints).min()


@pytest.fixture
def cell():
    return Cell(keep_out_planes={"floor": False})


@pytest.mark.parametrize(
    ("shape", "offset", "gap"),
    [
        (Box(0.1, 0.2, 0.06), (0, 0, 0.05), 0.02),
        (Sphere(0.03), (0, 0.05, 0), 0.02),
        (Cylinder(0.1, 0.03), (0.02, 0, 0.08), 0.03),
        (Cylinder(0.1, 0.03), (0.05, 0, 0.04), 0.02),
        (Cone(0.1, 0.03), (0, 0, -0.08), 0.03),  # over its tip
        (Cone(0.1, 0.03), (0.02, 0, 0.08), 0.03),  # under its base
        (Prism(0.1, U), (0, 0, 0), 0.05),  # in the notch
        (Prism(0.1, U), (0.07, 0, 0.08), 0.03),  # off an end
        (SQUARE, (0.05, 0, 0.04), 0.04),
        (Plane((0, 0, 2, -0.1)), (0.3, 0, -0.09), 0.04),
    ],
)
def test_each_shape_is_where_its_dimensions_say(shape, offset, gap):
    probe = [0, 0, 0.6, 0, 0, 0.6, PROBE_RADIUS]
    cell = Cell(keep_out_planes={"floor": False}, self_collision=False, held_objects={"probe": probe})
    centre = (cell.arm.tool_pose @ (*probe[:3], 1))[:3]
    cell.world(ADD, "it", shape, pose=at(*centre + offset))
    cell.arm.configure({"allowed_contacts.object/it": ["shoulder_link", "upper_arm_link"]})
    assert cell.clearance() == pytest.approx(gap - PROBE_RADIUS - 0.005, abs=1e-9)


def test_a_shape_stands_at_frame_times_pose_times_its_own(cell):
    quarter = np.pi / 2
    subframes = {"hook": at(0, 0, 1)}
    cell.world(ADD, "a/b", CUBE, CUBE, pose=at(2, 0, 0, yaw=quarter), poses=[ORIGIN, at(1, 0, 0)], subframes=subframes)
    cell.world(ADD, "on the object", CUBE, pose=at(2, 0, 0), frame="a/b")
    cell.world(ADD, "on the subframe", CUBE, frame="/a/b/hook")
    cell.world(ADD, "on a link", CUBE, pose=at(3, 0, 0), frame="base")  # which is turned by half a turn
    assert cell.centres() == [[2, 0, 0], [2, 1, 0], [2, 2, 0], [2, 0, 1], [-3, 0, 0]]


def test_add_replaces_append_adds_move_moves_and_remove_removes(cell):
    name = "any text: ü.1 #2"
    cell.world(ADD, name, CUBE, CUBE, pose=at(5, 0, 0))
    cell.world(ADD, name, CUBE, poses=[at(2, 0, 0)])
    assert cell.centres() == [[2, 0, 0]]
    cell.world(MOVE, name, pose=at(3, 0, 0))  # the only shape's pose has become the object's
    assert cell.centres() == [[3, 0, 0]]
    cell.world(APPEND, name, Sphere(0.1), pose=at(3, 1, 0))
    before = cell.arm.workcell.world
    cell.world(MOVE, name, pose=at(4, 0, 0))
    assert cell.centres() == [[4, 0, 0], [4, 1, 0]]
    assert cell.arm.workcell.world.replaced_since(before) == [0, 1]  # the cheap way
    cell.world(MOVE, name, pose=at(4, 0, 0), poses=[at(0, 0, 1), at(0, 0, 2)])
    assert cell.centres() == [[4, 0, 1], [4, 0, 2]]
    cell.world(REMOVE, name)
    assert cell.centres() == []
    assert "no object" in cell.world(REMOVE, name)[0]


def test_removing_everything_leaves_the_parameters_obstacles_even_of_the_same_name(cell):
    cell.arm.configure({"keep_out_boxes.wall": [2, 0, 0, 1, 1, 1]})
    for clear in (SceneRequest(world=(request(REMOVE, ""),)), SceneRequest(clears_world=True)):
        cell.world(ADD, "wall", CUBE, pose=at(3, 0, 0))
        assert len(cell.centres()) == 2
        cell.objects.apply(clear)
        assert cell.centres() == [[2, 0, 0]]


def test_an_object_is_picked_carried_and_put_back_where_it_is(cell):
    start = cell.arm.tool_pose
    place = (start @ (0, 0, 0.1, 1))[:3]
    cell.world(ADD, "carton", CUBE, pose=at(*place))
    cell.world(ADD, "table", Box(0.5, 0.5, 0.1), pose=at(*place[:2], 0.15))
    cell.attached(ADD, "carton")
    assert len(cell.centres()) == 1

    goal = start.copy()
    goal[2, 3] = 0.25
    cell.arm.set_pose(goal)
    cell.arm.sleep(2.0)
    assert "the attached object 'carton'" in cell.arm.status.message
    assert "the object 'table'" in cell.arm.status.message
    cell.attached(REMOVE, "")
    assert cell.arm.workcell.keep_outs.arm.held == []
    assert cell.centres()[1] == pytest.approx([*place[:2], 0.2 + 0.006 + 0.05], abs=0.001)


@pytest.mark.parametrize(
    ("shape", "half_width", "proud"),
    [(CUBE, 0.05, 0), (Sphere(0.05), 0.05, 0), (Cylinder(0.1, 0.04), 0.04, 0.003), (SQUARE, 0.1, 0)],
)
def test_what_is_held_encloses_the_shape_closely(cell, shape, half_width, proud):
    cell.arm.configure({"self_collision": False, "keep_out_margin": 0.0})
    cell.attached(ADD, "it", shape, pose=at(0, 0, 0.3), frame="tool0")
    is_round = isinstance(shape, Cylinder | Sphere)
    for angle in np.linspace(0, np.pi, 9) if is_round else (0, np.pi / 2):
        beside = at(0, 0, 0.3, yaw=angle) @ at(half_width + 0.02, 0, 0)
        cell.world(ADD, "point", Sphere(0.0), pose=beside, frame="tool0")
        assert 0.019 - proud - 1e-9 <= cell.clearance() <= 0.02 + 1e-9  # a held box is grown by 1 mm


def test_an_object_may_ride_on_any_link_and_touch_those_that_are_listed(cell):
    wrist = cell.arm.robot.fk(H, "wrist_3_link")
    cell.attached(ADD, "camera", Sphere(0.02), pose=wrist, link="upper_arm_link")
    assert "the attached object 'camera'" in cell.violation()
    wrists = ("wrist_1_link", "wrist_2_link", "wrist_3_link", "a finger that the model lacks")
    cell.attached(APPEND, "camera", Sphere(0.01), pose=wrist, link="upper_arm_link", touch_links=wrists)
    assert cell.violation() is None

    cell.arm.reset([np.pi, *H[1:]])
    cell.attached(REMOVE, "", link="tool0")
    assert cell.centres() == []
    cell.attached(REMOVE, "camera", link="")
    assert cell.centres() == pytest.approx(np.array([wrist[:3, 3] * (-1, -1, 1)] * 2))


def test_the_matrix_allows_contact_with_objects_only(cell):
    cell.arm.configure({"keep_out_spheres.ball": [*cell.arm.tool_pose[:3, 3], 0.01]})
    cell.world(ADD, "foam", CUBE, frame="tool0")
    pairs = frozenset(("ball", link) for link in cell.arm.robot.link_names)
    cell.objects.apply(SceneRequest(allowed=AllowedCollisions(pairs, defaults=frozenset({"foam", "ball"}))))
    assert "'ball'" in cell.violation()
    assert "foam" not in cell.violation()
    cell.world(REMOVE, "foam")
    cell.world(ADD, "foam", CUBE, frame="tool0")
    assert "foam" in cell.violation()


def test_the_planner_and_a_change_of_parameters_keep_what_is_attached(cell):
    before = cell.arm.workcell
    settings = before.settings.updated({"keep_out_margin": 0.02}, "the test")
    prepared = cell.arm.prepare(settings)
    cell.attached(ADD, "rod", Box(0.01, 0.01, 0.4), pose=at(0, 0, 0.2), frame="tool0")
    cell.world(ADD, "ground", Plane((0, 0, 1, -0.2)))
    cell.arm.reconfigure(settings, prepared)
    theirs = CellDifference.between(before, cell.arm.workcell).applied_to(before)
    assert "the attached object 'rod'" in cell.violation()
    assert theirs.keep_outs.violation(H)[1] == cell.violation()


def test_a_mesh_in_millimetres_gets_a_warning(cell):
    (warning,) = cell.world(ADD, "door", Mesh(SQUARE.vertices * 1000, SQUARE.faces), pose=at(0, 0, 3))
    assert "the object 'door' looks like millimetres" in warning


@pytest.mark.parametrize(
    ("is_attached", "bad", "cause"),
    [
        (False, request(ADD, "x"), "ADD of 'x': it has no shapes"),
        (False, request(ADD, "", CUBE), "it has no id"),
        (False, request(ADD, "x", CUBE, frame="wrold"), "'wrold' is unknown"),
        (False, request(MOVE, "shelv"), "no such object.*shelf"),
        (False, request(MOVE, "shelf", poses=[ORIGIN] * 2), "2 poses of shapes, and the object has 1"),
        (False, request(ADD, "x", *[CUBE] * 4000), "at most 4000"),
        (True, request(ADD, "x", CUBE, link="hand"), "has no link 'hand'"),
        (True, request(ADD, "x", link="tool0"), "no shapes, and there is no such object"),
        (True, request(ADD, "x", Plane((0, 0, 1, 0)), link="tool0"), "a plane has no bounds"),
        (True, request(ADD, "x", *[CUBE] * 33, link="tool0"), "at most 32"),
        (True, request(MOVE, "can", link="tool0"), "cannot be moved"),
        (True, request(REMOVE, "can", link="flange"), "attached to 'tool0', not to 'flange'"),
    ],
)
def test_a_bad_request_is_refused_whole(cell, is_attached, bad, cause):
    cell.world(ADD, "shelf", CUBE, pose=at(2, 0, 0))
    cell.attached(ADD, "can", Sphere(0.01), frame="tool0")
    before = (cell.arm.workcell, cell.objects.scene)
    attached = [request(ADD, "good", CUBE, link="tool0"), *[bad] * is_attached]
    world = [request(ADD, "fine", CUBE), *[bad] * (not is_attached)]
    with pytest.raises(InputError, match=cause):
        cell.objects.apply(SceneRequest(attached=tuple(attached), world=tuple(world)))
    assert (cell.arm.workcell, cell.objects.scene) == before
