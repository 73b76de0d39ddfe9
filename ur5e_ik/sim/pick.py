"""The can pick from end to end: the real node and the simulated robot in physics, in lock-step."""

from pathlib import Path

import numpy as np
from rclpy.node import Node

from ur5e_ik.action import MoveSequence
from ur5e_ik.msg import MoveStep
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.ros.convert import to_stamped
from ur5e_ik.ros.process import ros_running
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import load_config
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.demo_goal import DemoGoal, Film
from ur5e_ik.sim.lock_step import LockStep, private_arguments, simulated_node
from ur5e_ik.sim.node import SimulatedRobot
from ur5e_ik.sim.physics import PhysicalBody

_DESCENT_STEPS = (1, 2)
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
    if recording is not None:
        pick.film.save(recording)
    result = pick.supervisor.result()
    return {
        **result,
        "outcome": result["outcome"] or "interrupted",
        **pick.refusal(),
        "guard_trips": int(pick.robot.driver.guard_trips),
    }


class _Pick:
    """Sends the sequence once the controller is ready, and has the supervisor watch every step of the physics."""

    def __init__(self, node: Node, cell: Workcell, body: PhysicalBody, steps: list[MoveStep]) -> None:
        self._cell = cell
        self._body = body
        self.robot = SimulatedRobot(node, cell, body)
        self.supervisor = can_cell.Supervisor(body.can().centre)
        self.film = Film(body)
        goal = MoveSequence.Goal(steps=steps)
        self._goal = DemoGoal(node, self.robot.driver, "move_sequence", goal, self._on_feedback)
        self._step = 0

    def is_over(self) -> bool:
        """Called once for each step of the simulation."""
        elapsed = self._goal.elapsed()
        if elapsed is None:
            self._goal.send_when_ready()
            return False
        body = self._body
        self.supervisor.watch_can(elapsed, *body.can())
        clearance = float(self._cell.query.pair_distances(body.q).min())
        self.supervisor.watch_arm(clearance, self._cell.robot.fk(body.q)[:3, 3], self._step in _DESCENT_STEPS)
        self.film.take_frame_if_due(elapsed)
        return bool(self.supervisor.outcome or self.refusal())

    def refusal(self) -> dict[str, str]:
        """The fields to print if the controller has failed the goal, and otherwise none."""
        result = self._goal.result
        return {"outcome": "aborted", "message": result.message} if result is not None and result.error_code else {}

    def _on_feedback(self, message: MoveSequence.Impl.FeedbackMessage) -> None:
        self._step = message.feedback.step
