"""The arm, a gripper and the can-pick cell in MuJoCo, built from the URDF."""

from collections.abc import Callable
from xml.etree import ElementTree

import numpy as np

from ur5e_ik.collision.solids import solids_of
from ur5e_ik.errors import Error, ModelError, missing_extra
from ur5e_ik.model.mounting import TCP
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.numerics.wrenches import rotated
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.can_cell import CanState
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.driver import SERVO_SECONDS
from ur5e_ik.sim.fingers import STROKE

try:
    import mujoco
except ImportError:
    raise Error(missing_extra("mujoco", "sim")) from None

_IMPORT_OPTIONS = '<mujoco><compiler discardvisual="false" fusestatic="false" balanceinertia="true"/></mujoco>'
_UPRIGHT = (1.0, 0.0, 0.0, 0.0)  # as MuJoCo's quaternion, wxyz
# MuJoCo's groups of geoms. All that is no link of the arm is in group 0.
VISUAL_GROUP = 1
COLLISION_GROUP = 2

_AXES = "xyz"
_FAR = 1.0  # m, beyond which a distance is not measured

# The arm.
_LINK_DENSITY = 1500.0  # kg/m^3; gives the primitives about the real links' masses
_DEFAULT_INERTIAL = (  # kg and kg m^2, for a link that has neither a mass nor a primitive
    '<inertial><mass value="1"/><inertia ixx="0.005" iyy="0.005" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>'
)
_JOINT_ARMATURE = 0.1  # kg m^2
_STIFFNESS_PER_TORQUE = 200.0  # N m/rad for each N m that a joint can give
_DEFAULT_MAX_TORQUE = 150.0  # N m, where the URDF gives none

# The gripper, the size of a Robotiq 2F-85. MuJoCo's sizes are radii and half lengths. Depths are along the flange's z.
_LEFT_FINGER = "left_finger"
_RIGHT_FINGER = "right_finger"
_HOUSING_SIZE = (0.0375, 0.035, 0.0)  # m
_HOUSING_DEPTH = 0.035  # m
_PALM_SIZE = (0.055, 0.02, 0.01)  # m
_PALM_DEPTH = 0.08  # m
_PAD_SIZE = (0.005, 0.011, 0.045)  # m
_PAD_DEPTH = 0.135  # m
_FINGER_ARMATURE = 1.0  # kg
_FINGER_DAMPING = 20.0  # N s/m
_FINGER_STIFFNESS = 8000.0  # N/m
_FINGER_LAG = 0.01  # s
_INITIAL_MOTOR_FORCE = 80.0  # N

# Contacts. Frictions are sliding, torsional and rolling.
_PAD_FRICTION = (0.8, 0.01, 0.0)
_CAN_FRICTION = (0.5, 0.005, 0.0)
_PAD_CONTACT_DIMENSIONS = 4  # with torsional friction, so that the can does not swing between the pads
_STIFF_CONSTRAINT = (0.005, 1.0)  # MuJoCo's `solref`: a time constant in s, and a damping ratio
_FRICTION_IMPEDANCE_RATIO = 10.0  # MuJoCo's `impratio`: above 1, what is gripped slips less

# Red, green, blue and opacity.
_GRIPPER_COLOUR = (0.13, 0.13, 0.14, 1.0)
_FLOOR_COLOUR = (0.93, 0.93, 0.93, 1.0)
_CAN_COLOUR = (0.85, 0.1, 0.1, 1.0)
_PROP_COLOUR = (0.95, 0.7, 0.1, 1.0)
_BOX_COLOURS = {"table": (0.72, 0.58, 0.42, 1.0), "belt": (0.25, 0.27, 0.3, 1.0)}


