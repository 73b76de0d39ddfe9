"""What goes wrong with a robot and its driver. It needs a `DrivenArm`."""

import numpy as np

from storms.ingredient import ABSURD, Ingredient

PROTECTIVE_STOP = 3  # of ur_dashboard_msgs/SafetyMode
SAFEGUARD_STOP = 5
FAULT_TICKS = (2, 5, 30)


class Faults(Ingredient):
    """A kind has taken effect when it struck an arm that was moving."""

    kinds = (
        "lost_states",
        "missing_joint",
        "absurd_states",
        "late_commands",
        "blocked_joints",
        "stopped_program",
        "protective_stop",
        "safeguard_stop",
        "freedrive",
        "inactive_controller",
        "speed_slider",
    )

    def __init__(self, storm, chosen):
        super().__init__(storm, chosen)
        self._arm = storm.robot
        storm.upsets.append(self.event)

    def event(self):
        kind = self.pick(self.chosen)
        self._arm.calm_down()
        self._arm.fault_ticks = self.pick(FAULT_TICKS)
        self._arm.fault = getattr(self, kind)()
        if self.storm.has_moved:
            self.storm.count(kind)

    def after_tick(self):
        if self._arm.fault_ticks == 1 and self._arm.is_stuck:
            self._arm.slider = 1.0

    # Each returns what it does to a report.

    def lost_states(self):
        return _with(joints=None)

    def missing_joint(self):
        return _with(joints=None, missing_joints=(self.pick(self.controller.joint_names),))

    def absurd_states(self):
        error = self.pick(ABSURD[:-1])
        return lambda report: report._replace(joints=report.joints + error) if self.chance(0.3) else report

    def late_commands(self):
        return _with(interrupted=True)

    def blocked_joints(self):
        self._arm.is_stuck = True
        return _with()

    def stopped_program(self):
        self._arm.is_stuck = True
        return _with(program_running=False)

    def protective_stop(self):
        self._arm.is_stuck = True
        self._arm.slider = 0.0
        return _with(safety_mode=PROTECTIVE_STOP)

    def safeguard_stop(self):
        self._arm.is_stuck = True
        self._arm.slider = 0.0
        return _with(safety_mode=SAFEGUARD_STOP)

    def freedrive(self):
        ticks = self._arm.fault_ticks
        self._arm.guide_to(self.rng.normal(self._arm.lagged[-1], 0.1 * ticks / self.storm.rate), ticks)
        self.storm.was_pushed = True
        return self._arm.fault

    def inactive_controller(self):
        return _with(controller_problem="nobody listens")

    def speed_slider(self):
        self._arm.slider = self.pick([0.0, 0.3, 1.0, 1.0, np.nan, 1e9])
        return _with()


def _with(**fields):
    return lambda report: report._replace(**fields)
