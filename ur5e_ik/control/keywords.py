"""The error for a verb's misspelt keyword."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ur5e_ik.errors import InputError, choices


def refuse_unknown(keywords: Mapping[str, object], verb: Callable[..., Any]) -> None:
    """Raise our own error for a misspelt keyword, with the valid ones, where Python would raise TypeError."""
    if keywords:
        name = next(iter(keywords))
        parameters = inspect.signature(verb).parameters.values()
        valid = [parameter.name for parameter in parameters if parameter.kind == parameter.KEYWORD_ONLY]
        raise InputError(f"'{name}' is not an option; {choices(name, valid)}")
