"""A shape that contains another at every pose of a motion, as a finger's must while its position is not known."""

import itertools

import numpy as np

from ur5e_ik.collision.link_shape import LinkShape, box_about, pose_of_box
from ur5e_ik.collision.shapes import MAX_BODY_CAPSULES

_MAX_GROWTH = 0.006  # m; a capsule that would grow by more is replaced by several along its way
_MAX_COPIES = 4
_CORNERS = np.array(np.meshgrid(*[(-0.5, 0.5)] * 3)).reshape(3, -1).T


def swept_shape(shape: LinkShape, poses: np.ndarray) -> LinkShape:
    """For a smooth motion through N x 4 x 4 poses that are close together, in the frame that those are given in."""
    max_copies = min(_MAX_COPIES, MAX_BODY_CAPSULES // max(len(shape.capsules), 1))
    capsules = []
    for capsule in shape.capsules:
        ends = _placed(capsule[:6].reshape(2, 3), poses)
        for count in range(1, max_copies + 1):
            cuts = np.linspace(0, len(poses) - 1, count + 1).round().astype(int)
            copies = [_about_axes(ends[first : last + 1]) for first, last in itertools.pairwise(cuts)]
            if max(copy[6] for copy in copies) <= _MAX_GROWTH:
                break
        capsules += [copy + np.r_[np.zeros(6), capsule[6]] for copy in copies]

    boxes = []
    for box in shape.boxes:
        box_poses = poses @ pose_of_box(box)
        corners = _placed(_CORNERS * box[3:6], box_poses)
        grown = box_about(corners.reshape(-1, 3), box_poses[len(poses) // 2, :3, :3])
        grown[3:6] += 2.0 * _bulge_of(corners)
        boxes.append(grown)
    return LinkShape.of(capsules, boxes, shape.proud)


def _placed(points: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """N poses x M points x 3."""
    return points @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]


def _about_axes(ends: np.ndarray) -> np.ndarray:
    """A capsule about a moving segment, N x 2 x 3. No point of a segment strays further than its ends do."""
    middle = 0.5 * (ends.min(axis=0) + ends.max(axis=0))
    return np.append(middle, np.linalg.norm(ends - middle, axis=2).max() + _bulge_of(ends))


def _bulge_of(paths: np.ndarray) -> float:
    """More than points, N x M x 3, stray from the chords between their samples: that is an eighth of this."""
    return float(np.linalg.norm(np.diff(paths, 2, axis=0), axis=2).max(initial=0.0))
