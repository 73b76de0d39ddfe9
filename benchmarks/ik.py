"""The solvers beside their peers, through each one's public API, with every answer checked by Pinocchio."""

import time

import ik_geo
import matplotlib.pyplot as plt
import mink
import mujoco
import numpy as np
import pinocchio
import roboticstoolbox as rtb
from circle import on_circle
from eaik.IK_Homogeneous import HomogeneousRobot
from report import publish, save
from scipy.optimize import brentq
from support import SEVEN, UR5E, Bench, H, shifted
from trac_ik import TracIK

from ur5e_ik import Robot

POSES, BLOCK, BATCHES = 10_000, 100, 15
rng = np.random.default_rng(0)


class Judge:
    def __init__(self, urdf):
        self.model = pinocchio.buildModelFromUrdf(str(urdf))
        self.data, self.tool = self.model.createData(), self.model.getFrameId("tool0")

    def fk(self, q):
        pinocchio.framesForwardKinematics(self.model, self.data, np.asarray(q, dtype=float))
        return self.data.oMf[self.tool].homogeneous.copy()

    def error(self, q, X):
        reached = self.fk(q)
        return abs(np.r_[reached[:3, 3] - X[:3, 3], pinocchio.log3(X[:3, :3] @ reached[:3, :3].T)]).max()

    def accepts(self, q, X, tolerance):
        """The solvers measure their errors in different frames, which can differ by a factor of root 3."""
        if q is None or (q < self.model.lowerPositionLimit).any() or (q > self.model.upperPositionLimit).any():
            return False
        return self.error(q, X) <= 2 * tolerance


def race(contestants):
    """Each is a function and its rows of arguments. They take turns in blocks. Gives the median µs and the answers."""
    times, answers = {name: [] for name in contestants}, {name: [] for name in contestants}
    for first in range(0, len(next(iter(contestants.values()))[1]), BLOCK):
        for name, (function, rows) in contestants.items():
            for arguments in rows[first : first + BLOCK]:
                began = time.perf_counter_ns()
                answer = function(*arguments)
                times[name].append(time.perf_counter_ns() - began)
                answers[name].append(answer)
    return {name: np.median(taken) / 1000 for name, taken in times.items()}, answers


def race_batches(contestants):
    """Each is a function that does all poses. They take turns. Gives the median µs for a pose, and the answers."""
    times, answers = {name: [] for name in contestants}, {}
    for _ in range(BATCHES):
        for name, function in contestants.items():
            began = time.perf_counter_ns()
            answer = function()
            times[name].append(time.perf_counter_ns() - began)
            answers[name] = answer
    return {name: np.median(taken) / 1000 / POSES for name, taken in times.items()}, answers


def toolbox_chain(judge):
    model, chain = judge.model, rtb.ETS()
    for index in range(1, model.njoints):
        axis = pinocchio.computeJointJacobian(model, judge.data, np.zeros(model.nq), index)[3:, index - 1]
        along = int(abs(axis).argmax())
        limits = [model.lowerPositionLimit[index - 1], model.upperPositionLimit[index - 1]]
        turn = (rtb.ET.Rx, rtb.ET.Ry, rtb.ET.Rz)[along](flip=bool(axis[along] < 0), qlim=limits)
        chain = chain * rtb.ET.SE3(model.jointPlacements[index].homogeneous) * turn
    return chain * rtb.ET.SE3(model.frames[judge.tool].placement.homogeneous)


def numerical(title, urdf, warm):
    arm, judge, tolerance = Robot.from_urdf(urdf), Judge(urdf), 1e-6 if warm else 1e-5
    joints = rng.uniform(np.maximum(arm.lower, -np.pi), np.minimum(arm.upper, np.pi), (POSES, len(arm.lower)))
    seeds = joints + rng.choice([-0.02, 0.02], joints.shape) if warm else np.tile(arm.neutral, (POSES, 1))
    poses, chain = [judge.fk(q) for q in joints], toolbox_chain(judge)
    cases = list(zip(poses, seeds, strict=True))
    trac = TracIK("base_link", "tool0", str(urdf), timeout=0.005, epsilon=tolerance)
    half_square = 0.5 * tolerance**2
    medians, answers = race(
        {
            "ur5e_ik": (lambda X, q: arm.ik(X, q, tolerance).q, cases),
            "Robotics Toolbox": (lambda X, q: chain.ik_LM(X, q, tol=half_square, method="chan", k=0.1)[0], cases),
            "TRAC-IK": (trac.ik, [(X[:3, 3].copy(), X[:3, :3].copy(), q) for X, q in cases]),
        }
    )
    solved = {
        name: np.mean([judge.accepts(q, X, tolerance) for q, X in zip(found, poses, strict=True)])
        for name, found in answers.items()
    }
    return [(title, name, medians[name], f"{solved[name]:.2%}") for name in medians]


