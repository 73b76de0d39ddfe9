"""Respells the YAML of `-p` and `--params-file`, so that what ROS hands to the node is what was written.

ROS refuses a list that mixes integers and floats, gives an empty list no value at all, reads the name 1.10 as a number
and 010 as eight, and drops the spacing that shows a decimal comma. So such values are put in quotes, or written
as floats. The rest of the text stays as it is.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from ur5e_ik.formats.files import ROS_PARAMETERS, as_written
from ur5e_ik.settings import GIVEN_TWICE, MARK_OF_A_DUMP, PARAMETERS, value_types
from ur5e_ik.settings.parameter_files import Section, repeated

EMPTY_MAPPING = "{}"  # the string that stands for an empty mapping, for which ROS has no type

_TEXT_TYPES = (value_types.NAME, value_types.NAMES, value_types.TEXT, value_types.PATH, value_types.ASSIGNMENTS)
_FALSE_IN_ROS = ("n", "no", "off", "false")
_INTEGER = re.compile(r"[+-]?[0-9]+")
_OCTAL = re.compile(r"[+-]?0[0-9]+")
_COMMA_BETWEEN_DIGITS = re.compile(r"\d,\d")


class _Edit(NamedTuple):
    """The text that takes the place of a YAML node."""

    node: yaml.Node
    text: str


def respelt_value(name: str, text: str) -> str:
    """Respell the value of `-p name:=value`. The name may start with a node's name and a colon."""
    parameter = name.rpartition(":")[2]
    edits = []
    for value in _documents(text):
        edits += _edits_of_value(parameter, value)
    return _apply_edits(text, edits)


def respelt_file(text: str) -> str:
    """Respell every value in a parameter file."""
    edits = []
    for section in _sections(text):
        for name, value in section.entries:
            edits += _edits_of_value(name, value)
    return _apply_edits(text, edits)


def is_dump(text: str) -> bool:
    """Whether `ros2 param dump` wrote a parameter file."""
    return f" {MARK_OF_A_DUMP}: " in text


def warnings_about_file(text: str, node: str) -> list[str]:
    """What ROS passes over in silence when it reads a parameter file for the node of this full name."""
    sections = _sections(text)
    own_sections = [section for section in sections if section.matches(node)]
    warnings = []
    for section in own_sections:
        for name in repeated(name for name, _ in section.entries):
            warnings.append(f"{name}: {GIVEN_TWICE}")

    node_name = node.rpartition("/")[2]
    in_other_namespaces = [section.key for section in sections if section.parts[-1:] == [node_name]]
    if in_other_namespaces and not own_sections:
        warnings.append(f"it is for {', '.join(in_other_namespaces):.200}, so nothing in it applies to {node}")
    return warnings


def _documents(text: str) -> list[yaml.Node]:
    """The syntax tree of each YAML document. There are none if ROS is going to refuse the text, and say why."""
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
            return []
        return list(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return []


def _sections(text: str) -> list[Section]:
    """The sections of a parameter file. Their values are YAML nodes, which know their place in the text."""
    sections: dict[str, Section] = {}
    for document in _documents(text):
        for path, value in _leaves(document, ()):
            if ROS_PARAMETERS not in path[:-1]:
                continue
            split = path.index(ROS_PARAMETERS)
            key = "/".join(path[:split])
            name = ".".join(path[split + 1 :])
            section = sections.setdefault(key, Section(key))
            section.entries.append((name, value))
    return list(sections.values())


def _leaves(node: yaml.Node, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], yaml.Node]]:
    """The values in nested mappings, each with the keys that lead to it. An empty mapping is a value too."""
    if isinstance(node, yaml.MappingNode) and node.value:
        for key, value in node.value:
            yield from _leaves(value, (*path, str(key.value)))
    else:
        yield path, node


def _scalars(node: yaml.Node) -> list[yaml.ScalarNode]:
    """The node itself if it is a scalar, or the scalars in nested lists."""
    if isinstance(node, yaml.ScalarNode):
        return [node]
    if isinstance(node, yaml.SequenceNode):
        return [scalar for item in node.value for scalar in _scalars(item)]
    return []


def _edits_of_value(name: str, value: yaml.Node) -> list[_Edit]:
    """What must change in the value of the parameter with this dotted name, which need not be one of ours."""
    if isinstance(value, yaml.SequenceNode) and not value.value:
        return [_as_string(value, "[]")]
    if isinstance(value, yaml.MappingNode) and not value.value:
        return [_as_string(value, EMPTY_MAPPING)]

    declared = PARAMETERS.get(name.partition(".")[0])
    if declared is None:
        return _integers_as_floats(value, avoid_octal=False)
    if declared.value_type in _TEXT_TYPES:
        is_removal = declared.is_family and str(value.value).lower() in _FALSE_IN_ROS
        if is_removal:
            return []
        return [_as_string(scalar, scalar.value) for scalar in _scalars(value) if _is_unquoted(scalar)]
    if isinstance(value, yaml.SequenceNode):
        written = as_written(value)
        if written and _COMMA_BETWEEN_DIGITS.search(written):
            return [_as_string(value, written)]  # Our own reader judges whether these are decimal commas.
    return _integers_as_floats(value, avoid_octal=True)


def _integers_as_floats(value: yaml.Node, avoid_octal: bool) -> list[_Edit]:
    """Give each integer a `.0` if other scalars are mixed in, or with `avoid_octal` if one has a leading zero."""
    scalars = _scalars(value)
    integers = [scalar for scalar in scalars if _is_unquoted(scalar) and _INTEGER.fullmatch(scalar.value)]
    is_mixed = len(integers) < len(scalars)
    has_octal = any(_OCTAL.fullmatch(scalar.value) for scalar in integers)
    if is_mixed or (avoid_octal and has_octal):
        return [_Edit(scalar, f"{scalar.value}.0") for scalar in integers]
    return []


def _is_unquoted(scalar: yaml.ScalarNode) -> bool:
    return not scalar.style


def _as_string(node: yaml.Node, content: str) -> _Edit:
    """Replace a node by a quoted string. JSON's quoting is valid in YAML."""
    return _Edit(node, json.dumps(content, ensure_ascii=False))


def _apply_edits(text: str, edits: list[_Edit]) -> str:
    parts = []
    position = 0
    for node, replacement in sorted(edits, key=lambda edit: edit.node.start_mark.index):
        start = node.start_mark.index
        end = node.end_mark.index
        if end > start:  # A missing value stays missing.
            parts.append(text[position:start])
            parts.append(replacement)
            position = end
    parts.append(text[position:])
    return "".join(parts)
