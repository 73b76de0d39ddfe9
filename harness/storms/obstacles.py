"""Obstacles of every kind that appear near the tool, move and go, and things that the arm comes to hold."""

import re

import numpy as np
from arm_gaps import BOX_ROUNDING, Attached
from convex_gaps import Solid, box, cylinder
from oracle import xyz_rpy
from surfaces import bin_triangles

from storms.ingredient import Ingredient
from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.scene.attachments import AttachedBody, Attachments
from ur5e_ik.scene.obstacles import CLOUD_NAME, Cloud, Cylinder, Mesh

REMOVED_SHARE = 0.3  # of the events
CLOUD_POINTS = 300
ATTACHED = "object/attached_box"
PLANE_SPARES = (0, 0, 0.3)  # m; a point above the base, which stays on a plane's safe side


class Obstacles(Ingredient):
    """Each object has the name of its kind, which has taken effect when the status names it as in the way."""

    kinds = ("plane", "box", "sphere", "capsule", "cylinder", "mesh", "cloud", "held_rod", "held_box", "attached_box")
    weight = 3

    def event(self):
        if self.chance(0.1):
            margin = self.pick(["keep_out_margin", "arm_margin"])
            self.storm.set({margin: self.spoilt(self.pick([0, 0.005, 0.03])).tolist()})
            return
        kind = self.pick(self.chosen)
        is_held = kind.startswith(("held", "attached"))
        if is_held and len(self.chosen) == 1 and self.chance(0.6):
            kind = self.pick(["box", "capsule"])  # for it to meet
            is_held = False
        place = self.storm.tool_pose(self.pick(self.storm.hands))[:3, 3] + self.rng.normal(0, 0.25, 3)
        self.storm.lures.pop(kind, None)
        if self.chance(REMOVED_SHARE):
            getattr(self, kind)(None)
            return
        getattr(self, kind)(place)
        if not is_held:
            self.storm.lures[kind] = place

    def see_status(self, status):
        if status.reason == status.KEEP_OUT:
            words = re.findall(r"\w+", status.message)
            self.storm.count(*(kind for kind in self.chosen if kind in words))

    def calm_down(self):
        for remove in (self.cylinder, self.mesh, self.cloud, self.attached_box):
            remove(None)
        self.storm.lures.clear()

    # Each puts its object at a place, or with None removes it.

    def plane(self, place):
        if place is None:
            self.storm.set({"keep_out_planes.plane": False})
            return
        normal = self.rng.normal(size=3)
        normal *= np.sign(normal @ (place - PLANE_SPARES))
        plane = self.spoilt([*normal, -normal @ place]).tolist()
        self.storm.set({"keep_out_planes.plane": plane, "whole_body_planes": ["plane"] * self.chance(0.5)})

    def box(self, place):
        self._set("keep_out_boxes.box", place, [*self.rng.choice([0, 0.02, 0.4], 3), *self.rng.normal(size=3)])

    def sphere(self, place):
        self._set("keep_out_spheres.sphere", place, [self.rng.uniform(0, 0.15)])

    def capsule(self, place):
        rest = [] if place is None else [*self.rng.normal(place, 0.3), self.pick([0.001, 0.01])]
        self._set("keep_out_capsules.capsule", place, rest)

    def cylinder(self, place):
        if place is None:
            self._remove(Cylinder, "cylinder")
            return
        values = (*place, *self.rng.normal(size=3), self.pick([0.01, 0.1]), self.pick([0.01, 0.4]))
        self.controller.change_world([Cylinder("cylinder", values)])
        self.storm.set_object("cylinder", cylinder("cylinder", values))

    def mesh(self, place):
        """An open bin."""
        if place is None:
            self._remove(Mesh, "mesh")
            return
        pose = (*place, *self.rng.normal(size=3))
        triangles = bin_triangles((0, 0, 0), 0.35, 0.17, count=self.pick([1, 3]))
        self.controller.change_world([Mesh("mesh", pose, ObbTree(triangles))])
        self.storm.set_object("mesh", Solid("mesh", triangles).placed(0, xyz_rpy(pose)))

    def cloud(self, place):
        """A patch of a wall. One with a stamp may go stale. The checker takes the balls that the filter has kept."""
        points = (
            None
            if place is None
            else self.rng.normal(place, self.rng.permutation([0.1, 0.1, 0.003]), (CLOUD_POINTS, 3))
        )
        self.controller.set_cloud(points, stamp=self.controller.now() * (place is not None and self.chance(0.1)))
        kept = self.controller.workcell.world.get(Cloud, CLOUD_NAME)
        self.storm.set_object("cloud", None if kept is None else Solid(CLOUD_NAME, kept.tree.elements, *kept.values))

    def held_rod(self, place):
        """It may be a needle that keeps no margin, which could pass through a wire between two ticks."""
        is_needle = place is not None and self.chance(0.5)
        rod = [0, 0, 0.05, 0, 0, 0.3, 0.001] if is_needle else [0, 0, 0.1, 0.1, 0, 0.15, 0.02]
        margin = {"keep_out_margin": 0.0} if is_needle else {}
        self.storm.set({"held_objects.held_rod": place is not None and rod, **margin})

    def held_box(self, place):
        values = [0, 0, 0.08, *self.rng.choice([0.01, 0.08, 0.15], 3), 0, 0, self.rng.normal()]
        self.storm.set({"held_boxes.held_box": place is not None and values})

    def attached_box(self, place):
        """On the last link of the first arm, as MoveIt's messages put it there."""
        cell = self.controller.workcell
        link = cell.multibody.description.joints[cell.robot.joint_names[min(len(self.storm.home), 6) - 1]].child
        values = (0.0, 0.0, 0.12, 0.12, 0.05, 0.05, *self.rng.normal(size=3))
        body = AttachedBody(ATTACHED, f"the attached object '{ATTACHED}'", link, (), (values,))
        attachments = Attachments(() if place is None else (body,))
        self.controller.change_objects([], [], attachments, cell.with_world(cell.world.with_attachments(attachments)))
        self.storm.set_object(ATTACHED, None if place is None else Attached(link, box(ATTACHED, values, BOX_ROUNDING)))

    def _set(self, parameter, place, rest):
        self.storm.set({parameter: place is not None and self.spoilt([*place, *rest]).tolist()})

    def _remove(self, kind, name):
        self.controller.change_world(removed=[(kind, name)])
        self.storm.set_object(name, None)
