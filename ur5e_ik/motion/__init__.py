"""Moves and programs, their paths through joint space, and their time laws.

A move (moves.py) becomes a path in move_j.py, move_l.py, move_c.py or move_path.py. Paths that blend are joined in
corner_blends.py, and time_parameterisation.py makes a path into the spline of trajectory.py. `planning.pipeline` runs
these steps.
"""
