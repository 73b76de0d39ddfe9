"""Planning on charts: minimal coordinates, in which a constraint on the joints holds by construction.

chart.py says what a chart is. paths.py finds a path on any, and path_optimisation.py shortens it. upright.py,
two_arms.py and grasps.py are three uses, and stability.py restricts any to where the robot does not tip.
"""
