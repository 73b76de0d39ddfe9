"""The workcells of recent scenes, without their solid obstacles. A new scene of the same arm starts from one of them.

The arm's shapes and pairs take a hundred times longer to work out than a few obstacles do.
"""

import os
from collections import deque
from typing import NamedTuple

from ur5e_ik.robot import Robot
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import World
from ur5e_ik.settings import KEEP_OUT_RULES, Settings

_MAX_KEPT = 8
_SHARED = (*KEEP_OUT_RULES, "keep_out_planes", "srdf")


class _Kept(NamedTuple):
    cell: Workcell
    srdf_version: tuple[int, ...]


_kept: deque[_Kept] = deque(maxlen=_MAX_KEPT)


def bare_workcell(robot: Robot, settings: Settings) -> Workcell | None:
    """A workcell of this very robot, with the shapes, rules and planes of these settings. None if none can be kept."""
    srdf_version: tuple[int, ...] = ()
    if settings.srdf:
        # A file that is found another way, or that may include others, could have changed unseen.
        if not settings.srdf.endswith(".srdf") or not os.path.isfile(settings.srdf):
            return None
        status = os.stat(settings.srdf)
        srdf_version = (status.st_ino, status.st_size, status.st_mtime_ns)

    for cell, version in tuple(_kept):  # a copy, since another thread may add to it
        if cell.robot is robot and version == srdf_version and not settings.differs(cell.settings, _SHARED):
            return cell
    planes = World().with_parameters(Settings(keep_out_planes=settings.keep_out_planes))
    cell = Workcell(robot, settings, planes)
    cell.keep_outs.lane_model()
    _kept.appendleft(_Kept(cell, srdf_version))
    return cell
