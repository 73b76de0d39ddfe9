"""A cell whose obstacles stay: a bin, a post and a cloud, with a carton in the UR5e's hand."""

import itertools

from convex_gaps import Solid, cylinder
from oracle import xyz_rpy
from support import pose
from surfaces import bin_triangles

from storms.ingredient import Ingredient
from storms.limits import Limits
from storms.moves import Moves
from storms.setpoints import Setpoints
from storms.storm import Storm
from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.scene.obstacles import Cloud, Cylinder, Mesh

CARTON = [0.0, 0.0, 0.08, 0.16, 0.1, 0.08]
CLOUD_RADIUS = 0.008  # m
PLACES = {"bin": (0.6, 0.2, 0.1), "post": (0.35, -0.3, 0.45), "screen": (0.4, 0.6, 0.5)}


class FixedGeometry(Ingredient):
    """Its events press the carton into each obstacle in turn."""

    kinds = tuple(PLACES)
    weight = 5
    parameters = {"held_boxes.carton": CARTON}  # noqa: RUF012

    def __init__(self, storm, chosen):
        super().__init__(storm, chosen)
        rng = self.rng
        bin_pose = (0.5, 0.1, 0.1, *rng.normal(0, 0.1, 3))
        post = (0.35, -0.25, 0.4, *rng.normal(0, 0.2, 3), 0.04, 0.5)
        triangles = bin_triangles((0, 0, 0), 0.35, 0.17, count=self.pick([1, 12]))
        points = rng.normal(PLACES["screen"], (0.12, 0.003, 0.15), (3000, 3))[:, None] - (0, 0.1, 0)
        screen = Cloud("screen", (CLOUD_RADIUS,), ObbTree(points))
        self.controller.change_world([Mesh("bin", bin_pose, ObbTree(triangles)), Cylinder("post", post), screen])
        storm.set_object("bin", Solid("bin", triangles).placed(0, xyz_rpy(bin_pose)))
        storm.set_object("post", cylinder("post", post))
        storm.set_object("screen", Solid("screen", points, CLOUD_RADIUS))
        storm.lures |= PLACES
        self._places = itertools.cycle(PLACES.values())

    def event(self):
        self.controller.stop()
        self.storm.are_streams_paused = True
        self.storm.wait(0.5)
        self.controller.set_joints(self.storm.home)
        self.storm.wait(1.0)
        self.controller.set_pose(pose(next(self._places)))
        self.storm.wait(2.0)
        self.storm.are_streams_paused = False

    def see_status(self, status):
        self.storm.count(*(name for name in PLACES if f"'{name}'" in status.message))


def fixed_geometry_storm(seed):
    return Storm("UR5e", seed, {each: each.kinds for each in (Setpoints, Moves, Limits, FixedGeometry)})
