"""A `Controller`'s parameters as its user gives them, checked and warned of as the node does."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ur5e_ik.errors import ConfigError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.planning.roadmap_checks import roadmap_warnings
from ur5e_ik.scene.plausibility import doubts_about, summarised, warnings_about
from ur5e_ik.scene.unguarded import unguarded_warnings
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config
from ur5e_ik.settings.parameter_files import dotted

_LOG = logging.getLogger("ur5e_ik")


def load_workcell(config: PathLike | None, parameters: Mapping[str, Any]) -> Workcell:
    """The workcell of a configuration, with `parameters` over it. What is suspect is logged."""
    if not isinstance(config, str | os.PathLike | None):
        raise ConfigError(f"config must be a file or a shipped configuration's name, not {config!r:.60}")
    settings = Settings() if config is None else load_config(os.fspath(config))
    values = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in parameters.items()}
    settings = settings.updated(values, "Controller")
    if settings.urdf == "topic" and not settings.robot_description:
        raise settings.error("urdf", "without ROS there is no topic to read it from: give urdf= a file")
    cell = Workcell.from_settings(settings)
    _log([*warnings_about(cell), *unguarded_warnings(cell), *roadmap_warnings(cell)])
    return cell


def with_live_values(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """The settings with these values. Raises ConfigError for one that is unfit, or may not change while running."""
    changed = settings.updated(values, "configure")
    changed.check_only_live_differ(settings)
    return changed


def log_doubts(settings: Settings, values: Mapping[str, Any], cell: Workcell) -> None:
    """Of the `values` that `settings` and `cell` have just been given."""
    names = dict.fromkeys(name for name, _ in dotted(values))
    _log(summarised(doubts_about(settings, names, cell)))


def _log(warnings: Iterable[str]) -> None:
    for warning in warnings:
        _LOG.warning("%s", warning)
