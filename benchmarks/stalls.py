"""The most that the largest inputs cost the live node's tick."""

import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="94")

import numpy as np
from builtin_interfaces.msg import Duration
from nav_msgs.msg import Path as PathMessage
from peer import Peer, stamped
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from report import publish
from std_srvs.srv import Trigger
from support import SEVEN, H
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from ur5e_ik.action import MoveJ, MoveSequence
from ur5e_ik.msg import MoveStep
from ur5e_ik.srv import SolveIK

from ur5e_ik.ros.convert import to_time
from ur5e_ik.ros.process import ros_running

REPEATS = 5
HOME = np.array([0.4919, 0.1333, 0.4879])
PAN = np.array([1.0, 0, 0, 0, 0, 0])
# The node as it is, but that it notes its thread's CPU time at the start of each tick.
METERED_NODE = """
import array, sys, time
from ur5e_ik.cli.main import main
from ur5e_ik.ros.node.controller_node import ControllerNode

readings, tick = array.array("d"), ControllerNode.tick
def metered(server):
    readings.extend((time.monotonic(), time.thread_time()))
    return tick(server)
ControllerNode.tick = metered
main(["controller", *sys.argv[1:]])
readings.tofile(open("ticks", "wb"))
"""


class Trial:
    """One node, and the spans of time in which it was given each input."""

    def __init__(self, peer, **parameters):
        self.peer = peer
        self.spans = {}
        overrides = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        peer.spawn(sys.executable, "-c", METERED_NODE, "--ros-args", "-r", f"__ns:={peer.namespace}", *overrides)
        peer.watch()
        peer.wait(1.0)

    @contextlib.contextmanager
    def measuring(self, name, seconds=0.6):
        began = time.monotonic()
        yield
        self.peer.wait(seconds)
        self.spans.setdefault(name, []).append((began, time.monotonic()))

    def configure(self, values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        answer = self.peer.call(SetParametersAtomically, "ur5e_ik/set_parameters_atomically", request).result
        assert answer.successful, answer.reason

    def stop(self):
        self.peer.call(Trigger, "stop", Trigger.Request())
        self.peer.until(lambda: self.peer.status.state == "idle")

    def start_move(self, goal):
        handle = self.peer.send(goal, feedback := [])
        self.peer.until(lambda: feedback or handle.ending.done(), 60)
        assert feedback, handle.ending.result()

    def rows(self):
        """Call it after the node has ended."""
        times, cpu = np.fromfile(self.peer.folder / "ticks").reshape(-1, 2).T
        for name, spans in self.spans.items():
            within = [(times[1:] > begin) & (times[:-1] < end) for begin, end in spans]
            costs = [1000 * np.diff(cpu)[ticks].max() for ticks in within]
            gaps = [1000 * np.diff(times)[ticks].max() for ticks in within]
            yield name, f"{np.median(costs):.1f}", f"{max(costs):.1f}", f"{max(gaps):.0f}"


def path(count, frames):
    message = PathMessage()
    for k in range(count):
        message.poses.append(stamped(HOME + np.array([0, 0.1 * np.sin(k / 100), 0]), frame=frames[k % len(frames)]))
        message.poses[-1].header.stamp = to_time(0.01 * (k + 1))
    return message


def trajectory(count, names):
    times = 0.01 * np.arange(1, count + 1)
    rows = (H + np.outer(0.2 * np.sin(times), PAN))[:, ::-1]
    points = [
        JointTrajectoryPoint(positions=row, time_from_start=to_time(seconds, Duration))
        for seconds, row in zip(times.tolist(), rows.tolist(), strict=True)
    ]
    return JointTrajectory(joint_names=names[::-1], points=points)


def long_messages(trial):
    names = list(trial.peer.states[-1].name)
    messages = {
        "Nothing": None,
        "A Path of 1,000 poses": path(1000, [""]),
        "A Path of 10,000 poses": path(10_000, ["world"]),
        "A Path of 10,001 poses, refused": path(10_001, ["world"]),
        "A JointTrajectory of 10,000 points": trajectory(10_000, names),
    }
    for name, message in messages.items():
        topic = "joint_trajectory" if isinstance(message, JointTrajectory) else "setpoint_trajectory"
        for _ in range(REPEATS):
            data = message and serialize_message(message)
            with trial.measuring(name):
                if message:
                    trial.peer.publisher(type(message), topic).publish(data)
        trial.stop()


def long_moves(trial):
    for repeat in range(REPEATS):
        trial.start_move(MoveJ.Goal(joints=H - 0.2 * PAN * (1 + repeat), speed=0.05))
        with trial.measuring("A move of 890 s takes over from another"):
            trial.start_move(MoveJ.Goal(joints=H + 2 * PAN, duration=890.0))
        with trial.measuring("Setting `max_tcp_speed` during it"):
            trial.configure({"max_tcp_speed": 0.9 - 0.1 * repeat})
        trial.stop()
    steps = [MoveStep(type="move_l", pose=stamped(HOME + np.array([0, 0.02 * (k % 2), 0]))) for k in range(1000)]
    for _ in range(REPEATS):
        with trial.measuring("A sequence of 1,000 steps"):
            trial.start_move(MoveSequence.Goal(steps=steps))


def around_the_arm(rng, count):
    """Points that the arm can reach, but that leave it room near its home."""
    points = rng.uniform((-1.1, -1.1, 0), 1.1, (10 * count, 3))
    return points[(np.hypot(*points[:, :2].T) > 0.75) | (points[:, 2] > 0.9)][:count].tolist()


def chase_setpoints(trial, rng, name):
    for _ in range(REPEATS):
        with trial.measuring(name, 0.0):
            for _ in range(3):
                trial.peer.publish("setpoint_pose", stamped(HOME + rng.normal(0, 0.4, 3)))
                trial.peer.wait(1.0)
    trial.stop()


def many_obstacles(trial):
    rng = np.random.default_rng(0)
    boxes = {f"keep_out_boxes.b{k}": [*place, 0.03, 0.03, 0.03] for k, place in enumerate(around_the_arm(rng, 1000))}
    trial.start_move(MoveJ.Goal(joints=H + 2 * PAN, duration=200.0))
    for _ in range(REPEATS):
        trial.configure({name: values if k < 100 else False for k, (name, values) in enumerate(boxes.items())})
        trial.peer.wait(1.0)
        with trial.measuring("From 100 boxes to 1,000, during a move", 1.5):
            trial.configure(boxes)
        with trial.measuring("Moving one of them"):
            trial.configure({"keep_out_boxes.b0": [2.0, rng.uniform(), 2.0, 0.1, 0.1, 0.1]})
        with trial.measuring("Reading and describing all parameters"):
            trial.peer.call(GetParameters, "ur5e_ik/get_parameters", GetParameters.Request(names=list(boxes)))
            request = DescribeParameters.Request(names=list(boxes))
            trial.peer.call(DescribeParameters, "ur5e_ik/describe_parameters", request)
    trial.stop()
    chase_setpoints(trial, rng, "Far setpoints among 1,000 boxes")

    others = {}
    for k, (x, y, z) in enumerate(around_the_arm(rng, 999)):
        others[f"keep_out_spheres.s{k}"] = [y, x, z, 0.02]
        others[f"keep_out_capsules.c{k}"] = [-x, y, z, -x, y, z + 0.05, 0.01]
        others[f"keep_out_planes.p{k}"] = [x, y, z, -1.1 * float(np.linalg.norm((x, y, z)))]
    with trial.measuring("Adding as many spheres, capsules and planes", 3.0):
        trial.configure(others)
    chase_setpoints(trial, rng, "Far setpoints among those 4,000")


def hopeless_ik(trial):
    trial.configure({"keep_out_boxes.crate": [0.4, -0.3, 0.3, 0.3, 0.3, 0.3]})
    for _ in range(REPEATS):
        for position in ((0.4, -0.3, 0.3), (0.9, 0.3, 0.9)):
            with trial.measuring("Seven joints: `solve_ik` of a pose with no solution", 0.1):
                assert trial.peer.call(SolveIK, "solve_ik", SolveIK.Request(pose=stamped(position))).error_code
            with trial.measuring("Seven joints: that pose as a setpoint", 2.0):
                trial.peer.publish("setpoint_pose", stamped(position))


def main(folder):
    seven = {"urdf": SEVEN, "initial_joints": [0.0, 0.3, 0.0, -1.5, 0.0, 1.8, 0.0]}
    rows = []
    for scenario, parameters in ((long_messages, {}), (long_moves, {}), (many_obstacles, {}), (hopeless_ik, seven)):
        with contextlib.closing(Peer(folder)) as peer:
            trial = Trial(peer, **parameters)
            scenario(trial)
        rows += trial.rows()
    publish("stalls", ("Input", "CPU in the worst tick, ms", "Worst of all trials", "Longest period, ms"), rows)


if __name__ == "__main__":
    with ros_running([]), tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
