"""Linear algebra, rigid motions, a small QP and argument checks.

In compiled code a pose is 12 doubles, the top three rows of its 4x4 matrix. Matrices are row-major.
"""

import importlib.util

if str(getattr(importlib.util.find_spec(f"{__name__}.linalg"), "origin", "")).endswith(".py"):
    raise ImportError("these are ur5e_ik's uncompiled sources, which hide the built package: start Python elsewhere")
