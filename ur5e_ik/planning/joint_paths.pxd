from ur5e_ik.collision.lanes.lane_check cimport LaneCheck

cdef object _read_ends(object start, object goal, int count)
cdef object _state_at(double* q, int count)
cdef object _joints_of(object states, int count)
cdef int _check_undisturbed(LaneCheck lane_check, unsigned long long revision) except -1
