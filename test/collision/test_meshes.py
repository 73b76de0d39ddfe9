"""Meshes, clouds, cylinders and the arm's own boxes: distances against oracles, and gradients against differences."""

import itertools
import pickle

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from support import H
from surfaces import distance_to_triangles, least_along, sheet

from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.collision.shapes import BOX_ROUNDING
from ur5e_ik.scene.obstacles import Box, Capsule, Cloud, Cylinder, Mesh, Plane
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

ROD = np.array([[0.05, 0.0, 0.3], [-0.1, 0.1, 0.45]])
ROD_RADIUS = 0.01
CARTON = (0.0, 0.02, 0.35, 0.2, 0.12, 0.1, 0.3, -0.2, 0.5)
HELD = {"rod": {"held_objects.it": [*ROD.ravel(), ROD_RADIUS]}, "carton": {"held_boxes.it": CARTON}}


def cell_holding(held, obstacle):
    """In which the only pair that counts is what is held, with the obstacle."""
    values = {**HELD[held], "keep_out_planes.floor": False, "self_collision": False, "keep_out_margin": 0.0}
    cell = Workcell.from_settings(Settings().updated(values, "the test"))
    cell = cell.with_world(cell.world.changed([obstacle]))
    links = [part.name for part in cell.keep_outs.arm.parts if part.name != "it"]
    others = {"allowed_contacts": {obstacle.name: tuple(links)}, "whole_body_planes": (obstacle.name,)}
    return Workcell(cell.robot, Settings(**{**vars(cell.settings), **others}), cell.world)


def clearance(cell, q):
    return cell.query.pair_distances(q).min()


def placed(values):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", values[3:6]).as_matrix()
    pose[:3, 3] = values[:3]
    return pose


def moved(pose, points):
    return points @ pose[:3, :3].T + pose[:3, 3]


def near_the_tool(rng, spread=0.12):
    return (*rng.normal((0.49, 0.13, 0.13), spread), *rng.uniform(-3, 3, 3))


def crumpled(rng):
    """An open, concave surface, with a sliver and a triangle of no size among its own."""
    wavy = sheet([-0.2, -0.2, 0], [0.4, 0, 0], [0, 0.4, 0], 6, lambda u, v: 0.06 * np.sin(7 * u) * np.cos(5 * v))
    return np.concatenate([wavy, [np.outer([0, 1, 2], [0.1, 0, 0.05])], [np.tile(rng.normal(0, 0.1, 3), (3, 1))]])


def test_a_capsule_has_its_exact_distance_from_a_mesh(arm):
    rng = np.random.default_rng(0)
    counts = {"clear": 0, "pierced": 0}
    for _ in range(40):
        triangles, values = crumpled(rng), near_the_tool(rng)
        in_world = moved(placed(values), triangles)
        expected = least_along(lambda p, t=in_world: distance_to_triangles(p, t), *moved(arm.fk(H), ROD))
        measured = clearance(cell_holding("rod", Mesh("m", values, ObbTree(triangles))), H) + ROD_RADIUS
        if expected > 1e-6:
            assert measured == pytest.approx(expected, abs=1e-8)
        else:
            assert measured <= 0.0
        counts["clear" if expected > 1e-6 else "pierced"] += 1
    assert min(counts.values()) >= 3


@pytest.mark.parametrize("count", [1, 16, 17, 5000])
def test_a_capsule_has_its_exact_distance_from_a_cloud(arm, count):
    rng = np.random.default_rng(count)
    points = rng.normal((0.5, 0.1, 0.0), (0.3, 0.3, 0.01), (count, 3)).round(2)  # many coincide
    cell = cell_holding("rod", Cloud("c", (0.004,), ObbTree(points[:, None])))
    for q in H + rng.normal(0, 0.3, (30, 6)):
        start, end = moved(arm.fk(q), ROD)
        shares = np.clip((points - start) @ (end - start) / np.sum((end - start) ** 2), 0, 1)
        expected = np.linalg.norm(start + shares[:, None] * (end - start) - points, axis=1).min()
        assert clearance(cell, q) == pytest.approx(expected - 0.004 - ROD_RADIUS, abs=1e-12)


def test_a_capsule_has_its_exact_distance_from_a_cylinder(arm):
    rng = np.random.default_rng(0)
    for _ in range(60):
        values, (radius, length) = near_the_tool(rng), rng.uniform(0.02, 0.3, 2)

        def signed(points, radius=radius, length=length):
            beyond = np.column_stack([np.hypot(*points[:, :2].T) - radius, np.abs(points[:, 2]) - length / 2])
            return np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)

        expected = least_along(signed, *moved(np.linalg.solve(placed(values), arm.fk(H)), ROD))
        measured = clearance(cell_holding("rod", Cylinder("c", (*values, radius, length))), H)
        assert measured == pytest.approx(expected - ROD_RADIUS, abs=1e-8)


def corners_of(centre_and_angles, size):
    return moved(placed(centre_and_angles), np.array(list(itertools.product([-0.5, 0.5], repeat=3))) * size)


