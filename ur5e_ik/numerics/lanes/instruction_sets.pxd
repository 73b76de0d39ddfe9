cdef extern from "ur5e_ik/numerics/lanes/instruction_sets.h" nogil:
    cdef enum InstructionSet:
        PORTABLE
        AVX2
        AVX512

    InstructionSet widest_instruction_set()

cdef InstructionSet _chosen

cdef InstructionSet instruction_set() noexcept nogil
