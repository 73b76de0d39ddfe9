"""Saving the frames of a demo as an animation, or its last as a picture."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from ur5e_ik.errors import InputError

_Frame = TypeVar("_Frame")


def save_frames(path: Path, frames: Sequence[_Frame], draw: Callable[[_Frame], np.ndarray], interval: float) -> None:
    """Write an animation if the path ends in .gif, and otherwise a picture of the last frame. Raises InputError.

    `draw` gives a frame's RGB bytes, height x width x 3, and is called only for the frames that are written.
    `interval` is the seconds between two frames.
    """
    is_animation = path.suffix.lower() == ".gif"
    first, *rest = (Image.fromarray(draw(frame)) for frame in (frames if is_animation else frames[-1:]))
    try:
        if is_animation:
            first.save(path, save_all=True, append_images=rest, duration=1000 * interval, loop=0)
        else:
            first.save(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be written: {error}") from None
