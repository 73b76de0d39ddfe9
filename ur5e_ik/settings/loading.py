"""Reading `Settings` from configuration files and from a node's ROS parameters.

Either may name a base file as `config`, whose values it overrides. That file may name another in turn.
"""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ur5e_ik.errors import ConfigError, InputError, ModelError, choices
from ur5e_ik.formats.files import SHIPPED, read_text, read_yaml
from ur5e_ik.formats.meshes import find_mesh
from ur5e_ik.settings import parameter_files, value_types
from ur5e_ik.settings.parameter_files import Section
from ur5e_ik.settings.parameters import PARAMETERS
from ur5e_ik.settings.settings import GIVEN_TWICE, NOTHING_TO_REMOVE, Settings, checked_value

NODE_NAME = "ur5e_ik"
# Every node has this parameter and nobody writes it, so it marks what `ros2 param dump` wrote.
MARK_OF_A_DUMP = "start_type_description_service"

_ROS_OWN_PARAMETERS = ("use_sim_time", MARK_OF_A_DUMP, "qos_overrides")
_PATH_PARAMETERS = {name for name, declaration in PARAMETERS.items() if declaration.value_type is value_types.PATH}
_MAX_CHAINED_FILES = 16


def load_config(config: str, node_name: str = NODE_NAME, namespace: str | None = None) -> Settings:
    """The settings in a file, or in a shipped configuration by name. Paths in it are relative to the file.

    From a ROS parameter file it takes the sections for this node. Without a `namespace`, that is the file's only one.
    """
    return _Loader(node_name, namespace).load_file(find_config(config))


def load_parameters(values: Mapping[str, Any], node_name: str, namespace: str, *, is_dump: bool = False) -> Settings:
    """The settings in a node's ROS parameters, by dotted name, over the file that `config` among them names.

    `is_dump` says that they came from a file that `ros2 param dump` wrote.
    """
    return _Loader(node_name, namespace).load_values(values, None, is_dump)


def namespaces_of(config: str, node_name: str = NODE_NAME) -> list[str]:
    """The namespaces in which a configuration sets up a node of this name."""
    sections = _read_sections(find_config(config))
    return parameter_files.namespaces_in(sections, node_name)


def find_config(config: str, folder: Path = Path()) -> Path:
    """The file that a path from `folder`, or a shipped configuration's name, stands for."""
    path = folder / os.path.expanduser(config)
    if os.path.isfile(path):
        return path
    shipped = {file.stem: file for file in sorted((SHIPPED / "config").glob("*.yaml"))}
    name = config.removesuffix(".yaml")
    if name not in shipped:
        raise ConfigError(f"{config}: is neither a file nor a shipped configuration; {choices(config, shipped)}")
    return shipped[name]


def is_ros_own(name: str) -> bool:
    """Whether a parameter is one that ROS gives to every node."""
    first_part, _, _ = name.partition(".")
    return first_part in _ROS_OWN_PARAMETERS


