"""The cases of ROS messages. They import ROS only when they are set up."""

import io
import json
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from support import H

from fuzzer.case import JOINT_NAMES, Case, assert_finite, reader
from fuzzer.mutators import (
    damaged_bytes,
    damaged_json,
    damaged_message,
)
from fuzzer.sample_files import PATH, PROGRAM
from ur5e_ik import Controller
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.motion import steps
from ur5e_ik.motion.program import read_program


def _serialised_case(message: Any, read: Callable[[bytes], object]) -> Case:
    from rclpy.serialization import serialize_message

    def damage(content, rng):
        if rng.random() < 0.5:
            return damaged_bytes(content, rng)
        return serialize_message(damaged_message(message, rng))

    return Case(serialize_message(message), damage, read)


def _trajectory_message() -> Any:
    from builtin_interfaces.msg import Duration
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    points = [
        JointTrajectoryPoint(positions=row.tolist(), velocities=[0.0] * 6, time_from_start=Duration(sec=seconds))
        for seconds, row in enumerate([H, H + 0.1], start=1)
    ]
    return JointTrajectory(joint_names=JOINT_NAMES[::-1], points=points)


@reader("CDR of a Path", "rclpy")
def _cdr_path(folder):
    from nav_msgs.msg import Path as PathMessage

    from ur5e_ik.ros.convert import to_stamped
    from ur5e_ik.ros.long_messages import read_path

    def read(content):
        path = read_path(content, lambda header: np.eye(4))
        assert path is None or np.isfinite(path.poses).all()

    return _serialised_case(PathMessage(poses=[to_stamped(np.eye(4), frame) for frame in ("", "a", "a")]), read)


@reader("CDR of a JointTrajectory", "rclpy")
def _cdr_trajectory(folder):
    from ur5e_ik.ros.long_messages import read_joint_trajectory

    return _serialised_case(_trajectory_message(), lambda content: read_joint_trajectory(content, JOINT_NAMES))


def _tick_message_case(message: Any, function_name: str) -> Case:
    from ur5e_ik.ros import cdr, tick_messages

    return _serialised_case(message, lambda content: getattr(tick_messages, function_name)(cdr.CdrReader(content)))


@reader("CDR of a JointState", "rclpy")
def _cdr_joint_state(folder):
    from sensor_msgs.msg import JointState

    return _tick_message_case(JointState(name=JOINT_NAMES, position=H.tolist()), "read_joint_positions")


@reader("CDR of a WrenchStamped", "rclpy")
def _cdr_wrench(folder):
    from geometry_msgs.msg import WrenchStamped

    return _tick_message_case(WrenchStamped(), "read_wrench")


@reader("CDR of a StreamState", "rclpy")
def _cdr_stream_state(folder):
    from ur5e_ik.msg import StreamState

    return _tick_message_case(StreamState(positions=H.tolist(), refusal="late"), "read_stream_state")


@reader("CDR of a trajectory controller's state", "rclpy", "control_msgs")
def _cdr_trajectory_state(folder):
    from control_msgs.msg import JointTrajectoryControllerState

    first, second = _trajectory_message().points
    message = JointTrajectoryControllerState(joint_names=JOINT_NAMES, reference=first, output=second)
    return _tick_message_case(message, "read_trajectory_state")


@reader("CDR of a TFMessage", "rclpy")
def _cdr_tf(folder):
    from ur5e_ik.ros.node.tf_thinning import Thinner

    # Packed here, since tf2_msgs may not be installed: the header, and one transform's stamp, frames and pose.
    message = struct.pack("<4sIiII8sI12s7d", b"\0\1", 1, 5, 0, 6, b"world", 9, b"camera_1", 0, 0, 1, 0, 0, 0, 1)
    return Case(message, damaged_bytes, lambda content: Thinner().add(content))


@reader("PointCloud2", "rclpy")
def _cloud(folder):
    from ur5e_ik.ros.cloud_messages import points_of, to_cloud_message

    arm = Controller()
    message = to_cloud_message(np.linspace(0.6, 0.9, 18).reshape(2, 3, 3))
    return Case(message, damaged_message, lambda message: arm.set_cloud(points_of(message)))


