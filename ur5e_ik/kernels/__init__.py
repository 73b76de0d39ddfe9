"""The hot loops: Python files that Cython compiles, each with its C declarations in a .pxd.

A pose is 12 doubles here, the top three rows of its 4x4 matrix. Matrices are row-major.
"""

import importlib.util

if str(getattr(importlib.util.find_spec(f"{__name__}.algebra"), "origin", "")).endswith(".py"):
    raise ImportError("these are ur5e_ik's uncompiled sources, which hide the built package: start Python elsewhere")
