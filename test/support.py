"""What the tests share: an independent FK, an independent check of the governor's promises, and a test bench."""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ur5e_ik.controller import Controller
from ur5e_ik.motion.cell import Cell
from ur5e_ik.settings import Settings, load_config

ROOT = Path(__file__).resolve().parent.parent
UR5E = ROOT / "urdf" / "ur5e.urdf"
SEVEN = ROOT / "test" / "data" / "seven_joints.urdf"
H = np.array([0.0, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0.0])
DOWN = (math.sqrt(0.5), -math.sqrt(0.5), 0.0, 0.0)


def official(name):
    """A file of Universal Robots' own description, which is not ours to ship."""
    path = ROOT.parent / "shared" / "robots" / name
    if not path.exists():
        pytest.skip(f"Universal Robots' {name} is not beside the checkout")
    return path


def pose(position, quaternion=DOWN):
    X = np.eye(4)
    X[:3, :3], X[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), position
    return X


def xyz_rpy(values):
    return pose(values[:3], Rotation.from_euler("xyz", values[3:]).as_quat())


def shifted(X, offset=(0, 0, 0), turn=(0, 0, 0)):
    moved = X.copy()
    moved[:3, 3] += offset
    moved[:3, :3] = Rotation.from_rotvec(turn).as_matrix() @ X[:3, :3]
    return moved


def distance(A, B):
    return np.linalg.norm(A[..., :3, 3] - B[..., :3, 3], axis=-1)


def angle(A, B):
    return Rotation.from_matrix(A[..., :3, :3] @ np.swapaxes(B[..., :3, :3], -1, -2)).magnitude()


def off_segment(points, start, end):
    along = end - start
    share = np.clip((points - start) @ along / (along @ along), 0, 1)
    return np.linalg.norm(points - start - share[:, None] * along, axis=1)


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

    def frames(self, values, link):
        """The pose in the root of every link down to this one. `values` maps each joint's name to a column."""
        X, found = np.eye(4), {}
        for joint in self.chain(link):
            origin = [*self._numbers(joint, "origin", "xyz", "0 0 0"), *self._numbers(joint, "origin", "rpy", "0 0 0")]
            X = X @ xyz_rpy(origin)
            if joint.get("type") != "fixed":
                X = X @ self._motion(joint, values)
            found[joint.find("child").get("link")] = X
        return found

    def fk(self, names, rows, link="tool0"):
        return self.frames(dict(zip(names, np.atleast_2d(rows).T, strict=True)), link)[link]

    def _motion(self, joint, values):
        name, kind, mimic = joint.get("name"), joint.get("type"), joint.find("mimic")
        axis = self._numbers(joint, "axis", "xyz", "1 0 0")
        axis /= np.linalg.norm(axis)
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


def check_promises(settings, commands):
    """Assert what the governor promises of every command, from the settings and the URDF alone."""
    commands, dt = np.asarray(commands), 1 / settings.rate
    oracle = Oracle(settings.urdf or UR5E)
    moving = [joint for joint in oracle.chain(settings.tip_link) if joint.get("type") != "fixed"]
    lower, upper, speed = (
        np.array([float(joint.find("limit").get(key)) for joint in moving]) for key in ("lower", "upper", "velocity")
    )
    assert np.isfinite(commands).all()
    steps = np.diff(commands, axis=0, prepend=commands[:1])
    speed = speed if settings.max_joint_speed == () else np.minimum(speed, settings.max_joint_speed)
    assert (abs(steps) <= np.minimum(settings.max_joint_step, speed * dt) + 1e-12).all()
    assert (abs(np.diff(steps, axis=0)) <= np.array(settings.max_joint_acceleration) * dt**2 + 1e-12).all()

    values = {joint.get("name"): column for joint, column in zip(moving, commands.T, strict=True)}
    frames, mount = oracle.frames(values, settings.tip_link), xyz_rpy(settings.mount)
    tool = (mount @ frames[settings.tip_link] @ xyz_rpy(settings.tcp_offset))[:, :3, 3]
    assert np.linalg.norm(np.diff(tool, axis=0), axis=1).max(initial=0) <= settings.max_tcp_speed * dt + 1e-12
    points = [tool, *((mount @ frames[joint.find("child").get("link")])[:, :3, 3] for joint in moving)]
    margins = [*(commands - lower).T, *(upper - commands).T]
    for *normal, offset in settings.keep_out_planes.values():
        margins += [-(point @ normal + offset) / np.linalg.norm(normal) for point in points]
    for margin in margins:
        best_so_far = np.minimum(np.maximum.accumulate(margin), 0)
        assert (margin >= best_so_far - 1e-9).all()


class Bench:
    """A controller in simulated time, in which planning takes none."""

    def __init__(self, dispatcher, config=None, **values):
        values = {name: np.asarray(v).tolist() if isinstance(v, np.ndarray | Path) else v for name, v in values.items()}
        values = {name: str(v) if isinstance(v, Path) else v for name, v in values.items()}
        self.settings = (load_config(config) if config else Settings()).updated(values, "the test")
        self.controller = Controller(Cell.from_settings(self.settings), dispatcher)
        self.robot, self.follower = self.controller.cell.robot, self.controller.follower
        self.commands = [self.controller.governor.q]

    @property
    def q(self):
        return self.commands[-1]

    @property
    def tool(self):
        return self.robot.fk(self.q)

    def tools(self, since=0):
        return self.robot.fk_batch(self.commands[since:])

    def speeds(self, since=0):
        return np.linalg.norm(np.diff(self.tools(since)[:, :3, 3], axis=0), axis=1) * self.settings.rate

    def status(self):
        return self.controller.status()

    def set(self, **values):
        self.controller.reconfigure(self.controller.settings.updated(values, "the test"))

    def tick(self, count=1):
        for _ in range(count):
            for job in self.controller.mover.jobs():
                assert job._done.wait(60)
            self.commands.append(self.controller.step())

    def settle(self, most=1500):
        """Until the arm has not moved at all for three ticks."""
        for ticks in range(1, most):
            self.tick()
            if ticks >= 3 and np.ptp(self.commands[-4:], axis=0).max() == 0:
                return
        pytest.fail(f"still moving: {self.status()}")

    def finish(self, goal, most=6000):
        for _ in range(most):
            if goal.outcome is not None:
                return goal.outcome
            self.tick()
        pytest.fail(f"the goal never ended: {self.status()}")

    def move(self, *moves, **options):
        return self.finish(self.controller.start(moves, **options))

    def check(self):
        check_promises(self.settings, self.commands)
