# Nearly every compiled module reads this file. It cimports no numpy, which would slow the build of them all.

cdef enum:
    POSE_SIZE = 12  # doubles in the top three rows of a pose, which is all that compiled code reads and writes
    FULL_POSE_SIZE = 16  # doubles in a 4x4 pose, as numpy holds it

cdef double MAX_JOINT

cdef class Workspace:
    cdef list _owned  # the arrays behind the pointers that were handed out

    cdef double* reserve(self, Py_ssize_t count) except NULL
    cdef void* reserve_unset(self, Py_ssize_t size) except NULL
    cdef double* keep(self, object values) except NULL
    cdef int* keep_integers(self, object values) except NULL

# From numpy to C.
cdef double* data(object array) noexcept
cdef object as_doubles(object values, str name)
cdef object as_vector(object values, int size, str name)
cdef object as_joints(object values, int size, str name)
cdef object as_rows(object values, int size, str name)
cdef object as_pose(object values, str name)
cdef object as_poses(object values, str name)
cdef int check_magnitude(double* joints, Py_ssize_t count, str name) except -1
cdef bint _is_rigid(double* pose) noexcept nogil

# From C to numpy.
cdef object new_vector(Py_ssize_t size)
cdef object new_matrix(Py_ssize_t rows, Py_ssize_t columns)
cdef object vector_from(double* values, int size)
cdef void finish_pose(double* pose) noexcept nogil
