"""MoveIt's SRDF, for the pairs of links that need no check against each other."""

from typing import NamedTuple

from ur5e_ik.errors import ModelError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.formats.xml_source import load_xml
from ur5e_ik.model.urdf import Description


class DisabledPairs(NamedTuple):
    """What an SRDF's <disable_collisions>, <disable_default_collisions> and <enable_collisions> say."""

    pairs: frozenset[frozenset[str]] = frozenset()
    links: frozenset[str] = frozenset()  # against all others
    enabled: frozenset[frozenset[str]] = frozenset()  # in spite of `links`

    def has(self, one: str, other: str) -> bool:
        pair = frozenset((one, other))
        return pair in self.pairs or (not self.links.isdisjoint(pair) and pair not in self.enabled)


def read_srdf(path: PathLike, description: Description, xacro_args: dict[str, str], prefix: str) -> DisabledPairs:
    """Of a file, which may be xacro. Its links are taken with the `prefix` where the description has them so.

    A link that the description lacks is passed over, as MoveIt does. Raises ModelError if that leaves nothing.
    """
    xml = load_xml(path, xacro_args)
    if xml.root.tag != "robot" or xml.root.find("link") is not None:
        raise ModelError(f"{xml.label}: is not an SRDF, whose root is a <robot> with no <link> in it")

    def links_in(tag: str, *attributes: str) -> list[frozenset[str]]:
        found = []
        for element in xml.root.findall(tag):
            names = [element.get(attribute, "").strip() for attribute in attributes]
            if not all(names):
                raise ModelError(f"{xml.label}: a <{tag}> needs {' and '.join(attributes)}")
            found.append(frozenset(prefix + name if description.has_link(prefix + name) else name for name in names))
        return found

    pairs = links_in("disable_collisions", "link1", "link2")
    if pairs and not any(all(map(description.has_link, pair)) for pair in pairs):
        raise ModelError(f"{xml.label}: none of its pairs of links is in {description.label}; it is for another robot")
    links = frozenset[str]().union(*links_in("disable_default_collisions", "link"))
    return DisabledPairs(frozenset(pairs), links, frozenset(links_in("enable_collisions", "link1", "link2")))
