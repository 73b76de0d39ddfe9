"""Choosing and describing tools, teaching frames, and saving the cell."""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.errors import Error, InputError
from ur5e_ik.scene.tools import tool_names
from ur5e_ik.settings import Settings, load_config
from ur5e_ik.settings.loading import NODE_NAME
from ur5e_ik.settings.saving import save_parameters
from ur5e_ik.viewer.pendant.folder import Folder
from ur5e_ik.viewer.pendant.names import checked_name
from ur5e_ik.viewer.pendant.session import Session, Tone
from ur5e_ik.viewer.pendant.target import Target

# What the tool point is put on, in turn, to teach a frame.
FRAME_POINTS = ("the origin", "a point along x", "a point towards y")
_FILE_PARAMETERS = ("urdf", "kinematics_file", "srdf", "roadmap", "keep_out_meshes")


class CellSetup:
    """`frame_points` are those of `FRAME_POINTS` that have been recorded so far, in m in `world`."""

    def __init__(self, session: Session, target: Target, folder: Folder, namespace: str) -> None:
        """`namespace` is the controller's, which picks its section of a file that is for several."""
        self.frame_points: list[np.ndarray] = []
        self._session = session
        self._target = target
        self._folder = folder
        self._namespace = "/" + namespace.strip("/")

    # Tools

    def use_tool(self, name: str) -> None:
        """An empty name is the tool of `tcp_offset`."""
        self._session.configure({"tool": name})
        self._target.clear()

    def add_tool(self, name: str, point: np.ndarray, diameter: float) -> None:
        """Describe a round tool from the flange to its `point`, in m in the flange's frame, and put it in use."""
        known = tool_names(self._session.cell.settings)
        name = checked_name(name, "tool", known)
        length = float(np.linalg.norm(point))
        radius = diameter / 2
        if "." in name:
            raise InputError("A tool's name may not have a dot.")
        if not 0.0 < diameter < length:
            raise InputError("The tool point must be further from the flange than the tool is thick.")
        # The capsule's round ends touch the flange and the tool point.
        ends = np.outer([radius, length - radius], point / length)
        values = {f"tools.{name}.point": point.tolist(), f"tools.{name}.shape": [*ends.ravel().tolist(), radius]}

        def describe() -> None:
            self._session.configure({**values, "tool": name})
            self._target.clear()
            self._session.tell(f"The tool '{name}' is in use.")

        if name in known:
            self._session.ask(f"There is a tool '{name}' already.", "Replace it", describe)
        else:
            describe()

    # Frames

    def record_frame_point(self, name: str) -> None:
        """Take the tool point as the next of `FRAME_POINTS`. The last one makes the frame of this name."""
        session = self._session
        session.require_standing_still()
        points = [*self.frame_points, session.tool_pose()[:3, 3]]
        if len(points) < len(FRAME_POINTS):
            self.frame_points = points
            session.tell(f"Recorded. Now move the tool to {FRAME_POINTS[len(points)]}.", Tone.NEUTRAL)
            return
        name = checked_name(name, "frame", session.cell.settings.frames)
        if name in session.cell.settings.frames:
            text = f"There is a frame '{name}' already, and the points that were taught in it will move with it."
            session.ask(text, "Replace it", partial(self._define_frame, name, points))
        else:
            self._define_frame(name, points)

    def restart_frame(self) -> None:
        self.frame_points = []

    def delete_frame(self) -> None:
        """The one that is chosen."""
        name = self._session.frame
        if name not in self._session.cell.settings.frames:
            raise Error("Choose one of the taught frames first.")
        delete = partial(self._session.configure, {f"frames.{name}": False})
        self._session.ask(f"Points that were taught in '{name}' need that frame.", "Delete it", delete)

    def _define_frame(self, name: str, points: list[np.ndarray]) -> None:
        self._session.arm.define_frame(name, *points)
        self._session.look()
        self._session.frame = name
        self.frame_points = []
        self._session.tell(f"The frame '{name}' is taught. Jogging and new points now use it.")

    # Saving

    def save(self, name: str) -> None:
        """Write a configuration that gives the cell as it is now."""
        file = self._folder.yaml_file(name)
        if os.path.lexists(file):  # a broken link too, which may lead out of the folder
            self._session.ask(f"{file.name} exists already.", "Overwrite it", partial(self._write, file))
        else:
            self._write(file)

    def _write(self, file: Path) -> None:
        before = load_config(str(file), NODE_NAME, self._namespace) if file.exists() else Settings()
        # What the file or the defaults have, and the cell no longer has, is removed.
        removed = {name: False for name in before.flat() if "." in name}
        node = f"{self._namespace.rstrip('/')}/{NODE_NAME}"
        save_parameters(file, removed | _lasting_values(self._session.cell.settings), node)
        self._session.tell(f"Saved. Start with it by: ur5e_ik controller --config {shlex.quote(str(file))}")


def _lasting_values(settings: Settings) -> dict[str, Any]:
    """By their dotted names. The speed override is of the moment, and a robot's driver gives its model anew."""
    values = settings.flat()
    del values["speed_override"]
    if settings.has_robot() or settings.urdf == "topic":
        del values["robot_description"]
    for name, value in values.items():
        is_path = name.partition(".")[0] in _FILE_PARAMETERS
        if is_path and os.path.isfile(value):  # in the saved file, a relative one would count from that
            values[name] = os.path.abspath(value)
    return values
