"""What a move, a sequence, a chunk or a grip returns."""

from dataclasses import dataclass

import numpy as np

from ur5e_ik.errors import Code


@dataclass(frozen=True)
class MoveResult:
    """The result of a move or a sequence.

    duration, step_durations: the seconds that it took, or in a dry run would take.
    contacts: the tool's 4x4 pose in `world` at the first touch, by the number of each step that met its `until_force`.
    """

    error_code: Code
    message: str
    duration: float
    step_durations: list[float]
    contacts: dict[int, np.ndarray]

    @property
    def contact(self) -> np.ndarray | None:
        """The last of the `contacts`, or None if there was none."""
        return self.contacts[max(self.contacts)] if self.contacts else None


@dataclass(frozen=True)
class ChunkResult:
    """The result of a chunk."""

    error_code: Code
    message: str


@dataclass(frozen=True)
class GripResult:
    """The result of a grip that succeeded: the `width` in m, and whether the fingers are `holding` something."""

    error_code: Code
    message: str
    width: float
    holding: bool
