"""The statistics of each column, with which LeRobot normalises a policy's inputs and outputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# `min`, `max`, `mean`, `std` and the quantiles have a value for each of a column's; `count` has one, of frames.
Statistics = dict[str, np.ndarray]

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_MEDIAN = 0.5


def of_column(column: np.ndarray) -> Statistics:
    """Of a number or a vector for each frame."""
    rows = column.reshape(len(column), -1).astype(float)
    quantiles = np.quantile(rows, list(_QUANTILES.values()), axis=0)
    return {
        "min": rows.min(axis=0),
        "max": rows.max(axis=0),
        "mean": rows.mean(axis=0),
        "std": rows.std(axis=0),
        "count": np.array([len(rows)]),
        **dict(zip(_QUANTILES, quantiles, strict=True)),
    }


def of_pixels(histogram: np.ndarray, levels: np.ndarray, frame_count: int) -> Statistics:
    """Of a video, from channels x levels counts of its pixels. The values are channels x 1 x 1."""
    shares = histogram / histogram.sum(axis=1, keepdims=True)
    cumulative = shares.cumsum(axis=1)
    is_present = histogram > 0
    mean = shares @ levels
    by_channel = {
        "min": levels[is_present.argmax(axis=1)],
        "max": levels[::-1][is_present[:, ::-1].argmax(axis=1)],
        "mean": mean,
        "std": np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(axis=1)),
        **{name: levels[(cumulative >= share).argmax(axis=1)] for name, share in _QUANTILES.items()},
    }
    return {name: values.reshape(-1, 1, 1) for name, values in by_channel.items()} | {"count": np.array([frame_count])}


def merged(stored: Mapping[str, Any], new: Statistics) -> Statistics:
    """Those of a dataset, as its stats.json has them, with those of one more episode.

    Quantiles cannot be merged. As in LeRobot, each becomes the outermost of the two.
    """
    old = {name: np.array(values) for name, values in stored.items()}
    count = old["count"] + new["count"]
    old_share = old["count"].item() / count.item()
    new_share = 1.0 - old_share
    shift = new["mean"] - old["mean"]
    variance = old_share * old["std"] ** 2 + new_share * new["std"] ** 2 + old_share * new_share * shift**2
    both = {
        "min": np.minimum(old["min"], new["min"]),
        "max": np.maximum(old["max"], new["max"]),
        "mean": old["mean"] + new_share * shift,
        "std": np.sqrt(variance),
        "count": count,
    }
    for name, share in _QUANTILES.items():
        outermost = np.minimum if share <= _MEDIAN else np.maximum
        both[name] = outermost(old.get(name, new[name]), new[name])
    return both
