"""The workcells of recent scenes, without their solid obstacles. A new scene of the same arm starts from one of them.

The arm's shapes and pairs take a hundred times longer to work out than a few obstacles do.
"""

import os
import stat
from collections import deque
from typing import NamedTuple

from ur5e_ik.robot import Robot
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import World
from ur5e_ik.settings import KEEP_OUT_RULES, Settings

_MAX_KEPT = 8
_SHARED = (*KEEP_OUT_RULES, "keep_out_planes")
_MAX_SRDF_SIZE = 1 << 20  # bytes
# Many plain files declare xacro's namespace, which is no sign. A zero byte shows UTF-16, which hides the others.
_XACRO_MARKS = (b"<xacro:", b"${", b"$(", b"\0")


class _Kept(NamedTuple):
    cell: Workcell
    srdf: bytes


_kept: deque[_Kept] = deque(maxlen=_MAX_KEPT)


def bare_workcell(robot: Robot, settings: Settings) -> Workcell | None:
    """A workcell of this very robot, with the shapes, rules and planes of these settings. None if none can be kept."""
    srdf = _contents(settings.srdf) if settings.srdf else b""
    if srdf is None:
        return None
    for kept in tuple(_kept):  # a copy, since another thread may add to it
        if kept.cell.robot is robot and kept.srdf == srdf and not settings.differs(kept.cell.settings, _SHARED):
            return kept.cell
    if any(mark in srdf for mark in _XACRO_MARKS):  # what it includes could change unseen
        return None

    planes = World().with_parameters(Settings(keep_out_planes=settings.keep_out_planes))
    cell = Workcell(robot, settings, planes)
    cell.keep_outs.lane_model()
    _kept.appendleft(_Kept(cell, srdf))
    return cell


def _contents(path: str) -> bytes | None:
    """Of a small, ordinary file. None for any other, such as a pipe, which can be read only once."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_SRDF_SIZE:
            return None
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (OSError, ValueError):
        return None
