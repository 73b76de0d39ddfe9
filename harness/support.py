"""What the tests share: poses, and a test bench."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from promises import check_history
from scipy.spatial.transform import Rotation

from ur5e_ik.control.gripper import IdealGripper
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.robot_link import monitor_for
from ur5e_ik.planning.plan_runner import InlinePlanRunner
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config

ROOT = Path(__file__).resolve().parent.parent
UR5E = ROOT / "urdf" / "ur5e.urdf"
SEVEN = ROOT / "harness" / "data" / "seven_joints.urdf"
IIWA = ROOT / "harness" / "data" / "iiwa.urdf"
TORSO_ROBOT = ROOT / "examples" / "14_torso_robot.urdf.xacro"
FIVE = ROOT / "harness" / "data" / "five_joints.urdf"
H = np.array([0.0, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0.0])
DOWN = (math.sqrt(0.5), -math.sqrt(0.5), 0.0, 0.0)


def official(name):
    """A file of Universal Robots' own description, which is not ours to ship."""
    path = ROOT.parent / "shared" / "robots" / name
    if not path.exists():
        pytest.skip(f"Universal Robots' {name} is not beside the checkout")
    return path


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def pose(position, quaternion=DOWN):
    X = np.eye(4)
    X[:3, :3], X[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), position
    return X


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


def assert_derivative(chart, y):
    """A chart's derivative and its domain's gradient match central differences at `y`."""
    slopes = [(chart.joints(y + nudge) - chart.joints(y - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(y))]
    assert chart.derivative(y) == pytest.approx(np.transpose(slopes), abs=1e-4)
    slopes = [(chart.domain(y + nudge)[0] - chart.domain(y - nudge)[0]) / 2e-6 for nudge in 1e-6 * np.eye(len(y))]
    assert chart.domain(y)[1] == pytest.approx(np.transpose(slopes), abs=1e-4)


def settings_in_force(controller):
    """As they were asked for, also while self-collision is not yet checked."""
    return controller._arbiter.workcell.settings


def expect_a_driver(controller):
    """Have a controller wait for a driver's reports, which `step_with` gives it, with no output in between."""
    controller._arbiter.link.watch(monitor_for(controller.workcell, has_driver=True))


def step_with(controller, report, slider=1.0):
    """The command after this report of a driver's, or None if none would be sent."""
    speed_scale = min(slider, 1.0) if slider >= 0 else 0.0
    command = controller._tick(report, speed_scale, speed_scale == 0.0, controller.period)
    return command.joints if controller._arbiter.link.is_sending else None


class Bench:
    """A controller that keeps all its commands, to be checked against the governor's promises."""

    def __init__(self, config=None, plan_runner=None, **values):
        values = {name: np.asarray(v).tolist() if isinstance(v, np.ndarray | Path) else v for name, v in values.items()}
        values = {name: str(v) if isinstance(v, Path) else v for name, v in values.items()}
        self.settings = (load_config(config) if config else Settings()).updated(values, "the test")
        cell = Workcell.from_settings(self.settings)
        self.robot = cell.robot  # with the first tool
        self.output = self._make_output()
        self.controller = HostedController.from_workcell(
            cell, plan_runner or InlinePlanRunner(), IdealGripper(), self.output
        )
        self.commands = [self.controller.commanded_joints]
        self._changes = {0: self.settings}  # by the first command that they held for

    def _make_output(self):
        return None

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
        return self.controller.status

    def set(self, **values):
        self.controller.configure(values)
        self._changes[len(self.commands)] = self.present_settings

    @property
    def present_settings(self):
        return settings_in_force(self.controller)

    def tick(self, count=1):
        for _ in range(count):
            self.commands.append(self.controller.step().joints)
            self._changes[len(self.commands)] = self.present_settings  # which a sequence's step may have changed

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
        return self.finish(self.controller.submit(moves, **options))

    def check(self):
        history = []
        settings = self.settings
        for tick, q in enumerate(self.commands):
            settings = self._changes.get(tick, settings)
            history.append((settings, q, None))
        check_history(history)
