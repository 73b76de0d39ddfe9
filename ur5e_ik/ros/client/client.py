"""`Client`, which `ur5e_ik.connect()` returns: the arm's verbs as ROS messages to a running controller."""

import array
import contextlib
import itertools
import logging
import math
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PointStamped, TwistStamped, Vector3
from nav_msgs.msg import Path
from numpy.typing import ArrayLike
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.node import Node
from rclpy.parameter import Parameter, parameter_value_to_python
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker

from ur5e_ik.action import Gripper, MoveSequence
from ur5e_ik.control.cell_verbs import SAVED_PARAMETERS
from ur5e_ik.control.gripper_widths import checked_width, checked_widths
from ur5e_ik.control.joint_values import joint_vector
from ur5e_ik.control.observation import Observation
from ur5e_ik.control.stream_verbs import JointValues
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.errors import Code, ConfigError, Error, InputError, MoveError, NoControllerError
from ur5e_ik.motion.actions import checked_level, checked_pin
from ur5e_ik.motion.step_fields import StepFields, oriented, to_pose, to_whole_poses
from ur5e_ik.msg import MoveStep, Status
from ur5e_ik.numerics.checks import finite_vector, non_negative
from ur5e_ik.ros.chunk_messages import joint_chunk, pose_chunk
from ur5e_ik.ros.client.chunk_handle import ChunkChannel, ChunkHandle
from ur5e_ik.ros.client.connection import POLL_PERIOD, Connection
from ur5e_ik.ros.client.goal_handle import GoalChannel, MoveHandle
from ur5e_ik.ros.client.marker_feed import MarkerFeed
from ur5e_ik.ros.client.remote_controller import STALE_SECONDS, RemoteController
from ur5e_ik.ros.client.setpoint_channel import SetpointChannel
from ur5e_ik.ros.convert import to_point, to_stamped, to_time
from ur5e_ik.ros.interfaces import MOVE_ACTIONS
from ur5e_ik.ros.observations import to_observation
from ur5e_ik.ros.results import check_error_code
from ur5e_ik.ros.step_messages import fill_message, frame_name
from ur5e_ik.scene.point_cloud import checked_points
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import TOOLS, Settings
from ur5e_ik.srv import ReadInput, SetCloud, SetCompliance, SetOutput, SolveIK
from ur5e_ik.status import STOPPED_ON_REQUEST
from ur5e_ik.tracking.compliance.admittance import Compliance
from ur5e_ik.tracking.timed_inputs import MAX_STAMP, checked_stamp, checked_timed_joints, checked_times

if TYPE_CHECKING:  # These are loaded only by a client that uses them.
    from ur5e_ik.ros.client.remote_workcell import RemoteWorkcell
    from ur5e_ik.ros.client.sample_feed import SampleFeed

_NO_REASON = "it gave no reason"
_DELIVERY_SECONDS = 0.02  # by which an answer may overtake an older message on a topic


