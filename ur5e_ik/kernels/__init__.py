"""The hot loops: Python files that Cython compiles, each with its C declarations in a .pxd.

A pose is 12 doubles here, the top three rows of its 4x4 matrix. Matrices are row-major.
"""
