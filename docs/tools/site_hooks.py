"""MkDocs hooks that make a site of pages which are written to be read on GitHub.

The README becomes the front page, each file of the repository that a page links to gets a page, equations become
MathML, and the API reference is listed from each package's `__all__`.
"""

import ast
import re
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("ur5e_ik", "ur5e_ik.planning", "ur5e_ik.episodes", "ur5e_ik.envs", "ur5e_ik.hopper")
# What `Controller` and `connect()` share and hand out, which no package exports.
ARM_CLASSES = (
    "ur5e_ik.control.verbs.ArmVerbs",
    "ur5e_ik.control.controller.Controller",
    "ur5e_ik.ros.client.client.Client",
    "ur5e_ik.ros.client.goal_handle.MoveHandle",
    "ur5e_ik.control.move_result.MoveResult",
    "ur5e_ik.control.teleop.Teleop",
    "ur5e_ik.status.Status",
)
ARM_PAGE_HEADING = """# Driving an arm

`ur5e_ik.connect()` returns a `Client`, and `ur5e_ik.Controller` works offline. Both have all the calls of `ArmVerbs`.

"""
# Their methods are in base classes that have no entry of their own.
WITH_INHERITED_MEMBERS = ("ArmVerbs", "Robot")
LANGUAGES = {".py": "python", ".yaml": "yaml", ".json": "json", ".h": "c", ".c": "c", ".cs": "csharp", ".xacro": "xml"}

_LINK_OUT_OF_DOCS = re.compile(r"(?<=\]\()\.\./(?!README)([^)#]+)")
_LOCAL_LINK = re.compile(r"(?<=\]\()(?!https?:|#)([^)]+)")
_DISPLAYED_MATH = re.compile(r"^```math\n(.*?)^```$", re.S | re.M)
_INLINE_MATH = re.compile(r"\$`(.+?)`\$")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the pages that have no file in docs/."""
    pages = {"index.md": _front_page(), **_api_pages()}
    texts = [pages["index.md"], *(file.content_string for file in files.documentation_pages())]
    for path in {path for text in texts for path in _LINK_OUT_OF_DOCS.findall(text)}:
        pages |= _source_pages(ROOT / path)
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Point links at the pages of the repository's files, and set the equations."""
    markdown = markdown.replace("](../README.md", "](index.md")
    markdown = _LINK_OUT_OF_DOCS.sub(lambda link: f"source/{link[1].rstrip('/')}.md", markdown)
    markdown = _DISPLAYED_MATH.sub(lambda math: f"<p>{convert(math[1], display='block')}</p>", markdown)
    # Without the span, an equation that begins a line would become a paragraph of its own.
    return _INLINE_MATH.sub(lambda math: f"<span>{convert(math[1])}</span>", markdown)


def _front_page() -> str:
    """The README, with its links as they would be from docs/."""
    readme = (ROOT / "README.md").read_text()
    return _LOCAL_LINK.sub(lambda link: f"../{link[1]}".removeprefix("../docs/"), readme)


def _source_pages(path: Path) -> dict[str, str]:
    """A page that shows a file, or one that lists a folder and one for each thing in it."""
    name = path.relative_to(ROOT).as_posix()
    if not path.exists():
        raise PluginError(f"a page links to {name}, which does not exist")
    heading = f"---\nsearch: {{exclude: true}}\n---\n# `{name}`\n\n"
    if path.is_file():
        return {f"source/{name}.md": f"{heading}````{LANGUAGES.get(path.suffix, 'text')}\n{path.read_text()}\n````\n"}
    members = sorted(member for member in path.iterdir() if member.name != "__pycache__")
    links = [f"- [`{member.name}`]({path.name}/{member.name}.md)\n" for member in members]
    pages = {f"source/{name}.md": heading + "".join(links)}
    for member in members:
        pages |= _source_pages(member)
    return pages


def _api_pages() -> dict[str, str]:
    pages = {
        "api/arm.md": ARM_PAGE_HEADING + "".join(map(_entry, ARM_CLASSES)),
        "api/unity.md": "# ur5e_ik.unity\n\n::: ur5e_ik.unity\n    options: {show_root_heading: false}\n",
    }
    for package in PACKAGES:
        entries = [_entry(f"{package}.{name}") for name in _exported_names(package) if name != "Controller"]
        pages[f"api/{package.rpartition('.')[2]}.md"] = f"# {package}\n\n" + "".join(entries)
    return pages


def _entry(name: str) -> str:
    """What mkdocstrings replaces by the documentation of this class or function."""
    has_inherited_members = name.endswith(WITH_INHERITED_MEMBERS)
    return f"::: {name}\n    options: {{inherited_members: {has_inherited_members}}}\n\n"


def _exported_names(package: str) -> list[str]:
    """The package's `__all__`, read without importing it, since it is not compiled here."""
    source = ROOT.joinpath(*package.split("."), "__init__.py").read_text()
    [listed] = re.findall(r"^__all__ = (\[.*?\])", source, re.S | re.M)
    return ast.literal_eval(listed)
