"""The other end of the wire, for tests and benchmarks of real processes."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import JointState
from support import DOWN, pose
from ur5e_ik.action import Gripper, MoveC, MoveJ, MoveL, MoveSequence
from ur5e_ik.msg import Status

from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.socket_buffers import large_receive_buffers

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ACTIONS = {MoveJ.Goal: (MoveJ, "move_j"), MoveL.Goal: (MoveL, "move_l"), MoveC.Goal: (MoveC, "move_c")}
ACTIONS |= {MoveSequence.Goal: (MoveSequence, "move_sequence"), Gripper.Goal: (Gripper, "gripper")}
_numbers = itertools.count()


def stamped(position, quaternion=DOWN, frame=""):
    message = PoseStamped()
    message.header.frame_id = frame
    message.pose.position.x, message.pose.position.y, message.pose.position.z = map(float, position)
    turn = message.pose.orientation
    turn.x, turn.y, turn.z, turn.w = map(float, quaternion)
    return message


def matrix(message):
    position, turn = message.position, message.orientation
    return pose((position.x, position.y, position.z), (turn.x, turn.y, turn.z, turn.w))


def children(process):
    return [
        int(pid) for task in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in task.read_text().split()
    ]


def megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Peer:
    def __init__(self, folder):
        self.folder, self.namespace = folder, f"/test_{os.getpid()}_{next(_numbers)}"
        with large_receive_buffers():
            # rclpy visits every service and event handler for each message, so the peer has none that it does not need.
            self.node = rclpy.create_node("peer", namespace=self.namespace, start_parameter_services=False)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._processes, self._clients, self._publishers = [], {}, {}

    def spawn(self, *command, terminal=None):
        """Its output goes to its log, or to the descriptor `terminal`."""
        log = self.folder / f"{len(self._processes)}.log"
        with log.open("w") as output:
            streams = {"stdin": terminal, "stdout": terminal or output, "stderr": terminal or output}
            process = subprocess.Popen(command, **streams, cwd=self.folder, start_new_session=True)
        process.log = log
        self._processes.append(process)
        return process

    def run(self, *words, **parameters):
        """`ur5e_ik` with these words, in this namespace."""
        return self.spawn(*self.command_line(*words, **parameters))

    def command_line(self, *words, **parameters):
        overrides = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        remaps = ["-r", f"__ns:={self.namespace}", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        return [sys.executable, "-m", "ur5e_ik", *words, "--ros-args", *remaps, *overrides]

    def command(self, *words):
        """`ur5e_ik` to its end: the exit code, and all that it printed."""
        return self.finish(self.run(*words))

    def script(self, path):
        return self.spawn(sys.executable, path, "--ros-args", "-r", f"__ns:={self.namespace}")

    def finish(self, process):
        self.until(lambda: process.poll() is not None, 60)
        self.wait(0.05)
        return process.returncode, process.log.read_text()

    def start(self, *words, depth=1000, **parameters):
        self.process = self.run("controller", *words, **parameters)
        return self.watch(depth)

    def watch(self, depth=1000):
        self.states, self.statuses = (
            self.listen(JointState, "joint_states", depth),
            self.listen(Status, "status", LATCHED),
        )
        self.poses = self.listen(PoseStamped, "tcp_pose")
        self.until(lambda: self.states and self.statuses and self.poses)
        return self

    @property
    def q(self):
        return np.array(self.states[-1].position)

    @property
    def tool(self):
        return matrix(self.poses[-1].pose)

    @property
    def status(self):
        return self.statuses[-1]

    def commands(self):
        return np.array([state.position for state in self.states])

    def listen(self, message_type, topic, qos=1000):
        received = []
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self.node.create_subscription(
            message_type, topic, lambda message: received.append(message), qos, event_callbacks=events
        )
        return received

    def publisher(self, message_type, topic, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = advertise(self.node, message_type, topic, qos)
            self.until(self._publishers[topic].get_subscription_count)
        return self._publishers[topic]

    def publish(self, topic, message):
        self.publisher(type(message), topic).publish(message)

    def until(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            logs = "" if time.monotonic() < deadline else "\n".join(p.log.read_text() for p in self._processes)
            assert time.monotonic() < deadline, f"timed out; {getattr(self, 'statuses', [])[-1:]}\n{logs}"
            self._executor.spin_once(0.01)
        return value

    def wait(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)

    @contextlib.contextmanager
    def held_up(self):
        """Suspends the controller for the block, so that it then finds all that was sent waiting together."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        yield
        self.process.send_signal(signal.SIGCONT)

    def catch_up(self):
        """Read what piled up while the test was busy elsewhere. `wait` may end with old messages still unread."""
        now = self.node.get_clock().now()
        self.until(lambda: Time.from_msg(self.poses[-1].header.stamp) > now)

    def resolve(self, future):
        self.until(future.done)
        return future.result()

    def client(self, service_type, name):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
            self.until(self._clients[name].service_is_ready)
        return self._clients[name]

    def call(self, service_type, name, request):
        return self.resolve(self.client(service_type, name).call_async(request))

    def set(self, name, value, node="ur5e_ik"):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def send(self, goal, feedback=None):
        """Returns the goal's handle, with `ending`, the future of its result."""
        action, name = ACTIONS[type(goal)]
        if name not in self._clients:
            self._clients[name] = ActionClient(self.node, action, name)
            self.until(self._clients[name].server_is_ready)
        on_feedback = None if feedback is None else lambda message: feedback.append(message.feedback)
        handle = self.resolve(self._clients[name].send_goal_async(goal, on_feedback))
        handle.ending = handle.get_result_async()
        return handle

    def move(self, goal, feedback=None):
        result = self.resolve(self.send(goal, feedback).ending).result
        self.wait(0.05)
        return result

    def close(self):
        running = [process for process in self._processes if process.poll() is None]
        for process in running:
            process.send_signal(signal.SIGCONT)
            os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
        for process in running:
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        for client in self._clients.values():
            if isinstance(client, ActionClient):
                client.destroy()
        self._executor.shutdown()
        self.node.destroy_node()
        for process in self._processes:
            assert "Traceback" not in process.log.read_text(), process.log.read_text()
