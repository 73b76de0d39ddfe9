"""How fast the arm may move."""

from dataclasses import dataclass

import numpy as np

from ur5e_ik.model.multibody import Attachment, Multibody
from ur5e_ik.settings import Settings


@dataclass(frozen=True, eq=False)
class Limits:
    """The limits on the arm's motion. Each array has a value for each joint; for a prismatic one, read m for rad."""

    period: float  # s, of one tick
    speed: np.ndarray  # rad/s; the least of the URDF's limit, `max_joint_speed`, and `max_joint_step` in each tick
    acceleration: np.ndarray  # rad/s^2
    jerk: np.ndarray  # rad/s^3
    tcp_speed: float  # m/s
    other_tools: tuple[Attachment, ...] = ()  # of the hands besides the main one, for which `tcp_speed` holds too

    @classmethod
    def from_settings(cls, settings: Settings, multibody: Multibody) -> "Limits":
        count = len(multibody.names)
        speed = np.array(multibody.speed)
        if settings.max_joint_speed != ():
            speed = np.minimum(speed, _per_joint(settings, "max_joint_speed", count))
        speed = np.minimum(speed, _per_joint(settings, "max_joint_step", count) * settings.rate)
        return cls(
            period=1.0 / settings.rate,
            speed=speed,
            acceleration=_per_joint(settings, "max_joint_acceleration", count),
            jerk=_per_joint(settings, "max_joint_jerk", count),
            tcp_speed=settings.max_tcp_speed,
            other_tools=tuple(multibody.other_tips.values()),
        )

    @property
    def ramp_time(self) -> float:
        """The seconds in which the slowest joint gets from no acceleration to its limit."""
        return float(np.max(self.acceleration / self.jerk))

    @property
    def stopping_time(self) -> float:
        """About the most seconds that a straight stop from full speed takes."""
        braking_time = float(np.max(self.speed / self.acceleration))
        return braking_time + min(self.ramp_time, (braking_time * self.ramp_time) ** 0.5)

    def of_joints(self, joints: np.ndarray) -> "Limits":
        """For the arm of one hand, which has the joints of these indices."""
        return Limits(self.period, self.speed[joints], self.acceleration[joints], self.jerk[joints], self.tcp_speed)


def _per_joint(settings: Settings, name: str, count: int) -> np.ndarray:
    """A parameter that is one number, or one for each of `count` joints, as an array of the latter."""
    value = getattr(settings, name)
    if np.shape(value) not in ((), (count,)):
        raise settings.error(name, f"it must be one number, or one for each of the {count} joints")
    return np.broadcast_to(value, count).astype(float)
