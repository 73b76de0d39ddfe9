"""Gives DDS's UDP sockets room for a burst.

By default Linux keeps 208 KiB for a socket, and drops the rest. That is less than a long sequence, or than what a node
says of itself when it is discovered. Fast DDS may take 3 s to send a lost part again, and a later message then
overtakes it. Fast DDS's XML profile cannot set the size, since ROS adds a transport of its own if discovery is kept to
this computer.
"""

import contextlib
import glob
import os
import socket
from collections.abc import Iterator

RECEIVE_BUFFER_BYTES = 4 * 2**20  # Linux grants twice this, or twice net.core.rmem_max if that is less


@contextlib.contextmanager
def large_receive_buffers() -> Iterator[None]:
    """Enlarges the UDP sockets that are opened within the block. DDS opens its own with a context's first node."""
    before = _open_sockets()
    yield
    for descriptor, _ in _open_sockets() - before:
        # With SOCK_NONBLOCK, Python leaves the socket's mode alone even if the program has set a default time-out.
        kind = socket.SOCK_DGRAM | socket.SOCK_NONBLOCK
        with contextlib.suppress(OSError), socket.fromfd(descriptor, socket.AF_INET, kind) as opened:
            is_udp = opened.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_UDP
            if is_udp and opened.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) < RECEIVE_BUFFER_BYTES:
                opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)


def _open_sockets() -> set[tuple[int, str]]:
    """The descriptor and the kernel's name of each of this process's sockets."""
    sockets = set()
    for path in glob.glob("/proc/self/fd/*"):
        with contextlib.suppress(OSError):  # it has been closed meanwhile
            name = os.readlink(path)
            if name.startswith("socket:"):
                sockets.add((int(os.path.basename(path)), name))
    return sockets