def distance_between_hulls(one, other):
    """By a quadratic program over the weights of their corners."""
    points = np.vstack([one, -other])
    sums = np.array([np.arange(len(points)) < len(one), np.arange(len(points)) >= len(one)], float)
    result = minimize(
        lambda w: (np.sum((w @ points) ** 2), 2 * points @ (w @ points)),
        sums.T @ (1 / sums.sum(axis=1)),
        jac=True,
        bounds=[(0, 1)] * len(points),
        constraints={"type": "eq", "fun": lambda w: sums @ w - 1, "jac": lambda _: sums},
        tol=1e-16,
        options={"maxiter": 500},
    )
    return np.sqrt(result.fun)


def convex_obstacle(kind, rng):
    """An obstacle, and the corners of its hull."""
    values = near_the_tool(rng, 0.17)
    if kind == "box":
        size = rng.uniform(0.005, 0.3, 3)
        return Box("o", (*values[:3], *size, *values[3:])), corners_of(values, size)
    if kind == "cylinder":
        angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
        rims = np.array([[0.02 * np.cos(a), 0.02 * np.sin(a), z] for a in angles for z in (-0.1, 0.1)])
        return Cylinder("o", (*values, 0.02, 0.2)), moved(placed(values), rims)
    corners = values[:3] + rng.normal(0, 0.1, ({"point": 1, "rod": 2, "triangle": 3}[kind], 3))
    if kind == "rod":
        return Capsule("o", (*corners.ravel(), 0.0)), corners
    return Mesh("o", (0.0,) * 6, ObbTree(corners[None])), corners


@pytest.mark.parametrize("kind", ["box", "rod", "point", "triangle", "cylinder"])
def test_a_held_box_has_its_exact_distance(arm, kind):
    rng = np.random.default_rng(0)
    carton = moved(arm.fk(H), corners_of((*CARTON[:3], *CARTON[6:]), CARTON[3:6]))
    for _ in range(3 if kind == "cylinder" else 20):
        obstacle, corners = convex_obstacle(kind, rng)
        measured = clearance(cell_holding("carton", obstacle), H) + BOX_ROUNDING
        assert max(measured, 0.0) == pytest.approx(distance_between_hulls(carton, corners), abs=1e-4)


def test_a_rod_through_two_faces_of_a_held_box_is_a_collision(arm):
    ends = moved(arm.fk(H) @ placed((*CARTON[:3], *CARTON[6:])), np.array([[-0.3, 0, 0], [0.3, 0, 0], [0.3, 1e-3, 0]]))
    assert clearance(cell_holding("carton", Mesh("m", (0.0,) * 6, ObbTree(ends[None]))), H) < -0.04


def test_a_held_box_is_kept_from_the_arm_and_from_planes(arm):
    cell = Workcell.from_settings(Settings().updated({"held_boxes.plank": [0, 0, 0.05, 1.2, 0.3, 0.02]}, "the test"))
    rng = np.random.default_rng(0)
    messages = [cell.keep_outs.violation(q) for q in H + rng.normal(0, 1, (40, 6))]
    assert any(message and "the held box 'plank' is" in message[1] for message in messages)
    lowest = moved(arm.fk(H), corners_of((*CARTON[:3], *CARTON[6:]), CARTON[3:6]))[:, 2].min()
    measured = clearance(cell_holding("carton", Plane("p", (0.0, 0.0, -1.0, 0.0))), H)
    assert measured == pytest.approx(lowest - BOX_ROUNDING)


@pytest.mark.parametrize("held", HELD)
@pytest.mark.parametrize("kind", ["mesh", "cloud", "cylinder", "box"])
def test_gradients_match_differences(held, kind):
    rng = np.random.default_rng(0)
    values = near_the_tool(rng, 0.0)
    obstacle = {
        "mesh": Mesh("o", values, ObbTree(crumpled(rng))),
        "cloud": Cloud("o", (0.01,), ObbTree(rng.normal(values[:3], 0.1, (200, 1, 3)))),
        "cylinder": Cylinder("o", (*values, 0.1, 0.2)),
        "box": Box("o", (*values[:3], 0.1, 0.2, 0.15, *values[3:])),
    }[kind]
    query = cell_holding(held, obstacle).query
    errors = []
    for q in H + rng.normal(0, 0.1, (60, 6)):
        nudge = 1e-7 * rng.normal(size=6)
        before, after = query.violations(q - nudge), query.violations(q + nudge)
        for contact in before.keys() & after.keys():
            errors.append(after[contact] - before[contact] - 2 * query.gradient_at(q, contact) @ nudge)
    assert len(errors) > 15
    assert np.abs(errors).max() < 1e-10


def test_a_tree_is_the_same_after_pickling(arm):
    points = np.random.default_rng(0).normal((0.5, 0.1, 0.0), 0.2, (3000, 3))
    cell = cell_holding("rod", Cloud("c", (0.0,), pickle.loads(pickle.dumps(ObbTree(points[:, None])))))
    expected = least_along(lambda p: KDTree(points).query(p)[0], *moved(arm.fk(H), ROD))
    assert clearance(cell, H) == pytest.approx(expected - ROD_RADIUS, abs=1e-6)
