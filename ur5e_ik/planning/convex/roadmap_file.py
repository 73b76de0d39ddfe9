"""A roadmap's file, which is JSON. docs/roadmaps.md describes it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.formats.atomic_write import write_atomically
from ur5e_ik.formats.files import PathLike, read_text
from ur5e_ik.numerics.poses import finite_vector
from ur5e_ik.planning.convex.region import Region
from ur5e_ik.planning.convex.region_graph import RegionGraph

FORMAT = "ur5e_ik roadmap"
VERSION = 1
MAX_REGIONS = 500
_MAX_SIZE = 64 * 2**20  # bytes


class SavedRoadmap(NamedTuple):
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
            "seed": region.seed.tolist(),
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
    write_atomically(Path(path).expanduser().resolve(), (json.dumps(content) + "\n").encode(), InputError)


def read_roadmap(path: PathLike) -> SavedRoadmap:
    """Raises InputError."""
    text = read_text(path, InputError, _MAX_SIZE)
    try:
        return _roadmap_in(json.loads(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not a roadmap, which is JSON: {error}") from None
    except KeyError as error:
        raise InputError(f"{path}: the roadmap is damaged: {error} is missing") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: the roadmap is damaged: {error}") from None


def _roadmap_in(content: Any) -> SavedRoadmap:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError("is not a roadmap; `ur5e_ik roadmap` and Roadmap.save write those")
    if content["version"] != VERSION:
        raise InputError(
            f"is a roadmap of version {content['version']!r:.20}, and this release reads version {VERSION}"
        )
    if not 1 <= len(content["regions"]) <= MAX_REGIONS:
        raise InputError(f"has {len(content['regions'])} regions, and a roadmap has from 1 to {MAX_REGIONS}")
    names = [str(name) for name in content["joint_names"]]
    graph = RegionGraph()
    for entry in content["regions"]:
        region = Region(entry["A"], entry["b"], entry["seed"], entry["max_colliding"], entry["confidence"])
        if graph.regions and len(region.seed) != len(graph.regions[0].seed):
            raise InputError("its regions differ in their number of coordinates")
        graph.add(region, dict(_overlap(graph, region, other, point) for other, point in entry["overlaps"]))
    seed_joints = content["seed_joints"]
    if seed_joints is not None:
        pairs = zip(seed_joints, graph.regions, strict=True)
        seed_joints = [finite_vector(q, len(names), "a row of seed_joints").tolist() for q, _ in pairs]
    elif len(graph.regions[0].seed) != len(names):
        raise InputError("its regions do not have a coordinate for each joint")
    return SavedRoadmap(graph, names, str(content["fingerprint"]), seed_joints)


def _overlap(graph: RegionGraph, region: Region, other: Any, given: Any) -> tuple[int, np.ndarray]:
    """The number of an earlier region, which a JSON tool may have made a float, and a point in both."""
    point = finite_vector(given, len(region.seed), "the point of an overlap")
    is_earlier = other in range(len(graph.regions))
    if not (is_earlier and region.contains(point) and graph.regions[int(other)].contains(point)):
        raise InputError(
            f"region {len(graph.regions)} does not overlap region {other!r:.20} where it says that it does"
        )
    return int(other), point
