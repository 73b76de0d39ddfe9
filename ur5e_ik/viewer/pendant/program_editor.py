"""Teaching points, ordering steps, and the program's file."""

import contextlib
import os
import shlex
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ur5e_ik.errors import ConfigError, Error
from ur5e_ik.formats.atomic_write import write_atomically
from ur5e_ik.formats.files import MAX_YAML, read_text
from ur5e_ik.motion.points import Point
from ur5e_ik.motion.program import Program, parse_program
from ur5e_ik.motion.written_steps import ORIENTATIONS
from ur5e_ik.numerics.poses import from_position_orientation
from ur5e_ik.viewer.pendant.folder import Folder
from ur5e_ik.viewer.pendant.names import checked_name
from ur5e_ik.viewer.pendant.program_text import EMPTY, ProgramText
from ur5e_ik.viewer.pendant.session import Session, Tone
from ur5e_ik.viewer.pendant.step_forms import StepForm
from ur5e_ik.viewer.pendant.target import Target
from ur5e_ik.viewer.pendant.taught_points import point_in_frame

_UNNAMED = "the program"
_NEW_FILE = "program.yaml"
_MAX_UNDONE = 100


class ProgramEditor:
    """Unsaved work is also kept in a hidden file of the folder, from which the next pendant takes it up.

    Attributes:
        file: The one that the program was last opened from or saved to, if any.
        file_name: What the page offers to save it as.
        point: The name of the chosen point, or empty.
        step: The index of the chosen step, or -1. A new one goes after it.
    """

    def __init__(self, session: Session, target: Target, folder: Folder, namespace: str) -> None:
        self.file: Path | None = None
        self.file_name = _NEW_FILE
        self.form = StepForm()
        self.point = ""
        self.step = -1
        self._session = session
        self._target = target
        self._folder = folder
        self._draft_file = folder.path / f".unsaved_program{namespace.replace('/', '.').rstrip('.')}.yaml"
        self._saved_text = EMPTY
        self._undoing: deque[ProgramText] = deque(maxlen=_MAX_UNDONE)
        self.program = ProgramText(EMPTY, folder.path / _UNNAMED)
        with contextlib.suppress(ConfigError):  # there is no draft
            self._show(ProgramText(read_text(self._draft_file, ConfigError, MAX_YAML), folder.path / _UNNAMED))

    def is_saved(self) -> bool:
        return self.program.text == self._saved_text

    def can_undo(self) -> bool:
        return bool(self._undoing)

    def parsed(self) -> Program:
        """Its steps, with the loops unrolled. Raises ConfigError."""
        if not self.program.steps:
            raise Error("The program has no steps yet. Teach a point, and add a move to it.")
        return parse_program(self.program.text, self.file or self._folder.path / _UNNAMED, self._session.cell)

    # Points

    def teach(self, name: str = "", *, as_joints: bool = False, at_ghost: bool = False) -> None:
        """Store where the arm stands, or the ghost: as joints, or else as the tool's pose in the chosen frame."""
        name = checked_name(name, "point", self.program.points)
        store = partial(self._store_point, name, self._new_point(as_joints, at_ghost))
        if name in self.program.points:
            self._session.ask(f"There is a point '{name}' already.", "Replace it", store)
        else:
            store()

    def delete_point(self) -> None:
        self._chosen_point()
        users = self.program.steps_using(self.point)
        if users:
            raise Error(f"Step {users[0] + 1} goes to '{self.point}'. Delete that step first.")
        self._change(self.program.with_point(self.point, None))

    def show_point(self) -> None:
        """Make the chosen point the target."""
        point = self._chosen_point()
        if "joints" in point:
            self._target.show_joints("As it was taught", self._joints_of(point))
        else:
            self._target.show(self.pose_of(point))

    def go_to_point(self) -> None:
        self._session.require_moving_allowed()
        self.show_point()
        self._target.move(linear=False)

    def pose_of(self, point: Point) -> np.ndarray:
        """4x4 in `world`. A position alone has the tool's orientation. Raises Error if its frame is unknown."""
        session = self._session
        if "joints" in point:
            return session.tool_pose(self._joints_of(point))
        orientation = {name: point[name] for name in ORIENTATIONS if name in point}
        frame = session.cell.frame_pose(point.get("frame", ""), session.seen.joints)
        pose = frame @ from_position_orientation(point["position"], **orientation)
        if not orientation:
            pose[:3, :3] = session.tool_pose()[:3, :3]
        return pose

    def _joints_of(self, point: Point) -> np.ndarray:
        count = len(self._session.seen.joints)
        if len(point["joints"]) != count:
            raise Error(f"The point has {len(point['joints'])} joints, and this robot has {count}.")
        return np.array(point["joints"])

    def _new_point(self, as_joints: bool, at_ghost: bool) -> Point:
        session = self._session
        if not at_ghost:
            session.require_standing_still()
            joints = session.seen.joints
        elif self._target.solution is None:
            raise Error("There is no ghost. Turn Follow off, and drag the handle to a place within reach.")
        else:
            joints = self._target.solution.joints
        if as_joints:
            return {"joints": joints.tolist()}
        return point_in_frame(session.tool_pose(joints), session.frame, session.frame_pose(), session.cell.multibody)

    def _store_point(self, name: str, point: Point) -> None:
        self._change(self.program.with_point(name, point))
        self.point = name
        self._session.tell(f"Taught '{name}'.")

    def _chosen_point(self) -> Point:
        if not self.point:
            raise Error("There is no point yet. Teach one first.")
        return self.program.points[self.point]

    # Steps

    def add_step(self) -> None:
        """That of the `form`."""
        is_joints = "joints" in self.program.points.get(self.point, ())
        kind, fields = self.form.written(self.point, "" if is_joints else self._session.hand, self.program.degrees)
        if is_joints and kind in ("move_l", "move_c"):
            raise Error(f"'{self.point}' was taught as joints, and only a MoveJ can go to those.")
        index = self.step + 1
        self._change(self.program.with_step(index, kind, fields))
        self.step = index

    def delete_step(self) -> None:
        if self.step >= 0:
            self._change(self.program.without_step(self.step))

    def move_step(self, places: int) -> None:
        """Move the chosen step down the list, or for a negative number up."""
        index = self.step + places
        if self.step >= 0 and 0 <= index < len(self.program.steps):
            self._change(self.program.with_step_moved(self.step, index))
            self.step = index

    def undo(self) -> None:
        if self._undoing:
            self._show(self._undoing.pop())
            self._keep_draft()

    # The file

    def new(self) -> None:
        self._unless_work_is_lost(partial(self._start, EMPTY, None))

    def open(self, name: str) -> None:
        file = self._folder.yaml_file(name)
        text = read_text(file, ConfigError, MAX_YAML)
        ProgramText(text, file)  # so that nobody is asked to give up work for a file that does not open
        self._unless_work_is_lost(partial(self._start, text, file))

    def save(self, name: str) -> None:
        """It asks before it replaces anything but the program's own file, as that was opened or last saved."""
        file = self._folder.yaml_file(name)
        if not os.path.lexists(file):
            self._write(file)
        elif file != self.file:
            self._session.ask(f"{file.name} exists already.", "Overwrite it", partial(self._write, file))
        elif read_text(file, ConfigError, MAX_YAML) != self._saved_text:
            text = f"{file.name} has been changed outside the pendant."
            self._session.ask(text, "Overwrite it", partial(self._write, file))
        else:
            self._write(file)

    def _write(self, file: Path) -> None:
        write_atomically(file, self.program.text.encode(), ConfigError)
        self.file = file
        self._saved_text = self.program.text
        self._keep_draft()
        command = f"ur5e_ik run {shlex.quote(str(file))}"
        self._session.tell(f"Saved. Run it by: {command}" if self.program.steps else f"Saved {file}")

    def _unless_work_is_lost(self, action: Callable[[], None]) -> None:
        if self.is_saved():
            action()
        else:
            self._session.ask("The program has changes that are not saved.", "Discard them", action)

    def _start(self, text: str, file: Path | None) -> None:
        self._show(ProgramText(text, file or self._folder.path / _UNNAMED))
        self.file = file
        self.file_name = _NEW_FILE if file is None else file.name
        self.step = len(self.program.steps) - 1
        self._saved_text = text
        self._undoing.clear()
        self._keep_draft()
        if file is not None:
            self._session.tell(f"Opened {file.name}.")

    def _change(self, program: ProgramText) -> None:
        self._undoing.append(self.program)
        self._show(program)
        self._keep_draft()

    def _show(self, program: ProgramText) -> None:
        self.program = program
        last = len(program.steps) - 1
        self.step = min(self.step, last) if self.step >= 0 else last
        if self.point not in program.points:
            self.point = next(iter(program.points), "")

    def _keep_draft(self) -> None:
        try:
            if self.is_saved():
                self._draft_file.unlink(missing_ok=True)
            else:
                write_atomically(self._draft_file, self.program.text.encode(), ConfigError)
        except (ConfigError, OSError):
            self._session.tell(f"{self._folder.path} cannot be written, so nothing can be saved.", Tone.REFUSAL)
