"""How a parameter is declared: as a dataclass field that carries its type, its bounds and its description."""

import dataclasses
from typing import Any, TypedDict, cast

from ur5e_ik.settings.value_types import ValueType


class Declaration(TypedDict):
    """What is known of a parameter besides its name and default. It is the metadata of the parameter's field."""

    kind: ValueType  # its type and bounds; for a family, those of each member
    meaning: str  # whole sentences, with units, since `ros2 param describe` shows them alone
    live: bool  # whether it may change under a running arm
    family: bool  # whether it is a family of parameters


def parameter(default: Any, value_type: ValueType, description: str, *, live: bool = False) -> Any:
    """The field that declares one parameter."""
    declaration = Declaration(kind=value_type, meaning=description, live=live, family=False)
    return dataclasses.field(default=default, metadata=declaration)


def family(default: dict[str, Any], value_type: ValueType, description: str, *, live: bool = False) -> Any:
    """The field that declares a family: any number of parameters `field.<name>`, which are its members.

    The field's value is a dictionary of the members by name. Setting a member to `false` removes it.
    """
    declaration = Declaration(kind=value_type, meaning=description, live=live, family=True)
    return dataclasses.field(default_factory=default.copy, metadata=declaration)


def declarations_of(group: type) -> dict[str, Declaration]:
    """The parameters that a dataclass declares, by name, in the order in which they are written."""
    return {field.name: cast(Declaration, field.metadata) for field in dataclasses.fields(group)}
