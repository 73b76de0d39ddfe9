"""From a depth camera's points to an obstacle: balls that cover all of them within reach, but for the arm's own.

Points within `cloud_padding` of the arm are taken for its own, and the balls are larger by as much. So the governor
keeps the arm further than that from every other point, and an obstacle does not melt away as the arm comes near.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.errors import InputError
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.scene.obstacles import CLOUD_NAME, Cloud
from ur5e_ik.scene.reach import Reach
from ur5e_ik.scene.voxel_filter import HALF_DIAGONAL, PlacedArm, VoxelGrid
from ur5e_ik.scene.workcell import Workcell

CLOUD_KEY = (Cloud, CLOUD_NAME)
MAX_POINTS = 4_000_000
MAX_VOXELS = 200_000

_BEYOND_REACH = 0.5  # m that are kept too, for the margins, and for what the arm takes hold of later
_MAX_PLAUSIBLE_RANGE = 50.0  # m; if no point is nearer to the sensor, they are in millimetres


def checked_points(points: ArrayLike | None) -> np.ndarray:
    """A user's N x 3 or height x width x 3 points as N x 3 floats. None is no points. Raises InputError."""
    try:
        given = np.asarray([] if points is None else points)
    except ValueError as error:
        raise InputError(f"the points must be N x 3 numbers: {error}") from None
    if given.shape == (0,):
        return np.empty((0, 3))
    if given.dtype.kind not in "fiu":
        raise InputError(f"the points must be N x 3 numbers, not of the type {given.dtype}")
    if given.ndim not in (2, 3) or given.shape[-1] != 3:
        raise InputError(f"the points must be N x 3, or height x width x 3, not an array of shape {given.shape}")
    check_point_count(given.size // 3)
    return given.reshape(-1, 3)


def check_point_count(count: int) -> None:
    """Refuse a cloud that is too large."""
    if count > MAX_POINTS:
        raise InputError(f"the cloud has {count:,} points, and at most {MAX_POINTS:,} are accepted")


def make_cloud(
    cell: Workcell, points: np.ndarray, frame: str | np.ndarray, postures: Sequence[np.ndarray]
) -> Cloud | None:
    """The obstacle for N x 3 `points`, in m, or None if none of them is one. Any thread may ask.

    `frame` is a link's name, or a 4x4 pose in `world`. `postures` are the joints that the arm may have had when the
    points were seen, the likeliest first. Raises InputError, or MoveError for an unknown frame.
    """
    settings = cell.settings
    pose = cell.frame_pose(frame, postures[0]) if isinstance(frame, str) else frame
    if not len(points):
        return None
    reach = Reach.of(cell)
    grid = VoxelGrid(
        settings.cloud_voxel_size,
        reach.centre,
        reach.radius + _BEYOND_REACH,
        _placed_arm(cell, postures),
        settings.cloud_padding,
        capacity=min(len(points), MAX_VOXELS),
    )
    with np.errstate(invalid="ignore"):  # a camera may write a signalling NaN for no depth
        has_room = grid.add(points, pose)
    if not has_room:
        raise InputError(
            f"the cloud fills over {MAX_VOXELS:,} voxels of {settings.cloud_voxel_size:g} m within the arm's reach; "
            "raise cloud_voxel_size"
        )
    if not grid.valid_points:
        raise InputError(f"none of the cloud's {len(points):,} points has a depth; is the camera covered?")
    centres = grid.centres(settings.cloud_min_points)
    if not len(centres):
        _check_unit(points, pose, reach)
        return None
    radius = HALF_DIAGONAL * settings.cloud_voxel_size + settings.cloud_padding
    return Cloud(CLOUD_NAME, (radius,), ObbTree(centres[:, None]), label="the point cloud")


def _placed_arm(cell: Workcell, postures: Sequence[np.ndarray]) -> PlacedArm:
    """The links, the tool and what it holds, at each of the postures."""
    arm = cell.keep_outs.arm
    bodies = arm.solids + arm.fallback_capsules
    links = cell.multibody.links
    link_on = {frame.body: link for link, frame in links.items()}  # any one, for each kinematic body
    poses = []
    for q in postures:
        pose_of = {body: cell.robot.fk(q, link) @ inverse(links[link].offset) for body, link in link_on.items()}
        poses += [pose_of[body.body] for body in bodies]
    return PlacedArm(bodies * len(postures), poses)


def _check_unit(points: np.ndarray, pose: np.ndarray, reach: Reach) -> None:
    """Refuse a cloud that is all out of reach only because it is in millimetres."""
    with np.errstate(all="ignore"):
        ranges = np.sqrt(np.einsum("ij,ij->i", points, points, dtype=float))
    nearest = ranges.min(where=ranges > 0.0, initial=np.inf)
    arm_range = np.linalg.norm(reach.centre - pose[:3, 3])
    if nearest > arm_range + _MAX_PLAUSIBLE_RANGE:
        raise InputError(f"the cloud's nearest point is {nearest:.4g} m away; points are in metres, not millimetres")
