"""The planning process. Python work on a thread would hold the GIL, and make the controller's ticks late."""

import contextlib
import os
import signal
import socket

from ur5e_ik.planning.channel import Channel
from ur5e_ik.planning.plan_runner import answer_to
from ur5e_ik.scene.workcell import Workcell


def serve(descriptor: int, niceness: int) -> None:
    """Answer requests until the other end closes. Each comes with any `CellDifference` since the last."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(niceness)
    channel = Channel(socket.socket(fileno=descriptor))
    cell: Workcell | None = None
    with contextlib.suppress(EOFError, OSError):
        channel.send(None)  # ready
        while True:
            change, request = channel.receive()
            if change is not None:
                cell = change.applied_to(cell)
            assert cell is not None
            channel.send(answer_to(cell, request, repeatable=False))
