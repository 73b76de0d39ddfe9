"""The socket between the planning process and its parent."""

import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ur5e_ik.planning.channel import Channel


def test_values_arrive_whole_and_in_order_and_their_arrays_can_be_written():
    sender, receiver = map(Channel, socket.socketpair())
    large = np.random.default_rng(0).normal(size=(200_000, 6))
    values = [None, {"large": large, "strided": large[::7, 1], "empty": np.empty((0, 6))}, "last"]
    assert not receiver.poll(0.0)
    with ThreadPoolExecutor(1) as thread:
        thread.map(sender.send, values)
        first, arrays, last = (receiver.receive() for _ in values)
    assert (first, last) == (None, "last")
    for name, sent in values[1].items():
        assert np.array_equal(arrays[name], sent)
        assert arrays[name].flags.writeable


def test_an_end_that_has_closed_is_reported():
    sender, receiver = map(Channel, socket.socketpair())
    sender.close()
    assert receiver.poll(0.0)
    with pytest.raises(EOFError):
        receiver.receive()
