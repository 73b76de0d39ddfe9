"""Writing parameters into a configuration file, beside what it has."""

import os
from collections.abc import Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any

import numpy as np

from ur5e_ik.errors import ConfigError
from ur5e_ik.formats.files import ROS_PARAMETERS, PathLike
from ur5e_ik.formats.yaml_editing import edited_yaml, on_one_line
from ur5e_ik.settings import parameter_files
from ur5e_ik.settings.loading import NODE_NAME, load_config
from ur5e_ik.settings.settings import Settings

_NEW_FILE = f"{parameter_files.EVERY_NODE}:\n  {ROS_PARAMETERS}: {{}}\n"
_ROUNDING = 1e-9


def save_parameters(path: PathLike, values: Mapping[str, Any], node: str | None = None) -> None:
    """Make the file give these values, by their dotted names, to the node of this full name. Raises ConfigError.

    Without a `node`, the file must be for only one.
    """
    namespace, _, name = (node or NODE_NAME).rpartition("/")
    known_namespace = None if node is None else namespace or "/"

    def load(file: PathLike) -> Settings:
        return load_config(os.fspath(file), name, known_namespace)

    def check(draft: Path) -> None:
        missing = _differing(values, load(draft))
        if missing:
            raise ConfigError(
                f"{path}: another of its sections overrides {', '.join(missing):.200}, so it is not saved"
            )

    before = load(path) if os.path.isfile(os.path.expanduser(path)) else Settings()
    with edited_yaml(path, _NEW_FILE, check) as content:
        section = _section_for(content, name, known_namespace, path)
        for parameter in _differing(values, before):
            _put(section, parameter, on_one_line(values[parameter]))


def _differing(values: Mapping[str, Any], settings: Settings) -> list[str]:
    return [name for name, value in values.items() if not _is_same(value, settings.value_of(name))]


def _is_same(value: Any, other: Any) -> bool:
    if isinstance(value, list | tuple) and isinstance(other, list | tuple):
        return len(value) == len(other) and np.allclose(value, other, rtol=0.0, atol=_ROUNDING)
    return bool(value == other)


def _section_for(content: MutableMapping, name: str, namespace: str | None, path: PathLike) -> MutableMapping:
    """The mapping that has the last word for this node."""
    mappings = dict(_ros_sections(content, ""))
    if not mappings:
        return content
    sections = [parameter_files.Section(key) for key in mappings]
    if namespace is None and len(parameter_files.namespaces_in(sections, name)) > 1:
        raise ConfigError(f"{path}: is for several controllers, so only one that runs can be saved to it")
    return mappings[parameter_files.select_sections(sections, name, namespace).sections[-1].key]


def _ros_sections(mapping: MutableMapping, key: str) -> Iterator[tuple[str, MutableMapping]]:
    """Each `ros__parameters`, after the name of its node."""
    for name, value in mapping.items():
        if name == ROS_PARAMETERS:
            if not value:
                mapping[name] = {}
            yield key, mapping[name]
        elif isinstance(value, MutableMapping):
            yield from _ros_sections(value, f"{key}/{name}" if key else str(name))


def _put(mapping: MutableMapping, name: str, value: Any) -> None:
    """Set a dotted name where the mapping has it, nested or not. A new one is nested, as far down as it can be."""
    keys = {str(key): key for key in mapping}
    if name in keys:
        mapping[keys[name]] = value
        return
    for text, key in keys.items():
        if name.startswith(f"{text}.") and isinstance(mapping[key], MutableMapping):
            _put(mapping[key], name.removeprefix(f"{text}."), value)
            return
    first, *rest = name.split(".")
    for part in reversed(rest):
        value = {part: value}
    mapping[first] = value
