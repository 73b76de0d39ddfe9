"""How a parameter is declared: as a dataclass field that carries its type, its bounds and its description."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from ur5e_ik.settings.value_types import ValueType


class Declaration(NamedTuple):
    """What is known of a parameter besides its name and default. It is in the metadata of its field."""

    value_type: ValueType  # its type and bounds; for a family, those of each member
    description: str  # whole sentences, with units, since `ros2 param describe` shows them alone
    is_live: bool  # whether it may change under a running arm
    is_family: bool  # whether it is a family of parameters
    parts: "Mapping[str, Declaration] | None" = None  # of a family whose members are `field.<name>.<part>`

    def of_member(self, member: str) -> "Declaration | None":
        """That which holds for a member of this family. None if it should name a part, and does not."""
        if self.parts is None:
            return self
        _, _, part = member.partition(".")
        return self.parts.get(part)


def parameter(default: Any, value_type: ValueType, description: str, *, live: bool = False) -> Any:
    """The field that declares one parameter."""
    declaration = Declaration(value_type, description, is_live=live, is_family=False)
    return dataclasses.field(default=default, metadata={"declaration": declaration})


def family(default: dict[str, Any], value_type: ValueType, description: str, *, live: bool = False) -> Any:
    """The field that declares a family: any number of parameters `field.<name>`, which are its members.

    The field's value is a dictionary of the members by name. Setting a member to `false` removes it.
    """
    declaration = Declaration(value_type, description, is_live=live, is_family=True)
    return dataclasses.field(default_factory=default.copy, metadata={"declaration": declaration})


def family_of_parts(parts: Mapping[str, tuple[ValueType, str]], *, live: bool = False) -> Any:
    """The field that declares a family of things that each have several parameters, `field.<name>.<part>`.

    `parts` has the type and the description of each. The field's value is a dictionary by `<name>.<part>`. Setting
    `field.<name>` to `false` removes all its parts.
    """
    declared = {name: Declaration(*part, is_live=live, is_family=True) for name, part in parts.items()}
    declaration = next(iter(declared.values()))._replace(parts=declared)
    return dataclasses.field(default_factory=dict, metadata={"declaration": declaration})


def declarations_of(group: type) -> dict[str, Declaration]:
    """The parameters that a dataclass declares, by name, in the order in which they are written."""
    return {field.name: field.metadata["declaration"] for field in dataclasses.fields(group)}
