"""What recording costs a control loop: a Controller's step, and the live node's tick."""

import contextlib
import tempfile
import time
from pathlib import Path

import numpy as np
from node import cpu_seconds, stamps, timing
from peer import Peer
from report import publish
from support import shifted

import ur5e_ik
from ur5e_ik.ros.process import ros_running

SECONDS = 10.0
FPS = 25
RADIUS = 0.1  # m, of the circle that is streamed
# Smooth, as a scene is, and with a sensor's noise, which is most of an encoder's work.
_SCENE = np.indices((480, 640, 3)).sum(axis=0) // 6
IMAGES = [(_SCENE + np.random.default_rng(k).integers(0, 8, _SCENE.shape)).astype(np.uint8) for k in range(7)]
CASES = {"Not recording": None, "Recording": 0, "With a 640 x 480 camera": 1}


def on_circle(start, seconds):
    return shifted(start, (RADIUS * (np.cos(seconds) - 1), RADIUS * np.sin(seconds), 0))


def recording(arm, folder, camera_count):
    if camera_count is None:
        return contextlib.nullcontext()
    cameras = {"top": lambda: IMAGES[round(FPS * arm.now()) % len(IMAGES)]} if camera_count else {}
    return arm.record(folder, fps=FPS, cameras=cameras)


def offline(folder, camera_count):
    """Each step's seconds in a loop that keeps real time, and the seconds of the save."""
    arm = ur5e_ik.Controller()
    start = arm.tool_pose
    steps = []
    with recording(arm, folder, camera_count):
        while arm.now() < SECONDS:
            arm.set_pose(on_circle(start, arm.now()))
            steps.append(arm.step().compute_time)
            time.sleep(arm.period)
        ended = time.perf_counter()
    return np.array(steps), time.perf_counter() - ended


def live(peer, folder, camera_count):
    """The node's share of a core, and the times of its ticks."""
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm, recording(arm, folder, camera_count):
        start = arm.tool_pose
        peer.catch_up()
        peer.poses.clear()
        cpu_before = cpu_seconds(peer.process.pid)
        began = time.monotonic()
        while (elapsed := time.monotonic() - began) < SECONDS:
            arm.set_pose(on_circle(start, 2 * np.pi * elapsed / SECONDS))
            peer.wait(0.02)
        return (cpu_seconds(peer.process.pid) - cpu_before) / SECONDS, stamps(peer.poses)


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as name, ros_running([]), contextlib.closing(Peer(Path(name))) as peer:
        measured = [offline(Path(name) / f"offline{count}", count) for count in CASES.values()]
        peer.start()
        for (case, count), (steps, save_seconds) in zip(CASES.items(), measured, strict=True):
            cpu, ticks = live(peer, Path(name) / f"live{count}", count)
            step_columns = [f"{1e6 * np.percentile(steps, share):.0f}" for share in (50, 99)]
            save = "" if count is None else f"{1000 * save_seconds:.0f}"
            rows.append((case, *step_columns, save, f"{100 * cpu:.1f}", *timing(ticks)))
    header = ("", "Step, median µs", "p99", "`save()`, ms", "Node's CPU, %", "Ticks over 30 ms", "Jitter p99, ms")
    publish("episodes", header, rows)
