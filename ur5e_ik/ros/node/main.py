"""The controller's process: it reads the settings, runs the tick until a signal comes, and brakes."""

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

from ur5e_ik.planning.roadmap_checks import roadmap_warnings
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.node.claim import Claim
from ur5e_ik.ros.node.controller_node import ControllerNode
from ur5e_ik.ros.node.garbage import bound_collection_pauses
from ur5e_ik.ros.node.parameters import NodeWithReasons, log_warnings, read_settings
from ur5e_ik.ros.node.request_queue import RequestQueue
from ur5e_ik.ros.node.scheduling import UnpinnedPlanner, schedule
from ur5e_ik.ros.node.tick_timer import TickTimer
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import ros_running
from ur5e_ik.ros.socket_buffers import large_receive_buffers
from ur5e_ik.scene.plausibility import warnings_about
from ur5e_ik.scene.unguarded import unguarded_warnings
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

_DESCRIPTION_POLL_SECONDS = 0.02
_QUIET_WAIT_SECONDS = 1.0  # for the robot's model, before the log says so
_LOG_SECONDS = 5.0  # between two such lines
_DELIVERY_SECONDS = 0.3  # for the last results to reach their clients
_SPARE_SECONDS = 5.0  # beyond the longest stop, for a robot that will never confirm that it is at rest


def run(ros_arguments: list[str], companion: Callable[[str], contextlib.AbstractContextManager]) -> None:
    """Run the node. `companion`, such as the viewer, is given its namespace, and lasts as long as it does."""
    with ros_running(ros_arguments) as interrupted:
        with large_receive_buffers():
            node = NodeWithReasons(
                "ur5e_ik", allow_undeclared_parameters=True, automatically_declare_parameters_from_overrides=True
            )
        settings = _with_description(node, read_settings(node, ros_arguments), interrupted)
        if interrupted.is_set():
            return
        cell = Workcell.from_settings(settings)
        log_warnings(node, [*warnings_about(cell), *unguarded_warnings(cell), *roadmap_warnings(cell)])
        claim = Claim(node, cell, interrupted)
        if not claim.acquire():
            return
        with (
            SingleThreadedExecutor() as executor,
            contextlib.closing(UnpinnedPlanner()) as plan_runner,
            companion(node.get_namespace()),
        ):
            controller_node = ControllerNode(node, cell, plan_runner, with_notice=claim.with_notice)
            executor.add_node(node)
            with contextlib.closing(RequestQueue(executor, controller_node.lock)) as requests:
                bound_collection_pauses()
                timed_threads = [threading.current_thread(), *controller_node.timed_threads()]
                log_warnings(node, schedule(settings, timed_threads, helper=requests.thread))
                _log_ready(node, cell)
                timer = TickTimer(requests, node.get_clock(), cell.limits.period)
                while not interrupted.is_set():
                    _tick_when_due(timer, controller_node)
                    controller_node.housekeeping()
                    claim.keep_up()
                _wind_down(controller_node, requests)
            controller_node.close()
        node.destroy_node()


def _log_ready(node: Node, cell: Workcell) -> None:
    node.get_logger().info(f"ready: {len(cell.robot.joint_names)} joints at {cell.settings.rate:g} Hz")


def _with_description(node: Node, settings: Settings, interrupted: threading.Event) -> Settings:
    """The settings with the URDF from the `robot_description` topic, if that is where it is to come from."""
    is_on_topic = settings.urdf == "topic" or (not settings.urdf and settings.has_robot())
    if settings.robot_description or not is_on_topic:
        return settings
    subscription = PolledSubscription(node, String, "robot_description", LATCHED)
    began = time.monotonic()
    while not interrupted.wait(_DESCRIPTION_POLL_SECONDS):
        taken = subscription.take()
        if taken is not None:
            message, _ = taken
            return settings.updated({"robot_description": message.data}, "the robot_description topic")
        if time.monotonic() - began > _QUIET_WAIT_SECONDS:
            topic = node.resolve_topic_name(subscription.topic)
            node.get_logger().info(f"waiting for the robot's model on {topic}", throttle_duration_sec=_LOG_SECONDS)
    return settings


def _tick_when_due(timer: TickTimer, controller_node: ControllerNode) -> None:
    """Serve requests until the next tick is due, and run it."""
    if timer.wait():
        delay = controller_node.tick()
        if delay is not None:
            timer.tick_in(delay)
    controller_node.after_serving()


def _wind_down(controller_node: ControllerNode, requests: RequestQueue) -> None:
    """Brake, and deliver the results. Ticks come from the wall clock, since a simulated one may have stopped."""
    controller_node.shut_down()
    limits = controller_node.controller.workcell.limits
    timer = TickTimer(requests, Clock(clock_type=ClockType.STEADY_TIME), limits.period)
    last_busy = time.monotonic()
    deadline = math.inf
    if controller_node.robot is not None:
        longest_stop = float(np.max(limits.speed / limits.acceleration))
        deadline = last_busy + longest_stop + _SPARE_SECONDS
    while time.monotonic() < min(last_busy + _DELIVERY_SECONDS, deadline):
        _tick_when_due(timer, controller_node)
        if not controller_node.is_finished():
            last_busy = time.monotonic()
