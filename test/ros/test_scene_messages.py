"""moveit_msgs' scene messages, without a node."""

import math

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("moveit_msgs", reason="moveit_msgs is not built; `make test` does that")
pytest.importorskip("octomap_msgs", reason="octomap_msgs is not built; `make test` does that")

from geometry_msgs.msg import Point, Point32, Polygon, Pose, Quaternion
from moveit_msgs import msg as types
from shape_msgs.msg import Mesh, MeshTriangle, Plane, SolidPrimitive

from ur5e_ik import InputError
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.scene_objects import SceneObjects
from ur5e_ik.ros.scene_messages import read_collision_object, read_scene, write_scene

CORNERS = [Point(), Point(x=0.1), Point(y=0.2, z=0.3)]
TRIANGLE = Mesh(vertices=CORNERS, triangles=[MeshTriangle(vertex_indices=[0, 1, 2])])
WEDGE = Polygon(points=[Point32(), Point32(x=0.5), Point32(y=0.25)])


def solid(kind, *dimensions, **fields):
    return SolidPrimitive(type=kind, dimensions=dimensions, **fields)


BOX = solid(SolidPrimitive.BOX, 0.1, 0.2, 0.3)


def test_dimensions_are_read_in_moveits_order_and_missing_poses_are_the_identity():
    unset = Pose(orientation=Quaternion(w=0.0))
    primitives = [BOX, solid(SolidPrimitive.SPHERE, 0.1), solid(SolidPrimitive.CYLINDER, 0.5, 0.1)]
    message = types.CollisionObject(id="a", primitives=primitives, primitive_poses=[unset])
    arm = HostedController()
    SceneObjects(arm).apply(read_collision_object(message))
    assert [(shape.kind, shape.values) for shape in arm.workcell.world.solids] == [
        ("box", (0, 0, 0, 0.1, 0.2, 0.3, 0, 0, 0)),
        ("sphere", (0, 0, 0, 0.1)),
        ("cylinder", (0, 0, 0, 0, 0, 0, 0.1, 0.5)),  # its radius, and then its length
    ]


def test_a_scene_comes_back_as_it_was_sent():
    primitives = [BOX, solid(SolidPrimitive.CONE, 0.5, 0.1), solid(SolidPrimitive.PRISM, 0.2, polygon=WEDGE)]
    shelf = types.CollisionObject(id="shelf", pose=Pose(position=Point(x=2.0)), primitives=primitives)
    shelf.primitive_poses = [Pose(position=Point(z=float(level))) for level in range(3)]
    shelf.meshes, shelf.mesh_poses = [TRIANGLE], [Pose()]
    shelf.planes, shelf.plane_poses = [Plane(coef=[1.0, 0.0, 0.0, 0.0])], [Pose()]
    shelf.subframe_names, shelf.subframe_poses = ["top"], [Pose(position=Point(z=3.0))]
    shelf.header.frame_id = "world"
    scene = types.PlanningScene()
    scene.world.collision_objects = [shelf]
    matrix = scene.allowed_collision_matrix
    matrix.entry_names = ["shelf", "tool0"]
    matrix.entry_values = [types.AllowedCollisionEntry(enabled=row) for row in ([False, True], [True, False])]

    objects = SceneObjects(HostedController())
    objects.apply(read_scene(scene))
    answer = types.PlanningScene()
    write_scene(objects.scene, types.PlanningSceneComponents(), answer, types)
    assert answer == scene


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"operation": b"\7"}, "its operation is 7"),
        ({"primitives": [BOX], "primitive_poses": [Pose(), Pose()]}, "1 primitives, but 2 poses"),
        ({"primitives": [solid(0, 1.0)]}, "type is 0"),
        ({"primitives": [solid(SolidPrimitive.CYLINDER, 1.0)]}, "needs the dimensions height, radius"),
        ({"primitives": [solid(SolidPrimitive.SPHERE, -1.0)]}, "radius of a sphere is -1"),
        ({"primitives": [solid(SolidPrimitive.BOX, 1.0, math.nan, 1.0)]}, "side of a box is nan"),
        ({"primitives": [solid(SolidPrimitive.PRISM, 1.0)]}, "has 0 points"),
        ({"primitives": [BOX], "pose": Pose(position=Point(x=math.inf))}, "position must be finite"),
        ({"primitives": [BOX], "subframe_names": ["a"]}, "1 subframe_names and 0 poses"),
        ({"meshes": [Mesh(vertices=CORNERS)]}, "has 0 triangles"),
        ({"meshes": [Mesh(vertices=CORNERS[:2], triangles=TRIANGLE.triangles)]}, "the vertex 2.*only 2"),
        ({"meshes": [Mesh(vertices=[Point(x=math.nan)] * 3, triangles=TRIANGLE.triangles)]}, "must be finite"),
        ({"planes": [Plane()]}, "all zero"),
    ],
)
def test_a_bad_object_is_refused_with_its_id_and_the_cause(fields, cause):
    with pytest.raises(InputError, match=f"the object 'bad': .*{cause}"):
        read_collision_object(types.CollisionObject(id="bad", **fields))


def test_a_scene_that_asks_for_what_would_not_be_guarded_is_refused():
    with pytest.raises(InputError, match="keep_out_margin"):
        read_scene(types.PlanningScene(link_padding=[types.LinkPadding(link_name="tool0", padding=0.1)]))
    scene = types.PlanningScene()
    scene.world.octomap.octomap.data = [1]
    with pytest.raises(InputError, match="obstacle_cloud"):
        read_scene(scene)
