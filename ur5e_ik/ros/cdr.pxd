cdef class CdrReader:
    cdef bytes message  # keeps the memory of `body` alive
    cdef char* body  # the message after its header; `size` bytes
    cdef Py_ssize_t size
    cdef Py_ssize_t offset  # in `body`, of the first byte that has not been read

    cdef char* _take(self, Py_ssize_t size, Py_ssize_t alignment) except NULL
    cpdef Py_ssize_t length(self) except -1
    cpdef double time(self) except? -1.0
    cdef Py_ssize_t _doubles(self, double* out, Py_ssize_t capacity) except -1
