"""Settings as ROS parameters."""

import os
from collections.abc import Callable, Iterable, Sequence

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
    """The file that `config` names, and over it the node's parameters, which it must have declared automatically.

    The parameter files among `ros_arguments` are looked over for what ROS takes in silence.
    """
    given = {name: parameter.value for name, parameter in node.get_parameters_by_prefix("").items()}
    values = {name: value for name, value in given.items() if not is_ros_own(name)}
    for name in values:
        node.undeclare_parameter(name)
    values = {name: value for name, value in values.items() if value != overrides.EMPTY_MAPPING}
    config = str(values.pop("config", None) or "")
    descriptor = ParameterDescriptor(description="A configuration file, or a shipped one's name", read_only=True)
    # Absolute, so that a dump of the parameters holds wherever it is saved.
    absolute = os.path.abspath(config) if os.path.isfile(config) else config
    node.declare_parameter("config", absolute, descriptor, ignore_override=True)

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


def log_warnings(node: Node, warnings: Iterable[str]) -> None:
    for warning in warnings:
        node.get_logger().warning(warning)


def serve_parameters(node: Node, settings: Settings, apply: Callable[[Settings], Workcell | None]) -> None:
    """Declare every setting, and pass those that may change while running to `apply`, which may refuse them.

    New values are judged against the cell that `apply` returns. What is suspect is logged, and a
    `NodeWithReasons` gives it as the result's reason.
    """
    # Removed members are declared too, or a dump of the parameters would bring the default floor back.
    at_start = settings.flat() | dict.fromkeys(settings.removed(), False)
    for name, value in at_start.items():
        declared = PARAMETERS[name.partition(".")[0]]
        descriptor = ParameterDescriptor(
            description=declared["meaning"], additional_constraints=declared["kind"].allowed, dynamic_typing=True
        )
        node.declare_parameter(name, list(value) if isinstance(value, tuple) else value, descriptor, True)
    log = _DoubtLog(node)

    def keep_deleted(parameters: list[Parameter]) -> list[Parameter]:
        """A member of the configuration that is deleted stays as `false`, for the same reason."""
        deleted = {each.name for each in parameters if each.value is None and "." in each.name} & at_start.keys()
        return [Parameter(each.name, value=False) if each.name in deleted else each for each in parameters]

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal settings
        values = {p.name: p.value for p in parameters if not is_ros_own(p.name)}
        values |= {name: False for name, value in values.items() if value is None and "." in name}  # a deletion
        try:
            changed = settings.updated(values, "refused")
            for name in values:
                head = name.partition(".")[0]
                if not PARAMETERS[head]["live"] and getattr(changed, head) != getattr(settings, head):
                    raise ConfigError(f"{name} cannot change safely under a running arm; restart with the new value")
            cell = apply(changed)
        except Error as error:
            return SetParametersResult(successful=False, reason=str(error))
        doubts = doubts_about(changed, values, cell)
        log.report([name for name in values if changed.value_of(name) != settings.value_of(name)], doubts, changed)
        settings = changed
        if isinstance(node, NodeWithReasons):
            node.reason_on_success = "; ".join(summarised(doubts))
        return SetParametersResult(successful=True)

    node.add_pre_set_parameters_callback(keep_deleted)
    node.add_on_set_parameters_callback(on_set)


class _DoubtLog:
    """Logs a doubt when it is new: an obstacle that moves about out of reach is mentioned once."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._causes: dict[str, str] = {}

    def report(self, changed: list[str], doubts: list[Doubt], settings: Settings) -> None:
        """`changed` are the names whose values are new in `settings`."""
        before = {name: self._causes.pop(name, None) for name in changed}
        new = []
        for doubt in doubts:
            is_fresh = doubt.name in before or doubt.name in settings.remarks
            if is_fresh and doubt.cause != before.get(doubt.name, self._causes.get(doubt.name)):
                new.append(doubt)
            self._causes[doubt.name] = doubt.cause
        log_warnings(self._node, summarised(new))
