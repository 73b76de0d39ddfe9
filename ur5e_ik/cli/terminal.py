"""Output that outlives its reader: a terminal that was closed, or a pipe into `head`."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO

_READER_IS_GONE = (errno.EPIPE, errno.EIO)  # the errors of a closed pipe and of a closed terminal


@contextlib.contextmanager
def lost_output_ignored() -> Iterator[None]:
    """Once nobody reads stdout or stderr, what is written there is dropped, and the command carries on."""
    # A stream is None if the process was started with it closed.
    stdout: Any = None if sys.stdout is None else _DroppingStream(sys.stdout)
    stderr: Any = None if sys.stderr is None else _DroppingStream(sys.stderr)
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            yield
        finally:
            # Or Python's own flush at exit would meet the error.
            for stream in (stdout, stderr):
                if stream is not None:
                    stream.flush()


class _DroppingStream:
    """A text stream that turns into the null device when its reader goes."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with self._dropping():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._dropping():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextlib.contextmanager
    def _dropping(self) -> Iterator[None]:
        """If the reader turns out to be gone, swallow the error and point the descriptor at the null device."""
        try:
            yield
        except OSError as error:
            if error.errno not in _READER_IS_GONE:
                raise
            with open(os.devnull, "wb") as null:
                os.dup2(null.fileno(), self._stream.fileno())
