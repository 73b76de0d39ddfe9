"""Every parameter, declared once, and the configuration files that set them."""

import dataclasses
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.formats import units
from ur5e_ik.formats.files import SHIPPED, WrittenList, read_text, read_yaml
from ur5e_ik.settings import parameter_files, value_types
from ur5e_ik.settings.parameter_files import Section, dotted
from ur5e_ik.settings.value_types import ValueType

HOME = (0.0, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0.0)
MAX_NAMED = 1000
NODE_NAME = "ur5e_ik"
GIVEN_TWICE = "it is given twice, as when it is both dotted and nested, and only the last counts"
NOTHING_TO_REMOVE = "there is nothing of that name to remove"
# Every node has this parameter and nobody writes it, so it marks what `ros2 param dump` wrote.
MARK_OF_A_DUMP = "start_type_description_service"
_ROS_OWN = ("use_sim_time", MARK_OF_A_DUMP, "qos_overrides")
_MAX_BASE_FILES = 16
_COMMAND_TOPICS = {
    "position_controller": "forward_position_controller/commands",
    "trajectory_controller": "scaled_joint_trajectory_controller/joint_trajectory",
    "stream_controller": "stream_controller/commands",
}
ROBOT_OUTPUTS = tuple(_COMMAND_TOPICS)


def _parameter(default: Any, kind: ValueType, meaning: str, *, live: bool = False) -> Any:
    """A dictionary as the default makes a family, `name.<any name>`, whose members `false` removes."""
    metadata = {"kind": kind, "meaning": meaning, "live": live, "family": isinstance(default, dict)}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def _live(default: Any, kind: ValueType, meaning: str) -> Any:
    """One that may change under a running arm."""
    return _parameter(default, kind, meaning, live=True)


