"""The loop of `ur5e_ik teleop`, and its status lines."""

import contextlib
import math
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator

import numpy as np
from rclpy.exceptions import InvalidTopicNameException
from rich.console import Console
from rich.live import Live
from rich.text import Text
from sensor_msgs.msg import Joy

from ur5e_ik.cli.live import connect
from ur5e_ik.cli.teleop.gamepad import Gamepad, PadState
from ur5e_ik.cli.teleop.gamepad_layout import Layout
from ur5e_ik.cli.teleop.jog import Jog
from ur5e_ik.cli.teleop.keyboard import Keyboard, single_keys
from ur5e_ik.control.observation import Observation
from ur5e_ik.control.stream_verbs import StreamVerbs
from ur5e_ik.errors import Error, InputError
from ur5e_ik.formats.printable import printable
from ur5e_ik.ros.client.connection import Connection
from ur5e_ik.ros.polling import PolledSubscription, lossy
from ur5e_ik.status import Activity, Reason, Status

_PERIOD = 0.02  # s
_TERMINAL_PERIOD = 0.1  # s between two status lines on a terminal
_LOG_PERIOD = 0.5  # likewise, in a file or a pipe
_MAX_SPEED = 1.0  # m/s
_MAX_TURN_SPEED = 3.0  # rad/s
_MAX_DEAD_ZONE = 0.9
_JOY_QOS = lossy(100)  # deep, so that a short press of a button is seen


def teleop(options: Namespace) -> None:
    """Jog the arm until the user quits. However it ends, the arm brakes."""
    _check(options)
    layout = Layout(options.axis, options.button)
    with contextlib.ExitStack() as stack:
        arm = stack.enter_context(connect(options))
        jog = Jog(arm, options.speed, options.turn_speed, options.frame)
        device: Keyboard | Gamepad
        if options.joy is None:
            stack.enter_context(single_keys(sys.stdin.fileno()))
            device = Keyboard(sys.stdin.fileno(), jog)
        else:
            topic, take_states = stack.enter_context(_joy_states(options))
            device = Gamepad(take_states, topic, layout, options.dead_zone, jog)
        print(device.help, flush=True)
        display = stack.enter_context(contextlib.closing(_Display()))
        try:
            _run(arm, jog, device, display)
        finally:
            with contextlib.suppress(Error):  # from a controller that has gone
                jog.brake()


def _check(options: Namespace) -> None:
    for option, value, maximum, unit in (
        ("--speed", options.speed, _MAX_SPEED, "m/s"),
        ("--turn-speed", options.turn_speed, _MAX_TURN_SPEED, "rad/s"),
    ):
        if not 0.0 < value <= maximum:
            raise InputError(f"{option} is {value:g}; it must be above 0, and at most {maximum:g} {unit}")
    if not 0.0 <= options.dead_zone <= _MAX_DEAD_ZONE:
        raise InputError(f"--dead-zone is {options.dead_zone:g}; it must be from 0 to {_MAX_DEAD_ZONE:g}")
    if options.joy is None and (options.axis or options.button):
        raise InputError("--axis and --button go with --joy")
    if options.joy is None and not (sys.stdin is not None and sys.stdin.isatty()):
        raise InputError("the keyboard needs a terminal; for a gamepad, give --joy")


def _run(arm: StreamVerbs, jog: Jog, device: Keyboard | Gamepad, display: "_Display") -> None:
    while not device.is_over:
        seen = arm.observe()
        now = time.monotonic()
        if _is_taken(seen.status):
            device.disengage("the arm takes no setpoints")
        jog.send(device.read(now), seen, _PERIOD)
        display.show(now, seen, jog, device.message)
        time.sleep(max(now + _PERIOD - time.monotonic(), 0.0))


def _is_taken(status: Status) -> bool:
    """Whether a move or a fault has the arm. A stick that was held meanwhile must not move it afterwards."""
    is_faulted = status.reason == Reason.ROBOT and status.state in (Activity.BLOCKED, Activity.PAUSED)
    return is_faulted or status.state in (Activity.MOVING, Activity.PLANNING)


@contextlib.contextmanager
def _joy_states(options: Namespace) -> Iterator[tuple[str, Callable[[], list[PadState]]]]:
    """Gives the full name of the topic --joy, and a function that takes what has come on it."""
    with contextlib.closing(Connection(options.namespace, None, options.timeout)) as connection:
        try:
            subscription = PolledSubscription(connection.node, Joy, options.joy, _JOY_QOS)
        except (InvalidTopicNameException, ValueError):
            raise InputError(f"--joy: '{options.joy:.80}' is not a topic's name") from None

        def take_states() -> list[PadState]:
            messages = [(subscription.decode(data), age) for data, age in subscription.take_all_raw()]
            return [PadState(message.axes, message.buttons, age) for message, age in messages]

        yield connection.node.resolve_topic_name(options.joy), take_states


class _Display:
    """The status lines: redrawn in place on a terminal, and otherwise printed when they change."""

    def __init__(self) -> None:
        console = Console()
        self._live = Live(console=console, auto_refresh=False) if console.is_interactive else None
        self._shown = ""
        self._shown_at = -math.inf  # s
        if self._live is not None:
            self._live.start()

    def show(self, now: float, seen: Observation, jog: Jog, message: str) -> None:
        """`message` is the input device's."""
        if now - self._shown_at < (_LOG_PERIOD if self._live is None else _TERMINAL_PERIOD):
            return
        x, y, z = np.round(seen.tool_pose[:3, 3], 3) + 0.0  # adding zero turns -0 into 0
        gripper = "" if seen.gripper_width is None else f" | gripper {1000 * seen.gripper_width:.0f} mm"
        why = "; ".join(filter(None, [message, f"{seen.status.state}: {seen.status.message}"]))
        text = "\n".join(map(printable, [f"tool {x:.3f} {y:.3f} {z:.3f}{gripper} | {jog.describe()}", why]))
        if text == self._shown:
            return
        self._shown = text
        self._shown_at = now
        if self._live is None:
            print(text, flush=True)
        else:
            self._live.update(Text(text), refresh=True)

    def close(self) -> None:
        if self._live is not None:
            self._live.stop()
