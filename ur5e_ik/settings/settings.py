"""`Settings`: a checked value for every parameter."""

import dataclasses
import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.formats.files import WrittenList
from ur5e_ik.settings import parameters, value_types
from ur5e_ik.settings.declaration import Declaration
from ur5e_ik.settings.parameter_files import dotted
from ur5e_ik.settings.parameters import DEFAULT_COMMAND_TOPICS, PARAMETERS
from ur5e_ik.settings.value_types import ValueType

MAX_FAMILY_MEMBERS = 1000
_NOT_LIVE = tuple(name for name, declaration in PARAMETERS.items() if not declaration.is_live)

# Remarks on how a value was written.
GIVEN_TWICE = "it is given twice, as when it is both dotted and nested, and only the last counts"
NOTHING_TO_REMOVE = "there is nothing of that name to remove"


@dataclass(frozen=True, kw_only=True)
class Settings(
    parameters.LoopParameters,
    parameters.ModelParameters,
    parameters.ToolParameters,
    parameters.LimitParameters,
    parameters.ObstacleParameters,
    parameters.CollisionParameters,
    parameters.PlanningParameters,
    parameters.CloudParameters,
    parameters.TrackingParameters,
    parameters.ForceParameters,
    parameters.DriverParameters,
    parameters.GripperParameters,
    parameters.MoveItParameters,
):
    """A value for every parameter, each an attribute, and a record of where the values came from.

    It never changes: `updated` checks new values and gives new settings, whereas the constructor checks nothing. It
    holds only plain data, so it can be pickled and copied. Settings are equal if their parameters are.

    A parameter's dotted name is its attribute's, or for a member of a family `family.member`.
    """

    # Where each value that was set came from, by its dotted name, for messages.
    sources: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    # What is doubtful in how a value was written, by its dotted name. It lasts until the value is set again.
    remarks: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    # What is doubtful in a file as a whole, as sentences.
    file_warnings: tuple[str, ...] = field(default=(), compare=False, repr=False)
    # Whether a configuration file asks for simulated time. The parameter itself belongs to ROS.
    use_sim_time: bool = field(default=False, compare=False, repr=False)

    def updated(self, values: Mapping[str, Any], source: str) -> "Settings":
        """These settings with `values`, nested or dotted, in place of the present ones.

        `source` says in messages where the values came from. Raises ConfigError for an unknown name or a bad value.
        """
        if not isinstance(values, Mapping):
            raise ConfigError(f"{source}: give parameters by name, not {value_types.shown(values)}")
        update = _Update(self, source)
        for name, value in dotted(values):
            update.set(name, _as_builtin(value))
        return update.result()

    def with_warnings(self, *sentences: str) -> "Settings":
        """These settings with more `file_warnings`."""
        return dataclasses.replace(self, file_warnings=(*self.file_warnings, *sentences))

    def value_of(self, name: str) -> Any:
        """A parameter's value by its dotted name. That of a member that is not there is False."""
        attribute, _, member = name.partition(".")
        value = getattr(self, attribute)
        if member:
            return value.get(member, False)
        return value

    def flat(self) -> dict[str, Any]:
        """Every value by its dotted name."""
        nested = {name: getattr(self, name) for name in PARAMETERS}
        return {name: _as_builtin(value) for name, value in dotted(nested)}

    def removed(self) -> list[str]:
        """The dotted names of the members that were set to `false`."""
        return [name for name in self.sources if "." in name and self.value_of(name) is False]

    def differs(self, other: "Settings", names: Iterable[str]) -> bool:
        """Whether any of these parameters or families has another value in `other`."""
        if other is self:
            return False
        values = operator.attrgetter(*names)
        return values(self) != values(other)  # tuples compare by identity first, so a large family costs little

    def check_only_live_differ(self, before: "Settings") -> None:
        """Raises ConfigError if a parameter that is not live has another value than `before`."""
        if not self.differs(before, _NOT_LIVE):
            return
        for name in _NOT_LIVE:
            if getattr(self, name) != getattr(before, name):
                raise ConfigError(f"{name} cannot change safely under a running arm; restart with the new value")

    def error(self, name: str, problem: str) -> ConfigError:
        """The error to raise for a value that is well formed but does not suit the robot."""
        source = self.sources.get(name, "the defaults")
        message = f"{source}: {name} is {value_types.shown(self.value_of(name))}; {problem}"
        if name in self.remarks:
            message += f" ({self.remarks[name]})"
        return ConfigError(message)

    def xacro_arguments(self) -> dict[str, str]:
        """The values of `xacro_args` by their names."""
        return dict(assignment.split(":=", 1) for assignment in self.xacro_args)

    def has_robot(self) -> bool:
        """Whether commands go to a robot, real or simulated, that reports its own joints."""
        return self.output != "joint_states"

    def resolved_command_topic(self) -> str:
        """The topic on which the robot's ros2_control controller takes commands."""
        return self.command_topic or DEFAULT_COMMAND_TOPICS[self.output]

    def robot_controller(self) -> str:
        """The name of the robot's ros2_control controller; empty if its command topic does not show it."""
        controller, _, _ = self.resolved_command_topic().rpartition("/")
        _, _, name = controller.rpartition("/")
        return name

    def controller_topic(self, name: str) -> str:
        """Another topic or service of the robot's ros2_control controller, beside its command topic."""
        controller, slash, _ = self.resolved_command_topic().rpartition("/")
        return controller + slash + name


