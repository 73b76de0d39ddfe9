"""Every parameter, declared once, and the configuration files that set them."""

import dataclasses
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.model import kinds
from ur5e_ik.model.files import SHIPPED, read_yaml
from ur5e_ik.model.kinds import Kind

HOME = (0.0, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0.0)
MOST_NAMED = 1000
_COMMAND_TOPICS = {
    "position_controller": "forward_position_controller/commands",
    "trajectory_controller": "scaled_joint_trajectory_controller/joint_trajectory",
    "stream_controller": "stream_controller/commands",
}
ROBOT_OUTPUTS = tuple(_COMMAND_TOPICS)


def _parameter(default: Any, kind: Kind, meaning: str, *, live: bool = False) -> Any:
    """A dictionary as the default makes a family, `name.<any name>`, whose members `false` removes."""
    metadata = {"kind": kind, "meaning": meaning, "live": live, "family": isinstance(default, dict)}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def _live(default: Any, kind: Kind, meaning: str) -> Any:
    """One that may change under a running arm."""
    return _parameter(default, kind, meaning, live=True)


@dataclass(frozen=True)
class Settings:
    rate: float = _parameter(50.0, kinds.number(10, 500), "Ticks a second, Hz")
    urdf: str = _parameter(
        "",
        kinds.PATH,
        "A URDF or xacro file, or `topic` for `robot_description`. Empty is the UR5e, or with a robot the topic",
    )
    robot_description: str = _parameter("", kinds.TEXT, "A URDF as text, in place of `urdf`")
    kinematics_file: str = _parameter("", kinds.PATH, "The calibration file of a UR arm")
    base_link: str = _parameter("base_link", kinds.TEXT, "The link that the chain starts from")
    tip_link: str = _parameter("tool0", kinds.TEXT, "The link that the chain ends at")
    mount: tuple = _parameter((0.0,) * 6, kinds.POSE, "The URDF's root in `world`, m and rad")
    tcp_offset: tuple = _parameter((0.0,) * 6, kinds.POSE, "The tool point, `tcp`, in the tip, m and rad")
    initial_joints: tuple = _parameter(
        (), kinds.JOINTS, "Where the arm starts, rad; empty is the home pose of a UR arm, and zeros for another"
    )
    soft_joint_limits: bool = _parameter(
        False, kinds.SWITCH, "If true, the URDF's `<safety_controller>` narrows the limits of bounded joints"
    )
    max_joint_step: float | tuple = _live(0.125, kinds.per_joint(1e-4, 1), "The most a joint moves in a tick, rad")
    max_joint_speed: float | tuple = _live((), kinds.per_joint(1e-3, 100), "rad/s; never above the URDF's")
    max_joint_acceleration: float | tuple = _live(5.0, kinds.per_joint(0.01, 1000), "rad/s^2")
    max_joint_jerk: float | tuple = _live(100.0, kinds.per_joint(0.1, 1e9), "Of moves, rad/s^3")
    max_tcp_speed: float = _live(1.0, kinds.number(1e-3, 1000), "Of the tool point, m/s")

    keep_out_planes: dict = _live(
        {"floor": (0.0, 0.0, -1.0, 0.0)}, kinds.PLANE, "In `world`; safe where ax + by + cz + d <= 0"
    )
    keep_out_boxes: dict = _live({}, kinds.BOX, "In `world`")
    keep_out_spheres: dict = _live({}, kinds.SPHERE, "In `world`")
    keep_out_capsules: dict = _live({}, kinds.CAPSULE, "In `world`")
    whole_body_planes: tuple = _live((), kinds.NAMES, "Planes that guard the shapes, not just the joint centres")
    keep_out_margin: float = _live(0.005, kinds.number(0, 10), "Kept between shapes and obstacles, m")
    keep_out_margins: dict = _live({}, kinds.number(0, 10), "An obstacle's own margin, m")
    link_capsules: dict = _live({}, kinds.CAPSULES, "A link's shape, in its frame; `tcp` for the tool's")
    held_objects: dict = _live({}, kinds.CAPSULES, "What moves with the tool, in `tcp`")
    allowed_contacts: dict = _live({}, kinds.NAMES, "What a link, held object or obstacle may touch")
    self_collision: bool = _live(True, kinds.SWITCH, "Keep the links clear of each other")

    speed_override: float = _live(100.0, kinds.number(0, 100), "Percent of every motion's speed; 0 pauses")
    feed_forward: bool = _live(
        True, kinds.SWITCH, "Follow a stream of setpoints closely, at the price of passing its last pose"
    )
    twist_timeout: float = _live(0.15, kinds.number(0.01, 10), "Brake after this long with no twist, s")
    tracker: str = _parameter("dls", kinds.choice("dls", "classic"), "Damped least squares, or the textbook loop")
    classic_gain: float = _live(0.01, kinds.number(1e-4, 1), "The part of the error closed each tick")
    classic_epsilon: float = _live(0.01, kinds.number(1e-9, 1), "The finite difference, rad")
    classic_deadband: float = _live(0.01, kinds.number(0, 1), "Near enough to stop, m")

    output: str = _parameter("joint_states", kinds.choice("joint_states", *_COMMAND_TOPICS), "Where commands go")
    command_topic: str = _parameter(
        "",
        Kind("a ROS name, or empty", lambda v: v if v == "" else kinds.TOPIC.read(v)),
        "The robot controller's input; empty is the usual one for `output`",
    )
    joint_states_topic: str = _parameter("joint_states", kinds.TOPIC, "Published without a robot, and read with one")
    speed_scaling_topic: str = _parameter(
        "speed_scaling_state_broadcaster/speed_scaling", kinds.TOPIC, "The robot's speed slider, from 0 to 100"
    )
    program_topic: str = _parameter(
        "io_and_status_controller/robot_program_running", kinds.TOPIC, "Whether the robot's program runs"
    )
    safety_mode_topic: str = _parameter(
        "io_and_status_controller/safety_mode", kinds.TOPIC, "The robot's safety mode, which tells a protective stop"
    )
    controller_manager: str = _parameter("controller_manager", kinds.TOPIC, "The name of ros2_control's node")
    activate_controller: bool = _parameter(
        True, kinds.SWITCH, "With `stream_controller`: load it and switch to it, once, when the robot's program plays"
    )
    jitter_buffer: float = _parameter(
        0.002,
        kinds.number(0, 0.1),
        "How early each command is made, s. More rides out more jitter, and adds to the lag",
    )
    driver_rate: float = _parameter(
        500.0,
        kinds.number(10, 2000),
        "The update rate of ros2_control, Hz. Only for `trajectory_controller` without control_msgs",
    )
    joint_prefix: str = _parameter("", kinds.TEXT, "The driver's `tf_prefix`, before joint and link names")
    feedback_timeout: float = _parameter(0.15, kinds.number(0.01, 10), "Brake after this long with no joint state, s")
    max_following_error: float = _parameter(0.03, kinds.number(1e-3, 1), "From the last 0.25 s of commands, rad")
    goal_tolerance: float = _parameter(
        1e-3, kinds.number(1e-6, 1), "How near a robot must get for a move to succeed, rad"
    )
    gripper_action: str = _parameter("robotiq_gripper_controller/gripper_cmd", kinds.TOPIC, "The gripper's own action")
    gripper_joint: str = _parameter("robotiq_85_left_knuckle_joint", kinds.TEXT, "The joint that it drives")
    gripper_closed_position: float = _parameter(0.7929, kinds.number(1e-3, 100), "Of that joint, which is open at 0")
    gripper_stroke: float = _parameter(0.085, kinds.number(1e-3, 1), "The open width, m")

    # Where each value came from, for messages.
    sources: dict = dataclasses.field(default_factory=dict, compare=False, repr=False)

    def updated(self, values: Mapping[str, Any], source: str) -> "Settings":
        """With these values, nested or dotted, in place of the present ones."""
        if not isinstance(values, Mapping):
            raise ConfigError(f"{source}: give parameters by name, not {kinds.shown(values)}")
        changes: dict[str, Any] = {"sources": dict(self.sources)}
        for name, value in _flatten(values):
            head, _, member = name.partition(".")
            declared = PARAMETERS.get(head)
            if declared is None or (member and not declared["family"]):
                raise ConfigError(f"{source}: '{name:.80}' is not a parameter; {choices(name, PARAMETERS)}")
            if declared["family"] and not member:
                raise ConfigError(f"{source}: {name} needs names: set {name}.<name> to {declared['kind'].allowed}")
            changes["sources"][name] = source
            if not member:
                changes[head] = _read(name, value, declared["kind"], source)
                continue
            family = changes.setdefault(head, dict(getattr(self, head)))
            if str(value).lower() == "false":
                family.pop(member, None)
            else:
                family[member] = _read(name, value, declared["kind"], source)
            if len(family) > MOST_NAMED:
                raise ConfigError(f"{source}: {head} has more than {MOST_NAMED} members, the most that are accepted")
        return dataclasses.replace(self, **changes)

    def differs(self, other: "Settings", names: Iterable[str]) -> bool:
        return any(getattr(self, name) != getattr(other, name) for name in names)

    def has_robot(self) -> bool:
        return self.output != "joint_states"

    def commands(self) -> str:
        return self.command_topic or _COMMAND_TOPICS[self.output]

    def robot_controller(self) -> str:
        """The name of the controller that `commands` belongs to; empty if the topic does not show it."""
        controller = self.commands().rpartition("/")[0]
        return controller.rpartition("/")[2]

    def controller_topic(self, name: str) -> str:
        """Another topic or service of the controller that `commands` belongs to."""
        controller, slash, _ = self.commands().rpartition("/")
        return controller + slash + name

    def flat(self) -> dict[str, Any]:
        """Every value by its dotted name."""
        return dict(_flatten({name: getattr(self, name) for name in PARAMETERS}))

    def error(self, name: str, problem: str) -> ConfigError:
        """For a value that is well formed but does not suit the robot."""
        return ConfigError(
            f"{self.sources.get(name, 'the defaults')}: {name} is {kinds.shown(self.flat()[name])}; {problem}"
        )