class Client(ArmVerbs):
    """A controller in another process. `ArmVerbs` describes each verb.

    `status` is the Status message, and a grip's result is that of its action.
    """

    def __init__(self, namespace: str, node: Node | None, timeout: float) -> None:
        self._connection = Connection(namespace, node, timeout)
        self._remote = RemoteController(self._connection)
        self._goals = GoalChannel(self._remote)
        self._setpoints = SetpointChannel(self._remote)
        self._chunks = ChunkChannel(self._remote)
        self._connection.service(Trigger, "stop")  # made now, so that a first stop need not wait to be discovered
        self._markers = MarkerFeed(self._remote)
        self._workcell: RemoteWorkcell | None = None
        self._state_changed_at = -math.inf  # on the monotonic clock; what came before is of the old tool or zero
        self._has_set_compliance = False

    def connected(self) -> "Client":
        """Itself, once the controller has answered. Otherwise it closes, and raises NoControllerError."""
        try:
            self._remote.handshake()
            # A simulated clock may be paused by the time that the joints are asked for, and then none would come.
            with contextlib.suppress(NoControllerError):
                if self._remote.node().is_simulated:
                    self._remote.joint_states()
        except BaseException:
            self.close()
            raise
        return self

    @property
    def namespace(self) -> str:
        """The controller's ROS namespace, in full."""
        return self._connection.node.get_namespace()

    @property
    def is_connected(self) -> bool:
        """Whether the controller has reported within the last 1.5 s. It never waits."""
        return self._remote.latest_status.peek(STALE_SECONDS) is not None

    @property
    def workcell(self) -> Workcell:
        """A copy of the controller's robot, limits and obstacles, with its parameters as `settings`.

        It is the same object until a parameter changes. It lacks clouds and MoveIt's objects, which no parameter has.
        """
        if self._workcell is None:
            from ur5e_ik.ros.client.remote_workcell import RemoteWorkcell

            self._workcell = RemoteWorkcell(self._remote)
        return self._workcell.get()

    @property
    def markers(self) -> list[Marker]:
        """What the controller has drawn on the topic `markers`, such as obstacles and the planned path."""
        return self._markers.get()

    @property
    def joint_names(self) -> list[str]:
        return list(self._remote.joint_names)

    @property
    def status(self) -> Status:
        return self._remote.status()

    @property
    def joints(self) -> np.ndarray:
        return self._remote.joints(self._last_change())

    @property
    def tool_pose(self) -> np.ndarray:
        return self._remote.tool_pose(self._last_change())

    @property
    def hand_names(self) -> list[str]:
        return list(self._remote.hand_names())

    @property
    def hand_poses(self) -> dict[str, np.ndarray]:
        since = self._last_change()
        return {hand: self._remote.hand_pose(hand, since) for hand in self._remote.hand_names()}

    @property
    def gripper_stroke(self) -> float:
        return self._remote.gripper_stroke()

    @property
    def wrench(self) -> np.ndarray | None:
        return self.observe().wrench

    def observe(self) -> Observation:
        return to_observation(self._remote.observation(self._last_change()))

    def now(self) -> float:
        return self._remote.now()

    def sleep(self, seconds: float) -> None:
        duration = non_negative(seconds, "seconds")
        if not self._remote.node().is_simulated:
            time.sleep(duration)
            return
        end = self.now() + duration
        while self.now() < end:
            time.sleep(POLL_PERIOD)

    def set_pose(
        self,
        pose: ArrayLike,
        *,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        frame: str = "",
        stamp: float = 0.0,
        hand: str = "",
    ) -> None:
        matrix, is_position = to_pose(oriented(pose, rpy, rotvec))
        message = PointStamped(point=to_point(matrix[:3, 3])) if is_position else to_stamped(matrix)
        # TF would be asked for a frame as it was at the stamp, so a pose in one gets none unless the caller says so.
        if stamp != 0.0 or frame == "":
            message.header.stamp = _stamp_message(stamp)
        message.header.frame_id = frame_name(frame)
        self._setpoints.send(message, hand)

    def set_twist(self, twist: ArrayLike, *, frame: str = "", hand: str = "") -> None:
        x, y, z, wx, wy, wz = finite_vector(twist, 6, "the twist").tolist()
        message = TwistStamped()
        message.twist.linear = Vector3(x=x, y=y, z=z)
        message.twist.angular = Vector3(x=wx, y=wy, z=wz)
        message.header.frame_id = frame_name(frame)
        self._setpoints.send(message, hand)

    def set_joints(self, joints: JointValues, *, stamp: float = 0.0) -> None:
        values = joint_vector(joints, self.joint_names, "the joints", missing=math.nan)
        is_given = ~np.isnan(values)
        message = JointState(
            name=list(itertools.compress(self.joint_names, is_given)), position=values[is_given].tolist()
        )
        message.header.stamp = _stamp_message(stamp)
        self._setpoints.send(message)

    def set_joint_velocities(self, velocities: JointValues) -> None:
        values = joint_vector(velocities, self.joint_names, "the velocities", missing=0.0)
        self._setpoints.send(JointState(name=self.joint_names, velocity=values.tolist()))

    def set_gripper(self, width: float) -> None:
        self._setpoints.send(Float64(data=checked_width(width, self.gripper_stroke)))

    def follow_poses(
        self, times: ArrayLike, poses: Sequence[ArrayLike], *, frame: str = "", gripper: ArrayLike | None = None
    ) -> ChunkHandle:
        start = self.now()
        knots = checked_times(times, poses)
        message = pose_chunk(knots, to_whole_poses(poses), self._widths(gripper, len(knots)))
        message.header.stamp = to_time(start)
        message.header.frame_id = frame_name(frame)
        return self._chunks.send(message)

    def follow_joints(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        start: float = 0.0,
        gripper: ArrayLike | None = None,
        slide: bool = False,
    ) -> ChunkHandle:
        points = checked_timed_joints(times, positions, velocities, len(self.joint_names))
        message = joint_chunk(points, self._widths(gripper, len(points.times)))
        message.slide = bool(slide)
        message.header.stamp = to_time(non_negative(start, "start", MAX_STAMP))
        return self._chunks.send(message)

    def clear_setpoint(self, *, hand: str = "") -> None:
        self._setpoints.send(Path(), hand)

    def stop(self) -> None:
        self._goals.withdraw_unaccepted()  # those of other threads, which the stop may overtake
        answer = self._trigger("stop")
        if not answer.success:
            raise Error(f"the controller did not stop: {answer.message or _NO_REASON}")

    def pause(self) -> bool:
        return bool(self._trigger("pause").success)

    def resume(self) -> MoveHandle:
        answer = self._trigger("resume")
        if answer.message == STOPPED_ON_REQUEST.message:
            raise MoveError(*STOPPED_ON_REQUEST)
        if not answer.success:
            status = self.status
            has_fault = status.reason == Status.ROBOT and status.state in (Status.BLOCKED, Status.STOPPING)
            code = Code.ROBOT_FAULT if has_fault else Code.INVALID_GOAL
            raise MoveError(code, answer.message or f"the controller did not resume: {_NO_REASON}")
        return self._goals.send("move_sequence", MoveSequence.Goal(follow_resumed=True))

    def zero_wrench(self) -> None:
        answer = self._trigger("zero_wrench")
        if not answer.success:
            raise MoveError(Code.SENSOR_FAULT, answer.message or f"the sensor was not zeroed: {_NO_REASON}")
        self._note_state_change()

    def set_compliance(
        self,
        *,
        stiffness: ArrayLike | None = None,
        damping: ArrayLike | None = None,
        force: ArrayLike | None = None,
        frame: str = "",
    ) -> None:
        compliance = Compliance.checked(stiffness, damping, force, frame_name(frame))
        request = SetCompliance.Request(
            frame_id=compliance.frame,
            stiffness=compliance.stiffness.tolist(),
            damping=compliance.damping.tolist(),
            force=compliance.force.tolist(),
        )
        self._has_set_compliance = True
        check_error_code(self._connection.call(SetCompliance, "set_compliance", request), Code.INVALID_GOAL)
        self._note_state_change()

    def clear_compliance(self) -> None:
        answer = self._trigger("clear_compliance")
        if not answer.success:
            raise Error(f"the controller did not clear the compliance: {answer.message or _NO_REASON}")
        self._has_set_compliance = False

    def set_output(self, pin: int, value: bool | float = True, *, analog: bool = False) -> None:
        request = SetOutput.Request(
            pin=checked_pin(pin, analog=analog), value=checked_level(value, analog=analog), analog=bool(analog)
        )
        answer = self._connection.call(SetOutput, "set_output", request)
        if not answer.success:
            raise MoveError(Code.IO_FAULT, answer.message or f"the output was not set: {_NO_REASON}")

    def read_input(self, pin: int) -> bool:
        answer = self._connection.ask(ReadInput, "read_input", ReadInput.Request(pin=checked_pin(pin)))
        if not answer.success:
            raise MoveError(Code.IO_FAULT, answer.message or f"the input is not known: {_NO_REASON}")
        return bool(answer.value)

    def solve_ik(
        self,
        pose: ArrayLike,
        seed: ArrayLike | None = None,
        *,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        frame: str = "",
        free_orientation: bool = False,
        free_spin: bool = False,
    ) -> np.ndarray:
        matrix, is_position = to_pose(oriented(pose, rpy, rotvec))
        request = SolveIK.Request(pose=to_stamped(matrix, frame_name(frame)), keep_orientation=is_position)
        request.free_orientation = bool(free_orientation)
        request.free_spin = bool(free_spin)
        if seed is not None:
            request.seed = finite_vector(seed, len(self.joint_names), "the seed").tolist()
        answer = self._connection.call(SolveIK, "solve_ik", request)
        check_error_code(answer, Code.PLANNER_FAILED)
        if not answer.joints:
            raise MoveError(Code.PLANNER_FAILED, f"the controller gave no joints: {answer.message or _NO_REASON}")
        return np.array(answer.joints)

    def set_cloud(self, points: ArrayLike | None, *, frame: str = "", stamp: float = 0.0) -> None:
        request = SetCloud.Request()
        with np.errstate(all="ignore"):  # what a float32 cannot hold is out of reach anyway
            request.points = array.array("f", checked_points(points).astype(np.float32).tobytes())
        request.header.frame_id = frame_name(frame)
        request.header.stamp = to_time(checked_stamp(stamp))
        answer = self._connection.call(SetCloud, "set_cloud", request)
        if answer.error_code == Code.INVALID_GOAL:
            raise InputError(answer.message)
        check_error_code(answer, Code.INVALID_GOAL)

    def configure(self, values: Mapping[str, Any]) -> None:
        request = SetParametersAtomically.Request(parameters=_parameter_messages(values))
        service = self._remote.node().service("set_parameters_atomically")
        answer = self._connection.call(SetParametersAtomically, service, request).result
        if not answer.successful:
            raise ConfigError(answer.reason or f"the controller refused the parameters: {_NO_REASON}")
        if self._workcell is not None:
            self._workcell.note({each.name: parameter_value_to_python(each.value) for each in request.parameters})
        if any(parameter.name.partition(".")[0] in TOOLS for parameter in request.parameters):
            self._note_state_change()
        if answer.reason:
            logging.getLogger("ur5e_ik").warning("%s", answer.reason)

    def close(self) -> None:
        """End the connection. Moves that were not waited for go on."""
        if self._connection.is_open():
            with contextlib.suppress(RuntimeError):  # from a context that rclpy's Ctrl-C handler has shut down
                self._setpoints.flush()
                self._chunks.flush()
        self._connection.close()

    def __exit__(self, failure: type | None, *_: object) -> None:
        """An exception, Ctrl-C included, cancels this client's goals and chunks, and clears its compliance."""
        if failure is not None:
            self._goals.cancel_all()
            self._chunks.cancel_all()
            if self._has_set_compliance:
                with contextlib.suppress(Error, RuntimeError):
                    self.clear_compliance()
        self.close()

    def _start_move(self, step: StepFields, dry_run: bool) -> MoveHandle:
        if step.hand or step.type not in MOVE_ACTIONS:  # only a sequence's step can say so
            return self._start_sequence([step], dry_run)
        goal = fill_message(MOVE_ACTIONS[step.type].Goal(dry_run=dry_run), step)
        return self._goals.send(step.type, goal)

    def _start_sequence(self, steps: list[StepFields], dry_run: bool) -> MoveHandle:
        messages = [fill_message(MoveStep(), step) for step in steps]
        return self._goals.send("move_sequence", MoveSequence.Goal(steps=messages, dry_run=dry_run))

    def _start_grip(self, width: str | float, force: float) -> MoveHandle:
        goal = Gripper.Goal(force=force)
        if isinstance(width, str):
            goal.command = width or "?"  # an empty command would mean a width of 0
        else:
            goal.width = width
        return self._goals.send("gripper", goal)

    def _saved_parameters(self) -> dict[str, Any]:
        given = self._remote.node().parameters_under(SAVED_PARAMETERS)
        settings = Settings().updated(given, "the controller")
        return {name: settings.value_of(name) for name in settings.sources}

    def _node_name(self) -> str:
        return self._remote.node().full_name()

    def _episode_feed(self) -> "SampleFeed":
        from ur5e_ik.ros.client.sample_feed import SampleFeed

        return SampleFeed(self._remote)

    def _max_joint_accelerations(self) -> np.ndarray:
        return np.array(self._remote.parameter("max_joint_acceleration"), dtype=float)

    def _last_change(self) -> float:
        """Before this time on the monotonic clock, state is out of date: a result can overtake its last command."""
        return max(self._goals.last_ended_at(), self._chunks.arrived_at, self._state_changed_at)

    def _note_state_change(self) -> None:
        """The controller has answered a request that changes what it reports."""
        self._state_changed_at = time.monotonic() + _DELIVERY_SECONDS

    def _trigger(self, service: str) -> Trigger.Response:
        return self._connection.call(Trigger, service, Trigger.Request())

    def _widths(self, given: ArrayLike | None, count: int) -> np.ndarray | None:
        return None if given is None else checked_widths(given, count, self.gripper_stroke)


def remote_of(client: Client) -> RemoteController:
    """What a client knows of its controller. It is no attribute, since those of a `Client` are public."""
    return client._remote


def _stamp_message(stamp: float) -> Time:
    """A setpoint's stamp in s, or for 0 the present time."""
    return to_time(checked_stamp(stamp) or time.time())


def _parameter_messages(values: Mapping[str, Any]) -> list[Any]:
    """Users' values, nested or dotted, as checked ROS parameters. Raises ConfigError."""
    checked = Settings().updated(values, "configure")
    flat = checked.flat()
    messages = []
    for name in checked.sources:
        value = flat.get(name, False)
        if isinstance(value, tuple):
            value = list(value) or "[]"  # ROS cannot tell the type of an empty list
        messages.append(Parameter(name, value=value).to_parameter_msg())
    return messages
