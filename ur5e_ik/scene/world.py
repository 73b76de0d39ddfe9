"""The world: every obstacle, wherever it came from."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from operator import is_not
from typing import Any, cast

from ur5e_ik.scene.attachments import Attachments
from ur5e_ik.scene.mesh_parameters import is_same_surface, keep_out_mesh
from ur5e_ik.scene.obstacles import OBSTACLE_KINDS, Mesh, Obstacle, Plane
from ur5e_ik.settings import Settings

# A plane may share its name with another obstacle, so the kind is part of the key.
ObstacleKey = tuple[type[Obstacle], str]

_NO_ATTACHMENTS = Attachments()
_NO_PARAMETERS = Settings(keep_out_planes={})


class World:
    """A set of obstacles, by kind and name. `planes` and `solids` list them, each in the order of their adding.

    Its `attachments` are what has left it to move with the arm.

    It never changes, so any thread may read it. A changed world shares the other obstacles, and their shapes.
    """

    def __init__(self, obstacles: Iterable[Obstacle] = (), attachments: Attachments = _NO_ATTACHMENTS) -> None:
        self.attachments = attachments
        by_key = {(type(obstacle), obstacle.name): obstacle for obstacle in obstacles}
        self.planes = [obstacle for obstacle in by_key.values() if isinstance(obstacle, Plane)]
        self.solids = [obstacle for obstacle in by_key.values() if not isinstance(obstacle, Plane)]
        # Where each is in its list. Worlds that differ only in the numbers of their solids share this.
        self._places = {
            (type(obstacle), obstacle.name): index
            for listed in (self.planes, self.solids)
            for index, obstacle in enumerate(listed)
        }
        self._identity = object()
        self._replacement: tuple[object, list[int]] | None = None  # the identity of the world before, and where

    def __iter__(self) -> Iterator[Obstacle]:
        return iter(self.planes + self.solids)

    def get(self, kind: type[Obstacle], name: str) -> Obstacle | None:
        index = self._places.get((kind, name))
        if index is None:
            return None
        return self.planes[index] if kind is Plane else self.solids[index]

    def changed(self, added: Iterable[Obstacle] = (), removed: Iterable[ObstacleKey] = ()) -> "World":
        """With `added` in place of any of their kind and name, and without `removed`. Itself, if that is the same."""
        new = {(type(obstacle), obstacle.name): obstacle for obstacle in added}
        gone = {key for key in removed if key in self._places and key not in new}
        new = {key: obstacle for key, obstacle in new.items() if obstacle != self.get(*key)}
        if gone or not all(key in self._places and key[0] is not Plane for key in new):
            kept = [obstacle for obstacle in self if (type(obstacle), obstacle.name) not in gone]
            return World([*kept, *new.values()], self.attachments)
        if not new:
            return self

        world = object.__new__(World)
        world.attachments = self.attachments
        world.planes = self.planes
        world.solids = self.solids.copy()
        world._places = self._places
        world._identity = object()
        world._replacement = (self._identity, [self._places[key] for key in new])
        for key, obstacle in new.items():
            world.solids[self._places[key]] = obstacle
        return world

    def with_attachments(self, attachments: Attachments) -> "World":
        """With these in place of its own. Itself, if they are the same."""
        if attachments == self.attachments:
            return self
        world = copy.copy(self)
        world.attachments = attachments
        world._identity = object()
        world._replacement = None
        return world

    def replaced_since(self, before: "World") -> list[int] | None:
        """Which of `solids` took the place of one of their kind and name, if that is the only change; or else None."""
        if before is self:
            return []
        if self._replacement is not None and self._replacement[0] is before._identity:
            return self._replacement[1]
        return None

    def with_parameters(
        self, settings: Settings, before: Settings = _NO_PARAMETERS, built: "World | None" = None
    ) -> "World":
        """With what the `keep_out_*` parameters have changed since `before`. Obstacles from elsewhere stay.

        A new mesh is read from its file, unless a world is given that was `built` with these same settings.
        """
        added: list[Obstacle] = []
        removed: list[ObstacleKey] = []
        for kind in OBSTACLE_KINDS:
            new = getattr(settings, kind.parameter)
            old = getattr(before, kind.parameter)
            if new is not old:
                changed, gone = changed_members(new, old)
                added += [kind(name, tuple(new[name])) for name in changed]
                removed += [(kind, name) for name in gone]

        if settings.keep_out_meshes is not before.keep_out_meshes or settings.mesh_poses is not before.mesh_poses:
            changed, gone = changed_members(settings.keep_out_meshes, before.keep_out_meshes)
            moved, unplaced = changed_members(settings.mesh_poses, before.mesh_poses)
            removed += [(Mesh, name) for name in gone]
            for name in dict.fromkeys([*changed, *moved, *unplaced]):
                if name in settings.keep_out_meshes:
                    source = self if is_same_surface(name, settings, before) else built
                    same_surface = None if source is None else source.get(Mesh, name)
                    added.append(keep_out_mesh(name, settings, cast(Mesh | None, same_surface)))
        return self.changed(added, removed)


def changed_members(new: Mapping[str, Any], old: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The names of a family of parameters that are new or have a new value, and those that have gone."""
    if list(new) == list(old):
        # Values that were not set again are the same objects, which is many times quicker to see.
        names = compress(new, map(is_not, new.values(), old.values()))
        return [name for name in names if new[name] != old[name]], []
    return [name for name in new if new[name] != old.get(name)], [name for name in old if name not in new]
