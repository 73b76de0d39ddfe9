"""Shapes, the distances between them, and checks of a motion against them.

What the controller measures, from the bottom up:

- `primitives/`: capsules, boxes, cylinders, half-spaces, meshes and clouds, behind one interface.
- `shapes`, `planes`: collision bodies made of those, for links, obstacles and keep-out planes. `solids` draws them.
- `collision_model`, `broad_phase`: the pairs of bodies that must stay apart.
- `obstacle_table`, `aabb_tree`: the obstacles that have bounds, which are one body in those pairs.
- `constraint`, `placed_shapes`, `clearance_memory`, `distance_query`: every signed distance at one configuration.
- `tangent_planes`: the second wall of a concave obstacle, for the tracker.
- `violation_bounds`, `motion_bounds`, `step_check`, `continuous_check`: whether a motion is allowed.
- `lanes/`: the same question for many configurations at once, which planners ask first.

Where a link's shape comes from, once, at the start:

- `link_geometry` is the way in, and gives a `link_shape`.
- `link_parts` reads the URDF's primitives. A mesh is among the `shipped_shapes`, or else goes to `fitting/`.
- `link_sweeps`, `swept_shape`: the space that a link or a finger passes through as its joint moves.

This folder only measures. `safety/governor.py` holds every command to what it finds.
"""
