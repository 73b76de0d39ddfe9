"""A constraint says what it is, and leads back to the distance that it stands for."""

import numpy as np
import pytest
from problems import GRIPPER
from support import H

from ur5e_ik.collision.collision_model import CollisionModel
from ur5e_ik.collision.constraint import Contact, JointLimit
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.planes import guarded_points
from ur5e_ik.collision.primitives.bounding_box import BoundingBox
from ur5e_ik.collision.primitives.primitive import Primitive
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.planning import Scene
from ur5e_ik.robot import multibody_of
from ur5e_ik.scene.scene import workcell_of

ONE_OF_EACH = {
    "keep_out_planes": {"plane": [0, 0, -1, 0.1]},
    "keep_out_boxes": {"box": [0.4, 0, 0.3, 0.3, 0.2, 0.4, 0.1, 0.2, 0.3]},
    "keep_out_spheres": {"sphere": [-0.3, 0.3, 0.6, 0.15]},
    "keep_out_capsules": {"capsule": [0, -0.5, 0, 0.2, -0.4, 0.9, 0.08]},
}


@pytest.mark.parametrize(("angle", "side"), [(-7.0, "lower"), (7.0, "upper")])
def test_a_joint_limit_names_its_joint_and_side(arm, angle, side):
    keep_outs = workcell_of(Scene(arm)).keep_outs
    q = np.r_[H[:5], angle]
    (limit,) = keep_outs.query.violations(q)
    assert limit == JointLimit(5, is_upper=side == "upper")
    assert keep_outs.parties(limit)[1].startswith(f"its {side} limit")
    assert keep_outs.query.gradient_at(q, limit).tolist() == [0, 0, 0, 0, 0, -np.sign(angle)]


def test_the_gradient_of_each_contact_matches_differences(arm):
    keep_outs = workcell_of(Scene(arm, link_capsules=GRIPPER, **ONE_OF_EACH)).keep_outs
    query = keep_outs.query
    rng = np.random.default_rng(0)
    others = set()
    for q in rng.uniform(-3, 3, (200, 6)):
        nudge = 1e-7 * rng.normal(size=6)
        before = query.violations(q - nudge)
        after = query.violations(q + nudge)
        for contact in before.keys() & after.keys():
            assert isinstance(contact, Contact)
            change = after[contact] - before[contact]
            assert 2 * query.gradient_at(q, contact) @ nudge == pytest.approx(change, abs=1e-10)
            others.add(keep_outs.parties(contact)[1])
    assert others > {f"the keep-out {kind} '{kind}'" for kind in ("plane", "box", "sphere", "capsule")}


def test_a_primitive_that_cannot_measure_is_never_taken_for_clear(arm):
    unfinished = Primitive(0.0)
    obstacle = CollisionBody("x", "x", 0, (unfinished,), unfinished, BoundingBox((0, 0, 0), (2, 2, 2)))
    tool = guarded_points(multibody_of(arm))[-1]
    assert DistanceQuery(CollisionModel(kinematics_of(arm), [tool], [obstacle], [(0, 1)], [0.0])).violations(H)
