"""A storm in a working cell: to all else it adds tools, workpieces, pins, waits, pauses and resumes."""

import numpy as np
from storm import Storm
from support import shifted

from ur5e_ik import Code
from ur5e_ik.planning import Attach, Detach, MoveJ, MoveL, MovePath, Remove, SetOutput, SetTool, Wait, WaitInput

TOOLS = {
    "long": {"point": [0, 0, 0.15], "shape": [0, 0, 0.05, 0, 0, 0.14, 0.01]},
    "bent": {"point": [0.05, 0, 0.08, 0, 0.5, 0]},
}
GLUE = 3  # the output that must be off whenever no goal runs


class CellStorm(Storm):
    """`resumed` counts the goals that were resumed, and then arrived."""

    def __init__(self, arm, seed):
        super().__init__(arm, seed, tools=TOOLS)
        self._resumed = []

    @property
    def resumed(self):
        return sum(handle.outcome.code == Code.SUCCESS for handle in self._resumed)

    def kinds_of_event(self):
        own = [self.program] * 4 + [self.controller.pause] * 2 + [self.resume] * 2 + [self.break_off_and_resume] * 4
        return [*super().kinds_of_event(), *own, self.change_tool, self.switch_input, *[self.let_it_run] * 3]

    def tick(self, count=1):
        for _ in range(count):
            super().tick()
            assert self.controller.trajectory is not None or not self.controller.outputs.get(GLUE)

    def restore_settings(self):
        """The tool changes only at rest."""
        self.controller.stop()
        self.until(lambda: self.controller.trajectory is None and self.controller._governor.is_at_rest(), 5000)
        super().restore_settings()

    def program(self):
        rng = self.rng
        if "ball" not in self.settings.held_objects:
            place = self.commanded_pose() @ (0, 0, 0.25, 1)
            self.set({"keep_out_spheres.ball": [*place[:3], 0.02], "workpieces.ball": 0.1})
        steps = [
            lambda: MoveL(rng.normal(0, 0.04, 3).tolist(), rpy=(0, 0, 0), relative=True, blend_radius=0.02),
            lambda: MoveJ(self.controller.commanded_joints + rng.normal(0, 0.2, len(self.home)), speed=2),
            lambda: Wait(rng.uniform(0, 0.4)),
            lambda: SetOutput(GLUE, reset_on_stop=True),
            lambda: WaitInput(0, timeout=0.3),
            lambda: SetTool(str(rng.choice(["", *TOOLS]))),
            lambda: Detach("ball") if "ball" in self.settings.held_objects else Attach("ball"),
            lambda: Remove("ball"),
            lambda: MovePath([shifted(np.eye(4), at) for at in rng.normal(0, 0.01, (6, 3)).cumsum(0)], frame="tcp"),
        ]
        chances = [0.25, 0.2, 0.08, 0.1, 0.05, 0.1, 0.1, 0.02, 0.1]
        moves = [steps[index]() for index in rng.choice(len(steps), rng.integers(2, 7), p=chances)]
        self.goals.append(self.controller.submit(moves))

    def resume(self):
        self._resumed.append(self.controller.resume())
        self.goals.append(self._resumed[-1])
        self.let_it_run()

    def break_off_and_resume(self):
        rng = self.rng
        self.stream = None
        self.program()
        self.tick(rng.integers(0, 0.5 * self.calm.rate))
        rng.choice([self.controller.pause, self.controller.stop, self.upset_robot])()
        self.let_it_run()
        if rng.random() < 0.5:
            self.controller.set_joints(self.controller.commanded_joints + rng.normal(0, 0.03, len(self.home)))
            self.tick(rng.integers(0, self.calm.rate))
        self.resume()

    def let_it_run(self):
        self.tick(round(self.rng.uniform(0, 3) * self.calm.rate))

    def change_tool(self):
        self.set({"tool": str(self.rng.choice(["", *TOOLS]))})

    def switch_input(self):
        self.controller.inputs[0] = bool(self.rng.random() < 0.7)
