"""The web server behind the viewer's page."""

import contextlib
import io
import socket
from collections.abc import Iterator
from typing import Any

import viser
from websockets.asyncio import server as websocket_server

from ur5e_ik.errors import Error

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_LOOPBACK_HOSTS_IN_URLS = ("127.0.0.1", "localhost", "[::1]")


@contextlib.contextmanager
def serving(host: str, port: int) -> Iterator[viser.ViserServer]:
    """A running viser server, on `port` or the next free one. On a loopback address, only its own page may connect."""
    try:
        _check_can_listen(host)
        with _foreign_origins_refused(host), _stdout_hidden():
            server = viser.ViserServer(host, port, "ur5e_ik", verbose=False)
    except OSError as error:
        raise Error(f"cannot listen on {host}: {error.strerror}") from None
    try:
        yield server
    finally:
        with _stdout_hidden():
            server.stop()


def _check_can_listen(host: str) -> None:
    """Raises OSError if the address is not one of this machine's, which viser would take for a port in use."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host, 0), family=family).close()


@contextlib.contextmanager
def _foreign_origins_refused(host: str) -> Iterator[None]:
    """Make a WebSocket server that starts on a loopback address within this block check each client's origin.

    Any web page may open a socket to this machine. viser does not ask whose it is, and has no option for that, so the
    function with which it starts its server is wrapped.
    """
    serve = websocket_server.serve

    def serve_own_page(handler: Any, address: str, port: int, **options: Any) -> Any:
        origins = None
        if host in _LOOPBACK_HOSTS:
            origins = [f"http://{name}:{port}" for name in _LOOPBACK_HOSTS_IN_URLS]
        return serve(handler, address, port, origins=origins, **options)

    websocket_server.serve = serve_own_page
    try:
        yield
    finally:
        websocket_server.serve = serve


def _stdout_hidden() -> contextlib.AbstractContextManager:
    """Hides the banners that viser prints."""
    return contextlib.redirect_stdout(io.StringIO())
