"""Locks on names, among the processes of one computer. This module needs no ROS."""

import errno
import hashlib
import socket
from collections.abc import Iterable


class NameLocks:
    """Each lock is an address in Linux's abstract socket namespace, bound but never listened on.

    The kernel gives it to one process, whoever its user is, and frees it when that dies, however it does.
    """

    def __init__(self, names: Iterable[str]) -> None:
        # In one order everywhere, so that of two that try at the same instant, one gets them all.
        self._addresses = sorted(f"\0ur5e_ik/{hashlib.sha256(ascii(name).encode()).hexdigest()}" for name in set(names))
        self._sockets: list[socket.socket] = []

    def acquire(self) -> bool:
        """Take all or none, without waiting. Returns whether they are held."""
        self.release()
        for address in self._addresses:
            self._sockets.append(socket.socket(socket.AF_UNIX))
            try:
                self._sockets[-1].bind(address)
            except OSError as error:
                self.release()
                if error.errno != errno.EADDRINUSE:
                    raise
                return False
        return True

    def release(self) -> None:
        while self._sockets:
            self._sockets.pop().close()
