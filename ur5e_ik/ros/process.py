"""The life of a ROS process: start-up, signals and shutdown."""

import contextlib
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator

import rclpy
from rclpy.signals import SignalHandlerOptions

from ur5e_ik.errors import ConfigError
from ur5e_ik.formats.files import SHIPPED
from ur5e_ik.ros.arguments import with_float_lists
from ur5e_ik.ros.log import escape_log_lines
from ur5e_ik.ros.stop_signals import stop_event


def find_wheels() -> None:
    """The ROS wheels make their virtual environment a ROS prefix, and nothing has told ROS so."""
    if importlib.util.find_spec("ros_wheels_bootstrapper"):
        os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)


def _announce_often() -> None:
    """Unless the user has a Fast DDS profile of their own."""
    has_own = any(f"{name}_DEFAULT_PROFILES_FILE" in os.environ for name in ("FASTRTPS", "FASTDDS"))
    if not (has_own or os.path.exists("DEFAULT_FASTRTPS_PROFILES.xml")):
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(SHIPPED / "config" / "fastdds.xml")


@contextlib.contextmanager
def readable(ros_arguments: list[str]) -> Iterator[list[str]]:
    """Gives them mended, and turns ROS's refusal of them into ours."""
    with with_float_lists(ros_arguments) as arguments:
        try:
            yield arguments
        except RuntimeError as error:
            detail = str(error).partition(", at ")[0]
            raise ConfigError(f"ROS cannot read the arguments {' '.join(ros_arguments)}: {detail}") from None


@contextlib.contextmanager
def ros_running(ros_arguments: list[str]) -> Iterator[threading.Event]:
    """Gives an event that the stop signals set. rclpy's own handlers would shut down before the arm had braked."""
    interrupted = stop_event()
    find_wheels()
    _announce_often()
    escape_log_lines()
    with readable(ros_arguments) as arguments:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield interrupted
    finally:
        rclpy.try_shutdown()
