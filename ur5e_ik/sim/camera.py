"""Pictures of a MuJoCo scene by ray casting, which needs no screen and no OpenGL."""

import math
from pathlib import Path

import mujoco
import numpy as np

from ur5e_ik.sim.can_cell import OVERVIEW, View
from ur5e_ik.sim.physics import COLLISION_GROUP, VISUAL_GROUP, PhysicalBody

_RECORDING_SIZE = (320, 480)  # pixels: height and width
_MAX_DISTANCE = 100.0  # m that a ray goes

# Lambertian shading. Brightness goes from 0 to 1.
_TOWARD_LIGHT = np.array([0.25, -0.5, 0.83])
_AMBIENT = 0.55
_DIFFUSE = 0.45
_BACKGROUND = 0.86


class Camera:
    """A pinhole camera in the scene of a `PhysicalBody`. `size` is the height and the width, in pixels."""

    def __init__(self, body: PhysicalBody, view: View, size: tuple[int, int]) -> None:
        self._body = body
        self._mount = body.flange if view.is_on_flange else "world"
        self._eye = np.array(view.eye)
        self._rays = _pixel_rays(view, size)
        self._size = size

    def image(self, data: mujoco.MjData | None = None) -> np.ndarray:
        """RGB bytes, height x width x 3, of the scene as it is now, or as it is in `data`."""
        model = self._body.model
        data = self._body.data if data is None else data
        geoms, _, normals = _cast(model, data, *self._eye_and_rays(data), hidden_group=COLLISION_GROUP)
        brightness = _AMBIENT + _DIFFUSE * normals @ _TOWARD_LIGHT
        colours = np.where(geoms[:, None] < 0, _BACKGROUND, model.geom_rgba[geoms, :3] * brightness[:, None])
        return (255 * colours.clip(0, 1)).astype(np.uint8).reshape(*self._size, 3)

    def points(self, noise: float, rng: np.random.Generator) -> np.ndarray:
        """Height x width x 3: what each pixel sees, in `world`, or NaN. Each depth is off by about `noise`, in m.

        The arm is seen only if its body was made `for_depth`.
        """
        eye, rays = self._eye_and_rays(self._body.data)
        geoms, distances, _ = _cast(self._body.model, self._body.data, eye, rays, hidden_group=VISUAL_GROUP)
        depths = np.where(geoms < 0, np.nan, rng.normal(distances, noise))
        return (eye + depths[:, None] * rays).reshape(*self._size, 3)

    def _eye_and_rays(self, data: mujoco.MjData) -> tuple[np.ndarray, np.ndarray]:
        """In `world`."""
        mount = data.body(self._mount)
        rotation = mount.xmat.reshape(3, 3)
        return mount.xpos + rotation @ self._eye, self._rays @ rotation.T


def overview_of(body: PhysicalBody, view: View = OVERVIEW) -> Camera:
    """A camera for people, which sees the whole cell."""
    return Camera(body, view, _RECORDING_SIZE)


def record(body: PhysicalBody, positions: list[np.ndarray], interval: float, path: Path, view: View = OVERVIEW) -> None:
    """Write an animation if the path ends in .gif, and otherwise a picture of the last frame.

    `positions` holds MuJoCo's `qpos` for each frame, and `interval` is the seconds between frames.
    """
    from ur5e_ik.formats.pictures import save_frames  # only now, since a camera alone needs no Pillow

    camera = overview_of(body, view)
    data = mujoco.MjData(body.model)

    def draw(qpos: np.ndarray) -> np.ndarray:
        data.qpos[:] = qpos
        mujoco.mj_forward(body.model, data)
        return camera.image(data)

    save_frames(path, positions, draw, interval)


def _pixel_rays(view: View, size: tuple[int, int]) -> np.ndarray:
    """The unit vector from the eye through each pixel, row by row: (pixels, 3), in the frame of the view."""
    height, width = size
    focal_length = height / 2 / math.tan(view.vertical_angle / 2)  # pixels
    forward = _unit(np.subtract(view.look_at, view.eye))
    right = _unit(np.cross(forward, view.up))
    down = np.cross(forward, right)
    rows, columns = np.mgrid[:height, :width].reshape(2, -1, 1)
    return _unit(focal_length * forward + (columns - width / 2) * right + (rows - height / 2) * down)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _cast(
    model: mujoco.MjModel, data: mujoco.MjData, eye: np.ndarray, rays: np.ndarray, hidden_group: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each ray from the eye: the index of the geom that it hits, or -1; the distance; and the surface normal."""
    count = len(rays)
    geoms = np.zeros(count, np.int32)
    distances = np.zeros(count)
    normals = np.zeros(3 * count)
    mujoco.mj_multiRay(
        model,
        data,
        eye,
        rays.ravel(),
        (np.arange(mujoco.mjNGROUP) != hidden_group).astype(np.uint8),
        1,  # static geoms too
        -1,  # no body is left out
        geoms,
        distances,
        normals,
        count,
        _MAX_DISTANCE,
    )
    return geoms, distances, normals.reshape(count, 3)
