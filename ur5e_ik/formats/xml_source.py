"""From a URDF or xacro path or string to an XML tree, within limits on size."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ur5e_ik.errors import ModelError
from ur5e_ik.formats.files import MAX_FILE, PathLike, read_text

DEEPEST_XML = 100
MAX_ELEMENTS = 500_000
XACRO_SECONDS = 10
_BEFORE_XML = "\ufeff \t\r\n"  # which the parser would refuse ahead of a declaration

_EXPAND_XACRO = """
import json, sys
request = json.load(sys.stdin)
sys.path[:] = request["path"]
import xacro
output, sys.stdout = sys.stdout, sys.stderr
try:
    xacro.init_stacks(request["file"])
    document = xacro.parse(request["text"])
    xacro.process_doc(document, mappings=request["arguments"])
except Exception as error:
    sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
output.buffer.write(document.toxml().encode())
"""


class XmlSource(NamedTuple):
    """`label` is what to call the source in messages.

    `lines` has the line on which each element starts. It is empty for xacro, whose expanded text no user has seen.
    """

    root: Element
    label: str
    lines: dict[Element, int]


def load_xml(source: PathLike, xacro_args: Mapping[str, object] | None = None) -> XmlSource:
    if not isinstance(source, str | os.PathLike):
        raise ModelError(f"a robot description must be a path or a string of XML, not {type(source).__name__}")
    text = source if isinstance(source, str) else ""
    path = None if text.lstrip(_BEFORE_XML).startswith("<") else os.path.expanduser(source)
    label = path or "the URDF string"
    if path is not None:
        text = read_text(source, ModelError)
    root, lines = _parse(text, label)
    if any(element.tag.startswith("xacro:") for element in root.iter()) or _has_substitutions(root):
        root, _ = _parse(_expand(_from_first_tag(text), path, xacro_args or {}, label), label)
        lines = {}
    return XmlSource(root, label, lines)


def _from_first_tag(text: str) -> str:
    return text.lstrip(_BEFORE_XML).lstrip()


def _has_substitutions(root: Element) -> bool:
    """Plain URDFs keep `$(find ...)` in mesh paths, which do not matter here."""
    values = (value for element in root.iter() if element.tag != "mesh" for value in element.attrib.values())
    return "xmlns:xacro" in root.attrib and any("${" in value or "$(" in value for value in values)


def _parse(text: str, label: str) -> tuple[Element, dict[Element, int]]:
    """The root, and the line of each element."""
    if len(text) > MAX_FILE:
        raise ModelError(f"{label}: is larger than {MAX_FILE // 2**20} MiB, the most that is accepted")
    stripped = _from_first_tag(text)
    lines_stripped = text.count("\n", 0, len(text) - len(stripped))
    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8")
    lines: dict[Element, int] = {}
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > DEEPEST_XML:
            raise ModelError(f"{label}: nests its elements over {DEEPEST_XML} deep, the most that is accepted")
        if len(lines) == MAX_ELEMENTS:
            raise ModelError(f"{label}: has over {MAX_ELEMENTS} elements, the most that is accepted")
        lines[builder.start(tag, attributes)] = lines_stripped + parser.CurrentLineNumber

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_declaration(name: str, *_: object) -> None:
        raise ModelError(f"{label}: its DOCTYPE declares '{name}'; XML entities are refused, use a xacro property")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(stripped.encode(errors="replace"), True)
    except expat.ExpatError as error:
        line = lines_stripped + error.lineno
        raise ModelError(f"{label}: line {line}: not valid XML: {expat.ErrorString(error.code)}") from None
    return builder.close(), lines


def _expand(text: str, path: str | None, arguments: Mapping[str, object], label: str) -> str:
    """In a process of its own: xacro keeps global state, and its macros can run without end."""
    spelled = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in arguments.items()}
    request = {"path": sys.path, "file": path, "text": text, "arguments": spelled}
    try:
        done = subprocess.run(
            [sys.executable, "-c", _EXPAND_XACRO],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=XACRO_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ModelError(f"{label}: xacro did not finish within {XACRO_SECONDS} s") from None
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelError(f"{label}: xacro failed: {last_line[:500]}")
    return done.stdout.decode()
