"""The libraries of the `episodes` extra. They load when first used, so that the controller starts without them."""

import importlib
from typing import Any

from ur5e_ik.errors import Error


def library(name: str) -> Any:
    """The module of this name. Raises an Error that says what to install."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise Error(
            f"episodes need {name.partition('.')[0]}: "
            "install the episodes extra, with pip install '.[episodes]' in a clone"
        ) from None
