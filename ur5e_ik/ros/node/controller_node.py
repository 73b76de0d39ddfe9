"""Connects one controller to a node: the tick, and what goes in and out of it."""

import math
import threading
import time
from collections.abc import Callable

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.move_goal import MoveGoal
from ur5e_ik.errors import Code
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.msg import Status
from ur5e_ik.ros.convert import fill_pose, seconds, seconds_on
from ur5e_ik.ros.interfaces import LATCHED, SETPOINT_TYPES
from ur5e_ik.ros.node.diagnostics import Diagnostics
from ur5e_ik.ros.node.frames import Frames
from ur5e_ik.ros.node.gripper_action import GripperAction
from ur5e_ik.ros.node.imaginary_arm import ImaginaryArm
from ur5e_ik.ros.node.markers import Markers
from ur5e_ik.ros.node.move_actions import MoveActions
from ur5e_ik.ros.node.parameters import serve_parameters
from ur5e_ik.ros.node.robot_connection import RobotConnection
from ur5e_ik.ros.node.setpoints import Setpoints
from ur5e_ik.ros.node.slow_requests import SlowGroup
from ur5e_ik.ros.node.solve_ik import SolveIkService
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Status as ControllerStatus

_REPORT_RATE = 10.0
_HOUSEKEEPING_PERIOD = 0.5


