cimport numpy as cnp

cdef class Workspace:
    cdef list _owned
    cdef double* reserve(self, Py_ssize_t count) except NULL
    cdef void* reserve_unset(self, Py_ssize_t size) except NULL
    cdef double* keep(self, object values) except NULL
    cdef int* keep_integers(self, object values) except NULL

cdef double* data(object array) noexcept
cdef object as_doubles(object values, str name)
cdef object as_vector(object values, int size, str name)
cdef object as_rows(object values, int size, str name)
cdef object as_pose(object values, str name)
cdef object as_poses(object values, str name)
cdef bint is_rigid(double* pose) noexcept nogil
cdef object new_vector(Py_ssize_t size)
cdef object new_matrix(Py_ssize_t rows, Py_ssize_t columns)
cdef object vector_from(double* values, int size)
cdef void finish_pose(double* pose) noexcept nogil
