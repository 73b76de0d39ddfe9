"""What `ur5e_ik.connect()` returns."""

import contextlib
import logging
import math
import time
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped, Vector3
from nav_msgs.msg import Path
from numpy.typing import ArrayLike
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from ur5e_ik.action import Gripper, MoveSequence
from ur5e_ik.errors import Code, ConfigError, Error, InputError, MoveError, NoControllerError, WaitTimeoutError, choices
from ur5e_ik.model.mounting import TCP, WORLD
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description
from ur5e_ik.motion.joints_or_pose import warn_if_ambiguous
from ur5e_ik.motion.moves import Move, MoveC, MoveJ, MoveL, State
from ur5e_ik.motion.step_fields import to_pose
from ur5e_ik.motion.steps import encode
from ur5e_ik.msg import MoveStep, Status
from ur5e_ik.numerics.poses import finite_vector, non_negative
from ur5e_ik.robot import Robot
from ur5e_ik.ros.client.connection import Connection, Latest
from ur5e_ik.ros.client.goal_handle import MoveHandle, resolve_timeout
from ur5e_ik.ros.client.remote_node import RemoteNode
from ur5e_ik.ros.convert import joints_in, seconds, to_joint_trajectory, to_matrix, to_point, to_stamped, to_time
from ur5e_ik.ros.interfaces import DEEP_QUEUES, LATCHED, MOVE_ACTIONS, SETPOINT_TYPES, STANDBY
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.results import check_error_code
from ur5e_ik.ros.step_messages import fill_message, frame_name
from ur5e_ik.settings import Settings
from ur5e_ik.srv import SolveIK
from ur5e_ik.tracking.setpoint_follower import checked_rows, checked_times

_STALE = 1.5  # s; the status comes twice a second at least
_DELIVERY_SECONDS = 0.1  # after which a message on one topic no longer overtakes an older one on another
# A gripper may share the topic at 500 Hz, and its messages must not push out the arm's.
_JOINT_QUEUE = 100
# Deep enough that a second controller's status does not push out the first's.
_STATUS_QOS = QoSProfile(depth=10, durability=LATCHED.durability)
_SENDING_OPTIONS = ("wait", "timeout", "dry_run")
_NO_REASON = "it gave no reason"


