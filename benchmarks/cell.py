"""The pallet of the examples on `ur5e_ik sim`, in real time and through the command line. It takes five minutes."""

import contextlib
import os
import tempfile
from pathlib import Path

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import rclpy
from pallet_run import CELL, PALLET, SLOTS, PalletRun
from peer import Peer
from report import publish

MAX_SECONDS = 200


def stack(is_stopped):
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Peer(Path(folder))) as peer:
        run = PalletRun(peer)
        foretold = run.answer(peer.run("check", PALLET, "--config", CELL, "--json"))["duration"]
        process = run.start("run", PALLET)
        if is_stopped:
            peer.until(lambda: len(run.releases) == len(SLOTS) // 2 and run.is_carrying_high(), MAX_SECONDS)
            run.stop_protectively()
            assert "protective stop" in run.answer(process)["message"]
            process = run.start("resume")
        answer = run.answer(process, MAX_SECONDS)
        assert answer["ok"], answer
        return (
            "With a protective stop and a resume" if is_stopped else "Undisturbed",
            f"{len(run.releases)} of {len(SLOTS)}",
            f"{1000 * run.errors().max():.3f}",
            f"{foretold:.1f}",
            f"{answer['duration']:.1f}",
            f"{100 * (foretold / answer['duration'] - 1):+.1f}",
        )


if __name__ == "__main__":
    rclpy.init()
    header = ("Run", "Cartons placed", "Worst error, mm", "Foretold, s", "Took, s", "Error of that, %")
    publish("cell", header, [stack(is_stopped=False), stack(is_stopped=True)])
