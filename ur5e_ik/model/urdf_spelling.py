"""Finds the misspelt, misplaced and repeated tags and attributes of a URDF, which the reader silently ignores.

URDF is open to extension, so a tag that is merely unknown is taken for another program's, and is not looked into.
"""

import difflib
from collections.abc import Collection, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element


class Problem(NamedTuple):
    """A likely mistake in an element, and what to tell the user about it."""

    element: Element
    text: str


class Finding(NamedTuple):
    """A `Problem` with its `owner`: the link, joint or other child of <robot> that its element is part of."""

    owner: Element
    element: Element
    problem: str


SHAPES = ("box", "cylinder", "sphere", "capsule", "mesh")

# The tags that URDF has within each tag.
_CHILDREN = {
    "robot": ("link", "joint", "material"),
    "link": ("inertial", "visual", "collision"),
    "inertial": ("origin", "mass", "inertia"),
    "visual": ("origin", "geometry", "material"),
    "collision": ("origin", "geometry", "material"),
    "geometry": SHAPES,
    "joint": ("parent", "child", "origin", "axis", "limit", "mimic", "safety_controller", "dynamics", "calibration"),
}
# The elements that hold values. They take no other attributes, short of one with a namespace.
_ATTRIBUTES = {
    "parent": ("link",),
    "child": ("link",),
    "origin": ("xyz", "rpy"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "velocity", "effort", "acceleration", "deceleration", "jerk"),
    "mimic": ("joint", "multiplier", "offset"),
    "safety_controller": ("soft_lower_limit", "soft_upper_limit", "k_position", "k_velocity"),
    "box": ("size",),
    "cylinder": ("radius", "length"),
    "sphere": ("radius",),
    "capsule": ("radius", "length"),
}
# The attributes of links and joints, which may have other programs' too.
_NAMING_ATTRIBUTES = {"link": ("name",), "joint": ("name", "type")}
# A mistake in any other tag changes nothing here.
_READ_TAGS = {*_CHILDREN, *_ATTRIBUTES, "mesh"}
_REPEATABLE_TAGS = ("link", "joint", "visual", "collision")
# As an attribute of a link, a joint or another container, each of these is a value that belongs in an element.
_VALUE_WORDS = {"origin", "axis", "limit", "mimic", "xyz", "rpy", "lower", "upper", "velocity", "size", "radius"}
# What other formats call the same things.
_SYNONYMS = {
    "pose": "origin",
    "pos": "xyz",
    "position": "xyz",
    "euler": "rpy",
    "min": "lower",
    "max": "upper",
    "speed": "velocity",
    "height": "length",
    "cube": "box",
}
# How like a known word another must be, as difflib's ratio, to be taken for a misspelling of it.
_MIN_TYPO_SIMILARITY = 0.75
_MIN_HINT_SIMILARITY = 0.6  # for a word that is known to be wrong
_MAX_WORD_LENGTH = 40  # characters that are compared and shown


def spelling_findings(robot: Element) -> Iterator[Finding]:
    """The likely mistakes of spelling and placement in a <robot>, in the order of the file."""
    for owner in robot:
        for problem in _element_problems(owner, robot.tag, earlier_kinds=set()):
            yield Finding(owner, problem.element, problem.text)


def _element_problems(element: Element, parent: str, earlier_kinds: set[str]) -> Iterator[Problem]:
    """The problems of an element whose parent has the tag `parent`, and of all within it.

    `earlier_kinds` has the kinds of the siblings before it, and gains this one's. All shapes are one kind.
    """
    tag = element.tag
    if tag not in _CHILDREN.get(parent, ()):
        advice = _advice_on_tag(element, parent)
        if advice:
            yield Problem(element, f"<{tag[:_MAX_WORD_LENGTH]}> is ignored; {advice}")
        return
    if tag not in _READ_TAGS:
        return
    kind = "shape" if tag in SHAPES else f"<{tag}>"
    if kind in earlier_kinds and tag not in _REPEATABLE_TAGS:
        yield Problem(element, f"<{tag}> is ignored; only the first {kind} of a <{parent}> counts")
        return
    earlier_kinds.add(kind)
    yield from _value_problems(element)
    child_kinds: set[str] = set()
    for child in element:
        yield from _element_problems(child, tag, child_kinds)


