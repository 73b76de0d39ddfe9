"""The can pick from end to end: the real node and the simulated robot in physics, in lock-step."""

import time
from pathlib import Path

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import MoveSequence
from ur5e_ik.errors import Error
from ur5e_ik.msg import MoveStep, Status
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.ros.convert import to_stamped
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.process import ros_running
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import load_config
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.lock_step import START_SECONDS, LockStep, private_arguments, simulated_node
from ur5e_ik.sim.node import SimulatedRobot
from ur5e_ik.sim.physics import PhysicalBody

_DESCENT_STEPS = (1, 2)
_FRAME_SECONDS = 0.12  # between two pictures of a recording
# Of the tool point above the can's centre, in m.
_APPROACH_HEIGHT = 0.28
_PRE_GRASP_HEIGHT = 0.16
_LIFT_HEIGHT = 0.22


def pick_steps(can: np.ndarray) -> list[MoveStep]:
    """The sequence that picks up a can whose centre is at this point of `world`."""

    def move(step_type: str, height: float) -> MoveStep:
        position = can + np.array([-can_cell.GRASP_DEPTH, 0.0, height])
        return MoveStep(type=step_type, pose=to_stamped(from_position_quaternion(position, can_cell.GRASP_ORIENTATION)))

    return [
        move("move_j", _APPROACH_HEIGHT),
        move("move_l", _PRE_GRASP_HEIGHT),
        move("move_l", 0.0),
        MoveStep(type="gripper", command="close"),
        move("move_l", _LIFT_HEIGHT),
    ]


def run_pick(offset: tuple[float, float], miss: tuple[float, float], output: str, recording: Path | None) -> dict:
    """Run one pick, and return the supervisor's findings by name.

    The can stands `offset` from its usual place, and the arm is told a place that is off by `miss`: x and y, in m.
    """
    can = np.add(can_cell.CAN_PLACE, (*offset, 0.0))
    cell = Workcell.from_settings(load_config("lab").updated({"output": output}, "--output"))
    body = PhysicalBody(cell, tuple(can))
    with ros_running(private_arguments("pick")) as interrupted:
        robot_node = simulated_node("ur5e_sim")
        pick = _Pick(robot_node, cell, body, pick_steps(np.add(can, (*miss, 0.0))))
        LockStep(robot_node, pick.robot, cell).run(lambda: pick.is_over() or interrupted.is_set())
    if recording is not None and pick.frames:
        from ur5e_ik.sim.camera import record

        record(body, pick.frames, _FRAME_SECONDS, recording)
    result = pick.supervisor.result()
    return {
        **result,
        "outcome": result["outcome"] or "interrupted",
        **pick.refusal,
        "guard_trips": int(pick.robot.driver.guard_trips),
    }


class _Pick:
    """Sends the sequence once the controller is ready, and has the supervisor watch every step of the physics."""

    def __init__(self, node: Node, cell: Workcell, body: PhysicalBody, steps: list[MoveStep]) -> None:
        self._cell = cell
        self._body = body
        self._steps = steps
        self._client = ActionClient(node, MoveSequence, "move_sequence")
        self._statuses = PolledSubscription(node, Status, "status", LATCHED)
        self.robot = SimulatedRobot(node, cell, body)
        self.supervisor = can_cell.Supervisor(body.can()[0])
        self.frames: list[np.ndarray] = []
        self.refusal: dict[str, str] = {}
        self._began: float | None = None
        self._step = 0
        self._deadline = time.monotonic() + START_SECONDS

    def is_over(self) -> bool:
        """Called once for each step of the simulation."""
        if self._began is None:
            self._begin_when_ready()
            return False
        body = self._body
        elapsed = self.robot.driver.time - self._began
        self.supervisor.watch_can(elapsed, *body.can())
        clearance = float(self._cell.query.pair_distances(body.q).min())
        self.supervisor.watch_arm(clearance, self._cell.robot.fk(body.q)[:3, 3], self._step in _DESCENT_STEPS)
        if elapsed >= len(self.frames) * _FRAME_SECONDS:
            self.frames.append(body.data.qpos.copy())
        return bool(self.supervisor.outcome or self.refusal)

    def _begin_when_ready(self) -> None:
        # Both must have passed, since a busy computer slows the simulated time, and a fast one outruns discovery.
        if time.monotonic() > self._deadline and self.robot.driver.time > START_SECONDS:
            raise Error(f"the controller was not ready within {START_SECONDS:g} s")
        taken = self._statuses.take()
        if taken is not None and taken[0].state == Status.IDLE and self._client.server_is_ready():
            self._began = self.robot.driver.time
            accepted = self._client.send_goal_async(MoveSequence.Goal(steps=self._steps), self._on_feedback)
            accepted.add_done_callback(lambda done: done.result().get_result_async().add_done_callback(self._on_result))

    def _on_feedback(self, message: MoveSequence.Impl.FeedbackMessage) -> None:
        self._step = message.feedback.step

    def _on_result(self, ended: Future) -> None:
        result = ended.result().result
        if result.error_code:
            self.refusal = {"outcome": "aborted", "message": result.message}
