"""A client's goals, and its handles on them: their feedback, their results, and their cancellation."""

import contextlib
import math
import threading
import time
import uuid
from typing import Any

from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from ur5e_ik.action import Gripper, MoveSequence
from ur5e_ik.control.move_result import MoveResult
from ur5e_ik.errors import Code, Error, MoveError, NoControllerError
from ur5e_ik.ros.client.connection import Connection
from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.client.waiting import ControllerRun, canceled_by_interrupt
from ur5e_ik.ros.convert import to_matrix
from ur5e_ik.ros.interfaces import DEEP_QUEUES, MOVE_ACTIONS
from ur5e_ik.ros.polling import action_client
from ur5e_ik.ros.results import checked_result


class MoveHandle:
    """A goal that the controller has.

    `progress`, from 0 to 1, `time_remaining`, in s, and `step`, the index in a sequence, follow its feedback.
    """

    def __init__(self, remote: RemoteController, client: ActionClient, name: str, goal: Any) -> None:
        """`name` is the action's."""
        self._remote = remote
        self._connection = remote.connection
        self._client = client
        self._name = name
        self._goal = goal
        self._run = ControllerRun(remote)
        self._id = UUID(uuid=list(uuid.uuid4().bytes))
        self._accepted: Future | None = None
        self._is_withdrawn = False  # if so, it is canceled as soon as its acceptance comes
        self._ended: Future | None = None  # of the action's response, which is None if the goal was rejected
        self.progress = 0.0
        self.time_remaining = math.inf
        self.step = 0

    def done(self) -> bool:
        """Whether it has ended, well or badly, or was lost in a restart of the controller."""
        return self._has_result() or self._run.is_over()

    def wait(self, timeout: float | None = None) -> Any:
        """A move's `MoveResult`, or the result of the action `gripper`.

        Raises MoveError if it failed, and WaitTimeoutError, which leaves it running.
        Ctrl-C cancels it, and so does a signal that ends the process.
        """
        with canceled_by_interrupt(self._cancel_and_wait):
            self._run.wait_for(self._has_result, timeout, "the move")
        assert self._ended is not None
        response = self._ended.result()
        if response is None:
            raise MoveError(Code.INVALID_GOAL, f"the server of {self._name} rejected the goal")
        is_move = self._name in MOVE_ACTIONS
        result = checked_result(response, Code.ROBOT_FAULT if is_move else Code.GRIPPER_FAULT)
        self.progress = 1.0
        self.time_remaining = 0.0
        return _to_move_result(result) if is_move else result

    def cancel(self) -> None:
        """The arm brakes on its path, and `wait` then raises. Does nothing to a goal that has ended."""
        if self._has_result() or self._accepted is None:
            return
        try:
            self._connection.until(self._accepted.done)
            self._request_cancel(self._connection)
        except (Error, RuntimeError):
            if self._connection.is_open():
                raise
            # rclpy's own Ctrl-C handler shuts down every context, a moment after the interrupt.
            with contextlib.closing(self._connection.reopened()) as connection:
                self._request_cancel(connection)

    def _request_cancel(self, connection: Connection) -> None:
        request = CancelGoal.Request()
        request.goal_info.goal_id = self._id
        connection.ask(CancelGoal, f"{self._name}/_action/cancel_goal", request)

    def _has_result(self) -> bool:
        return self._ended is not None and self._ended.done()

    def _send(self) -> None:
        """Send the goal, and wait until it is accepted."""
        with canceled_by_interrupt(self._cancel_and_wait):
            self._accepted = self._connection.spawn(self._request)
            try:
                self._connection.until(self._accepted.done)
            except NoControllerError:
                self._is_withdrawn = True
                if self._remote.is_reporting():  # Only the answer may have been lost, and then the arm is moving.
                    self._request_cancel(self._connection)
                raise
        self._run = ControllerRun(self._remote)  # a goal that is sent during a restart is the new controller's

    async def _request(self) -> None:
        """On the spinning thread: rclpy's action client has no lock, and drops a reply that overtakes its request."""
        handle = await self._client.send_goal_async(self._goal, self._on_feedback, self._id)
        if handle.accepted:
            if self._is_withdrawn:
                handle.cancel_goal_async()
            self._ended = handle.get_result_async()
        else:
            self._ended = Future()
            self._ended.set_result(None)

    def _on_feedback(self, message: Any) -> None:
        if not self._has_result():
            self.progress = message.feedback.progress
            self.time_remaining = message.feedback.time_remaining
            self.step = getattr(message.feedback, "step", 0)

    def _cancel_and_wait(self) -> None:
        self._is_withdrawn = True
        self.cancel()
        self._connection.until(lambda: self._ended is None or self.done())


class GoalChannel:
    """Sends goals, and keeps the handles of those that have not ended."""

    def __init__(self, remote: RemoteController) -> None:
        self._remote = remote
        node = remote.connection.node
        action_types = {**MOVE_ACTIONS, "gripper": Gripper}
        self._clients = {name: action_client(node, kind, name, **DEEP_QUEUES) for name, kind in action_types.items()}
        self._handles: list[MoveHandle] = []
        self._lock = threading.Lock()  # for that list
        self._last_ended_at = -math.inf

    def send(self, action: str, goal: Any) -> MoveHandle:
        """Returns once the action of this name has accepted or rejected the goal."""
        self._remote.connection.until(self._clients[action].server_is_ready)
        self._forget_ended()
        handle = MoveHandle(self._remote, self._clients[action], action, goal)
        with self._lock:
            self._handles.append(handle)
        handle._send()  # private, since the other methods of a handle are for users
        return handle

    def last_ended_at(self) -> float:
        """When a goal was last seen to have ended, in s on the monotonic clock."""
        self._forget_ended()
        return self._last_ended_at

    def withdraw_unaccepted(self) -> None:
        """Have each goal that is still on its way canceled once it is accepted. It never waits."""
        with self._lock:
            for handle in self._handles:
                handle._is_withdrawn = True

    def cancel_all(self) -> None:
        for handle in self._handles:
            with contextlib.suppress(Error):
                handle.cancel()

    def _forget_ended(self) -> None:
        with self._lock:
            running = [handle for handle in self._handles if not handle._has_result()]
            if len(running) < len(self._handles):
                self._handles = running
                self._last_ended_at = time.monotonic()


class LiveMoveResult(MoveResult):
    """A `MoveResult` that also has the constants of the action's result, as in `result.SUCCESS`."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Code:
        if name not in Code.__members__:
            raise AttributeError(f"a move's result has no attribute '{name}'")
        return Code[name]


def _to_move_result(result: Any) -> MoveResult:
    """From that of any of the move actions."""
    if isinstance(result, MoveSequence.Result):
        durations = list(result.step_durations)
        contacts = dict(zip(result.contact_steps, map(to_matrix, result.contact_poses), strict=True))
    else:
        durations = [result.duration]
        contacts = {0: to_matrix(result.contact_pose)} if getattr(result, "has_contact", False) else {}
    return LiveMoveResult(Code.SUCCESS, result.message, result.duration, durations, contacts)