@dataclass(frozen=True)
class Settings:
    rate: float = _parameter(50.0, value_types.number(10, 500), "Ticks a second, Hz")
    urdf: str = _parameter(
        "",
        value_types.PATH,
        "A URDF or xacro file, or `topic` for `robot_description`. Empty is the UR5e, or with a robot the topic",
    )
    xacro_args: tuple = _parameter((), value_types.ASSIGNMENTS, "The arguments of a xacro file")
    robot_description: str = _parameter("", value_types.TEXT, "A URDF as text, in place of `urdf`")
    kinematics_file: str = _parameter("", value_types.PATH, "The calibration file of a UR arm")
    base_link: str = _parameter("base_link", value_types.NAME, "The link that the chain starts from")
    tip_link: str = _parameter("tool0", value_types.NAME, "The link that the chain ends at")
    mount: tuple = _parameter((0.0,) * 6, value_types.POSE, "The URDF's root in `world`, m and rad")
    tcp_offset: tuple = _parameter((0.0,) * 6, value_types.POSE, "The tool point, `tcp`, in the tip, m and rad")
    initial_joints: tuple = _parameter(
        (), value_types.JOINTS, "Where the arm starts, rad; empty is the home pose of a UR arm, and zeros for another"
    )
    soft_joint_limits: bool = _parameter(
        False, value_types.SWITCH, "If true, the URDF's `<safety_controller>` narrows the limits of bounded joints"
    )
    max_joint_step: float | tuple = _live(
        0.125, value_types.per_joint(1e-4, 1, units.RADIANS), "The most a joint moves in a tick, rad"
    )
    max_joint_speed: float | tuple = _live(
        (), value_types.per_joint(1e-3, 100, units.RADIANS_PER_SECOND), "rad/s; never above the URDF's"
    )
    max_joint_acceleration: float | tuple = _live(
        5.0, value_types.per_joint(0.01, 1000, units.RADIANS_PER_SECOND_SQUARED), "rad/s^2"
    )
    max_joint_jerk: float | tuple = _live(100.0, value_types.per_joint(0.1, 1e9), "Of moves, rad/s^3")
    max_tcp_speed: float = _live(1.0, value_types.number(1e-3, 1000, units.METRES_PER_SECOND), "Of the tool point, m/s")

    keep_out_planes: dict = _live(
        {"floor": (0.0, 0.0, -1.0, 0.0)}, value_types.PLANE, "In `world`; safe where ax + by + cz + d <= 0"
    )
    keep_out_boxes: dict = _live({}, value_types.BOX, "In `world`")
    keep_out_spheres: dict = _live({}, value_types.SPHERE, "In `world`")
    keep_out_capsules: dict = _live({}, value_types.CAPSULE, "In `world`")
    whole_body_planes: tuple = _live((), value_types.NAMES, "Planes that guard the shapes, not just the joint centres")
    keep_out_margin: float = _live(
        0.005, value_types.number(0, 10, units.METRES), "Kept between shapes and obstacles, m"
    )
    keep_out_margins: dict = _live({}, value_types.number(0, 10, units.METRES), "An obstacle's own margin, m")
    link_capsules: dict = _live({}, value_types.CAPSULES, "A link's shape, in its frame; `tcp` for the tool's")
    held_objects: dict = _live({}, value_types.CAPSULES, "What moves with the tool, in `tcp`")
    allowed_contacts: dict = _live({}, value_types.NAMES, "What a link, held object or obstacle may touch")
    self_collision: bool = _live(True, value_types.SWITCH, "Keep the links clear of each other")

    speed_override: float = _live(100.0, value_types.number(0, 100), "Percent of every motion's speed; 0 pauses")
    feed_forward: bool = _live(
        True, value_types.SWITCH, "Follow a stream of setpoints closely, at the price of passing its last pose"
    )
    twist_timeout: float = _live(
        0.15, value_types.number(0.01, 10, units.SECONDS), "Brake after this long with no twist, s"
    )
    tracker: str = _parameter("dls", value_types.choice("dls", "classic"), "Damped least squares, or the textbook loop")
    classic_gain: float = _live(0.01, value_types.number(1e-4, 1), "The part of the error closed each tick")
    classic_epsilon: float = _live(0.01, value_types.number(1e-9, 1, units.RADIANS), "The finite difference, rad")
    classic_deadband: float = _live(0.01, value_types.number(0, 1, units.METRES), "Near enough to stop, m")

    output: str = _parameter("joint_states", value_types.choice("joint_states", *_COMMAND_TOPICS), "Where commands go")
    command_topic: str = _parameter(
        "",
        ValueType("a ROS name, or empty", lambda v: v if v == "" else value_types.TOPIC.read(v)),
        "The robot controller's input; empty is the usual one for `output`",
    )
    joint_states_topic: str = _parameter(
        "joint_states", value_types.TOPIC, "Published without a robot, and read with one"
    )
    speed_scaling_topic: str = _parameter(
        "speed_scaling_state_broadcaster/speed_scaling", value_types.TOPIC, "The robot's speed slider, from 0 to 100"
    )
    program_topic: str = _parameter(
        "io_and_status_controller/robot_program_running", value_types.TOPIC, "Whether the robot's program runs"
    )
    safety_mode_topic: str = _parameter(
        "io_and_status_controller/safety_mode",
        value_types.TOPIC,
        "The robot's safety mode, which tells a protective stop",
    )
    controller_manager: str = _parameter("controller_manager", value_types.TOPIC, "The name of ros2_control's node")
    activate_controller: bool = _parameter(
        True,
        value_types.SWITCH,
        "With `stream_controller`: load it and switch to it, once, when the robot's program plays",
    )
    jitter_buffer: float = _parameter(
        0.002,
        value_types.number(0, 0.1, units.SECONDS),
        "How early each command is made, s. More rides out more jitter, and adds to the lag",
    )
    driver_rate: float = _parameter(
        500.0,
        value_types.number(10, 2000),
        "The update rate of ros2_control, Hz. Only for `trajectory_controller` without control_msgs",
    )
    joint_prefix: str = _parameter("", value_types.TEXT, "The driver's `tf_prefix`, before joint and link names")
    feedback_timeout: float = _parameter(
        0.15, value_types.number(0.01, 10, units.SECONDS), "Brake after this long with no joint state, s"
    )
    max_following_error: float = _parameter(
        0.03, value_types.number(1e-3, 1, units.RADIANS), "From the last 0.25 s of commands, rad"
    )
    goal_tolerance: float = _parameter(
        1e-3, value_types.number(1e-6, 1, units.RADIANS), "How near a robot must get for a move to succeed, rad"
    )
    gripper_action: str = _parameter(
        "robotiq_gripper_controller/gripper_cmd", value_types.TOPIC, "The gripper's own action"
    )
    gripper_joint: str = _parameter("robotiq_85_left_knuckle_joint", value_types.NAME, "The joint that it drives")
    gripper_closed_position: float = _parameter(
        0.7929, value_types.number(1e-3, 100, units.RADIANS), "Of that joint, which is open at 0"
    )
    gripper_stroke: float = _parameter(0.085, value_types.number(1e-3, 1, units.METRES), "The open width, m")

    # Where each value came from, for messages.
    sources: dict = dataclasses.field(default_factory=dict, compare=False, repr=False)
    # What is doubtful in how a value was written, by its dotted name. It lasts until the value is set again.
    remarks: dict = dataclasses.field(default_factory=dict, compare=False, repr=False)
    # What is doubtful in a file as a whole, as sentences.
    file_warnings: tuple = dataclasses.field(default=(), compare=False, repr=False)
    # A configuration file's wish. The parameter itself belongs to ROS.
    use_sim_time: bool = dataclasses.field(default=False, compare=False, repr=False)

    def updated(self, values: Mapping[str, Any], source: str) -> "Settings":
        """With these values, nested or dotted, in place of the present ones."""
        if not isinstance(values, Mapping):
            raise ConfigError(f"{source}: give parameters by name, not {value_types.shown(values)}")
        sources = dict(self.sources)
        remarks = dict(self.remarks)
        changes: dict[str, Any] = {}
        seen = set()
        for name, given in dotted(values):
            value = _plain(given)
            kind = _kind_of(name, source)
            head, _, member = name.partition(".")
            if member and head not in changes:
                changes[head] = dict(getattr(self, head))
            if member and value_types.is_false(value):
                was_removed_before = name in sources and remarks.get(name) != NOTHING_TO_REMOVE
                existed = changes[head].pop(member, None) is not None
                remark = None if existed or was_removed_before else NOTHING_TO_REMOVE
            else:
                owner = changes[head] if member else changes
                owner[member or head] = _read(name, value, kind, source)
                remark = kind.doubt(value)
            if member and len(changes[head]) > MAX_NAMED:
                raise ConfigError(f"{source}: {head} has more than {MAX_NAMED} members, the most that are accepted")
            sources[name] = source
            remarks.pop(name, None)
            if remark or name in seen:
                remarks[name] = remark or GIVEN_TWICE
            seen.add(name)
        return dataclasses.replace(self, sources=sources, remarks=remarks, **changes)

    def with_warnings(self, *sentences: str) -> "Settings":
        """With these added to `file_warnings`."""
        return dataclasses.replace(self, file_warnings=(*self.file_warnings, *sentences))

    def value_of(self, name: str) -> Any:
        """By its dotted name. A member that is not there is False."""
        head, _, member = name.partition(".")
        return getattr(self, head).get(member, False) if member else getattr(self, head)

    def removed(self) -> list[str]:
        """The dotted names of the members that were set to `false`."""
        return [name for name in self.sources if "." in name and self.value_of(name) is False]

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
        return {name: _plain(value) for name, value in dotted({name: getattr(self, name) for name in PARAMETERS})}

    def error(self, name: str, problem: str) -> ConfigError:
        """For a value that is well formed but does not suit the robot."""
        source = self.sources.get(name, "the defaults")
        remark = f" ({self.remarks[name]})" if name in self.remarks else ""
        return ConfigError(f"{source}: {name} is {value_types.shown(self.value_of(name))}; {problem}{remark}")


