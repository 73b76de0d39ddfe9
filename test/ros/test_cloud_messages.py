import array
import struct

import numpy as np
import pytest
from support import pose

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from sensor_msgs.msg import PointCloud2, PointField

from ur5e_ik import InputError
from ur5e_ik.ros.cloud_messages import points_of, to_cloud_message
from ur5e_ik.ros.node.static_frames import StaticFrames

POINTS = np.arange(18.0).reshape(2, 3, 3) / 4


def packed(code, offsets, point_step, row_padding):
    """Written value by value. What is no coordinate reads as NaN."""
    row_step = 3 * point_step + row_padding
    data = bytearray(b"\xff" * 2 * row_step)
    for (row, column, axis), value in np.ndenumerate(POINTS):
        struct.pack_into(code, data, row * row_step + column * point_step + offsets[axis], value)
    datatype = PointField.FLOAT32 if code[1] == "f" else PointField.FLOAT64
    fields = [PointField(name=name, offset=at, datatype=datatype) for name, at in zip("xyz", offsets, strict=True)]
    return PointCloud2(
        height=2,
        width=3,
        fields=[PointField(name="rgb", offset=point_step - 4, datatype=PointField.FLOAT32), *reversed(fields)],
        is_bigendian=code[0] == ">",
        point_step=point_step,
        row_step=row_step,
        data=array.array("B", data),
        is_dense=True,
    )


@pytest.mark.parametrize(
    "layout",
    [("<f", (0, 4, 8), 20, 0), (">f", (9, 1, 5), 17, 7), ("<d", (16, 8, 0), 32, 64), (">d", (0, 8, 16), 28, 0)],
)
def test_every_layout_is_read(layout):
    assert np.array_equal(points_of(packed(*layout)), POINTS.reshape(-1, 3))


def test_our_own_message_and_an_empty_one_are_read():
    assert np.array_equal(points_of(to_cloud_message(POINTS)), POINTS.reshape(-1, 3))
    assert points_of(PointCloud2()).shape == (0, 3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"data": array.array("B", bytes(119))}, "119 bytes of data, but its layout takes 120"),
        ({"row_step": 59}, "row_step is 59"),
        ({"point_step": 10}, "'z' ends beyond its point_step"),
        ({"height": 0}, "has data, but a height of 0"),
        ({"width": 2**32 - 1}, "at most 4,000,000"),
        ({"fields": [PointField(name="u")]}, "no field 'x', only: u"),
        ({"fields": [PointField(name="x", datatype=PointField.INT16)]}, "must be FLOAT32 or FLOAT64"),
    ],
)
def test_a_malformed_message_is_refused(change, words):
    message = packed("<f", (0, 4, 8), 20, 0)
    for name, value in change.items():
        setattr(message, name, value)
    with pytest.raises(InputError, match=words):
        points_of(message)


def test_a_static_frame_is_traced_to_its_link():
    frames = StaticFrames()
    housing = pose((0.1, 0, 0))
    lens = pose((0, 0.02, 0), (0.5, 0.5, 0.5, 0.5))
    frames.add("tool0", "camera_link", housing)
    frames.add("camera_link", "/optical", lens)
    frames.add("a", "b", lens)
    frames.add("b", "a", lens)
    link_called = {"tool0": "tool0"}.get
    link, mounting = frames.mounting("optical", link_called)
    assert (link, np.allclose(mounting, housing @ lens)) == ("tool0", True)
    assert frames.mounting("a", link_called) is None
    assert frames.mounting("unknown", link_called) is None
