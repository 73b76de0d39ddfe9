cimport cython
from libc.stdint cimport int64_t

from ur5e_ik.numerics.buffers cimport Workspace

# Where a voxel is, as against the arm and its padding.
cdef enum:
    OFF_THE_ARM
    ON_THE_ARM
    PARTLY_ON_THE_ARM

cdef struct Voxel:
    int64_t key
    double low[3]  # m; the corners of the box about its points
    double high[3]
    int count  # of its points, without the arm's
    int place  # one of the three above
    int nearest  # the arm's primitive that is nearest to its centre

# One of the arm's bodies, at one posture.
cdef struct PlacedBody:
    double* pose  # 4x4, of its kinematic body
    double sphere[4]  # about it, in `world`: the centre and the radius
    int begin  # its primitives are those from here up to `end`
    int end

cdef struct ArmPrimitive:
    void* shape  # a Primitive
    double* pose  # its body's

# N x 3 numbers, as numpy holds them. They need not be aligned.
cdef struct Rows:
    char* first
    Py_ssize_t count
    Py_ssize_t row_stride  # bytes
    Py_ssize_t column_stride
    bint is_single  # whether they are floats, and not doubles

ctypedef Rows* RowsPointer
ctypedef Voxel* VoxelPointer
ctypedef PlacedBody* PlacedBodyPointer
ctypedef ArmPrimitive* ArmPrimitivePointer

@cython.final
cdef class PlacedArm(Workspace):
    cdef list shapes  # keeps the primitives alive
    cdef PlacedBody* bodies
    cdef int body_count
    cdef ArmPrimitive* primitives

    cdef double distance(self, double* point, double cutoff, int* nearest) noexcept nogil
    cdef inline double distance_to(self, int primitive, double* point) noexcept nogil

@cython.final
cdef class VoxelGrid(Workspace):
    cdef PlacedArm arm
    cdef double size  # m
    cdef double padding  # m
    cdef double centre[3]  # m
    cdef double reach  # m
    cdef Voxel* voxels  # in the order in which they were first hit
    cdef int count
    cdef int capacity
    cdef int* slots  # a hash table of 1 + the index of a voxel, or 0
    cdef int slot_bits  # 2^slot_bits slots are in use
    cdef readonly Py_ssize_t valid_points  # how many were added that are finite and no placeholder

    cdef bint _add(self, Rows* points, double* pose) noexcept nogil
    cdef inline int* _slot_of(self, int64_t key) noexcept nogil
    cdef void _rehash(self, int slot_bits) noexcept nogil
    cdef void _open(self, Voxel* voxel, int64_t key) noexcept nogil
    cdef inline bint _is_on_the_arm(self, Voxel* voxel, double* point) noexcept nogil
    cdef int _write_centres(self, int min_points, double* out) noexcept nogil
    cdef int _points_around(self, Voxel* voxel) noexcept nogil

cdef inline void _read_row(Rows* rows, Py_ssize_t row, double* out) noexcept nogil
