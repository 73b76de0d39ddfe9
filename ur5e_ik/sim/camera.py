"""Pictures of a MuJoCo scene by casting rays, which needs no screen and no OpenGL."""

from pathlib import Path

import mujoco
import numpy as np
from PIL import Image

from ur5e_ik.errors import InputError

_WIDTH, _HEIGHT, _FOCAL = 480, 320, 620.0
_EYE, _LOOK_AT = np.array([1.55, -1.75, 1.35]), np.array([0.12, -0.55, 0.82])
_LIGHT = np.array([0.25, -0.5, 0.83])


def record(model: mujoco.MjModel, positions: list[np.ndarray], interval: float, path: Path) -> None:
    """An animation if the path ends in .gif, and otherwise a picture of the last of the `positions`."""
    animated = path.suffix.lower() == ".gif"
    first, *rest = (_render(model, qpos) for qpos in (positions if animated else positions[-1:]))
    options = {"save_all": True, "append_images": rest, "duration": 1000 * interval, "loop": 0} if animated else {}
    try:
        first.save(path, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be written: {error}") from None


def _render(model: mujoco.MjModel, qpos: np.ndarray) -> Image.Image:
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_forward(model, data)
    forward = (_LOOK_AT - _EYE) / np.linalg.norm(_LOOK_AT - _EYE)
    right = np.cross(forward, (0, 0, 1)) / np.hypot(*forward[:2])
    rows, columns = np.mgrid[:_HEIGHT, :_WIDTH].reshape(2, -1, 1)
    rays = _FOCAL * forward + (columns - _WIDTH / 2) * right + (rows - _HEIGHT / 2) * np.cross(forward, right)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    count = len(rays)
    hit, distance, normals = np.zeros(count, np.int32), np.zeros(count), np.zeros(3 * count)
    mujoco.mj_multiRay(model, data, _EYE, rays.ravel(), None, 1, -1, hit, distance, normals, count, 100.0)
    shade = 0.55 + 0.45 * normals.reshape(-1, 3) @ _LIGHT
    colours = np.where(hit[:, None] < 0, 0.86, model.geom_rgba[hit, :3] * shade[:, None])
    return Image.fromarray((255 * colours.clip(0, 1)).astype(np.uint8).reshape(_HEIGHT, _WIDTH, 3))
