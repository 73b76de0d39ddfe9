"""The border between numpy and C: checked arguments, new results, and memory that lives as long as its owner.

Each `as_*` function returns a C-contiguous array of doubles, which may be its argument itself, or raises an InputError
that calls the argument `name`.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memcpy
from cython.cimports.ur5e_ik.numerics.buffers import FULL_POSE_SIZE

from ur5e_ik.errors import InputError

cnp.import_array()

# How far a matrix may be from a rigid motion, summed over the conditions. Allows a rotation typed to three decimals.
MAX_RIGIDITY_ERROR = cython.declare(cython.double, 0.01)
# In rad or m. Beyond it, neighbouring floats are too far apart to solve for, or to count whole turns in.
MAX_JOINT = 1e8


class Workspace:
    """The base of compiled classes that own memory. Each pointer that it hands out is valid while the object lives."""

    def __cinit__(self) -> None:
        self._owned: list = []

    def reserve(self, count: cython.Py_ssize_t) -> cython.p_double:
        """Room for `count` doubles, set to zero."""
        length: cnp.npy_intp = count + 1  # never empty, so that the pointer is valid
        block = cnp.PyArray_ZEROS(1, cython.address(length), cnp.NPY_DOUBLE, 0)
        self._owned.append(block)
        return data(block)

    def reserve_unset(self, size: cython.Py_ssize_t) -> cython.p_void:
        """Room for `size` bytes, not initialised. For a list that is seldom long: unwritten pages cost nothing."""
        block = new_vector(size // cython.sizeof(cython.double) + 1)
        self._owned.append(block)
        return data(block)

    def keep(self, values: object) -> cython.p_double:
        """A row-major copy of an array or of nested lists, as doubles."""
        block = np.array(values, dtype=np.float64, order="C")
        self._owned.append(block)
        return data(block)

    def keep_integers(self, values: object) -> cython.p_int:
        """A row-major copy of an array or of nested lists, as C ints."""
        block = np.array(values, dtype=np.intc, order="C")
        self._owned.append(block)
        return cython.cast(cython.p_int, cnp.PyArray_DATA(block))


def data(array: object) -> cython.p_double:
    """The memory of a C-contiguous array, unchecked. The caller keeps it alive, and casts it unless it has doubles."""
    return cython.cast(cython.p_double, cnp.PyArray_DATA(cython.cast(cnp.ndarray, array)))


def as_doubles(values: object, name: str) -> Any:
    """An array of any shape."""
    if cnp.PyArray_CheckExact(values):
        array = cython.cast(cnp.ndarray, values)
        if cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE and cnp.PyArray_ISCARRAY_RO(array):
            return values
    try:
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None


def as_vector(values: object, size: cython.int, name: str) -> np.ndarray:
    """An array of shape (size,)."""
    array = cython.cast(cnp.ndarray, as_doubles(values, name))
    if cnp.PyArray_NDIM(array) != 1 or cnp.PyArray_DIM(array, 0) != size:
        raise InputError(f"{name} must be {size} numbers, not an array of shape {np.shape(array)}")
    return array


def as_joints(values: object, size: cython.int, name: str) -> np.ndarray:
    """An array of shape (size,) that passes `check_magnitude`."""
    joints = as_vector(values, size, name)
    check_magnitude(data(joints), size, name)
    return joints


def as_rows(values: object, size: cython.int, name: str) -> np.ndarray:
    """An array of shape (n, size), for any n."""
    array = cython.cast(cnp.ndarray, as_doubles(values, name))
    if cnp.PyArray_NDIM(array) != 2 or cnp.PyArray_DIM(array, 1) != size:
        raise InputError(f"{name} must be rows of {size} numbers, not an array of shape {np.shape(array)}")
    return array


def as_pose(values: object, name: str) -> np.ndarray:
    """An array of shape (4, 4) that is a rigid motion."""
    array = cython.cast(cnp.ndarray, as_doubles(values, name))
    if cnp.PyArray_NDIM(array) != 2 or cnp.PyArray_DIM(array, 0) != 4 or cnp.PyArray_DIM(array, 1) != 4:
        raise InputError(f"{name} must be a 4x4 pose, not an array of shape {np.shape(array)}")
    if not _is_rigid(data(array)):
        raise InputError(f"{name} is not a pose: it needs a rotation matrix at the top left and 0 0 0 1 below")
    return array


def as_poses(values: object, name: str) -> np.ndarray:
    """An array of shape (n, 4, 4), for any n, of rigid motions."""
    array = as_doubles(values, name)
    if array.shape[1:] != (4, 4):
        raise InputError(f"{name} must have the shape (n, 4, 4), not {array.shape}")
    for index in range(len(array)):
        if not _is_rigid(data(array) + FULL_POSE_SIZE * index):
            as_pose(array[index], f"{name}[{index}]")  # raises
    return array


def check_magnitude(joints: cython.p_double, count: cython.Py_ssize_t, name: str) -> cython.int:
    """Raise InputError for a joint beyond MAX_JOINT.

    NaN and infinity are let through: they cannot pass for a result, and the solvers report on them themselves.
    """
    for i in range(count):
        if MAX_JOINT < fabs(joints[i]) < INFINITY:
            raise InputError(f"{name} must be within {MAX_JOINT:g} rad or m, and has {joints[i]:g}")
    return 0


def _is_rigid(pose: cython.p_double) -> cython.bint:
    """Whether a 4x4 matrix is a rigid motion, roughly. NaN passes, since the solvers report on it themselves."""
    x = pose
    y = pose + 4
    z = pose + 8
    # The first two rows of the rotation are unit vectors at right angles.
    error = fabs(x[0] * x[0] + x[1] * x[1] + x[2] * x[2] - 1)
    error += fabs(y[0] * y[0] + y[1] * y[1] + y[2] * y[2] - 1)
    error += fabs(x[0] * y[0] + x[1] * y[1] + x[2] * y[2])
    # The third is their cross product.
    error += fabs(x[1] * y[2] - x[2] * y[1] - z[0])
    error += fabs(x[2] * y[0] - x[0] * y[2] - z[1])
    error += fabs(x[0] * y[1] - x[1] * y[0] - z[2])
    # The bottom row is 0 0 0 1.
    error += fabs(pose[12]) + fabs(pose[13]) + fabs(pose[14]) + fabs(pose[15] - 1)
    return not error > MAX_RIGIDITY_ERROR


def new_vector(size: cython.Py_ssize_t) -> np.ndarray:
    """`np.empty(size)`, without a call through Python."""
    length: cnp.npy_intp = size
    return cnp.PyArray_EMPTY(1, cython.address(length), cnp.NPY_DOUBLE, 0)


def new_matrix(rows: cython.Py_ssize_t, columns: cython.Py_ssize_t) -> np.ndarray:
    """`np.empty((rows, columns))`, without a call through Python."""
    shape = cython.declare(cnp.npy_intp[2])
    shape[0] = rows
    shape[1] = columns
    return cnp.PyArray_EMPTY(2, shape, cnp.NPY_DOUBLE, 0)


def vector_from(values: cython.p_double, size: cython.int) -> np.ndarray:
    """A new array with a copy of `size` doubles."""
    vector = new_vector(size)
    memcpy(data(vector), values, size * cython.sizeof(cython.double))
    return vector


def finish_pose(pose: cython.p_double) -> cython.void:
    """Write the bottom row of a 4x4 pose."""
    pose[12] = 0.0
    pose[13] = 0.0
    pose[14] = 0.0
    pose[15] = 1.0
