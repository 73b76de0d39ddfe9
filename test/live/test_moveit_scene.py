"""A script that was written for MoveIt's planning scene, against a real node."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("moveit_msgs", reason="moveit_msgs is not built; `make test` does that")
pytest.importorskip("octomap_msgs", reason="octomap_msgs is not built; `make test` does that")

from geometry_msgs.msg import Point, Pose
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene
from moveit_msgs.srv import ApplyPlanningScene, GetPlanningScene
from peer import stamped
from shape_msgs.msg import SolidPrimitive
from ur5e_ik.action import MoveL
from visualization_msgs.msg import Marker, MarkerArray


def solid(name, kind, dimensions, frame, z):
    message = CollisionObject(id=name, primitives=[SolidPrimitive(type=kind, dimensions=dimensions)])
    message.header.frame_id = frame
    message.primitive_poses = [Pose(position=Point(z=z))]
    return message


def test_a_scene_script_adds_attaches_and_is_refused(peer):
    arrays = peer.start().listen(MarkerArray, "markers")
    peer.publisher(AttachedCollisionObject, "attached_collision_object")
    peer.publish("collision_object", solid("a cone", SolidPrimitive.CONE, [0.1, 0.1], "tool0", 0.4))
    peer.publish("collision_object", CollisionObject(id="no shapes"))  # which must not take its neighbours with it
    peer.publish("collision_object", solid("carton", SolidPrimitive.BOX, [0.1, 0.1, 0.1], "tool0", 0.06))
    attach = AttachedCollisionObject(link_name="tool0", object=CollisionObject(id="carton"))
    peer.publish("attached_collision_object", attach)

    def drawn():
        return {(marker.ns, marker.type) for array in arrays for marker in array.markers}

    expected = {("tool/object/carton", Marker.CUBE), ("keep_out_mesh/object/a cone", Marker.TRIANGLE_LIST)}
    peer.until(lambda: expected <= drawn())
    x, y, z = peer.tool[:3, 3]
    result = peer.move(MoveL.Goal(pose=stamped((x, y, z - 0.3))))
    assert "the attached object 'carton'" in result.message
    assert "the object 'a cone'" in result.message

    scene = PlanningScene(is_diff=True)
    remove = CollisionObject(id="a cone", operation=CollisionObject.REMOVE)
    scene.world.collision_objects = [remove, solid("lost", SolidPrimitive.SPHERE, [0.1], "world", float("nan"))]
    assert not peer.call(ApplyPlanningScene, "apply_planning_scene", ApplyPlanningScene.Request(scene=scene)).success
    peer.until(lambda: "the object 'lost': the position must be finite" in peer.status.message)
    now = peer.call(GetPlanningScene, "get_planning_scene", GetPlanningScene.Request()).scene
    assert [each.id for each in now.world.collision_objects] == ["a cone"]
    assert [each.object.id for each in now.robot_state.attached_collision_objects] == ["carton"]

    scene.world.collision_objects = [remove]
    assert peer.call(ApplyPlanningScene, "apply_planning_scene", ApplyPlanningScene.Request(scene=scene)).success
    assert peer.move(MoveL.Goal(pose=stamped((x, y, z - 0.3)), dry_run=True)).error_code == 0
