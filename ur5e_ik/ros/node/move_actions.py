"""The actions that move the arm: the order in which their goals take effect, and how stops and a shutdown end them."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.action import MovePath, MoveSequence
from ur5e_ik.control.goal_handles import MoveHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Code, Error, InputError
from ur5e_ik.motion.moves import Move
from ur5e_ik.ros.goal_endings import finish
from ur5e_ik.ros.interfaces import MOVE_ACTIONS
from ur5e_ik.ros.node.action_goals import ActionGoal, MoveActionGoal
from ur5e_ik.ros.node.frames import FrameAwaitedError, Frames, with_warnings
from ur5e_ik.ros.node.requests import code_of
from ur5e_ik.ros.node.robot_start import RobotStart
from ur5e_ik.ros.node.slow_requests import SlowGroup, awaitable
from ur5e_ik.ros.node.stop_drain import StopDrain
from ur5e_ik.ros.node.trajectory_action import TRAJECTORY_ACTION, TrajectoryAction, trajectory_action_type
from ur5e_ik.status import CANCELED, SHUTTING_DOWN, Outcome

_LOG_SECONDS = 0.5  # between two warnings of a kind
_LONG_ACTIONS = (MoveSequence, MovePath)  # whose goals may take long to read
_OVERTAKEN = Outcome(Code.PREEMPTED, "a newer goal came before it could start")


@dataclass
class _Active:
    """A goal that has not been answered. The controller has it once `goal.move` is set."""

    goal: ActionGoal
    handle: ServerGoalHandle
    is_long: bool  # whether its action is served on the other thread
    arrival_time: float  # on the monotonic clock
    ended: Future  # of its Outcome

    def is_pending(self) -> bool:
        """Whether it is still being read, or waits for a frame or for the robot."""
        return self.goal.move is None and not self.ended.done()


class MoveActions:
    """Serves the move actions. Those whose goals may be long, such as sequences, run on another thread."""

    def __init__(
        self,
        node: Node,
        controller: HostedController,
        frames: Frames,
        lock: threading.RLock,
        drain: StopDrain,
        on_ended: Callable[[MoveHandle, bool], None],
        last_resumed: Callable[[], MoveHandle | None],
    ) -> None:
        """`on_ended` is told of each goal that the controller ends, and whether it was a dry run."""
        self._lock = lock
        self._sequences = SlowGroup(node, "sequences")
        self._drain = drain
        self._robot_start = RobotStart(controller)
        self._newest_start = -math.inf  # the arrival time of the last real goal that the controller was given
        self._node = node
        self._controller = controller
        self._frames = frames
        self._on_ended = on_ended
        self._last_resumed = last_resumed
        self._active: dict[bytes, _Active] = {}
        # Our own actions accept every goal, because a rejected one could not say why.
        self._servers = [
            self._serve(action, name, partial(MoveActionGoal, name, node, controller, frames), action in _LONG_ACTIONS)
            for name, action in MOVE_ACTIONS.items()
        ]
        action = trajectory_action_type()
        if action is not None:
            trajectories = TrajectoryAction(node, controller, lock)
            self._servers.append(
                self._serve(action, TRAJECTORY_ACTION, trajectories.admitted, True, goal_callback=trajectories.admit)
            )

    def is_idle(self) -> bool:
        """Whether every goal has been answered."""
        return not self._active

    def stop(self, outcome: Outcome) -> None:
        """End the goals that the controller's own stop cannot reach: those that it has not been given yet."""
        for active in self._active.values():
            if active.is_pending():
                active.ended.set_result(outcome)
            else:
                active.goal.give_up(outcome)

    def after_serving(self) -> None:
        """Call it each time that the executor has had its turn."""
        self._robot_start.check()

    def close(self) -> None:
        self._sequences.thread.close()

    def report(self, with_feedback: bool) -> None:
        """Call it on each tick. Answers the goals that have ended, and perhaps gives the running one's feedback."""
        for active in self._active.values():
            active.goal.watch()
        # While rclpy reads a long sequence, whatever else uses that server would have to wait for it.
        is_reading = self._sequences.thread.is_busy()
        actives = [active for active in self._active.values() if not (is_reading and active.is_long)]
        self._report_ended(actives)
        if not with_feedback:
            return
        for active in actives:
            move = active.goal.move
            if move is not None and (move.is_running or move.is_paused):
                active.handle.publish_feedback(active.goal.feedback(move))

    def _serve(
        self, action: Any, name: str, make_goal: Callable[[Any], ActionGoal], is_long: bool, **options: Any
    ) -> ActionServer:
        """`make_goal` is given the request of each goal that has been accepted."""
        return self._drain.serve(
            action,
            name,
            self._execute,
            callback_group=self._sequences if is_long else None,
            handle_accepted_callback=partial(self._accept, make_goal, is_long),
            cancel_callback=self._cancel,
            **options,
        )

    def _report_ended(self, actives: list[_Active]) -> None:
        for active in actives:
            outcome = active.goal.outcome()
            if active.goal.move is not None and outcome is not None and not active.ended.done():
                self._on_ended(active.goal.move, active.goal.is_dry_run)
                active.ended.set_result(outcome)

    def _accept(self, make_goal: Callable[[Any], ActionGoal], is_long: bool, handle: ServerGoalHandle) -> None:
        arrival_time = self._sequences.arrival_time if is_long else time.monotonic()
        active = _Active(make_goal(handle.request), handle, is_long, arrival_time, awaitable(self._node))
        with self._lock:
            self._active[bytes(handle.goal_id.uuid)] = active
            stopped = self._drain.outcome()
            if stopped is not None:
                active.ended.set_result(stopped)
        if stopped is None:
            self._start(active)
        with self._lock:
            handle.execute()
            # Answer a goal that this one pushed out now. By the next tick, more may be due than a client keeps.
            self._report_ended(list(self._active.values()))

    def _start(self, active: _Active) -> None:
        """Give the goal to the controller, or refuse it, or try again when its frame or the robot has come."""
        try:
            if active.goal.follows_resumed():
                self._follow_resumed(active.goal)
                return
            moves = active.goal.read_moves()
            with self._lock:
                self._hand_over(active, moves)
        except Error as error:
            with self._lock:
                self._refuse_or_wait(active, error)

    def _follow_resumed(self, goal: ActionGoal) -> None:
        with self._lock:
            goal.move = self._last_resumed()
        if goal.move is None:
            raise InputError("no goal has been resumed; call the service resume first")

    def _hand_over(self, active: _Active, moves: list[Move]) -> None:
        if active.ended.done():
            return
        goal = active.goal
        if not goal.is_dry_run and active.arrival_time < self._newest_start:
            active.ended.set_result(_OVERTAKEN)
            return
        goal.move = self._controller.submit(moves, goal.is_dry_run)
        if goal.warnings:
            self._node.get_logger().warning(
                with_warnings(f"took a {goal.name} goal", goal.warnings), throttle_duration_sec=_LOG_SECONDS
            )
        if not goal.is_dry_run:
            self._preempt_older_than(active)

    def _refuse_or_wait(self, active: _Active, error: Error) -> None:
        if active.ended.done():
            return
        start_again: Callable[[], object] = partial(self._start, active)
        if active.is_long:
            start_again = partial(self._sequences.thread.submit, start_again)
        if self._controller.health.is_shutting_down:  # a goal that waited would keep the process from ending
            active.ended.set_result(SHUTTING_DOWN)
        elif isinstance(error, FrameAwaitedError):
            self._frames.wait_for(error.frame, start_again)
        elif code_of(error) == Code.ROBOT_FAULT and self._robot_start.is_awaited(active.arrival_time):
            self._robot_start.wait(active.arrival_time, start_again)
        else:
            active.ended.set_result(Outcome(code_of(error), str(error)))

    def _preempt_older_than(self, newer: _Active) -> None:
        """End the pending goals that came before this one. Otherwise they would start later, and take over from it."""
        self._newest_start = newer.arrival_time
        for active in self._active.values():
            is_older = active.arrival_time < newer.arrival_time
            if is_older and active.is_pending() and not active.goal.is_dry_run:
                active.ended.set_result(_OVERTAKEN)

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        with self._lock:
            active = self._active.get(bytes(handle.goal_id.uuid))
            if active is not None and active.goal.move is not None:
                active.goal.move.cancel()
                active.goal.give_up(CANCELED)
            elif active is not None and active.is_pending():
                active.ended.set_result(CANCELED)
        return CancelResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        active = self._active[bytes(handle.goal_id.uuid)]
        code, message = await active.ended
        del self._active[bytes(handle.goal_id.uuid)]
        if code not in (Code.SUCCESS, Code.CANCELED, Code.PREEMPTED):
            self._node.get_logger().warning(f"a move failed: {message}", throttle_duration_sec=_LOG_SECONDS)
        finish(handle, code)
        return active.goal.result(Outcome(code, with_warnings(message, active.goal.warnings)))
