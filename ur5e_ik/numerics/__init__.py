"""Linear algebra, rigid motions, a small quadratic program (QP) and argument checks.

In compiled code a matrix is row-major doubles, and a pose is the top three rows of its 4x4 matrix, at these indices:

    x axis   y axis   z axis   origin
       0        1        2        3
       4        5        6        7
       8        9       10       11
"""

import importlib.util

# Python prefers a compiled module to the source beside it, so a source file here means that nothing was built.
_linalg_file = str(getattr(importlib.util.find_spec(f"{__name__}.linalg"), "origin", ""))
if _linalg_file.endswith(".py"):
    raise ImportError("these are ur5e_ik's uncompiled sources, which hide the built package: start Python elsewhere")
