"""Drives the ROS-free controller with a seeded, random mix of everything, and then sees that it still works."""

import contextlib
from collections import deque
from functools import partial

import numpy as np
from hands import noisy
from promises import check_history
from support import FIVE, SEVEN, H, expect_a_driver, shifted, step_with

from ur5e_ik import Code, Error
from ur5e_ik.control.gripper import Gripper, Gripping
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.motion.moves import Grip, MoveC, MoveJ, MoveL
from ur5e_ik.planning.jobs import Job, finish
from ur5e_ik.planning.plan_runner import PlanRunner, answer_to
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome
from ur5e_ik.tracking.joint_stream import JointPath

BALL = [0, 0, 0, 0, 0, 0, 0.03]
SEVEN_SHAPES = {f"link{number}": BALL for number in (1, 3, 5, 6)}
SEVEN_SHAPES |= {
    "link2": [0, 0, 0.08, 0, 0, 0.24, 0.04],
    "link4": [0, 0, 0, -0.07, 0, 0.29, 0.035],
    "link7": [*BALL[:5], -0.07, 0.03],
}
FIVE_SHAPES = {
    "link2": [0, 0, 0.03, 0, 0, 0.13, 0.02],
    "link3": [0.03, 0, 0, 0.12, 0, 0, 0.02],
    "link5": [0, 0, 0, 0.06, 0, 0, 0.015],
}
ARMS = {
    "UR5e": {"initial_joints": H.tolist()},
    "seven joints": {"urdf": str(SEVEN), "initial_joints": [0, 0.3, 0, -1.5, 0, 1.8, 0], "link_capsules": SEVEN_SHAPES},
    "five joints": {"urdf": str(FIVE), "initial_joints": [0, 0.2, 0, 0.6, 0], "link_capsules": FIVE_SHAPES},
}
ABSURD = [np.nan, np.inf, -np.inf, 1e308, -1e12, 1e5, 1e-300]


class LatePlanner(PlanRunner):
    """Plans at once, and hands the answer over some ticks later."""

    def __init__(self, rng):
        self.rng, self.waiting = rng, []

    def submit(self, cell, request):
        answer = answer_to(cell, request, repeatable=False)
        assert getattr(answer, "code", None) != Code.PLANNER_FAILED, answer
        self.waiting.append([self.rng.choice([0, 0, 0, 1, 2, 5, 12]), Job(), answer])
        return self.waiting[-1][1]

    def tick(self):
        for entry in self.waiting:
            entry[0] -= 1
            if entry[0] < 0:
                finish(entry[1], entry[2])
        self.waiting = [entry for entry in self.waiting if entry[0] >= 0]


class Never(Gripper, Gripping):
    def start(self, grip):
        return self

    def advance(self):
        return False


