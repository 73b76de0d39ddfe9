"""A roadmap's file, which is JSON. docs/roadmaps.md describes it."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.formats.atomic_write import write_atomically
from ur5e_ik.formats.files import MEBIBYTE, PathLike, read_text, too_large
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.planning.convex.region import Region
from ur5e_ik.planning.convex.region_graph import RegionGraph

FORMAT = "ur5e_ik roadmap"
VERSION = 1
MAX_REGIONS = 500
_MAX_SIZE = 64 * MEBIBYTE


class SavedRoadmap(NamedTuple):
    """What a roadmap's file holds. The `fingerprint` is that of the scene that it was built for."""

    graph: RegionGraph
    joint_names: list[str]
    fingerprint: str
    seed_joints: list[list[float]] | None  # on a chart: the joints at each region's seed, by which the chart is known


def write_roadmap(path: PathLike, saved: SavedRoadmap) -> None:
    """Raises InputError. A file that is there stays whole unless all of the new one has been written."""
    regions = [
        {
            "A": region.A.tolist(),
            "b": region.b.tolist(),
            "seed_point": region.seed_point.tolist(),
            "max_colliding": region.max_colliding,
            "confidence": region.confidence,
            "overlaps": [[other, point.tolist()] for other, point in overlaps.items() if other < index],
        }
        for index, (region, overlaps) in enumerate(zip(saved.graph.regions, saved.graph.overlaps, strict=True))
    ]
    content = {
        "format": FORMAT,
        "version": VERSION,
        "joint_names": saved.joint_names,
        "fingerprint": saved.fingerprint,
        "seed_joints": saved.seed_joints,
        "regions": regions,
    }
    encoded = f"{json.dumps(content)}\n".encode()
    if len(encoded) > _MAX_SIZE:  # it could not be read again
        raise InputError(f"{path}: the roadmap {too_large(_MAX_SIZE)}; build it with fewer regions")
    write_atomically(Path(os.path.realpath(os.path.expanduser(path))), encoded, InputError)


def read_roadmap(path: PathLike) -> SavedRoadmap:
    """Raises InputError."""
    text = read_text(path, InputError, _MAX_SIZE)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not a roadmap, which is JSON: {error}") from None
    try:
        return _roadmap_in(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _roadmap_in(content: Any) -> SavedRoadmap:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError("is not a roadmap; `ur5e_ik roadmap` and Roadmap.save write those")
    version = _field(content, "version")
    if version != VERSION:
        raise InputError(f"is a roadmap of version {version!r:.20}, and this release reads version {VERSION}")
    entries = _field(content, "regions", list)
    if not 1 <= len(entries) <= MAX_REGIONS:
        raise InputError(f"has {len(entries)} regions, and a roadmap has from 1 to {MAX_REGIONS}")
    names = [str(name) for name in _field(content, "joint_names", list)]
    graph = RegionGraph()
    for entry in entries:
        region = Region(*(_field(entry, name) for name in ("A", "b", "seed_point", "max_colliding", "confidence")))
        if graph.regions and len(region.seed_point) != len(graph.regions[0].seed_point):
            raise InputError("its regions differ in their number of coordinates")
        graph.add(region, dict(_overlap(graph, region, given) for given in _field(entry, "overlaps", list)))
    seed_joints = _field(content, "seed_joints", list | None)
    if seed_joints is not None:
        if len(seed_joints) != len(entries):
            raise InputError(f"has {len(entries)} regions, but {len(seed_joints)} rows of seed_joints")
        seed_joints = [finite_vector(q, len(names), "a row of seed_joints").tolist() for q in seed_joints]
    elif len(graph.regions[0].seed_point) != len(names):
        raise InputError("its regions do not have a coordinate for each joint")
    return SavedRoadmap(graph, names, str(_field(content, "fingerprint")), seed_joints)


def _field(mapping: Any, name: str, kind: Any = object) -> Any:
    """The value of this name in a JSON object, which must be of the type `kind`."""
    if not isinstance(mapping, dict) or name not in mapping:
        raise InputError(f"the roadmap is damaged: '{name}' is missing")
    if not isinstance(mapping[name], kind):
        raise InputError(f"the roadmap is damaged: '{name}' cannot be {mapping[name]!r:.60}")
    return mapping[name]


def _overlap(graph: RegionGraph, region: Region, given: Any) -> tuple[int, np.ndarray]:
    """The number of an earlier region, which a JSON tool may have made a float, and a point in both."""
    if not isinstance(given, list) or len(given) != 2:
        raise InputError(f"an overlap is a region's number and a point, not {given!r:.60}")
    other = given[0]
    point = finite_vector(given[1], len(region.seed_point), "the point of an overlap")
    is_earlier = other in range(len(graph.regions))
    if not (is_earlier and region.contains(point) and graph.regions[int(other)].contains(point)):
        raise InputError(
            f"region {len(graph.regions)} does not overlap region {other!r:.20} where it says that it does"
        )
    return int(other), point
