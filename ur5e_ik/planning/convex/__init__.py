"""Convex regions of the free space, and shortest paths through them.

growing.py grows a `Region` in a `FreeSpace`, from the samples of hit_and_run.py and the cuts of counter_examples.py.
seeding.py chooses where to grow them. A `Roadmap` is their graph, in which shortest_path.py finds the way,
with help from waypoints.py. routes.py makes that smooth and clear.
"""