class ControllerNode:
    """Everything that the node publishes and serves. With `lock_step`, the caller runs `robot.cycle` too.

    Whoever uses the controller holds `lock`: the tick, the executor's callbacks, and slow requests on their threads.
    """

    def __init__(
        self,
        node: Node,
        controller: Controller,
        *,
        lock_step: bool = False,
        with_notice: Callable[[str], str] = lambda message: message,
    ) -> None:
        self._with_notice = with_notice
        self._node, self._controller, self._clock = node, controller, node.get_clock()
        self.lock = threading.RLock()
        self._parameter_group = SlowGroup("parameters")
        for service in node.services:
            service.callback_group = self._parameter_group
            self._parameter_group.add_entity(service)
        self.robot = RobotConnection(node, controller, lock_step) if controller.feedback else None
        self._imaginary_arm = None if self.robot else ImaginaryArm(node, controller)
        self._diagnostics = Diagnostics(node, controller)
        self._gripper = GripperAction(node, controller)
        self._ticked_at = math.inf
        self._due: float | None = None  # the time of the next tick, if a robot sets the pace
        self._pose_publisher = advertise(node, PoseStamped, "tcp_pose")
        self._pose = PoseStamped()
        self._pose.header.frame_id = WORLD
        self._status_publisher = advertise(node, Status, "status", LATCHED)
        self._last_status: ControllerStatus | None = None

        advertise(node, String, "model", LATCHED).publish(String(data=controller.cell.multibody.description.xml()))
        frames = self._frames = Frames(node, controller, self.lock)
        self._markers = Markers(node, controller)
        self._setpoints = Setpoints(node, controller, frames)
        self._actions = MoveActions(node, controller, frames, self.lock, self._on_goal_ended)
        # Reentrant, so that a stop acts at once while an earlier one waits to be answered.
        node.create_service(Trigger, "stop", self._stop, callback_group=ReentrantCallbackGroup())
        self._solve_ik = SolveIkService(node, controller, frames, self.lock)
        serve_parameters(node, controller.settings, self._reconfigure)

        self._ticks, self._ticks_per_report = 0, max(round(controller.settings.rate / _REPORT_RATE), 1)
        self._matching_due = 0.0
        self._heartbeat_due = 0.0
        self._status_made_at = 0.0

    def is_finished(self) -> bool:
        """At rest, with every goal answered."""
        is_at_rest = self._controller.governor.is_at_rest() and (self.robot is None or self.robot.is_finished())
        return is_at_rest and self._actions.is_idle() and self._gripper.is_idle()

    def shut_down(self) -> None:
        with self.lock:
            self._controller.shut_down()
            self._actions.shut_down()
            self._gripper.stop((Code.STOPPED, "the controller is shutting down"))

    def close(self) -> None:
        self._parameter_group.thread.close()
        self._actions.close()
        self._solve_ik.close()
        self._setpoints.close()
        self._markers.close()
        if self.robot is not None:
            self.robot.close()

    def tick(self) -> float | None:
        """Returns the seconds until the next tick should come, if a robot sets the pace."""
        with self.lock:
            return self._tick()

    def _tick(self) -> float | None:
        stamp = self._clock.now().to_msg()
        interval = max(seconds(stamp) - self._ticked_at, 0.0)
        self._ticked_at = seconds(stamp)
        if self._due is not None:
            self._controller.follower.set_lateness(seconds(stamp) - self._due)
        self._setpoints.read()
        if self.robot is not None:
            self._due = self.robot.tick(interval)
        elif self._imaginary_arm is not None:
            self._imaginary_arm.tick(interval, stamp)
        self._gripper.tick()
        if self._controller.joints() is not None:
            self._report(stamp)
        return None if self._due is None else max(self._due - seconds_on(self._clock), 0.0)

    def _report(self, stamp: Time) -> None:
        controller = self._controller
        tool, self._pose.header.stamp = controller.tool_pose(), stamp
        fill_pose(self._pose.pose, tool)
        self._pose_publisher.publish(self._pose)
        self._markers.extend_trail(tool)

        # The slower reports take turns, so that no tick is long.
        self._ticks += 1
        turn, turns = self._ticks % self._ticks_per_report, self._ticks_per_report
        self._actions.report(with_feedback=turn == 0)
        if turn == 1 % turns:
            self._publish_status()
        if turn == 2 % turns:
            self._markers.publish_tool_and_goal(stamp, tool)
        if self._ticks % (2 * turns) == 3 % turns:
            self._markers.publish_scene()

    def after_serving(self, has_served_all: bool) -> None:
        """Call it each time that the executor has had its turn."""
        with self.lock:
            self._actions.check_drained(has_served_all)

    def housekeeping(self) -> None:
        """What is due by the wall clock, whether or not there are ticks."""
        with self.lock:
            self._frames.read()
            now = time.monotonic()
            if now >= self._matching_due:
                self._matching_due = now + _HOUSEKEEPING_PERIOD / len(SETPOINT_TYPES)
                self._setpoints.match_publisher_qos()
            elif now >= self._heartbeat_due:
                self._heartbeat_due = now + _HOUSEKEEPING_PERIOD
                self._publish_heartbeat()

    def _publish_heartbeat(self) -> None:
        """The status again, even if it is the same, and the diagnostics. A status may be slow to make."""
        status = self._last_status
        if status is None or time.monotonic() - self._status_made_at > 2.0 / _REPORT_RATE:
            status = self._controller.status()
        self._send_status(status)
        self._diagnostics.publish(status, 1.0 if self.robot is None else self.robot.slider.scaling)

    def _reconfigure(self, settings: Settings) -> Workcell:
        cell = self._controller.prepare(settings)
        with self.lock:
            self._controller.reconfigure(settings, cell)
        return cell

    def _publish_status(self) -> None:
        self._status_made_at = time.monotonic()
        if (status := self._controller.status()) != self._last_status:
            self._send_status(status)

    def _send_status(self, status: ControllerStatus) -> None:
        self._last_status = status
        message = Status(state=status.state.name.lower(), reason=status.reason.name.lower(), message=status.message)
        message.message = self._with_notice(status.message)
        message.header.stamp = self._clock.now().to_msg()
        message.position_error, message.orientation_error = status.position_error, status.orientation_error
        self._status_publisher.publish(message)

    def _on_goal_ended(self, goal: MoveGoal) -> None:
        if goal.dry_run and goal.trajectory and goal.outcome and goal.outcome[0] == Code.SUCCESS:
            self._markers.draw_path(goal.trajectory)
        self._publish_status()

    async def _stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._setpoints.discard()
        self._controller.stop()
        self._gripper.stop((Code.STOPPED, "stopped on request"))
        await self._actions.stop((Code.STOPPED, "stopped on request"))
        response.success, response.message = True, "braking; every goal and setpoint is dropped"
        return response
