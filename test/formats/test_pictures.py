"""The frames of a demo, saved as an animation or a picture."""

import numpy as np
import pytest
from PIL import Image, ImageSequence

from ur5e_ik import InputError
from ur5e_ik.formats.pictures import save_frames


def grey(level):
    return np.full((4, 6, 3), level, np.uint8)


@pytest.mark.parametrize(("name", "levels"), [("all.GIF", [0, 100, 200]), ("last.png", [200])])
def test_a_gif_has_every_frame_and_any_other_picture_the_last(tmp_path, name, levels):
    save_frames(tmp_path / name, [0, 100, 200], grey, 0.05)
    with Image.open(tmp_path / name) as picture:
        assert picture.size == (6, 4)
        assert picture.info.get("duration") == (50 if len(levels) > 1 else None)
        assert [frame.convert("L").getpixel((0, 0)) for frame in ImageSequence.Iterator(picture)] == levels


@pytest.mark.parametrize("name", ["missing/a.gif", "a.unknown"])
def test_a_file_that_cannot_be_written_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: cannot be written"):
        save_frames(tmp_path / name, [0], grey, 0.05)
