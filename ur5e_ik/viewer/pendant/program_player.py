"""Checking and running the program that is being edited."""

import re
from typing import Any

from ur5e_ik.control.verbs import Handle
from ur5e_ik.errors import Error
from ur5e_ik.motion.program import Program
from ur5e_ik.viewer.pendant.preview import Preview
from ur5e_ik.viewer.pendant.program_editor import ProgramEditor
from ur5e_ik.viewer.pendant.program_text import ProgramText
from ur5e_ik.viewer.pendant.session import Session, Tone
from ur5e_ik.viewer.pendant.target import Target

# How the controller begins a message about a step, such as "step 3 (move_l, line 12, round 1 of 2): ".
_STEP_IN_MESSAGE = re.compile(r"step \d+ \([^()]*?, line (\d+)([^()]*)\)")


class ProgramPlayer:
    """It sends the program as one goal, just as `ur5e_ik run` does."""

    def __init__(self, session: Session, editor: ProgramEditor, target: Target, preview: Preview) -> None:
        self._session = session
        self._editor = editor
        self._target = target
        self._preview = preview
        self._goal: Handle | None = None
        self._sent_text: ProgramText | None = None  # that was last checked or played
        self._played_text: ProgramText | None = None
        self._played: Program | None = None

    def is_running(self) -> bool:
        """Whether its goal lives, paused or not."""
        return self._session.is_watching(self._goal)

    def progress(self) -> float:
        """From 0 to 1."""
        return getattr(self._goal, "progress", 0.0)

    def running_step(self) -> int | None:
        """The index of the written step that runs. None if none does, or the program has been edited since."""
        if not self.is_running() or self._played is None or self._played_text is not self._editor.program:
            return None
        origins = self._played.origins
        _, _, line = origins[min(getattr(self._goal, "step", 0), len(origins) - 1)].rpartition("line ")
        return self._editor.program.step_at_line(int(line))

    def with_step_numbers(self, message: str) -> str:
        """The controller's message, with steps numbered as the page lists them: from 1, and a loop as one."""
        text = self._sent_text
        if text is None or text is not self._editor.program:
            return message
        return _STEP_IN_MESSAGE.sub(lambda found: f"step {text.step_at_line(int(found[1])) + 1}{found[2]}", message)

    def status_in_own_steps(self, message: str) -> str:
        """As `with_step_numbers`, for a status, which at other times may be of someone else's program."""
        return self.with_step_numbers(message) if self.is_running() else message

    def check(self) -> None:
        """Have the controller plan it all from where the arm stands, and the ghost play it."""
        self._session.require_standing_still()
        program = self._editor.parsed()
        self._sent_text = self._editor.program

        def report(result: Any) -> None:
            warnings = "".join(f" Look at {warning}." for warning in program.warnings)
            text = f"The program is sound, and takes {result.duration:.1f} s. Nothing has moved yet.{warnings}"
            self._session.tell(text, Tone.NEUTRAL if warnings else Tone.SUCCESS)
            self._preview.plan(program.moves, quietly=True)

        self._session.watch(self._session.arm.move_sequence(program.moves, dry_run=True, wait=False), report)
        self._session.tell("Checking…", Tone.NEUTRAL)

    def play(self) -> None:
        self._session.require_moving_allowed()
        self._played = self._editor.parsed()
        self._played_text = self._editor.program
        self._sent_text = self._editor.program
        self._watch(self._session.arm.move_sequence(self._played.moves, wait=False))

    def pause(self) -> None:
        if not self._session.arm.pause():
            raise Error("Nothing is running.")

    def resume(self) -> None:
        """After a pause, a stop or a fault."""
        self._session.require_moving_allowed()
        self._watch(self._session.arm.resume())

    def _watch(self, goal: Handle) -> None:
        self._target.clear()
        self._goal = goal
        self._session.watch(goal, lambda result: self._session.tell(f"Finished, in {result.duration:.1f} s."))
