"""Locks on names, among the processes of one computer. This module needs no ROS."""

import errno
import hashlib
import socket
from collections.abc import Iterable


class NameLocks:
    """Exclusive locks on a set of names.

    Each is an address in Linux's abstract socket namespace, bound but never listened on. The kernel gives it to one
    process, whoever its user is, and frees it when that dies, however it does.
    """

    def __init__(self, names: Iterable[str]) -> None:
        # In one order everywhere, so that of two that try at the same instant, one gets them all.
        self._addresses = sorted(_address_of(name) for name in set(names))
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


def _address_of(name: str) -> str:
    """A leading zero byte makes an address abstract. The name is hashed, since an address holds only 108 bytes."""
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()
    return f"\0ur5e_ik/{digest}"
