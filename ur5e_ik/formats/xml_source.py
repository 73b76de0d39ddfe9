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
from ur5e_ik.formats.files import MAX_FILE, PathLike, read_text, too_large

MAX_DEPTH = 100
MAX_ELEMENTS = 500_000
XACRO_SECONDS = 10  # the longest that xacro may run
# A byte-order mark and white space, which the parser would refuse ahead of an XML declaration.
_LEADING_BLANKS = "\ufeff \t\r\n"

# The script that runs xacro. It reads a JSON request, and writes the expanded XML, or exits with a one-line error.
_EXPAND_XACRO = """
import json, sys
request = json.load(sys.stdin)
sys.path[:] = request["path"]
import xacro
output = sys.stdout
sys.stdout = sys.stderr  # what xacro prints must not end up in the XML
try:
    xacro.init_stacks(request["file"])
    document = xacro.parse(request["text"])
    xacro.process_doc(document, mappings=request["arguments"])
except Exception as error:
    sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
output.buffer.write(document.toxml().encode())
"""


class XmlSource(NamedTuple):
    """A parsed XML document, with what messages need to point into it."""

    root: Element
    label: str  # what to call the source: its path, or "the URDF string"
    lines: dict[Element, int]  # where each element starts; empty for xacro, whose expanded text no user has seen


def load_xml(source: PathLike, xacro_args: Mapping[str, object] | None = None) -> XmlSource:
    """Parse a file, or a string that starts with `<`, and expand it with `xacro_args` if it is xacro.

    Raises ModelError if it cannot be read, is too large or is not valid.
    """
    if not isinstance(source, str | os.PathLike):
        raise ModelError(f"a robot description must be a path or a string of XML, not {type(source).__name__}")
    if isinstance(source, str) and source.lstrip(_LEADING_BLANKS).startswith("<"):
        path = None
        label = "the URDF string"
        text = source
    else:
        text = read_text(source, ModelError)
        path = os.path.expanduser(source)
        label = path
    root, lines = _parse(text, label)
    if not _is_xacro(root):
        return XmlSource(root, label, lines)
    arguments = xacro_args if xacro_args else {}
    expanded = _expand_xacro(_from_first_tag(text), path, arguments, label)
    root, _ = _parse(expanded, label)
    return XmlSource(root, label, lines={})


def _from_first_tag(text: str) -> str:
    return text.lstrip(_LEADING_BLANKS).lstrip()


def _is_xacro(root: Element) -> bool:
    """Whether a document has a xacro tag, or else declares xacro's namespace and has a substitution."""
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        return True
    if "xmlns:xacro" not in root.attrib:
        return False
    # Plain URDFs keep `$(find ...)` in mesh paths, which do not matter here.
    values = (value for element in root.iter() if element.tag != "mesh" for value in element.attrib.values())
    return any("${" in value or "$(" in value for value in values)


def _parse(text: str, label: str) -> tuple[Element, dict[Element, int]]:
    """Parse XML within the limits on size. Returns the root element, and the line on which each element starts."""
    if len(text) > MAX_FILE:
        raise ModelError(f"{label}: {too_large(MAX_FILE)}")
    stripped = _from_first_tag(text)
    if not stripped:
        raise ModelError(f"{label}: is empty")
    lines_stripped = text.count("\n", 0, len(text) - len(stripped))
    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8")
    lines: dict[Element, int] = {}
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise ModelError(f"{label}: nests its elements over {MAX_DEPTH} deep, the most that is accepted")
        if len(lines) == MAX_ELEMENTS:
            raise ModelError(f"{label}: has over {MAX_ELEMENTS} elements, the most that is accepted")
        element = builder.start(tag, attributes)
        lines[element] = lines_stripped + parser.CurrentLineNumber

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_declaration(name: str, *_: object) -> None:
        raise ModelError(f"{label}: its DOCTYPE declares '{name}'; XML entities are refused, use a xacro property")

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    # Entities and default attributes can expand a small text into a huge tree.
    parser.EntityDeclHandler = refuse_declaration
    parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(stripped.encode(errors="replace"), True)
    except expat.ExpatError as error:
        line = lines_stripped + error.lineno
        raise ModelError(f"{label}: line {line}: not valid XML: {expat.ErrorString(error.code)}") from None
    return builder.close(), lines


def _expand_xacro(text: str, path: str | None, arguments: Mapping[str, object], label: str) -> str:
    """The XML that a xacro text expands to. `path` is its file, if it has one, for the sake of relative includes.

    It runs in a process of its own: xacro keeps global state, and its macros can run without end.
    """
    argument_texts = {name: _xacro_text(value) for name, value in arguments.items()}
    request = {"path": sys.path, "file": path, "text": text, "arguments": argument_texts}
    try:
        process = subprocess.run(
            [sys.executable, "-c", _EXPAND_XACRO],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=XACRO_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ModelError(f"{label}: xacro did not finish within {XACRO_SECONDS} s") from None
    if process.returncode:
        last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelError(f"{label}: xacro failed: {last_line[:500]}")
    return process.stdout.decode()


def _xacro_text(value: object) -> str:
    """An argument's value as xacro reads it, which for a boolean is `true` or `false`."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
