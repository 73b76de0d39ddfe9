"""A planning scene as MoveIt keeps it: objects by their ids, in the world or attached to links.

The operations follow MoveIt's `PlanningScene`. `control/scene_objects.py` puts the result in force.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import Error, InputError, choices
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.scene.object_shapes import Shape

MAX_SHAPES = 4000  # of all objects together


class Operation(IntEnum):
    """As in moveit_msgs/CollisionObject."""

    ADD = 0
    REMOVE = 1
    APPEND = 2
    MOVE = 3


@dataclass(frozen=True, eq=False)
class SceneObject:
    """Shapes that move as one. Its 4x4 `pose` is in `world`, or in any `link`. The other poses are in its own frame."""

    pose: np.ndarray
    shapes: tuple[Shape, ...] = ()
    shape_poses: tuple[np.ndarray, ...] = ()
    subframes: Mapping[str, np.ndarray] = field(default_factory=dict)
    link: str = ""
    touch_links: tuple[str, ...] = ()  # the links that it may touch while it is attached

    def joined_with(self, other: "SceneObject") -> "SceneObject":
        """With the shapes of another, whose pose is in the same frame, where they stand."""
        relative = inverse(self.pose) @ other.pose
        return dataclasses.replace(
            self,
            shapes=(*self.shapes, *other.shapes),
            shape_poses=(*self.shape_poses, *(relative @ pose for pose in other.shape_poses)),
            subframes={**self.subframes, **{name: relative @ pose for name, pose in other.subframes.items()}},
            touch_links=tuple(dict.fromkeys([*self.touch_links, *other.touch_links])),
        )


class ObjectRequest(NamedTuple):
    """An operation on the object `id`. The pose of `content` is in `frame`, and its link is the one to attach to.

    For a MOVE, the content has no shapes, and may have a new pose for each of the object's.
    """

    operation: Operation
    id: str
    content: SceneObject
    frame: str = ""


class AllowedCollisions(NamedTuple):
    """MoveIt's matrix: the pairs of ids or links that may touch, and those that may touch whatever is not `listed`."""

    pairs: frozenset[tuple[str, str]] = frozenset()
    defaults: frozenset[str] = frozenset()
    listed: frozenset[str] = frozenset()


class SceneRequest(NamedTuple):
    """One message. Its parts are carried out in the order in which they stand here."""

    clears_attached: bool = False
    attached: tuple[ObjectRequest, ...] = ()
    allowed: AllowedCollisions | None = None  # in place of the last
    clears_world: bool = False
    world: tuple[ObjectRequest, ...] = ()


class FrameSource(NamedTuple):
    """Where frames are now, as 4x4 poses in `world`. Both raise Error for a name that they do not know."""

    link: Callable[[str], np.ndarray]  # the robot's own
    other: Callable[[str], np.ndarray]  # any, with an empty name for `world`


@dataclass(frozen=True, eq=False)
class PlanningScene:
    """The objects, by id. It never changes. `notes` say what the request that made it found nothing to do for."""

    world: Mapping[str, SceneObject] = field(default_factory=dict)
    attached: Mapping[str, SceneObject] = field(default_factory=dict)
    allowed: AllowedCollisions = field(default_factory=AllowedCollisions)
    notes: tuple[str, ...] = ()

    def after(self, request: SceneRequest, frames: FrameSource) -> "PlanningScene":
        """The scene once all of a request is carried out. Raises InputError, with the cause, if any part cannot be."""
        edit = _Edit(self, frames)
        if request.clears_attached:
            edit.attached.clear()
        for change in request.attached:
            edit.carry_out(edit.change_attached, change)
        if request.allowed is not None:
            edit.allowed = request.allowed
        if request.clears_world:
            edit.world.clear()
        for change in request.world:
            edit.carry_out(edit.change_world, change)

        scene = PlanningScene(edit.world, edit.attached, edit.allowed, tuple(edit.notes))
        count = sum(len(each.shapes) for each in scene.objects())
        if count > MAX_SHAPES:
            raise InputError(f"the scene would have {count} shapes, and at most {MAX_SHAPES} are accepted")
        return scene

    def objects(self) -> Iterator[SceneObject]:
        yield from self.world.values()
        yield from self.attached.values()


