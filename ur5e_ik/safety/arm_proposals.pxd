from ur5e_ik.safety.governor cimport Governor

cdef double* _row_or_last(Governor governor, int row) noexcept
