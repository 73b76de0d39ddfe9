"""Adding, moving, resizing and deleting the controller's obstacles."""

import itertools
import math
from collections import deque
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from ur5e_ik.errors import Error, InputError
from ur5e_ik.formats.meshes import parse_triangles
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.scene.obstacles import Box, Capsule, Mesh, Obstacle, Sphere
from ur5e_ik.settings.parameters import HELD, OBSTACLES
from ur5e_ik.viewer.pendant.folder import Folder, checked_mesh_suffix
from ur5e_ik.viewer.pendant.names import checked_name
from ur5e_ik.viewer.pendant.placed_obstacle import PlacedObstacle, placed_obstacles
from ur5e_ik.viewer.pendant.session import Session, Tone
from ur5e_ik.viewer.pendant.units import MILLIMETRES_PER_METRE

_NEW_SIZES = {Box: (0.2, 0.2, 0.2), Sphere: (0.2, 0.2, 0.2), Capsule: (0.1, 0.1, 0.5)}  # m
_MAX_MESH_IN_METRES = 5.0  # a file that spans more units is taken to be in millimetres
_MAX_STEM_LENGTH = 40  # characters of a file's name that go into its obstacle's
_MAX_UNDONE = 100

# Where a new obstacle may be put: on circles about the arm's first joint, first to either side as the page sees it.
_DISTANCES = (0.45, 0.85, 1.2, 1.6)  # m, to its near side
_BEARINGS = np.radians([60, -115, 100, -155, -70, 140, -25, 20])  # from x
_CLEARANCE = 0.15  # m from the arm's joints, and from the middle of other obstacles
_POINTS_PER_LINK = 5  # at which that is checked


class ObstacleEditor:
    """Each change takes effect in the controller at once, and can be undone."""

    def __init__(self, session: Session, folder: Folder) -> None:
        self._session = session
        self._folder = folder
        self._selected_title = ""
        self._undoing: deque[dict[str, Any]] = deque(maxlen=_MAX_UNDONE)  # the parameters before each change
        self._world: object = None  # that `_obstacles` are of
        self._obstacles: dict[str, PlacedObstacle] = {}

    @property
    def obstacles(self) -> dict[str, PlacedObstacle]:
        """By their titles."""
        cell = self._session.cell
        if cell.world is not self._world:
            self._world = cell.world
            self._obstacles = {each.title: each for each in placed_obstacles(cell)}
        return self._obstacles

    @property
    def selected(self) -> PlacedObstacle | None:
        return self.obstacles.get(self._selected_title)

    def required(self) -> PlacedObstacle:
        """The selected one. Raises Error if there is none."""
        if self.selected is None:
            raise Error("Choose an obstacle first, in the list or by a click on it.")
        return self.selected

    def select(self, title: str) -> None:
        """An unknown title selects none."""
        self._selected_title = title

    def can_undo(self) -> bool:
        return bool(self._undoing)

    def add(self, kind: type[Obstacle], name: str = "") -> None:
        """A box, a sphere or a capsule, at a free place beside the arm."""
        self._add(PlacedObstacle(kind, self._new_name(name, kind.kind), np.eye(4), np.array(_NEW_SIZES[kind])))

    def add_mesh(self, file_name: str, content: bytes, name: str = "") -> None:
        """An uploaded mesh. Of the file's name, only the suffix bears on where it is kept."""
        suffix = checked_mesh_suffix(file_name, content)
        plain_name = PurePosixPath(file_name.replace("\\", "/")).name
        self._session.tell(f"Reading {plain_name}…", Tone.NEUTRAL)
        triangles = parse_triangles(content, plain_name, InputError)
        low = triangles.min(axis=(0, 1))
        high = triangles.max(axis=(0, 1))
        is_in_millimetres = (high - low).max() > _MAX_MESH_IN_METRES
        scale = 1.0 / MILLIMETRES_PER_METRE if is_in_millimetres else 1.0
        stem = "".join(letter if letter.isalnum() else "_" for letter in plain_name.removesuffix(suffix))[
            :_MAX_STEM_LENGTH
        ]
        name = self._new_name(name, stem)
        file = str(self._folder.store_mesh(suffix, content))
        self._add(PlacedObstacle(Mesh, name, np.eye(4), scale * (high - low), file, scale, (low + high) / 2))
        unit = "millimetres" if is_in_millimetres else "metres"
        self._session.tell(f"Added '{name}', taking its file to be in {unit}. Check its size, and drag it into place.")

    def move(self, pose: np.ndarray) -> None:
        """Put the selected one's centre at a 4x4 pose."""
        self._change(self.required()._replace(pose=pose).parameters())

    def resize(self, size: np.ndarray) -> None:
        """Give the selected one this size in m, about its centre."""
        self._change(self.required().resized(size).parameters())

    def delete(self) -> None:
        obstacle = self.required()
        self._change(dict.fromkeys(obstacle.parameters(), False))
        self._session.tell(f"Deleted '{obstacle.name}'. Undo brings it back.")

    def undo(self) -> None:
        if self._undoing:
            self._session.configure(self._undoing[-1])
            self._undoing.pop()

    def forget_changes(self) -> None:
        self._undoing.clear()

    def _add(self, obstacle: PlacedObstacle) -> None:
        self._change(obstacle._replace(pose=self._free_place(obstacle.size)).parameters())
        self._selected_title = obstacle.title
        self._session.tell(f"Added '{obstacle.name}'. Drag its arrows to move it, and its corner to resize it.")

    def _change(self, values: dict[str, Any]) -> None:
        before = {name: self._session.cell.settings.value_of(name) for name in values}
        self._session.configure(values)
        self._undoing.append(before)

    def _new_name(self, given: str, stem: str) -> str:
        settings = self._session.cell.settings
        taken = {name for family in (*OBSTACLES, *HELD) for name in getattr(settings, family)}
        name = checked_name(given, stem, taken)
        if name in taken:
            raise InputError(f"Something in the cell is called '{name}' already. Give this one another name.")
        return name

    def _free_place(self, size: np.ndarray) -> np.ndarray:
        """A pose at the height of the arm's base where something of this size is clear of the arm."""
        cell = self._session.cell
        centres = cell.robot.joint_centres(self._session.seen.joints)
        arm = np.linspace(centres[:-1], centres[1:], _POINTS_PER_LINK).reshape(-1, 3)
        others = [each.pose[:3, 3] for each in self.obstacles.values() if each.size.any()]
        occupied = np.array([*arm, *others])
        base_height = cell.robot.fk(cell.robot.neutral, cell.settings.base_link)[2, 3]
        half_width = math.hypot(*size[:2]) / 2
        for distance, bearing in itertools.product(_DISTANCES, _BEARINGS):
            x, y = centres[0, :2] + (distance + half_width) * np.array([math.cos(bearing), math.sin(bearing)])
            centre = np.array([x, y, base_height + size[2] / 2])
            if (np.abs(occupied - centre) - size / 2).max(axis=1).min() > _CLEARANCE:
                break
        return from_xyz_rpy(*centre)
