"""A client's goals: from moves to messages, and from there to their results."""

import contextlib
import math
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from action_msgs.srv import CancelGoal
from rclpy import signals
from rclpy.action import ActionClient
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from ur5e_ik.errors import Code, Error, InputError, MoveError, WaitTimeoutError
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.motion.moves import Grip, Move, MoveC, MoveJ, MoveL, State
from ur5e_ik.motion.segments import check_move
from ur5e_ik.msg import MoveStep
from ur5e_ik.numerics.poses import checked_pose, finite_vector, from_position_quaternion, non_negative, shape_of
from ur5e_ik.ros.client.connection import POLL, Connection
from ur5e_ik.ros.client.joints_or_pose import POSE_SHAPES, is_joints
from ur5e_ik.ros.convert import to_point, to_stamped
from ur5e_ik.ros.results import checked_result
from ur5e_ik.ros.stop_signals import fatal_signals_deferred

MAX_WAIT = 1000.0  # s; the longest move, and its planning


def to_pose(given: Any) -> tuple[np.ndarray, bool]:
    """The matrix, and whether only a position was given."""
    shape = shape_of(given)
    if shape not in POSE_SHAPES:
        raise InputError(f"a pose is a 4x4 array, x y z, or x y z and a quaternion, not {given!r:.60}")
    if shape == (4, 4):
        return checked_pose(given, "the pose"), False
    return from_position_quaternion(given[:3], *([given[3:]] if shape == (7,) else [])), shape == (3,)


def frame_name(frame: Any) -> str:
    if not isinstance(frame, str):
        raise InputError(f"a frame is given by its name, not as {frame!r:.60}")
    return frame


def to_step(move: Move, joint_count: int) -> MoveStep:
    check_move(move)
    if isinstance(move, Grip):
        opening = {"command": "open"} if move.width == math.inf else {"width": float(move.width)}
        return MoveStep(type=MoveStep.GRIPPER, force=float(move.force), **opening)
    assert isinstance(move, MoveJ | MoveL | MoveC)
    step = MoveStep(type=f"move_{type(move).__name__[-1].lower()}")
    for name, value in vars(move).items():
        if name not in ("pose", "via") and hasattr(step, name):
            setattr(step, name, type(getattr(step, name))(value))
    target: Any = move.target if isinstance(move, MoveJ) else move.pose
    if isinstance(move, MoveJ) and is_joints(target, joint_count):
        step.joints = finite_vector(_at_rest(target), joint_count, "the joints").tolist()
    else:
        pose, is_position = to_pose(target)
        step.pose, step.keep_orientation = (
            to_stamped(pose, frame_name(move.frame) or WORLD),
            step.keep_orientation or is_position,
        )
    if isinstance(move, MoveC):
        step.via = to_point(finite_vector(move.via, 3, "via"))
    return step


def _at_rest(target: Any) -> Any:
    """The joints of a MoveJ's target."""
    if not isinstance(target, State):
        return target
    if any(rate is not None and np.any(rate) for rate in (target.velocity, target.acceleration)):
        raise InputError("the controller's moves end at rest, so a State may have only a position")
    return target.position


def resolve_timeout(timeout: float | None) -> float:
    return MAX_WAIT if timeout is None else non_negative(timeout, "timeout", math.inf)


class MoveHandle:
    """A goal that the controller has. `progress`, `time_remaining` and `step` follow its feedback."""

    def __init__(
        self, link: Connection, client: ActionClient, name: str, goal: Any, is_alive: Callable[[], bool]
    ) -> None:
        self._link, self._client, self._name, self._goal, self._is_alive = link, client, name, goal, is_alive
        self._id = UUID(uuid=list(uuid.uuid4().bytes))
        self._ended: Future | None = None  # of the action's response, which is None if the goal was rejected
        self._accepted: Future | None = None
        self.progress, self.time_remaining, self.step = 0.0, math.inf, 0

    def done(self) -> bool:
        return self._ended is not None and self._ended.done()

    def wait(self, timeout: float | None = None) -> Any:
        """The action's result. Raises MoveError if it failed, and WaitTimeoutError, which leaves it running.

        Ctrl-C cancels it, and so does a signal that ends the process.
        """
        timeout = resolve_timeout(timeout)
        deadline = time.monotonic() + timeout
        with self._canceled_by_interrupt():
            while not self.done():
                if not time.monotonic() < deadline:
                    raise WaitTimeoutError(f"the move did not end within {timeout:g} s")
                self._link.until(lambda: self.done() or self._is_alive())
                time.sleep(POLL)
        assert self._ended is not None
        if (response := self._ended.result()) is None:
            raise MoveError(Code.INVALID_GOAL, f"the server of {self._name} rejected the goal")
        result = checked_result(response, Code.GRIPPER_FAULT if self._name == "gripper" else Code.ROBOT_FAULT)
        self.progress, self.time_remaining = 1.0, 0.0
        return result

    def cancel(self) -> None:
        """The arm brakes on its path, and `wait` then raises. Does nothing to a goal that has ended."""
        if self.done() or self._accepted is None:
            return
        request = CancelGoal.Request()
        request.goal_info.goal_id = self._id
        service = f"{self._name}/_action/cancel_goal"
        try:
            self._link.until(self._accepted.done)
            self._link.call(CancelGoal, service, request)
        except (Error, RuntimeError):
            if self._link.is_open():
                raise
            # rclpy's own Ctrl-C handler shuts down every context, a moment after the interrupt.
            with contextlib.closing(self._link.reopened()) as link:
                link.call(CancelGoal, service, request)

    def _send(self) -> None:
        self._link.until(self._client.server_is_ready)
        with self._canceled_by_interrupt():
            self._accepted = self._link.spawn(self._request)
            self._link.until(self._accepted.done)

    async def _request(self) -> None:
        """On the link's thread: rclpy's action client has no lock, and drops a reply that overtakes its request."""
        handle = await self._client.send_goal_async(self._goal, self._on_feedback, self._id)
        if handle.accepted:
            self._ended = handle.get_result_async()
        else:
            self._ended = Future()
            self._ended.set_result(None)

    def _on_feedback(self, message: Any) -> None:
        if not self.done():
            self.progress, self.time_remaining = message.feedback.progress, message.feedback.time_remaining
            self.step = getattr(message.feedback, "step", 0)

    @contextlib.contextmanager
    def _canceled_by_interrupt(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.enter_context(_without_rclpys_handlers())
                stack.enter_context(fatal_signals_deferred())
            try:
                yield
            except (KeyboardInterrupt, SystemExit):
                with contextlib.suppress(WaitTimeoutError):
                    self.cancel()
                    self._link.until(lambda: self._ended is None or self.done())
                raise


@contextlib.contextmanager
def _without_rclpys_handlers() -> Iterator[None]:
    """On a signal they shut down every context, which would cut the link before the cancel could use it."""
    options = signals.get_current_signal_handlers_options()
    if options == signals.SignalHandlerOptions.NO:
        yield
        return
    signals.uninstall_signal_handlers()
    # That put back the handlers from before `rclpy.init`, over any that the program has set since.
    for number in (signal.SIGINT, signal.SIGTERM):
        if (handler := signal.getsignal(number)) is not None:
            signal.signal(number, handler)
    try:
        yield
    finally:
        signals.install_signal_handlers(options)
