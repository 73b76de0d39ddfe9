"""The node loading and activating the stream controller, against a controller manager that the test plays."""

import pytest
from support import UR5E, H

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("controller_manager_msgs", reason="controller_manager_msgs is not installed")

from controller_manager_msgs import srv
from controller_manager_msgs.msg import ControllerState
from peer import LATCHED
from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.parameter import parameter_value_to_python
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from ur5e_ik.msg import Status

SCALING = "speed_scaling/speed_scaling_factor"


class Manager:
    """Notes each request in `calls`. The program is stopped until `play`."""

    def __init__(self, peer, names, can_load=True, lost_answers=0):
        node = peer.node
        self.calls = []
        self._lost_answers = lost_answers
        self.controllers = [
            ControllerState(name="slider", state="active", required_state_interfaces=[SCALING]),
            ControllerState(name="fingers", state="active", claimed_interfaces=["knuckle/position"]),
            ControllerState(name="idle", state="inactive"),
            ControllerState(name="velocity", state="active", claimed_interfaces=[f"{names[0]}/velocity"]),
        ]
        node.create_service(srv.ListControllers, "controller_manager/list_controllers", self._list)
        for owner in ("controller_manager", "stream_controller"):
            node.create_service(SetParameters, f"{owner}/set_parameters", self._set)
        for verb, ok in (("load", can_load), ("configure", True), ("switch", True)):
            service = getattr(srv, f"{verb.capitalize()}Controller")
            name = f"controller_manager/{verb}_controller"
            node.create_service(service, name, self._answering(verb, ok), callback_group=ReentrantCallbackGroup())
        states = node.create_publisher(JointState, "joint_states", 1)
        node.create_timer(0.01, lambda: states.publish(JointState(name=names, position=H.tolist())))
        self._program = node.create_publisher(Bool, "io_and_status_controller/robot_program_running", LATCHED)
        self._program.publish(Bool(data=False))
        peer.run("controller", output="stream_controller", urdf=UR5E)
        peer.statuses = peer.listen(Status, "status", LATCHED)

    def play(self):
        self._program.publish(Bool(data=True))

    def _list(self, _, response):
        response.controller = self.controllers
        return response

    def _set(self, request, response):
        self.calls.append({each.name: parameter_value_to_python(each.value) for each in request.parameters})
        response.results = [SetParametersResult(successful=True) for _ in request.parameters]
        return response

    def _answering(self, verb, ok):
        async def answer(request, response):
            if self._lost_answers:
                self._lost_answers -= 1
                await Future()  # for ever
            is_switch = verb == "switch"
            self.calls.append(
                (
                    verb,
                    *([request.activate_controllers, request.deactivate_controllers] if is_switch else [request.name]),
                )
            )
            if is_switch:
                # As if somebody had switched back at once.
                self.controllers.append(ControllerState(name="stream_controller", state="inactive"))
            response.ok = ok
            return response

        return answer


def test_on_play_it_is_loaded_in_place_of_whatever_holds_the_arm_and_only_once(peer, arm):
    manager = Manager(peer, arm.joint_names)
    peer.until(lambda: peer.statuses and "press play" in peer.status.message)
    peer.wait(1.5)
    assert manager.calls == []
    manager.play()
    peer.until(lambda: peer.status.message.endswith("--deactivate velocity --activate stream_controller"))
    peer.wait(1.5)
    limits = {"max_joint_speed": 6.3, "max_joint_acceleration": 40.0}
    assert manager.calls == [
        {"stream_controller.type": "ur5e_ik/StreamController"},
        ("load", "stream_controller"),
        {"joints": arm.joint_names, "speed_scaling_interface": SCALING, **limits},
        ("configure", "stream_controller"),
        ("switch", ["stream_controller"], ["velocity"]),
    ]


def test_a_driver_without_the_plug_in_keeps_its_controller_and_the_status_says_what_to_do(peer, arm):
    manager = Manager(peer, arm.joint_names, can_load=False)
    manager.play()
    peer.until(lambda: peer.statuses and "build ur5e_ik where ros2_control is installed" in peer.status.message)
    peer.wait(1.5)
    assert manager.calls[1:] == [("load", "stream_controller")]


def test_it_is_tried_again_if_an_answer_is_lost(peer, arm):
    manager = Manager(peer, arm.joint_names, lost_answers=1)
    manager.play()
    peer.until(lambda: ("switch", ["stream_controller"], ["velocity"]) in manager.calls, 60)