class _Edit:
    """A scene while one request is carried out on it."""

    def __init__(self, before: PlanningScene, frames: FrameSource) -> None:
        self.world = dict(before.world)
        self.attached = dict(before.attached)
        self.allowed = before.allowed
        self.notes: list[str] = []
        self._before = before
        self._frames = frames

    def carry_out(self, change: Callable[[ObjectRequest], None], request: ObjectRequest) -> None:
        try:
            change(request)
        except Error as error:
            raise InputError(f"{request.operation.name} of '{request.id:.80}': {error}") from None

    def change_world(self, request: ObjectRequest) -> None:
        if request.operation == Operation.REMOVE:
            self._remove(request.id)
        elif request.operation == Operation.MOVE:
            self._move(request)
        else:
            new = dataclasses.replace(self._in_world(request), link="", touch_links=())
            old = self.world.get(request.id) if request.operation == Operation.APPEND else None
            self.world[request.id] = new if old is None else old.joined_with(new)

    def change_attached(self, request: ObjectRequest) -> None:
        if request.operation == Operation.MOVE:
            raise InputError("an attached object cannot be moved; attach it again with its shapes")
        if request.operation == Operation.REMOVE:
            self._detach(request.id, request.content.link)
        else:
            self._attach(request)

    def _remove(self, name: str) -> None:
        # Scripts attach an object and remove it from the world in one message, although attaching has done that.
        if name and name not in self.world and name not in self._before.world:
            self.notes.append(f"there is no object '{name:.80}' in the world to remove")
        gone = ({name} & self.world.keys()) if name else set(self.world)
        for each in gone:
            del self.world[each]
        pairs, defaults, listed = self.allowed
        if not gone.isdisjoint(listed | defaults):
            kept_pairs = frozenset(pair for pair in pairs if gone.isdisjoint(pair))
            self.allowed = AllowedCollisions(kept_pairs, defaults - gone, listed - gone)

    def _move(self, request: ObjectRequest) -> None:
        old = self.world.get(request.id)
        if old is None:
            raise InputError(f"there is no such object in the world{_hint(request.id, self.world)}")
        shape_poses = request.content.shape_poses or old.shape_poses
        if len(shape_poses) != len(old.shapes):
            raise InputError(f"it has {len(shape_poses)} poses of shapes, and the object has {len(old.shapes)} shapes")
        pose = self._pose_of(request.frame) @ request.content.pose
        self.world[request.id] = dataclasses.replace(old, pose=pose, shape_poses=shape_poses)

    def _attach(self, request: ObjectRequest) -> None:
        content = request.content
        link_pose = self._frames.link(content.link)
        if content.shapes or request.operation == Operation.APPEND:
            source = self._in_world(request)
        elif request.id in self.world:
            source = self.world[request.id]
        else:
            raise InputError(
                f"it has no shapes, and there is no such object in the world{_hint(request.id, self.world)}"
            )
        pose = inverse(link_pose) @ source.pose
        new = dataclasses.replace(source, pose=pose, link=content.link, touch_links=content.touch_links)

        old = self.attached.get(request.id)
        if old is not None and request.operation == Operation.APPEND:
            old_pose = inverse(link_pose) @ self._world_pose(old)
            new = dataclasses.replace(old, pose=old_pose, link=content.link).joined_with(new)
        self.world.pop(request.id, None)
        self.attached[request.id] = new

    def _detach(self, name: str, link: str) -> None:
        if link:
            self._frames.link(link)
        if not name:
            names = [each for each, held in self.attached.items() if link in ("", held.link)]
        elif name not in self.attached:
            self.notes.append(f"there is no attached object '{name:.80}' to detach")
            names = []
        elif link not in ("", self.attached[name].link):
            raise InputError(f"it is attached to '{self.attached[name].link}', not to '{link:.80}'")
        else:
            names = [name]
        for each in names:
            held = self.attached.pop(each)
            self.world.setdefault(each, dataclasses.replace(held, pose=self._world_pose(held), link="", touch_links=()))

    def _in_world(self, request: ObjectRequest) -> SceneObject:
        """The object that a request describes, with its pose in `world`."""
        content = request.content
        if not request.id:
            raise InputError("it has no id")
        if not content.shapes:
            raise InputError("it has no shapes")
        if len(content.shapes) == 1 and np.array_equal(content.pose, np.eye(4)):
            # The shape's pose becomes the object's, which is what a MOVE then sets.
            content = dataclasses.replace(content, pose=content.shape_poses[0], shape_poses=(content.pose,))
        return dataclasses.replace(content, pose=self._pose_of(request.frame) @ content.pose)

    def _pose_of(self, frame: str) -> np.ndarray:
        """In `world`: of a link, an object, an object's subframe as `id/name`, or any other frame."""
        frame = frame.removeprefix("/")
        try:
            return self._frames.link(frame)
        except Error:
            pass
        for objects in (self.attached, self.world):
            if frame in objects:
                return self._world_pose(objects[frame])
            for split in (index for index, character in enumerate(frame) if character == "/"):
                owner = objects.get(frame[:split])
                if owner is not None and frame[split + 1 :] in owner.subframes:
                    return self._world_pose(owner) @ owner.subframes[frame[split + 1 :]]
        return self._frames.other(frame)

    def _world_pose(self, placed: SceneObject) -> np.ndarray:
        return self._frames.link(placed.link) @ placed.pose if placed.link else placed.pose


def _hint(name: str, objects: Mapping[str, SceneObject]) -> str:
    return f"; {choices(name, objects)}" if objects else ""
