import numpy as np
import pytest
from cloud_scenes import balls_of

pytest.importorskip("mujoco", reason="the sim extra is not installed")

from ur5e_ik import Controller
from ur5e_ik.sim.camera import Camera
from ur5e_ik.sim.can_cell import CAN_PLACE, Box, View
from ur5e_ik.sim.physics import PhysicalBody


def test_the_camera_sees_the_arm_and_a_prop_and_only_the_prop_is_an_obstacle():
    arm = Controller("lab", initial_joints=[-1.1, -1.45, 1.45, -1.57, -1.57, 0])
    body = PhysicalBody(arm.workcell, CAN_PLACE, Box((0.1, -1.0, 1.0), (0.1, 0.1, 0.2)), for_depth=True)
    before = body.distance_to_prop()
    body.shift_prop(np.array([0.3, 0, 0]))
    body.place(body.q)
    assert before < body.distance_to_prop() <= before + 0.3

    camera = Camera(body, View((0.9, -1.9, 1.9), (0, -0.55, 0.85), 0.7), (90, 120))
    points = camera.points(0.001, np.random.default_rng(0))
    above_the_can = points[points[..., 2] > 0.75]
    is_on_prop = (abs(above_the_can - (0.4, -1.0, 1.0)) < (0.055, 0.055, 0.105)).all(axis=1)
    assert min(is_on_prop.sum(), (~is_on_prop).sum()) > 100
    arm.set_cloud(above_the_can)
    assert (abs(balls_of(arm)[0] - (0.4, -1.0, 1.0)) < (0.055, 0.055, 0.105)).all()
