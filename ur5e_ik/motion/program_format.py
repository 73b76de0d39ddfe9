"""The top level of a program file, and what each version of the format allows."""

from typing import Any

from ur5e_ik.errors import InputError
from ur5e_ik.motion.written_steps import read_fields
from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.settings import value_types

VERSION = 2  # the newest; a file that names none is of version 1
STEP_TYPES_OF_VERSION_1 = ("move_j", "move_l", "move_c", "gripper")


def _read_points(value: Any) -> Any:
    if value is None:
        return {}
    return value if isinstance(value, dict) else value_types.PATH.read(value)


STEPS = value_types.ValueType("a list", lambda value: value_types.require(isinstance(value, list), value))
_TOP_LEVEL_FIELDS = {
    "version": value_types.number(1, MAX_VALUE),
    "degrees": value_types.SWITCH,
    "points": value_types.ValueType("'name: point' lines, or the file that has them", _read_points),
    "steps": STEPS,
}


def read_top_level(content: Any) -> dict[str, Any]:
    """A file's checked fields, always with its `version`. Raises InputError.

    The version is read first, since a newer file may have fields that are unknown here.
    """
    if isinstance(content, list):  # the steps alone
        content = {"steps": content}
    version = 1.0
    if isinstance(content, dict):
        version = _TOP_LEVEL_FIELDS["version"].checked("version", content.get("version", 1))
        if version > VERSION:
            raise InputError(f"it is of a newer version than {VERSION}; upgrade ur5e_ik")
    top_level = read_fields(content, _TOP_LEVEL_FIELDS) | {"version": version}
    if "points" in top_level:
        require_version_2("points", version)
    return top_level


def set_newest_version(content: Any) -> None:
    """Give content from `load_for_editing` the newest version, at its top unless it names one already."""
    if "version" not in content:
        content.insert(0, "version", VERSION)
    content["version"] = VERSION


def require_version_2(feature: str, version: float) -> None:
    """Raise InputError if a file of this version cannot have the feature."""
    if version < 2:
        raise InputError(f"'{feature}' needs 'version: 2' at the top of the file")
