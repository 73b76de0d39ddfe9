"""The verbs for contact: the force sensor, and compliance. `move_l(until_force=)` is in `verbs.py`."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike


class ForceVerbs(ABC):
    """A wrench is three forces in N, and then three torques about the tool point in N m."""

    @property
    @abstractmethod
    def wrench(self) -> np.ndarray | None:
        """What the world exerts on the tool point, along the axes of `world`. None if that is not known."""

    @abstractmethod
    def zero_wrench(self) -> None:
        """Take what the sensor reads now for no wrench. The arm must stand still, and touch nothing.

        Raises MoveError if the arm moves, is compliant or is held at its force limit, or the sensor fails.
        """

    @abstractmethod
    def set_compliance(
        self,
        *,
        stiffness: ArrayLike | None = None,
        damping: ArrayLike | None = None,
        force: ArrayLike | None = None,
        frame: str = "",
    ) -> None:
        """Have the tool yield from where its setpoints and moves would put it, until `clear_compliance`.

        Each has six values: along the x, y and z axes of `frame`, and then about them. A stop or a fault ends it too,
        and setpoints may then be ignored until this or `clear_compliance` is called.
        Raises InputError, or MoveError if the robot or its sensor is not ready.

        stiffness: in N/m and N m/rad. 0 lets a hand guide the tool, and `math.inf` is rigid. By default it is 1000 and
            30, or 0 on an axis that has a `force`.
        damping: in N s/m and N m s/rad. By default it suits the stiffness. More is added on a hard surface.
        force: the wrench that the tool is to exert.
        """

    @abstractmethod
    def clear_compliance(self) -> None:
        """Be rigid again, where the tool is. So any goal is stopped, and any setpoint is dropped."""
