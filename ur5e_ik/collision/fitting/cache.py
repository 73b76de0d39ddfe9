"""Results that take seconds to work out, kept between starts in files that are named by what they depend on.

The cache only saves time. An entry that is damaged or of another version is worked out again, and a folder that cannot
be written is done without.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ur5e_ik.errors import Error
from ur5e_ik.formats.atomic_write import write_atomically

VERSION = 1  # of the format, and of the fitting: raise it when the same input would give another result
_MAX_ENTRY = 2**20  # bytes


def digest(*values: object) -> str:
    """A name for some bytes, or for values by their `repr`, which must be all that a result depends on."""
    parts = (value if isinstance(value, bytes) else repr(value).encode() for value in values)
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def cached(key: str, work_out: Callable[[], Any]) -> Any:
    """What `work_out` returns, or once returned for this `digest`. It must be plain JSON values."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "ur5e_ik" / "shapes"
    path = folder / f"{digest(VERSION, key)}.json"
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        if path.is_file() and path.stat().st_size <= _MAX_ENTRY:
            entry = json.loads(path.read_bytes())
            if entry["version"] == VERSION and entry["checksum"] == digest(key, json.dumps(entry["result"])):
                return entry["result"]

    result = work_out()
    entry = {"version": VERSION, "checksum": digest(key, json.dumps(result)), "result": result}
    with contextlib.suppress(OSError, Error):
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(entry).encode(), Error)  # since another process may be starting too
    return result
