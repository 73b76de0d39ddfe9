"""Every parameter, declared once, in groups by subject.

The node's ROS parameters, the checks of a configuration and the reference in docs/configuration.md all come from here.
"""

import math
from dataclasses import dataclass
from typing import Any

from ur5e_ik.formats import units
from ur5e_ik.settings import value_types
from ur5e_ik.settings.declaration import Declaration, declarations_of, family, family_of_parts, parameter

Numbers = tuple[float, ...]
Names = tuple[str, ...]

# Where a UR arm starts unless `initial_joints` is set, in rad: the elbow up, and the tool pointing down.
HOME = (0.0, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0.0)

# For each `output` that drives a robot, the topic on which that ros2_control controller usually takes commands.
DEFAULT_COMMAND_TOPICS = {
    "position_controller": "forward_position_controller/commands",
    "trajectory_controller": "scaled_joint_trajectory_controller/joint_trajectory",
    "stream_controller": "stream_controller/commands",
}
ROBOT_OUTPUTS = tuple(DEFAULT_COMMAND_TOPICS)


@dataclass(frozen=True, kw_only=True)
class LoopParameters:
    """The control loop."""

    rate: float = parameter(
        50.0,
        value_types.number(10, 500),
        "The controller ticks at this rate, in Hz. Each tick makes one joint command.",
    )
    realtime_priority: int = parameter(
        0,
        value_types.integer(0, 99),
        "The node's tick runs under SCHED_FIFO at this priority, or with 0 as an ordinary thread. If that is not "
        "allowed, the node warns and runs on.",
    )
    cpu_affinity: tuple[int, ...] = parameter(
        (),
        value_types.CORES,
        "The node's tick runs on these processor cores, or on any if the list is empty. If that is not allowed, "
        "the node warns and runs on.",
    )


