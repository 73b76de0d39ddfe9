"""Runs a program on `ur5e_ik sim` as a user does, and watches it from the robot's side."""

import json

import numpy as np
from oracle import Oracle, xyz_rpy
from support import ROOT, UR5E
from ur5e_ik.msg import Status

from ur5e_ik.ros.io_interfaces import io_states_type

PALLET = ROOT / "examples" / "10_pallet.yaml"
CELL = ROOT / "examples" / "10_pallet_cell.yaml"
CUP = xyz_rpy([0, 0, 0.12, 0, 0, 0])
# The top of each carton, worked out from the two files.
SLOTS = [(0.35 + 0.1 * x, 0.14 + 0.08 * y, 0.1 + 0.06 * z) for z in range(2) for y in range(4) for x in range(3)]
PROTECTIVE_STOP = 3


class PalletRun:
    """`releases` has the place of the suction cup, by the robot's own joints, each time that the vacuum goes off."""

    def __init__(self, peer, **parameters):
        self.peer = peer
        self.releases = []
        self._is_holding = False
        self._oracle = Oracle(UR5E.read_text())
        self.simulator = peer.run("sim", "--config", CELL, digital_inputs=0)
        peer.start("--config", CELL, depth=1, **parameters)
        peer.node.create_subscription(io_states_type(), "io_and_status_controller/io_states", self._on_io, 1)
        peer.until(lambda: peer.status.state == Status.IDLE)

    def start(self, *words):
        return self.peer.run(*words, "--json", "--timeout", "20")

    def answer(self, process, seconds=60):
        self.peer.until(lambda: process.poll() is not None, seconds)
        return next(json.loads(line) for line in process.log.read_text().splitlines() if line.startswith("{"))

    def stop_protectively(self):
        """And then unlock and play, as an operator does."""
        peer = self.peer
        peer.set("safety_mode", PROTECTIVE_STOP, "ur5e_sim")
        peer.until(lambda: "protective stop" in peer.status.message)
        peer.wait(0.3)
        peer.set("safety_mode", 1, "ur5e_sim")
        peer.set("paused", False, "ur5e_sim")
        peer.until(lambda: "ready again" in peer.status.message)

    def errors(self):
        """In m, of each carton that has been put down."""
        return np.linalg.norm(np.subtract(self.releases, SLOTS[: len(self.releases)]), axis=1)

    def is_carrying_high(self):
        return self._is_holding and self.peer.tool[2, 3] > 0.25

    def _on_io(self, states):
        is_holding = states.digital_out_states[0].state
        if self._is_holding and not is_holding:
            state = self.peer.states[-1]
            joints = {name: np.array([value]) for name, value in zip(state.name, state.position, strict=True)}
            self.releases.append((self._oracle.frames(joints, "tool0")["tool0"][0] @ CUP)[:3, 3])
        self._is_holding = is_holding
