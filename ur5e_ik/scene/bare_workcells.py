"""The workcells of recent scenes, without their solid obstacles. A new scene of the same arm starts from one of them.

The arm's shapes and pairs take a hundred times longer to work out than a few obstacles do.
"""

import os
from collections import deque
from typing import NamedTuple

from ur5e_ik.errors import ModelError
from ur5e_ik.formats.files import read_text
from ur5e_ik.robot import Robot
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import World
from ur5e_ik.settings import KEEP_OUT_RULES, Settings

_MAX_KEPT = 8
_SHARED = (*KEEP_OUT_RULES, "keep_out_planes", "srdf")
_XACRO_MARKS = ("<xacro:", "${", "$(")  # many plain files declare its namespace, which is no sign


class _Kept(NamedTuple):
    cell: Workcell
    srdf_text: str


_kept: deque[_Kept] = deque(maxlen=_MAX_KEPT)


def bare_workcell(robot: Robot, settings: Settings) -> Workcell | None:
    """A workcell of this very robot, with the shapes, rules and planes of these settings. None if none can be kept."""
    srdf_text = _plain_text(settings.srdf) if settings.srdf else ""
    if srdf_text is None:
        return None

    for cell, text in tuple(_kept):  # a copy, since another thread may add to it
        if cell.robot is robot and text == srdf_text and not settings.differs(cell.settings, _SHARED):
            return cell
    planes = World().with_parameters(Settings(keep_out_planes=settings.keep_out_planes))
    cell = Workcell(robot, settings, planes)
    cell.keep_outs.lane_model()
    _kept.appendleft(_Kept(cell, srdf_text))
    return cell


def _plain_text(path: str) -> str | None:
    """The text of a file. None if it is unreadable, or may be xacro, whose includes could have changed unseen."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return None
    try:
        text = read_text(path, ModelError)
    except ModelError:
        return None
    return None if any(mark in text for mark in _XACRO_MARKS) else text
