"""Episodes in LeRobot's v3.0 dataset format: what `record()` writes, and a reader that needs no LeRobot."""

from ur5e_ik.episodes.dataset import Dataset, Episode
from ur5e_ik.episodes.layout import DatasetError
from ur5e_ik.episodes.recorder import Recorder
from ur5e_ik.episodes.samples import RequestKind

__all__ = ["Dataset", "DatasetError", "Episode", "Recorder", "RequestKind"]
