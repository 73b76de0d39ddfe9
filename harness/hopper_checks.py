"""Terrains and goals for the hopper, and a check of a hop by its samples alone, with scipy's integrator."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial.transform import Rotation

from ur5e_ik.hopper import BodyState, HeightMap

G = np.array([0, 0, 9.81])
BODY_RADIUS = 0.3  # m, at which a wrong orientation counts as a distance
_X, _Y = np.meshgrid(np.arange(-4, 4.01, 0.02), np.arange(-4, 4.01, 0.02), indexing="ij")
TERRAINS = {
    "flat": None,
    "steps": HeightMap(0.1 * np.floor((_X + 0.301) / 0.6), 0.02, (-4, -4)),
    "slope": HeightMap(0.25 * _X + 0.1 * _Y, 0.02, (-4, -4)),
    "gap": HeightMap(np.where(abs(abs(_X) - 0.6) < 0.15, -1.0, 0.0), 0.02, (-4, -4)),
    "hills": HeightMap(0.08 * np.sin(3 * _X) * np.cos(2 * _Y), 0.02, (-4, -4)),
}


def ground(terrain, points):
    if terrain is None:
        return np.zeros(len(points))
    axes = [
        low + terrain.spacing * np.arange(size) for low, size in zip(terrain.origin, terrain.heights.shape, strict=True)
    ]
    return RegularGridInterpolator(axes, terrain.heights)(np.asarray(points)[:, :2])


def random_goal(terrain, rng):
    """A start at the origin that moves and tilts a little, and a goal up to 1.5 m away with any such state."""

    def state(xy, yaw):
        position = [*xy, ground(terrain, [xy])[0] + rng.uniform(0.45, 0.55)]
        angles = [*rng.uniform(-0.1, 0.1, 2), yaw]
        return BodyState(position, rng.uniform(-0.2, 0.2, 3), angles, rng.uniform(-0.2, 0.2, 3))

    while True:
        angle = rng.uniform(0, 2 * np.pi)
        xy = 1.5 * np.sqrt(rng.uniform()) * np.array([np.cos(angle), np.sin(angle)])
        if ground(terrain, [xy])[0] > -0.9:
            return state((0, 0), 0.0), state(xy, rng.uniform(-1, 1))


def integration_error(hopper, hop):
    """The furthest, in m, that a point of the body gets from the plan if only the foot and its force are played."""
    inertia = np.array(hopper.inertia)

    def rates(t, y):
        sample = hop.sample(t)
        turn = Rotation.from_quat(y[6:10])
        w = y[10:]
        torque = turn.apply(np.cross(sample.foot - y[:3], sample.force), inverse=True)
        spin = 0.5 * np.r_[y[9] * w + np.cross(y[6:9], w), -y[6:9] @ w]
        return np.r_[y[3:6], sample.force / hopper.mass - G, spin, (torque - np.cross(w, inertia * w)) / inertia]

    first = hop.sample(0)
    turn, later = Rotation.from_euler("xyz", [first.angles, first.angles + 1e-7 * first.angular_velocity])
    y = np.r_[first.position, first.velocity, turn.as_quat(), (turn.inv() * later).as_rotvec() / 1e-7]
    worst = 0.0
    for begin, end in zip(hop.times, hop.times[1:], strict=False):
        y = solve_ivp(rates, (begin, end), y, rtol=1e-7, atol=1e-9, first_step=(end - begin) / 2).y[:, -1]
        planned = hop.sample(end)
        angle = (Rotation.from_euler("xyz", planned.angles).inv() * Rotation.from_quat(y[6:10])).magnitude()
        worst = max(worst, np.linalg.norm(y[:3] - planned.position) + BODY_RADIUS * angle)
    return worst


def check_constraints(hopper, terrain, hop):
    """Every one but the dynamics, at 400 random times for each second."""
    times = np.sort(np.random.default_rng(0).uniform(0, hop.duration, round(400 * hop.duration)))
    position, _, angles, _, foot, force, contact = map(np.array, zip(*map(hop.sample, times), strict=True))
    in_body = Rotation.from_euler("xyz", angles).apply(foot - position, inverse=True)
    assert (abs(in_body + np.array([0, 0, hopper.leg_length])) <= np.add(hopper.reach, 1e-4)).all()

    heights = foot[:, 2] - ground(terrain, foot)
    assert abs(heights[contact]).max() < 1e-4 and heights.min() > -1e-3
    assert not force[~contact].any()
    is_same_stance = contact[1:] & contact[:-1]
    assert abs(np.diff(foot, axis=0)[is_same_stance]).max() < 1e-12

    slopes = [
        (ground(terrain, foot[contact] + 1e-6 * axis) - ground(terrain, foot[contact])) / 1e-6 for axis in np.eye(3)[:2]
    ]
    normals = np.c_[-slopes[0], -slopes[1], np.ones(contact.sum())]
    normals /= np.linalg.norm(normals, axis=1)[:, None]
    pushes = np.sum(force[contact] * normals, axis=1)
    assert pushes.min() >= -1e-3 and pushes.max() <= hopper.max_force + 1e-3
    assert (np.linalg.norm(force[contact] - pushes[:, None] * normals, axis=1) <= hopper.friction * pushes + 0.01).all()
