"""Seven joints: the closed form at an arm angle, and two iiwas that carry a box between shelves."""

import itertools
import time

import numpy as np
import pinocchio
from problems import length
from report import publish
from shelf_carry import ARM, CARRIES, POSTURES, grip_error, two_iiwas
from support import IIWA, SEVEN

from ur5e_ik import Robot
from ur5e_ik.planning import MoveError, Roadmap, Stability, grow_region
from ur5e_ik.planning.charts.differentiable_ik import REACHABILITY
from ur5e_ik.planning.charts.regularisation import CONSTANTS

POSTURE_COUNT = 100_000
HELD_JOINT_POSTURE_COUNT = 300
BLOCK = 100  # calls that are timed together
SEEDS = range(5)


class Judge:
    def __init__(self, urdf):
        self.model = pinocchio.buildModelFromUrdf(str(urdf))
        self.data = self.model.createData()
        self.tool = self.model.getFrameId("tool0")

    def fk(self, q):
        pinocchio.forwardKinematics(self.model, self.data, q)
        return pinocchio.updateFramePlacement(self.model, self.data, self.tool).homogeneous


def solutions_row(name, urdf, count):
    """Asks for each random posture back, by its pose and its psi."""
    robot = Robot.from_urdf(urdf)
    judge = Judge(urdf)
    postures = np.random.default_rng(0).uniform(robot.lower, robot.upper, (count, 7))
    targets = [(judge.fk(q), robot.self_motion(q)) for q in postures]
    answers = []
    times = []
    for first in range(0, count, BLOCK):
        block = targets[first : first + BLOCK]
        began = time.process_time()
        answers += [robot.ik_all(X, psi=psi) for X, psi in block]
        times.append((time.process_time() - began) / len(block))
    return [name, count, f"{1e6 * np.median(times):.1f}", *errors(robot, judge, postures, targets, answers)]


def batch_row():
    judge = Judge(IIWA)
    postures = np.random.default_rng(1).uniform(ARM.lower, ARM.upper, (POSTURE_COUNT, 7))
    poses = np.array([judge.fk(q) for q in postures])
    angles = np.array([ARM.self_motion(q) for q in postures])
    began = time.process_time()
    answers = ARM.ik_all_batch(poses, psi=angles)
    each = (time.process_time() - began) / POSTURE_COUNT
    targets = list(zip(poses, angles, strict=True))
    return ["iiwa, `ik_all_batch`", POSTURE_COUNT, f"{1e6 * each:.1f}", *errors(ARM, judge, postures, targets, answers)]


def errors(robot, judge, postures, targets, answers):
    """The worst of any solution's pose and psi, and how often the posture itself is among the solutions."""
    pose_error = 0.0
    psi_error = 0.0
    found = 0
    for posture, (X, psi), rows in zip(postures, targets, answers, strict=True):
        if len(rows):
            pose_error = max(pose_error, abs(np.array([judge.fk(q) for q in rows]) - X).max())
            psi_error = max(psi_error, turn(np.array([robot.self_motion(q) for q in rows]), psi).max())
            found += turn(rows, posture).max(axis=1).min() < 1e-6
    return f"{pose_error:.0e}", f"{psi_error:.0e}", f"{found / len(postures):.3%}"


def turn(a, b):
    return abs((a - b + np.pi) % (2 * np.pi) - np.pi)


def carry_row(name, plan):
    """`plan` takes the joints at the start and at the goal, and a seed. It gives rows of joints."""
    times = []
    paths = []
    for start, goal in CARRIES:
        for seed in SEEDS:
            began = time.process_time()
            try:
                paths.append(plan(POSTURES[start], POSTURES[goal], seed))
            except MoveError:
                continue
            times.append(1e3 * (time.process_time() - began))
    return [
        name,
        f"{len(paths)} of {len(CARRIES) * len(SEEDS)}",
        f"{np.median(times):.0f}",
        f"{max(times):.0f}",
        f"{np.mean([length(rows) for rows in paths]):.2f}",
        f"{max(map(grip_error, paths)):.0e}",
    ]


