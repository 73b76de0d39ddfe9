"""A terminal that closes, and the other signals that end a process, leave time to brake or cancel."""

import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import H

from ur5e_ik import Code
from ur5e_ik.ros.stop_signals import STOP_SIGNALS, fatal_signals_deferred, stop_signals_interrupt

FAR = [3.0, *H[1:].tolist()]
# Makes its standard input the controlling terminal, as a login does, and becomes the command.
LOG_IN = "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    """A command on a pseudo-terminal of its own."""

    def __init__(self, peer, *words):
        self._peer = peer
        self._master, slave = pty.openpty()
        self.process = peer.spawn(sys.executable, "-c", LOG_IN, *peer.command_line(*words), terminal=slave)
        os.close(slave)

    def close(self):
        """The kernel sends SIGHUP, and so would a shell. Returns the exit code."""
        os.close(self._master)
        self._peer.wait(0.02)
        self.process.send_signal(signal.SIGHUP)
        return self._peer.finish(self.process)[0]


@pytest.fixture
def handlers():
    """Starts from the default handlers, and puts pytest's back."""
    before = {number: signal.signal(number, signal.SIG_DFL) for number in STOP_SIGNALS}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_a_command_is_interrupted_once(handlers, number):
    with stop_signals_interrupt():
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(number)
        signal.raise_signal(number)


def test_nohup_and_a_scripts_own_handler_are_left_alone(handlers):
    received = []
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with stop_signals_interrupt():
        assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    with fatal_signals_deferred():
        signal.raise_signal(signal.SIGHUP)
        signal.raise_signal(signal.SIGTERM)
    assert received == [signal.SIGTERM]
    assert signal.getsignal(signal.SIGQUIT) == signal.SIG_DFL


def test_a_closed_pipe_ends_a_command_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ur5e_ik", "fk", *map(str, H)]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_closed_terminal_stops_the_move_of_a_command_a_script_and_the_controller(peer, tmp_path):
    from ur5e_ik.action import MoveJ

    def until_moving():
        start = peer.q[0]
        peer.until(lambda: peer.q[0] > start + 0.02)

    def assert_canceled():
        peer.until(lambda: peer.status.state == "idle")
        assert peer.q[0] < 1.0

    controller = Terminal(peer, "controller")
    command = Terminal(peer, "movej", *map(str, FAR), "--speed", "0.2", "--timeout", "20")
    peer.watch()
    until_moving()
    assert command.close() == 128 + signal.SIGINT
    assert_canceled()

    (tmp_path / "script.py").write_text(
        f"import rclpy, ur5e_ik; rclpy.init(); ur5e_ik.connect(timeout=20).move_j({FAR}, speed=0.2)"
    )
    script = peer.script("script.py")
    until_moving()
    script.send_signal(signal.SIGHUP)
    script.send_signal(signal.SIGHUP)
    assert peer.finish(script) == (-signal.SIGHUP, "")
    assert_canceled()

    handle = peer.send(MoveJ.Goal(joints=FAR))
    peer.until(lambda: peer.states[-1].velocity[0] > 0.5)
    assert controller.close() == 0
    assert peer.resolve(handle.ending).result.error_code == Code.STOPPED
    peer.until(lambda: not np.any(peer.states[-1].velocity))
    assert peer.q[0] < FAR[0]
