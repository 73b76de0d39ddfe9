"""`LinkGeometry`: the shape of each link of a URDF, and which links can never touch.

The fitting is imported when it is used, since scipy's part of it is slow to load and most starts need none.
"""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.fitting.cache import cached, digest
from ur5e_ik.collision.link_parts import (
    MeshPart,
    Part,
    geometry_of,
    loose_shape,
    read_mesh_part,
    read_part,
    tight_shape,
    with_capsules_joined,
)
from ur5e_ik.collision.link_shape import LinkShape, box_about
from ur5e_ik.collision.link_sweeps import turnings
from ur5e_ik.collision.primitives.frustum import frustum_triangles
from ur5e_ik.collision.shapes import MAX_BOXES, MAX_CAPSULES
from ur5e_ik.collision.shipped_shapes import shipped_arms, shipped_mesh
from ur5e_ik.errors import ModelError
from ur5e_ik.formats.meshes import MAX_TRIANGLES, find_mesh, parse_triangles, read_mesh_bytes
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description

MAX_FITS = 40  # different meshes and cylinders of one URDF that are fitted; any more get a plain enclosure
MAX_LINK_CAPSULES = 50  # a link's cylinders are fitted only until it has so many
_MAX_MESH_SIZE = 10.0  # m
_MEMO_KEY = "link geometry"


class _MeshFile(NamedTuple):
    """A link's mesh whose file was found."""

    part: MeshPart
    path: Path
    sha256: str

    def identity(self) -> tuple:
        """All that its triangles in the link depend on."""
        return self.sha256, self.path.suffix.lower(), self.part.scale, self.part.pose.tolist()

    def triangles(self) -> np.ndarray:
        """N x 3 x 3, in m in the link. Raises ModelError."""
        content = read_mesh_bytes(self.path)
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise ModelError(f"{self.path}: has changed while it was in use")
        triangles = parse_triangles(content, self.path) * self.part.scale
        size = np.ptp(triangles, axis=(0, 1)).max()
        if size > _MAX_MESH_SIZE:
            raise ModelError(
                f"{self.path}: is {size:.0f} m across, so it looks like millimetres (mm), but is read as metres; "
                'give it scale="0.001 0.001 0.001"'
            )
        return triangles @ self.part.pose[:3, :3].T + self.part.pose[:3, 3]


