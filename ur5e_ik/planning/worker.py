"""The planning process. Python work on a thread would hold the GIL, and make the controller's ticks late."""

import contextlib
import os
import signal
import socket

from ur5e_ik.planning.channel import Channel
from ur5e_ik.planning.plan_runner import answer_to
from ur5e_ik.scene.workcell import Workcell


def serve(descriptor: int, niceness: int) -> None:
    """Answer requests until the other end closes. A request leaves out the workcell when that has not changed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(niceness)
    channel = Channel(socket.socket(fileno=descriptor))
    with contextlib.suppress(EOFError, OSError):
        channel.send(None)  # ready
        while True:
            parts, request = channel.receive()
            if parts is not None:
                cell = Workcell(*parts)
            channel.send(answer_to(cell, request, repeatable=False))
