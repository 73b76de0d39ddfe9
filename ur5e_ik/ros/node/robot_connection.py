"""A real or simulated robot behind ros2_control: its topics, and its controller manager."""

import math
import time

from rclpy.node import Node

from ur5e_ik.control.health import Health
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.outputs.output import Slider
from ur5e_ik.ros.convert import seconds_on
from ur5e_ik.ros.node.controller_manager import ControllerManager
from ur5e_ik.ros.node.driver_inputs import DriverInputs
from ur5e_ik.ros.node.outputs import OUTPUT_TOPICS
from ur5e_ik.ros.node.wrench_input import WrenchInput
from ur5e_ik.scene.workcell import Workcell

# Fast DDS repeats a node's lost announcement after 3 s, and a topic's after 1 s. So a first report can be that late.
_DISCOVERY_SECONDS = 5.0


class RobotConnection:
    """Reads the driver, and steps a controller that was made with `output`. `slider` is the latest speed scaling."""

    def __init__(self, node: Node, cell: Workcell, lock_step: bool) -> None:
        """With `lock_step` no thread is started: call `cycle` each 2 ms."""
        self.slider = Slider()
        self._clock = node.get_clock()
        self._inputs = DriverInputs(node, cell)
        self._wrench = WrenchInput(node, cell.settings)
        self._topics = OUTPUT_TOPICS[cell.settings.output](node, cell, self._inputs)
        self._manager = ControllerManager(node, cell)
        self._silent_since = math.inf  # s on the monotonic clock; since when a first report has been awaited
        self._has_sent_commands = False
        self.output = self._topics.output
        self.output_thread = None if lock_step else self._topics.start()

    def tick(self, controller: HostedController, interval: float) -> float:
        """`interval` is the seconds since the last tick. Returns when the next is due, in s on the node's clock."""
        report = self._inputs.read()
        self.slider = self._inputs.read_slider()
        self._wrench.report_to(controller)
        self._topics.read()
        now = seconds_on(self._clock)
        progress = self.output.progress(self.slider)

        is_active = False if self._is_inactive_by_silence() else progress.is_active
        has_listener = self._topics.publisher.get_subscription_count() > 0
        report = report._replace(controller_problem=self._manager.problem(is_active, has_listener))
        delay = controller.step_driver(report, self.slider, progress, interval)

        health = controller.health
        self._has_sent_commands |= health.takes_commands
        is_playing = self.slider.scaling > 0.0 and report.program_running is not False
        self._manager.tick(is_active, may_switch=is_playing and health.is_robot_still and not health.is_shutting_down)
        return now + delay

    def cycle(self) -> None:
        """One cycle of the hardware, in place of the output's own thread."""
        self._topics.cycle()

    def is_finished(self, health: Health) -> bool:
        """Whether the process may end, and leave the robot nothing unwanted to play."""
        # A paused arm may yet stop short of its command, which must then be replaced.
        is_stopping = self.slider.scaling == 0.0 and health.knows_joints and not health.is_robot_still
        return self.output.is_finished() and not is_stopping

    def close(self) -> None:
        self._topics.close()

    def _is_inactive_by_silence(self) -> bool:
        """Whether the lack of a first report counts. Commands do not begin without it, but go on for a while."""
        if not self._topics.is_silent():
            self._silent_since = math.inf
            return False
        now = time.monotonic()
        self._silent_since = min(self._silent_since, now)
        return not self._has_sent_commands or now - self._silent_since > _DISCOVERY_SECONDS
