"""From a URDF or xacro path or string to an XML tree, within limits on size."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ur5e_ik.errors import ModelError
from ur5e_ik.model.files import LARGEST_FILE, PathLike, read_text

DEEPEST_XML = 100
MOST_ELEMENTS = 500_000
XACRO_SECONDS = 10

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


def load_xml(source: PathLike, xacro_args: Mapping[str, object] | None = None) -> tuple[Element, str]:
    """The root element, and what to call the source in messages."""
    if not isinstance(source, str | os.PathLike):
        raise ModelError(f"a robot description must be a path or a string of XML, not {type(source).__name__}")
    text = source.lstrip("\ufeff \t\r\n") if isinstance(source, str) else ""
    path = None if text.startswith("<") else os.path.expanduser(source)
    label = path or "the URDF string"
    if path is not None:
        text = read_text(source, ModelError)
    root = _parse(text, label)
    if any(element.tag.startswith("xacro:") for element in root.iter()) or _has_substitutions(root):
        root = _parse(_expand(text.lstrip(), path, xacro_args or {}, label), label)
    return root, label


def _has_substitutions(root: Element) -> bool:
    """Plain URDFs keep `$(find ...)` in mesh paths, which do not matter here."""
    values = (value for element in root.iter() if element.tag != "mesh" for value in element.attrib.values())
    return "xmlns:xacro" in root.attrib and any("${" in value or "$(" in value for value in values)


def _parse(text: str, label: str) -> Element:
    if len(text) > LARGEST_FILE:
        raise ModelError(f"{label}: is larger than {LARGEST_FILE // 2**20} MiB, the most that is accepted")
    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    depth = count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        depth, count = depth + 1, count + 1
        if depth > DEEPEST_XML or count > MOST_ELEMENTS:
            raise ModelError(f"{label}: has over {MOST_ELEMENTS} elements, or nests them over {DEEPEST_XML} deep")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_declaration(name: str, *_: object) -> None:
        raise ModelError(f"{label}: its DOCTYPE declares '{name}'; XML entities are refused, use a xacro property")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    stripped = text.lstrip()
    try:
        parser.Parse(stripped.encode(errors="replace"), True)
    except expat.ExpatError as error:
        line = error.lineno + text[: len(text) - len(stripped)].count("\n")
        raise ModelError(f"{label}: line {line}: not valid XML: {expat.ErrorString(error.code)}") from None
    return builder.close()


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
