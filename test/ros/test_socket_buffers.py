import os
import socket

from ur5e_ik.ros.socket_buffers import large_receive_buffers


def buffer_of(opened):
    return opened.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)


def test_only_new_udp_sockets_grow_and_they_stay_blocking():
    with socket.socket(type=socket.SOCK_DGRAM) as older:
        try:
            with large_receive_buffers():
                datagrams = socket.socket(type=socket.SOCK_DGRAM)
                datagrams.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 50_000)  # whatever the computer's default
                stream = socket.socket(type=socket.SOCK_STREAM)
                sizes = [buffer_of(each) for each in (older, datagrams, stream)]
                socket.setdefaulttimeout(1.0)
        finally:
            socket.setdefaulttimeout(None)
        with datagrams, stream:
            assert buffer_of(datagrams) > sizes[1]
            assert (buffer_of(older), buffer_of(stream)) == (sizes[0], sizes[2])
            assert os.get_blocking(datagrams.fileno())
