"""The storm on a robot of two arms: setpoints for both hands at once, moves of one hand, and carries."""

import contextlib
import dataclasses
import itertools

import numpy as np
from storm import SEVEN_SHAPES, Storm
from support import shifted
from two_arm_cell import grip_errors, two_arms, two_sevens

from ur5e_ik import Error
from ur5e_ik.motion.moves import MoveCarry, is_of_one_hand

MAX_SLIP = 5e-4  # m
CARRY_ROWS = 30


class TwoArmStorm(Storm):
    """`carried` counts the ticks on which a carry moved the arms, and `met` those on which one held the other back."""

    arms = {  # noqa: RUF012
        "two UR5es": two_arms() | {"hand_offsets.right": [0, 0, 0.15]},
        "two of seven joints": two_sevens(SEVEN_SHAPES),
    }

    def __init__(self, arm, seed, **parameters):
        super().__init__(arm, seed, **parameters)
        self.hand = "left"
        self.streams = {}
        self.carries = []  # for each tick, the carry that ran, or None
        self.met = 0

    def run(self, events=40):
        ticks = super().run(events)
        self.carried = 0
        commands = [command for _, command, _ in self.history[-len(self.carries) :]]
        for goal, run in itertools.groupby(zip(self.carries, commands, strict=True), lambda tick: tick[0]):
            rows = [command for _, command in run if command is not None]
            if goal is not None and rows:
                self.carried += np.diff(rows, axis=0).any(axis=1).sum()
                assert grip_errors(self.calm, self.robot.joint_names, rows)[0] < MAX_SLIP
        return ticks

    def kinds_of_event(self):
        return [*super().kinds_of_event(), *[self.meet, self.carry] * 2, self.pause_or_resume]

    def tick(self, count=1):
        for _ in range(count):
            super().tick()
            goal = self.controller._executor.running
            self.carries.append(goal if goal is not None and isinstance(goal.moves[0], MoveCarry) else None)
            message = self.controller.status.message if len(self.history) % 5 == 0 else ""
            self.met += "held back by left/" in message or "held back by right/" in message

    def commanded_pose(self):
        return self.robot.fk(self.controller.commanded_joints, f"tcp/{self.hand}")

    def setpoint(self):
        """The other hand's stream goes on."""
        self.hand = str(self.rng.choice(["left", "right"]))
        super().setpoint()
        self.streams[self.hand] = self.stream
        self.stream = self.both_streams()

    def both_streams(self):
        while True:
            for stream in self.streams.values():
                with contextlib.suppress(Error):
                    next(stream, None)
            yield

    def meet(self):
        """Each hand heads for where the other is."""
        left, right = self.controller.hand_poses.values()
        self.stream = None
        self.controller.set_pose(shifted(right, self.rng.normal(0, 0.05, 3)), hand="left")
        self.controller.set_pose(shifted(left, self.rng.normal(0, 0.05, 3)), hand="right")

    def move(self):
        self.hand = str(self.rng.choice(["left", "right"]))
        move = super().move()
        return dataclasses.replace(move, hand=self.hand) if is_of_one_hand(move) else move

    def carry(self):
        """Both hands shift alike, from rest."""
        self.controller.stop()
        self.tick(int(0.8 * self.calm.rate))
        rows = [self.controller.commanded_joints]
        poses = self.controller.workcell.hand_poses(rows[0])
        offset = self.rng.normal(0, 0.12, 3)
        for done in np.linspace(0, 1, CARRY_ROWS)[1:]:
            q = rows[-1].copy()
            for name, hand in self.controller.workcell.hands.items():
                goal = shifted(poses[name], offset * (0.5 - 0.5 * np.cos(np.pi * done)))
                q[hand.joints] = hand.chain.ik(goal, q[hand.joints], 1e-9, restarts=0).q
            rows.append(q)
        self.goals.append(self.controller.submit([MoveCarry(rows, duration=self.rng.choice([0.3, 1.0]))]))
        self.tick(int(0.3 * self.calm.rate))

    def pause_or_resume(self):
        if not self.controller.pause():
            self.controller.resume()

    def change_world(self):
        super().change_world()
        if self.rng.random() < 0.3:
            self.set({"arm_margin": float(self.rng.choice([0, 0.005, 0.03]))})