class PhysicalBody:
    """A `Body` with dynamics and contacts.

    Its position servos carry the arm's own weight, as a UR's do. Only friction holds what is gripped.
    """

    q: np.ndarray
    width: float

    def __init__(
        self,
        cell: Workcell,
        can: tuple[float, ...] | None = None,
        prop: can_cell.Box | None = None,
        *,
        for_depth: bool = False,
    ) -> None:
        """`can` is where the can's centre begins, in m. With None there is no can, furniture or floor.

        A `prop` is a box that only `shift_prop` moves, and that nothing collides with.
        With `for_depth` the links also have their collision shapes, which are what a depth camera sees: the visuals
        are a sketch, and stand out of those.
        """
        self.flange = cell.settings.tip_link  # the name of its body
        self.model = _compiled_model(cell, can, prop, for_depth, self._add_more)
        self.data = mujoco.MjData(self.model)
        # Indices into `qpos`.
        self._joints = [self.model.joint(name).qposadr[0] for name in cell.robot.joint_names]
        self._fingers = [self.model.joint(name).qposadr[0] for name in (_LEFT_FINGER, _RIGHT_FINGER)]
        self._dofs = [self.model.joint(name).dofadr[0] for name in cell.robot.joint_names]  # into `qvel`
        self._sensed_bodies = _subtree(self.model, self.model.body(self.flange).id)
        self.reset(cell.initial_joints())

    @property
    def velocities(self) -> np.ndarray:
        """Of the arm's joints, in rad/s."""
        return self.data.qvel[self._dofs]

    def reset(self, q: np.ndarray) -> None:
        """Begin again, at rest at these joints, with the fingers open and the can where it first was."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[self._fingers] = STROKE / 2
        self.place(q)

    def advance(self, target: np.ndarray, width: float, force: float) -> None:
        # The last actuator is the gripper's. It drives both fingers, so it needs twice the force of either.
        self.model.actuator_forcerange[-1] = (-2.0 * force, 2.0 * force)
        self.data.ctrl[:-1] = target
        self.data.ctrl[-1] = width / 2
        mujoco.mj_step(self.model, self.data)
        self._read_state()

    def place(self, q: np.ndarray) -> None:
        self.data.qpos[self._joints] = q
        mujoco.mj_forward(self.model, self.data)
        self._read_state()

    def contact_wrench(self) -> np.ndarray:
        if self.data.ncon == 0:
            return np.zeros(6)
        mujoco.mj_rnePostConstraint(self.model, self.data)
        # MuJoCo gives the torque first, about the whole robot's centre of mass, and along the axes of `world`.
        torque, force = self.data.cfrc_ext[self._sensed_bodies].sum(axis=0).reshape(2, 3)
        flange = self.data.body(self.flange)
        lever = self.data.subtree_com[self.model.body_rootid[flange.id]] - flange.xpos
        return rotated(flange.xmat.reshape(3, 3).T, np.concatenate([force, torque + np.cross(lever, force)]))

    def place_can(self, centre: np.ndarray) -> None:
        """Stand the can upright and at rest, with its centre at this point of `world`."""
        joint = self.data.joint("can")
        joint.qpos = (*centre, *_UPRIGHT)
        joint.qvel = 0.0
        mujoco.mj_forward(self.model, self.data)

    def shift_prop(self, offset: np.ndarray) -> None:
        """Put the prop this far from where it began, in m along the axes of `world`, from the next step on."""
        for axis, distance in zip(_AXES, offset, strict=True):
            self.data.joint(f"prop_{axis}").qpos = distance

    def distance_to_prop(self) -> float:
        """The least from any shape of the arm or the gripper, in m, up to 1. Negative is inside it."""
        prop = self.model.geom("prop").id
        own = np.flatnonzero(self.model.body_rootid[self.model.geom_bodyid] == self.model.body(self.flange).rootid)
        return min(mujoco.mj_geomDistance(self.model, self.data, geom, prop, _FAR, None) for geom in own)

    def can(self) -> CanState:
        return CanState.at(self.can_pose())

    def can_pose(self) -> np.ndarray:
        """4x4 in `world`, of its centre, with z along its axis."""
        can = self.data.body("can")
        pose = np.eye(4)
        pose[:3, :3] = can.xmat.reshape(3, 3)
        pose[:3, 3] = can.xpos
        return pose

    def _add_more(self, spec: mujoco.MjSpec) -> None:
        """For a subclass, to add a scene of its own to the robot."""

    def _read_state(self) -> None:
        self.q = self.data.qpos[self._joints]
        self.width = float(self.data.qpos[self._fingers].sum())


def _subtree(model: mujoco.MjModel, root: int) -> list[int]:
    """The numbers of a body and of all below it. MuJoCo numbers each body after its parent."""
    bodies = [root]
    for body in range(root + 1, model.nbody):
        if model.body_parentid[body] in bodies:
            bodies.append(body)
    return bodies


def _compiled_model(
    cell: Workcell,
    can: tuple[float, ...] | None,
    prop: can_cell.Box | None,
    for_depth: bool,
    add_more: Callable[[mujoco.MjSpec], None],
) -> mujoco.MjModel:
    try:
        spec = _robot_spec(cell)
        add_more(spec)
        if can is not None:
            _add_furniture(spec)
            _add_can(spec, can)
        if for_depth:
            _add_collision_shapes(spec, cell)
        if prop is not None:
            _add_prop(spec, prop)
        return spec.compile()
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise ModelError(f"{cell.multibody.description.label}: MuJoCo cannot simulate it: {cause}") from None


def _robot_spec(cell: Workcell) -> mujoco.MjSpec:
    """The arm and its gripper, with an actuator for each of the arm's joints, and then one for the fingers."""
    spec = mujoco.MjSpec.from_string(_importable_urdf(cell))
    spec.option.timestep = PERIOD
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = _FRICTION_IMPEDANCE_RATIO
    for geom in spec.geoms:
        geom.density = _LINK_DENSITY
        geom.group = VISUAL_GROUP
    _add_gripper(spec, flange=spec.body(cell.settings.tip_link))
    for geom in spec.geoms:
        # With these masks, the robot touches the world, and not itself.
        geom.contype = 1
        geom.conaffinity = 0
    for body in spec.bodies:
        body.gravcomp = 1.0
    _add_actuators(spec, cell.robot.joint_names)
    return spec


