"""The controller's node and the simulated robot in one thread, on a clock that waits for both.

They still talk by their topics, but a busy computer only makes the run take longer.
"""

import contextlib
from collections.abc import Callable

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time

from ur5e_ik.control.controller import Controller
from ur5e_ik.errors import MoveError
from ur5e_ik.ros.node.controller_node import ControllerNode
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.node import SimulatedRobot

_CALLBACKS_PER_TICK = 4


def simulated_node(name: str) -> Node:
    """A node whose clock stands still until it is set."""
    overrides = [Parameter("use_sim_time", value=True)]
    return Node(name, parameter_overrides=overrides, allow_undeclared_parameters=True)


class LockStep:
    """`robot` lives on `robot_node`, which must be a `simulated_node`. The controller gets a node of its own."""

    def __init__(self, robot_node: Node, robot: SimulatedRobot, controller: Controller) -> None:
        self._robot = robot
        self._controller = controller
        self._nodes = (robot_node, simulated_node("ur5e_ik"))
        self._server = ControllerNode(self._nodes[1], controller, lock_step=True)

    def run(self, is_over: Callable[[], bool]) -> None:
        """`is_over` is asked before each cycle of the robot."""
        connection = self._server.robot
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
            self._server.close()

    def _tick(self, executor: SingleThreadedExecutor) -> float:
        """Planning takes no simulated time. Returns the seconds until the next tick."""
        for _ in range(_CALLBACKS_PER_TICK):
            executor.spin_once(0.0)
        self._server.after_serving(has_served_all=True)
        for job in self._controller.executor.jobs():
            with contextlib.suppress(MoveError):  # the tick reports it
                job.wait()
        return self._server.tick() or 0.0
