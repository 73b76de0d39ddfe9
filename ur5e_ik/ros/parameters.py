"""Settings as ROS parameters."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ur5e_ik.errors import ConfigError, Error
from ur5e_ik.model.files import LARGEST_FILE, read_text
from ur5e_ik.settings import PARAMETERS, Settings, load_config

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def read_settings(node: Node) -> Settings:
    """The file that `config` names, and over it the node's parameters, which it must have declared automatically."""
    given = {name: parameter.value for name, parameter in node.get_parameters_by_prefix("").items()}
    values = {name: value for name, value in given.items() if not name.startswith(_ROS_OWN)}
    for name in values:
        node.undeclare_parameter(name)
    config = str(values.pop("config", None) or "")
    descriptor = ParameterDescriptor(description="A configuration file, or a shipped one's name", read_only=True)
    node.declare_parameter("config", config, descriptor, ignore_override=True)
    return (load_config(config, node.get_name()) if config else Settings()).updated(values, "the ROS parameters")


def serve_parameters(node: Node, settings: Settings, apply: Callable[[Settings], None]) -> None:
    """Declare every setting, and pass those that may change while running to `apply`, which may refuse them."""
    for name, value in settings.flat().items():
        declared = PARAMETERS[name.partition(".")[0]]
        descriptor = ParameterDescriptor(
            description=declared["meaning"], additional_constraints=declared["kind"].allowed, dynamic_typing=True
        )
        node.declare_parameter(name, list(value) if isinstance(value, tuple) else value, descriptor, True)

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal settings
        values = {p.name: p.value for p in parameters if not p.name.startswith(_ROS_OWN)}
        values |= {name: False for name, value in values.items() if value is None and "." in name}  # a deletion
        try:
            changed = settings.updated(values, "refused")
            for name in values:
                head = name.partition(".")[0]
                if not PARAMETERS[head]["live"] and getattr(changed, head) != getattr(settings, head):
                    raise ConfigError(f"{name} cannot change safely under a running arm; restart with the new value")
            apply(changed)
        except Error as error:
            return SetParametersResult(successful=False, reason=str(error))
        settings = changed
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)


@contextlib.contextmanager
def with_float_lists(arguments: list[str]) -> Iterator[list[str]]:
    """ROS refuses a list such as [0, 0, -1, 0.55]. Gives the arguments, and files they name, with such lists mended."""
    mended = list(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for index, (flag, argument) in enumerate(itertools.pairwise(arguments), start=1):
            if flag in ("-p", "--param"):
                name, _, value = argument.partition(":=")
                if (text := _mended(value)) is not None:
                    mended[index] = f"{name}:={text}"
            elif flag == "--params-file" and (text := _mended(read_text(argument, ConfigError, LARGEST_FILE))):
                mended[index] = str(Path(folder, f"{index}.yaml"))
                Path(mended[index]).write_text(text)
        yield mended


def _mended(text: str) -> str | None:
    """None if there is nothing to mend. Only integers in such lists are respelt."""
    try:
        events = list(yaml.parse(text, yaml.SafeLoader))
    except yaml.YAMLError:
        return None
    integers: list[int] = []
    items: list[yaml.ScalarEvent] = []
    for event in events:
        if isinstance(event, yaml.SequenceEndEvent):
            whole = [item for item in items if not item.style and item.value.lstrip("+-").isdigit()]
            integers += [item.end_mark.index for item in whole if item.end_mark and len(whole) < len(items)]
        items = [*items, event] if isinstance(event, yaml.ScalarEvent) else []
    for end in reversed(integers):
        text = f"{text[:end]}.0{text[end:]}"
    return text if integers else None