def _importable_urdf(cell: Workcell) -> str:
    """Without the meshes, which we never read, and with a mass for each moving link that then has none."""
    robot = ElementTree.fromstring(cell.multibody.description.xml())
    joints = cell.multibody.description.joints.values()
    moving_links = {joint.child for joint in joints if joint.type != "fixed"}
    for link in robot.findall("link"):
        for shape in [*link.findall("visual"), *link.findall("collision")]:
            if shape.find("geometry/mesh") is not None:
                link.remove(shape)
        has_mass = any(link.find(tag) is not None for tag in ("inertial", "visual", "collision"))
        if link.get("name") in moving_links and not has_mass:
            link.append(ElementTree.fromstring(_DEFAULT_INERTIAL))
    for options in robot.findall("mujoco"):
        robot.remove(options)
    robot.append(ElementTree.fromstring(_IMPORT_OPTIONS))
    return ElementTree.tostring(robot, encoding="unicode")


def _add_actuators(spec: mujoco.MjSpec, joint_names: list[str]) -> None:
    for name in joint_names:
        joint = spec.joint(name)
        joint.armature = _JOINT_ARMATURE
        max_torque = joint.actfrcrange[1]
        if max_torque == 0.0:
            max_torque = _DEFAULT_MAX_TORQUE
        _add_servo(spec, name, _STIFFNESS_PER_TORQUE * max_torque, SERVO_SECONDS)
    motor = _add_servo(spec, _LEFT_FINGER, _FINGER_STIFFNESS, _FINGER_LAG)
    motor.forcelimited = True
    motor.forcerange = (-_INITIAL_MOTOR_FORCE, _INITIAL_MOTOR_FORCE)


def _add_servo(spec: mujoco.MjSpec, joint: str, stiffness: float, lag: float) -> mujoco.MjsActuator:
    """A PD position servo: force = stiffness * (target - position - lag * velocity), with `lag` in s."""
    servo = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, biastype=mujoco.mjtBias.mjBIAS_AFFINE)
    servo.gainprm[0] = stiffness
    servo.biasprm[1] = -stiffness
    servo.biasprm[2] = -stiffness * lag
    return servo


