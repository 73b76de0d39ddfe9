"""Shapes, the distances between them, and checks of a motion against them.

From the bottom up:

- `primitives/`: capsules, boxes, cylinders, half-spaces, meshes and clouds, behind one interface.
- `shapes`, `link_capsules`, `planes`: collision bodies made of those, for links, obstacles and keep-out planes.
- `collision_model`, `broad_phase`: the pairs of bodies that must stay apart.
- `obstacle_table`, `aabb_tree`: the obstacles that have bounds, which are one body in those pairs.
- `constraint`, `placed_shapes`, `distance_query`: every signed distance at one configuration.
- `violation_bounds`, `motion_bounds`, `step_check`, `continuous_check`: whether a motion is allowed.
- `lanes/`: the same question for many configurations at once, which planners ask first.

This folder only measures. `safety/governor.py` holds every command to what it finds.
"""
