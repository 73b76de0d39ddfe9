"""The sections of a ROS parameter file, and which of them belong to a node."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import ROS_PARAMETERS

EVERY_NODE = "/**"
_ONE_PART = "*"
_ANY_PARTS = "**"
_WILDCARDS = (_ONE_PART, _ANY_PARTS)
# Takes the place of a `*` where a namespace has to be spelt out.
_STAND_IN_NAMESPACE = "any"


@dataclass
class Section:
    """The parameters under one `ros__parameters` of a file.

    `key` is a node's name, or a pattern such as `/*/ur5e_ik`. `entries` are dotted names with their values, in the
    file's order. A name may be there twice.
    """

    key: str
    entries: list[tuple[str, Any]] = field(default_factory=list)

    @property
    def parts(self) -> list[str]:
        """The pieces of the key between its slashes."""
        return [part for part in self.key.split("/") if part]

    def matches(self, node: str) -> bool:
        """Whether ROS gives this section to the node of this full name: `*` is one part of it, and `**` any number."""
        node_parts = node.strip("/").split("/")
        # Each number of the node's leading parts that the key's parts so far can stand for.
        matched_counts = {0}
        for part in self.parts:
            if not matched_counts:
                return False
            if part == _ANY_PARTS:
                matched_counts = set(range(min(matched_counts), len(node_parts) + 1))
            else:
                matched_counts = {
                    count + 1
                    for count in matched_counts
                    if count < len(node_parts) and part in (_ONE_PART, node_parts[count])
                }
        return len(node_parts) in matched_counts

    def could_be_for(self, node_name: str) -> bool:
        """Whether it would match a node of this name in some namespace."""
        return bool(self.parts) and self.parts[-1] in (node_name, *_WILDCARDS)

    def is_for_every_node(self) -> bool:
        return self.parts == [_ANY_PARTS]

    def has_wildcard_namespace(self) -> bool:
        return any(part in _WILDCARDS for part in self.parts[:-1])


class Selection(NamedTuple):
    """The sections that a node takes, and a warning about the file if they may not be the ones that were meant."""

    sections: list[Section]
    warning: str | None = None


def dotted(values: Mapping, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested mappings, each with its dotted name."""
    for name, value in values.items():
        is_mapping = isinstance(value, Mapping)
        # An empty section counts as a value, or the file would not seem to have it.
        is_empty_section = is_mapping and not value and name == ROS_PARAMETERS
        if is_mapping and not is_empty_section:
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def full_name(namespace: str, node_name: str) -> str:
    """A node's name with its namespace, such as `/left/ur5e_ik`."""
    parts = [*namespace.split("/"), node_name]
    return "/" + "/".join(part for part in parts if part)


def sections_of(content: Mapping) -> list[Section]:
    """The sections of a file's YAML content, in the order in which ROS applies them.

    A file of plain `name: value` lines is one section for every node.
    """
    entries = list(dotted(content))
    if not any(ROS_PARAMETERS in name for name, _ in entries):
        return [Section(EVERY_NODE, entries)]

    sections: dict[str, Section] = {}
    for name, value in entries:
        # With a dot at its end, the name of an empty section splits like any other.
        node, separator, parameter = f"{name}.".partition(f".{ROS_PARAMETERS}.")
        if not separator:
            raise InputError(f"'{name:.80}' is outside {ROS_PARAMETERS}; check its indentation")
        # A namespace may be written as nested mappings, which `dotted` has joined with dots.
        key = node.replace("/.", "/").replace(".", "/")
        section = sections.setdefault(key, Section(key))
        if parameter:
            section.entries.append((parameter.removesuffix("."), value))
    return list(sections.values())


def namespaces_in(sections: list[Section], node_name: str) -> list[str]:
    """The namespaces in which the file sets up a node of this name: enough of them for every section to apply."""
    candidates = [section for section in sections if section.could_be_for(node_name)]
    # Named namespaces come first, since a wildcard that covers one of them needs no namespace of its own.
    candidates.sort(key=lambda section: (section.is_for_every_node(), section.has_wildcard_namespace()))
    namespaces: list[str] = []
    for section in candidates:
        if not any(section.matches(full_name(namespace, node_name)) for namespace in namespaces):
            namespaces.append(_example_namespace(section))
    return namespaces


def select_sections(sections: list[Section], node_name: str, namespace: str | None) -> Selection:
    """The sections that a node takes. A `namespace` of None is one that is not known, and is inferred from the file.

    They are the ones that ROS would give it. Where ROS would leave it without the settings that were evidently
    written for it, the namespaces in the file are passed over. Raises InputError if the file is only for other nodes.
    """
    candidates = [section for section in sections if section.could_be_for(node_name)]
    node = full_name(namespace or "/", node_name)
    if not candidates and not any(section.matches(node) for section in sections):
        raise InputError(f"has parameters for {_listed(sections)}, but none for '{node_name}' or '{EVERY_NODE}'")

    if namespace is None:
        namespaces = namespaces_in(sections, node_name)
        if len(namespaces) == 1:
            node = full_name(namespaces[0], node_name)
        elif namespaces and "/" not in namespaces:
            nodes = ", ".join(full_name(each, node_name) for each in namespaces)
            warning = f"is for several nodes ({nodes:.200}), whose sections are mixed; give a namespace"
            return Selection(candidates, warning)
    return _select_for_node(sections, node_name, node)


def _select_for_node(sections: list[Section], node_name: str, node: str) -> Selection:
    """What `select_sections` gives once `node`, the full name, is known."""
    matching = [section for section in sections if section.matches(node)]
    # These are for a node of this name, but in another namespace.
    elsewhere = [section for section in sections if section.could_be_for(node_name) and not section.matches(node)]
    without_namespace = [section for section in elsewhere if len(section.parts) == 1]
    advice = f"write {EVERY_NODE}/{node_name} for any namespace"

    has_own_section = any(not section.is_for_every_node() for section in matching)
    if not has_own_section:
        adopted = without_namespace
        if not adopted and not matching:
            adopted = elsewhere
        if adopted:
            keys = {section.key for section in matching + adopted}
            warning = f"has no section for {node}, so takes {_listed(adopted)}, which ROS would not; {advice}"
            return Selection([section for section in sections if section.key in keys], warning)
        if elsewhere and node == f"/{node_name}":
            warning = f"has no section for {node}, and {_listed(elsewhere)} do not apply; is its namespace missing?"
            return Selection(matching, warning)

    # A key with a leading slash names the root namespace on purpose.
    unused = [section for section in without_namespace if section.key != f"/{node_name}"]
    if unused:
        return Selection(matching, f"has a section {_listed(unused)}, which does not apply to {node}; {advice}")
    return Selection(matching)


def _example_namespace(section: Section) -> str:
    """The shortest namespace that fits the section's key."""
    parts = []
    for part in section.parts[:-1]:
        if part == _ONE_PART:
            parts.append(_STAND_IN_NAMESPACE)
        elif part != _ANY_PARTS:
            parts.append(part)
    return "/" + "/".join(parts)


def _listed(sections: list[Section]) -> str:
    """The sections' keys, for a message."""
    keys = ", ".join(section.key for section in sections)
    return f"{keys:.200}"
