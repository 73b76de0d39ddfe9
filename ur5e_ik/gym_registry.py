"""Tells Gymnasium the names of our environments, without importing it or them.

Gymnasium has no plug-in mechanism. So if it is not imported yet, a hook registers the names as soon as it has been.
"""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_GYMNASIUM = "gymnasium"
# By its name, each environment's class and the steps of an episode.
_ENVIRONMENTS = {
    "ur5e_ik/Reach-v0": ("ur5e_ik.envs.reach:ReachEnv", 200),
    "ur5e_ik/Pick-v0": ("ur5e_ik.envs.pick:PickEnv", 300),
}


def register_environments() -> None:
    """Register them now if Gymnasium is imported, and otherwise once it is. A second call does no harm."""
    gymnasium = sys.modules.get(_GYMNASIUM)
    if gymnasium is not None and hasattr(gymnasium, "register"):
        _register_with(gymnasium)
    elif not any(isinstance(finder, _ImportHook) for finder in sys.meta_path):
        sys.meta_path.insert(0, _ImportHook())


def _register_with(gymnasium: ModuleType) -> None:
    for name, (entry_point, steps) in _ENVIRONMENTS.items():
        if name not in gymnasium.registry:
            gymnasium.register(name, entry_point, max_episode_steps=steps)


class _ImportHook:
    """A finder of modules that finds nothing itself. It only wraps the loader that the others find for Gymnasium."""

    def __init__(self) -> None:
        self._is_asking_others = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != _GYMNASIUM or self._is_asking_others:
            return None
        self._is_asking_others = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_asking_others = False
        if spec is not None and spec.loader is not None and name not in sys.modules:
            spec.loader = _RegisteringLoader(spec.loader)
            return spec
        return None


class _RegisteringLoader:
    """Gymnasium's own loader, which registers our environments afterwards."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__spec__.loader = self._loader
        module.__loader__ = self._loader
        self._loader.exec_module(module)
        register_environments()
