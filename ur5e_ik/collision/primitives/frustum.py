"""The triangles that stand in for a cylinder or a cone."""

import numpy as np

SIDES = 64  # with so many, the edges stand 0.12 % of the radius proud


def frustum_triangles(bottom_radius: float, top_radius: float, length: float) -> np.ndarray:
    """Triangles (N x 3 x 3) that just enclose a cylinder or a cone about the origin, along z. All is in m."""
    angles = np.linspace(0.0, 2.0 * np.pi, SIDES + 1)
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(SIDES + 1)]) / np.cos(np.pi / SIDES)
    top_centre = np.tile([0.0, 0.0, 0.5 * length], (SIDES + 1, 1))
    bottom = bottom_radius * ring - top_centre
    top = top_radius * ring + top_centre
    faces = [
        (bottom[:-1], bottom[1:], top[1:]),
        (bottom[:-1], top[1:], top[:-1]),
        (top_centre[1:], top[:-1], top[1:]),
        (-top_centre[1:], bottom[1:], bottom[:-1]),
    ]
    return np.concatenate([np.stack(corners, axis=1) for corners in faces])
