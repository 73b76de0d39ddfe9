"""MoveIt's scene topics and services, so that a script for `move_group` fills this controller's world."""

import importlib
import itertools
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Header

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.scene_objects import SceneObjects
from ur5e_ik.errors import Error, InputError
from ur5e_ik.formats.files import MEBIBYTE
from ur5e_ik.ros import scene_messages
from ur5e_ik.ros.node.frames import Frames
from ur5e_ik.ros.node.slow_requests import SlowGroup
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.scene.planning_scene import Operation, SceneRequest
from ur5e_ik.scene.plausibility import summarised

MAX_MESSAGE_SIZE = 8 * MEBIBYTE  # on a topic; rclpy holds the GIL while it takes one
_QOS = QoSProfile(depth=5000)  # deep, since a script sends its whole scene in a burst, and each message counts
_POLL_SECONDS = 0.02  # between two looks for an object that is late
_OVERTAKING_SECONDS = 0.5  # for which the attaching of an unknown object waits for it
_SMALL_MESSAGE_SIZE = 16_384  # bytes; one without a mesh is smaller
_MAX_JOINED = 500  # messages in one change
_Reader = Callable[[Any], SceneRequest]
# The type of each topic, and what reads it.
_TOPICS: dict[str, tuple[str, _Reader]] = {
    "collision_object": ("CollisionObject", scene_messages.read_collision_object),
    "attached_collision_object": ("AttachedCollisionObject", scene_messages.read_attached_object),
    "planning_scene": ("PlanningScene", scene_messages.read_scene),
    "planning_scene_world": ("PlanningSceneWorld", scene_messages.read_world),
}


class _Arrival(NamedTuple):
    """A message that has been taken, but not read."""

    sent: int  # ns, on the sender's clock
    data: bytes
    topic: str


def _is_small_object(arrival: _Arrival) -> bool:
    return arrival.topic == "collision_object" and len(arrival.data) <= _SMALL_MESSAGE_SIZE


