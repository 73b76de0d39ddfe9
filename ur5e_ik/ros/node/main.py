"""Runs the controller's node."""

import contextlib
import math
import threading
import time
from collections.abc import Callable

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String

from ur5e_ik.control.controller import Controller
from ur5e_ik.model.mounting import TCP
from ur5e_ik.planning.jobs import PlannerProcess
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.node.claim import Claim
from ur5e_ik.ros.node.controller_node import ControllerNode
from ur5e_ik.ros.node.garbage import bound_collection_pauses
from ur5e_ik.ros.node.parameters import NodeWithReasons, log_warnings, read_settings
from ur5e_ik.ros.node.tick_timer import TickTimer
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import ros_running
from ur5e_ik.scene.plausibility import warnings_about
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

_DELIVERY_SECONDS = 0.3
_SPARE_SECONDS = 5.0  # beyond the longest stop, for a robot that will never confirm that it is at rest


def run(ros_arguments: list[str], companion: Callable[[str], contextlib.AbstractContextManager]) -> None:
    """`companion`, given the node's namespace, lasts as long as the controller runs."""
    with ros_running(ros_arguments) as interrupted:
        node = NodeWithReasons(
            "ur5e_ik", allow_undeclared_parameters=True, automatically_declare_parameters_from_overrides=True
        )
        settings = _with_description(node, read_settings(node, ros_arguments), interrupted)
        if interrupted.is_set():
            return
        cell = Workcell.from_settings(settings)
        log_warnings(node, warnings_about(cell))
        claim = Claim(node, cell, interrupted)
        if not claim.acquire():
            return
        with (
            SingleThreadedExecutor() as executor,
            contextlib.closing(PlannerProcess()) as plan_runner,
            companion(node.get_namespace()),
        ):
            controller = Controller(cell, plan_runner)
            server = ControllerNode(node, controller, with_notice=claim.with_notice)
            executor.add_node(node)
            node.get_logger().info(f"ready: {len(cell.robot.joint_names)} joints at {settings.rate:g} Hz")
            if bare := [part.name for part in cell.keep_outs.arm.fallback_capsules if part.name != TCP]:
                node.get_logger().info(f"{', '.join(bare)} have no shape, so count as thin rods: set link_capsules")
            bound_collection_pauses()
            schedule = TickTimer(executor, server.lock, node.get_clock(), cell.limits.period)
            while not interrupted.is_set():
                _tick_when_due(schedule, server)
                server.housekeeping()
                claim.keep_up()
            _wind_down(controller, server, executor)
            server.close()
        node.destroy_node()


def _with_description(node: Node, settings: Settings, interrupted: threading.Event) -> Settings:
    if settings.robot_description or (settings.urdf or ("topic" if settings.has_robot() else "")) != "topic":
        return settings
    inbox, began = PolledSubscription(node, String, "robot_description", LATCHED), time.monotonic()
    while not interrupted.wait(0.02):
        if taken := inbox.take():
            return settings.updated({"robot_description": taken[0].data}, "the robot_description topic")
        if time.monotonic() - began > 1.0:
            topic = node.resolve_topic_name(inbox.topic)
            node.get_logger().info(f"waiting for the robot's model on {topic}", throttle_duration_sec=5.0)
    return settings


def _tick_when_due(schedule: TickTimer, server: ControllerNode) -> None:
    if schedule.wait() and (delay := server.tick()) is not None:
        schedule.tick_in(delay)
    server.after_serving(schedule.has_served_all)


def _wind_down(controller: Controller, server: ControllerNode, executor: SingleThreadedExecutor) -> None:
    """Brake, and deliver the results. Ticks come from the wall clock, since a simulated one may have stopped."""
    server.shut_down()
    limits = controller.cell.limits
    schedule = TickTimer(executor, server.lock, Clock(clock_type=ClockType.STEADY_TIME), limits.period)
    finished = time.monotonic()
    deadline = math.inf
    if server.robot is not None:
        deadline = finished + float(np.max(limits.speed / limits.acceleration)) + _SPARE_SECONDS
    while time.monotonic() < min(finished + _DELIVERY_SECONDS, deadline):
        _tick_when_due(schedule, server)
        finished = finished if server.is_finished() else time.monotonic()
