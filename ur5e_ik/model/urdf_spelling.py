"""Finds what a URDF says in vain: a misspelt, misplaced or repeated tag or attribute, which reading passes over.

URDF is open to extension, so a tag that is merely unknown is taken for another program's, and is not looked into.
"""

import difflib
from collections.abc import Collection, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element


class Finding(NamedTuple):
    """A likely mistake in `element`. `owner` is the link, joint or other child of <robot> that it is part of."""

    owner: Element
    element: Element
    problem: str


SHAPES = ("box", "cylinder", "sphere", "capsule", "mesh")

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
_NAMING_ATTRIBUTES = {"link": ("name",), "joint": ("name", "type")}
_READ_TAGS = {*_CHILDREN, *_ATTRIBUTES, "mesh"}
_REPEATABLE_TAGS = ("link", "joint", "visual", "collision")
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
_LIKENESS_OF_A_TYPO = 0.75  # as difflib's ratio
_LIKENESS_FOR_A_HINT = 0.6  # where the word is known to be wrong
_MAX_WORD = 40  # characters


def spelling_findings(robot: Element) -> Iterator[Finding]:
    """In the order of the file."""
    for owner in robot:
        for element, problem in _check(owner, robot.tag, set()):
            yield Finding(owner, element, problem)


def _check(element: Element, parent: str, earlier: set[str]) -> Iterator[tuple[Element, str]]:
    """Of an element and all within it. `earlier` has the tags of the siblings before it, and gains this one's."""
    tag = element.tag
    if tag not in _CHILDREN.get(parent, ()):
        if advice := _advice_on_tag(element, parent):
            yield element, f"<{tag:.{_MAX_WORD}}> is ignored; {advice}"
        return
    if tag not in _READ_TAGS:
        return
    kind = "shape" if tag in SHAPES else f"<{tag}>"
    if kind in earlier and tag not in _REPEATABLE_TAGS:
        yield element, f"<{tag}> is ignored; only the first {kind} of a <{parent}> counts"
        return
    earlier.add(kind)
    yield from ((element, problem) for problem in _value_problems(element))
    children: set[str] = set()
    for child in element:
        yield from _check(child, tag, children)


def _advice_on_tag(element: Element, parent: str) -> str | None:
    """For an element that URDF does not have in this parent. None if it looks intended."""
    tag = element.tag
    expected = _CHILDREN.get(parent, ())
    if ":" in tag or (tag == "origin" and parent == "link" and _are_zeros(element.attrib.values())):
        return None  # exporters leave such an origin in an empty link
    if tag in _ATTRIBUTES.get(parent, ()):
        return f'write it as an attribute: <{parent} {tag}="...">'
    if tag.lower() in _READ_TAGS and tag.lower() not in expected:
        homes = [f"<{home}>" for home, children in _CHILDREN.items() if tag.lower() in children]
        return f"it belongs in {' or '.join(homes)}, not in <{parent}>" if homes else "a URDF has only one"
    if likely := _likely_word(tag, expected, _LIKENESS_OF_A_TYPO):
        return f"did you mean <{likely}>?"
    if element.attrib:
        alike = [f"<{other}>" for other in expected if set(element.attrib) <= set(_ATTRIBUTES.get(other, ()))]
        if alike:
            return f"did you mean {' or '.join(alike)}?"
    return f"the shapes are {', '.join(SHAPES)}" if parent == "geometry" else None


def _value_problems(element: Element) -> Iterator[str]:
    tag = element.tag
    expected = _ATTRIBUTES.get(tag) or _NAMING_ATTRIBUTES.get(tag, ())
    unknown = [name for name in element.attrib if name not in expected and ":" not in name and name != "xmlns"]
    for name in unknown:
        if advice := _advice_on_attribute(element, name, expected):
            yield f"{name:.{_MAX_WORD}}= in <{tag}> is ignored; {advice}"
    if tag not in _ATTRIBUTES:
        return
    if (element.text or "").strip():
        yield f'the text in <{tag}> is ignored; write values as attributes: <{tag} {expected[0]}="...">'
    elif tag in SHAPES and not unknown:
        yield from (f"<{tag}> has no {name}=, which counts as 0" for name in expected if name not in element.attrib)


def _advice_on_attribute(element: Element, name: str, expected: Collection[str]) -> str | None:
    """For an attribute that URDF does not have in this element. None if it looks intended, or changes nothing."""
    holds_values = element.tag in _ATTRIBUTES
    if likely := _likely_word(name, expected, _LIKENESS_FOR_A_HINT if holds_values else _LIKENESS_OF_A_TYPO):
        return f"did you mean {likely}=?"
    if _are_zeros([element.attrib[name]]):
        return None
    if holds_values:
        return f"it takes {', '.join(expected)}"
    if name in _VALUE_WORDS:
        home = next(tag for tag, attributes in _ATTRIBUTES.items() if name == tag or name in attributes)
        return f"it belongs in an element <{home}>"
    return None


def _likely_word(word: str, known: Collection[str], likeness: float) -> str | None:
    word = word[:_MAX_WORD].lower()
    if _SYNONYMS.get(word) in known:
        return _SYNONYMS[word]
    anagrams = [other for other in known if sorted(other) == sorted(word)]  # difflib is poor at short words
    return next(iter(anagrams or difflib.get_close_matches(word, known, n=1, cutoff=likeness)), None)


def _are_zeros(values: Collection[str]) -> bool:
    return not any(value.strip("0.+- ") for value in values)
