"""The controller, an output and the simulated driver in simulated time, with no ROS."""

from collections import deque

import numpy as np
from support import Bench, H

from ur5e_ik.control.joint_merger import JointMerger
from ur5e_ik.control.outputs.output import Slider
from ur5e_ik.control.outputs.position_output import PositionOutput, RobotMotion
from ur5e_ik.control.outputs.stream_output import StreamOutput
from ur5e_ik.control.outputs.trajectory_monitor import TrajectoryState
from ur5e_ik.control.outputs.trajectory_output import TrajectoryOutput
from ur5e_ik.planning import MoveJ
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.sim.controllers import PERIOD, Trajectory
from ur5e_ik.sim.driver import POSITION, STREAM, TRAJECTORY, Driver, KinematicBody

START = H + 0.1
WRIST = np.array([0, 0, 0, 0, 0, 1.0])
FAST = MoveJ(START + 6 * WRIST, speed=3.14, acceleration=5)
# "unreported" is the trajectory controller where control_msgs is not installed.
CONTROLLERS = {"stream": STREAM, "trajectory": TRAJECTORY, "unreported": TRAJECTORY, "position": POSITION}
OUTPUTS = {STREAM: "stream_controller", TRAJECTORY: "trajectory_controller", POSITION: "position_controller"}
ROBOT_CLOCK_AHEAD = 1000.0  # s; the two computers' clocks need not agree
REPORT_DELAY = 0.0002  # s


class Rig(Bench):
    """`hardware` has each command that the robot took, and `measured` its joints in every cycle."""

    def __init__(self, kind, start=START, **values):
        self.kind, self.name = kind, CONTROLLERS[kind]
        self.now = 0.0
        super().__init__(output=OUTPUTS[self.name], **values)
        self.driver = Driver(KinematicBody(start))
        self.driver.choose(self.name)
        self.driver.time = ROBOT_CLOCK_AHEAD
        self.hardware, self.measured, self.sent = [], [], []
        self.overrides = {}  # of the robot's report
        self.heard = True
        self.reports_heard = True
        self.error = 0.0
        self.lose = 0  # so many of the next messages
        self.stall_before_sending = 0.0
        self.encoding_stalls = []  # s
        self._due, self._ticked_at, self._cycles = 0.0, 0.0, 0
        self._slider, self._slider_changed_at = 1.0, 0.0
        self._reports = deque(maxlen=2)
        self._merger = JointMerger(self.robot.joint_names, 100)

    @property
    def q(self):
        return self.driver.body.q

    def tick(self, count=1):
        for _ in range(count):
            while self.driver.time - ROBOT_CLOCK_AHEAD + PERIOD <= self._due:
                self._cycle(is_awake=True)
            self.now = max(self.now, self._due, self._ticked_at + 0.0005)
            self._tick()

    def run(self, seconds):
        end = self.now + seconds
        while self.now < end:
            self.tick()

    def run_cycles(self, count):
        """So many of the robot's cycles and our ticks together, as each is due."""
        for _ in range(count):
            if self.driver.time - ROBOT_CLOCK_AHEAD + PERIOD > self._due:
                self.tick()
            else:
                self._cycle(is_awake=True)

    def under_way(self, move=FAST, seconds=0.8):
        """Start a move, and return its goal once it is at full speed."""
        self.tick(10)
        goal = self.controller.submit([move])
        self.run(seconds)
        return goal

    def glitch(self, error):
        """The last joint state before the next tick is off by this."""
        while self.driver.time - ROBOT_CLOCK_AHEAD + 2 * PERIOD <= self._due:
            self._cycle(is_awake=True)
        self.error = error
        self.tick()
        self.error = 0.0

    def stall_until_due(self, lateness):
        """And tell the controller, as the node does, before it is given the setpoints that have come."""
        self.stall(max(self._due + lateness - self.now, 0.0))
        self.controller.report_lateness(self.now - self._due)

    def stall(self, seconds):
        """Of our whole process. The robot carries on."""
        end = self.now + seconds
        while self.driver.time - ROBOT_CLOCK_AHEAD + PERIOD <= end:
            self._cycle(is_awake=False)
        self.now = end

    def _make_output(self):
        clock = lambda: self.now  # noqa: E731
        if self.name == STREAM:
            return StreamOutput(self.settings, self._send, clock)
        if self.name == TRAJECTORY:
            return TrajectoryOutput(self.settings, self._encode, self._send, clock, self.stall)
        motion = lambda: RobotMotion(self._merger.positions(), self._merger.velocities())  # noqa: E731
        return PositionOutput(self.settings, self.robot.joint_names, motion, clock)

    def _encode(self, window, stamp):
        if self.encoding_stalls:
            self.stall(self.encoding_stalls.pop())
        return Trajectory(stamp, window.times, window.positions, window.velocities)

    def _send(self, message):
        if self.stall_before_sending:
            self.stall(self.stall_before_sending)
            self.stall_before_sending = 0.0
        self.sent.append(message)
        if self.lose > 0:
            self.lose -= 1
        else:
            self.driver.send(self.name, message, self.now + ROBOT_CLOCK_AHEAD)

    def _cycle(self, is_awake):
        driver, names = self.driver, self.robot.joint_names
        driver.step()
        self.now = driver.time - ROBOT_CLOCK_AHEAD
        self._cycles += 1
        self.measured.append(self.q)
        if driver.scaling > 0:
            self.hardware.append(driver.command)
        if self.heard:
            self._merger.add(names, self.q + self.error, driver.time, names)
        if self._cycles % 5 == 0 and driver.scaling != self._slider:
            self._slider, self._slider_changed_at = driver.scaling, self.now - 0.005
        if driver.is_active(self.name) and self.kind == "stream" and self._cycles % 5 == 0:
            self._reports.append((driver.time, driver.stream_controller.player.state()))
        elif driver.is_active(self.name) and self.kind == "trajectory":
            controller = driver.trajectory_controller
            times = controller.clock, driver.time - controller.start
            self._reports.append(
                (driver.time, TrajectoryState(driver.time, controller.command, controller.velocities, *times))
            )
        if is_awake and self.name == POSITION and (q := self.output.cycle()) is not None:
            self._send(q)

    def _tick(self):
        driver = self.driver
        age = lambda stamp: self.now + ROBOT_CLOCK_AHEAD - stamp - REPORT_DELAY  # noqa: E731
        for stamp, state in self._reports if self.reports_heard else ():
            if self.kind == "stream":
                self.output.receive(state, stamp, age(stamp))
            else:
                self.output.monitor.receive(state, age(stamp))
        self._reports.clear()
        if self.kind == "unreported":
            self.output.monitor.receive_stamp(driver.time, age(driver.time))

        slider = Slider(self._slider, self.now - self._slider_changed_at, is_known=self._cycles >= 5)
        began = self.now
        progress = self.output.progress(slider)
        report = RobotState(
            self.q + self.error if self.heard else None,
            program_running=driver.program_running,
            safety_mode=driver.safety_mode,
            controller_problem="the controller is inactive" if progress.is_active is False else None,
        )
        report = report._replace(**self.overrides)
        self._due = began + self.controller.step_driver(report, slider, progress, began - self._ticked_at)
        self._ticked_at = began
        self.commands.append(self.controller.commanded_joints)

    def since(self, mark):
        return np.array(self.hardware[mark:])