class LinkGeometry:
    """Works each thing out when it is first asked, and keeps it. So a running arm does not depend on its files.

    `unread` has, for each link that was asked about and has a mesh that could not be used, why.
    """

    def __init__(self, description: Description) -> None:
        self.unread: dict[str, str] = {}
        self._label = description.label
        self._folder = description.folder
        self._elements = {link.get("name", "").strip(): link for link in description.element.findall("link")}
        self._shipped = shipped_arms(description)
        self._shapes: dict[str, LinkShape | None] = {}
        self._fits: dict[str, LinkShape] = {}  # by their keys in the cache
        self._files: dict[str, list[_MeshFile]] = {}  # of each link that is made of fitted meshes alone
        self._altered: set[str] = set()  # links that have a mesh, and are not just what is shipped
        self._can_touch: dict[str, bool] = {}  # likewise by keys

    @classmethod
    def of(cls, description: Description) -> "LinkGeometry":
        """The one that goes with a description, into other processes too."""
        if _MEMO_KEY not in description.memo:
            description.memo[_MEMO_KEY] = cls(description)
        return description.memo[_MEMO_KEY]

    def shape_of(self, link: str) -> LinkShape | None:
        """In the link's frame, if it has any. Raises ModelError for a bad primitive, but never for a mesh."""
        if link not in self._shapes:
            try:
                shape = self._read(link)
            except ModelError as error:
                raise ModelError(f"{self._label}: link '{link}': {error}") from None
            self._shapes[link] = shape if len(shape.capsules) or len(shape.boxes) else None
        return self._shapes[link]

    def is_drawn(self, link: str) -> bool:
        """Whether the link has a <visual>, and so is a thing and not just a frame."""
        return self._elements[link].find("visual") is not None

    def has_mesh(self, link: str) -> bool:
        return self._elements[link].find("collision/geometry/mesh") is not None

    def shipped_apart(self) -> set[frozenset[str]]:
        """The pairs of a UR arm's links that can never touch, although their shapes can."""
        return {pair for pair in self._shipped.apart if self._altered.isdisjoint(pair)}

    def are_meshes_apart(self, multibody: Multibody, inner: str, outer: str) -> bool:
        """Whether two links that are two joints apart are known never to touch, by their meshes."""
        motions = turnings(multibody, inner, outer) if inner in self._files and outer in self._files else None
        if motions is None:
            return False
        files = (self._files[inner], self._files[outer])

        def work_out() -> bool:
            from ur5e_ik.collision.fitting.sweeps import Sweep, can_touch

            sweeps = [
                Sweep(motion.triangles(_triangles_of(own)), motion.frame_pose, motion.low, motion.high)
                for motion, own in zip(motions, files, strict=True)
            ]
            return can_touch(*sweeps)

        numbers = [np.asarray(value).tolist() for motion in motions for value in motion]
        key = digest("touch", numbers, [[file.identity() for file in own] for own in files])
        if key not in self._can_touch:
            try:
                self._can_touch[key] = cached(key, work_out)
            except ModelError:  # a file has gone since it was fitted
                self._can_touch[key] = True
        return not self._can_touch[key]

    def _read(self, link: str) -> LinkShape:
        collisions = self._elements[link].findall("collision")
        shapes = [(each, element) for each in collisions if (element := geometry_of(each)) is not None]
        primitives = [pair for pair in shapes if pair[1].tag != "mesh"]
        if len(primitives) > MAX_CAPSULES:
            raise ModelError(
                f"it has {len(primitives)} collision primitives, and at most {MAX_CAPSULES} are accepted; "
                "give its shape in link_capsules"
            )
        parts = with_capsules_joined([read_part(*pair) for pair in primitives])

        found = []
        files = []
        for collision, element in shapes:
            if element.tag == "mesh":
                try:
                    source = self._source_of(read_mesh_part(collision, element))
                except ModelError as error:
                    self.unread.setdefault(link, str(error))
                    continue
                if isinstance(source, _MeshFile):
                    files.append(source)
                else:
                    found.append(source)
        is_only_files = len(files) == len(shapes)
        if files:
            found.append(self._mesh_shape(link, files))

        is_alone = len(shapes) <= 1 and not parts
        if link in self._shipped.shapes and is_alone and (link in self.unread or not shapes):
            self.unread.pop(link, None)
            return self._shipped.shapes[link]
        if files or (found and not is_alone):
            self._altered.add(link)
        if files and is_only_files and link not in self.unread:
            self._files[link] = files
        shape = LinkShape.union(found)
        for part in parts:
            shape = LinkShape.union([shape, self._primitive_shape(part, shape).moved(part.pose)])
        return shape

    def _source_of(self, part: MeshPart) -> LinkShape | _MeshFile:
        """A mesh's shipped shape, unless its file is there and is another. Raises ModelError if it has neither."""
        shipped = shipped_mesh(part)
        try:
            path = find_mesh(part.uri, self._folder)
            sha256 = hashlib.sha256(read_mesh_bytes(path)).hexdigest()
        except ModelError:
            if shipped is None:
                raise
            return shipped.shape
        return shipped.shape if shipped is not None and shipped.sha256 == sha256 else _MeshFile(part, path, sha256)

    def _mesh_shape(self, link: str, files: list[_MeshFile]) -> LinkShape:
        """Of a link's meshes together, which takes fewer primitives than one by one. One that is bad is left out."""
        try:
            shape = self._fitted([file.identity() for file in files], lambda: _triangles_of(files))
            return _box_shape(_triangles_of(files)) if shape is None else shape
        except ModelError as error:
            self.unread.setdefault(link, str(error))
        good = list(filter(_is_readable, files))
        return self._mesh_shape(link, good) if 0 < len(good) < len(files) else LinkShape.of()

    def _primitive_shape(self, part: Part, so_far: LinkShape) -> LinkShape:
        """In the part's own frame. It is a loose one if the link has too many primitives for a tight one."""
        shape = tight_shape(part)
        if shape is None and len(so_far.capsules) < MAX_LINK_CAPSULES:
            size = (part.radius, part.radius, part.length)
            shape = self._fitted(("frustum", *size), lambda: frustum_triangles(*size))
        if shape is None or len(so_far.boxes) + len(shape.boxes) > MAX_BOXES:
            return loose_shape(part)
        return shape

    def _fitted(self, identity: Sequence, triangles: Callable[[], np.ndarray]) -> LinkShape | None:
        """The shape of the triangles, from the cache if it is there. None once there have been `MAX_FITS`."""

        def work_out() -> list:
            from ur5e_ik.collision.fitting.mesh_fit import fit_mesh

            shape = fit_mesh(triangles())
            return [shape.capsules.tolist(), shape.boxes.tolist(), shape.proud]

        key = digest("shape", identity)
        if key not in self._fits and len(self._fits) < MAX_FITS:
            self._fits[key] = LinkShape.of(*cached(key, work_out))
        return self._fits.get(key)


def _triangles_of(files: Sequence[_MeshFile]) -> np.ndarray:
    """Of one link's meshes together. Raises ModelError."""
    parts = []
    for file in files:
        parts.append(file.triangles())
        if sum(map(len, parts)) > MAX_TRIANGLES:
            raise ModelError(f"its meshes have over {MAX_TRIANGLES} triangles, the most that is accepted")
    return np.concatenate(parts)


def _is_readable(file: _MeshFile) -> bool:
    try:
        file.triangles()
    except ModelError:
        return False
    return True


def _box_shape(triangles: np.ndarray) -> LinkShape:
    box = box_about(triangles.reshape(-1, 3), np.eye(3))
    return LinkShape.of(boxes=box, proud=float(np.linalg.norm(box[3:6])))