LIMITS = ("max_joint_step", "max_joint_speed", "max_joint_acceleration", "max_joint_jerk", "max_tcp_speed")
ARM_SHAPES = ("link_capsules", "held_objects", "self_collision")
OBSTACLES = ("keep_out_planes", "keep_out_boxes", "keep_out_spheres", "keep_out_capsules")
KEEP_OUT_RULES = ("whole_body_planes", "keep_out_margin", "keep_out_margins", "allowed_contacts", *ARM_SHAPES)
KEEP_OUTS = (*OBSTACLES, *KEEP_OUT_RULES)
PARAMETERS = {field.name: field.metadata for field in dataclasses.fields(Settings) if field.metadata}
_PATHS = {name for name, declared in PARAMETERS.items() if declared["kind"] is value_types.PATH}


def is_ros_own(name: str) -> bool:
    """Whether a parameter is one that ROS gives to every node."""
    return name.partition(".")[0] in _ROS_OWN


def load_config(config: str, node_name: str = NODE_NAME, namespace: str | None = None) -> Settings:
    """Read a file, or a shipped configuration by name. Paths in it are relative to the file.

    From a ROS parameter file it takes the sections for this node. Without a `namespace`, that is the file's only one.
    """
    return _Reader(node_name, namespace).read_file(find_config(config))


def load_parameters(values: Mapping[str, Any], node_name: str, namespace: str, *, is_dump: bool = False) -> Settings:
    """From a node's ROS parameters, by dotted name, over the file that `config` among them names."""
    return _Reader(node_name, namespace).read_values(values, None, is_dump)


def namespaces_of(config: str, node_name: str = NODE_NAME) -> list[str]:
    """The namespaces in which a configuration sets up a node of this name."""
    return parameter_files.namespaces_in(_sections(find_config(config)), node_name)


