"""The border between numpy and C: checked arguments, new results, and memory that lives as long as its owner."""

from typing import Any

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy

from ur5e_ik.errors import InputError

cnp.import_array()


class Workspace:
    """Base of the kernels that own buffers."""

    def __cinit__(self) -> None:
        self._owned: list = []

    def reserve(self, count: cython.Py_ssize_t) -> cython.p_double:
        block = np.zeros(count + 1)
        self._owned.append(block)
        return data(block)

    def reserve_unset(self, size: cython.Py_ssize_t) -> cython.p_void:
        """So many bytes, for a list that is seldom long: pages that are never written cost nothing."""
        block = np.empty(size // cython.sizeof(cython.double) + 1)
        self._owned.append(block)
        return data(block)

    def keep(self, values: object) -> cython.p_double:
        block = np.array(values, dtype=np.float64, order="C")
        self._owned.append(block)
        return data(block)

    def keep_integers(self, values: object) -> cython.p_int:
        block = np.array(values, dtype=np.intc, order="C")
        self._owned.append(block)
        return cython.cast(cython.p_int, cnp.PyArray_DATA(block))


def data(array: object) -> cython.p_double:
    return cython.cast(cython.p_double, cnp.PyArray_DATA(cython.cast(cnp.ndarray, array)))


def as_doubles(values: object, name: str) -> Any:
    if cnp.PyArray_CheckExact(values):
        array = cython.cast(cnp.ndarray, values)
        if cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE and cnp.PyArray_ISCARRAY_RO(array):
            return values
    try:
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None


def as_vector(values: object, size: cython.int, name: str) -> Any:
    array = cython.cast(cnp.ndarray, as_doubles(values, name))
    if cnp.PyArray_NDIM(array) != 1 or cnp.PyArray_DIM(array, 0) != size:
        raise InputError(f"{name} must be {size} numbers, not an array of shape {np.shape(array)}")
    return array


def as_rows(values: object, size: cython.int, name: str) -> Any:
    array = cython.cast(cnp.ndarray, as_doubles(values, name))
    if cnp.PyArray_NDIM(array) != 2 or cnp.PyArray_DIM(array, 1) != size:
        raise InputError(f"{name} must be rows of {size} numbers, not an array of shape {np.shape(array)}")
    return array


def as_pose(values: object, name: str) -> Any:
    array = cython.cast(cnp.ndarray, as_doubles(values, name))
    if cnp.PyArray_NDIM(array) != 2 or cnp.PyArray_DIM(array, 0) != 4 or cnp.PyArray_DIM(array, 1) != 4:
        raise InputError(f"{name} must be a 4x4 pose, not an array of shape {np.shape(array)}")
    if not is_rigid(data(array)):
        raise InputError(f"{name} is not a pose: it needs a rotation matrix at the top left and 0 0 0 1 below")
    return array


def as_poses(values: object, name: str) -> Any:
    array = as_doubles(values, name)
    if array.shape[1:] != (4, 4):
        raise InputError(f"{name} must have the shape (n, 4, 4), not {array.shape}")
    for index in range(len(array)):
        if not is_rigid(data(array) + 16 * index):
            as_pose(array[index], f"{name}[{index}]")
    return array


def is_rigid(pose: cython.p_double) -> cython.bint:
    """Lets NaN and rotations typed to three decimals through: solvers report on those themselves."""
    x, y, z = pose, pose + 4, pose + 8
    flaw = fabs(x[0] * x[0] + x[1] * x[1] + x[2] * x[2] - 1) + fabs(y[0] * y[0] + y[1] * y[1] + y[2] * y[2] - 1)
    flaw += fabs(x[0] * y[0] + x[1] * y[1] + x[2] * y[2]) + fabs(x[1] * y[2] - x[2] * y[1] - z[0])
    flaw += fabs(x[2] * y[0] - x[0] * y[2] - z[1]) + fabs(x[0] * y[1] - x[1] * y[0] - z[2])
    return not flaw + fabs(pose[12]) + fabs(pose[13]) + fabs(pose[14]) + fabs(pose[15] - 1) > 0.01


def new_vector(size: cython.Py_ssize_t) -> Any:
    length: cnp.npy_intp = size
    return cnp.PyArray_EMPTY(1, cython.address(length), cnp.NPY_DOUBLE, 0)


def new_matrix(rows: cython.Py_ssize_t, columns: cython.Py_ssize_t) -> Any:
    shape = cython.declare(cnp.npy_intp[2])
    shape[0], shape[1] = rows, columns
    return cnp.PyArray_EMPTY(2, shape, cnp.NPY_DOUBLE, 0)


def vector_from(values: cython.p_double, size: cython.int) -> Any:
    vector = new_vector(size)
    memcpy(data(vector), values, size * cython.sizeof(cython.double))
    return vector


def finish_pose(pose: cython.p_double) -> cython.void:
    """Write the bottom row of a 4x4 pose."""
    pose[12], pose[13], pose[14], pose[15] = 0.0, 0.0, 0.0, 1.0
