from ur5e_ik.numerics.buffers cimport Workspace

cpdef enum JointType:
    REVOLUTE
    PRISMATIC
    SPHERICAL

cdef class Kinematics(Workspace):
    cdef readonly int bodies, nq, nv
    cdef object multibody
    cdef int tip_body
    cdef int* motion
    cdef int* parent
    cdef int* coordinate
    cdef int* freedom
    cdef int* periodic
    cdef int* coordinate_of
    cdef double* origin
    cdef double* multiplier
    cdef double* offset
    cdef double* lower
    cdef double* upper
    cdef double* tip_offset

    cdef void forward_kinematics(self, double* q, double* frames) noexcept nogil
    cdef void place_tip(self, double* q, double* frames, double* tip) noexcept nogil
    cdef void jacobian(self, double* frames, int body, double* point, double* linear, double* angular) noexcept nogil
    cdef void tip_jacobian(self, double* frames, double* tip, double* out) noexcept nogil
    cdef void integrate(self, double* q, double* step, double* out) noexcept nogil
    cdef void difference(self, double* start, double* end, double* out) noexcept nogil
    cdef double nearest_wrap(self, int coordinate, double angle, double near, bint limited) noexcept nogil