class MoveItScene:
    """Carries out scene messages on a thread beside the tick, in the order in which they were sent.

    That order holds across the topics, since a script may add an object on one and at once attach it on another.
    """

    def __init__(self, node: Node, controller: HostedController, frames: Frames, lock: threading.RLock) -> None:
        self._controller = controller
        self._frames = frames
        self._lock = lock
        self._logger = node.get_logger()
        self._objects = SceneObjects(controller, lock, self._pose_of_frame)
        self._is_closed = threading.Event()
        self._last_warnings: list[str] = []
        self._group = SlowGroup(node, "planning scene")
        self._types = importlib.import_module("moveit_msgs.msg")
        self._subscriptions = {
            topic: PolledSubscription(node, getattr(self._types, name), topic, _QOS)
            for topic, (name, _) in _TOPICS.items()
        }
        if controller.workcell.settings.scene_services:
            services = importlib.import_module("moveit_msgs.srv")
            create = partial(node.create_service, callback_group=self._group)
            create(services.ApplyPlanningScene, "apply_planning_scene", self._answer_apply)
            create(services.GetPlanningScene, "get_planning_scene", self._answer_get)

    def read(self) -> None:
        """Have the thread read the topics, if anything has come. Call about once a tick."""
        if not self._group.thread.is_busy():
            first = self._take()
            if first:
                self._group.thread.submit(partial(self._catch_up, first))

    def close(self) -> None:
        self._is_closed.set()
        self._group.thread.close()

    def _take(self) -> list[_Arrival]:
        """The oldest message of each topic that has one."""
        taken = {topic: subscription.take_stamped() for topic, subscription in self._subscriptions.items()}
        return [_Arrival(*stamped, topic) for topic, stamped in taken.items() if stamped is not None]

    def _catch_up(self, taken: list[_Arrival]) -> None:
        """Carry out these messages, and all that are waiting."""
        queue = self._with_waiting(taken)
        deadline = time.monotonic() + _OVERTAKING_SECONDS
        while queue and not self._is_closed.is_set():
            _, data, topic = queue[0]
            if time.monotonic() < deadline and self._has_overtaken(topic, data):
                self._is_closed.wait(_POLL_SECONDS)
                queue = self._with_waiting(queue)
                continue
            run = list(itertools.takewhile(_is_small_object, queue[:_MAX_JOINED])) or queue[:1]
            del queue[: len(run)]
            if len(run) == 1 or not self._apply_as_one(run):
                for _, data, topic in run:
                    self._apply(topic, partial(self._decode, topic, data))

    def _apply_as_one(self, run: list[_Arrival]) -> bool:
        """Try a burst of objects as one change, since each change costs more the larger the scene is."""
        try:
            changes = [change for _, data, topic in run for change in self._decode(topic, data).world]
            self._put_in_force("collision_object", SceneRequest(world=tuple(changes)))
        except Error:
            return False
        return True

    def _with_waiting(self, taken: list[_Arrival]) -> list[_Arrival]:
        """These and the messages that have come since, in the order of their sending."""
        while len(taken) < _QOS.depth and (more := self._take()):
            taken += more
        return sorted(taken, key=lambda arrival: arrival.sent)

    def _has_overtaken(self, topic: str, data: bytes) -> bool:
        """Whether a message attaches an object that has not come yet. A new publisher's first messages can be late."""
        if topic != "attached_collision_object" or len(data) > _SMALL_MESSAGE_SIZE:
            return False
        try:
            (request,) = self._decode(topic, data).attached
        except Error:
            return False
        is_by_id = request.operation == Operation.ADD and not request.content.shapes
        return is_by_id and request.id not in self._objects.scene.world

    def _decode(self, topic: str, data: bytes) -> SceneRequest:
        if len(data) > MAX_MESSAGE_SIZE:
            raise InputError(f"it is larger than {MAX_MESSAGE_SIZE // MEBIBYTE} MiB; give a file in keep_out_meshes")
        _, read = _TOPICS[topic]
        try:
            message = self._subscriptions[topic].decode(data)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"it cannot be decoded: {error}") from None
        try:
            return read(message)
        finally:
            scene_messages.free_meshes(message)

    def _apply(self, source: str, read: Callable[[], SceneRequest]) -> bool:
        """Returns whether it was put in force. A refusal goes to the log and the status, since no reply has room."""
        try:
            request = read()
            self._put_in_force(source, request)
        except Error as error:
            refusal = f"{source} was refused: {error}"
            self._log([refusal])
            with self._lock:
                self._controller.report_bad_input(refusal)
            return False
        # As in MoveIt, removing only what is not there is a failure.
        return not 0 < len(self._objects.scene.notes) == len(request.world) + len(request.attached)

    def _put_in_force(self, source: str, request: SceneRequest) -> None:
        with self._frames.noting_stale() as stale:
            warnings = [*self._objects.apply(request), *stale.values()]
        self._log([f"{source}: {warning}" for warning in summarised(warnings)])

    def _log(self, warnings: list[str]) -> None:
        """But not the same again, as from a stream of messages."""
        if warnings != self._last_warnings:
            for warning in warnings:
                self._logger.warning(warning)
        self._last_warnings = warnings

    def _answer_apply(self, request: Any, response: Any) -> Any:
        self._catch_up([])
        response.success = self._apply("apply_planning_scene", partial(scene_messages.read_scene, request.scene))
        scene_messages.free_meshes(request.scene)
        return response

    def _answer_get(self, request: Any, response: Any) -> Any:
        self._catch_up([])
        scene_messages.write_scene(self._objects.scene, request.components, response.scene, self._types)
        with self._lock:
            joints = self._controller.joints
        state = response.scene.robot_state.joint_state
        state.name = self._controller.joint_names
        state.position = joints.tolist()
        return response

    def _pose_of_frame(self, frame: str) -> np.ndarray:
        """In `world`, now. It waits for a frame that TF is about to bring."""

        def look_up() -> np.ndarray:
            with self._lock:
                return self._frames.pose(Header(frame_id=frame))

        return self._frames.awaiting(look_up)
