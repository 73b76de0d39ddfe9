"""Reading the triangles of STL, OBJ, DAE and GLB files, and finding the files that a URDF names.

The libraries are those of the `meshes` extra. They load when first used, so that the controller starts without them.
"""

import codecs
import importlib
import io
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np

from ur5e_ik.errors import Error, ModelError, missing_extra
from ur5e_ik.formats import decimal_commas
from ur5e_ik.formats.files import MEBIBYTE, PathLike, to_number, too_large

MAX_MESH_FILE = 128 * MEBIBYTE
MAX_TRIANGLES = 1_000_000
MESH_SUFFIXES = (".stl", ".obj", ".dae", ".glb")

_MAX_PLACEMENTS = 20_000  # of a DAE file's nodes, each as often as it is used
_MAX_SHOWN = 200  # characters of a path, or of a library's complaint
_MAX_COORDINATE = 1e9  # in the file's units
_STL_COUNT = slice(80, 84)  # the last bytes of a binary STL's header
_STL_TRIANGLE_SIZE = 50  # bytes
_GIT_LFS_POINTER = b"version https://git-lfs"
_Z_UP_FROM_Y_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])
_IN_A_PACKAGE = re.compile(r"(?:package://|model://|(?:file://)?\$\(find )([^/) ]+)\)?/+(.*)", re.DOTALL)
# A corner with a decimal comma, as a program writes it that heeds the computer's language.
_DECIMAL_COMMA = {
    "stl": re.compile(rb"vertex[-+.\deE \t]*\d,\d"),
    "obj": re.compile(rb"^v [-+.\deE ]*\d,\d", re.MULTILINE),
}
# The elements of a COLLADA file that have no bearing on its shape.
_COLLADA_APPEARANCE = re.compile(
    r"bind_material|instance_(light|camera)|library_(images|effects|materials|lights|cameras|animations)"
)


def read_triangles(path: PathLike, error: type[Error] = ModelError) -> np.ndarray:
    """The triangles of a mesh file, N x 3 corners x 3, in the file's own units, as RViz shows them.

    A DAE file's <unit> is applied, which gives metres, and its <up_axis> is ignored. A GLB file is turned from y up to
    z up. Raises `error` if the file cannot be read, is too large or has no triangles.
    """
    return parse_triangles(read_mesh_bytes(path, error), path, error)


def read_mesh_bytes(path: PathLike, error: type[Error] = ModelError) -> bytes:
    """The content of a mesh file. Raises `error` if it cannot be read, or is of an unknown format or too large."""
    label = str(path)[:_MAX_SHOWN]
    if Path(path).suffix.lower() not in MESH_SUFFIXES:
        raise error(f"{label}: a mesh's name must end in one of {', '.join(MESH_SUFFIXES)}")
    try:
        status = os.stat(os.path.expanduser(path))
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise error(f"{label}: is not a file")
        if status.st_size > MAX_MESH_FILE:
            raise error(f"{label}: {too_large(MAX_MESH_FILE)}")
        return Path(os.path.expanduser(path)).read_bytes()
    except (OSError, ValueError) as cause:
        raise error(f"{label}: cannot be read: {getattr(cause, 'strerror', cause)}") from None


def parse_triangles(content: bytes, path: PathLike, error: type[Error] = ModelError) -> np.ndarray:
    """`read_triangles` for the content of the file at `path`, whose suffix tells the format."""
    label = str(path)[:_MAX_SHOWN]
    kind = Path(path).suffix.lower().removeprefix(".")
    if content.startswith(_GIT_LFS_POINTER):
        raise error(f"{label}: is a Git LFS pointer, not a mesh; run git lfs pull")
    too_many = error(f"{label}: has over {MAX_TRIANGLES} triangles, the most that is accepted; simplify it")
    if kind == "stl" and _count_in_binary_stl(content) > MAX_TRIANGLES:
        raise too_many
    parts = []
    count = 0
    try:
        with np.errstate(all="ignore"):  # a corner that is not finite is refused below
            for part in _collada_parts(content) if kind == "dae" else _trimesh_parts(content, kind):
                count += len(part)
                if count > MAX_TRIANGLES:  # checked as they come, since a small file can repeat a part without end
                    raise too_many
                parts.append(part)
    except Error:
        raise
    except ImportError as cause:
        raise error(f"{label}: {missing_extra(str(cause.name), 'meshes')}") from None
    except Exception as cause:  # the parsers raise all kinds on a damaged file
        raise error(f"{label}: is not valid {kind.upper()}: {_complaint(cause)}") from None
    if not count:
        raise error(f"{label}: has no triangles; it is empty, cut short, or not {kind.upper()}")
    if kind == "stl" and content.count(b"endloop") > count:  # trimesh passes over a solid that has no end
        raise error(f"{label}: is cut short, in its last solid")
    triangles = np.concatenate(parts, dtype=float)
    if not (abs(triangles) < _MAX_COORDINATE).all():
        raise error(f"{label}: has a corner that is not finite, or beyond {_MAX_COORDINATE:g}")
    return triangles


def _count_in_binary_stl(content: bytes) -> int:
    """The number of triangles that its header gives. It is 0 if the size does not fit that, as for an STL of text."""
    count = int.from_bytes(content[_STL_COUNT], "little")
    return count if len(content) == _STL_COUNT.stop + count * _STL_TRIANGLE_SIZE else 0


def _complaint(cause: Exception) -> str:
    """What a parser found wrong. Where it merely stumbled, its words tell of its own code, and not of the file."""
    words = " ".join(str(cause).split())[:_MAX_SHOWN]
    if not words or "values to unpack" in words or isinstance(cause, TypeError | AttributeError | LookupError):
        return "a part that it needs is missing, or is of the wrong type or size"
    return words


