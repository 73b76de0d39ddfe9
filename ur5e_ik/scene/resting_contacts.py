"""Where the arm is built against its furniture, as its first link is against the table that it stands on.

Such a pair is close in nearly every posture, so the usual margin would hold the arm still. It is checked without a
margin, or if the shapes overlap, not at all. Every other part of the arm keeps its margin from that furniture.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.collision_model import CollisionModel
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.model.kinematics import Kinematics
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.scene.arm_shapes import ArmShapes, sample_postures
from ur5e_ik.settings import Settings

_NEARLY_ALWAYS = 0.95  # of the postures
_SCREENING_POSTURES = 5  # a pair that is apart in most of these is not looked at further
_FIT_TOLERANCE = 0.015  # m; a link's shape may stand this far proud of it, and so graze what the link clears
_ROUNDING = 0.001  # m; a pair that comes this near to its bound in a sample may pass it in another posture


class RestingContact(NamedTuple):
    """A shape of the furniture and a part of the arm that are nearly always within their margin."""

    shape: int  # an index into the furniture's shapes
    part: int  # an index into `ArmShapes.parts`
    overlaps: bool  # if not, they are still kept from touching


def resting_contacts(
    kinematics: Kinematics, multibody: Multibody, arm: ArmShapes, furniture: Sequence[CollisionBody], settings: Settings
) -> list[RestingContact]:
    """Found from random postures, which are the same each time."""
    if not furniture:
        return []
    postures = sample_postures(multibody)
    margins = np.array([settings.keep_out_margins.get(shape.name, settings.keep_out_margin) for shape in furniture])

    def gaps_of(pairs: np.ndarray, count: int) -> np.ndarray:
        """In m: a row for each of the first `count` postures, and a column for each pair of a part and a shape."""
        indices = pairs + np.array([0, len(arm.parts)])
        query = DistanceQuery(CollisionModel(kinematics, arm.parts, furniture, indices, np.zeros(len(pairs))))
        return np.array([query.pair_distances(q) for q in postures[:count]])

    parts = [index for index, part in enumerate(arm.parts) if part.body > 0 and part not in arm.points]
    pairs = np.array([(part, shape) for part in parts for shape in range(len(furniture))], int).reshape(-1, 2)
    pairs = pairs[np.median(gaps_of(pairs, _SCREENING_POSTURES), axis=0) < margins[pairs[:, 1]] + _FIT_TOLERANCE]

    contacts = []
    for (part, shape), gaps in zip(pairs.tolist(), gaps_of(pairs, len(postures)).T, strict=True):
        least = gaps.min()
        usual = np.quantile(gaps, _NEARLY_ALWAYS)
        if least < margins[shape] + _ROUNDING and usual < margins[shape] + _FIT_TOLERANCE:
            grazes = -_FIT_TOLERANCE < least < _ROUNDING and usual < _FIT_TOLERANCE
            contacts.append(RestingContact(shape, part, overlaps=bool(grazes or usual < 0.0)))
    return contacts