class Storm:
    arms = ARMS
    hand = ""  # that the next setpoint is for

    def __init__(self, arm, seed, **parameters):
        self.rng = rng = np.random.default_rng(seed)
        self.spare_rng = np.random.default_rng([seed, 1])  # for what becomes of spare joints
        options = {
            "output": "position_controller" if seed % 3 == 0 else "joint_states",
            "rate": float(rng.choice([50, 50, 50, 20, 125])),
        }
        self.calm = Settings().updated({**self.arms[arm], **options, **parameters}, "the storm")
        self.planner, self.home = LatePlanner(rng), np.array(self.calm.initial_joints)
        self.controller = HostedController.from_workcell(Workcell.from_settings(self.calm), self.planner, Never())
        self.robot, self.history, self.goals = self.controller.robot, [], []
        self.settings = self.calm
        if self.calm.has_robot():
            expect_a_driver(self.controller)
        else:
            self.history.append((self.calm, self.home, None))
        self.lagged = deque([self.home] * (lag := int(rng.integers(1, 1 + 0.1 * self.calm.rate))), maxlen=lag)
        self.fault, self.fault_ticks, self.slider, self.stream = None, 0, 1.0, None

    def run(self, events=40):
        """Returns the number of ticks."""
        kinds = self.kinds_of_event()
        for _ in range(events):
            with contextlib.suppress(Error):
                self.rng.choice(kinds)()
            self.tick(int(self.rng.choice([0, 1, 3, 15, 40, 100])))
        self.recover()
        check_history(self.history)
        return len(self.history)

    def kinds_of_event(self):
        kinds = [self.setpoint] * 5 + [self.goal] * 4 + [self.change_world] * 2
        return [*kinds, self.interrupt, self.change_limits, self.upset_robot]

    def tick(self, count=1):
        controller = self.controller
        for _ in range(count):
            self.planner.tick()
            if self.stream is not None and controller.takes_setpoints:
                with contextlib.suppress(Error):
                    next(self.stream, None)
            if (goal := controller._executor.running) and goal.grip() and self.rng.random() < 0.3:
                controller._executor.end_action(
                    goal, Outcome(Code.SUCCESS if self.rng.random() < 0.8 else Code.GRIPPER_FAULT, "")
                )
            measured = self.lagged[0] if self.calm.has_robot() else None
            command = controller.step().joints if measured is None else step_with(controller, *self.report(measured))
            self.history.append((self.settings, command, measured))
            self.settings = controller._arbiter.workcell.settings  # which a sequence's step may have changed
            is_held = command is None or (self.fault_ticks > 0 and self.fault in ("blocked", "stopped"))
            self.lagged.append(self.lagged[-1] if is_held else command)
            if len(self.history) % 25 == 0:
                assert controller.status.message

    def report(self, measured):
        self.fault_ticks -= 1
        fault = self.fault if self.fault_ticks > 0 else None
        if fault == "absurd" and self.fault_ticks % 3 == 0:
            measured = measured + self.rng.choice(ABSURD[:6])
        joints = None if fault == "lost" else measured
        return RobotState(
            joints,
            program_running=fault != "stopped",
            controller_problem="nobody listens" if fault == "unheard" else None,
            interrupted=fault == "late",
        ), self.slider

    def recover(self):
        """With the world as it began, every goal ends, and a new one and then a setpoint are reached."""
        controller, rate = self.controller, int(self.calm.rate)
        self.fault_ticks, self.slider, self.stream = 0, 1.0, None
        self.restore_settings()
        controller.stop()
        self.until(lambda: controller.takes_setpoints and controller.status.state.name == "IDLE", 10 * rate)
        assert all(goal.outcome is not None for goal in self.goals)
        goal = controller.submit([MoveJ(self.home, speed=3, acceleration=5, plan_around=True, planning_time=20)])
        self.until(lambda: goal.outcome, 60 * rate)
        assert goal.outcome[0] == Code.SUCCESS, goal.outcome
        controller.set_pose(target := shifted(self.robot.fk(self.home), (0.03, 0.02, -0.03)))
        counts = np.s_[:3, 3] if len(self.home) < 6 else np.s_[:]  # with fewer joints, the orientation yields
        self.until(lambda: abs(controller.tool_pose - target)[counts].max() < 1e-4, 2 * rate)

    def restore_settings(self):
        self.controller.reconfigure(self.calm)
        self.settings = self.calm

    def until(self, condition, most):
        for _ in range(0, most, 5):
            self.tick(5)
            if condition():
                return
        raise AssertionError(f"tick {len(self.history)}: frozen, {self.controller.status}")

    def spoilt(self, values):
        values = np.array(values, dtype=float)
        if self.rng.random() < 0.06:
            values.flat[self.rng.integers(values.size)] = self.rng.choice(ABSURD)
        return values

    def commanded_pose(self):
        return self.controller._governor.tool_pose

    def pose(self):
        size = self.rng.choice([0.0, 0.01, 0.1, 0.3, 1.0])
        around = self.commanded_pose() if self.rng.random() < 0.7 else self.robot.fk(self.home)
        pose = shifted(around, self.rng.normal(0, size, 3), self.rng.normal(0, 2 * size, 3))
        pose[:3, 3] = self.spoilt(pose[:3, 3])
        return pose

    def joints(self):
        return self.spoilt(
            self.controller.commanded_joints + self.rng.normal(0, self.rng.choice([0.01, 0.4, 1.5]), len(self.home))
        )

    def setpoint(self):
        rng, arm, pose = self.rng, self.controller, self.pose()
        twist, times = rng.normal(0, rng.choice([0.1, 0.6, 5]), 6), self.spoilt(np.cumsum(rng.uniform(0.01, 0.5, 4)))
        joints, velocities = self.joints(), rng.normal(0, rng.choice([0.1, 2]), len(self.home))
        every, length = rng.choice([1, 1, 2, 5]), rng.integers(1, 80)
        set_pose, set_twist = partial(arm.set_pose, hand=self.hand), partial(arm.set_twist, hand=self.hand)
        self.stream = [
            (set_pose(pose) for _ in range(1)),
            (set_pose(pose[:3, 3]) for _ in range(1)),
            (k % every or set_pose(shifted(pose, twist[:3] * k / 50), age=rng.uniform(0, 0.02)) for k in range(length)),
            (k % every or set_twist(self.spoilt(twist)) for k in range(length)),
            (k % 10 or arm.follow_poses(times, [self.pose() for _ in times], gripper=0.02) for k in range(length)),
            (self.follow_joints(times, [self.joints() for _ in times], rng.normal(0, 0.2)) for _ in range(1)),
            (k % every or arm.set_joints(self.spoilt(joints + velocities * k / 50)) for k in range(length)),
            (k % every or arm.set_joint_velocities(self.spoilt(velocities)) for k in range(length)),
            (k % every or set_pose(noisy(shifted(pose, twist[:3] * k / 50), rng)) for k in range(length)),
        ][rng.integers(9)]

    def follow_joints(self, times, rows, delay):
        self.controller.follow(JointPath(self.controller.workcell, times, rows, None), delay)

    def move(self):
        rng = self.rng
        speed, acceleration, radius = self.spoilt(
            [rng.choice([0, 0.5, 3]), rng.choice([0, 3, 20]), rng.choice([0, 0.05])]
        )
        options = {"speed": speed, "acceleration": acceleration, "blend_radius": radius}
        options |= {
            name: self.spare_rng.random() < 0.15 for name in ("keep_orientation", "free_orientation", "free_spin")
        }
        # Without a limit, which the clock would decide, a hopeless search ends after its first draws.
        search = {"plan_around": rng.random() < 0.4, "max_tilt": 0.5 * (rng.random() < 0.1), "planning_time": 1e-9}
        return [
            lambda: MoveJ(self.joints(), **options, **search),
            lambda: MoveJ(self.pose(), **options, **search),
            lambda: MoveL(self.pose(), **options),
            lambda: MoveC(self.pose()[:3, 3], self.pose(), **options),
            lambda: Grip(0.0, 40.0),
        ][rng.choice(5, p=[0.35, 0.2, 0.3, 0.1, 0.05])]()

    def goal(self):
        moves = [self.move() for _ in range(self.rng.choice([1, 1, 1, 2, 4]))]
        self.goals.append(self.controller.submit(moves, dry_run=self.rng.random() < 0.05))

    def interrupt(self):
        if self.goals and self.rng.random() < 0.6:
            self.goals[-self.rng.integers(1, min(len(self.goals), 2) + 1)].cancel()
        else:
            self.controller.stop()

    def set(self, values):
        settings = self.settings.updated(values, "the storm")
        self.controller.reconfigure(settings)
        self.settings = settings

    def change_limits(self):
        rng, count = self.rng, len(self.home)
        choices = {
            "speed_override": rng.choice([0, 5, 50, 100, 100, 100]),
            "max_joint_speed": rng.uniform(0.3, 4, count),
            "max_joint_step": rng.uniform(0.01, 0.2),
            "max_joint_acceleration": rng.uniform(2, 15, count),
            "max_joint_jerk": rng.uniform(30, 1000),
            "max_tcp_speed": rng.uniform(0.1, 2),
            "twist_timeout": rng.uniform(0.02, 1),
        }
        name = rng.choice([*choices, "speed_override"])
        if self.spare_rng.random() < 0.5:
            self.set({"rest_joints": (self.home + self.spare_rng.normal(0, 1, count)).tolist()})
        self.set({name: self.spoilt(choices[name]).tolist(), "feed_forward": bool(rng.random() < 0.8)})

    def change_world(self):
        rng = self.rng
        place, normal = self.commanded_pose()[:3, 3] + rng.normal(0, 0.25, 3), rng.normal(size=3)
        normal *= np.sign(normal @ (place - (0, 0, 0.3)))
        choices = {
            "keep_out_boxes.box": [*place, *rng.choice([0, 0.02, 0.4], 3), *rng.normal(size=3)],
            "keep_out_spheres.ball": [*place, rng.uniform(0, 0.15)],
            "keep_out_capsules.rod": [*place, *place + 0.3 * normal, 0.01],
            "keep_out_planes.wall": [*normal, -normal @ place],
            "held_objects.rod_in_hand": [0, 0, 0.1, 0.1, 0, 0.15, 0.02],
            "keep_out_margin": rng.choice([0, 0.005, 0.03]),
        }
        name = rng.choice([*choices])
        removes = "." in name and rng.random() < 0.3
        self.set(
            {name: False if removes else self.spoilt(choices[name]).tolist() if "held" not in name else choices[name]}
        )
        if name == "keep_out_planes.wall" and not removes:
            self.set({"whole_body_planes": ["wall"] * (rng.random() < 0.5)})

    def upset_robot(self):
        rng = self.rng
        self.fault = rng.choice(["lost", "late", "absurd", "blocked", "stopped", "unheard", "slider"])
        self.fault_ticks = rng.choice([2, 5, 30])
        self.slider = rng.choice([0.0, 0.3, 1.0, np.nan, 1e9]) if self.fault == "slider" else 1.0
