"""Keeps the log plain text, whatever the names of frames, joints, parameters and files hold."""

from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation

from ur5e_ik.formats.printable import printable

_write_line = rclpy_implementation.rclpy_logging_rcutils_log


def escape_log_lines() -> None:
    """From now on, every message of every rclpy logger in this process is one printable line.

    rclpy has no formatter. A wrapper around its loggers would not do either: they throttle by the calling line, which
    would be the wrapper's for every message. So this replaces the one function that all of them end in.
    """
    rclpy_implementation.rclpy_logging_rcutils_log = _write_escaped_line


def _write_escaped_line(severity: int, logger_name: str, message: str, *location: Any) -> None:
    _write_line(severity, logger_name, printable(message), *location)
