"""Settings as ROS parameters: reading them at start-up, and serving changes while the node runs."""

import dataclasses
import itertools
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ur5e_ik.errors import ConfigError, Error
from ur5e_ik.formats.files import read_text
from ur5e_ik.ros import overrides
from ur5e_ik.ros.arguments import values_after
from ur5e_ik.scene.plausibility import Doubt, doubts_about, summarised
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import PARAMETERS, Settings, is_ros_own, load_parameters
from ur5e_ik.settings.settings import declaration_of
from ur5e_ik.settings.value_types import is_false

MAX_REMOVALS_KEPT = 1000  # members that were added and removed while running, and are still listed as `false`


class NodeWithReasons(Node):
    """A node that can give a reason when it accepts parameters. rclpy passes on only that of a refusal."""

    reason_on_success = ""

    def set_parameters_atomically(self, parameter_list: list[Parameter]) -> SetParametersResult:
        """Both of the services that set parameters call this."""
        self.reason_on_success = ""
        result = super().set_parameters_atomically(parameter_list)
        if result.successful:
            result.reason = self.reason_on_success
        return result


def read_settings(node: Node, ros_arguments: Sequence[str] = ()) -> Settings:
    """The settings at start-up: the file that `config` names, and over it the node's other parameters.

    The node must have declared its parameters automatically. The parameter files among `ros_arguments` are checked
    for mistakes that ROS takes in silence.
    """
    values = _take_given_parameters(node)
    given_config = values.pop("config", None)
    config = str(given_config) if given_config else ""
    _declare_config(node, config)

    files = [(path, read_text(path, ConfigError)) for _, path in values_after("--params-file", ros_arguments)]
    is_dump = any(overrides.is_dump(text) for _, text in files)
    settings = load_parameters({"config": config, **values}, node.get_name(), node.get_namespace(), is_dump=is_dump)
    if settings.use_sim_time:
        # Declared afresh, it takes the file's value unless a ROS argument overrides that.
        node.undeclare_parameter("use_sim_time")
        node.declare_parameter("use_sim_time", True)
    for path, text in files:
        warnings = overrides.warnings_about_file(text, node.get_fully_qualified_name())
        settings = settings.with_warnings(*(f"{path}: {warning}" for warning in warnings))
    return settings


def _take_given_parameters(node: Node) -> dict[str, Any]:
    """The values that the node was started with, but for ROS's own. They are undeclared, to be declared properly."""
    values = {}
    for name, parameter in node.get_parameters_by_prefix("").items():
        if is_ros_own(name):
            continue
        node.undeclare_parameter(name)
        if parameter.value != overrides.EMPTY_MAPPING:
            values[name] = parameter.value
    return values


def _declare_config(node: Node, config: str) -> None:
    """A file's path is made absolute, so that a dump of the parameters holds wherever it is saved."""
    if os.path.isfile(config):
        config = os.path.abspath(config)
    description = "The configuration that the node started with: a file, or the name of a shipped one."
    descriptor = ParameterDescriptor(description=description, read_only=True)
    node.declare_parameter("config", config, descriptor, ignore_override=True)


def log_warnings(node: Node, warnings: Iterable[str]) -> None:
    for warning in warnings:
        node.get_logger().warning(warning)


def serve_parameters(node: Node, settings: Settings, apply: Callable[[Settings], Workcell | None]) -> None:
    """Declare every setting as a parameter, and pass changes to `apply`, which may refuse them by raising Error.

    Only settings that may change while running get that far. New values are judged against the cell that `apply`
    returns. What is suspect is logged, and a `NodeWithReasons` gives it as the result's reason.
    """
    # Removed members are declared too, or a dump of the parameters would bring the default floor back.
    values = settings.flat() | dict.fromkeys(settings.removed(), False)
    for name, value in values.items():
        _declare_setting(node, name, value)
    server = _ParameterServer(node, settings, apply, names_at_start=set(values))
    node.add_pre_set_parameters_callback(server.keep_deleted_members)
    node.add_on_set_parameters_callback(server.on_set)


def _declare_setting(node: Node, name: str, value: Any) -> None:
    declared = declaration_of(name)
    descriptor = ParameterDescriptor(
        description=declared.description, additional_constraints=declared.value_type.allowed, dynamic_typing=True
    )
    if isinstance(value, tuple):
        value = list(value)
    node.declare_parameter(name, value, descriptor, ignore_override=True)


