"""The arm goes around a post that only a depth camera tells it of: the real node and physics, in lock-step."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import MoveJ
from ur5e_ik.errors import Error
from ur5e_ik.msg import Status
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import ros_running
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import load_config
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.lock_step import START_SECONDS, LockStep, private_arguments, simulated_node
from ur5e_ik.sim.node import SimulatedRobot
from ur5e_ik.sim.physics import PhysicalBody

# The arm swings over the belt, with its gripper down.
_START = (-1.1, -1.45, 1.45, -1.57, -1.57, 0.0)  # rad
_GOAL = (0.75, *_START[1:])
_SPEED = 0.6  # rad/s

# The post stands at the belt's far edge, and is pushed into the arm's way once that is moving.
_POST = can_cell.Box(centre=(0.1, -1.02, 0.851), size=(0.08, 0.08, 0.5))
_PUSH = (0.0, 0.33, 0.0)  # m
_PUSH_BEGINS = 0.3  # s after the goal is sent
_PUSH_SECONDS = 0.5

_DEPTH_VIEW = can_cell.View(eye=(0.9, -1.9, 1.9), look_at=(0.0, -0.55, 0.85), vertical_angle=0.7)
_DEPTH_SIZE = (120, 160)  # pixels: height and width
_OVERVIEW = can_cell.View(eye=(1.1, -2.3, 1.7), look_at=(0.0, -0.55, 0.98), vertical_angle=0.6)
_FIRST_CLOUDS = 3  # that are sent before the goal
_FRAME_SECONDS = 0.12  # between two pictures of a recording
_TIME_LIMIT = 40.0  # s


def run_avoid(output: str, recording: Path | None) -> dict[str, Any]:
    """Run the move, and return what came of it, by name."""
    cell = Workcell.from_settings(load_config("lab").updated({"output": output, "initial_joints": _START}, "the demo"))
    body = PhysicalBody(cell, can_cell.CAN_PLACE, _POST, for_depth=True)
    with ros_running(private_arguments("avoid")) as interrupted:
        robot_node = simulated_node("ur5e_sim")
        swing = _Swing(robot_node, cell, body)
        LockStep(robot_node, swing.robot, cell).run(lambda: swing.is_over() or interrupted.is_set())
    if recording is not None and swing.frames:
        from ur5e_ik.sim.camera import record

        record(body, swing.frames, _FRAME_SECONDS, recording, _OVERVIEW)
    return swing.result()


class _Swing:
    """Sends the goal once the controller is ready, pushes the post, and measures the arm's distance from it."""

    def __init__(self, node: Node, cell: Workcell, body: PhysicalBody) -> None:
        # Imported only now, so that it is `physics` that says so if MuJoCo is missing.
        from ur5e_ik.sim.camera import Camera
        from ur5e_ik.sim.depth_topic import DepthTopic

        self._body = body
        self._client = ActionClient(node, MoveJ, "move_j")
        self._statuses = PolledSubscription(node, Status, "status", LATCHED)
        self._depth = DepthTopic(node, Camera(body, _DEPTH_VIEW, _DEPTH_SIZE))
        self.robot = SimulatedRobot(node, cell, body, self._depth.step)
        self.frames: list[np.ndarray] = []
        self._deadline = time.monotonic() + START_SECONDS
        self._began: float | None = None
        self._elapsed = 0.0  # s since then
        self._least_distance = math.inf  # m
        self._outcome = ""
        self._message = ""

    def is_over(self) -> bool:
        """Called once for each step of the simulation."""
        if self._began is None:
            self._begin_when_ready()
            return False
        self._elapsed = self.robot.driver.time - self._began
        pushed = np.clip((self._elapsed - _PUSH_BEGINS) / _PUSH_SECONDS, 0.0, 1.0)
        self._body.shift_prop(pushed * np.array(_PUSH))
        self._least_distance = min(self._least_distance, self._body.distance_to_prop())
        if self._elapsed >= len(self.frames) * _FRAME_SECONDS:
            self.frames.append(self._body.data.qpos.copy())
        if self._least_distance <= 0.0:
            self._outcome = "hit"
        elif self._elapsed > _TIME_LIMIT:
            self._outcome = "timeout"
        return bool(self._outcome)

    def result(self) -> dict[str, Any]:
        """The fields that `ur5e_ik demo` prints, in s and m."""
        return {
            "outcome": self._outcome or "interrupted",
            "message": self._message,
            "time": round(self._elapsed, 3),
            "least_distance": None if self._began is None else round(self._least_distance, 5),
            "clouds": self._depth.count,
            "guard_trips": int(self.robot.driver.guard_trips),
        }

    def _begin_when_ready(self) -> None:
        # Both must have passed, since a busy computer slows the simulated time, and a fast one outruns discovery.
        if time.monotonic() > self._deadline and self.robot.driver.time > START_SECONDS:
            raise Error(f"the controller was not ready within {START_SECONDS:g} s")
        if self._depth.count < _FIRST_CLOUDS or not self._client.server_is_ready():
            return
        taken = self._statuses.take()
        if taken is not None and taken.message.state == Status.IDLE:
            self._began = self.robot.driver.time
            accepted = self._client.send_goal_async(MoveJ.Goal(joints=_GOAL, speed=_SPEED, plan_around=True))
            accepted.add_done_callback(lambda done: done.result().get_result_async().add_done_callback(self._on_result))

    def _on_result(self, ended: Future) -> None:
        result = ended.result().result
        self._outcome = "aborted" if result.error_code else "success"
        self._message = result.message