@reader("Image", "rclpy", "av")
def _image(folder):
    from sensor_msgs.msg import Image

    from ur5e_ik.ros.client.image_topic import to_pixels

    def damage(message, rng):
        message = damaged_message(message, rng)
        message.encoding = rng.choice([message.encoding, "mono16", "32FC1", "yuyv", "bayer_rggb8"])
        return message

    return Case(Image(height=4, width=4, step=16, encoding="bgr8", data=bytes(range(64))), damage, to_pixels)


@reader("CompressedImage", "rclpy", "av", "PIL")
def _compressed_image(folder):
    import PIL.Image
    from sensor_msgs.msg import CompressedImage

    from ur5e_ik.ros.client.image_topic import to_pixels

    def encoded(file_type):
        output = io.BytesIO()
        PIL.Image.linear_gradient("L").resize((16, 16)).convert("RGB").save(output, file_type)
        return output.getvalue()

    files = [encoded("png"), encoded("jpeg")]

    def damage(_, rng):
        return CompressedImage(format=rng.choice(["jpeg", "16UC1"]), data=damaged_bytes(rng.choice(files), rng))

    return Case(CompressedImage(format="png", data=files[0]), damage, to_pixels)


@reader("MoveStep", "rclpy")
def _move_step(folder):
    from ur5e_ik.msg import MoveStep

    from ur5e_ik.ros.step_messages import fill_message, read_message

    (folder / "path.csv").write_text(PATH)
    (folder / "program.yaml").write_text(PROGRAM)
    moves = read_program(folder / "program.yaml").moves
    messages = [fill_message(MoveStep(), steps.encode(move, len(H))) for move in moves]

    def read(message):
        move = steps.decode(read_message(message.type, message, lambda header: header.frame_id))
        steps.encode(move, len(H))

    return Case(messages[0], lambda _, rng: damaged_message(rng.choice(messages), rng), read)


@reader("FollowJointTrajectory's goal", "rclpy", "control_msgs")
def _trajectory_goal(folder):
    from control_msgs.action import FollowJointTrajectory
    from control_msgs.msg import JointTolerance

    from ur5e_ik.ros.trajectory_goals import read_tolerances, read_waypoints

    def read(goal):
        assert_finite(read_waypoints(goal, JOINT_NAMES, now=100.0).positions)
        read_tolerances(goal, JOINT_NAMES)

    goal = FollowJointTrajectory.Goal(trajectory=_trajectory_message(), path_tolerance=[JointTolerance(name="a")])
    return Case(goal, damaged_message, read)


@reader("MoveIt's CollisionObject", "rclpy", "moveit_msgs", is_slow=True)
def _collision_object(folder):
    from geometry_msgs.msg import Point, Point32, Pose
    from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
    from shape_msgs.msg import Mesh, MeshTriangle, Plane, SolidPrimitive

    from ur5e_ik.control.scene_objects import SceneObjects
    from ur5e_ik.ros.scene_messages import read_attached_object, read_collision_object

    message = CollisionObject(id="shelf", pose=Pose(position=Point(x=1.0)), primitive_poses=[Pose()])
    message.primitives = [SolidPrimitive(type=kind, dimensions=[0.1, 0.2, 0.3]) for kind in range(1, 6)]
    message.primitives[-1].polygon.points = [Point32(), Point32(x=0.5), Point32(y=0.25)]
    corners = [Point(), Point(x=0.1), Point(y=0.2)]
    message.meshes = [Mesh(vertices=corners, triangles=[MeshTriangle(vertex_indices=[0, 1, 2])])]
    message.planes = [Plane(coef=[1.0, 0.0, 0.0, 0.0])]

    def read(message):
        arm = HostedController()
        scene = SceneObjects(arm)
        scene.apply(read_collision_object(message))
        held = CollisionObject(id="held", primitives=message.primitives, meshes=message.meshes)
        held.header.frame_id = "tool0"
        scene.apply(read_attached_object(AttachedCollisionObject(link_name="tool0", object=held)))
        assert_finite(arm.step().joints)

    return Case(message, damaged_message, read)


@reader("a controller's announcement", "rclpy")
def _announcement(folder):
    from ur5e_ik.ros.node.claim import Announcement

    text = json.dumps(Announcement("1", "/ur5e_ik", ["/joint_states"], 10.0, True)._asdict())
    return Case(text.encode(), damaged_json, lambda content: Announcement.parse(content.decode(errors="replace")))
