"""Respells the YAML of `-p` and `--params-file`, so that what ROS hands to the node is what was written.

ROS refuses a list that mixes integers and floats, gives an empty list no value at all, reads the name 1.10 as a number
and 010 as eight, and drops the spacing that shows a decimal comma.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from ur5e_ik.formats.files import ROS_PARAMETERS, as_written
from ur5e_ik.settings import GIVEN_TWICE, MARK_OF_A_DUMP, PARAMETERS, value_types
from ur5e_ik.settings.parameter_files import Section, repeated

EMPTY_MAPPING = "{}"

_TEXT_KINDS = (value_types.NAME, value_types.NAMES, value_types.TEXT, value_types.PATH, value_types.ASSIGNMENTS)
_FALSE_IN_ROS = ("n", "no", "off", "false")
_INTEGER = re.compile(r"[+-]?[0-9]+")
_OCTAL = re.compile(r"[+-]?0[0-9]+")


class _Edit(NamedTuple):
    """The text that takes the place of a YAML node."""

    node: yaml.Node
    text: str


def respelt_value(name: str, text: str) -> str:
    """The value of `-p name:=value`. The name may start with a node's and a colon."""
    parameter = name.rpartition(":")[2]
    return _edited(text, [edit for value in _documents(text) for edit in _edits(parameter, value)])


def respelt_file(text: str) -> str:
    entries = (entry for section in _sections(text) for entry in section.entries)
    return _edited(text, [edit for name, value in entries for edit in _edits(name, value)])


def is_dump(text: str) -> bool:
    """Whether `ros2 param dump` wrote a parameter file."""
    return f" {MARK_OF_A_DUMP}: " in text


def warnings_about_file(text: str, node: str) -> list[str]:
    """What ROS passes over in silence when it reads a parameter file for the node of this full name."""
    sections = _sections(text)
    own = [section for section in sections if section.matches(node)]
    repeats = (name for section in own for name in repeated(name for name, _ in section.entries))
    warnings = [f"{name}: {GIVEN_TWICE}" for name in repeats]
    node_name = node.rpartition("/")[2]
    namesakes = [section.key for section in sections if section.parts[-1:] == [node_name]]
    if namesakes and not own:
        warnings.append(f"it is for {', '.join(namesakes):.200}, so nothing in it applies to {node}")
    return warnings


def _documents(text: str) -> list[yaml.Node]:
    """Empty if ROS is going to refuse the text, which it explains itself."""
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
            return []
        return list(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return []


def _sections(text: str) -> list[Section]:
    """With YAML nodes as their values."""
    sections: dict[str, Section] = {}
    for path, value in (leaf for document in _documents(text) for leaf in _leaves(document, ())):
        if ROS_PARAMETERS in path[:-1]:
            split = path.index(ROS_PARAMETERS)
            key = "/".join(path[:split])
            sections.setdefault(key, Section(key)).entries.append((".".join(path[split + 1 :]), value))
    return list(sections.values())


def _leaves(node: yaml.Node, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], yaml.Node]]:
    if isinstance(node, yaml.MappingNode) and node.value:
        for key, value in node.value:
            yield from _leaves(value, (*path, str(key.value)))
    else:
        yield path, node


def _scalars(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        return [scalar for item in node.value for scalar in _scalars(item)]
    return [node] if isinstance(node, yaml.ScalarNode) else []


def _edits(name: str, value: yaml.Node) -> list[_Edit]:
    if not isinstance(value, yaml.ScalarNode) and not value.value:
        return [_Edit(value, json.dumps("[]" if isinstance(value, yaml.SequenceNode) else EMPTY_MAPPING))]
    declared = PARAMETERS.get(name.partition(".")[0])
    scalars = _scalars(value)
    unquoted = [scalar for scalar in scalars if isinstance(scalar, yaml.ScalarNode) and not scalar.style]
    if declared and declared["kind"] in _TEXT_KINDS:
        is_removal = declared["family"] and str(value.value).lower() in _FALSE_IN_ROS
        return (
            [] if is_removal else [_Edit(scalar, json.dumps(scalar.value, ensure_ascii=False)) for scalar in unquoted]
        )
    written = as_written(value) if isinstance(value, yaml.SequenceNode) else None
    if declared and written and re.search(r"\d,\d", written):
        return [_Edit(value, json.dumps(written, ensure_ascii=False))]  # our own reader judges its commas
    integers = [scalar for scalar in unquoted if _INTEGER.fullmatch(scalar.value)]
    is_mixed = len(integers) < len(scalars)
    has_octal = declared and any(_OCTAL.fullmatch(scalar.value) for scalar in integers)
    return [_Edit(scalar, f"{scalar.value}.0") for scalar in integers] if is_mixed or has_octal else []


def _edited(text: str, edits: list[_Edit]) -> str:
    pieces = []
    position = 0
    for node, replacement in sorted(edits, key=lambda edit: edit.node.start_mark.index):
        if node.end_mark.index > node.start_mark.index:  # a missing value stays missing
            pieces += [text[position : node.start_mark.index], replacement]
            position = node.end_mark.index
    return "".join([*pieces, text[position:]])
