"""Any obstacle of the parameters as a pose and a size, so that one set of controls edits them all."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.collision.solids import surfaces_of
from ur5e_ik.errors import InputError
from ur5e_ik.numerics.poses import from_xyz_rpy, to_xyz_rpy, with_z_along
from ur5e_ik.scene.mesh_parameters import mesh_scale
from ur5e_ik.scene.obstacles import Box, Capsule, Mesh, Obstacle, Plane, Sphere
from ur5e_ik.scene.workcell import Workcell

_MIN_SIZE = 0.001  # m


class PlacedObstacle(NamedTuple):
    """It is given in `world`.

    Attributes:
        pose: 4x4, of its centre. A capsule lies along z, and a plane's z points to its safe side.
        size: Of the box about it, in m. A plane has zeros.
        file: A mesh's.
        scale: A mesh's, in m for each unit of its file.
        centre: A mesh's, in the units of its file.
    """

    kind: type[Obstacle]
    name: str
    pose: np.ndarray
    size: np.ndarray
    file: str = ""
    scale: float = 1.0
    centre: np.ndarray = np.zeros(3)

    @property
    def title(self) -> str:
        """As `title_of` its obstacle."""
        return _title(self.kind, self.name)

    def resized(self, size: np.ndarray) -> "PlacedObstacle":
        """Where its shape ties one side to others, they follow the one that has changed most."""
        axis = int(np.abs(size - self.size).argmax())
        if not size[axis] >= _MIN_SIZE:
            raise InputError("A size must be at least 1 mm.")
        if self.kind is Box:
            return self._replace(size=np.maximum(size, _MIN_SIZE))
        if self.kind is Capsule:
            diameter = self.size[0] if axis == 2 else size[axis]
            return self._replace(size=np.array([diameter, diameter, max(size[2], diameter)]))
        if self.kind is Sphere:
            return self._replace(size=np.full(3, size[axis]))
        factor = float(size[axis] / max(self.size[axis], _MIN_SIZE))
        return self._replace(size=self.size * factor, scale=self.scale * factor)

    def parameters(self) -> dict[str, Any]:
        """Those that describe it to the controller."""
        position = self.pose[:3, 3]
        z_axis = self.pose[:3, 2]
        rpy = to_xyz_rpy(self.pose)[3:]
        radius = self.size[0] / 2
        key = f"{self.kind.parameter}.{self.name}"
        if self.kind is Mesh:
            origin = position - self.pose[:3, :3] @ (self.scale * self.centre)
            return {key: self.file, f"mesh_poses.{self.name}": _floats(*origin, *rpy, self.scale)}
        if self.kind is Box:
            return {key: _floats(*position, *self.size, *rpy)}
        if self.kind is Sphere:
            return {key: _floats(*position, radius)}
        if self.kind is Capsule:
            half_axis = (self.size[2] / 2 - radius) * z_axis
            return {key: _floats(*(position - half_axis), *(position + half_axis), radius)}
        return {key: _floats(*-z_axis, z_axis @ position)}


def title_of(obstacle: Obstacle) -> str:
    """It tells an obstacle from all others, as its name alone does not: a plane may share that."""
    return _title(type(obstacle), obstacle.name)


def _title(kind: type[Obstacle], name: str) -> str:
    return f"{name} ({kind.kind})"


def placed_obstacles(cell: Workcell) -> Iterator[PlacedObstacle]:
    """Those of the workcell's obstacles that its parameters describe."""
    for obstacle in cell.world:
        if obstacle.name in getattr(cell.settings, getattr(obstacle, "parameter", ""), ()):
            yield placed(obstacle, cell)


def placed(obstacle: Obstacle, cell: Workcell) -> PlacedObstacle:
    """Of an obstacle that the workcell's parameters describe."""
    name = obstacle.name
    values = np.array(obstacle.values)
    if isinstance(obstacle, Box):
        return PlacedObstacle(Box, name, from_xyz_rpy(*values[:3], *values[6:]), values[3:6])
    if isinstance(obstacle, Sphere):
        return PlacedObstacle(Sphere, name, from_xyz_rpy(*values[:3]), np.full(3, 2 * values[3]))
    if isinstance(obstacle, Capsule):
        axis = values[3:6] - values[:3]
        diameter = 2 * values[6]
        size = np.array([diameter, diameter, np.linalg.norm(axis) + diameter])
        return PlacedObstacle(Capsule, name, _pose_along(axis, values[:3] + axis / 2), size)
    if isinstance(obstacle, Plane):
        normal = values[:3]
        nearest_to_origin = -values[3] * normal / (normal @ normal)
        return PlacedObstacle(Plane, name, _pose_along(-normal, nearest_to_origin), np.zeros(3))
    surface = next(surfaces_of(obstacle.body))
    low = surface.elements.min(axis=(0, 1))
    high = surface.elements.max(axis=(0, 1))
    centre = (low + high) / 2
    scale = mesh_scale(cell.settings, name)
    file = cell.settings.keep_out_meshes[name]
    return PlacedObstacle(Mesh, name, surface.pose @ from_xyz_rpy(*centre), high - low, file, scale, centre / scale)


def _pose_along(z_axis: np.ndarray, position: np.ndarray) -> np.ndarray:
    """It is not turned if the axis points up, or is zero."""
    pose = np.eye(4)
    if z_axis[:2].any() or z_axis[2] < 0.0:
        pose[:3, :3] = with_z_along(z_axis / np.linalg.norm(z_axis))[:3, :3]
    pose[:3, 3] = position
    return pose


def _floats(*values: float) -> list[float]:
    return [float(value) for value in values]
