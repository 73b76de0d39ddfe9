"""Servers that fail without saying so in their results. Nothing here may count as success."""

import threading

import pytest
from support import H

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from peer import LATCHED
from rclpy.action import ActionServer, GoalResponse
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import Trigger
from ur5e_ik.action import Gripper, MoveJ
from ur5e_ik.msg import Status
from ur5e_ik.srv import SolveIK

import ur5e_ik
from ur5e_ik import Code, MoveError
from ur5e_ik.motion.moves import Grip
from ur5e_ik.ros.node.gripper_driver import GripperDriver
from ur5e_ik.settings import Settings
from ur5e_ik.status import STOPPED_ON_REQUEST


def aborting(result):
    def execute(handle):
        handle.abort()
        return result

    return execute


@pytest.fixture
def careless(peer, ros):
    """A controller that rejects a MoveJ with a duration, and aborts the others with their seed as the error_code."""
    node = ros.create_node("ur5e_ik", namespace=peer.namespace)
    model = node.create_publisher(String, "model", LATCHED)
    model.publish(String(data="<robot/>"))
    status = node.create_publisher(Status, "status", LATCHED)
    node.create_timer(0.1, lambda: status.publish(Status(state="idle")))
    node.create_service(SolveIK, "solve_ik", lambda *_: SolveIK.Response(joint_names=list("abcdef")))
    node.create_service(Trigger, "stop", lambda _, response: response)
    node.create_service(Trigger, "resume", lambda *_: Trigger.Response(message=STOPPED_ON_REQUEST.message))
    server = ActionServer(
        node,
        MoveJ,
        "move_j",
        lambda handle: aborting(MoveJ.Result(error_code=handle.request.seed))(handle),
        goal_callback=lambda goal: GoalResponse.REJECT if goal.duration else GoalResponse.ACCEPT,
    )
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    over = Future()
    thread = threading.Thread(target=executor.spin_until_future_complete, args=[over])
    thread.start()
    yield
    over.set_result(None)
    thread.join()
    server.destroy()
    node.destroy_node()


def test_the_client_raises(peer, careless):
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        for options, code, words in [
            ({}, Code.ROBOT_FAULT, "aborted"),
            ({"duration": 1}, Code.INVALID_GOAL, "rejected"),
            ({"seed": 99}, Code.ROBOT_FAULT, "unknown error_code 99"),
            ({"seed": int(Code.KEEP_OUT)}, Code.KEEP_OUT, "KEEP_OUT"),
        ]:
            with pytest.raises(MoveError, match=words) as failure:
                arm.move_j(H, **options)
            assert failure.value.code == code
        with pytest.raises(MoveError, match="no joints"):
            arm.solve_ik([0.4, 0, 0.4])
        with pytest.raises(ur5e_ik.Error, match="did not stop"):
            arm.stop()
        with pytest.raises(MoveError) as failure:
            arm.resume()
        assert failure.value.code == Code.STOPPED


@pytest.mark.parametrize("kind", ["Gripper", "GripperCommand"])
def test_an_aborted_grip_fails(peer, kind):
    if kind == "Gripper":
        action = Gripper
        result = Gripper.Result()
    else:
        action = pytest.importorskip("control_msgs.action", reason="control_msgs is not installed").GripperCommand
        result = action.Result(reached_goal=True)
    settings = Settings(output="position_controller")
    server = ActionServer(peer.node, action, settings.gripper_action, aborting(result))
    gripping = GripperDriver(peer.node, settings).start(Grip(0.0))
    with pytest.raises(MoveError, match=r"aborted|gave up") as failure:
        peer.until(gripping.advance)
    assert failure.value.code == Code.GRIPPER_FAULT
    gripping.close()
    server.destroy()
