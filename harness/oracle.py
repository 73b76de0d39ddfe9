"""Forward kinematics and distances that share no code with the package."""

import math
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

SPOTS = (np.arange(6) + 0.5) / 6


def xyz_rpy(values):
    X = np.eye(4)
    X[:3, :3] = Rotation.from_euler("xyz", values[3:]).as_matrix()
    X[:3, 3] = values[:3]
    return X


class Oracle:
    """FK straight from the XML with scipy, for rows of joints. It shares no code with the package."""

    def __init__(self, urdf):
        text = str(urdf)
        robot = ElementTree.fromstring(text) if text.startswith("<") else ElementTree.parse(text).getroot()
        self.above = {joint.find("child").get("link"): joint for joint in robot.findall("joint")}

    def chain(self, link):
        joints = []
        while link in self.above:
            joints.insert(0, self.above[link])
            link = joints[0].find("parent").get("link")
        return joints

    def origin(self, joint):
        return xyz_rpy(
            [*self._numbers(joint, "origin", "xyz", "0 0 0"), *self._numbers(joint, "origin", "rpy", "0 0 0")]
        )

    def axis(self, joint):
        axis = self._numbers(joint, "axis", "xyz", "1 0 0")
        return axis / np.linalg.norm(axis)

    def frames(self, values, link):
        """The pose in the root of every link down to this one. `values` maps each joint's name to a column."""
        X, found = np.eye(4), {}
        for joint in self.chain(link):
            X = X @ self.origin(joint)
            if joint.get("type") != "fixed":
                X = X @ self._motion(joint, values)
            found[joint.find("child").get("link")] = X
        return found

    def fk(self, names, rows, link="tool0"):
        return self.frames(dict(zip(names, np.atleast_2d(rows).T, strict=True)), link)[link]

    def _motion(self, joint, values):
        name, kind, mimic = joint.get("name"), joint.get("type"), joint.find("mimic")
        axis = self.axis(joint)
        X = np.tile(np.eye(4), (len(next(iter(values.values()))), 1, 1))
        if kind in ("floating", "spherical"):
            X[:, :3, :3] = Rotation.from_quat(np.column_stack([values[f"{name}/q{k}"] for k in "xyzw"])).as_matrix()
        if kind in ("floating", "planar"):
            for index, k in enumerate("xyz" if kind == "floating" else "xy"):
                X[:, index, 3] = values[f"{name}/{k}"]
        if kind in ("floating", "spherical"):
            return X
        value = values[f"{name}/angle"] if kind == "planar" else values[name if mimic is None else mimic.get("joint")]
        if mimic is not None:
            value = value * float(mimic.get("multiplier", 1)) + float(mimic.get("offset", 0))
        if kind == "prismatic":
            X[:, :3, 3] = np.outer(value, axis)
        else:
            X[:, :3, :3] = Rotation.from_rotvec(np.outer(value, axis)).as_matrix()
        return X

    @staticmethod
    def _numbers(joint, tag, attribute, default):
        element = joint.find(tag)
        return np.array((default if element is None else element.get(attribute, default)).split(), dtype=float)


def _least_along(ends, distance):
    """Of a convex function on each segment, by golden-section search."""
    low, high = np.zeros(len(ends)), np.ones(len(ends))
    for _ in range(30):
        left, right = shares = low + np.array([[0.382], [0.618]]) * (high - low)
        values = distance(ends[:, 0] + shares[:, :, None] * (ends[:, 1] - ends[:, 0]))
        low, high = np.where(values[0] > values[1], left, low), np.where(values[0] > values[1], high, right)
    return np.minimum(*values)


def _gaps(ends, distance, far):
    """Exact up to `far`, and a lower bound beyond. Inside a box it is negative, but not the depth."""
    key = np.arange(len(ends)) // 16 * 16
    moved = np.sqrt(_dot(ends - ends[key], ends - ends[key]).sum(axis=1))
    spots = distance(ends[::16, 0] + SPOTS[:, None, None] * (ends[::16, 1] - ends[::16, 0]))
    gaps = np.min(spots, axis=0)[key // 16] - np.linalg.norm(ends[0, 1] - ends[0, 0]) / (2 * len(SPOTS)) - moved
    if (near := gaps < far).any():
        gaps[near] = _least_along(ends[near], distance)
    return gaps


def to_box(ends, box, far=np.inf):
    X = xyz_rpy([*box[:3], *(box[6:] or (0, 0, 0))])

    def distance(points):
        beyond = abs((points - X[:3, 3]) @ X[:3, :3]) - np.divide(box[3:6], 2)
        return np.sqrt(_dot(outside := np.maximum(beyond, 0), outside)) + np.minimum(beyond.max(axis=-1), 0)

    return _gaps(ends, distance, far)


def _dot(one, other):
    return np.einsum("...i,...i->...", one, other)


def _to_points(points, start, along):
    off = points - start - (_dot(points - start, along) / (_dot(along, along) + 1e-30)).clip(0, 1)[:, None] * along
    return _dot(off, off)


def to_segments(ends, others, far=np.inf):
    """The least of each end's distance to the other segment, and that of the point where the lines are nearest."""
    others = np.broadcast_to(others, ends.shape)
    apart = 0.5 * (ends[:, 0] + ends[:, 1] - others[:, 0] - others[:, 1])
    gaps = np.sqrt(_dot(apart, apart)) - 0.5 * (math.dist(*ends[0]) + math.dist(*others[0]))
    if (near := gaps < far).any():
        (a, b), (c, d) = ends[near].transpose(1, 0, 2), others[near].transpose(1, 0, 2)
        u, v = b - a, d - c
        across = u * _dot(v, v)[:, None] - v * _dot(u, v)[:, None]
        crossing = a + (_dot(c - a, across) / (_dot(u, across) + 1e-30)).clip(0, 1)[:, None] * u
        squares = [*(_to_points(point, c, v) for point in (a, b, crossing)), _to_points(c, a, u), _to_points(d, a, u)]
        gaps[near] = np.sqrt(np.min(squares, axis=0))
    return gaps
