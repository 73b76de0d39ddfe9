"""Image messages, as the recorder takes them. Pillow makes the compressed ones."""

import io

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("av", reason="the episodes extra is not installed")

from sensor_msgs.msg import CompressedImage, Image
from ur5e_ik.msg import Sample

from ur5e_ik import InputError
from ur5e_ik.episodes import RequestKind
from ur5e_ik.ros.client.image_topic import to_pixels

ORANGE = np.full((18, 20, 3), (250, 120, 10), np.uint8)
DEPTHS = np.arange(360, dtype=np.uint16).reshape(18, 20) * 11


def message(pixels, encoding, padding=3):
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(18, -1), ((0, 0), (0, padding)))
    is_bigendian = int(pixels.dtype.byteorder == ">")
    return Image(
        height=18, width=20, encoding=encoding, step=rows.shape[1], is_bigendian=is_bigendian, data=rows.tobytes()
    )


def compressed(pixels, kind, described, header=b""):
    file = io.BytesIO()
    pytest.importorskip("PIL.Image").fromarray(pixels).save(file, kind)
    return CompressedImage(format=described, data=header + file.getvalue())


def test_every_colour_encoding_gives_rgb():
    y, u, v = 141, 61, 194  # of orange, by BT.601
    for pixels, encoding in [
        (ORANGE, "rgb8"),
        (ORANGE[:, :, ::-1], "bgr8"),
        (ORANGE[:, :, [0, 1, 2, 0]], "rgba8"),
        (ORANGE[:, :, [2, 1, 0, 0]], "bgra8"),
        (np.tile(np.uint8([u, y, v, y]), (18, 10)), "yuv422"),
        (np.tile(np.uint8([y, u, y, v]), (18, 10)), "yuv422_yuy2"),
        (np.tile(np.uint8([[250, 120], [120, 10]]), (9, 10)), "bayer_rggb8"),
        (np.tile(np.uint8([[120, 10], [250, 120]]), (9, 10)), "bayer_gbrg8"),
    ]:
        assert to_pixels(message(pixels, encoding)).astype(int) == pytest.approx(ORANGE, abs=4), encoding
    for kind in ("JPEG", "PNG"):
        assert to_pixels(compressed(ORANGE, kind, "bgr8; compressed")).astype(int) == pytest.approx(ORANGE, abs=4)
    assert (to_pixels(message(ORANGE[:, :, 1], "mono8")) == np.full_like(ORANGE, 120)).all()
    assert (to_pixels(message(np.full((18, 20), 0x7801, ">u2"), "mono16")) == np.full_like(ORANGE, 120)).all()


def test_a_bayer_image_with_an_odd_number_of_rows_is_refused():
    with pytest.raises(InputError, match="must have an even number"):
        to_pixels(Image(height=3, width=4, step=4, encoding="bayer_rggb8", data=bytes(12)))


def test_depths_keep_their_values():
    for pixels, encoding in [(DEPTHS, "16UC1"), (DEPTHS.astype(">u2"), "16UC1"), (DEPTHS.astype("f4"), "32FC1")]:
        assert np.array_equal(to_pixels(message(pixels, encoding)), DEPTHS)
    assert np.array_equal(to_pixels(compressed(DEPTHS, "PNG", "16UC1; compressedDepth png", bytes(12))), DEPTHS)


def test_an_image_that_makes_no_sense_is_refused():
    short = message(ORANGE, "rgb8")
    short.height = 19
    for bad in (short, message(ORANGE, "rgba8"), message(ORANGE, "8UC5"), Image(), CompressedImage(data=b"GIF89a")):
        with pytest.raises(InputError):
            to_pixels(bad)


def test_the_sample_message_has_each_kind_of_request():
    assert [getattr(Sample, kind.name) for kind in RequestKind] == list(RequestKind)
