"""What the controller knows of contact: the wrench at the tool point, its history, and the surface's stiffness."""

import numpy as np

from ur5e_ik.numerics.poses import from_xyz_rpy, inverse
from ur5e_ik.numerics.wrenches import moved_wrench, rotated
from ur5e_ik.safety.force_sensor import ForceSensor
from ur5e_ik.scene.tools import tool_point
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.tracking.compliance.contact_history import ContactHistory
from ur5e_ik.tracking.compliance.surface_slope import SurfaceSlope
from ur5e_ik.tracking.compliance.surface_stiffness import SurfaceStiffness

_NO_WRENCH = np.zeros(6)


class WrenchSense:
    """W is `world`, T the tool point, and F the flange.

    Attributes:
        wrench: What the world exerts on the tool point, along the axes of `world`. None if that is not known.
        history, surface, slope: Kept only while something needs them. The last two are along `axes`.
        axes: The rotation in `world` of the frame in which the tool is compliant.
    """

    def __init__(self, cell: Workcell) -> None:
        self.sensor = ForceSensor(cell.limits.period)
        self.wrench: np.ndarray | None = None
        self.history: ContactHistory | None = None
        self.surface = SurfaceStiffness()
        self.slope = SurfaceSlope()
        self.axes = np.eye(3)
        self._use(cell)

    def add_at_tool(self, cell: Workcell, wrench: np.ndarray, q: np.ndarray) -> None:
        """Take a reading that is about the tool point and along the axes of `world`, with the arm at `q`."""
        self._follow_tool(cell)
        with np.errstate(all="ignore"):  # the sensor judges what is absurd
            self.sensor.add(moved_wrench(self._X_FT, rotated(cell.robot.fk(q)[:3, :3].T, wrench)))

    def place(self, cell: Workcell, q: np.ndarray) -> None:
        """Work out `wrench` from the sensor's, with the arm at `q`."""
        self._follow_tool(cell)
        at_flange = self.sensor.wrench
        if at_flange is None:
            self.wrench = None
        else:
            self.wrench = rotated(cell.robot.fk(q)[:3, :3], moved_wrench(self._X_TF, at_flange))

    def record(self, cell: Workcell, commanded: np.ndarray, measured: np.ndarray | None, frame: str) -> None:
        """Add this tick to the history, from the arm's joints. The stiffness is estimated along the axes of `frame`."""
        self._follow_tool(cell)
        wrench = _NO_WRENCH if self.wrench is None else self.wrench
        commanded_pose = cell.robot.fk(commanded)
        if self.history is None:
            self.history = ContactHistory(cell.limits.period, commanded_pose, wrench)
            self.surface = SurfaceStiffness()
        measured_pose = None if measured is None else cell.robot.fk(measured)
        self.history.add(commanded_pose, measured_pose, wrench, cell.settings.force_delay)
        self.axes = cell.frame_pose(frame, commanded)[:3, :3]
        self.surface.update(self.history, self.axes, self.slope.off_surface)

    def _follow_tool(self, cell: Workcell) -> None:
        if cell.robot is not self._robot:
            self._use(cell)

    def _use(self, cell: Workcell) -> None:
        self._robot = cell.robot
        self._X_FT = from_xyz_rpy(*tool_point(cell.settings))
        self._X_TF = inverse(self._X_FT)
        self.history = None