@dataclass(frozen=True, kw_only=True)
class ModelParameters:
    """The robot's model, and where it stands."""

    urdf: str = parameter(
        "",
        value_types.PATH,
        "The robot's model is read from this URDF or xacro file. The word `topic` takes it from the topic "
        "`robot_description`. If this is empty, the model is the shipped UR5e, or with a robot that of the topic.",
    )
    xacro_args: tuple[str, ...] = parameter(
        (),
        value_types.ASSIGNMENTS,
        "These arguments are given to the xacro file that `urdf` names.",
    )
    robot_description: str = parameter(
        "",
        value_types.TEXT,
        "The robot's model is read from this text, which is a URDF, in place of the file that `urdf` names.",
    )
    kinematics_file: str = parameter(
        "",
        value_types.PATH,
        "This calibration file of a UR arm corrects the model's kinematics. If it is empty, the URDF's are used.",
    )
    base_link: str = parameter(
        "base_link",
        value_types.NAME,
        "The chain of joints that the controller drives starts from this link of the URDF.",
    )
    tip_link: str = parameter(
        "tool0",
        value_types.NAME,
        "The chain of joints that the controller drives ends at this link of the URDF.",
    )
    mount: Numbers = parameter(
        (0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
        value_types.POSE,
        "The URDF's root link has this pose in the frame `world`, in m and rad.",
    )
    tcp_offset: Numbers = parameter(
        (0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
        value_types.POSE,
        "The tool point, which is the frame `tcp`, has this pose in the frame of `tip_link`, in m and rad.",
    )
    hands: dict[str, str] = family(
        {},
        value_types.NAME,
        "The robot has several arms, and that of the hand of this name ends at this link of the URDF. The main hand, "
        "which has `tcp`, is the one at `tip_link`, or else the URDF's first.",
    )
    hand_offsets: dict[str, Numbers] = family(
        {},
        value_types.FRAME,
        "The tool point of the hand of this name, which is the frame `tcp/<name>`, has this pose in the frame of that "
        "hand's link, in m and rad.",
    )
    initial_joints: Numbers = parameter(
        (),
        value_types.JOINTS,
        "The arm starts at these joint positions, in rad, unless a robot reports its own. If the list is empty, a UR "
        "arm starts in its home pose, and any other at zeros.",
    )
    soft_joint_limits: bool = parameter(
        False,
        value_types.SWITCH,
        "If this is true, the URDF's `<safety_controller>` tags narrow the position limits of bounded joints.",
    )


@dataclass(frozen=True, kw_only=True)
class ToolParameters:
    """Tools and frames."""

    tool: str = parameter(
        "",
        value_types.NAME,
        "The tool of this name is in use. If it is empty, the tool is that of `tcp_offset`. It can change only while "
        "the arm stands still, and never moves it.",
        live=True,
    )
    tools: dict[str, Numbers] = family_of_parts(
        {
            "point": (
                value_types.FRAME,
                "While this tool is in use, the tool point `tcp` has this pose in the frame of `tip_link`, in m and "
                "rad. A tool without one has that of `tcp_offset`.",
            ),
            "shape": (
                value_types.CAPSULES,
                "These capsules are this tool's shape, in m in the frame of `tip_link`. Without them, the shape of "
                "`link_capsules.tcp` stays where it is.",
            ),
            "payload": (
                value_types.PAYLOAD,
                "This tool has this mass, in kg, with its centre here in the frame of `tip_link`, in m. The robot's "
                "driver is told so. Without it, the robot keeps the payload that it has.",
            ),
        },
        live=True,
    )
    frames: dict[str, Numbers] = family(
        {},
        value_types.FRAME,
        "The frame of this name has this pose in the frame `world`, in m and rad. Poses may be given in it.",
        live=True,
    )


@dataclass(frozen=True, kw_only=True)
class LimitParameters:
    """How fast the arm may move.

    A sliding joint's limits have m in place of rad.
    """

    max_joint_step: float | Numbers = parameter(
        0.125,
        value_types.per_joint(1e-4, 1, units.RADIANS),
        "No joint moves further than this in one tick, in rad.",
        live=True,
    )
    max_joint_speed: float | Numbers = parameter(
        (),
        value_types.per_joint(1e-3, 100, units.RADIANS_PER_SECOND),
        "No joint moves faster than this, in rad/s. The URDF's speed limits hold too, and alone if this is empty.",
        live=True,
    )
    max_joint_acceleration: float | Numbers = parameter(
        5.0,
        value_types.per_joint(0.01, 1000, units.RADIANS_PER_SECOND_SQUARED),
        "No joint accelerates or brakes harder than this, in rad/s^2.",
        live=True,
    )
    max_joint_jerk: float | Numbers = parameter(
        100.0,
        value_types.per_joint(0.1, 1e9),
        "No joint's jerk exceeds this in a move or while it follows setpoints, but for an emergency stop, in rad/s^3.",
        live=True,
    )
    max_tcp_speed: float = parameter(
        1.0,
        value_types.number(1e-3, 1000, units.METRES_PER_SECOND),
        "The tool point, or that of each hand, moves no faster than this, in m/s.",
        live=True,
    )


@dataclass(frozen=True, kw_only=True)
class ObstacleParameters:
    """The obstacles."""

    keep_out_planes: dict[str, Numbers] = family(
        {"floor": (0.0, 0.0, -1.0, 0.0)},
        value_types.PLANE,
        "The joint centres and the tool point stay on the side of this plane where ax + by + cz + d <= 0, with x, y "
        "and z in m in the frame `world`.",
        live=True,
    )
    keep_out_boxes: dict[str, Numbers] = family(
        {},
        value_types.BOX,
        "The whole arm keeps clear of this box, which is given in the frame `world`, in m and rad.",
        live=True,
    )
    keep_out_spheres: dict[str, Numbers] = family(
        {},
        value_types.SPHERE,
        "The whole arm keeps clear of this sphere, which is given in the frame `world`, in m.",
        live=True,
    )
    keep_out_capsules: dict[str, Numbers] = family(
        {},
        value_types.CAPSULE,
        "The whole arm keeps clear of this capsule, which is given in the frame `world`, in m.",
        live=True,
    )
    keep_out_meshes: dict[str, str] = family(
        {},
        value_types.MESH_FILE,
        "The whole arm keeps clear of the surface in this STL, OBJ, DAE or GLB file, which `mesh_poses` places.",
        live=True,
    )
    mesh_poses: dict[str, Numbers] = family(
        {},
        value_types.MESH_POSE,
        "The keep-out mesh of this name has this pose in the frame `world`, in m and rad, or else is at the origin. "
        "A scale of 0.001 reads a file that is in millimetres.",
        live=True,
    )


@dataclass(frozen=True, kw_only=True)
class CollisionParameters:
    """The arm's own shapes, and the rules by which they are kept clear."""

    whole_body_planes: Names = parameter(
        (),
        value_types.NAMES,
        "The keep-out planes of these names guard the arm's shapes, not just its joint centres and its tool point.",
        live=True,
    )
    keep_out_margin: float = parameter(
        0.005,
        value_types.number(0, 10, units.METRES),
        "The arm's shapes stay this far from obstacles, in m.",
        live=True,
    )
    keep_out_margins: dict[str, float] = family(
        {},
        value_types.number(0, 10, units.METRES),
        "The arm stays this far from the obstacle of this name, in m, whatever `keep_out_margin` is.",
        live=True,
    )
    link_capsules: dict[str, Any] = family(
        {},
        value_types.CAPSULES,
        "These capsules are the shape of the link of this name, in m in its own frame. The name `tcp` gives the "
        "tool's shape.",
        live=True,
    )
    held_objects: dict[str, Numbers] = family(
        {},
        value_types.CAPSULES,
        "These capsules are the shape of an object that moves with the tool, in m in the frame `tcp`.",
        live=True,
    )
    held_boxes: dict[str, Numbers] = family(
        {},
        value_types.BOX,
        "This box is the shape of an object that moves with the tool, in m and rad in the frame `tcp`.",
        live=True,
    )
    workpieces: dict[str, float] = family(
        {},
        value_types.MASS,
        "The obstacle or held object of this name is a workpiece of this mass, in kg. The tool may touch it, and while "
        "it is held it may touch the obstacles. Touching is without `keep_out_margin`, and never entering.",
        live=True,
    )
    allowed_contacts: dict[str, Names] = family(
        {},
        value_types.NAMES,
        "The link, held object or obstacle of this name may touch each of those that are listed.",
        live=True,
    )
    self_collision: bool = parameter(
        True,
        value_types.SWITCH,
        "If this is true, the arm's links are kept clear of each other.",
        live=True,
    )
    arm_margin: float = parameter(
        0.005,
        value_types.number(0, 10, units.METRES),
        "The arms of different `hands`, with what they hold, stay this far from each other, in m.",
        live=True,
    )
    srdf: str = parameter(
        "",
        value_types.PATH,
        "The pairs of links whose collisions this SRDF file of MoveIt's disables are not kept clear of each other.",
    )


@dataclass(frozen=True, kw_only=True)
class PlanningParameters:
    """Planning."""

    roadmap: str = parameter(
        "",
        value_types.PATH,
        "A MoveJ with `plan_around` takes its way from this file of `ur5e_ik roadmap`, wherever that reaches.",
    )


@dataclass(frozen=True, kw_only=True)
class CloudParameters:
    """Point clouds.

    The first three take effect with the next cloud.
    """

    cloud_voxel_size: float = parameter(
        0.02,
        value_types.number(0.002, 0.5, units.METRES),
        "A cloud is thinned to one ball for each cube with sides of this length, in m.",
        live=True,
    )
    cloud_padding: float = parameter(
        0.015,
        value_types.number(0, 0.5, units.METRES),
        "A cloud's points may be off by this much, in m. Those that are so near to the arm or to what it holds are "
        "removed, and the arm stays so much further from the others.",
        live=True,
    )
    cloud_min_points: int = parameter(
        1,
        value_types.integer(1, 10_000),
        "A voxel is a stray if it and its 26 neighbours have fewer points than this. A value of 1 keeps all.",
        live=True,
    )
    cloud_timeout: float = parameter(
        1.0,
        value_types.number(0, 60, units.SECONDS),
        "The arm holds while the newest of a stream of stamped clouds is older than this, in s. With 0 it never does.",
        live=True,
    )


@dataclass(frozen=True, kw_only=True)
class TrackingParameters:
    """The pace of motion, and how setpoints are followed."""

    speed_override: float = parameter(
        100.0,
        value_types.number(0, 100),
        "Every motion runs at this part of its speed, in percent. A value of 0 pauses the arm.",
        live=True,
    )
    feed_forward: bool = parameter(
        True,
        value_types.SWITCH,
        "If this is true, the arm follows a stream of setpoints closely, but passes its last pose if it stops dead. "
        "If it is false, the arm lags instead.",
        live=True,
    )
    twist_timeout: float = parameter(
        0.15,
        value_types.number(0.01, 10, units.SECONDS),
        "An arm that follows twists or joint velocities brakes when none has come for this long, in s.",
        live=True,
    )
    rest_joints: Numbers = parameter(
        (),
        value_types.JOINTS,
        "While the tool moves, spare joints keep as near as they can to these positions, in rad. If the list is "
        "empty, they keep to where the arm started, or was last sent by its joints.",
        live=True,
    )
    tracker: str = parameter(
        "dls",
        value_types.choice("dls", "classic"),
        "This method follows setpoints: `dls` is damped least squares, and `classic` is the textbook pseudo-inverse "
        "loop, which ignores orientation.",
    )
    classic_gain: float = parameter(
        0.01,
        value_types.number(1e-4, 1),
        "The `classic` tracker closes this fraction of the position error in each tick.",
        live=True,
    )
    classic_epsilon: float = parameter(
        0.01,
        value_types.number(1e-9, 1, units.RADIANS),
        "The `classic` tracker finds its Jacobian by finite differences of this size, in rad.",
        live=True,
    )
    classic_deadband: float = parameter(
        0.01,
        value_types.number(0, 1, units.METRES),
        "The `classic` tracker stops when the tool point is this near to the setpoint, in m.",
        live=True,
    )


@dataclass(frozen=True, kw_only=True)
class ForceParameters:
    """The force sensor, and contact."""

    max_tool_force: float = parameter(
        0.0,
        value_types.number(0, 500),
        "While the force on the tool is beyond this, in N, the arm may only ease it. With 0 there is no limit.",
        live=True,
    )
    contact_speed: float = parameter(
        0.01,
        value_types.number(1e-4, 0.25, units.METRES_PER_SECOND),
        "A compliant tool that is to exert a force seeks the surface at this speed, in m/s. So does a guarded move "
        "that has no speed of its own.",
        live=True,
    )
    force_deadband: float = parameter(
        3.5,
        value_types.number(0, 100),
        "Along its free axes, a compliant tool is not moved by this much force, in N. About them, the same holds for "
        "the torque of this force at 5 cm.",
        live=True,
    )
    force_delay: float = parameter(
        0.034,
        value_types.number(0, 0.25, units.SECONDS),
        "The robot's lag and its sensor's delay together are this long, in s.",
        live=True,
    )
    wrench_timeout: float = parameter(
        0.1,
        value_types.number(0.01, 10, units.SECONDS),
        "All that depends on the force ends when no wrench has come for this long, in s.",
        live=True,
    )
    wrench_topic: str = parameter(
        "force_torque_sensor_broadcaster/wrench",
        value_types.TOPIC_OR_EMPTY,
        "The robot's force sensor is read from this topic. If it is empty, there is no sensor.",
    )
    force_sensor_pose_topic: str = parameter(
        "tcp_pose_broadcaster/pose",
        value_types.TOPIC,
        "The robot reports on this topic where its pendant's TCP is, which is the frame of a UR's wrench.",
    )
    force_sensor_pose: Numbers = parameter(
        (),
        value_types.POSE_OR_EMPTY,
        "The wrench's frame has this pose in the frame of `tip_link`, in m and rad. If it is empty, that frame is the "
        "link that the wrench names, or else the pendant's TCP.",
        live=True,
    )
    force_sensor_feels_payload: bool = parameter(
        False,
        value_types.SWITCH,
        "If this is true, the controller takes the weight of the tool's payload off the wrench. A UR does so itself.",
        live=True,
    )


@dataclass(frozen=True, kw_only=True)
class DriverParameters:
    """The connection to a robot's driver."""

    output: str = parameter(
        "joint_states",
        value_types.choice("joint_states", *ROBOT_OUTPUTS),
        "Joint commands go to this output. With `joint_states` there is no robot, and they are published as the "
        "arm's state. Each of the others drives a robot through that kind of ros2_control controller.",
    )
    command_topic: str = parameter(
        "",
        value_types.TOPIC_OR_EMPTY,
        "The robot's controller takes its commands on this topic. If it is empty, the usual one for `output` is used.",
    )
    joint_states_topic: str = parameter(
        "joint_states",
        value_types.TOPIC,
        "The robot's joint states are read from this topic. Without a robot, the controller publishes them there.",
    )
    speed_scaling_topic: str = parameter(
        "speed_scaling_state_broadcaster/speed_scaling",
        value_types.TOPIC,
        "The robot reports its speed slider on this topic, in percent.",
    )
    program_topic: str = parameter(
        "io_and_status_controller/robot_program_running",
        value_types.TOPIC,
        "The robot reports on this topic whether its program is running.",
    )
    safety_mode_topic: str = parameter(
        "io_and_status_controller/safety_mode",
        value_types.TOPIC,
        "The robot reports its safety mode on this topic, which tells a protective stop from a pause.",
    )
    io_controller: str = parameter(
        "io_and_status_controller",
        value_types.TOPIC,
        "The robot's driver has `set_io`, `io_states` and `set_payload` under this name.",
    )
    controller_manager: str = parameter(
        "controller_manager",
        value_types.TOPIC,
        "The controller manager of ros2_control is the node of this name.",
    )
    activate_controller: bool = parameter(
        True,
        value_types.SWITCH,
        "If this is true and `output` is `stream_controller`, the node loads that controller and switches to it, "
        "once, when the robot's program plays.",
    )
    jitter_buffer: float = parameter(
        0.002,
        value_types.number(0, 0.1, units.SECONDS),
        "Each command for a robot is made this much early, in s. A larger value rides out more jitter, and adds to "
        "the lag.",
    )
    driver_rate: float = parameter(
        500.0,
        value_types.number(10, 2000),
        "The robot's ros2_control loop updates at this rate, in Hz. It matters only if `output` is "
        "`trajectory_controller` and control_msgs is not installed.",
    )
    joint_prefix: str = parameter(
        "",
        value_types.TEXT,
        "The robot's driver puts this text, its `tf_prefix`, before the names of joints and links.",
    )
    feedback_timeout: float = parameter(
        0.15,
        value_types.number(0.01, 10, units.SECONDS),
        "The arm brakes, and its goal fails, when the robot has sent no state of some joint for this long, in s.",
    )
    max_following_error: float = parameter(
        0.03,
        value_types.number(1e-3, 1, units.RADIANS),
        "The arm brakes, and its goal fails, when the robot's joints stray further than this, in rad, from the last "
        "0.25 s of commands.",
    )
    goal_tolerance: float = parameter(
        1e-3,
        value_types.number(1e-6, 1, units.RADIANS),
        "A move succeeds when each of the robot's measured joints is this near to its goal, in rad.",
    )


@dataclass(frozen=True, kw_only=True)
class GripperParameters:
    """The gripper."""

    gripper_action: str = parameter(
        "robotiq_gripper_controller/gripper_cmd",
        value_types.TOPIC,
        "The gripper's own driver serves the action of this name, through which the controller moves the fingers.",
    )
    gripper_joint: str = parameter(
        "robotiq_85_left_knuckle_joint",
        value_types.NAME,
        "The gripper's driver moves the joint of this name, from whose position the width of the opening is found.",
    )
    gripper_closed_position: float = parameter(
        0.7929,
        value_types.number(1e-3, 100, units.RADIANS),
        "The gripper is closed when `gripper_joint` is at this position, in rad. It is fully open at 0.",
    )
    gripper_stroke: float = parameter(
        0.085,
        value_types.number(1e-3, 1, units.METRES),
        "The gripper's fingers are this far apart when they are fully open, in m.",
    )
    gripper_rated_speed: float = parameter(
        0.15,
        value_types.number(1e-3, 10, units.METRES_PER_SECOND),
        "The gripper's opening changes at this speed, in m/s. It serves only to foretell how long a program takes.",
        live=True,
    )
    gripper_setpoint_force: float = parameter(
        40.0,
        value_types.number(0.1, 1000),
        "The fingers press with at most this force, in N, when they follow a streamed width.",
        live=True,
    )


@dataclass(frozen=True, kw_only=True)
class MoveItParameters:
    """MoveIt's interfaces."""

    scene_services: bool = parameter(
        True,
        value_types.SWITCH,
        "If this is true, the node serves `apply_planning_scene` and `get_planning_scene`. Set it to false beside a "
        "`move_group`, which serves them too.",
    )
    servo: bool = parameter(
        False,
        value_types.SWITCH,
        "If this is true, the node also has the topics and services of MoveIt Servo.",
    )
    servo_node: str = parameter(
        "servo_node",
        value_types.TOPIC,
        "Servo's topics and services are under this name.",
    )
    servo_command_in_type: str = parameter(
        "unitless",
        value_types.choice("unitless", "speed_units"),
        "Servo's twists and joint velocities are from -1 to 1, times the scales, or else in m/s and rad/s.",
        live=True,
    )
    servo_linear_scale: float = parameter(
        0.4,
        value_types.number(1e-3, 10, units.METRES_PER_SECOND),
        "A unitless 1 moves the tool at this speed, in m/s. It is also the most for `speed_units`, and toward a pose.",
        live=True,
    )
    servo_rotational_scale: float = parameter(
        0.8,
        value_types.number(1e-3, 10, units.RADIANS_PER_SECOND),
        "A unitless 1 turns the tool at this speed, in rad/s. It also caps `speed_units`, and turns toward a pose.",
        live=True,
    )
    servo_joint_scale: float = parameter(
        0.5,
        value_types.number(1e-3, 10, units.RADIANS_PER_SECOND),
        "A unitless 1 turns a joint at this speed, in rad/s.",
        live=True,
    )


# In the order of the reference. `Settings` derives from each of them.
GROUPS = (
    LoopParameters,
    ModelParameters,
    ToolParameters,
    LimitParameters,
    ObstacleParameters,
    CollisionParameters,
    PlanningParameters,
    CloudParameters,
    TrackingParameters,
    ForceParameters,
    DriverParameters,
    GripperParameters,
    MoveItParameters,
)
PARAMETERS: dict[str, Declaration] = {
    name: declaration for group in GROUPS for name, declaration in declarations_of(group).items()
}

# The names of the parameters from which each part of a workcell is built, so that a change rebuilds only that part.
LIMITS = tuple(declarations_of(LimitParameters))
OBSTACLES = tuple(name for name in declarations_of(ObstacleParameters) if name != "mesh_poses")
HELD = ("held_objects", "held_boxes")
TOOLS = ("tool", "tools")
ARM_SHAPES = ("link_capsules", *HELD, "workpieces", "self_collision", "srdf", *TOOLS)
KEEP_OUT_RULES = (*declarations_of(CollisionParameters), *TOOLS)
KEEP_OUTS = (*OBSTACLES, "mesh_poses", *declarations_of(CollisionParameters))
