"""What only two arms do: they meet, and they carry something together."""

import itertools

import numpy as np
from support import shifted
from two_arm_cell import grip_errors

from storms.ingredient import Ingredient
from ur5e_ik.motion.moves import MoveCarry

MAX_SLIP = 5e-4  # m
CARRY_ROWS = 30


class TwoHands(Ingredient):
    kinds = ("meeting", "move_carry")
    weight = 3
    hand_counts = (2,)

    def __init__(self, storm, chosen):
        super().__init__(storm, chosen)
        self._carried = []  # for each tick, the carry that ran or None, and the command

    def after_tick(self):
        goal = self.controller._executor.running
        is_carry = goal is not None and isinstance(goal.moves[0], MoveCarry)
        self.storm.effects["carrying ticks"] += is_carry and self.storm.has_moved
        self._carried.append((goal if is_carry else None, self.storm.history[-1].command))

    def see_status(self, status):
        if "held back by left/" in status.message or "held back by right/" in status.message:
            self.storm.count("meeting")

    def check(self):
        """The hands keep their pose to each other for as long as a carry runs, however it ends."""
        for goal, ticks in itertools.groupby(self._carried, lambda tick: tick[0]):
            rows = [command for _, command in ticks if command is not None]
            if goal is not None and rows:
                assert grip_errors(self.storm.calm, self.controller.robot.joint_names, rows)[0] < MAX_SLIP

    def meeting(self):
        """Each hand heads for where the other is."""
        for hand, other in itertools.permutations(self.storm.hands):
            self.controller.set_pose(shifted(self.storm.tool_pose(other), self.rng.normal(0, 0.05, 3)), hand=hand)
        self.storm.wait(self.rng.uniform(0, 2))

    def move_carry(self):
        """Both hands shift alike, from rest."""
        storm = self.storm
        self.controller.stop()
        storm.are_streams_paused = True
        storm.wait(0.8)
        storm.are_streams_paused = False
        rows = [self.controller.commanded_joints]
        poses = self.controller.workcell.hand_poses(rows[0])
        offset = self.rng.normal(0, 0.12, 3)
        for done in np.linspace(0, 1, CARRY_ROWS)[1:]:
            q = rows[-1].copy()
            for name, hand in self.controller.workcell.hands.items():
                goal = shifted(poses[name], offset * (0.5 - 0.5 * np.cos(np.pi * done)))
                q[hand.joints] = hand.chain.ik(goal, q[hand.joints], 1e-9, restarts=0).q
            rows.append(q)
        goal = storm.watch(self.controller.submit([MoveCarry(rows, duration=self.pick([0.3, 1.0]))]), "move_carry")
        storm.wait(self.pick([0.3, 2.0]), goal)
