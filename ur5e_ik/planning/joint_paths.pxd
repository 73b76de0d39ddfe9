cdef object _read_ends(object start, object goal, int count)
cdef object _state_at(double* q, int count)
cdef object _joints_of(object states, int count)
