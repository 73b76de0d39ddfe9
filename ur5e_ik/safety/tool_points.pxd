cimport cython

from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class ToolPoints(Workspace):
    cdef list frames  # what this was built from, for pickling
    cdef int count
    cdef int* bodies  # count; the kinematic body that carries each
    cdef double* positions  # count x 3; in m, in that body

    cdef double longest_travel(self, double* body_poses, double* next_body_poses) noexcept
