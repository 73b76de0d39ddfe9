"""A node that is given obstacles under ever new names does not keep them all."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.parameter import Parameter

from ur5e_ik.ros.node import parameters
from ur5e_ik.settings import Settings

BALL = [0.6, 0.6, 0.5, 0.05]


def test_old_removals_are_forgotten_but_not_those_of_the_configuration(ros, monkeypatch):
    monkeypatch.setattr(parameters, "MAX_REMOVALS_KEPT", 4)
    node = ros.create_node("removals", allow_undeclared_parameters=True, start_parameter_services=False)
    applied = []
    parameters.serve_parameters(node, Settings(), applied.append)

    def configure(name, value):
        assert node.set_parameters_atomically([Parameter(name, value=value)]).successful

    configure("keep_out_planes.floor", False)
    for value in (BALL, False, BALL):
        configure("keep_out_spheres.back_again", value)
    for number in range(30):
        configure(f"keep_out_spheres.ball_{number}", BALL)
        configure(f"keep_out_spheres.ball_{number}", False if number % 2 else None)

    listed = node.get_parameters_by_prefix("keep_out_spheres")
    assert len(listed) <= 6
    assert listed["ball_29"].value is False
    assert list(listed["back_again"].value) == BALL
    assert node.get_parameter("keep_out_planes.floor").value is False
    assert len(applied[-1].sources) <= 8
    assert list(applied[-1].keep_out_spheres) == ["back_again"]
    node.destroy_node()
