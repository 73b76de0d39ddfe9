"""A Griffe extension that makes a Markdown list of a docstring's lines of the form "name: meaning"."""

import re
from typing import Any

import griffe

_ITEM = re.compile(r"^([a-z_]\w*(?:, \w+)*): ", re.M)


class DocstringLists(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring is not None:
            obj.docstring.value = "\n\n".join(map(_as_list, obj.docstring.value.split("\n\n")))


def _as_list(paragraph: str) -> str:
    """A paragraph that begins with an item, with a bullet for each. Any other is returned as it is."""
    return _ITEM.sub(r"- `\1`: ", paragraph) if _ITEM.match(paragraph) else paragraph
