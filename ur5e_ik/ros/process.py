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
from ur5e_ik.ros.arguments import respelt_arguments
from ur5e_ik.ros.log import escape_log_lines
from ur5e_ik.ros.stop_signals import stop_event


def find_wheels() -> None:
    """If ROS was installed from wheels, tell it that their virtual environment is its prefix."""
    if importlib.util.find_spec("ros_wheels_bootstrapper"):
        os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)


def use_our_dds_profile() -> None:
    """Have Fast DDS load config/fastdds.xml, which makes discovery quicker, and use only UDP.

    It does nothing if the user has a profile.
    """
    names = ("FASTRTPS", "FASTDDS")
    if any(
        f"{name}_DEFAULT_PROFILES_FILE" in os.environ or os.path.exists(f"DEFAULT_{name}_PROFILES.xml")
        for name in names
    ):
        return
    # Fast DDS 3, which came with Kilted, has the second name, and warns of the first.
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    name = "FASTDDS" if any(os.path.isdir(f"{prefix}/share/fastdds") for prefix in prefixes) else "FASTRTPS"
    os.environ[f"{name}_DEFAULT_PROFILES_FILE"] = str(SHIPPED / "config" / "fastdds.xml")
    # Opening a newly found node's shared-memory port can hold up all of a process's messages for a third of a second.
    # In the profile, this would double the transport that ROS adds if discovery is kept to one computer.
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")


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
    use_our_dds_profile()
    escape_log_lines()
    with checked_arguments(ros_arguments) as arguments:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield interrupted
    finally:
        rclpy.try_shutdown()