def checked_value(name: str, value: Any, value_type: ValueType, source: str) -> Any:
    """The value as `value_type` reads it. Raises a ConfigError that starts with `source` if it is not allowed."""
    try:
        return value_type.checked(name, value)
    except InputError as error:
        raise ConfigError(f"{source}: {error}") from None


class _Update:
    """The changes that one source makes to some settings, gathered a value at a time."""

    def __init__(self, before: Settings, source: str) -> None:
        self._before = before
        self._source = source
        self._sources = dict(before.sources)
        self._remarks = dict(before.remarks)
        self._changes: dict[str, Any] = {}  # by attribute; a family is there whole
        self._given_names: set[str] = set()

    def set(self, name: str, value: Any) -> None:
        """Check and take the value of the parameter with this dotted name."""
        attribute, _, member = name.partition(".")
        if _is_whole_member(attribute, member) and value_types.is_false(value):
            for part in PARAMETERS[attribute].parts or ():
                self.set(f"{name}.{part}", False)
            return
        value_type = declaration_of(name, self._source).value_type
        if member and value_types.is_false(value):
            remark = self._remove_member(attribute, member)
        else:
            checked = checked_value(name, value, value_type, self._source)
            remark = value_type.doubt(value)
            if member:
                self._set_member(attribute, member, checked)
            else:
                self._changes[attribute] = checked

        self._sources[name] = self._source
        self._remarks.pop(name, None)
        if remark:
            self._remarks[name] = remark
        elif name in self._given_names:
            self._remarks[name] = GIVEN_TWICE
        self._given_names.add(name)

    def result(self) -> Settings:
        # As `dataclasses.replace`, which takes ten times as long.
        settings = object.__new__(Settings)
        vars(settings).update(vars(self._before), sources=self._sources, remarks=self._remarks, **self._changes)
        return settings

    def _members_of(self, family: str) -> dict[str, Any]:
        """This update's own copy of a family, which it may change."""
        if family not in self._changes:
            self._changes[family] = dict(getattr(self._before, family))
        return self._changes[family]

    def _set_member(self, family: str, member: str, value: Any) -> None:
        members = self._members_of(family)
        members[member] = value
        if len(members) > MAX_FAMILY_MEMBERS:
            raise ConfigError(
                f"{self._source}: {family} has more than {MAX_FAMILY_MEMBERS} members, the most that are accepted"
            )

    def _remove_member(self, family: str, member: str) -> str | None:
        """Remove a member. Returns a remark if there never was one of that name, which may then be misspelt."""
        name = f"{family}.{member}"
        was_removed_before = name in self._sources and self._remarks.get(name) != NOTHING_TO_REMOVE
        existed = self._members_of(family).pop(member, None) is not None
        if PARAMETERS[family].parts is not None:  # it need not have had every part
            owner = member.partition(".")[0]
            existed = any(each.partition(".")[0] == owner for each in getattr(self._before, family))
        return None if existed or was_removed_before else NOTHING_TO_REMOVE


def declaration_of(name: str, source: str = "") -> Declaration:
    """That of the parameter with this dotted name. Raises ConfigError if there is no such parameter."""
    attribute, _, member = name.partition(".")
    declaration = PARAMETERS.get(attribute)
    if declaration is None or (member and not declaration.is_family):
        raise ConfigError(f"{source}: '{name:.80}' is not a parameter; {choices(name, PARAMETERS)}")
    of_member = declaration.of_member(member)
    if of_member is None:
        owner = f"{attribute}.{member.partition('.')[0] or '<name>'}"
        valid = [f"{owner}.{part}" for part in declaration.parts or ()]
        raise ConfigError(f"{source}: '{name:.80}' is not a parameter; {choices(name, valid)}")
    if declaration.is_family and not member:
        raise ConfigError(f"{source}: {name} needs names: set {name}.<name> to {declaration.value_type.allowed}")
    return of_member


def _is_whole_member(attribute: str, member: str) -> bool:
    """Whether a name stands for all the parts of a member, as `tools.gripper` does."""
    has_parts = attribute in PARAMETERS and PARAMETERS[attribute].parts is not None
    return has_parts and bool(member) and "." not in member


def _as_builtin(value: Any) -> Any:
    """The value with Python's own lists and numbers in place of those of numpy and ROS."""
    if isinstance(value, WrittenList):  # it must keep its spelling, which can show a decimal comma
        return value
    if isinstance(value, list):
        return [item if type(item) is float else _as_builtin(item) for item in value]
    if isinstance(value, tuple):
        return tuple(_as_builtin(item) for item in value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return value
