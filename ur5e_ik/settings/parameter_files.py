"""Which sections of a ROS parameter file belong to a node."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import ROS_PARAMETERS

EVERY_NODE = "/**"
_WILDCARDS = ("*", "**")
_STAND_IN_NAMESPACE = "any"


@dataclass
class Section:
    """The parameters under one node's name or pattern, each by its dotted name. A name may be there twice."""

    key: str
    entries: list[tuple[str, Any]] = field(default_factory=list)

    @property
    def parts(self) -> list[str]:
        return [part for part in self.key.split("/") if part]

    def matches(self, node: str) -> bool:
        """By the rule of ROS, for a node's full name: `*` is one part of it, and `**` any number of parts."""
        names = node.strip("/").split("/")
        matched = {0}  # how many of the names the parts so far can stand for
        for part in self.parts:
            if part == "**":
                matched = set(range(min(matched), len(names) + 1)) if matched else set()
            else:
                matched = {count + 1 for count in matched if count < len(names) and part in ("*", names[count])}
        return len(names) in matched

    def could_be_for(self, node_name: str) -> bool:
        """Whether it would match a node of this name in some namespace."""
        return bool(self.parts) and self.parts[-1] in (node_name, *_WILDCARDS)

    def is_for_every_node(self) -> bool:
        return self.parts == ["**"]


def dotted(values: Mapping, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested mappings, each by its dotted name."""
    for name, value in values.items():
        if isinstance(value, Mapping) and (value or name != ROS_PARAMETERS):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def sections_of(content: Mapping) -> list[Section]:
    """In the order in which ROS applies them. A file of plain `name: value` lines is one section for every node."""
    entries = list(dotted(content))
    if not any(ROS_PARAMETERS in name for name, _ in entries):
        return [Section(EVERY_NODE, entries)]
    sections: dict[str, Section] = {}
    for name, value in entries:
        node, found, parameter = f"{name}.".partition(f".{ROS_PARAMETERS}.")
        if not found:
            raise InputError(f"'{name:.80}' is outside {ROS_PARAMETERS}; check its indentation")
        key = node.replace("/.", "/").replace(".", "/")
        section = sections.setdefault(key, Section(key))
        if parameter:
            section.entries.append((parameter.removesuffix("."), value))
    return list(sections.values())


def full_name(namespace: str, node_name: str) -> str:
    return "/" + "/".join(part for part in (*namespace.split("/"), node_name) if part)


def namespaces_in(sections: list[Section], node_name: str) -> list[str]:
    """The namespaces in which the file sets up a node of this name: enough of them for every section to apply."""
    candidates = [section for section in sections if section.could_be_for(node_name)]
    namespaces: list[str] = []
    # Named namespaces come first, since a wildcard that covers one of them needs no namespace of its own.
    for section in sorted(candidates, key=_vagueness):
        if not any(section.matches(full_name(namespace, node_name)) for namespace in namespaces):
            parts = [_STAND_IN_NAMESPACE if part == "*" else part for part in section.parts[:-1] if part != "**"]
            namespaces.append("/" + "/".join(parts))
    return namespaces


def _vagueness(section: Section) -> tuple[bool, bool]:
    return section.is_for_every_node(), any(part in _WILDCARDS for part in section.parts[:-1])


def sections_for(sections: list[Section], node_name: str, namespace: str | None) -> tuple[list[Section], str | None]:
    """The sections that a node takes, and a warning if they may not be the ones that were meant.

    They are the ones that ROS would give it. Where ROS would leave it without the settings that were evidently
    written for it, the namespaces in the file are passed over. A `namespace` of None is one that is not known.
    """
    candidates = [section for section in sections if section.could_be_for(node_name)]
    node = full_name(namespace or "/", node_name)
    if not candidates and not any(section.matches(node) for section in sections):
        raise InputError(f"has parameters for {_listed(sections)}, but none for '{node_name}' or '{EVERY_NODE}'")
    if namespace is None:
        namespaces = namespaces_in(sections, node_name)
        if len(namespaces) > 1 and "/" not in namespaces:
            several = ", ".join(full_name(each, node_name) for each in namespaces)
            return candidates, f"is for several nodes ({several:.200}), whose sections are mixed; give a namespace"
        node = full_name(namespaces[0] if len(namespaces) == 1 else "/", node_name)

    matching = [section for section in sections if section.matches(node)]
    others = [section for section in candidates if not section.matches(node)]
    without_namespace = [section for section in others if len(section.parts) == 1]
    anywhere = f"write {EVERY_NODE}/{node_name} for any namespace"
    if all(section.is_for_every_node() for section in matching):
        if adopted := without_namespace or ([] if matching else others):
            keys = {section.key for section in matching + adopted}
            warning = f"has no section for {node}, so takes {_listed(adopted)}, which ROS would not; {anywhere}"
            return [section for section in sections if section.key in keys], warning
        if others and node == f"/{node_name}":
            return matching, f"has no section for {node}, and {_listed(others)} do not apply; is its namespace missing?"
    if unused := [section for section in without_namespace if section.key != f"/{node_name}"]:
        return matching, f"has a section {_listed(unused)}, which does not apply to {node}; {anywhere}"
    return matching, None


def _listed(sections: list[Section]) -> str:
    return f"{', '.join(section.key for section in sections):.200}"