def singular(arm, which):
    joints = rng.uniform(-np.pi, np.pi, (POSES, 6))
    for q in joints:
        if which == "shoulder":
            q[1] = brentq(lambda lift, q=q: arm.fk([0, lift, *q[2:]], "wrist_2_link")[0, 3], -np.pi, 0, xtol=1e-15)
        elif which:
            q[{"elbow": 2, "wrist": 4}[which]] = 0
    return joints


def closed_form():
    arm, judge = Robot.ur5e(), Judge(UR5E)
    tool = judge.fk(np.zeros(6))
    frames = np.array([*(judge.data.oMi[index].homogeneous for index in range(1, 7)), tool])
    eaik = HomogeneousRobot(frames)
    # ik-geo wants the first two joints to share a point, and the last two as well.
    points = np.array([np.zeros(3), *frames[[0, 1, 2, 3, 4, 4, 6], :3, 3]])
    geo = ik_geo.Robot.three_parallel_two_intersecting(
        frames[:6, :3, 2].round(12).tolist(), np.diff(points, axis=0).round(12).tolist()
    )
    branches = {
        "ur5e_ik": lambda found: found,
        "ik-geo": lambda found: [q for q, _ in found],
        "EAIK": lambda found: found.Q,
    }
    rows = []
    for which in ("", "shoulder", "elbow", "wrist"):
        poses = [judge.fk(q) for q in singular(arm, which)]
        plain = [(X,) for X in poses]
        as_lists = [((X[:3, :3] @ tool[:3, :3].T).T.tolist(), X[:3, 3].tolist()) for X in poses]
        medians, answers = race(
            {"ur5e_ik": (arm.ik_all, plain), "ik-geo": (geo.get_ik, as_lists), "EAIK": (eaik.IK, plain)}
        )
        for name, found in answers.items():
            exact = [
                any(judge.error(q, X) < 1e-6 for q in branches[name](each))
                for each, X in zip(found, poses, strict=True)
            ]
            rows.append(
                (f"All branches{which and f', {which} singular'}", name, medians[name], f"{np.mean(exact):.2%}")
            )

    poses = np.array([judge.fk(q) for q in singular(arm, "")])
    medians, answers = race_batches(
        {
            "ur5e_ik": lambda: arm.ik_all_batch(poses),
            "ur5e_ik, in a loop": lambda: [arm.ik_all(X) for X in poses],
            "EAIK": lambda: eaik.IK_batched(poses, 1),
        }
    )
    branches["ur5e_ik, in a loop"] = branches["ur5e_ik"]
    for name, found in answers.items():
        exact = [
            any(judge.error(q, X) < 1e-6 for q in branches[name](each)) for each, X in zip(found, poses, strict=True)
        ]
        rows.append(("Batch of all branches, for each pose", name, medians[name], f"{np.mean(exact):.2%}"))
    return rows


def forward():
    arm, judge = Robot.ur5e(), Judge(UR5E)
    joints = rng.uniform(-np.pi, np.pi, (POSES, 6))

    def pinocchio_fk(q):
        pinocchio.forwardKinematics(judge.model, judge.data, q)
        return pinocchio.updateFramePlacement(judge.model, judge.data, judge.tool).homogeneous

    medians, answers = race_batches(
        {
            "ur5e_ik": lambda: arm.fk_batch(joints),
            "ur5e_ik, in a loop": lambda: [arm.fk(q) for q in joints],
            "Pinocchio, in a loop": lambda: [pinocchio_fk(q) for q in joints],
        }
    )
    expected = np.array([judge.fk(q) for q in joints])
    exact = {name: abs(np.array(found) - expected).max(axis=(1, 2)) < 1e-12 for name, found in answers.items()}
    return [("Batch of FK, for each pose", name, medians[name], f"{exact[name].mean():.2%}") for name in medians]


