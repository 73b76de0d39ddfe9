"""The loop of a storm: events and ticks, then a recovery that a frozen arm cannot pass, and then the checks."""

import contextlib
from collections import Counter

import numpy as np
from promises import Tick, check_history
from support import settings_in_force, shifted

from storms.arms import ARMS
from storms.hosts import FailingGripper, LatePlanner, PerfectArm
from ur5e_ik import Code, Error
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.planning import MoveJ
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Activity, Reason

RATES = (50, 50, 50, 20, 125, 500)  # Hz
TICKS_BETWEEN_EVENTS = (0, 1, 3, 15, 40, 100)
TICKS_BETWEEN_STATUSES = 25
GUIDING_SECONDS = 5
REACHED = 1e-4  # m, or of a rotation's elements


class Storm:
    """`ingredients` maps the classes of the ingredients to the kinds of event that each is to have.

    Attributes:
        history: A `Tick` for each tick.
        effects: How often each kind of event took effect.
        outcomes: How many goals ended with each code.
        moving_ticks: Those in which the command changed.
        objects: What the checker must know of the world besides the parameters, by name.
        lures: A point on each obstacle, at which poses aim now and then.
    """

    def __init__(self, arm, seed, ingredients, robot=PerfectArm):
        self.rng = np.random.default_rng(seed)
        parameters = ARMS[arm] | robot.parameters | {"rate": float(self.rng.choice(RATES))}
        for ingredient in ingredients:
            parameters |= ingredient.parameters
        cell = Workcell.from_settings(Settings().updated(parameters, "the storm"))
        self.calm = cell.settings
        self.rate = int(self.calm.rate)
        self.home = np.array(self.calm.initial_joints)
        self._planner = LatePlanner(self.rng)
        self.controller = HostedController.from_workcell(cell, self._planner, FailingGripper(self.rng))
        self.hands = self.controller.hand_names or [""]
        self.history = []
        self.effects = Counter()
        self.outcomes = Counter()
        self.moving_ticks = 0
        self.has_moved = False  # in the last tick
        self.objects = {}
        self.lures = {}
        self.upsets = []  # the events of ingredients by which a goal can be broken off
        self.are_streams_paused = False
        self.was_pushed = False
        self.goals = []  # their handles
        self._objects = ()
        self._open_goals = []  # each handle, with what to call when it has succeeded
        self._ended_goals = []  # each handle, with its outcome
        self.robot = robot(self)
        self._ingredients = [ingredient(self, kinds) for ingredient, kinds in ingredients.items()]

    def run(self, events=40):
        """Returns the number of ticks."""
        weighted = [ingredient for ingredient in self._ingredients for _ in range(ingredient.weight)]
        for _ in range(events):
            with contextlib.suppress(Error):
                weighted[self.rng.integers(len(weighted))].event()
            self.tick(self.rng.choice(TICKS_BETWEEN_EVENTS))
        self._recover()
        self._check()
        return len(self.history)

    @property
    def settings(self):
        return settings_in_force(self.controller)

    def set(self, values):
        self.controller.reconfigure(self.settings.updated(values, "the storm"))

    def set_object(self, name, shape):
        """Tell the checker of an object that the controller has been given, or with None that it has gone."""
        self.objects.pop(name, None)
        if shape is not None:
            self.objects[name] = shape
        self._objects = tuple(self.objects.values())

    def tool_pose(self, hand="", q=None):
        """At these joints, or as last commanded."""
        joints = self.controller.commanded_joints if q is None else q
        return self.controller.robot.fk(joints, f"tcp/{hand}") if hand else self.controller.robot.fk(joints)

    def count(self, *kinds):
        self.effects.update(kinds)

    def watch(self, handle, *kinds):
        """Hold a goal to ending exactly once. These kinds of event have taken effect if it succeeds."""
        self.goals.append(handle)
        self._open_goals.append((handle, kinds))
        return handle

    def wait(self, seconds, goal=None):
        """For so long, or until the goal has ended."""
        for _ in range(round(seconds * self.rate)):
            if goal is not None and goal.outcome is not None:
                return
            self.tick()

    def tick(self, count=1):
        for _ in range(count):
            self._planner.tick()
            for ingredient in self._ingredients:
                ingredient.before_tick()
            settings = self.settings  # before the step, in which a program may change them
            command, measured = self.robot.step()
            last = self.history[-1].command if self.history else None
            self.has_moved = command is not None and last is not None and command.tobytes() != last.tobytes()
            self.moving_ticks += self.has_moved
            self.history.append(Tick(settings, command, measured, self._objects))
            for ingredient in self._ingredients:
                ingredient.after_tick()
            if self._open_goals:
                self._note_ended_goals()
            if len(self.history) % TICKS_BETWEEN_STATUSES == 0:
                status = self.controller.status
                assert status.message
                for ingredient in self._ingredients:
                    ingredient.see_status(status)

    def distinct_commands(self):
        """The commands so far as rows, without those that repeat the last, and the postures half way between them."""
        rows = np.array([tick.command for tick in self.history])
        rows = rows[np.r_[True, np.diff(rows, axis=0).any(axis=1)]]
        return rows, (rows[1:] + rows[:-1]) / 2

    def until(self, condition, seconds):
        for _ in range(seconds * self.rate):
            self.tick()
            if condition():
                return
        raise AssertionError(f"tick {len(self.history)}: frozen, {self.controller.status}")

    def _note_ended_goals(self):
        for entry in [entry for entry in self._open_goals if entry[0].outcome is not None]:
            handle, kinds = entry
            assert handle.outcome.message
            self._open_goals.remove(entry)
            self._ended_goals.append((handle, handle.outcome))
            self.outcomes[handle.outcome.code] += 1
            if handle.outcome.code == Code.SUCCESS:
                self.count(*kinds)

    def _recover(self):
        """With the world as it began, every goal ends, and a new one and then a setpoint are reached."""
        controller = self.controller
        self.robot.calm_down()
        for ingredient in self._ingredients:
            ingredient.calm_down()
        controller.stop()
        self.until(lambda: controller.trajectory is None and not self.has_moved, 100)  # a tool changes only at rest
        controller.reconfigure(self.calm)
        controller.stop()
        self.until(self._is_ready, 10)
        if self.was_pushed and controller.status.reason == Reason.BAD_INPUT:  # for a while, it comes before the others
            self.until(lambda: controller.status.reason != Reason.BAD_INPUT, 10)
        if self.was_pushed and controller.status.reason in (Reason.KEEP_OUT, Reason.JOINT_LIMIT):
            self.robot.guide_to(
                self.home, GUIDING_SECONDS * self.rate
            )  # a hand has put it there, and no plan need lead out
            self.wait(GUIDING_SECONDS)
            self.until(self._is_ready, 10)
        assert not self._open_goals, f"a goal has not ended: {self._open_goals}"

        goal = controller.submit([MoveJ(self.home, speed=3, acceleration=5, plan_around=True, planning_time=20)])
        self.until(goal.done, 60)
        assert goal.outcome.code == Code.SUCCESS, f"the arm does not get home: {goal.outcome.message}"
        target = shifted(controller.robot.fk(self.home), (0.03, 0.02, -0.03))
        controller.set_pose(target)
        counts = np.s_[:3, 3] if len(self.home) < 6 else np.s_[:]  # with fewer joints, the orientation yields
        self.until(lambda: abs(controller.tool_pose - target)[counts].max() < REACHED, 2)

    def _is_ready(self):
        return self.controller.takes_setpoints and self.controller.status.state == Activity.IDLE

    def _check(self):
        check_history(self.history)
        for handle, outcome in self._ended_goals:
            assert handle.outcome == outcome, f"a goal has ended twice: {outcome}, and then {handle.outcome}"
        for ingredient in self._ingredients:
            ingredient.check()