def find_config(config: str, folder: Path = Path()) -> Path:
    """The file that a path from `folder`, or a shipped configuration's name, stands for."""
    path = folder / os.path.expanduser(config)
    if os.path.isfile(path):
        return path
    shipped = {path.stem: path for path in sorted((SHIPPED / "config").glob("*.yaml"))}
    if config.removesuffix(".yaml") not in shipped:
        raise ConfigError(f"{config}: is neither a file nor a shipped configuration; {choices(config, shipped)}")
    return shipped[config.removesuffix(".yaml")]


def _sections(path: Path) -> list[Section]:
    content = read_yaml(path, ConfigError)
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path}: must hold 'name: value' lines, not {value_types.shown(content)}")
    try:
        return parameter_files.sections_of(content or {})
    except InputError as error:
        raise ConfigError(f"{path}: {error}") from None


class _Reader:
    """Reads one node's settings, through every file that a `config` leads to."""

    def __init__(self, node_name: str, namespace: str | None) -> None:
        self._node_name = node_name
        self._namespace = namespace
        self._opened: set[Path] = set()

    def read_file(self, path: Path) -> Settings:
        self._opened.add(path.resolve())
        if len(self._opened) > _MAX_BASE_FILES:
            raise ConfigError(f"{path}: more than {_MAX_BASE_FILES} files lead to it by config")
        try:
            sections, warning = parameter_files.sections_for(_sections(path), self._node_name, self._namespace)
        except InputError as error:
            raise ConfigError(f"{path}: {error}") from None
        warnings = [f"{path} {warning}"] if warning else []
        for section in sections:
            repeats = parameter_files.repeated(name for name, _ in section.entries)
            warnings += [f"{path}: {name}: {GIVEN_TWICE}" for name in repeats]
        values = {name: value for section in sections for name, value in section.entries}
        if not read_text(path, ConfigError).strip():
            warnings.append(f"{path} is empty, so every parameter has its default")
        return self.read_values(values, path, MARK_OF_A_DUMP in values).with_warnings(*warnings)

    def read_values(self, values: Mapping[str, Any], path: Path | None, is_dump: bool) -> Settings:
        """The values of the file at `path`, or with None of the ROS parameters, over those of their `config`."""
        source = "the ROS parameters" if path is None else str(path)
        own = {name: value for name, value in values.items() if not is_ros_own(name)}
        config = _read("config", own.pop("config", ""), value_types.PATH, source)
        base = self._base(config, path, is_dump) if config else Settings()
        settings = base.updated(own, source)
        for name in own.keys() & _PATHS:
            given = settings.value_of(name)
            place = _folder_of(path) / os.path.expanduser(given)
            # Absolute, so that a dump of the parameters holds wherever it is saved.
            if given not in ("", "topic") and (path is not None or os.path.isfile(place)):
                settings = settings.updated({name: str(place.absolute())}, source)
        if is_dump:  # it lists whatever was ever removed
            remarks = {name: remark for name, remark in settings.remarks.items() if remark != NOTHING_TO_REMOVE}
            settings = dataclasses.replace(settings, remarks=remarks)
        if "use_sim_time" in values:
            use_sim_time = _read("use_sim_time", values["use_sim_time"], value_types.SWITCH, source)
            settings = dataclasses.replace(settings, use_sim_time=use_sim_time)
        return settings

    def _base(self, config: str, path: Path | None, is_dump: bool) -> Settings:
        try:
            base = find_config(config, _folder_of(path))
        except ConfigError as error:
            if is_dump:  # it has every value itself
                return Settings().with_warnings(f"the dumped config, {config}, is not there, so only the dump counts")
            raise ConfigError(str(error) if path is None else f"{path}: config: {error}") from None
        # A dump that was saved over the node's own configuration names itself.
        return Settings() if base.resolve() in self._opened else self.read_file(base)


def _folder_of(path: Path | None) -> Path:
    return Path() if path is None else path.parent


def _kind_of(name: str, source: str) -> ValueType:
    head, _, member = name.partition(".")
    declared = PARAMETERS.get(head)
    if declared is None or (member and not declared["family"]):
        raise ConfigError(f"{source}: '{name:.80}' is not a parameter; {choices(name, PARAMETERS)}")
    if declared["family"] and not member:
        raise ConfigError(f"{source}: {name} needs names: set {name}.<name> to {declared['kind'].allowed}")
    return declared["kind"]


def _plain(value: Any) -> Any:
    """Without the arrays and numbers of numpy and ROS."""
    if isinstance(value, list | tuple) and not isinstance(value, WrittenList):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _read(name: str, value: Any, kind: ValueType, source: str) -> Any:
    try:
        return kind.checked(name, value)
    except InputError as error:
        raise ConfigError(f"{source}: {error}") from None
