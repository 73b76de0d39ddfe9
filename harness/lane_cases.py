"""Small workcells with every kind of shape and joint, in which to hold the checks in lanes to the exact ones."""

import functools

import numpy as np
from surfaces import bin_triangles, sheet

from ur5e_ik import Robot
from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.scene.obstacles import Box, Capsule, Cloud, Cylinder, Mesh, Plane, Sphere
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import World
from ur5e_ik.settings import Settings

# A boom that slides out of a turret on a rail, with a mimic joint, and a second branch that it can hit.
CRANE = """<robot name="crane">
<link name="base"/><link name="cart"/><link name="turret"/><link name="boom"/><link name="jib"/><link name="hand"/>
<link name="mast"/><link name="flap"/>
<joint name="rail" type="prismatic"><parent link="base"/><child link="cart"/><origin xyz="{x} 0 0"/><axis xyz="0 1 0"/>
  <limit lower="-0.4" upper="0.4" velocity="1" effort="1"/></joint>
<joint name="slew" type="continuous"><parent link="cart"/><child link="turret"/><origin xyz="0 0 0.3" rpy="0.3 0 0"/>
  <axis xyz="0 0 1"/></joint>
<joint name="reach" type="prismatic"><parent link="turret"/><child link="boom"/><axis xyz="1 0 0.2"/>
  <limit lower="0" upper="0.5" velocity="1" effort="1"/></joint>
<joint name="luff" type="revolute"><parent link="boom"/><child link="jib"/><origin xyz="0.2 0 0"/><axis xyz="0 1 1"/>
  <limit lower="-2" upper="2" velocity="1" effort="1"/></joint>
<joint name="wrist" type="revolute"><parent link="jib"/><child link="hand"/><origin xyz="0.25 0 0"/><axis xyz="0 0 -1"/>
  <limit lower="-4" upper="4" velocity="1" effort="1"/><mimic joint="luff" multiplier="-1.5" offset="0.2"/></joint>
<joint name="swing" type="revolute"><parent link="cart"/><child link="mast"/><origin xyz="-0.5 0 0"/><axis xyz="1 0 0"/>
  <limit lower="-1" upper="1" velocity="1" effort="1"/></joint>
<joint name="fold" type="revolute"><parent link="mast"/><child link="flap"/><origin xyz="0 0 0.4"/><axis xyz="0 1 0"/>
  <limit lower="-3" upper="3" velocity="1" effort="1"/></joint>
</robot>"""
CRANE_SHAPES = {
    "boom": [0, 0, 0, 0.2, 0, 0, 0.03],
    "jib": [0.05, 0, 0, 0.25, 0, 0, 0.002],
    "hand": [[0.1, 0, 0, 0.1, 0, 0, 0.02], [0, -0.1, 0, 0, 0.1, 0, 0.004]],
    "mast": [0, 0, 0, 0, 0, 0.4, 0.01],
    "flap": [0, 0, 0, 0, 0, 0.3, 0.003],
}
CARTON = {"carton": [0, 0, 0.12, 0.3, 0.2, 0.1, 0.2, 0, 0.4]}
FAR = 9.0  # m from the origin, where single precision is coarse

# The robot, its parameters, and where it stands along x.
ARMS = {
    "ur5e": (Robot.ur5e, {}, 0.0),
    "carton": (Robot.ur5e, {"held_boxes": CARTON}, 0.0),
    "crane": (lambda: Robot.from_urdf(CRANE.format(x=0), "base", None), {"link_capsules": CRANE_SHAPES}, 0.0),
    "far": (lambda: Robot.from_urdf(CRANE.format(x=FAR), "base", None), {"link_capsules": CRANE_SHAPES}, FAR),
}
KINDS = ("nothing", "planes", "boxes", "spheres", "capsules", "cylinders", "meshes", "cloud")


def _obstacles(kind, rng, x):
    """Some are thin, so that a check by samples alone would pass through them."""
    if kind == "planes":
        return [Plane("floor", (0.1, 0.0, -1.0, -0.1 - 0.1 * x)), Plane("wall", (0.0, 2.0, 0.3, -1.2))]
    if kind == "cloud":
        points = np.vstack([rng.normal((0.5, 0.3, 0.4), 0.04, (200, 3)), rng.uniform(-0.9, 0.9, (12, 3))])
        return [Cloud("cloud", (0.004,), ObbTree((points + np.array([x, 0, 0]))[:, None]))]
    obstacles = []
    for index in range(0 if kind == "nothing" else 5):
        heading = rng.uniform(-np.pi, np.pi)
        centre = np.array([x + 0.6 * np.cos(heading), 0.6 * np.sin(heading), rng.uniform(0, 0.8)])
        turn = rng.uniform(-3, 3, 3)
        size = rng.uniform(0.05, 0.3, 3) * (1, 1, index % 2)
        if kind == "boxes":
            obstacles.append(Box(str(index), (*centre, *size, *turn)))
        elif kind == "spheres":
            obstacles.append(Sphere(str(index), (*centre, 0.5 * size[2])))
        elif kind == "capsules":
            obstacles.append(Capsule(str(index), (*centre, *(centre + 0.1 * turn), 0.2 * size[2])))
        elif kind == "cylinders":
            obstacles.append(Cylinder(str(index), (*centre, *turn, 0.5 * size[0], size[2] + 0.001)))
        else:
            sliver = sheet(np.zeros(3), np.array([0.3, 0, 0]), np.array([0.2, 1e-7, 0]))
            triangles = bin_triangles((0, 0, 0), size[0], size[1], 3) if index else sliver
            obstacles.append(Mesh(str(index), (*centre, *turn), ObbTree(triangles)))
    return obstacles


@functools.cache
def _bare(arm):
    make, parameters, _ = ARMS[arm]
    values = {"keep_out_margin": 0.002, **parameters}
    return Workcell(make(), Settings(keep_out_planes={}).updated(values, "the test"))


def workcell(arm, kind, seed=0):
    """One of ARMS among obstacles of one of KINDS."""
    bare = _bare(arm)
    settings = bare.settings.updated({"whole_body_planes": ["wall"]} if kind == "planes" else {}, "the test")
    return Workcell(bare.robot, settings, World(_obstacles(kind, np.random.default_rng(seed), ARMS[arm][2])), bare)


def random_joints(cell, rng, count):
    return rng.uniform(
        np.maximum(cell.robot.lower, -4), np.minimum(cell.robot.upper, 4), (count, len(cell.robot.lower))
    )


def clearance(cell, q):
    """By the exact check, in m beyond the margins."""
    return cell.query.pair_distances(q).min()


def boundary(is_clear, clear, blocked, steps):
    """By bisection: the joints on either side of a place between these two where `is_clear` changes."""
    for _ in range(steps):
        middle = 0.5 * (clear + blocked)
        if is_clear(middle):
            clear = middle
        else:
            blocked = middle
    return clear, blocked
