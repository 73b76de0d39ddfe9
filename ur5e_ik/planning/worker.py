"""The planning process. Python work on a thread would hold the GIL, and make the controller's ticks late."""

import os
import signal
import socket

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.time_parameterisation import Peaks
from ur5e_ik.planning.channel import Channel
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.workcell import Workcell

_LONG_TRAJECTORY = 4.0  # s


def serve(descriptor: int, niceness: int) -> None:
    """Answer requests until the other end closes. A request leaves out the cell when it has not changed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(niceness)
    connection = Channel(socket.socket(fileno=descriptor))
    try:
        connection.send(None)  # ready
        while True:
            parts, request = connection.receive()
            if parts is not None:
                cell = Workcell(*parts)
            answer: object
            try:
                answer = trajectory = plan(cell, *request)
                if trajectory.duration > _LONG_TRAJECTORY:
                    trajectory.peaks = Peaks.of(cell, trajectory.control_points)
            except MoveError as error:
                answer = error
            except Exception as error:
                answer = MoveError(Code.PLANNER_FAILED, f"planning failed: {type(error).__name__}: {error}")
            connection.send(answer)
    except (EOFError, OSError):
        pass
