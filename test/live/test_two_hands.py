import pytest
import yaml
from geometry_msgs.msg import PoseStamped
from support import distance, shifted
from two_arm_cell import carry_over_a_hurdle

import ur5e_ik
from ur5e_ik.ros.client.client import remote_of
from ur5e_ik.ros.convert import to_matrix, to_stamped


def test_one_node_carries_and_takes_a_setpoint_for_each_hand(peer, tmp_path):
    parameters, carry = carry_over_a_hurdle(speed=3.0, acceleration=5.0)
    (tmp_path / "two.yaml").write_text(yaml.safe_dump(parameters))
    peer.start("--config", "two.yaml")
    published = peer.listen(PoseStamped, "follower/tcp_pose")
    with ur5e_ik.connect(peer.namespace, timeout=20) as robot:
        assert robot.hand_names == ["leader", "follower"]
        assert remote_of(robot).robot().joint_names == robot.joint_names
        robot.move_carry(carry)
        assert robot.joints == pytest.approx(carry.positions[-1], abs=1e-9)

        start = robot.hand_poses
        robot.move_l([0, 0, -0.02], frame="tcp", hand="follower")
        assert distance(robot.hand_poses["follower"], shifted(start["follower"], (0, 0, 0.02))) < 1e-4
        assert robot.hand_poses["leader"] == pytest.approx(start["leader"])

        goals = {hand: shifted(pose, (0, 0, 0.05)) for hand, pose in start.items()}
        robot.set_pose(goals["leader"], hand="leader")
        peer.publish("follower/setpoint_pose", to_stamped(goals["follower"]))
        peer.until(lambda: peer.status.message == "leader: at the setpoint; follower: at the setpoint")
        peer.until(lambda: distance(to_matrix(published[-1].pose), goals["follower"]) < 1e-4)
        robot.clear_setpoint(hand="follower")
        peer.until(lambda: peer.status.message.startswith("leader: at the setpoint; follower: waiting"))
