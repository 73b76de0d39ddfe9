import numpy as np
import pytest
from cloud_scenes import on_a_box, on_the_arm
from support import H

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2

import ur5e_ik
from ur5e_ik.ros.cloud_messages import to_cloud_message

BEYOND = H - np.eye(6)[0] * 1.8


def test_clouds_come_by_the_client_and_from_a_camera(peer):
    rng = np.random.default_rng(0)
    seen = np.vstack([on_a_box((0.4, -0.35, 0.3), (0.1, 0.1, 0.6), 2000, rng), on_the_arm(H, 2000, rng)])
    peer.start(cloud_timeout=0.5)
    with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
        arm.set_cloud(seen)
        with pytest.raises(ur5e_ik.InputError, match="not millimetres"):
            arm.set_cloud(1000 * seen[:2000])
        with pytest.raises(ur5e_ik.MoveError, match="would hit the point cloud"):
            arm.move_j(BEYOND)
        arm.set_cloud(None)

        camera = peer.publisher(PointCloud2, "obstacle_cloud", qos_profile_sensor_data)
        X = peer.tool
        frame = to_cloud_message(((seen - X[:3, 3]) @ X[:3, :3])[None])

        def status_after(frame_id, count, seconds):
            frame.header.frame_id = frame_id
            for _ in range(count):
                frame.header.stamp = peer.node.get_clock().now().to_msg()
                camera.publish(frame)
                peer.wait(0.05)
            peer.wait(seconds)
            return peer.status

        peer.until(lambda: status_after("tool0", 3, 0.6).reason == "timeout")
        peer.until(lambda: "on obstacle_cloud: the frame 'lens'" in status_after("lens", 1, 0.1).message)
        arm.configure({"cloud_timeout": 0})
        with pytest.raises(ur5e_ik.MoveError, match="would hit the point cloud"):
            arm.move_j(BEYOND)
