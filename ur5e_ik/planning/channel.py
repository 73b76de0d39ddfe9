"""Passes objects between the planning process and its parent.

A plan can be 10 MB. Its arrays travel outside the pickle, straight into their new memory, so that receiving one hardly
holds the GIL. A message is a length; a header of that length, with the pickle and its arrays' sizes; and the arrays.
"""

import pickle
import select
import socket
import struct
from typing import Any

import numpy as np

_HEADER_SIZE = struct.Struct("=Q")  # how a message starts: with the length of its header, in bytes


class Channel:
    """One end of a socket pair. Raises EOFError or OSError when the other end has gone."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end

    def send(self, value: Any) -> None:
        """Send anything that can be pickled."""
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        arrays = [buffer.raw() for buffer in buffers]
        header = pickle.dumps((pickled, [array.nbytes for array in arrays]))
        self._socket.sendall(_HEADER_SIZE.pack(len(header)) + header)
        for array in arrays:
            self._socket.sendall(array)

    def poll(self, seconds: float) -> bool:
        """Wait for something to receive, and say whether there is."""
        poller = select.poll()
        poller.register(self._socket, select.POLLIN)
        return bool(poller.poll(1000.0 * seconds))

    def receive(self) -> Any:
        """Wait for the next object."""
        (header_size,) = _HEADER_SIZE.unpack(self._read(_HEADER_SIZE.size))
        pickled, sizes = pickle.loads(self._read(header_size))
        return pickle.loads(pickled, buffers=[self._read(size) for size in sizes])

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> memoryview:
        """Wait for exactly so many bytes."""
        # Not a bytearray, which would be filled with zeros first.
        memory = np.empty(size, np.uint8).data
        filled = 0
        while filled < size:
            count = self._socket.recv_into(memory[filled:], 0, socket.MSG_WAITALL)
            if count == 0:
                raise EOFError
            filled += count
        return memory
