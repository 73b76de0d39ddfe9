"""`ur5e_ik zero`, `payload`, `guide` and `rigid`: the commands that use the force sensor."""

import contextlib
import math
import time
from argparse import Namespace

import numpy as np

from ur5e_ik.cli.live import connect
from ur5e_ik.cli.options import seconds_from
from ur5e_ik.cli.output import Answer, format_table, pose_fields, tell
from ur5e_ik.cli.subcommands import TWIST_AXES, WEIGHING_SPEED, WEIGHING_TILT
from ur5e_ik.cli.teaching import save_if_asked, tool_settings
from ur5e_ik.control.contact.weighing import weigh
from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.ros.client.client import Client, remote_of
from ur5e_ik.scene.tools import Payload, tool_point
from ur5e_ik.settings import Settings, value_types
from ur5e_ik.tracking.compliance.admittance import ABOUT, ALONG
from ur5e_ik.tracking.compliance.surface_stiffness import LEVER

_MASS_DECIMALS = 3
_CENTRE_DECIMALS = 4
_WATCHING_PERIOD = 0.1  # s
_MAX_BRAKING_SECONDS = 1.0
_AT_REST = 0.002  # rad/s


def zero(options: Namespace) -> Answer:
    """Take what the sensor reads now for no wrench."""
    with connect(options) as arm:
        arm.zero_wrench()
    return Answer({}, "the present reading counts as no wrench")


def payload(options: Namespace) -> Answer:
    """Find the mass and the centre of the tool in use, and with --apply or --save make them its payload."""
    to_radians = math.radians(1.0) if options.degrees else 1.0
    tilt = (
        WEIGHING_TILT if options.tilt is None else non_negative(options.tilt * to_radians, "--tilt, in rad,", math.pi)
    )
    speed = WEIGHING_SPEED if options.speed is None else non_negative(options.speed * to_radians, "--speed")
    applies = options.apply or options.save is not None
    with connect(options) as arm:
        settings = tool_settings(arm)
        name = f"tools.{settings.tool}.payload"
        if applies and not settings.tool:
            raise InputError(
                "the tool in use has no name to keep a payload under; make one by: ur5e_ik tool NAME --point"
            )
        known = _payload_taken_off(settings, options)
        excess = weigh(arm, tilt, speed)
        found = excess.added_to(known, from_xyz_rpy(*tool_point(settings)))
        mass = round(found.mass, _MASS_DECIMALS)
        centre = [round(value, _CENTRE_DECIMALS) for value in found.centre]
        lines = [format_table({"mass": f"{mass:g} kg", "centre": centre, "misfit": f"{excess.misfit:.2f} N"})]
        if options.robot_payload is None and f"{settings.tool}.payload" not in settings.tools:
            lines.append(
                "this holds if the payload on the robot's pendant is 0; otherwise give that by --robot-payload"
            )
        if applies:
            arm.configure({name: [mass, *centre]})
            lines.append(f"set {name}; now zero the sensor: ur5e_ik zero")
        lines += save_if_asked(arm, options)
    return Answer({"mass": mass, "centre": centre, "misfit": excess.misfit}, "\n".join(lines))


def guide(options: Namespace) -> Answer:
    """Let a hand guide the tool along --axes, for --seconds or until Ctrl-C."""
    seconds = seconds_from(options)
    stiffness = [0.0 if axis in options.axes else math.inf for axis in TWIST_AXES]
    with connect(options) as arm:
        _check_nothing_pushes(arm, np.array(stiffness) == 0.0)
        arm.stop()  # or a setpoint that still stands would go on driving
        try:
            arm.set_compliance(stiffness=stiffness, frame=options.frame)
            tell("a hand may guide the tool now; Ctrl-C ends that")
            with contextlib.suppress(KeyboardInterrupt):
                _watch_guiding(arm, seconds)
        finally:
            arm.clear_compliance()
        _wait_for_rest(arm)
        fields = pose_fields(arm.tool_pose, options)
    return Answer(fields, format_table(fields))


def rigid(options: Namespace) -> Answer:
    """End any compliance. After a stop or a fault has ended it, take setpoints again."""
    with connect(options) as arm:
        arm.clear_compliance()
    return Answer({}, "the tool is rigid")


def _check_nothing_pushes(arm: Client, is_free: np.ndarray) -> None:
    """Raises MoveError if the tool would set off at once, as it does with a wrong payload or an old zero."""
    wrench = arm.wrench
    if wrench is None:  # `set_compliance` says why
        return
    deadband = remote_of(arm).parameter("force_deadband")
    for part, threshold, unit in ((ALONG, deadband, "N"), (ABOUT, LEVER * deadband, "N m")):
        size = np.linalg.norm(wrench[part])
        if is_free[part].any() and size > threshold:
            raise MoveError(
                Code.SENSOR_FAULT,
                f"the tool already meets {size:.3g} {unit}, so it would set off by itself; let go of it and move it "
                "clear, or if it touches nothing, zero the sensor: ur5e_ik zero",
            )


def _wait_for_rest(arm: Client) -> None:
    end = time.monotonic() + _MAX_BRAKING_SECONDS
    while time.monotonic() < end and abs(arm.observe().velocities).max() > _AT_REST:
        time.sleep(_WATCHING_PERIOD)


def _watch_guiding(arm: Client, seconds: float) -> None:
    """Raises MoveError if a stop or a fault ends the compliance."""
    end = time.monotonic() + seconds
    stop_count = arm.observe().stop_count
    while time.monotonic() < end:
        time.sleep(_WATCHING_PERIOD)
        seen = arm.observe()
        if seen.stop_count != stop_count:
            raise MoveError(Code.STOPPED, f"the guiding has ended: {seen.status.message}")


def _payload_taken_off(settings: Settings, options: Namespace) -> Payload:
    """The tool's own share of the weight that is not in the wrench. That of any workpieces is taken to be right."""
    own = settings.tools.get(f"{settings.tool}.payload")
    if own is not None and options.robot_payload is not None:
        raise InputError(f"the robot has the payload of the tool '{settings.tool}', so leave out --robot-payload")
    mass, x, y, z = own or value_types.PAYLOAD.checked("--robot-payload", options.robot_payload or [0.0] * 4)
    return Payload(mass, (x, y, z))
