"""Connects one `Controller` to a node: the tick, and what goes in and out of it."""

import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from ur5e_ik.control.goal_handles import MoveHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Code
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.planning.plan_runner import PlanRunner
from ur5e_ik.ros.convert import seconds_on, stamp_on, to_seconds
from ur5e_ik.ros.node.annotation_markers import Annotations
from ur5e_ik.ros.node.cell_services import CellServices
from ur5e_ik.ros.node.clouds import Clouds
from ur5e_ik.ros.node.diagnostics import Diagnostics
from ur5e_ik.ros.node.force_services import ForceServices
from ur5e_ik.ros.node.frames import Frames
from ur5e_ik.ros.node.gripper_action import GripperAction
from ur5e_ik.ros.node.gripper_driver import GripperDriver
from ur5e_ik.ros.node.gripper_setpoints import GripperSetpoints
from ur5e_ik.ros.node.imaginary_arm import ImaginaryArm
from ur5e_ik.ros.node.markers import Markers
from ur5e_ik.ros.node.model_topic import ModelTopic
from ur5e_ik.ros.node.move_actions import MoveActions
from ur5e_ik.ros.node.node_devices import NodeDevices
from ur5e_ik.ros.node.observation_topic import ObservationTopic
from ur5e_ik.ros.node.parameters import serve_parameters
from ur5e_ik.ros.node.sample_topic import SampleTopic
from ur5e_ik.ros.node.setpoints import Setpoints
from ur5e_ik.ros.node.slow_requests import SlowGroup
from ur5e_ik.ros.node.solve_ik import SolveIkService
from ur5e_ik.ros.node.status_topic import StatusTopic
from ur5e_ik.ros.node.stop_drain import StopDrain
from ur5e_ik.ros.node.wrench_topic import WrenchTopic
from ur5e_ik.ros.polling import advertise, optional_interface
from ur5e_ik.ros.tick_messages import PoseWriter
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import SHUTTING_DOWN, STOPPED_ON_REQUEST

if TYPE_CHECKING:  # These are loaded only by a node that has them.
    from ur5e_ik.ros.node.moveit_scene import MoveItScene
    from ur5e_ik.ros.node.robot_connection import RobotConnection
    from ur5e_ik.ros.node.servo import Servo

_REPORT_RATE = 10.0  # Hz, of the status, the goals' feedback and the markers
_HOUSEKEEPING_PERIOD = 0.5  # s
# The slower reports take turns, so that no tick is long. These are their ticks within a round.
_FEEDBACK_TURN = 0
_STATUS_TURN = 1
_TOOL_MARKER_TURN = 2
_SCENE_TURN = 3  # of every second round


