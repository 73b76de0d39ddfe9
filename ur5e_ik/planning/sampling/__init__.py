"""Sampling-based planning: RRT-Connect finds a path, shortcuts shorten it, and its corners are rounded.

path_finder.py runs the three in turn, and `plan_path` the first two.
All work on states: a point's coordinates in a chart, followed by its joints. In the plain chart of joint space
the two halves are equal.
"""