def _advice_on_tag(element: Element, parent: str) -> str | None:
    """How to mend an element that URDF does not have in this parent. None if it looks intended."""
    tag = element.tag
    expected = _CHILDREN.get(parent, ())
    if ":" in tag:  # it has another program's namespace
        return None
    if tag == "origin" and parent == "link" and _are_zeros(element.attrib.values()):
        return None  # exporters leave such an origin in an empty link
    if tag in _ATTRIBUTES.get(parent, ()):
        return f'write it as an attribute: <{parent} {tag}="...">'
    if tag.lower() in _READ_TAGS and tag.lower() not in expected:
        right_parents = [f"<{other}>" for other, children in _CHILDREN.items() if tag.lower() in children]
        if not right_parents:  # it is <robot>
            return "a URDF has only one"
        return f"it belongs in {' or '.join(right_parents)}, not in <{parent}>"
    likely = _likely_word(tag, expected, _MIN_TYPO_SIMILARITY)
    if likely:
        return f"did you mean <{likely}>?"
    if element.attrib:
        # Its attributes may give away what was meant.
        alike = [f"<{other}>" for other in expected if set(element.attrib) <= set(_ATTRIBUTES.get(other, ()))]
        if alike:
            return f"did you mean {' or '.join(alike)}?"
    if parent == "geometry":
        return f"the shapes are {', '.join(SHAPES)}"
    return None


def _value_problems(element: Element) -> Iterator[Problem]:
    """The problems of an element's own attributes and text."""
    tag = element.tag
    holds_values = tag in _ATTRIBUTES
    expected = _ATTRIBUTES[tag] if holds_values else _NAMING_ATTRIBUTES.get(tag, ())
    unknown = [name for name in element.attrib if name not in expected and ":" not in name and name != "xmlns"]
    for name in unknown:
        advice = _advice_on_attribute(element, name, expected)
        if advice:
            yield Problem(element, f"{name[:_MAX_WORD_LENGTH]}= in <{tag}> is ignored; {advice}")
    if holds_values and element.text and element.text.strip():
        advice = f'write values as attributes: <{tag} {expected[0]}="...">'
        yield Problem(element, f"the text in <{tag}> is ignored; {advice}")
    elif holds_values and tag in SHAPES and not unknown:
        for name in expected:
            if name not in element.attrib:
                yield Problem(element, f"<{tag}> has no {name}=, which counts as 0")


def _advice_on_attribute(element: Element, name: str, expected: Collection[str]) -> str | None:
    """How to mend an attribute that URDF does not have in this element. None if it looks intended or harmless."""
    holds_values = element.tag in _ATTRIBUTES
    min_similarity = _MIN_HINT_SIMILARITY if holds_values else _MIN_TYPO_SIMILARITY
    likely = _likely_word(name, expected, min_similarity)
    if likely:
        return f"did you mean {likely}=?"
    if _are_zeros([element.attrib[name]]):
        return None
    if holds_values:
        return f"it takes {', '.join(expected)}"
    if name in _VALUE_WORDS:
        right_tag = next(tag for tag, attributes in _ATTRIBUTES.items() if name == tag or name in attributes)
        return f"it belongs in an element <{right_tag}>"
    return None


def _likely_word(word: str, known: Collection[str], min_similarity: float) -> str | None:
    """The known word that was probably meant: a synonym, an anagram or a near spelling. None if there is none."""
    word = word[:_MAX_WORD_LENGTH].lower()
    if _SYNONYMS.get(word) in known:
        return _SYNONYMS[word]
    for other in known:
        if sorted(other) == sorted(word):  # difflib is poor at short words
            return other
    close = difflib.get_close_matches(word, known, n=1, cutoff=min_similarity)
    return close[0] if close else None


def _are_zeros(values: Collection[str]) -> bool:
    """Whether these attribute values hold no number but zero."""
    return not any(value.strip("0.+- ") for value in values)
