"""Collision checks of many configurations at once, in vector lanes of single precision.

They run on tables, so any robot has them without code being generated. They answer clear, blocked or doubtful, and
allow for their own rounding on both sides. What is doubtful goes to the exact checks, in double precision.

| File | Job |
|---|---|
| `tables.h`, `tables.py` | What the kernel reads, and the entry of one primitive |
| `sphere_trees.py`, `lane_model.py` | The tables of the arm, and those of its world |
| `frames.hpp` | Forward kinematics, with bounds on each frame's speed, acceleration and rounding |
| `convex.hpp`, `probes.hpp` | The shapes of obstacles and of the arm, and the gaps between them |
| `proof.hpp` | What those gaps prove |
| `tree_search.hpp`, `block_check.hpp`, `mesh_check.hpp` | The search for the pairs of shapes that are near |
| `lane_check.cpp`, `lane_check.py` | Whole motions and batches |
"""
