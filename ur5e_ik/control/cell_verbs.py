"""The verbs for an arm's workcell: its parameters, tools, frames, point cloud and pins. `verbs.py` adds the moves."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.motion.taught_frames import frame_through
from ur5e_ik.numerics.poses import to_xyz_rpy
from ur5e_ik.settings.saving import save_parameters

SAVED_PARAMETERS = ("tool", "tools", "frames")  # what `save_tools_and_frames` writes


class CellVerbs(ABC):
    """None of these moves the arm, or takes it from a goal."""

    @abstractmethod
    def configure(self, values: Mapping[str, Any]) -> None:
        """Set live parameters, all or none: limits, obstacles, tools, frames. `False` removes a named one."""

    def set_tool(self, name: str) -> None:
        """Use the tool that `tools.<name>` describes, or with an empty name that of `tcp_offset`.

        The arm stays where it is, so any setpoint is dropped. Raises ConfigError if it is moving, or a goal runs.
        """
        self.configure({"tool": name})

    def define_frame(self, name: str, origin: ArrayLike, x_point: ArrayLike, xy_point: ArrayLike) -> np.ndarray:
        """Make a frame from three points in `world`, or poses such as `tool_pose`, and return its 4x4 pose.

        `x_point` is on its x axis, and `xy_point` in its xy plane, on the side of positive y.
        """
        if not isinstance(name, str) or not name:
            raise InputError(f"a frame's name must be text, and not empty, not {name!r:.60}")
        pose = frame_through(origin, x_point, xy_point)
        self.configure({f"frames.{name}": list(to_xyz_rpy(pose))})
        return pose

    def save_tools_and_frames(self, path: PathLike) -> None:
        """Write the tools, the frames and the tool in use into a configuration file. The rest of it stays as it is."""
        save_parameters(path, self._saved_parameters(), self._node_name())

    @abstractmethod
    def set_cloud(self, points: ArrayLike | None, *, frame: str = "", stamp: float = 0.0) -> None:
        """Make N x 3 points obstacles, in place of the last. They are in force when it returns. None removes them.

        The arm's own points are left out. Raises InputError, or MoveError for an unknown frame; the last cloud stays.
        stamp: when a camera saw them, as `now()` counts. The arm holds if such clouds stop coming. With 0 they are
            taken as seen now, and last until they are replaced.
        """

    @abstractmethod
    def set_output(self, pin: int, value: bool | float = True, *, analog: bool = False) -> None:
        """Set one of the robot's outputs now, as the step `SetOutput` does. Raises MoveError if the robot does not."""

    @abstractmethod
    def read_input(self, pin: int) -> bool:
        """Whether one of the robot's digital inputs is high. Raises MoveError if the robot does not say."""

    @abstractmethod
    def _saved_parameters(self) -> dict[str, Any]:
        """The values of `SAVED_PARAMETERS`, by their dotted names. A member that was removed is False."""

    def _node_name(self) -> str | None:
        """The controller's full name, which picks its section of a file that is for several. None without ROS."""
        return None
