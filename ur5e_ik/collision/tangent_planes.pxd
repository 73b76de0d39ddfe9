from ur5e_ik.collision.constraint cimport ContactId
from ur5e_ik.collision.placed_shapes cimport PlacedShapes

# A point of the arm, and a plane that is fixed in the base. Their distance is normal . point + offset.
cdef struct TangentPlane:
    int frame  # the kinematic body that the point is fixed to
    double point[3]  # m, in that frame
    double normal[3]
    double offset  # m

ctypedef TangentPlane* TangentPlanePointer

cdef void find_tangent(PlacedShapes shapes, ContactId* contact, TangentPlane* out) noexcept nogil
cdef double tangent_distance(PlacedShapes shapes, TangentPlane* tangent) noexcept nogil
cdef void tangent_gradient(PlacedShapes shapes, TangentPlane* tangent, double* out) noexcept nogil
cdef bint is_same_wall(TangentPlane* one, TangentPlane* other) noexcept nogil
