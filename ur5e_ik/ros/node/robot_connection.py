"""A real or simulated robot behind ros2_control: its topics, its controller manager, and the link that uses them."""

import dataclasses

from rclpy.node import Node

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.outputs.output import Slider
from ur5e_ik.control.outputs.pacer import Pacer
from ur5e_ik.ros.convert import seconds_on
from ur5e_ik.ros.node.controller_manager import ControllerManager
from ur5e_ik.ros.node.driver_inputs import DriverInputs
from ur5e_ik.ros.node.outputs import OUTPUT_TOPICS


class RobotConnection:
    """Steps the controller, and sends its commands. With `lock_step` no thread is started: call `cycle` each 2 ms."""

    def __init__(self, node: Node, controller: Controller, lock_step: bool) -> None:
        self.slider = Slider()
        self._controller = controller
        self._clock = node.get_clock()
        self._inputs = DriverInputs(node, controller.cell)
        self._topics = OUTPUT_TOPICS[controller.settings.output](node, controller.cell, self._inputs)
        self._manager = ControllerManager(node, controller.cell)
        self._link = Pacer(controller, self._topics.output)
        if not lock_step:
            self._topics.start()

    def tick(self, interval: float) -> float:
        """`interval` is the seconds since the last tick. Returns when the next is due, in s on the node's clock."""
        report = self._inputs.read()
        self.slider = self._inputs.read_slider()
        self._topics.read()
        now = seconds_on(self._clock)
        progress = self._topics.output.progress(self.slider)

        is_active = False if self._topics.is_silent() else progress.is_active
        has_listener = self._topics.publisher.get_subscription_count() > 0
        report = dataclasses.replace(report, controller_problem=self._manager.problem(is_active, has_listener))
        delay = self._link.tick(report, self.slider, progress, interval)

        feedback = self._controller.feedback
        is_playing = self.slider.scaling > 0.0 and report.program_running is not False
        is_still = feedback is not None and feedback.is_still()
        self._manager.tick(is_active, may_switch=is_playing and is_still and not self._controller.is_shutting_down())
        return now + delay

    def cycle(self) -> None:
        self._topics.cycle()

    def is_finished(self) -> bool:
        """Whether the process may end, and leave the robot nothing unwanted to play."""
        feedback = self._controller.feedback
        # A paused arm may yet stop short of its command, which must then be replaced.
        is_stopping = (
            self.slider.scaling == 0.0
            and feedback is not None
            and feedback.joints is not None
            and not feedback.is_still()
        )
        return self._topics.output.is_finished() and not is_stopping

    def close(self) -> None:
        self._topics.close()
