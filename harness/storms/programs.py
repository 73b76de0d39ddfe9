"""Programs in a working cell: short moves, with tools, workpieces, pins, waits and the gripper between them."""

from storms.moves import Goals
from ur5e_ik.planning import Attach, Detach, Grip, MoveJ, MoveL, Remove, SetOutput, SetTool, Wait, WaitInput

TOOLS = {
    "long": {"point": [0, 0, 0.15], "shape": [0, 0, 0.05, 0, 0, 0.14, 0.01]},
    "bent": {"point": [0.05, 0, 0.08, 0, 0.5, 0]},
}
GLUE = 3  # the output that must be off whenever no goal runs
SENSOR = 0  # the input that steps wait for
CARTON = (0.06, 0.04, 0.03)  # m


class Programs(Goals):
    kinds = ("gripper", "wait", "set_output", "wait_input", "set_tool", "attach", "detach", "remove")
    weight = 4
    step_counts = (1, 1, 2, 3)
    parameters = {"tools": TOOLS}  # noqa: RUF012

    def event(self):
        self.pick([*[super().event] * 10, self._change_tool, self._switch_input, self._grip_now])()

    def steps(self):
        """Each comes after a move. A workpiece is put down only after it has been picked up."""
        self._supply_a_workpiece()
        kinds = []
        for kind in super().steps():
            if kind == "detach":
                kinds.append("attach")
            kinds += [self.pick(["short_line", "short_joint_move"]), kind]
        return [*kinds, "short_line"]

    def after_tick(self):
        assert self.controller.trajectory is not None or not self.controller.outputs.get(GLUE)

    def short_line(self):
        shift = self.rng.normal(0, 0.04, 3).tolist()
        return MoveL(shift, rpy=(0, 0, 0), relative=True, blend_radius=0.02, hand=self.pick(self.storm.hands))

    def short_joint_move(self):
        return MoveJ(self.controller.commanded_joints + self.rng.normal(0, 0.2, len(self.storm.home)), speed=2)

    def gripper(self):
        return Grip(self.pick([0.0, 0.04]), 40.0)

    def wait(self):
        return Wait(self.rng.uniform(0, 0.4))

    def set_output(self):
        return SetOutput(GLUE, reset_on_stop=True)

    def wait_input(self):
        self._switch_input()
        return WaitInput(SENSOR, timeout=0.3)

    def set_tool(self):
        return SetTool(self.pick(["", *TOOLS]))

    def attach(self):
        """The ball, or a new carton."""
        return Attach("part") if self.chance(0.7) else Attach("carton", CARTON, mass=0.2)

    def detach(self):
        return Detach()

    def remove(self):
        return Remove("part")

    def _supply_a_workpiece(self):
        if {"attach", "detach", "remove"}.isdisjoint(self.chosen):
            return
        place = self.storm.tool_pose() @ (0, 0, 0.25, 1)
        cartons = {f"{family}.{name}": False for family, name in self._cartons()}
        part = {"held_objects.part": False, "keep_out_spheres.part": [*place[:3], 0.02], "workpieces.part": 0.1}
        self.storm.set(cartons | part)

    def _cartons(self):
        for family in ("held_boxes", "keep_out_boxes", "workpieces"):
            yield from ((family, name) for name in getattr(self.storm.settings, family) if name.startswith("carton"))

    def _change_tool(self):
        self.storm.set({"tool": self.pick(["", *TOOLS])})

    def _switch_input(self):
        self.controller.inputs[SENSOR] = self.chance(0.7)

    def _grip_now(self):
        self.storm.watch(self.controller.submit_grip(self.pick(["open", "close", 0.03]), 20.0))
