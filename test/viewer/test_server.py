"""The web server of the pendant, without a browser."""

import time

import pytest

pytest.importorskip("viser", reason="the view extra is not installed")

from ur5e_ik.viewer.drawing import new_name
from ur5e_ik.viewer.server import serving


def test_nothing_is_kept_of_what_has_been_removed_from_the_scene():
    with serving("127.0.0.1", 8080) as server:
        messages = server._websock_server.get_message_buffer().message_from_id
        count = len(messages)
        for _ in range(100):
            server.scene.add_frame(new_name(), position=(1, 0, 0)).remove()
        deadline = time.monotonic() + 30
        while len(messages) > count:
            assert time.monotonic() < deadline, f"{len(messages) - count} messages are left"
            time.sleep(0.1)
