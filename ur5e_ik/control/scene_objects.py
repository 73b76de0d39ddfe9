"""Keeps a controller's obstacles and held objects in step with a planning scene."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from ur5e_ik.collision.shapes import MAX_BOXES, MAX_CAPSULES
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import InputError, choices
from ur5e_ik.model.multibody import Attachment
from ur5e_ik.model.side_joints import link_frames
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.robot import multibody_of
from ur5e_ik.scene.attachments import OBJECT_PREFIX, AttachedBody, Attachments
from ur5e_ik.scene.object_shapes import Ball
from ur5e_ik.scene.obstacles import Obstacle
from ur5e_ik.scene.planning_scene import FrameSource, PlanningScene, SceneObject, SceneRequest
from ur5e_ik.scene.plausibility.meshes import object_warnings

MAX_HELD_SHAPES = 32  # capsules and boxes, about all attached objects together
_MAX_TOOL_REACH = 3.0  # m beyond the tool point, to which a plane's sheet extends
_MAX_REACH = 100.0  # m, on an endless rail


class SceneObjects:
    """The planning scene of one controller. What the parameters and the URDF describe is no part of it.

    One thread may use it beside the tick, if it is given the `lock` that the tick holds. `pose_of_frame` gives the 4x4
    pose in `world` of a frame that is no link and no object.
    """

    def __init__(
        self,
        controller: HostedController,
        lock: AbstractContextManager | None = None,
        pose_of_frame: Callable[[str], np.ndarray] | None = None,
    ) -> None:
        self.scene = PlanningScene()
        self._controller = controller
        self._lock = lock or contextlib.nullcontext()
        self._pose_of_frame = pose_of_frame
        cell = controller.workcell
        self._links = link_frames(cell.multibody)
        centre, radius = cell.multibody.reach
        for hand in cell.other_hands():
            other_centre, other_radius = multibody_of(hand.robot).reach
            radius = max(radius, math.dist(centre, other_centre) + other_radius)
        self._reach = Ball(centre, min(radius, _MAX_REACH) + _MAX_TOOL_REACH)
        self._obstacles: dict[SceneObject, list[Obstacle]] = {}  # of each object that stands still

    def apply(self, request: SceneRequest) -> list[str]:
        """Put all of a request in force, and return warnings. Or raise Error, and change nothing."""
        with self._lock:
            q = self._controller.joints
        cell = self._controller.workcell
        self._links = link_frames(cell.multibody)  # the tool point may have moved
        other = self._pose_of_frame or (lambda frame: cell.frame_pose(frame, q))
        scene = self.scene.after(request, FrameSource(lambda link: self._link_pose(link, q), other))

        obstacles = {}
        added = []
        for name, placed in (*scene.world.items(), *scene.attached.items()):
            if placed in self._obstacles:
                obstacles[placed] = self._obstacles[placed]
            elif not placed.link or self._attachment(placed.link).body == 0:
                obstacles[placed] = list(self._obstacles_of(name, placed))
                added += obstacles[placed]
        gone = [shapes for placed, shapes in self._obstacles.items() if placed not in obstacles]
        removed = [(type(obstacle), obstacle.name) for shapes in gone for obstacle in shapes]
        attachments = Attachments(self._held_bodies(scene), frozenset(self._contacts(scene)))

        cell = self._controller.workcell
        prepared = cell.with_world(cell.world.changed(added, removed).with_attachments(attachments))
        with self._lock:
            self._controller.change_objects(added, removed, attachments, prepared)
        self.scene = scene
        self._obstacles = obstacles
        held = prepared.keep_outs.arm.held if request.attached else []
        return [*scene.notes, *object_warnings(added, held)]

    def _model_link(self, link: str) -> str:
        """The model's name for a link. Raises InputError if there is none."""
        name = link if link in self._links else self._controller.workcell.link_called(link)
        if name is None:
            raise InputError(f"the robot's model has no link '{link:.80}'; {choices(link, self._links)}")
        return name

    def _attachment(self, link: str) -> Attachment:
        return self._links[self._model_link(link)]

    def _link_pose(self, link: str, q: np.ndarray) -> np.ndarray:
        """In `world`. A finger is no link of the arm's chain, so it is found from one that is on the same body."""
        frame = self._attachment(link)
        cell = self._controller.workcell
        name, neighbour = next(item for item in cell.multibody.links.items() if item[1].body == frame.body)
        return cell.robot.fk(q, name) @ inverse(neighbour.offset) @ frame.offset

    def _obstacles_of(self, name: str, placed: SceneObject) -> Iterator[Obstacle]:
        """Of an object in the world, or on a link that is fixed."""
        pose = self._attachment(placed.link).offset @ placed.pose if placed.link else placed.pose
        naming: dict[str, Any] = {"group": OBJECT_PREFIX + name, "label": f"the object '{name:.80}'"}
        for index, (shape, shape_pose) in enumerate(zip(placed.shapes, placed.shape_poses, strict=True)):
            key = f"shape {index} on {placed.link!r} of {OBJECT_PREFIX}{name}"
            yield shape.obstacle(pose @ shape_pose, self._reach, name=key, **naming)

    def _held_bodies(self, scene: PlanningScene) -> tuple[AttachedBody, ...]:
        """Bodies about the objects that move with the arm. One with many shapes takes several."""
        bodies = []
        count = 0
        for name, held in scene.attached.items():
            if self._attachment(held.link).body == 0:
                continue
            parts = [
                shape.enclosure(held.pose @ pose) for shape, pose in zip(held.shapes, held.shape_poses, strict=True)
            ]
            capsules = tuple(itertools.chain.from_iterable(part.capsules for part in parts))
            boxes = tuple(itertools.chain.from_iterable(part.boxes for part in parts))
            count += len(capsules) + len(boxes)
            if count > MAX_HELD_SHAPES:
                raise InputError(
                    f"with '{name:.80}', the attached objects need {count} boxes and spheres (a cylinder takes up to "
                    f"four), and at most {MAX_HELD_SHAPES} are accepted"
                )
            label = f"the attached object '{name:.80}'"
            link = self._model_link(held.link)
            while capsules or boxes:
                bodies.append(
                    AttachedBody(OBJECT_PREFIX + name, label, link, capsules[:MAX_CAPSULES], boxes[:MAX_BOXES])
                )
                capsules = capsules[MAX_CAPSULES:]
                boxes = boxes[MAX_BOXES:]
        return tuple(bodies)

    def _contacts(self, scene: PlanningScene) -> Iterator[tuple[str, str]]:
        """The pairs that may touch, by the parameters' names. Each has an object, so the arm's own stay guarded."""

        def is_object(name: str) -> bool:
            return name in scene.world or name in scene.attached

        for name, held in scene.attached.items():
            for link in (self._model_link(held.link), *held.touch_links):
                if link in self._links:
                    yield OBJECT_PREFIX + name, link

        pairs = set(scene.allowed.pairs)
        for name in scene.allowed.defaults:
            others = (*self._links, *scene.attached, *(() if name in scene.world else scene.world))
            pairs.update((name, other) for other in others if not {name, other} <= scene.allowed.listed)
        for pair in pairs:
            if any(map(is_object, pair)) and all(is_object(name) or name in self._links for name in pair):
                first, second = (OBJECT_PREFIX + name if is_object(name) else name for name in pair)
                yield first, second
