"""The can pick from end to end: the real node and the simulated robot in physics, in lock-step."""

import contextlib
import os
import time
from pathlib import Path

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import MoveSequence
from ur5e_ik.control.controller import Controller
from ur5e_ik.errors import Error
from ur5e_ik.msg import MoveStep, Status
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.planning.jobs import PlannerProcess
from ur5e_ik.ros.convert import to_stamped
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import ros_running
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import load_config
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.lock_step import LockStep, simulated_node
from ur5e_ik.sim.node import SimulatedRobot
from ur5e_ik.sim.physics import PhysicalBody

_DESCENT = (1, 2)  # its steps
_FRAME_SECONDS = 0.12
_START_SECONDS = 30.0


def pick_steps(can: np.ndarray) -> list[MoveStep]:
    def to(kind: str, height: float) -> MoveStep:
        position = can + np.array([-can_cell.GRASP_DEPTH, 0.0, height])
        return MoveStep(type=kind, pose=to_stamped(from_position_quaternion(position, can_cell.GRASP_ORIENTATION)))

    close = MoveStep(type="gripper", command="close")
    return [to("move_j", 0.28), to("move_l", 0.16), to("move_l", 0.0), close, to("move_l", 0.22)]


def run_pick(offset: tuple[float, float], miss: tuple[float, float], output: str, recording: Path | None) -> dict:
    """The can stands `offset` from its usual place, and the arm is told a place that is off by `miss`."""
    # A namespace of its own, on this machine only: the demo must never reach a real driver.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    arguments = ["--ros-args", "--log-level", "warn", "-r", f"__ns:=/pick_{os.getpid()}"]
    for topic in ("tf", "tf_static", "clock"):
        arguments += ["-r", f"/{topic}:={topic}"]
    can = np.add(can_cell.CAN_PLACE, (*offset, 0.0))
    cell = Workcell.from_settings(load_config("lab").updated({"output": output}, "--output"))
    body = PhysicalBody(cell, tuple(can))
    with ros_running(arguments) as interrupted, contextlib.closing(PlannerProcess()) as plan_runner:
        robot_node = simulated_node("ur5e_sim")
        pick = _Pick(robot_node, cell, body, pick_steps(np.add(can, (*miss, 0.0))))
        both = LockStep(robot_node, pick.robot, Controller(cell, plan_runner))
        both.run(lambda: pick.is_over() or interrupted.is_set())
    if recording is not None and pick.frames:
        from ur5e_ik.sim.camera import record

        record(body.model, pick.frames, _FRAME_SECONDS, recording)
    result = pick.supervisor.result()
    return {
        **result,
        "outcome": result["outcome"] or "interrupted",
        **pick.refusal,
        "guard_trips": int(pick.robot.driver.guard_trips),
    }


class _Pick:
    def __init__(self, node: Node, cell: Workcell, body: PhysicalBody, steps: list[MoveStep]) -> None:
        self._cell, self._body, self._steps = cell, body, steps
        self._client = ActionClient(node, MoveSequence, "move_sequence")
        self._statuses = PolledSubscription(node, Status, "status", LATCHED)
        self.robot, self.supervisor = SimulatedRobot(node, cell, body), can_cell.Supervisor(body.can()[0])
        self.frames: list[np.ndarray] = []
        self.refusal: dict[str, str] = {}
        self._began: float | None = None
        self._step, self._deadline = 0, time.monotonic() + _START_SECONDS

    def is_over(self) -> bool:
        """Called once for each step of the simulation."""
        if self._began is None:
            self._begin_when_ready()
            return False
        body, robot, elapsed = self._body, self._cell.robot, self.robot.driver.time - self._began
        self.supervisor.watch_can(elapsed, *body.can())
        least = float(self._cell.query.pair_distances(body.q).min())
        self.supervisor.watch_arm(least, robot.fk(body.q)[:3, 3], self._step in _DESCENT)
        if elapsed >= len(self.frames) * _FRAME_SECONDS:
            self.frames.append(body.data.qpos.copy())
        return bool(self.supervisor.outcome or self.refusal)

    def _begin_when_ready(self) -> None:
        # Both must have passed, since a busy computer slows the simulated time, and a fast one outruns discovery.
        if time.monotonic() > self._deadline and self.robot.driver.time > _START_SECONDS:
            raise Error(f"the controller was not ready within {_START_SECONDS:g} s")
        if (taken := self._statuses.take()) and taken[0].state == Status.IDLE and self._client.server_is_ready():
            self._began = self.robot.driver.time
            accepted = self._client.send_goal_async(MoveSequence.Goal(steps=self._steps), self._on_feedback)
            accepted.add_done_callback(lambda done: done.result().get_result_async().add_done_callback(self._on_result))

    def _on_feedback(self, message: MoveSequence.Impl.FeedbackMessage) -> None:
        self._step = message.feedback.step

    def _on_result(self, ended: Future) -> None:
        if (result := ended.result().result).error_code:
            self.refusal = {"outcome": "aborted", "message": result.message}
