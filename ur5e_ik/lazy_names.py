"""Lets a package offer names whose modules are imported only when they are first used."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def lazy_names(
    namespace: dict[str, Any], modules: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and the `__dir__` for a package, of its `globals()` and the module that has each lazy name."""

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module '{namespace['__name__']}' has no attribute '{name}'")
        namespace[name] = getattr(importlib.import_module(modules[name]), name)  # so later uses cost nothing
        return namespace[name]

    def names() -> list[str]:
        return sorted({*namespace, *modules})

    return load, names