LIMITS = ("max_joint_step", "max_joint_speed", "max_joint_acceleration", "max_joint_jerk", "max_tcp_speed")
ARM_SHAPES = ("link_capsules", "held_objects", "self_collision")
OBSTACLES = {
    "keep_out_planes": "plane",
    "keep_out_boxes": "box",
    "keep_out_spheres": "sphere",
    "keep_out_capsules": "capsule",
}
KEEP_OUTS = (*OBSTACLES, "whole_body_planes", "keep_out_margin", "keep_out_margins", "allowed_contacts", *ARM_SHAPES)
PARAMETERS = {field.name: field.metadata for field in dataclasses.fields(Settings) if field.metadata}


def load_config(config: str, node_name: str = "ur5e_ik") -> Settings:
    """Read a file, or a shipped configuration by name. Paths in it are relative to the file."""
    shipped = {path.stem: path for path in sorted((SHIPPED / "config").glob("*.yaml"))}
    path = Path(os.path.expanduser(config))
    if not os.path.isfile(path):
        if config.removesuffix(".yaml") not in shipped:
            raise ConfigError(f"{config}: is neither a file nor a shipped configuration; {choices(config, shipped)}")
        path = shipped[config.removesuffix(".yaml")]
    content = read_yaml(path, ConfigError)
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path}: must hold 'name: value' lines, not {kinds.shown(content)}")
    settings = Settings().updated(_own_values(content or {}, node_name, path), str(path))
    paths = {name: getattr(settings, name) for name, declared in PARAMETERS.items() if declared["kind"] is kinds.PATH}
    beside = {name: str(path.parent / os.path.expanduser(v)) for name, v in paths.items() if v not in ("", "topic")}
    return settings.updated(beside, str(path))


