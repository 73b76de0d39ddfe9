"""Distances between solids along rows of joints, with none of the package's code. convex_gaps.cpp does the work."""

import ctypes
import functools
import hashlib
import itertools
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from oracle import xyz_rpy

_SOURCE = Path(__file__).with_suffix(".cpp")
_SOLID = np.dtype([("body", "i8"), ("first_corner", "i8"), ("pieces", "i8"), ("corners", "i8"), ("disc", "f8")])
_CUBE_IN_REACH = np.array(list(itertools.product((-20.0, 20.0), repeat=3)))  # m; its corners


class Solid(NamedTuple):
    """All that is within `radius` of some convex pieces, whose `corners` are pieces x corners x 3, in m.

    They are in the frame of the `body`, and body 0 is the world. With a `disc`, a piece is the cylinder of that radius
    between its two corners.
    """

    name: str
    corners: np.ndarray
    radius: float = 0.0
    body: int = 0
    disc: float = 0.0

    def placed(self, body, pose):
        """On that body, with its own frame at this 4x4 pose there."""
        return self._replace(body=body, corners=self.corners @ pose[:3, :3].T + pose[:3, 3])


def capsule(name, values):
    """Of two ends and a radius."""
    return Solid(name, np.reshape(values[:6], (1, 2, 3)).astype(float), values[6])


def box(name, values, radius=0.0):
    """Of a centre, a size, and optionally roll, pitch and yaw. What is far out of reach is cut off, for precision."""
    pose = xyz_rpy([*values[:3], *values[6:], 0, 0, 0][:6])
    half_size = np.divide(values[3:6], 2)
    origin = -pose[:3, 3] @ pose[:3, :3]
    corners = np.clip(origin + _CUBE_IN_REACH, -half_size, half_size)
    return Solid(name, corners[None], radius).placed(0, pose)


def cylinder(name, values):
    """Of a centre, roll, pitch and yaw, a radius and a length."""
    *pose, radius, length = values
    return Solid(name, np.array([[[0, 0, -length / 2], [0, 0, length / 2]]]), disc=radius).placed(0, xyz_rpy(pose))


class Solids:
    """Solids in the form that the compiled code takes.

    A pair is two indices into them, of which the second is of a solid with one piece. Distances are between the pieces,
    without the radii, and are 0 where those overlap. `frames` are the bodies' poses, bodies x rows x 4 x 4.
    """

    def __init__(self, solids):
        counts = [solid.corners.size // 3 for solid in solids]
        starts = itertools.accumulate(counts, initial=0)
        rows = [(each.body, at, *each.corners.shape[:2], each.disc) for each, at in zip(solids, starts, strict=False)]
        self._table = np.array(rows, _SOLID)
        self._corners = np.concatenate([np.empty(0), *(solid.corners.ravel() for solid in solids)])

    def least_distances(self, frames, pairs, far):
        """For each pair, over all rows. One beyond the pair's `far` is given as that."""
        return self._measure(frames, pairs, far, None)

    def distances(self, frames, pairs, far):
        """Likewise, pairs x rows."""
        each = np.empty((len(pairs), frames.shape[1]))
        self._measure(frames, pairs, far, each.ctypes)
        return each

    def _measure(self, frames, pairs, far, each):
        frames = np.ascontiguousarray(frames, float)
        pairs = np.ascontiguousarray(pairs, np.int64)
        far = np.ascontiguousarray(far, float)
        least = np.empty(len(pairs))
        rows = ctypes.c_int64(frames.shape[1])
        shapes = (self._table.ctypes, self._corners.ctypes)
        count = ctypes.c_int64(len(pairs))
        _library().distances(frames.ctypes, rows, *shapes, pairs.ctypes, far.ctypes, count, least.ctypes, each)
        return least


@functools.cache
def _library():
    """Compiled once for each version of its source."""
    folder = Path(tempfile.gettempdir()) / f"ur5e_ik_harness_{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    library = folder / f"{hashlib.sha256(_SOURCE.read_bytes()).hexdigest()}.so"
    if not library.exists():
        draft = library.with_suffix(f".{os.getpid()}")  # since the tests run in several processes
        subprocess.run(["c++", "-std=c++17", "-O2", "-shared", "-fPIC", _SOURCE, "-o", draft], check=True)
        draft.replace(library)
    return ctypes.CDLL(str(library))
