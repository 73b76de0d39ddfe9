"""What the demos in lock-step share: one goal, sent once the controller is ready, and the frames of a recording."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.errors import Error
from ur5e_ik.msg import Status
from ur5e_ik.ros.interfaces import LATCHED, MOVE_ACTIONS
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.sim.can_cell import OVERVIEW, View
from ur5e_ik.sim.driver import Driver
from ur5e_ik.sim.physics import PhysicalBody

_START_SECONDS = 30.0  # for the controller to be ready
_FRAME_SECONDS = 0.12  # between two pictures of a recording


class DemoGoal:
    """A `goal` for the move action of this name. `result` is None until it has ended."""

    def __init__(
        self, node: Node, driver: Driver, action: str, goal: Any, on_feedback: Callable[[Any], None] | None = None
    ) -> None:
        self.result: Any = None
        self._driver = driver
        self._goal = goal
        self._on_feedback = on_feedback
        self._client = ActionClient(node, MOVE_ACTIONS[action], action)
        self._statuses = PolledSubscription(node, Status, "status", LATCHED)
        self._deadline = time.monotonic() + _START_SECONDS
        self._sent_at: float | None = None  # s, on the driver's clock

    def elapsed(self) -> float | None:
        """The simulated seconds since it was sent, or None before that."""
        return None if self._sent_at is None else self._driver.time - self._sent_at

    def send_when_ready(self, is_scene_ready: bool = True) -> None:
        """Call it on each step until the goal has been sent. Raises Error if that takes too long."""
        # Both must have passed, since a busy computer slows the simulated time, and a fast one outruns discovery.
        if time.monotonic() > self._deadline and self._driver.time > _START_SECONDS:
            raise Error(f"the controller was not ready within {_START_SECONDS:g} s")
        if not (is_scene_ready and self._client.server_is_ready()):
            return
        taken = self._statuses.take()
        if taken is not None and taken.message.state == Status.IDLE:
            self._sent_at = self._driver.time
            self._client.send_goal_async(self._goal, self._on_feedback).add_done_callback(self._on_accepted)

    def _on_accepted(self, answer: Future) -> None:
        answer.result().get_result_async().add_done_callback(self._on_ended)

    def _on_ended(self, ending: Future) -> None:
        self.result = ending.result().result


class Film:
    """The states of a body at even steps of time. They are drawn only if they are saved."""

    def __init__(self, body: PhysicalBody) -> None:
        self._body = body
        self._frames: list[np.ndarray] = []

    def take_frame_if_due(self, elapsed: float) -> None:
        """`elapsed` is the seconds since the first."""
        if elapsed >= len(self._frames) * _FRAME_SECONDS:
            self._frames.append(self._body.data.qpos.copy())

    def save(self, path: Path, view: View = OVERVIEW) -> None:
        """As an animation or a picture, by the path's suffix. Without frames, it writes nothing."""
        from ur5e_ik.sim.camera import record  # only now, so that it is `physics` that says so if MuJoCo is missing

        if self._frames:
            record(self._body, self._frames, _FRAME_SECONDS, path, view)
