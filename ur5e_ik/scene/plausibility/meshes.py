"""Checks of a mesh's size and place. A mesh file does not say what its unit is, and CAD writes millimetres."""

import math
from collections.abc import Iterable

from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.formats import units
from ur5e_ik.scene.mesh_parameters import mesh_scale
from ur5e_ik.scene.obstacles import Mesh, Obstacle
from ur5e_ik.scene.plausibility.obstacles import obstacle_cause
from ur5e_ik.scene.plausibility.unit_checks import looks_like_degrees
from ur5e_ik.scene.reach import Reach
from ur5e_ik.scene.workcell import Workcell

_MAX_MESH_SIZE = 20.0  # m
_MIN_MESH_SIZE = 0.005  # m
_MAX_HELD_SIZE = 8.0  # m


def mesh_size_cause(cell: Workcell, name: str) -> str | None:
    """Checks that the keep-out mesh of this name, which must exist, is in metres once it is scaled."""
    size = _size_of(_mesh_of(cell, name))
    scale = mesh_scale(cell.settings, name)
    if size > _MAX_MESH_SIZE:
        return (
            f"the mesh is about {size:.0f} m across, so it looks like millimetres (mm), but is read as metres; "
            f"give mesh_poses.{name} the scale {scale / units.METRES.ratio:g} as its seventh number"
        )
    if size < _MIN_MESH_SIZE and scale < 1.0:
        return f"the mesh is only about {1000 * size:.1g} mm across, so it seems to need no scale in mesh_poses.{name}"
    return None


def mesh_cause(cell: Workcell, name: str, reach: Reach) -> str | None:
    """Checks a keep-out mesh as `keep_out_meshes` and `mesh_poses` give it together."""
    settings = cell.settings
    if name not in settings.keep_out_meshes:
        return f"it has no effect until keep_out_meshes.{name} is set"
    mesh = _mesh_of(cell, name)
    cause = mesh_size_cause(cell, name)
    if cause is None and looks_like_degrees(mesh.values[3:]):
        cause = f"its orientation {units.RADIANS.mistake()}"
    if cause is None:
        centre, half_size = mesh.body.bounding_box
        margin = settings.keep_out_margins.get(name, settings.keep_out_margin)
        if math.dist(centre, reach.centre) > reach.radius + math.hypot(*half_size):
            cause = obstacle_cause("keep_out_boxes", (*centre, *(2.0 * half for half in half_size)), margin, reach)
    return cause


def furniture_warnings(cell: Workcell) -> list[str]:
    """A sentence for each fixed link that is guarded only in part, or whose mesh seems to be in millimetres."""
    label = cell.multibody.description.label
    warnings = {}
    for shape in cell.keep_outs.furniture:
        link = shape.group
        if isinstance(shape, Mesh) and _size_of(shape) > _MAX_MESH_SIZE:
            warnings[link] = (
                f"{label}: link '{link}': its mesh is about {_size_of(shape):.0f} m across, so it looks like "
                'millimetres (mm), but is read as metres; give it scale="0.001 0.001 0.001"'
            )
        elif link in cell.furniture.unread and link not in cell.settings.link_capsules:
            warnings[link] = f"{label}: link '{link}' is guarded only in part: {cell.furniture.unread[link]}"
    return list(warnings.values())


def object_warnings(obstacles: Iterable[Obstacle], held: Iterable[CollisionBody]) -> list[str]:
    """A sentence for each mesh of a planning scene, and each held body, that is too large to be in metres."""
    meshes = [shape.body for shape in obstacles if isinstance(shape, Mesh) and _size_of(shape) > _MAX_MESH_SIZE]
    too_large = [*meshes, *(body for body in held if 2.0 * body.sphere.radius > _MAX_HELD_SIZE)]
    return list(dict.fromkeys(f"the size of {body.label} {units.METRES.mistake()}" for body in too_large))


def _mesh_of(cell: Workcell, name: str) -> Mesh:
    mesh = cell.world.get(Mesh, name)
    assert isinstance(mesh, Mesh)
    return mesh


def _size_of(mesh: Mesh) -> float:
    """The longest side of a box about it, in m."""
    return 2.0 * max(mesh.body.bounding_box.half_size)
