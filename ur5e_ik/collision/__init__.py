"""Shapes, the distances between them, and checks of a motion against them."""
