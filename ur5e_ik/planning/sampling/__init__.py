"""Sampling-based planning: RRT-Connect, shortcuts and corner rounding."""
