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
from ur5e_ik.ros.arguments import respelt_arguments
from ur5e_ik.ros.dds_profile import our_dds_profile
from ur5e_ik.ros.log import escape_log_lines
from ur5e_ik.ros.stop_signals import stop_event


def find_wheels() -> None:
    """If ROS was installed from wheels, tell it that their virtual environment is its prefix."""
    if importlib.util.find_spec("ros_wheels_bootstrapper"):
        os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)


@contextlib.contextmanager
def checked_arguments(ros_arguments: list[str]) -> Iterator[list[str]]:
    """Gives the arguments respelt for `rclpy.init`. If that refuses them within the block, it raises ConfigError."""
    with respelt_arguments(ros_arguments) as arguments:
        try:
            yield arguments
        except RuntimeError as error:
            detail = str(error).partition(", at ")[0]  # without the place in ROS's source
            raise ConfigError(f"ROS cannot read the arguments {' '.join(ros_arguments)}: {detail}") from None


@contextlib.contextmanager
def ros_running(ros_arguments: list[str]) -> Iterator[threading.Event]:
    """Keeps ROS initialised for the length of the block, and gives an event that the stop signals set.

    rclpy's own signal handlers are left out: they would shut ROS down before the arm had braked.
    """
    interrupted = stop_event()
    find_wheels()
    escape_log_lines()
    with our_dds_profile():
        with checked_arguments(ros_arguments) as arguments:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        try:
            yield interrupted
        finally:
            rclpy.try_shutdown()
