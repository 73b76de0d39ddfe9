"""Tells the planning process only what has changed in a workcell, so that a mesh crosses once however it moves."""

import dataclasses
from typing import Any, NamedTuple

from ur5e_ik.robot import Robot
from ur5e_ik.scene.attachments import Attachments
from ur5e_ik.scene.fingers import Opening
from ur5e_ik.scene.furniture import Furniture
from ur5e_ik.scene.obstacles import Cloud, Mesh, Obstacle
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import ObstacleKey, World
from ur5e_ik.settings import Settings


class _SharedTree(NamedTuple):
    """Stands for the tree of an obstacle that the other side has."""

    key: ObstacleKey


class CellDifference(NamedTuple):
    """What makes one workcell of another. It holds parts, since pickling a whole one would hold the GIL for longer."""

    model: tuple[Robot, Furniture] | None  # None if it is the same; otherwise the change counts from an empty world
    settings: Settings
    added: list[Obstacle]
    removed: list[ObstacleKey]
    attachments: Attachments
    opening: Opening | None

    @classmethod
    def between(cls, before: Workcell | None, cell: Workcell) -> "CellDifference":
        """From `before`, which the other side has, to `cell`."""
        world = cell.world
        opening = cell.keep_outs.arm.opening
        if before is None or before.robot is not cell.robot:
            return cls((cell.robot, cell.furniture), cell.settings, list(world), [], world.attachments, opening)
        old = {(type(obstacle), obstacle.name): obstacle for obstacle in before.world}
        owners = {id(owner.tree): key for key, owner in old.items() if isinstance(owner, Mesh | Cloud)}
        added = []
        for obstacle in world:
            if old.pop((type(obstacle), obstacle.name), None) is obstacle:
                continue
            if isinstance(obstacle, Mesh | Cloud) and id(obstacle.tree) in owners:
                added.append(_with_tree(obstacle, _SharedTree(owners[id(obstacle.tree)])))
            else:
                added.append(obstacle)
        return cls(None, cell.settings, added, list(old), world.attachments, opening)

    def applied_to(self, before: Workcell | None) -> Workcell:
        """On the other side: the new workcell, which shares with `before` all that it can."""
        if self.model is not None:
            robot, furniture = self.model
            cell = Workcell(robot, self.settings, World(self.added, self.attachments), furniture=furniture)
            return cell.with_opening(self.opening)
        assert before is not None
        added = []
        for obstacle in self.added:
            tree = getattr(obstacle, "tree", None)
            if isinstance(tree, _SharedTree):
                owner: Any = before.world.get(*tree.key)
                added.append(_with_tree(obstacle, owner.tree))
            else:
                added.append(obstacle)
        world = before.world.changed(added, self.removed).with_attachments(self.attachments)
        return Workcell(before.robot, self.settings, world, before).with_opening(self.opening)


def _with_tree(obstacle: Any, tree: object) -> Obstacle:
    return dataclasses.replace(obstacle, tree=tree)
