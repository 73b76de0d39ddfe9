"""Where the tool goes when it is sent above a point, such as one that was clicked in RViz."""

import numpy as np

from ur5e_ik.collision.solids import Solid, solids_of
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.scene.workcell import Workcell

HOVER_HEIGHT = 0.05  # m, from the point up to the lowest part of the tool


def pose_above(cell: Workcell, q: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The 4x4 pose of the tool point straight above `point`, with the orientation that it has at the joints `q`.

    The last link, the tool and what it holds are then all at least `HOVER_HEIGHT` above the point. All is in `world`.
    """
    pose = cell.robot.fk(q)
    tip = cell.multibody.tip
    X_WB = pose @ inverse(tip.offset)  # B is the rigid body that carries the tool
    arm = cell.keep_outs.arm
    bodies = [body for body in (*arm.solids, *arm.fallback_capsules) if body.body == tip.body]
    bottoms = [_bottom_of(solid, X_WB) for body in bodies for solid in solids_of(body)]
    overhang = pose[2, 3] - min([pose[2, 3], *bottoms])
    pose[:3, 3] = point
    pose[2, 3] += overhang + HOVER_HEIGHT
    return pose


def _bottom_of(solid: Solid, X_WB: np.ndarray) -> float:
    """The least z in `world` of a solid of the body B, in m. A capsule's cylinder ends within its two spheres."""
    X_WS = X_WB @ solid.pose
    half_size = 0.5 * np.array(solid.size)
    if solid.shape == "box":
        return float(X_WS[2, 3] - np.abs(X_WS[2, :3]) @ half_size)
    return float(X_WS[2, 3] - half_size[0])
