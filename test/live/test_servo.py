"""The node behind MoveIt Servo's topics and services."""

import numpy as np
import pytest
from support import H, distance, shifted

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import TwistStamped
from peer import stamped
from std_srvs.srv import SetBool, Trigger

import ur5e_ik

ROBOT = ur5e_ik.Robot.ur5e()


def twist(x=0.0, z=0.0, yaw=0.0, frame="base_link"):
    message = TwistStamped()
    message.header.frame_id = frame
    message.twist.linear.x, message.twist.linear.z, message.twist.angular.z = x, z, yaw
    return message


def send_until(peer, topic, message, condition):
    def send():
        message.header.stamp = peer.node.get_clock().now().to_msg()
        peer.publish(f"servo_node/{topic}", message)
        peer.wait(0.02)
        return condition()

    peer.until(send)


def moves_at(peer, wanted):
    return lambda: ROBOT.jacobian(peer.q) @ peer.states[-1].velocity == pytest.approx(wanted, abs=2e-3)


def rest(peer):
    peer.catch_up()
    peer.until(lambda: not any(peer.states[-1].velocity))


def test_twists_and_poses_need_no_other_package(peer):
    peer.start("--servo")
    assert peer.call(Trigger, "servo_node/start_servo", Trigger.Request()).success
    send_until(peer, "delta_twist_cmds", twist(z=0.25, yaw=-0.5), moves_at(peer, [0, 0, 0.1, 0, 0, -0.4]))
    assert peer.set("servo_linear_scale", 0.05).successful
    send_until(peer, "delta_twist_cmds", twist(z=30.0, frame="tool0"), moves_at(peer, [0, 0, -0.05, 0, 0, 0]))
    assert peer.set("servo_command_in_type", "speed_units").successful
    send_until(peer, "delta_twist_cmds", twist(x=-3.0, yaw=0.1), moves_at(peer, [-0.05, 0, 0, 0, 0, 0.1]))
    peer.until(lambda: peer.status.reason == "timeout")
    rest(peer)

    before = peer.q
    late = twist(x=0.1)
    late.header.stamp.sec = 5
    peer.publish("servo_node/delta_twist_cmds", late)
    peer.until(lambda: "do the clocks agree" in peer.status.message)
    send_until(peer, "delta_twist_cmds", twist(x=np.nan), lambda: "must be finite" in peer.status.message)
    assert peer.call(SetBool, "servo_node/pause_servo", SetBool.Request(data=True)).success
    count = len(peer.states)
    send_until(peer, "delta_twist_cmds", twist(x=0.1), lambda: len(peer.states) > count + 10)
    assert (peer.q == before).all()
    assert peer.call(SetBool, "servo_node/pause_servo", SetBool.Request(data=False)).success

    start = peer.tool
    far = stamped(shifted(start, (0, -0.3, 0))[:3, 3])
    send_until(peer, "pose_target_cmds", far, lambda: distance(peer.tool, start) > 0.01)
    rest(peer)
    assert distance(peer.tool, start) < 0.1

    # When Servo's command expires, it must not drop a newer setpoint of somebody else's.
    peer.publisher(type(far), "setpoint_pose")
    send_until(peer, "pose_target_cmds", far, lambda: any(peer.states[-1].velocity))
    peer.wait(0.06)
    peer.publish("setpoint_pose", far)
    peer.until(lambda: distance(peer.tool, shifted(start, (0, -0.3, 0))) < 1e-3)


def test_joint_jogs_command_types_and_the_status(peer):
    JointJog = pytest.importorskip("control_msgs.msg._joint_jog", reason="control_msgs is not installed").JointJog
    pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")
    from moveit_msgs.msg import ServoStatus
    from moveit_msgs.srv import ServoCommandType

    def switch(kind):
        request = ServoCommandType.Request(command_type=kind)
        return peer.call(ServoCommandType, "servo_node/switch_command_type", request).success

    def says(code, words=""):
        return lambda: statuses and statuses[-1].code == code and words in statuses[-1].message

    peer.start(servo=True, **{"keep_out_planes.wall": "[1, 0, 0, -0.55]"})
    statuses = peer.listen(ServoStatus, "servo_node/status")
    peer.until(says(ServoStatus.NO_WARNING))
    jog = JointJog(joint_names=["wrist_3_joint"], velocities=[-0.5])
    wanted = pytest.approx([0, 0, 0, 0, 0, -0.25], abs=1e-3)
    send_until(peer, "delta_joint_cmds", jog, lambda: list(peer.states[-1].velocity) == wanted)

    assert (switch(ServoCommandType.Request.TWIST), switch(7)) == (True, False)
    send_until(peer, "delta_twist_cmds", twist(x=0.5), says(ServoStatus.HALT_FOR_COLLISION, "wall"))
    rest(peer)
    before = peer.q
    send_until(peer, "delta_joint_cmds", jog, says(ServoStatus.INVALID, "has chosen TWIST"))
    assert switch(ServoCommandType.Request.JOINT_JOG)
    for bad, words in [
        (JointJog(joint_names=["panda_joint1"], velocities=[1.0]), "'panda_joint1' is not a joint"),
        (JointJog(joint_names=["elbow_joint"], displacements=[1.0]), "0 velocities for 1 joints"),
    ]:
        send_until(peer, "delta_joint_cmds", bad, says(ServoStatus.INVALID, words))
    assert peer.q == pytest.approx(before, abs=1e-6)
    assert peer.q[5] < H[5]
