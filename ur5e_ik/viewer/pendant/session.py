"""What all parts of one arm's pendant share: the arm, what was last seen of it, and what the user is being told."""

import time
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ur5e_ik.control.observation import Observation
from ur5e_ik.control.verbs import Handle
from ur5e_ik.errors import Code, Error, MoveError
from ur5e_ik.model.mounting import TCP, WORLD
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity
from ur5e_ik.viewer.pendant.taught_points import is_standing_still

if TYPE_CHECKING:
    from ur5e_ik.ros.client.client import Client

_SLOW_CHANGE_SECONDS = 30.0
_POLL_PERIOD = 0.1  # s
_NOTICE_RANGE = 0.005  # rad; a notice is out of date once a joint has moved so far


class Tone(Enum):
    """How a notice looks."""

    SUCCESS = "success"
    NEUTRAL = "neutral"
    REFUSAL = "refusal"


class Notice(NamedTuple):
    """What came of the user's last action."""

    tone: Tone
    text: str


class Question(NamedTuple):
    """An action that would lose something, and so waits for the user's consent. `consent` is its button's label."""

    text: str
    consent: str
    action: Callable[[], None]


class _Goal(NamedTuple):
    handle: Handle
    on_success: Callable[..., None]  # is given the result


class Session:
    """One thread uses it, but any may add to `stop_requests`. `cell` and `seen` exist once `look` has succeeded.

    Attributes:
        hand: The one that the controls are for. Empty is the main one, or the only one.
        frame: The one that poses are shown and taught in, and that the tool is jogged along.
        may_move: Whether the page may move the arm.
        stop_requests: How often Stop has been pressed.
        stops_before_action: What that count was when the user asked for what is being done now.
    """

    cell: Workcell
    seen: Observation

    def __init__(self, arm: "Client") -> None:
        self.arm = arm
        self.hand = ""
        self.frame = WORLD
        self.may_move = False
        self.stop_requests = 0
        self.stops_before_action = 0
        self.notice: Notice | None = None
        self.question: Question | None = None
        self._joints_at_notice: np.ndarray | None = None  # where the arm first stood still after it
        self._was_blocked = False  # at that time
        self._goals: list[_Goal] = []

    def look(self) -> None:
        """Read the arm's state, and take the results of goals that have ended."""
        ended = [goal for goal in self._goals if goal.handle.done()]
        cell = self.arm.workcell
        self.seen = self.arm.observe()  # it may time out, and the two must be of the same robot
        self._take(cell)
        for goal in ended:
            self._goals.remove(goal)
            self._report(goal)
        self._expire_notice()

    # The arm

    def tool_pose(self, q: np.ndarray | None = None) -> np.ndarray:
        """The 4x4 pose in `world` of the chosen hand's tool point, as it is or at the joints `q`."""
        robot = self.cell.hand(self.hand).robot if self.cell.hands else self.cell.robot
        return robot.fk(self.seen.joints if q is None else q)

    def frame_pose(self) -> np.ndarray:
        """The 4x4 pose in `world` of the chosen frame."""
        return self.tool_pose() if self.frame == TCP else self.cell.frame_pose(self.frame, self.seen.joints)

    def require_standing_still(self) -> None:
        self.require_controller()
        if not is_standing_still(self.seen):
            raise Error("The arm is moving. Try again once it stands still.")

    def require_controller(self) -> None:
        if not self.arm.is_connected:
            raise Error("There is no controller.")

    def require_moving_allowed(self) -> None:
        """Call it before anything that moves the arm or its gripper."""
        if self.stop_requests != self.stops_before_action:
            raise MoveError(Code.STOPPED, "Stopped.")
        self.require_controller()
        if not self.may_move:
            raise Error("Moving is off. See that the robot's surroundings are clear, and tick Allow moving.")

    def configure(self, values: dict) -> None:
        """Set the controller's parameters."""
        self.require_controller()
        before = self.arm.workcell
        try:
            self.arm.configure(values)
        except TimeoutError:  # a large mesh takes the controller longer to read than the client waits for an answer
            deadline = time.monotonic() + _SLOW_CHANGE_SECONDS
            while self.arm.workcell is before:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_PERIOD)
        self._take(self.arm.workcell)

    def _take(self, cell: Workcell) -> None:
        self.cell = cell
        if self.hand not in cell.hands:
            self.hand = ""
        if self.frame not in cell.settings.frames and self.frame not in cell.multibody.links:
            self.frame = WORLD

    # Goals

    def watch(self, handle: Handle, success: str | Callable[..., None]) -> None:
        """Report the goal's end. `success` is what to say if it succeeds, or a function that is given its result."""
        on_success = (lambda _: self.tell(success)) if isinstance(success, str) else success
        self._goals.append(_Goal(handle, on_success))

    def is_watching(self, handle: Handle | None) -> bool:
        """Whether this goal's end is yet to be reported."""
        return any(goal.handle is handle for goal in self._goals)

    def forget_goals(self) -> list[Handle]:
        """Stop watching, and return the goals that were watched."""
        handles = [goal.handle for goal in self._goals]
        self._goals = []
        return handles

    def _report(self, goal: _Goal) -> None:
        try:
            goal.on_success(goal.handle.wait())
        except Error as error:
            self.refuse(error)

    # Words for the user

    def tell(self, text: str, tone: Tone = Tone.SUCCESS) -> None:
        self.notice = Notice(tone, text)
        self._joints_at_notice = None

    def refuse(self, error: Error) -> None:
        """Tell why something was not done. A goal that the user stopped or replaced is no failure."""
        code = error.code if isinstance(error, MoveError) else None
        if code in (Code.STOPPED, Code.CANCELED):
            self.tell("Stopped.", Tone.NEUTRAL)
        elif code != Code.PREEMPTED:
            self.tell(str(error), Tone.REFUSAL)

    def ask(self, text: str, consent: str, action: Callable[[], None]) -> None:
        self.question = Question(text, consent, action)

    def _expire_notice(self) -> None:
        """A notice is of one moment. It goes when the arm moves on, whoever moves it."""
        if self.notice is None:
            return
        if self._joints_at_notice is None:
            if is_standing_still(self.seen):
                self._joints_at_notice = self.seen.joints
                self._was_blocked = self.seen.status.state == Activity.BLOCKED
            return
        has_moved = np.abs(self.seen.joints - self._joints_at_notice).max() > _NOTICE_RANGE
        is_newly_blocked = self.seen.status.state == Activity.BLOCKED and not self._was_blocked
        if has_moved or (is_newly_blocked and self.notice.tone != Tone.REFUSAL):
            self.notice = None