def carries():
    arms = two_iiwas()

    def planner(**options):
        return lambda start, goal, seed: arms.plan(goal, start, seed=seed, **options).positions

    arms.plan(POSTURES["low"], optimise=True)  # loads scipy
    began = time.process_time()
    shelves = [arms.coordinates(POSTURES[name]) for name in ("low", "middle", "high")]
    roadmap = Roadmap.build(arms.scene, shelves, arms, near=POSTURES["front"])
    built = f"{len(roadmap.regions)} regions, built in {time.process_time() - began:.1f} s"
    gaps = [roadmap.plan(*pair, near=POSTURES["front"]).gap for pair in itertools.combinations(shelves, 2)]
    return [
        carry_row("RRT-Connect", planner()),
        carry_row("RRT-Connect, then optimised", planner(optimise=True)),
        carry_row(f"A roadmap of {built}; gap at most {100 * max(gaps):.0f} %", planner(roadmap=roadmap)),
    ]


def growing_rows():
    """For each regularisation, and in it each reachability: the mean seconds and faces of a region."""
    for regularisation in CONSTANTS:
        cells = []
        for reachability in REACHABILITY:
            arms = two_iiwas(reachability=reachability, regularisation=regularisation)
            began = time.process_time()
            regions = [
                grow_region(arms.scene, arms.coordinates(q), arms, iterations=1, near=q, seed=seed)
                for q in POSTURES.values()
                for seed in range(2)
            ]
            seconds = (time.process_time() - began) / len(regions)
            cells.append(f"{seconds:.2f} / {np.mean([len(region.b) for region in regions]):.0f}")
        yield regularisation, *cells


def centre_of_mass_row():
    """Pinocchio leaves out what is fixed to the world, so that is added to its result."""
    judge = Judge(IIWA)
    stability = Stability(ARM, [[0, 0], [1, 0], [0, 1]], margin=0)
    base = judge.model.inertias[0]
    moving_mass = pinocchio.computeTotalMass(judge.model)
    mass = moving_mass + base.mass
    centre_error = 0.0
    gradient_error = 0.0
    for q in np.random.default_rng(0).uniform(ARM.lower, ARM.upper, (1000, 7)):
        centre = (moving_mass * pinocchio.centerOfMass(judge.model, judge.data, q) + base.mass * base.lever) / mass
        jacobian = pinocchio.jacobianCenterOfMass(judge.model, judge.data, q) * moving_mass / mass
        values, gradient = stability.constraint(q)
        along_x = gradient[abs(values - centre[0]).argmin()]  # one edge's value is x itself
        centre_error = max(centre_error, abs(stability.centre_of_mass(q) - centre).max())
        gradient_error = max(gradient_error, abs(along_x - jacobian[0]).max())
    return [f"{centre_error:.0e}", f"{gradient_error:.0e}"]


if __name__ == "__main__":
    publish(
        "self_motion",
        ["Arm and call", "Postures", "µs for each", "Worst pose error", "Worst psi error", "Has the posture"],
        [
            solutions_row("iiwa, `ik_all`", IIWA, POSTURE_COUNT),
            batch_row(),
            solutions_row("With offsets, so one joint is held, `ik_all`", SEVEN, HELD_JOINT_POSTURE_COUNT),
        ],
    )
    publish(
        "shelf_carry",
        ["Method", "Solved", "Median, ms", "Slowest, ms", "Mean length, rad", "Worst grip error"],
        carries(),
    )
    publish("growing", ["Gradient", *map(str.capitalize, REACHABILITY)], list(growing_rows()))
    publish("centre_of_mass", ["Worst error of the centre, m", "Of its gradient, m/rad"], [centre_of_mass_row()])