def find_mesh(uri: str, folder: PathLike | None = None, error: type[Error] = ModelError) -> Path:
    """The file that a mesh's URI names: `package://`, `file://`, `$(find package)` or a path.

    `folder` is that of the file in which the URI stands. A relative path starts there, or else in the working
    directory. A package is looked for in the sourced workspaces, on ROS_PACKAGE_PATH, and then around `folder`, so that
    a clone need not be built. Raises `error` if there is no such file. Nothing is ever downloaded.
    """
    uri = uri.strip()
    label = uri[:_MAX_SHOWN]
    start = Path(os.path.abspath(os.path.expanduser(folder or "")))
    in_a_package = _IN_A_PACKAGE.fullmatch(uri)
    if in_a_package:
        package, inside = in_a_package.groups()
        candidates = [root / inside for root in _package_folders(package, start)]
        advice = f"; source the workspace that has the package '{package:.80}', or put it on ROS_PACKAGE_PATH"
    elif "\0" in uri or ("://" in uri and not uri.startswith("file://")):
        raise error(f"{label}: a mesh must be named by package://, file:// or a path")
    else:
        candidates = [start / os.path.expanduser(uri.removeprefix("file://"))]
        advice = "" if str(candidates[0]) in uri else f" at {str(candidates[0])[:_MAX_SHOWN]}"
    for candidate in candidates:
        for spelling in (str(candidate), unquote(str(candidate))):
            if os.path.isfile(spelling):
                return Path(spelling)
    raise error(f"{label}: there is no such file{advice}")


def _package_folders(package: str, start: Path) -> Iterator[Path]:
    """The folders that may be a ROS package's, the likeliest first."""
    for prefix in _paths_in("AMENT_PREFIX_PATH"):
        yield prefix / "share" / package
    for root in (*_paths_in("ROS_PACKAGE_PATH"), start, *start.parents):
        if root.name == package or _package_name(root) == package:
            yield root
        yield root / package


def _paths_in(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _package_name(folder: Path) -> str | None:
    """The name in a folder's package.xml, if it has one. A clone is often called otherwise."""
    try:
        return (ElementTree.parse(folder / "package.xml").findtext("name") or "").strip()
    except (OSError, ValueError, ElementTree.ParseError):
        return None


def _trimesh_parts(content: bytes, kind: str) -> Iterator[np.ndarray]:
    """The triangles of each part of an STL, OBJ or GLB file, where the file places it."""
    trimesh: Any = importlib.import_module("trimesh")
    if kind == "obj":
        content = _with_plain_lines(content)
    if kind in _DECIMAL_COMMA and b"," in content and _DECIMAL_COMMA[kind].search(content):
        raise ValueError(f"it has decimal commas; {decimal_commas.ADVICE}")
    scene = trimesh.load_scene(io.BytesIO(content), file_type=kind, process=False, skip_materials=True)
    for node in scene.graph.nodes_geometry:
        pose, name = scene.graph[node]
        part = scene.geometry[name]
        if isinstance(part, trimesh.Trimesh):
            triangles = np.asarray(part.triangles) @ pose[:3, :3].T + pose[:3, 3]
            yield triangles @ _Z_UP_FROM_Y_UP.T if kind == "glb" else triangles


def _with_plain_lines(content: bytes) -> bytes:
    """An OBJ file with each keyword at the start of its line, and before a space.

    trimesh silently passes over any other line. A face is then lost, or every face gets the wrong corners.
    """
    lines = content.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" ")
    return re.sub(rb"\n +", b"\n", lines).lstrip(b" ")


def _collada_parts(content: bytes) -> Iterator[np.ndarray]:
    """The triangles of each part of a DAE file, in m.

    trimesh would pass over a part that it cannot read, even for a missing texture, and leave that part unguarded. So
    the appearance is taken out first, and any fault in what is left is raised.
    """
    collada: Any = importlib.import_module("collada")
    root = ElementTree.fromstring(content)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if not _COLLADA_APPEARANCE.fullmatch(child.tag.rpartition("}")[2])]
    document = collada.Collada(io.BytesIO(ElementTree.tostring(root)))
    if document.scene is None:
        return
    if _placements(document.scene.nodes, {}) > _MAX_PLACEMENTS:
        raise ValueError(f"it places over {_MAX_PLACEMENTS} parts, the most that is accepted; export it as STL")
    unit = _collada_unit(root)
    for geometry in document.scene.objects("geometry"):
        for primitive in geometry.primitives():
            faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
            if isinstance(faces, collada.triangleset.BoundTriangleSet) and len(faces):
                yield unit * faces.vertex[faces.vertex_index].astype(float)


def _placements(nodes: list[Any], known: dict[int, int]) -> int:
    """How many nodes these stand for, with their instances unfolded. `known` has each node's count, by its id."""
    for node in nodes:
        if id(node) not in known:
            known[id(node)] = 1 + _placements(getattr(node, "children", []), known)
    return sum(known[id(node)] for node in nodes)


def _collada_unit(root: ElementTree.Element) -> float:
    """The length of a DAE file's unit, in m. pycollada would take one that is no number, such as 0,001, for 1."""
    element = root.find("{*}asset/{*}unit")
    text = "1" if element is None else element.get("meter", "1")
    try:
        unit = to_number(text)
        if unit <= 0.0:
            raise ValueError("it must be above 0")
    except ValueError as cause:
        raise ValueError(f"<unit meter>: {cause}") from None
    return unit
