"""From a subcommand's options to the settings, the workcell and the move that they describe."""

import math
from argparse import Namespace
from collections.abc import Iterable, Mapping
from typing import Any

from ur5e_ik.cli.output import warn
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.steps import STEP_TYPES
from ur5e_ik.motion.written_steps import make_move
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.scene.plausibility import warnings_about, warnings_about_move
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config

_MODEL_PARAMETERS = ("urdf", "xacro_args", "base_link", "tip_link", "kinematics_file")


def model_from(options: Namespace) -> dict[str, Any]:
    """The parameters of the robot's model that were given as options."""
    return _given(options, _MODEL_PARAMETERS)


def settings_from(options: Namespace, namespace: str | None) -> Settings:
    """The settings that --config has for the controller in `namespace`, under the options for the model."""
    settings = load_config(options.config, options.node, namespace) if options.config else Settings()
    settings = settings.updated(model_from(options), "the command line")
    if settings.urdf == "topic":  # which an offline command cannot read
        settings = settings.updated({"urdf": ""}, "the UR5e standing in")
    return settings


def cell_from(options: Namespace) -> Workcell:
    """The workcell of an offline command. It warns of suspect parameters."""
    cell = Workcell.from_settings(settings_from(options, options.namespace))
    warn(options, warnings_about(cell))
    return cell


def move_from(kind: str, options: Namespace, cell: Workcell | None = None) -> Move:
    """The move of this kind, such as move_j, whose fields are the options. It warns of suspect ones."""
    # The option --seed holds joints to stay near, whereas a move's `seed` is that of a random search.
    names = [name for name in STEP_TYPES[kind].file_fields if name != "seed"]
    fields = _given(options, names)
    warn_about_move(kind, fields, options, cell)
    return make_move(kind, fields, options.degrees)


def warn_about_move(kind: str, fields: Mapping[str, Any], options: Namespace, cell: Workcell | None) -> None:
    """Warn of suspect values among a move's fields. With a `cell`, they are checked against that arm."""
    warn(options, warnings_about_move(kind, fields, options.degrees, "--degrees", cell))


def seconds_from(options: Namespace) -> float:
    """The option --seconds, or infinity without it."""
    return math.inf if options.seconds is None else non_negative(options.seconds, "--seconds")


def _given(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that the subcommand has, and that are not missing, empty, false or zero."""
    values = {name: getattr(options, name, None) for name in names}
    return {name: value for name, value in values.items() if value}
