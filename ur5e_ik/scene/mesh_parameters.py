"""The obstacles that `keep_out_meshes` and `mesh_poses` describe."""

from ur5e_ik.errors import ModelError
from ur5e_ik.formats.meshes import find_mesh
from ur5e_ik.scene.mesh_trees import tree_of_file
from ur5e_ik.scene.obstacles import Mesh
from ur5e_ik.settings import Settings

_AT_THE_ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_POSE_SIZE = len(_AT_THE_ORIGIN)


def mesh_scale(settings: Settings, name: str) -> float:
    """The metres in one unit of a mesh's file."""
    values = settings.mesh_poses.get(name, _AT_THE_ORIGIN)
    return values[_POSE_SIZE] if len(values) > _POSE_SIZE else 1.0


def is_same_surface(name: str, settings: Settings, before: Settings) -> bool:
    """Whether a mesh has at most moved."""
    is_same_file = settings.keep_out_meshes[name] == before.keep_out_meshes.get(name)
    return is_same_file and mesh_scale(settings, name) == mesh_scale(before, name)


def keep_out_mesh(name: str, settings: Settings, same_surface: Mesh | None) -> Mesh:
    """The mesh of this name. Its file is read unless `same_surface` has its tree. Raises ConfigError."""
    pose = tuple(settings.mesh_poses.get(name, _AT_THE_ORIGIN)[:_POSE_SIZE])
    if same_surface is not None:
        return Mesh(name, pose, same_surface.tree)
    scale = mesh_scale(settings, name)
    try:
        return Mesh(name, pose, tree_of_file(find_mesh(settings.keep_out_meshes[name]), (scale, scale, scale)))
    except ModelError as error:
        raise settings.error(f"keep_out_meshes.{name}", str(error)) from None
