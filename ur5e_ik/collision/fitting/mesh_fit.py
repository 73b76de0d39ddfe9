"""The shape of a mesh: capsules, or boxes where those cost less."""

import numpy as np

from ur5e_ik.collision.fitting.box_fit import box_fits
from ur5e_ik.collision.fitting.capsule_fit import ACCEPTED, CapsuleSearch
from ur5e_ik.collision.fitting.envelope import Envelope
from ur5e_ik.collision.link_shape import LinkShape, tolerance_for
from ur5e_ik.collision.shapes import BOX_ROUNDING, MAX_BOXES

_MAX_CAPSULES = 48  # a mesh that needs more stands further proud
_ATTEMPTS = 6  # to do with fewer capsules; more would make a first start slow
_BOX_COST = 13  # capsules that take as long as one box


def fit_mesh(
    triangles: np.ndarray,
    attempts: int = _ATTEMPTS,
    max_capsules: int = _MAX_CAPSULES,
    neighbours: np.ndarray | None = None,
) -> LinkShape:
    """A shape that contains N x 3 x 3 triangles, in m. The same triangles give the same shape.

    It is within `tolerance_for` the mesh's size if so many capsules, or `MAX_BOXES` boxes, can be. Its `proud` tells.
    Capsules keep closer still where the mesh is near any of the `neighbours`, which are N x 3 points.
    """
    low = triangles.min(axis=(0, 1))
    high = triangles.max(axis=(0, 1))
    centre = 0.5 * (low + high)
    unit = tolerance_for(high - low)
    scaled = (triangles - centre) / unit
    envelope = Envelope(scaled, 1.0, None if neighbours is None else (neighbours - centre) / unit)
    rounding = BOX_ROUNDING / unit

    fits_of_boxes = box_fits(scaled, envelope)
    boxes = next(fits_of_boxes)
    search = CapsuleSearch(scaled, envelope, _BOX_COST if boxes.proud + rounding <= ACCEPTED else max_capsules)
    capsules = search.run(attempts)
    capsules_proud = search.proudness(capsules) + 1.0 - ACCEPTED

    affordable = len(capsules) // _BOX_COST if capsules_proud <= 1.0 else MAX_BOXES
    for _ in range(affordable - 1):
        if boxes.proud + rounding > ACCEPTED:
            boxes = next(fits_of_boxes, boxes)
    boxes_proud = boxes.proud + rounding + 1.0 - ACCEPTED

    if affordable and boxes_proud <= max(capsules_proud, 1.0):
        rows = boxes.boxes * np.repeat([unit, unit, 1.0], 3)
        rows[:, :3] += centre
        return LinkShape.of(boxes=rows, proud=unit * boxes_proud)
    return LinkShape.of(unit * capsules + np.r_[centre, centre, 0.0], proud=unit * capsules_proud)