def steps():
    """Both follow the same setpoints from the same joints. Handing over the setpoint is timed on neither side."""
    spec = mujoco.MjSpec.from_file(str(UR5E))
    spec.compiler.fusestatic, spec.compiler.boundmass, spec.compiler.boundinertia = False, 1, 1
    model, rows = spec.compile(), []
    task = mink.FrameTask("tool0", "body", position_cost=1.0, orientation_cost=1.0)
    speeds = {model.joint(index).name: np.pi for index in range(6)}
    limits, configuration = (
        [mink.ConfigurationLimit(model), mink.VelocityLimit(model, speeds)],
        mink.Configuration(model),
    )
    home = Robot.ur5e().fk(H)
    jumps = [shifted(home, rng.uniform(-0.25, 0.25, 3), rng.normal(0, 0.3, 3)) for _ in range(POSES // 40)]
    for title, setpoint in (
        ("a stream", lambda tick: on_circle(home, tick / 50)),
        ("far setpoints", lambda tick: jumps[tick // 40]),
    ):
        b, ours, theirs = Bench(), [], []
        for first in range(0, POSES, BLOCK):
            targets, visited = [setpoint(tick) for tick in range(first, first + BLOCK)], []
            for target in targets:
                b.controller.set_pose(target)
                began = time.perf_counter_ns()
                visited.append(b.controller.step().joints)
                ours.append(time.perf_counter_ns() - began)
            for target, q in zip(targets, visited, strict=True):
                configuration.update(q)
                task.set_target(mink.SE3.from_matrix(target))
                began = time.perf_counter_ns()
                mink.solve_ik(configuration, [task], 0.02, "daqp", damping=1e-6, limits=limits)
                theirs.append(time.perf_counter_ns() - began)
        rows += [
            (f"One control step, {title}", name, np.median(t) / 1000, "")
            for name, t in (("ur5e_ik", ours), ("mink", theirs))
        ]
    return rows


def snake(count):
    link = '<link name="{1}"/><joint name="{1}" type="continuous"><parent link="{0}"/><child link="{1}"/>'
    axes = ("0 0 1", "0 1 0", "1 0 0")
    joints = (
        link.format(k, k + 1) + f'<origin xyz="0.01 0 {1 / count}"/><axis xyz="{axes[k % 3]}"/></joint>'
        for k in range(count)
    )
    return f'<robot><link name="0"/>{"".join(joints)}</robot>'


def growth():
    rows = []
    for count in (6, 15, 30, 60, 600, 6000):
        text, began = snake(count), time.perf_counter()
        arm = Robot.from_urdf(text, "0", str(count))
        loading = time.perf_counter() - began
        joints = rng.uniform(-1, 1, (1000 if count <= 60 else 20, count))
        differences = lambda q, arm=arm: (arm.fk_batch(q + 1e-6 * np.eye(len(q))) - arm.fk(q)) / 1e-6  # noqa: E731
        contestants = {
            "ik": (arm.ik, [(arm.fk(q), q + 0.02 / np.sqrt(count / 6)) for q in joints]),
            "J": (arm.jacobian, joints[:, None]),
        }
        medians, _ = race(contestants | ({"differences": (differences, joints[:, None])} if count <= 60 else {}))
        rows.append(
            (
                count,
                *(f"{medians[name]:.1f}" if name in medians else "" for name in ("ik", "J", "differences")),
                f"{1000 * loading:.0f}",
            )
        )
    publish("growth", ("Joints", "Warm `ik`, µs", "`jacobian`, µs", "By finite differences, µs", "Loading, ms"), rows)


def microseconds(value):
    return f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def main():
    rows = [
        *numerical("Cold solve", UR5E, warm=False),
        *numerical("Warm solve", UR5E, warm=True),
        *numerical("Cold solve, 7 joints", SEVEN, warm=False),
        *closed_form(),
        *forward(),
        *steps(),
    ]
    ours = {work: median for work, name, median, _ in rows if name == "ur5e_ik"}
    table = [
        (work * (name == "ur5e_ik"), name, microseconds(t), f"{t / ours[work]:.1f}", solved)
        for work, name, t, solved in rows
    ]
    publish("ik", ("Work", "Solver", "Median µs", "Times ours", "Solved"), table)
    shown = [row for row in rows if "singular" not in row[0]][::-1]
    figure, axes = plt.subplots(figsize=(7, 7))
    colours = ["tab:blue" if name == "ur5e_ik" else "silver" for _, name, *_ in shown]
    axes.bar_label(
        axes.barh([f"{work}: {name}" for work, name, *_ in shown], [row[2] for row in shown], color=colours),
        fmt=microseconds,
    )
    axes.set(xscale="log", xlabel="median µs")
    save(figure, "ik")
    growth()


if __name__ == "__main__":
    main()
