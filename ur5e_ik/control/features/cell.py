"""A `Controller`'s workcell: its parameters, hands, pins and point cloud."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control import configuration
from ur5e_ik.control.cell_verbs import SAVED_PARAMETERS
from ur5e_ik.control.devices import IdealDevices
from ur5e_ik.control.frames import checked_frame
from ur5e_ik.control.parts import ControllerParts
from ur5e_ik.motion.actions import checked_level, checked_pin
from ur5e_ik.scene.obstacles import Cloud
from ur5e_ik.scene.point_cloud import CLOUD_KEY, checked_points, make_cloud
from ur5e_ik.tracking.timed_inputs import checked_stamp


class WithCell(ControllerParts):
    """`CellVerbs` describes the verbs."""

    @property
    def inputs(self) -> dict[int, bool]:
        """The digital inputs by their pins, for you to set. One that is missing is low."""
        return self._ideal_devices().inputs

    @property
    def outputs(self) -> dict[int, bool]:
        """The digital outputs that have been set, by their pins."""
        return self._ideal_devices().outputs

    @property
    def analog_outputs(self) -> dict[int, float]:
        """Likewise, each from 0 to 1."""
        return self._ideal_devices().analog_outputs

    @property
    def hand_names(self) -> list[str]:
        return list(self.workcell.hands)

    @property
    def hand_poses(self) -> dict[str, np.ndarray]:
        return self.workcell.hand_poses(self.joints)

    def configure(self, values: Mapping[str, Any]) -> None:
        self._configure_quietly(values)
        configuration.log_doubts(self._arbiter.workcell.settings, values, self.workcell)

    def set_output(self, pin: int, value: bool | float = True, *, analog: bool = False) -> None:
        self._devices.set_output(checked_pin(pin, analog=analog), checked_level(value, analog=analog), bool(analog))

    def read_input(self, pin: int) -> bool:
        return bool(self._devices.read_input(checked_pin(pin)))

    def set_cloud(self, points: ArrayLike | None, *, frame: str | np.ndarray = "", stamp: float = 0.0) -> None:
        rows = checked_points(points)
        seen_at = checked_stamp(stamp)
        postures = self._postures.postures_at(seen_at)
        cloud = make_cloud(self.workcell, rows, checked_frame(frame), postures)
        self._use_cloud(cloud, self.now() - seen_at if seen_at else None)

    def _use_cloud(self, cloud: Cloud | None, age: float | None) -> None:
        self._arbiter.workcell.change_world([] if cloud is None else [cloud], [CLOUD_KEY])
        self._arbiter.cloud_watchdog.note_cloud(age, self.workcell.settings.cloud_timeout)

    def _ideal_devices(self) -> IdealDevices:
        assert isinstance(self._devices, IdealDevices), "a host that has devices of its own reads those"
        return self._devices

    def _saved_parameters(self) -> dict[str, Any]:
        settings = self._arbiter.workcell.settings
        values = dict.fromkeys(settings.removed(), False) | settings.flat()
        return {name: value for name, value in values.items() if name.partition(".")[0] in SAVED_PARAMETERS}
