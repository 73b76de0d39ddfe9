"""What a `Controller` is told about contact, checked: the sensor's readings, and the verbs that use them."""

from typing import Any

import numpy as np

from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.contact.stage import ContactStage
from ur5e_ik.control.frames import checked_frame_name
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.numerics.checks import vector
from ur5e_ik.status import Outcome
from ur5e_ik.tracking.compliance.admittance import Compliance

_MADE_RIGID = Outcome(Code.STOPPED, "the compliance was cleared")
_NOT_ZEROED = "the force sensor has not been zeroed: while the tool touches nothing, call zero_wrench or ur5e_ik zero"
_NO_WRENCH_GIVEN = "step() has been given no wrench within wrench_timeout"


class ForceInputs:
    """`ForceVerbs` describes the verbs. `has_driver` says that the sensor is a robot's, which may be far off."""

    def __init__(self, arbiter: Arbiter, stage: ContactStage, *, has_driver: bool) -> None:
        self._has_driver = has_driver
        self._arbiter = arbiter
        self.stage = stage
        self._sense = stage.sense

    def report_at_flange(self, reading: np.ndarray | None, why_none: str) -> None:
        """A sensor's new reading, with its bias, in the frame of `tip_link`; or else in words why there is none."""
        self._sense.sensor.expect(why_none)
        if reading is not None:
            self._sense.sensor.add(reading)

    def report_at_tool(self, wrench: Any, measured: np.ndarray | None) -> None:
        """The wrench that a user has given to `step`, and any joints that came with it."""
        reading = vector(wrench, 6, "the wrench")
        q = measured if measured is not None and np.isfinite(measured).all() else self._arbiter.joints()
        self._sense.sensor.expect(_NO_WRENCH_GIVEN)
        self._sense.add_at_tool(self._arbiter.workcell.cell, reading, q)

    def check_sensor(self) -> None:
        """Raises MoveError unless the wrench can be acted on."""
        sensor = self._sense.sensor
        if sensor.problem is not None:
            raise MoveError(Code.SENSOR_FAULT, sensor.problem)
        if self._has_driver and not sensor.is_zeroed:
            raise MoveError(Code.SENSOR_FAULT, _NOT_ZEROED)

    def zero(self) -> None:
        sensor = self._sense.sensor
        if sensor.problem is not None:
            raise MoveError(Code.SENSOR_FAULT, sensor.problem)
        if self.stage.compliance is not None or self._arbiter.governors.real.velocity.any():
            raise MoveError(Code.INVALID_GOAL, "the sensor can be zeroed only while the arm is rigid and stands still")
        why_not = self.stage.why_wrench_must_stay()
        if why_not is not None:
            raise MoveError(Code.INVALID_GOAL, f"the sensor cannot be zeroed {why_not}")
        sensor.zero()
        self._sense.place(self._arbiter.workcell.cell, self._arbiter.joints())
        self._sense.history = None

    def set_compliance(self, stiffness: Any, damping: Any, force: Any, frame: Any) -> None:
        compliance = Compliance.checked(stiffness, damping, force, checked_frame_name(frame))
        self._arbiter.check_takes_goals()
        self.check_sensor()
        self.stage.set_compliance(compliance)
        self._take_setpoints_again()

    def clear_compliance(self) -> None:
        if self.stage.compliance is not None:
            self._arbiter.stop(_MADE_RIGID)
        self._take_setpoints_again()

    def _take_setpoints_again(self) -> None:
        if self.stage.lost.cause is not None:
            self._arbiter.stop_count += 1  # or a clutch would make up for the hand's motion meanwhile
        self.stage.lost.forget()