class _Loader:
    """Loads one node's settings, through the whole chain of base files.

    Its methods take as `path` the file that some values are from, or None if they are the node's ROS parameters.
    """

    def __init__(self, node_name: str, namespace: str | None) -> None:
        self._node_name = node_name
        self._namespace = namespace
        self._opened_files: set[Path] = set()

    def load_file(self, path: Path) -> Settings:
        """The settings in this node's sections of a file, with warnings about the file as a whole."""
        self._opened_files.add(path.resolve())
        if len(self._opened_files) > _MAX_CHAINED_FILES:
            raise ConfigError(f"{path}: more than {_MAX_CHAINED_FILES} files lead to it by config")
        try:
            selection = parameter_files.select_sections(_read_sections(path), self._node_name, self._namespace)
        except InputError as error:
            raise ConfigError(f"{path}: {error}") from None

        values: dict[str, Any] = {}
        warnings = []
        if selection.warning:
            warnings.append(f"{path} {selection.warning}")
        for section in selection.sections:
            values.update(section.entries)
            for name in parameter_files.repeated(name for name, _ in section.entries):
                warnings.append(f"{path}: {name}: {GIVEN_TWICE}")
        if not read_text(path, ConfigError).strip():
            warnings.append(f"{path} is empty, so every parameter has its default")

        settings = self.load_values(values, path, is_dump=MARK_OF_A_DUMP in values)
        return settings.with_warnings(*warnings)

    def load_values(self, values: Mapping[str, Any], path: Path | None, is_dump: bool) -> Settings:
        """The settings that `values`, by dotted name, give over those of their base file."""
        source = "the ROS parameters" if path is None else str(path)
        own_values = {name: value for name, value in values.items() if not is_ros_own(name)}
        config = checked_value("config", own_values.pop("config", ""), value_types.PATH, source)
        base = self._load_base(config, path, is_dump) if config else Settings()

        settings = base.updated(own_values, source)
        settings = _with_absolute_paths(settings, own_values.keys() & _PATH_PARAMETERS, path, source)
        settings = _with_found_meshes(settings, own_values, path, source)
        if is_dump:
            settings = _without_remarks_on_removals(settings)
        if "use_sim_time" in values:
            use_sim_time = checked_value("use_sim_time", values["use_sim_time"], value_types.SWITCH, source)
            settings = dataclasses.replace(settings, use_sim_time=use_sim_time)
        return settings

    def _load_base(self, config: str, path: Path | None, is_dump: bool) -> Settings:
        """The settings in the base file that `config` names."""
        try:
            base_file = find_config(config, _folder_of(path))
        except ConfigError as error:
            if is_dump:  # a dump has every value itself
                return Settings().with_warnings(f"the dumped config, {config}, is not there, so only the dump counts")
            if path is None:
                raise
            raise ConfigError(f"{path}: config: {error}") from None
        if base_file.resolve() in self._opened_files:
            # A dump that was saved over the node's own configuration names itself.
            return Settings()
        return self.load_file(base_file)


def _read_sections(path: Path) -> list[Section]:
    """Every section of a configuration file, whichever node it is for."""
    content = read_yaml(path, ConfigError)
    if content is None:
        content = {}
    if not isinstance(content, dict):
        raise ConfigError(f"{path}: must hold 'name: value' lines, not {value_types.shown(content)}")
    try:
        return parameter_files.sections_of(content)
    except InputError as error:
        raise ConfigError(f"{path}: {error}") from None


def _folder_of(path: Path | None) -> Path:
    """The folder that relative paths count from: the file's, or for ROS parameters the working folder."""
    return Path() if path is None else path.parent


def _with_absolute_paths(settings: Settings, names: Iterable[str], path: Path | None, source: str) -> Settings:
    """The settings with the named paths made absolute, so that a dump of the parameters holds wherever it is saved."""
    for name in names:
        given = settings.value_of(name)
        if given in ("", "topic"):
            continue
        resolved = _folder_of(path) / os.path.expanduser(given)
        if path is not None or os.path.isfile(resolved):
            settings = settings.updated({name: str(resolved.absolute())}, source)
    return settings


def _with_found_meshes(settings: Settings, names: Iterable[str], path: Path | None, source: str) -> Settings:
    """The settings with the meshes among these dotted names found from the file's folder, as absolute paths."""
    found = {}
    for name in names:
        given = settings.value_of(name) if name.startswith("keep_out_meshes.") else ""
        if given:
            try:
                found[name] = str(find_mesh(given, _folder_of(path)))
            except ModelError:
                # It is refused when it is read, unless something overrides it before.
                if "://" not in given and not given.startswith("$("):
                    found[name] = str((_folder_of(path) / os.path.expanduser(given)).absolute())
    return settings.updated(found, source)


def _without_remarks_on_removals(settings: Settings) -> Settings:
    """The settings of a dump, which lists as `false` whatever was ever removed: that is no sign of a misspelling."""
    remarks = {name: remark for name, remark in settings.remarks.items() if remark != NOTHING_TO_REMOVE}
    return dataclasses.replace(settings, remarks=remarks)
