"""The web server behind the pendant, and behind the hopper's page."""

import contextlib
import io
import socket
from collections.abc import Iterator
from typing import Any

import msgspec
import viser
from websockets.asyncio import server as websocket_server

from ur5e_ik.errors import Error

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_UPLOAD_START = "FileTransferStartUpload"
_FORGETTING_PERIOD = 2.0  # s


@contextlib.contextmanager
def serving(host: str, port: int, max_upload: int = 0) -> Iterator[viser.ViserServer]:
    """A running viser server, on `port` or the next free one. On a loopback address, only its own page may connect.

    It ignores an upload of over `max_upload` bytes.
    """
    try:
        _check_can_listen(host)
        with _connections_guarded(host, max_upload), _stdout_hidden():
            server = viser.ViserServer(host, port, "ur5e_ik", verbose=False)
    except OSError as error:
        raise Error(f"cannot listen on {host}: {error.strerror}") from None
    server.get_event_loop().call_soon_threadsafe(_keep_forgetting_removals, server)
    try:
        yield server
    finally:
        with _stdout_hidden():
            server.stop()


def address_of(server: viser.ViserServer) -> str:
    """The URL of its page."""
    return _url(server.get_host(), server.get_port())


def _keep_forgetting_removals(server: viser.ViserServer) -> None:
    """viser keeps a message for each removed node until another page opens, so redrawn clouds would fill the memory.

    It has no public way to drop them. To reuse the nodes' names instead could leave a new node at an old one's pose.
    """
    server._run_garbage_collector()
    server.get_event_loop().call_later(_FORGETTING_PERIOD, _keep_forgetting_removals, server)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if _is_ipv6(host) else f"http://{host}:{port}"


def _is_ipv6(host: str) -> bool:
    return ":" in host


def _check_can_listen(host: str) -> None:
    """Raises OSError if the address is not one of this machine's, which viser would take for a port in use."""
    family = socket.AF_INET6 if _is_ipv6(host) else socket.AF_INET
    socket.create_server((host, 0), family=family).close()


@contextlib.contextmanager
def _connections_guarded(host: str, max_upload: int) -> Iterator[None]:
    """Make a WebSocket server that starts within this block limit uploads, and on a loopback address check origins.

    Any web page may open a socket to this machine. viser does not ask whose it is, and it holds an upload of any size
    in memory. It has no option for either, so the function with which it starts its server is wrapped.
    """

    class Connection(websocket_server.ServerConnection):
        async def recv(self, *arguments: Any, **options: Any) -> Any:
            message = await super().recv(*arguments, **options)
            while _size_of_upload(message) > max_upload:  # viser ignores the parts of an upload that never began
                message = await super().recv(*arguments, **options)
            return message

    serve = websocket_server.serve

    def serve_own_page(handler: Any, address: str, port: int, **options: Any) -> Any:
        origins = None
        if host in _LOOPBACK_HOSTS:
            origins = [_url(name, port) for name in _LOOPBACK_HOSTS]
        return serve(handler, address, port, origins=origins, create_connection=Connection, **options)

    websocket_server.serve = serve_own_page
    try:
        yield
    finally:
        websocket_server.serve = serve


def _size_of_upload(message: bytes) -> int:
    """In bytes, if this message of viser's begins an upload, and otherwise 0."""
    if _UPLOAD_START.encode() not in message:
        return 0
    fields = msgspec.msgpack.decode(message)
    return int(fields["size_bytes"]) if fields["type"] == _UPLOAD_START else 0


def _stdout_hidden() -> contextlib.AbstractContextManager:
    """Hides the banners that viser prints."""
    return contextlib.redirect_stdout(io.StringIO())
