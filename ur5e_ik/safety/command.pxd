cimport cython

from ur5e_ik.collision.constraint cimport ConstraintId

@cython.final
cdef class Command:
    cdef int nq
    cdef double period  # s
    cdef object memory  # the array that holds the three vectors below
    cdef double* q  # nq
    cdef double* dq  # nq; the step that led to `q`
    cdef double* ddq  # nq; how that differs from the step before
    cdef double tip[12]
    cdef readonly double tool_step
    cdef readonly bint is_at_rest
    cdef ConstraintId active
