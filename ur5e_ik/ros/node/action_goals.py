"""The goal of an action that moves the arm: how its request is read, and what its feedback and result say."""

from abc import ABC, abstractmethod
from typing import Any

from rclpy.node import Node

from ur5e_ik.action import MoveSequence
from ur5e_ik.control.goal_handles import MoveHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import InputError
from ur5e_ik.motion.moves import Move
from ur5e_ik.ros.convert import stamp_on, to_stamped
from ur5e_ik.ros.interfaces import MOVE_ACTIONS
from ur5e_ik.ros.node.frames import Frames
from ur5e_ik.ros.node.requests import to_move, to_moves
from ur5e_ik.status import Outcome


class ActionGoal(ABC):
    """An accepted goal of the action `name`. `move` is its handle once the controller has it."""

    def __init__(self, name: str, is_dry_run: bool = False) -> None:
        self.name = name
        self.is_dry_run = is_dry_run
        self.move: MoveHandle | None = None
        self.warnings: dict[str, str] = {}  # for its result, by what they are about

    def follows_resumed(self) -> bool:
        """Whether it has no moves, and stands for the goal that was last resumed. Raises InputError."""
        return False

    @abstractmethod
    def read_moves(self) -> list[Move]:
        """Raises an Error if the goal is refused. It may be called without the node's lock."""

    def watch(self) -> None:  # noqa: B027
        """Called on each tick, for a goal that asks more of its move than the controller does."""

    def give_up(self, outcome: Outcome) -> None:  # noqa: B027
        """Its move has been canceled or stopped. A goal that outlasts its move must end too."""

    def outcome(self) -> Outcome | None:
        """How it has ended, once the controller has had it."""
        return None if self.move is None else self.move.outcome

    @abstractmethod
    def feedback(self, move: MoveHandle) -> Any:
        """The action's feedback message."""

    @abstractmethod
    def result(self, outcome: Outcome) -> Any:
        """The action's result message."""


class MoveActionGoal(ActionGoal):
    """A goal of one of our own actions, which `MOVE_ACTIONS` names."""

    def __init__(self, name: str, node: Node, controller: HostedController, frames: Frames, request: Any) -> None:
        super().__init__(name, request.dry_run)
        self._action = MOVE_ACTIONS[name]
        self._clock = node.get_clock()
        self._controller = controller
        self._frames = frames
        self._request = request

    def follows_resumed(self) -> bool:
        request = self._request
        if self._action is not MoveSequence or not request.follow_resumed:
            return False
        if request.steps or request.dry_run:
            raise InputError("follow_resumed goes alone, without steps or dry_run")
        return True

    def read_moves(self) -> list[Move]:
        with self._frames.noting_stale() as self.warnings:
            if self._action is MoveSequence:
                return to_moves(self._request.steps, self._frames)
            return [to_move(self.name, self._request, self._frames)]

    def feedback(self, move: MoveHandle) -> Any:
        feedback = self._action.Feedback(
            progress=move.progress,
            time_remaining=move.time_remaining,
            tcp_pose=to_stamped(self._controller.tool_pose),
        )
        feedback.tcp_pose.header.stamp = stamp_on(self._clock)
        if self._action is MoveSequence:
            feedback.step = move.step
        return feedback

    def result(self, outcome: Outcome) -> Any:
        result = self._action.Result(error_code=int(outcome.code), message=outcome.message)
        if self.move is not None:
            self._fill(result, self.move)
        return result

    def _fill(self, result: Any, move: MoveHandle) -> None:
        result.duration = float(sum(move.step_durations))
        poses = [to_stamped(pose).pose for pose in move.contacts.values()]
        if self._action is MoveSequence:
            result.step_durations = move.step_durations
            result.contact_steps = list(move.contacts)
            result.contact_poses = poses
        elif poses:
            result.has_contact = True
            result.contact_pose = poses[0]
