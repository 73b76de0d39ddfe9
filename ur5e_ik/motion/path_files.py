"""The poses of a process path, from a CSV file."""

import numpy as np

from ur5e_ik.formats.files import PathLike


def read_path(path: PathLike) -> np.ndarray:
    raise NotImplementedError
