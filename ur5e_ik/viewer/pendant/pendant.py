"""`Pendant`: all that the page can do with one arm."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ur5e_ik.errors import Error
from ur5e_ik.planning.plan_runner import PlanRunner
from ur5e_ik.status import Activity, Reason
from ur5e_ik.viewer.pendant.blame import blamed_in
from ur5e_ik.viewer.pendant.cell_setup import CellSetup
from ur5e_ik.viewer.pendant.folder import Folder
from ur5e_ik.viewer.pendant.jog import Jog
from ur5e_ik.viewer.pendant.obstacle_editor import ObstacleEditor
from ur5e_ik.viewer.pendant.preview import Preview
from ur5e_ik.viewer.pendant.program_editor import ProgramEditor
from ur5e_ik.viewer.pendant.program_player import ProgramPlayer
from ur5e_ik.viewer.pendant.session import Session, Tone
from ur5e_ik.viewer.pendant.solutions import Solution
from ur5e_ik.viewer.pendant.target import Target

if TYPE_CHECKING:
    from ur5e_ik.ros.client.client import Client

NO_CONTROLLER = "no controller"
_HOLDING_REASONS = (Reason.KEEP_OUT, Reason.JOINT_LIMIT, Reason.SINGULARITY)


class Headline(NamedTuple):
    """The controller's status, or what stands for it while there is none."""

    state: str
    reason: str
    message: str


_NOT_YET = Headline(NO_CONTROLLER, Reason.NONE, "Start one with: ur5e_ik controller")
_GONE = Headline(NO_CONTROLLER, Reason.NONE, "The controller is gone. The picture shows where the arm last was.")


class _Request(NamedTuple):
    action: Callable[[], object]
    stops_before: int  # how often Stop had been pressed when it was made
    is_quiet: bool


def _run_on_new_thread(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name="ur5e_ik stop", daemon=True).start()


