"""The arm, a gripper and the can-pick cell in MuJoCo, built from the URDF."""

import math

import numpy as np

from ur5e_ik.errors import Error
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.driver import SERVO_SECONDS
from ur5e_ik.sim.fingers import STROKE

try:
    import mujoco
except ImportError:
    raise Error("physics needs MuJoCo: install the sim extra, with pip install '.[sim]' in a clone") from None

_IMPORT_OPTIONS = '<mujoco><compiler discardvisual="false" fusestatic="false"/></mujoco></robot>'
_LINK_DENSITY = 1500.0  # gives the primitives about the real links' masses
_STIFFNESS = 200.0  # N m/rad for each N m that a joint can give
_FINGER, _FINGER_DEPTH = (0.005, 0.011, 0.045), 0.135
_DARK = (0.13, 0.13, 0.14, 1.0)


class PhysicalBody:
    """Position servos that carry the arm's own weight, as a UR's do. Only friction holds what is gripped."""

    def __init__(self, cell: Workcell, can: tuple[float, ...] | None = None) -> None:
        spec = mujoco.MjSpec.from_string(cell.multibody.description.xml().replace("</robot>", _IMPORT_OPTIONS))
        spec.option.timestep, spec.option.integrator = PERIOD, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10.0
        for geom in spec.geoms:
            geom.density, geom.group = _LINK_DENSITY, 0
        _add_gripper(spec, spec.body(cell.settings.tip_link))
        for geom in spec.geoms:  # the arm touches the world, and not itself
            geom.contype, geom.conaffinity = 1, 0
        for body in spec.bodies:
            body.gravcomp = 1.0
        for name in cell.robot.joint_names:
            joint = spec.joint(name)
            joint.armature = 0.1
            _add_servo(spec, name, _STIFFNESS * (joint.actfrcrange[1] or 150.0), SERVO_SECONDS)
        _add_servo(spec, "left_finger", 8000.0, 0.01)
        if can is not None:
            _add_cell(spec, can)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._joints = [self.model.joint(name).qposadr[0] for name in cell.robot.joint_names]
        self._fingers = [self.model.joint(f"{side}_finger").qposadr[0] for side in ("left", "right")]
        self.data.qpos[self._fingers] = STROKE / 2
        self.place(cell.initial_joints())

    def advance(self, target: np.ndarray, width: float, force: float) -> None:
        # One motor drives both fingers, so it needs twice the force of either.
        self.model.actuator_forcerange[-1] = (-2.0 * force, 2.0 * force)
        self.data.ctrl[:-1], self.data.ctrl[-1] = target, width / 2
        mujoco.mj_step(self.model, self.data)
        self._read()

    def place(self, q: np.ndarray) -> None:
        self.data.qpos[self._joints] = q
        mujoco.mj_forward(self.model, self.data)
        self._read()

    def can(self) -> tuple[np.ndarray, float]:
        """Its centre, and its tilt from upright."""
        can = self.data.body("can")
        return can.xpos.copy(), math.acos(min(max(can.xmat[8], -1.0), 1.0))

    def _read(self) -> None:
        self.q, self.width = self.data.qpos[self._joints], float(self.data.qpos[self._fingers].sum())


def _add_servo(spec: "mujoco.MjSpec", joint: str, stiffness: float, lag: float) -> None:
    servo = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, biastype=mujoco.mjtBias.mjBIAS_AFFINE)
    servo.gainprm[0], servo.biasprm[1], servo.biasprm[2] = stiffness, -stiffness, -stiffness * lag
    if joint == "left_finger":
        servo.forcelimited, servo.forcerange = True, (-80.0, 80.0)


def _add_gripper(spec: "mujoco.MjSpec", flange: "mujoco.MjsBody") -> None:
    """Two fingers that slide along the flange's x, the size of a Robotiq 2F-85's."""
    box, slide = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtJoint.mjJNT_SLIDE
    flange.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=(0.0375, 0.035, 0), pos=(0, 0, 0.035), rgba=_DARK)
    flange.add_geom(type=box, size=(0.055, 0.02, 0.01), pos=(0, 0, 0.08), rgba=_DARK)
    for side, sign in (("left", 1), ("right", -1)):
        finger = flange.add_body(name=f"{side}_finger")
        finger.add_joint(name=f"{side}_finger", type=slide, axis=(sign, 0, 0), armature=1.0, damping=20.0)
        pad = finger.add_geom(type=box, size=_FINGER, pos=(sign * _FINGER[0], 0, _FINGER_DEPTH), rgba=_DARK)
        pad.condim, pad.friction, pad.solref = 4, (0.8, 0.01, 0.0), (0.005, 1.0)
    coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1="right_finger", name2="left_finger")
    coupling.data[:2], coupling.solref = (0.0, 1.0), (0.005, 1.0)


def _add_cell(spec: "mujoco.MjSpec", can: tuple[float, ...]) -> None:
    world, colours = spec.worldbody, {"table": (0.72, 0.58, 0.42, 1.0), "belt": (0.25, 0.27, 0.3, 1.0)}
    world.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), rgba=(0.93, 0.93, 0.93, 1.0))
    for name, (x, y, z, *size) in can_cell.BOXES.items():
        world.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=(x, y, z), size=np.divide(size, 2), rgba=colours[name])
    body = world.add_body(name="can", pos=can)
    body.add_freejoint()
    shape = (can_cell.CAN_RADIUS, can_cell.CAN_HEIGHT / 2, 0)
    geom = body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=shape, mass=can_cell.CAN_MASS, rgba=(0.85, 0.1, 0.1, 1)
    )
    geom.friction, geom.solref = (0.5, 0.005, 0.0), (0.005, 1.0)
