"""Process paths and chains of short blended moves: their speed, their accuracy and their planning time."""

import time

import arms
import numpy as np
from oracle import Oracle
from process_paths import cruise_speeds, divided, ellipse, off_ellipse
from report import publish
from rig import Rig
from support import Bench, shifted

from ur5e_ik import Code
from ur5e_ik.motion.moves import MovePath
from ur5e_ik.planning import MoveL, State
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.sim.controllers import PERIOD

SPEED = 0.2  # m/s


def as_path(start, points):
    return [MovePath(points, speed=SPEED)]


def as_chain(radius):
    def moves(start, points):
        return [MoveL(shifted(start, point - start[:3, 3]), speed=SPEED, blend_radius=radius) for point in points[1:]]

    return moves


def planning_time(bench, moves):
    times = []
    for _ in range(5):
        began = time.process_time()
        plan(bench.controller.workcell, State(bench.q), moves)
        times.append(time.process_time() - began)
    return np.median(times)


def around_the_ellipse(title, bench, make_moves, count=200):
    bench.tick(10)
    start = bench.robot.fk(bench.q)
    moves = make_moves(start, ellipse(start[:3, 3], count))
    seconds = planning_time(bench, moves)
    assert bench.move(*moves)[0] == Code.SUCCESS
    rows, period = (bench.hardware, PERIOD) if isinstance(bench, Rig) else (bench.commands, 1 / bench.settings.rate)
    cell = bench.controller.workcell
    flange = next(parent for parent, child, _ in cell.added_frames() if child == cell.multibody.tip_link)
    positions = Oracle(cell.urdf()).fk(bench.robot.joint_names, np.array(rows), flange)[:, :3, 3]
    speeds = 1000 * cruise_speeds(positions, period)
    off = 1000 * off_ellipse(positions, start[:3, 3]).max()
    return title, f"{speeds.min():.1f} to {speeds.max():.1f}", f"{off:.3f}", f"{1000 * seconds:.0f}"


def along_a_line(radius):
    bench = Bench()
    ends = bench.tool[:3, 3] + np.array([(0, 0, 0), (0, -0.4, 0)])
    one, many = (
        plan(bench.controller.workcell, State(bench.q), as_chain(radius)(bench.tool, points)).duration
        for points in (ends, divided(ends, 200))
    )
    return f"{1000 * radius:g}", f"{many / one:.3f}"


if __name__ == "__main__":
    rows = [
        around_the_ellipse("`move_path`", Bench(), as_path),
        around_the_ellipse("with 10,000 points", Bench(), as_path, 10_000),
        around_the_ellipse("on seven joints", Bench(**arms.SEVEN_JOINTS), as_path),
    ]
    for kind in ("stream", "trajectory", "position"):
        rows.append(around_the_ellipse(f"behind the {kind} controller", Rig(kind), as_path))
    for radius in (0.005, 0.002, 0.0015, 0.001):
        rows.append(around_the_ellipse(f"MoveLs, blend radius {1000 * radius:g} mm", Bench(), as_chain(radius)))
    publish("process paths", ("The ellipse by", "Speed, mm/s", "Off it, mm", "Planning, ms"), rows)
    publish("collinear", ("Blend radius, mm", "Duration over one MoveL's"), map(along_a_line, (0.0002, 0.001, 0.005)))
