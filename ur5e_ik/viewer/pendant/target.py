"""The target: where the user has dragged the tool's handle, and the moves that go there."""

from functools import partial

import numpy as np

from ur5e_ik.control.verbs import Handle, start_move
from ur5e_ik.errors import Error
from ur5e_ik.motion.moves import Move, MoveJ, MoveL, State
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.status import Activity, Reason
from ur5e_ik.viewer.pendant.preview import Preview
from ur5e_ik.viewer.pendant.session import Session
from ur5e_ik.viewer.pendant.solutions import Solution, solution_at, solutions_for

_SAME_POSITION = 0.0005  # m
_SAME_ORIENTATION = 0.002  # rad
_SAME_JOINTS = 0.01  # rad
_BUSY = (Activity.PLANNING, Activity.MOVING)  # in which the controller drops setpoints


class Target:
    """With Follow on, the target is the arm's setpoint too. With it off, only the ghost goes there.

    Attributes:
        pose: 4x4 in `world`. None while the handle sits on the tool.
        solutions: The postures that reach it, the best first.
        is_held: Whether the user has hold of the handle.
    """

    def __init__(self, session: Session, preview: Preview) -> None:
        self.pose: np.ndarray | None = None
        self.solutions: list[Solution] = []
        self.is_held = False
        self._session = session
        self._preview = preview
        self._wants_following = False
        self._chosen_name = ""  # of the solution that the user has picked, if any
        self._grabbed_at: np.ndarray | None = None  # the handle's pose, during a drag that counts
        self._has_been_dragged = False  # since it was grabbed
        self._solved_in: object = None  # the keep-outs that `solutions` were checked against
        self._move: Handle | None = None
        self._stop_count: int | None = None  # the arm's, when it was last known to be heading for the target

    @property
    def follows(self) -> bool:
        return self._wants_following and self._session.may_move

    @property
    def solution(self) -> Solution | None:
        """The one that the ghost shows, and a MoveJ goes to."""
        chosen = [each for each in self.solutions if each.name == self._chosen_name]
        return next(iter(chosen or self.solutions), None)

    def handle_pose(self) -> np.ndarray:
        return self._session.tool_pose() if self.pose is None else self.pose

    def set_following(self, follows: bool) -> None:
        """Following starts with the handle on the tool, so that a touch cannot send the arm far."""
        if follows:
            self._session.require_moving_allowed()
            self.clear()
        else:
            self._release_setpoint()
        self._wants_following = follows

    def follow_by_default(self, follows: bool) -> None:
        self._wants_following = follows
        self.clear()

    def clear(self) -> None:
        """Put the handle back on the tool. What is left of a drag is ignored."""
        self.pose = None
        self.solutions = []
        self._chosen_name = ""
        self._grabbed_at = None
        self._preview.clear()

    def drop(self) -> None:
        """As `clear`, and an arm that is following brakes."""
        self._release_setpoint()
        self.clear()

    def interrupt(self) -> None:
        """Something else has the arm now. A target that was only shown stays, for the next move."""
        if self.follows:
            self.clear()

    # The handle

    def grab(self) -> None:
        self.is_held = True
        self._grabbed_at = self.handle_pose()
        self._has_been_dragged = False

    def drag(self, pose: np.ndarray) -> None:
        """The held handle is at this 4x4 pose. A click is no drag."""
        if self._grabbed_at is None or (not self._has_been_dragged and _is_same(pose, self._grabbed_at)):
            return
        self._has_been_dragged = True
        if self.follows:
            self._session.require_moving_allowed()
            self._session.arm.set_pose(pose, hand=self._session.hand)
            self._stop_count = self._session.seen.stop_count
        self._place(pose)

    def release(self) -> None:
        self.is_held = False
        self._grabbed_at = None

    def show(self, pose: np.ndarray) -> None:
        """Put the ghost at a 4x4 pose, and leave the arm where it is."""
        self.set_following(False)
        self._place(pose)

    def show_joints(self, name: str, joints: np.ndarray) -> None:
        """Put the ghost into a posture, which gets this name among the solutions."""
        self.show(self._session.tool_pose(joints))
        others = [each for each in self.solutions if np.abs(each.joints - joints).max() > _SAME_JOINTS]
        self.solutions = [solution_at(self._session.cell, name, joints), *others]
        self._chosen_name = name

    def choose(self, name: str) -> None:
        """Pick one of the solutions."""
        self._chosen_name = name
        self._preview.clear()

    # Moves

    def preview(self, *, linear: bool) -> None:
        self._session.require_standing_still()
        self._preview.plan([self._move_there(linear)])

    def move(self, *, linear: bool) -> None:
        self._session.require_moving_allowed()
        self._move = start_move(self._session.arm, self._move_there(linear))
        self._session.watch(self._move, partial(self._arrive, self.pose))

    def move_home(self) -> None:
        """To the joints that the controller starts at."""
        self._session.require_moving_allowed()
        home = self._session.cell.initial_joints()
        self.interrupt()
        self._session.watch(self._session.arm.move_j(joints=home, plan_around=True, wait=False), "Arrived at home.")

    def update(self) -> None:
        stop_count = self._session.seen.stop_count
        if self._move is not None:
            self._stop_count = stop_count
            if not self._session.is_watching(self._move):
                self._move = None
        if self.pose is None:
            return
        if self._solved_in is not self._session.cell.keep_outs:
            self.solutions = [solution_at(self._session.cell, each.name, each.joints) for each in self.solutions]
            self._solved_in = self._session.cell.keep_outs
        if self.follows and self._move is None:
            status = self._session.seen.status
            was_dropped = status.state in _BUSY or status.reason == Reason.ROBOT
            is_over = was_dropped or _is_same(self.pose, self._session.tool_pose())
            if (is_over and not self.is_held) or stop_count != self._stop_count:
                self.clear()

    def _release_setpoint(self) -> None:
        if self.follows and self.pose is not None and self._move is None:
            self._session.arm.clear_setpoint(hand=self._session.hand)

    def _place(self, pose: np.ndarray) -> None:
        session = self._session
        self.pose = pose
        self.solutions = solutions_for(session.cell, session.hand, pose, session.seen.commanded_joints)
        self._solved_in = session.cell.keep_outs
        self._preview.clear()

    def _move_there(self, linear: bool) -> Move:
        if self.pose is None:
            raise Error("There is no target yet. Drag the handle on the tool to where it should go.")
        if linear:
            return MoveL(self.pose, hand=self._session.hand)
        if self.solution is None:  # the controller says why, or gets as near as an arm of few joints can
            return MoveJ(self.pose, hand=self._session.hand, plan_around=True)
        joints = self.solution.joints
        if self._session.cell.hands:  # the other arms stay where they are now
            hand = self._session.cell.hand(self._session.hand)
            joints = hand.among(self._session.seen.commanded_joints, joints[hand.joints])
        return MoveJ(State(joints), plan_around=True)

    def _arrive(self, pose: np.ndarray | None, _: object) -> None:
        if self.pose is pose:  # or else the handle has been dragged on meanwhile
            self._session.tell("Arrived at the target.")
            self.clear()


def _is_same(pose: np.ndarray, other: np.ndarray) -> bool:
    distance, angle = pose_distance(pose, other)
    return distance < _SAME_POSITION and angle < _SAME_ORIENTATION
