"""Pictures of a MuJoCo scene by ray casting, which needs no screen and no OpenGL."""

from pathlib import Path

import mujoco
import numpy as np
from PIL import Image

from ur5e_ik.errors import InputError

# A pinhole camera that looks at the can-pick cell.
_WIDTH = 480  # pixels
_HEIGHT = 320  # pixels
_FOCAL_LENGTH = 620.0  # pixels
_EYE = np.array([1.55, -1.75, 1.35])  # m, in `world`
_LOOK_AT = np.array([0.12, -0.55, 0.82])  # m, in `world`
_UP = (0, 0, 1)
_MAX_DISTANCE = 100.0  # m that a ray goes

# Lambertian shading. Brightness goes from 0 to 1.
_TOWARD_LIGHT = np.array([0.25, -0.5, 0.83])
_AMBIENT = 0.55
_DIFFUSE = 0.45
_BACKGROUND = 0.86


def record(model: mujoco.MjModel, positions: list[np.ndarray], interval: float, path: Path) -> None:
    """Write an animation if the path ends in .gif, and otherwise a picture of the last frame.

    `positions` holds MuJoCo's `qpos` for each frame, and `interval` is the seconds between frames.
    """
    if path.suffix.lower() == ".gif":
        first, *rest = (_render(model, qpos) for qpos in positions)
        options = {"save_all": True, "append_images": rest, "duration": 1000 * interval, "loop": 0}
    else:
        first = _render(model, positions[-1])
        options = {}
    try:
        first.save(path, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be written: {error}") from None


def _render(model: mujoco.MjModel, qpos: np.ndarray) -> Image.Image:
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_forward(model, data)
    geoms, normals = _cast(model, data, _pixel_rays())
    brightness = _AMBIENT + _DIFFUSE * normals @ _TOWARD_LIGHT
    colours = np.where(geoms[:, None] < 0, _BACKGROUND, model.geom_rgba[geoms, :3] * brightness[:, None])
    pixels = (255 * colours.clip(0, 1)).astype(np.uint8)
    return Image.fromarray(pixels.reshape(_HEIGHT, _WIDTH, 3))


def _pixel_rays() -> np.ndarray:
    """The unit vector from the eye through each pixel, row by row: (pixels, 3), in `world`."""
    forward = (_LOOK_AT - _EYE) / np.linalg.norm(_LOOK_AT - _EYE)
    right = np.cross(forward, _UP) / np.hypot(forward[0], forward[1])
    down = np.cross(forward, right)
    rows, columns = np.mgrid[:_HEIGHT, :_WIDTH].reshape(2, -1, 1)
    rays = _FOCAL_LENGTH * forward + (columns - _WIDTH / 2) * right + (rows - _HEIGHT / 2) * down
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)


def _cast(model: mujoco.MjModel, data: mujoco.MjData, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each ray from the eye, the index of the geom that it hits, or -1, and the surface normal there."""
    count = len(rays)
    geoms = np.zeros(count, np.int32)
    distances = np.zeros(count)
    normals = np.zeros(3 * count)
    mujoco.mj_multiRay(
        model,
        data,
        _EYE,
        rays.ravel(),
        None,  # every group of geoms
        1,  # static geoms too
        -1,  # no body is left out
        geoms,
        distances,
        normals,
        count,
        _MAX_DISTANCE,
    )
    return geoms, normals.reshape(count, 3)
