"""Capsules and boxes that enclose a mesh, and stand little proud of it.

- `mesh_fit` is the way in. `surface` samples a mesh, and `envelope` finds the space that its shape may fill.
- `capsule_fit` and `box_fit` search for the primitives.
- `sweeps` tells whether two meshes can ever touch, and `cache` keeps all results between starts.
"""
