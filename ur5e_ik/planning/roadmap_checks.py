"""Checks the parameter `roadmap` as a controller starts. Unless that is set, nothing of convex/ is loaded."""

from typing import TYPE_CHECKING

from ur5e_ik.errors import Error
from ur5e_ik.scene.workcell import Workcell

if TYPE_CHECKING:
    from ur5e_ik.planning.convex.roadmap_file import SavedRoadmap


def checked_roadmap(cell: Workcell) -> "SavedRoadmap | None":
    """The workcell's roadmap, if it has one. Raises ConfigError if that is of no use."""
    if not cell.settings.roadmap:
        return None
    from ur5e_ik.planning.convex.workcell_roadmap import read_roadmap_of

    try:
        return read_roadmap_of(cell)
    except Error as error:
        raise cell.settings.error("roadmap", str(error)) from None


def roadmap_warnings(cell: Workcell) -> list[str]:
    """About the workcell's roadmap. Raises as `checked_roadmap` does."""
    saved = checked_roadmap(cell)
    if saved is None:
        return []
    from ur5e_ik.planning.convex.fingerprint import fingerprint

    if saved.fingerprint == fingerprint(cell):
        return []
    return [
        "the roadmap was built for other obstacles or shapes, so its paths may be long or need repairs; "
        "build it again by: ur5e_ik roadmap"
    ]
