"""The greatest and the least values of an array's rows, and of windows along it, quicker than NumPy's own ways."""

import numpy as np


def row_maxima(rows: np.ndarray) -> np.ndarray:
    """As `rows.max(axis=1)`, which takes several times as long on short rows."""
    return np.ascontiguousarray(rows.T).max(axis=0)


def row_minima(rows: np.ndarray) -> np.ndarray:
    """Likewise, as `rows.min(axis=1)`."""
    return np.ascontiguousarray(rows.T).min(axis=0)


def forward_maximum(values: np.ndarray, width: int) -> np.ndarray:
    """The greatest of the `width` values from each on. Each pass doubles the width that is covered."""
    greatest = values.copy()
    covered = 1
    while covered < width:
        shift = min(covered, width - covered)
        greatest[:-shift] = np.maximum(greatest[:-shift], greatest[shift:])
        covered += shift
    return greatest


def maximum_within(values: np.ndarray, reach: int) -> np.ndarray:
    """The greatest of the values that are within `reach` places of each."""
    return forward_maximum(np.pad(values, (reach, 0), mode="edge"), 2 * reach + 1)[: len(values)]
