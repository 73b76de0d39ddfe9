"""The points of a sensor_msgs/PointCloud2, whatever its layout, and a message of points."""

import array
import itertools

import numpy as np
from numpy.lib.stride_tricks import as_strided
from sensor_msgs.msg import PointCloud2, PointField

from ur5e_ik.errors import InputError
from ur5e_ik.scene.point_cloud import check_point_count

_AXES = ("x", "y", "z")
_FLOAT_TYPES = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


def points_of(message: PointCloud2) -> np.ndarray:
    """N x 3, with any placeholders. Points and rows may be padded, and hold other fields. Raises InputError."""
    count = message.height * message.width
    check_point_count(count)
    if count == 0:
        if len(message.data):
            raise InputError(f"the cloud has data, but a height of {message.height} and a width of {message.width}")
        return np.empty((0, 3))

    row_size = message.width * message.point_step
    if message.height > 1 and message.row_step < row_size:
        raise InputError(f"the cloud's row_step is {message.row_step}, but a row takes {row_size} bytes")
    size = (message.height - 1) * message.row_step + row_size
    if len(message.data) < size:
        raise InputError(f"the cloud has {len(message.data)} bytes of data, but its layout takes {size}")

    columns = [_column(message, axis) for axis in _AXES]
    if _are_adjacent(columns):  # as nearly every camera has them, and then nothing need be copied
        x = columns[0]
        return as_strided(x, (*x.shape, 3), (*x.strides, x.itemsize), writeable=False).reshape(count, 3)
    with np.errstate(invalid="ignore"):  # a placeholder may be a signalling NaN
        return np.stack(columns, axis=-1, dtype=float).reshape(count, 3)


def to_cloud_message(points: np.ndarray) -> PointCloud2:
    """An organised cloud of height x width x 3 points, without a header."""
    height, width, _ = points.shape
    values = points.astype("<f4")
    message = PointCloud2(height=height, width=width, point_step=3 * values.itemsize)
    message.row_step = width * message.point_step
    message.fields = [
        PointField(name=axis, offset=index * values.itemsize, datatype=PointField.FLOAT32, count=1)
        for index, axis in enumerate(_AXES)
    ]
    message.data = array.array("B", values.tobytes())  # any other type would be checked byte by byte
    return message


def _are_adjacent(columns: list[np.ndarray]) -> bool:
    """Whether they are of one type, and each begins where the one before it ends."""
    return all(
        after.dtype == before.dtype and after.ctypes.data == before.ctypes.data + before.itemsize
        for before, after in itertools.pairwise(columns)
    )


def _column(message: PointCloud2, axis: str) -> np.ndarray:
    """One coordinate of every point, as a height x width view of the message's data."""
    fields = {field.name: field for field in message.fields}
    if axis not in fields:
        raise InputError(f"the cloud has no field '{axis}', only: {', '.join(fields) or 'none':.200}")
    field = fields[axis]
    if field.datatype not in _FLOAT_TYPES:
        raise InputError(f"the cloud's field '{axis}' has the datatype {field.datatype}; it must be FLOAT32 or FLOAT64")
    dtype = np.dtype((">" if message.is_bigendian else "<") + _FLOAT_TYPES[field.datatype])
    if field.offset + dtype.itemsize > message.point_step:
        raise InputError(f"the cloud's field '{axis}' ends beyond its point_step of {message.point_step} bytes")
    shape = (message.height, message.width)
    return np.ndarray(shape, dtype, message.data, field.offset, (message.row_step, message.point_step))
