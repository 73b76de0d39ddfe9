"""Contact, in simulated time and live: guarded moves, pressing, the force limit and the peg. It takes ten minutes."""

import contextlib
import os
import runpy
import tempfile
import threading
import time
from pathlib import Path

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import contact_tasks
import numpy as np
import rclpy
from peer import Peer
from peg_rig import EXAMPLE, PegArm, hole_of
from report import publish
from sensor_msgs.msg import JointState
from support import shifted

import ur5e_ik

SEEDS = range(10)
PEG_TRIALS = range(20)
STIFFNESSES = (1e3, 10e3, 100e3)  # N/m
TABLE = 0.48  # m; 8 mm below the tool
ROBOT = ur5e_ik.Robot.ur5e()


@contextlib.contextmanager
def live_arm(*sim_words):
    """A client of the node on the simulator, and the test's peer."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Peer(Path(folder))) as peer:
        peer.run("sim", *sim_words)
        peer.run("controller", output="stream_controller")
        with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
            peer.until(lambda: arm.status.state == "idle" and arm.status.wrench)
            yield arm, peer


def on_the_table(arm, peer, stiffness, task):
    """What the task returns, and the times and the table's forces meanwhile, by the robot's own joints."""
    arm.stop()
    arm.configure({"max_tool_force": 0.0})
    arm.move_l([*arm.tool_pose[:2, 3], TABLE + 0.005])
    assert peer.set("table", [TABLE, stiffness], "ur5e_sim").successful
    arm.sleep(0.6)
    arm.zero_wrench()
    raw = []
    subscription = peer.node.create_subscription(JointState, "joint_states", raw.append, 5000)
    results = []
    thread = threading.Thread(target=lambda: results.append(task(arm)))
    thread.start()
    peer.until(lambda: not thread.is_alive())
    peer.node.destroy_subscription(subscription)
    order = [raw[0].name.index(name) for name in ROBOT.joint_names]
    heights = ROBOT.fk_batch(np.array([state.position for state in raw])[:, order])[:, 2, 3]
    times = np.array([state.header.stamp.sec + 1e-9 * state.header.stamp.nanosec for state in raw])
    return results[0], times, stiffness * (TABLE - heights).clip(0)


def guarded_move(arm):
    result = arm.move_l([0, 0, -0.04], relative=True, speed=0.01, until_force=10)
    return abs(result.contact[2, 3] - TABLE)


def press(arm):
    arm.set_compliance(force=contact_tasks.DOWNWARD)
    arm.sleep(5.0)


def setpoint_in_the_table(arm):
    arm.configure({"max_tool_force": 30.0})
    start = arm.tool_pose
    began = arm.now()
    while (elapsed := arm.now() - began) < 5.0:
        arm.set_pose(shifted(start, (0, 0, -min(0.02 * elapsed, 0.055))))
        arm.sleep(0.02)


def worst(task, *arguments):
    """The least and the greatest of each of the task's figures."""
    figures = np.array([task(*arguments, seed=seed) for seed in SEEDS])
    return figures.min(axis=0), figures.max(axis=0)


def surface_rows(arm, peer):
    _, (error, peak) = worst(contact_tasks.guarded_move)
    live_error, _, forces = on_the_table(arm, peer, 10e3, guarded_move)
    yield (
        "Guarded move at 10 mm/s until 10 N, on 10 kN/m",
        "Error of the contact, mm",
        f"{1e3 * error:.2f}",
        f"{1e3 * live_error:.2f}",
    )
    yield "", "Peak, N", f"{peak:.0f}", f"{forces.max():.0f}"

    for stiffness in STIFFNESSES:
        _, (settling, error, peak, bounces) = worst(contact_tasks.press, stiffness)
        _, times, forces = on_the_table(arm, peer, stiffness, press)
        live_settling = times[np.flatnonzero(abs(forces - 10) > 1.5)[-1]] - times[np.argmax(forces > 0)]
        live_error = abs(forces[times > times[-1] - 2] - 10).max()
        live_bounces = np.count_nonzero((forces[:-1] > 0) & (forces[1:] == 0))
        yield (
            f"Pressing with 10 N on {stiffness / 1e3:g} kN/m",
            "From the touch to within 1.5 N, s",
            f"{settling:.2f}",
            f"{live_settling:.2f}",
        )
        yield "", "Worst error in the last 2 s, N", f"{error:.1f}", f"{live_error:.1f}"
        yield "", "Peak, N; bounces", f"{peak:.0f}; {bounces:.0f}", f"{forces.max():.0f}; {live_bounces}"

    for stiffness in STIFFNESSES[:2]:
        uphill, downhill = (worst(contact_tasks.wipe, stiffness, slope) for slope in (5.0, -5.0))
        least = min(uphill[0][0], downhill[0][0])
        error = max(uphill[1][1], downhill[1][1])
        yield (
            f"Wiping up and down 5° at 30 mm/s with 10 N, on {stiffness / 1e3:g} kN/m",
            "Least force; rms error, N",
            f"{least:.1f}; {error:.1f}",
            "",
        )

    (_, least, _), (peak, _, most) = worst(contact_tasks.setpoint_in_a_table)
    _, times, forces = on_the_table(arm, peer, 10e3, setpoint_in_the_table)
    held = forces[times > times[np.argmax(forces > 24)] + 1.0]
    yield (
        "A setpoint 50 mm inside 10 kN/m, at 20 mm/s, with a limit of 30 N",
        "Peak, N",
        f"{peak:.0f}",
        f"{forces.max():.0f}",
    )
    yield "", "From a second later, N", f"{least:.0f} to {most:.0f}", f"{held.min():.0f} to {held.max():.0f}"


def guiding_rows():
    _, (_, resting, _) = worst(contact_tasks.let_go)
    _, _, drift = contact_tasks.let_go(idle_seconds=600.0)
    yield "Hand guiding with 20 N, let go", "At rest after, s", f"{resting:.2f}", ""
    yield "", "Drift in 10 minutes, mm; one seed", f"{1e3 * drift:.3f}", ""


def peg_row(name, depths, seconds):
    count = sum(depth >= 0.02 for depth in depths)
    return name, f"{count} of {len(depths)}", f"{np.median(seconds):.0f}", f"{max(seconds):.0f}"


def simulated_pegs():
    arms = [PegArm(seed) for seed in PEG_TRIALS]
    depths = [arm.insert() for arm in arms]
    return peg_row("In simulated time", depths, [arm.now() for arm in arms])


def live_pegs():
    insert = runpy.run_path(EXAMPLE)["insert"]
    depths = []
    seconds = []
    with live_arm("--peg") as (arm, peer):
        for seed in PEG_TRIALS:
            assert peer.set("hole", hole_of(seed).tolist(), "ur5e_sim").successful
            began = time.monotonic()
            try:
                depths.append(insert(arm))
            except ur5e_ik.MoveError as error:
                print(f"trial {seed}: {error}")
                depths.append(0.0)
            seconds.append(time.monotonic() - began)
            arm.configure({"max_tool_force": 0.0})
            arm.move_l([0, 0, 0.03], relative=True)
    return peg_row("Live", depths, seconds)


if __name__ == "__main__":
    rclpy.init()
    with live_arm() as (connected_arm, connected_peer):
        rows = list(surface_rows(connected_arm, connected_peer))
    publish("contact", ("Work", "Figure", "In simulated time", "Live"), [*rows, *guiding_rows()])
    publish("peg", ("Run", "Inserted", "Median, s", "Longest, s"), [simulated_pegs(), live_pegs()])