def _own_values(content: dict, node_name: str, path: Path) -> dict[str, Any]:
    """A plain file's values, or from a ROS parameter file those for this node."""
    values = dict(_flatten(content))
    if not any("ros__parameters" in name for name in values):
        return values
    own, nodes = {}, set()
    for name, value in values.items():
        node, found, parameter = name.partition(".ros__parameters.")
        if not found and not name.endswith(".ros__parameters"):
            raise ConfigError(f"{path}: '{name:.80}' is outside ros__parameters; check its indentation")
        node = node if found else name.removesuffix(".ros__parameters")
        nodes.add(node.replace(".", "/").rpartition("/")[2])
        if found and node.replace(".", "/").rpartition("/")[2] in (node_name, "*", "**"):
            own[parameter] = value
    if not nodes & {node_name, "*", "**"}:
        raise ConfigError(f"{path}: has parameters for {', '.join(sorted(nodes))}, but none for '{node_name}' or '/**'")
    return own


def _flatten(values: Mapping, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping) and (value or name != "ros__parameters"):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", _plain(value)


def _plain(value: Any) -> Any:
    """Without the arrays and numbers of numpy and ROS."""
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _read(name: str, value: Any, kind: Kind, source: str) -> Any:
    try:
        return kind.checked(name, value)
    except InputError as error:
        raise ConfigError(f"{source}: {error}") from None
