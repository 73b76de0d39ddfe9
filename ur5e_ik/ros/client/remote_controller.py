"""What a client knows of the controller at the other end: its status, its model, and where its arm is."""

import math
import time
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ur5e_ik.errors import NoControllerError, WaitTimeoutError
from ur5e_ik.model.mounting import TCP, WORLD, added_hands, hand_frame
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description
from ur5e_ik.msg import Observation, Status
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.robot import Robot
from ur5e_ik.ros.client.connection import Connection, Latest
from ur5e_ik.ros.client.remote_node import RemoteNode
from ur5e_ik.ros.convert import joints_in, to_matrix, to_seconds
from ur5e_ik.ros.interfaces import LATCHED, RUN_MARK, STANDBY
from ur5e_ik.settings import Settings
from ur5e_ik.srv import SolveIK

STALE_SECONDS = 1.5  # the status comes twice a second at least
_DELIVERY_SECONDS = 0.1  # after which a message on one topic no longer overtakes an older one on another
# A gripper may share the topic at 500 Hz, and its messages must not push out the arm's.
_JOINT_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
# Deep enough that a second controller's status does not push out the first's.
_STATUS_QOS = QoSProfile(depth=10, durability=LATCHED.durability)


class RemoteController:
    """The controller's published state, over a `Connection`. It follows the controller through a restart.

    The `latest_*` attributes never wait. The methods do, and raise NoControllerError after the connection's time-out.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.joint_names: list[str] = []  # known after `handshake`
        self._standby_status: Status | None = None
        self.latest_status = Latest(connection, Status, "status", _STATUS_QOS, self._is_in_command)
        self._latest_tool = Latest(connection, PoseStamped, "tcp_pose", QoSProfile(depth=1))
        self.latest_model = Latest(connection, String, "model", LATCHED)
        self._joint_states: Latest | None = None
        self._observations: Latest | None = None
        self._gripper_stroke: float | None = None
        self._hands: tuple[String, list[str]] | None = None  # a model, and the names that it has
        self._latest_hands: dict[str, Latest] = {}
        self._node: RemoteNode | None = None
        self._run_of_node: str | None = None  # of the controller that `_node` and `_joint_states` are for

    def handshake(self) -> None:
        """Wait until the controller answers, and learn its joints' names."""
        try:
            answer = self.connection.ask(SolveIK, "solve_ik", SolveIK.Request())
        except NoControllerError:
            if self.latest_status.peek() is None and self._standby_status is not None:
                raise NoControllerError(self._standby_status.message) from None
            raise
        self.joint_names = list(answer.joint_names)

    def status(self) -> Status:
        """The newest status, which is not stale."""
        return self.latest_status.get(time.monotonic() - STALE_SECONDS)

    def model(self) -> String:
        """The message that holds the robot's URDF, with `world` and `tcp`."""
        return self.latest_model.get(-math.inf)

    def robot(self) -> Robot:
        """The controller's robot. It gives no warnings: the controller has, with the file's own line numbers."""
        description = Description.load(self.model().data)
        return Robot(Multibody(description, WORLD, TCP, added_hands(description)))

    def hand_names(self) -> list[str]:
        """Of a robot with several arms, the main one first."""
        model = self.model()
        if self._hands is None or self._hands[0] is not model:
            may_have_any = hand_frame("") in model.data  # a large URDF is slow to read
            self._hands = (model, list(added_hands(Description.load(model.data))) if may_have_any else [])
        return self._hands[1]

    def hand_pose(self, hand: str, since: float) -> np.ndarray:
        """As `tool_pose`, of one of those hands."""
        if hand not in self._latest_hands:
            self._latest_hands[hand] = Latest(self.connection, PoseStamped, f"{hand}/tcp_pose", QoSProfile(depth=1))
        return to_matrix(self._fresh(self._latest_hands[hand], since).pose)

    def node(self) -> RemoteNode:
        """The controller's node, found anew after a restart: its name, clock and topics may have changed."""
        run = _run_of(self.model())
        if self._node is None or run != self._run_of_node:
            self._node = RemoteNode(self.connection)
            self._run_of_node = run
            self._joint_states = None
            self._gripper_stroke = None
        return self._node

    def parameter(self, name: str) -> Any:
        """The value of one of the controller's ROS parameters."""
        return self.node().parameter(name)

    def frame_pose(self, frame: str, q: np.ndarray) -> np.ndarray:
        """The 4x4 pose in `world` of one of its `frames`, or of a link with the arm at `q`."""
        frames = {name: pose for name, pose in self.node().parameters_under(["frames"]).items() if pose}
        pose = Settings().updated(frames, "the controller").frames.get(frame)
        return self.robot().fk(q, frame) if pose is None else from_xyz_rpy(*pose)

    def gripper_stroke(self) -> float:
        """The gripper's open width, in m."""
        node = self.node()
        if self._gripper_stroke is None:
            self._gripper_stroke = float(node.parameter("gripper_stroke"))
        return self._gripper_stroke

    def now(self) -> float:
        """The controller's ROS time, simulated or not, in s."""
        return self.node().now(self._latest_tool, self.latest_status)

    def joint_states(self) -> Latest:
        """The subscription to the joint states that hold all of the arm's joints."""
        node = self.node()
        if self._joint_states is None:
            topic = node.resolve(node.parameter("joint_states_topic"))
            self._joint_states = Latest(self.connection, JointState, topic, _JOINT_QOS, self._has_arms_joints)
        return self._joint_states

    def joints(self, since: float) -> np.ndarray:
        """The arm's joints, from a message that came after `since` on the monotonic clock."""
        return np.array(joints_in(self._fresh(self.joint_states(), since), self.joint_names))

    def tool_pose(self, since: float) -> np.ndarray:
        """The tool's 4x4 pose in `world`, from a message that came after `since` on the monotonic clock."""
        return to_matrix(self._fresh(self._latest_tool, since).pose)

    def observation(self, since: float) -> Observation:
        """One that came after `since` on the monotonic clock. The controller makes them only once it is asked."""
        if self._observations is None:
            self._observations = Latest(self.connection, Observation, "observation", QoSProfile(depth=1))
        return self._fresh(self._observations, since)

    def has_restarted(self, model: String) -> bool:
        """Whether another run of the controller has followed the one that published `model`."""
        latest = self.latest_model.peek()
        return latest is not model and _run_of(latest) != _run_of(model)

    def is_reporting(self) -> bool:
        return self.latest_status.peek(STALE_SECONDS) is not None

    def _has_arms_joints(self, state: JointState) -> bool:
        return bool(joints_in(state, self.joint_names))

    def _is_in_command(self, status: Status) -> bool:
        """Whether the status is of the controller that has the arm. That of one that stands by is set aside."""
        if status.reason == STANDBY:
            self._standby_status = status
        return status.reason != STANDBY

    def _fresh(self, latest: Latest, since: float) -> Any:
        since = max(time.monotonic() - STALE_SECONDS, since)

        def fresh_message() -> Any:
            return latest.peek(time.monotonic() - since) or self._fresh_in_simulated_time(latest, since)

        try:
            return self.connection.until(fresh_message)
        except WaitTimeoutError:
            cause = self.status().message
            if self._node is not None and self._node.is_simulated:
                cause += "; is its simulated clock running?"
            raise WaitTimeoutError(f"the controller does not know where the arm is: {cause}") from None

    def _fresh_in_simulated_time(self, latest: Latest, since: float) -> Any:
        """On a slow or paused clock, ticks are rare. The status still comes by the wall clock, and tells the time."""
        status = self.latest_status.peek(time.monotonic() - since - _DELIVERY_SECONDS)
        message = latest.peek()
        if status is None or message is None or not self.node().is_simulated:
            return None
        age = to_seconds(status.header.stamp) - to_seconds(message.header.stamp)
        return message if age < STALE_SECONDS else None


def _run_of(model: String) -> str:
    """What tells one run of a controller from the next. Within one, the model changes with the tool."""
    _, _, run = model.data.rpartition(RUN_MARK)
    return run
