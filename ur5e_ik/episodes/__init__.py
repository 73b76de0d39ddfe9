"""Episodes in LeRobot's v3.0 dataset format: what `record()` writes, and a reader that needs no LeRobot."""

from typing import TYPE_CHECKING

from ur5e_ik.lazy_names import lazy_names as _lazy_names

if TYPE_CHECKING:
    from ur5e_ik.episodes.dataset import Dataset, Episode
    from ur5e_ik.episodes.layout import DatasetError
    from ur5e_ik.episodes.recorder import Recorder
    from ur5e_ik.episodes.samples import RequestKind

__all__ = ["Dataset", "DatasetError", "Episode", "Recorder", "RequestKind"]

# Loaded on first use, since every controller imports `samples`, and few record.
_MODULES_OF_LAZY_NAMES = {
    "Dataset": "ur5e_ik.episodes.dataset",
    "DatasetError": "ur5e_ik.episodes.layout",
    "Episode": "ur5e_ik.episodes.dataset",
    "Recorder": "ur5e_ik.episodes.recorder",
    "RequestKind": "ur5e_ik.episodes.samples",
}
__getattr__, __dir__ = _lazy_names(globals(), _MODULES_OF_LAZY_NAMES)
