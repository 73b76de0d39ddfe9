"""`StepType`: the seam for a type of program step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.step_fields import StepFields
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings.value_types import ValueType


class StepType(ABC):
    """One type of step: its name, what a program file may say of it, its codec, and how its segment is built."""

    name: ClassVar[str]
    step_class: ClassVar[type[Move]]
    file_fields: ClassVar[Mapping[str, ValueType]]
    required: ClassVar[tuple[str, ...]] = ()  # of those
    defaults: ClassVar[Mapping[str, Any]] = {}  # for those whose default is not that of `StepFields`

    @abstractmethod
    def encode(self, step: Any, joint_count: int) -> StepFields:
        """The checked fields of a user's step, whose poses may be in any form. Raises InputError."""

    @abstractmethod
    def decode(self, fields: StepFields) -> Move:
        """The step as the planner takes it: joints are a vector, and a pose is 4x4. Raises InputError."""

    @abstractmethod
    def build(self, cell: Workcell, step: Any, start: SegmentStart) -> Segment:
        """Its path through joint space. Raises MoveError or InputError if it has none."""

    def check(self, step: Any) -> None:  # noqa: B027
        """Raises InputError for what is wrong with the step in any workcell, besides the ranges of its numbers."""

    def short_form(self, value: Any) -> str:
        """The field that a bare `value` stands for in a program file."""
        return "position"
