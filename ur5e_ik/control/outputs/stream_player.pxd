# distutils: language = c++
from libc.stdint cimport uint64_t

# The header explains each of these. A name has the prefix Cpp where stream_player.py has one like it.
cdef extern from "ur5e_ik/stream_player.hpp" namespace "ur5e_ik":
    const size_t CPP_MAX_JOINTS "ur5e_ik::MAX_JOINTS"
    const size_t CPP_MAX_ROWS "ur5e_ik::MAX_ROWS"
    const double CPP_MIN_SCALING "ur5e_ik::MIN_SCALING"
    const double CPP_HOLD_TOLERANCE "ur5e_ik::HOLD_TOLERANCE"

    cdef cppclass Joints:  # MAX_JOINTS doubles
        double* data()

    cdef enum class CppMode "ur5e_ik::Mode":
        pass

    cdef struct CppWindowMessage "ur5e_ik::WindowMessage":
        uint64_t stream
        uint64_t sequence
        double period
        uint64_t stop_begins
        const uint64_t* numbers
        size_t number_count
        const double* scalings
        size_t scaling_count
        const double* positions
        size_t position_count

    cdef struct Limits:
        double speed
        double acceleration

    cdef cppclass CppPlayerState "ur5e_ik::PlayerState":
        uint64_t stream
        CppMode mode
        bint has_rows_left
        double cursor
        double scaling
        Joints command

    cdef cppclass CppStreamPlayer "ur5e_ik::StreamPlayer":
        void configure(size_t joints, const Limits& limits)
        const char* submit(const CppWindowMessage& message)
        void hold(const double* joints)
        void update(const double* measured, double scaling, double seconds)
        CppPlayerState state()

cdef class StreamPlayer:
    cdef CppStreamPlayer player
    cdef int joint_count
    cdef str refusal  # what was wrong with the last window, or empty