class Client:
    """A pose is a 4x4 array, x y z and a quaternion, or x y z alone, which keeps the tool's orientation.

    Moves take the fields of their action as keywords, and `frame`. They wait, for at most `timeout` seconds, after
    which they are canceled, and return the action's result; with `wait=False` they return a `MoveHandle` at once.
    """

    def __init__(self, namespace: str, node: Node | None, timeout: float) -> None:
        link = self._link = Connection(namespace, node, timeout)
        self.joint_names: list[str] = []
        self._standby: Status | None = None
        self._status = Latest(link, Status, "status", _STATUS_QOS, self._is_in_command)
        self._tool = Latest(link, PoseStamped, "tcp_pose", QoSProfile(depth=1))
        self._model = Latest(link, String, "model", LATCHED)
        self._joints: Latest | None = None
        self._remote: RemoteNode | None = None
        self._remote_model: String | None = None  # of the controller that `_remote` and `_joints` are for
        self._actions = {
            name: ActionClient(link.node, kind, name, **DEEP_QUEUES)
            for name, kind in {**MOVE_ACTIONS, "gripper": Gripper}.items()
        }
        self._publishers = {kind: advertise(link.node, kind, topic) for topic, kind in SETPOINT_TYPES.items()}
        self._motions: list[MoveHandle] = []
        self._moved_at = -math.inf

    def connected(self) -> "Client":
        try:
            self._handshake()
            # A simulated clock may be paused by the time that the joints are asked for, and then none would come.
            with contextlib.suppress(NoControllerError):
                if self._remote_node().is_simulated:
                    self._joint_states()
        except BaseException:
            self.close()
            raise
        return self

    @property
    def status(self) -> Status:
        return self._status.get(time.monotonic() - _STALE)

    @property
    def tool_pose(self) -> np.ndarray:
        """In `world`."""
        return to_matrix(self._fresh(self._tool).pose)

    @property
    def joints(self) -> np.ndarray:
        return np.array(joints_in(self._fresh(self._joint_states()), self.joint_names))

    def now(self) -> float:
        """The controller's ROS time, simulated or not, in seconds."""
        return self._remote_node().now(self._tool, self._status)

    def move_j(
        self,
        target: ArrayLike | None = None,
        *,
        joints: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        **options: Any,
    ) -> Any:
        """To `joints`, or to a `pose`. A bare `target` is joints if it has as many numbers as the arm has joints."""
        if sum(given is not None for given in (target, joints, pose)) != 1:
            raise InputError("give move_j one target: joints=, pose=, or a bare one")
        if joints is not None:
            if options.get("frame") or options.get("keep_orientation"):
                raise InputError("frame and keep_orientation go with a pose, not with joints")
            return self._move(MoveJ, [State(joints)], **options)
        if pose is not None:
            matrix, is_position = to_pose(pose)
            return self._move(MoveJ, [matrix], **(options | {"keep_orientation": True} if is_position else options))
        move, sending = _with_options(MoveJ, [target], options)
        encode(move, len(self.joint_names))  # a mistake is an error, and needs no warning
        warn_if_ambiguous(move, len(self.joint_names), "say which with joints= or pose=")
        return self._send_one(move, **sending)

    def move_l(self, pose: ArrayLike, **options: Any) -> Any:
        return self._move(MoveL, [pose], **options)

    def move_c(self, via: ArrayLike, pose: ArrayLike, **options: Any) -> Any:
        return self._move(MoveC, [via, pose], **options)

    def move_sequence(
        self, moves: Iterable[Move], *, dry_run: bool = False, wait: bool = True, timeout: float | None = None
    ) -> Any:
        """Of the `MoveJ`, `MoveL`, `MoveC` and `Grip` of `ur5e_ik.planning`."""
        steps = []
        for move in moves if isinstance(moves, Iterable) else [moves]:
            steps.append(fill_message(MoveStep(), encode(move, len(self.joint_names))))
            warn_if_ambiguous(move, len(self.joint_names), "say which with MoveJ(State(joints)), or a 4x4 pose")
        return self._start("move_sequence", MoveSequence.Goal(steps=steps, dry_run=bool(dry_run)), wait, timeout)

    def gripper(
        self, width: str | float, *, force: float = 0.0, wait: bool = True, timeout: float | None = None
    ) -> Any:
        """`width` is in m, or "open" or "close". The result has `width` and `holding`."""
        opening = {"command": width or "?"} if isinstance(width, str) else {"width": non_negative(width, "width")}
        return self._start("gripper", Gripper.Goal(force=non_negative(force, "force"), **opening), wait, timeout)

    def stop(self) -> None:
        """Brake, and drop every goal and setpoint, whoever sent it."""
        answer = self._link.call(Trigger, "stop", Trigger.Request())
        if not answer.success:
            raise Error(f"the controller did not stop: {answer.message or _NO_REASON}")

    def solve_ik(self, pose: ArrayLike, seed: ArrayLike | None = None, *, frame: str = "") -> np.ndarray:
        matrix, keep = to_pose(pose)
        joints = [] if seed is None else finite_vector(seed, len(self.joint_names), "the seed").tolist()
        request = SolveIK.Request(pose=to_stamped(matrix, frame_name(frame)), keep_orientation=keep, seed=joints)
        answer = self._link.call(SolveIK, "solve_ik", request)
        check_error_code(answer, Code.PLANNER_FAILED)
        if not answer.joints:
            raise MoveError(Code.PLANNER_FAILED, f"the controller gave no joints: {answer.message or _NO_REASON}")
        return np.array(answer.joints)

    def set_pose(self, pose: ArrayLike, *, frame: str = "") -> None:
        """A position alone leaves the orientation free here."""
        matrix, is_position = to_pose(pose)
        self._publish(PointStamped(point=to_point(matrix[:3, 3])) if is_position else to_stamped(matrix), frame)

    def set_twist(self, twist: ArrayLike, *, frame: str = "") -> None:
        """Linear, then angular. Send it again within `twist_timeout`, or the arm brakes."""
        message, values = TwistStamped(), finite_vector(twist, 6, "the twist").reshape(2, 3).tolist()
        message.twist.linear, message.twist.angular = (Vector3(x=x, y=y, z=z) for x, y, z in values)
        self._publish(message, frame)

    def follow_poses(self, times: ArrayLike, poses: Sequence[ArrayLike], *, frame: str = "") -> None:
        """Whole poses, at seconds from now."""
        message, start = Path(), self.now()
        for delay, pose in zip(checked_times(times, len(poses) if isinstance(poses, Sized) else 0), poses, strict=True):
            matrix, is_position = to_pose(pose)
            if is_position:
                raise InputError("timed poses need their orientations")
            message.poses.append(to_stamped(matrix, frame_name(frame)))
            message.poses[-1].header.stamp = to_time(max(start + delay, 0.0))
        self._publish(message, frame)

    def follow_joints(
        self, times: ArrayLike, positions: ArrayLike, velocities: ArrayLike | None = None, *, start: float = 0.0
    ) -> None:
        """Joints at seconds after `start`, which is a ROS time as from `now`; 0 is at once."""
        knots = checked_times(times, np.size(times))
        shape = (len(knots), len(self.joint_names))
        slopes = None if velocities is None else checked_rows(velocities, shape, "velocities")
        message = to_joint_trajectory(self.joint_names, knots, checked_rows(positions, shape, "positions"), slopes)
        message.header.stamp = to_time(non_negative(start, "start", 2**31 - 1))
        self._publish(message, "")

    def configure(self, values: Mapping[str, Any]) -> None:
        """Set live parameters, all or none: limits, obstacles, held objects. `False` removes a named one."""
        checked, parameters = Settings().updated(values, "configure"), []
        for name in checked.sources:
            value = checked.flat().get(name, False)
            value = (list(value) or "[]") if isinstance(value, tuple) else value
            parameters.append(Parameter(name, value=value).to_parameter_msg())
        request = SetParametersAtomically.Request(parameters=parameters)
        service = self._remote_node().service("set_parameters_atomically")
        answer = self._link.call(SetParametersAtomically, service, request).result
        if not answer.successful:
            raise ConfigError(answer.reason or f"the controller refused the parameters: {_NO_REASON}")
        if answer.reason:
            logging.getLogger("ur5e_ik").warning("%s", answer.reason)

    def close(self) -> None:
        """Moves that were not waited for go on."""
        with contextlib.suppress(RuntimeError):  # from a context that rclpy's Ctrl-C handler has shut down
            for publisher in self._publishers.values() if self._link.is_open() else ():
                publisher.wait_for_all_acked(Duration(seconds=0.5))
        self._link.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        """An exception, Ctrl-C included, cancels this client's moves."""
        for motion in self._motions if failure else ():
            with contextlib.suppress(Error):
                motion.cancel()
        self.close()

    def _handshake(self) -> None:
        try:
            self.joint_names = list(self._link.call(SolveIK, "solve_ik", SolveIK.Request()).joint_names)
        except NoControllerError:
            if self._status.peek() is None and self._standby is not None:
                raise NoControllerError(self._standby.message) from None
            raise

    def _is_in_command(self, status: Status) -> bool:
        """Whether the status is of the controller that has the arm. That of one that stands by is set aside."""
        if status.reason == STANDBY:
            self._standby = status
        return status.reason != STANDBY

    def _remote_node(self) -> RemoteNode:
        """Found anew after a restart, since the name, the clock and the topics may have changed."""
        model = self._model.get(-math.inf)
        if self._remote is None or model is not self._remote_model:
            self._remote = RemoteNode(self._link)
            self._remote_model = model
            self._joints = None
        return self._remote

    def _parameter(self, name: str) -> Any:
        return self._remote_node().parameter(name)

    def _robot(self) -> Robot:
        """Without the URDF's warnings, which the controller has given with the file's own lines."""
        return Robot(Multibody(Description.load(self._model.get(-math.inf).data), WORLD, TCP))

    def _joint_states(self) -> Latest:
        remote = self._remote_node()
        if self._joints is None:
            topic = remote.resolve(remote.parameter("joint_states_topic"))
            qos = QoSProfile(depth=_JOINT_QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._joints = Latest(
                self._link, JointState, topic, qos, lambda state: bool(joints_in(state, self.joint_names))
            )
        return self._joints

    def _fresh(self, latest: Latest) -> Any:
        """From after the last move ended, since its result can overtake its last command."""
        self._forget_ended()
        since = max(time.monotonic() - _STALE, self._moved_at)
        try:
            return self._link.until(
                lambda: latest.peek(time.monotonic() - since) or self._fresh_in_simulated_time(latest, since)
            )
        except WaitTimeoutError:
            cause = self.status.message
            if self._remote is not None and self._remote.is_simulated:
                cause += "; is its simulated clock running?"
            raise WaitTimeoutError(f"the controller does not know where the arm is: {cause}") from None

    def _fresh_in_simulated_time(self, latest: Latest, since: float) -> Any:
        """On a slow or paused clock, ticks are rare. The status still comes by the wall clock, and tells the time."""
        status = self._status.peek(time.monotonic() - since - _DELIVERY_SECONDS)
        message = latest.peek()
        if status is None or message is None or not self._remote_node().is_simulated:
            return None
        return message if seconds(status.header.stamp) - seconds(message.header.stamp) < _STALE else None

    def _forget_ended(self) -> None:
        running = [motion for motion in self._motions if not motion.done()]
        if len(running) < len(self._motions):
            self._motions, self._moved_at = running, time.monotonic()

    def _move(self, kind: Any, places: list, /, **options: Any) -> Any:
        move, sending = _with_options(kind, places, options)
        return self._send_one(move, **sending)

    def _send_one(self, move: Move, dry_run: bool = False, wait: bool = True, timeout: float | None = None) -> Any:
        step = encode(move, len(self.joint_names))
        goal = fill_message(MOVE_ACTIONS[step.type].Goal(dry_run=bool(dry_run)), step)
        return self._start(step.type, goal, wait, timeout)

    def _start(self, name: str, goal: Any, wait: bool, timeout: float | None) -> Any:
        timeout, model = resolve_timeout(timeout), self._model.get(-math.inf)

        def is_alive() -> bool:
            if self._model.peek() is not model:  # each controller publishes it once
                raise NoControllerError("the controller was restarted, and has forgotten the goal")
            return bool(self._status.peek(_STALE))

        self._forget_ended()
        motion = MoveHandle(self._link, self._actions[name], name, goal, is_alive)
        self._motions.append(motion)
        motion._send()
        if not wait:
            return motion
        try:
            return motion.wait(timeout)
        except WaitTimeoutError:
            with contextlib.suppress(Error):
                motion.cancel()
            raise

    def _publish(self, message: Any, frame: str) -> None:
        message.header.frame_id, publisher = frame_name(frame), self._publishers[type(message)]
        self._link.until(publisher.get_subscription_count)
        publisher.publish(message)


def _with_options(kind: Any, places: list, options: dict[str, Any]) -> tuple[Move, dict[str, Any]]:
    """A move of this class, and those of the options that say how to send it."""
    fields = [name for name, field in kind.__dataclass_fields__.items() if field.kw_only and name != "blend_radius"]
    valid = [*fields, *_SENDING_OPTIONS]
    for name in options.keys() - valid:
        raise InputError(f"'{name}' is not an option; {choices(name, valid)}")
    move = kind(*places, **{name: value for name, value in options.items() if name in fields})
    return move, {name: value for name, value in options.items() if name in _SENDING_OPTIONS}
