"""The tasks by which contact is judged, each on a `ContactRig` and with default gains."""

import math

import numpy as np
from contact_rig import SUBSTEP, ContactRig
from support import shifted

DOWNWARD = [0, 0, -10, 0, 0, 0]


def ready_rig(**options):
    rig = ContactRig(**options)
    rig.run(0.5)
    return rig


def guarded_move(stiffness=10e3, **options):
    """At 10 mm/s until 10 N. Returns the error of the contact in m, and the peak force."""
    rig = ready_rig(**options)
    rig.wall_below(0.01 + 1e-4 * options.get("seed", 0) % 1e-3, stiffness)
    result = rig.finish(rig.arm.move_l([0, 0, -0.04], relative=True, speed=0.01, until_force=10, wait=False))
    rig.run(0.2)
    return abs(result.contact[2, 3] - rig.wall.point[2]), max(rig.pushes)


def press(stiffness, normal=(0, 0, 1), **options):
    """With 10 N, from 5 mm away. Returns the seconds from the touch until it stays within 1.5 N, the worst error of
    the last 2 s, the peak force, and how often it lost contact."""
    rig = ready_rig(**options)
    rig.wall_below(0.005, stiffness, normal=normal)
    rig.arm.set_compliance(force=DOWNWARD)
    forces = rig.run(5.0) * rig.wall.normal[2]
    touch = np.argmax(forces > 0)
    settled = np.flatnonzero(abs(forces - 10) > 1.5)[-1]
    bounces = np.count_nonzero((forces[:-1] > 0) & (forces[1:] == 0))
    return (settled - touch) * SUBSTEP, abs(forces[-round(2 / SUBSTEP) :] - 10).max(), forces.max(), bounces


def wipe(stiffness, slope=5.0, friction=0.0, **options):
    """150 mm at 30 mm/s with 10 N, up a `slope` in degrees. Returns the least force, and the rms error."""
    rig = ready_rig(**options)
    angle = math.radians(slope)
    rig.wall_below(0.002, stiffness, normal=(0, math.sin(angle), math.cos(angle)), friction=friction)
    rig.arm.set_compliance(force=DOWNWARD)
    rig.run(2.5)
    first = len(rig.pushes)
    rig.finish(rig.arm.move_l([0, -0.15, 0], relative=True, speed=0.03, wait=False))
    forces = np.array(rig.pushes[first:])
    return forces.min(), np.sqrt(np.mean((forces - 10) ** 2))


def setpoint_in_a_table(stiffness=10e3, friction=0.0, **options):
    """50 mm in at 20 mm/s, under a limit of 30 N. Returns the peak force, and the least and most from 1 s later."""
    rig = ready_rig(max_tool_force=30, **options)
    rig.wall_below(0.01, stiffness, friction=friction)
    start = rig.arm.tool_pose
    forces = rig.run(6.0, lambda time: rig.arm.set_pose(shifted(start, (0, 0, -min(0.02 * time, 0.06)))))
    held = forces[np.argmax(forces > 30) + round(1.0 / SUBSTEP) :]
    return forces.max(), held.min(), held.max()


def let_go(idle_seconds=5.0, **options):
    """A hand pulls with 20 N for 1 s. Returns how far that took the tool, the seconds until it rests, and its drift."""
    rig = ready_rig(**options)
    rig.arm.set_compliance(stiffness=[0] * 6)
    rig.hand = np.array([0, -20.0, 0, 0, 0, 0])
    rig.run(1.0)
    rig.hand = np.zeros(6)
    first = len(rig.positions)
    rig.run(idle_seconds)
    positions = np.array(rig.positions[first - 1 :])
    moving = np.flatnonzero(np.linalg.norm(np.diff(positions, axis=0), axis=1) > 1e-4 * SUBSTEP)
    drift = np.linalg.norm(positions[-1] - positions[round(0.5 / SUBSTEP)])
    return np.linalg.norm(positions[0] - rig.start), moving[-1] * SUBSTEP, drift
