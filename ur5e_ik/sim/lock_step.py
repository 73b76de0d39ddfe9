"""The controller's node and the simulated robot in one thread, on a clock that waits for both.

They still talk by their topics, but a busy computer only makes the run take longer.
"""

import os
from collections.abc import Callable

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time

from ur5e_ik.planning.plan_runner import InlinePlanRunner
from ur5e_ik.ros.node.controller_node import ControllerNode
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.node import SimulatedRobot

_CALLBACKS_PER_TICK = 4


def private_arguments(name: str) -> list[str]:
    """ROS arguments for a namespace of its own, on this machine only: a demo must never reach a real driver."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    arguments = ["--ros-args", "--log-level", "warn", "-r", f"__ns:=/{name}_{os.getpid()}"]
    for topic in ("tf", "tf_static", "clock"):
        arguments += ["-r", f"/{topic}:={topic}"]
    return arguments


def simulated_node(name: str) -> Node:
    """A node whose clock stands still until it is set."""
    overrides = [Parameter("use_sim_time", value=True)]
    return Node(name, parameter_overrides=overrides, allow_undeclared_parameters=True)


class LockStep:
    """`robot` lives on `robot_node`, which must be a `simulated_node`. The controller gets a node of its own."""

    def __init__(self, robot_node: Node, robot: SimulatedRobot, cell: Workcell) -> None:
        self._robot = robot
        node = simulated_node("ur5e_ik")
        self._nodes = (robot_node, node)
        self._controller_node = ControllerNode(node, cell, InlinePlanRunner(), lock_step=True)

    def run(self, is_over: Callable[[], bool]) -> None:
        """Run both until `is_over`, which is asked before each cycle of the robot."""
        connection = self._controller_node.robot
        assert connection is not None
        now = 0.0
        tick_due = 0.0
        with SingleThreadedExecutor() as executor:
            for node in self._nodes:
                executor.add_node(node)
            while not is_over():
                now += PERIOD
                for node in self._nodes:
                    node.get_clock().set_ros_time_override(Time(seconds=now))
                self._robot.step()
                if now > tick_due - PERIOD:
                    tick_due = now + self._tick(executor)
                connection.cycle()
            self._controller_node.close()

    def _tick(self, executor: SingleThreadedExecutor) -> float:
        """Serve requests, and tick. Planning takes no simulated time. Returns the seconds until the next tick."""
        for _ in range(_CALLBACKS_PER_TICK):
            executor.spin_once(0.0)
        self._controller_node.after_serving()
        return self._controller_node.tick() or 0.0
