"""The seam between the command sources and the governor."""

from typing import TYPE_CHECKING

import numpy as np

from ur5e_ik.control.sources.command_source import CommandSource
from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome

if TYPE_CHECKING:
    from ur5e_ik.control.contact.contact_status import ContactSnapshot


class CommandStage:
    """This one does nothing: the chosen source drives the governor itself.

    `contact/stage.py` takes its place once there is a force sensor, a force limit, compliance or a guarded move.
    """

    is_releasing = False  # whether it is braking the arm, so that no source may set off yet

    def begin_tick(self, interval: float, measured: np.ndarray | None) -> Outcome | None:
        """Read its sensor, `interval` s after the last tick. Returns how all must end, if the arm has to stop."""
        return None

    def update(self, measured: np.ndarray | None) -> None:
        """A command is about to be made. `measured` are the robot's joints, if there is one."""

    def choose(self, source: CommandSource) -> CommandSource:
        """What to step, now that the arbiter has chosen this source: the source, or something that steps it."""
        return source

    def stand_in(self) -> CommandSource | None:
        """What issues the commands in place of the sources, if anything does."""
        return None

    def is_busy(self) -> bool:
        """Whether it may move the arm though no source asks for that."""
        return False

    def stop(self, outcome: Outcome) -> None:
        """The sources have been stopped."""

    def use(self, cell: Workcell) -> None:
        """The limits or the obstacles may have changed."""

    def refusal(self) -> Outcome | None:
        """Why the arm may be given nothing to do, if so."""
        return None

    def setpoint_refusal(self) -> Outcome | None:
        """Why it may be given goals but no setpoints, if so."""
        return None

    def before_goal(self, resumed: MoveGoal | None = None) -> None:
        """A goal is about to be started, or `resumed`. Raises MoveError if it may not be."""

    def check_settings(self, earlier: Settings, settings: Settings) -> None:
        """Raises ConfigError if the parameters may not change in this way now."""

    def has_sensor(self) -> bool:
        """Whether it counts on a reading in each tick."""
        return False

    def wrench(self) -> np.ndarray | None:
        """As `ForceVerbs.wrench`."""
        return None

    def contact_snapshot(self) -> "ContactSnapshot | None":
        """What it adds to the status. None if there is nothing to tell."""
        return None
