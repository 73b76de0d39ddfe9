"""The world: every obstacle, wherever it came from."""

from collections.abc import Iterable, Iterator

from ur5e_ik.scene.obstacles import OBSTACLE_KINDS, Obstacle
from ur5e_ik.settings import Settings

# A plane may share its name with another obstacle, so the kind is part of the key.
ObstacleKey = tuple[type[Obstacle], str]


class World:
    """A set of obstacles, by kind and name.

    It never changes, so any thread may read it. A changed world shares the other obstacles, and their shapes.
    """

    def __init__(self, obstacles: Iterable[Obstacle] = ()) -> None:
        self._obstacles = {(type(obstacle), obstacle.name): obstacle for obstacle in obstacles}

    def __iter__(self) -> Iterator[Obstacle]:
        """Kind by kind, and within a kind in the order in which they were added."""
        return iter(sorted(self._obstacles.values(), key=lambda obstacle: OBSTACLE_KINDS.index(type(obstacle))))

    def changed(self, added: Iterable[Obstacle] = (), removed: Iterable[ObstacleKey] = ()) -> "World":
        """With `added` in place of any of their kind and name, and without `removed`. Itself, if that is the same."""
        obstacles = dict(self._obstacles)
        for key in removed:
            obstacles.pop(key, None)
        for obstacle in added:
            obstacles[type(obstacle), obstacle.name] = obstacle
        return self if obstacles == self._obstacles else World(obstacles.values())

    def with_parameters(self, settings: Settings, before: Settings | None = None) -> "World":
        """With what the `keep_out_*` parameters have changed since `before`. Obstacles from elsewhere stay."""
        added: list[Obstacle] = []
        removed: list[ObstacleKey] = []
        for kind in OBSTACLE_KINDS:
            new = getattr(settings, kind.parameter)
            old = {} if before is None else getattr(before, kind.parameter)
            if new is old:
                continue
            for name, values in new.items():
                if values != old.get(name):
                    added.append(kind(name, tuple(values)))
            for name in old.keys() - new.keys():
                removed.append((kind, name))
        return self.changed(added, removed)
