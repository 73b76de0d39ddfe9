"""Answers the C library's requests on a socket, until that closes. c_interface/src/python_process.cpp is the other end.

The server first sends the line `GREETING`. Then each request gets one reply. Both are a header, words in UTF-8 that
each end with a zero byte, and doubles. A request's first word names a method of the service, which takes the numbers
and then the other words. A reply's first word is the error, and is empty if there was none.
"""

import contextlib
import os
import select
import socket
import struct
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from ur5e_ik.errors import Error

GREETING = b"ur5e_ik C interface 1\n"  # the number changes whenever a request or a reply does

_HEADER = struct.Struct("=QQ")  # the sizes of the words and of the doubles, in bytes


def serve(descriptor: int, service_name: str) -> None:
    """Serve "arm" or "hopper". Each imports only what it needs, since its caller is waiting."""
    if service_name == "arm":
        from ur5e_ik.c_interface.arm_service import ArmService

        with contextlib.closing(ArmService()) as service:
            _answer_requests(descriptor, service)
    else:
        from ur5e_ik.c_interface.hopper_service import HopperService

        threading.Thread(target=_exit_at_hang_up, args=[descriptor], daemon=True).start()
        _answer_requests(descriptor, HopperService())


def _answer_requests(descriptor: int, service: object) -> None:
    connection = socket.socket(fileno=descriptor)
    reader = connection.makefile("rb")
    with contextlib.suppress(OSError):
        connection.sendall(GREETING)
        while len(header := reader.read(_HEADER.size)) == _HEADER.size:
            text_size, numbers_size = _HEADER.unpack(header)
            text = reader.read(text_size)
            numbers = reader.read(numbers_size)
            if len(text) + len(numbers) < text_size + numbers_size:
                return
            connection.sendall(_reply_to(service, text, numbers))


def _reply_to(service: object, text: bytes, numbers: bytes) -> bytes:
    """A method returns None, or a list of words and of numbers or arrays of them."""
    try:
        name, *words, _ = os.fsdecode(text).split("\0")
        results = getattr(service, name)(np.frombuffer(numbers).copy(), *words)
        return _encoded(["", *(results or ())])
    except Error as error:
        return _encoded([str(error) or type(error).__name__])
    except Exception as error:  # a fault of ours must not take the session's arm with it
        return _encoded([f"{type(error).__name__}: {error}"])


def _encoded(values: Sequence[Any]) -> bytes:
    text = b""
    numbers = b""
    for value in values:
        if isinstance(value, str):
            text += value.replace("\0", " ").encode(errors="replace") + b"\0"
        else:
            numbers += np.asarray(value, float).tobytes()
    return _HEADER.pack(len(text), len(numbers)) + text + numbers


def _exit_at_hang_up(descriptor: int) -> None:
    """End the process when its host has gone, even in the middle of a solve."""
    poller = select.poll()
    poller.register(descriptor, select.POLLHUP)
    poller.poll()
    os._exit(0)
