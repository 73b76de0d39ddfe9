"""Limits and other live parameters that change under the arm."""

from storms.ingredient import Ingredient


class Limits(Ingredient):
    """Each kind is a parameter, and has taken effect when it was set while the arm moved."""

    kinds = (
        "speed_override",
        "max_joint_speed",
        "max_joint_step",
        "max_joint_acceleration",
        "max_joint_jerk",
        "max_tcp_speed",
        "rest_joints",
    )

    def event(self):
        rng = self.rng
        count = len(self.storm.home)
        values = {
            "speed_override": self.pick([0, 5, 50, 100, 100, 100]),
            "max_joint_speed": rng.uniform(0.3, 4, count),
            "max_joint_step": rng.uniform(0.01, 0.2),
            "max_joint_acceleration": rng.uniform(2, 15, count),
            "max_joint_jerk": rng.uniform(30, 1000),
            "max_tcp_speed": rng.uniform(0.1, 2),
            "rest_joints": rng.normal(self.storm.home, 1),
        }
        name = self.pick(self.chosen)
        others = {"feed_forward": self.chance(0.8), "twist_timeout": rng.uniform(0.02, 1)}
        self.storm.set({name: self.spoilt(values[name]).tolist(), **others})
        if self.storm.has_moved:
            self.storm.count(name)

    def calm_down(self):
        self.storm.set({"speed_override": 100})
