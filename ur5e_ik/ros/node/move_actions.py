"""The move actions. Every goal is accepted, because a rejected one could not say why."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import MovePath, MoveSequence
from ur5e_ik.control.controller import Controller
from ur5e_ik.control.goal_handles import MoveHandle
from ur5e_ik.errors import Code, Error, InputError
from ur5e_ik.motion.moves import Move
from ur5e_ik.ros.convert import to_stamped
from ur5e_ik.ros.interfaces import MOVE_ACTIONS, SERVER_OPTIONS
from ur5e_ik.ros.node.frames import FrameAwaitedError, Frames, with_warnings
from ur5e_ik.ros.node.requests import code_of, to_move, to_moves
from ur5e_ik.ros.node.slow_requests import SlowGroup, wake_executor
from ur5e_ik.status import SHUTTING_DOWN, Outcome

_LOG_SECONDS = 0.5  # between two warnings of a kind
_MAX_DRAIN_SECONDS = 0.5  # for which goals that keep coming can hold up the answer to a stop
_LONG_ACTIONS = (MoveSequence, MovePath)  # whose goals may take long to read
_OVERTAKEN = Outcome(Code.PREEMPTED, "a newer goal came before it could start")


@dataclass
class _Active:
    """A goal that has not been answered. The controller has it once `goal` is set."""

    name: str  # of the action
    handle: ServerGoalHandle
    action: Any
    arrival_time: float  # on the monotonic clock
    ended: Future  # of its Outcome
    goal: MoveHandle | None = None
    warnings: dict[str, str] = field(default_factory=dict)  # of stale frames

    def is_pending(self) -> bool:
        """Whether it is still being read, or waits for a frame."""
        return self.goal is None and not self.ended.done()


@dataclass
class _Drain:
    """The time after a stop in which goals that were sent before it may still be unread. They end with `outcome`."""

    outcome: Outcome
    deadline: float  # on the monotonic clock
    done: Future
    is_quiet: bool = False  # nothing has come or been read since the last look


def awaitable(node: Node) -> Future:
    """A future for a callback to await, which goes on as soon as that is done."""
    future = Future()
    future.add_done_callback(lambda _: wake_executor(node))
    return future


def finish(handle: ServerGoalHandle, code: Code) -> None:
    """Put the goal in the final state that goes with this code."""
    if code == Code.SUCCESS:
        handle.succeed()
    elif code == Code.CANCELED and handle.is_cancel_requested:
        handle.canceled()
    else:
        handle.abort()


def conclude(handle: ServerGoalHandle, action: Any, outcome: Outcome) -> Any:
    """Put the goal in its final state, and make its result."""
    code, message = outcome
    finish(handle, code)
    return action.Result(error_code=int(code), message=message)


class MoveActions:
    """Serves the move actions. Those of a sequence or a path, which may be long, run on another thread."""

    def __init__(
        self,
        node: Node,
        controller: Controller,
        frames: Frames,
        lock: threading.RLock,
        on_ended: Callable[[MoveHandle, bool], None],
        last_resumed: Callable[[], MoveHandle | None],
    ) -> None:
        """`on_ended` is told of each goal that the controller ends, and whether it was a dry run."""
        self._lock = lock
        self._sequences = SlowGroup(node, "sequences")
        self._drain: _Drain | None = None
        self._newest_start = -math.inf  # the arrival time of the last real goal that the controller was given
        self._node = node
        self._controller = controller
        self._frames = frames
        self._on_ended = on_ended
        self._last_resumed = last_resumed
        self._active: dict[bytes, _Active] = {}
        self._is_shutting_down = False
        self._servers = [
            ActionServer(
                node,
                action,
                name,
                self._execute,
                callback_group=self._sequences if action in _LONG_ACTIONS else None,
                handle_accepted_callback=partial(self._accept, name),
                cancel_callback=self._cancel,
                **SERVER_OPTIONS,
            )
            for name, action in MOVE_ACTIONS.items()
        ]

    def is_idle(self) -> bool:
        """Whether every goal has been answered."""
        return not self._active

    def stop(self, outcome: Outcome) -> Future:
        """End the goals that the controller's own stop cannot reach: unread ones, and those that wait for a frame.

        The future is done once the last of them has been read, and new goals run again.
        """
        for active in self._active.values():
            if active.is_pending():
                active.ended.set_result(outcome)
        if self._drain is None:
            self._drain = _Drain(outcome, time.monotonic() + _MAX_DRAIN_SECONDS, awaitable(self._node))
        self._drain.is_quiet = False
        return self._drain.done

    def check_drained(self, has_served_all: bool) -> None:
        """Call it each time that the executor has had its turn."""
        drain = self._drain
        if drain is None:
            return
        if self._sequences.thread.is_busy():
            drain.is_quiet = False
            drain.deadline = time.monotonic() + _MAX_DRAIN_SECONDS
        elif (drain.is_quiet and has_served_all) or time.monotonic() > drain.deadline:
            self._drain = None
            drain.done.set_result(None)
        else:
            drain.is_quiet = True

    def shut_down(self) -> None:
        """Let no goal wait for a frame from now on, since that would keep the process from ending."""
        self._is_shutting_down = True
        self.stop(SHUTTING_DOWN)

    def close(self) -> None:
        self._sequences.thread.close()

    def report(self, with_feedback: bool) -> None:
        """Answer the goals that have ended, and perhaps give the running one's feedback."""
        # While rclpy reads a long sequence, whatever else uses that server would have to wait for it.
        is_reading = self._sequences.thread.is_busy()
        actives = [active for active in self._active.values() if not (is_reading and active.action in _LONG_ACTIONS)]
        self._report_ended(actives)
        if not with_feedback:
            return
        for active in actives:
            if active.goal is not None and (active.goal.is_running or active.goal.is_paused):
                active.handle.publish_feedback(self._feedback(active.action, active.goal))

    def _report_ended(self, actives: list[_Active]) -> None:
        for active in actives:
            if active.goal is not None and active.goal.outcome is not None and not active.ended.done():
                self._on_ended(active.goal, active.handle.request.dry_run)
                active.ended.set_result(active.goal.outcome)

    def _accept(self, name: str, handle: ServerGoalHandle) -> None:
        action = MOVE_ACTIONS[name]
        arrival_time = self._sequences.arrival_time if action in _LONG_ACTIONS else time.monotonic()
        active = _Active(name, handle, action, arrival_time, awaitable(self._node))
        with self._lock:
            self._active[bytes(handle.goal_id.uuid)] = active
            if self._drain is not None:
                self._drain.is_quiet = False
                active.ended.set_result(self._drain.outcome)
        self._start(active)
        with self._lock:
            handle.execute()
            # Answer a goal that this one pushed out now. By the next tick, more may be due than a client keeps.
            self._report_ended(list(self._active.values()))

    def _start(self, active: _Active) -> None:
        """Give the goal to the controller, or refuse it, or try again when its frame has come."""
        try:
            if active.action is MoveSequence and active.handle.request.follow_resumed:
                self._follow_resumed(active)
                return
            moves = self._read_moves(active)
            with self._lock:
                self._hand_over(active, moves)
        except Error as error:
            with self._lock:
                self._refuse_or_wait(active, error)

    def _follow_resumed(self, active: _Active) -> None:
        request = active.handle.request
        if request.steps or request.dry_run:
            raise InputError("follow_resumed goes alone, without steps or dry_run")
        with self._lock:
            active.goal = self._last_resumed()
        if active.goal is None:
            raise InputError("no goal has been resumed; call the service resume first")

    def _read_moves(self, active: _Active) -> list[Move]:
        request = active.handle.request
        with self._frames.noting_stale() as active.warnings:
            if active.action is MoveSequence:
                return to_moves(request.steps, self._frames)
            return [to_move(active.name, request, self._frames)]

    def _hand_over(self, active: _Active, moves: list[Move]) -> None:
        if active.ended.done():
            return
        is_dry_run = active.handle.request.dry_run
        if not is_dry_run and active.arrival_time < self._newest_start:
            active.ended.set_result(_OVERTAKEN)
            return
        active.goal = self._controller.submit(moves, is_dry_run)
        if active.warnings:
            self._node.get_logger().warning(
                with_warnings(f"took a {active.name} goal", active.warnings), throttle_duration_sec=_LOG_SECONDS
            )
        if not is_dry_run:
            self._preempt_older_than(active)

    def _refuse_or_wait(self, active: _Active, error: Error) -> None:
        if active.ended.done():
            return
        if not isinstance(error, FrameAwaitedError):
            active.ended.set_result(Outcome(code_of(error), str(error)))
        elif self._is_shutting_down:
            active.ended.set_result(SHUTTING_DOWN)
        elif active.action in _LONG_ACTIONS:
            self._frames.wait_for(error.frame, partial(self._sequences.thread.submit, partial(self._start, active)))
        else:
            self._frames.wait_for(error.frame, partial(self._start, active))

    def _preempt_older_than(self, newer: _Active) -> None:
        """End the pending goals that came before this one. Otherwise they would start later, and take over from it."""
        self._newest_start = newer.arrival_time
        for active in self._active.values():
            is_older = active.arrival_time < newer.arrival_time
            if is_older and active.is_pending() and not active.handle.request.dry_run:
                active.ended.set_result(_OVERTAKEN)

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        with self._lock:
            active = self._active.get(bytes(handle.goal_id.uuid))
            if active is not None and active.goal is not None:
                active.goal.cancel()
            elif active is not None and active.is_pending():
                active.ended.set_result(Outcome(Code.CANCELED, "canceled"))
        return CancelResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        active = self._active[bytes(handle.goal_id.uuid)]
        code, message = await active.ended
        del self._active[bytes(handle.goal_id.uuid)]
        if code not in (Code.SUCCESS, Code.CANCELED, Code.PREEMPTED):
            self._node.get_logger().warning(f"a move failed: {message}", throttle_duration_sec=_LOG_SECONDS)
        result = conclude(handle, active.action, Outcome(code, with_warnings(message, active.warnings)))
        if active.goal is not None:
            result.duration = float(sum(active.goal.step_durations))
            if active.action is MoveSequence:
                result.step_durations = active.goal.step_durations
        return result

    def _feedback(self, action: Any, goal: MoveHandle) -> Any:
        feedback = action.Feedback(
            progress=goal.progress,
            time_remaining=goal.time_remaining,
            tcp_pose=to_stamped(self._controller.tool_pose),
        )
        feedback.tcp_pose.header.stamp = self._node.get_clock().now().to_msg()
        if action is MoveSequence:
            feedback.step = goal.step
        return feedback