class Pendant:
    """Any thread may call `submit`, `stop` and `forbid_moving`. One calls `update` over and over, and uses the rest.

    Attributes:
        has_arm: Whether the session's `cell` and `seen` exist, however old they are.
        is_live: Whether they are up to date.
    """

    def __init__(
        self,
        arm: "Client",
        folder: Folder,
        plan_runner: PlanRunner,
        namespace: str = "",
        clock: Callable[[], float] = time.monotonic,
        run_aside: Callable[[Callable[[], None]], object] = _run_on_new_thread,
    ) -> None:
        """`clock` gives the time in s, and `run_aside` calls a function without waiting for it."""
        self._run_aside = run_aside
        self.folder = folder
        self.session = Session(arm)
        self.preview = Preview(self.session, plan_runner, clock)
        self.target = Target(self.session, self.preview)
        self.jog = Jog(self.session, self.target, clock)
        self.obstacles = ObstacleEditor(self.session, folder)
        self.setup = CellSetup(self.session, self.target, folder, namespace)
        self.editor = ProgramEditor(self.session, self.target, folder, namespace)
        self.player = ProgramPlayer(self.session, self.editor, self.target, self.preview)
        self.headline = _NOT_YET
        self.has_arm = False
        self.is_live = False
        self._is_new_controller = True
        self._requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._stops_handled = 0

    def submit(self, action: Callable[[], object], *, quietly: bool = False) -> None:
        """Have the next update do this. Unless `quietly`, it takes the place of the last notice and question."""
        self._requests.put(_Request(action, self.session.stop_requests, quietly))

    def stop(self) -> None:
        """Brake the arm, whatever is known of it, and whatever `update` is busy with. It returns at once."""
        self.session.stop_requests += 1
        self.jog.halt()
        self._run_aside(self._stop_quietly)

    def update(self) -> None:
        """Look at the arm, and do what the user has asked for."""
        self._finish_stop()
        self._look()
        for _ in range(self._requests.qsize()):
            request = self._requests.get()
            self._finish_stop()
            self._serve(request)
        if self.is_live:
            self.session.stops_before_action = self._stops_handled
            for part in (self.jog, self.target, self.preview):
                self._attempt(part.update)
        else:
            self.jog.halt()

    def close(self) -> None:
        """Cancel the pendant's own goals, since its Stop button is about to go."""
        for goal in self.session.forget_goals():
            if self.session.arm.is_connected:
                with contextlib.suppress(Error):
                    goal.cancel()

    # What the user does, besides using the parts

    def allow_moving(self, is_allowed: bool) -> None:
        """Taking it away stops the arm."""
        self.target.interrupt()  # one that the arm has followed until now
        self.session.may_move = is_allowed
        self.target.interrupt()  # one that was only shown, and would be followed from now
        if not is_allowed:
            self.stop()

    def forbid_moving(self) -> None:
        """Stop at once, whatever `update` is busy with, and have it turn moving off."""
        self.stop()
        self.submit(lambda: self.allow_moving(False))

    def open_page(self) -> None:
        """A page has opened, and must find a robot's moving off: after a reload, the old one may not have left yet."""
        self._turn_robots_moving_off()

    def close_page(self, *, is_last: bool) -> None:
        """A page has gone away."""
        self.target.release()
        if is_last:
            self._turn_robots_moving_off()

    def choose_hand(self, name: str) -> None:
        self.jog.halt()
        self.target.drop()
        self.session.hand = name

    def set_speed_override(self, percent: float) -> None:
        """Raising it sets off an arm that it holds, so that needs moving to be allowed."""
        is_held = self.headline.state == Activity.PAUSED and self.session.cell.settings.speed_override == 0.0
        if is_held and percent > 0.0:
            self.session.require_moving_allowed()
        self.session.configure({"speed_override": float(percent)})

    def grip(self, width: str | float) -> None:
        """Open or close the gripper, or set it to a width in m."""
        self.session.require_moving_allowed()

        def report(result: Any) -> None:
            self.session.tell("The gripper holds something." if result.holding else "The gripper has arrived.")

        self.session.watch(self.session.arm.gripper(width, wait=False), report)

    def zero_force(self) -> None:
        self.session.arm.zero_wrench()
        self.session.tell("The force sensor is zeroed.")

    def answer(self, *, consents: bool) -> None:
        """Submit it quietly, or the question is gone first."""
        question = self.session.question
        self.session.question = None
        if question is not None and consents:
            question.action()

    # What the page shows

    def ghost_joints(self) -> np.ndarray | None:
        """Where to draw the ghost, if anywhere."""
        playing = self.preview.ghost_joints()
        shown = self._shown_solution()
        return playing if playing is not None or shown is None else shown.joints

    def blame(self) -> tuple[set[str], set[str]]:
        """The names of what holds the arm back, and of what the ghost or a refused move would hit."""
        cell = self.session.cell
        notice = self.session.notice
        shown = self._shown_solution()
        holding = self.headline.message if self.headline.reason in _HOLDING_REASONS else ""
        foreseen = "" if shown is None else shown.violation
        if notice is not None and notice.tone == Tone.REFUSAL:
            foreseen += f" {notice.text}"
        return blamed_in(holding, cell), blamed_in(foreseen, cell)

    def _shown_solution(self) -> Solution | None:
        """An arm that follows the handle needs a ghost only to show where a MoveJ would get it."""
        solution = self.target.solution
        if solution is None or not self.target.follows:
            return solution
        return None if solution.violation or self.headline.state == Activity.TRACKING else solution

    # The update

    def _turn_robots_moving_off(self) -> None:
        """Unlike `allow_moving`, it lets a program play on."""
        if self.session.cell.settings.has_robot():
            self.target.interrupt()
            self.session.may_move = False

    def _stop_quietly(self) -> None:
        with contextlib.suppress(Error, RuntimeError):  # `update` tries again, and reports
            self.session.arm.stop()

    def _finish_stop(self) -> None:
        """Stop once more, since a command may have been on its way when the button was pressed."""
        requests = self.session.stop_requests
        if requests == self._stops_handled:
            return
        self._stops_handled = requests
        self.jog.halt()
        self.target.interrupt()
        try:
            self.session.arm.stop()
            self.session.tell("Stopped.", Tone.NEUTRAL)
        except Error:
            self.session.tell("Stop did not reach the controller. Use the robot's own stop button.", Tone.REFUSAL)

    def _look(self) -> None:
        arm = self.session.arm
        self.is_live = False
        if not arm.is_connected:
            self._lose_controller()
            return
        try:
            status = arm.status
            self.headline = Headline(status.state, status.reason, status.message)
            self.session.look()
        except TimeoutError:  # the status says why the arm's joints are not known
            return
        except Error as error:
            self.session.refuse(error)
            return
        self.has_arm = True
        self.is_live = True
        if self._is_new_controller:
            self._is_new_controller = False
            self.session.may_move = not self.session.cell.settings.has_robot()
            self.target.follow_by_default(self.session.may_move)

    def _lose_controller(self) -> None:
        if self.headline.state == NO_CONTROLLER:
            return
        self.headline = _GONE
        self._is_new_controller = True
        self.session.may_move = False
        self.session.notice = None
        self.session.forget_goals()
        self.obstacles.forget_changes()
        self.target.clear()

    def _serve(self, request: _Request) -> None:
        session = self.session
        session.stops_before_action = request.stops_before
        if not request.is_quiet:
            session.notice = None
            session.question = None
        if not self.has_arm:  # what is asked is dropped, so that it cannot surprise later
            if not request.is_quiet:
                session.tell("Nothing is known of the arm yet.", Tone.REFUSAL)
            return
        self._attempt(request.action)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Error as error:
            self.session.refuse(error)
