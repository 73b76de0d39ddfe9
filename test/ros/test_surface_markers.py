"""Meshes are drawn thinned out, from bytes that ROS reads as an ordinary message."""

from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.ros.node.surface_markers import SurfaceMarkers, thinned
from ur5e_ik.scene.obstacles import Mesh


def test_a_thinned_sphere_is_still_a_whole_sphere():
    trimesh = pytest.importorskip("trimesh")
    triangles = thinned(np.array(trimesh.creation.icosphere(5).triangles), 2000)
    assert 500 < len(triangles) <= 2000
    assert np.linalg.norm(triangles, axis=2) == pytest.approx(1.0, abs=0.01)
    assert trimesh.triangles.area(triangles).sum() == pytest.approx(4 * np.pi, rel=0.05)


def test_meshes_are_published_when_they_change_and_erased_when_they_go():
    sent = []
    markers = SurfaceMarkers(SimpleNamespace(publish=sent.append), "mesh")
    assert not markers.is_due()
    random = np.random.default_rng(0)
    meshes = [Mesh(name, (1, 2, 3, 0, 0, 0), ObbTree(random.random((len(name), 3, 3)))) for name in ("a", "three")]
    markers.show([mesh.body for mesh in meshes])
    assert markers.is_due()
    markers.publish()
    markers.show([mesh.body for mesh in meshes])
    assert not markers.is_due()
    for marker, mesh in zip(deserialize_message(sent[0], MarkerArray).markers, meshes, strict=True):
        assert (marker.ns, marker.type, marker.pose.position.z) == (f"mesh/{mesh.name}", Marker.TRIANGLE_LIST, 3)
        assert [[point.x, point.y, point.z] for point in marker.points] == mesh.tree.elements.reshape(-1, 3).tolist()

    markers.show([meshes[1].body])
    markers.publish()
    actions = [(marker.ns, marker.action) for marker in deserialize_message(sent[1], MarkerArray).markers]
    assert actions == [("mesh/a", Marker.DELETE), ("mesh/three", Marker.ADD)]
