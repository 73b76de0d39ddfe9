"""`ur5e_ik teleop` as a process: in a terminal, and on a Joy topic."""

import io
import os
import pty
import select
import termios

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from sensor_msgs.msg import Joy

from ur5e_ik.cli.main import main


def test_the_keyboard_in_a_terminal(peer, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    peer.start(**{"keep_out_planes.wall": "[1, 0, 0, -0.51]"})
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert (main(["teleop", "--namespace", peer.namespace]), "needs a terminal" in capsys.readouterr().err) == (1, True)

    user, terminal = pty.openpty()
    before = termios.tcgetattr(terminal)
    screen = bytearray()

    def press(key, words):
        os.write(user, key)
        while select.select([user], [], [], 0.02)[0]:
            screen.extend(os.read(user, 4096))
        return words in b" ".join(screen.split())

    process = peer.spawn(*peer.command_line("teleop", "--timeout", "20"), terminal=terminal)
    peer.until(lambda: press(b"", b"gripper 85 mm"))
    assert b"Hold a key" in screen
    peer.until(lambda: press(b"w", b"keep-out plane 'wall'"))
    peer.until(lambda: press(b"c", b"gripper 0 mm"))
    press(b"q", b"")
    assert peer.finish(process)[0] == 0
    assert termios.tcgetattr(terminal) == before

    screen.clear()
    process = peer.spawn(*peer.command_line("teleop", "--timeout", "20"), terminal=terminal)
    peer.until(lambda: press(b"s", b"tracking"))
    os.close(user)
    os.close(terminal)
    assert peer.finish(process)[0] == 0
    peer.until(lambda: peer.status.message == "waiting for a setpoint or a goal")


def test_the_gamepad_on_its_topic(peer):
    peer.start()
    process = peer.run("teleop", "--joy", "--timeout", "20", "--button", "dead_man=0")
    home = peer.tool

    def hold(button, axis, words):
        peer.publish("joy", Joy(buttons=[button], axes=[0.0, 0.0, 0.0, axis]))
        peer.wait(0.02)
        return words in process.log.read_text()

    peer.until(lambda: hold(1, 1.0, "centre the sticks to begin: axis 3"))
    assert (peer.tool == home).all()
    peer.until(lambda: hold(1, 0.0, "engaged"))
    peer.until(
        lambda: hold(1, 0.0, "") and all([hold(1, 1.0, "") for _ in range(10)]) and peer.tool[2, 3] > home[2, 3] + 0.01
    )
    peer.until(lambda: "has fallen silent" in process.log.read_text())
    peer.until(lambda: peer.status.message == "waiting for a setpoint or a goal")
