"""A `Controller`'s force sensor and compliance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.parts import ControllerParts
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Move, is_guarded


class WithContact(ControllerParts):
    """`ForceVerbs` describes the verbs."""

    @property
    def wrench(self) -> np.ndarray | None:
        return self._arbiter.stage.wrench()

    def zero_wrench(self) -> None:
        self._force_inputs.zero()

    def set_compliance(
        self,
        *,
        stiffness: ArrayLike | None = None,
        damping: ArrayLike | None = None,
        force: ArrayLike | None = None,
        frame: str = "",
    ) -> None:
        if self.workcell.hands:
            raise MoveError(Code.INVALID_GOAL, "a robot with several hands cannot be compliant")
        self._force_inputs.set_compliance(stiffness, damping, force, frame)

    def clear_compliance(self) -> None:
        self._force_inputs.clear_compliance()

    def _check_sensors_for(self, moves: Sequence[Move]) -> None:
        """Raises MoveError if a move ends at a force, and that cannot be felt."""
        if any(map(is_guarded, moves)) and not self.workcell.hands:  # with those, the planner refuses it
            self._force_inputs.check_sensor()