class _ParameterServer:
    """The node's parameter callbacks, and the settings that they have arrived at.

    A family of parameters, such as `keep_out_boxes`, has members with dotted names. `false` removes a member.
    """

    def __init__(
        self, node: Node, settings: Settings, apply: Callable[[Settings], Workcell | None], names_at_start: set[str]
    ) -> None:
        self._node = node
        self._settings = settings
        self._apply = apply
        self._names_at_start = names_at_start
        self._doubt_log = _DoubtLog(node)
        self._removals: dict[str, None] = {}  # the names of those that were not there at the start, oldest first

    def keep_deleted_members(self, parameters: list[Parameter]) -> list[Parameter]:
        """Turn the deletion of a member that the configuration has into `false`, so that a dump records it."""
        parameters = [part for parameter in parameters for part in _with_parts(parameter)]
        deleted = {parameter.name for parameter in parameters if _deletes_member(parameter.name, parameter.value)}
        kept = deleted & self._names_at_start
        return [Parameter(given.name, value=False) if given.name in kept else given for given in parameters]

    def on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        """Apply all of these parameters, or refuse them all."""
        values = {}
        for parameter in parameters:
            if not is_ros_own(parameter.name):
                is_deletion = _deletes_member(parameter.name, parameter.value)
                values[parameter.name] = False if is_deletion else parameter.value
        try:
            settings = self._settings.updated(values, "refused")
            settings.check_only_live_differ(self._settings)
            cell = self._apply(settings)
        except Error as error:
            return SetParametersResult(successful=False, reason=str(error))

        doubts = doubts_about(settings, values, cell)
        changed = [name for name in values if settings.value_of(name) != self._settings.value_of(name)]
        self._doubt_log.report(changed, doubts, settings)
        self._settings = settings
        self._note_removals(values)
        if isinstance(self._node, NodeWithReasons):
            self._node.reason_on_success = "; ".join(summarised(doubts))
        return SetParametersResult(successful=True)

    def _note_removals(self, names: Collection[str]) -> None:
        """These have been set. Old removals are forgotten, or a tracker that names each obstacle anew fills memory."""
        for name in names:
            self._removals.pop(name, None)
        if len(self._removals) > MAX_REMOVALS_KEPT:
            self._forget(set(itertools.islice(self._removals, len(self._removals) - MAX_REMOVALS_KEPT // 2)))
        for name in names:
            if "." in name and name not in self._names_at_start and self._settings.value_of(name) is False:
                self._removals[name] = None

    def _forget(self, names: set[str]) -> None:
        for name in names:
            del self._removals[name]
            if self._node.has_parameter(name):
                self._node.undeclare_parameter(name)
        self._doubt_log.forget(names)
        self._settings = dataclasses.replace(
            self._settings,
            sources={name: source for name, source in self._settings.sources.items() if name not in names},
            remarks={name: remark for name, remark in self._settings.remarks.items() if name not in names},
        )


class _DoubtLog:
    """A log of suspect values that does not repeat itself: an obstacle that moves about out of reach is named once."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._causes: dict[str, str] = {}  # of the last doubt about each parameter

    def report(self, changed: list[str], doubts: list[Doubt], settings: Settings) -> None:
        """Log the doubts whose cause is new. `changed` are the names whose values are new in `settings`."""
        # A changed value may have ended its doubt, so its cause is only kept if it comes up again below.
        causes_before_change = {name: self._causes.pop(name, None) for name in changed}
        new_doubts = []
        for doubt in doubts:
            if doubt.name in causes_before_change:
                is_new = doubt.cause != causes_before_change[doubt.name]
            else:
                is_new = doubt.name in settings.remarks and doubt.cause != self._causes.get(doubt.name)
            if is_new:
                new_doubts.append(doubt)
            self._causes[doubt.name] = doubt.cause
        log_warnings(self._node, summarised(new_doubts))

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._causes.pop(name, None)


def _with_parts(parameter: Parameter) -> list[Parameter]:
    """The removal of a member that has parts, such as a tool, is that of each part. Any other stands alone."""
    family, _, member = parameter.name.partition(".")
    parts = PARAMETERS[family].parts if family in PARAMETERS else None
    if parts is None or not member or "." in member or not (parameter.value is None or is_false(parameter.value)):
        return [parameter]
    return [Parameter(f"{parameter.name}.{part}", value=parameter.value) for part in parts]


def _deletes_member(name: str, value: Any) -> bool:
    """ROS deletes a parameter by setting it to no value."""
    return value is None and "." in name
