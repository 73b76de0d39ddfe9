"""How fast the arm may move."""

from dataclasses import dataclass

import numpy as np

from ur5e_ik.model.multibody import Multibody
from ur5e_ik.settings import Settings


@dataclass(frozen=True, eq=False)
class Limits:
    """For each joint, but for the tool's speed. The speed includes the step clamp at this period."""

    period: float
    speed: np.ndarray
    acceleration: np.ndarray
    jerk: np.ndarray
    tcp_speed: float

    @classmethod
    def from_settings(cls, settings: Settings, multibody: Multibody) -> "Limits":
        def per_joint(name: str) -> np.ndarray:
            value = getattr(settings, name)
            if name == "max_joint_speed" and value == ():
                value = np.inf
            if np.shape(value) not in ((), (len(multibody.names),)):
                raise settings.error(
                    name, f"it must be one number, or one for each of the {len(multibody.names)} joints"
                )
            return np.broadcast_to(value, len(multibody.names)).astype(float)

        speed = np.min(
            [np.array(multibody.speed), per_joint("max_joint_speed"), per_joint("max_joint_step") * settings.rate],
            axis=0,
        )
        acceleration, jerk = per_joint("max_joint_acceleration"), per_joint("max_joint_jerk")
        return cls(1.0 / settings.rate, speed, acceleration, jerk, settings.max_tcp_speed)
