"""The arm goes around a post that only a depth camera tells it of: the real node and physics, in lock-step."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node

from ur5e_ik.action import MoveJ
from ur5e_ik.ros.process import ros_running
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import load_config
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.demo_goal import DemoGoal, Film
from ur5e_ik.sim.lock_step import LockStep, private_arguments, simulated_node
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
_TIME_LIMIT = 40.0  # s


def run_avoid(output: str, recording: Path | None) -> dict[str, Any]:
    """Run the move, and return what came of it, by name."""
    cell = Workcell.from_settings(load_config("lab").updated({"output": output, "initial_joints": _START}, "the demo"))
    body = PhysicalBody(cell, can_cell.CAN_PLACE, _POST, for_depth=True)
    with ros_running(private_arguments("avoid")) as interrupted:
        robot_node = simulated_node("ur5e_sim")
        swing = _Swing(robot_node, cell, body)
        LockStep(robot_node, swing.robot, cell).run(lambda: swing.is_over() or interrupted.is_set())
    if recording is not None:
        swing.film.save(recording, _OVERVIEW)
    return swing.result()


class _Swing:
    """Sends the goal once the controller is ready, pushes the post, and measures the arm's distance from it."""

    def __init__(self, node: Node, cell: Workcell, body: PhysicalBody) -> None:
        # Imported only now, so that it is `physics` that says so if MuJoCo is missing.
        from ur5e_ik.sim.camera import Camera
        from ur5e_ik.sim.depth_topic import DepthTopic

        self._body = body
        self._depth = DepthTopic(node, Camera(body, _DEPTH_VIEW, _DEPTH_SIZE))
        self.robot = SimulatedRobot(node, cell, body, self._depth.step)
        self.film = Film(body)
        goal = MoveJ.Goal(joints=_GOAL, speed=_SPEED, plan_around=True)
        self._goal = DemoGoal(node, self.robot.driver, "move_j", goal)
        self._least_distance = math.inf  # m
        self._outcome = ""

    def is_over(self) -> bool:
        """Called once for each step of the simulation."""
        elapsed = self._goal.elapsed()
        if elapsed is None:
            self._goal.send_when_ready(is_scene_ready=self._depth.count >= _FIRST_CLOUDS)
            return False
        pushed = np.clip((elapsed - _PUSH_BEGINS) / _PUSH_SECONDS, 0.0, 1.0)
        self._body.shift_prop(pushed * np.array(_PUSH))
        self._least_distance = min(self._least_distance, self._body.distance_to_prop())
        self.film.take_frame_if_due(elapsed)
        if self._least_distance <= 0.0:
            self._outcome = "hit"
        elif elapsed > _TIME_LIMIT:
            self._outcome = "timeout"
        elif self._goal.result is not None:
            self._outcome = "aborted" if self._goal.result.error_code else "success"
        return bool(self._outcome)

    def result(self) -> dict[str, Any]:
        """The fields that `ur5e_ik demo` prints, in s and m."""
        elapsed = self._goal.elapsed()
        return {
            "outcome": self._outcome or "interrupted",
            "message": "" if self._goal.result is None else self._goal.result.message,
            "time": round(elapsed or 0.0, 3),
            "least_distance": None if elapsed is None else round(self._least_distance, 5),
            "clouds": self._depth.count,
            "guard_trips": int(self.robot.driver.guard_trips),
        }