class ControllerNode:
    """Everything that the node publishes and serves. It only translates between ROS and `Controller`'s public methods.

    Whoever uses the controller holds `lock`: the tick, the executor's callbacks, and slow requests on their threads.
    `robot` is None for an imaginary arm.
    """

    def __init__(
        self,
        node: Node,
        cell: Workcell,
        plan_runner: PlanRunner,
        *,
        lock_step: bool = False,
        with_notice: Callable[[str], str] = lambda message: message,
    ) -> None:
        """With `lock_step`, the caller runs `robot.cycle` too. `with_notice` may add to each status's message."""
        self.lock = threading.RLock()
        self._clock = node.get_clock()
        self._parameter_group = SlowGroup(node, "parameters")
        for service in node.services:
            service.callback_group = self._parameter_group
            self._parameter_group.add_entity(service)

        self.robot = _robot_if_any(node, cell, lock_step)
        self._imaginary_arm = ImaginaryArm(node, cell) if self.robot is None else None
        output = None if self.robot is None else self.robot.output
        gripper = GripperDriver(node, cell.settings)
        self._devices = NodeDevices(node, cell.settings, self._parameter_group.thread)
        controller = HostedController.from_workcell(cell, plan_runner, gripper, output, self._devices)
        self.controller = controller

        self._diagnostics = Diagnostics(node, cell)
        self._drain = StopDrain(node)
        self._gripper_action = GripperAction(node, controller, self._drain)
        self._pose_publisher = advertise(node, PoseStamped, "tcp_pose")
        self._hand_publishers = {hand: advertise(node, PoseStamped, f"{hand}/tcp_pose") for hand in cell.hands}
        self._pose_writer = PoseWriter(PoseStamped(header=Header(frame_id=WORLD)))
        self._wrench = WrenchTopic(node, controller)
        self._status = StatusTopic(node, controller, with_notice)
        self._observations = ObservationTopic(node, controller, gripper.sensor, with_notice)
        self._samples = SampleTopic(node, controller, gripper.sensor)
        self._model = ModelTopic(node, cell)
        self._frames = Frames(node, controller, self.lock)
        self._markers = Markers(node, controller)
        self._annotations = Annotations(node, controller)
        self._setpoints = Setpoints(node, controller, self._frames)
        self._gripper_setpoints = GripperSetpoints(node, controller)
        self._servo = _servo_if_on(node, controller, self._frames)
        self._force_services = ForceServices(node, controller)
        self._services = CellServices(node, controller, self._devices)
        self._actions = MoveActions(
            node, controller, self._frames, self.lock, self._drain, self._on_goal_ended, lambda: self._services.resumed
        )
        # Reentrant, so that a stop acts at once while an earlier one waits to be answered.
        node.create_service(Trigger, "stop", self._stop, callback_group=ReentrantCallbackGroup())
        self._solve_ik = SolveIkService(node, controller, self._frames)
        self._clouds = Clouds(node, controller, self._frames, self.lock)
        self._scene = _scene_if_installed(node, controller, self._frames, self.lock)
        serve_parameters(node, cell.settings, self._reconfigure)

        self._ticked_at = math.inf  # s, on the node's clock
        self._tick_due: float | None = None  # likewise, if a robot sets the pace
        self._knows_joints = False
        self._ticks = 0
        self._ticks_per_round = max(round(cell.settings.rate / _REPORT_RATE), 1)
        self._qos_matching_due = 0.0  # s, on the monotonic clock
        self._heartbeat_due = 0.0

    def tick(self) -> float | None:
        """Read the setpoints, step the controller, and report. Returns the seconds to the next, if a robot says."""
        with self.lock:
            stamp = stamp_on(self._clock)
            self._step(stamp)
            self._gripper_action.report()
            self._services.report()
            self._setpoints.chunks.report(with_progress=self._knows_joints and self._is_turn(_FEEDBACK_TURN))
            self._knows_joints = self._knows_joints or self.controller.health.knows_joints
            if self._knows_joints:
                self._clouds.note_posture(to_seconds(stamp))
                self._report(stamp)
            if self._tick_due is None:
                return None
            return max(self._tick_due - seconds_on(self._clock), 0.0)

    def after_serving(self) -> None:
        """Call it each time that the executor has had its turn."""
        with self.lock:
            self._drain.check()
            self._actions.after_serving()

    def housekeeping(self) -> None:
        """Do what is due by the wall clock, whether or not there are ticks."""
        with self.lock:
            self._frames.read()
            if self._scene is not None:
                self._scene.read()
            now = time.monotonic()
            if now >= self._qos_matching_due:
                self._qos_matching_due = now + _HOUSEKEEPING_PERIOD / self._setpoints.topic_count
                self._setpoints.match_publisher_qos()
            elif now >= self._heartbeat_due:
                self._heartbeat_due = now + _HOUSEKEEPING_PERIOD
                self._gripper_setpoints.match_publisher_qos()
                self._clouds.match_publisher_qos()
                if self._servo is not None:
                    self._servo.match_publisher_qos()
                status = self._status.repeat(max_age=2.0 / _REPORT_RATE)
                slider = 1.0 if self.robot is None else self.robot.slider.scaling
                self._diagnostics.publish(status, self.controller.health, slider)

    def timed_threads(self) -> list[threading.Thread]:
        """The threads that must keep time as the tick does: that of an output which sends between ticks."""
        return [] if self.robot is None or self.robot.output_thread is None else [self.robot.output_thread]

    def shut_down(self) -> None:
        """Brake, and take nothing new. Keep ticking until `is_finished`."""
        with self.lock:
            self.controller.shut_down()
            self._actions.stop(SHUTTING_DOWN)
            self._gripper_action.report()

    def is_finished(self) -> bool:
        """At rest, with every goal answered."""
        health = self.controller.health
        is_robot_finished = self.robot is None or self.robot.is_finished(health)
        return health.is_at_rest and is_robot_finished and self._actions.is_idle()

    def close(self) -> None:
        """End the side threads."""
        self._frames.close()  # first, since the others may be waiting for a frame
        self._parameter_group.thread.close()
        self._actions.close()
        self._solve_ik.close()
        self._clouds.close()
        if self._scene is not None:
            self._scene.close()
        self._setpoints.close()
        self._markers.close()
        self._annotations.close()
        if self.robot is not None:
            self.robot.close()

    def _step(self, stamp: Time) -> None:
        now = to_seconds(stamp)
        interval = max(now - self._ticked_at, 0.0)  # 0 on the first tick, and when the clock has jumped back
        self._ticked_at = now
        if self._tick_due is not None:
            self.controller.report_lateness(now - self._tick_due)
        self._read_setpoints()
        self._devices.tick(self.controller)
        if self.robot is not None:
            self._tick_due = self.robot.tick(self.controller, interval)
        elif self._imaginary_arm is not None:
            self._imaginary_arm.publish(self.controller.step(interval=interval or None), stamp)

    def _read_setpoints(self) -> None:
        self._gripper_setpoints.read()  # first, or it would void the widths of a chunk that came just after it
        count = self._setpoints.count
        self._setpoints.read()
        if self._servo is not None:
            if self._setpoints.count > count:
                self._servo.forget()
            self._servo.read()

    def _report(self, stamp: Time) -> None:
        tool = self.controller.tool_pose
        self._pose_publisher.publish(self._pose_writer.write(stamp, tool))
        if self._hand_publishers:
            for hand, pose in self.controller.hand_poses.items():
                self._hand_publishers[hand].publish(self._pose_writer.write(stamp, pose))
                self._markers.extend_trail(pose, hand)
        self._wrench.publish(stamp)
        self._observations.publish(stamp)
        self._samples.publish(stamp)
        self._markers.extend_trail(tool)

        self._ticks += 1
        self._actions.report(with_feedback=self._is_turn(_FEEDBACK_TURN))
        if self._is_turn(_STATUS_TURN):
            status = self._status.publish_if_changed()
            self._annotations.publish(status)
            if self._servo is not None:
                self._servo.publish_status(status)
        if self._is_turn(_TOOL_MARKER_TURN):
            self._markers.publish_tool_and_goal(stamp, tool)
        if self._is_turn(_SCENE_TURN, every=2):
            self._markers.publish_scene()

    def _is_turn(self, turn: int, every: int = 1) -> bool:
        return self._ticks % (every * self._ticks_per_round) == turn % self._ticks_per_round

    def _reconfigure(self, settings: Settings) -> Workcell:
        cell = self.controller.prepare(settings)
        with self.lock:
            self.controller.reconfigure(settings, cell)
        self._model.publish_if_changed(cell)
        self._frames.broadcast(cell)
        return cell

    def _on_goal_ended(self, handle: MoveHandle, is_dry_run: bool) -> None:
        has_succeeded = handle.outcome is not None and handle.outcome.code == Code.SUCCESS
        if is_dry_run and has_succeeded and handle.trajectory is not None:
            self._markers.draw_path(handle.trajectory)
        self._status.publish_if_changed()

    async def _stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._setpoints.discard()
        self._gripper_setpoints.discard()
        if self._servo is not None:
            self._servo.discard()
        self.controller.stop()
        self._services.discard()
        self._force_services.discard()
        self._gripper_action.report()
        self._setpoints.chunks.report(with_progress=False)
        self._actions.stop(STOPPED_ON_REQUEST)
        await self._drain.begin(STOPPED_ON_REQUEST)
        response.success = True
        response.message = "braking; every goal and setpoint is dropped"
        return response


def _robot_if_any(node: Node, cell: Workcell, lock_step: bool) -> "RobotConnection | None":
    if not cell.settings.has_robot():
        return None
    from ur5e_ik.ros.node.robot_connection import RobotConnection

    return RobotConnection(node, cell, lock_step)


def _servo_if_on(node: Node, controller: HostedController, frames: Frames) -> "Servo | None":
    if not controller.workcell.settings.servo:
        return None
    from ur5e_ik.ros.node.servo import Servo

    return Servo(node, controller, frames)


def _scene_if_installed(
    node: Node, controller: HostedController, frames: Frames, lock: threading.RLock
) -> "MoveItScene | None":
    if optional_interface("moveit_msgs.srv", "ApplyPlanningScene") is None:
        return None
    from ur5e_ik.ros.node.moveit_scene import MoveItScene

    return MoveItScene(node, controller, frames, lock)
