cdef class CdrReader:
    cdef bytes message
    cdef char* body
    cdef Py_ssize_t size, offset

    cdef char* _take(self, Py_ssize_t size, Py_ssize_t alignment) except NULL
    cpdef Py_ssize_t length(self) except -1
    cpdef double time(self) except? -1.0
    cdef Py_ssize_t _doubles(self, double* out, Py_ssize_t capacity) except -1