def _add_gripper(spec: mujoco.MjSpec, flange: mujoco.MjsBody) -> None:
    """A housing, a palm, and two fingers that slide together along the flange's x."""
    shapes = mujoco.mjtGeom
    flange.add_geom(type=shapes.mjGEOM_CYLINDER, size=_HOUSING_SIZE, pos=(0, 0, _HOUSING_DEPTH), rgba=_GRIPPER_COLOUR)
    flange.add_geom(type=shapes.mjGEOM_BOX, size=_PALM_SIZE, pos=(0, 0, _PALM_DEPTH), rgba=_GRIPPER_COLOUR)
    _add_finger(flange, _LEFT_FINGER, direction=1)
    _add_finger(flange, _RIGHT_FINGER, direction=-1)
    coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=_RIGHT_FINGER, name2=_LEFT_FINGER)
    coupling.data[:2] = (0.0, 1.0)  # a polynomial's coefficients: right = 0 + 1 * left
    coupling.solref = _STIFF_CONSTRAINT


def _add_finger(flange: mujoco.MjsBody, name: str, direction: int) -> None:
    """A pad that opens toward +x or -x, by the sign of `direction`. At 0, its face is on the flange's axis."""
    finger = flange.add_body(name=name)
    finger.add_joint(
        name=name,
        type=mujoco.mjtJoint.mjJNT_SLIDE,
        axis=(direction, 0, 0),
        armature=_FINGER_ARMATURE,
        damping=_FINGER_DAMPING,
    )
    centre = (direction * _PAD_SIZE[0], 0, _PAD_DEPTH)
    pad = finger.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=_PAD_SIZE, pos=centre, rgba=_GRIPPER_COLOUR)
    pad.condim = _PAD_CONTACT_DIMENSIONS
    pad.friction = _PAD_FRICTION
    pad.solref = _STIFF_CONSTRAINT


def _add_furniture(spec: mujoco.MjSpec) -> None:
    """An endless floor, the table and the belt."""
    world = spec.worldbody
    world.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), rgba=_FLOOR_COLOUR)
    for name, box in can_cell.BOXES.items():
        half_size = np.divide(box.size, 2)
        world.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=box.centre, size=half_size, rgba=_BOX_COLOURS[name])


def _add_can(spec: mujoco.MjSpec, centre: tuple[float, ...]) -> None:
    body = spec.worldbody.add_body(name="can", pos=centre)
    body.add_freejoint(name="can")
    size = (can_cell.CAN_RADIUS, can_cell.CAN_HEIGHT / 2, 0)
    geom = body.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=size, mass=can_cell.CAN_MASS, rgba=_CAN_COLOUR)
    geom.friction = _CAN_FRICTION
    geom.solref = _STIFF_CONSTRAINT


def _add_collision_shapes(spec: mujoco.MjSpec, cell: Workcell) -> None:
    """Of the links, without mass or contacts. The tool's are left out, since the gripper is there itself."""
    links = cell.multibody.links
    for body in cell.keep_outs.arm.solids:
        if body.name == TCP or body.name not in links:
            continue
        for shape, size, pose in solids_of(body):
            on_link = inverse(links[body.name].offset) @ pose
            x, y, z, w = to_quaternion(on_link)
            half_size = np.divide(size, 2)
            spec.body(body.name).add_geom(
                type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.upper()}"),
                size=(half_size[0], half_size[2], 0.0) if shape == "cylinder" else half_size,
                pos=on_link[:3, 3],
                quat=(w, x, y, z),
                group=COLLISION_GROUP,
                density=0.0,
                contype=0,
                conaffinity=0,
            )


def _add_prop(spec: mujoco.MjSpec, box: can_cell.Box) -> None:
    """On sliding joints, so that its place is part of `qpos`, and weightless."""
    body = spec.worldbody.add_body(name="prop", pos=box.centre, gravcomp=1.0)
    for name, axis in zip(_AXES, np.eye(3), strict=True):
        body.add_joint(name=f"prop_{name}", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
    geom = body.add_geom(name="prop", type=mujoco.mjtGeom.mjGEOM_BOX, size=np.divide(box.size, 2), rgba=_PROP_COLOUR)
    geom.contype = 0
    geom.conaffinity = 0
