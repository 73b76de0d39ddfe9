"""What a storm's controller runs on: a planner that is late, a gripper that can fail, and the robot."""

from collections import deque

from promises import Tick
from support import expect_a_driver, step_with

from ur5e_ik import Code, MoveError
from ur5e_ik.control.gripper import Gripped, Gripper, Gripping
from ur5e_ik.planning.jobs import Job, finish
from ur5e_ik.planning.plan_runner import PlanRunner, answer_to
from ur5e_ik.safety.robot_monitor import RobotState

PLANNING_TICKS = (0, 0, 0, 1, 2, 5, 12)
MAX_LAG = 0.1  # s
GRIP_FAILS = 0.05  # the chances in each tick
GRIP_ENDS = 0.3


class LatePlanner(PlanRunner):
    """Plans at once, and hands the answer over some ticks later."""

    def __init__(self, rng):
        self._rng = rng
        self._ticks = 0
        self._waiting = []  # when each is due, its job and its answer

    def submit(self, cell, request):
        answer = answer_to(cell, request, repeatable=False)
        assert getattr(answer, "code", None) != Code.PLANNER_FAILED, answer
        job = Job()
        self._waiting.append((self._ticks + self._rng.choice(PLANNING_TICKS), job, answer))
        return job

    def tick(self):
        for entry in [entry for entry in self._waiting if entry[0] <= self._ticks]:
            self._waiting.remove(entry)
            finish(*entry[1:])
        self._ticks += 1


class FailingGripper(Gripper, Gripping):
    """A grip takes a few ticks, and some fail."""

    def __init__(self, rng):
        self._rng = rng

    def start(self, grip):
        self.gripped = Gripped(grip.width, holding=False)
        return self

    def advance(self):
        draw = self._rng.random()
        if draw < GRIP_FAILS and self.gripped is not None:
            raise MoveError(Code.GRIPPER_FAULT, "the fingers have jammed")
        return draw < GRIP_ENDS

    def halt(self):
        self.gripped = None


class PerfectArm:
    """It is wherever it was commanded to be. `step` returns the command, and the joints that were measured."""

    parameters = {}  # noqa: RUF012

    def __init__(self, storm):
        self._controller = storm.controller
        storm.history.append(Tick(storm.calm, storm.home, None))

    def step(self):
        return self._controller.step().joints, None

    def calm_down(self):
        pass


class DrivenArm:
    """It lags, and a driver reports on it. For `fault_ticks`, `fault` makes each report from the true one."""

    parameters = {"output": "position_controller"}  # noqa: RUF012

    def __init__(self, storm):
        self._controller = storm.controller
        expect_a_driver(self._controller)
        lag = int(storm.rng.integers(1, 1 + MAX_LAG * storm.rate))
        self.lagged = deque([storm.home] * lag, maxlen=lag)
        self.calm_down()

    def step(self):
        measured = self.lagged[0]
        report = RobotState(measured)
        self.fault_ticks -= 1
        if self.fault_ticks > 0:
            report = self.fault(report)
        command = step_with(self._controller, report, self.slider)
        is_held = command is None or (self.fault_ticks > 0 and self.is_stuck)
        self.lagged.append(self.lagged[-1] if is_held else command)
        return command, measured

    def guide_to(self, q, ticks):
        """The program stops for so many ticks, and somebody moves the arm to these joints."""
        step = (q - self.lagged[-1]) / ticks

        def push(report):
            self.lagged[-1] = self.lagged[-1] + step
            return report._replace(program_running=False)

        self.fault = push
        self.fault_ticks = ticks + 1
        self.is_stuck = True

    def calm_down(self):
        self.fault = None
        self.fault_ticks = 0
        self.is_stuck = False  # whether the joints stay where they are during the fault
        self.slider = 1.0
